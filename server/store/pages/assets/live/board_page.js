// A tournament: its progress, its standings and its head-to-head results.

const BOARD_GUIDE = "The score is the mean payoff per round, corrected for any rivals not met, and averaged over the games with any " +
  "weights and rescaling. ± is a 95% interval. Brackets hold the ranks that chance cannot tell apart. Regret is what the best fixed action would have " +
  "added over a match. A forfeit scores the worst possible payoff for the rounds not played. A fault is a missed deadline or a broken rule.";
const PRACTICE_NOTICE = "Nothing is scored. Whoever connects plays one match against the baselines, and their agent is told the result.";

function boardHeadline({ games, matches, matches_over: over, standings, practice }, state) {
  const entrants = standings.filter((standing) => !standing.baseline);
  const absent = entrants.filter((standing) => standing.state === "absent").length;
  return [
    element("div", {}, element("h1", {}, practice ? "Practice" : ["Leaderboard", stateTag(state)]), element("p", {}, games.join(" · "))),
    definitions([
      ["Matches", !practice && `${formatCount(over)} of ${formatCount(matches)}`], ["Entrants", formatCount(entrants.length)],
      practice ? ["Connected", formatCount(entrants.length - absent)] : ["Absent", absent && formatCount(absent)],
    ]),
    !practice && element("progress", { max: matches, value: over, "aria-label": "Matches over" }),
  ];
}

/** The class is not told the teacher's paths. */
async function boardWhereabouts() {
  const folder = await unless(401, getText("folder"));
  return `The results are leaderboard.csv and head_to_head.csv, in ${folder ? `${folder} on its machine` : "the teacher's --out folder"}.`;
}

class BoardPage {
  constructor(node) {
    this.title = "Leaderboard";
    this.header = node.appendChild(element("div", { class: "headline" }));
    this.failures = node.appendChild(element("section", { class: "failures" }));
    const columns = node.appendChild(element("div", { class: "board" }));
    this.standings = columns.appendChild(element("div", { class: "standings" }));
    this.duels = new HeadToHead(columns);
    this.duels.node.hidden = true;
    this.scores = node.appendChild(element("section", { class: "scores" }));
    this.files = new Downloads(node, "");
  }

  async refresh() {
    const answer = await getJson("leaderboard");
    const text = JSON.stringify(answer);
    if (text === this.shown) return;
    const board = readBoard(answer);
    const { matches, matches_over: over, practice, standings } = board;
    const state = matches > 0 && over === matches ? "complete" : standings.some((s) => s.state === "playing") ? "playing" : "waiting";
    this.whereabouts = !practice && state === "complete" && await boardWhereabouts();
    this.shown = text;
    this.title = practice ? "Practice" : `${over}/${matches} · Leaderboard`;
    morph(this.header, ...boardHeadline(board, state));
    morph(this.standings, practice && element("p", { class: "warning" }, PRACTICE_NOTICE),
      standingsTable(board), !practice && element("p", { class: "note" }, BOARD_GUIDE));
    morph(this.failures, ...failureReasons(board));
    morph(this.scores, ...gameScores(board));
    this.duels.update(board);
    this.files.offer(practice ? [] : ["leaderboard.csv", "head_to_head.csv"]);
  }
}
