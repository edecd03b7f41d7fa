"""A game in Python: three firms choose quantities, and the price falls with their total."""

import numpy as np
from numpy.typing import NDArray

import hannan

Floats = NDArray[np.float64]
COSTS = [1, 1.5, 2]


def profits(*quantities: Floats) -> list[Floats]:
    price = 10 - sum(quantities)
    return [q * (price - cost) for q, cost in zip(quantities, COSTS, strict=True)]


market = hannan.Mechanism(profits, [hannan.Box(0, 4)] * 3, concave=True)

if __name__ == "__main__":
    spec = {"game": market, "feedback": {"kind": "vector"}, "rounds": 1000, "seed": 7}
    results = hannan.simulate(spec)
    print(results["action[0]"].mean())  # Each firm's last quantity.
    print("Nash gap:", results["nash_gap"].mean(axis=None))
