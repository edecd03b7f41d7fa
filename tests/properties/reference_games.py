"""Payoffs and best replies of every game in NumPy, from the formulas in docs/ and not the engine.

Arrays broadcast over their leading axes, which are usually (rounds, replicas). A finite action is
an integer, and any other action has a last axis of components.

These functions also serve as Mechanisms, so their rounding must not depend on the number of
replicas. That rules out `np.einsum`, `@` and products of two complex arrays.
"""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class ActionSet:
    kind: str  # "finite", "simplex", "box" (one interval) or "budget" (with the total `upper`).
    size: int | None  # None in routing, where the engine searches for the routes.
    lower: float = 0
    upper: float = 1

    @property
    def is_distribution(self):
        return self.kind in ("finite", "simplex")


@dataclass(frozen=True)
class RoundInputs:
    """Everything on which payoffs depend."""

    actions: list
    contexts: list = ()
    states: np.ndarray | None = None
    action_labels: list = ()
    partners: np.ndarray | None = None  # In a population: (rounds, replicas, players, roles - 1).

    def replace_action(self, player, action):
        return replace(self, actions=[*self.actions[:player], action, *self.actions[player + 1 :]])


def maximize_unimodal(function, lower, upper, shape):
    """Returns the maximum of `function` on [lower, upper] for each index of `shape`."""
    lower, upper = np.full(shape, float(lower)), np.full(shape, float(upper))
    for _ in range(7):
        points = np.linspace(lower, upper, 17)
        values = function(points)
        best = values.argmax(axis=0)[None]
        lower = np.take_along_axis(points, np.maximum(best - 1, 0), 0)[0]
        upper = np.take_along_axis(points, np.minimum(best + 1, 16), 0)[0]
    return values.max(axis=0)


class ReferenceGame:
    """A subclass sets `action_sets` and defines `compute_payoff(player, inputs)`."""

    def compute_vector(self, player, inputs):
        """Returns each finite action's payoff, or the gradient by complex-step differentiation."""
        action = inputs.actions[player]
        if self.action_sets[player].kind == "finite":
            deviations = [np.full_like(action, k) for k in range(self.action_sets[player].size)]
        else:
            deviations = [action + 1e-30j * unit for unit in np.eye(action.shape[-1])]
        payoffs = self.compute_payoff(player, inputs.replace_action(player, np.array(deviations)))
        return np.moveaxis(payoffs.imag * 1e30 if np.iscomplexobj(payoffs) else payoffs, 0, -1)

    def compute_best_reply_payoff(self, player, inputs):
        action_set = self.action_sets[player]
        if action_set.is_distribution:
            return self.compute_vector(player, inputs).max(axis=-1)
        return maximize_unimodal(
            lambda y: self.compute_payoff(player, inputs.replace_action(player, y[..., None])),
            action_set.lower,
            action_set.upper,
            inputs.actions[player].shape[:-1],
        )

    def compute_hindsight_payoff(self, player, inputs, mask):
        """Returns the total payoff of the best fixed point of an interval over `mask`'s rounds."""

        def compute_total(y):
            deviation = inputs.replace_action(player, y[:, None, :, None])
            return (self.compute_payoff(player, deviation) * mask).sum(axis=1)

        action_set = self.action_sets[player]
        return maximize_unimodal(compute_total, action_set.lower, action_set.upper, mask.shape[1:])


class TableGame(ReferenceGame):
    def __init__(self, table):
        self.table = np.asarray(table, dtype=float)
        self.action_sets = [ActionSet("finite", size) for size in self.table.shape[1:]]

    def compute_payoff(self, player, inputs):
        return self.table[player][tuple(inputs.actions)]


def compute_philox(counter, key):
    """Philox4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"."""
    mask = 2**32 - 1
    c0, c1, c2, c3 = counter
    k0, k1 = key & mask, key >> 32
    for _ in range(10):
        p0, p1 = 0xD2511F53 * c0, 0xCD9E8D57 * c2
        c0, c1, c2, c3 = p1 >> 32 ^ c1 ^ k0, p1 & mask, p0 >> 32 ^ c3 ^ k1, p0 & mask
        k0, k1 = (k0 + 0x9E3779B9) & mask, (k1 + 0xBB67AE85) & mask
    return c0, c1, c2, c3


