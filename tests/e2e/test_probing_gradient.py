"""The continuous bandit default on noisy linear payoffs. None of these instances was used to choose
its constants. `pytest -rP` prints docs/which-learner.md's figures."""

import numpy as np
import pytest

from e2e.support import ROOT

pytestmark = pytest.mark.statistical
LINEAR_EXAMPLE = ROOT / "examples/untuned/linear.yaml"


def read_regrets(results):
    """The first player's mean regret, by round."""
    rows = [row for row in results.read_rows("metrics.csv") if row["metric"] == "regret"]
    return {int(row["round"]): float(row["mean"]) for row in rows if row["player"] == "0"}


@pytest.mark.parametrize(("sigma", "target"), [(1, 6500), (0.1, 2060)])
def test_regret_on_the_linear_example_is_low_and_sublinear(hannan, sigma, target):
    """The target is half of adaptive_bandit's regret for sigma 1, and equal to it for sigma 0.1."""
    noise = f"--set=feedback.noise.gaussian.sigma={sigma}"
    regret = read_regrets(hannan.play_match("simulate", LINEAR_EXAMPLE, noise))
    print(regret[10_000], regret[100_000])
    assert regret[100_000] <= target
    assert regret[100_000] <= regret[10_000] * 10**0.75


def make_linear_spec(payoffs, sigma, learner, rounds=50_000, unit=1):
    column = [[unit * payoff] for payoff in payoffs]
    return {
        "game": {"normal_form": {"payoffs": [column, [[0]] * len(payoffs)]}, "mixed": True},
        "feedback": {"kind": "bandit", "noise": {"gaussian": {"sigma": unit * sigma}}},
        "players": [{"count": 2, "learner": {learner: {}}}],
        "rounds": rounds,
        "replicas": 32,
        "seed": 11,
        "report": False,
    }


@pytest.mark.parametrize(
    ("payoffs", "sigma"), [([4, 5], 4), ([-30, 0, -20, -50], 40), ([0, 0.1, 0.2, 0.5, 1], 1)]
)
def test_probing_gradient_beats_adaptive_bandit_on_other_linear_payoffs(hannan, payoffs, sigma):
    probing_regret, adaptive_regret = (
        read_regrets(hannan.play_match("simulate", make_linear_spec(payoffs, sigma, learner)))[
            50_000
        ]
        for learner in ("probing_gradient", "adaptive_bandit")
    )
    print(probing_regret, adaptive_regret)
    assert probing_regret <= 0.75 * adaptive_regret


def test_wide_probing_ignores_the_unit_of_payoffs(hannan):
    """Wide probing starts after 400 payoffs. A power of two rescales without rounding."""

    def compute_scaled_regret(unit):
        spec = make_linear_spec([0.2, 0.6, 0.1], 1, "probing_gradient", 3000, unit)
        return np.array(hannan.play_match("simulate", spec).read_final()["regret", 0]) / unit

    assert compute_scaled_regret(1024) == pytest.approx(compute_scaled_regret(1), rel=1e-9)


@pytest.mark.parametrize("learner", ["probing_gradient", "adaptive_bandit"])
def test_probing_gradient_is_the_default_except_in_a_spec_of_version_1(hannan, learner):
    explicit = make_linear_spec([0.2, 0.6, 0.1], 1, learner, 1000)
    implicit = {key: value for key, value in explicit.items() if key != "players"}
    implicit |= {"version": 1} if learner == "adaptive_bandit" else {}
    assert read_regrets(hannan.play_match("simulate", implicit)) == read_regrets(
        hannan.play_match("simulate", explicit)
    )
