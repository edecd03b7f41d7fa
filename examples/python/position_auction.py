"""Private values: three advertisers bid for two slots, and each pays the next bid for a click."""

import numpy as np
from numpy.typing import NDArray

import hannan

Floats = NDArray[np.float64]
BIDDERS = 3
CLICKS = 1, 0.5  # In each slot.
VALUES = np.linspace(0.2, 1, 5)  # Of a click.
BIDS = np.linspace(0, 1, 11)


def deal(rng: np.random.Generator, replicas: int) -> Floats:
    return rng.choice(VALUES, (BIDDERS, replicas))


def payoffs(*choices: NDArray[np.int64], contexts: list[Floats]) -> list[Floats]:
    bids, profits = BIDS[np.array(choices)], []
    for i, bid in enumerate(bids):
        rivals = np.delete(bids, i, axis=0)
        prices = rivals.max(axis=0), rivals.min(axis=0)
        above, tied = (rivals > bid).sum(axis=0), (rivals == bid).sum(axis=0)
        profit = np.zeros(len(bid))
        for slot, (clicks, price) in enumerate(zip(CLICKS, prices, strict=True)):
            probability = ((above <= slot) & (slot <= above + tied)) / (1 + tied)  # Ties are drawn.
            profit += probability * clicks * (contexts[i][:, 0] - price)
        profits.append(profit)
    return profits


auction = hannan.Mechanism(
    payoffs,
    [hannan.Finite(len(BIDS))] * BIDDERS,
    contexts=[hannan.Context("value", levels=VALUES)] * BIDDERS,
    deal=deal,
    title="Position auction",
)

if __name__ == "__main__":
    spec = {"game": auction, "rounds": 2000, "seed": 7, "trace": ["action", "context"]}
    results = hannan.simulate(spec)
    bids = BIDS[results.trace("action", 0)[-500:]]
    values = results.trace("context", 0)[-500:, :, 0]
    for value in VALUES:
        print(f"Value {value:.1f}: mean bid {bids[values == value].mean():.2f}")
    print("Regret against the best bid for each value:", results["regret"].mean(axis=None))
