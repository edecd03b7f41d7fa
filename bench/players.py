"""Games of many players: beside scripts and AequilibraE, and at ten times the size."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from bench import comparisons, player_scaling, roads, user_ring
from bench.comparisons import Comparison
from bench.hannan import LastRoundOnly
from bench.options import Options
from bench.peers.numba_loop import NumbaLoop
from bench.peers.numpy_players import CONGESTION_SCRIPT, NETWORK_SCRIPT, POPULATION_SCRIPT
from bench.player_workloads import CONGESTION, GRAPH, POPULATION, RING

_HANNAN = LastRoundOnly("simulate", ("-j", "1"))
_REPLICAS = (1, 64)
# These cases share one table, and their repeats are interleaved.
_COMPARISONS = {
    "graph": [Comparison(GRAPH, 1, _HANNAN, peer) for peer in (NETWORK_SCRIPT, NumbaLoop(1))],
    "congestion": [Comparison(CONGESTION, n, _HANNAN, CONGESTION_SCRIPT) for n in _REPLICAS],
    "population": [Comparison(POPULATION, n, _HANNAN, POPULATION_SCRIPT) for n in _REPLICAS],
    "ring": [Comparison(RING, n, user_ring.IN_HANNAN, user_ring.IN_NUMPY) for n in _REPLICAS],
}
_REPORTS = {"size": player_scaling.generate_report, "roads": roads.generate_report}
_CASES = [*_COMPARISONS, *_REPORTS]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    test_data = os.environ.get("HANNAN_TEST_DATA")
    add = parser.add_argument_group("options of the part `players`").add_argument
    add(
        "--case",
        dest="player_cases",
        choices=_CASES,
        action="append",
        help="run only this case of the part; may be repeated",
    )
    add(
        "--tntp-directory",
        type=Path,
        default=Path(test_data, "tntp") if test_data else None,
        metavar="PATH",
        help="the directory of the road networks ($HANNAN_TEST_DATA/tntp)",
    )
    add(
        "--road-network",
        dest="road_networks",
        action="append",
        metavar="NAME",
        help="time NAME_net.tntp with NAME_trips.tntp; may be repeated "
        f"(those present of {', '.join(roads.DEFAULT_NETWORKS)})",
    )


def generate_report(options: Options) -> Iterator[str]:
    cases = options.player_cases or _CASES
    if selected := [comparison for case in cases for comparison in _COMPARISONS.get(case, ())]:
        yield from comparisons.generate_report(selected, options)
    for case, generate_case_report in _REPORTS.items():
        if case in cases:
            yield from generate_case_report(options)
