// The paths of single replicas: in the square for two players with one free coordinate each, and
// in a triangle for each player with three actions.

const TRAJECTORY_SOURCES = [
  { base: "reported_log_strategy", title: "Mixed strategies", value: Math.exp },
  { base: "reported_pivot", title: "Pivots", value: Number },
  // A finite action only jumps between corners.
  { base: "action", title: "Actions played", value: Number, continuousOnly: true },
  { base: "action_share", title: "Action shares", value: Number },
  { base: "frequency", title: "Action frequencies", value: Number },
  { base: "action_avg", title: "Actions", value: Number },
];

function isMixed({ action_set: set }) {
  return Boolean(set.finite || set.simplex);
}

/** The axis of a player's first component, if that is all there is to know. */
function squareAxis(player) {
  const { box, budget } = player.action_set;
  if (player.size !== (isMixed(player) ? 2 : 1)) return undefined;
  if (isMixed(player)) return { label: `${player.name}: ${componentName(player, 0)}`, range: [0, 1] };
  return { label: player.name, range: box ? [box.lower[0], box.upper[0]] : [0, budget.total] };
}

/** A space names its coordinates as [player, component], and projects them onto the page. */
function squareSpaces({ players }) {
  const [x, y] = players.map(squareAxis);
  if (players.length !== 2 || !x || !y) return [];
  return [{ id: "square", x, y, columns: [x.label, y.label], coordinates: [[0, 0], [1, 0]], project: ([a, b]) => ({ x: a, y: b }) }];
}

function triangleSpaces({ players }) {
  const height = Math.sqrt(3) / 2;
  const project = ([, b, c]) => ({ x: b + c / 2, y: c * height });
  const corners = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0]].map(project);
  const places = [[0, -0.06, "start"], [1, -0.06, "end"], [0.5, height + 0.03, "center"]];
  return players.flatMap((player, index) => !isMixed(player) || player.size !== 3 ? [] : {
    id: `triangle-${index}`, owner: player.name, project,
    columns: [0, 1, 2].map((k) => `${player.name}: ${componentName(player, k)}`),
    coordinates: [0, 1, 2].map((component) => [index, component]),
    x: { label: "across the triangle", range: [0, 1], hidden: true },
    y: { label: "up the triangle", range: [-0.05, 0.91], hidden: true },
    frame: [{ colour: "#9aa5b1", width: 1, points: corners }],
    labels: places.map(([x, y, align], k) => ({ x, y, align, text: componentName(player, k) })),
  });
}

function trajectoryPlot(match, space, { base, title, value, continuousOnly }) {
  const series = space.coordinates.map(([player, k]) => match.find(`${base}[${k}]`, player));
  const finite = space.coordinates.some(([player]) => match.players[player].action_set.finite);
  if (!series.every(Boolean) || (continuousOnly && finite)) return [];

  const byRound = series.map(({ rows }) => new Map(rows.map((row) => [row.round, row.replicas])));
  const rounds = [...byRound[0].keys()].filter((t) => byRound.every((rows) => rows.get(t)?.length));
  if (rounds.length === 0) return [];
  const point = (at, more) => ({ ...space.project(at), at, ...more });
  const paths = byRound[0].get(rounds[0]).map((_, replica) => rounds.map((round) =>
    point(byRound.map((rows) => value(rows.get(round)[replica])), { round, replica })));
  const equilibrium = space.coordinates.map(([player, k]) => match.players[player].equilibrium[k]);

  // The first path stands out, so that one can be followed through the others.
  const others = paths.slice(1).map((points) =>
    ({ label: paths.length > 2 ? `replicas 1–${paths.length - 1}` : "replica 1", colour: "#a9cfe5", width: 1, points }));
  const lines = [
    { label: "replica 0", colour: COLOURS[0], width: 1.5, points: paths[0] }, ...others,
    { label: "start", colour: INK, marker: "ring", points: paths.map((path) => path[0]) },
    { label: "end", colour: COLOURS[1], marker: "dot", points: paths.map((path) => path.at(-1)) },
  ];
  if (!equilibrium.includes(undefined)) {
    lines.push({ label: "equilibrium", colour: INK, marker: "cross", points: [point(equilibrium)] });
  }
  return {
    id: `${space.id}-${base}`, title: `${title}: paths${space.owner ? ` of ${space.owner}` : ""}`,
    tags: describeMetric(base).tags, notes: ["Straight segments join the recorded rounds."],
    square: true, x: space.x, y: space.y, labels: space.labels ?? [],
    lines: [...lines, ...(space.frame ?? [])],
    toRows: (layout) => [
      ["series", "round", ...space.columns],
      ...layout.lines.filter((line) => line.label).flatMap(({ label, marker, points }) => points.map(({ source: p }) =>
        [[marker && label, p.replica !== undefined && `replica ${p.replica}`].filter(Boolean).join(" of "), p.round, ...p.at])),
    ],
  };
}

function trajectoryPlots(match) {
  // Actions that answer a private value jump with it, and make no path.
  if (match.game.hasPrivateValues) return [];
  const spaces = [...squareSpaces(match), ...triangleSpaces(match)];
  return TRAJECTORY_SOURCES.flatMap((source) =>
    spaces.flatMap((space) => trajectoryPlot(match, space, source)));
}
