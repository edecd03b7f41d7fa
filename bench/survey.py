"""Times many kinds of match with no peer, in one unit, so that outliers stand out."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

import hannan
from bench import program, survey_cases
from bench.contender import BenchError
from bench.options import Options
from bench.table import format_number, format_table
from bench.workload import Spec, Workload, disable_curves

_log = logging.getLogger(__name__)
_CELL_TIME_FRACTION = 0.15  # Of --seconds.
_REPLICAS = (1, 64, 4096)
_ODD_REPLICAS = (1, 3, 9, 37, 64, 1001, 4096)


class _ConstantAgent(hannan.Agent):
    """Always plays the same action, so that its cost is the package's."""

    def start(self, seat: hannan.Seat) -> None:
        match seat.actions:
            case hannan.Finite():
                self._action: ArrayLike = np.zeros(seat.replicas, np.int32)
            case hannan.Box():
                self._action = np.tile(seat.actions.lower, (seat.replicas, 1))
            case _:
                self._action = np.tile(np.eye(seat.actions.size)[0], (seat.replicas, 1))

    def see(self, context: ArrayLike) -> None:
        """A seat with a context requires an agent that overrides `see`."""

    def act(self, round: int) -> ArrayLike:
        return self._action


_RUNNERS: dict[str, Callable[[Path, Path], object]] = {
    "`simulate`": lambda path, out: program.run_command(
        program.BINARY, "simulate", path, "--out", out, "-j", "1"
    ),
    "`run`": lambda path, out: program.run_command(program.BINARY, "run", path, "--out", out),
    "`hannan.run`": lambda path, out: hannan.run(path, {0: _ConstantAgent()}, out=out),
    "`hannan.simulate`": lambda path, out: hannan.simulate(path, {0: _ConstantAgent()}, out=out),
}


class _Survey:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.errors: list[str] = []

    def measure_cell(self, name: str, fields: Spec, runner: str, replicas: int) -> str:
        if "mechanism" in fields["game"] and "simulate" in runner:
            return ""
        try:
            return format_number(
                self._measure_nanoseconds(Workload(name, fields), runner, replicas)
            )
        except (BenchError, hannan.HannanError) as error:
            self.errors.append(f"{name}, {runner}, {replicas} replicas: {error}")
            return "**failed**"

    def _measure_nanoseconds(self, workload: Workload, runner: str, replicas: int) -> float:
        """Lengthens the match until it lasts at least half of the time allowed."""
        rounds = max(20, 10_000 // replicas) if runner == "`simulate`" else 40
        while True:
            spec = disable_curves(rounds) | workload.build_spec(rounds, replicas)
            with program.create_match_paths(spec) as (path, out):
                _RUNNERS[runner](path, out)
                elapsed = program.read_play_seconds(out, rounds)
                players = sum(
                    seat.get("group_size", 1) for seat in program.read_summary(out)["players"]
                )
            if elapsed >= self._seconds / 2:
                return 1e9 * elapsed / (rounds * replicas * players)
            rounds = round(rounds * 1.3 * self._seconds / elapsed)


def generate_report(options: Options) -> Iterator[str]:
    survey = _Survey(_CELL_TIME_FRACTION * options.seconds)
    columns = [
        (runner, replicas)
        for runner in _RUNNERS
        for replicas in (_REPLICAS if options.full or runner == "`simulate`" else (64,))
    ]
    rows = []
    for name, fields in survey_cases.list_cases().items():
        _log.info("%s", name)
        rows.append([name, *(survey.measure_cell(name, fields, *column) for column in columns)])
    yield "Nanoseconds per player, round and replica. A column is a way to play, and its replicas."
    yield format_table(
        ["Match", *(f"{runner}, {replicas:,}" for runner, replicas in columns)], rows
    )
    rows = [
        [
            runner,
            *(survey.measure_cell("Plain", survey_cases.PLAIN, runner, n) for n in _ODD_REPLICAS),
        ]
        for runner in _RUNNERS
    ]
    yield format_table(["Plain match, by replicas", *(f"{n:,}" for n in _ODD_REPLICAS)], rows)
    if survey.errors:
        raise BenchError("\n".join(survey.errors))
