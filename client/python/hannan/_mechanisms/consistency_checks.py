"""Checks that a payoff function is stateless, and that user gradients agree with it."""

import math
import reprlib
from collections.abc import Sequence

import numpy as np

from hannan._arrays import Array
from hannan._mechanisms import geometry
from hannan._mechanisms.argument_layout import ArgumentLayout
from hannan._mechanisms.counterfactuals import (
    CounterfactualEvaluator,
    PerPlayerFunction,
    find_mismatches,
)
from hannan._mechanisms.round_inputs import MechanismFunction, RoundInputs
from hannan.actions import ActionSet, Finite
from hannan.errors import BadValue
from hannan.group import Group

_MAX_TABLE_PAYOFFS = 4096
_INTERIOR_SHIFT = 1e-2
_OFFSETS = np.array([1e-6, -1e-6, 1e-3, -1e-3])


def _enumerate_profiles(layout: ArgumentLayout) -> Array | None:
    """Returns all profiles, with the axes (player, profile), or None unless finite and few."""
    sets = layout.action_sets
    sizes = [actions.size for actions in sets]
    if layout.groups or not all(isinstance(s, Finite) for s in sets) or not 0 < len(sets) <= 16:
        return None
    if min(sizes) < 1 or len(sets) * math.prod(sizes) > _MAX_TABLE_PAYOFFS:
        return None
    return np.indices(sizes, np.int64).reshape(len(sets), -1)


def tabulate_payoffs(
    payoffs: PerPlayerFunction, actions: Sequence[ActionSet | Group]
) -> Array | None:
    """Returns a small finite game's payoff table, or None if payoffs depend on the row index."""
    layout = ArgumentLayout(actions, replicas=1)
    if (profiles := _enumerate_profiles(layout)) is None:
        return None
    count = profiles.shape[1]
    shuffled = np.random.default_rng(0).permutation(2 * count + 1024) % count
    try:
        with np.errstate(all="ignore"):
            first, second = (
                np.array(layout.convert_payoffs(0, payoffs(*rows), rows.shape[1]))
                for rows in (profiles.copy(), profiles[:, shuffled])
            )
    except Exception:  # The function may need one row per replica. Other errors surface in play.
        return None
    if not (abs(first) <= 1e30).all() or find_mismatches(first[:, shuffled], second).any():
        return None
    return first.reshape(len(actions), *(action_set.size for action_set in layout.action_sets))


