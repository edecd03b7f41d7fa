"""Runs a match for each episode of an environment."""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from hannan._agent_adapter import index_agents_by_seat
from hannan._engine.spec_serialization import Spec
from hannan._environments.environment_agent import EnvironmentAgent
from hannan._protocol.agent_session import AgentSession
from hannan._protocol.client import ConnectionOptions
from hannan._runners.grpc_runner import GrpcRunner
from hannan._runners.in_process_runner import InProcessRunner, describe_match
from hannan.agent import Agent
from hannan.errors import HannanError, Unsupported
from hannan.results import MatchStopped

# A user may pause between steps for any length of time, so the deadline is a week.
_DEADLINES = {"grace_seconds": 7 * 24 * 3600}


class EpisodeManager:
    """Runs matches in sequence. The first starts at once, because it determines the spaces.

    Matches run in this process, unless the spec has commands or there is no spec. `row_count` is
    the Seat.replicas that the first of `seats` must have. Without it, a match has one replica.
    """

    def __init__(
        self,
        spec: Spec | None,
        seats: Sequence[int | None],
        row_count: int | None,
        agents: Mapping[int, Agent] | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        self._spec, self._seats, self._row_count = spec, seats, row_count
        self.environment_agents = [EnvironmentAgent() for _ in seats]
        by_seat = dict(zip([seat or 0 for seat in seats], self.environment_agents, strict=True))
        self._agents = index_agents_by_seat({**(agents or {}), **by_seat})
        self._overrides = dict(overrides or {})
        description = {} if spec is None else self._describe_match(spec)
        self._overrides["replicas"] = self._count_replicas(description.get("group_sizes"))
        self.runner: InProcessRunner | GrpcRunner
        if spec is None or description.get("commands"):
            self.runner = GrpcRunner()
            weakref.finalize(self, self.runner.close)
        else:
            self.runner = InProcessRunner(spec, self._agents, self._overrides)
        self.reset(0)

    def reset(self, seed: int) -> None:
        """Starts a match. On an external server, a match in progress continues instead."""
        if isinstance(self.runner, InProcessRunner):
            self.runner.start(seed)
        elif self._spec is not None or not self.runner.playing:
            self.close()
            try:
                if self._spec is None:
                    self._join(self.runner)
                else:
                    overrides = {**self._overrides, "seed": seed, "deadlines": _DEADLINES}
                    self.runner.host(self._spec, self._agents, overrides, None)
            except BaseException:
                self.close()
                raise

    def step(self) -> tuple[bool, bool]:
        """Plays one round. Returns (terminated, truncated): whether `stop` or `rounds` ended it."""
        runner = self.runner
        if not runner.playing:
            raise ResetNeeded("the match is over; call reset()")
        runner.step()
        if runner.playing:
            return False, False
        ended_early = self.environment_agents[0].round < self.environment_agents[0].seat.rounds
        return ended_early, not ended_early

    def close(self) -> None:
        self.runner.playing = False
        if isinstance(self.runner, GrpcRunner):
            self.runner.close()

    def _describe_match(self, spec: Spec) -> dict[str, Any]:
        """Tries the spec's own replicas first, as a group may not fit in memory with more."""
        with suppress(HannanError):
            return describe_match(spec, self._agents, self._overrides)
        overrides = {**self._overrides, "replicas": self._row_count or 1}
        return describe_match(spec, self._agents, overrides)

    def _count_replicas(self, group_sizes: Sequence[int] | None) -> int:
        if self._row_count is None or not group_sizes:
            return 1 if self._row_count is None else self._row_count
        seat = self._seats[0] or 0
        if self._row_count % (size := group_sizes[seat]):
            raise Unsupported(
                f"seat {seat} is a group of {size} players, each of which is an environment; use "
                f"SeatVectorEnv with num_envs={size} or a multiple of it, or give one player its "
                "own entry in the spec's `players`"
            )
        return self._row_count // size

    def _join(self, runner: GrpcRunner) -> None:
        session = AgentSession(
            self.environment_agents[0], ConnectionOptions.resolve(), self._seats[0], catch_up=False
        )
        runner.join(session)
        if not runner.playing:
            raise MatchStopped("the server has no match left for this seat")
        if session.seat.replicas != self._row_count:
            raise Unsupported(
                f"the server's match has {session.seat.replicas} replicas, expected "
                f"{self._row_count}; use SeatVectorEnv with num_envs={session.seat.replicas}"
            )


def choose_match_seed(seed: int | None, generator: np.random.Generator) -> int:
    return int(generator.integers(2**63)) if seed is None else seed


def check_render_mode(render_mode: object) -> None:
    if render_mode is not None:
        raise TypeError(f"render_mode must be None, got {render_mode!r}; rendering is unsupported")
