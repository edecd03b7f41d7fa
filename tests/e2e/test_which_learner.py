"""The tables of docs/which-learner.md are what their script prints, and it finds every learner."""

import math
import re
import runpy
from itertools import product
from types import SimpleNamespace

import pytest

from e2e.support import BINARY, ROOT

pytestmark = pytest.mark.statistical
script = SimpleNamespace(**runpy.run_path(ROOT / "scripts/figures/which_learner.py"))


@pytest.fixture(autouse=True)
def binary_environment(monkeypatch):
    monkeypatch.setenv("HANNAN_BINARY", str(BINARY))


def test_the_script_finds_every_learner(protocol):
    rules = [rule.name for rule in protocol.get_message_class("Learner").DESCRIPTOR.fields]
    assert script.list_learners() == [
        name for name in rules if name not in script.GAME_SPECIFIC_LEARNERS
    ]


def test_the_page_has_the_current_cournot_column():
    page = (ROOT / "docs/which-learner.md").read_text().split("In continuous games")[1]
    row = r"^\| `(\w+)` \| (vector|bandit) \|"
    documented = re.findall(row + r"(?:[^|\n]*\|){2} (\S+) \|", page, re.MULTILINE)
    cournot = [family for family in script.CONTINUOUS_GAMES if family.title == "Cournot"]
    printed = re.findall(row + r" (\S+) \|", script.format_table(cournot), re.MULTILINE)
    assert len(documented) >= 6
    assert set(documented) <= set(printed)  # A new learner need not be on the page yet.


def test_only_a_learner_that_does_not_fit_gets_an_empty_cell():
    finite = script.FINITE_GAMES[0]
    assert script.compute_cell(finite, "hedge", "bandit", 1) == ""
    with pytest.raises(script.hannan.HannanError, match="hegde"):
        script.compute_cell(finite, "hegde", "vector", 1)


def test_every_learner_plays_on_delayed_lost_and_sparse_feedback(hannan):
    titles = ("Zero-sum", "Mixed zero-sum", "Cournot", "Kelly")  # One for each kind of action set.
    families = [f for f in script.FINITE_GAMES + script.CONTINUOUS_GAMES if f.title in titles]
    played = set()
    for learner, kind in product(script.list_learners(), script.FEEDBACKS):
        family = next((f for f in families if script.compute_cell(f, learner, kind, 1)), None)
        if family is None:
            continue
        played.add(learner)
        feedback = {"kind": kind, "delay": {"max": 5}, "loss": 0.2, "update_every": 2}
        players = [{"count": family.players, "learner": {learner: {}}}]
        spec = {"game": family.game, "feedback": feedback, "players": players, "rounds": 200}
        final = hannan.play_match(
            "simulate", spec | {"replicas": 4, "seed": 7, "report": False}
        ).read_final()
        assert all(map(math.isfinite, final["regret", 0])), learner
    assert played == set(script.list_learners())
