"""Budgets, and pacing against the equilibrium of Balseiro and Gur."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from e2e import auctions
from e2e.auctions import load_all_traces, make_auction, make_traced_spec, make_uniform_values
from e2e.specs import make_spec, make_two_players

BUDGETS = [10, 25.3]


@pytest.mark.parametrize("bids", [0, 9], ids=["interval", "grid"])
@pytest.mark.parametrize("price", ["first", "second", "all_pay"])
def test_spending_never_exceeds_a_budget_and_the_context_has_the_remaining_budget(
    hannan, price, bids
):
    game = make_auction(price, [make_uniform_values()], bids, budgets=BUDGETS)
    # With so small a step, bidders bid their values and exhaust their budgets early.
    results = hannan.play_match(
        "simulate", make_traced_spec(game, players=make_two_players("pacing", step=1e-9))
    )
    values, remaining = np.moveaxis(load_all_traces(results, "context"), -1, 0)
    actions = load_all_traces(results, "action")
    shares, payments = auctions.compute_allocation(
        game["auction"], actions / 8 if bids else actions[..., 0]
    )
    assert_allclose(load_all_traces(results, "payoff"), shares * values - payments, atol=1e-12)
    budgets = np.array(BUDGETS)[:, None, None]
    assert_allclose(remaining, budgets - payments.cumsum(axis=1) + payments, atol=1e-9)
    assert (payments <= remaining).all()
    assert remaining[0, -1].max() < 1 / 8
    for i in (0, 1):
        assert_allclose(results.read_final()["spending", i], payments[i].mean(axis=0))
    assert ("regret", 0) not in results.read_final()


def test_a_bid_is_capped_at_the_remaining_budget(hannan, connect):
    game = make_auction("first", [make_uniform_values()], 0, budgets=[1.5, 1e-6])
    server = hannan.serve(make_spec(game, rounds=3, replicas=1, players=[{}, {"hosted": True}]))
    stream = connect(server.address)
    stream.join(reads_context=True)
    for round_number in (1, 2, 3):
        stream.send_action(round_number, points=[1])
        stream.receive("feedback")
    assert server.expect_success().results.read_final()["spending", 0] == [1.5 / 3]


@pytest.mark.statistical
def test_two_pacing_bidders_converge_to_half_their_values_and_earn_a_quarter(hannan):
    game = make_auction("second", [make_uniform_values()], 0, budgets=[5000, 5000])
    results = hannan.play_match("simulate", make_traced_spec(game, rounds=60_000, replicas=4))
    middle = slice(20_000, 40_000)
    values, bids = (
        load_all_traces(results, name)[:, middle, :, 0] for name in ("context", "action")
    )
    assert_allclose((values / bids - 1).mean(axis=1), 1, rtol=0.05)
    assert_allclose(load_all_traces(results, "payoff").mean(axis=1), 0.25, rtol=0.05)


@pytest.mark.parametrize(
    ("budgets", "fields", "phrases"),
    [
        ([1], {}, ["auction.budgets", "bidder"]),
        ([1, -1], {}, ["auction.budgets[1]", "positive"]),
        ([1, 1], {"players": make_two_players("hedge")}, ["players[0]", "hedge", "use pacing"]),
        ([1, 1], {"players": make_two_players("pacing", step=0)}, ["pacing.step", "positive"]),
    ],
)
def test_bad_input_is_refused_before_play(hannan, budgets, fields, phrases):
    refused = hannan.start_match(
        "simulate", make_spec(make_auction(budgets=budgets), **fields)
    ).expect_failure(*phrases)
    assert not refused.results.path.exists()
