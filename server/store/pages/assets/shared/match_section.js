// One match on a page. Call update() with each newer MatchView.

const MAX_LEADING_SHARE_PLOTS = 4;

function endPlots(match) {
  return [...createGraphPlots(match), ...strategyMaps(match), ...basinPlots(match)];
}

/** Every plot of a match, starting with what its learners came to and those that have a theorem's line. */
function matchPlots(match) {
  const metrics = metricPlots([match]);
  const predicted = metrics.filter((plot) => plot.notes.includes(ANCHOR_NOTE));
  const shares = metrics.filter((plot) => plot.id.startsWith("action_share"));
  return [...new Set([
    ...impulsePlots([match]), ...endPlots(match), ...(shares.length <= MAX_LEADING_SHARE_PLOTS ? shares : []),
    ...predicted, ...trajectoryPlots(match), ...metrics,
  ])];
}

class MatchSection {
  /** A `brief` section is one of several, and leaves the metrics to the page's overlay. */
  constructor(parent, { brief = false } = {}) {
    this.brief = brief;
    this.summary = element("div");
    this.spec = element("pre");
    this.node = parent.appendChild(element("section", {}, this.summary,
      !brief && [element("h2", {}, "Charts"), element("p", { class: "note" }, READING_GUIDE)]));
    this.gallery = new Gallery(this.node);
    this.node.append(element("details", { class: "card" }, element("summary", {}, "Spec"), this.spec));
  }

  update(view) {
    const match = readMatch(view);
    this.summary.replaceChildren(element("div", {},
      element(this.brief ? "h2" : "h1", {}, match.name), element("p", {}, match.summary.game),
      incidentWarnings(match), factsList(match),
      match.summary.replicas > 1 && headlineFacts(match).length > 0 && element("p", { class: "note" }, INTERVAL_NOTE),
      warnings(match), createSeatDetails(match)));
    this.spec.textContent = match.spec;
    this.gallery.update(this.brief ? [...endPlots(match), ...trajectoryPlots(match)] : matchPlots(match));
  }
}