class RandomGame(TableGame):
    def __init__(self, actions, seed=0, kind="general"):
        self.shape, self.seed, self.kind = actions, seed, kind
        self.action_sets = [ActionSet("finite", size) for size in actions]

    @cached_property
    def table(self):
        """Profile p, with player 0's action varying fastest, takes word p of a stream."""
        game_purpose = 3
        tables = []
        for player in range(len(self.shape)):
            row = player if self.kind == "general" else 0
            words = [
                compute_philox((0, row, profile // 4, game_purpose), self.seed)[profile % 4]
                for profile in range(np.prod(self.shape))
            ]
            sign = -1 if self.kind == "zero_sum" and player == 1 else 1
            tables.append(sign * np.reshape((np.array(words) + 0.5) / 2**32, self.shape, order="F"))
        return np.array(tables)


class MixedExtension(ReferenceGame):
    def __init__(self, game):
        self.game = game
        self.action_sets = [ActionSet("simplex", own.size) for own in game.action_sets]

    def compute_payoff(self, player, inputs):
        profiles = list(np.indices([own.size for own in self.action_sets]))
        payoffs = self.game.compute_payoff(player, RoundInputs(profiles))
        leading_axis_count = max(strategy.ndim for strategy in inputs.actions) - 1
        payoffs = payoffs.reshape(payoffs.shape + (1,) * leading_axis_count)
        for strategy in inputs.actions:
            payoffs = sum(part * strategy[..., k] for k, part in enumerate(payoffs))
        return payoffs


class CongestionGame(ReferenceGame):
    def __init__(self, costs, groups):
        self.costs = costs
        self.usages = [
            np.array([[e in route for e in range(len(costs))] for route in group["routes"]], int)
            for group in groups
            for _ in range(group.get("count", 1))
        ]
        self.action_sets = [ActionSet("finite", len(usage)) for usage in self.usages]

    def compute_payoff(self, player, inputs):
        used = [usage[action] for usage, action in zip(self.usages, inputs.actions, strict=True)]
        loads = sum(used)
        return -sum(
            used[player][..., e] * np.polyval(cost[::-1], loads[..., e])
            for e, cost in enumerate(self.costs)
        )


class CournotGame(ReferenceGame):
    def __init__(self, intercept, slope, costs, capacities):
        self.intercept, self.slope, self.costs = intercept, slope, costs
        self.action_sets = [ActionSet("box", 1, 0, capacity) for capacity in capacities]

    def compute_payoff(self, player, inputs):
        price = self.intercept - self.slope * sum(inputs.actions)
        return (inputs.actions[player] * (price - self.costs[player]))[..., 0]

    def compute_vector(self, player, inputs):
        total = sum(inputs.actions) + inputs.actions[player]
        return self.intercept - self.slope * total - self.costs[player]


class KellyGame(ReferenceGame):
    def __init__(self, gains, budgets, quantities, barriers):
        self.prizes, self.barriers = np.outer(gains, quantities), np.array(barriers)
        self.action_sets = [ActionSet("budget", len(quantities), 0, total) for total in budgets]

    def compute_payoff(self, player, inputs):
        bids = inputs.actions[player]
        shares = bids / (self.barriers + sum(inputs.actions))
        return (self.prizes[player] * shares - bids).sum(axis=-1)

    def compute_best_reply_payoff(self, player, inputs):
        """Solves the first-order conditions, by bisection on the budget's Lagrange multiplier."""
        others = self.barriers + sum(inputs.actions) - inputs.actions[player]
        roots = np.sqrt(self.prizes[player] * others)
        scale = np.zeros((*others.shape[:-1], 1))  # 1 / sqrt(1 + multiplier)
        for step in 0.5 ** np.arange(1, 46):
            total = np.maximum((scale + step) * roots - others, 0).sum(axis=-1, keepdims=True)
            scale += step * (total <= self.action_sets[player].upper)
        reply = np.maximum(scale * roots - others, 0)
        return self.compute_payoff(player, inputs.replace_action(player, reply))


class GridOrIntervalGame(ReferenceGame):
    """Each player picks one number, from `count` evenly spaced ones if `count` is not 0."""

    def __init__(self, player_count, lower, upper, count):
        self.lower, self.upper = lower, upper
        self.grid = lower + (upper - lower) * np.arange(count) / (count - 1) if count else None
        action_set = ActionSet("finite", count) if count else ActionSet("box", 1, lower, upper)
        self.action_sets = [action_set] * player_count

    def get_numbers(self, inputs):
        return [a[..., 0] if self.grid is None else self.grid[a] for a in inputs.actions]


class PricingGame(GridOrIntervalGame):
    def __init__(self, qualities, costs, mu, outside=0, prices=None, window=None):
        self.qualities, self.costs, self.mu, self.outside = qualities, costs, mu, outside
        prices = prices or {}
        bounds = (prices["lower"], prices["upper"]) if "lower" in prices else self.compute_bounds()
        super().__init__(len(costs), *bounds, prices.get("count", 0))

    def compute_shares(self, prices):
        weights = [np.exp((q - p) / self.mu) for q, p in zip(self.qualities, prices, strict=True)]
        total = np.exp(self.outside / self.mu) + sum(weights)
        return [weight / total for weight in weights]

    def compute_bounds(self):
        """Returns the default price range, by iterating on both first-order conditions."""
        costs = np.array(self.costs)
        nash = monopoly = costs + self.mu
        for _ in range(80):
            nash = nash + self.mu - (1 - np.array(self.compute_shares(nash))) * (nash - costs)
            outside_share = 1 - sum(self.compute_shares(monopoly))
            monopoly = monopoly + self.mu - outside_share * (monopoly - costs)
        margin = (monopoly.max() - nash.min()) / 10
        return float(nash.min() - margin), float(monopoly.max() + margin)

    def compute_payoff(self, player, inputs):
        prices = self.get_numbers(inputs)
        return (prices[player] - self.costs[player]) * self.compute_shares(prices)[player]


class AuctionGame(GridOrIntervalGame):
    def __init__(self, player_count, lower, upper, count, parameters):
        super().__init__(player_count, lower, upper, count)
        self.price, self.values = parameters["price"], parameters.get("values")
        self.budgets, self.reserve = parameters.get("budgets"), parameters.get("reserve", -np.inf)
        if count and (is_near := np.abs(self.grid - self.reserve) < 1e-12).any():
            self.reserve = self.grid[is_near][0]

    def get_value(self, player, inputs):
        return self.values[player] if self.values else inputs.contexts[player][..., 0]

    def compute_allocation(self, player, inputs):
        """Returns the player's share of the good, and its payment."""
        bids = self.get_numbers(inputs)
        if self.budgets:
            bids = [np.minimum(b, c[..., 1]) for b, c in zip(bids, inputs.contexts, strict=True)]
        bids = np.array(np.broadcast_arrays(*bids))
        is_highest = bids == bids.max(axis=0)
        share = (is_highest[player] & (bids[player] >= self.reserve)) / is_highest.sum(axis=0)
        if self.price == "second":
            floor = max(self.reserve, self.lower)
            highest_other = np.delete(bids, player, axis=0).max(axis=0, initial=floor)
            return share, share * np.minimum(highest_other, bids[player])
        return share, bids[player] * (share if self.price == "first" else 1)

    def compute_payoff(self, player, inputs):
        share, payment = self.compute_allocation(player, inputs)
        return share * self.get_value(player, inputs) - payment

    def compute_best_reply_payoff(self, player, inputs):
        """On an interval, the supremum is at an end, the reserve, or just above another bid."""
        if self.grid is not None:
            return super().compute_best_reply_payoff(player, inputs)
        just_above = [np.nextafter(bid, np.inf) for bid in inputs.actions]
        candidates = np.broadcast_arrays(self.lower, self.upper, self.reserve, *just_above)
        deviations = inputs.replace_action(player, np.clip(candidates, self.lower, self.upper))
        return self.compute_payoff(player, deviations).max(axis=0)

    def compute_hindsight_payoff(self, player, inputs, mask):
        """At the second price, bidding the value is a dominant strategy."""
        value = np.broadcast_to(self.get_value(player, inputs), mask.shape)[..., None]
        truthful = inputs.replace_action(player, np.clip(value, self.lower, self.upper))
        return (self.compute_payoff(player, truthful) * mask).sum(axis=0)


class RoutingGame(ReferenceGame):
    """`links` maps (from, to) to (capacity, time, b, power, fixed cost), and has no cycle.

    `trips` maps (origin, destination) to the demand. A route's label lists its nodes, as "1-2-4".
    """

    def __init__(self, links, trips):
        self.links, self.trips = links, trips
        self.action_sets = [ActionSet("simplex", None)] * len(trips)

    def compute_link_times(self, inputs):
        flows = dict.fromkeys(self.links, 0)
        for player, demand in enumerate(self.trips.values()):
            for k, label in enumerate(inputs.action_labels[player]):
                for link in self.parse_route(label):
                    flows[link] = flows[link] + demand * inputs.actions[player][..., k]
        return {
            link: time * (1 + b * (flows[link] / capacity) ** power) + cost
            for link, (capacity, time, b, power, cost) in self.links.items()
        }

    @staticmethod
    def parse_route(label):
        return itertools.pairwise(map(int, label.split("-")))

    def compute_vector(self, player, inputs):
        times = self.compute_link_times(inputs)
        routes = map(self.parse_route, inputs.action_labels[player])
        return np.stack([-sum(times[link] for link in route) for route in routes], axis=-1)

    def compute_payoff(self, player, inputs):
        return (self.compute_vector(player, inputs) * inputs.actions[player]).sum(axis=-1)

    def compute_best_reply_payoff(self, player, inputs):
        """Returns minus the time of the shortest path in the whole network."""
        origin, destination = list(self.trips)[player]
        distances = {origin: 0}
        for (start, end), time in sorted(self.compute_link_times(inputs).items()):
            distance = distances.get(start, np.inf) + time
            distances[end] = np.minimum(distances.get(end, np.inf), distance)
        return -distances[destination]


class StatesGame(ReferenceGame):
    def __init__(self, games, switch_every):
        self.games, self.switch_every = games, switch_every
        self.action_sets = games[0].action_sets

    def get_state(self, round_number):
        """Returns the state of a round, if `switch_every` is set."""
        return (round_number - 1) // self.switch_every % len(self.games)

    def compute_payoff(self, player, inputs):
        return np.choose(inputs.states, [g.compute_payoff(player, inputs) for g in self.games])

    def compute_vector(self, player, inputs):
        vectors = [game.compute_vector(player, inputs) for game in self.games]
        return np.choose(inputs.states[..., None], vectors)

    def compute_best_reply_payoff(self, player, inputs):
        payoffs = [game.compute_best_reply_payoff(player, inputs) for game in self.games]
        return np.choose(inputs.states, payoffs)
