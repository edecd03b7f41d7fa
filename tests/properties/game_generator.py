"""Draws a built-in game: its spec, its files, its reference and what the docs promise for it.

A `draw_*_family` function draws the players and their actions. It returns a function that draws
the other parameters, so that repeated calls give the compatible games of `states`. Its `state` is
the game's index there, or None for a game on its own.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from properties import reference_games
from properties.reference_games import ReferenceGame, TableGame


@dataclass(frozen=True)
class DrawnGame:
    spec: dict | str
    reference: ReferenceGame
    context: str | None = None  # "finite", "continuous" or "budget".
    regret_metric: str | None = "regret"
    is_fixed: bool = True
    has_vectors: bool = True
    has_table: bool = False
    has_state_tables: bool = False
    has_swap_regret: bool = False
    has_dynamic_regret: bool = True
    has_nash_gap: bool = True
    has_known_equilibrium: bool = False  # If false, the engine may still find one.
    game_metrics: tuple = ()  # Always-on metrics of the whole game.
    player_metrics: tuple = ()  # Always-on metrics of each player.
    # If the game can have groups: a key for each player. Equal keys can always share a seat.
    roles: tuple = ()
    is_grouped_by_default: bool = False
    match_action_sets: list | None = None  # In a population: the action set of each role.
    # For a Python game: see mechanism_generator.py.
    create_mechanism: Callable | None = None
    twin_spec: dict | str | None = None
    has_numerical_vectors: bool = False

    @property
    def action_sets(self):
        return self.reference.action_sets

    @property
    def revealed_action_sets(self):
        return self.match_action_sets or self.action_sets

    @property
    def default_feedback_kind(self):
        return "vector" if self.has_vectors and not self.has_numerical_vectors else "bandit"


def create_finite_game(spec, reference, **fields):
    return DrawnGame(spec, reference, has_table=True, has_swap_regret=True, **fields)


def add_file(files, suffix, lines):
    name = f"input{len(files)}{suffix}"
    files[name] = "\n".join(lines) + "\n"
    return name


def draw_player_count(rng):
    return rng.choices([1, 2, 3, 4], [1, 14, 4, 1])[0]


def create_symmetric_table(rows):
    return np.array([rows, np.transpose(rows)])


def create_zero_sum_table(rows):
    return np.array([rows, np.negative(rows)])


CLASSIC_TABLES = {
    "prisoners_dilemma": create_symmetric_table([[3, 0], [5, 1]]),
    "stag_hunt": create_symmetric_table([[4, 0], [3, 2]]),
    "battle_of_the_sexes": np.array([[[2, 0], [0, 1]], [[1, 0], [0, 2]]]),
    "matching_pennies": create_zero_sum_table([[1, -1], [-1, 1]]),
    "rock_paper_scissors": create_zero_sum_table([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]),
    "shapley": create_symmetric_table([[0, 0, 1], [1, 0, 0], [0, 1, 0]]),
    "viossat_zapechelnyuk": create_symmetric_table(
        np.array([[4, 4, 0, 0], [3, 3, -1, -1], [0, 0, 4, 4], [-1, -1, 3, 3]]) / 4
    ),
}


def draw_classic_family(rng, files):
    shape = rng.choice(list(CLASSIC_TABLES.values())).shape

    def draw_game(state=None):
        name = rng.choice([name for name, table in CLASSIC_TABLES.items() if table.shape == shape])
        is_solved = name in ("prisoners_dilemma", "matching_pennies", "rock_paper_scissors")
        reference = TableGame(CLASSIC_TABLES[name])
        return create_finite_game({"classic": name}, reference, has_known_equilibrium=is_solved)

    return draw_game


def draw_table(rng, shape):
    """Small integers make ties, which decimals rarely do."""
    count = len(shape) * math.prod(shape)
    payoffs = rng.draw_numbers(count, -2, 5)
    return np.round(payoffs, rng.choice([0, 2])).reshape(len(shape), *shape) + 0.0


def draw_shape(rng):
    player_count = draw_player_count(rng)
    sizes = [1, 2, 2, 2, 3, 3, 4, 5, 9] if player_count <= 2 else [1, 2, 2, 2, 3]
    return [rng.choice(sizes) for _ in range(player_count)]


def draw_action_order(rng, table, is_shuffled):
    """Returns each player's labels, and `table` in their order. The engine aligns by label."""
    orders = [rng.sample(range(n), n) if is_shuffled else range(n) for n in table.shape[1:]]
    labels = [[f"{'abcd'[player]}{k}" for k in order] for player, order in enumerate(orders)]
    return labels, table[np.ix_(range(len(table)), *orders)]


