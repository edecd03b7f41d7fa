"""Steps a match in the engine, with this process's agents and Mechanism."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import json_format
from numpy import ndarray

from hannan._agent_adapter import AgentAdapter, get_agent_name, wait_for_futures
from hannan._arrays import Array, convert_array
from hannan._engine import spec_serialization
from hannan._engine.c_interface import (
    ACTIONS,
    BUSY,
    CONTEXTS,
    DONE,
    ERROR,
    PAYOFFS,
    RECORDED,
    REPORTS,
    ArrayName,
    Match,
    get_last_error,
)
from hannan._engine.in_memory_results import InMemoryResults
from hannan._mechanisms.argument_layout import ArgumentLayout
from hannan._mechanisms.evaluator import MechanismEvaluator, MechanismOutputs, Setup
from hannan._mechanisms.seat_layout import SeatLayout
from hannan._protocol import messages
from hannan._protocol.transcript_queue import attach_transcript_queue
from hannan.actions import ActionSet, Finite
from hannan.agent import Agent, Feedback, Seat
from hannan.errors import HannanError
from hannan.mechanism import Mechanism
from hannan.results import MatchStopped, Results

_SEAT_STATUSES = frozenset([ACTIONS, ACTIONS | REPORTS, DONE])
# Unlike ndarray.copy, it preserves the memory order.
_copy: Callable[[Array], Array] = ndarray.__copy__


def describe_match(
    spec: spec_serialization.Spec, agents: Mapping[int, Agent], overrides: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Checks a match, and returns its MatchDescription."""
    return _open_match(spec, agents, overrides, describe_only=True).description


def list_seat_sizes(spec: spec_serialization.Spec, overrides: Mapping[str, Any]) -> list[int]:
    """Returns each seat's number of players, in a match in which agents play every seat."""
    match = _open_match(spec, {}, overrides, every_seat="environment", describe_only=True)
    return match.seat_sizes


def _open_match(
    spec: spec_serialization.Spec,
    agents: Mapping[int, Agent],
    overrides: Mapping[str, Any] | None,
    **options: Any,
) -> Match:
    text, source = spec_serialization.serialize_for_library(
        spec, overrides or {}, options.get("out")
    )
    seats = {str(seat): get_agent_name(agent) for seat, agent in agents.items()}
    # The engine has one flag for all seats. AgentAdapter.start then checks each agent.
    reads_context = not agents or any(agent._reads_context() for agent in agents.values())
    return Match.open(text, {**source, "seats": seats, "reads_context": reads_context, **options})


def _get_view(match: Match, name: ArrayName, player: int, flat: bool) -> Array:
    """Returns a view of a player's array in the engine, with the replica axis first."""
    array = match.get_array(name, player)
    return array.reshape(-1) if flat else array.reshape(-1, array.shape[-1]).T


def _get_action_view(match: Match, player: int, actions: ActionSet) -> Array:
    return _get_view(match, ArrayName.ACTION, player, isinstance(actions, Finite))


def _copy_read_only(array: Array) -> Array:
    copy = _copy(array)
    copy.setflags(write=False)
    return copy


def _get_context_view(match: Match, name: ArrayName, player: int, present: bool) -> Array:
    return _get_view(match, name, player, False) if present else np.empty((0, 0))


def _generate_source_rounds(seat: Seat) -> Iterator[Array]:
    """Yields `source_rounds` for a seat without delay, in (round, replica) blocks for speed."""
    length = 1 + 4096 // seat.replicas
    for first in range(1, seat.rounds + 1, length):
        rounds = np.arange(first, min(first + length, seat.rounds + 1))
        block = np.empty((len(rounds), seat.replicas), np.int64)
        block[...] = rounds[:, None]
        yield block


class _SeatBinding:
    """An agent, and its seat's arrays in the engine."""

    def __init__(self, match: Match, seat: Seat, agent: Agent, in_population: bool) -> None:
        index = seat.player
        self.seat, self.agent, self.adapter = seat, agent, AgentAdapter(agent)
        self.action = _get_action_view(match, index, seat.actions)
        self.shape, self.dtype = self.action.shape, self.action.dtype
        self.report = _get_view(match, ArrayName.REPORT, index, False)
        self.values = _get_view(match, ArrayName.FEEDBACK, index, seat.feedback == "bandit")
        self.sees_profile = bool(seat.revealed) and not in_population
        self.own_profile: tuple[Array, ...] = ()
        """In a population: each role's action in the match into which each row was drawn."""
        if seat.revealed and in_population:
            self.own_profile = tuple(match.get_array(ArrayName.PROFILE, index))
        self.context = _get_context_view(match, ArrayName.CONTEXT, index, bool(seat.context))
        self._source_rounds_view = None
        if seat.max_delay is not None:
            self._source_rounds_view = _get_view(match, ArrayName.SOURCE_ROUNDS, index, True)

    def start(self, key: int, new_entries: deque[messages.Message]) -> None:
        self.adapter.start(attach_transcript_queue(self.seat, new_entries, key))
        self.source_rounds: Iterator[Array] = (
            chain.from_iterable(_generate_source_rounds(self.seat))
            if self._source_rounds_view is None
            else map(_copy, repeat(self._source_rounds_view))
        )

    def convert_action(self, value: object, round: int) -> Array:
        """Validates an action's shape and dtype, and caches the dtype for `step`'s fast path."""
        integers = isinstance(self.seat.actions, Finite)
        array = convert_array(value, self.shape, self.adapter.format_act_location(round), integers)
        if isinstance(value, ndarray):
            self.dtype = value.dtype
        return array


