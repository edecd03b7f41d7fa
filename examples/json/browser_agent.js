// The agent of browser_agent.html. It plays through POST /api/v1/play, from any origin.

const EXPLORATION = 0.1;
const RETRY_MS = 1000;

function showStatus(text) {
  document.getElementById("status").textContent = text;
}

/** Repeats the request, which is always safe, while the server is unreachable. */
async function postRequest(url, token, body) {
  for (;;) {
    const response = await fetch(`${url.replace(/\/$/, "")}/api/v1/play?name=browser-epsilon-greedy`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
    }).catch(() => null);
    const text = await response?.text().catch(() => null);
    if (text && response.ok) return JSON.parse(text);
    if (text && response.status < 500) throw new Error(`The server refused: ${text}`);
    showStatus("The server does not answer. Trying again…");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** `arms` holds the count and the mean payoff of each action. Every action is tried first. */
function chooseAction(arms) {
  const untried = arms.findIndex(({ count }) => count === 0);
  if (untried >= 0) return untried;
  if (Math.random() < EXPLORATION) return Math.floor(Math.random() * arms.length);
  return arms.reduce((best, { mean }, action) => (mean > arms[best].mean ? action : best), 0);
}

async function playMatches(url, token) {
  let start, armsByReplica;
  let body = { observed: 0 }; // Asks for every round, in case the page was reloaded.
  for (;;) {
    const messages = await postRequest(url, token, body);
    body = {};
    for (const message of messages) {
      if (message.type === "start") {
        start = message;
        const isSupported = start.actions.finite && start.max_delay === undefined;
        armsByReplica = isSupported && Array.from({ length: start.replicas }, () =>
          Array.from({ length: start.actions.finite.count }, () => ({ count: 0, mean: 0 })));
      } else if (message.type === "act") {
        showStatus(`Playing round ${message.round} of ${start.rounds} in ${start.match}.`);
        body = armsByReplica
          ? { round: message.round, action: armsByReplica.map(chooseAction) }
          : { unsupported: "this agent needs finite actions, and feedback that is never late" };
      } else if (message.type === "feedback" && armsByReplica) {
        message.action.forEach((action, replica) => {
          const values = message.values[replica];
          const arm = armsByReplica[replica][action];
          arm.count += 1;
          arm.mean += ((start.feedback === "bandit" ? values : values[action]) - arm.mean) / arm.count;
        });
      } else if (message.type === "end" && !message.more) {
        return message.outcome === "complete" ? "The match is complete." : `Play has stopped: ${message.reason}`;
      }
    }
  }
}

document.querySelector("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const { url, token } = event.target.elements;
  const button = document.querySelector("button");
  button.disabled = true;
  showStatus("Waiting for a match…");
  showStatus(await playMatches(url.value, token.value.trim()).catch(({ message }) => message));
  button.disabled = false;
});
