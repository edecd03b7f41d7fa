"""Time and peak memory of a network game as its players grow tenfold, on one thread and two."""

import statistics
from collections.abc import Iterator

from bench.options import Options
from bench.player_workloads import ACTION_COUNT, GRAPH, MEAN_DEGREE, make_network_match
from bench.scaling import measure_time_and_memory
from bench.table import format_number, format_table
from bench.workload import SEED, Spec, Workload

_PLAYER_COUNTS = (10_000, 100_000, 1_000_000)
_HEADER = (
    "Players",
    "Time per round",
    "Ratio to the row above",
    "Peak memory",
    "Per player and action",
    "With two threads",
    "Speed-up",
)


def _build_spec(player_count: int) -> Spec:
    graph = {"erdos_renyi": {"size": player_count, "mean_degree": MEAN_DEGREE, "seed": SEED}}
    return Workload("Graph", make_network_match(player_count, graph)).build_spec(GRAPH.rounds, 1)


def generate_report(options: Options) -> Iterator[str]:
    cases = [(player_count, threads) for player_count in _PLAYER_COUNTS for threads in (1, 2)]
    repeats = [
        {case: measure_time_and_memory(_build_spec(case[0]), case[1]) for case in cases}
        for _ in range(options.repeats)
    ]
    milliseconds, megabytes = (
        {case: scale * statistics.median(repeat[case][i] for repeat in repeats) for case in cases}
        for i, scale in enumerate((1000 / GRAPH.rounds, 1))
    )
    rows = []
    for player_count in _PLAYER_COUNTS:
        one_thread, two_threads = milliseconds[player_count, 1], milliseconds[player_count, 2]
        previous, peak = milliseconds.get((player_count // 10, 1)), megabytes[player_count, 1]
        rows.append(
            [
                f"{player_count:,}",
                f"{format_number(one_thread)} ms",
                f"{one_thread / previous:.1f}x" if previous else "",
                f"{format_number(peak)} MB",
                f"{format_number(1e6 * peak / (player_count * ACTION_COUNT))} bytes",
                f"{format_number(two_threads)} ms",
                f"{one_thread / two_threads:.2f}x",
            ]
        )
    yield (
        f"One replica on a random graph: the median of {options.repeats} matches of "
        f"{GRAPH.rounds} rounds. The memory is that of the whole process, with one thread."
    )
    yield format_table(_HEADER, rows)
