// The rounding error of a metric. A gap or a distance is a difference, so its error is proportional to the
// terms subtracted and not to the result.

// About 450 times the machine epsilon, which allows for sums of many terms.
const RELATIVE_ROUNDING_ERROR = 1e-13;

function findMaxMagnitude(values) {
  return values.map(readNumber).filter(Number.isFinite).reduce((max, value) => Math.max(max, Math.abs(value)), 0);
}

/** The size of the terms that `series` is a difference of, for a `terms` of catalogue.js. 0 if unknown. */
function findTermMagnitude(match, series, terms) {
  if (terms === "shares") return 1;
  if (terms === "actions") {
    return findMaxMagnitude(match.players.flatMap((player) => [...player.equilibrium, ...player.last_action]));
  }
  if (terms !== "payoffs") return 0;
  const isWholeGame = series.player === undefined;
  const payoffs = match.series.filter(({ base, player }) => base === "payoff" && (isWholeGame || player === series.player))
    .flatMap(({ rows }) => rows.flatMap(({ mean, q05, q95 }) => [mean, q05, q95]));
  return findMaxMagnitude(payoffs) * (isWholeGame ? countPlayers(match.players) : 1);
}

/** Returns a function from a round to a bound on the rounding error of `series`, in the metric's own units. */
function createRoundingBound(match, series) {
  const { terms, cumulative, squared } = describeMetric(series.base);
  if (terms === "none") return () => 0;
  const peak = findMaxMagnitude(series.rows.map(({ mean }) => mean));
  const magnitude = findTermMagnitude(match, series, terms);
  if (squared) return () => RELATIVE_ROUNDING_ERROR ** 2 * Math.max(peak, magnitude ** 2);
  return (round) => RELATIVE_ROUNDING_ERROR * Math.max(peak, magnitude * (cumulative ? round : 1));
}
