// Colours for numbers. A ramp is a list of [red, green, blue], evenly spaced.

// Five points of viridis, whose lightness rises evenly, so that it survives printing in grey.
const RISING = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const AROUND_ZERO = [[190, 80, 0], [250, 250, 248], [0, 100, 165]];

/** The `fill` at a share of the way along a ramp, and an `ink` that can be read on it. */
function shade(ramp, share) {
  const at = Math.min(1, Math.max(0, share)) * (ramp.length - 1);
  const low = Math.min(Math.floor(at), ramp.length - 2);
  const [r, g, b] = ramp[low].map((from, i) => Math.round(from + (at - low) * (ramp[low + 1][i] - from)));
  return { fill: `rgb(${r}, ${g}, ${b})`, ink: 0.3 * r + 0.59 * g + 0.11 * b < 120 ? "#fff" : "#000" };
}

/** Where `value` lies between the ends, from 0 to 1. */
function shareOf(value, min, max) {
  return max > min ? (value - min) / (max - min) : 0.5;
}
