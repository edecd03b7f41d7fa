# mypy: allow-untyped-decorators, no-warn-return-any
"""Bandit mirror descent in Numba, in float64. Each loop returns regrets, [player][replica]."""

import numpy as np
from numpy.random import Generator

from bench.peers.numba_finite import inline, kernel
from bench.workload import Floats

_BLOCK = 64


@kernel
def play_cournot(
    intercept: float,
    slope: float,
    costs: Floats,
    capacities: Floats,
    steps: Floats,
    radii: Floats,
    replicas: int,
    rng: Generator,
) -> Floats:
    """Replicas are innermost, so the loops vectorise, and one draw gives 32 directions."""
    firms, rounds = len(costs), len(steps)
    regret = np.empty((firms, replicas))
    for first in range(0, replicas, _BLOCK):
        pivot, z, x = (
            np.empty((firms, _BLOCK)),
            np.empty((firms, _BLOCK)),
            np.empty((firms, _BLOCK)),
        )
        margins, realized = np.zeros((firms, _BLOCK)), np.zeros((firms, _BLOCK))
        price = np.empty(_BLOCK)
        for i in range(firms):
            pivot[i] = capacities[i] / 2
        for t in range(rounds):
            price[:] = intercept
            for i in range(firms):
                centre = capacities[i] / 2
                delta = min(radii[t], centre)
                bits = int(rng.random() * 2.0**32) << 32 | int(rng.random() * 2.0**32)
                for r in range(_BLOCK):
                    z[i, r] = 1.0 if bits >> r & 1 else -1.0
                    x[i, r] = pivot[i, r] + delta * (z[i, r] - (pivot[i, r] - centre) / centre)
                    price[r] -= slope * x[i, r]
            for i in range(firms):
                cost, capacity = costs[i], capacities[i]
                gain = steps[t] / min(radii[t], capacity / 2)
                for r in range(_BLOCK):
                    payoff = x[i, r] * (price[r] - cost)
                    realized[i, r] += payoff
                    margins[i, r] += price[r] - cost + slope * x[i, r]
                    pivot[i, r] = min(max(pivot[i, r] + gain * payoff * z[i, r], 0.0), capacity)
        for i in range(firms):
            for r in range(min(_BLOCK, replicas - first)):
                y = min(max(margins[i, r] / (2 * slope * rounds), 0.0), capacities[i])
                regret[i, first + r] = y * (margins[i, r] - slope * rounds * y) - realized[i, r]
    return regret


@inline
def _project(points: Floats, i: int, budget: float) -> None:
    """Onto x >= 0, sum x <= budget: raises a threshold until what is above it fits."""
    threshold = 0.0
    for _ in range(points.shape[1]):
        total, above = 0.0, 0
        for s in range(points.shape[1]):
            total += max(points[i, s] - threshold, 0.0)
            above += points[i, s] > threshold
        if total <= budget * (1 + 1e-12):
            break
        threshold += (total - budget) / above
    for s in range(points.shape[1]):
        points[i, s] = max(points[i, s] - threshold, 0.0)


@kernel
def play_kelly(
    gains: Floats,
    budgets: Floats,
    quantities: Floats,
    barriers: Floats,
    steps: Floats,
    radii: Floats,
    replicas: int,
    rng: Generator,
) -> Floats:
    """The regret is the bound from gradients."""
    shape = bidders, resources = len(gains), len(quantities)
    ball_radii = budgets / (resources + np.sqrt(resources))
    regret, inverse = np.empty((bidders, replicas)), np.empty(resources)
    pivot, z, x = np.empty(shape), np.empty(shape), np.empty(shape)
    for replica in range(replicas):
        gradients, inner_products = np.zeros(shape), np.zeros(bidders)
        for i in range(bidders):
            pivot[i] = ball_radii[i]
        for t in range(len(steps)):
            for i in range(bidders):
                square = 0.0
                for s in range(resources):
                    z[i, s] = rng.standard_normal()
                    square += z[i, s] ** 2
                delta, unit = min(radii[t], ball_radii[i]), 1 / np.sqrt(square)
                inward = delta / ball_radii[i]
                for s in range(resources):
                    z[i, s] *= unit
                    x[i, s] = pivot[i, s] + delta * z[i, s] - inward * (pivot[i, s] - ball_radii[i])
            for s in range(resources):
                total = barriers[s]
                for i in range(bidders):
                    total += x[i, s]
                inverse[s] = 1 / total
            for i in range(bidders):
                payoff = 0.0
                for s in range(resources):
                    per_bid = gains[i] * quantities[s] * inverse[s]
                    payoff += (per_bid - 1) * x[i, s]
                    gradient = per_bid * (1 - x[i, s] * inverse[s]) - 1
                    gradients[i, s] += gradient
                    inner_products[i] += gradient * x[i, s]
                move = steps[t] * resources / min(radii[t], ball_radii[i]) * payoff
                for s in range(resources):
                    pivot[i, s] += move * z[i, s]
                _project(pivot, i, budgets[i])
        for i in range(bidders):
            regret[i, replica] = budgets[i] * max(gradients[i].max(), 0.0) - inner_products[i]
    return regret
