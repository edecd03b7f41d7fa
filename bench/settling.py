"""examples/pricing/calvano.yaml to its end, beside a Numba program with the same stopping rule."""

import functools
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from bench import program
from bench.agreement import compare_regrets
from bench.contender import BenchError, Outcome
from bench.hannan import read_metric
from bench.options import Options
from bench.peers import numba_settling
from bench.table import format_number, format_table
from bench.workload import PRICING, SEED, compute_logit_profits

_SPEC = Path(__file__).resolve().parents[1] / "examples/pricing/calvano.yaml"
_REPLICAS_PER_SECOND = 4000  # Times --seconds, whose default gives the paper's 1,000.
_MIN_REPLICAS = 16
_NASH_PROFIT, _MONOPOLY_PROFIT = 0.222927, 0.337490


def _play_hannan(replicas: int, threads: int) -> Outcome:
    """As in `_play_peer`, the outcome's rows are the convergence rounds and the profit gains."""
    with tempfile.TemporaryDirectory(prefix="hannan-bench-") as directory:
        out = Path(directory, "out")
        options = f"--set=replicas={replicas}", "--set=report=false", f"-j{threads}"
        program.run_command(program.BINARY, "simulate", _SPEC, "--out", out, *options)
        values = [read_metric(out, name, replicas)[0] for name in ("converged_at", "profit_gain")]
        return Outcome(program.read_summary(out)["play_seconds"], np.array(values))


def _play_peer(replicas: int, threads: int) -> Outcome:
    settings = compute_logit_profits(PRICING.game), 0.15, 0.95, 4e-6, 100_000, 10_000_000
    loop = functools.partial(numba_settling.play_until_stable, *settings)
    rngs = np.random.Generator(np.random.SFC64(SEED)).spawn(replicas)
    loop(0, rngs[0])  # Compiles before the clock starts.
    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        rounds, profit = np.concatenate(list(pool.map(loop, [1] * replicas, rngs)), axis=1)
        seconds = time.perf_counter() - start
    gain = (profit - _NASH_PROFIT) / (_MONOPOLY_PROFIT - _NASH_PROFIT)
    return Outcome(seconds, np.array([rounds, gain]))


def generate_report(options: Options) -> Iterator[str]:
    replicas = max(_MIN_REPLICAS, round(_REPLICAS_PER_SECOND * options.seconds))
    rows, checks = [], []
    for threads in (1, 2):
        repeats = [
            [play(replicas, threads) for play in (_play_hannan, _play_peer)]
            for _ in range(options.repeats)
        ]
        sides = list(zip(*repeats, strict=True))
        hannan, peer = (statistics.median(outcome.seconds for outcome in side) for side in sides)
        checks.append(
            check := compare_regrets(np.array([outcome.regret for outcome in repeats[0]]))
        )
        times = [
            f"{format_number(seconds)} s ({format_number(1e9 * seconds / replicas / means[0])} ns)"
            for seconds, means in ((hannan, check.hannan_means), (peer, check.peer_means))
        ]
        gap = f"{check.standard_errors:.1f}"
        rows.append([str(threads), *times, f"{peer / hannan:.2f}x", gap])
    yield (
        f"{replicas:,} replicas of `{_SPEC.name}`: the median time of {options.repeats} matches "
        "(and per replica-round). The gap is the wider of those in the rounds to converge and in "
        "the profit gain, in standard errors."
    )
    yield format_table(["Threads", "Hannan", "Numba", "Ratio", "Gap"], rows)
    for check in checks:
        if not check.is_within_tolerance:
            raise BenchError(
                f"the means disagree: {check.hannan_means} from Hannan, "
                f"{check.peer_means} from Numba"
            )
