"""Published road networks to a given relative gap, beside AequilibraE's biconjugate Frank-Wolfe."""

import csv
import logging
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bench import program, tntp
from bench.contender import BenchError
from bench.hannan import read_metric
from bench.options import Options
from bench.peers import aequilibrae_assignment
from bench.table import format_number, format_table
from bench.workload import Spec, Workload, disable_curves

_log = logging.getLogger(__name__)

DEFAULT_NETWORKS = ("Barcelona", "ChicagoSketch", "SiouxFalls")
# The published solution uses these factors, which the network file omits.
_FACTORS = {"ChicagoSketch": {"toll_factor": 0.02, "distance_factor": 0.04}}
_RELATIVE_GAP = 1e-4
_TRIAL_ROUNDS = (200, 1000, 5000)
_HEADER = ("Network", "Players", "Hannan", "Its rounds", "AequilibraE", "Ratio", "Difference")


@dataclass(frozen=True)
class _HannanResult:
    seconds: float
    play_seconds: float
    beckmann_potential: float


def _build_spec(routing: Spec, rounds: int) -> Spec:
    return Workload("Roads", {"game": {"routing": routing}}).build_spec(rounds, 1)


def _find_round_count(routing: Spec) -> int:
    """Returns the first recorded round whose `relative_gap` is at most _RELATIVE_GAP."""
    for rounds in _TRIAL_ROUNDS:
        spec = _build_spec(routing, rounds) | {"metrics": ["standard"]}
        with program.create_match_paths(spec) as (path, out):
            program.run_command(program.BINARY, "simulate", path, "--out", out)
            rows = csv.DictReader((out / "metrics.csv").read_text().splitlines())
            gaps = {
                int(r["round"]): float(r["mean"]) for r in rows if r["metric"] == "relative_gap"
            }
        if converged := [round for round, gap in gaps.items() if gap <= _RELATIVE_GAP]:
            return min(converged)
    raise BenchError(f"Hannan's relative_gap is {gaps[rounds]:.3g} after {rounds:,} rounds")


def _time_file_reading(routing: Spec) -> float:
    """Times a command that is refused after it has read the files, and before the route search."""
    spec = _build_spec(routing | {"search_passes": 0}, 1)
    with program.create_match_paths(spec) as (path, out), ExitStack() as stack:
        start = time.perf_counter()
        process = program.start_process(stack, program.BINARY, "simulate", path, "--out", out)
        stderr = process.communicate()[1]
        seconds = time.perf_counter() - start
    if "search_passes" not in stderr:
        raise BenchError(f"expected Hannan to refuse search_passes 0, but it printed:\n{stderr}")
    return seconds


def _play_hannan(routing: Spec, rounds: int) -> _HannanResult:
    spec = _build_spec(routing, rounds) | disable_curves(rounds)
    with program.create_match_paths(spec) as (path, out):
        seconds = program.time_command(program.BINARY, "simulate", path, "--out", out, "-j", "1")
        gap, potential = (read_metric(out, name, 1)[0, 0] for name in ("relative_gap", "beckmann"))
        play_seconds = program.read_play_seconds(out, rounds)
    if not gap <= _RELATIVE_GAP:
        raise BenchError(f"Hannan's relative_gap is {gap:.3g} in a timed match of {rounds} rounds")
    return _HannanResult(seconds - _time_file_reading(routing), play_seconds, potential)


def _measure_row(directory: Path, name: str, repeats: int) -> list[str]:
    network_path, trips_path = (directory / f"{name}_{kind}.tntp" for kind in ("net", "trips"))
    factors = _FACTORS.get(name, {})
    routing = {"network": str(network_path), "trips": str(trips_path)} | factors
    rounds = _find_round_count(routing)  # Hannan refuses a malformed file before the peer reads it.
    network = tntp.read_network(network_path, trips_path, factors)
    results, assignments = [], []
    for _ in range(repeats):
        results.append(_play_hannan(routing, rounds))
        assignments.append(aequilibrae_assignment.assign_traffic(network, _RELATIVE_GAP))
    flows, potential = assignments[0].flows, results[0].beckmann_potential
    peer_potential = network.compute_beckmann_potential(flows)
    # By convexity, each potential exceeds the minimum by at most the gap times the total time.
    if not abs(potential - peer_potential) <= _RELATIVE_GAP * network.compute_total_time(flows):
        raise BenchError(
            f"the Beckmann potentials disagree: {potential} from Hannan, "
            f"{peer_potential} from AequilibraE"
        )
    seconds = statistics.median(result.seconds for result in results)
    play_seconds = statistics.median(result.play_seconds for result in results)
    peer_seconds = statistics.median(assignment.seconds for assignment in assignments)
    return [
        name,
        f"{(network.demand > 0).sum():,}",
        f"{format_number(seconds)} s",
        f"{rounds:,} in {format_number(play_seconds)} s",
        f"{format_number(peer_seconds)} s ({assignments[0].iterations:,} iterations)",
        f"{peer_seconds / seconds:.2f}x",
        f"{potential / peer_potential - 1:+.4%}",
    ]


def generate_report(options: Options) -> Iterator[str]:
    if options.tntp_directory is None:
        if options.road_networks:
            raise BenchError("--road-network requires --tntp-directory or HANNAN_TEST_DATA")
        yield "No road network was timed: give `--tntp-directory` or set `HANNAN_TEST_DATA`."
        return
    directory = options.tntp_directory.resolve()
    names = options.road_networks or [
        name for name in DEFAULT_NETWORKS if (directory / f"{name}_net.tntp").exists()
    ]
    if not names:
        raise BenchError(
            f"{directory} has no NAME_net.tntp for any of {', '.join(DEFAULT_NETWORKS)}; "
            "name another network with --road-network"
        )
    rows, errors = [], []
    for name in names:
        _log.info("%s", name)
        try:
            rows.append(_measure_row(directory, name, options.repeats))
        except BenchError as error:
            errors.append(f"{name}: {error}")
    yield (
        f"The time to a relative gap of {_RELATIVE_GAP:g} on one thread: the median of "
        f"{options.repeats} runs, without starting the program and reading the files. Hannan's "
        "time includes the route search and writing the results, and an untimed match finds its "
        "number of rounds. AequilibraE's includes preparing its graph and testing the gap. The "
        "difference is that of Hannan's Beckmann potential from AequilibraE's."
    )
    yield format_table(_HEADER, rows)
    if errors:
        raise BenchError("\n".join(errors))