class StatelessnessCheck:
    """Evaluates profiles again, and raises BadValue if their payoffs have changed.

    Probe 0 is the profile played at the previous check. The other probes are fixed samples.
    """

    def __init__(
        self, evaluator: CounterfactualEvaluator, played: Sequence[Array], payoffs: Sequence[Array]
    ) -> None:
        self._evaluator = evaluator
        self._first_inputs = self._last_inputs = evaluator.inputs
        self._profiles = [
            np.concatenate([action[None], sample])
            for action, sample in zip(played, evaluator.samples, strict=True)
        ]
        played_payoffs = evaluator.layout.stack_payoffs(payoffs)
        self._expected = np.hstack([played_payoffs[:, None], evaluator.sample_payoffs])
        profiles = _enumerate_profiles(evaluator.layout)
        if evaluator.can_batch and profiles is not None:
            shape = (-(-profiles.shape[1] // evaluator.replicas), evaluator.replicas)
            all_profiles = [np.resize(actions, shape) for actions in profiles]
            self._profiles = [
                np.concatenate(q) for q in zip(self._profiles, all_profiles, strict=True)
            ]
            self._expected = np.hstack([self._expected, evaluator.evaluate(all_profiles)])

    def verify(
        self, played: Sequence[Array], payoffs: Sequence[Array], include_samples: bool
    ) -> None:
        inputs = self._evaluator.inputs
        self._verify_probes(slice(1), self._last_inputs, inputs.round)
        if include_samples:
            self._verify_probes(slice(1, None), self._first_inputs, inputs.round)
        self._evaluator.inputs = self._last_inputs = inputs
        self._expected[:, 0] = self._evaluator.layout.stack_payoffs(payoffs)
        for probes, actions in zip(self._profiles, played, strict=True):
            probes[0] = actions

    def _verify_probes(self, probes: slice, inputs: RoundInputs, round: int) -> None:
        self._evaluator.inputs = inputs
        profiles = [actions[probes] for actions in self._profiles]
        expected, actual = self._expected[:, probes], self._evaluator.evaluate(profiles)
        if np.array_equal(expected, actual):
            return
        if (mismatch := find_mismatches(expected, actual)).any():
            player, probe, replica = index = tuple(np.argwhere(mismatch)[0])
            arguments = self._evaluator.layout.copy_arguments([x[probe] for x in profiles])
            profile = reprlib.repr([actions[replica].tolist() for actions in arguments])
            raise BadValue(
                f"payoffs of player {player}, round {round}, replica {replica}: got "
                f"{actual[index]} for the actions {profile}, but {expected[index]} in round "
                f"{inputs.round}. Vectors and metrics come from extra calls, so the function must "
                "keep no state. It may take the parameters `round` and `rng`. If they are not "
                "enough, give the Mechanism `vectors=None`, or your own `vectors` and "
                "`stateful=True`: it is then called once a round, and nothing is derived"
            )


def check_gradients(
    evaluator: CounterfactualEvaluator, vectors: MechanismFunction, profile: Sequence[Array]
) -> None:
    """Raises BadValue if `vectors` disagrees with finite differences of the payoffs.

    Slopes are compared along a random line through an interior point near each action. Any slope
    between the left and the right difference passes, so that kinks are accepted. Only a few
    members of a Group are checked, because each costs calls of its own.
    """
    layout, replicas, round = evaluator.layout, evaluator.replicas, evaluator.inputs.round
    rays = {
        i: geometry.sample_actions(action_set, evaluator.rng, (len(profile[i]),)) - profile[i]
        for i, action_set in enumerate(evaluator.action_sets)
        if not isinstance(action_set, Finite)
    }
    point = [x + _INTERIOR_SHIFT * rays[i] if i in rays else x for i, x in enumerate(profile)]
    # Call `payoffs` first, as in a round, because `vectors` may reuse its work.
    evaluator.evaluate([x[None] for x in point])
    result = vectors(evaluator.inputs, layout.copy_arguments(point))
    gradients = layout.split_result("vectors", round, result)
    members = {i: _sample_members(count, evaluator.rng) for i, count in layout.groups.items()}
    rows = {i: np.add.outer(members.get(i, 0) * replicas, range(replicas)).ravel() for i in rays}
    offsets = np.append(_OFFSETS, 0)[:, None, None]
    deviations = {i: point[i][rows[i]] + offsets * ray[rows[i]] for i, ray in rays.items()}
    payoffs = evaluator.evaluate_deviations(point, deviations, members)
    for i in rays:
        gradient, ray = np.empty(rays[i].shape), rays[i][rows[i]]
        layout.write_result("vectors", i, round, gradients[i], gradient)
        gradient_slope = (gradient[rows[i]] * ray).sum(axis=1)
        slopes = (payoffs[i][:-1] - payoffs[i][-1]) / _OFFSETS[:, None]
        low, high = slopes.min(axis=0), slopes.max(axis=0)
        rounding = 10 * evaluator.epsilon * abs(payoffs[i]).max() / _OFFSETS.max()
        tolerance = high - low + 1e-3 * (abs(high) + abs(high).mean()) + rounding
        mismatch = (gradient_slope < low - tolerance) | (gradient_slope > high + tolerance)
        if mismatch.any():
            r = mismatch.argmax()
            unit = np.copysign(np.linalg.norm(ray[r]), ray[r, 0])
            direction = f" along {_format_arrays(ray[r] / unit)}" if ray.shape[1] > 1 else ""
            member, replica = divmod(rows[i][r], replicas)
            actions = _format_arrays(*(x[replica] for x in layout.copy_arguments(point)))
            raise BadValue(
                f"vectors of player {layout.first_players[i] + member}, round {round}, replica "
                f"{replica}: at the actions {actions} "
                f"the gradient gives a slope of {gradient_slope[r] / unit:.4g}{direction}, but the "
                f"payoffs have {slopes[2:, r].mean() / unit:.4g}. Correct the gradient, or leave "
                "`vectors` out to have it derived"
            )


def _sample_members(count: int, rng: np.random.Generator) -> Array:
    """Returns two random members, and the first and the last, where index errors are likeliest."""
    return np.unique([0, count - 1, *rng.integers(count, size=2)])


def _format_arrays(*arrays: Array) -> str:
    return ", ".join(reprlib.repr(array.round(4).tolist()) for array in arrays)
