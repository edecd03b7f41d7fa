"""Metrics, theorems and analyses together with the other fields of a spec."""

import json

import numpy as np
import pytest

from .specs import COURNOT, DILEMMA, make_spec, make_two_players

HEDGE = make_two_players("hedge", step={"scale": 1, "power": 0.6})
NOISE = {"gaussian": {"sigma": 1}}


def inspect_spec(hannan, match):
    path = hannan.write_file("inspected.yaml", json.dumps(match))
    return json.loads(hannan.start("inspect", path, "--json").expect_success().stdout)


def make_auction(price):
    values = [{"count": 2, "uniform": {"upper": 1, "levels": 4}}]
    bids = {"upper": 1, "count": 9}
    return {"auction": {"price": price, "private_values": values, "bids": bids}}


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"action_error": 0.3}, "action_error"),
        ({"players": [HEDGE[0] | {"frozen": True}]}, "players.frozen"),
        ({"stop": {"stable_for": 5}}, "stop.stable_for"),
    ],
)
def test_no_theorem_applies_under_a_field_that_changes_play(hannan, fields, name):
    baseline_theorems = hannan.play_match("simulate", make_spec(players=HEDGE)).read_summary()[
        "theorems"
    ]
    assert [theorem["applies"] for theorem in baseline_theorems] == [True] * 3
    theorems = hannan.play_match("simulate", make_spec(players=HEDGE) | fields).read_summary()[
        "theorems"
    ]
    assert [theorem["applies"] for theorem in theorems] == [False] * 3
    assert all(f"`{name}`" in theorem["detail"] for theorem in theorems)


@pytest.mark.parametrize("in_states", [False, True])
def test_distance_sq_is_from_an_explicit_target(hannan, in_states):
    game = {"states": {"games": [COURNOT] * 2, "switch_every": 1}} if in_states else COURNOT
    match = make_spec(game, players=make_two_players("constant", point=[2]), target=[2, 0.5])
    assert hannan.play_match("simulate", match).read_final()["distance_sq", None] == [1.5**2] * 3


def test_no_rate_is_predicted_for_the_distance_from_another_target(hannan):
    players = make_two_players("mirror_descent", step={"scale": 2, "power": 1})
    for target, prediction_count in (([1, 1], 0), ([10 / 3, 7 / 3], 1)):
        results = hannan.play_match("simulate", make_spec(COURNOT, players=players, target=target))
        (theorem,) = results.read_summary()["theorems"]
        assert len(theorem["predictions"]) == prediction_count


@pytest.mark.parametrize(
    "feedback", [{"noise": NOISE}, {"delay": {"fixed": 2}}, {"reveal_actions": True}]
)
def test_feedback_that_applies_to_no_seat_is_refused(hannan, feedback):
    own = {"feedback": {"kind": "bandit"}}
    hannan.start_match("simulate", make_spec(feedback=feedback, players=[own, own])).expect_failure(
        "feedback", "applies to no seat"
    )
    hannan.play_match("simulate", make_spec(feedback=feedback, players=[own, {}]))


def test_a_sweep_over_noise_that_applies_to_no_seat_is_refused(hannan):
    match = make_spec(
        feedback={"noise": NOISE}, players=[{"count": 2, "feedback": {"kind": "bandit"}}]
    )
    match["sweep"] = {"feedback.noise.gaussian.sigma": [0.1, 10]}
    hannan.start_match("sweep", match).expect_failure("applies to no seat")


@pytest.mark.parametrize("value", [1, 20, 0.3, 1e6 / 7])
def test_equilibria_do_not_depend_on_the_units(hannan, value):
    """With bids in steps of v / 20, a tie at k steps pays (20 - k) / 2 and one more pays 19 - k."""
    inspection = inspect_spec(
        hannan, make_spec({"auction": {"price": "first", "values": [value, value]}})
    )
    assert inspection["pure_equilibria"] == [[18, 18], [19, 19], [20, 20]]
    assert inspection["strict_equilibria"] == [[19, 19]]


def test_a_huge_penalty_hides_no_small_difference(hannan):
    payoffs = [[1, 1 + 1e-9, -1e30]]
    assert inspect_spec(hannan, make_spec({"normal_form": {"payoffs": payoffs}}))[
        "pure_equilibria"
    ] == [[1]]


