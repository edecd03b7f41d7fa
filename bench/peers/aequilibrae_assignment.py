# mypy: disable-error-code="import-not-found, import-untyped"
"""Traffic assignment with AequilibraE's biconjugate Frank-Wolfe algorithm, on one core."""

import logging
import os
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench.contender import BenchError
from bench.tntp import RoadNetwork
from bench.workload import Floats

_MAX_ITERATIONS = 5000
# AequilibraE refuses a free-flow time of 0, which zone connectors often have.
_MIN_FREE_FLOW_TIME = 1e-9


@dataclass(frozen=True)
class Assignment:
    seconds: float
    iterations: int
    flows: Floats


def assign_traffic(network: RoadNetwork, relative_gap: float) -> Assignment:
    """Times the preparation of the graph and the iterations until `relative_gap` is reached."""
    os.environ["AEQ_SHOW_PROGRESS"] = "FALSE"  # It is read on import, which takes seconds.
    from aequilibrae.matrix import AequilibraeMatrix
    from aequilibrae.paths import Graph, TrafficAssignment, TrafficClass

    logging.getLogger("aequilibrae").setLevel(logging.ERROR)  # The import sets it to DEBUG.
    links, zones = _build_link_table(network), np.arange(1, len(network.demand) + 1)
    matrix = AequilibraeMatrix()
    matrix.create_empty(zones=len(zones), matrix_names=["demand"], memory_only=True)
    matrix.index[:], matrix.matrices[:, :, 0] = zones, network.demand
    matrix.computational_view(["demand"])

    graph = Graph()
    graph.network = links
    start = time.perf_counter()
    graph.prepare_graph(zones)
    graph.set_graph("free_flow_time")
    graph.set_blocked_centroid_flows(network.first_through_node > 1)
    seconds = time.perf_counter() - start

    # These objects read a YAML file of parameters several times, so their set-up is not timed.
    drivers = TrafficClass("drivers", graph, matrix)
    drivers.set_fixed_cost("fixed_cost")
    assignment = TrafficAssignment()
    assignment.set_classes([drivers])
    assignment.set_cores(1)
    assignment.set_vdf("BPR")
    assignment.set_vdf_parameters({"alpha": "b", "beta": "power"})
    assignment.set_capacity_field("capacity")
    assignment.set_time_field("free_flow_time")
    assignment.set_algorithm("bfw")
    assignment.max_iter, assignment.rgap_target = _MAX_ITERATIONS, relative_gap
    start = time.perf_counter()
    assignment.execute(log_specification=False)
    seconds += time.perf_counter() - start

    gap, iterations = assignment.assignment.rgap, assignment.assignment.iter
    if not gap <= relative_gap:
        raise BenchError(f"AequilibraE's relative gap is {gap:.3g} after {iterations} iterations")
    flows = assignment.results()["demand_ab"].reindex(links["link_id"]).fillna(0).to_numpy()
    return Assignment(seconds, iterations, flows)


def _build_link_table(network: RoadNetwork) -> pd.DataFrame:
    """AequilibraE refuses a power below 1, so a link with power 0 gets the same time with b = 0."""
    is_constant = (network.power == 0) | (network.b == 0)
    free_flow_time = network.free_flow_time * (1 + network.b * is_constant)
    columns = {
        "link_id": np.arange(1, len(network.tails) + 1),
        "a_node": network.tails,
        "b_node": network.heads,
        "direction": 1,
        "capacity": network.capacity,
        "free_flow_time": np.maximum(free_flow_time, _MIN_FREE_FLOW_TIME),
        "b": np.where(is_constant, 0, network.b),
        "power": np.where(is_constant, 1, network.power),
        "fixed_cost": network.fixed_cost,
    }
    return pd.DataFrame(columns)
