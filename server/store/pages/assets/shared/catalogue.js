// What each metric is called and how it is drawn, in the order of the page.
// power: may follow a power law. share: lies in [0, 1]. position: comparable with the equilibrium.
// terms: what it is a difference of, which sets its rounding error: "payoffs", "actions", "shares" or "none".
// cumulative: a sum over rounds. squared: the square of that difference.
// axis: the label of the vertical axis, if not the metric's name.
// final: known only at a replica's end, so it has no curve over rounds.
// contextual, changing: what it means if a player has a context, or if the game has states.

const BEST_MAP = "With a context, regret is against the best fixed map from context to action.";

const METRICS = new Map(Object.entries({
  bid: { title: "Bid at each value", changing: "With states, bids are those of the state that each replica is in." },
  bid_error: {
    title: "Distance from the Bayes–Nash bids", axis: "bid_error (root mean square)", power: true,
    changing: "With states, distances are from the Bayes–Nash bids of the current state.",
  },
  distance_sq: {
    title: "Squared distance from equilibrium", power: true, terms: "actions", squared: true,
    changing: "With states, distances are from the equilibrium of the current state.",
  },
  reported_distance_sq: { title: "Squared distance of the pivot from the target", power: true, terms: "actions", squared: true },
  reported_log_dominated: { title: "Log-probability of dominated actions" },
  reported_log_l1: { title: "Log L1 distance from the target" },
  reported_log_strategy: { title: "Log-probability of each action" },
  profit_gain: { title: "Profit gain over Nash", axis: "profit_gain (0 Nash, 1 monopoly)" },
  profit_gain_last: { title: "Profit gain over Nash in one round", axis: "profit_gain_last (0 Nash, 1 monopoly)" },
  converged: { title: "Share of replicas settled", share: true },
  converged_at: { title: "Round of settling", final: true },
  cycle_length: { title: "Length of the limit cycle", final: true },
  rival_response: { title: "Rival's response to a deviation", axis: "rival_response (relative change)", final: true },
  deviation_unprofitable: { title: "Share of deviations that do not pay", share: true, final: true },
  impulse_deviator: { title: "Impulse response of the deviator", final: true },
  impulse_rival: { title: "Impulse response of the rival", final: true },
  relative_gap: { title: "Relative gap from Wardrop equilibrium", power: true, terms: "shares" },
  travel_time: { title: "Mean travel time", axis: "travel_time per unit of demand" },
  beckmann: { title: "Beckmann potential" },
  revenue: { title: "Mean revenue so far", axis: "revenue per round" },
  efficiency: { title: "Efficiency so far", axis: "value won / highest value" },
  spending: { title: "Mean spending so far", axis: "spending per round" },
  regret: {
    title: "Cumulative regret", power: true, terms: "payoffs", cumulative: true, contextual: BEST_MAP,
    changing: "With states, a player that follows them can have negative regret.",
  },
  regret_bound: { title: "Upper bound on cumulative regret", power: true, terms: "payoffs", cumulative: true, contextual: BEST_MAP },
  dynamic_regret: { title: "Cumulative dynamic regret", tags: ["against each round's best reply"], power: true, terms: "payoffs", cumulative: true },
  swap_regret: { title: "Cumulative swap regret", power: true, terms: "payoffs", cumulative: true },
  nash_gap: { title: "Nash gap", power: true, terms: "payoffs", changing: "With states, the gap is that of the current state." },
  exploitability_avg: { title: "Exploitability", power: true, terms: "payoffs" },
  reported_exploitability: { title: "Exploitability", power: true, terms: "payoffs" },
  payoff: { title: "Mean payoff so far" },
  action: { title: "Action played", position: true },
  action_share: { title: "Action shares", axis: "action_share (share of players)", share: true, position: true },
  reported_pivot: { title: "Pivot", position: true },
  frequency: { title: "Action frequencies", share: true, position: true },
  action_avg: { title: "Action", position: true },
  dominated: { title: "Mass on dominated actions", power: true, terms: "none" },
  dominated_avg: { title: "Mass on dominated actions", power: true, terms: "none" },
  l1: { title: "L1 distance from the target", power: true, terms: "actions" },
  l1_avg: { title: "L1 distance from the target", power: true, terms: "actions" },
  kl_avg: { title: "KL divergence from the target", power: true, terms: "shares" },
  reported_kl: { title: "KL divergence from the target", power: true, terms: "shares" },
  cce_gap_avg: { title: "Coarse correlated equilibrium gap", power: true, terms: "payoffs" },
  ce_gap_avg: { title: "Correlated equilibrium gap", power: true, terms: "payoffs" },
  at_equilibrium: { title: "Share of replicas at each pure equilibrium", share: true },
  equilibrium_index: { title: "Index of the equilibrium played" },
  welfare: { title: "Welfare" },
  welfare_avg: { title: "Welfare" },
  start: { title: "Strategy at the start", final: true },
  end: { title: "Strategy at the end", final: true },
}));

function describeMetric(base) {
  const { parent, quantile } = parseQuantileMetric(base) ?? {};
  if (parent) {
    const info = describeMetric(parent);
    return { ...info, title: `${info.title}, ${Number(quantile.slice(1))}% quantile of players`, axis: base, isPlayerQuantile: true };
  }
  const tags = [];
  if (base.startsWith("reported_")) tags.push("self-reported");
  if (base.endsWith("_avg") || base === "frequency") tags.push("time average");
  const rank = METRICS.has(base) ? [...METRICS.keys()].indexOf(base) : METRICS.size;
  return { title: base, axis: base, tags, rank, logarithm: /(^|_)log_/.test(base), ...METRICS.get(base) };
}

/** What metrics mean in these games, each being {contextual, changing}. */
function meaningNotes(metrics, games) {
  return metrics.flatMap((metric) => ["contextual", "changing"]
    .filter((kind) => metric[kind] && games.some((game) => game[kind])).map((kind) => metric[kind]));
}

function componentName(player, component) {
  return player.actions[component] ?? `component ${component}`;
}
