"""What theory predicts for the specs in examples/papers. Nothing here reads a result."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

# Bandit mirror descent's error by number of firms, read from the plots of Ba, Lin, Zhang and Zhou.
PUBLISHED_ERRORS = {10: 0.362, 20: 0.370, 50: 0.401, 100: 0.364}


def compute_theta(rounds: ArrayLike, scale: float, power: float) -> Array:
    """The sum of the steps scale / t^power taken before each of the rounds."""
    steps = scale * np.arange(1.0, np.asarray(rounds).max()) ** -power
    sums: Array = np.append(0.0, np.cumsum(steps))
    return sums[np.asarray(rounds, dtype=np.int64) - 1]


def compute_log_odds_sd(rounds: ArrayLike, scale: float, power: float, sigma: float) -> Array:
    """The spread that noise gives Hedge's log-odds of two actions: sigma sqrt(2 sum step^2)."""
    return sigma * np.sqrt(2 * compute_theta(rounds, scale**2, 2 * power))


def compute_log_probability(log_odds: ArrayLike) -> Array:
    """ln p, from ln(p / (1 - p))."""
    return -np.logaddexp(0, -np.asarray(log_odds, dtype=np.float64))


def compute_greedy_error(gap: float, sigma: float) -> float:
    """How often Gaussian noise on two payoffs makes the worse one look better."""
    return NormalDist(0, sigma * math.sqrt(2)).cdf(-gap)


def compute_viossat_zapechelnyuk_mass(rounds: ArrayLike) -> Array:
    """The mass on A- and B- without noise: each starts 5 ahead of a twin that pays 0.25 more."""
    return np.exp(compute_log_probability(5 - 0.25 * compute_theta(rounds, 0.05, 0)))


def compute_stag_share_bound(scale: float, rounds: int) -> float:
    """A lower bound on the share of replicas of hedge_local.yaml that never leave stag's basin.

    Stag pays more on average while the other's log-odds exceed ln 2, so until then each player's
    log-odds are at least 3 plus a martingale. Its increments are the step times noise of variance
    2 sigma^2 = 8 plus a payoff difference of range 3, so they are sub-Gaussian with variance
    step^2 (8 + 9/4). Doob's maximal inequality bounds each player's chance of falling to ln 2.
    """
    variance = (8 + 9 / 4) * float(compute_theta(rounds, scale**2, 1.2))
    return max(0.0, 1 - 2 * math.exp(-((3 - math.log(2)) ** 2) / (2 * variance)))


def compute_gradient_constant(hessian: Array, scale: float, sigma: float) -> float:
    """The limit of t E|x - x*|^2 for gradient steps scale / t near an interior equilibrium.

    Along an eigenvector of the symmetric `hessian` with eigenvalue -k, the variance follows
    v <- (1 - scale k / t)^2 v + (scale sigma / t)^2, so t v tends to the term summed here.
    """
    return float(np.sum((scale * sigma) ** 2 / (-2 * scale * np.linalg.eigvalsh(hessian) - 1)))


def compute_cournot_equilibrium() -> Array:
    """Returns the equilibrium of cournot_*.yaml: x_i = 10 - total - c_i."""
    margins = 10 - np.array([1, 1.5, 2], dtype=np.float64)
    return margins - float(margins.sum()) / 4


def compute_cournot_constant() -> float:
    """Returns the gradient constant for cournot_gradient.yaml."""
    return compute_gradient_constant(-np.eye(3) - 1, scale=1, sigma=1)


def compute_kelly_bid(quantity: float) -> float:
    """Each bid at the equilibrium of kelly_*.yaml: the root of 2 q (1 + 2 x) = (1 + 3 x)^2."""
    return float(np.roots([9, 6 - 4 * quantity, 1 - 2 * quantity]).max())


def compute_kelly_constant() -> float:
    """Returns the gradient constant for kelly_gradient.yaml, whose resources are independent."""
    total = 0.0
    for quantity in (1, 1.5):
        x = compute_kelly_bid(quantity)
        own, cross = -2 * (1 + 2 * x), -(1 + x)
        hessian = 2 * quantity / (1 + 3 * x) ** 3 * (cross + (own - cross) * np.eye(3))
        total += compute_gradient_constant(hessian, scale=8, sigma=0.1)
    return total


def compute_published_error(distance_sq: ArrayLike, firms: int) -> Array:
    """|x - x*| / (1 + |x*|), where every firm produces 1 at x*."""
    return np.sqrt(np.asarray(distance_sq, dtype=np.float64)) / (1 + math.sqrt(firms))
