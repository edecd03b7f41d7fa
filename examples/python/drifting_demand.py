"""A game that changes: two firms set prices while demand follows the seasons and the weather."""

import numpy as np
from numpy.typing import NDArray

import hannan

Floats = NDArray[np.float64]
PRICES = np.linspace(1, 6, 6)
YEAR = 500


def profits(*choices: NDArray[np.int64], round: int, rng: np.random.Generator) -> list[Floats]:
    first, second = (PRICES[choice] for choice in choices)
    demand = 5 + 3 * np.sin(2 * np.pi * round / YEAR) + rng.normal(0, 0.5, len(first))
    return [
        own * np.maximum(demand - own + rival / 2, 0)
        for own, rival in ((first, second), (second, first))
    ]


market = hannan.Mechanism(profits, [hannan.Finite(len(PRICES))] * 2, title="Drifting demand")

if __name__ == "__main__":
    results = hannan.simulate({"game": market, "rounds": 2 * YEAR, "seed": 7})
    print("Regret against the best fixed price:", results["regret"].mean(axis=None))
    print("Against the best price of each round:", results["dynamic_regret"].mean(axis=None))
