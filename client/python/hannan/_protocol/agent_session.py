"""An agent's side of the protocol."""

import copy
import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

import numpy as np

from hannan._agent_adapter import AgentAdapter, wait_for_futures
from hannan._arrays import Array
from hannan._protocol import messages
from hannan._protocol.client import Client, ConnectionOptions
from hannan._protocol.concurrent_clients import MAX_LANES, play_concurrently
from hannan._protocol.messages import AgentMessage, Message
from hannan._protocol.transcript_queue import attach_transcript_queue
from hannan._protocol.transcript_sender import TranscriptSender
from hannan.actions import Finite
from hannan.agent import Agent, Feedback, Seat
from hannan.errors import HannanError, Unsupported


def play(
    agent: Agent,
    server: str | None = None,
    *,
    token: str | None = None,
    seat: int | None = None,
    match: str | None = None,
    tls_ca: str | os.PathLike[str] | None = None,
    retry_seconds: float = 30,
    catch_up: bool = True,
    matches_at_once: int = 1,
) -> None:
    """Plays a seat to the end of its match, joining again if the connection is lost.

    In a tournament it plays match after match, and calls the agent's `start` for each.

    Args:
        server: HOST:PORT. Default: HANNAN_SERVER, or else 127.0.0.1:50051.
        token: Default: HANNAN_TOKEN, or else the contents of HANNAN_TOKEN_FILE.
        seat: Default: the token's seat, or else the lowest free one.
        match: Default: HANNAN_MATCH, or else the token's match or the server's only one.
        tls_ca: A PEM file or "system". Default: HANNAN_TLS_CA, or else plaintext.
        retry_seconds: How long to wait for a server that is absent or lost.
        catch_up: On joining a match under way, first take the agent through the seat's past rounds.
        matches_at_once: In a tournament, play up to this many at once (at most 16), each on a
            thread and with a deep copy of the agent. If one copy fails, the others play the
            remaining matches before its error is raised.

    Raises:
        MatchStopped: The match ended early, or the agent lost its seat.
        HannanError: The server refused the agent, or did not answer in time.
        SystemExit: The agent declined the seat, which is no bug and so needs no traceback.
        Exception: Whatever the agent raised, after the server has been given it as the reason.
    """
    if not (isinstance(matches_at_once, int) and 1 <= matches_at_once <= MAX_LANES):
        raise HannanError(
            f"matches_at_once must be an integer from 1 to {MAX_LANES}, got {matches_at_once!r}"
        )
    options = ConnectionOptions.resolve(server, token, match, tls_ca, retry_seconds)
    sessions = [
        AgentSession(
            _copy_agent(agent) if lane else agent, replace(options, lane=lane), seat, catch_up
        )
        for lane in range(matches_at_once)
    ]
    try:
        if len(sessions) == 1:
            sessions[0].play()
        else:
            play_concurrently(sessions)
    except Unsupported as reason:
        raise SystemExit(f"Declined the seat: {reason}") from None


def _copy_agent(agent: Agent) -> Agent:
    try:
        return copy.deepcopy(agent)
    except TypeError as error:
        raise HannanError(
            f"matches_at_once: cannot copy the agent ({error}); create that attribute in `start`"
        ) from None


