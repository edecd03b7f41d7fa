"""The figures for Cohen, Heliou and Mertikopoulos, "Hedging under uncertainty"."""

from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes

from . import theory
from .matches import Match
from .style import BLUE, GREEN, ORANGE, plot_band, plot_prediction

STEP = "players.0.learner.hedge.step"
THETA = "θ, the sum of the steps"


def plot_extinction(axes: Axes, power: float, noise: str = "gaussian", sigma: float = 30) -> None:
    match = Match(
        "hedge_dominated",
        f"{STEP}.power={power}",
        f"feedback.noise={{{noise}: {{sigma: {sigma}}}}}",
    )
    series = match.get_series("reported_log_strategy[0]", "0")
    t = series.round[1:]
    theta = theory.compute_theta(t, 1, power)
    low, median, high = (q[1:] / theta for q in (series.q05, series.q50, series.q95))
    axes.fill_between(t, low, high, color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(t, median, color=BLUE, linewidth=2.4, label="median, 5% to 95%")
    plot_prediction(axes, t, -np.ones_like(t), "minus the gap")
    spread = NormalDist().inv_cdf(0.95) * theory.compute_log_odds_sd(t, 1, power, sigma)
    for sign, label in ((1, "predicted 5% and 95%"), (-1, "")):
        plot_prediction(
            axes, t, theory.compute_log_probability(sign * spread - theta) / theta, label, ":"
        )
    name = {"gaussian": "Gaussian", "student_t": "Student's t"}[noise]
    is_noise_dominant = power == 1 and sigma == 30
    axes.set(xscale="log", xlim=(10, t[-1]), ylim=(-30, 2) if is_noise_dominant else (-4, 0.2))
    axes.set(title=f"b = {power}, {name} noise of {sigma}", xlabel="round", ylabel="ln p / θ")
    ratios = match.get_final_values("reported_log_strategy[0]") / theta[-1]
    print(f"b = {power}, {noise} {sigma}: ln p / theta {ratios.mean():.3f}")
    odds = ratios - match.get_final_values("reported_log_strategy[1]") / theta[-1]
    expected = theory.compute_log_odds_sd(t[-1], 1, power, sigma) / theta[-1]
    print(f"  log-odds / theta {odds.mean():.3f}, sd {odds.std():.3f}, predicted {expected:.3f}")


def plot_against_greedy(axes: Axes) -> None:
    size = ("rounds=30000", "replicas=4096")
    greedy = Match("greedy_dominated", *size).get_series("dominated", "0")
    hedge = Match("hedge_dominated", *size).get_series("dominated", "0")
    t = hedge.round[1:]
    axes.plot(t, greedy.mean[1:], color=ORANGE, linewidth=2.4, label="greedy best response")
    axes.plot(t, hedge.mean[1:], color=BLUE, linewidth=2.4, label="Hedge")
    plot_prediction(axes, t, np.full_like(t, theory.compute_greedy_error(1, 30)), "predicted")
    # With a constant step, Hedge sees the noise averaged over the rounds so far.
    plot_prediction(axes, t, [theory.compute_greedy_error(1, 30 / (n - 1) ** 0.5) for n in t])
    axes.set(title="Hedge drops a dominated action despite heavy noise", xscale="log")
    axes.set(xlabel="round", ylabel="share of replicas playing it")
    axes.legend(loc="lower left")
    print(f"greedy: {greedy.mean[-1]:.3f}, Hedge: {hedge.mean[-1]:.3f}")


def plot_iterated_dominance(axes: Axes) -> None:
    match = Match("hedge_iterated")
    passes = (("right", "1", 2, 1, BLUE), ("down", "0", 1, 2, ORANGE), ("left", "1", 0, 0.5, GREEN))
    for name, player, action, gap, color in passes:
        series = match.get_series(f"reported_log_strategy[{action}]", player)
        theta = theory.compute_theta(series.round, 0.05, 0)
        plot_band(axes, theta, series, f"{name}, gap {gap}", color)
        x, y = theta[theta > 200], series.mean[theta > 200]
        plot_prediction(
            axes, x, y[0] - gap * (x - x[0]), "slope of minus the gap" * (name == "left")
        )
        print(f"iterated, {name}: slope {np.polyfit(x, y, 1)[0]:.3f}")
    axes.set(title="Iterated dominance", xlabel=THETA, ylabel="ln p")
    axes.legend()


def plot_viossat_zapechelnyuk(axes: Axes) -> None:
    series = Match("hedge_viossat_zapechelnyuk").get_series("dominated", "0")
    mass = theory.compute_viossat_zapechelnyuk_mass(series.round)
    axes.plot(series.round, series.mean, color=BLUE, linewidth=2.4, label="measured")
    plot_prediction(axes, series.round, mass, "predicted without noise")
    axes.set(title="Leaving the Viossat-Zapechelnyuk equilibrium", xlabel="round")
    axes.set(ylabel="share of replicas on A- or B-")
    axes.legend()
    print(f"Viossat-Zapechelnyuk: from {series.mean[0]:.3f} to {series.mean[-1]:.3f}")


def plot_local_convergence(axes: Axes) -> None:
    scales = [3, 1, 0.5, 0.3, 0.2, 0.1]
    matches = (Match("hedge_local", f"{STEP}.scale={scale}") for scale in scales)
    shares = [float(match.get_final_values("at_equilibrium[0]").mean()) for match in matches]
    axes.plot(scales, shares, "o-", color=BLUE, linewidth=2.4, label="measured")
    grid = np.geomspace(0.1, 0.3, 50)
    plot_prediction(
        axes, grid, [theory.compute_stag_share_bound(s, 4000) for s in grid], "lower bound"
    )
    axes.set(title="Theorem 2: smaller steps stay with stag", xscale="log", ylim=(0, 1.05))
    axes.set(xlabel="scale of the step", ylabel="share of replicas on (stag, stag)")
    axes.set_xticks(scales, [str(scale) for scale in scales])
    axes.invert_xaxis()
    axes.legend(loc="lower left")
    for scale, share in zip(scales, shares, strict=True):
        bound = theory.compute_stag_share_bound(scale, 4000)
        print(f"scale {scale}: share {share:.3f}, bound {bound:.3f}")


def plot_global_convergence(axes: Axes) -> None:
    series = Match("hedge_global").get_series("reported_log_l1")
    theta = theory.compute_theta(series.round, 1, 0.6)
    plot_band(axes, theta, series, "mean, 5% to 95%")
    x, y = theta[series.round >= 1000], series.mean[series.round >= 1000]
    plot_prediction(axes, x, y[0] - (x - x[0]), "slope -1")
    axes.set(title="Theorem 3: convergence from the far corner", xlabel=THETA)
    axes.set(ylabel="ln of the L1 distance to equilibrium")
    axes.legend()
    print(f"global convergence: slope {np.polyfit(x, y, 1)[0]:.3f}")
