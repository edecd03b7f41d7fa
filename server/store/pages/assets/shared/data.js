// Turns a MatchView (results.proto) into the match that the rest of the page draws.

/** A number from the CSV files ("-inf") or from JSON ("-Infinity"). */
function readNumber(text) {
  return Number(String(text).replace(/inf$/, "Infinity"));
}

/** The rows after the header. No field of these files needs quotes. */
function csvRows(text = "") {
  return text.trim().split("\n").slice(1).map((line) => line.split(","));
}

function actionSize({ finite, simplex, budget, box } = {}) {
  return finite?.count ?? simplex?.size ?? budget?.size ?? box?.lower.length ?? 0;
}

function readPlayer(player, index) {
  const defaults = {
    actions: [], last_action: [], equilibrium: [], bid_values: [], equilibrium_bids: [], strategy_map: [],
    metrics: {}, action_set: {},
  };
  const name = player.name || `Player ${index}`;
  return { ...defaults, ...player, name, size: actionSize(player.action_set) };
}

/**
 * Each of `series` is {metric, base, component, player, rows}, where "action[2]" has the base
 * "action" and the component 2. A row is {round, mean, q05, q50, q95, replicas, groups}.
 */
function readMatch(view) {
  const key = (...parts) => parts.join(",");
  const samples = new Map(csvRows(view.samples_csv).map(
    ([round, metric, player, ...values]) => [key(round, metric, player), values]));
  const series = new Map();
  for (const [round, metric, player, ...statistics] of csvRows(view.metrics_csv)) {
    if (!series.has(key(metric, player))) {
      const [, base, component] = metric.match(/^(.*?)(?:\[(\d+)\])?$/);
      series.set(key(metric, player), {
        metric, base, rows: [],
        component: component === undefined ? undefined : Number(component),
        player: player === "" ? undefined : Number(player),
      });
    }
    const [mean, , q05, q50, q95] = statistics.map(readNumber);
    const values = (samples.get(key(round, metric, player)) ?? []).map(readNumber);
    series.get(key(metric, player)).rows.push({
      round: Number(round), mean, q05, q50, q95,
      replicas: values.slice(0, values.length / 2), groups: values.slice(values.length / 2),
    });
  }
  const summary = { rounds: 0, rounds_played: 0, replicas: 1, theorems: [], ...view.summary };
  // A match that was killed wrote no summary of its rounds.
  summary.rounds_played ||= [...series.values()].reduce((most, { rows }) => Math.max(most, rows.at(-1).round), 0);
  const game = { contextual: summary.players?.some((player) => player.context?.length), changing: summary.states > 0 };
  game.hasPrivateValues = [...series.values()].some(({ base }) => base === "bid") ||
    Boolean(summary.players?.some((player) => player.bid_values?.length));
  const find = (metric, player) => series.get(key(metric, player));
  return {
    name: view.name ?? "", summary, spec: view.spec_yaml ?? "", game,
    players: nameGroupsUniquely((summary.players ?? []).map(readPlayer)),
    series: foldPlayerQuantiles([...series.values()], find), find,
  };
}
