"""Each no-regret learner stays inside its bound, as docs/learners.md lists them."""

from math import e, log, sqrt

import numpy as np
import pytest

import hannan as sdk
from e2e.support import BINARY, Results

pytestmark = pytest.mark.statistical


def make_constant_schedule(scale):
    return {"scale": scale}


def compute_learner_bounds(k, t):
    """{name: (parameters, bound)} for k actions, t rounds and payoffs in [0, 1]."""
    exploration = sqrt(k * log(k) / ((e - 1) * t))
    diameter, gradient = sqrt(2), sqrt(k) / 2  # Along the simplex.
    step = diameter / gradient / sqrt(t)
    return {
        "hedge": ({"step": make_constant_schedule(sqrt(8 * log(k) / t))}, sqrt(t * log(k) / 2)),
        "ada_hedge": ({}, sqrt(t * log(k)) + 4 / 3 * log(k) + 2),
        "optimistic_hedge": (
            {"step": make_constant_schedule(sqrt(log(k) / t))},
            2 * sqrt(t * log(k)),
        ),
        "regret_matching_plus": ({}, sqrt(k * t)),
        "swap_hedge": ({}, 1.25 * sqrt(k * t * log(k))),
        "epsilon_hedge": (
            {
                "step": make_constant_schedule(exploration / k),
                "exploration": make_constant_schedule(exploration),
            },
            2.63 * sqrt(k * t * log(k)),
        ),
        # With probability 0.95.
        "exp3_ix": ({}, 4 * sqrt(k * t * log(k)) + (2 * sqrt(k * t / log(k)) + 1) * log(40)),
        "tsallis_inf": ({}, 2 * sqrt(k * t) + 10 * k * log(t) + 16),
        "adaptive_gradient": ({}, sqrt(2 * t) * diameter * gradient),
        # Measured: the proven bound is 3.8 times this.
        "anchored_gradient": ({}, sqrt(2 * t) * diameter * gradient),
        "mirror_descent": ({"step": make_constant_schedule(step)}, diameter * gradient * sqrt(t)),
        "optimistic_mirror_descent": (
            {"step": make_constant_schedule(step / 2)},
            2 * diameter * gradient * sqrt(t),
        ),
        # It has no proven bound, so it is tested against that of Tsallis-INF.
        "robust_bandit": ({}, 2 * sqrt(k * t) + 10 * k * log(t) + 16),
    }


LEARNER_NAMES = list(compute_learner_bounds(2, 1))
BANDIT_LEARNERS = {"epsilon_hedge", "exp3_ix", "tsallis_inf", "robust_bandit"}
# Against a rival that reacts, these bound only pseudo-regret: the best action is chosen after the
# mean over replicas is taken, not in each replica.
PSEUDO_REGRET_LEARNERS = {"epsilon_hedge", "tsallis_inf", "robust_bandit"}
SIMPLEX_LEARNERS = {
    "adaptive_gradient",
    "anchored_gradient",
    "mirror_descent",
    "optimistic_mirror_descent",
}


def make_seat(name, parameters):
    kind = "bandit" if name in BANDIT_LEARNERS else "vector"
    return {"learner": {name: parameters}, "feedback": {"kind": kind}, "hosted": True}


UNIFORM = make_seat("hedge", {"step": make_constant_schedule(1e-12)})


