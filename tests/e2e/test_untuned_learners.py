"""The defaults and the barrier method at full size. `pytest -rP` prints docs/which-learner.md's
figures. None of the random instances was used to choose a default's constants."""

import functools
import math

import numpy as np
import pytest

from e2e.support import ROOT

pytestmark = pytest.mark.statistical
BANDIT = {"kind": "bandit"}
BARRIER_ERRORS = {10: 0.0121, 20: 0.0211, 50: 0.0670, 100: 0.209}  # Ba, Lin, Zhang and Zhou.
UNITS = [(1, 1), (1e-2, 1e3), (1e3, 1e-2)]  # Scale factors for (payoffs, actions).


def simulate_game(
    hannan, game, feedback, rounds, replicas, learner=None, players=0, **extra_fields
):
    spec = {"game": game, "feedback": feedback, "rounds": rounds, "replicas": replicas}
    spec |= {"seed": 7, "report": False, "metrics": ["standard"]} | extra_fields
    if learner:
        spec["players"] = [{"count": players, "learner": learner}]
    return hannan.play_match("simulate", spec)


def read_final_values(results, metric):
    return np.array(results.read_final()[metric, None])


def make_noisy_feedback(sigma):
    return BANDIT | ({"noise": {"gaussian": {"sigma": sigma}}} if sigma else {})


def make_cournot(slope, costs, capacity, payoff=1, action=1):
    price = payoff / action
    market = {"intercept": 10 * price, "slope": slope * price / action}
    market["costs"] = [cost * price for cost in costs]
    return {"cournot": market | {"capacities": [capacity * action] * len(costs)}}


def compute_ba_error(hannan, firms, replicas, learner=None, payoff=1, action=1):
    """Ba et al.'s |x - x*| / (1 + |x*|). Every firm is at capacity: 10 - 0.05 * 101 > 1."""
    costs = np.random.default_rng([2024, firms]).random(firms)
    game = make_cournot(0.05, costs, 1, payoff, action)
    results = simulate_game(hannan, game, BANDIT, 18_000, replicas, learner, firms)
    return (
        np.sqrt(read_final_values(results, "distance_sq")).mean() / action / (1 + math.sqrt(firms))
    )


@pytest.mark.parametrize("firms", BARRIER_ERRORS)
def test_the_bandit_default_beats_every_published_cournot_error(hannan, firms):
    errors = [compute_ba_error(hannan, firms, 8, None, *units) for units in UNITS]
    print(errors)
    assert max(errors) <= 0.006


@pytest.mark.parametrize(("firms", "published"), BARRIER_ERRORS.items())
def test_the_barrier_method_has_its_published_errors(hannan, firms, published):
    step = {"scale": 1 / (2 * firms), "power": 0.5}
    barrier = {"barrier": {"step": step, "beta": 0.05, "start": [0.2]}}
    error = compute_ba_error(hannan, firms, 32 if firms < 50 else 8, barrier)
    print(error)
    assert error == pytest.approx(published, rel=0.25)


@pytest.mark.parametrize(("sigma", "target"), [(0, 0.005), (0.1, 0.005), (1, 0.05)])
def test_the_bandit_default_finds_an_interior_equilibrium(hannan, sigma, target):
    def compute_distance(costs, payoff, action):
        game = make_cournot(1, costs, 4, payoff, action)
        results = simulate_game(
            hannan, game, make_noisy_feedback(sigma * payoff), 100_000, 64 if sigma else 16
        )
        return read_final_values(results, "distance_sq").mean() / action**2

    rng = np.random.default_rng(2025)
    costs = [np.linspace(1, 2, 5), rng.uniform(1, 2, 5), rng.uniform(1, 2, 5)]
    distances = [
        compute_distance(firm_costs, *units) for firm_costs, units in zip(costs, UNITS, strict=True)
    ]
    print(distances)
    assert max(distances) <= target


def make_kelly(bidders, resources, budget, unit=1):
    """Bids and payoffs are both money, so they have one unit."""
    rng = np.random.default_rng([2026, bidders, resources])
    auction = {
        "gains": unit * rng.uniform(2, 5, bidders),
        "budgets": unit * budget * rng.uniform(0.7, 1.3, bidders),
        "quantities": rng.uniform(1, 2, resources),
        "barriers": unit * rng.uniform(0.3, 1, resources),
    }
    return {"kelly": {name: values.tolist() for name, values in auction.items()}}


def find_local_minimum(cost):
    """Returns a local minimum of `cost` on the integer lattice, by descent from the origin."""
    cost, current = functools.cache(cost), (0, 0)
    while True:
        moves = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1)]
        best = min(
            ((current[0] + i, current[1] + j) for i, j in moves), key=lambda point: cost(*point)
        )
        if best == current:
            return cost(*current)
        current = best


@pytest.mark.parametrize(("bidders", "resources", "budget"), [(4, 3, 0.8), (3, 2, 6)])
def test_the_bandit_default_beats_tuned_mirror_descent_at_auction(
    hannan, bidders, resources, budget
):
    rounds = 20_000

    def compute_distance(learner=None, unit=1):
        game = make_kelly(bidders, resources, budget, unit)
        results = simulate_game(hannan, game, BANDIT, rounds, 8, learner, bidders)
        return read_final_values(results, "distance_sq").mean() / unit**2

    def evaluate_mirror_descent(p, q, i, j):
        """i and j set the step and the radius of the last round."""
        inradius = budget / (resources + math.sqrt(resources))
        step = {"scale": 2e-5 * budget * 2**i * rounds**p, "power": p}
        radius = {"scale": 0.3 * inradius * 1.5**j * rounds**q, "power": q}
        return compute_distance({"mirror_descent": {"step": step, "radius": radius}})

    powers = [(1, 1 / 3), (0.75, 0.25)]
    tuned = min(
        find_local_minimum(functools.partial(evaluate_mirror_descent, *pair)) for pair in powers
    )
    default_distances = [compute_distance(unit=unit) for unit in (1, 1e-2, 1e3)]
    print(default_distances, tuned)
    assert max(default_distances) < tuned


@pytest.mark.parametrize("kind", ["vector", "bandit"])
@pytest.mark.parametrize("actions", ["finite", "continuous"])
def test_the_defaults_converge_on_delayed_and_lost_feedback(hannan, actions, kind):
    """The finite game is 3 x 5 and zero-sum, so its metric is the gap of the average play."""
    game, metric = {
        "finite": ({"random": {"actions": [3, 5], "kind": "zero_sum", "seed": 3}}, "cce_gap_avg"),
        "continuous": (make_cournot(1, np.linspace(1, 2, 5), 4), "distance_sq"),
    }[actions]
    feedback = {"kind": kind, "delay": {"max": 50}, "loss": 0.2}
    results = simulate_game(hannan, game, feedback, 100_000, 16, metrics=["cce_gap"])
    rows = [row for row in results.read_rows("metrics.csv") if row["metric"] == metric]
    error = {int(row["round"]): float(row["mean"]) for row in rows}
    print(error[1000], error[100_000])
    assert error[100_000] <= min(error[1000] / 5, {"finite": 0.01, "continuous": 0.005}[actions])


@pytest.mark.parametrize("name", ["interior", "late_feedback"])
def test_the_examples_play_the_same_over_the_network(hannan, name):
    arguments = ROOT / f"examples/untuned/{name}.yaml", "--set=rounds=100"
    assert (
        hannan.play_match("run", *arguments).read_bytes()
        == hannan.play_match("simulate", *arguments).read_bytes()
    )
