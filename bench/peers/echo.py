"""The bare gRPC echo in bench/echo, which plays no game."""

from dataclasses import dataclass

from bench import program
from bench.contender import Outcome
from bench.workload import Workload


@dataclass(frozen=True)
class Echo:
    name: str = "Bare gRPC echo, Unix socket"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        echo = program.BUILD / "bench-echo/echo"
        return Outcome(float(program.run_command(echo, str(rounds), str(replicas))))
