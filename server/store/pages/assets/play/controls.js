// What a person chooses an action with. `play` is called with an index or a point.

const MOST_BUTTONS = 60;

function actionControls(seat, play) {
  const { finite, ...continuous } = seat.terms.actions;
  if (!finite) return pointSliders(continuous, seat.players[seat.terms.player]?.labels ?? [], play);
  if (finite.count > MOST_BUTTONS) return indexSlider(seat, finite.count, play);
  return element("div", { class: "choices" }, Array.from({ length: finite.count }, (_, index) =>
    element("button", { "data-action": index, click: () => play(index) }, seat.getLabel(index))));
}

function indexSlider(seat, count, play) {
  const show = () => { button.textContent = `Play ${seat.getLabel(slider.valueAsNumber)}`; };
  const slider = element("input", { type: "range", max: count - 1, "aria-label": "Your action", input: show });
  const button = element("button", { click: () => play(slider.valueAsNumber) });
  show();
  return element("div", { class: "sliders" }, slider, button);
}

/** Each component's range, and any `total` that their sum may not pass or, if `exact`, must equal. */
function boundsOf({ box, simplex, budget }) {
  if (box) return box;
  const { size, total = 1 } = simplex ?? budget;
  const lower = Array(size).fill(simplex && size === 1 ? total : 0);
  return { lower, upper: Array(size).fill(total), total, exact: Boolean(simplex) };
}

/** Sets component k to a value within its bounds, and scales the others as far as the total demands. */
function movePoint(point, k, value, { total, exact }) {
  const others = point.reduce((sum, x, i) => (i === k ? sum : sum + x), 0);
  const left = total - value;
  const fit = (x) => (others > 0 ? x / others : 1 / (point.length - 1)) * left;
  return point.map((x, i) => (i === k ? value : exact || others > left ? fit(x) : x));
}

/** Returns {value} for a number from `min` to `max` with a decimal point or comma, and otherwise {error}. */
function parseTypedNumber(typedText, min, max) {
  const text = typedText.trim().replace("−", "-");
  const isInRange = (value) => value >= min && value <= max;
  const ungroupedText = text.replace(",", "");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text) && isInRange(Number(ungroupedText))) {
    return { error: `${text} is ambiguous. Type ${ungroupedText} or ${text.replace(",", ".")}.` };
  }
  const value = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : NaN;
  return isInRange(value) ? { value } : { error: withMinus(`Type a number from ${min} to ${max}.`) };
}

/** A text field and a slider for each component. Nothing can be played while a field is invalid. */
function pointSliders(set, labels, play) {
  const bounds = boundsOf(set);
  const { lower, upper, total, exact } = bounds;
  let point = lower.map((low, k) => (total ? total / (lower.length + (exact ? 0 : 1)) : (low + upper[k]) / 2));
  // The point before the current edit, so that a half-typed number does not rescale the other components for good.
  let pointBeforeEdit = point;
  const errors = lower.map(() => "");
  const render = (editedField) => {
    rows.forEach(({ field, slider, message }, k) => {
      slider.value = point[k];
      if (field !== editedField && !errors[k]) field.value = Number(point[k].toPrecision(6));
      field.setAttribute("aria-invalid", Boolean(errors[k]));
      message.textContent = errors[k];
    });
    button.disabled = errors.some(Boolean);
  };
  let editedIndex;
  const rows = lower.map((min, k) => {
    const name = labels[k] ?? (lower.length > 1 ? `Part ${k + 1}` : "Your action");
    const readField = () => {
      if (editedIndex !== k) [editedIndex, pointBeforeEdit] = [k, point];
      const { value, error = "" } = parseTypedNumber(field.value, min, upper[k]);
      errors[k] = error;
      point = error ? pointBeforeEdit : movePoint(pointBeforeEdit, k, value, bounds);
      render(field);
    };
    const readSlider = () => {
      [editedIndex, errors[k]] = [undefined, ""];
      // A slider keeps only 15 digits, which can put its end outside the bounds.
      point = movePoint(point, k, Math.min(upper[k], Math.max(min, slider.valueAsNumber)), bounds);
      render();
    };
    // Not type="number", which drops a decimal comma as it is typed. Decimal keypads have no minus sign.
    const field = element("input", {
      type: "text", inputmode: min < 0 ? "text" : "decimal", autocomplete: "off", "aria-label": name, input: readField,
    });
    const slider = element("input", { type: "range", min, max: upper[k], step: "any", "aria-label": name, input: readSlider });
    const message = element("p", { class: "input-error", role: "alert" });
    const caption = element("span", {}, `${name}: ${formatNumber(min)} to ${formatNumber(upper[k])}`);
    return { field, slider, message, node: element("div", {}, caption, field, slider, message) };
  });
  const submitPoint = () => {
    editedIndex = undefined;
    play(point);
  };
  const button = element("button", { click: submitPoint }, "Play");
  render();
  return element("div", { class: "sliders" }, rows.map(({ node }) => node),
    total && element("p", { class: "note" }, `The parts add up to ${exact ? "" : "at most "}${formatNumber(total)}.`), button);
}
