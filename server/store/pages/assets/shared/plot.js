// A plot is plain data, which Figure draws on the page and plotSvg draws for a paper:
//
//   {id, title, tags, notes, x, y, lines, square, labels, description}
//   x, y:   {label, log, range, from, hidden, padding, categories}; `range` fixes the ends of a linear
//           axis, `from` is a value that it must show, and `categories` names its positions 0, 1, ...
//   lines:  [{label, name, colour, dash, width, marker, radius, guide, points: [{x, y, low, high, round}]}]
//   labels: [{x, y, text, align}], written inside the plot
//   description: what a screen reader says in place of the axes' labels
//
// `low` and `high` make a band. A line with a `marker` ("dot", "ring" or "cross") is drawn as
// points. A `guide` does not stretch the axes. Lines with one label share a legend entry, and a
// line without a label has none. `name` is the part of a label that stays the same in updates.
// A line with an `owner` is hidden with the line of that name. A line with `whiskers` has a bar at
// each point in place of a band. A point that is a `gap` breaks its line and is not counted.
// `series` names a line in a saved CSV, where its label would not say whose it is.

// Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];
const DASHES = [[], [9, 3], [2, 2], [9, 3, 2, 3]];
const INK = "#1f2933";
const GRID = "#e9ecef";
const FONT = "Helvetica, Arial, sans-serif";
// A halo is drawn under so many curves, and along at least this share of the x axis.
const HALO_DEPTHS = [1, 2, 3];
const HALO_SHARE = 0.1;

/** The n-th look. Dashes take over when the colours run out, or mark the `variant`. */
function lineStyle(n, variant = Math.floor(n / COLOURS.length)) {
  return { colour: COLOURS[n % COLOURS.length], dash: DASHES[variant % DASHES.length] };
}

function legendEntries(lines) {
  return [...new Map(lines.filter((line) => line.label).map((l) => [l.label, l])).values()];
}

