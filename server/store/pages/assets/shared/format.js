// Numbers as people read them.

// Making a formatter takes far longer than using one.
const FORMATS_BY_DIGITS = [];

function withMinus(text) {
  return text.replaceAll("-", "−");
}

function powerOfTen(exponent) {
  return "10" + String(exponent).replace(/./g, (c) => (c === "-" ? "⁻" : "⁰¹²³⁴⁵⁶⁷⁸⁹"[c]));
}

function formatNumber(value, digits = 4) {
  if (Number.isNaN(value)) return "–";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size >= 1e-3 && size < 1e6) {
    FORMATS_BY_DIGITS[digits] ??= new Intl.NumberFormat("en", { maximumSignificantDigits: digits });
    return withMinus(FORMATS_BY_DIGITS[digits].format(value));
  }
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e").map(Number);
  return withMinus(`${mantissa}×`.replace(/^(-?)1×/, "$1")) + powerOfTen(exponent);
}

function formatCount(count) {
  return count.toLocaleString("en");
}

/** At most `length` characters, but never fewer than four. The middle goes, as names often differ at the end. */
function shorten(text, length) {
  const [characters, most] = [[...text], Math.max(4, Math.floor(length))];
  const tail = Math.floor((most - 1) / 2);
  if (characters.length > most) characters.splice(most - 1 - tail, characters.length - most + 1, "…");
  return characters.join("");
}
