"""Times Hannan, alone and beside its peers, and prints the results as Markdown.

Exits with 1 if a match fails or a peer's regret disagrees with Hannan's.
"""

import argparse
import logging
import math
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial

from bench import (
    commands,
    comparisons,
    journal,
    machine,
    players,
    round_robin,
    scaling,
    settling,
    survey,
    sweep,
)
from bench.contender import BenchError
from bench.options import Options

_log = logging.getLogger(__name__)

# Each part's heading, and the function that yields its paragraphs.
_PARTS: dict[str, tuple[str, Callable[[Options], Iterable[str]]]] = {
    "network": ("Over the network", partial(comparisons.generate_report, comparisons.NETWORK)),
    "journal": ("The journal", journal.generate_report),
    "python": ("Python agents", partial(comparisons.generate_report, comparisons.PYTHON)),
    "jsonl": ("JSON lines", partial(comparisons.generate_report, comparisons.JSON_LINES)),
    "own": ("Your own code", partial(comparisons.generate_report, comparisons.USER_CODE)),
    "process": ("In one process", partial(comparisons.generate_report, comparisons.PROCESS)),
    "settling": ("Until each replica settles", settling.generate_report),
    "scaling": ("Ten times the size", scaling.generate_report),
    "players": ("Many players", players.generate_report),
    "commands": ("Commands", commands.generate_report),
    "sweep": ("A sweep", sweep.generate_report),
    "round_robin": ("A round robin", round_robin.generate_report),
    "survey": ("Survey", survey.generate_report),
}


def _parse_arguments() -> tuple[list[str], Options]:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("--only", choices=_PARTS, action="append", help="run only this part; may be repeated")
    add("--repeats", type=int, default=3, help="timed matches per case (%(default)s)")
    add("--seconds", type=float, default=0.25, help="length of each (%(default)s)")
    add("--full", action="store_true", help="survey `run` and Python at 1 and 4,096 replicas too")
    add("--gambit-python", default=sys.executable, metavar="PATH", help="a Python with pygambit")
    players.add_arguments(parser)
    arguments = vars(parser.parse_args())
    parts, options = arguments.pop("only") or list(_PARTS), Options(**arguments)
    if options.repeats < 1 or not 0 < options.seconds < math.inf:
        parser.error("--repeats and --seconds must be positive and finite")
    return parts, options


def _print_part(name: str, options: Options) -> bool:
    """Returns whether the part succeeded. A failure is only logged, so later parts still run."""
    heading, generate_report = _PARTS[name]
    start = time.monotonic()
    print(f"\n## {heading}", flush=True)
    try:
        for paragraph in generate_report(options):
            print(f"\n{paragraph}", flush=True)
    except BenchError as error:
        _log.error("bench: %s: %s", name, error)
        return False
    _log.info("The part `%s` took %.0f s", name, time.monotonic() - start)
    return True


def main() -> None:
    parts, options = _parse_arguments()
    logging.basicConfig(format="%(message)s")
    for logger in (_log, logging.getLogger("bench")):
        logger.setLevel(logging.INFO)
    print(f"Hardware: {machine.describe_hardware()}. Peers: {machine.describe_software()}.")
    try:
        results = [_print_part(name, options) for name in parts]
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