function roundTicks(min, max) {
  const unit = 10 ** Math.floor(Math.log10((max - min) / 6));
  const step = unit * [1, 2, 5, 10].find((factor) => (max - min) / (unit * factor) <= 6);
  const first = Math.ceil(min / step - 1e-9);
  return Array.from({ length: Math.floor(max / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

function logTicks(min, max) {
  if (max - min >= 2) {
    const exponents = max - min > 7 ? roundTicks(min, max)
      : Array.from({ length: Math.floor(max) - Math.ceil(min) + 1 }, (_, i) => Math.ceil(min) + i);
    return exponents.map((at) => ({ at, text: powerOfTen(at) }));
  }
  const values = max - min < 1 ? roundTicks(10 ** min, 10 ** max)
    : [0, 1, 2].flatMap((i) => [1, 2, 5].map((m) => m * 10 ** (Math.floor(min) + i)));
  return values.map((value) => ({ at: Math.log10(value), text: formatNumber(value, 8) }))
    .filter(({ at }) => at >= min && at <= max);
}

/** Adds {place, min, max, ticks}, all in drawing coordinates: on a log axis, powers of ten. */
function layOutAxis(axis, values, bandValues, padding) {
  const place = axis.log ? Math.log10 : (value) => value;
  if (axis.categories) {
    const ticks = axis.categories.map((text, at) => ({ at, text: shorten(text, 72 / axis.categories.length) }));
    return { ...axis, place, min: -0.5, max: ticks.length - 0.5, ticks };
  }
  const extent = (list) => list.map(place).filter(Number.isFinite)
    .reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);
  let [min, max] = extent((!axis.log && axis.range) || values.concat(bandValues, axis.from ?? []));
  // A quantile that is nearly zero must not flatten the means.
  if (axis.log && extent(values)[0] < Infinity) min = Math.max(min, extent(values)[0] - 1);
  if (min > max) [min, max] = [0, 1];
  const flat = max - min <= 1e-7 * Math.abs(max) + 1e-300;
  const margin = flat ? Math.abs(max) / 10 || 1 : (max - min) * (axis.padding ?? padding);
  [min, max] = [min - margin, max + margin];
  const ticks = axis.log ? logTicks(min, max)
    : roundTicks(min, max).map((at) => ({ at, text: formatNumber(at, 8) }));
  return { ...axis, place, min, max, ticks };
}

function withWhiskers(line) {
  if (!line.whiskers) return line;
  const points = line.points.flatMap(({ x, low, high }) => [low, high, NaN].map((y) => ({ x, y })));
  return [{ ...line, banded: false }, { colour: line.colour, dash: [], width: 1.5, points }];
}

/** Laid-out lines from the bottom up: the first is on top, under only guides and markers. */
function stacked(lines) {
  const raised = (line) => Boolean(line.marker || line.guide);
  return lines.toReversed().sort((a, b) => raised(a) - raised(b));
}

/** Of a curve whose points run from left to right. NaN where it is not drawn. */
function heightAt(points, x) {
  let [low, high] = [0, points.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (points[middle].x < x) low = middle + 1;
    else high = middle;
  }
  const [a, b] = [points[low - 1], points[low]];
  if (b?.x === x) return b.y;
  return a && b ? a.y + ((b.y - a.y) * (x - a.x)) / (b.x - a.x) : NaN;
}

/** Wider copies of the stretches where a curve runs under earlier ones, so that it shows on both sides. */
function halos(lines, x, y) {
  const curves = lines.filter((line) => line.label && !line.marker && !line.guide && !line.series);
  const covering = curves.map((line, n) => new Map(line.points.map((p) =>
    [p, curves.slice(0, n).filter((above) => Math.abs(p.y - heightAt(above.points, p.x)) < (y.max - y.min) / 500).length])));
  return HALO_DEPTHS.flatMap((depth) => curves.flatMap(({ colour, dash, width, points }, n) =>
    unbrokenRuns(points, (p) => covering[n].get(p) === depth)
      .filter((run) => Math.abs(run.at(-1).x - run[0].x) > HALO_SHARE * (x.max - x.min))
      .map((run) => ({ colour, dash, width: width + 2 * depth, points: run }))));
}

/**
 * The plot in drawing coordinates. A point that its axis cannot show becomes NaN, which breaks the
 * line, and is counted in `omitted`. A band that leaves the axis runs to the edge.
 */
function layOut(plot) {
  const measured = plot.lines.filter((line) => !line.guide).flatMap((line) => line.points);
  const x = layOutAxis(plot.x, measured.map((p) => p.x), [], plot.square ? 0.04 : 0);
  const y = layOutAxis(plot.y, measured.map((p) => p.y), measured.flatMap((p) => [p.low, p.high]), 0.04);
  const shown = (p) => Number.isFinite(x.place(p.x)) && Number.isFinite(y.place(p.y));
  const edge = (value) => Math.min(y.max, Math.max(y.min, y.log && value <= 0 ? y.min : y.place(value)));
  const banded = (line) => line.points.some((p) => p.low < p.high);
  // Many bands on top of each other must not turn opaque.
  const opacity = 0.15 / Math.sqrt(plot.lines.filter(banded).length || 1);
  const lines = plot.lines.map((line) => ({
    dash: [], width: 2, opacity, ...line,
    marker: line.marker ?? (line.points.filter(shown).length === 1 ? "dot" : undefined),
    banded: banded(line),
    points: line.points.filter((p) => Number.isFinite(x.place(p.x))).map((p) => ({
      x: x.place(p.x), y: shown(p) ? y.place(p.y) : NaN, low: edge(p.low), high: edge(p.high), source: p,
    })),
  })).flatMap(withWhiskers);
  return { labels: [], ...plot, x, y, lines: [...lines, ...halos(lines, x, y)], omitted: measured.filter((p) => !shown(p) && !p.gap).length };
}

/** Splits points into the runs that pass the test. */
function unbrokenRuns(points, test) {
  const runs = [[]];
  for (const point of points) test(point) ? runs.at(-1).push(point) : runs.push([]);
  return runs.filter((run) => run.length);
}

/** Each stretch of band among laid-out lines, as {line, run}. */
function bandRuns(lines) {
  return lines.filter((line) => line.banded).flatMap((line) =>
    unbrokenRuns(line.points, (p) => p.low <= p.high).map((run) => ({ line, run })));
}
