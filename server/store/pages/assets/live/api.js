// Calls to the server (web/routes.h and tournament/board_routes.h), with the viewer's token.

const ANSWER_MS = 10_000;

/** `status` is the HTTP status, or 0 if the server did not answer. */
class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Moves a token from the address bar, which may be on a projector, to the tab's storage. */
function takeToken() {
  const [, token] = location.hash.match(/^#token=(.*)$/) ?? [];
  if (token === undefined) return;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}

/** A tab that is opened from a link has no storage yet, so it asks the tab in which the link was clicked. */
function shareToken(onToken) {
  const tabs = new BroadcastChannel("token");
  let clicked;
  for (const kind of ["click", "auxclick", "contextmenu"]) {
    addEventListener(kind, ({ target }) => { clicked = target.closest("a")?.href; });
  }
  tabs.onmessage = ({ data: { address, token } }) => {
    const own = sessionStorage.getItem("token");
    if (own && !token && address === clicked) tabs.postMessage({ address, token: own });
    if (own || !token || address !== location.href) return;
    sessionStorage.setItem("token", token);
    onToken();
  };
  if (!sessionStorage.getItem("token")) tabs.postMessage({ address: location.href });
}

async function request(path, read, options) {
  const token = sessionStorage.getItem("token");
  if (!token) throw new ApiError(401, "no token");
  const unanswered = () => { throw new ApiError(0, "the server does not answer"); };
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`api/${path}`, { headers, ...options }).catch(unanswered);
  if (!response.ok) throw new ApiError(response.status, (await response.text().catch(unanswered)).trim());
  return read(response).catch(unanswered);
}

function getJson(path) {
  return request(path, (response) => response.json(), { signal: AbortSignal.timeout(ANSWER_MS) });
}

function getText(path) {
  return request(path, (response) => response.text(), { signal: AbortSignal.timeout(ANSWER_MS) });
}

/** Resolves to `otherwise` if the server answers with this HTTP status. */
function unless(status, answer, otherwise) {
  return answer.catch((error) => {
    if (error.status !== status) throw error;
    return otherwise;
  });
}

function getBlob(path) {
  return request(path, (response) => response.blob());
}

/** Whether the server has this file and would hand it over. */
function isOffered(path) {
  return request(path, async () => true, { method: "HEAD", signal: AbortSignal.timeout(ANSWER_MS) }).catch((error) => {
    if (error.status === 0) throw error;
    return false;
  });
}

const accessByToken = new Map();

/** Whether the server has a leaderboard, and whether the token may see its matches. */
async function findAccess() {
  const token = sessionStorage.getItem("token");
  const answers = (path, refusal) => unless(refusal, getJson(path).then(() => true), false);
  if (!accessByToken.has(token)) {
    const board = await answers("leaderboard", 404);
    accessByToken.set(token, { board, matches: !board || await answers("matches", 401) });
  }
  return accessByToken.get(token);
}
