// Positions for the nodes of a graph. The same graph always gets the same positions.
//
// A graph is {nodeCount, players, edges}: the size of the whole graph, the player at each drawn node, and
// pairs of indices into `players`. A layout is {shape, points}, with an [x, y] for each drawn node.

/* exported layOutGraph */

// The share of the edges that must fit a ring or a lattice. The others may have been rewired.
const MIN_REGULAR_SHARE = 0.6;

/** Returns for each edge the difference between its players' numbers, counted around a cycle. */
function getCyclicDistances({ nodeCount, players, edges }) {
  return edges.map(([a, b]) => Math.abs(players[a] - players[b])).map((d) => Math.min(d, nodeCount - d));
}

/** Rotates `values` modulo `period` so that their largest gap is at the ends, and the first is 0. */
function unwrapValues(values, period) {
  const sorted = [...new Set(values)].sort((a, b) => a - b);
  const gaps = sorted.map((value, i) => (value - sorted.at(i - 1) + period) % period);
  const first = sorted[gaps.indexOf(Math.max(...gaps))];
  return values.map((value) => (value - first + period) % period);
}

/** Returns undefined unless the graph is a grid whose nodes are numbered row by row. */
function layOutLattice(graph) {
  const { nodeCount, players, edges } = graph;
  const distances = getCyclicDistances(graph);
  const byDistance = Map.groupBy(edges, (_, e) => distances[e]);
  const rowEdges = byDistance.get(1) ?? [];
  const [width, columnEdges] = [...byDistance].filter(([d]) => d > 1 && nodeCount % d === 0)
    .sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  if (!width || rowEdges.length + columnEdges.length < MIN_REGULAR_SHARE * edges.length) return undefined;
  const getRow = (player) => Math.floor(player / width);
  // In a ring, the last node of each row would be joined to the first of the next.
  const crossingCount = rowEdges.filter(([a, b]) => getRow(players[a]) !== getRow(players[b])).length;
  if (columnEdges.length < rowEdges.length / 3 || crossingCount > rowEdges.length / width / 2) return undefined;
  const columns = unwrapValues(players.map((player) => player % width), width);
  const rows = unwrapValues(players.map(getRow), nodeCount / width);
  // Rewired edges scatter a sample over a grid that is too large to draw.
  if (Math.max(...columns) * Math.max(...rows) > 4 * players.length) return undefined;
  return { shape: "lattice", points: columns.map((column, i) => [column, -rows[i]]) };
}

/** Returns undefined unless nodes are joined to those with the nearest numbers. */
function layOutRing(graph) {
  const { nodeCount, players, edges } = graph;
  const reach = Math.ceil(edges.length / players.length);
  if (getCyclicDistances(graph).filter((d) => d <= reach).length < MIN_REGULAR_SHARE * edges.length) return undefined;
  const numbers = unwrapValues(players, nodeCount);
  const sorted = numbers.toSorted((a, b) => a - b);
  const skips = sorted.map((number, i) => (number - sorted.at(i - 1) + nodeCount) % nodeCount > 1);
  // Nodes that are not drawn leave gaps, which together take an eighth of the circle.
  const gapLength = players.length / 7 / skips.filter(Boolean).length;
  let length = 0;
  const offsets = new Map(sorted.map((number, i) => [number, length += skips[i] ? 1 + gapLength : 1]));
  const getAngle = (number) => (2 * Math.PI * (offsets.get(number) - offsets.get(numbers[0]))) / length;
  return { shape: "ring", points: numbers.map(getAngle).map((angle) => [Math.sin(angle), Math.cos(angle)]) };
}

/** Returns [a, b, distance] for each pair of nodes. Unconnected nodes are about half a diameter apart. */
function listPairDistances({ players, edges }) {
  const neighbours = players.map(() => []);
  for (const [a, b] of edges) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  let diameter = 1;
  const pairs = players.flatMap((_, a) => {
    const distances = new Map([[a, 0]]);
    for (const [node, distance] of distances) {
      diameter = Math.max(diameter, distance);
      for (const next of neighbours[node]) if (!distances.has(next)) distances.set(next, distance + 1);
    }
    return Array.from({ length: a }, (_, b) => [a, b, distances.get(b)]);
  });
  for (const pair of pairs) pair[2] ??= 1 + diameter / 2;
  return { pairs, diameter };
}

/** Makes distances on the page match path lengths, by stochastic gradient descent (Zheng, Pawar and Goodman, 2019). */
function layOutByStress(graph) {
  const passCount = 30;
  const lastStep = 0.1;
  let state = 1;
  const drawUniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const { pairs, diameter } = listPairDistances(graph);
  for (let i = pairs.length - 1; i > 0; i--) {
    const j = Math.floor(drawUniform() * (i + 1));
    [pairs[i], pairs[j]] = [pairs[j], pairs[i]];
  }
  const points = graph.players.map(() => [drawUniform(), drawUniform()]);
  for (let pass = 0; pass < passCount; pass++) {
    const step = diameter ** 2 * (lastStep / diameter ** 2) ** (pass / (passCount - 1));
    for (const pair of pairs) {
      const p = points[pair[0]], q = points[pair[1]], distance = pair[2];
      const dx = p[0] - q[0], dy = p[1] - q[1];
      const length = Math.sqrt(dx * dx + dy * dy) || 1;
      const share = (Math.min(1, step / (distance * distance)) * (length - distance)) / (2 * length);
      p[0] -= share * dx;
      p[1] -= share * dy;
      q[0] += share * dx;
      q[1] += share * dy;
    }
  }
  return { shape: "stress", points };
}

/** Returns the layout, centred in the square from −1 to 1. */
function layOutGraph(graph) {
  const { shape, points } = layOutLattice(graph) ?? layOutRing(graph) ?? layOutByStress(graph);
  const extents = [0, 1].map((c) => points.map((point) => point[c])).map((values) => [Math.min(...values), Math.max(...values)]);
  const size = Math.max(...extents.map(([min, max]) => max - min)) || 1;
  return { shape, points: points.map((point) => extents.map(([min, max], c) => (2 * point[c] - min - max) / size)) };
}
