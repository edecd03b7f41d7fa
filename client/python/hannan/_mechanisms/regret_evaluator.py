"""Stores every round of a match, to compute regret against the best fixed action."""

import math
from collections.abc import Sequence

import numpy as np

from hannan._arrays import Array
from hannan._mechanisms.argument_layout import ArgumentLayout
from hannan._mechanisms.best_response import maximize_payoffs
from hannan._mechanisms.counterfactuals import CounterfactualEvaluator, Deviations
from hannan._mechanisms.round_inputs import RoundInputs
from hannan.actions import Finite
from hannan.errors import HannanError

_MAX_HISTORY_BYTES = 2**31
_CHUNK_PAYOFFS = 2**20


class RegretEvaluator:
    def __init__(self, layout: ArgumentLayout, rounds: int) -> None:
        shapes = [
            (count * layout.replicas, *([] if isinstance(actions, Finite) else [actions.size]))
            for actions, count in zip(layout.action_sets, layout.counts, strict=True)
        ]
        byte_count = 8 * rounds * sum(shape[0] + math.prod(shape) for shape in shapes)
        if byte_count > _MAX_HISTORY_BYTES:
            raise HannanError(
                f"`regret=True` keeps every round, which would take {byte_count / 2**30:.1f} GiB "
                f"of memory, and the limit is {_MAX_HISTORY_BYTES >> 30} GiB. Use fewer rounds or "
                "replicas, or `concave=True` for a bound"
            )
        self._actions = [np.empty((rounds, *s), float if s[1:] else np.int64) for s in shapes]
        self._payoffs = [np.empty((rounds, shape[0])) for shape in shapes]
        self._round_count = 0

    def store_round(self, round: int, played: Sequence[Array], payoffs: Sequence[Array]) -> bool:
        """Stores a round, and returns whether all rounds up to it are stored."""
        if round > self._round_count + 1:
            return False
        self._round_count = round
        for player, actions in enumerate(self._actions):
            actions[round - 1], self._payoffs[player][round - 1] = played[player], payoffs[player]
        return True

    def compute_regrets(self, evaluator: CounterfactualEvaluator, concave: bool) -> list[Array]:
        history = [actions[: self._round_count] for actions in self._actions]
        chunk_rounds = max(1, _CHUNK_PAYOFFS // (len(history) * evaluator.replicas))

        def sum_payoffs(player: int, action: Array) -> Array:
            payoffs = np.zeros(evaluator.replicas)
            for start in range(0, self._round_count, chunk_rounds):
                chunk = [actions[start : start + chunk_rounds] for actions in history]
                chunk[player] = np.broadcast_to(action, chunk[player].shape)
                payoffs += evaluator.evaluate(chunk)[player].sum(axis=0)
            return payoffs

        def objective(deviations: Deviations) -> dict[int, Array]:
            if evaluator.varies_by_round or evaluator.layout.groups:
                return _sum_payoffs_by_round(evaluator, history, deviations)
            return {
                i: np.array([sum_payoffs(i, deviation) for deviation in array])
                for i, array in deviations.items()
            }

        start = [actions[-1] for actions in history]
        start_payoffs = objective({i: x[None] for i, x in enumerate(start)})
        values = [np.nan_to_num(array[0], nan=-np.inf) for array in start_payoffs.values()]
        best = maximize_payoffs(
            objective, evaluator.action_sets, start, values, concave, evaluator.epsilon
        )
        pairs = zip(best, self._payoffs, strict=True)
        return [value - payoffs[: self._round_count].sum(axis=0) for value, payoffs in pairs]


def _sum_payoffs_by_round(
    evaluator: CounterfactualEvaluator, history: Sequence[Array], deviations: Deviations
) -> dict[int, Array]:
    """Sums each deviation's payoffs with separate calls per round, which suits any game."""
    saved_inputs = evaluator.inputs
    sums = {i: np.zeros(actions.shape[:2]) for i, actions in deviations.items()}
    for round, played in enumerate(zip(*history, strict=True), 1):
        evaluator.inputs = RoundInputs(round)
        for i, payoffs in evaluator.evaluate_deviations(played, deviations).items():
            sums[i] += payoffs
    evaluator.inputs = saved_inputs
    return sums
