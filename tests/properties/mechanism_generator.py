"""Draws a game that a Python `Mechanism` supplies, by wrapping the reference of a built-in game."""

import itertools

import numpy as np

import hannan
from properties import game_generator, network_generator
from properties.reference_games import AuctionGame, RoundInputs, TableGame


def convert_action_set(action_set):
    match action_set.kind:
        case "finite":
            return hannan.Finite(action_set.size)
        case "simplex":
            return hannan.Simplex(action_set.size)
        case "box":
            return hannan.Box(action_set.lower, action_set.upper)
        case "budget":
            return hannan.Budget(action_set.size, action_set.upper)


def split_groups(arrays, entry_sizes):
    """Returns an array for each player, from an array for each entry of the Mechanism."""
    return [
        member
        for array, size in zip(arrays, entry_sizes, strict=True)
        for member in (array.swapaxes(0, 1) if size > 1 else [array])
    ]


def join_groups(arrays, entry_sizes):
    """The inverse of `split_groups`."""
    remaining = iter(arrays)
    entries = [list(itertools.islice(remaining, size)) for size in entry_sizes]
    return [np.stack(entry, axis=1) if len(entry) > 1 else entry[0] for entry in entries]


def create_mechanism(reference, time_source, levels, options, entry_sizes):
    """Returns a new Mechanism for the reference game.

    `time_source` is "round" if the payoff function takes the round, "counter" if it counts its own
    calls, or None. `levels` lists the private values, or is None. `options` go to the Mechanism,
    where `vectors=True` stands for the reference's vectors. Each of `entry_sizes` above 1 is the
    size of a Group.
    """

    def create_function(compute):
        counter = itertools.count(1)

        def evaluate(actions, contexts=(), round_number=None):
            states = None
            if round_number:
                states = np.full(len(actions[0]), reference.get_state(round_number))
            inputs = RoundInputs(split_groups(actions, entry_sizes), contexts, states)
            return join_groups([compute(i, inputs) for i in range(player_count)], entry_sizes)

        if levels:
            return lambda *actions, contexts: evaluate(actions, contexts)
        if time_source == "round":
            return lambda *actions, round: evaluate(actions, round_number=round)
        if time_source == "counter":
            return lambda *actions: evaluate(actions, round_number=next(counter))
        return lambda *actions: evaluate(actions)

    player_count = len(reference.action_sets)
    if options.get("vectors") is True:
        options = options | {"vectors": create_function(reference.compute_vector)}
    if levels:

        def deal(rng, replicas):
            indices = (rng.random((replicas, player_count, 1)) * len(levels)).astype(int)
            return list(np.array(levels)[indices].swapaxes(0, 1))

        contexts = [hannan.Context("value", levels=levels)] * player_count
        options = options | {"contexts": contexts, "deal": deal}
    action_sets = []
    for size, end in zip(entry_sizes, itertools.accumulate(entry_sizes), strict=True):
        action_set = convert_action_set(reference.action_sets[end - 1])
        action_sets.append(hannan.Group(action_set, size) if size > 1 else action_set)
    return hannan.Mechanism(create_function(reference.compute_payoff), action_sets, **options)


def draw_wrapped_game(rng):
    """Returns a game without files, and its private values or None."""
    kinds = ["table", "states", "network"] * 2 + ["mixed", "cournot", "kelly", "values"]
    kind = rng.choice(kinds)
    if kind == "network":
        graph = network_generator.draw_edge_list(rng, {})
        return network_generator.create_network_family(rng, *graph)(), None
    if kind == "values":
        fields = {"price": rng.choice(["first", "second", "all_pay"])}
        reference = AuctionGame(rng.randint(2, 3), 0, 1, rng.randint(2, 4), fields)
        return game_generator.DrawnGame({}, reference, "finite", is_fixed=False), [0.4, 0.7, 1]
    if kind == "cournot":
        return game_generator.draw_cournot_family(rng, {})(), None
    if kind == "kelly":
        return game_generator.draw_kelly_family(rng, {})(), None
    draw_game = game_generator.draw_normal_form_family(rng, {})
    if kind == "states":
        fields = {"switch_every": rng.randint(1, 4)}
        return game_generator.create_states_game([draw_game(), draw_game()], fields), None
    game = draw_game()
    return game_generator.create_mixed_extension(game) if kind == "mixed" else game, None


def draw_entry_sizes(rng, game):
    """Returns the number of players in each entry of the Mechanism."""
    can_group = not game.context and rng.draw_boolean(0.9 if "network" in game.spec else 0.3)
    sizes = [1]
    for previous, action_set in itertools.pairwise(game.action_sets):
        if can_group and action_set == previous and rng.draw_boolean(0.8):
            sizes[-1] += 1
        else:
            sizes.append(1)
    return sizes


def draw_mechanism_game(rng):
    game, levels = draw_wrapped_game(rng)
    entry_sizes = draw_entry_sizes(rng, game)
    has_groups = max(entry_sizes) > 1
    kind = game.action_sets[0].kind
    is_finite = kind == "finite"
    choices = [{"vectors": None}, {"vectors": True, "stateful": True}]
    if kind in ("finite", "box"):  # In more dimensions the best-reply search is only a bound.
        choices += [{}, {}, {"vectors": True}]
    options = rng.choice(choices)
    has_vectors = options.get("vectors", "auto") is not None
    is_pure = has_vectors and "stateful" not in options
    options |= rng.draw_subset({"title": "Python game", "timeout_seconds": 600}, 0.3)
    regret_metric = "regret" if is_finite and has_vectors else None
    if not is_finite and has_vectors:
        if is_pure and rng.draw_boolean(0.3):
            options["regret"], regret_metric = True, "regret"
        elif rng.draw_boolean(0.8):
            options["concave"], regret_metric = True, "regret_bound"
    time_source = None
    if "states" in game.spec:
        time_source = "round" if is_pure else rng.choice(["round", "counter"])
    is_exact_twin = is_finite and not levels and not has_groups and "network" not in game.spec
    return game_generator.DrawnGame(
        spec={
            "mechanism": {
                "wraps": game.spec,
                "time_source": time_source,
                "entry_sizes": entry_sizes,
                **options,
            }
        },
        reference=game.reference,
        context=game.context,
        regret_metric=regret_metric,
        is_fixed=not levels and time_source != "round",
        has_vectors=has_vectors,
        has_table=is_pure and not has_groups and isinstance(game.reference, TableGame),
        has_swap_regret=is_finite and has_vectors and not levels,
        has_dynamic_regret=is_finite and has_vectors,
        has_nash_gap=not levels and (has_vectors if is_finite else is_pure),
        create_mechanism=lambda: create_mechanism(
            game.reference, time_source, levels, options, entry_sizes
        ),
        roles=tuple(np.repeat(range(len(entry_sizes)), entry_sizes)) if has_groups else (),
        is_grouped_by_default=has_groups,
        twin_spec=game.spec if is_exact_twin else None,
        has_numerical_vectors=not is_finite and "vectors" not in options,
    )
