"""Edge lists and graph generators. A linear-quadratic game's equilibrium reveals the weights."""

import collections
import csv
import json

import numpy as np
import pandas as pd
import pytest

INFLUENCE = 0.05
PAYOFF = {"linear_quadratic": {"intercept": 1, "influence": INFLUENCE, "upper": 100}}
EDGES = [(0, 1, 0.5), (1, 2, 2), (0, 2, 1), (2, 3, 1.25), (3, 4, -3)]
UNWEIGHTED_EDGES = [(source, target, 1) for source, target, _ in EDGES]
FRAME = pd.DataFrame(EDGES, columns=["source", "target", "weight"])
NAMES = ["Zoë Roy", "Ng, Al", 'Bo "B" Li', "NA", "#5"]


def format_edges(template, header="", names=range(5)):
    rows = [
        template.format(s=names[s], t=names[t], w=w, c=str(w).replace(".", ","), i=i + 1)
        for i, (s, t, w) in enumerate(EDGES)
    ]
    return header + "".join(rows)


def start_inspect(hannan, network):
    spec = {"game": {"network": network | PAYOFF}, "rounds": 1}
    return hannan.start("inspect", hannan.write_file("spec.yaml", json.dumps(spec)), "--json")


def start_inspect_of_file(hannan, content, **fields):
    data = content if isinstance(content, bytes) else content.encode()
    (hannan.directory / "graph.csv").write_bytes(data)
    return start_inspect(hannan, {"edges": "graph.csv", **fields})


def assert_has_edges(process, edges, size=5, directed=False):
    weights = np.zeros((size, size))
    for source, target, weight in edges:
        weights[source, target] = weight
        if not directed:
            weights[target, source] = weight
    expected = np.linalg.solve(np.eye(size) - INFLUENCE * weights, np.ones(size))
    equilibrium = json.loads(process.expect_success().stdout)["equilibrium"]
    assert np.ravel(equilibrium) == pytest.approx(expected, rel=1e-8)


WEIGHTED_FILES = {
    "header": format_edges("{s},{t},{w}\n", "source,target,weight\n"),
    "no header or final newline": format_edges("{s},{t},{w}\n").strip(),
    "networkx": format_edges("{s} {t} {{'kind': 'a, b', 'weight': {w}}}\n"),
    "networkx with numpy": format_edges("{s},{t},{{'weight': np.float64({w})}}\n"),
    "ncol": format_edges("{s} {t} {w}\n", names="edcba"),
    "aligned": format_edges("  {s}   {t}  {w}  # note\n", "% sym\n"),
    "savetxt": format_edges("{s:.18e} {t:.18e} {w:.18e}\n", "# source target weight\n"),
    "pandas": FRAME.to_csv(),
    "reordered": FRAME[["weight", "target", "source"]].to_csv(index=False),
    "write.csv": format_edges('"{i}",{s},{t},{w}\n', '"","from","to","weight"\n'),
    "write.table": format_edges('"{i}" {s} {t} {w}\n', '"from" "to" "weight"\n'),
    "gephi": format_edges("{s},{t},Undirected,{i},,{w}\n", "Source,Target,Type,Id,Label,Weight\n"),
    "spreadsheet": format_edges(
        ";{s};{t};{c};\r\n;;;;\r\n", "\ufeffFriends, 2020;;;;\r\n;Person;Friend;Weight;\r\n"
    ),
    "title without header": format_edges("{s}\t{t}\t{c}\r", "My network\r\r"),
    "spaces and decimal commas": format_edges("{s} {t} {c}\n"),
    "both directions and self-loops": format_edges("{s},{t},{w}\n{t},{s},{w}\n{s},{s},9\n"),
    "nodes named like a header": format_edges(
        "{s},{t},{w}\n", names=[f"node{i + 1}" for i in range(5)]
    ),
}
UNWEIGHTED_FILES = {
    "igraph": format_edges("{s} {t}\n"),
    "networkx": format_edges("{s} {t} {{}}\n"),
    "snap": format_edges(
        "{t}\t{s}\n{s}\t{t}\n",
        "# Nodes: 5 Edges: 10\n# FromNodeId\tToNodeId\n",
        names=[9, 10, 5000, 2**40, 10**20],
    ),
    "pandas": FRAME[["source", "target"]].to_csv(),
    "write.csv": format_edges('"{i}",{s},{t}\n', '"","V1","V2"\n', names=[1, 2, 3, 4, "1e+05"]),
    "names": format_edges("{s},{t}\n", names="uvwxy"),
    "nodes named like a header": format_edges(
        "{s},{t}\n", "source,target\n", names=[f"node{i + 1}" for i in range(5)]
    ),
}


