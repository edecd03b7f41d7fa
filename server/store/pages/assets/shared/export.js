// Saves a laid-out plot as a file. It may bring its own `toSvg` and `toRows`.

const PNG_SCALE = 4;

function svgText(layout) {
  return new XMLSerializer().serializeToString((layout.toSvg ?? plotSvg)(layout));
}

async function pngBlob(layout) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svgText(layout))}`;
  await image.decode();
  const [width, height] = [image.width * PNG_SCALE, image.height * PNG_SCALE];
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** Text that a spreadsheet would run as a formula gets an apostrophe in front. */
function csvField(value = "") {
  if (typeof value === "number") return String(value).replace("Infinity", "inf");
  return value && `"${value.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
}

function lineRows({ x, y, lines }) {
  const rows = lines.filter((line) => line.label).flatMap((line) => line.points.map(
    ({ source: p }) => [line.series ?? line.name ?? line.label, p.round, p.x, p.y, p.low, p.high]));
  return [["series", "round", `x: ${x.label}`, `y: ${y.label}`, "q05", "q95"], ...rows];
}

function csvText(layout) {
  return (layout.toRows ?? lineRows)(layout).map((row) => row.map(csvField).join(",") + "\n").join("");
}

const EXPORTS = {
  svg: (layout) => new Blob([svgText(layout)], { type: "image/svg+xml" }),
  png: pngBlob,
  csv: (layout) => new Blob([csvText(layout)], { type: "text/csv" }),
};

function saveBlob(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function savePlot(layout, format) {
  saveBlob(await EXPORTS[format](layout), `${layout.id.replace(/\W+/g, "_")}.${format}`);
}

/** `current` returns the layout to save. */
function saveButtons(current) {
  return Object.keys(EXPORTS).map((format) => element("button", {
    "aria-label": `Save as ${format.toUpperCase()}`, click: () => savePlot(current(), format),
  }, `↓ ${format.toUpperCase()}`));
}