@pytest.mark.parametrize("observed", [False, True])
@pytest.mark.parametrize(("rounds", "bayes_nash_share"), [(999, 0.5), (1000, 1)])
def test_states_have_the_bid_error_of_the_current_state(hannan, observed, rounds, bayes_nash_share):
    """Both always bid 1/4. The equilibrium bid is v / 2 in odd rounds, and v in even ones."""
    games = [make_auction("first"), make_auction("second")]
    game = {"states": {"games": games, "switch_every": 1, "observed": observed}}
    players = make_two_players("constant", action=2)
    final = hannan.play_match(
        "simulate", make_spec(game, players=players, rounds=rounds)
    ).read_final()
    values = (np.arange(4) + 0.5) / 4
    expected = np.sqrt(np.mean((0.25 - bayes_nash_share * values) ** 2))
    assert final["bid_error", 0] == pytest.approx([expected] * 3)
    assert final["bid[3]", 1] == [0.25] * 3


def test_cycle_length_follows_the_policy_of_the_last_context(hannan):
    """Player 0 repeats its action in state 0, and changes it in state 1."""
    q = np.zeros((2, 2, 2, 2))  # The state, both last actions, and the action.
    for own in (0, 1):
        q[0, own, :, own] = q[1, own, :, 1 - own] = 1
    frozen = {"learner": "q_learning", "frozen": True}
    players = [frozen | {"start": {"values": q.ravel().tolist()}}, frozen]
    game = {"states": {"games": [DILEMMA] * 2, "switch_every": 1, "observed": True}}
    match = make_spec(game, players=players, feedback={"reveal_actions": True})
    for last_round, cycle_length in ((5, 1), (6, 2)):
        results = hannan.play_match("simulate", match | {"stop": {"stable_for": last_round}})
        assert results.read_final()["cycle_length", None] == [cycle_length] * 3


@pytest.mark.parametrize("price", ["first", "second"])
def test_a_mixed_auction_has_expected_revenue_and_efficiency(hannan, price):
    bids, values = np.array([0, 0.5, 1]), [1, 2]
    strategies = [0.2, 0.3, 0.5], [0.6, 0.3, 0.1]
    auction = {"price": price, "values": values, "bids": {"upper": 1, "count": 3}}
    players = [{"learner": {"constant": {"point": strategy}}} for strategy in strategies]
    match = make_spec({"auction": auction, "mixed": True}, players=players)
    final = hannan.play_match("simulate", match).read_final()
    probabilities = np.outer(*strategies)
    payments = (np.maximum if price == "first" else np.minimum).outer(bids, bids)
    first_wins = (np.sign(np.subtract.outer(bids, bids)) + 1) / 2
    winning_values = first_wins * values[0] + (1 - first_wins) * values[1]
    assert final["revenue", None] == pytest.approx([(probabilities * payments).sum()] * 3)
    efficiency = (probabilities * winning_values).sum() / max(values)
    assert final["efficiency", None] == pytest.approx([efficiency] * 3)


def make_pricing(**fields):
    prices = {"lower": 1.4, "upper": 2, "count": 2}
    return {
        "pricing": {"qualities": [2, 2], "costs": [1, 1], "mu": 0.25, "prices": prices} | fields
    }


def test_mixed_pricing_has_the_expected_profit_gain(hannan):
    """Calvano et al. (2020) give profits of 0.22293 (Nash) and 0.33749 (monopoly) per firm."""
    match = make_spec(
        make_pricing() | {"mixed": True}, players=make_two_players("constant", point=[0.5, 0.5])
    )
    final = hannan.play_match("simulate", match).read_final()
    profits = []
    for own, other in [(1.4, 1.4), (1.4, 2), (2, 1.4), (2, 2)]:
        demand_weights = np.exp((2 - np.array([own, other])) / 0.25)
        profits.append((own - 1) * demand_weights[0] / (1 + demand_weights.sum()))
    expected = (np.mean(profits) - 0.22293) / (0.33749 - 0.22293)
    for name in ("profit_gain", "profit_gain_last"):
        assert final[name, None] == pytest.approx([expected] * 3, abs=1e-3)


def test_states_with_different_windows_are_refused(hannan):
    games = [make_pricing(window=2), make_pricing(window=5)]
    match = make_spec({"states": {"games": games, "switch_every": 1}})
    hannan.start_match("simulate", match).expect_failure(
        "games[1].pricing.window", "the same `window`"
    )


def test_a_hidden_end_with_stable_for_has_reports_in_any_batch(hannan):
    """Hedge with a constant payoff advantage of 1 and step 1 has log-odds t - 1 in round t."""
    players = make_two_players("hedge", step={"scale": 1})
    game = {"normal_form": {"pairs": [[[0, 0], [0, 1]], [[1, 0], [1, 1]]]}}
    stop = {"chance": 1, "after": 6, "stable_for": 50}
    match = make_spec(game, players=players, rounds=100, record_every=50, stop=stop)
    final = hannan.play_match("simulate", match | {"metrics": ["strategy"]}).read_final()
    assert final["reported_log_strategy[0]", 0] == pytest.approx([-np.log1p(np.exp(6))] * 3)
