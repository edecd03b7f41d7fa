"""Network games have the payoffs and equilibria of their formulas, however they are executed."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from e2e.specs import make_feedback, make_spec
from e2e.support import ROOT

STAG_HUNT_PAYOFFS = np.array([[4, 0], [3, 2]])
RING = {"ring": {"size": 6}}
NODE_COUNT = 30


def make_network_spec(graph, payoff, **fields):
    return make_spec({"network": graph | payoff}, report=False) | fields


def make_linear_quadratic(influence, upper=50):
    return {"linear_quadratic": {"intercept": 1, "influence": influence, "upper": upper}}


def write_random_graph(hannan, is_directed=False):
    """Returns the graph's fields and its weight matrix, whose spectral radius is 1."""
    rng = np.random.default_rng(5)
    weights = rng.uniform(0.5, 2, (NODE_COUNT,) * 2) * (rng.random((NODE_COUNT,) * 2) < 0.2)
    np.fill_diagonal(weights, 0)
    weights[-1] = weights[:, -1] = 0  # The last node is isolated.
    listed = weights if is_directed else np.triu(weights)
    weights = listed if is_directed else listed + listed.T
    weights = weights / np.abs(np.linalg.eigvals(weights)).max()
    lines = [f"{i},{j},{weights[i, j]:.17g}\n" for i, j in np.argwhere(listed)]
    hannan.write_file("graph.csv", "source,target,weight\n" + "".join(lines))
    return {"edges": "graph.csv", "size": NODE_COUNT, "directed": is_directed}, weights


def solve_interior_equilibrium(weights, influence):
    return np.linalg.solve(np.eye(len(weights)) - influence * weights, np.ones(len(weights)))


def inspect_spec(hannan, spec):
    path = hannan.write_file("inspected.yaml", json.dumps(spec))
    return json.loads(hannan.start("inspect", path, "--json").expect_success().stdout)


def make_mirror_descent(scale, power):
    return [{"learner": {"mirror_descent": {"step": {"scale": scale, "power": power}}}}]


@pytest.mark.parametrize("is_directed", [False, True])
def test_a_payoff_is_the_weighted_sum_over_the_neighbours(hannan, is_directed):
    graph, weights = write_random_graph(hannan, is_directed)
    spec = make_network_spec(graph, {"edge_game": "stag_hunt"}, trace=["action", "payoff"])
    results = hannan.play_match("simulate", spec | {"players": [{"learner": "uniform"}]})
    actions = results.load_array("trace/action-0")
    vectors = weights @ STAG_HUNT_PAYOFFS.T[actions]  # (rounds, replicas, players, own action)
    payoffs = np.take_along_axis(vectors, actions[..., None], axis=-1)[..., 0]
    assert_allclose(results.load_array("trace/payoff-0"), payoffs)
    regrets = vectors.sum(axis=0).max(axis=-1) - payoffs.sum(axis=0)
    assert_allclose(results.load_array("players/regret"), regrets, atol=1e-10)
    gaps = (vectors[-1].max(axis=-1) - payoffs[-1]).sum(axis=-1)
    assert_allclose(results.read_final()["nash_gap", None], gaps)


@pytest.mark.parametrize(("influence", "is_directed"), [(0.8, False), (-0.3, False), (0.5, True)])
def test_inspect_gives_the_linear_quadratic_equilibrium(hannan, influence, is_directed):
    graph, weights = write_random_graph(hannan, is_directed)
    inspection = inspect_spec(hannan, make_network_spec(graph, make_linear_quadratic(influence)))
    expected = solve_interior_equilibrium(weights, influence)
    assert expected.min() > 0
    assert_allclose(inspection["equilibrium"], expected[:, None], rtol=1e-9)
    largest_eigenvalue = np.linalg.eigvalsh(influence * (weights + weights.T) / 2).max()
    assert inspection["monotonicity"]["monotone"]
    assert inspection["monotonicity"]["beta"] == pytest.approx(2 * (1 - largest_eigenvalue))


