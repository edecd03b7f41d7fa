"""The payoff function of a finite game that is defined by its vectors."""

from collections.abc import Sequence
from functools import update_wrapper
from typing import Any

import numpy as np

from hannan._arrays import Array
from hannan._mechanisms.argument_layout import ArgumentLayout
from hannan._mechanisms.counterfactuals import PerPlayerFunction
from hannan.actions import ActionSet
from hannan.group import Group


class PlayedEntries:
    """Returns each vector's entry for the action played. It has the parameters of `vectors`."""

    def __init__(self, vectors: PerPlayerFunction, actions: Sequence[ActionSet | Group]) -> None:
        update_wrapper(self, vectors, assigned=["__name__"], updated=[])
        self._vectors, self._actions = vectors, actions

    def __call__(self, *played: Array, **keywords: Any) -> list[Array]:
        layout, round = ArgumentLayout(self._actions, len(played[0])), keywords.get("round", 1)
        result = self._vectors(*(actions.copy("K") for actions in played), **keywords)
        payoffs = []
        for i, part in enumerate(layout.split_result("vectors", round, result)):
            vector = np.empty((played[i].size, layout.action_sets[i].size))
            layout.write_result("vectors", i, round, part, vector)
            payoff = vector[np.arange(len(vector)), played[i].ravel("F")]
            payoffs.append(payoff.reshape(played[i].shape, order="F"))
        return payoffs
