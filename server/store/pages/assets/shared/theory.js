// The theorems' lines. A theorem gives a rate and leaves the constant free.

const ANCHOR_NOTE = "A theorem gives only the slope: its line is set as low as it can go " +
  "while staying above the mean.";

/** θ(t) = step(1) + … + step(t − 1): term by term at first, then by Euler–Maclaurin. */
function summedSteps({ scale = 1, power = 0 } = {}) {
  const exact = 1000;
  const sums = [0, 0];
  for (let t = 1; t < exact; t++) sums.push(sums[t] + t ** -power);
  const rise = 1 - power;
  const ends = (t) => -(t ** -power) / 2 - (power * t ** (-power - 1)) / 12;
  return (t) => {
    if (t <= exact) return scale * sums[t];
    const span = Math.log(t / exact);
    const integral = rise === 0 ? span : (exact ** rise * Math.expm1(rise * span)) / rise;
    return scale * (sums[exact] + integral + ends(t) - ends(exact));
  };
}

/** The predictions for one series, each with its theorem's name. */
function predictionsFor(match, series) {
  return match.summary.theorems.filter((theorem) => theorem.applies)
    .flatMap(({ name, predictions = [] }) => predictions.map((line) => ({ name, ...line })))
    .filter(({ metric, player }) => metric === series.metric && player === series.player);
}

/** The lowest line of this slope, in the coordinates given, that is never below the mean. */
function boundingLine(rows, slope, toX, toY) {
  const constant = rows.map((row) => toY(row.mean) - slope * toX(row.round))
    .filter(Number.isFinite).reduce((a, b) => Math.max(a, b), -Infinity);
  return Number.isFinite(constant) ? (round) => constant + slope * toX(round) : undefined;
}
