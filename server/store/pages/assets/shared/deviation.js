// What `metrics: [deviation]` finds: the answer to a forced deviation, and the greedy strategies.

const IMPULSE_LINES = [["impulse_deviator", "deviator"], ["impulse_rival", "rival"]];
const IMPULSE_NOTE = "In period 1 one player is forced to play its best reply. Before and after, all play " +
  "greedily. Each replica is averaged over its cycle and over who deviates.";

/** What a player's actions stand for, and the number of each. */
function actionNumbers({ summary }, { actions, size }) {
  const numbered = actions.length > 0 && actions.every((name) => name.trim() !== "" && Number.isFinite(Number(name)));
  if (!numbered) return { noun: "action", numbers: Array.from({ length: size }, (_, k) => k) };
  return { noun: summary.metrics?.profit_gain ? "price" : "action", numbers: actions.map(Number) };
}

function impulsePoints({ series }, metric) {
  return series.filter(({ base }) => base === metric).map(({ component, rows }) => {
    const { round, mean, q05, q95 } = rows.at(-1);
    return { round, x: component, y: mean, low: q05, high: q95 };
  }).filter(({ y }) => Number.isFinite(y)).sort((a, b) => a.x - b.x);
}

function impulsePlots(matches) {
  const overlay = matches.length > 1;
  const lines = matches.flatMap((match, m) => match.summary.status !== "complete" ? [] : IMPULSE_LINES.map(([metric, name], i) => ({
    ...(overlay ? lineStyle(m, i) : lineStyle(i, i)), label: overlay ? `${match.name} · ${name}` : name,
    points: impulsePoints(match, metric), match,
  }))).filter(({ points }) => points.length > 0);
  if (lines.length === 0) return [];
  const [{ match, points }] = lines;
  const before = { label: "before", colour: INK, dash: [2, 3], width: 1, points: points.map(({ x }) => ({ x, y: points[0].y })) };
  return [{
    id: "impulse", title: "Impulse response to a forced deviation", tags: [], notes: [IMPULSE_NOTE],
    x: { label: "period" }, y: { label: actionNumbers(match, match.players[0]).noun },
    lines: overlay ? lines : [...lines, before],
  }];
}

/** Both players' maps have the same axes and colours. */
function strategyMaps(match) {
  const means = match.players.flatMap((player) => player.strategy_map.map(readNumber));
  return match.players.flatMap((player, index) => {
    if (player.strategy_map.length === 0) return [];
    const [across, down] = match.players.map((whose) => {
      const { noun, numbers } = actionNumbers(match, whose);
      const values = numbers.map((number, k) => {
        const name = whose.actions[k] ?? String(k);
        return Number(name) === number ? { label: formatNumber(number, 3), cell: number } : { label: name, cell: name };
      });
      const path = `last ${noun} of ${whose.name}`;
      return { path, name: path, values, numeric: values.every(({ cell }) => typeof cell === "number") };
    });
    const rows = down.values.map(({ label }, b) => ({
      label: `${down.name} = ${label}`,
      readings: across.values.map((value, a) =>
        ({ value, state: "played", mean: readNumber(player.strategy_map[a * down.values.length + b]) })),
    }));
    const { noun } = actionNumbers(match, player);
    const named = ![across, down][index].numeric;
    return {
      id: `strategy-${index}`, title: `Strategy map: ${player.name}`, tags: [], across, down, rows,
      metric: { axis: `next ${noun}${named ? "'s index" : ""}` }, means, linear: true,
      notes: [`The greedy ${noun} after each pair, as a mean over replicas.`],
      toRows: () => [[across.path, down.path, `mean next ${noun}`], ...rows.flatMap(({ readings }, b) =>
        readings.map(({ value, mean }) => [value.cell, down.values[b].cell, mean]))],
    };
  });
}
