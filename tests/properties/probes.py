"""Recovers the engine's random graph or matching, which no result file lists.

A probe is a match in which each player has a constant action that identifies it, and each payoff is
the bit mask of the player's opponents.
"""

import hashlib
import tempfile
from pathlib import Path

import numpy as np

import hannan
from properties.match_results import MatchResults


def create_probe_game(action_count, role_offsets):
    """Action k of role r stands for player `role_offsets[r] + k`."""
    actions = np.indices([action_count] * len(role_offsets))
    bits = np.array([2 ** (offset + k) for offset, k in zip(role_offsets, actions, strict=True)])
    return {"normal_form": {"payoffs": (bits.sum(axis=0) - bits).tolist(), "by_player": True}}


def simulate_probe(game, actions, **fields):
    """Returns whether player i meets player j, with the shape (rounds, replicas, i, j)."""
    players = [{"learner": {"constant": {"action": action}}} for action in actions]
    spec = {"game": game, "players": players, "trace": ["payoff"], "report": False} | fields
    with tempfile.TemporaryDirectory() as directory:
        hannan.simulate(spec, out=directory, threads=1)
        masks = np.stack(MatchResults(Path(directory)).load_traces("payoff"), axis=-1)
    meetings = masks.astype(int)[..., None] >> np.arange(len(actions)) & 1
    assert np.array_equal(meetings, meetings.swapaxes(-1, -2)), "a meeting is not mutual"
    assert not np.einsum("trii", meetings).any(), "a player meets itself"
    return meetings


def recover_adjacency_matrix(graph, node_count):
    """`graph` holds the generator's field of `network`."""
    game = {"network": graph | {"edge_game": create_probe_game(node_count, [0, 0])}}
    return simulate_probe(game, range(node_count), rounds=1)[0, 0]


def derive_match_seed(spec, results):
    """Applies the rule of docs/results.md for a match that continues stored learners."""
    entries = [entry for entry in spec.get("players", []) for _ in range(entry.get("count", 1))]
    if not any("from" in entry.get("start", {}) for entry in entries):
        return spec["seed"]
    earlier_rounds = [0] * len(results.summary["players"])
    for player, entry in enumerate(entries):
        if source := entry.get("start", {}).get("from"):
            earlier_rounds[player] = int(np.load(f"{source}/state/{player}.npy")["round"].max())
    text = f"hannan/{spec['seed']}/after-{'-'.join(map(str, earlier_rounds))}/0"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little")


def recover_partners(population, spec, results):
    """Returns each player's partners in ascending order: (rounds, replicas, players, roles - 1)."""
    player_count, role_count = len(population.action_sets), population.role_count
    if population.is_single:
        action_count, offsets, fields = player_count, [0] * role_count, {"size": player_count}
    else:
        action_count = player_count // role_count
        offsets = range(0, player_count, action_count)
        fields = {"sizes": [action_count] * role_count}
    meetings = simulate_probe(
        {"population": fields | {"game": create_probe_game(action_count, offsets)}},
        [player % action_count for player in range(player_count)],
        rounds=results.summary["rounds_played"],
        replicas=spec["replicas"],
        seed=derive_match_seed(spec, results),
    )
    matches = meetings + np.eye(player_count, dtype=int)
    assert np.array_equal(matches @ matches, role_count * matches), "the matches overlap"
    return np.nonzero(meetings)[-1].reshape(*meetings.shape[:-1], role_count - 1)
