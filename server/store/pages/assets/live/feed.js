// A match's MatchView, kept up to date by fetching only its newest rows.

class ViewFeed {
  constructor(path) {
    this.path = path;
    this.forget();
  }

  /** The next fetch starts from round 1. A server that resumes a match rewrites its rows. */
  forget() {
    this.view = undefined;
  }

  /** Returns the whole view if it has changed. */
  async next() {
    const old = this.view;
    // The last round is fetched again, as it may have been read while half written.
    const after = Math.max(0, (parseInt(old?.metrics_csv.match(/^.*\n(?!.)/m)) || 0) - 1);
    const view = await getJson(`${this.path}/view?after=${after}`);
    for (const file of ["metrics_csv", "samples_csv"]) {
      const rows = (text = "") => text.match(/.*\n/g) ?? [];
      const [header, ...fresh] = rows(view[file]);
      const kept = rows(old?.[file]).filter((row) => parseInt(row) <= after);
      view[file] = [header, ...kept, ...fresh].join("");
    }
    this.view = view;
    return JSON.stringify(view) === JSON.stringify(old) ? undefined : view;
  }
}
