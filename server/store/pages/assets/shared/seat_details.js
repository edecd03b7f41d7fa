// The table of seats and the list of theorems. They start collapsed where they would push the charts far down.

/* global element, formatCount, hasGroups, playersTable, theoremList */
/* exported createSeatDetails */

// On a phone, style.css stacks the cells of each seat.
const PHONE_QUERY = "(max-width: 600px)";
const MAX_EXPANDED_SEATS = { phone: 3, phoneWithGroups: 1, desktop: 12 };

function createCollapsed(label, content) {
  return content && element("details", { class: "card collapsed" }, element("summary", {}, label), content);
}

function createSeatDetails(match) {
  const { players: seats, summary: { theorems } } = match;
  const isGrouped = hasGroups(seats);
  const { phone, phoneWithGroups, desktop } = MAX_EXPANDED_SEATS;
  const isPhone = matchMedia(PHONE_QUERY).matches;
  const isLong = seats.length > (isPhone ? (isGrouped ? phoneWithGroups : phone) : desktop);
  const [seatsTable, list] = [playersTable(match), theoremList(match)];
  const applyingCount = theorems.filter(({ applies }) => applies).length;
  return [
    isLong ? createCollapsed(`Results of ${formatCount(seats.length)} ${isGrouped ? "seats" : "players"}`, seatsTable) : seatsTable,
    isLong || isPhone ? createCollapsed(`Theorems that apply: ${applyingCount} of ${theorems.length}`, list) : list,
  ];
}
