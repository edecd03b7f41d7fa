// A heat map: one drawing, for the page and for saving.
//
//   {id, title, tags, notes, metric, across, down, rows, means, log, linear, toRows}
//   across, down: {path, name, numeric, values: [{label}]}
//   rows:         [{label, readings: [{value, state, mean, q05, q95, flag}]}], from the bottom
//
// The colours span `means`, and if `linear` have no log scale. A `flag` is a warning about a cell.

const HEAT_MARKS = {
  failed: { fill: "#fdece2", ink: "#9c3a00", mark: "×" },
  "not played": { fill: "#f1f3f5", ink: "#56616d", mark: "·" },
  "no value": { fill: "#f1f3f5", ink: "#56616d", mark: "–" },
};
const LETTER = 6.8; // The width of a digit.

function heatSvg(slice, { width, titled }) {
  const { across, down, rows, means, metric, log } = slice;
  const scale = layOutAxis({ log }, means, [], 0);
  const text = (content, x, y, anchor = "middle", more = {}) =>
    svgElement("text", { x, y, "text-anchor": anchor, fill: INK, ...more }, content);
  const longest = (labels) => LETTER * Math.max(...labels.map((label) => label.length));
  const rowLabels = down.values.map((value) => shorten(value.label, width / 32));
  const [left, top, h] = [28 + longest(rowLabels), titled ? 40 : 4, 290];
  const w = width - left - 14;
  const [cellW, cellH] = [w / across.values.length, h / rows.length];
  const rowTop = (i) => top + h - (i + 1) * cellH;

  const cells = rows.flatMap((row, i) => row.readings.map(({ value, state, mean, q05, q95, flag }, j) => {
    const at = scale.place(mean);
    const look = HEAT_MARKS[state] ?? (Number.isFinite(at)
      ? shade(RISING, shareOf(at, scale.min, scale.max)) : HEAT_MARKS["no value"]);
    const played = state === "played";
    const written = (played ? [3, 2].map((digits) => formatNumber(mean, digits)) : [state, look.mark])
      .find((option) => cellH >= 12 && ((!played && option.length === 1) || longest([option]) + 4 <= cellW));
    const band = q05 === undefined ? "" : ` (${formatNumber(q05)} to ${formatNumber(q95)})`;
    const told = [played ? formatNumber(mean) + band : state, flag].filter(Boolean).join(", ");
    const corner = Math.min(12, cellW * 0.7, cellH * 0.7);
    return svgElement("g", { "data-state": state },
      svgElement("title", {}, `${across.name} = ${value.label}, ${row.label}: ${told}`),
      svgElement("rect", { x: left + j * cellW, y: rowTop(i), width: cellW, height: cellH, fill: look.fill, "shape-rendering": "crispEdges" }),
      flag && svgElement("path", { class: "flag", d: `M${left + j * cellW},${rowTop(i)}h${corner}l${-corner},${corner}Z`, fill: COLOURS[1], stroke: "#fff" }),
      written && text(written, left + (j + 0.5) * cellW, rowTop(i) + cellH / 2 + 4, "middle", { fill: look.ink }));
  }));

  const columnLabels = across.values.map(({ label }) => (across.numeric ? label : shorten(label, cellW / LETTER - 1)));
  const thinned = (labels, needed, room, draw) =>
    labels.map((label, i) => i % Math.ceil(needed / room) === 0 && draw(label, i));
  const keyTop = top + h + 54;
  const keyX = (at) => left + w * shareOf(at, scale.min, scale.max);
  const key = means.length === 0 ? [] : [
    ...Array.from({ length: 64 }, (_, i) => svgElement("rect", {
      x: left + (i * w) / 64, y: keyTop, width: w / 64, height: 10, fill: shade(RISING, i / 63).fill, "shape-rendering": "crispEdges",
    })),
    ...scale.ticks.flatMap((tick) => [
      svgElement("path", { d: `M${keyX(tick.at)},${keyTop + 10}v4`, stroke: INK }), text(tick.text, keyX(tick.at), keyTop + 26),
    ]),
    text(`mean ${metric.axis}`, left + w / 2, keyTop + 44),
  ];
  const title = titled ? [slice.title, ...slice.tags].join(", ") : "";
  const size = { width: Math.ceil(Math.max(width, left + longest([title]) * 1.1)), height: keyTop + 52 };
  return svgElement("svg",
    { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": FONT, "font-size": 12 },
    svgElement("rect", { ...size, fill: "#fff" }),
    titled && text(title, left, 24, "start", { "font-weight": "bold", "font-size": 13 }), cells,
    thinned(columnLabels, longest(columnLabels) + 4, cellW, (label, j) => text(label, left + (j + 0.5) * cellW, top + h + 16)),
    thinned(rowLabels, 15, cellH, (label, i) => text(label, left - 6, rowTop(i) + cellH / 2 + 4, "end")),
    text(across.path, left + w / 2, top + h + 36),
    text(shorten(down.path, 48), -top - h / 2, 13, "middle", { transform: "rotate(-90)" }), key);
}

class HeatMap {
  constructor(parent, name) {
    this.heading = element("h3");
    this.drawing = element("div", { class: "heat", role: "img" });
    this.notes = element("p", { class: "note" });
    this.toggle = element("button", {
      "data-axis": "colour", click: () => { this.log = !this.shown.log; this.draw(); },
    }, "Log colour");
    const saves = saveButtons(() => ({
      ...this.shown, id: `${this.shown.id}-map`, toSvg: (slice) => heatSvg(slice, { width: 640, titled: true }),
    }));
    this.node = parent.appendChild(element("figure", { class: "card", "data-plot": name },
      element("figcaption", {}, this.heading), this.drawing, this.notes,
      element("div", { class: "tools" }, element("div", {}, this.toggle), element("div", {}, saves))));
    this.redraw = () => this.draw();
    addEventListener("resize", this.redraw);
  }

  remove() {
    removeEventListener("resize", this.redraw);
    this.node.remove();
  }

  /** It hides itself for a slice of one field. */
  update(slice) {
    if (slice.metric !== this.slice?.metric) this.log = undefined;
    this.slice = slice;
    this.node.hidden = !slice.down;
    this.toggle.hidden = Boolean(slice.linear);
    this.draw();
  }

  draw() {
    if (!this.slice?.down) return;
    const shown = this.shown = { ...this.slice, log: this.log ?? this.slice.log };
    this.heading.replaceChildren(...caption(shown));
    this.drawing.setAttribute("aria-label", `${shown.title}: heat map over ${shown.across.path} and ${shown.down.path}`);
    this.drawing.replaceChildren(heatSvg(shown, { width: Math.max(280, this.drawing.clientWidth) }));
    this.toggle.setAttribute("aria-pressed", shown.log);
    const offScale = shown.log && shown.means[0] <= 0 ? ["Means of zero or less are grey."] : [];
    this.notes.textContent = [...shown.notes, ...offScale].join(" ");
  }
}
