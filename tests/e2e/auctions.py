"""Specs of games with contexts, and their metrics worked out in NumPy from a trace."""

import numpy as np

from e2e.specs import make_spec


def make_uniform_values(count=2, upper=1, **levels):
    return {"count": count, "uniform": {"lower": 0, "upper": upper, **levels}}


def make_auction(price="first", values=None, bids=9, **fields):
    """Bids from 0 to 1. Eighths are exact, so NumPy sees the same ties."""
    values = values or [make_uniform_values(levels=4)]
    grid = {"lower": 0, "upper": 1, "count": bids}
    return {"auction": {"price": price, "private_values": values, "bids": grid, **fields}}


def make_state_game(*games, **fields):
    return {"states": {"games": games, **fields}}


def make_traced_spec(game, **fields):
    state_fields = game.get("states", {})
    has_context = state_fields.get("observed") or "auction" in state_fields.get("games", [game])[0]
    trace_names = ["action", "payoff"] + ["context"] * has_context + ["state"] * bool(state_fields)
    return make_spec(game, **{"rounds": 300, "trace": trace_names} | fields)


def load_trace(results, name, player=0):
    return np.load(results.path / f"trace/{name}-{player}.npy")


def load_all_traces(results, name):
    """Returns the traces of all players, indexed [player][round][replica]..."""
    return np.array(
        [load_trace(results, name, i) for i in range(len(results.read_summary()["players"]))]
    )


def compute_allocation(rules, bids):
    """Returns each bidder's share of the good and its payment, both shaped like `bids`."""
    reserve = rules.get("reserve", 0)
    wins = (bids == bids.max(axis=0)) & (bids >= reserve)
    shares = wins / np.maximum(wins.sum(axis=0), 1)
    second_price = np.maximum(np.sort(bids, axis=0)[-2], reserve)
    payments = {"first": shares * bids, "second": shares * second_price, "all_pay": bids}
    return shares, payments[rules["price"]]


def compute_payoff_vectors(rules, values, bids, bidder):
    """Returns the bidder's counterfactual payoffs, indexed [round][replica][bid]."""
    payoffs = []
    for bid in np.linspace(0, 1, rules["bids"]["count"]):
        deviated_bids = bids.copy()
        deviated_bids[bidder] = bid
        shares, payments = compute_allocation(rules, deviated_bids)
        payoffs.append(shares[bidder] * values[bidder] - payments[bidder])
    return np.stack(payoffs, axis=-1)


def compute_contextual_regret(vectors, payoffs, contexts):
    """Returns regret against the best action for each context. `contexts` is [round][replica]."""
    sums = [(vectors * (contexts == c)[..., None]).sum(axis=0) for c in np.unique(contexts)]
    return np.max(sums, axis=2).sum(axis=0) - payoffs.sum(axis=0)


def compute_dynamic_regret(vectors, payoffs):
    return (vectors.max(axis=2) - payoffs).sum(axis=0)
