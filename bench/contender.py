"""The interface that Hannan and each peer implement for the benchmark driver."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

from bench.workload import Floats, Workload


class BenchError(Exception):
    """A contender could not play its match."""


@dataclass(frozen=True)
class Outcome:
    seconds: float
    """From the first round to the last: no start-up and no compilation."""

    regret: Floats | None = None
    """The workload's metric, [seat][replica]. None from a peer that plays no game."""


class Contender(Hashable, Protocol):
    """A way to play a workload. Equal contenders share their measurements."""

    @property
    def name(self) -> str: ...

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome: ...
