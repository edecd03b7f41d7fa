// Builds elements. A string child becomes a text node, so data never turns into markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** An attribute whose value is a function is an event listener. Falsy children are left out. */
function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A table that scrolls by itself. Each row's first cell is its heading. On a phone, `records` are stacked. */
function table(label, headings, rows, { records = false } = {}) {
  const row = ([first, ...rest]) => element("tr", {},
    element("th", { scope: "row" }, first), rest.map((cell, i) => element("td", records ? { "data-label": headings[i + 1] } : {}, cell)));
  const head = element("tr", {}, headings.map((text) => element("th", { scope: "col" }, text)));
  return element("div", { class: records ? "card scroll records" : "card scroll", role: "region", "aria-label": label, tabindex: 0 },
    element("table", {}, element("thead", {}, head), element("tbody", {}, rows.map(row))));
}

/** A row of [name, value] pairs, without those that have no value. */
function definitions(facts) {
  return element("dl", { class: "facts" }, facts.filter(([, value]) => value).map(([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value))));
}
