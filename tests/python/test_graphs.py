"""Matrices and NetworkX graphs as a network's `edges`."""

import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import hannan as sdk

from .agents import ScriptedAgent

TABLE = np.array([[4.0, 0], [3, 2]])  # The stag hunt.
# Nodes 2 and 5 are isolated.
DIRECTED = np.zeros((6, 6))
DIRECTED[[0, 0, 1, 4, 4], [1, 3, 0, 1, 3]] = [1 / 3, -2, 1e-7, 1, 12.5]
SYMMETRIC = DIRECTED + DIRECTED.T
MATRIX_TYPES = [
    np.array,
    scipy.sparse.csr_array,
    scipy.sparse.csc_matrix,
    scipy.sparse.coo_array,
    scipy.sparse.dok_array,
    scipy.sparse.lil_matrix,
]


def make_spec(edges, **fields):
    game = {"network": {"edges": edges, "edge_game": "stag_hunt", **fields}}
    return {"game": game, "rounds": 8, "replicas": 4, "seed": 3, "trace": ["action", "payoff"]}


def assert_has_adjacency(results, matrix):
    actions = results.trace("action", 0)
    assert actions.shape[2] == len(matrix)
    expected = (matrix * TABLE[actions[..., :, None], actions[..., None, :]]).sum(axis=-1)
    assert_allclose(results.trace("payoff", 0), expected, rtol=1e-13, atol=1e-13)


def make_graph(matrix, labels, graph_type):
    graph = graph_type()
    graph.add_nodes_from(labels)
    graph.add_weighted_edges_from(
        (labels[i], labels[j], matrix[i, j]) for i, j in np.argwhere(matrix)
    )
    return graph


@pytest.mark.parametrize("convert", MATRIX_TYPES)
@pytest.mark.parametrize("matrix", [SYMMETRIC, DIRECTED, DIRECTED != 0, np.zeros((3, 3))])
def test_a_matrix_gives_each_player_the_weighted_sum_of_its_row(convert, matrix):
    assert_has_adjacency(sdk.simulate(make_spec(convert(matrix))), matrix)


@pytest.mark.parametrize(("matrix", "graph_type"), [(SYMMETRIC, nx.Graph), (DIRECTED, nx.DiGraph)])
@pytest.mark.parametrize(
    ("labels", "has_names"),
    [
        ([9, 3, 7, 0, 1, 2], False),
        (["target", 'say "b", c', "Zoë #1", "source", (0, 1), "a"], True),
        (["2", "1", 1, "a\nb", "", frozenset()], False),
    ],
)
def test_the_players_of_a_networkx_graph_are_in_node_order(matrix, graph_type, labels, has_names):
    results = sdk.simulate(make_spec(make_graph(matrix, labels, graph_type)))
    assert_has_adjacency(results, matrix)
    names = list(map(str, labels)) if has_names else [f"Player {i}" for i in range(6)]
    assert results.players.names == sdk.load(results.path).players.names == names


def test_parallel_edges_are_added_and_self_loops_are_ignored():
    expected = np.array([[0, 2, 0], [2, 0, 1], [0, 1, 0]])
    multigraph = nx.MultiGraph([(0, 1), (1, 0), (1, 2), (2, 2)])
    entries = scipy.sparse.coo_array(([1, 1, 2, 1, 1, 7], ([0, 0, 1, 1, 2, 2], [1, 1, 0, 2, 1, 2])))
    for edges in (multigraph, entries):
        assert_has_adjacency(sdk.simulate(make_spec(edges)), expected)


def test_declaring_a_symmetric_graph_directed_keeps_both_directions():
    assert_has_adjacency(sdk.simulate(make_spec(SYMMETRIC, directed=True)), SYMMETRIC)
    results = sdk.simulate(make_spec(SYMMETRIC), overrides={"game.network.directed": True})
    assert_has_adjacency(results, SYMMETRIC)


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_the_stored_spec_plays_the_same_graph_and_takes_another_as_an_override(play):
    results = play(make_spec(scipy.sparse.csr_array(DIRECTED)), out="out")
    assert_has_adjacency(results, DIRECTED)
    assert Path("out/game/edges.csv").is_file()
    assert play("out/spec.yaml").final.equals(results.final)
    for spec in ("out/spec.yaml", make_spec(DIRECTED[:4, :4])):
        assert_has_adjacency(play(spec, overrides={"game.network.edges": SYMMETRIC}), SYMMETRIC)


