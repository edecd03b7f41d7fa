"""Lets an agent be written for one game, with scalars."""

import reprlib
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hannan._arrays import Array
from hannan.actions import Finite
from hannan.agent import Agent, Feedback, Seat, check_context_support, may_read_context
from hannan.errors import BadValue
from hannan.transcript import TranscriptEntry


class PerReplica(Agent):
    """Plays each replica with an agent of its own, whose arrays lack the replica axis.

    `make` is a class or another function of no arguments. Each agent gets a different `seat.key`.
    Its `observe` is not called in a round in which its replica gets no feedback.
    """

    def __init__(self, make: Callable[[], Agent]) -> None:
        self._make = make
        self.name = getattr(make, "name", "") or getattr(make, "__name__", "")
        self.agents: list[Agent] = []

    def start(self, seat: Seat) -> None:
        self._actions = seat.actions
        keys = np.random.SeedSequence(seat.key).generate_state(seat.replicas, np.uint64)
        self.agents = [self._make() for _ in keys]
        for replica, (agent, key) in enumerate(zip(self.agents, keys.tolist(), strict=True)):
            check_context_support(agent, seat)
            transcribe = partial(_transcribe_in_replica, seat, replica)
            agent.start(replace(seat, replicas=1, group_size=1, key=key, transcribe=transcribe))
        self._preparing_agents = [
            agent for agent in self.agents if type(agent).prepare_action is not Agent.prepare_action
        ]

    def recall_entry(self, entry: TranscriptEntry) -> None:
        self.agents[entry.replica].recall_entry(replace(entry, replica=0))

    def catch_up(self, round: int) -> None:
        for agent in self.agents:
            agent.catch_up(round)

    def prepare_action(self, round: int) -> Iterable[Future[Any]]:
        return [
            future for agent in self._preparing_agents for future in agent.prepare_action(round)
        ]

    def see(self, context: Array) -> None:
        for agent, row in zip(self.agents, context, strict=True):
            agent.see(row)

    def act(self, round: int) -> list[Any]:
        actions = [agent.act(round) for agent in self.agents]
        expected = () if isinstance(self._actions, Finite) else (self._actions.size,)
        for replica, action in enumerate(actions):
            shape = np.shape(action)
            if action is None or expected not in (shape, (*shape, 1)):
                raise BadValue(
                    f"{self.name}.act, round {round}, replica {replica}: "
                    f"expected {self._actions}, of shape {expected}, got {reprlib.repr(action)}"
                )
        return [np.reshape(action, expected) for action in actions]

    def observe(self, feedback: Feedback) -> None:
        for replica in np.flatnonzero(feedback.arrived).tolist():
            replica_feedback = Feedback(
                round=feedback.round,
                values=feedback.values[replica],
                action=feedback.action[replica],
                source_rounds=feedback.source_rounds[replica],
                profile=tuple(action[replica] for action in feedback.profile),
            )
            self.agents[replica].observe(replica_feedback)

    def strategy(self) -> list[Any] | None:
        strategies = [agent.strategy() for agent in self.agents]
        return None if strategies[0] is None else strategies

    def _reads_context(self) -> bool:
        return may_read_context(self._make)


def _transcribe_in_replica(seat: Seat, replica: int, entry: TranscriptEntry) -> None:
    seat.transcribe(replace(entry, replica=replica))
