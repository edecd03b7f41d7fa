// What a person reads: feedback, history, the game's table and the scores.
/* global definitions, element, formatNumber, formatNumbers, table */
/* exported createGameTable, createHistoryTable, createInstructions, createLastRoundCard, createScoresTable */

const MAX_CELL_COUNT = 2500;
const MAX_LISTED_PAYOFF_COUNT = 5;

function hasPayoffVector({ feedback, actions }) {
  return Boolean(actions.finite) && feedback !== "bandit";
}

function hasLongPayoffVector(terms) {
  return hasPayoffVector(terms) && terms.actions.finite.count > MAX_LISTED_PAYOFF_COUNT;
}

function getFeedbackHeading(terms) {
  if (hasPayoffVector(terms)) return hasLongPayoffVector(terms) ? "Payoff" : "What each action would have paid";
  return terms.feedback === "bandit" ? "Your payoff" : "The slope of your payoff";
}

function formatValues(seat, feedback) {
  const [values] = feedback.values;
  if (!hasPayoffVector(seat.terms)) return formatNumbers(values);
  if (!hasLongPayoffVector(seat.terms)) return values.map((value, k) => `${seat.getLabel(k)}:\u00a0${formatNumber(value)}`).join("\u00a0· ");
  const [own] = seat.rounds[getSourceRound(feedback) - 1].action;
  const best = values.reduce((top, value, k) => (value > values[top] ? k : top), own);
  return `${formatNumber(values[own])}, ` +
    (best === own ? "the best" : `but ${seat.getLabel(best)} would have paid ${formatNumber(values[best])}`);
}

function createPayoffList(seat, { values: [values] }) {
  return element("details", {}, element("summary", {}, "What each action would have paid"),
    definitions(values.map((value, k) => [seat.getLabel(k), formatNumber(value)])));
}

/** Returns the round that this feedback is about, or 0 if none came. */
function getSourceRound(feedback) {
  return feedback.source_rounds?.[0] ?? feedback.round;
}

/** Formats the action that entered the game, and why it differs from the one chosen if it does. */
function formatOwnAction(seat, feedback) {
  const { action, intended = action, substituted } = feedback;
  const cappedBid = seat.getCappedBid(feedback);
  const notes = [
    cappedBid !== undefined && `capped from ${seat.formatAction(action)}`,
    intended[0] !== action[0] && `slipped from ${seat.formatAction(intended)}`,
    substituted && "played for you",
  ].filter(Boolean);
  const text = cappedBid === undefined ? seat.formatAction(action) : formatNumber(cappedBid);
  return notes.length > 0 ? `${text} (${notes.join(", ")})` : text;
}

/** Returns [name, action] of each other player, if revealed. Their budgets are private, so their caps are unknown. */
function listRivalActions(seat, { profile = [] }) {
  const suffix = seat.terms.details.bids_capped ? ", before any cap" : "";
  return profile.map((action, player) => [seat.getRivalName(player) + suffix, seat.formatAction(action, player)])
    .filter((_, player) => player !== seat.ownIndex);
}

function createLastRoundCard(seat) {
  const feedback = seat.rounds.at(-1);
  if (!feedback) return null;
  const source = getSourceRound(feedback);
  const sourceText = source > 0 && source !== feedback.round ? ` in round ${source}` : "";
  return element("section", { class: "card", id: "last" }, element("h3", {}, `Round ${feedback.round}`),
    definitions([["You", formatOwnAction(seat, feedback)], ...listRivalActions(seat, feedback),
      [getFeedbackHeading(seat.terms) + sourceText, source > 0 ? formatValues(seat, feedback) : "Nothing came this round"]]),
    source > 0 && hasLongPayoffVector(seat.terms) && createPayoffList(seat, feedback));
}

/** Newest first. Late feedback stands beside the round that it is about. */
function createHistoryTable(seat) {
  const { rounds, terms } = seat;
  if (rounds.length === 0) return [];
  const feedbackBySource = new Map(rounds.map((feedback) => [getSourceRound(feedback), feedback]));
  const formatFeedback = (round) => {
    const feedback = feedbackBySource.get(round);
    if (!feedback) return round + terms.max_delay <= rounds.length ? "lost" : seat.isComplete ? "never came" : "not yet";
    return formatValues(seat, feedback) + (feedback.round > round ? ` (came in round ${feedback.round})` : "");
  };
  const facts = rounds.map((feedback) => [["Round", String(feedback.round)], ...seat.listContextFacts(feedback),
    ["You", formatOwnAction(seat, feedback)], ...listRivalActions(seat, feedback),
    [getFeedbackHeading(terms), formatFeedback(feedback.round)]]);
  return [element("h2", {}, "History"),
    table("History", facts[0].map(([name]) => name), facts.reverse().map((row) => row.map(([, text]) => text)))];
}

/** The spec's instructions, and the rules of a game that has no table to show. */
function createInstructions({ instructions, rules, game }) {
  const createSection = (heading, text) => text
    ? [element("h2", {}, heading), element("p", { class: "instructions" }, text)] : [];
  return [...createSection("Instructions", instructions), ...createSection("Rules", game ? "" : rules)];
}

/** A row for each own action, and a column for each profile of the others'. */
function createGameTable({ terms: { game }, ownIndex: own }) {
  if (!game) return [];
  const { players } = game;
  const heading = element("h2", {}, "The game");
  if (players[own].payoffs.length > MAX_CELL_COUNT) return [heading, element("p", {}, "Its table is too large to show.")];
  const others = [...players.keys()].filter((player) => player !== own);
  const stride = (player) => players.slice(player + 1).reduce((product, { labels }) => product * labels.length, 1);
  const columns = others.reduce((profiles, player) => profiles.flatMap(({ labels, offset }) =>
    players[player].labels.map((label, k) => ({ labels: [...labels, label], offset: offset + k * stride(player) }))),
  [{ labels: [], offset: 0 }]);
  const cell = (index) => element("span", {}, element("b", {}, formatNumber(players[own].payoffs[index])),
    others.map((player) => `, ${formatNumber(players[player].payoffs[index])}`));
  const names = others.map((player) => players[player].name).join(", ");
  return [heading, element("p", { class: "note" }, `You choose the row. Your payoff is first, then: ${names}.`),
    table("The game", ["You", ...columns.map(({ labels }) => labels.join(", "))],
      players[own].labels.map((label, k) => [label, ...columns.map(({ offset }) => cell(offset + k * stride(own)))]))];
}

function createScoresTable({ end, terms }) {
  const scores = end?.details.scores ?? [];
  if (scores.length === 0) return [];
  const rows = scores.map(({ name, agent, payoff, regret = NaN, bound }, player) => [
    player === terms.player ? "You" : agent ? `${name} (${agent})` : name,
    (bound ? "at most " : "") + formatNumber(regret), formatNumber(payoff)]);
  return [table("Scores", ["Player", "Regret", "Mean payoff"], rows), element("p", { class: "note" },
    "Regret is how much more the best fixed choice would have earned in all, against the same play. Lower is better.")];
}
