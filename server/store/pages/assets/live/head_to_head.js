// How each entrant fared against each other one, in one game at a time, from any seat or from one.

const DUEL_MEASURES = [
  { label: "Payoff", ramp: RISING, of: (duel) => duel.payoff, means: "the row's mean payoff against the column" },
  {
    label: "Lead", ramp: AROUND_ZERO, of: (duel) => withoutRounding(duel.payoff - duel.opponent_payoff),
    means: "the row's mean payoff less the column's",
  },
];
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const ANY_SEAT = -1;
// A longer name loses its middle above a column. Its row has all of it.
const COLUMN_NAME_LENGTH = 28;

const pairKey = (entrant, opponent) => JSON.stringify([entrant, opponent]);
/** JSON leaves out seat 0, so a result without seats reads as both in it. */
const isSeated = (duel) => duel.seat !== duel.opponent_seat;
const distinctSeats = (duels, side) => [...new Set(duels.filter(isSeated).map((duel) => duel[side]))].sort((a, b) => a - b);

/** One result for each pair, from its results in each seating. */
function poolSeatings(duels) {
  const pool = (seatings) => {
    const total = (of) => seatings.reduce((sum, duel) => sum + of(duel), 0);
    const matches = total((duel) => duel.matches);
    const mean = (key) => withoutRounding(total((duel) => duel[key] * duel.matches) / matches);
    return {
      matches, payoff: mean("payoff"), opponent_payoff: mean("opponent_payoff"),
      seats: distinctSeats(seatings, "seat"), opponent_seats: distinctSeats(seatings, "opponent_seat"),
    };
  };
  return new Map([...Map.groupBy(duels, (duel) => pairKey(duel.entrant, duel.opponent))].map(([pair, seatings]) => [pair, pool(seatings)]));
}

function duelText(entrant, opponent, duel) {
  if (!duel) return entrant === opponent ? entrant : `${entrant} and ${opponent} have no result together.`;
  const from = (seats) => (seats.length > 0 ? ` (${seats.length === 1 ? "seat" : "seats"} ${seats.join(", ")})` : "");
  return `${entrant}${from(duel.seats)} earned ${formatNumber(duel.payoff)} and ` +
    `${opponent}${from(duel.opponent_seats)} ${formatNumber(duel.opponent_payoff)}, ` +
    `over ${formatCount(duel.matches)} ${duel.matches === 1 ? "match" : "matches"}.`;
}

class HeadToHead {
  constructor(parent) {
    Object.assign(this, { game: 0, seat: ANY_SEAT, measure: DUEL_MEASURES[0], cursor: [0, 1] });
    const point = ({ target }) => {
      if (!target.matches("tbody td")) return;
      this.pointed = [target.parentNode.sectionRowIndex, target.cellIndex - 1];
      this.readOut();
    };
    this.tools = element("div", { class: "tools" });
    this.matrix = element("div", { class: "matrix", focusin: point, mouseover: point, keydown: (event) => this.move(event) });
    this.key = element("div", { class: "note" });
    this.reading = element("p", { id: "duel" });
    this.node = parent.appendChild(element("section", { class: "card duels" },
      element("h2", {}, "Head to head"), this.tools, this.matrix, this.key, this.reading));
  }

  cellAt([row, column]) {
    return this.matrix.querySelector("tbody").rows[row]?.querySelectorAll("td")[column];
  }

  readOut() {
    this.reading.textContent = (this.pointed && this.cellAt(this.pointed)?.getAttribute("aria-label")) ??
      "Point at a cell, or move through them with the arrow keys.";
  }

  /** The matrix is one stop for Tab, and the arrow keys move within it. */
  move(event) {
    if (!ARROWS[event.key] || !event.target.matches("tbody td")) return;
    event.preventDefault();
    const [down, right] = ARROWS[event.key];
    const next = [event.target.parentNode.sectionRowIndex + down, event.target.cellIndex - 1 + right];
    if (!this.cellAt(next)) return;
    this.cellAt(this.cursor).tabIndex = -1;
    this.cursor = next;
    Object.assign(this.cellAt(next), { tabIndex: 0 }).focus();
  }

  update(board) {
    this.board = board;
    this.node.hidden = board.head_to_head.length === 0;
    if (this.node.hidden) return;
    const duels = board.head_to_head.filter((duel) => duel.game === this.game);
    const seats = distinctSeats(duels, "seat");
    if (!seats.includes(this.seat)) this.seat = ANY_SEAT;
    const button = (id, label, key, value) => element("button", {
      id, "aria-pressed": this[key] === value, click: () => { this[key] = value; this.update(this.board); },
    }, label);
    morph(this.tools,
      element("div", { role: "group", "aria-label": "Game" }, board.games.map((title, i) => button(`game-${i}`, title, "game", i))),
      seats.length > 0 && element("div", { role: "group", "aria-label": "The row's seat" },
        button("seat-any", "Any seat", "seat", ANY_SEAT), seats.map((seat) => button(`seat-${seat}`, `Row in seat ${seat}`, "seat", seat))),
      element("div", { role: "group", "aria-label": "Colour" }, DUEL_MEASURES.map((m) => button(`by-${m.label}`, m.label, "measure", m))));
    this.draw(board.standings.map(({ name }) => name),
      poolSeatings(duels.filter((duel) => this.seat === ANY_SEAT || duel.seat === this.seat)));
    this.readOut();
  }

  draw(names, byPair) {
    const { ramp, of, means } = this.measure;
    const duels = [...byPair.values()];
    const values = duels.map(of).filter(Number.isFinite).sort((a, b) => a - b);
    const [min, max] = [values[0], values.at(-1)];
    const format = columnFormat(duels.map((duel) => duel.payoff), 3);
    const cell = (entrant, row) => (opponent, column) => {
      const duel = byPair.get(pairKey(entrant, opponent));
      const colours = duel && Number.isFinite(of(duel)) && shade(ramp, shareOf(of(duel), min, max));
      return element("td", {
        "aria-label": duelText(entrant, opponent, duel), tabindex: row === this.cursor[0] && column === this.cursor[1] ? 0 : -1,
        ...(colours ? { style: `background: ${colours.fill}; color: ${colours.ink}` } : row !== column && { class: "unmet" }),
      }, colours && format(of(duel)));
    };
    const digits = Math.max(4, ...[min, max].filter(Number.isFinite).map((end) => format(end).length));
    const letters = Math.max(...names.map((name) => name.length));
    const look = {
      class: names.length > ROOMY_ENTRANTS ? "crowded" : "", style: `--size: ${names.length}; --digits: ${digits}; --letters: ${letters}`,
    };
    morph(this.matrix, element("table", { role: "grid", "aria-label": "Head to head", ...look },
      element("thead", {}, element("tr", {}, element("th"),
        names.map((name) => element("th", { scope: "col", title: name }, element("span", {}, shorten(name, COLUMN_NAME_LENGTH)))))),
      element("tbody", {}, names.map((name, row) =>
        element("tr", {}, element("th", { scope: "row", title: name }, name), names.map(cell(name, row)))))));
    const gradient = `background: linear-gradient(to right, ${ramp.map((rgb) => `rgb(${rgb})`)})`;
    morph(this.key, values.length > 0 && element("div", { class: "key" }, format(min), element("i", { style: gradient }), format(max)),
      `Colour is ${means}. Grey pairs have no result together${this.seat === ANY_SEAT ? "" : ` with the row in seat ${this.seat}`}.`);
  }
}
