// Draws a laid-out plot as a standalone SVG of one size, whatever the screen.

function svgStroke({ colour, width = 2, dash = [] }) {
  return {
    fill: "none", stroke: colour, "stroke-width": width, "stroke-linejoin": "round",
    "stroke-dasharray": dash.join(" ") || "none",
  };
}

function svgMarker({ marker, colour, radius = 3.5 }, x, y) {
  if (marker === "cross") {
    return svgElement("path", { d: `M${x - 5},${y - 5}l10,10m0,-10l-10,10`, ...svgStroke({ colour }) });
  }
  const fill = marker === "ring" ? "#fff" : colour;
  return svgElement("circle", { cx: x, cy: y, r: radius, fill, stroke: colour, "stroke-width": 1.5 });
}

/** A legend's sample of a line, 24 wide from (x, y). */
function svgSwatch(line, x, y) {
  return line.marker ? svgMarker({ ...line, radius: undefined }, x + 12, y)
    : svgElement("path", { d: `M${x},${y}h24`, ...svgStroke(line) });
}

function plotSvg(layout) {
  const { x, y, lines } = layout;
  const [left, top, w, h] = [84, 40, layout.square ? 340 : 520, layout.square ? 340 : 300];
  const px = (value) => +(left + (w * (value - x.min)) / (x.max - x.min)).toFixed(2);
  const py = (value) => +(top + (h * (y.max - value)) / (y.max - y.min)).toFixed(2);
  const text = (content, atX, atY, anchor, more) =>
    svgElement("text", { x: atX, y: atY, "text-anchor": anchor, fill: INK, ...more }, content);
  const path = (d, style) => svgElement("path", { d, ...style });
  const trace = (run, side) => run.map((p) => `${px(p.x)},${py(p[side])}`).join("L");
  const area = { x: left, y: top, width: w, height: h };

  const grid = svgStroke({ colour: GRID, width: 1 });
  const axes = x.hidden ? [] : [
    ...x.ticks.flatMap((tick) =>
      [path(`M${px(tick.at)},${top}v${h}`, grid), text(tick.text, px(tick.at), top + h + 18, "middle")]),
    ...y.ticks.flatMap((tick) =>
      [path(`M${left},${py(tick.at)}h${w}`, grid), text(tick.text, left - 7, py(tick.at) + 4, "end")]),
    svgElement("rect", { ...area, ...svgStroke({ colour: INK, width: 0.75 }) }),
    text(x.label, left + w / 2, top + h + 38, "middle"),
    text(y.label, -top - h / 2, 18, "middle", { transform: "rotate(-90)" }),
  ];
  const bands = bandRuns(lines).map(({ line, run }) =>
    path(`M${trace(run, "low")}L${trace([...run].reverse(), "high")}Z`,
      { fill: line.colour, "fill-opacity": line.opacity }));
  const curves = stacked(lines).flatMap((line) =>
    unbrokenRuns(line.points, (p) => !Number.isNaN(p.y)).flatMap((run) => line.marker
      ? run.map((p) => svgMarker(line, px(p.x), py(p.y)))
      : path(`M${trace(run, "y")}`, svgStroke(line))));
  const labels = layout.labels.map((label) =>
    text(label.text, px(label.x), py(label.y), label.align.replace("center", "middle")));

  const entries = legendEntries(lines);
  const row = (index) => top + h + (x.hidden ? 16 : 62) + 19 * index;
  const legend = entries.flatMap((line, i) =>
    [svgSwatch(line, left, row(i)), text(line.label, left + 32, row(i) + 4, "start")]);
  const title = [layout.title, ...layout.tags].join(", ");
  const ruler = Object.assign(element("canvas").getContext("2d"), { font: `bold 13px ${FONT}` });
  const widths = [title, ...entries.map((line) => line.label)].map((t) => ruler.measureText(t).width);
  const [width, height] = [Math.ceil(left + Math.max(w, ...widths) + 36), row(entries.length)];
  return svgElement("svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": 13 },
    svgElement("rect", { width, height, fill: "#fff" }),
    svgElement("clipPath", { id: "area" }, svgElement("rect", area)),
    text(title, left, 24, "start", { "font-weight": "bold" }), axes,
    svgElement("g", { "clip-path": "url(#area)" }, bands, curves), labels, legend);
}
