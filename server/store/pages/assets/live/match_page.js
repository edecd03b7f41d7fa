// One match: its state, seats and incidents, its charts, and its results once it has ended.

// Charts are fetched and drawn this often at most, and less often if that takes over a fiftieth
// of the time. bench/live_page.py polls at the same rates.
const CHARTS_MS = 4000;
const CHARTS_REST = 50;
const CHARTS_LONGEST_MS = 10_000;

const RESULT_FILES = ["report.html", "metrics.csv", "final.csv", "summary.json", "spec.yaml", "journal.bin", "transcripts.jsonl"];
const LISTED_INCIDENTS = 20;

// The first row of charts: any bid functions, impulse response, basins or graph, then action shares,
// regret, distance from equilibrium and strategies, each the best on offer.
const HEADLINES = [
  [/^(bid|impulse|basins|graph)$/],
  [/^action_share-0$/],
  [/^regret$/, /^regret_bound$/],
  [/^bid_error$/, /^distance_sq$/, /^nash_gap$/],
  [/^(square|triangle)-/, /^action(-0)?$/],
];

function headlinesFirst(plots) {
  const first = HEADLINES.flatMap((choices) =>
    choices.flatMap((id) => plots.filter((plot) => id.test(plot.id))).slice(0, 1));
  return [...new Set([...first, ...plots])];
}

class MatchPage {
  constructor(node, name) {
    Object.assign(this, { node, title: name, path: `matches/${name}`, chartsDue: 0, pace: new Pace() });
    this.feed = new ViewFeed(this.path);
    const part = (attributes) => node.appendChild(element("div", attributes));
    this.header = part({ class: "headline" });
    this.holdUp = part({ id: "hold-up", role: "status" });
    node.append(invitations(name));
    this.files = new Downloads(node, `${this.path}/files/`);
    this.seats = part({ class: "seats" });
    this.remarks = part();
    this.gallery = new Gallery(node, { density: 1 });
    this.details = part();
  }

  async refresh({ afterGap }) {
    const status = this.pace.steady(readStatus(await getJson(this.path)));
    const old = this.status;
    this.status = status;
    this.showStatus(status);
    if (afterGap || status.ended !== old?.ended || status.rounds_played < old.rounds_played) {
      this.feed.forget();
      this.files.offer([]);
      Object.assign(this, { chartsDue: 0, whereabouts: undefined });
    }
    // A hidden tab still fetches the end, as the server may be gone by the time that it is seen.
    if (performance.now() >= this.chartsDue && (status.ended || !document.hidden)) await this.refreshView(status);
    this.recallIncidents(status);
  }

  /** A restarted server counts the earlier incidents, but only the journal, if there is one, lists them. */
  async recallIncidents({ seats, incidents }) {
    const count = seats.flatMap((seat) => Object.values(seat.incidents)).reduce((sum, n) => sum + n, 0);
    if (incidents.length >= Math.min(count, LISTED_INCIDENTS)) this.recalled = this.recalledAt = undefined;
    else if (count !== this.recalledAt) {
      this.recalledAt = count;
      this.recalled = (await getJson(`${this.path}/incidents`).catch(() => ({}))).incidents;
    }
  }

  async refreshView(status) {
    const start = performance.now();
    const [view, files, folder] = await Promise.all(
      [this.feed.next(), status.ended ? this.findFiles() : [], status.ended && getText(`${this.path}/folder`)]);
    this.files.offer(files);
    if (folder) this.whereabouts = `The results are in ${folder} on its machine${files.includes("report.html") ? ": open report.html" : ""}.`;
    if (view && this.node.isConnected) this.showView(readMatch(view), status);
    const rest = Math.min(CHARTS_LONGEST_MS, CHARTS_REST * (performance.now() - start));
    this.chartsDue = status.ended ? Infinity : start + Math.max(CHARTS_MS, rest);
  }

  async findFiles() {
    const offered = await Promise.all(RESULT_FILES.map((file) => isOffered(`${this.path}/files/${file}`)));
    return RESULT_FILES.filter((_, i) => offered[i]);
  }

  showStatus(status) {
    const { name, state } = status;
    this.title = `${state === "playing" ? `${percentPlayed(status)}%` : state} · ${name}`;
    morph(this.header,
      element("div", {}, element("h1", {}, name, stateTag(state)), element("p", {}, status.game)),
      statusFacts(status), progressBar(status));
    const holdUp = holdUpText(status);
    morph(this.holdUp, holdUp && element("p", { class: "warning" }, holdUp));
    morph(this.seats, seatsTable(status), incidentsTable({ ...status, incidents: this.recalled ?? status.incidents }));
  }

  showView(match, { ended, state }) {
    if (state !== "complete") delete match.summary.seed;  // The server withholds it.
    const drawn = match.series.length > 0;
    morph(this.remarks, drawn || ended ? warnings({ ...match, summary: { ...match.summary, status: undefined } })
      : element("p", { class: "card empty" }, "The charts start with the first round."));
    this.gallery.update(headlinesFirst(matchPlots(match)), { lazy: !ended });
    // Until the match ends, its summary is the one written before round 1.
    morph(this.details, drawn && element("p", { class: "note" }, READING_GUIDE),
      ended ? [element("h2", {}, "Results"), factsList(match), ...createSeatDetails(match)]
        : element("p", { class: "note" }, "The results appear here when the match ends."),
      match.spec && element("details", { class: "card" }, element("summary", {}, "Spec"), element("pre", {}, match.spec)));
  }

  close() {
    this.gallery.update([]);
  }
}
