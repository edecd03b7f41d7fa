// Draws a laid-out plot on a canvas with Chart.js.

const MARKER_STYLES = {
  dot: { pointRadius: 3.5 },
  ring: { pointRadius: 3.5, pointBackgroundColor: "#fff", pointBorderWidth: 1.5 },
  cross: { pointRadius: 8, pointStyle: "crossRot", pointBorderWidth: 2.5 },
};

function chartDataset(line, order) {
  return {
    label: line.label, data: line.points, order, clip: 0,
    borderColor: line.colour, backgroundColor: line.colour, borderDash: line.dash,
    borderWidth: line.width, borderJoinStyle: "round", showLine: !line.marker, pointRadius: 0,
    ...MARKER_STYLES[line.marker], ...(line.radius && { pointRadius: line.radius }),
  };
}

function chartScale(axis) {
  return {
    type: "linear", display: !axis.hidden, min: axis.min, max: axis.max,
    title: { display: true, text: axis.label },
    grid: { color: GRID, tickLength: 5 },
    afterBuildTicks: (scale) => { scale.ticks = axis.ticks.map(({ at }) => ({ value: at })); },
    ticks: { maxRotation: axis.categories ? 60 : 0, autoSkip: !axis.categories, callback: (_, index) => axis.ticks[index].text },
  };
}

function tooltipText({ dataset, raw: { source } }) {
  const band = source.low < source.high
    ? ` (${formatNumber(source.low)} to ${formatNumber(source.high)})` : "";
  return `${dataset.label}: ${formatNumber(source.y)}${band}`;
}

class LineChart {
  /** `density` is the least number of canvas pixels to a CSS pixel. */
  constructor(canvas, density) {
    Chart.defaults.font.family = FONT;
    Chart.defaults.font.size = 0.75 * parseFloat(getComputedStyle(document.documentElement).fontSize);
    Chart.defaults.color = "#56616d";
    const extras = {
      id: "extras", beforeDatasetsDraw: (chart) => this.fillBands(chart), afterDraw: (chart) => this.writeLabels(chart),
    };
    this.chart = new Chart(canvas, {
      type: "line",
      plugins: [extras],
      options: {
        animation: false, maintainAspectRatio: false, devicePixelRatio: Math.max(density, devicePixelRatio),
        interaction: { mode: "nearest", intersect: false },
        plugins: {
          legend: false, title: false, subtitle: false, filler: false, decimation: false,
          tooltip: {
            filter: (item) => item.dataset.label && !this.layout.x.hidden,
            callbacks: {
              title: ([item]) => item && `${this.layout.x.label}: ${item.raw.source.text ?? formatNumber(item.raw.source.x, 6)}`,
              label: tooltipText,
            },
          },
        },
      },
    });
  }

  update(layout) {
    this.layout = layout;
    // Chart.js draws the highest order first.
    const stack = stacked(layout.lines);
    this.chart.data.datasets = layout.lines.map((line) => chartDataset(line, -stack.indexOf(line)));
    this.chart.options.scales = { x: chartScale(layout.x), y: chartScale(layout.y) };
    this.chart.update();
  }

  /** Chart.js would need two more datasets for each band, and its time goes by the dataset. */
  fillBands({ ctx, scales }) {
    const trace = (run, side) => run.forEach((p) => ctx.lineTo(scales.x.getPixelForValue(p.x), scales.y.getPixelForValue(p[side])));
    ctx.save();
    for (const { line, run } of bandRuns(this.layout?.lines ?? [])) {
      Object.assign(ctx, { fillStyle: line.colour, globalAlpha: line.opacity });
      ctx.beginPath();
      trace(run, "low");
      trace([...run].reverse(), "high");
      ctx.fill();
    }
    ctx.restore();
  }

  writeLabels({ ctx, scales }) {
    ctx.save();
    Object.assign(ctx, { font: `${Chart.defaults.font.size + 1}px ${FONT}`, fillStyle: INK, textBaseline: "alphabetic" });
    for (const { x, y, text, align } of this.layout?.labels ?? []) {
      ctx.textAlign = align;
      ctx.fillText(text, scales.x.getPixelForValue(x), scales.y.getPixelForValue(y));
    }
    ctx.restore();
  }

  destroy() {
    this.chart.destroy();
  }
}
