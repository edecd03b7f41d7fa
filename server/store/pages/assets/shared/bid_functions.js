// The latest bid at each private value, beside the Bayes-Nash bid.

const BIDS_NOTE = "Bids are means over about the last tenth of the rounds so far.";

const VALUE_INDEX_NOTE = "The values differ between states, so the axis shows the index of each value.";

/** The k of each `bid[k]` of the curve's bidder, from 0 to the highest that has a row or a value. */
function listValueIndices({ match, series: { player } }) {
  const count = match.series.filter((series) => series.base === "bid" && series.player === player)
    .reduce((max, { component }) => Math.max(max, component + 1), match.players[player].bid_values.length);
  return [...Array(count).keys()];
}

function byValue(points) {
  return points.filter(({ y }) => Number.isFinite(y)).sort((a, b) => a.x - b.x);
}

/** A value has no point until every replica has drawn it. */
function learnedBids({ match, series: { player }, name, style, values }) {
  const points = values.map((x, k) => {
    const { round, mean, q05, q95 } = match.find(`bid[${k}]`, player)?.rows.at(-1) ?? {};
    return { round, x, y: mean, low: q05, high: q95 };
  });
  return { ...style, name, label: name, points: byValue(points) };
}

/** One line if it holds for every curve, or else for each match, or else for each bidder. */
function equilibriumBids(curves) {
  const guides = curves.map(({ match, series, name, style: { colour }, values }) => {
    const bids = match.players[series.player].equilibrium_bids;
    const points = byValue(bids.map((bid, k) => ({ x: values[k] ?? k, y: readNumber(bid) })));
    return { match, name, colour, points };
  });
  const agree = (some) => new Set(some.map(({ points }) => JSON.stringify(points))).size === 1;
  const lines = guides.filter(({ points }) => points.length > 0).map(({ match, name, colour, points }) => {
    const line = { label: "Bayes–Nash", colour: INK, dash: [2, 3], guide: true, points };
    if (agree(guides)) return line;
    const whose = agree(guides.filter((guide) => guide.match === match)) ? match.name : name;
    return { ...line, colour, label: `${line.label} for ${whose}` };
  });
  return [...new Map(lines.map((line) => [line.label + JSON.stringify(line.points), line])).values()];
}

/** `curves` has one of each bidder's series. A summary has no `bid_values` if they differ between states. */
function bidPlot({ id, title, base, curves: bidders }) {
  const getBidValues = ({ match, series }) => match.players[series.player].bid_values;
  const hasValues = bidders.every((curve) => getBidValues(curve).length > 0);
  const curves = bidders.map((curve) => ({ ...curve, values: (hasValues ? getBidValues : listValueIndices)(curve) }));
  const lines = [...curves.map(learnedBids), ...equilibriumBids(curves)];
  const points = lines.flatMap((line) => line.points);
  const values = curves.flatMap((curve) => curve.values);
  const span = (numbers) => numbers.filter(Number.isFinite)
    .reduce(([least, most], n) => [Math.min(least, n), Math.max(most, n)], [0, 0]);
  const rounds = new Set(curves.map(({ series }) => series.rows.at(-1).round));
  return {
    id, title, lines,
    notes: [BIDS_NOTE, ...meaningNotes([describeMetric(base)], curves.map(({ match }) => match.game)),
      ...(hasValues ? [] : [VALUE_INDEX_NOTE])],
    tags: rounds.size === 1 ? [`round ${formatCount(...rounds)}`] : [],
    x: { label: hasValues ? "value" : "index of the value", padding: 0.025, range: span(values) },
    y: { label: "bid", range: span(points.flatMap(({ y, low, high }) => [y, low, high])) },
  };
}
