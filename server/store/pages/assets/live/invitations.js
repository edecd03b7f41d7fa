// The links by which people take seats, each with its QR code.

const INVITATIONS_MS = 3000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

function qrSvg(text) {
  const code = qrcode(0, "M");
  code.addData(text);
  code.make();
  const size = code.getModuleCount();
  const lines = [...Array(size).keys()];
  const d = lines.flatMap((y) => lines.filter((x) => code.isDark(y, x)).map((x) => `M${x},${y}h1v1h-1z`)).join("");
  // Readers need a margin of four modules.
  const viewBox = `-4 -4 ${size + 8} ${size + 8}`;
  return svgElement("svg", { viewBox, role: "img", "aria-label": "QR code", "shape-rendering": "crispEdges" },
    svgElement("path", { d }));
}

function phoneAdvice() {
  return element("p", {}, "Only this machine can open this link. For phones and a QR code, start ",
    element("code", {}, "hannan serve"), " with ", element("code", {}, "--http 0.0.0.0:8080"), " and TLS or ",
    element("code", {}, "--plaintext"), ", and open the teacher's link that it prints.");
}

function invitationCard([title, path]) {
  const { href } = new URL(`.${path}`, location.href);
  return element("div", { class: "card" }, element("h3", {}, title),
    LOOPBACK.test(location.hostname) ? phoneAdvice() : qrSvg(href),
    element("a", { href, target: "_blank" }, href));
}

/** For the teacher: the class's link and the match's free seats. It refreshes itself for as long as it is on the page. */
function invitations(matchName = "") {
  const node = element("div", { class: "invitations" });
  let shown;
  const refresh = async () => {
    if (!node.isConnected) return;
    // The page itself reports a server that has gone.
    const answer = !document.hidden && await getJson(`invitations?match=${encodeURIComponent(matchName)}`).catch((error) => error);
    if (answer.status === 401) return;
    if (answer.seats) {
      const links = Object.entries(answer.seats).map(([seat, path]) => [`Play seat ${seat}`, path]);
      if (answer.everyone) links.unshift(["Join the game", answer.everyone]);
      if (String(links) !== shown) morph(node, links.map(invitationCard));
      shown = String(links);
    }
    setTimeout(refresh, INVITATIONS_MS);
  };
  setTimeout(refresh);
  return node;
}
