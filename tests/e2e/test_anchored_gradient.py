"""The default gradient learner meets its targets. It and M2WU follow their documented rules."""

from itertools import count

import numpy as np
import pytest

import hannan as sdk
from e2e.support import BINARY

BIASED_RPS = np.array([[0, -1, 3], [1, 0, -1], [-3, 1, 0]])


@pytest.fixture(autouse=True)
def binary_environment(monkeypatch):
    monkeypatch.setenv("HANNAN_BINARY", str(BINARY))


def make_zero_sum_spec(payoffs, **extra_fields):
    game = {"normal_form": {"payoffs": [payoffs.tolist(), (-payoffs).tolist()]}, "mixed": True}
    return {"game": game, "seed": 7, "report": False} | extra_fields


def play_on_intervals(gradients, box, players, rounds):
    """Runs the default learner on exact gradients, and returns every round's actions."""
    played = []

    def compute_payoffs(*actions):
        played.append(np.ravel(actions))
        return [0 * action for action in actions]

    def compute_vectors(*_):
        return gradients(len(played), played[-1])[:, None, None]

    game = sdk.Mechanism(compute_payoffs, [box] * players, vectors=compute_vectors, stateful=True)
    spec = {"game": game, "feedback": {"kind": "vector"}, "rounds": rounds, "replicas": 1}
    sdk.simulate(spec | {"seed": 7, "report": False})
    return np.array(played)


def test_a_huge_gradient_does_not_stall_a_contest():
    """Each of n players is paid 10 x / sum(x) - x, so in equilibrium x = 10 (n - 1) / n^2."""
    efforts = play_on_intervals(
        lambda _, x: 10 * (x.sum() - x) / x.sum() ** 2 - 1, sdk.Box(1e-6, 10), 5, 5000
    )
    assert efforts.min() == 1e-6
    assert efforts[-1] == pytest.approx([1.6] * 5, rel=1e-6)


@pytest.mark.statistical
def test_play_converges_in_noisy_zero_sum_games(hannan):
    games = [BIASED_RPS] + [np.random.default_rng(k).normal(size=(k, k)) for k in (10, 25)]
    feedback = {"kind": "vector", "noise": {"gaussian": {"sigma": 0.1}}}
    gaps = []
    for payoffs in games:
        spec = make_zero_sum_spec(payoffs, feedback=feedback, rounds=100_000, replicas=16)
        gaps.append(np.mean(hannan.play_match("simulate", spec).read_final()["nash_gap", None]))
    print(gaps)
    assert max(gaps) <= 0.02
    assert np.prod(gaps) ** (1 / 3) <= 0.0085


def project_onto_simplex(x):
    return np.maximum(x - np.max((np.cumsum(np.sort(x)[::-1]) - 1) / np.arange(1, x.size + 1)), 0)


def run_reference_anchored_gradient(x, diameter, project, support):
    """A generator that yields actions and receives gradients, like `run_reference_m2wu`."""
    anchor, last, total = x, 0, 0
    max_norm = changes = squared_changes = total_payoff = squares = 0
    uses_fallback = False
    while True:
        v = yield x
        total, total_payoff, squares = total + v, total_payoff + v @ x, squares + v @ v
        uses_fallback |= support(total) - total_payoff > 4 * diameter * squares**0.5
        if uses_fallback:
            x = project(x + diameter * v / (2 * squares) ** 0.5)
            continue
        g = v * min(1, 2 * max_norm / np.linalg.norm(v)) if max_norm else v
        max_norm = max(max_norm, np.linalg.norm(g))
        change, last = np.linalg.norm(g - last), g
        changes, squared_changes = changes + change, squared_changes + change**2
        n = changes**2 / squared_changes
        h, anchor_weight = 3 / (n + 5), 4 / (1 + (200 / n) ** 2)
        direction = diameter * g * changes / squared_changes - anchor_weight * (x - anchor)
        x, anchor = project(x + h * direction), anchor + 2 * h * (x - anchor)


def run_reference_m2wu(x, scale, power, mutation, refresh_every):
    reference = x
    for t in count(1):
        v = yield x
        x = x * np.exp(scale / t**power * (v + mutation * (reference - x) / x))
        x /= x.sum()
        if refresh_every and t % refresh_every == 0:
            reference = x


@pytest.mark.parametrize(
    ("learner", "rule"),
    [
        (
            {"anchored_gradient": {}},
            lambda x: run_reference_anchored_gradient(x, 2**0.5, project_onto_simplex, max),
        ),
        ({"m2wu": {}}, lambda x: run_reference_m2wu(x, 0.1, 0.75, 0.1, 0)),
        (
            {"m2wu": {"step": {"scale": 0.05}, "mutation": 0.3, "refresh_every": 40}},
            lambda x: run_reference_m2wu(x, 0.05, 0, 0.3, 40),
        ),
    ],
)
def test_self_play_follows_the_rule(learner, rule):
    spec = make_zero_sum_spec(
        BIASED_RPS, players=[{"count": 2, "learner": learner}], trace=["action"]
    )
    results = sdk.simulate(spec | {"rounds": 300, "replicas": 1, "record_every": 1})
    played = [results.trace("action", player).reshape(300, 3) for player in (0, 1)]
    for own, vectors in zip(
        played, (played[1] @ BIASED_RPS.T, -played[0] @ BIASED_RPS), strict=True
    ):
        model = rule(np.full(3, 1 / 3))
        expected = [next(model)] + [model.send(v - v.mean()) for v in vectors[:-1]]
        assert own == pytest.approx(np.array(expected), abs=1e-9)


def test_regret_stays_inside_the_proven_bound_after_the_step_has_decayed():
    """Alternating gradients shrink the step size. A small constant gradient then follows."""
    t = np.arange(1, 8001)
    slopes = np.where(t <= 1000, (-1.0) ** t, 0.1)
    played = play_on_intervals(
        lambda round_number, _: slopes[[round_number - 1]], sdk.Box(0, 1), 1, t.size
    )[:, 0]
    model = run_reference_anchored_gradient(
        np.array([0.5]), 1, lambda x: x.clip(0, 1), lambda v: max(v[0], 0)
    )
    expected = [next(model)] + [model.send(v) for v in slopes[:-1, None]]
    assert played == pytest.approx(np.ravel(expected), abs=1e-9)
    regrets = np.maximum(slopes.cumsum(), 0) - (slopes * played).cumsum()
    assert 4 < max(regrets / np.sqrt((slopes**2).cumsum())) <= 4 + 2**0.5


@pytest.mark.parametrize("field", ["mutation", "refresh_every"])
def test_m2wu_refuses_a_negative_parameter(hannan, field):
    players = [{"count": 2, "learner": {"m2wu": {field: -1}}}]
    hannan.start_match(
        "simulate", make_zero_sum_spec(BIASED_RPS, players=players, rounds=1)
    ).expect_failure(field, "must")
