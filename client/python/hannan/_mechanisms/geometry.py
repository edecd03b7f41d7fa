"""Geometry of action sets. The last axis holds a point's components; finite actions lack it."""

import numpy as np

from hannan._arrays import Array
from hannan.actions import ActionSet, Box, Budget, Finite, Simplex

type Continuous = Box | Simplex | Budget


def get_dimension(actions: Continuous) -> int:
    return actions.size - isinstance(actions, Simplex)


def get_bounds(actions: Continuous) -> tuple[Array, Array]:
    """Returns the lower and upper corners of the set's bounding box."""
    if isinstance(actions, Box):
        return actions.lower, actions.upper
    upper = actions.total if isinstance(actions, Budget) else 1.0
    return np.zeros(actions.size), np.full(actions.size, upper)


def get_endpoints(actions: ActionSet) -> Array:
    """Returns two extreme actions. A one-dimensional set is the segment between them."""
    if isinstance(actions, Finite):
        return np.array([0, actions.size - 1])
    if isinstance(actions, Box):
        return np.array(get_bounds(actions))
    return get_vertices(actions)[[-1, 0]]


def get_vertices(actions: Simplex | Budget) -> Array:
    """Returns a vertex for each component, followed by the origin for a Budget."""
    if isinstance(actions, Simplex):
        return np.eye(actions.size)
    return actions.total * np.eye(actions.size + 1)[:, :-1]


def sample_actions(actions: ActionSet, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Returns uniformly random actions."""
    if isinstance(actions, Finite):
        return rng.integers(actions.size, size=shape)
    if isinstance(actions, Box):
        return rng.uniform(actions.lower, actions.upper, (*shape, actions.size))
    vertices = get_vertices(actions)
    return np.asarray(rng.dirichlet(np.ones(len(vertices)), shape) @ vertices)


def project(actions: Continuous, x: Array) -> Array:
    """Returns the Euclidean projection of `x` onto the set."""
    lower, upper = get_bounds(actions)
    if isinstance(actions, Box):
        return np.asarray(x.clip(lower, upper))
    maximum = x.max(axis=-1, keepdims=True)  # Subtracted first, to keep distant points precise.
    sums = np.sort(x - maximum)[..., ::-1].cumsum(axis=-1)
    threshold = ((sums - upper) / np.arange(1, actions.size + 1)).max(axis=-1, keepdims=True)
    face: Array = np.maximum(x - maximum - threshold, 0)
    if isinstance(actions, Simplex):
        return face
    return np.where(maximum + threshold > 0, face, np.maximum(x, 0))
