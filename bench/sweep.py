"""What a sweep of 1,000 cells spends outside its matches, and what a second core gains."""

import json
import os
import statistics
from collections.abc import Iterator

from bench import program
from bench.contender import BenchError
from bench.options import Options
from bench.table import format_number, format_table
from bench.workload import HEDGE, Workload

_CELLS, _REPLICAS = 1000, 64
# Multiplied by --seconds, whose default gives the cells of examples/sweep.yaml.
_ROUNDS_PER_SECOND = 8000
_AXES = {
    "feedback.noise.gaussian.sigma": {"from": 0.1, "to": 10, "count": 25, "log": True},
    "players[0].learner.hedge.step.scale": {"from": 0.01, "to": 100, "count": 40, "log": True},
}
_SWEEP = Workload("Sweep", HEDGE | {"game": {"random": {"actions": [5, 5]}}, "sweep": _AXES})


def _play(rounds: int, cores: int) -> tuple[float, float]:
    """Returns the seconds, and the share of the cores' time that no match took."""
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    with program.create_match_paths(_SWEEP.build_spec(rounds, _REPLICAS)) as (path, out):
        sweep = (program.BINARY, "sweep", path, "--out", out, "-j", str(cores), "--quiet")
        seconds = program.time_command("taskset", "--cpu-list", cpus, *sweep)
        entries = map(json.loads, (out / "ledger.jsonl").read_text().splitlines())
        cells = [entry["seconds"] for entry in entries if "seconds" in entry]
    if len(cells) != _CELLS:
        raise BenchError(f"the sweep played {len(cells)} of {_CELLS} cells")
    return seconds, 1 - sum(cells) / (cores * seconds)


def generate_report(options: Options) -> Iterator[str]:
    rounds = max(1, round(_ROUNDS_PER_SECOND * options.seconds))
    repeats = [{cores: _play(rounds, cores) for cores in (1, 2)} for _ in range(options.repeats)]
    results = {
        cores: statistics.median_low(repeat[cores] for repeat in repeats) for cores in (1, 2)
    }
    rows = [
        [str(cores), f"{format_number(seconds)} s", f"{share:.1%}"]
        for cores, (seconds, share) in results.items()
    ]
    speedup = results[1][0] / results[2][0]
    rows.append(["1 to 2", f"{speedup:.2f}x", ""])
    yield f"{_CELLS:,} cells, each of {rounds:,} rounds and {_REPLICAS} replicas."
    yield format_table(["Cores", "Time", "Outside the matches"], rows)
