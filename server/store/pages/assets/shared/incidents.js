// What happened to the seats, and whose play the results therefore are.

/** Empty for a seat that only played. */
function incidentsText({ incidents = {} }) {
  return Object.entries(incidents).filter(([, count]) => count > 0).sort()
    .map(([kind, count]) => (count > 1 ? `${kind} ${formatCount(count)} times` : kind)).join(", ");
}

function playedByReferee({ incidents = {} }) {
  return incidents.substituted > 0 || incidents.forfeited > 0;
}

function agentText(player, { rounds_played: played }) {
  if (!playedByReferee(player)) return player.agent;
  const { substituted, forfeited } = player.incidents;
  const when = forfeited ? "after it forfeited" : `in ${formatCount(substituted)} of ${formatCount(played)} rounds`;
  return `${player.agent || "no agent"} (the referee played ${when})`;
}

/** Returns a line for each seat. Those after the first few start collapsed. */
function createIncidentLines(seats, expandedCount = 4) {
  const lines = seats.map((seat) => element("p", {}, `${seat.name}: ${incidentsText(seat)}.`));
  return lines.length <= expandedCount + 1 ? lines : [...lines.slice(0, expandedCount),
    element("details", {}, element("summary", {}, `${formatCount(lines.length - expandedCount)} more seats`), lines.slice(expandedCount))];
}

function incidentWarnings({ name, players }, { named = false } = {}) {
  const troubled = players.filter(incidentsText);
  return troubled.length > 0 && element("div", { class: "warning incidents" },
    element("strong", {}, named ? `Incidents in ${name}` : "Incidents"),
    createIncidentLines(troubled),
    troubled.some(playedByReferee) && element("p", {}, "Where an agent did not act, the referee played for it. " +
      "Every figure and chart includes that play, so they do not measure the agents alone."),
    troubled.some(({ incidents }) => incidents.fallback > 0) && element("p", {}, "A fallback is an action that an " +
      "agent played when it could not choose, as after a model's invalid replies. Every figure and chart includes those actions."));
}
