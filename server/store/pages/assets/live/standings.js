// The tables of a Leaderboard (tournament.proto).

// With more entrants than this, rows are tight and the head-to-head cells have no numbers.
const ROOMY_ENTRANTS = 12;

/** Payoffs that cancel leave a trace of rounding, which is no score. */
function withoutRounding(value) {
  return Math.abs(value) < 1e-12 ? 0 : value;
}

/** An entrant that forfeited every match has not finished. It is absent only if nothing of it ran and failed. */
function entrantState({ state, matches, forfeits, faults, failed }) {
  if (state === "absent" && failed) return "failed";
  if (state !== "finished" || !forfeits || forfeits < matches) return state;
  if (faults) return "forfeited";
  return failed ? "failed" : "absent";
}

/** Games that the server names alike get their numbers, which are those of head_to_head.csv. */
function gameTitles(titles = []) {
  return titles.map((title, i) => (titles.indexOf(title) === titles.lastIndexOf(title) ? title : `${title} (game ${i})`));
}

function readBoard(board) {
  const estimate = (given) => given &&
    { mean: withoutRounding(readNumber(given.mean ?? 0)), margin: withoutRounding(readNumber(given.margin)) };
  const standings = (board.standings ?? []).map((standing) => ({
    matches: 0, forfeits: 0, faults: 0, best_rank: 0, worst_rank: 0, ...standing, state: entrantState(standing),
    payoff: estimate(standing.payoff), regret: estimate(standing.regret), games: (standing.games ?? []).map(estimate),
  }));
  const duels = (board.head_to_head ?? []).map((duel) => ({
    game: 0, seat: 0, opponent_seat: 0, ...duel,
    payoff: readNumber(duel.payoff ?? 0), opponent_payoff: readNumber(duel.opponent_payoff ?? 0),
  }));
  return { matches: 0, matches_over: 0, ...board, games: gameTitles(board.games), standings, head_to_head: duels };
}

/** Writes numbers with the decimals that give the largest of `values` so many digits. */
function columnFormat(values, digits) {
  const largest = Math.max(0, ...values.filter(Number.isFinite).map(Math.abs)) || 1;
  if (largest < 1e-3 || largest >= 1e6) return (value) => formatNumber(value, digits);
  const decimals = Math.max(0, digits - 1 - Math.floor(Math.log10(largest)));
  return (value) => withMinus(value.toLocaleString("en",
    { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" }));
}

/** Writes any of `estimates`, all with the same decimals. */
function estimateFormat(estimates, digits) {
  const format = columnFormat(estimates.map((estimate) => estimate?.mean), digits);
  return (estimate) => (estimate && !Number.isNaN(estimate.mean)
    ? [format(estimate.mean), estimate.margin >= 0 && element("small", {}, ` ± ${format(estimate.margin)}`)] : ["–"]);
}

function estimateColumn(standings, key, heading, digits) {
  const format = estimateFormat(standings.map((standing) => standing[key]), digits);
  return { heading, kind: key, cell: (standing) => format(standing[key]) };
}

function rankInDoubt({ payoff, best_rank: best, worst_rank: worst }) {
  return Boolean(payoff) && best < worst;
}

/** A rank that may be luck has its range beside it, and no medal. */
function rankCell(standing) {
  const { payoff, rank, best_rank: best, worst_rank: worst } = standing;
  if (!payoff) return element("span", {}, "–");
  if (!rankInDoubt(standing)) return element("span", { "data-rank": rank }, String(rank));
  return [element("span", {}, String(rank)),
    element("small", { title: `Chance cannot tell ranks ${best} to ${worst} apart` }, ` (${best}–${worst})`)];
}

/** Every payoff and its interval on one scale, so that overlaps can be seen. */
function intervalColumn(standings) {
  const ends = ({ mean, margin }) => [mean - (margin || 0), mean + (margin || 0)];
  const all = standings.flatMap(({ payoff }) => (payoff ? ends(payoff) : [])).filter(Number.isFinite);
  const at = (value) => `${(4 + 92 * shareOf(value, Math.min(...all), Math.max(...all))).toFixed(2)}%`;
  const bar = (x1, x2, style) => svgElement("line", { x1, x2, y1: "50%", y2: "50%", "stroke-linecap": "round", ...style });
  const cell = ({ payoff }) => Number.isFinite(payoff?.mean) && svgElement("svg", { "aria-hidden": true },
    bar("0%", "100%", { stroke: GRID, "stroke-width": 2 }),
    bar(...ends(payoff).map(at), { stroke: "currentColor", "stroke-width": "0.4em", opacity: 0.4 }),
    svgElement("circle", { cx: at(payoff.mean), cy: "50%", r: "0.28em", fill: "currentColor" }));
  return { heading: "95% interval", kind: "interval", cell };
}

function standingsTable({ standings, practice }) {
  const count = (key, heading, tone) => ({
    heading, kind: "count", cell: (standing) => formatCount(standing[key]), tone: (standing) => (standing[key] ? tone : "none"),
  });
  const who = [
    { heading: "Entrant", kind: "name", cell: ({ name }) => name },
    { heading: "State", kind: "state", cell: ({ baseline, state }) => stateTag(baseline ? "baseline" : state) },
  ];
  const columns = practice ? who : [
    { heading: "Rank", kind: "rank", cell: rankCell },
    ...who, estimateColumn(standings, "payoff", "Score", 4), intervalColumn(standings),
    estimateColumn(standings, "regret", "Regret", 3),
    count("matches", "Matches", ""), count("forfeits", "Forfeits", "alarm"), count("faults", "Faults", "alarm"),
  ];
  const row = (standing) => element("tr", standing.baseline ? { class: "baseline" } : {},
    columns.map(({ heading, kind, cell, tone }) => (kind === "name"
      ? element("th", { scope: "row", title: standing.name }, cell(standing))
      : element("td", { class: `${kind} ${tone?.(standing) ?? ""}`, "data-label": heading }, cell(standing)))));
  return element("div", { class: "card scroll", role: "region", "aria-label": "Standings", tabindex: 0 },
    element("table", { class: standings.length > ROOMY_ENTRANTS ? "crowded" : "" },
      element("thead", {}, element("tr", {}, columns.map(({ heading, kind }) => element("th", { scope: "col", class: kind }, heading)))),
      element("tbody", {}, standings.map(row))));
}

/** Nothing for a single game, whose score is already in the standings. */
function gameScores({ games, standings }) {
  if (games.length < 2 || !standings.some((standing) => standing.games.length > 0)) return [];
  const formats = games.map((_, game) => estimateFormat(standings.map((standing) => standing.games[game]), 4));
  const rows = standings.map((standing) => [standing.name, ...formats.map((format, game) => format(standing.games[game]))]);
  return [element("h2", {}, "Score in each game"), table("Score in each game", ["Entrant", ...games], rows, { records: true })];
}

/** The server sends a reason only to the teacher and to the entrant that failed. */
function failureReasons({ standings }) {
  const rows = standings.filter(({ failure }) => failure).map(({ name, failure }) => [name, failure]);
  return rows.length > 0 ? [element("h2", {}, "Failures"), table("Failures", ["Entrant", "Reason"], rows)] : [];
}
