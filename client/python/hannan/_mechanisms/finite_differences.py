"""Gradients by finite differences that never leave the action set."""

import numpy as np

from hannan._arrays import Array
from hannan._mechanisms import geometry
from hannan._mechanisms.geometry import Continuous
from hannan.actions import Box, Simplex


class Stencil:
    """Second-order one-sided differences, with two points on each of several rays into the set.

    `x` is (replicas, size), and `epsilon` the relative rounding error of a payoff.
    """

    def __init__(self, action_set: Continuous, x: Array, epsilon: float) -> None:
        self._action_set, self._epsilon = action_set, epsilon
        lower, upper = geometry.get_bounds(action_set)
        width = upper - lower
        # Steps shrink near 0, where payoffs with ratios or logarithms have high curvature.
        steps = epsilon ** (1 / 3) * np.minimum(np.maximum(abs(x), epsilon**0.2 * width), width)
        if isinstance(action_set, Box):
            self._steps = np.where(x - lower > upper - x, -steps, steps).T
            rays = np.eye(action_set.size)[:, None]
        else:
            self._steps = (steps / width).T
            if not isinstance(action_set, Simplex):
                self._steps = np.vstack([self._steps, self._steps.max(axis=0)])
            rays = geometry.get_vertices(action_set)[:, None] - x
        offsets = self._steps[..., None] * rays
        self.points: Array = np.concatenate([x + offsets, x + 2 * offsets])

    def compute_gradient(self, payoff_at_x: Array, payoffs_at_points: Array) -> Array:
        """Returns the gradient, (replicas, size)."""
        near, far = (payoffs_at_points - payoff_at_x).reshape(2, *self._steps.shape)
        difference = 2 * near - far / 2
        # A learner that normalises its gradient would take rounding error for a direction.
        is_flat = (abs(difference) <= 4 * self._epsilon * abs(payoff_at_x)) | (self._steps == 0)
        slopes = np.divide(difference, self._steps, out=np.zeros(difference.shape), where=~is_flat)
        if isinstance(self._action_set, Box):
            return np.asarray(slopes.T)
        if isinstance(self._action_set, Simplex):
            # Only differences between components are defined. With this constant, a linear payoff
            # gives what each vertex pays.
            return np.asarray((slopes + payoff_at_x).T)
        return np.asarray((slopes[:-1] - slopes[-1]).T / self._action_set.total)
