"""Your firm. Edit this file and start the demo again: no image needs rebuilding."""

import numpy as np
from numpy.typing import ArrayLike

import hannan

STEP = 2**-14  # Try 2**-8: the firm learns sooner, and the noise moves it more.


class MyFirm(hannan.Agent):
    """Produces a little more while its marginal profit is positive, and otherwise a little less."""

    def start(self, seat: hannan.Seat) -> None:
        assert isinstance(seat.actions, hannan.Box)
        self.lower, self.upper = seat.actions.lower, seat.actions.upper
        # Each replica is a market of its own, and has a row.
        self.quantity = np.full((seat.replicas, 1), (self.lower + self.upper) / 2)

    def act(self, round: int) -> ArrayLike:
        # Try `return np.full_like(self.quantity, 4)`: the rival makes room, and you earn more.
        return self.quantity

    def observe(self, feedback: hannan.Feedback) -> None:
        self.quantity = np.clip(self.quantity + STEP * feedback.values, self.lower, self.upper)

    def strategy(self) -> ArrayLike:
        return self.quantity


if __name__ == "__main__":
    hannan.play(MyFirm())
