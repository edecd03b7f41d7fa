"""Agents and specs that the package's tests share."""

import runpy

import numpy as np
import pytest

from e2e.support import ROOT
from hannan import Agent

EXAMPLES = ROOT / "examples/python"
Hedge = runpy.run_path(EXAMPLES / "hedge.py")["Hedge"]

PAYOFFS = np.array([[[1, 4], [2, 0], [3, 5]], [[6, 7], [9, 8], [0, 2]]]) / 4
SMALL_SPEC = {"game": PAYOFFS, "rounds": 5, "replicas": 4, "seed": 1}
NOISY_SPEC = {
    "game": "shapley",
    "feedback": {"noise": {"gaussian": {"sigma": 1}}},
    "rounds": 40,
    "replicas": 3,
    "seed": 5,
}
COURNOT_GAME = {
    "cournot": {"intercept": 10, "slope": 1, "costs": [1, 1.5, 2], "capacities": [4, 4, 4]}
}
KELLY_GAME = {
    "kelly": {"gains": [1, 2], "budgets": [1, 2], "quantities": [1, 1], "barriers": [1, 1]}
}


class ScriptedAgent(Agent):
    """Plays `script(round)`, or `script` if it is not callable. Records its seat and feedback."""

    def __init__(self, script):
        self.script = script

    def start(self, seat):
        self.seat, self.feedbacks = seat, []

    def act(self, round):
        return self.script(round) if callable(self.script) else self.script

    def observe(self, feedback):
        self.feedbacks.append(feedback)


def create_match_env(spec, **options):
    """Returns a `MatchEnv`, or skips the test without PettingZoo, which excludes Python 3.15."""
    pytest.importorskip("pettingzoo")
    from hannan.pettingzoo import MatchEnv

    return MatchEnv(spec, **options)
