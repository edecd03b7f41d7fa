"""Checks that a peer computes the same result as Hannan: their mean regrets must agree."""

import functools
from dataclasses import dataclass

import numpy as np

from bench.contender import Contender
from bench.workload import Floats, Workload

MAX_STANDARD_ERRORS = 4.0
# A deterministic match has no variance over replicas, but the means may differ by rounding.
MIN_STANDARD_ERROR = 1e-9


@dataclass(frozen=True)
class Agreement:
    hannan_means: Floats
    peer_means: Floats
    standard_errors: float
    """The difference between the means in standard errors, maximized over the players."""

    @property
    def is_within_tolerance(self) -> bool:
        return self.standard_errors <= MAX_STANDARD_ERRORS


def check_agreement(hannan: Contender, peer: Contender, workload: Workload) -> Agreement | None:
    """A two-sample z-test of each player's regret. None if the peer plays no game."""
    if (peer_regret := _measure_regret(peer, workload)) is None:
        return None
    return compare_regrets(np.array([_measure_regret(hannan, workload), peer_regret]))


def compare_regrets(regrets: Floats) -> Agreement:
    """`regrets` is indexed [side][player][replica], with Hannan as side 0."""
    hannan_means, peer_means = regrets.mean(axis=2)
    variance = regrets.var(axis=2, ddof=1).sum(axis=0) / regrets.shape[2]
    error = np.maximum(np.sqrt(variance), MIN_STANDARD_ERROR)
    return Agreement(
        hannan_means, peer_means, float(np.max(np.abs(hannan_means - peer_means) / error))
    )


@functools.cache
def _measure_regret(contender: Contender, workload: Workload) -> Floats | None:
    return contender.play(workload, *workload.check_size).regret
