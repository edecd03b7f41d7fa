// A person's seat, as a client of POST /api/v1/play (docs/json-protocol.md). It has one replica.
/* global formatNumber */
/* exported Seat, loadBrowserKey, postRequest, formatNumbers */

const REQUEST_TIMEOUT_MS = 10_000; // Longer than the server's long poll.

/** Returns the random secret by which the server tells this browser from others that have the same link. */
function loadBrowserKey() {
  // Not sessionStorage: scanning the code again opens another tab.
  localStorage.browserKey ??= [...crypto.getRandomValues(new Uint8Array(16))]
    .map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return localStorage.browserKey;
}

/** Returns the response's text. An error's `status` is the HTTP status, or 0 if there was no response. */
async function postRequest(path, token, { headers = {}, body = "" } = {}) {
  const throwError = (status, message) => { throw Object.assign(new Error(message), { status }); };
  const throwNoResponse = () => throwError(0, "The server does not answer.");
  // The URL is relative, so that the page works under a path prefix.
  const response = await fetch(`api/${path}`, {
    method: "POST",
    headers: { ...headers, Authorization: `Bearer ${encodeURI(token)}` },
    body,
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }).catch(throwNoResponse);
  const text = await response.text().catch(throwNoResponse);
  return response.ok ? text : throwError(response.status, `The server refused: ${text.trim()}`);
}

/** Formats a number, or an array of numbers. */
function formatNumbers(numbers) {
  return [numbers].flat().map((number) => formatNumber(number)).join(", ");
}

class Seat {
  /** The `start` message, the `feedback` message of each round, any unanswered `act`, and any `end`. */
  terms;
  rounds = [];
  act;
  end;
  /** Whether the next request must fetch every message, because a restarted server may have lost rounds. */
  isStale = true;

  constructor({ token, name = "" }, browserKey) {
    this.token = token;
    this.path = `v1/play?${new URLSearchParams({ name })}`;
    this.headers = { "Hannan-Browser-Key": browserKey, "Content-Type": "application/json" };
  }

  /** Sends `answer`, which may be empty, and applies the messages that follow. */
  async exchangeMessages(answer = {}) {
    const observed = this.isStale ? 0 : this.rounds.length || undefined;
    this.isStale = true;
    const body = JSON.stringify({ ...answer, observed });
    const messages = JSON.parse(await postRequest(this.path, this.token, { headers: this.headers, body }));
    this.act = undefined;
    for (const message of messages) {
      if (message.type === "start") Object.assign(this, { terms: message, rounds: [], end: undefined });
      // Another tab has played the rounds in between.
      if (message.round > this.rounds.length + 1) return this.exchangeMessages();
      if (message.type === "feedback") this.rounds[message.round - 1] = message;
      if (message.type === "act") this.act = message;
      if (message.type === "end") this.end = message;
    }
    this.isStale = !this.terms;
  }

  get isComplete() {
    return this.end?.outcome === "complete";
  }

  get players() {
    return this.terms.details.players;
  }

  getPlayerName(player) {
    return this.players[player]?.name || `Player ${player}`;
  }

  /** The seat's index in a revealed profile. In a population, a profile describes one match. */
  get ownIndex() {
    return this.terms.profile_index ?? this.terms.player;
  }

  /** Returns the name of the player at `index` of a revealed profile. */
  getRivalName(index) {
    if (this.terms.profile_index === undefined) return this.getPlayerName(index);
    return this.terms.revealed.length > 2 ? `Partner ${index < this.ownIndex ? index + 1 : index}` : "Your partner";
  }

  /** `player` is an index in a revealed profile. */
  getLabel(index, player = this.ownIndex) {
    const { profile_index: profileIndex, revealed_labels: revealedLabels } = this.terms;
    if (player === this.ownIndex) return this.players[this.terms.player]?.labels[index] ?? String(index);
    const labels = profileIndex === undefined ? this.players[player]?.labels : revealedLabels?.[player].labels;
    return labels?.[index] ?? String(index);
  }

  /** Formats an action of a message, which is an array with one index or one point. */
  formatAction([action], player) {
    return Array.isArray(action) ? formatNumbers(action) : this.getLabel(action, player);
  }

  /** Returns what was left of the budget if that capped the round's bid, and otherwise undefined. */
  getCappedBid({ action: [action], context }) {
    if (!this.terms.details.bids_capped) return undefined;
    const budget = context[0][this.terms.context.names.indexOf("budget")];
    return (Array.isArray(action) ? action[0] : this.terms.action_values[action]) > budget ? budget : undefined;
  }

  /** Returns the [name, value] pairs of the context in an `act` or `feedback` message. */
  listContextFacts({ context }) {
    return (context?.[0] ?? []).map((value, k) => [this.terms.context.names[k], formatNumber(value)]);
  }
}
