"""The user's game on a ring of players: as a `hannan.Group`, and in a plain NumPy script."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

import hannan
from bench.contender import Outcome
from bench.peers.numpy_players import Actions, HedgeScript, VectorFunction
from bench.player_workloads import ACTION_COUNT, PAYOFFS
from bench.workload import Floats, Workload, disable_curves

# Indexed [own action][ACTION_COUNT * left neighbour's action + right neighbour's action].
_TABLE = (PAYOFFS[:, :, None] + PAYOFFS[:, None, :]).reshape(ACTION_COUNT, -1)


def _encode_neighbours(actions: Actions) -> Actions:
    padded = np.concatenate([actions[:, -1:], actions, actions[:, :1]], axis=1)
    codes: Actions = ACTION_COUNT * padded[:, :-2] + padded[:, 2:]
    return codes


def _compute_vectors(actions: Actions) -> list[Floats]:
    return [_TABLE.take(_encode_neighbours(actions), axis=1).transpose(1, 2, 0)]


@dataclass(frozen=True)
class GroupMechanism:
    """Start-up is timed too."""

    name: str = "`hannan.simulate`, the user's `Group`"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        start = time.perf_counter()
        group = hannan.Group(hannan.Finite(ACTION_COUNT), workload.player_count)
        game = hannan.Mechanism.from_vectors(_compute_vectors, [group])
        spec = workload.build_spec(rounds, replicas) | disable_curves(rounds) | {"game": game}
        results = hannan.simulate(spec)
        return Outcome(time.perf_counter() - start, np.asarray(results["regret"]).T)


def _create_ring_game(workload: Workload, replicas: int, rng: Generator) -> VectorFunction:
    return lambda actions: _TABLE.take(_encode_neighbours(actions).ravel(), axis=1)


IN_HANNAN = GroupMechanism()
IN_NUMPY = HedgeScript("A NumPy script", _create_ring_game)
