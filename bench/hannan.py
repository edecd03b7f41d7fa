"""Hannan as a contender, through its command line and its result directory."""

import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import program
from bench.contender import Outcome
from bench.program import BINARY
from bench.workload import Floats, Spec, Workload, disable_curves


@dataclass(frozen=True)
class Hannan:
    subcommand: str
    options: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"`{' '.join([self.subcommand, *self.options])}`"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        spec = workload.build_spec(rounds, replicas) | self._get_overrides(workload, rounds)
        with program.create_match_paths(spec) as (path, out), ExitStack() as stack:
            referee = program.start_process(
                stack, BINARY, self.subcommand, path, "--out", out, *self.options
            )
            self._start_agents(stack, referee)
            program.wait_for_output(referee)
            regret = read_metric(out, workload.metric, replicas)
            return Outcome(program.read_play_seconds(out, rounds), regret)

    def _get_overrides(self, workload: Workload, rounds: int) -> Spec:
        return {}

    def _start_agents(self, stack: ExitStack, referee: subprocess.Popen[str]) -> None:
        """Does nothing, because every subcommand except `serve` starts its own agents."""


@dataclass(frozen=True)
class LastRoundOnly(Hannan):
    """Like the peers, it keeps no curves."""

    @property
    def name(self) -> str:
        return f"{super().name}, no curves"

    def _get_overrides(self, workload: Workload, rounds: int) -> Spec:
        return disable_curves(rounds)


@dataclass(frozen=True)
class HannanServer(Hannan):
    subcommand: str = "serve"
    options: tuple[str, ...] = ("--listen", "127.0.0.1:0", "--set", "deadlines.join_seconds=60")

    @property
    def name(self) -> str:
        return "`serve` and two `agent`, TCP"

    def _start_agents(self, stack: ExitStack, referee: subprocess.Popen[str]) -> None:
        assert referee.stdout is not None
        if listening := re.match(r"Listening on (\S+)", referee.stdout.readline()):
            for _ in range(2):
                program.start_process(stack, BINARY, "agent", "--server", listening[1], "--quiet")


@dataclass(frozen=True)
class PythonAgents(Hannan):
    subcommand: str = "run"

    @property
    def name(self) -> str:
        return "`run` with two NumPy agents, TCP"

    def _get_overrides(self, workload: Workload, rounds: int) -> Spec:
        power = workload.learner["step"]["power"]
        command = [sys.executable, "-m", "bench.python_agent", str(power)]
        return {"players": [{"count": 2, "command": command}]}


@dataclass(frozen=True)
class JsonLinesAgents(Hannan):
    """The example agent, whose step is that of workload W."""

    subcommand: str = "run"

    @property
    def name(self) -> str:
        return "`run` with two Python agents, JSON lines"

    def _get_overrides(self, workload: Workload, rounds: int) -> Spec:
        command = [sys.executable, str(Path(__file__).parents[1] / "examples/json/lines_hedge.py")]
        return {"players": [{"count": 2, "command": command, "protocol": "jsonl"}]}


def read_metric(out: Path, metric: str, replicas: int) -> Floats:
    """Returns [seat][replica], with a whole-game metric in row 0.

    A group's value is the mean over its players. A missing value stays NaN, which fails the
    agreement check.
    """
    values = np.full((len(program.read_summary(out)["players"]), replicas), np.nan)
    rows = re.findall(rf"\n(\d+),{metric},(\d*),(\S+)", (out / "final.csv").read_text())
    for replica, player, value in rows:
        values[int(player or 0), int(replica)] = float(value)
    return values
