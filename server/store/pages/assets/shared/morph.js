// Changes only what differs, so that focus, selection and scrolling outlast an update.

function morphNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element) || old.tagName !== fresh.tagName || old.id !== fresh.id) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  morphChildren(old, [...fresh.childNodes]);
}

function morphChildren(parent, fresh) {
  const old = [...parent.childNodes];
  fresh.forEach((node, i) => (old[i] ? morphNode(old[i], node) : parent.append(node)));
  for (const node of old.slice(fresh.length)) node.remove();
}

/** Gives `parent` these children. An element that has a listener of its own, or may move, needs an id. */
function morph(parent, ...children) {
  const focused = document.activeElement;
  morphChildren(parent, [...element("div", {}, ...children).childNodes]);
  if (focused.id && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}
