"""The base class of agent and mechanism sessions: joining, reconnecting and leaving."""

import logging
import os
import time
from abc import ABC, abstractmethod
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hannan._protocol.messages import AgentMessage, Message, ServerMessage
from hannan.errors import HannanError, Unsupported
from hannan.results import MatchStopped

if TYPE_CHECKING:
    from hannan._protocol.stream import Stream

_log = logging.getLogger("hannan")
# The server may not yet have noticed that the seat's previous client has disconnected.
_SEAT_TAKEN_RETRY_SECONDS = 1
_HEALTHY_SECONDS = 2  # A silent stream that lasted this long was waiting for a match.
# A server that dies can end a stream with any of these.
_CONNECTION_LOST_CODES = "UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN"


class ServerUnreachable(HannanError):
    """No server answered in time."""


class LaneClosed(HannanError):
    """A lane, which is one of an entrant's concurrent clients, has no matches left to play."""


@dataclass(frozen=True)
class ConnectionOptions:
    server: str
    token: str = field(default="", repr=False)
    match: str = ""
    tls_ca: str = ""
    retry_seconds: float = 0
    lane: int = 0

    @staticmethod
    def resolve(
        server: str | None = None,
        token: str | None = None,
        match: str | None = None,
        tls_ca: str | os.PathLike[str] | None = None,
        retry_seconds: float = 30,
    ) -> ConnectionOptions:
        """Fills omitted arguments from the HANNAN_* environment variables."""
        token = token or os.environ.get("HANNAN_TOKEN")
        if not token and (file := os.environ.get("HANNAN_TOKEN_FILE")):
            try:
                token = Path(file).read_text()
            except OSError as error:
                raise HannanError(f"HANNAN_TOKEN_FILE: {file}: {error.strerror}") from None
        return ConnectionOptions(
            server or os.environ.get("HANNAN_SERVER") or "127.0.0.1:50051",
            (token or "").strip(),
            match or os.environ.get("HANNAN_MATCH", ""),
            os.fspath(tls_ca or os.environ.get("HANNAN_TLS_CA", "")),
            retry_seconds,
        )


class Client(ABC):
    """Call `wait` and `reply` in turn. They are separate so that one thread can run many."""

    def __init__(self, options: ConnectionOptions) -> None:
        self._options = options
        self._stream: Stream | None = None
        self._disconnected_at: float | None = None
        self._seated = False
        self._has_next_match = False  # End.more of the last match.
        self._interrupted = False
        self.other_lane_ended = False  # If so, a lost server may have exited normally.

    @abstractmethod
    def _get_join_fields(self) -> dict[str, Any]:
        """Returns the fields of the next Join."""

    @abstractmethod
    def _handle_message(self, kind: str | None, message: Message) -> bool:
        """Processes a ServerMessage, and returns whether it requires a reply."""

    @abstractmethod
    def _build_reply(self) -> bytes:
        """Returns the serialized AgentMessage that the server is waiting for."""

    def _reset_session(self) -> None:  # noqa: B027
        """Clears the match's state, so that the next Join requests a new seat."""

    def play(self) -> None:
        """Plays the match or, in a tournament, all of them."""
        with closing(self):
            while True:
                try:
                    while self.wait():
                        self.reply()
                except MatchStopped as stopped:
                    if not self._has_next_match:
                        raise
                    _log.warning("Going on to the next match. This one %s", stopped)
                if not self._has_next_match:
                    return
                self._seated = self._has_next_match = False
                self._reset_session()

    def interrupt(self) -> None:
        """From another thread: makes `play` raise LaneClosed."""
        self._interrupted = True
        if (stream := self._stream) is not None:
            stream.cancel()

    def connect(self) -> Stream:
        if self._stream is None:
            from hannan._protocol.stream import Stream  # Only the network needs grpcio.

            options = self._options
            join = {"token": options.token, "match": options.match, "lane": options.lane}
            self._stream = Stream(options.server, options.tls_ca)
            self._opened_at = time.monotonic()
            message = AgentMessage(join=join | self._get_join_fields())
            self._stream.write(message.SerializeToString())
        if self._interrupted:
            raise LaneClosed
        return self._stream

    def wait(self, until: str = "") -> bool:
        """Returns True when a reply is due or an `until` message arrives, and False at the end."""
        while True:
            data = self.connect().read()
            if data is None:
                self._prepare_to_retry()
                continue
            self._disconnected_at = None
            message = ServerMessage.FromString(data)
            kind = message.WhichOneof("kind")
            if kind == "end":
                self._handle_end(message.end)
                return False
            self._seated |= kind in ("seat", "setup")
            try:
                if self._handle_message(kind, message) or kind == until:
                    return True
            except Exception as error:
                self.leave(error)
                raise

    def reply(self) -> None:
        try:
            reply = self._build_reply()
        except Exception as error:
            self.leave(error)
            raise
        self.connect().write(reply)

    def leave(self, error: Exception) -> None:
        """Sends `error` as the reason for leaving, and reads until the server closes the stream."""
        unsupported = isinstance(error, Unsupported)
        reason = str(error) if unsupported else f"{type(error).__name__}: {error}"
        leave = {"reason": reason[:1000].encode(errors="replace"), "unsupported": unsupported}
        stream = self.connect()
        stream.write(AgentMessage(leave=leave).SerializeToString())
        while stream.read() is not None:
            pass
        self.close()

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None

    def _handle_end(self, end: Message) -> None:
        self.close()
        self._has_next_match = end.more
        if end.outcome != end.OUTCOME_COMPLETE:
            raise MatchStopped(f"stopped after round {end.rounds_played}: {end.reason}")
        if end.reason and self._seated:
            print(f"The match is complete: {end.reason}", flush=True)

    def _prepare_to_retry(self) -> None:
        stream = self.connect()
        code, details = stream.wait_for_status()
        if time.monotonic() - self._opened_at > _HEALTHY_SECONDS and stream.has_reached_server():
            self._disconnected_at = None
        self.close()
        is_lost = code in _CONNECTION_LOST_CODES
        if code == "OUT_OF_RANGE" or (is_lost and self.other_lane_ended and not self._seated):
            raise LaneClosed(details)
        server = self._options.server
        if is_lost and stream.proxy:
            server += f" through the proxy {stream.proxy.address} (see no_proxy)"
        if is_lost:
            timeout = self._options.retry_seconds
            error: HannanError = ServerUnreachable(
                f"no server answers at {server} ({details}); start one with `hannan serve`"
            )
        else:
            timeout = _SEAT_TAKEN_RETRY_SECONDS if code == "ALREADY_EXISTS" else 0
            error = HannanError(f"refused by the server at {server}: {details} ({code})")
        if self._disconnected_at is None:
            self._disconnected_at = time.monotonic()
            if is_lost and timeout and not self._options.lane:
                _log.warning("Waiting up to %g s for a server at %s", timeout, server)
        elapsed = time.monotonic() - self._disconnected_at
        if elapsed >= timeout:
            raise error
        time.sleep(min(0.02 + elapsed / 4, 0.5))