def draw_normal_form_family(rng, files):
    shape, has_labels = draw_shape(rng), rng.draw_boolean()

    def draw_game(state=None):
        table = draw_table(rng, shape)
        labels, written = draw_action_order(rng, table, is_shuffled=has_labels and state)
        if len(shape) == 2 and rng.draw_boolean(0.3):
            fields = {"pairs": np.moveaxis(written, 0, -1).tolist()}
        else:
            fields = {"payoffs": written.tolist()}
        names = [f"Agent {player}" for player in range(len(shape))]
        fields |= rng.draw_subset({"title": "Table", "players": names}, 0.3)
        fields |= {"actions": labels} if has_labels else {}
        return create_finite_game({"normal_form": fields}, TableGame(table))

    return draw_game


def draw_nfg_family(rng, files):
    shape = draw_shape(rng)

    def draw_game(state=None):
        table = draw_table(rng, shape)
        names = " ".join(f'"P{player}"' for player in range(len(shape)))
        header = f'NFG 1 R "Table" {{ {names} }} {{ {" ".join(map(str, shape))} }}'
        name = add_file(files, ".nfg", [header, " ".join(map(str, table.ravel("F")))])
        return create_finite_game({"file": name}, TableGame(table))

    return draw_game


def draw_csv_family(rng, files):
    shape = [rng.randint(2, 4), rng.randint(2, 4)]
    suffix, separator = rng.choice([(".csv", ","), (".csv", ";"), (".tsv", "\t")])

    def add_matrix(tables, is_shuffled):
        (row_labels, column_labels), tables = draw_action_order(rng, tables, is_shuffled)
        rows = [["", *column_labels]]
        for label, cells in zip(row_labels, np.moveaxis(tables, 0, -1), strict=True):
            rows.append([label, *(" ".join(map(str, cell)) for cell in cells)])
        return add_file(files, suffix, [separator.join(row) for row in rows])

    def draw_game(state=None):
        table = draw_table(rng, shape)
        layout = rng.choice(["pairs", "zero_sum", "column_file"])
        spec = {"file": add_matrix(table if layout == "pairs" else table[:1], is_shuffled=state)}
        if layout == "zero_sum":
            table = create_zero_sum_table(table[0])
        elif layout == "column_file":
            spec["column_file"] = add_matrix(table[1:], is_shuffled=rng.draw_boolean())
        return create_finite_game(spec, TableGame(table))

    return draw_game


def draw_random_family(rng, files):
    shape = draw_shape(rng)
    kinds = ["general", "common_interest", *["zero_sum"] * (len(shape) == 2)]

    def draw_game(state=None):
        optional = {"seed": rng.getrandbits(64), "kind": rng.choice(kinds)}
        fields = {"actions": shape, **rng.draw_subset(optional, 0.8)}
        return create_finite_game({"random": fields}, reference_games.RandomGame(**fields))

    return draw_game


