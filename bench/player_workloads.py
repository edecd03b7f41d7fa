# mypy: disable-error-code="import-untyped"
"""The matches of many Hedge players that are timed beside peers."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.workload import NOISY, SEED, Spec, Workload, make_players, write_temp_file

# Indexed [own action][rival's action]. The best responses form a cycle, so play keeps changing.
PAYOFFS = np.array([[0.4, 0.0, 1.0], [0.9, 0.5, 0.1], [0.2, 0.8, 0.3]])
ACTION_COUNT = len(PAYOFFS)
MEAN_DEGREE = 10
STEP_POWER = 0.5
_SYMMETRIC_GAME = {"normal_form": {"payoffs": [PAYOFFS.tolist(), PAYOFFS.T.tolist()]}}


def make_hedge_players(count: int) -> Spec:
    return make_players(count, "hedge", step={"scale": 1, "power": STEP_POWER})


def make_network_match(player_count: int, graph: Spec) -> Spec:
    game = {"network": graph | {"edge_game": _SYMMETRIC_GAME}}
    return {"game": game} | NOISY | make_hedge_players(player_count)


@dataclass(frozen=True, eq=False)
class GraphWorkload(Workload):
    """Hannan reads the random graph from an edge list, so that the peers play on the same one."""

    @functools.cached_property
    def adjacency(self) -> sparse.csr_array:
        """A symmetric matrix of zeros and ones, with MEAN_DEGREE ones in the average row."""
        size = self.player_count
        ends = np.random.default_rng(SEED).integers(size, size=(size * MEAN_DEGREE // 2, 2))
        ends = ends[ends[:, 0] != ends[:, 1]].astype(np.int32)
        edges = sparse.csr_array((np.ones(len(ends), bool), tuple(ends.T)), shape=(size, size))
        return (edges + edges.T).astype(np.int32)

    @functools.cached_property
    def _edge_list_path(self) -> str:
        edges = zip(*(ends.tolist() for ends in sparse.triu(self.adjacency).coords), strict=True)
        lines = (f"{source} {target}\n" for source, target in edges)
        return str(write_temp_file(f"graph{self.player_count}.txt", "".join(lines)))

    def build_spec(self, rounds: int, replicas: int) -> Spec:
        graph = {"edges": self._edge_list_path, "size": self.player_count}
        return super().build_spec(rounds, replicas) | make_network_match(self.player_count, graph)


def _make_congestion_match(player_count: int) -> Spec:
    """Braess's network. The slopes shrink with `player_count`, so that a route costs about 1."""
    slope = 1 / player_count
    costs = [[0, slope], [0.75], [0.75], [0, slope], [0, 0, 0.2 * slope**2]]
    group = {"count": player_count, "routes": [[0, 1], [2, 3], [0, 4, 3]]}
    game = {"congestion": {"costs": costs, "groups": [group]}}
    return {"game": game} | make_hedge_players(player_count)


GRAPH = GraphWorkload(
    "Random graph, 100,000 players",
    NOISY | make_hedge_players(100_000),
    check_size=(12, 16),
    rounds=100,
)
CONGESTION = Workload(
    "Congestion, 5,000 players", _make_congestion_match(5000), check_size=(100, 32)
)
POPULATION = Workload(
    "Population, 200 players",
    {"game": {"population": {"game": _SYMMETRIC_GAME, "size": 200}}} | make_hedge_players(200),
    check_size=(400, 128),
)
RING = Workload("The user's ring, 1,000 players", make_hedge_players(1000), check_size=(200, 64))
