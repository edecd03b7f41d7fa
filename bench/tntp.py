"""Reads a road network and its demand from TNTP files, for a peer."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.workload import Floats


@dataclass(frozen=True)
class RoadNetwork:
    """A link's travel time is free_flow_time (1 + b (flow / capacity)^power) + fixed_cost."""

    tails: NDArray[np.int64]
    heads: NDArray[np.int64]
    capacity: Floats
    free_flow_time: Floats
    b: Floats
    power: Floats
    fixed_cost: Floats
    first_through_node: int
    demand: Floats
    """Indexed [origin - 1][destination - 1], with a zero diagonal."""

    def compute_total_time(self, flows: Floats) -> float:
        return float(flows @ (self.free_flow_time + self.fixed_cost + self._compute_delays(flows)))

    def compute_beckmann_potential(self, flows: Floats) -> float:
        mean_delays = self._compute_delays(flows) / (self.power + 1)
        return float(flows @ (self.free_flow_time + self.fixed_cost + mean_delays))

    def _compute_delays(self, flows: Floats) -> Floats:
        return self.free_flow_time * self.b * (flows / self.capacity) ** self.power


def read_network(network: Path, trips: Path, factors: dict[str, float]) -> RoadNetwork:
    """`factors` may override the file's `toll_factor` and `distance_factor`."""
    metadata, body = _read_sections(network)
    links = np.loadtxt(body.replace(";", " ").splitlines(), ndmin=2).T
    fixed_cost = np.zeros(links.shape[1])
    for name, column in (("distance_factor", 3), ("toll_factor", 8)):
        if factor := factors.get(name, float(metadata.get(name, 0))):
            fixed_cost += factor * links[column]
    first_through_node = int(metadata.get("first_thru_node", 1))
    return RoadNetwork(
        tails=links[0].astype(np.int64),
        heads=links[1].astype(np.int64),
        capacity=links[2],
        free_flow_time=links[4],
        b=links[5],
        power=links[6],
        fixed_cost=fixed_cost,
        first_through_node=first_through_node,
        demand=_read_demand(trips, first_through_node - 1),
    )


def _read_sections(path: Path) -> tuple[dict[str, str], str]:
    """Returns the metadata, with keys such as `toll_factor`, and the text after them."""
    header, _, body = re.sub("~.*", "", path.read_text()).partition("<END OF METADATA>")
    entries = re.findall(r"<(.+?)>(.*)", header)
    return {key.lower().replace(" ", "_"): value for key, value in entries}, body


def _read_demand(path: Path, min_zone_count: int) -> Floats:
    trips = [
        (int(origin), int(destination), float(count))
        for origin, entries in re.findall(r"Origin\s+(\d+)([^O]*)", _read_sections(path)[1])
        for destination, count in re.findall(r"(\d+)\s*:\s*([^\s;]+)", entries)
    ]
    origins, destinations, counts = map(np.array, zip(*trips, strict=True))
    zone_count = max(min_zone_count, origins.max(), destinations.max())
    demand = np.zeros((zone_count, zone_count))
    demand[origins - 1, destinations - 1] = counts
    np.fill_diagonal(demand, 0)
    return demand
