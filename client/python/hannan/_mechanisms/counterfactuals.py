"""Evaluates a payoff function on profiles that were not played, in batches where possible."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hannan._arrays import Array
from hannan._mechanisms import geometry
from hannan._mechanisms.argument_layout import ArgumentLayout
from hannan._mechanisms.progress import DerivationProgress
from hannan._mechanisms.round_inputs import MechanismFunction, RoundInputs

type PerPlayerFunction = Callable[..., Iterable[ArrayLike]]
"""Takes one array of actions for each player or Group, and returns one array for each."""

type Deviations = Mapping[int, Array]
"""Alternative actions by argument index, with the axes (probe, flat row, ...)."""

# Larger batches do not fit in the CPU cache.
_MAX_ROWS_PER_CALL, _MAX_VALUES_PER_GROUP = 2**13, 2**15
_MAX_VALUES_PER_CALL = 2**23  # Of all arguments together, which then take 64 MiB.
_SAMPLE_COUNT = 8


def find_mismatches(a: Array, b: Array) -> Array:
    """Returns a mask of the elements that differ by more than rounding error."""
    scale = abs(a[np.isfinite(a)]).max(initial=0)
    is_close: Array = np.isclose(a, b, rtol=0, atol=1e-11 * scale, equal_nan=True)
    return ~is_close


class CounterfactualEvaluator:
    """Evaluates probes. A probe is a hypothetical action or profile for each replica.

    Arrays have the axes (probe, flat row, ...), so row r of an unbatched call is replica r.
    """

    def __init__(
        self,
        payoffs: MechanismFunction,
        layout: ArgumentLayout,
        key: int,
        inputs: RoundInputs,
        progress: DerivationProgress | None,
    ) -> None:
        action_sets, replicas = layout.action_sets, layout.replicas
        self.layout, self.action_sets, self.replicas = layout, action_sets, replicas
        self.inputs = inputs
        self.varies_by_round = bool(payoffs.parameters)
        self.rng = np.random.default_rng(key)
        self._payoffs, self._progress = payoffs, progress
        self._batch_size = 1  # Probes in a call.

        self.samples = [
            geometry.sample_actions(action_set, self.rng, (_SAMPLE_COUNT, count * replicas))
            for action_set, count in zip(action_sets, layout.counts, strict=True)
        ]
        for action_set, sample in zip(action_sets, self.samples, strict=True):
            sample[-2:] = geometry.get_endpoints(action_set)[:, None]  # So that some actions tie.
        self.sample_payoffs = expected = self.evaluate(self.samples)
        is_float32 = np.array_equal(expected, expected.astype(np.float32), equal_nan=True)
        self.epsilon = float(np.finfo(np.float32 if is_float32 else float).eps)

        if "rng" in payoffs.parameters:
            return  # In a batch, each probe of a replica would get different random numbers.
        value_counts = [sample[0].size for sample in self.samples]
        limits = [_MAX_ROWS_PER_CALL // replicas, _MAX_VALUES_PER_CALL // sum(value_counts)]
        limits += [_MAX_VALUES_PER_GROUP // value_counts[index] for index in layout.groups]
        self._batch_size = max(1, min(limits))
        try:
            if self.can_batch and find_mismatches(expected, self.evaluate(self.samples)).any():
                self._batch_size = 1
        except Exception:  # The function may need exactly one row per replica.
            self._batch_size = 1

    @property
    def can_batch(self) -> bool:
        return self._batch_size > 1

    def evaluate(self, profiles: Sequence[Array]) -> Array:
        """Returns the payoffs, (player, probe, replica), with a row for each member of a Group."""
        layout = self.layout
        out = np.empty((layout.player_count, len(profiles[0]), self.replicas))
        for start in range(0, out.shape[1], self._batch_size):
            chunk = slice(start, start + self._batch_size)
            count = len(profiles[0][chunk])
            profile = [self._stack_probes(i, x[chunk], count) for i, x in enumerate(profiles)]
            for i, payoff in enumerate(self._call_payoffs(profile)):
                out[layout.get_players(i), chunk] = payoff.T.reshape(-1, count, self.replicas)
        return out

    def evaluate_deviations(
        self,
        played: Sequence[Array],
        deviations: Deviations,
        members: Mapping[int, Array] | None = None,
    ) -> dict[int, Array]:
        """Returns the deviator's payoff from each unilateral deviation, (probe, flat row).

        A Group's members deviate one at a time. `members` lists, for each Group, those for which
        `deviations` has rows. Default: all.
        """
        if members is None:
            members = {i: np.arange(count) for i, count in self.layout.groups.items()}
        out: dict[int, Array] = {i: np.empty(x.shape[:2]) for i, x in deviations.items()}
        probes, probe_payoffs = dict(deviations), dict(out)
        for i in members.keys() & deviations.keys():  # Each member's rows become a probe.
            probes[i] = probes[i].reshape(-1, self.replicas, *probes[i].shape[2:])
            probe_payoffs[i] = out[i].reshape(-1, self.replicas)
        for count, segments in self._plan_batches(probes):
            profile = [self._stack_probes(i, x[None], count) for i, x in enumerate(played)]
            indices = [
                (np.r_[destination], slice(None), members[i].take(np.r_[source] % len(members[i])))
                if i in members
                else destination
                for i, source, destination in segments
            ]
            for (i, source, _), index in zip(segments, indices, strict=True):
                profile[i][index] = probes[i][source]
            payoffs = self._call_payoffs(profile)
            for (i, source, _), index in zip(segments, indices, strict=True):
                probe_payoffs[i][source] = payoffs[i].reshape(count, -1, *payoffs[i].shape[1:])[
                    index
                ]
        return out

    def _plan_batches(
        self, deviations: Deviations
    ) -> Iterator[tuple[int, list[tuple[int, slice, slice]]]]:
        """Yields each batch's probe count and its (argument, source, destination) segments."""
        used, segments = 0, []
        for player, actions in deviations.items():
            start = 0
            while count := min(len(actions) - start, self._batch_size - used):
                segments.append((player, slice(start, start + count), slice(used, used + count)))
                start, used = start + count, used + count
                if used == self._batch_size:
                    yield used, segments
                    used, segments = 0, []
        if segments:
            yield used, segments

    def _call_payoffs(self, profile: Sequence[Array]) -> list[Array]:
        rows = [actions.reshape(-1, *actions.shape[2:]) for actions in profile]
        result = self._payoffs(self.inputs, rows)
        payoffs = self.layout.convert_payoffs(self.inputs.round, result, len(rows[0]))
        if self._progress:
            self._progress.record_call(len(profile[0]))
        return payoffs

    def _stack_probes(self, index: int, values: Array, count: int) -> Array:
        """Returns a new array of `count` probes, each in the memory layout of a round's actions.

        Its axes are (probe, replica, ...), or (probe, replica, member, ...) for a Group. `values`
        has one probe or `count`.
        """
        replicas, components = self.replicas, values.shape[2:]
        out: Array
        if member_count := self.layout.groups.get(index):
            if replicas == 1:
                out = np.empty((*components, count, 1, member_count), values.dtype)
            else:
                out = np.empty((*components, member_count, count, replicas), values.dtype)
                out = np.moveaxis(out, -3, -1)
            out = np.moveaxis(out, 0, -1) if components else out
            values = values.reshape(-1, member_count, replicas, *components).swapaxes(1, 2)
        elif components:
            out = np.empty((*components, count, replicas)).transpose(1, 2, 0)
        else:
            out = np.empty((count, replicas), values.dtype)
        out[...] = values
        return out
