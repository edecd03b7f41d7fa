"""NumPy scripts for games of many Hedge players with vector feedback.

Arrays are indexed [action][column], where column = replica * players + player.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.contender import Outcome
from bench.player_workloads import ACTION_COUNT, PAYOFFS, STEP_POWER, GraphWorkload
from bench.workload import SEED, Floats, Workload

Actions = NDArray[np.int32]
# Takes the actions, [replica][player], and returns what each action would have paid each column.
VectorFunction = Callable[[Actions], Floats]


def _draw_actions(scores: Floats, weights: Floats, rng: Generator) -> Actions:
    """Overwrites `weights`, because allocating arrays of that size costs page faults."""
    np.exp(np.subtract(scores, scores.max(axis=0), out=weights), out=weights)
    for action in range(1, ACTION_COUNT):  # Faster than cumsum along a short axis.
        weights[action] += weights[action - 1]
    weights[-1] *= rng.random(weights.shape[1])
    actions: Actions = (weights[:-1] <= weights[-1]).sum(axis=0, dtype=np.int32)
    return actions


@dataclass(frozen=True)
class HedgeScript:
    name: str
    create_game: Callable[[Workload, int, Generator], VectorFunction]
    """Its second parameter is the number of replicas."""

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        rng = np.random.Generator(np.random.SFC64(SEED))
        compute_vectors = self.create_game(workload, replicas, rng)
        sigma = workload.sigma if "feedback" in workload.fields else 0
        column_count = replicas * workload.player_count
        columns = np.arange(column_count)
        scores, totals, scratch = np.zeros((3, ACTION_COUNT, column_count))
        realized = np.zeros(column_count)
        start = time.perf_counter()
        for round in range(1, rounds + 1):
            actions = _draw_actions(scores, scratch, rng)
            vectors = compute_vectors(actions.reshape(replicas, -1))
            totals += vectors
            realized += vectors.take(actions * column_count + columns)
            if sigma:
                rng.standard_normal(out=scratch)
                scratch *= sigma
                vectors += scratch
            vectors *= round**-STEP_POWER
            scores += vectors
        regret = (totals.max(axis=0) - realized).reshape(1, replicas, -1).mean(axis=2)
        return Outcome(time.perf_counter() - start, regret)


def _create_network_game(workload: Workload, replicas: int, rng: Generator) -> VectorFunction:
    """One sparse product counts the neighbours on every action, in one byte for each action."""
    assert isinstance(workload, GraphWorkload)
    adjacency = workload.adjacency
    assert adjacency.sum(axis=1).max() < 256

    def compute_vectors(actions: Actions) -> Floats:
        packed_counts = np.concatenate([adjacency @ row for row in 1 << 8 * actions])
        counts = packed_counts.view(np.uint8).reshape(-1, 4)[:, :ACTION_COUNT]
        vectors: Floats = PAYOFFS @ counts.T.astype(float, order="C")
        return vectors

    return compute_vectors


def _create_congestion_game(workload: Workload, replicas: int, rng: Generator) -> VectorFunction:
    """Players on the same route get the same vector, so it is computed once for each route."""
    costs, [group] = workload.game["costs"], workload.game["groups"]
    incidence = np.array([np.isin(range(len(costs)), route) for route in group["routes"]], float)
    powers = np.arange(max(map(len, costs)))
    coefficients = np.array([np.pad(cost, (0, len(powers) - len(cost))) for cost in costs])
    offsets = ACTION_COUNT * np.arange(replicas)[:, None]

    def compute_vectors(actions: Actions) -> Floats:
        indices = (actions + offsets).ravel()
        counts = np.bincount(indices, minlength=replicas * ACTION_COUNT).reshape(replicas, 1, -1)
        # [replica][current route][resource]: the load once a player on that route uses it too.
        loads = counts @ incidence + 1 - incidence
        resource_costs = (loads[..., None] ** powers * coefficients).sum(axis=-1)
        table = -incidence @ resource_costs.reshape(-1, len(costs)).T
        vectors: Floats = table.take(indices, axis=1)
        return vectors

    return compute_vectors


def _create_population_game(workload: Workload, replicas: int, rng: Generator) -> VectorFunction:
    """Shuffles each replica's players, and pairs neighbours in that order."""
    columns = np.arange(replicas * workload.player_count).reshape(replicas, -1)
    first, second = columns.ravel()[::2], columns.ravel()[1::2]
    partners = np.empty(columns.size, np.intp)

    def compute_vectors(actions: Actions) -> Floats:
        rng.permuted(columns, axis=1, out=columns)
        partners[first], partners[second] = second, first
        return PAYOFFS.take(actions.take(partners), axis=1)

    return compute_vectors


NETWORK_SCRIPT = HedgeScript("A NumPy and SciPy script", _create_network_game)
CONGESTION_SCRIPT = HedgeScript("A NumPy script", _create_congestion_game)
POPULATION_SCRIPT = HedgeScript("A NumPy script", _create_population_game)
