"""Times commands from start to exit."""

import functools
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from bench import program
from bench.contender import BenchError
from bench.options import Options
from bench.peers import gambit
from bench.program import BINARY, time_command
from bench.table import format_number, format_table
from bench.workload import KELLY, SEED, Spec, W, Workload, write_nfg_file

_REPLICAS = 64
_LARGE_GAMES: dict[str, Spec] = {
    "300 x 300": {"actions": [300, 300]},
    "1,000 x 1,000, zero-sum": {"actions": [1000, 1000], "kind": "zero_sum"},
}


def _time_match(subcommand: str, spec: Spec) -> float:
    with program.create_match_paths(spec) as (path, out):
        return time_command(BINARY, subcommand, path, "--out", out)


def _time_inspect(workload: Workload) -> float:
    with program.create_match_paths(workload.build_spec(100, 1)) as (path, _):
        return time_command(BINARY, "inspect", path)


def _time_large_inspect(game: Spec) -> float:
    with program.create_match_paths({"game": {"random": game | {"seed": SEED}}}) as (path, _):
        return time_command(BINARY, "inspect", path)


def _time_until_journal_grows(path: Path, out: Path, extra_seconds: float) -> float:
    """Returns the seconds until `run` appends to the journal. Stops it `extra_seconds` later."""
    journal = out / "journal.bin"

    def get_journal_size() -> int:
        return journal.stat().st_size if journal.exists() else 0

    target_size, start = get_journal_size() + 1024, time.perf_counter()
    with ExitStack() as stack:
        run = program.start_process(stack, BINARY, "run", path, "--out", out)
        while get_journal_size() < target_size:
            if run.poll() is not None:
                raise BenchError(f"`run` ended early:\n{run.communicate()[1]}")
            time.sleep(0.002)
        seconds = time.perf_counter() - start
        time.sleep(extra_seconds)
        run.terminate()
        run.communicate()
    return seconds


def _compare_load_time(seconds: float, python: str) -> list[str]:
    row = ["`simulate`, one round on a .nfg file of a million profiles", format_number(seconds)]
    peer_seconds = gambit.time_read(python, write_nfg_file(1000))
    if peer_seconds is None:
        return [*row, "not compared: pygambit is absent (see `--gambit-python`)"]
    prefix = "over " if peer_seconds >= gambit.TIMEOUT_SECONDS else ""
    duration, ratio = format_number(peer_seconds), format_number(peer_seconds / seconds)
    return [*row, f"pygambit: {prefix}{duration} s, {prefix}{ratio}x"]


def generate_report(options: Options) -> Iterator[str]:
    def measure_median(measure: Callable[..., float], *arguments: object) -> float:
        return statistics.median(measure(*arguments) for _ in range(options.repeats))

    def measure_row(name: str, measure: Callable[..., float], *arguments: object) -> list[str]:
        return [name, format_number(measure_median(measure, *arguments)), ""]

    short_spec = W.build_spec(100, 1) | {"report": True}
    rows = [
        measure_row("`run`, 100 rounds of W", _time_match, "run", short_spec),
        _compare_load_time(
            measure_median(_time_match, "simulate", Workload("", actions=1000).build_spec(1, 1)),
            options.gambit_python,
        ),
        measure_row("`simulate`, 100 rounds of W", _time_match, "simulate", short_spec),
        measure_row("`--version`", time_command, BINARY, "--version"),
        measure_row("`inspect`, 10 x 10", _time_inspect, W),
        measure_row("`inspect`, 101 x 101", _time_inspect, Workload("", actions=101)),
        *(
            measure_row(f"`inspect`, {name}", _time_large_inspect, game)
            for name, game in _LARGE_GAMES.items()
        ),
        measure_row("`inspect`, Kelly", _time_inspect, KELLY),
    ]
    with program.create_match_paths(W.build_spec(10**7, _REPLICAS)) as (path, out):
        _time_until_journal_grows(path, out, 4 * options.seconds)
        summary = program.read_summary(out)
        description = (
            f"{int(summary['rounds_played']):,} rounds of W with {_REPLICAS} replicas, "
            f"played in {format_number(summary['play_seconds'])} s"
        )
        time_hannan = functools.partial(time_command, BINARY)
        rows += [
            measure_row(f"`replay` of {description}", time_hannan, "replay", out),
            measure_row(
                "`report` on them", time_hannan, "report", out, "--out", path.with_name("page.html")
            ),
            measure_row(
                "Resuming after them, until play goes on", _time_until_journal_grows, path, out, 0
            ),
        ]
    yield format_table(["Command", "Seconds", "Beside"], rows)