def draw_congestion_family(rng, files):
    resource_count = rng.randint(2, 4)
    routes = [list(c) for n in (1, 2) for c in itertools.combinations(range(resource_count), n)]
    groups = [
        {"routes": rng.sample(routes, rng.randint(2, 3))}
        | rng.draw_subset({"count": rng.randint(1, 3)}, 0.7)
        for _ in range(rng.randint(1, 2))
    ]
    roles = tuple(index for index, group in enumerate(groups) for _ in range(group.get("count", 1)))

    def draw_game(state=None):
        costs = [rng.draw_numbers(rng.randint(1, 3), 0, 1) for _ in range(resource_count)]
        fields = {"costs": costs, "groups": groups}
        reference = reference_games.CongestionGame(**fields)
        return create_finite_game({"congestion": fields}, reference, roles=roles)

    return draw_game


def draw_cournot_family(rng, files):
    count = draw_player_count(rng) + rng.choice([0, 0, 2])
    capacities = rng.choices(rng.draw_numbers(rng.choice([1, 1, 2, count]), 1, 5), k=count)

    def draw_game(state=None):
        fields = {
            "intercept": rng.draw_number(4, 12),
            "slope": rng.draw_number(0.5, 2),
            "costs": rng.draw_numbers(count, 0, 4),
            "capacities": capacities,
        }
        reference = reference_games.CournotGame(**fields)
        return DrawnGame(
            {"cournot": fields}, reference, has_known_equilibrium=True, roles=tuple(capacities)
        )

    return draw_game


def draw_kelly_family(rng, files):
    count, resource_count = draw_player_count(rng), rng.randint(1, 3)
    budgets = rng.choice([rng.draw_numbers(count, 0.5, 3), [rng.draw_number(0.5, 3)] * count])

    def draw_game(state=None):
        fields = {
            "gains": rng.draw_numbers(count, 1, 5),
            "budgets": budgets,
            "quantities": rng.draw_numbers(resource_count, 0.5, 2),
            "barriers": rng.draw_numbers(resource_count, 0.2, 1),
        }
        reference = reference_games.KellyGame(**fields)
        return DrawnGame(
            {"kelly": fields}, reference, regret_metric="regret_bound", has_known_equilibrium=True
        )

    return draw_game


def draw_pricing_family(rng, files):
    count = draw_player_count(rng)
    prices = rng.draw_subset({"count": rng.randint(2, 5 if count <= 2 else 3)}, 0.6)
    bounds = {"lower": rng.draw_number(0.8, 1.3), "upper": rng.draw_number(1.8, 2.5)}

    window = rng.draw_subset({"window": rng.randint(1, 9)})

    def draw_game(state=None):
        has_bounds = state is not None or count == 1 or rng.draw_boolean(0.8)
        fields = {
            "qualities": rng.draw_numbers(count, 1.5, 2.2),
            "costs": rng.draw_numbers(count, 0.8, 1.2),
            "mu": rng.draw_number(0.25, 0.6),
            "prices": prices | (bounds if has_bounds else {}),
        }
        fields |= rng.draw_subset({"outside": rng.draw_number(0, 1)}) | window
        arguments = {"pricing": fields}, reference_games.PricingGame(**fields)
        metrics = ("profit_gain", "profit_gain_last") if count > 1 else ()
        if "count" in prices:
            return create_finite_game(*arguments, game_metrics=metrics)
        return DrawnGame(*arguments, regret_metric=None, game_metrics=metrics)

    return draw_game


def draw_value_distribution(rng, is_continuous):
    if not is_continuous and rng.draw_boolean():
        return {"listed": {"values": rng.sample([0.25, 0.5, 0.8, 1, 1.5], rng.randint(1, 3))}}
    uniform = {"upper": rng.choice([1, 2])} | rng.draw_subset({"lower": 0.2}, 0.3)
    return {"uniform": uniform | ({} if is_continuous else {"levels": rng.randint(1, 4)})}


