"""Logit pricing and auctions, against Calvano et al.'s figures and NumPy."""

import numpy as np
import pytest

from e2e.support import ROOT

pytestmark = pytest.mark.statistical
CALVANO = ROOT / "examples/pricing/calvano.yaml"
ASKER = ROOT / "examples/pricing/asker.yaml"
AUCTION = ROOT / "examples/pricing/auction.yaml"
NASH_PRICE, NASH_PROFIT, MONOPOLY_PROFIT = 1.472927, 0.222927, 0.337490


def read_profit_gain(results):
    return np.array(results.read_final()["profit_gain", None])


def test_q_learners_reach_the_published_rows(hannan):
    """Each tolerance is three standard errors of 64 replicas: 3 sd / 8."""
    final = hannan.play_match("simulate", CALVANO, "--set=replicas=64").read_final()
    assert final["converged", None] == [1] * 64
    assert np.mean(final["profit_gain", None]) == pytest.approx(0.849, abs=3 * 0.112 / 8)
    lengths = np.minimum(final["cycle_length", None], 3)
    for length, share in [(1, 0.643), (2, 0.238), (3, 0.119)]:
        error = np.sqrt(share * (1 - share)) / 8
        assert np.mean(lengths == length) == pytest.approx(share, abs=3 * error)
    assert np.mean(final["rival_response", None]) == pytest.approx(-0.125, abs=3 * 0.05 / 8)
    assert np.mean(final["deviation_unprofitable", None]) == pytest.approx(0.93, abs=3 * 0.16 / 8)


@pytest.mark.parametrize(
    ("kind", "price", "tolerance"), [("bandit", 8.34, 0.3), ("vector", 2.1291, 1e-4)]
)
def test_q_learners_reach_the_two_prices_of_asker_et_al(hannan, kind, price, tolerance):
    """The bandit price has sampling error, so its tolerance is three steps of the grid."""
    results = hannan.play_match("simulate", ASKER, f"--set=feedback.kind={kind}")
    greedy = np.load(results.path / "state/0.npy")["policy"].astype(int)
    assert np.median(np.linspace(10, 0.01, 100)[greedy]) == pytest.approx(price, abs=tolerance)


@pytest.mark.parametrize("kind", ["bandit", "vector"])
def test_no_regret_pricers_stay_near_the_nash_price(hannan, kind):
    overrides = ["players=[{count: 2}]", f"feedback.kind={kind}", "rounds=200000", "replicas=16"]
    overrides += ["stop=null", "metrics=[]"]
    results = hannan.play_match(
        "simulate", CALVANO, *(f"--set={override}" for override in overrides)
    )
    assert abs(read_profit_gain(results).mean()) < 0.05


def test_profit_gain_is_the_mean_profit_between_nash_and_monopoly(hannan):
    results = hannan.play_match(
        "simulate", CALVANO, "--set=rounds=50", "--set=game.pricing.window=50"
    )
    final = results.read_final()
    profit = np.mean([final["payoff", 0], final["payoff", 1]], axis=0)
    expected = (profit - NASH_PROFIT) / (MONOPOLY_PROFIT - NASH_PROFIT)
    assert read_profit_gain(results) == pytest.approx(expected, abs=1e-4)


def test_gradient_pricers_on_an_interval_find_the_nash_price(hannan):
    game = {"pricing": {"qualities": [2, 2], "costs": [1, 1], "mu": 0.25}}
    final = hannan.play_match("simulate", {"game": game, "rounds": 1000, "seed": 7}).read_final()
    assert final["action[0]", 0] == pytest.approx([NASH_PRICE], abs=1e-5)
    assert ("regret", 0) not in final


def test_the_highest_value_bidder_learns_to_bid_about_the_second_value(hannan):
    final = hannan.play_match("simulate", AUCTION).read_final()
    assert np.mean(final["payoff", 0]) == pytest.approx(1 - 0.7, abs=0.05)  # A step of the grid.


@pytest.mark.parametrize(("price", "rank"), [("first", -1), ("second", -2)])
def test_the_highest_bidders_share_the_good_at_the_right_price(hannan, price, rank):
    overrides = [f"game.auction.price={price}", "rounds=1", "replicas=200"]
    final = hannan.play_match(
        "simulate", AUCTION, *(f"--set={override}" for override in overrides)
    ).read_final()
    bids = np.array(
        [sum(k / 20 * np.array(final[f"frequency[{k}]", i]) for k in range(21)) for i in range(3)]
    )
    wins = bids == bids.max(axis=0)
    assert wins.sum(axis=0).max() > 1
    expected = wins / wins.sum(axis=0) * ([[1], [0.7], [0.4]] - np.sort(bids, axis=0)[rank])
    assert np.array([final["payoff", i] for i in range(3)]) == pytest.approx(expected)
