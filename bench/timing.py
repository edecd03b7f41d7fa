"""Measures rates on a machine whose speed drifts."""

import logging
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bench.contender import Contender
from bench.workload import Workload

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Case:
    contender: Contender
    workload: Workload
    replicas: int

    def time_match(self, rounds: int) -> float:
        return self.contender.play(self.workload, rounds, self.replicas).seconds


@dataclass(frozen=True)
class Rate:
    """Replica-rounds per second over the repeats."""

    median: float
    slowest: float
    fastest: float


def measure_rates(cases: Iterable[Case], repeats: int, seconds: float) -> dict[Case, Rate]:
    """Times each distinct case `repeats` times, for about `seconds` each time.

    The cases are interleaved, so that a temporary slowdown of the machine affects them all.
    """
    _log.info("Choosing match lengths")
    rounds = {
        case: case.workload.rounds or calibrate_rounds(case.time_match, seconds, 64)
        for case in dict.fromkeys(cases)
    }
    samples: dict[Case, list[float]] = {case: [] for case in rounds}
    for repeat in range(repeats):
        _log.info("Timing, repeat %d of %d", repeat + 1, repeats)
        for case, count in rounds.items():
            samples[case].append(count * case.replicas / case.time_match(count))
    return {
        case: Rate(statistics.median(rates), min(rates), max(rates))
        for case, rates in samples.items()
    }


def calibrate_rounds(play: Callable[[int], float], seconds: float, rounds: int) -> int:
    """Returns the round count that lasts `seconds`, from a trial of at least half that time."""
    while (elapsed := play(rounds)) < seconds / 2:
        rounds = round(rounds * min(1000, 0.8 * seconds / elapsed))
    return max(1, round(rounds * seconds / elapsed))
