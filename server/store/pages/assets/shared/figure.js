// A plot on the page, with its legend and buttons, and a grid of them. Both update in place and
// keep what the reader chose.

function caption({ title, tags }) {
  return [title, ...tags.map((tag) => element("span", { class: "tag" }, tag))];
}

class Figure {
  constructor(parent, plot, density) {
    this.density = density;
    this.hidden = new Set();
    this.log = {};
    this.heading = element("h3");
    this.canvas = element("canvas", { role: "img" });
    this.legend = element("div", { class: "legend" });
    this.notes = element("p", { class: "note" });
    this.toggles = (plot.square ? [] : ["x", "y"]).filter((axis) => !plot[axis].categories).map((axis) => element("button", {
      "data-axis": axis,
      click: () => { this.log[axis] = !this.layout[axis].log; this.update(this.plot); },
    }, `Log ${axis}`));
    const saves = saveButtons(() => this.layout);
    this.node = element("figure", { class: "card", "data-plot": plot.id },
      element("figcaption", {}, this.heading),
      element("div", { class: plot.square ? "plot square" : "plot" }, this.canvas),
      this.legend, this.notes,
      element("div", { class: "tools" }, element("div", {}, this.toggles), element("div", {}, saves)));
    parent.append(this.node);
    this.observer = new IntersectionObserver((entries) => {
      this.onScreen = entries.at(-1).isIntersecting;
      if (this.onScreen && this.drawn !== this.plot) this.update(this.plot);
    });
    this.observer.observe(this.node);
  }

  draw() {
    this.chart ??= new LineChart(this.canvas, this.density);
    this.chart.update(this.layout);
    this.drawn = this.plot;
  }

  /** A `lazy` update waits until the figure is on screen. The first still writes its words. */
  update(plot, { lazy = false } = {}) {
    this.plot = plot;
    const wanted = this.onScreen || !lazy;
    if (!wanted && this.layout) return;
    const axis = (name) => ({ ...plot[name], log: this.log[name] ?? Boolean(plot[name].log) });
    const lines = plot.lines.filter((line) =>
      !this.hidden.has(line.name ?? line.label) && !this.hidden.has(line.owner));
    this.layout = layOut({ ...plot, x: axis("x"), y: axis("y"), lines });
    if (wanted) this.draw();
    morph(this.heading, caption(plot));
    this.canvas.setAttribute("aria-label", `${plot.title}: ${plot.description ?? `${plot.y.label} against ${plot.x.label}`}`);
    for (const toggle of this.toggles) {
      toggle.setAttribute("aria-pressed", this.layout[toggle.dataset.axis].log);
    }
    const { omitted, x, y } = this.layout;
    const why = x.log || y.log ? "zero, negative or infinite" : "infinite or undefined";
    const gaps = omitted ? [`Points not drawn, being ${why}: ${formatCount(omitted)}.`] : [];
    morph(this.notes, [...plot.notes, ...gaps].join(" "));
    this.updateLegend(legendEntries(plot.lines));
  }

  updateLegend(entries) {
    const click = ({ currentTarget: { name } }) => {
      if (!this.hidden.delete(name)) this.hidden.add(name);
      this.update(this.plot);
    };
    morph(this.legend, entries.map((line) => {
      const name = line.name ?? line.label;
      return element("button", { name, "aria-pressed": !this.hidden.has(name), click },
        svgElement("svg", { width: 24, height: 12, "aria-hidden": true }, svgSwatch(line, 0, 6)),
        line.label);
    }));
  }

  remove() {
    this.observer.disconnect();
    this.chart?.destroy();
    this.node.remove();
  }
}

class Gallery {
  /** The default `density`, in canvas pixels to a CSS pixel, keeps a printed page sharp. */
  constructor(parent, { density = 2 } = {}) {
    this.density = density;
    this.node = parent.appendChild(element("div", { class: "gallery" }));
    this.figures = new Map();
  }

  /** A plot without `lines` is a heat map. */
  update(plots, options) {
    for (const [id, figure] of this.figures) {
      if (plots.some((plot) => plot.id === id)) continue;
      figure.remove();
      this.figures.delete(id);
    }
    for (const [index, plot] of plots.entries()) {
      if (!this.figures.has(plot.id)) {
        this.figures.set(plot.id, plot.lines ? new Figure(this.node, plot, this.density) : new HeatMap(this.node, plot.id));
      }
      const [figure, place] = [this.figures.get(plot.id), this.node.children[index]];
      if (figure.node !== place) place.before(figure.node);
      figure.update(plot, options);
    }
  }
}
