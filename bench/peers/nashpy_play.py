# mypy: disable-error-code="import-not-found,import-untyped"
"""Nashpy's fictitious play. Its regret is worked out after the clock stops."""

import time
from dataclasses import dataclass

import nashpy
import numpy as np

from bench.contender import Outcome
from bench.workload import SEED, Workload


@dataclass(frozen=True)
class Nashpy:
    name: str = "Nashpy"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        payoffs = workload.get_payoffs_by_player()
        game = nashpy.Game(payoffs[0], payoffs[1].T)
        np.random.seed(SEED)  # Nashpy breaks ties with the global generator.
        start = time.perf_counter()
        counts = [list(game.fictitious_play(rounds)) for _ in range(replicas)]
        seconds = time.perf_counter() - start
        played = np.diff(counts, axis=1)  # One-hot, [replica][round][player][action].
        vectors = np.einsum("pab,rtpb->rtpa", payoffs, played[:, :, ::-1])
        regret = vectors.sum(axis=1).max(axis=2) - (vectors * played).sum(axis=(1, 3))
        return Outcome(seconds, regret.T)
