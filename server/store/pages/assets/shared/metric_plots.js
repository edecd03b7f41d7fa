// The plots of metrics over rounds, for one match or several overlaid.

const READING_GUIDE = "Lines are means over replicas, and bands run from the 5% to the 95% " +
  "quantile. Slopes are fitted to the last decade of rounds; ± is a 95% interval, left out " +
  "for one replica or if it rounds to 0.0000. Select a legend entry to hide its line.";

const SHOWN_COMPONENTS = 16;

/** A match's series, with only the most played of a player's many components. */
function shownSeries({ players, series, find }) {
  const chosen = players.map((player, index) => {
    if (player.size <= SHOWN_COMPONENTS) return undefined;
    const weight = (k) => sum(["action", "action_share", "frequency", "action_avg"].map((base) => Math.abs(find(`${base}[${k}]`, index)?.rows.at(-1).mean ?? 0)));
    const known = new Set(series.filter((one) => one.player === index && one.component !== undefined).map((one) => one.component));
    return new Set([...known].sort((a, b) => weight(b) - weight(a) || a - b).slice(0, SHOWN_COMPONENTS));
  });
  const rank = ({ base, player, component }) =>
    (chosen[player] && component !== undefined && base !== "bid" ? [...chosen[player]].indexOf(component) : 0);
  // Series come in the order of their first values, which for bids is down to chance.
  return series.filter((one) => rank(one) >= 0).sort((a, b) => (a.player ?? -1) - (b.player ?? -1) || rank(a) - rank(b));
}

function wholeGameName({ summary }, { metric, base, component }) {
  if (base !== "at_equilibrium") return component === undefined ? "" : metric;
  const profile = summary.pure_equilibria?.[component];
  return profile ? `(${profile})` : `equilibrium ${component}`;
}

/** One chart per metric, or per metric and player where a player has several components. A bid function is one curve. */
function groupSeries(matches) {
  const groups = new Map();
  matches.forEach((match, matchIndex) => {
    for (const series of shownSeries(match)) {
      const player = match.players[series.player];
      const bids = series.base === "bid";
      const split = !bids && series.component !== undefined && player?.size > 1;
      const id = split ? `${series.base}-${series.player}` : series.base;
      const info = describeMetric(series.base);
      if (info.final) continue;
      const title = split ? `${info.title}: ${player.name}` : info.title;
      if (!groups.has(id)) groups.set(id, { ...info, id, title, base: series.base, curves: [] });
      const { curves } = groups.get(id);
      if (bids && curves.some((curve) => curve.match === match && curve.series.player === series.player)) continue;

      const who = player && (playedByReferee(player) ? `${player.name} with the referee` : player.name);
      const own = split ? componentName(player, series.component) : who ?? wholeGameName(match, series);
      const overlay = matches.length > 1;
      const position = curves.filter((curve) => curve.match === match).length;
      const given = [overlay && match.name, own].filter(Boolean).join(" · ") || "mean";
      const namesakes = curves.filter((curve) => curve.given === given).length;
      curves.push({
        match, series, predictions: predictionsFor(match, series),
        given, name: namesakes ? `${given} (${namesakes + 1})` : given,
        style: overlay ? lineStyle(matchIndex, position + Math.floor(matchIndex / COLOURS.length))
          : lineStyle(position),
      });
    }
  });
  return [...groups.values()].sort((a, b) => a.rank - b.rank);
}

function measuredLine({ series, name, style }, fit, toX, banded = true) {
  const points = series.rows.map(({ round, mean, q05, q95, overPlayers: band = { q05, q95 } }) =>
    ({ round, x: toX(round), y: mean, ...(banded && { low: band.q05, high: band.q95 }) }));
  return { ...style, name, whiskers: points.length === 1, label: fit ? `${name}, ${describeFit(fit)}` : name, points };
}

function guideLine(label, curve, toX, value, style = { dash: [6, 4], width: 1.5 }) {
  const points = curve.series.rows.map(({ round }) => ({ round, x: toX(round), y: value(round) }));
  return { label, owner: curve.name, colour: INK, guide: true, points, ...style };
}

function theoremLabel(name, slope) {
  return `${name}: slope ${formatNumber(slope, 3)} or less`;
}

/** Where a chart has several theorems' lines or several matches, each line takes the name and the colour of its curve. */
function toldApart(guides, curves) {
  return guides.length < 2 && curves.every(({ match }) => match === curves[0].match) ? guides : guides.map((guide) => ({
    ...guide, label: `${guide.label} for ${guide.owner}`,
    colour: curves.find((curve) => curve.name === guide.owner).style.colour,
  }));
}

function powerLawGuides(curve) {
  return curve.predictions.filter((p) => p.slope !== undefined).flatMap(({ name, slope }) => {
    const line = boundingLine(curve.series.rows, slope, Math.log, Math.log);
    return line ? guideLine(theoremLabel(name, slope), curve, Number, (t) => Math.exp(line(t))) : [];
  });
}

