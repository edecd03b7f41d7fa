"""A population is matched uniformly, sees only its partners, and follows evolutionary theory."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from e2e.specs import COURNOT, make_spec
from e2e.support import ROOT

MIN_P_VALUE = 1e-3


def make_population_spec(game, size, **fields):
    """`size` is a list for one population for each role."""
    population = {"game": game, "sizes" if isinstance(size, list) else "size": size}
    return make_spec({"population": population}, report=False) | fields


def make_hawk_dove(prize, cost):
    rows = np.array([[(prize - cost) / 2, prize], [0, prize / 2]])
    return {"normal_form": {"payoffs": [rows.tolist(), rows.T.tolist()]}}


def make_hedge(first_action_share):
    scores = [math.log(first_action_share), math.log(1 - first_action_share)]
    return {"hedge": {"step": {"scale": 0.05, "power": 0}, "initial_scores": scores}}


def make_constant(count, action):
    return {"count": count, "learner": {"constant": {"action": action}}}


def draw_partners(hannan, size, **fields):
    """Returns the index of each partner within its population: (rounds, replicas, players).

    Each player's constant action is its own index, and the payoff is the partner's action.
    """
    sizes = size if isinstance(size, list) else [size]
    own, other = np.indices([sizes[0]] * 2).tolist()
    game = {"normal_form": {"payoffs": [other, own], "by_player": True}}
    players = [make_constant(1, index) for count in sizes for index in range(count)]
    spec = make_population_spec(game, size, players=players, trace=["payoff"], **fields)
    results = hannan.play_match("simulate", spec | {"metrics": ["standard"]})
    traces = [results.load_array(f"trace/payoff-{seat}") for seat in range(len(players))]
    return np.stack(traces, axis=-1).astype(int)


@pytest.mark.parametrize(("size", "matching_count"), [(6, 5 * 3), ([3, 3], math.factorial(3))])
def test_every_matching_is_equally_likely_and_independent_of_the_others(
    hannan, size, matching_count
):
    partners = draw_partners(hannan, size, rounds=1000, replicas=8)
    matchings, indices = np.unique(partners.reshape(-1, 6), axis=0, return_inverse=True)
    assert len(matchings) == matching_count
    assert stats.chisquare(np.bincount(indices)).pvalue > MIN_P_VALUE
    indices = indices.reshape(1000, 8)
    for samples in indices, indices.T:  # Consecutive rounds, and then neighbouring replicas.
        pairs = samples[::2] * matching_count + samples[1::2]
        counts = np.bincount(pairs.ravel(), minlength=matching_count**2)
        assert stats.chisquare(counts).pvalue > MIN_P_VALUE


def test_every_pair_of_a_larger_population_meets_equally_often(hannan):
    size = 50
    partners = draw_partners(hannan, size, rounds=1000, replicas=2)
    assert (np.take_along_axis(partners, partners, axis=-1) == np.arange(size)).all()
    counts = np.eye(size, dtype=int)[partners].sum(axis=(0, 1))
    assert np.trace(counts) == 0
    for player in 0, 17, size - 1:
        assert stats.chisquare(np.delete(counts[player], player)).pvalue > MIN_P_VALUE
    # Each count is binomial with the mean 2000 / 49, and none may be 5 standard deviations away.
    assert_allclose(counts[np.triu_indices(size, 1)], 2000 / 49, atol=5 * math.sqrt(2000 / 49))


@pytest.mark.parametrize(("prize", "cost"), [(2, 6), (3, 4)])
def test_the_share_of_hawks_is_the_prize_over_the_cost(hannan, prize, cost):
    """The share among 4,000 independent draws has a standard deviation below 0.008."""
    players = [{"learner": make_hedge(0.1)}]
    spec = make_population_spec(make_hawk_dove(prize, cost), 1000, players=players)
    final = hannan.play_match("simulate", spec | {"rounds": 400, "replicas": 4}).read_final()
    assert np.mean(final["action_share[0]", 0]) == pytest.approx(prize / cost, abs=0.02)


def test_with_a_population_for_each_role_one_role_takes_the_prize(hannan):
    """The mixed equilibrium of hawk-dove is unstable when the roles learn separately."""
    players = [{"count": 100, "learner": make_hedge(share)} for share in (0.45, 0.25)]
    spec = make_population_spec(make_hawk_dove(2, 6), [100, 100], players=players, rounds=400)
    final = hannan.play_match("simulate", spec).read_final()
    assert [final["action_share[0]", seat] for seat in (0, 1)] == [[1] * 3, [0] * 3]


@pytest.mark.parametrize(("initial_share", "final_share"), [(0.63, 0), (0.70, 1)])
def test_stag_takes_over_only_above_two_thirds(hannan, initial_share, final_share):
    players = [{"learner": make_hedge(initial_share)}]
    spec = make_population_spec("stag_hunt", 1000, players=players, rounds=400, replicas=2)
    final = hannan.play_match("simulate", spec).read_final()
    assert_allclose(final["action_share[0]", 0], final_share, atol=0.005)


def test_the_nash_gap_is_against_the_distribution_of_the_other_players(hannan):
    """A hunter meets a hunter with probability 5/9, and each other player with 6/9.

    Against the probability p, stag pays 4p and hare pays 2 + p. So each of the 6 hunters would gain
    2 - 3 * 5/9, and the other 4 players are indifferent.
    """
    players = [make_constant(6, 0), make_constant(4, 1)]
    results = hannan.play_match("simulate", make_population_spec("stag_hunt", 10, players=players))
    assert_allclose(results.read_final()["nash_gap", None], 6 * (2 - 3 * 5 / 9))


def play_revealed_dilemma(hannan, learner):
    """Returns the results, and the actions of seat 0's members and of their partners."""
    players = [{"count": 30, "learner": learner}, {"count": 10, "learner": "uniform"}]
    spec = make_population_spec("prisoners_dilemma", 40, players=players, replicas=2)
    spec |= {"feedback": {"kind": "bandit", "reveal_actions": True}, "trace": ["action", "payoff"]}
    results = hannan.play_match("simulate", spec)
    # A defecting partner leaves the payoff 0 or 1, and a cooperating one 3 or 5.
    partner_actions = (results.load_array("trace/payoff-0") < 2).astype(int)
    return results, results.load_array("trace/action-0"), partner_actions


