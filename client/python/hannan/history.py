"""Stores per-round values until each round's feedback arrives."""

import numpy as np
from numpy.typing import ArrayLike

from hannan._arrays import Array
from hannan.agent import Feedback, Seat


class History:
    """An array for each recent round, such as the probabilities with which the agent sampled.

    Call `record` in every `act`, and `recall` in `observe`. It suits seats without delays too, and
    agents under PerReplica, whose arrays lack the replica axis.
    """

    def __init__(self, seat: Seat) -> None:
        self._length = min(seat.max_delay or 0, seat.rounds) + 1
        self._rows: Array | None = None

    def record(self, round: int, value: ArrayLike) -> None:
        """Keeps a copy. Every round's value has the same shape."""
        array = np.asarray(value)
        if self._rows is None:
            self._rows = np.zeros((self._length, *array.shape), array.dtype)
        self._rows = self._rows.astype(np.result_type(self._rows, array), copy=False)
        self._rows[round % self._length] = array

    def recall(self, feedback: Feedback) -> Array:
        """Each replica's row from its source round or, where nothing arrived, from this round."""
        return self.at(np.where(feedback.arrived, feedback.source_rounds, feedback.round))

    def at(self, rounds: Array) -> Array:
        """Returns each replica r's row from round `rounds[r]`."""
        if self._rows is None:
            raise LookupError("nothing has been recorded; call `record` in `act`")
        replicas = np.indices(rounds.shape, sparse=True)
        rows: Array = self._rows[(rounds % self._length, *replicas)].copy()
        return rows
