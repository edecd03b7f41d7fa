"""The specs in examples/papers show what the two papers prove. docs/papers.md pictures them."""

import json
import math
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from e2e.support import ROOT

pytestmark = pytest.mark.statistical
PAPERS = ROOT / "examples/papers"
STEP = "players.0.learner.hedge.step"
theory = SimpleNamespace(**runpy.run_path(ROOT / "scripts/figures/theory.py"))


@pytest.fixture
def simulate_example(hannan):
    def simulate(name, *overrides):
        options = [f"--set={override}" for override in overrides]
        return hannan.play_match("simulate", PAPERS / f"{name}.yaml", *options)

    return simulate


def read_means(results, metric, player="", first_round=1):
    """Returns the recorded rounds from `first_round` on, and the metric's mean in each."""
    rows = [r for r in results.read_rows("metrics.csv") if int(r["round"]) >= first_round]
    rows = [r for r in rows if (r["metric"], r["player"]) == (metric, str(player))]
    return np.array([(int(r["round"]), float(r["mean"])) for r in rows]).T


def read_both_players(results, metric):
    final = results.read_final()
    return np.array(final[metric, 0] + final[metric, 1])


def fit_slope(x, y):
    return np.polyfit(x, y, 1)[0]


@pytest.mark.parametrize(
    ("power", "noise", "sigma", "tolerance"),
    [  # Each tolerance is at least four standard errors of the mean of 512 samples.
        (1, "gaussian", 0.3, 0.01),
        (0.6, "gaussian", 30, 0.07),
        (0, "gaussian", 30, 0.03),
        (-0.5, "gaussian", 30, 0.03),
        (0, "student_t", 30, 0.03),
        (0, "lognormal", 30, 0.03),
    ],
)
def test_log_probability_over_theta_tends_to_minus_the_gap(
    simulate_example, power, noise, sigma, tolerance
):
    noise_override = f"feedback.noise={{{noise}: {{sigma: {sigma}}}}}"
    results = simulate_example(
        "hedge_dominated", "rounds=100000", f"{STEP}.power={power}", noise_override
    )
    ratios = read_both_players(results, "reported_log_strategy[0]") / theory.compute_theta(
        100_000, 1, power
    )
    assert ratios.mean() == pytest.approx(-1, abs=tolerance)


@pytest.mark.parametrize("power", [1, 0.6, 0, -0.5])
def test_log_odds_have_their_exact_mean_and_spread_under_large_noise(simulate_example, power):
    results = simulate_example(
        "hedge_dominated", "rounds=1000", "replicas=8192", f"{STEP}.power={power}"
    )
    cooperate, defect = (read_both_players(results, f"reported_log_strategy[{k}]") for k in (0, 1))
    odds = cooperate - defect
    sd = theory.compute_log_odds_sd(1000, 1, power, 30)
    assert odds.mean() == pytest.approx(
        -theory.compute_theta(1000, 1, power), abs=4 * sd / math.sqrt(len(odds))
    )
    assert odds.std() == pytest.approx(sd, rel=0.025)


def test_iteratively_dominated_actions_decay_at_the_rates_of_their_gaps(simulate_example):
    results = simulate_example("hedge_iterated")
    for player, action, gap in [(1, 2, 1), (0, 1, 2), (1, 0, 0.5)]:
        t, log_p = read_means(results, f"reported_log_strategy[{action}]", player, first_round=4000)
        assert fit_slope(theory.compute_theta(t, 0.05, 0), log_p) == pytest.approx(-gap, rel=0.03)


def test_greedy_best_response_keeps_playing_the_dominated_action(simulate_example):
    results = simulate_example("greedy_dominated")
    expected = theory.compute_greedy_error(gap=1, sigma=30)
    assert read_both_players(results, "dominated_avg").mean() == pytest.approx(expected, abs=0.001)
    assert read_both_players(results, "dominated").mean() == pytest.approx(expected, abs=0.09)


def test_hedge_leaves_the_viossat_zapechelnyuk_equilibrium(simulate_example):
    results = simulate_example("hedge_viossat_zapechelnyuk")
    t, share = read_means(results, "dominated", 0)
    # Sampling 1,024 replicas adds an error of up to 0.05, and the feedback noise up to 0.04.
    assert share == pytest.approx(theory.compute_viossat_zapechelnyuk_mass(t), abs=0.09)
    assert share[0] > 0.98
    assert not read_both_players(results, "dominated").any()


