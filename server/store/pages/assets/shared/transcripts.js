// A report's section with the seats' transcripts. Every prompt and reply is shown as plain text.
/* global element, table, formatCount, formatNumber, readPlayer */
/* exported createTranscriptSection */

function formatTranscriptAction({ action }, player) {
  if (player.action_set.finite) return player.actions[action[0]] ?? String(action[0]);
  return action.map((value) => formatNumber(value, 6)).join(", ");
}

function createTranscriptEntry(entry, player) {
  const tokenCount = entry.prompt_tokens + entry.reply_tokens;
  const fields = [["Prompt", entry.prompt], ["Reply", entry.reply], ["Notes", entry.notes], ["Error", entry.error]];
  const hasAction = entry.action.length > 0;
  return element("details", {},
    element("summary", {}, `Round ${formatCount(entry.round)}, replica ${entry.replica}, ${player.name}: `,
      hasAction && element("strong", {}, formatTranscriptAction(entry, player)),
      !hasAction && element("span", entry.error ? { class: "alarm" } : {}, "no action"),
      entry.fallback && element("span", { class: "alarm" }, " (fallback)")),
    ...fields.filter(([, text]) => text).map(([name, text]) => [element("h3", {}, name), element("pre", {}, text)]),
    tokenCount > 0 && element("p", { class: "note" },
      `Tokens: ${formatCount(entry.prompt_tokens)} in the prompt and ${formatCount(entry.reply_tokens)} in the reply.`));
}

/** Returns a labelled select element for the distinct `values`, whose first option selects them all. */
function createTranscriptFilter(label, values, formatValue) {
  const options = [...new Set(values)].sort((a, b) => a - b).map((value) => element("option", { value }, formatValue(value)));
  return element("label", {}, `${label} `, element("select", {}, element("option", { value: "" }, "All"), options));
}

/** Returns the section for a MatchView, or an empty string if no seat has a transcript. */
function createTranscriptSection({ summary, transcripts = [] }) {
  const players = summary.players.map(readPlayer);
  const authors = players.filter(({ transcript }) => transcript);
  if (authors.length === 0) return "";
  const entries = transcripts.toSorted((a, b) => a.round - b.round || a.replica - b.replica || a.player - b.player);
  const nodes = entries.map((entry) => createTranscriptEntry(entry, players[entry.player]));
  const filters = {
    player: createTranscriptFilter("Player", entries.map(({ player }) => player), (index) => players[index].name),
    replica: createTranscriptFilter("Replica", entries.map(({ replica }) => replica), String),
  };
  const applyFilters = () => entries.forEach((entry, index) => {
    nodes[index].hidden = Object.entries(filters).some(([field, { control }]) => control.value && Number(control.value) !== entry[field]);
  });
  const entryCount = authors.reduce((sum, { transcript }) => sum + transcript.entries, 0);
  return element("section", { class: "transcripts" }, element("h2", {}, "Transcripts"),
    table("Transcript totals", ["Player", "Entries", "Fallbacks", "Prompt tokens", "Reply tokens"],
      authors.map(({ name, transcript, incidents }) => [name,
        ...[transcript.entries, incidents.fallback ?? 0, transcript.prompt_tokens, transcript.reply_tokens].map(formatCount)]),
      { records: true }),
    entries.length < entryCount && element("p", { class: "note" },
      `This page has ${formatCount(entries.length)} of the ${formatCount(entryCount)} entries, from the start and the end of the match. ` +
      "The file transcripts.jsonl has them all."),
    entries.length > 0 && element("div", { class: "card" },
      element("div", { class: "transcript-filters", change: applyFilters }, Object.values(filters)),
      element("div", { class: "transcript-entries" }, nodes)));
}