def draw_auction_family(rng, files):
    count = draw_player_count(rng)
    context = rng.choices([None, "finite", "continuous"], [4, 5, 1])[0]
    distributions = []
    if context:
        distributions = [
            draw_value_distribution(rng, context == "continuous") for _ in range(count)
        ]
        if rng.draw_boolean():
            distributions = [{"count": count, **distributions[0]}]
    lower, upper = rng.choice([0, 0, 0.1]), rng.choice([1, 1.2, 2])
    bid_count = rng.choice([0, 2, 3, 5 if count <= 2 else 3])

    def draw_game(state=None):
        fields = {"price": rng.choice(["first", "second", "all_pay"])}
        if context:
            fields["private_values"] = [draw_probabilities(rng, each) for each in distributions]
        else:
            fields["values"] = rng.draw_numbers(count, 0.6, 2)
        if state is None and not context and count <= 2 and rng.draw_boolean(0.15):
            bids = 0, max(fields["values"]), 21
        else:
            bids = lower, upper, bid_count
            fields["bids"] = {"lower": lower, "upper": upper, "count": bid_count}
        fields |= rng.draw_subset({"reserve": rng.choice([0.3, 0.5, 0.6])}, 0.25)
        if state is None and rng.draw_boolean(0.3):
            fields["budgets"] = rng.draw_numbers(count, 0.5, 6)
        return create_auction(fields, reference_games.AuctionGame(count, *bids, fields), context)

    return draw_game


def draw_probabilities(rng, distribution):
    if "listed" not in distribution or rng.draw_boolean():
        return distribution
    values = distribution["listed"]["values"]
    listed = {"values": values, "probabilities": rng.draw_distribution(len(values))}
    return distribution | {"listed": listed}


def create_auction(fields, reference, context):
    is_grid, has_budgets = reference.grid is not None, "budgets" in fields
    is_fixed = not context and not has_budgets
    has_regret = context != "continuous" if is_grid else fields["price"] == "second"
    distributions = fields.get("private_values", [])
    is_symmetric_uniform = len(distributions) == 1 and "uniform" in distributions[0]
    has_bid_error = (
        context
        and len(reference.action_sets) > 1
        and not has_budgets
        and "reserve" not in fields  # It has no value until a bidder's value reaches the reserve.
        and (fields["price"] == "second" or is_symmetric_uniform)
    )
    player_metrics = {"spending": has_budgets, "bid": context, "bid_error": has_bid_error}
    return DrawnGame(
        {"auction": fields},
        reference,
        context="budget" if has_budgets else context,
        regret_metric="regret" if has_regret and not has_budgets else None,
        is_fixed=is_fixed,
        has_vectors=is_grid,
        has_table=is_grid and is_fixed,
        has_swap_regret=is_grid and is_fixed,
        has_dynamic_regret=not has_budgets,
        has_nash_gap=is_fixed,
        game_metrics=("revenue", "efficiency"),
        player_metrics=tuple(name for name, is_on in player_metrics.items() if is_on),
    )


def draw_routing_family(rng, files):
    links = {
        link: (
            rng.choice([1, 2, 4]),
            rng.randint(1, 6),
            rng.choice([0, 1, 2]),
            rng.choice([1, 2, 4]),
        )
        for link in [(1, 2), (1, 3), (2, 3), (2, 4), (3, 4)]
    }
    lengths_and_tolls = {link: (rng.randint(1, 3), rng.randint(0, 4)) for link in links}
    factors = {"distance_factor": rng.draw_number(0, 1), "toll_factor": rng.draw_number(0, 1)}
    factors = rng.draw_subset(factors, 0.3)
    pairs = [(1, 2), (1, 3), (1, 4), (2, 4), (3, 4)]
    pairs = sorted(rng.sample(pairs, rng.randint(1, 5)))
    trips = {pair: rng.randint(2, 8) for pair in pairs}
    trip_lines = ["<NUMBER OF ZONES> 4", "<END OF METADATA>"]
    for origin, group in itertools.groupby(pairs, lambda pair: pair[0]):
        trip_lines += [f"Origin {origin}", *(f"{pair[1]} : {trips[pair]};" for pair in group)]
    shared = {"trips": add_file(files, "_trips.tntp", trip_lines), **factors}
    shared |= rng.draw_subset({"closed_links": [[2, 3]], "search_passes": rng.randint(2, 9)}, 0.3)

    def draw_game(state=None):
        scale = rng.choice([0.5, 1, 2])  # A power of two leaves the route search unchanged.
        lines = ["<NUMBER OF NODES> 4", "<NUMBER OF LINKS> 5", "<END OF METADATA>"]
        scaled = {}
        for (i, j), (capacity, time, b, power) in links.items():
            length, toll = (scale * value for value in lengths_and_tolls[i, j])
            lines.append(f"{i} {j} {capacity} {length} {scale * time} {b} {power} 0 {toll} 1 ;")
            cost = length * factors.get("distance_factor", 0) + toll * factors.get("toll_factor", 0)
            scaled[i, j] = capacity, scale * time, b, power, cost
        for link in shared.get("closed_links", []):
            del scaled[tuple(link)]
        return DrawnGame(
            {"routing": {"network": add_file(files, "_net.tntp", lines), **shared}},
            reference_games.RoutingGame(scaled, trips),
            has_dynamic_regret=False,
            game_metrics=("travel_time", "relative_gap", "beckmann"),
            roles=tuple(pairs),  # The numbers of routes are not known before the search.
        )

    return draw_game


