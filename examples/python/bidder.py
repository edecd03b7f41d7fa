"""A bidder to edit, for an auction with private values that have `levels`, and a grid of bids.

Start it from a spec, `command: [python3, bidder.py]`, or run it beside `hannan serve`.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

import hannan


class Bidder(hannan.Agent):
    """For each value, makes the bid that would have earned most so far, give or take some noise."""

    def start(self, seat: hannan.Seat) -> None:
        seat.require(hannan.Finite, feedback="vector")
        if seat.context != ("value",) or not len(seat.levels):
            raise hannan.Unsupported("this agent needs private values with levels, and no budget")
        self.seat, self.random = seat, np.random.default_rng(seat.key)
        self.rows = np.arange(seat.replicas)
        self.earned = np.zeros((seat.replicas, len(seat.levels), seat.actions.size))
        self.history = hannan.History(seat)

    def see(self, context: NDArray[np.float64]) -> None:
        self.values, self.level = context[:, 0], self.seat.level(context)

    def act(self, round: int) -> ArrayLike:
        self.history.record(round, self.level)
        bids, values = self.seat.action_values, self.values[:, None]
        earned = self.earned[self.rows, self.level]
        scores = earned + 0.1 * self.random.gumbel(size=earned.shape)
        # Try a fixed rule instead, such as half the value: scores = -abs(bids - values / 2)
        choices: ArrayLike = np.where(bids <= values, scores, -np.inf).argmax(axis=1)
        return choices

    def observe(self, feedback: hannan.Feedback) -> None:
        # Feedback may be late, and then it is about an earlier round's value.
        self.earned[self.rows, self.history.recall(feedback)] += feedback.values


if __name__ == "__main__":
    hannan.play(Bidder())