@pytest.mark.parametrize("form", WEIGHTED_FILES)
def test_a_weighted_file_gives_its_weights(hannan, form):
    assert_has_edges(start_inspect_of_file(hannan, WEIGHTED_FILES[form]), EDGES)


@pytest.mark.parametrize("form", UNWEIGHTED_FILES)
def test_an_unweighted_file_gives_weights_of_one(hannan, form):
    assert_has_edges(start_inspect_of_file(hannan, UNWEIGHTED_FILES[form]), UNWEIGHTED_EDGES)


def test_a_directed_edge_affects_only_its_source(hannan):
    process = start_inspect_of_file(hannan, WEIGHTED_FILES["header"] + "1,0,4\n", directed=True)
    assert_has_edges(process, [*EDGES, (1, 0, 4)], directed=True)


def test_size_and_self_loops_add_nodes_without_edges(hannan):
    assert_has_edges(start_inspect_of_file(hannan, "1 3\n", size=5), [(1, 3, 1)])
    assert_has_edges(start_inspect_of_file(hannan, "1 3\n2 2\n"), [(0, 2, 1)], size=3)


def test_names_are_numbered_by_first_appearance_and_stored(hannan):
    named = FRAME.assign(
        **{end: FRAME[end].map(dict(enumerate(NAMES))) for end in FRAME.columns[:2]}
    )
    assert_has_edges(start_inspect_of_file(hannan, named.to_csv(index=False)), EDGES)
    results = hannan.play_match("simulate", hannan.directory / "spec.yaml")
    with (results.path / "players/names.csv").open(newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == NAMES


@pytest.mark.parametrize(
    ("content", "line", "phrase"),
    [
        ("0,1,2\n\n5,1,1\n1,0,3\n", 4, "line 1 gives it 2"),
        ("0,1,1\n1,2,nan\n", 2, "must be finite"),
        ("0 1 {'weight': inf}\n", 1, "must be finite"),
        ("0,1,1\n1,2,1e31\n", 2, "must be finite"),
        ("source,target,weight\n0,1,\n", 2, "has no weight"),
        ("0,1\n1,2,5\n", 2, "has 3 cells, expected 2"),
        ("0,1\n1,2\n2\n", 3, "lacks a source or a target"),
        ('a,b\nb,"c\n', 2, "quote is not closed"),
        ("source,target\n", 1, "no edges"),
        ("Person,Friend\nAna,Ben\nBen,Chen\n", 1, "may be a header"),
        ("Karate club\n0 1\n1 2\n", 1, "may be a header"),
        ("0,1\nAna,Ben\nBen,Chen\n", 1, "may be a header"),
        ("node1,node2\nnode3,node4\n", 1, "may be a header"),
        ("from,to\nto,be\nbe,or\n", 1, "may be a header"),
        ("0,1\nsource,target\n1,2\n", 1, "may be a title or an edge"),
        ("source,target\n0,1\nsource,target\n1,2\n", 3, "header among the edges"),
        ("source,target,strength\n0,1,2\n", 1, "rename it to 'weight'"),
        ("0,1,1\n1,0,1\n1,1,0\n", 1, "adjacency matrix"),
        ("0 2\n2 0\n", 1, "adjacency matrix"),
        ("0 1 0 1\n1 0 1 0\n0 1 0 1\n1 0 1 0\n", 1, "adjacency matrix"),
        (",a,b\na,0,1\nb,1,0\n", 1, "adjacency matrix"),
        ("0,5,6\n1,6,7\n2,7,8\n3,8,5\n", 1, "row numbers"),
        ("0\t1\t1,250\n", 1, "thousands separator"),
        ("0;1;0,5\n1;2;1.250\n", 1, "thousands separator"),
        ("0 1\t5\n1 2\t6\n6 1\t5\n", 1, "same separator"),
        ("a,b\n#a,b\n", 2, "comment or an edge"),
        ("0,1\n1,NA\n", 2, "not an integer"),
        ("Ana Roy Ben {}\n", 1, "quote a name"),
        ("(0, 0) (0, 1) {}\n", 1, "convert_node_labels_to_integers"),
        ("Source,Target,Type\n0,1,Directed\n", 2, "set `directed: true`"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1\n", 1, "Matrix Market"),
        ("a,b\nb,é\n".encode("latin-1"), 2, "UTF-8"),
        ("0,1\n".encode("utf-16"), 1, "UTF-8"),
    ],
)
def test_a_bad_or_ambiguous_file_is_refused_with_its_line(hannan, content, line, phrase):
    start_inspect_of_file(hannan, content).expect_failure(f"graph.csv:{line}: ", phrase)


def test_a_node_beyond_size_is_refused(hannan):
    start_inspect_of_file(hannan, "0 1\n1 5\n", size=5).expect_failure("graph.csv:2: ", "size: 5")


def generate_edges(hannan, generator, match_seed=1, **fields):
    """Returns the sorted edges of a graph that is small enough to be whole in the summary."""
    spec = {"game": {"network": {generator: fields, "edge_game": "stag_hunt"}}}
    results = hannan.play_match(
        "simulate", spec | {"rounds": 1, "seed": match_seed, "report": False}
    )
    graph = results.read_summary()["graph"]
    ends = np.array(graph["players"])[graph["edges"]].reshape(-1, 2).tolist()
    assert (graph["node_count"], int(graph["edge_count"])) == (fields["size"], len(ends))
    edges = {(min(pair), max(pair)) for pair in ends}
    assert len(edges) == len(ends)
    assert all(source != target for source, target in edges)
    return sorted(edges)


def list_pairs(size, is_edge):
    return [(a, b) for a in range(size) for b in range(a + 1, size) if is_edge(a, b)]


def test_a_ring_joins_the_nearest_nodes(hannan):
    expected = list_pairs(9, lambda a, b: min(b - a, 9 - b + a) <= 2)
    assert generate_edges(hannan, "ring", size=9, degree=4) == expected


@pytest.mark.parametrize(("width", "periodic"), [(4, True), (4, False), (2, True), (12, True)])
def test_a_lattice_joins_adjacent_cells(hannan, width, periodic):
    def is_edge(a, b):
        steps = np.abs(np.subtract(divmod(a, width), divmod(b, width)))
        return sum(np.minimum(steps, [12 // width, width] - steps) if periodic else steps) == 1

    edges = generate_edges(hannan, "lattice", size=12, width=width, periodic=periodic)
    assert edges == list_pairs(12, is_edge)


def test_rewiring_moves_its_share_of_the_edges(hannan):
    edges = generate_edges(hannan, "ring", size=400, degree=10, rewire=0.25)
    moved_count = sum(min(b - a, 400 - b + a) > 5 for a, b in edges)
    assert len(edges) == 2000
    assert moved_count == pytest.approx(500, abs=4 * np.sqrt(2000 * 0.25 * 0.75))
    assert len(generate_edges(hannan, "ring", size=5, degree=4, rewire=1)) == 10


def test_erdos_renyi_has_binomial_degrees(hannan):
    degrees = np.bincount(np.ravel(generate_edges(hannan, "erdos_renyi", size=400, mean_degree=16)))
    variance = 16 * (1 - 16 / 399)
    assert degrees.mean() == pytest.approx(16, abs=4 * np.sqrt(2 * variance / 400))
    assert degrees.var() == pytest.approx(variance, rel=4 * np.sqrt(2 / 400))
    assert len(generate_edges(hannan, "erdos_renyi", size=7, probability=1)) == 21


def test_barabasi_albert_attaches_in_proportion_to_degree(hannan):
    edges = generate_edges(hannan, "barabasi_albert", size=400, attachments=2)
    earlier_neighbour_counts = collections.Counter(target for _, target in edges)
    assert [earlier_neighbour_counts[node] for node in range(400)] == [0, 1, 1] + [2] * 397
    # The share of nodes of the least degree m is 2 / (m + 2). Uniform attachment gives 1 / (m + 1).
    assert np.mean(np.bincount(np.ravel(edges)) == 2) == pytest.approx(1 / 2, abs=0.07)


def test_a_graph_depends_on_its_own_seed_only(hannan):
    def generate(match_seed, seed):
        return generate_edges(hannan, "barabasi_albert", match_seed, size=50, seed=seed)

    assert generate(1, 7) == generate(2, 7) != generate(1, 8)


@pytest.mark.parametrize(
    ("network", "phrases"),
    [
        ({"ring": {"size": 10, "degree": 3}}, ["ring.degree", "even"]),
        ({"ring": {"size": 10, "rewire": 2}}, ["ring.rewire"]),
        ({"ring": {"size": 10_000_001}}, ["ring.size"]),
        ({"lattice": {"size": 10}}, ["lattice.size", "not a square"]),
        ({"lattice": {"size": 10, "width": 3}}, ["lattice.width", "must divide"]),
        ({"erdos_renyi": {"size": 10}}, ["erdos_renyi", "mean_degree"]),
        ({"erdos_renyi": {"size": 10**6, "probability": 0.5}}, ["500,000,000 edges"]),
        ({"barabasi_albert": {"size": 3, "attachments": 3}}, ["barabasi_albert.attachments"]),
    ],
)
def test_a_bad_generator_is_refused_with_its_field(hannan, network, phrases):
    start_inspect(hannan, network).expect_failure(*phrases)
