// A MatchStatus (control.proto) in words and tables.

const NAMED_SEATS = 4;
const CALM_INCIDENTS = ["joined", "rejoined"];

function readStatus(status) {
  const defaults = { game: "", rounds: 0, rounds_played: 0, replicas: 1, rounds_per_second: 0, incidents: [] };
  const seats = (status.seats ?? []).map((seat, index) =>
    ({ agent: "", incidents: {}, ...seat, name: seat.name || `Player ${index}` }));
  return { ...defaults, ...status, seats, ended: ["complete", "incomplete"].includes(status.state) };
}

function stateTag(state) {
  return element("span", { class: "tag", "data-state": state }, state);
}

function percentPlayed({ state, rounds, rounds_played: played }) {
  return state === "complete" ? 100 : Math.floor((100 * played) / (rounds || 1));
}

function progressBar(status) {
  return element("progress", { max: 100, value: percentPlayed(status), "aria-label": "Rounds played" });
}

function durationText(seconds) {
  const [size, unit] = [[86_400, "days"], [3600, "h"], [60, "min"]].find(([s]) => seconds >= 2 * s) ?? [1, "s"];
  return `${formatCount(Math.ceil(seconds / size))} ${unit}`;
}

function speedText({ state, rounds_per_second: speed }) {
  return state === "playing" && speed > 0 && `${formatNumber(speed, 2)} rounds/s`;
}

function statusFacts(status) {
  const { ended, rounds, rounds_played: played, rounds_per_second: speed } = status;
  const pace = speedText(status);
  // A dash keeps the place of a figure, so that the page does not jump.
  return definitions([
    ["Rounds", roundsText(status)], ["Speed", !ended && (pace || "–")],
    ["Time left", !ended && (pace ? durationText((rounds - played) / speed) : "–")],
    ["Replicas", formatCount(status.replicas)],
  ]);
}

/** What holds the match up or has stopped it, or "". */
function holdUpText({ state, reason, seats, ended }) {
  if (state === "incomplete") return `This match is incomplete: ${reason || "it was stopped"}`;
  const awaited = seats.filter((seat) => seat.awaited || (state === "waiting" && seat.state === "vacant"));
  if (ended || awaited.length === 0) return "";
  const names = awaited.slice(0, NAMED_SEATS).map((seat) => seat.name);
  if (awaited.length > NAMED_SEATS) names.push(`${awaited.length - NAMED_SEATS} more`);
  const absent = awaited.every((seat) => seat.state === "vacant");
  const verb = awaited.every((seat) => seat.agent) ? " to return" : " to join";
  return `Waiting for ${new Intl.ListFormat("en-GB").format(names)}${absent ? verb : ""}.`;
}

function seatsTable({ seats, ended }) {
  const state = (seat) => [
    stateTag(seat.state === "vacant" && seat.agent ? "disconnected" : seat.state),
    seat.awaited && stateTag("awaited"),
  ];
  const counts = (seat) => Object.entries(seat.incidents).sort()
    .map(([kind, count]) => `${kind} ×${formatCount(count)}`).join(", ");
  const columns = [
    ["Seat", (seat) => seat.name], !ended && ["State", state],
    ["Agent", (seat) => [seat.agent || "–", counts(seat) && element("div", { class: "note" }, counts(seat))]],
  ].filter(Boolean);
  return table("Seats", columns.map(([heading]) => heading),
    seats.map((seat) => columns.map(([, cell]) => cell(seat))));
}

function incidentsTable({ incidents, seats }) {
  if (incidents.length === 0) return element("p", { class: "card empty" }, "No recent incidents.");
  return table("Incidents", ["Round", "Latest incidents"],
    [...incidents].reverse().map(({ kind, seat = 0, round = 0, detail }) => [formatCount(round), [
      `${seats[seat]?.name ?? `Seat ${seat}`} `,
      element("span", CALM_INCIDENTS.includes(kind) ? {} : { class: "alarm" }, kind),
      detail && `: ${detail}`,
    ]]));
}
