"""Searches for each player's best action, in all replicas at once.

Every value returned is that of an action in the set, so it never overstates the best. A replica's
search does not depend on the other replicas. A Group counts as one player, whose replicas are the
flat rows of its members.
"""

from collections.abc import Callable, Sequence

import numpy as np

from hannan._arrays import Array
from hannan._mechanisms import geometry
from hannan._mechanisms.counterfactuals import Deviations
from hannan._mechanisms.finite_differences import Stencil
from hannan._mechanisms.geometry import Continuous
from hannan.actions import ActionSet, Box, Finite

type Objective = Callable[[Deviations], dict[int, Array]]

# Both are relative to the range of the payoffs seen. A search stops when the possible gain in a
# bracket, or the gain of an ascent step, is below its tolerance.
_BRACKET_TOLERANCE, _ASCENT_TOLERANCE = 1e-7, 1e-9
_GRID_CELLS, _CONCAVE_GRID_CELLS = 32, 6
# Extra grid points, because payoffs with ratios or logarithms have narrow peaks near 0.
_NEAR_ZERO = (0, 1e-6, 1e-4, 1e-3, 6e-3)
# Parabolic interpolation (the vertex, then its mirror image) converges quadratically on a smooth
# peak. Golden-section steps handle kinks and discontinuities.
_PARABOLIC_STEPS = "vertex", "mirror"
_REFINEMENT_STEPS = _PARABOLIC_STEPS * 4 + ("golden", "golden", "golden", *_PARABOLIC_STEPS) * 10
_MIN_STEP = 1e-8
_START_POINT_COUNT = 64
_MAX_ASCENT_STEPS = 200
_STEP_FACTORS = 0.2 ** np.arange(4)


def enumerate_actions(action_set: Finite, replicas: int) -> Array:
    return _broadcast_to_replicas(np.arange(action_set.size), replicas)


def _broadcast_to_replicas(actions: Array, replicas: int) -> Array:
    return np.broadcast_to(actions[:, None], (len(actions), replicas, *actions.shape[1:]))


def maximize_payoffs(
    objective: Objective,
    action_sets: Sequence[ActionSet],
    start: Sequence[Array],
    values: Sequence[Array],
    concave: bool,
    epsilon: float,
) -> list[Array]:
    """Returns each player's highest payoff found. `values` are the payoffs at `start`."""

    def evaluate(deviations: Deviations) -> dict[int, Array]:
        payoffs = objective(deviations)
        for array in payoffs.values():
            if not np.isfinite(array).all():
                array[~np.isfinite(array)] = -np.inf
        return payoffs

    best = {}
    segments_by_row_count: dict[int, dict[int, Array]] = {}
    for i, action_set in enumerate(action_sets):
        if isinstance(action_set, Finite):
            best[i] = evaluate({i: enumerate_actions(action_set, len(start[i]))})[i].max(axis=0)
        elif geometry.get_dimension(action_set) <= 1:
            segments = segments_by_row_count.setdefault(len(start[i]), {})
            segments[i] = geometry.get_endpoints(action_set)
        else:
            best[i] = _ascend_gradient(
                evaluate, i, action_set, start[i], values[i], concave, epsilon
            )
    for segments in segments_by_row_count.values():
        cell_count = _CONCAVE_GRID_CELLS if concave else _GRID_CELLS
        maxima = _search_segments(evaluate, segments, start, values, cell_count)
        best.update(zip(segments, maxima, strict=True))
    return [np.maximum(best[i], values[i]) for i in range(len(action_sets))]


def _compute_range(values: Array) -> Array:
    minimum = values.min(axis=0)
    if np.isinf(minimum).any():
        minimum = values.min(axis=0, where=values > -np.inf, initial=np.inf)
    return np.asarray(values.max(axis=0) - minimum)