class _MechanismBinding:
    """Carries arrays between a Mechanism and the engine."""

    def __init__(self, match: Match, mechanism: Mechanism) -> None:
        setup = match.description["setup"]
        flags = (setup.get(flag, False) for flag in ("vectors", "gains", "regret"))
        self._setup = Setup(setup["replicas"], setup["rounds"], 0, *flags)
        self._mechanism = mechanism
        self._is_started = False
        layout = ArgumentLayout(mechanism.actions, self._setup.replicas)
        seats = SeatLayout(layout, match.seat_sizes)
        # (destination, source) pairs, for the Groups that several seats share.
        self._input_copies: list[tuple[Array, Array]] = []
        self._output_copies: list[tuple[Array, Array]] = []

        def bind_inputs(views: list[Array]) -> list[Array]:
            joined = seats.join_seats(views)
            self._input_copies += [pair[::-1] for pair in seats.list_copies(views, joined)]
            return joined

        def bind_outputs(views: list[Array]) -> list[Array]:
            joined = seats.join_seats(views)
            self._output_copies += seats.list_copies(views, joined)
            return joined

        def get_views(name: ArrayName, present: bool) -> list[Array]:
            indices = range(len(seats.argument_indices) if present else 0)
            return [_get_view(match, name, seat, name != ArrayName.VECTOR) for seat in indices]

        def get_context_views(name: ArrayName) -> list[Array]:
            contexts = enumerate(setup.get("contexts", ()))
            return [
                _get_context_view(match, name, player, bool(context.get("names")))
                for player, context in contexts
            ]

        seat_sets = enumerate(layout.action_sets[i] for i in seats.argument_indices)
        self._played = bind_inputs([_get_action_view(match, *item) for item in seat_sets])
        self._contexts = bind_inputs(get_context_views(ArrayName.CONTEXT))
        self._out = MechanismOutputs(
            payoff=bind_outputs(get_views(ArrayName.PAYOFF, True)),
            vector=bind_outputs(get_views(ArrayName.VECTOR, self._setup.vectors)),
            gain=bind_outputs(get_views(ArrayName.GAIN, self._setup.gains)),
            regret=bind_outputs(get_views(ArrayName.REGRET, self._setup.regret)),
            next_context=bind_outputs(get_context_views(ArrayName.NEXT_CONTEXT)),
        )

    def start(self, key: int) -> None:
        self._round = 0
        self._evaluator = MechanismEvaluator(self._mechanism, replace(self._setup, key=key))
        self._is_started = True

    def evaluate(self, status: int) -> None:
        if status == CONTEXTS:
            self._evaluator.deal_first_contexts(self._out)
        else:
            for destination, source in self._input_copies:
                destination[...] = source
            self._round += 1
            is_recorded = bool(status & RECORDED)
            self._evaluator.evaluate_round(
                self._round, self._played, is_recorded, self._out, self._contexts
            )
        for destination, source in self._output_copies:
            destination[...] = source

    def close(self) -> None:
        if self._is_started:
            self._evaluator.close()

    def validate_outputs(self) -> None:
        self._evaluator.validate_outputs(self._round, self._out)


