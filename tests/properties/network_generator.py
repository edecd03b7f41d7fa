"""Draws a network game or a population, in the way that game_generator.py draws other games."""

import itertools
from functools import cache

import numpy as np

from properties import game_generator, probes, reference_games
from properties.game_generator import CLASSIC_TABLES, DrawnGame, add_file
from properties.reference_games import TableGame
from properties.reference_networks import EdgeGame, LinearQuadraticGame, PopulationGame

MAX_NODE_COUNT = 9
MAX_WEIGHT = 2


def draw_symmetric_table(rng, role_count, action_count):
    """A payoff depends on the player's own action and on the multiset of the other actions."""
    drawn = game_generator.draw_table(rng, [action_count] * role_count)[0]
    table = np.empty((role_count, *drawn.shape))
    for role, profile in itertools.product(range(role_count), np.ndindex(drawn.shape)):
        others = sorted(profile[:role] + profile[role + 1 :])
        table[role][profile] = drawn[profile[role], *others]
    return table


def draw_symmetric_game(rng, role_count, action_count, state=None):
    """Returns the game's spec and its reference."""
    classics = [
        name
        for name, table in CLASSIC_TABLES.items()
        if table.shape == (role_count, action_count, action_count)
        and np.array_equal(table[0], table[1].T)
    ]
    if classics and rng.draw_boolean(0.3):
        name = rng.choice(classics)
        return name, TableGame(CLASSIC_TABLES[name])
    if state is None and rng.draw_boolean(0.2):  # States would be realigned by the routes' labels.
        routes = rng.sample([[0], [1], [2], [0, 1], [1, 2]], action_count)
        costs = [rng.draw_numbers(2, 0, 1) for _ in range(3)]
        fields = {"costs": costs, "groups": [{"count": role_count, "routes": routes}]}
        return {"congestion": fields}, reference_games.CongestionGame(**fields)
    table = draw_symmetric_table(rng, role_count, action_count)
    return {"normal_form": {"payoffs": table.tolist()}}, TableGame(table)


def draw_edge_list(rng, files):
    """Returns the graph's fields of `network`, its node count and a function for its weights."""
    node_count = rng.randint(2, MAX_NODE_COUNT)
    is_directed, is_weighted = rng.draw_boolean(0.4), rng.draw_boolean()
    list_pairs = itertools.permutations if is_directed else itertools.combinations
    pairs = list(list_pairs(range(node_count), 2))
    edges = [
        (*pair, rng.choice([-1, 0.3, 0.5, 1, MAX_WEIGHT]) if is_weighted else 1)
        for pair in rng.sample(pairs, rng.randint(1, min(len(pairs), 2 * node_count)))
    ]
    weights = np.zeros((node_count, node_count))
    for source, target, weight in edges:
        weights[source, target] = weight
        if not is_directed:
            weights[target, source] = weight
    if rng.draw_boolean(0.3):  # A repeated edge counts once.
        source, target, weight = edges[0]
        edges.append(edges[0] if is_directed else (target, source, weight))

    fields = {"directed": True} if is_directed else {}
    naming = rng.choice(["size", "indices", "numbers", "words"])
    if naming == "size":
        fields["size"] = node_count
    else:  # A self-loop declares a node without giving it an edge.
        edges += [(node, node, 1) for node in range(node_count) if not weights[node].any()]
    if naming == "words":
        order = list(dict.fromkeys(node for edge in edges for node in edge[:2]))
        weights = weights[np.ix_(order, order)]
    names = [
        {"numbers": 7 * node + 2, "words": f"n{node}"}.get(naming, node)
        for node in range(node_count)
    ]
    rows = [(names[source], names[target], weight) for source, target, weight in edges]
    suffix, separator = rng.choice([(".csv", ","), (".txt", " "), (".tsv", "\t")])
    if suffix == ".csv":
        rows.insert(0, ("source", "target", "weight"))
    lines = [separator.join(map(str, row[: 2 + is_weighted])) for row in rows]
    return fields | {"edges": add_file(files, suffix, lines)}, node_count, lambda: weights


