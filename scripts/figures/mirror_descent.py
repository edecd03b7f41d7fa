"""The figures for Bravo, Leslie and Mertikopoulos, "Bandit learning in concave N-person games"."""

import numpy as np
from matplotlib.axes import Axes

from . import theory
from .matches import Match
from .style import BLUE, GREEN, ORANGE, plot_band, plot_prediction


def plot_cournot_actions(axes: Axes) -> None:
    match = Match("cournot_bandit")
    for firm, color in enumerate((BLUE, ORANGE, GREEN)):
        series = match.get_series("action[0]", str(firm))
        plot_band(axes, series.round, series, f"firm {firm}", color)
        level = theory.compute_cournot_equilibrium()[firm]
        plot_prediction(axes, series.round[[0, -1]], [level, level], "equilibrium" * (firm == 2))
        print(f"Cournot firm {firm}: {series.mean[-1]:.3f}, equilibrium {level:.3f}")
    axes.set(title="Cournot firms that see only their profit", ylabel="quantity played")
    axes.set(xlabel="round", xscale="log", xlim=(10, None), ylim=(0, 4.6))
    axes.legend(ncols=4, loc="upper right", columnspacing=1)


def plot_kelly_actions(axes: Axes) -> None:
    match = Match("kelly_bandit")
    for resource, (quantity, color) in enumerate(((1, BLUE), (1.5, ORANGE))):
        series = match.get_series(f"action[{resource}]", "0")
        plot_band(axes, series.round, series, f"resource {resource}", color)
        level = theory.compute_kelly_bid(quantity)
        plot_prediction(axes, series.round[[0, -1]], [level, level], "equilibrium" * resource)
        print(f"Kelly resource {resource}: {series.mean[-1]:.3f}, equilibrium {level:.3f}")
    axes.set(title="A Kelly bidder that sees only its payoff", ylabel="bid played")
    axes.set(xlabel="round", xscale="log", xlim=(10, None), ylim=(0, 0.9))
    axes.legend(ncols=3, loc="upper right")


def plot_rates(axes: Axes, game: str, constant: float, title: str) -> None:
    for feedback, label, color in (
        ("bandit", "payoffs only", ORANGE),
        ("gradient", "noisy gradients", BLUE),
    ):
        series = Match(f"{game}_{feedback}").get_series("distance_sq")
        plot_band(axes, series.round, series, label, color)
        t, y = series.round[series.round >= 100], series.mean[series.round >= 100]
        if feedback == "bandit":
            plot_prediction(axes, t, y[0] * (t / t[0]) ** (-1 / 3), "bound: slope -1/3", ":")
        else:
            plot_prediction(axes, t, constant / t, "predicted: slope -1")
            print(f"{game}: t * distance_sq {(t * y).mean():.3f}, predicted {constant:.3f}")
        print(f"{game}, {feedback}: slope {np.polyfit(np.log(t), np.log(y), 1)[0]:.3f}")
    axes.set(title=title, xscale="log", yscale="log")
    axes.set(xlabel="round", ylabel="squared distance to Nash")
    axes.legend(loc="lower left")


def plot_published_errors(axes: Axes) -> None:
    for index, (firms, expected) in enumerate(theory.PUBLISHED_ERRORS.items()):
        distances = Match(f"published_cournot_{firms}").get_final_values("distance_sq")
        errors = theory.compute_published_error(distances, firms)
        is_first = index == 0
        sides = [index - 0.35, index + 0.35]
        low, high = 0.85 * expected, 1.15 * expected
        axes.fill_between(
            sides, low, high, color="#e4e4e4", linewidth=0, label="within 15%" * is_first
        )
        plot_prediction(axes, sides, [expected, expected], "published" * is_first)
        spread = np.linspace(index - 0.25, index + 0.25, len(errors))
        axes.plot(spread, errors, ".", color=BLUE, alpha=0.4, label="one replica" * is_first)
        axes.plot(index, errors.mean(), "D", color=ORANGE, markersize=8, label="mean" * is_first)
        print(f"{firms} firms: {errors.mean():.3f}, {errors.mean() / expected - 1:+.1%}")
    axes.set_xticks(range(4), [f"{firms} firms" for firms in theory.PUBLISHED_ERRORS])
    axes.set(title="Bandit mirror descent after 18,000 rounds", ylabel="error", ylim=(0, 0.55))
    axes.legend(ncols=4, loc="lower center")
