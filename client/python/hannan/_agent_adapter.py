"""Connects an Agent to a seat, for both the in-process and the gRPC transport."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Any

import numpy as np

from hannan._arrays import Array, convert_array, require_valid
from hannan.actions import Finite, Simplex, validate_action
from hannan.agent import Agent, Feedback, Seat, check_context_support
from hannan.errors import HannanError
from hannan.history import History

type Agents = Mapping[int, Agent] | Sequence[Agent | None]
_POLL_SECONDS = 0.01


def index_agents_by_seat(agents: Agents) -> dict[int, Agent]:
    if isinstance(agents, Agent | type):
        raise TypeError(
            f"agents: expected a dict or list by seat, such as {{0: MyAgent()}}, got {agents!r}"
        )
    seats = agents.items() if isinstance(agents, Mapping) else enumerate(agents)
    agents_by_seat = {seat: agent for seat, agent in seats if agent is not None}
    if len(set(map(id, agents_by_seat.values()))) < len(agents_by_seat):
        raise HannanError(
            "agents: one agent has two seats; create a separate instance for each seat"
        )
    return agents_by_seat


def get_agent_name(agent: Agent) -> str:
    if not isinstance(agent, Agent):
        raise TypeError(f"expected an instance of a subclass of hannan.Agent, got {agent!r}")
    return agent.name or type(agent).__name__


def wait_for_futures(futures: Iterable[Future[Any]], store_transcripts: Callable[[], bool]) -> bool:
    """Waits for the futures of `Agent.prepare_action`, and calls `store_transcripts` regularly.

    Returns False as soon as that does. An exception, such as KeyboardInterrupt, cancels them.
    """
    pending: set[Future[Any]] = set()
    try:
        pending.update(futures)
        while pending:
            pending = wait(pending, _POLL_SECONDS).not_done
            if not store_transcripts():
                return False
    except BaseException:
        for future in pending:
            future.cancel()
        raise
    return True


class AgentAdapter:
    """Validates an agent's actions and strategies, and delivers its feedback."""

    observe: Callable[[Feedback], None]
    """Delivers a round's feedback, given with that round's action. The agent owns the arrays."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name = get_agent_name(agent)
        self.prepares = type(agent).prepare_action is not Agent.prepare_action
        self.recalls = type(agent).recall_entry is not Agent.recall_entry

    def start(self, seat: Seat) -> None:
        check_context_support(self.agent, seat)
        self.seat = seat
        self.first_observed_round = 1  # The agent has missed no round from this one on.
        self._action_history = History(seat)
        self.agent.start(seat)
        self.observe = self.agent.observe if seat.max_delay is None else self._observe_delayed

    def validate_action(self, value: object, round: int) -> Array:
        """Returns the result of `act` as an array, or raises BadValue."""
        location = self.format_act_location(round)
        return validate_action(self.seat.actions, value, self.seat.replicas, location)

    def format_act_location(self, round: int) -> str:
        return f"{self.name}.act, round {round}"

    def compute_report(self, round: int) -> Array | None:
        """Returns the agent's strategy as in Action.report, but with the replica axis first."""
        if (strategy := self.agent.strategy()) is None:
            return None
        actions, location = self.seat.actions, f"{self.name}.strategy, round {round}"
        array = convert_array(strategy, (self.seat.replicas, actions.size), location)
        if not isinstance(actions, Finite | Simplex):
            require_valid(np.isfinite(array), array, "a finite point", location)
            return array
        valid = (array >= 0).all(axis=1) & (abs(array.sum(axis=1) - 1) <= 1e-4)
        require_valid(valid, array, "probabilities that sum to 1", location)
        with np.errstate(divide="ignore"):
            logarithms: Array = np.log(array)
        return logarithms

    def _observe_delayed(self, feedback: Feedback) -> None:
        source_rounds, round = feedback.source_rounds, feedback.round
        if (unobserved := (source_rounds > 0) & (source_rounds < self.first_observed_round)).any():
            source_rounds[unobserved], feedback.values = 0, feedback.values.copy("F")
            feedback.values[unobserved] = 0
            feedback.values.setflags(write=False)
        self._action_history.record(round, feedback.action)
        feedback.action = self._action_history.at(np.where(source_rounds > 0, source_rounds, round))
        self.agent.observe(feedback)
