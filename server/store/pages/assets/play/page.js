// Follows a seat until its match is complete, through any loss of the server.
/* global actionControls, createGameTable, createHistoryTable, createInstructions, createLastRoundCard, createScoresTable,
   definitions, element, formatCount, morph */
/* exported SeatPage */

// While a move is due, the page polls to notice a missed deadline or a lost server.
const POLL_MS = 1000;
// The controls stay disabled this long after a tap. A learner answers sooner, so a double tap would play two rounds.
const DOUBLE_TAP_MS = 500;
const HTTP_FORBIDDEN = 403;

function formatTurn({ act, end, rounds, terms, isComplete }) {
  if (isComplete) return `The match is over, after ${formatCount(rounds.length)} rounds.`;
  if (end) return `Play has stopped: ${end.reason}`;
  if (act) return `Round ${formatCount(act.round)} of ${formatCount(terms.rounds)}: your move.`;
  return terms ? "Waiting for the others…" : "You have a seat. Waiting for the others to join…";
}

class SeatPage {
  /** `leave`, if given, swaps this seat for a new one. */
  constructor(node, seat, leave) {
    Object.assign(this, { node, seat, leave });
    this.lastTapTime = performance.now(); // A tap on "Take a seat" may have opened this page.
    const appendPart = (attributes) => node.appendChild(element("div", attributes));
    this.header = appendPart();
    this.alert = appendPart({ id: "trouble", role: "alert" });
    this.turn = appendPart({ id: "turn", role: "status" });
    this.controls = node.appendChild(element("fieldset", { "aria-label": "Your action", disabled: "" }));
    this.outcome = appendPart();
    this.again = appendPart({ class: "choices" });
    this.tables = appendPart();
  }

  async follow() {
    const { seat } = this;
    while (!seat.isComplete) {
      try {
        // An answer that fails is not sent again: the next response says whether its round is still open.
        const { answer } = this;
        this.answer = undefined;
        await seat.exchangeMessages(answer);
        if (this.answer) seat.act = undefined;
        this.show();
      } catch (error) {
        if (error.status === undefined) throw error;
        if (error.status === HTTP_FORBIDDEN) return this.showSeatTaken();
        this.showError(error);
        this.offerNewSeat(error.status > 400 && error.status < 500);
      }
      // In every other case the server holds the next request until it has a message.
      if (seat.isStale || seat.act || seat.end) await this.waitForNextPoll();
    }
  }

  /** A move ends the wait. */
  waitForNextPoll() {
    return new Promise((resolve) => {
      this.endWait = resolve;
      setTimeout(resolve, POLL_MS);
    });
  }

  play(action) {
    this.lastTapTime = performance.now();
    this.answer = { round: this.seat.act.round, action: [action] };
    this.seat.act = undefined;
    this.show();
    this.endWait();
  }

  /** Enables the controls if an action is due, but not within DOUBLE_TAP_MS of the last tap. */
  setActionDue(isActionDue) {
    const remainingMs = this.lastTapTime + DOUBLE_TAP_MS - performance.now();
    this.controls.disabled = !isActionDue || remainingMs > 0;
    clearTimeout(this.enableTimer);
    if (isActionDue && remainingMs > 0) this.enableTimer = setTimeout(() => this.setActionDue(true), remainingMs);
  }

  show() {
    const { seat } = this;
    const { act, end, rounds, terms } = seat;
    morph(this.alert);
    morph(this.turn, element("p", {}, formatTurn(seat)), act && definitions(seat.listContextFacts(act)));
    this.offerNewSeat(Boolean(end));
    if (!terms) return;
    document.title = `${act ? "Your move · " : ""}${terms.details.title || "Hannan"}`;
    morph(this.header, element("h1", {}, terms.details.title),
      element("p", { class: "note" }, `You are ${seat.getPlayerName(terms.player)} in ${terms.match}.`),
      element("progress", { max: terms.rounds, value: rounds.length, "aria-label": "Rounds played" }));
    const controlsKey = JSON.stringify([terms.actions, seat.players[terms.player]]);
    if (controlsKey !== this.controlsKey) this.controls.replaceChildren(actionControls(seat, (action) => this.play(action)));
    this.controlsKey = controlsKey;
    this.setActionDue(Boolean(act));
    this.controls.hidden = Boolean(end);
    if (rounds.at(-1) === this.lastShownRound && !end && this.tables.hasChildNodes()) return;
    this.lastShownRound = rounds.at(-1);
    morph(this.outcome, createScoresTable(seat), createLastRoundCard(seat));
    morph(this.tables, createInstructions(terms), createGameTable(seat), createHistoryTable(seat));
  }

  showError({ status, message }) {
    this.setActionDue(false);
    morph(this.alert, element("p", { class: "warning" }, message, status === 0 && " Your seat is kept. Trying again…"));
  }

  /** Removes all that the page has shown of the seat. */
  showSeatTaken() {
    document.title = "Seat taken";
    this.node.replaceChildren(element("h1", {}, "This seat is taken"),
      element("p", { id: "trouble", class: "warning", role: "alert" },
        "A seat's link admits only the first browser that opens it. If that was yours, go back to that browser. " +
        "Otherwise, ask for another seat."), this.again);
    this.offerNewSeat(true);
  }

  offerNewSeat(isOffered) {
    morph(this.again, isOffered && this.leave && element("button", { id: "again", click: this.leave }, "Take a new seat"));
  }
}
