// The server's matches.

const BY_NUMBER = new Intl.Collator("en", { numeric: true });

function entrantsText({ seats }) {
  const names = seats.slice(0, NAMED_SEATS).map((seat) => seat.agent || seat.name).join(" v ");
  return seats.length > NAMED_SEATS ? `${names} and ${seats.length - NAMED_SEATS} more` : names;
}

function matchCard(status) {
  const { name, seats } = status;
  const present = seats.filter((seat) => ["connected", "hosted"].includes(seat.state)).length;
  const facts = [
    `${roundsText(status)} rounds`, speedText(status),
    !status.ended && `${present} of ${seats.length} seats taken`,
  ];
  const holdUp = holdUpText(status);
  return element("li", { class: "card" },
    element("h2", {}, element("a", { id: `match-${name}`, href: `#/matches/${name}` }, name), stateTag(status.state)),
    element("p", { class: "entrants" }, entrantsText(status)), element("p", {}, status.game), progressBar(status),
    element("p", { class: "note" }, facts.filter(Boolean).join(" · ")),
    holdUp && element("p", { class: "alarm" }, holdUp));
}

class ListPage {
  /** With `skipIfOne`, a server that turns out to have one match shows that match instead. */
  constructor(node, { skipIfOne = false } = {}) {
    Object.assign(this, { node, skipIfOne, title: "Matches", paces: new Map() });
    node.classList.add("list");
    node.append(invitations(), this.node = element("div"));
  }

  async refresh() {
    const matches = ((await getJson("matches")).matches ?? []).map(readStatus)
      .sort((a, b) => a.ended - b.ended || BY_NUMBER.compare(a.name, b.name));
    this.paces = new Map(matches.map(({ name }) => [name, this.paces.get(name) ?? new Pace()]));
    if (this.skipIfOne && matches.length === 1 && this.node.isConnected) {
      location.replace(`#/matches/${matches[0].name}`);
      return;
    }
    this.skipIfOne = false;
    morph(this.node, element("h1", {}, "Matches"), matches.length > 0
      ? element("ul", { class: "matches" }, matches.map((status) => matchCard(this.paces.get(status.name).steady(status))))
      : element("p", { class: "card empty" }, "No matches yet. Start one with ",
        element("code", {}, "hannan create SPEC"), ", and it will appear here."));
  }
}