class InProcessRunner:
    """Call `start`, then `step` while `playing`. After an exception, call `abort`."""

    playing = False
    results: Results | None = None
    """The results of the last completed match."""

    def __init__(
        self,
        spec: spec_serialization.Spec,
        agents: Mapping[int, Agent],
        overrides: Mapping[str, Any] | None = None,
        out: str | os.PathLike[str] | None = None,
        threads: int | None = None,
    ) -> None:
        self._out = None if out is None else Path(out).absolute()
        options: dict[str, Any] = {} if out is None else {"out": str(self._out)}
        if threads is not None:
            options["threads"] = int(threads)
        self._match = match = _open_match(spec, agents, overrides, **options)
        descriptions = match.description.get("seats", [])
        seats = {seat.player: seat for seat in messages.parse_seats(descriptions)}
        in_population = any("profile_index" in fields for fields in descriptions)
        self._bindings = [
            _SeatBinding(match, seats[seat], agent, in_population) for seat, agent in agents.items()
        ]
        self._context_bindings = [binding for binding in self._bindings if binding.seat.context]
        self._preparing_agents = [
            binding.agent for binding in self._bindings if binding.adapter.prepares
        ]
        self._new_entries: deque[messages.Message] = deque()
        observers = [binding.seat for binding in self._bindings if binding.sees_profile]
        revealed = observers[0].revealed if observers else ()
        self._profile = [_get_action_view(match, *item) for item in enumerate(revealed)]
        # One copy per round serves all seats. A copy for each would be quadratic in the players.
        self._copy_action = _copy_read_only if len(observers) > 1 else _copy
        self.rounds = max((seat.rounds for seat in seats.values()), default=0)
        """The maximum number of rounds, or 0 if the match has no agents."""
        self._mechanism_binding = None
        if mechanism := spec_serialization.get_mechanism(spec):
            self._mechanism_binding = _MechanismBinding(match, mechanism)
        elif "setup" in match.description:
            raise HannanError(spec_serialization.NO_MECHANISM_MESSAGE)

    def start(self, seed: int | None = None) -> None:
        """Starts the match, or a new one with `seed`. Without agents, it plays to the end."""
        self.playing = False
        if seed is not None:
            self._match = self._match.create_with_seed(seed)
        self._step, self._round = self._match.step, 1
        self._new_entries.clear()
        for binding in self._bindings:
            binding.start(self._match.get_key(binding.seat.player), self._new_entries)
        if self._mechanism_binding:
            self._mechanism_binding.start(self._match.get_key(-1))
        self._status = self._advance(BUSY, self._step())
        if self._status == DONE:
            self.results = self._collect_results()
            return
        self._deliver_contexts()
        self.playing = True

    def step(self, rounds: int = 1) -> None:
        """Plays at most `rounds` rounds. The engine validates the actions' values.

        With one replica, each function call in this loop adds about 1% to a match's time.
        """
        self.playing = False
        bindings, context_bindings, status = self._bindings, self._context_bindings, self._status
        preparing_agents, new_entries = self._preparing_agents, self._new_entries
        for round in range(self._round, self._round + rounds):
            self._round = round
            if preparing_agents:
                self._prepare_agents(round)
            for binding in bindings:
                value = binding.agent.act(round)
                if not (
                    type(value) is ndarray
                    and value.dtype is binding.dtype
                    and value.shape == binding.shape
                ):
                    value = binding.convert_action(value, round)
                binding.action[...] = value
            if new_entries:
                self._store_transcripts()
            if status != ACTIONS:  # The status is ACTIONS | REPORTS.
                self._write_reports(round)
            if (status := self._step()) != ACTIONS:
                status = self._advance(ACTIONS, status)
            profile = tuple(map(self._copy_action, self._profile)) if self._profile else ()
            for binding in bindings:
                values, action = binding.values.copy("F"), binding.action.copy("F")
                values.setflags(False)  # type: ignore[call-arg]  # Naming `write` takes longer.
                revealed = profile if binding.sees_profile else ()
                if binding.own_profile:
                    revealed = tuple(map(_copy, binding.own_profile))
                binding.adapter.observe(
                    Feedback(round, values, action, next(binding.source_rounds), revealed)
                )
            if status == DONE:
                self.results = self._collect_results()
                return
            if context_bindings:
                self._deliver_contexts()
        self._round, self._status, self.playing = self._round + 1, status, True

    def abort(self, error: BaseException) -> None:
        """Stops the match, and attaches the partial results to `error`."""
        with suppress(HannanError):
            self._store_transcripts()
        try:
            self._match.stop(f"{type(error).__name__}: {error}".removesuffix(": ")[:1000])
            results = self._collect_results()
        except HannanError, OSError:
            return  # The engine or the disk has failed, and `error` says how.
        vars(error).setdefault("results", results)
        if not results.summary["rounds_played"]:
            return
        if self._out:
            error.add_note(f"The results so far: hannan.load({str(self._out)!r})")
        else:
            error.add_note("The results so far: this exception's `results`")

    def _prepare_agents(self, round: int) -> None:
        futures = (
            future for agent in self._preparing_agents for future in agent.prepare_action(round)
        )
        wait_for_futures(futures, self._store_transcripts)

    def _store_transcripts(self) -> bool:
        while self._new_entries:
            self._match.transcribe(json_format.MessageToJson(self._new_entries.popleft()))
        return True

    def _deliver_contexts(self) -> None:
        for binding in self._context_bindings:
            binding.agent.see(binding.context.copy("F"))

    def _write_reports(self, round: int) -> None:
        for binding in self._bindings:
            if (report := binding.adapter.compute_report(round)) is not None:
                binding.report[...] = report

    def _advance(self, previous_status: int, status: int) -> int:
        """Steps until the seats must act, or the match is over."""
        while status not in _SEAT_STATUSES:
            if status == ERROR:
                raise self._diagnose_error(previous_status)
            if status != BUSY:
                assert self._mechanism_binding is not None
                self._mechanism_binding.evaluate(status)
            previous_status, status = status, self._step()
        return status

    def _diagnose_error(self, previous_status: int) -> HannanError:
        """Raises BadValue if user code returned an invalid value, or returns the engine's error."""
        error = MatchStopped(get_last_error())
        if previous_status & ACTIONS:
            for binding in self._bindings:
                binding.adapter.validate_action(binding.action, self._round)
        elif previous_status & PAYOFFS and self._mechanism_binding:
            self._mechanism_binding.validate_outputs()
        return error

    def _collect_results(self) -> Results:
        if self._mechanism_binding:
            self._mechanism_binding.close()
        return Results(self._out) if self._out else InMemoryResults(self._match)
