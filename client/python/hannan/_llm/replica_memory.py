"""What a language-model agent remembers of one replica."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hannan._llm.prompts import Action, PastRound
from hannan.agent import Feedback, Seat
from hannan.transcript import TranscriptEntry


def to_action(row: Any) -> Action:
    """Converts one replica's row of an array of actions."""
    return int(row) if np.ndim(row) == 0 else tuple(row.tolist())


class ReplicaMemory:
    def __init__(self, seat: Seat, history_length: int | None) -> None:
        self._profile_index = seat.profile_index
        self.history: deque[PastRound] = deque(maxlen=history_length and int(history_length))
        self.context: Mapping[str, float] = {}
        self.notes = ""
        self.last_action: Action | None = None

    def record(self, feedback: Feedback, replica: int, decision: TranscriptEntry | None) -> None:
        """Adds the round of `feedback`. `decision` is the entry that chose its action, if any."""
        if decision:
            self.notes, self.last_action = decision.notes, decision.action
        source_round = int(feedback.source_rounds[replica])
        source_action = to_action(feedback.action[replica])
        profile = tuple(to_action(actions[replica]) for actions in feedback.profile)
        action: Action | None
        if source_round in (0, feedback.round):
            action = source_action
        elif profile:
            action = profile[self._profile_index]
        else:
            action = decision.action if decision else None
        self.history.append(
            PastRound(
                round=feedback.round,
                context=self.context,
                action=action,
                values=None,
                profile=profile,
            )
        )
        index = source_round - feedback.round - 1  # From the end of the history.
        if source_round and -index <= len(self.history):
            values = tuple(np.ravel(feedback.values[replica]).tolist())
            self.history[index] = replace(self.history[index], action=source_action, values=values)
