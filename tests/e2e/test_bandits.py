"""The default finite bandit learner under heavy-tailed noise, and the baselines against NumPy."""

import numpy as np
import pytest

pytestmark = pytest.mark.statistical

ARMS = np.arange(1, 10) / 10
SIGMA = 0.5
NOISES = ["gaussian", "student_t", "lognormal"]


def make_bandit_spec(
    learner=None, noise="gaussian", rounds=10_000, replicas=128, arms=ARMS, sigma=SIGMA
):
    return {
        "game": {"normal_form": {"payoffs": [arms.tolist()]}},
        "feedback": {"kind": "bandit", "noise": {noise: {"sigma": sigma}}},
        "players": [{"learner": learner} if learner else {}],
        "rounds": rounds,
        "replicas": replicas,
        "seed": 7,
        "report": False,
    }


def simulate_regrets(hannan, *arguments, **options):
    return np.array(
        hannan.play_match("simulate", make_bandit_spec(*arguments, **options)).read_final()[
            "regret", 0
        ]
    )


@pytest.mark.parametrize("noise", NOISES)
def test_the_default_has_low_regret_under_any_noise(hannan, noise):
    regret = simulate_regrets(hannan, noise=noise).mean()
    print(regret)
    assert regret <= 200


@pytest.mark.parametrize("noise", NOISES)
def test_the_default_has_sublinear_regret_to_a_million_rounds(hannan, noise):
    rows = hannan.play_match("simulate", make_bandit_spec(None, noise, 1_000_000, 16)).read_rows(
        "metrics.csv"
    )
    regret = {int(row["round"]): float(row["mean"]) for row in rows if row["metric"] == "regret"}
    print(regret[1_000_000])
    assert regret[1_000_000] <= 10 * regret[10_000]  # Regret grows at most as sqrt(rounds).


def test_the_default_ignores_the_units_and_the_origin_of_payoffs(hannan):
    original = simulate_regrets(hannan, rounds=200)
    rescaled = simulate_regrets(hannan, rounds=200, arms=1000 * ARMS - 5000, sigma=1000 * SIGMA)
    assert rescaled / 1000 == pytest.approx(original)


def test_the_default_finds_an_action_with_rare_large_payoffs(hannan):
    """Against a uniform rival, row 1 pays 20 one time in 20: a mean of 1, against a safe 0.5."""
    payoffs = np.zeros((2, 2, 20))
    payoffs[0, 0], payoffs[0, 1, 0] = 0.5, 20
    rival = {"learner": {"epsilon_greedy": {"exploration": {"scale": 1}}}}
    match = make_bandit_spec(rounds=50_000, replicas=32) | {"players": [{}, rival]}
    match["game"] = {"normal_form": {"payoffs": payoffs.tolist()}}
    assert np.median(hannan.play_match("simulate", match).read_final()["payoff", 0]) > 0.9


@pytest.mark.parametrize(
    ("learner", "expected_regret"), [({"ucb": {}}, 334), ({"thompson": {"sigma": SIGMA}}, 71)]
)
def test_a_baseline_has_its_known_regret(hannan, learner, expected_regret):
    """The expected regrets come from separate simulations of the textbook rules."""
    regret = simulate_regrets(hannan, learner, replicas=256).mean()
    print(regret)
    assert regret == pytest.approx(expected_regret, rel=0.1)


def compute_reference_regrets(name, parameters, rounds, replicas):
    """The regret of each replica under the rule of docs/learners.md."""
    rng = np.random.default_rng(1)
    counts = np.ones((replicas, len(ARMS)))
    sums = rng.normal(ARMS, SIGMA, counts.shape)
    squares, replica_indices = sums**2, np.arange(replicas)
    for n in range(len(ARMS), rounds):
        index = sums / counts
        if name == "ucb":
            index += parameters.get("scale", 1) * np.sqrt(2 * np.log(n) / counts)
        elif name == "thompson":
            within = (squares - sums**2 / counts).sum(axis=1)
            estimate = np.sqrt((within + index.var(axis=1)) / (n - len(ARMS) + 1))
            index = rng.normal(index, parameters.get("sigma", estimate[:, None]) / np.sqrt(counts))
        arm = index.argmax(axis=1)
        if name == "epsilon_greedy":
            schedule = parameters.get("exploration", {"scale": 0.1, "power": 0})
            explores = rng.random(replicas) < schedule["scale"] / (n + 1) ** schedule["power"]
            arm = np.where(explores, rng.integers(len(ARMS), size=replicas), arm)
        payoff = rng.normal(ARMS[arm], SIGMA)
        counts[replica_indices, arm] += 1
        sums[replica_indices, arm] += payoff
        squares[replica_indices, arm] += payoff**2
    return counts @ (ARMS.max() - ARMS)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("ucb", {}),
        ("ucb", {"scale": 0.5}),
        ("thompson", {}),
        ("thompson", {"sigma": 1}),
        ("epsilon_greedy", {}),
        ("epsilon_greedy", {"exploration": {"scale": 5, "power": 0.5}}),
    ],
)
def test_a_baseline_agrees_with_numpy(hannan, name, parameters):
    rounds, replicas = 600, 1000
    actual = simulate_regrets(hannan, {name: parameters}, rounds=rounds, replicas=replicas)
    expected = compute_reference_regrets(name, parameters, rounds, replicas)
    error = np.sqrt((actual.var() + expected.var()) / replicas)
    assert actual.mean() == pytest.approx(expected.mean(), abs=4 * error)


@pytest.mark.parametrize(("name", "field"), [("ucb", "scale"), ("thompson", "sigma")])
def test_a_negative_parameter_is_refused(hannan, name, field):
    hannan.start_match("simulate", make_bandit_spec({name: {field: -1}})).expect_failure(
        f"{name}.{field}"
    )
