"""Measures the journal's overhead. It is a few percent, so matches are timed in on/off pairs."""

import statistics
from collections.abc import Iterator

from bench import timing
from bench.hannan import Hannan
from bench.options import Options
from bench.table import format_table
from bench.workload import W

_PAIRS_PER_REPEAT = 8


def _measure_row(replicas: int, options: Options) -> list[str]:
    on, off = (
        timing.Case(Hannan("run", ("--set", f"journal={value}")), W, replicas)
        for value in ("true", "false")
    )
    rounds = timing.calibrate_rounds(on.time_match, options.seconds, 64)
    overheads = []
    for pair in range(_PAIRS_PER_REPEAT * options.repeats):
        seconds = {case: case.time_match(rounds) for case in ((on, off), (off, on))[pair % 2]}
        overheads.append(100 * (seconds[on] - seconds[off]) / seconds[off])
    mean, error = statistics.mean(overheads), statistics.stdev(overheads) / len(overheads) ** 0.5
    return [f"{replicas:,}", str(len(overheads)), f"{mean:.1f}% ± {error:.1f}"]


def generate_report(options: Options) -> Iterator[str]:
    header = ["Replicas of W", "Pairs of matches", "Extra time (mean ± standard error)"]
    yield format_table(header, [_measure_row(replicas, options) for replicas in (1, 1024)])
