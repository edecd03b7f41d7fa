// Turns a SweepView (ledger.proto) into fields, metrics and cells.

/** Whether rising numbers are spaced more evenly on a log axis than on a linear one. */
function logSpaced(numbers) {
  if (!(numbers[0] > 0) || numbers.at(-1) < 4 * numbers[0]) return false;
  const widestGap = (list) => Math.max(...list.slice(1).map((v, i) => v - list[i])) / (list.at(-1) - list[0]);
  return widestGap(numbers.map(Math.log)) < widestGap(numbers);
}

/** Values that would read alike when shortened are named by what differs. */
function textLabels(texts) {
  if (new Set(texts.map((text) => shorten(text, Math.min(24, 72 / texts.length)))).size === texts.length) return texts;
  return numberedApart(differences(texts).map((label, i) => (/^[{[]/.test(texts[i]) && label) || texts[i]));
}

/** A field's `values` are {text, label, number, offset}. A cell's place is the sum of its offsets. */
function readField({ path, values: texts }, stride, paths) {
  const numeric = texts.every((text) => /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text));
  const labelsAt = (digits) => texts.map((text) => formatNumber(Number(text), digits));
  const labels = (numeric && [3, 6, 15].map(labelsAt).find((all) => new Set(all).size === texts.length)) || textLabels(texts);
  const values = texts.map((text, i) => ({
    text, number: numeric ? Number(text) : i, offset: i * stride,
    label: /^\d{1,6}$/.test(text) && numeric ? formatCount(Number(text)) : labels[i],
  })).sort((a, b) => a.number - b.number);
  return {
    path, name: shortName(path, paths), numeric, values,
    log: numeric && logSpaced(values.map((value) => value.number)),
    valueIn: (place) => values.find(({ offset }) => offset === (Math.floor(place / stride) % texts.length) * stride),
  };
}

/** Each metric with the `players` that have it, which for a whole-game metric is [undefined]. */
function listMetrics(series) {
  const players = new Map();
  for (const { metric, player } of series) {
    players.set(metric, (players.get(metric) ?? new Set()).add(player));
  }
  const groupSeats = players.get("payoff_q50") ?? new Set();
  const nameSeat = (seat) => (groupSeats.size === 0 ? `Player ${seat}` : `Seat ${seat}${groupSeats.has(seat) ? " (group)" : ""}`);
  return [...players].map(([name, set]) => {
    const [, base, component] = name.match(/^(.*?)(?:\[(\d+)\])?$/);
    const info = describeMetric(base);
    const own = component === undefined ? {} : { title: `${info.title} [${component}]`, axis: name };
    return { ...info, ...own, name, base, component, nameSeat, players: [...set].sort((a, b) => a - b) };
  }).sort((a, b) => a.rank - b.rank);
}

/** From a sweep's spec: whether any player has a context, and whether the game has states. */
function readGame(spec) {
  const unquoted = spec.replace(/"(\\.|[^"\\])*"/g, "");
  return {
    contextual: /[ {](private_values:|context:|observed: true)/.test(unquoted),
    changing: /^ {2}states:/m.test(unquoted),
  };
}

function readSweep({
  name, spec_yaml: spec, axes, sizes, played, failed, played_places, failed_places, series, failures,
  unsettled: unsettledCount, study, known_faults: knownFaults,
}) {
  const sizeFrom = (first) => axes.slice(first).reduce((size, axis) => size * axis.values.length, 1);
  const states = new Map([...played_places.map((at) => [at, "no value"]), ...failed_places.map((at) => [at, "failed"])]);
  const columns = new Map(series.map((column) =>
    [`${column.metric} ${column.player}`, { ...column, index: new Map(column.places.map((at, i) => [at, i])) }]));

  const settled = columns.get("converged undefined");
  const unsettled = new Map(settled?.places.map((at, i) => [at, 1 - readNumber(settled.mean[i])]).filter(([, share]) => share > 0));

  /**
   * {state, mean, q05, q95, unsettled, flag}. The state is "played", "failed", "not played" or "no value",
   * and `unsettled` is the share of the cell's replicas that are, if any. With `isOverPlayers`, the quantiles
   * are those of a group's players.
   */
  function read(place, metric, player) {
    const column = columns.get(`${metric} ${player}`);
    const i = column?.index.get(place);
    const share = unsettled.get(place);
    const cell = { unsettled: share, flag: share && `${formatNumber(100 * share, 3)}% of replicas unsettled` };
    if (i === undefined) return { ...cell, state: states.get(place) ?? "not played", mean: NaN };
    const [low, high] = ["q05", "q95"].map((q) => columns.has(`${metric}_${q} ${player}`) && read(place, `${metric}_${q}`, player));
    const band = low.state === "played" ? { q05: low.mean, q95: high.mean, isOverPlayers: true }
      : { q05: readNumber(column.q05[i]), q95: readNumber(column.q95[i]) };
    return { ...cell, state: "played", mean: readNumber(column.mean[i]), ...band };
  }
  const paths = axes.map(({ path }) => path);
  return {
    name, spec, game: readGame(spec), read, played, failed, failures, metrics: listMetrics(series),
    stops: Boolean(settled), unsettled: unsettledCount, study, knownFaults,
    size: sizes.reduce((a, b) => a * b, 1), firstPlayed: series[0]?.places[0],
    fields: axes.map((axis, i) => ({ ...readField(axis, sizeFrom(i + 1), paths), size: sizes[i] })),
  };
}
