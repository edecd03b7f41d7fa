"""Q-learning in a game whose context the actions move."""

import numpy as np
import pytest

import hannan as sdk

DEPLETED, FULL = 0, 1
CATCH = np.array([[0, 0.1], [1, 1.5]])  # By stock, for light and heavy fishing.


def make_fishery(replica_count):
    """Heavy fishing depletes the stock, and light fishing restores it."""
    stock = np.full(replica_count, FULL)

    def compute_payoffs(action):
        catch = CATCH[stock, action]
        stock[:] = np.where(action == 1, DEPLETED, FULL)
        return [catch]

    return sdk.Mechanism(
        compute_payoffs,
        [sdk.Finite(2)],
        vectors=None,
        contexts=[sdk.Context("stock", levels=[DEPLETED, FULL])],
        deal=lambda: [stock[:, None].astype(float)],
    )


def test_q_learning_finds_the_optimal_policy_of_a_fishery():
    learner = {"learning_rate": 0.5, "discount": 0.9, "exploration": {"scale": 1}}
    spec = {"game": make_fishery(2), "rounds": 3000, "replicas": 2, "seed": 1}
    state = sdk.simulate(spec | {"players": [{"learner": {"q_learning": learner}}]}).state(0)
    q = np.zeros((2, 2))
    for _ in range(1000):
        q = CATCH + 0.9 * q.max(axis=1)[[FULL, DEPLETED]]
    assert state["q"][0] == pytest.approx(q)
    assert (state["policy"] == 0).all()