def test_an_agent_plays_a_graph_over_grpc():
    agent = ScriptedAgent(np.arange(24) % 5 % 2)
    assert_has_adjacency(sdk.run(make_spec(DIRECTED), [agent]), DIRECTED)


def test_a_sweep_varies_the_graph_and_resumes():
    """Every player hunts hare, which pays 2 for each unit of weight."""
    graphs = [nx.cycle_graph(5), SYMMETRIC]
    spec = make_spec(nx.path_graph(3)) | {
        "players": [{"learner": {"hedge": {"initial_scores": [0, 1e6]}}}],
        "sweep": {"game.network.edges": graphs},
        "trace": [],
    }
    for _ in range(2):
        table = sdk.sweep(spec, out="out").table
        assert_allclose(table.query("metric == 'payoff'")["mean"], [4, 2 * SYMMETRIC.sum() / 6])


def test_a_study_resumes_only_with_the_same_graph():
    graph = nx.cycle_graph(5)

    def make_cell_spec(rounds):
        return make_spec(graph) | {"rounds": rounds}

    options = {"grid": {"rounds": [3]}, "out": "out", "threads": 1}
    first = sdk.sweep(make_cell_spec, **options)
    assert graph.degree[0] == 2  # This adds a cached view to the graph's attributes.
    assert sdk.sweep(make_cell_spec, **options).table.equals(first.table)
    graph.edges[0, 1]["weight"] = 2
    with pytest.raises(sdk.HannanError, match="holds a different study"):
        sdk.sweep(make_cell_spec, **options)


def test_using_a_sparse_matrix_is_no_change_of_a_mechanisms_state():
    matrix = scipy.sparse.csr_array(([1.0, 2], [1, 0], [0, 2, 2]), shape=(2, 2))

    def compute_payoffs(actions):
        matrix.sort_indices()
        return actions @ matrix.T

    game = sdk.Mechanism(compute_payoffs, [sdk.Group(sdk.Finite(2), 2)], vectors=None)
    spec = {"game": game, "rounds": 3, "seed": 1}
    assert_array_equal(sdk.simulate(spec).players["payoff"], sdk.simulate(spec).players["payoff"])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (make_spec(DIRECTED, directed=False), "not symmetric.*set `directed: true`"),
        (make_spec(nx.DiGraph([(0, 1)]), directed=False), "not symmetric"),
        (make_spec(SYMMETRIC) | {"sweep": {"game.network.edges": [DIRECTED]}}, "not symmetric"),
        (make_spec(np.ones((5, 2))), r"square adjacency matrix .* shape \(5, 2\)"),
        (make_spec(np.ones((2, 2), complex)), "dtype complex128"),
        (make_spec([(0, 1), (1, 2)]), r"got a list.*networkx.Graph\(pairs\)"),
        (make_spec(np.array([[0, 1], [np.inf, 0]])), "from 1 to 0 has the weight inf"),
        (make_spec(nx.Graph([("a", "b", {"weight": np.nan})])), "'a' to 'b' has the weight nan"),
        (make_spec(nx.Graph([(0, 1, {"weight": "heavy"})])), "`weight` must be a real number"),
        (make_spec(nx.Graph()), "has no nodes"),
    ],
)
def test_a_bad_graph_is_refused(spec, message):
    with pytest.raises(sdk.HannanError, match=rf"game\.network\.edges.*{message}"):
        sdk.simulate(spec)


def test_a_dense_matrix_imports_neither_scipy_nor_networkx():
    code = """
import sys, hannan, numpy
network = {"edges": numpy.ones((3, 3)), "edge_game": "stag_hunt"}
hannan.simulate({"game": {"network": network}, "rounds": 2})
assert not {"scipy", "networkx"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
