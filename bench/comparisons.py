"""The comparisons of Hannan with its peers, as ratios of rates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench import agreement, timing
from bench import workload as w
from bench.contender import BenchError, Contender
from bench.episodes import HandWrittenEpisodes, HannanEpisodes
from bench.hannan import Hannan, HannanServer, JsonLinesAgents, LastRoundOnly, PythonAgents
from bench.options import Options
from bench.peers.dm_env import DmEnvRpc
from bench.peers.echo import Echo
from bench.peers.jax_scan import JaxScan
from bench.peers.nashpy_play import Nashpy
from bench.peers.numba_loop import NumbaLoop
from bench.peers.open_spiel_play import OpenSpiel
from bench.table import format_number, format_table
from bench.timing import Case, Rate
from bench.user_game import CONTEST, IN_HANNAN, IN_NUMPY, SHORT_CONTEST
from bench.user_learner import NumpyScript, UserLearners


@dataclass(frozen=True)
class Comparison:
    workload: w.Workload
    replicas: int
    hannan: Contender
    peer: Contender

    @property
    def cases(self) -> list[Case]:
        return [
            Case(contender, self.workload, self.replicas) for contender in (self.hannan, self.peer)
        ]


_RUN = Hannan("run")
_ONE_THREAD, _TWO_THREADS = (Hannan("simulate", ("-j", threads)) for threads in "12")
_NO_CURVES = LastRoundOnly("simulate", ("-j", "1"))

NETWORK = [
    *(
        Comparison(w.W, replicas, ours, peer)
        for replicas in (1, 1024)
        for ours, peer in (
            (_RUN, DmEnvRpc(raw_bytes=False, unix_socket=True)),
            (_RUN, DmEnvRpc(raw_bytes=True, unix_socket=True)),
            (HannanServer(), DmEnvRpc(raw_bytes=True)),
        )
    ),
    Comparison(w.W, 1, _RUN, Echo()),
    Comparison(w.W, 1024, _RUN, Echo()),
]
PYTHON = [
    Comparison(w.W, replicas, PythonAgents(), DmEnvRpc(raw_bytes))
    for replicas in (1, 1024)
    for raw_bytes in (False, True)
]
JSON_LINES = [
    Comparison(w.W, 1, JsonLinesAgents(), DmEnvRpc(raw_bytes)) for raw_bytes in (False, True)
]
USER_CODE = [
    *(
        Comparison(workload, replicas, ours, peer)
        for workload, ours, peer in (
            (w.W, UserLearners(1), NumpyScript()),
            (w.W, UserLearners(2), NumpyScript()),
            (CONTEST, IN_HANNAN, IN_NUMPY),
            (SHORT_CONTEST, IN_HANNAN, IN_NUMPY),
            (w.W_EPISODES, HannanEpisodes(), HandWrittenEpisodes()),
        )
        for replicas in (1, 64, 1024)
    ),
    Comparison(w.PRICING, 256, UserLearners(2), NumbaLoop(1)),
]
PROCESS = [
    Comparison(w.W, 1024, _ONE_THREAD, NumbaLoop(1)),
    Comparison(w.W, 1024, _TWO_THREADS, NumbaLoop(2)),
    *(
        Comparison(workload, replicas, _NO_CURVES, NumbaLoop(1))
        for workload in (w.W, w.EPSILON_HEDGE, w.KELLY)
        for replicas in (64, 4096)
    ),
    *(
        Comparison(w.COURNOT, replicas, ours, NumbaLoop(1))
        for ours in (_NO_CURVES, _ONE_THREAD)
        for replicas in (64, 4096)
    ),
    *(Comparison(workload, 1, _NO_CURVES, NumbaLoop(1)) for workload in (w.W_2, w.W, w.W_1000)),
    Comparison(w.PRICING, 64, _NO_CURVES, NumbaLoop(1)),
    Comparison(w.FIRST_PRICE, 64, _ONE_THREAD, NumbaLoop(1)),
    *(
        Comparison(w.SHORT_FIRST_PRICE, replicas, _NO_CURVES, NumbaLoop(1))
        for replicas in (64, 1024)
    ),
    *(Comparison(workload, 4096, _TWO_THREADS, _ONE_THREAD) for workload in (w.W, w.COURNOT)),
    *(Comparison(workload, 4096, _ONE_THREAD, _NO_CURVES) for workload in (w.W, w.COURNOT)),
    Comparison(w.W, 4096, _TWO_THREADS, JaxScan()),
    Comparison(w.FICTITIOUS, 1, _ONE_THREAD, Nashpy()),
    Comparison(w.PRICING_BRIEF_CHECK, 1, _ONE_THREAD, OpenSpiel()),
]


def generate_report(comparisons: Sequence[Comparison], options: Options) -> Iterator[str]:
    checks = [
        agreement.check_agreement(comparison.hannan, comparison.peer, comparison.workload)
        for comparison in comparisons
    ]
    cases = [case for comparison in comparisons for case in comparison.cases]
    rates = timing.measure_rates(cases, options.repeats, options.seconds)
    rows, errors = [], []
    for comparison, check in zip(comparisons, checks, strict=True):
        hannan, peer = (rates[case] for case in comparison.cases)
        ratio = hannan.median / peer.median
        gap = f"{check.standard_errors:.1f}" if check else ""
        if check and not check.is_within_tolerance:
            gap = f"**{gap}**"
            errors.append(
                f"{comparison.workload.name}: {check.hannan_means} from {comparison.hannan.name}, "
                f"{check.peer_means} from {comparison.peer.name}"
            )
        match = [comparison.workload.name, f"{comparison.replicas:,}"]
        sides = [
            comparison.hannan.name,
            _format_rate(hannan),
            comparison.peer.name,
            _format_rate(peer),
        ]
        rows.append([*match, *sides, f"{ratio:.2f}x", gap])
    yield (
        f"Replica-rounds per second: the median (and range) of {options.repeats} matches of about "
        f"{options.seconds:g} s. The gap between the two sides' regrets is in standard errors."
    )
    header = ["Workload", "Replicas", "Hannan", "Rate", "Beside", "Rate", "Ratio", "Gap"]
    yield format_table(header, rows)
    if errors:
        raise BenchError("\n".join(["the regrets of Hannan and its peer disagree", *errors]))


def _format_rate(rate: Rate) -> str:
    unit, suffix = (
        (1e6, "M") if rate.median >= 1e6 else (1e3, "k") if rate.median >= 1e3 else (1, "")
    )
    median, low, high = (format_number(x / unit) for x in (rate.median, rate.slowest, rate.fastest))
    return f"{median}{suffix} ({low} to {high})"
