"""Measures how much an open live page slows a match: python -m bench.live_page.

Match times vary by more than the page's cost. So one long match is watched in short intervals, and
its speed in each is compared with its speed just before and just after.
"""

import argparse
import json
import math
import os
import re
import signal
import statistics
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from bench.contender import BenchError
from bench.hannan import HannanServer
from bench.machine import describe_hardware
from bench.program import BINARY, create_match_paths, start_process
from bench.table import format_table
from bench.workload import W
from tests.e2e import chromium

# An interval is one cycle of the live page: four polls a second apart, one with the charts.
INTERVAL_SECONDS = 4
WARM_UP_SECONDS = 12


def _fetch_json(url: str, headers: dict[str, str]) -> Any:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, headers=headers), timeout=30) as reply:
        return json.load(reply)


class Match:
    """Workload W over `hannan serve`, with a new row for the charts about every second."""

    def __init__(self, stack: ExitStack, replicas: int, seconds: int) -> None:
        speed = math.ceil(5000 / HannanServer().play(W, 5000, replicas).seconds)
        # Its journal would reach a gigabyte.
        spec = W.build_spec(4 * speed * seconds, replicas) | {
            "record_every": speed,
            "journal": False,
        }
        path, out = stack.enter_context(create_match_paths(spec))
        self.directory, self.name = out.parent, out.name
        server = start_process(
            stack, BINARY, "serve", path, "--out", out, "--listen", "127.0.0.1:0"
        )
        assert server.stdout is not None
        output = server.stdout.readline() + server.stdout.readline()
        if not (addresses := re.match(r"Listening on (\S+)\nLive page: (\S+)", output)):
            raise BenchError(f"hannan serve printed no link: {output!r}")
        self.link = addresses[2]
        for _ in range(2):
            start_process(stack, BINARY, "agent", "--server", addresses[1], "--quiet")

    def fetch(self, path: str = "") -> Any:
        base, _, token = self.link.partition("#token=")
        return _fetch_json(
            f"{base}api/matches/{self.name}{path}", {"Authorization": f"Bearer {token}"}
        )

    def _sample_progress(self) -> tuple[int, float]:
        """Returns the round count and the time. The count may be 50 ms old, which adds no bias."""
        status = self.fetch()
        if status["state"] != "playing":
            raise BenchError(f"the match is {status['state']}, not playing")
        return int(status["rounds_played"]), time.perf_counter()

    def measure_slowdown(self, watch: Callable[[], None]) -> float:
        """Returns the logarithm of the speed before and after `watch` over the speed during it."""
        first = self._sample_progress()
        time.sleep(INTERVAL_SECONDS / 2)
        start = self._sample_progress()
        watch()
        end = self._sample_progress()
        time.sleep(INTERVAL_SECONDS / 2)
        last = self._sample_progress()
        rounds, seconds = end[0] - start[0], end[1] - start[1]
        unwatched = (last[0] - first[0] - rounds) / (last[1] - first[1] - seconds)
        return math.log(unwatched * seconds / rounds)


class Poller:
    """The page's requests without its drawing, as when the browser is on another machine."""

    def __init__(self, match: Match) -> None:
        self._match, self._after = match, 0

    def watch(self) -> None:
        rows = self._match.fetch(f"/view?after={self._after}").get("metrics_csv", "")
        self._after = int(["1", *re.findall(r"^\d+", rows, re.MULTILINE)][-1]) - 1
        for _ in range(INTERVAL_SECONDS):
            self._match.fetch()
            time.sleep(1)


class Page:
    """The page at 1920x1080, drawn without a GPU. The browser is suspended between intervals."""

    def __init__(self, stack: ExitStack, match: Match) -> None:
        directory = match.directory / "chromium"
        directory.mkdir()
        self._browser = stack.enter_context(
            chromium.launch(
                directory, "--window-size=1920,1080", match.link, timeout=60, own_group=True
            )
        )
        time.sleep(WARM_UP_SECONDS)  # The browser's start-up is not the page's cost.
        stack.callback(self._send_signal, signal.SIGCONT)
        self._send_signal(signal.SIGSTOP)

    def _send_signal(self, number: int) -> None:
        os.killpg(self._browser.pid, number)

    def watch(self) -> None:
        self._send_signal(signal.SIGCONT)
        time.sleep(INTERVAL_SECONDS)
        self._send_signal(signal.SIGSTOP)

    def read_progress_percent(self) -> int:
        """The progress in the tab's title, which a broken page would not update."""
        self._send_signal(signal.SIGCONT)
        tabs = _fetch_json(f"http://127.0.0.1:{self._browser.devtools_port}/json/list", {})
        self._send_signal(signal.SIGSTOP)
        return max(int((re.findall(r"^(\d+)%", tab["title"]) or [-1])[0]) for tab in tabs)

    def read_cpu_seconds(self) -> float:
        """Returns the CPU time of all the browser's processes so far."""
        ticks = 0
        for file in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):  # The process has just ended.
                fields = file.read_text().rpartition(")")[2].split()
                if int(fields[2]) == self._browser.pid:
                    ticks += sum(map(int, fields[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")


def _format_row(name: str, slowdowns: list[float]) -> list[str]:
    mean = 100 * math.expm1(statistics.mean(slowdowns))
    error = 100 * statistics.stdev(slowdowns) / math.sqrt(len(slowdowns))
    return [name, str(len(slowdowns)), f"{mean:.1f}% ± {error:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--spells", type=int, default=18, help="for Chromium; a third as many for requests alone")
    add("--replicas", type=int, default=256)
    options = parser.parse_args()
    interval_count = options.spells
    if interval_count < 6 or options.replicas < 1:
        parser.error("--spells must be 6 or more, and --replicas positive")
    if not chromium.PROGRAM:
        raise BenchError(chromium.MISSING_MESSAGE)

    seconds = 2 * INTERVAL_SECONDS * (interval_count + interval_count // 3) + WARM_UP_SECONDS
    print(f"This takes about {seconds} s, and needs an idle machine.", file=sys.stderr)
    with ExitStack() as stack:
        match = Match(stack, options.replicas, seconds)
        page, poller = Page(stack, match), Poller(match)
        initial_percent, cpu = page.read_progress_percent(), page.read_cpu_seconds()
        page_slowdowns = [match.measure_slowdown(page.watch) for _ in range(interval_count)]
        load = (page.read_cpu_seconds() - cpu) / (interval_count * INTERVAL_SECONDS)
        if page.read_progress_percent() <= initial_percent:
            raise BenchError("the page did not follow the match")
        poll_slowdowns = [match.measure_slowdown(poller.watch) for _ in range(interval_count // 3)]

    print(f"{describe_hardware()}. Workload W with {options.replicas} replicas.\n")
    rows = [
        _format_row("The page's requests alone", poll_slowdowns),
        _format_row("Chromium on the same cores", page_slowdowns),
    ]
    print(format_table(["Watching", "Spells", "Slower by (mean ± standard error)"], rows))
    print(f"\nWhile it ran, Chromium used {load:.1%} of one core.")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as failure:
        sys.exit(str(failure))
