"""Reads a user's adjacency matrix or NetworkX graph, without importing SciPy or NetworkX."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan._arrays import Array
from hannan.errors import HannanError

# An edge list keeps such a name unchanged, and never takes it for a number.
_NODE_NAME_PATTERN = re.compile(r"([^\W\d_]|\()[^;]*(?<! )")


@dataclass(frozen=True, eq=False)
class Graph:
    """The nonzero entries of an adjacency matrix that are off its diagonal, sorted by row."""

    node_count: int
    sources: Array
    targets: Array
    weights: Array
    node_names: list[str]
    """Empty if the nodes are known only by their indices."""

    def is_symmetric(self) -> bool:
        transposed_keys = self.targets * self.node_count + self.sources
        order = transposed_keys.argsort()
        return np.array_equal(
            transposed_keys[order], self.sources * self.node_count + self.targets
        ) and np.array_equal(self.weights[order], self.weights)


def is_sparse_matrix(value: object) -> bool:
    """A value cannot be an instance of a class whose module has not been imported."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def is_networkx_graph(value: object) -> bool:
    return "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph)


def is_graph(value: object) -> bool:
    return isinstance(value, np.ndarray) or is_sparse_matrix(value) or is_networkx_graph(value)


def read_graph(value: Any, field: str) -> Graph:
    """`value` satisfies `is_graph`. Parallel edges are summed. `field` prefixes error messages."""
    if is_networkx_graph(value):
        nodes: Sequence[object] = list(value)
        names = _get_node_names(value)
        sources, targets, weights = _list_networkx_entries(value, field)
    else:
        if value.ndim != 2 or value.shape[0] != value.shape[1] or value.dtype.kind not in "biuf":
            raise HannanError(
                f"{field}: expected a square adjacency matrix of real numbers, got shape "
                f"{value.shape} and dtype {value.dtype}. For a list of node pairs, pass "
                "networkx.Graph(pairs)"
            )
        nodes, names = range(value.shape[0]), []
        sources, targets, weights = _list_matrix_entries(value)
    if not nodes:
        raise HannanError(f"{field}: the graph has no nodes")
    if not (is_valid := abs(weights) <= 1e30).all():
        k = is_valid.argmin()
        raise HannanError(
            f"{field}: the edge from {nodes[sources[k]]!r} to {nodes[targets[k]]!r} has the weight "
            f"{weights[k]}, expected a finite number within ±1e30"
        )
    keys = sources.astype(np.int64) * len(nodes) + targets
    if not (keys[:-1] < keys[1:]).all():
        keys, indices = np.unique(keys, return_inverse=True)
        sources, targets = np.divmod(keys, len(nodes))
        weights = np.bincount(indices, weights)
    kept = (weights != 0) & (sources != targets)
    ends = sources[kept].astype(np.int64), targets[kept].astype(np.int64)
    return Graph(len(nodes), *ends, weights[kept], names)


def _list_matrix_entries(matrix: Any) -> tuple[Array, Array, Array]:
    if is_sparse_matrix(matrix):
        entries = matrix.tocsr().tocoo()  # Sums repeated entries as SciPy does.
        return entries.row, entries.col, entries.data.astype(float)
    dense = np.ma.filled(matrix, 0).view(np.ndarray)
    sources, targets = dense.nonzero()
    return sources, targets, dense[sources, targets].astype(float)


def _list_networkx_entries(graph: Any, field: str) -> tuple[Array, Array, Array]:
    indices = {node: index for index, node in enumerate(graph)}
    edges = graph.edges(data="weight", default=1)
    try:
        entries = np.fromiter(((indices[u], indices[v], w) for u, v, w in edges), "i8,i8,f8")
    except (TypeError, ValueError) as error:
        raise HannanError(
            f"{field}: each edge's `weight` must be a real number ({error})"
        ) from None
    sources, targets, weights = (entries[name] for name in ("f0", "f1", "f2"))
    if graph.is_directed():
        return sources, targets, weights
    return np.r_[sources, targets], np.r_[targets, sources], np.r_[weights, weights]


def _get_node_names(graph: Any) -> list[str]:
    """Returns the nodes' labels as text, or [] unless an edge list can hold all of them."""
    names = [str(node) for node in graph if isinstance(node, str | tuple)]
    is_valid = all(name.isprintable() and _NODE_NAME_PATTERN.fullmatch(name) for name in names)
    return names if is_valid and len(set(names)) == len(graph) else []
