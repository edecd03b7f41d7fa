// The curves over rounds of a CurveView (ledger.proto), with a band for each value of a parameter.

const STUDY_GUIDE = "Lines are means, and bands are their 95% confidence intervals: over replicas, or " +
  "when pooled, over a random sample of the pooled values. Select a legend entry to hide its line.";

class StudyCharts {
  constructor(parent, { parameters: axes, series, pools: poolMessages, curves }, sizes) {
    const paths = axes.map(({ axis }) => axis.path);
    const parameters = axes.map(({ axis, sampled }, i) => {
      const field = readField(axis, 1, paths);
      const labels = field.values.toSorted((a, b) => a.offset - b.offset).map((value) => value.label);
      return { ...field, labels, sampled, size: sizes[i] };
    });
    const pools = poolMessages.map((pool) => pool.parameters);
    Object.assign(this, { parameters, pools, metrics: listMetrics(series) });
    this.curves = new Map(curves.map((curve) =>
      [[curve.at, series[curve.series].metric, series[curve.series].player].join(" "), curve]));
    // Learners have names, where noise levels and seeds have numbers.
    const merit = ({ labels, sampled, numeric }) => (labels.length === 1 ? 0 : sampled ? 1 : numeric ? 2 : 3);
    const best = Math.max(...parameters.map(merit));
    const lines = parameters.findLastIndex((parameter) => merit(parameter) === best);
    // Some cells may lack a metric, as games without a unique equilibrium lack a distance.
    const spread = ({ name, players: [player] }) =>
      curves.filter((curve) => series[curve.series].metric === name && series[curve.series].player === player).length;
    const metric = [...this.metrics].sort((a, b) => spread(b) - spread(a))[0];
    this.choice = {
      metric, player: 0, lines, held: curves[0].at.map((index) => Math.max(index, 0)),
      pooled: pools.findLast((pool) => pool.every((i) => i !== lines && parameters[i].sampled)),
    };
    this.controls = element("div", { class: "card controls", role: "group", "aria-label": "What to draw" });
    const chosen = element("div", { class: "chosen" });
    parent.append(...createThinningNotes(parameters, "A pooled curve averages all values."),
      this.controls, chosen, element("p", { class: "note" }, STUDY_GUIDE));
    this.chosen = new Gallery(chosen);
    this.othersHeading = parent.appendChild(element("h2", {}, "Other metrics"));
    this.others = new Gallery(parent);
    this.choose({});
  }

  names(pool) {
    return pool.map((i) => this.parameters[i].name).join(" and ");
  }

  menus() {
    const { parameters, metrics, choice: { metric, player, lines, pooled, held } } = this;
    const players = [...new Set(metrics.flatMap((m) => m.players))].filter((p) => p !== undefined);
    const pools = this.pools.filter((pool) => !pool.includes(lines));
    return [
      menu("metric", "Metric", metrics.map((m) => [m.name, m]), metric, (m) => this.choose({ metric: m })),
      players.length > 1 &&
        menu("player", metrics.some((m) => m.isPlayerQuantile) ? "Seat" : "Player", players.map((p) => [String(p), p]), player, (p) => this.choose({ player: p })),
      parameters.length > 1 && menu("lines", "A line for each", parameters.map(({ name }, i) => [name, i]), lines,
        (i) => this.choose({ lines: i, pooled: pooled.includes(i) ? this.pools[0] : pooled })),
      pools.length > 1 && menu("pooled", "Pooled over", pools.map((pool) => [this.names(pool) || "nothing", pool]), pooled,
        (pool) => this.choose({ pooled: pool })),
      parameters.map(({ name, labels }, i) => i !== lines && !pooled.includes(i) &&
        menu(`held-${i}`, name, labels.map((label, index) => [label, index]), held[i],
          (index) => this.choose({ held: held.with(i, index) }))),
    ].flat().filter(Boolean);
  }

  plot(metric) {
    const { parameters, choice: { lines: compared, pooled, held, player: wanted } } = this;
    const player = metric.players.includes(wanted) ? wanted : metric.players[0];
    const { name, labels } = parameters[compared];
    const all = selectLines([...labels.entries()], parameters[compared]).map(([index, label], lineIndex) => {
      const at = held.map((value, i) => (i === compared ? index : pooled.includes(i) ? -1 : value));
      const { cells = 0, unsettled = 0, round = [], mean, margin } = this.curves.get([at, metric.name, player].join(" ")) ?? {};
      const points = round.map((x, n) => {
        const [y, half] = [readNumber(mean[n]), readNumber(margin[n])];
        return { x, y, low: y - half, high: y + half };
      });
      return { ...lineStyle(lineIndex), label: `${name} = ${label}`, points, cells, unsettled, opacity: labels.length > 7 ? 0.08 : 0.2 };
    });
    const lines = all.filter((line) => line.points.length > 0);
    const fixed = parameters.flatMap((parameter, i) => (i === compared || pooled.includes(i)
      ? [] : `${parameter.name} = ${shorten(parameter.labels[held[i]], 24)}`));
    const whole = pooled.reduce((product, i) => product * parameters[i].size, 1);
    const fewest = Math.min(...lines.map((line) => line.cells));
    const unsettledLines = lines.filter((line) => line.unsettled > 0);
    const markers = unsettledLines.map(({ label, points }) => ({
      label: "unsettled", owner: label, colour: INK, guide: true, marker: "cross",
      points: points.slice(-1).map(({ x, y }) => ({ x, y })),
    }));
    return {
      id: `${metric.name}-by-${name}`, lines: [...lines, ...markers],
      title: player === undefined ? metric.title : `${metric.title}: ${metric.nameSeat(player)}`,
      tags: [...metric.tags, ...fixed, pooled.length > 0 && shorten(`pooled over ${this.names(pooled)}`, 44)].filter(Boolean),
      notes: [
        ...all.filter((line) => !lines.includes(line)).map((line) => `Nothing to draw for ${line.label}.`),
        ...unsettledLines.map((line) => (line.cells > 1
          ? `${line.label} has unsettled replicas in ${formatCount(line.unsettled)} of its cells.`
          : `${line.label} has unsettled replicas.`)),
        all.length < labels.length && `Lines for ${MOST_CURVES} values of ${name}, evenly spaced.`,
        fewest < whole && `As few as ${formatCount(fewest)} of a line's ${formatCount(whole)} cells have this metric.`,
      ].filter(Boolean),
      x: { label: "round", ...(markers.length > 0 && { padding: 0.025 }) }, y: { label: metric.axis },
      toRows: () => [
        ["series", "round", metric.name, "ci_low", "ci_high"],
        ...lines.flatMap(({ label, points }) => points.map(({ x, y, low, high }) => [label, x, y, low, high])),
      ],
    };
  }

  choose(change) {
    const { metric } = Object.assign(this.choice, change);
    showMenus(this.controls, this.menus());
    this.chosen.update([this.plot(metric)]);
    const others = this.metrics.filter((other) => other !== metric && other.base !== "bid" && !other.final && !other.isPlayerQuantile)
      .map((other) => this.plot(other)).filter((plot) => plot.lines.length > 0);
    this.othersHeading.hidden = others.length === 0;
    this.others.update(others);
  }
}
