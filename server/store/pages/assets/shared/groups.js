// Seats that play a group of players, and the quantiles over a group's players.

/* global INK, describeMetric, element, meanText */
/* exported GROUP_BAND_NOTE, countPlayers, createMedianLines, createQuantileColumn, foldPlayerQuantiles, hasGroups,
   nameGroupsUniquely, parseQuantileMetric */

const GROUP_BAND_NOTE = "A group's band runs from the 5% to the 95% quantile of its players, averaged over replicas.";
// More medians would crowd a chart.
const MAX_MEDIAN_CURVES = 3;

function hasGroups(seats) {
  return seats.some((seat) => seat.group_size);
}

function countPlayers(seats) {
  return seats.reduce((count, seat) => count + (seat.group_size ?? 1), 0);
}

/** Groups that are named by their size, as "57 players", may have the same name. */
function nameGroupsUniquely(seats) {
  const byName = Map.groupBy(seats, (seat) => seat.name);
  return seats.map((seat, index) =>
    (seat.group_size && byName.get(seat.name).length > 1 ? { ...seat, name: `${seat.name} (seat ${index})` } : seat));
}

/** Returns {parent: "payoff", quantile: "q05"} for "payoff_q05", and undefined for a metric that is no quantile. */
function parseQuantileMetric(metric) {
  return metric.match(/^(?<parent>.+)_(?<quantile>q05|q50|q95)$/)?.groups;
}

/**
 * Returns `allSeries` without the quantiles over players. Their means over replicas move to the rows of their
 * parent series, as `overPlayers: {q05, q50, q95}`. `find(metric, seat)` returns a series.
 */
function foldPlayerQuantiles(allSeries, find) {
  return allSeries.filter(({ metric, player, rows }) => {
    const { parent, quantile } = parseQuantileMetric(metric) ?? {};
    const parentSeries = parent && find(parent, player);
    if (!parentSeries) return true;
    const means = new Map(rows.map(({ round, mean }) => [round, mean]));
    parentSeries.hasPlayerQuantiles = true;
    for (const row of parentSeries.rows) row.overPlayers = { ...row.overPlayers, [quantile]: means.get(row.round) };
    return false;
  });
}

/** Returns a dotted line for the median player of each curve of a group. */
function createMedianLines(curves) {
  if (curves.length > MAX_MEDIAN_CURVES) return [];
  return curves.filter(({ series }) => series.hasPlayerQuantiles).map(({ series, name, style }) => ({
    label: curves.length > 1 ? `median of ${name}` : "median", series: `median of ${name}`, owner: name,
    colour: curves.length > 1 ? style.colour : INK, dash: [2, 3], width: 1,
    points: series.rows.map(({ round, overPlayers }) => ({ round, x: round, y: overPlayers.q50 })),
  }));
}

/** Returns the column of the players' table for the quantiles of `metric`, as [heading, cell of a seat]. */
function createQuantileColumn(metric) {
  return [`${describeMetric(metric).title}, 5% to 95% of players`, ({ metrics }) => metrics[`${metric}_q05`] &&
    element("span", {}, `${meanText(metrics[`${metric}_q05`])} to ${meanText(metrics[`${metric}_q95`])}`)];
}
