// Fitted slopes. Points along one curve are correlated, so the residuals say nothing about the
// error: the interval comes from a jackknife over independent groups of replicas.

/** Student's 97.5% quantile: from a table, then from its series in 1 / freedom. */
function student975(freedom) {
  if (freedom < 1) return NaN;
  return [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365][freedom - 1] ??
    1.96 + 2.372 / freedom + 2.823 / freedom ** 2 + 2.556 / freedom ** 3;
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function average(values) {
  return sum(values) / values.length;
}

function leastSquaresSlope(xs, ys) {
  const [x0, y0] = [average(xs), average(ys)];
  return sum(xs.map((x, i) => (x - x0) * (ys[i] - y0))) / sum(xs.map((x) => (x - x0) ** 2));
}

function lastDecade(rows) {
  return rows.filter((row) => row.round * 10 >= rows.at(-1).round);
}

/**
 * The slope of toY(mean) against toX(round) over the last decade, as {slope, margin, bends}, or
 * undefined if there is none. `margin` is half the 95% interval, and NaN without one.
 */
function fitSlope(allRows, toX, toY) {
  const rows = lastDecade(allRows);
  const slopeOf = (part, value = (row) => row.mean) =>
    leastSquaresSlope(part.map((row) => toX(row.round)), part.map((row) => toY(value(row))));
  const slope = slopeOf(rows);
  if (rows.length < 5 || !Number.isFinite(slope)) return undefined;

  const n = rows[0].groups.length;
  const without = rows[0].groups.map((_, left) =>
    slopeOf(rows, (row) => average(row.groups.filter((_, group) => group !== left))));
  const centre = average(without);
  const margin = student975(n - 1) * Math.sqrt((n - 1) * average(without.map((s) => (s - centre) ** 2)));

  const half = rows.length >> 1;
  const change = Math.abs(slopeOf(rows.slice(half)) - slopeOf(rows.slice(0, half + 1)));
  return { slope, margin, bends: change > 0.5 + Math.abs(slope) / 2 };
}

/** Whether a mean in the last decade is positive, but within the rounding error `getRoundingBound(round)` of 0. */
function hasRoundingNoise(rows, getRoundingBound) {
  return lastDecade(rows).some(({ round, mean }) => mean > 0 && mean <= getRoundingBound(round));
}

/** No exponent is given for a curve that is far from straight on log axes, or is 0 or constant up to rounding. */
function fitPowerLaw(rows, getRoundingBound) {
  const last = rows.at(-1);
  const isConstant = lastDecade(rows).every(({ mean }) => Math.abs(mean - last.mean) <= getRoundingBound(last.round));
  if (isConstant || hasRoundingNoise(rows, getRoundingBound)) return undefined;
  const fit = fitSlope(rows, Math.log, Math.log);
  return fit && !fit.bends && Math.abs(fit.slope) > 1e-9 ? fit : undefined;
}

/** With as many decimals as the margin needs. One too small for four decimals is left out. */
function describeFit({ slope, margin }) {
  const fewest = slope && Math.abs(slope) < 0.1 ? 3 : 2;
  const decimals = [fewest, 3, 4].find((n) => Number.isFinite(margin) && margin.toFixed(n) > 0);
  const interval = decimals ? ` ± ${margin.toFixed(decimals)}` : "";
  return `slope ${withMinus(slope.toFixed(decimals ?? fewest))}${interval}`;
}
