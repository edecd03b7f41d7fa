"""The NumPy learner in a seat, through the Python package. The argument is the step's power."""

import sys

import numpy as np
from numpy.typing import NDArray

import hannan
from bench.numpy_hedge import Hedge


class HedgeAgent(hannan.Agent):
    def __init__(self, power: float) -> None:
        self._power = power

    def start(self, seat: hannan.Seat) -> None:
        rng = np.random.Generator(np.random.SFC64(seat.key))
        self._hedge = Hedge(seat.actions.size, seat.replicas, self._power, rng)

    def act(self, round: int) -> NDArray[np.int32]:
        return self._hedge.draw()

    def observe(self, feedback: hannan.Feedback) -> None:
        self._hedge.learn(feedback.round, feedback.values.T)


if __name__ == "__main__":
    hannan.play(HedgeAgent(float(sys.argv[1])))