def compute_reference_stag_share(scale):
    """Simulates hedge_local.yaml in NumPy. With large steps, replicas converge in 300 rounds."""
    rng = np.random.default_rng(1)
    odds = np.full((2, 8192), 3.0)
    for t in range(1, 301):
        stag = rng.logistic(size=odds.shape) < odds
        noise = rng.normal(0, 2 * math.sqrt(2), odds.shape)
        odds += scale / t**0.6 * (np.where(stag[::-1], 4 - 3, 0 - 2) + noise)
    return stag.all(axis=0).mean()


def test_smaller_steps_keep_more_replicas_at_the_nearby_equilibrium(simulate_example):
    shares = []
    for scale in (3, 1, 0.5, 0.2, 0.1):
        results = simulate_example("hedge_local", f"{STEP}.scale={scale}")
        shares.append(np.mean(results.read_final()["at_equilibrium[0]", None]))
        assert shares[-1] >= theory.compute_stag_share_bound(scale, 4000)
    assert shares == sorted(shares)
    assert shares[0] == pytest.approx(compute_reference_stag_share(scale=3), abs=0.05)
    assert shares[-1] > 0.99


def test_hedge_converges_from_the_far_corner_at_the_rate_of_the_margin(simulate_example):
    results = simulate_example("hedge_global")
    t, log_l1 = read_means(results, "reported_log_l1", first_round=1000)
    assert fit_slope(theory.compute_theta(t, 1, 0.6), log_l1) == pytest.approx(-1, abs=0.02)
    assert max(results.read_final()["distance_sq", None]) == 0


@pytest.mark.parametrize(
    ("game", "constant"),
    [("cournot", theory.compute_cournot_constant), ("kelly", theory.compute_kelly_constant)],
)
def test_noisy_gradients_give_slope_minus_one(simulate_example, game, constant):
    t, distance = read_means(simulate_example(f"{game}_gradient"), "distance_sq", first_round=100)
    assert fit_slope(np.log(t), np.log(distance)) == pytest.approx(-1, abs=0.05)
    assert np.mean(t * distance) == pytest.approx(constant(), rel=0.1)


@pytest.mark.parametrize(
    ("game", "equilibrium", "width"),
    [
        ("cournot", theory.compute_cournot_equilibrium()[:, None], 4),
        ("kelly", [[theory.compute_kelly_bid(1), theory.compute_kelly_bid(1.5)]] * 3, 1),
    ],
)
def test_bandit_play_converges_with_slope_minus_a_third_or_steeper(
    simulate_example, game, equilibrium, width
):
    results = simulate_example(f"{game}_bandit")
    t, distance = read_means(results, "distance_sq", first_round=100)
    assert fit_slope(np.log(t), np.log(distance)) <= -1 / 3
    final = results.read_final()
    for (player, k), expected in np.ndenumerate(equilibrium):
        errors = np.array(final[f"action[{k}]", player]) - expected
        assert abs(errors.mean()) < 0.02 * width
        assert errors.std() < 0.06 * width


@pytest.mark.parametrize(("firms", "published"), theory.PUBLISHED_ERRORS.items())
def test_cournot_errors_are_within_15_percent_of_the_published_ones(
    simulate_example, firms, published
):
    distances = simulate_example(f"published_cournot_{firms}").read_final()["distance_sq", None]
    assert theory.compute_published_error(distances, firms).mean() == pytest.approx(
        published, rel=0.15
    )


@pytest.mark.parametrize("spec", sorted(PAPERS.glob("*.yaml")), ids=lambda path: path.stem)
def test_inspect_names_the_theorems_that_cover_each_spec(hannan, spec):
    patterns = {
        "greedy_*": [],
        "hedge_local*": ["2"],
        "hedge_global*": ["1", "2", "3"],
        "hedge_*": ["1"],
        "*_gradient*": ["7(a)"],
        "*": ["5.1", "7(b)"],
    }
    expected = next(names for pattern, names in patterns.items() if spec.match(pattern))
    theorems = json.loads(hannan.start("inspect", spec, "--json").expect_success().stdout)[
        "theorems"
    ]
    covering = [theorem for theorem in theorems if theorem["applies"]]
    assert [theorem["name"].split()[-1] for theorem in covering] == expected
    assert any(theorem["predictions"] for theorem in covering) == bool(expected)
