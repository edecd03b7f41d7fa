"""Time and peak memory at ten times the rounds, replicas or players."""

import statistics
from collections.abc import Callable, Iterator

from bench import program, timing
from bench.options import Options
from bench.table import format_number, format_table
from bench.workload import BANDIT, Spec, W, Workload, disable_curves, make_cournot_game


def _create_oligopoly(firms: int) -> Workload:
    return Workload("Cournot", make_cournot_game(firms) | BANDIT)


# The scaled quantity, and a function from (rounds, factor) to a spec.
_CASES: list[tuple[str, Callable[[int, int], Spec]]] = [
    ("Rounds of W, 257 replicas", lambda rounds, n: W.build_spec(rounds * n, 257)),
    ("Replicas of W, from 2,003", lambda rounds, n: W.build_spec(rounds, 2003 * n)),
    # More than 50 firms form a group, so both sizes run the same code.
    ("Cournot firms, from 53", lambda rounds, n: _create_oligopoly(53 * n).build_spec(rounds, 257)),
]


def measure_time_and_memory(spec: Spec, threads: int = 1) -> tuple[float, float]:
    """Returns seconds and peak megabytes. Uses `time`, as a child inherits this process's peak."""
    with program.create_match_paths(spec | disable_curves(spec["rounds"])) as (path, out):
        peak = path.with_name("peak")
        simulate = (program.BINARY, "simulate", path, "--out", out, "-j", str(threads))
        program.run_command("time", "--format=%M", "--output", peak, *simulate)
        return program.read_play_seconds(out, spec["rounds"]), int(peak.read_text()) * 1024 / 1e6


def _measure_rows(
    name: str, spec: Callable[[int, int], Spec], options: Options
) -> Iterator[list[str]]:
    rounds = timing.calibrate_rounds(
        lambda n: measure_time_and_memory(spec(n, 1))[0], options.seconds / 3, 64
    )
    samples = [
        [measure_time_and_memory(spec(rounds, n)) for n in (1, 10)] for _ in range(options.repeats)
    ]
    for index, unit in enumerate(("s", "MB")):
        small, large = (statistics.median(pair[side][index] for pair in samples) for side in (0, 1))
        sizes = [f"{format_number(value)} {unit}" for value in (small, large)]
        yield [name, *sizes, f"{large / small:.2f}x"]


def generate_report(options: Options) -> Iterator[str]:
    rows = [row for case in _CASES for row in _measure_rows(*case, options)]
    yield format_table(["What grows", "Before", "At ten times", "Ratio"], rows)
