"""Auctions with private values, against auction theory and a calculation from the traced rounds."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from e2e import auctions
from e2e.auctions import (
    load_all_traces,
    load_trace,
    make_auction,
    make_traced_spec,
    make_uniform_values,
)
from e2e.specs import make_spec, make_two_players

LISTED_VALUES = {"listed": {"values": [0.9, 0.2, 0.5], "probabilities": [0.1, 0.6, 0.3]}}
GAMES = {
    "first": make_auction("first"),
    "second": make_auction("second", [make_uniform_values(3, levels=4)]),
    "all_pay": make_auction("all_pay", [make_uniform_values(3, levels=5)]),
    "first_reserve": make_auction("first", [make_uniform_values(4, levels=4)], reserve=0.3),
    "second_reserve": make_auction("second", reserve=0.5),
    "all_pay_reserve": make_auction("all_pay", reserve=0.25),
    "listed": make_auction("first", [LISTED_VALUES, make_uniform_values(1, upper=2, levels=7)]),
}


@pytest.mark.statistical
@pytest.mark.parametrize("bidders", [2, 3])
@pytest.mark.parametrize("price", ["first", "second"])
def test_default_bidders_find_the_bayes_nash_bids_and_revenue(hannan, price, bidders):
    game = make_auction(price, [make_uniform_values(bidders, levels=20)], bids=41)
    final = hannan.play_match("simulate", make_spec(game, rounds=200_000, replicas=8)).read_final()
    values = (np.arange(20) + 0.5) / 20
    equilibrium_bid = values * (bidders - 1) / bidders if price == "first" else values
    for i in range(bidders):
        learned = np.array([final[f"bid[{k}]", i] for k in range(20)]).T
        assert_allclose(
            final["bid_error", i], np.sqrt(((learned - equilibrium_bid) ** 2).mean(axis=1))
        )
        assert np.mean(final["bid_error", i]) < 0.015
    assert np.mean(final["revenue", None]) == pytest.approx((bidders - 1) / (bidders + 1), abs=0.01)


@pytest.mark.parametrize("kind", ["vector", "bandit"])
@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_metrics_equal_a_calculation_from_the_rounds(hannan, game, kind):
    results = hannan.play_match("simulate", make_traced_spec(game, feedback={"kind": kind}))
    rules, final = game["auction"], results.read_final()
    values, bids = (
        load_all_traces(results, "context")[..., 0],
        load_all_traces(results, "action") / 8,
    )
    shares, payments = auctions.compute_allocation(rules, bids)
    payoffs = shares * values - payments
    assert_allclose(load_all_traces(results, "payoff"), payoffs, atol=1e-12)
    assert_allclose(final["revenue", None], payments.sum(axis=0).mean(axis=0))
    best = values.max(axis=0).sum(axis=0)
    assert_allclose(final["efficiency", None], (shares * values).sum(axis=(0, 1)) / best)
    for i, own_payoffs in enumerate(payoffs):
        vectors = auctions.compute_payoff_vectors(rules, values, bids, i)
        assert_allclose(
            final["regret", i], auctions.compute_contextual_regret(vectors, own_payoffs, values[i])
        )
        assert_allclose(
            final["dynamic_regret", i], auctions.compute_dynamic_regret(vectors, own_payoffs)
        )


def test_a_bid_function_is_the_mean_bid_of_the_last_tenth(hannan):
    results = hannan.play_match("simulate", make_traced_spec(make_auction(), rounds=1000))
    values, bids = (
        load_trace(results, "context")[900:, :, 0],
        load_trace(results, "action")[900:] / 8,
    )
    for k in range(4):
        means = bids.mean(axis=0, where=values == (k + 0.5) / 4)
        assert_allclose(results.read_final()[f"bid[{k}]", 0], means)


@pytest.mark.parametrize(
    ("game", "equilibrium_bid"),
    [
        (GAMES["all_pay"], lambda v: 2 * v**3 / 3),
        (make_auction("first", reserve=0.1), lambda v: (v**2 + 0.1**2) / (2 * v)),
        (
            make_auction(
                "first",
                [make_uniform_values(1, levels=4), make_uniform_values(1, upper=2, levels=4)],
            ),
            lambda v: v / (1 + np.sqrt(1 - 0.75 * v**2)),
        ),
    ],
    ids=["all_pay", "reserve", "asymmetric"],
)
def test_the_equilibrium_bids_are_the_textbook_ones(hannan, game, equilibrium_bid):
    bidder = hannan.play_match("simulate", make_spec(game)).read_summary()["players"][0]
    assert_allclose(bidder["equilibrium_bids"], equilibrium_bid(np.array(bidder["bid_values"])))


@pytest.mark.statistical
def test_values_are_drawn_independently_with_their_probabilities(hannan):
    game = make_auction(values=[LISTED_VALUES | {"count": 2}])
    results = hannan.play_match("simulate", make_traced_spec(game, rounds=2000, replicas=20))
    values = load_all_traces(results, "context")[..., 0]
    # With 38,000 draws or more, a share's standard error is under 0.0026.
    assert_allclose([(values == v).mean() for v in (0.9, 0.2, 0.5)], [0.1, 0.6, 0.3], atol=0.01)
    for axis in range(3):  # Across bidders, rounds and replicas.
        equal_fraction = (np.diff(values, axis=axis) == 0).mean()
        assert equal_fraction == pytest.approx(0.1**2 + 0.6**2 + 0.3**2, abs=0.01)


@pytest.mark.parametrize("delay", [0, 3])
def test_each_value_has_its_own_hedge_instance(hannan, delay):
    delayed_feedback = {"delay": {"min": delay, "max": delay}} if delay else {}
    match = make_traced_spec(
        make_auction(),
        players=make_two_players("hedge", step={"scale": 0.5}),
        feedback=delayed_feedback,
    )
    results = hannan.play_match("simulate", match | {"trace": ["action", "context", "strategy"]})
    values, bids = (
        load_all_traces(results, "context")[..., 0],
        load_all_traces(results, "action") / 8,
    )
    vectors = auctions.compute_payoff_vectors(make_auction()["auction"], values, bids, 0)
    for value in np.unique(values):
        drawn = values[0] == value
        own = vectors * drawn[..., None]
        arrived = np.pad(own, [(delay + 1, 0), (0, 0), (0, 0)])[: len(own)]
        weights = np.exp(0.5 * arrived.cumsum(axis=0))[drawn]
        assert_allclose(load_trace(results, "strategy")[drawn], weights / weights.sum(1)[:, None])


def test_inspect_does_not_treat_an_auction_as_a_payoff_table(hannan):
    path = hannan.write_file(
        "spec.yaml", json.dumps(make_spec(make_auction(), players=make_two_players("hedge")))
    )
    inspection = json.loads(hannan.start("inspect", path, "--json").expect_success().stdout)
    assert [player["context"] for player in inspection["players"]] == [["value"]] * 2
    assert not {"payoffs", "pure_equilibria"} & set(inspection)
    assert {theorem["applies"] for theorem in inspection["theorems"]} == {False}


def make_listed_values_spec(**fields):
    return make_spec(make_auction(values=[{"count": 2, "listed": {"values": [0.5, 1]} | fields}]))


@pytest.mark.parametrize(
    ("match", "phrases"),
    [
        (
            make_listed_values_spec(probabilities=[0.5, 0.4]),
            ["[0].listed.probabilities", "sum to 1, not 0.9"],
        ),
        (make_listed_values_spec(probabilities=[1.5, -0.5]), ["listed.probabilities[0]"]),
        (make_listed_values_spec(probabilities=[1]), ["listed.probabilities", "value"]),
        (make_listed_values_spec(values=[1, 1]), ["listed.values", "each once"]),
        (
            make_spec(make_auction(values=[make_uniform_values(upper=0)])),
            ["uniform.upper", "exceed `lower`"],
        ),
        (make_spec(make_auction(values=[make_uniform_values(levels=0)])), ["uniform.levels"]),
        (make_spec(make_auction(reserve=2)), ["auction.reserve"]),
        (
            make_spec(make_auction(values=[make_uniform_values()])),
            ["players[0]", "give it `levels`"],
        ),
        (
            make_spec(make_auction(), players=make_two_players("pacing")),
            ["players[0]", "pacing", "`budgets`"],
        ),
    ],
)
@pytest.mark.parametrize("command", ["simulate", "run"])
def test_bad_input_is_refused_before_play(hannan, command, match, phrases):
    assert not hannan.start_match(command, match).expect_failure(*phrases).results.path.exists()
