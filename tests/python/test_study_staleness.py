"""A study never returns cells that another file, module or engine release produced."""

import runpy
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hannan as sdk
from e2e.support import ROOT
from hannan._engine.program import read_engine_release
from hannan._sweeps import study_cell
from hannan._sweeps.fingerprint import compute_fingerprint
from python.agents import SMALL_SPEC

FIXTURE = ROOT / "tests/fixtures/v2/study"
IMPORTING_SCRIPT = """
import hannan
{module_import}

class Mine(hannan.Agent):
    def act(self, round):
        {local_import}
        return [{expression}]

def make_spec(rounds):
    return {{"game": "shapley", "players": [{{"learner": Mine}}, {{}}], "rounds": rounds}}

print(hannan.sweep(make_spec, grid={{"rounds": [2]}}, out="study", threads=1))
"""
needs_lazy_import = pytest.mark.skipif(sys.version_info < (3, 15), reason="needs `lazy import`")


def test_a_changed_file_under_states_is_detected():
    def make_spec(rounds):
        states = {"games": [{"file": "game.csv"}], "switch_every": 1}
        return {"game": {"states": states}, "rounds": rounds}

    Path("game.csv").write_text("1,1\n1,1\n")
    sdk.sweep(make_spec, grid={"rounds": [10]}, out="study", threads=1)
    Path("game.csv").write_text("9,9\n9,9\n")
    with pytest.raises(sdk.HannanError, match="a different study"):
        sdk.sweep(make_spec, grid={"rounds": [10]}, out="study", threads=1)


@pytest.mark.parametrize(
    ("module_import", "local_import", "expression"),
    [
        ("", "from rules.choice import ACTION", "ACTION"),
        pytest.param(
            "lazy import rules.choice", "", "rules.choice.ACTION", marks=needs_lazy_import
        ),
        pytest.param("lazy from rules.choice import ACTION", "", "ACTION", marks=needs_lazy_import),
    ],
    ids=["local_import", "lazy_import", "lazy_from"],
)
def test_a_change_behind_a_deferred_import_is_detected(module_import, local_import, expression):
    script = IMPORTING_SCRIPT.format(
        module_import=module_import, local_import=local_import, expression=expression
    )

    def run_study(module_source):
        Path("rules/choice.py").write_text(module_source)
        return subprocess.run([sys.executable, "-Bc", script], capture_output=True, text=True)

    Path("rules").mkdir()
    for source in ("ACTION = 0", "'A docstring.'\nACTION = 0"):
        process = run_study(source)
        assert "cells 1/1, failed 0" in process.stdout, process.stderr
    assert "a different study" in run_study("ACTION = 1").stderr


def test_a_fingerprint_covers_parameter_names_and_the_extent_of_a_try():
    sources = [
        "def subject(a, b):\n a()\n try:\n  b()\n except OSError:\n  pass",
        "def subject(b, a):\n b()\n try:\n  a()\n except OSError:\n  pass",
        "def subject(a, b):\n try:\n  a()\n  b()\n except OSError:\n  pass",
    ]
    fingerprints = set()
    for source in sources:
        exec(source, scope := {"__name__": "__main__"})
        fingerprints.add(compute_fingerprint({"subject": scope["subject"]}))
    assert len(fingerprints) == len(sources)


def test_a_study_of_release_0_2_0_opens_and_its_cells_are_played_again():
    """That release did not pass `round` to this game, so it stored `prize` as the mean payoff."""

    def list_payoffs(study):
        return study.table.query("metric == 'payoff'")["mean"].tolist()

    shutil.copytree(FIXTURE / "out", "study")
    make_spec = runpy.run_path(FIXTURE / "study.py")["make_spec"]
    stored = sdk.Study("study")
    assert (stored.engine_release, list_payoffs(stored)) == (None, [1, 2])
    with pytest.raises(sdk.HannanError, match="which this grid lacks"):
        sdk.sweep(make_spec, grid={"prize": [1]}, out="study")

    grid = {"prize": [1, 2, 3]}
    with pytest.warns(UserWarning, match=r"2 cells from engine release 0\.2\.0.*superseded/1"):
        resumed = sdk.sweep(make_spec, grid=grid, out="study", threads=1)
    assert list_payoffs(resumed) == pytest.approx([5, 10, 15])  # The mean round is 5.
    assert resumed.seed == stored.seed
    assert resumed.engine_release
    pd.testing.assert_frame_equal(sdk.Study("study/superseded/1").curves, stored.curves)

    sdk.sweep(make_spec, grid=grid, out="study")
    assert not Path("study/superseded/2").exists()


def test_a_study_in_sqlite_opens_whole_and_unchanged():
    shutil.copytree(FIXTURE / "out", "study")
    study = sdk.Study("study")
    assert sorted(path.name for path in study.path.iterdir()) == ["study.sqlite", "table.csv"]
    stored_table = pd.read_csv(FIXTURE / "out/table.csv", dtype={"player": "Int64"})
    pd.testing.assert_frame_equal(study.table, stored_table, rtol=1e-9)
    assert (study.seed, set(study.curves["round"])) == (7, set(range(1, 10)))
    assert study._repr_html_().startswith("<iframe")
    assert Path("study/study.sqlite").read_bytes() == (FIXTURE / "out/study.sqlite").read_bytes()
    with closing(sqlite3.connect("study/study.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(sdk.HannanError, match="format 2; upgrade"):
        sdk.Study("study")


def test_a_study_in_sqlite_of_this_release_resumes_without_playing_its_cells():
    """The fixture's payoffs of 1 and 2 would be 5 and 10 if its cells were played again."""

    def make_spec(prize):
        return {"game": np.full((2, 2, 2), 5 * prize), "rounds": 9, "seed": 7}

    shutil.copytree(FIXTURE / "out", "study")
    with closing(sqlite3.connect("study/study.sqlite", autocommit=True)) as database:
        release = [read_engine_release()]
        database.execute("UPDATE plan SET json = json_set(json, '$.engine_release', ?)", release)
        for prize in (1, 2):
            values = compute_fingerprint(make_spec(prize)), f"[{prize}]"
            database.execute("UPDATE played SET fingerprint = ? WHERE cell = ?", values)
        database.execute("UPDATE plan SET json = json_insert(json, '$.labels.prize[#]', 3)")
        database.execute("INSERT INTO failed VALUES ('[3]', 'no idea')")
    original = Path("study/study.sqlite").read_bytes()
    assert sdk.Study("study").failed.to_numpy().tolist() == [[2, 3, "no idea"]]
    study = sdk.sweep(make_spec, grid={"prize": [1, 2, 3]}, out="study", threads=1)
    assert study.table.query("metric == 'payoff' and player == 0")["mean"].tolist() == [1, 2, 15]
    assert Path("study/study.sqlite").read_bytes() == original


def test_a_state_file_of_release_0_2_0_is_a_valid_start():
    state_file = FIXTURE / "hedge_state.npy"
    players = [{"learner": "hedge", "start": {"from": state_file}, "frozen": True}, {}]
    results = sdk.simulate({"game": "stag_hunt", "players": players, "rounds": 3, "replicas": 2})
    stored, loaded = np.load(state_file), results.state(0)
    np.testing.assert_allclose(np.diff(loaded["scores"]), np.diff(stored["scores"]))
    assert loaded["round"].tolist() == [[7], [7]]


def test_a_worker_of_another_release_fails_its_cell():
    payload, _ = study_cell.prepare_cell(SMALL_SPEC)
    assert "expected 0.0.1; install the same release" in study_cell.play_cell(payload, "0.0.1")