def test_tit_for_tat_copies_its_last_partner(hannan):
    _, actions, partner_actions = play_revealed_dilemma(hannan, "tit_for_tat")
    assert not actions[0].any()
    assert 0.2 < partner_actions.mean() < 0.8
    assert_array_equal(actions[1:], partner_actions[:-1])


def test_the_state_of_q_learning_is_the_profile_of_its_own_match(hannan):
    results, actions, partner_actions = play_revealed_dilemma(hannan, "q_learning")
    state = results.load_array("state/0")
    assert state["q"].shape == (30 * 2, 4, 2)
    profiles = 2 * actions[-1] + partner_actions[-1]
    assert_array_equal(state["last"].reshape(30, 2), profiles.T)


def test_a_networked_agent_is_told_only_its_own_match(hannan, connect):
    players = [make_constant(3, 2) | {"hosted": True}, {"count": 3, "group": True}]
    spec = make_population_spec("rock_paper_scissors", [3, 3], players=players, replicas=1)
    stream = connect(hannan.serve(spec | {"feedback": {"reveal_actions": True}}).address)
    seat = stream.join()
    assert (seat.player, seat.group_size, len(seat.revealed), seat.profile_index) == (1, 3, 2, 1)
    stream.send_action(1, indices=[0, 1, 0])
    assert [entry.indices for entry in stream.receive("feedback").profile] == [[2, 2, 2], [0, 1, 0]]


def test_a_sweep_varies_the_size_of_the_population(hannan):
    players = [{"learner": {"constant": {"action": 0}}}]
    spec = make_population_spec("stag_hunt", 2, players=players, metrics=["welfare"])
    results = hannan.play_match("sweep", spec | {"sweep": {"game.population.size": [2, 300]}})
    rows = results.read_rows("sweep.csv")
    assert [float(row["mean"]) for row in rows if row["metric"] == "welfare"] == [2 * 4, 300 * 4]


BAD_POPULATIONS = {
    "odd_size": ("stag_hunt", "size: 7", 5, ["size", "matches of 2"]),
    "zero_size": ("stag_hunt", "size: 0", 5, ["size"]),
    "over_limit": ("stag_hunt", "size: 10000002", 5, ["size"]),
    "unequal_sizes": ("stag_hunt", "sizes: [4, 6]", 5, ["sizes", "equal"]),
    "too_many_sizes": ("stag_hunt", "sizes: [4, 4, 4]", 5, ["sizes", "2"]),
    "asymmetric": ("battle_of_the_sexes", "size: 8", 4, ["symmetric", "sizes"]),
    "one_role": ({"random": {"actions": [2]}}, "size: 4", 4, ["2 to 64 players"]),
    "continuous": (COURNOT, "sizes: [4, 4]", 4, ["finite"]),
}


@pytest.mark.parametrize(
    ("game", "field", "line", "phrases"), BAD_POPULATIONS.values(), ids=BAD_POPULATIONS
)
def test_a_bad_population_is_refused_with_its_line(hannan, game, field, line, phrases):
    text = f"rounds: 5\ngame:\n  population:\n    game: {game}\n    {field}\n"
    match = hannan.start_match("simulate", hannan.write_file("bad.yaml", text))
    assert not match.expect_failure(f"bad.yaml:{line}:", *phrases).results.path.exists()


POPULATION = {"population": {"game": "stag_hunt", "size": 4}}
UNSUPPORTED_FIELDS = {
    "dynamic_regret": ({"metrics": ["dynamic_regret"]}, ["metrics[0]", "next partner"]),
    "mixed": ({"game": POPULATION | {"mixed": True}}, ["game.mixed"]),
    "states": (
        {"game": {"states": {"games": [POPULATION] * 2, "switch_every": 1}}},
        ["games[0]: cannot be a population"],
    ),
    "size_and_sizes": (
        {"game": {"population": POPULATION["population"] | {"sizes": [2, 2]}}},
        ["either `size`", "or `sizes`"],
    ),
}


@pytest.mark.parametrize(("fields", "phrases"), UNSUPPORTED_FIELDS.values(), ids=UNSUPPORTED_FIELDS)
def test_what_a_population_does_not_support_is_refused(hannan, fields, phrases):
    hannan.start_match("simulate", make_spec(POPULATION) | fields).expect_failure(*phrases)


def test_the_example_has_a_third_of_hawks(hannan):
    results = hannan.play_match("simulate", ROOT / "examples/networks/hawk_dove.yaml")
    assert np.mean(results.read_final()["action_share[0]", 0]) == pytest.approx(2 / 6, abs=0.02)
