// A match in words and tables.

const SHOWN_PLAYERS = 12;
const HEADLINE_METRICS = [
  "profit_gain", "travel_time", "revenue", "efficiency", "relative_gap", "nash_gap", "distance_sq", "converged_at",
  "cycle_length", "rival_response", "deviation_unprofitable",
];
const INTERVAL_NOTE = "Figures are means over replicas, and ± is the mean's 95% confidence interval.";
const NUMERICAL = new Map(Object.entries({
  gradient: "gradients, by finite differences", nash_gap: "the Nash gap, by search", regret: "regret, by search",
}));

/** Of a Summary or a MatchStatus. With `stop`, a match can be complete before its last round. */
function roundsText({ rounds, rounds_played: played, status, state = status }) {
  return played === rounds || state === "complete" ? formatCount(played) : `${formatCount(played)} of ${formatCount(rounds)}`;
}

function meanText(statistics) {
  return statistics ? formatNumber(readNumber(statistics.mean ?? 0)) : "–";
}

/** The mean with half its 95% interval, if the replicas differ. */
function estimateText(statistics, replicas) {
  const margin = (student975(replicas - 1) * readNumber(statistics.sd ?? 0)) / Math.sqrt(replicas);
  return meanText(statistics) + (margin > 1e-9 * Math.abs(statistics.mean ?? 0) && margin < Infinity ? ` ± ${formatNumber(margin, 2)}` : "");
}

function statusText({ summary, players }) {
  const troubled = players.some((player) => incidentsText(player));
  return [summary.status, troubled && "with incidents"].filter(Boolean).join(", ");
}

/** A replica that has not settled has no round of settling. */
function headlineFacts({ summary: { metrics = {}, replicas, unsettled = 0 } }) {
  return HEADLINE_METRICS.filter((metric) => metrics[metric]).map((metric) =>
    [describeMetric(metric).title, estimateText(metrics[metric], metric === "converged_at" ? replicas - unsettled : replicas)]);
}

function factsList(match) {
  const { summary } = match;
  return definitions([
    ["Status", statusText(match)], ["Rounds", roundsText(summary)],
    ["Players", hasGroups(match.players) && formatCount(countPlayers(match.players))],
    ["Replicas", formatCount(summary.replicas)], ["Seed", summary.seed],
    ["Settled", summary.unsettled !== undefined &&
      `${formatCount(summary.replicas - summary.unsettled)} of ${formatCount(summary.replicas)}`],
    ...headlineFacts(match),
    ["Exploitability of average play", summary.metrics?.exploitability_avg &&
      meanText(summary.metrics.exploitability_avg)],
    ["Found numerically", summary.numerical?.map((name) => NUMERICAL.get(name) ?? name).join("; ")],
    ["Played in", summary.play_seconds && `${formatNumber(summary.play_seconds, 2)} s`],
    ["Version", summary.hannan_version],
  ]);
}

/** Of many components, the largest, each with its name. */
function vectorCell(player, texts) {
  const values = texts.map(readNumber);
  const many = values.length > SHOWN_COMPONENTS || (values.length > 4 && player.actions.length > 0);
  const wanted = [...values.keys()].filter((k) => !many || values[k] !== 0);
  const shown = many ? wanted.toSorted((a, b) => Math.abs(values[b]) - Math.abs(values[a])).slice(0, 8) : wanted;
  const parts = shown.map((k) =>
    [many ? componentName(player, k) : player.actions[k], formatNumber(values[k], 3)].filter(Boolean).join(": "));
  if (shown.length < wanted.length) parts.push("…");
  if (shown.length === 0) parts.push("all 0");
  return parts.flatMap((part, k) => [k > 0 && ", ", element("span", {}, part)]);
}

function playersTable({ summary, players, game }) {
  const meanColumn = (metric) => [describeMetric(metric).title,
    (p) => p.metrics[metric] && element("span", {}, meanText(p.metrics[metric]))];
  const isGrouped = hasGroups(players);
  const columns = [
    [isGrouped ? "Seat" : "Player", (p) => p.name], ["Players", (p) => isGrouped && formatCount(p.group_size ?? 1)],
    ["Agent", (p) => agentText(p, summary)],
    [`Last action, mean over ${isGrouped ? "players and " : ""}replicas`, (p) => !game.hasPrivateValues && p.last_action.length && vectorCell(p, p.last_action)],
    ["Equilibrium", (p) => p.equilibrium.length && vectorCell(p, p.equilibrium)],
    ...["payoff", "spending", "regret", "regret_bound", "dynamic_regret", "bid_error"]
      .flatMap((metric) => [meanColumn(metric), createQuantileColumn(metric)]),
  ].filter(([, cell]) => players.some(cell));
  return table("Players", columns.map(([heading]) => heading),
    players.map((player) => columns.map(([, cell]) => cell(player) || "–")), { records: true });
}

function theoremList({ summary: { theorems } }) {
  return theorems.length > 0 && element("ul", { class: "card theorems" }, theorems.map(
    ({ name, applies, detail }) => element("li", {}, element("strong", {}, name),
      element("span", { class: applies ? "tag applies" : "tag" }, applies ? "applies" : "does not apply"),
      element("p", { class: "note" }, detail))));
}

function unsettledText({ unsettled, replicas }) {
  return `${formatCount(unsettled)} of ${formatCount(replicas)} replicas had not settled when the match ended, ` +
    "so the results include unfinished learning. Raise rounds.";
}

function warnings({ summary, players, series }) {
  const cut = [
    players.length > SHOWN_PLAYERS && `the first ${SHOWN_PLAYERS} of ${players.length} ${hasGroups(players) ? "seats" : "players"}`,
    series.some(({ base, component, player }) => base !== "bid" && !describeMetric(base).final && (player === undefined
      ? component === SHOWN_COMPONENTS - 1 : component !== undefined && players[player]?.size > SHOWN_COMPONENTS)) &&
      `at most ${SHOWN_COMPONENTS} components, a player's being its most played`,
  ].filter(Boolean);
  return [
    summary.status === "incomplete" && `This match is incomplete: ${summary.reason || "it has not ended"}`,
    summary.unsettled > 0 && unsettledText(summary),
    series.length === 0 && "No round has been recorded, so there is nothing to draw.",
    cut.length > 0 && `The charts show ${cut.join(" and ")}. metrics.csv has them all.`,
  ].filter(Boolean).map((text) => element("p", { class: "warning" }, text));
}

function matchesTable(matches) {
  const headlines = matches.map((match) => new Map(headlineFacts(match)));
  const titles = [...new Set(headlines.flatMap((facts) => [...facts.keys()]))].slice(0, 2);
  return table("Matches", ["Match", "Game", "Agents", "Rounds", "Replicas", ...titles, "Status"],
    matches.map(({ name, summary, players }, m) => [
      name, summary.game, [...new Set(players.map((player) => agentText(player, summary)))].join(", "),
      roundsText(summary), formatCount(summary.replicas),
      ...titles.map((title) => element("span", {}, headlines[m].get(title) ?? "–")),
      statusText(matches[m]) + (summary.unsettled > 0 ? `, ${formatCount(summary.unsettled)} unsettled` : ""),
    ]), { records: true });
}
