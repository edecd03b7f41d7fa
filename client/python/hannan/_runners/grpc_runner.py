"""Plays several clients of one match in lock-step, all on the calling thread."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from hannan._agent_adapter import wait_for_futures
from hannan._engine import spec_serialization
from hannan._engine.program import MatchProcess
from hannan._mechanisms.session import MechanismSession
from hannan._protocol.agent_session import AgentSession
from hannan._protocol.client import Client, ConnectionOptions, ServerUnreachable
from hannan.agent import Agent
from hannan.errors import HannanError
from hannan.results import MatchStopped, Results


class GrpcRunner(ExitStack):
    """Call `step` while `playing`. Closing it stops a match that it started."""

    playing = False
    results: Results | None = None
    """The results of a match that `host` started, once it is complete."""

    _process: MatchProcess | None = None
    _mechanism_session: MechanismSession | None = None
    _agent_sessions: Sequence[AgentSession] = ()

    def join(self, session: AgentSession) -> None:
        """Joins a match on an external server."""
        self._agent_sessions = [session]
        self.callback(session.close)
        self._wait_for_agents()

    def host(
        self,
        spec: spec_serialization.Spec,
        agents: Mapping[int, Agent],
        overrides: Mapping[str, Any] | None,
        out: str | os.PathLike[str] | None,
    ) -> None:
        """Starts a match, and seats the agents and the spec's Mechanism."""
        command = ["run", "--hosted", *(f"--external={seat}" for seat in agents)]
        self._process = self.enter_context(MatchProcess(command, spec, overrides, out))
        self.callback(self._close_clients)
        self.callback(self._process.interrupt)
        join_info = self._process.wait_for_join_info()
        if join_info is None:
            self.results = self._process.wait_for_results()
            return
        options = {
            name: ConnectionOptions(join_info["server"], token)
            for name, token in join_info["tokens"].items()
        }
        self._agent_sessions = [
            AgentSession(agent, options.pop(str(seat))) for seat, agent in agents.items()
        ]
        for session in self._agent_sessions:
            session.before_leaving = partial(self._drain_transcripts, session)
            self.callback(session.cancel_preparation)
        if mechanism := spec_serialization.get_mechanism(spec):
            self._mechanism_session = MechanismSession(mechanism, options.pop("mechanism"))
        for name in options:
            raise HannanError(
                spec_serialization.NO_MECHANISM_MESSAGE
                if name == "mechanism"
                else f"seat {name} is external, so `agents` needs an agent for it"
            )
        for client in self._list_clients():
            client.connect()
        if self._mechanism_session and mechanism and mechanism.contexts:
            self._deal_first_contexts(self._mechanism_session)
        self._wait_for_agents()

    def step(self) -> None:
        self.playing = False
        if not self._prepare_agents():
            self._wait_for_agents()
            return
        for session in self._agent_sessions:
            session.reply()
        if self._mechanism_session and self._wait_for(self._mechanism_session):
            self._mechanism_session.reply()
        elif self._mechanism_session:
            self._finish()
            return
        self._wait_for_agents()

    def _prepare_agents(self) -> bool:
        """Returns False if a stream has ended."""
        sessions = [session for session in self._agent_sessions if session.prepares]
        return not sessions or wait_for_futures(
            (future for session in sessions for future in session.prepare()),
            lambda: all(session.send_transcript() for session in sessions),
        )

    def _drain_transcripts(self, leaving_session: AgentSession) -> None:
        """A Leave stops the match, so the server must first have the other seats' entries."""
        for session in self._agent_sessions:
            if session is not leaving_session:
                session.drain_transcript()

    def _deal_first_contexts(self, session: MechanismSession) -> None:
        """No agent is seated until the first contexts are dealt. A resumed match may have them."""
        if self._wait_for(session, "setup") and session.opens and self._wait_for(session):
            session.reply()

    def _wait_for_agents(self) -> None:
        needs_reply = [self._wait_for(session) for session in self._agent_sessions]
        self.playing = all(needs_reply)
        if not self.playing:
            self._finish()

    def _wait_for(self, client: Client, until: str = "") -> bool:
        try:
            return client.wait(until)
        except MatchStopped, ServerUnreachable:
            self._finish()  # Raises the process's error, which is more detailed than a seat's.
            raise

    def _list_clients(self) -> list[Client]:
        mechanism = [self._mechanism_session] if self._mechanism_session else []
        return [*self._agent_sessions, *mechanism]

    def _close_clients(self) -> None:
        """Closes all connections, because the server waits for them before it exits."""
        for client in self._list_clients():
            client.close()

    def _finish(self) -> None:
        self._close_clients()
        if self._process:
            self.results = self._process.wait_for_results()