def _search_segments(
    objective: Objective,
    segments: dict[int, Array],
    start: Sequence[Array],
    values: Sequence[Array],
    cell_count: int,
) -> Array:
    """Evaluates a grid on each player's segment, and refines a bracket around its maximum."""
    replicas = len(start[next(iter(segments))])
    spans = {i: (p, q - p, np.maximum(p, q)) for i, (p, q) in segments.items()}

    def interpolate(i: int, t: Array) -> Array:
        origin, span, upper = spans[i]
        return np.asarray(np.minimum(origin + t[..., None] * span, upper))

    grid = np.concatenate([_NEAR_ZERO, np.arange(1, cell_count) / cell_count, [1 - 1e-6, 1]])
    deviations = {i: _broadcast_to_replicas(interpolate(i, grid), replicas) for i in segments}
    tables = list(objective(deviations).values())  # Each is (grid, replica).
    columns = np.arange(replicas)

    def look_up_grid(indices: Array) -> tuple[Array, Array]:
        payoffs = [t[k, columns] for t, k in zip(tables, indices, strict=True)]
        return grid[indices], np.array(payoffs)

    grid_argmax, grid_max = look_up_grid(
        np.array([(t == t.max(axis=0)).argmax(axis=0) for t in tables])
    )
    tolerance = _BRACKET_TOLERANCE * np.array([_compute_range(t) for t in tables])

    # The start may be on a peak too narrow for the grid.
    start_position = np.array(
        [(start[i][:, 0] - spans[i][0][0]) / (spans[i][1][0] or 1) for i in segments]
    )
    fb = np.maximum(grid_max, [values[i] for i in segments])
    b = np.where(fb > grid_max, start_position, grid_argmax)
    a, fa = look_up_grid(np.maximum(grid.searchsorted(b, "left") - 1, 0))
    c, fc = look_up_grid(np.minimum(grid.searchsorted(b, "right"), len(grid) - 1))

    def evaluate_at(t: Array, flat_indices: Array) -> Array:
        positions, payoffs = np.full((2, len(segments), replicas), 0.5)
        positions.ravel()[flat_indices] = t
        rows = range(flat_indices[0] // replicas, flat_indices[-1] // replicas + 1)
        deviations = {
            i: interpolate(i, positions[n : n + 1]) for n, i in enumerate(segments) if n in rows
        }
        payoffs[rows.start : rows.stop] = np.concatenate(list(objective(deviations).values()))
        return np.asarray(payoffs.take(flat_indices))

    brackets = np.array([a, b, c, fa, fb, fc, tolerance]).reshape(7, -1)
    return _refine_brackets(evaluate_at, brackets).reshape(len(segments), replicas)


def _refine_brackets(evaluate_at: Callable[[Array, Array], Array], brackets: Array) -> Array:
    """Returns the maximum found in each bracket.

    A column of `brackets` is a <= b <= c, their payoffs fa <= fb >= fc, and a tolerance.
    """
    a, b, c, fa, fb, fc, tolerance = brackets
    best, indices = fb.copy(), np.arange(len(b))
    for step in _REFINEMENT_STEPS:
        left, right = b - a, c - b
        # For a concave payoff, these bound the possible gain on each side of b.
        right_gain, left_gain = (fb - fa) * right / left, (fb - fc) * left / right
        active = (np.maximum(right_gain, left_gain) > tolerance) & (c - a > 6 * _MIN_STEP)
        if not active.any():
            break
        side = np.copysign(1, right - left)
        if step == "vertex":
            right_gain, left_gain = right_gain * left, left_gain * right
            move = (right_gain * right - left_gain * left) / (2 * (right_gain + left_gain))
            move = np.where(abs(move) >= _MIN_STEP, move, side * _MIN_STEP)
        else:
            short, long = np.minimum(left, right), np.maximum(left, right)
            move = side * (np.minimum(short, long / 2) if step == "mirror" else 0.382 * long)
        u = b + move
        if not active.all():
            keep = active.nonzero()[0]
            columns = (a, b, c, fa, fb, fc, tolerance, u, indices)
            a, b, c, fa, fb, fc, tolerance, u, indices = (array[keep] for array in columns)
        fu = evaluate_at(u, indices)
        better = fu > fb
        worse, f_worse = np.where(better, b, u), np.minimum(fb, fu)
        b, fb = np.where(better, u, b), np.maximum(fb, fu)
        is_left = worse < b
        a, fa = np.where(is_left, worse, a), np.where(is_left, f_worse, fa)
        c, fc = np.where(is_left, c, worse), np.where(is_left, fc, f_worse)
        best[indices] = fb
    return np.asarray(best)


def _ascend_gradient(
    objective: Objective,
    player: int,
    action_set: Continuous,
    x: Array,
    value: Array,
    concave: bool,
    epsilon: float,
) -> Array:
    """Projected gradient ascent with Barzilai and Borwein's steps, from the best of many points."""
    columns = np.arange(len(x))
    if isinstance(action_set, Box):
        corners = geometry.get_endpoints(action_set)
    else:
        corners = geometry.get_vertices(action_set)
    sample_count = 2 if concave else _START_POINT_COUNT
    samples = geometry.sample_actions(action_set, np.random.default_rng(0), (sample_count,))
    points = _broadcast_to_replicas(np.concatenate([corners, samples]), len(x))
    payoffs = np.vstack([objective({player: points})[player], value])
    k = payoffs.argmax(axis=0)
    x, value = np.concatenate([points, x[None]])[k, columns], payoffs[k, columns]
    tolerance = _ASCENT_TOLERANCE * _compute_range(payoffs)

    lower, upper = geometry.get_bounds(action_set)
    width = upper - lower  # Each component of a box may have its own unit.
    units = np.where(width > 0, width, 1)
    displacement, last_slope, rate = np.zeros(x.shape), np.zeros(x.shape), np.full(len(x), np.inf)
    stalls = np.zeros(len(x), int)
    for _ in range(_MAX_ASCENT_STEPS):
        active = stalls < 4
        if not active.any():
            break
        stencil = Stencil(action_set, x, epsilon)
        slope = stencil.compute_gradient(value, objective({player: stencil.points})[player]) * width
        slope = np.where(np.isfinite(slope), slope, 0)
        if geometry.get_dimension(action_set) < action_set.size:
            slope -= slope.mean(axis=1, keepdims=True)
        curvature = (displacement * (last_slope - slope)).sum(axis=1)
        length = (displacement * displacement).sum(axis=1)
        rate = np.where(curvature > 0, length / curvature, np.where(length > 0, 10 * rate, rate))
        max_slope = np.maximum(abs(slope).max(axis=1), 1e-200)
        rate = np.minimum(rate, np.where(np.isinf(rate), 1, 1e4) / max_slope)
        points = geometry.project(
            action_set, x + (_STEP_FACTORS[:, None] * rate)[..., None] * slope * width
        )
        payoffs = objective({player: points})[player]
        k = (payoffs > value).argmax(axis=0)  # The longest step that gains.
        gain = np.where(active, np.maximum(payoffs[k, columns] - value, 0), 0)
        next_x = np.where(gain[:, None] > 0, points[k, columns], x)
        rate = np.where(gain > 0, rate, rate * _STEP_FACTORS[-1] * _STEP_FACTORS[1])
        stalls = np.where(gain > tolerance, 0, stalls + 1)
        displacement, last_slope, x, value = (next_x - x) / units, slope, next_x, value + gain
    return np.asarray(value)