@pytest.mark.parametrize(("influence", "upper", "bound"), [(0.8, 4, 4), (-1.05, 50, 0)])
def test_an_equilibrium_on_the_boundary_is_a_best_response_to_itself(
    hannan, influence, upper, bound
):
    graph, weights = write_random_graph(hannan)
    spec = make_network_spec(graph, make_linear_quadratic(influence, upper))
    equilibrium = np.ravel(inspect_spec(hannan, spec)["equilibrium"])
    assert 0 < np.count_nonzero(equilibrium == bound) < NODE_COUNT
    best_responses = np.clip(1 + influence * weights @ equilibrium, 0, upper)
    assert_allclose(equilibrium, best_responses, atol=1e-9)


def test_mirror_descent_reaches_the_linear_quadratic_equilibrium(hannan):
    graph, weights = write_random_graph(hannan)
    spec = make_network_spec(graph, make_linear_quadratic(0.5), rounds=1000)
    results = hannan.play_match("simulate", spec | {"players": make_mirror_descent(6, 1)})
    expected = solve_interior_equilibrium(weights, 0.5)
    actions = results.load_array("players/last_action")
    assert_allclose(actions, [expected] * 3, atol=1e-4)
    distances = np.square(actions - expected).sum(axis=1)
    assert_allclose(results.read_final()["distance_sq", None], distances, rtol=1e-2, atol=1e-16)


@pytest.mark.parametrize(
    ("influence", "step_scale", "applies", "phrase"),
    [(0.75, 2.1, True, ""), (0.75, 1.9, False, "step"), (1.1, 100, False, "monotonicity")],
)
def test_theorem_7_needs_a_monotone_network_and_a_large_enough_step(
    hannan, influence, step_scale, applies, phrase
):
    """With a spectral radius of 1, beta is 2 (1 - influence), and the step must exceed 1 / beta."""
    graph, _ = write_random_graph(hannan)
    players = make_mirror_descent(step_scale, 1)
    spec = make_network_spec(graph, make_linear_quadratic(influence), players=players)
    inspection = inspect_spec(hannan, spec)
    assert ("equilibrium" in inspection) == (influence < 1)
    summary = hannan.play_match("simulate", spec).read_summary()
    for theorems in inspection["theorems"], summary["theorems"]:
        (theorem,) = [each for each in theorems if "7(a)" in each["name"]]
        assert theorem.get("applies", False) == applies
        assert phrase in theorem["detail"]


def test_a_large_network_is_identical_under_simulate_run_any_thread_count_and_a_kill(hannan):
    """Threads divide a group only if it has more than 20,000 rows."""
    spec = make_network_spec(
        {"erdos_renyi": {"size": 25_003, "mean_degree": 4, "seed": 1}},
        {"edge_game": "rock_paper_scissors"},
        feedback=make_feedback("vector", "gaussian"),
        players=[{"count": 24_001, "learner": "hedge"}, {"count": 1002, "learner": "ada_hedge"}],
        rounds=150,
        replicas=1,
    )

    def read_files(results):
        paths = [*results.path.glob("*.csv"), *results.path.glob("*/*.npy")]
        return {str(path.relative_to(results.path)): path.read_bytes() for path in paths}

    def assert_same_files(results):
        actual = read_files(results)
        assert [name for name in actual | expected if actual.get(name) != expected.get(name)] == []

    expected = read_files(hannan.play_match("simulate", spec, "--threads=1"))
    assert {"final.csv", "players/regret.npy", "state/0.npy"} <= expected.keys()
    for thread_count in 2, 3:
        assert_same_files(hannan.play_match("simulate", spec, f"--threads={thread_count}"))
    assert_same_files(hannan.play_match("run", spec))

    killed = hannan.start_match("run", spec)
    killed.results.wait_for_round(5)
    killed.kill()
    assert killed.results.read_summary()["status"] == "incomplete"
    assert_same_files(hannan.play_match("run", spec, out=killed.results.path))
    hannan.start("replay", killed.results.path).expect_success()


