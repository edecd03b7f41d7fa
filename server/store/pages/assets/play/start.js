// The page on which a person plays: /play#token=SEAT, or /play#class=CLASS to be given a seat.

/** Resolves to the seat that the class's link gives. */
function askForSeat(node, classToken) {
  const name = element("input", { id: "name", required: "", maxlength: 40, autocomplete: "nickname" });
  const button = element("button", {}, "Take a seat");
  const trouble = element("div", { id: "trouble", role: "alert" });
  return new Promise((resolve) => {
    const submit = async (event) => {
      event.preventDefault();
      button.disabled = true;
      try {
        resolve({ token: await postRequest("pair", classToken), name: name.value.trim() });
      } catch ({ message }) {
        morph(trouble, element("p", { class: "warning" }, message));
        button.disabled = false;
      }
    };
    node.append(element("h1", {}, "Join the game"), trouble,
      element("form", { class: "sliders", submit }, element("label", { for: "name" }, "Your name"), name, button));
  });
}

async function startPlaying(node) {
  const link = new URLSearchParams(location.hash.slice(1));
  let browserKey;
  try {
    browserKey = loadBrowserKey();
  } catch {
    return node.append(element("p", { class: "warning" },
      "This page needs local storage to keep your seat. Allow cookies and site data for this address, and reload."));
  }
  if (link.has("token")) return new SeatPage(node, new Seat({ token: link.get("token") }, browserKey)).follow();
  if (!link.has("class")) return node.append(element("p", { class: "warning" }, "Open the whole link that you were given."));
  // Not the tab's storage: scanning the code again opens another tab.
  const key = `seat in ${link.get("class")}`;
  if (!localStorage.getItem(key)) localStorage.setItem(key, JSON.stringify(await askForSeat(node, link.get("class"))));
  const leave = () => {
    localStorage.removeItem(key);
    location.reload();
  };
  node.replaceChildren();
  return new SeatPage(node, new Seat(JSON.parse(localStorage.getItem(key)), browserKey), leave).follow();
}

addEventListener("hashchange", () => location.reload());
startPlaying(document.getElementById("page"));
