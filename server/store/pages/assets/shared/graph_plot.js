// The plot of a GraphSample (results.proto), with each node coloured by its player's last action.

/* global COLOURS, RISING, componentName, formatCount, formatNumber, layOutGraph, readNumber, roundTicks, shade */
/* exported createGraphPlots */

const GRAPH_GREY = "#9aa5b1";

/** Returns [{name, colour, nodes}]. If there are more actions than colours, the rarer actions share a class. */
function classifyFiniteActions(player, actions) {
  const classes = Array.from({ length: player.size }, (_, k) =>
    ({ name: componentName(player, k), colour: COLOURS[k], nodes: [] }));
  actions.forEach((action, node) => classes[action]?.nodes.push(node));
  if (classes.length <= COLOURS.length) return classes;
  const ranked = classes.filter(({ nodes }) => nodes.length > 0).sort((a, b) => b.nodes.length - a.nodes.length);
  const common = ranked.slice(0, COLOURS.length - 1).map((entry, i) => ({ ...entry, colour: COLOURS[i] }));
  const nodes = ranked.slice(common.length).flatMap((entry) => entry.nodes);
  return nodes.length > 0 ? [...common, { name: "other actions", colour: GRAPH_GREY, nodes }] : common;
}

/** Returns the steps of a colour scale, which are intervals between round numbers. */
function classifyContinuousActions(actions) {
  const [min, max] = [Math.min(...actions), Math.max(...actions)];
  // The sample's actions have single precision.
  if (!(max - min > 1e-5 * Math.max(Math.abs(min), Math.abs(max)))) {
    return [{ name: formatNumber(min), colour: shade(RISING, 0.5).fill, nodes: [...actions.keys()] }];
  }
  const ticks = roundTicks(min, max);
  const step = ticks[1] - ticks[0];
  const first = Math.floor(min / step + 1e-6);
  const count = Math.ceil(max / step - 1e-6) - first;
  const formatBound = (i) => formatNumber((first + i) * step, 7);
  const classes = Array.from({ length: count }, (_, i) =>
    ({ name: `${formatBound(i)} to ${formatBound(i + 1)}`, colour: shade(RISING, i / (count - 1)).fill, nodes: [] }));
  actions.forEach((action, node) => classes[Math.min(count - 1, Math.floor(action / step + 1e-6) - first)].nodes.push(node));
  return classes;
}

function createGraphNotes({ nodeCount, edgeCount, players, edges }, shape) {
  const isWhole = players.length === nodeCount && edges.length >= edgeCount;
  return [
    "Colours show each player's last action in replica 0, and the legend counts the nodes drawn.",
    !isWhole && `This is a part of the graph: ${formatCount(players.length)} of ${formatCount(nodeCount)} nodes, ` +
      `found breadth first from node 0, and ${formatCount(edges.length)} of ${formatCount(edgeCount)} edges.`,
    shape === "lattice" && "Any edges between opposite borders run behind their row or column.",
  ].filter(Boolean);
}

/** Returns a list of one plot, or an empty list if the match has no graph or has not ended. */
function createGraphPlots({ summary: { graph: sample }, players: [seat] }) {
  if (!sample?.actions?.length) return [];
  const { players, edges: ends = [] } = sample;
  const edges = Array.from({ length: ends.length / 2 }, (_, e) => ends.slice(2 * e, 2 * e + 2));
  const graph = { nodeCount: sample.node_count, edgeCount: Number(sample.edge_count ?? 0), players, edges };
  const actions = sample.actions.map(readNumber);
  const isFinite = Boolean(seat.action_set.finite);
  const { shape, points: positions } = layOutGraph(graph);
  const points = positions.map(([x, y], node) => ({ x, y, node }));
  const radius = Math.max(1.5, Math.min(7, shape === "ring" ? 360 / players.length : (shape === "lattice" ? 90 : 55) / Math.sqrt(players.length)));
  const nodeLines = (isFinite ? classifyFiniteActions(seat, actions) : classifyContinuousActions(actions)).map(({ name, colour, nodes }) => ({
    name, label: `${name}: ${formatCount(nodes.length)}`, colour, marker: "dot", radius, width: 1,
    points: nodes.map((node) => points[node]),
  }));
  const edgeLine = {
    colour: edges.length > 2 * players.length ? "#d0d6dc" : "#b4bdc7", width: edges.length > 1000 ? 0.4 : 0.8,
    points: edges.flatMap(([a, b]) => [points[a], points[b], { x: 0, y: NaN, gap: true }]),
  };
  const axis = { label: "position", range: [-1, 1], hidden: true };
  const listNeighbours = (node) => edges.filter((edge) => edge.includes(node)).map(([a, b]) => players[a === node ? b : a]);
  return [{
    id: "graph", title: "Last actions on the graph", square: true, x: axis, y: axis, lines: [...nodeLines, edgeLine],
    description: nodeLines.map((line) => line.label).join(", "),
    tags: players.length < graph.nodeCount ? [`${formatCount(players.length)} of ${formatCount(graph.nodeCount)} nodes`] : [],
    notes: createGraphNotes(graph, shape),
    toRows: () => [
      ["player", "action", "x", "y", "neighbours"],
      ...points.map(({ x, y, node }) =>
        [players[node], isFinite ? componentName(seat, actions[node]) : actions[node], x, y, listNeighbours(node).join(" ")]),
    ],
  }];
}