def test_a_sweep_varies_the_size_of_the_graph(hannan):
    """Each node of a ring earns 4 from each of its two neighbours."""
    spec = make_network_spec(
        RING,
        {"edge_game": "stag_hunt"},
        players=[{"learner": {"constant": {"action": 0}}}],
        metrics=["welfare"],
        sweep={"game.network.ring.size": [5, 60, 700]},
    )
    rows = hannan.play_match("sweep", spec).read_rows("sweep.csv")
    welfare = {
        row["game.network.ring.size"]: row["mean"] for row in rows if row["metric"] == "welfare"
    }
    assert welfare == {"5": "40", "60": "480", "700": "5600"}


def test_a_repeated_edge_counts_once_and_a_self_loop_only_declares_its_node(hannan):
    hannan.write_file("graph.csv", "source,target\nann,bob\nbob,ann\nbob,bob\ncy,cy\nann,bob\n")
    players = [{"learner": {"constant": {"action": 0}}}]
    spec = make_network_spec({"edges": "graph.csv"}, {"edge_game": "stag_hunt"}, players=players)
    results = hannan.play_match("simulate", spec)
    assert_array_equal(results.load_array("players/payoff"), [[4, 4, 0]] * 3)
    assert [row["name"] for row in results.read_rows("players/names.csv")] == ["ann", "bob", "cy"]


@pytest.mark.parametrize(
    ("line", "phrase"), [("1,0,3", "weight"), ("1,2,nan", "finite"), ("1,2,inf", "finite")]
)
def test_a_bad_weight_is_refused_with_its_line(hannan, line, phrase):
    hannan.write_file("graph.csv", f"source,target,weight\n0,1,2\n{line}\n")
    spec = make_network_spec({"edges": "graph.csv"}, {"edge_game": "stag_hunt"})
    match = hannan.start_match("simulate", spec).expect_failure("graph.csv:3:", phrase)
    assert not match.results.path.exists()


BAD_PAYOFFS = {
    "asymmetric": ("edge_game: battle_of_the_sexes", ["edge_game", "symmetric"]),
    "unequal_sizes": ("edge_game: {random: {actions: [2, 3]}}", ["edge_game", "symmetric"]),
    "three_players": ("edge_game: {random: {actions: [2, 2, 2]}}", ["edge_game", "players"]),
    "mixed": ("edge_game: {classic: stag_hunt, mixed: true}", ["edge_game", "finite"]),
    "continuous": (
        "edge_game: {cournot: {intercept: 9, slope: 1, costs: [1, 1], capacities: [4, 4]}}",
        ["edge_game", "finite"],
    ),
    "no_upper_bound": ("linear_quadratic: {intercept: 1, influence: 0.1, upper: 0}", ["upper"]),
}


@pytest.mark.parametrize(("field", "phrases"), BAD_PAYOFFS.values(), ids=BAD_PAYOFFS)
def test_a_bad_payoff_field_is_refused_with_its_line(hannan, field, phrases):
    text = f"rounds: 5\ngame:\n  network:\n    ring: {{size: 6}}\n    {field}\n"
    match = hannan.start_match("simulate", hannan.write_file("bad.yaml", text))
    assert not match.expect_failure("bad.yaml:5:", *phrases).results.path.exists()


@pytest.mark.parametrize(
    ("fields", "phrases"),
    [(RING, ["edge_game", "linear_quadratic"]), ({"edge_game": "stag_hunt"}, ["edges", "ring"])],
)
def test_a_network_needs_a_graph_and_a_payoff(hannan, fields, phrases):
    hannan.start_match("simulate", make_spec({"network": fields})).expect_failure(*phrases)


def test_the_example_reaches_its_equilibrium(hannan):
    """The torus is 4-regular, so every equilibrium action is 1 / (1 - 4 * 0.2)."""
    results = hannan.play_match("simulate", ROOT / "examples/networks/peer_effects.yaml")
    assert_allclose(results.load_array("players/last_action"), 5, atol=0.05)
