// A metric over a slice of the grid, and its curves.
//
// A choice is {across, down, held, player, bands}: the field on the horizontal axis, the field of
// the lines if any, and a Map from every field to the value at which it is held when it is neither.

/** Rows of readings: one for each value of `down`, or without it one for each player. */
function sliceOf(sweep, metric, { across, down, held, player: wanted }) {
  const fixed = [...held].filter(([field]) => field !== across && field !== down);
  const origin = fixed.reduce((sum, [, value]) => sum + value.offset, 0);
  const player = metric.players.includes(wanted) ? wanted : metric.players[0];
  const readings = (offset, who) => across.values.map((value) =>
    ({ value, ...sweep.read(origin + offset + value.offset, metric.name, who) }));
  const rows = down
    ? down.values.map((value) => ({ value, label: `${down.name} = ${value.label}`, readings: readings(value.offset, player) }))
    : metric.players.map((who) => ({ label: who === undefined ? "mean" : metric.nameSeat(who), readings: readings(0, who) }));
  const all = rows.flatMap((row) => row.readings);
  const means = all.map((reading) => reading.mean).filter(Number.isFinite).sort((a, b) => a - b);
  const cell = (value, field) => (field.numeric ? value.number : value.text);
  const unsettled = new Set(rows.flatMap((row) =>
    row.readings.flatMap((reading, i) => (reading.unsettled ? `${row.value?.offset} ${i}` : [])))).size;
  return {
    id: `${metric.name}-by-${across.name}`, metric, across, down, rows, all, means,
    meaning: meaningNotes([metric], [sweep.game]), notes: gapNotes({ all }),
    title: down && player !== undefined ? `${metric.title}: ${metric.nameSeat(player)}` : metric.title,
    tags: [
      ...metric.tags, ...fixed.map(([field, value]) => `${field.name} = ${shorten(value.label, 24)}`),
      ...(unsettled ? [`${formatCount(unsettled)} marked as unsettled`] : []),
    ],
    log: Boolean(metric.power) && means[0] > 0 && means.at(-1) > 30 * means[0],
    toRows: () => [
      [down?.path ?? "series", across.path, "state", metric.name, "q05", "q95", ...(sweep.stops ? ["unsettled"] : [])],
      ...rows.flatMap((row) => row.readings.map(({ value, state, mean, q05, q95, unsettled: share = 0 }) => [
        down ? cell(row.value, down) : row.label, cell(value, across), state,
        state === "played" ? mean : "", q05, q95, ...(sweep.stops ? [state === "played" ? share : ""] : []),
      ])),
    ],
  };
}

function gapNotes({ all }) {
  const counts = ["failed", "not played", "no value"]
    .map((state) => [state, all.filter((reading) => reading.state === state).length])
    .filter(([, count]) => count).map(([state, count]) => `${formatCount(count)} ${state === "no value" ? "without this metric" : state}`);
  return counts.length ? [`Cells with nothing to draw: ${counts.join(", ")}.`] : [];
}

const MOST_CURVES = 12; // Over a field of numbers; the map has the rest.

/** Returns the lines to draw, of one for each value of `field`. */
function selectLines(lines, field) {
  return field?.numeric && lines.length > MOST_CURVES
    ? Array.from({ length: MOST_CURVES }, (_, i) => lines[Math.round((i * (lines.length - 1)) / (MOST_CURVES - 1))]) : lines;
}

function curvePlot(slice, { bands }) {
  const { id, title, tags, metric, across, down, log, toRows } = slice;
  const rows = selectLines(slice.rows, down);
  const thinned = rows.length < slice.rows.length;
  const flags = [];
  const lines = rows.flatMap(({ label, readings }, i) => {
    // The ramp's yellow end is too pale for a line.
    const style = down?.numeric && rows.length > 3
      ? { colour: shade(RISING, (0.88 * i) / (rows.length - 1)).fill } : lineStyle(i);
    const dodge = across.numeric ? 0 : (0.5 * (i + 0.5)) / rows.length - 0.25;
    const points = readings.map(({ value, state, mean, q05, q95 }) => ({
      x: value.number + dodge, text: value.label, y: mean, gap: state !== "played",
      ...(bands && { low: q05, high: q95 }),
    }));
    const flagged = points.filter((_, n) => readings[n].unsettled).map(({ x, y, text }) => ({ x, y, text }));
    if (flagged.length) flags.push({ label: "unsettled", owner: label, colour: INK, guide: true, marker: "cross", points: flagged });
    if (!across.numeric) return { ...style, label, points, marker: "dot", whiskers: true };
    // On a dense curve, only a point between two gaps needs a dot to be seen.
    const alone = (_, n) => [n - 1, n + 1].every((m) => !Number.isFinite(points[m]?.y));
    const dots = (points.length > 15 ? points.filter(alone) : points).map(({ x, y }) => ({ x, y }));
    return [{ ...style, label, points }, { ...style, owner: label, guide: true, marker: "dot", points: dots }];
  });
  const categories = across.numeric ? undefined : across.values.map((value) => value.label);
  return {
    id, title, tags, lines: [...lines, ...flags], toRows,
    notes: [
      bands && slice.all.some((reading) => reading.isOverPlayers) && GROUP_BAND_NOTE,
      ...slice.meaning, ...slice.notes, thinned && `Lines for ${MOST_CURVES} values of ${down.name}, evenly spaced.`,
      metric.logarithm && "Values are natural logarithms.",
    ].filter(Boolean),
    x: { label: across.path, log: across.log, padding: 0.025, categories },
    y: { label: metric.axis, log, ...(metric.share && { range: [0, 1] }) },
  };
}