/** Where overlaid matches differ in their equilibria, each line takes the name and the colour of its match. */
function equilibriumGuides(curves) {
  const levelOf = ({ match, series }) => match.players[series.player]?.equilibrium[series.component ?? 0];
  const levels = (match) => String(curves.filter((curve) => curve.match === match).map(levelOf));
  const shared = new Set(curves.map(({ match }) => levels(match))).size === 1;
  return curves.filter((curve) => levelOf(curve) !== undefined).map((curve) => ({
    ...guideLine("equilibrium", curve, Number, () => levelOf(curve), { dash: [2, 3], width: 1, guide: false }),
    series: `equilibrium for ${curve.name}`,
    ...(!shared && { label: `equilibrium for ${curve.match.name}`, colour: curve.style.colour }),
  }));
}

/** Whether `record_every` chose the rounds. The default's first few are consecutive too. */
function evenlyRecorded({ series: { rows } }) {
  const gaps = rows.slice(2, -1).map((row, i) => row.round - rows[i + 1].round);
  return gaps.length >= (gaps[0] === 1 ? 20 : 2) && gaps.every((gap) => gap === gaps[0]);
}

function roundPlot({ id, title, tags, base, axis, curves, power, position, share, logarithm }) {
  // Quantiles of a quantity that is 0 or 1 would only paint the whole chart.
  const isIndicator = ({ match, series }) => ["at_equilibrium", "converged"].includes(base) ||
    (["action", "dominated"].includes(base) && match.players[series.player ?? 0]?.action_set.finite);
  const theory = toldApart(curves.flatMap(powerLawGuides), curves);
  const positive = (curve) => lastDecade(curve.series.rows).every((row) => row.mean > 0);
  const mayBePower = Boolean(power || theory.length);
  const roundingBounds = mayBePower && curves.map(({ match, series }) => createRoundingBound(match, series));
  const lines = curves.map((curve, i) => measuredLine(
    curve, mayBePower && fitPowerLaw(curve.series.rows, roundingBounds[i]), Number, !isIndicator(curve)));
  const notes = meaningNotes([describeMetric(base)], curves.map(({ match }) => match.game));
  if (curves.some(({ match, series }) => match.players[series.player]?.group_size) && base !== "action_share") {
    notes.push("A group's solid line is the mean of its players.");
  }
  if (curves.some(({ series }) => series.hasPlayerQuantiles)) notes.push(GROUP_BAND_NOTE);
  if (theory.length) notes.push(ANCHOR_NOTE);
  if (mayBePower && curves.some(({ series }, i) => hasRoundingNoise(series.rows, roundingBounds[i]))) {
    notes.push("A curve that is within rounding error of 0 has no slope.");
  }
  if (logarithm) notes.push("Values are natural logarithms.");
  if (base === "action" && curves.some(isIndicator)) notes.push("The share of replicas on each action.");
  return {
    id, title, tags, notes,
    x: {
      label: "round", log: !logarithm && (theory.length > 0 || !curves.every(evenlyRecorded)),
      // Centred, a lone point would have an axis that runs past the end of the match.
      ...(curves.every(({ series }) => series.rows.length === 1) && { from: 1, padding: 0.01 }),
    },
    y: { label: axis, log: mayBePower && curves.every(positive), ...(share && { range: [0, 1] }) },
    lines: [...lines, ...createMedianLines(curves), ...theory, ...(position ? equilibriumGuides(curves) : [])],
  };
}

/** A logarithm that a theorem says falls with the summed steps, drawn against them. */
function decayPlots({ id, title, tags, base, curves }) {
  const [measured, theory] = [[], []];
  for (const curve of curves) {
    const { rows } = curve.series;
    curve.predictions.filter((p) => p.decay).forEach(({ name, decay: { rate = 0, step } }, index) => {
      const theta = summedSteps(step);
      if (index === 0) measured.push(measuredLine(curve, fitSlope(rows, theta, Number), theta));
      const line = boundingLine(rows, -rate, theta, Number);
      if (line) theory.push(guideLine(theoremLabel(name, -rate), curve, theta, line));
    });
  }
  return measured.length === 0 ? [] : [{
    id: `${id}-theta`, title, tags, notes: ["Values are natural logarithms.", ANCHOR_NOTE],
    x: { label: "θ, the sum of the steps so far" }, y: { label: base },
    lines: [...measured, ...toldApart(theory, curves)],
  }];
}

/** The theorems' plots against θ come first. */
function metricPlots(matches) {
  const groups = groupSeries(matches);
  return [...groups.flatMap(decayPlots), ...groups.map((group) => (group.base === "bid" ? bidPlot : roundPlot)(group))];
}
