"""Sends a seat's transcript, so that the server stores each entry exactly once."""

from collections import deque
from typing import TYPE_CHECKING

from hannan._protocol.messages import AgentMessage, Message

if TYPE_CHECKING:
    from hannan._protocol.stream import Stream


class TranscriptSender:
    """`stored_count` is the Seat's `transcript_length`."""

    def __init__(self, stored_count: int = 0) -> None:
        self.new_entries: deque[Message] = deque()
        self.unconfirmed_entries: list[Message] = []
        """Those that were sent, but that the server may not have read."""
        self._sent_count = stored_count

    def send(self, stream: Stream) -> None:
        while self.new_entries:
            self.unconfirmed_entries.append(entry := self.new_entries.popleft())
            self._sent_count += 1
            stream.write(AgentMessage(transcript=[entry]).SerializeToString())

    def handle_rejoin(self, stored_count: int) -> None:
        """Queues the entries that were lost with the previous stream again."""
        lost_count = max(self._sent_count - stored_count, 0)
        self.new_entries.extendleft(self.unconfirmed_entries[::-1][:lost_count])
        self.unconfirmed_entries.clear()
        self._sent_count = stored_count

    def discard_new_entries(self, kept_count: int) -> None:
        """Keeps only the first `kept_count` of the entries that have not been sent."""
        while len(self.new_entries) > kept_count:
            self.new_entries.pop()