def create_ring_matrix(size, degree=2):
    offsets = np.subtract.outer(range(size), range(size)) % size
    return (offsets > 0) & (np.minimum(offsets, size - offsets) <= degree // 2)


def create_lattice_matrix(size, width=3, periodic=True):
    def create_axis_matrix(length):
        line = np.eye(length, k=1) + np.eye(length, k=-1)
        return create_ring_matrix(length) if periodic else line

    height = size // width
    rows, columns = create_axis_matrix(height), create_axis_matrix(width)
    return np.kron(rows, np.eye(width)) + np.kron(np.eye(height), columns)


def draw_generated_graph(rng):
    """Returns what `draw_edge_list` does. A graph with random edges is recovered by a probe."""
    name = rng.choice(["ring", "lattice", "erdos_renyi", "barabasi_albert"])
    size = rng.randint(5, MAX_NODE_COUNT)
    match name:
        case "ring":
            fields = rng.draw_subset({"degree": rng.choice([2, 4])})
        case "lattice":
            size, fields = rng.choice(
                [(9, {}), (9, {"periodic": True}), (size // 2 * 2, {"width": 2, "periodic": False})]
            )
        case "erdos_renyi":
            fields = rng.choice([{"mean_degree": rng.draw_number(1, 4)}, {"probability": 0.4}])
        case _:
            fields = rng.draw_subset({"attachments": rng.randint(1, 3)})
    create_matrix = {"ring": create_ring_matrix, "lattice": create_lattice_matrix}.get(name)
    if create_matrix and rng.draw_boolean():
        weights = create_matrix(size, **fields)
        return {name: fields | {"size": size}}, size, lambda: weights
    fields = fields | {"size": size} | rng.draw_subset({"seed": rng.getrandbits(64)}, 0.8)
    graph = {name: fields | ({"rewire": rng.draw_number(0.1, 1)} if create_matrix else {})}
    return graph, size, cache(lambda: probes.recover_adjacency_matrix(graph, size))


def create_network_family(rng, graph, node_count, get_weights):
    is_finite, action_count, upper = rng.draw_boolean(0.6), rng.randint(2, 3), rng.randint(1, 4)
    grouping = {"roles": (0,) * node_count, "is_grouped_by_default": True}

    def draw_game(state=None):
        if is_finite:
            spec, game = draw_symmetric_game(rng, 2, action_count, state)
            reference = EdgeGame(get_weights, node_count, game)
            spec = {"network": graph | {"edge_game": spec}}
            return DrawnGame(spec, reference, has_swap_regret=True, **grouping)
        # The spectral radius of the weights is at most MAX_WEIGHT * (node_count - 1).
        is_monotone = rng.draw_boolean(0.7)
        bound = 1 / (MAX_WEIGHT * node_count) if is_monotone else 1.5
        fields = {"intercept": rng.draw_number(-0.3, 2), "upper": upper}
        fields["influence"] = round(rng.uniform(-bound, bound), 3)
        reference = LinearQuadraticGame(get_weights, node_count, **fields)
        spec = {"network": graph | {"linear_quadratic": fields}}
        return DrawnGame(spec, reference, has_known_equilibrium=is_monotone, **grouping)

    return draw_game


def draw_population(rng, files):
    is_single = rng.draw_boolean(0.6)
    if is_single:
        role_count = rng.choice([2, 2, 2, 3])
        spec, game = draw_symmetric_game(rng, role_count, rng.choice([2, 2, 3]))
        match_count = rng.randint(1, MAX_NODE_COUNT // role_count)
        fields = {"size": role_count * match_count}
    else:
        draw_family = rng.choice(
            [
                game_generator.draw_classic_family,
                game_generator.draw_normal_form_family,
                game_generator.draw_csv_family,
                game_generator.draw_random_family,
            ]
        )
        while len((drawn := draw_family(rng, files)()).action_sets) == 1:
            files.clear()
        spec, game, match_count = drawn.spec, drawn.reference, rng.randint(1, 3)
        fields = {"sizes": [match_count] * len(game.action_sets)}
    reference = PopulationGame(game, match_count, is_single)
    return DrawnGame(
        {"population": fields | {"game": spec}},
        reference,
        has_swap_regret=True,
        has_dynamic_regret=False,
        roles=tuple(reference.roles),
        is_grouped_by_default=True,
        match_action_sets=game.action_sets,
    )


def draw_network_or_population(rng, files):
    if rng.draw_boolean(0.45):
        return draw_population(rng, files)
    graph = draw_edge_list(rng, files) if rng.draw_boolean() else draw_generated_graph(rng)
    draw_game = create_network_family(rng, *graph)
    return game_generator.draw_states_game(rng, draw_game) if rng.draw_boolean(0.1) else draw_game()
