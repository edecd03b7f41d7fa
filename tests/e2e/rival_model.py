"""Reference scores for a sampled schedule (docs/tournaments.md), by full-design least squares."""

import numpy as np
import pytest

from e2e.tournaments import ROUNDS, SEAT_PAYOFFS, compute_standings

MIN_DEGREES_OF_FREEDOM = 8


def estimate_variance(design, results, upper_bound):
    """Returns the residual variance of `results`, and the residual sum of squares."""
    fitted = design @ np.linalg.lstsq(design, results)[0]
    sum_of_squares = np.sum((results - fitted) ** 2)
    degrees = len(results) - np.linalg.matrix_rank(design)
    weight = min(1, degrees / 2 / MIN_DEGREES_OF_FREEDOM)
    return weight * sum_of_squares / max(1, degrees) + (1 - weight) * upper_bound, sum_of_squares


def compute_seat_scores(results, entrant_count):
    """Returns each entrant's score from {(entrant index, rival index): result} in one seat."""
    values = np.array(list(results.values()), dtype=float)
    own, rivals = (np.eye(entrant_count)[list(indices)] for indices in zip(*results, strict=True))
    within, sum_of_squares = estimate_variance(own, values, values.var(ddof=1))
    residual, _ = estimate_variance(np.hstack([own, rivals]), values, within)
    centering = np.eye(len(values)) - own @ np.linalg.pinv(own)
    excess = sum_of_squares - np.trace(centering) * residual
    effects = np.zeros(entrant_count)
    if excess > 1e-9:
        effect_variance = excess / np.trace(rivals.T @ centering @ rivals)
        covariance = effect_variance * centering @ rivals @ rivals.T @ centering
        covariance += residual * centering
        weights = np.linalg.pinv(covariance, rtol=1e-10) @ values
        effects = effect_variance * rivals.T @ weights
    mean_effects = (effects.sum() - effects) / (entrant_count - 1)
    return np.linalg.lstsq(own, values - rivals @ effects)[0] + mean_effects


def compute_sampled_standings(actions, pairs, rounds=ROUNDS):
    """Like `compute_standings`, for entrants that have each played in both seats."""
    names = list(actions)
    scores = np.zeros((2, len(names)))
    for seat, table in enumerate(np.array(SEAT_PAYOFFS)):
        matchups = {(pair[seat], pair[1 - seat]) for pair in pairs if pair[2:] != (seat,)}
        for quantity, values in enumerate([table, rounds * (table.max(axis=0) - table)]):
            results = {
                (names.index(own), names.index(rival)): values[actions[own], actions[rival]]
                for own, rival in matchups
            }
            scores[quantity] += compute_seat_scores(results, len(names)) / 2
    counts = compute_standings(actions, pairs, rounds=rounds)
    return {
        name: (pytest.approx(payoff), pytest.approx(regret, abs=1e-6), *counts[name][2:])
        for name, payoff, regret in zip(names, *scores, strict=True)
    }