FAMILY_WEIGHTS = {
    draw_classic_family: 2,
    draw_normal_form_family: 2,
    draw_nfg_family: 1,
    draw_csv_family: 1,
    draw_random_family: 1,
    draw_congestion_family: 1,
    draw_cournot_family: 3,
    draw_kelly_family: 3,
    draw_pricing_family: 3,
    draw_auction_family: 5,
    draw_routing_family: 2,
}


def create_mixed_extension(game):
    return create_finite_game(
        game.spec | {"mixed": True},
        reference_games.MixedExtension(game.reference),
        has_known_equilibrium=game.has_known_equilibrium,
        game_metrics=game.game_metrics,
    )


def create_states_game(games, fields):
    def intersect(attribute):
        common = set.intersection(*(set(getattr(game, attribute)) for game in games))
        return tuple(sorted(common))

    first = games[0]
    return replace(
        first,
        spec={"states": {"games": [game.spec for game in games], **fields}},
        reference=reference_games.StatesGame(
            [game.reference for game in games], fields.get("switch_every")
        ),
        context=first.context or ("finite" if fields.get("observed") else None),
        regret_metric=first.regret_metric if first.has_vectors else None,
        is_fixed=False,
        roles=(),
        is_grouped_by_default=False,
        has_table=False,
        has_state_tables=first.has_table,
        has_swap_regret=first.has_swap_regret and not fields.get("observed"),
        has_known_equilibrium=all(game.has_known_equilibrium for game in games),
        game_metrics=intersect("game_metrics"),
        player_metrics=intersect("player_metrics"),
    )


def draw_states_game(rng, draw_game):
    games = [draw_game(state) for state in range(rng.choice([1, 2, 2, 2, 3, 3]))]
    if rng.draw_boolean():
        fields = {"switch_every": rng.randint(1, 6)}
    else:
        fields = {"transitions": [rng.draw_distribution(len(games)) for _ in games]}
    fields |= rng.draw_subset({"observed": True})
    if not (games[0].has_table and rng.draw_boolean(0.2)):
        return create_states_game(games, fields)
    mixed = create_states_game([create_mixed_extension(game) for game in games], fields)
    return replace(mixed, spec=create_states_game(games, fields).spec | {"mixed": True})


def draw_built_in_game(rng, files):
    """Adds the game's files to the dict `files`, as text by name."""
    draw_family = rng.choices(list(FAMILY_WEIGHTS), FAMILY_WEIGHTS.values())[0]
    draw_game = draw_family(rng, files)
    if rng.draw_boolean(0.25):
        return draw_states_game(rng, draw_game)
    game = draw_game()
    if game.has_table and rng.draw_boolean(0.2):
        return create_mixed_extension(game)
    if "classic" in game.spec and rng.draw_boolean():
        return replace(game, spec=game.spec["classic"])
    return game