class AgentSession(Client):
    """Calls `act` once per round, and sends the same action again after a reconnection."""

    seat: Seat
    before_leaving: Callable[[], None] | None = None

    def __init__(
        self,
        agent: Agent,
        options: ConnectionOptions,
        seat: int | None = None,
        catch_up: bool = True,
    ) -> None:
        super().__init__(options)
        self._adapter = AgentAdapter(agent)
        self._requested_seat, self._catch_up = seat, catch_up
        self.prepares = self._adapter.prepares
        self._futures: list[Future[Any]] | None = (
            None  # Of `prepare_action`, until `act` is called.
        )
        self._reset_session()

    def play(self) -> None:
        try:
            super().play()
        finally:
            self.cancel_preparation()

    def prepare(self) -> list[Future[Any]]:
        """Calls the agent's `prepare_action` once per round. Call it only when a reply is due."""
        if self._futures is None and self._action is None:
            try:
                self._futures = list(self._adapter.agent.prepare_action(self._round))
            except Exception as error:
                self.leave(error)
                raise
        return self._futures or []

    def cancel_preparation(self) -> None:
        for future in self._futures or ():
            future.cancel()
        self._futures = None

    def send_transcript(self) -> bool:
        """Sends the new entries. Returns False if that shows the stream to have ended."""
        if not self._transcript.new_entries:
            return True
        self._transcript.send(stream := self.connect())
        return stream.flush()

    def drain_transcript(self) -> None:
        """Disconnects once the server has read every entry, unless it is known to have them."""
        if self._stream and self.send_transcript() and self._transcript.unconfirmed_entries:
            self._stream.drain()

    def reply(self) -> None:
        """Sends no action if the stream ends while the agent prepares. `wait` then finds why."""
        if not self.prepares or wait_for_futures(self.prepare(), self.send_transcript):
            super().reply()

    def leave(self, error: Exception) -> None:
        if self.before_leaving:
            self.before_leaving()
        self.send_transcript()
        super().leave(error)

    def _reset_session(self) -> None:
        self.cancel_preparation()
        self._transcript = TranscriptSender()
        self._is_recalling = False  # Whether the agent may still lack stored entries.
        self._join_fields: dict[str, Any] = {"seat": self._requested_seat}
        self._observed = 0 if self._catch_up else None
        self._round = 0  # The next round to play, or 0 until seated.
        self._action: Array | None = None  # For that round, once chosen.
        self._context_delivered = False  # For that round.
        self._serialized_action = b""

    def _get_join_fields(self) -> dict[str, Any]:
        fields = {**self._join_fields, "name": self._adapter.name, "observed": self._observed}
        fields["reads_context"] = self._adapter.agent._reads_context()
        fields["reads_transcript"] = self._adapter.recalls
        return {name: value for name, value in fields.items() if value is not None}

    def _handle_message(self, kind: str | None, message: Message) -> bool:
        match kind:
            case "feedback":
                self._deliver_feedback(message.feedback)
                if message.feedback.last:
                    return False
            case "seat":
                self._handle_seat(message.seat)
                if message.seat.catching_up:
                    return False
            case "recap":
                self._is_recalling = False
                self._deliver_context(message)
                self._deliver_recap(message.recap)
                return False
            case "resume":
                self._is_recalling = False
                self._set_round(message.resume.round)
            case _:
                for entry in message.transcript if self._is_recalling else ():
                    agent = self._adapter.agent
                    agent.recall_entry(messages.read_transcript_entry(entry, self.seat.actions))
                return False
        if self._round > self.seat.rounds:
            return False
        if self.seat.context:
            self._deliver_context(message)
        return True

    def _handle_seat(self, seat: Message) -> None:
        # Restart the agent for its first seat, for a new match, if the server has lost rounds, or
        # if the agent has only a part of its transcript.
        is_new_match = seat.match != self._join_fields.get("match")
        if is_new_match or self._is_recalling or not 0 < self._round <= seat.next_round:
            self.cancel_preparation()
            self._transcript = TranscriptSender(seat.transcript_length)
            self._is_recalling = seat.catching_up and self._adapter.recalls
            self.seat = messages.read_seat(seat)
            self._round = 0
            self._report_rounds = frozenset(seat.report_rounds)
            self._join_fields |= {"match": seat.match, "seat": seat.player, "key": seat.key}
            queue = self._transcript.new_entries
            self._adapter.start(attach_transcript_queue(self.seat, queue, seat.key))
        else:
            self._transcript.handle_rejoin(seat.transcript_length)
        if seat.next_round != self._round:
            self._adapter.first_observed_round = seat.next_round
        self._set_round(seat.next_round)

    def _set_round(self, round: int) -> None:
        if round != self._round:
            self._round, self._observed, self._action = round, round - 1, None
            self._context_delivered = False

    def _deliver_context(self, message: Message) -> None:
        if self.seat.context and not self._context_delivered:
            self._context_delivered, shape = True, (self.seat.replicas, len(self.seat.context))
            self._adapter.agent.see(messages.unpack(message.context.values, shape).copy("F"))

    def _deliver_recap(self, recap: Message) -> None:
        if self._action is not None or self._futures is not None:
            self._deliver_feedback(recap.feedback, recap.action)
            return
        kept_count = len(self._transcript.new_entries)
        self._adapter.agent.catch_up(self._round)
        self._deliver_feedback(recap.feedback, recap.action)
        self._transcript.discard_new_entries(kept_count)

    def _deliver_feedback(self, feedback: Message, recorded_action: Message | None = None) -> None:
        seat = self.seat
        if self._futures is not None:  # The server acted while the agent was preparing.
            wait_for_futures(self._futures, lambda: True)
            self._build_reply()
        if self._transcript.unconfirmed_entries and recorded_action is None:
            self._confirm_transcript(feedback)
        action = self._action
        played = feedback.substitute if feedback.HasField("substitute") else recorded_action
        if played is not None:
            action = messages.unpack_action(played, seat.actions, seat.replicas)
        assert action is not None
        is_bandit = seat.feedback == "bandit"
        shape = (seat.replicas,) if is_bandit else (seat.replicas, seat.actions.size)
        values = messages.unpack(feedback.values, shape)
        if seat.max_delay is None:
            source_rounds = np.full(seat.replicas, feedback.round)
        else:
            source_rounds = messages.unpack_integers(feedback.source_rounds)
        profile = tuple(
            messages.unpack_action(message, actions, seat.replicas)
            for message, actions in zip(feedback.profile, seat.revealed, strict=True)
        )
        self._adapter.observe(Feedback(feedback.round, values, action, source_rounds, profile))
        self._set_round(feedback.round + 1)

    def _confirm_transcript(self, feedback: Message) -> None:
        """If the server used the agent's action, it has read the entries that preceded it."""
        if feedback.slipped or not feedback.HasField("substitute"):
            self._transcript.unconfirmed_entries.clear()

    def _build_reply(self) -> bytes:
        if self._action is None:
            self._futures = None
            adapter, round = self._adapter, self._round
            self._action = adapter.validate_action(adapter.agent.act(round), round)
            message = AgentMessage()
            action = message.action
            action.round = round
            if isinstance(self.seat.actions, Finite):
                action.indices = messages.pack(self._action, "<i4")
            else:
                action.points = messages.pack(self._action)
            report = adapter.compute_report(round) if round in self._report_rounds else None
            if report is not None:
                action.report = messages.pack(report)
            self._serialized_action = message.SerializeToString()
        if self._transcript.new_entries:
            self.send_transcript()
        return self._serialized_action
