"""The user's five-player contest with bandit learners: in Hannan, and as a plain NumPy script."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import hannan
from bench.contender import Outcome
from bench.workload import SEED, Floats, Workload

PLAYERS, LOWER, UPPER = 5, 1e-6, 10
# The script finds no nash_gap. Hannan's search for it grows with the logarithm of the rounds, so it
# is most of a short match.
CONTEST, SHORT_CONTEST = (
    Workload(f"The user's contest, {rounds:,} rounds", metric="payoff", rounds=rounds)
    for rounds in (50_000, 2000)
)


def compute_contest_payoffs(*efforts: Floats) -> list[Floats]:
    total = sum(efforts)
    return [10 * x / total - x for x in efforts]


def play_in_hannan(rounds: int, replicas: int) -> Floats:
    """Returns each mean payoff. As by default, it also searches for nash_gap."""
    game = hannan.Mechanism(compute_contest_payoffs, [hannan.Box(LOWER, UPPER)] * PLAYERS)
    players = [{"count": PLAYERS, "learner": "adaptive_bandit"}]
    spec = {"game": game, "players": players, "rounds": rounds, "replicas": replicas, "seed": SEED}
    results = hannan.simulate(spec)
    return np.asarray(results["payoff"], float).T


def play_in_numpy(rounds: int, replicas: int) -> Floats:
    """The rule of `adaptive_bandit`, for all players and replicas at once."""
    rng = np.random.Generator(np.random.SFC64(SEED))
    shape = (PLAYERS, replicas, 1)
    centre, radius = (LOWER + UPPER) / 2, (UPPER - LOWER) / 2
    x, share = np.full(shape, centre), np.ones(shape)
    total, mean, variance = np.zeros((3, *shape))
    peak = np.full(shape, 1e-300)
    for n in range(1, rounds + 1):
        perturbation = np.copysign(radius, rng.random(shape) - 0.5)
        payoffs = np.array(compute_contest_payoffs(*(x + share * (centre + perturbation - x))))
        total += payoffs
        if n == 1:
            mean = payoffs
            continue
        h, weight = n**-0.5, max(1 / n, 0.05)
        change = payoffs - mean
        mean += weight * change
        variance += weight * (change * change - variance)
        deviation = np.sqrt(variance + 1e-300)
        np.maximum(peak, deviation, out=peak)
        noise = deviation / peak
        x += 3 * h * np.maximum(share, noise * noise / 4) * change / deviation * perturbation
        x = np.minimum(np.maximum(x, LOWER), UPPER)
        share = np.minimum(np.maximum(np.sqrt(1.15**2 * h * noise), h), 1)
    return total[..., 0] / rounds


@dataclass(frozen=True)
class Contest:
    """Start-up is timed too."""

    name: str
    payoffs: Callable[[int, int], Floats]

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        start = time.perf_counter()
        payoffs = self.payoffs(rounds, replicas)
        return Outcome(time.perf_counter() - start, payoffs)


IN_HANNAN = Contest("`hannan.simulate`, the user's `Mechanism`", play_in_hannan)
IN_NUMPY = Contest("A NumPy script", play_in_numpy)
