"""Validates an agent's transcript entries, and queues them for the thread that plays the match."""

from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np

from hannan._protocol import messages
from hannan._protocol.messages import Message
from hannan.actions import validate_action
from hannan.agent import Seat
from hannan.errors import BadValue
from hannan.transcript import TranscriptEntry

_MAX_ENTRY_BYTES = 1 << 20  # As in play.proto.


def attach_transcript_queue(seat: Seat, queue: deque[Message], key: int) -> Seat:
    """Returns `seat` with `key`, and with a `transcribe` that appends to `queue`."""
    return replace(seat, key=key, transcribe=partial(_queue_entry, queue, seat))


def _queue_entry(queue: deque[Message], seat: Seat, entry: TranscriptEntry) -> None:
    """Appends `entry` to `queue` as a TranscriptEntry message, or raises BadValue. Thread-safe."""
    location = f"seat {seat.player}, transcript entry of round {entry.round}"
    if not 0 <= entry.replica < seat.replicas:
        raise BadValue(
            f"{location}: expected a replica from 0 to {seat.replicas - 1}, got {entry.replica}"
        )
    fields = vars(entry) | {"player": seat.player, "action": []}
    if entry.action is not None:
        action = validate_action(seat.actions, [entry.action], 1, location)
        fields["action"] = np.ravel(action).tolist()
    for name, value in fields.items():
        if isinstance(value, str):
            fields[name] = value.encode(errors="replace")  # It may have a lone surrogate.
    try:
        message = messages.TranscriptEntryMessage(**fields)
    except (TypeError, ValueError) as error:
        raise BadValue(f"{location}: {error}") from None
    if (size := message.ByteSize()) > _MAX_ENTRY_BYTES:
        raise BadValue(f"{location}: has {size} bytes, but may have at most {_MAX_ENTRY_BYTES}")
    queue.append(message)