@pytest.mark.parametrize(
    "rival", [UNIFORM, make_seat("best_response", {})], ids=["random", "hostile"]
)
@pytest.mark.parametrize("name", LEARNER_NAMES)
def test_regret_is_inside_the_bound_in_a_non_square_game(hannan, name, rival):
    rounds = 20_000
    parameters, bound = compute_learner_bounds(5, rounds)[name]
    payoffs = np.array([[1, 0, 0.9], [0, 1, 0.8], [0.3, 0.3, 0], [0.1, 0, 0.2], [0, 0.2, 0.1]])
    # Uniform play would exceed the bound.
    assert rounds * (payoffs.mean(axis=1).max() - payoffs.mean()) > bound
    game = {"normal_form": {"payoffs": [payoffs.tolist(), (-payoffs).tolist()]}}
    spec = {"game": game | {"mixed": name in SIMPLEX_LEARNERS}, "rounds": rounds, "replicas": 16}
    spec |= {"players": [make_seat(name, parameters), rival], "metrics": ["swap_regret"]}
    if uses_pseudo_regret := name in PSEUDO_REGRET_LEARNERS and rival is not UNIFORM:
        spec["metrics"] = ["frequency"]
    final = hannan.play_match("simulate", spec | {"seed": 7, "report": False}).read_final()
    regret = np.mean(final["swap_regret" if name == "swap_hedge" else "regret", 0])
    if uses_pseudo_regret:
        rival_frequencies = [np.mean(final[f"frequency[{action}]", 1]) for action in range(3)]
        regret = rounds * ((payoffs @ rival_frequencies).max() - np.mean(final["payoff", 0]))
    print(name, regret / bound)
    assert regret <= bound


class Adversary:
    """An adaptive adversary for each seat, which sets a round's payoffs before seeing its actions.

    Only actions 0 and 1 ever pay. In even replicas, the one that the seat has used less pays 1. In
    odd ones, action 0 pays for a third of the match, and action 1 from then on.
    """

    def __init__(self, seats, actions, replicas, rounds):
        self.counts = np.zeros((seats, replicas, actions))
        self.unit_vectors = np.eye(actions)
        self.odd = np.arange(replicas) % 2 == 1
        self.round, self.switch_round = 0, rounds // 3
        self.regrets = np.zeros_like(self.counts)

    def compute_payoffs(self, *played):
        self.round += 1
        least_played = self.counts[..., :2].argmin(axis=2)
        self.vectors = self.unit_vectors[
            np.where(self.odd, int(self.round > self.switch_round), least_played)
        ]
        x = np.array(
            [self.unit_vectors[actions] if actions.ndim == 1 else actions for actions in played]
        )
        payoffs = (x * self.vectors).sum(axis=2)
        self.counts += x
        self.regrets += self.vectors - payoffs[..., None]
        return payoffs


def test_regret_is_inside_the_bound_against_a_scripted_adversary(monkeypatch):
    monkeypatch.setenv("HANNAN_BINARY", str(BINARY))
    actions, replicas, rounds = 3, 32, 4000
    entries = compute_learner_bounds(actions, rounds)
    seats = [make_seat(name, entries[name][0]) for name in LEARNER_NAMES] + [UNIFORM]
    sets = [
        (sdk.Simplex if name in SIMPLEX_LEARNERS else sdk.Finite)(actions) for name in LEARNER_NAMES
    ]
    adversary = Adversary(len(seats), actions, replicas, rounds)
    sets.append(sdk.Finite(actions))
    game = sdk.Mechanism(
        adversary.compute_payoffs,
        sets,
        vectors=lambda *_: adversary.vectors,
        concave=True,
        stateful=True,
    )
    spec = {"game": game, "players": seats, "rounds": rounds, "replicas": replicas, "seed": 7}
    results = sdk.run(spec | {"report": False, "journal": False})

    regrets = adversary.regrets.max(axis=2)
    reported = [
        values
        for (name, _), values in Results(results.path).read_final().items()
        if "regret" in name
    ]
    assert np.array(reported) == pytest.approx(regrets)
    adaptive_regrets = regrets[:, ::2].mean(axis=1)
    for i in map(LEARNER_NAMES.index, PSEUDO_REGRET_LEARNERS):
        adaptive_regrets[i] = adversary.regrets[i, ::2].mean(axis=0).max()
    worst = np.maximum(adaptive_regrets, regrets[:, 1::2].mean(axis=1))
    bound_ratios = {name: worst[i] / entries[name][1] for i, name in enumerate(LEARNER_NAMES)}
    print(bound_ratios)
    assert max(bound_ratios.values()) <= 1, bound_ratios
    assert worst[-1] > max(bound for _, bound in entries.values())  # Uniform exceeds every bound.
