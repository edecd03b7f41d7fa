"""Replaces each graph object that a spec gives as a network's `edges` with an edge-list file."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hannan._graphs import Graph, is_graph, is_networkx_graph, read_graph
from hannan.errors import HannanError

type _Fields = Mapping[str, Any]

_EDGES_PATH = "network.edges"
_DIRECTED_PATH = "network.directed"
_LINES_PER_BLOCK = 2**15


def serialize_graphs(
    spec: _Fields, overrides: _Fields, directory: str = ""
) -> tuple[_Fields, _Fields, dict[str, str]]:
    """Returns `spec` and `overrides` with file paths in place of graphs, and the files by path.

    `directory` is the prefix of each path. Parts without a graph are returned unchanged.
    """
    serializer = _GraphSerializer(spec, overrides, directory)
    return serializer.replace(spec, ""), serializer.replace(overrides, ""), serializer.files


class _GraphSerializer:
    def __init__(self, spec: _Fields, overrides: _Fields, directory: str) -> None:
        self.files: dict[str, str] = {}
        self._directory = directory
        axes = [fields.get("sweep") for fields in (spec, overrides)]
        self._axes = {k: v for axis in axes if isinstance(axis, Mapping) for k, v in axis.items()}
        self._overrides = overrides
        self._spec_network: _Fields = {}
        match spec:
            case {"game": {"network": Mapping() as network}}:
                self._spec_network = network

    def replace(self, value: Any, path: str) -> Any:
        """Returns `value`, the field at `path`, without graphs."""
        if isinstance(value, list | tuple):
            items = [self.replace(x, path) if isinstance(x, Mapping) else x for x in value]
            return value if all(x is y for x, y in zip(items, value, strict=True)) else items
        if not isinstance(value, Mapping):
            return value
        changes: dict[str, Any] = {}
        for key, item in value.items():
            item_path = f"{path}.{key}".lstrip(".")
            if not item_path.endswith(_EDGES_PATH):
                if (replacement := self.replace(item, item_path)) is not item:
                    changes[key] = replacement
            elif path == "sweep" and isinstance(item, list | tuple):
                if any(map(is_graph, item)):
                    changes |= self._replace_axis(key, item)
            elif is_graph(item):
                changes |= self._replace_edges(value, key, item_path)
            elif isinstance(item, list | tuple) or hasattr(item, "__array__"):
                raise HannanError(
                    f"{item_path}: expected a path, a NumPy or SciPy adjacency matrix or a "
                    f"NetworkX graph, got a {type(item).__name__}. For a list of node pairs, pass "
                    "networkx.Graph(pairs)"
                )
        return {**value, **changes} if changes else value

    def _replace_edges(self, fields: _Fields, key: str, path: str) -> dict[str, Any]:
        """Returns the new values of `key` and of the `directed` and `size` beside it."""
        prefix = key.removesuffix("edges")
        graph = read_graph(fields[key], path)
        declared = (self._spec_network if prefix else fields).get("directed")
        is_directed = self._choose_directed(fields[key], graph, declared, path)
        # `size` would also apply to any graph that replaces this one, and it excludes names.
        is_replaced = f"game.{_EDGES_PATH}" in self._overrides.keys() | self._axes.keys()
        has_size = not (is_replaced or graph.node_names or f"{prefix}size" in fields)
        changes: dict[str, Any] = {key: self._add_file(graph, is_directed, has_size)}
        if has_size:
            changes[f"{prefix}size"] = graph.node_count
        if f"{prefix}directed" not in fields and (fields is self._overrides or not is_replaced):
            changes[f"{prefix}directed"] = is_directed
        return changes

    def _replace_axis(self, key: str, values: list[Any] | tuple[Any, ...]) -> dict[str, Any]:
        """An axis sets one field, so all of its graphs share the spec's `directed`."""
        declared = bool(self._spec_network.get("directed"))
        paths = list(values)
        for index, value in enumerate(values):
            if is_graph(value):
                graph = read_graph(value, field := f"sweep.{key}[{index}]")
                self._choose_directed(value, graph, declared, field)
                # A spec file may set `directed`. Listing both directions suits either value.
                paths[index] = self._add_file(graph, is_directed=True, has_size=False)
        return {key: paths}

    def _choose_directed(self, value: Any, graph: Graph, declared: Any, field: str) -> bool:
        """Returns whether to list both directions. An asymmetric graph is never undirected."""
        path = f"game.{_DIRECTED_PATH}"
        settings = list(self._axes.get(path, [self._overrides.get(path, declared)]))
        if not any(setting is not None for setting in settings):
            return (
                bool(value.is_directed()) if is_networkx_graph(value) else not graph.is_symmetric()
            )
        if not all(settings) and not graph.is_symmetric():
            raise HannanError(
                f"{field}: the adjacency matrix is not symmetric, but the network is undirected; "
                "set `directed: true`, or make the matrix symmetric"
            )
        return any(settings)

    def _add_file(self, graph: Graph, is_directed: bool, has_size: bool) -> str:
        # A sweep resumes only if its files keep their names.
        path = f"{self._directory}edges{f'-{len(self.files)}' if self.files else ''}.csv"
        self.files[path] = "".join(_format_edge_list(graph, is_directed, has_size))
        return path


def _format_edge_list(graph: Graph, is_directed: bool, has_size: bool) -> Iterator[str]:
    """Yields CSV text. Without `size`, self-loops declare the isolated or the named nodes."""
    kept = slice(None) if is_directed else graph.sources < graph.targets
    sources, targets, weights = graph.sources[kept], graph.targets[kept], graph.weights[kept]
    if not has_size:
        is_declared = np.ones(graph.node_count, bool)
        if not graph.node_names:
            is_declared[sources] = is_declared[targets] = False
        nodes = np.flatnonzero(is_declared)
        sources, targets = np.r_[nodes, sources], np.r_[nodes, targets]
        weights = np.r_[np.ones(len(nodes)), weights]
    names = np.arange(graph.node_count).astype(f"S{len(str(graph.node_count))}")
    if graph.node_names:
        names = np.array([('"' + x.replace('"', '""') + '"').encode() for x in graph.node_names])
    is_weighted = bool((weights != 1).any())
    yield "source,target,weight\n" if is_weighted else "source,target\n"
    for start in range(0, len(sources), _LINES_PER_BLOCK):
        block = slice(start, start + _LINES_PER_BLOCK)
        cells = [names[sources[block]], b",", names[targets[block]]]
        if is_weighted:
            values, indices = np.unique(weights[block], return_inverse=True)
            cells += [b",", np.array(list(map(repr, values.tolist())), "S")[indices]]
        # Each record is a line whose cells are padded with null bytes.
        lines = np.rec.fromarrays(np.broadcast_arrays(*cells, b"\n"))
        yield lines.tobytes().translate(None, b"\0").decode()
