// Chooses the page from the address and keeps it fresh. Scripts are joined by name, so this one
// waits until all of them have run.

// A server that has finished answers for three more seconds (web/http_server.cc).
const POLL_MS = 1000;

// A page is {title, refresh({afterGap}), close?(), whereabouts?}. refresh() fetches and draws, or
// throws an ApiError. `afterGap` says that the server may have restarted since the last call.
// `whereabouts` says where the results are, once the page shows the end.
const ROUTES = [
  [/^#\/matches\/([\w-]{1,64})$/, (node, name) => new MatchPage(node, name)],
  [/^#\/matches$/, (node) => new ListPage(node)],
  [/^#\/leaderboard$/, (node) => new BoardPage(node)],
  [/^/, (node) => new ListPage(node, { skipIfOne: true })],
];

function tokenHelp() {
  const refused = Boolean(sessionStorage.getItem("token"));
  return [
    element("h1", {}, refused ? "The server refused this link" : "This page needs its link"),
    element("p", { class: "card empty" }, refused && "Its token is cut short, or is another server's. ",
      "Open the whole link that the server printed. It ends in ", element("code", {}, "#token=…")),
  ];
}

function troubleText({ status, message }, lastAnswer) {
  if (status !== 0) return `This page cannot be updated: ${message}`;
  const since = lastAnswer ? ` What you see is from ${lastAnswer.toLocaleTimeString()}.` : "";
  return `The server does not answer.${since} The page will carry on when it is back.`;
}

/** One page, refreshed until it is closed. It scrolls to `top` once it has content. */
class Visit {
  constructor(parent, trouble, top) {
    Object.assign(this, { trouble, top, afterGap: true, node: element("div") });
    parent.replaceChildren(this.node);
    morph(trouble);
    const [pattern, open] = ROUTES.find(([route]) => route.test(location.hash));
    this.page = open(this.node, ...location.hash.match(pattern).slice(1));
    this.poll();
  }

  async poll() {
    while (!this.closed) {
      const error = await this.refresh().catch((thrown) => thrown);
      if (!this.closed) this.show(error);
      await new Promise((wake) => setTimeout(wake, POLL_MS));
    }
  }

  /** A tournament opens on its leaderboard, which is all that the class may see. */
  async refresh() {
    const { board, matches } = await findAccess();
    if (this.closed) return;
    document.getElementById("to-board").toggleAttribute("hidden", !board);
    document.getElementById("to-matches").toggleAttribute("hidden", !matches);
    const onBoard = this.page instanceof BoardPage;
    if (onBoard && !board) location.replace("#/");
    else if (board && !onBoard && !(matches && location.hash.startsWith("#/matches"))) location.replace("#/leaderboard");
    else await this.page.refresh({ afterGap: this.afterGap });
  }

  show(error) {
    this.afterGap = Boolean(error);
    if (error?.status === 401) {
      this.close();
      this.node.replaceChildren(...tokenHelp());
      morph(this.trouble);
      document.title = "Hannan";
      return;
    }
    if (!error) this.lastAnswer = new Date();
    else if (!(error instanceof ApiError)) reportError(error);
    const over = error?.status === 0 && this.page.whereabouts;
    morph(this.trouble, over ? element("p", { class: "card" }, `The server has closed, and this is how it ended. ${over}`)
      : error && element("p", { class: "warning" }, troubleText(error, this.lastAnswer)));
    this.node.classList.toggle("stale", Boolean(error) && !over);
    this.node.classList.toggle("unserved", error?.status === 0);
    if (!error && this.top) scrollTo(0, this.top);
    if (!error) this.top = 0;
    const title = `${error?.status === 0 && !over ? "offline" : this.page.title} · Hannan`;
    if (document.title !== title) document.title = title;
  }

  close() {
    this.closed = true;
    this.node.classList.remove("stale");
    this.page.close?.();
  }
}

addEventListener("DOMContentLoaded", () => {
  const [parent, trouble] = ["page", "trouble"].map((id) => document.getElementById(id));
  // The browser would restore the scroll position before the page has been fetched.
  history.scrollRestoration = "manual";
  const tops = new Map();
  let visit, entry;
  const navigate = () => {
    takeToken();
    tops.set(entry, scrollY);
    entry = history.state ?? Math.random();
    history.replaceState(entry, "");
    visit?.close();
    visit = new Visit(parent, trouble, tops.get(entry));
  };
  addEventListener("hashchange", () => {
    navigate();
    scrollTo(0, 0);
    parent.focus({ preventScroll: true });
  });
  navigate();
  shareToken(navigate);
});
