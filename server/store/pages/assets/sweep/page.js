// The page of a sweep's report.html: its facts, its failures, the controls and the charts.

const SWEEP_GUIDE = "Values are those of each cell's last round. Points and colours are means over " +
  "replicas; bands and bars run from the 5% to the 95% quantile. Select a legend entry to hide its line.";

const MAX_SWEEP_SHARE_PLOTS = 4;

function sweepHeading({ name, study, knownFaults, fields, size, played, failed, unsettled }) {
  const cells = (count) => count > 0 && formatCount(count);
  return [
    element("p", { class: "brand" }, study ? "Hannan study" : "Hannan sweep"),
    element("h1", {}, name),
    definitions([
      ["Cells", formatCount(size)], ["Played", formatCount(played)],
      ["Failed", cells(failed)], ["Not played", cells(size - played - failed)],
      ["Unsettled", cells(unsettled)], ["Engine", study && (study.engine_release || "0.2.0 or earlier")],
      ...fields.map(({ path, numeric, values, size: all }) => [path, numeric && all > 5
        ? `${formatCount(all)} values, ${values[0].label} to ${values.at(-1).label}`
        : shorten(values.map((value) => value.label).join(" · "), 120)]),
    ]),
    knownFaults && element("p", { class: "warning" }, `Warning: ${knownFaults}.`),
    failed > 0 && element("p", { class: "warning" }, "Some cells failed. They are listed below the charts, and in failed.csv."),
    unsettled > 0 && element("p", { class: "warning" }, "Some cells have replicas that had not settled, so their " +
      "values include unfinished learning. They are marked in the charts. Raise rounds."),
    played + failed < size && element("p", { class: "warning" }, "Some cells are not played: this is one shard, or the sweep was stopped."),
  ].filter(Boolean);
}

/** Returns a note on the fields whose values are not all drawn, in a list that is empty if there are none. */
function createThinningNotes(fields, ending) {
  const counts = fields.filter((field) => field.values.length < field.size).map((field) =>
    `${formatCount(field.values.length)} of the ${formatCount(field.size)} values of ${field.name}`);
  return counts.length === 0 ? []
    : [element("p", { class: "note", id: "thinned" }, `The charts show ${counts.join(" and ")}, evenly spaced. ${ending}`)];
}

function failuresTable({ fields, failed, failures }) {
  return failed === 0 ? [] : [
    element("h2", {}, failures.length < failed ? `The first ${failures.length} failed cells` : "Failed cells"),
    table("Failed cells", ["Cell", ...fields.map((field) => field.name), "Error"],
      failures.map(({ cell, values, error }) => [String(cell), ...values, error])),
  ];
}

/** `options` are [text, value]. */
function menu(id, label, options, current, choose) {
  const select = element("select", { id, change: () => choose(options[select.selectedIndex][1]) },
    options.map(([text]) => element("option", {}, text)));
  select.selectedIndex = Math.max(0, options.findIndex(([, value]) => value === current));
  return element("label", {}, label, select);
}

function showMenus(controls, menus) {
  const focused = document.activeElement.id;
  controls.replaceChildren(...menus);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

class SweepCharts {
  constructor(parent, sweep) {
    // The field with the most numbers makes the best curve.
    const merit = (field) => (field.numeric ? field.values.length : 1 - 1 / field.values.length);
    const [across, down] = [...sweep.fields].sort((a, b) => merit(b) - merit(a));
    // Cells may differ in their metrics, so start from one that has something to show.
    const place = sweep.firstPlayed;
    const offered = sweep.metrics.filter(({ name, players }) =>
      players.some((player) => sweep.read(place, name, player).state === "played"));
    this.sweep = sweep;
    this.choice = {
      metric: offered.find((metric) => metric.component === undefined) ?? offered[0],
      across, down, player: 0, bands: true, held: new Map(sweep.fields.map((field) => [field, field.valueIn(place)])),
    };
    this.controls = element("div", { class: "card controls", role: "group", "aria-label": "What to draw" });
    const chosen = element("div", { class: "chosen" });
    parent.append(...createThinningNotes(sweep.fields, `Every cell is in ${sweep.study ? "table" : "sweep"}.csv.`),
      this.controls, chosen, element("p", { class: "note" }, SWEEP_GUIDE));
    this.curves = new Gallery(chosen);
    this.map = new HeatMap(chosen, "map");
    this.othersHeading = parent.appendChild(element("h2", {}, "Other metrics"));
    this.others = new Gallery(parent);
    this.choose({});
  }

  menus() {
    const { sweep: { metrics, fields }, choice: { metric, across, down, player, bands, held } } = this;
    const paths = fields.map((field) => [field.path, field]);
    const players = [...new Set(metrics.flatMap((m) => m.players))].filter((p) => p !== undefined);
    return [
      menu("metric", "Metric", metrics.map((m) => [m.name, m]), metric, (m) => this.choose({ metric: m })),
      down && players.length > 1 &&
        menu("player", metrics.some((m) => m.isPlayerQuantile) ? "Seat" : "Player", players.map((p) => [String(p), p]), player, (p) => this.choose({ player: p })),
      fields.length > 1 && [
        menu("across", "Horizontal axis", paths, across, (field) =>
          this.choose({ across: field, down: field === down ? across : down })),
        menu("down", "Lines, and the map's rows", [...paths.filter(([, field]) => field !== across), ["players (no map)"]],
          down, (field) => this.choose({ down: field })),
      ],
      fields.map((field, i) => field !== across && field !== down &&
        menu(`held-${i}`, field.path, field.values.map((value) => [value.label, value]), held.get(field),
          (value) => this.choose({ held: held.set(field, value) }))),
      menu("bands", "Bands", [["5% to 95%", true], ["none", false]], bands, (on) => this.choose({ bands: on })),
    ].flat().filter(Boolean);
  }

  choose(change) {
    const choice = Object.assign(this.choice, change);
    showMenus(this.controls, this.menus());
    const slice = sliceOf(this.sweep, choice.metric, choice);
    this.curves.update([curvePlot(slice, choice)]);
    this.map.update(slice);
    const others = this.sweep.metrics.filter((metric) => metric !== choice.metric && !metric.isPlayerQuantile &&
      (metric.component === undefined || (metric.base === "action_share" && metric.component < MAX_SWEEP_SHARE_PLOTS)))
      .map((metric) => sliceOf(this.sweep, metric, choice)).filter((other) => other.means.length > 0);
    this.othersHeading.hidden = others.length === 0;
    this.others.update(others.map((other) => curvePlot(other, choice)));
  }
}
