// Basins of attraction: each replica at its start, in the colour of where it ends.

const BASIN_REACH = 0.1; // Ends this close to one point, as a share of each axis, count as one.
const MOST_BASINS = 6;
const BASIN_CANDIDATES = 200;

function basinAxis({ players }, { player: index = 0, component = 0 }) {
  const player = players[index];
  const { box, budget } = player.action_set;
  const part = `${player.action_set.finite ? "probability of " : ""}${componentName(player, component)}`;
  const name = player.size > 1 ? `${player.name}: ${part}` : player.name;
  const range = box ? [box.lower[component], box.upper[component]] : [0, budget?.total ?? 1];
  return { label: `${name}, at first`, range };
}

/** Takes the largest crowd of ends, then the largest of the others, and so on. */
function groupByEnd(replicas, axes) {
  const reach = axes.map(({ range: [low, high] }) => BASIN_REACH * (high - low));
  const near = (a, b) => reach.every((most, c) => Math.abs(a.end[c] - b.end[c]) <= most);
  const groups = [];
  let rest = replicas;
  while (rest.length > 0 && groups.length < MOST_BASINS) {
    const others = rest;
    const crowd = new Set(others.filter((_, i) => i % Math.ceil(others.length / BASIN_CANDIDATES) === 0)
      .map((centre) => others.filter((replica) => near(centre, replica)))
      .reduce((a, b) => (b.length > a.length ? b : a)));
    if (crowd.size === 0) break;
    groups.push([...crowd]);
    rest = others.filter((replica) => !crowd.has(replica));
  }
  return { groups, rest };
}

function basinPlots(match) {
  const { basins = [], replicas: all } = match.summary;
  if (basins.length !== 2) return [];
  const [x, y] = basins.map((coordinate) => basinAxis(match, coordinate));
  const replicas = basins[0].start.map((_, r) =>
    ({ start: basins.map(({ start }) => readNumber(start[r])), end: basins.map(({ end }) => readNumber(end[r])) }));
  const { groups, rest } = groupByEnd(replicas, [x, y]);
  const radius = Math.max(1.2, Math.min(3.5, 70 / Math.sqrt(replicas.length)));
  const dots = (members, where, colour) => ({
    name: where, label: `${where}: ${formatCount(members.length)} of ${formatCount(replicas.length)}`,
    colour, marker: "dot", radius, points: members.map(({ start, end }) => ({ x: start[0], y: start[1], end })),
  });
  const lines = groups.flatMap((members, i) => {
    const centre = [x, y].map(({ range: [low, high] }, c) => {
      const unit = 10 ** Math.floor(Math.log10((high - low) / 100 || 1));
      return Math.round(members.reduce((sum, { end }) => sum + end[c], 0) / members.length / unit) * unit;
    });
    const line = dots(members, `ends near (${centre.map((value) => formatNumber(value)).join(", ")})`, COLOURS[i]);
    return [line, { owner: line.name, colour: COLOURS[i], marker: "cross", points: [{ x: centre[0], y: centre[1] }] }];
  });
  if (rest.length > 0) lines.push(dots(rest, "ends elsewhere", "#9aa5b1"));
  return [{
    id: "basins", title: "Basins of attraction", square: true, x, y, lines,
    tags: replicas.length < all ? [`first ${formatCount(replicas.length)} replicas`] : [],
    notes: ["Each dot is a replica's start. × marks the mean end of its colour."],
    toRows: (layout) => [
      ["series", `x: ${x.label}`, `y: ${y.label}`, "x at the end", "y at the end"],
      ...layout.lines.filter((line) => line.label).flatMap(({ name, points }) =>
        points.map(({ source: p }) => [name, p.x, p.y, ...p.end])),
    ],
  }];
}
