"""`hannan.sweep(cell, grid=...)`: playing, failing and resuming."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hannan as sdk
from e2e.support import TIMEOUT_SECONDS, wait_until
from hannan._sweeps import study_cell, worker_pool
from hannan._sweeps.fingerprint import compute_fingerprint
from python.agents import NOISY_SPEC, PAYOFFS, Hedge
from python.test_contexts import TruthfulAgent, make_auction_spec
from python.test_sweeps import client  # noqa: F401

SCRIPT = """
import os, time, numpy as np, hannan
STEP = 1
def choose(replicas):
    return np.full(replicas, STEP)
class Mine(hannan.Agent):
    kinds = {"a", "b", "c"}
    def start(self, seat):
        self.replicas = seat.replicas
        with open("started", "a") as log:
            print(os.getpid(), file=log)
        while seat.rounds == 3 and os.path.exists("hold"):
            time.sleep(0.05)
    def act(self, round):
        return choose(self.replicas)
def cell(n):
    return {"game": "shapley", "players": [{"learner": Mine}, {}], "rounds": n}
"""


def make_cell_spec(sigma, rule):
    noise = {"noise": {"gaussian": {"sigma": sigma}}}
    players = [{"count": 2, "learner": rule}]
    return {"game": PAYOFFS, "feedback": noise, "players": players, "rounds": 20, "replicas": 4}


def test_a_cell_has_the_results_of_simulate_locally_and_on_dask(client):  # noqa: F811
    grid = {
        "sigma": np.array([0.5, 2]),
        "rule": {"class": Hedge, "object": Hedge(), "own": "hedge"},
    }
    study = sdk.sweep(make_cell_spec, grid=grid)
    standalone = sdk.simulate(
        make_cell_spec(2, "hedge") | {"seed": study.seed}, agents=[Hedge(), Hedge()]
    )
    regret = standalone["regret"][1]
    for rule in ("class", "object"):
        query = f"sigma == 2 and rule == '{rule}'"
        curves = study.curves.query(query)
        np.testing.assert_array_equal(curves["mean"], standalone.metrics["mean"])
        (row,) = study.table.query(f"{query} and metric == 'regret' and player == 1").itertuples()
        assert (row.mean, row.se) == pytest.approx((regret.mean(), regret.sem()))
        assert row.ci_high - row.mean == pytest.approx(3.182446 * row.se)  # Student's t, 3 dof.
    assert repr(study) == "<Study: cells 6/6, failed 0>"
    remote = sdk.sweep(make_cell_spec, grid=grid, seed=study.seed, client=client, shards=2)
    pd.testing.assert_frame_equal(remote.curves, study.curves)


def test_a_cell_may_have_a_mechanism_and_its_own_seed():
    def make_contest_spec(prize):
        game = sdk.Mechanism(lambda a, b: [prize + 0.0 * a, 1.0 * b], [sdk.Finite(2)] * 2)
        return {"game": game, "rounds": 9, "replicas": 2, "seed": 4}

    study = sdk.sweep(make_contest_spec, grid={"prize": [3, 5]}, threads=1)
    payoff = study.table.query("metric == 'payoff'")
    other = sdk.simulate(make_contest_spec(3))["payoff"][1].mean()
    assert payoff["mean"].tolist() == pytest.approx([3, other, 5, other])


def test_failed_cells_do_not_affect_the_others_and_are_played_once_fixed():
    class RaisingAgent(Hedge):
        def act(self, round):
            raise ValueError("no idea")

    class CrashingAgent(Hedge):
        def act(self, round):
            os._exit(1)

    rules = {"raises": RaisingAgent, "crashes": CrashingAgent, "misspelt": "hedg", "good": "hedge"}
    with pytest.warns(UserWarning, match="3 cells failed.* sigma=1, rule=raises: ValueError: no"):
        study = sdk.sweep(make_cell_spec, grid={"sigma": [1], "rule": rules}, out="out")
    assert set(study.table["rule"]) == {"good"}
    for error, message in zip(study.failed["error"], ["in act", "died", "hedg"], strict=True):
        assert message in error
    assert pd.read_csv("out/failed.csv")["rule"].tolist() == ["raises", "crashes", "misspelt"]
    fixed_grid = {"sigma": [1], "rule": dict.fromkeys(rules, "hedge")}
    assert repr(sdk.sweep(make_cell_spec, grid=fixed_grid, out="out", threads=1)).endswith(
        "4/4, failed 0>"
    )


def test_ctrl_c_keeps_the_finished_cells_and_another_process_resumes():
    def start_study(count):
        call = f"hannan.sweep(cell, grid={{'n': range(1, {count + 1})}}, out='out', threads=1)"
        command = [sys.executable, "-c", SCRIPT + call]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)

    def read_started_pids():
        return Path("started").read_text().split()

    Path("hold").touch()
    Path("started").touch()
    with start_study(4) as process:
        try:
            wait_until(lambda: len(read_started_pids()) == 3, "the third cell")
            with pytest.raises(sdk.HannanError, match="another call is playing"):
                sdk.sweep(make_cell_spec, grid={"sigma": [1], "rule": ["hedge"]}, out="out")
        finally:
            os.killpg(process.pid, signal.SIGINT)
        assert "hannan.Study(" in process.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert not Path("/proc", read_started_pids()[-1]).exists()
    stopped = sdk.Study("out")
    assert set(stopped.table["n"]) == {1, 2}
    assert stopped._repr_html_().startswith("<iframe")
    Path("hold").unlink()
    with start_study(5) as process:
        assert process.wait(TIMEOUT_SECONDS) == 0
    assert len(read_started_pids()) == 3 + 3
    assert set(pd.read_csv("out/table.csv")["n"]) == {1, 2, 3, 4, 5}


def test_the_directory_of_another_study_is_refused_and_unchanged():
    grid = {"sigma": [1], "rule": {"a": "hedge"}}
    first = sdk.sweep(make_cell_spec, grid=grid, out="out")
    for change, message in [
        ({"grid": grid | {"rule": {"a": "ada_hedge"}}}, "sigma=1, rule=a had another spec"),
        ({"grid": grid, "seed": first.seed + 1}, "had another spec, seed"),
        ({"grid": grid | {"sigma": [2]}}, "which this grid lacks"),
        ({"grid": {"rule": ["hedge"]}}, "its parameters are sigma, rule"),
    ]:
        with pytest.raises(sdk.HannanError, match=message):
            sdk.sweep(make_cell_spec, out="out", **change)
    pd.testing.assert_frame_equal(sdk.Study("out").curves, first.curves)
    with pytest.raises(sdk.HannanError, match="something other than a study"):
        sdk.sweep(make_cell_spec, grid=grid, out=".")
    plan = Path("out/sweep.json")
    plan.write_text(plan.read_text().replace('"version": 3', '"version": 4'))
    with pytest.raises(sdk.HannanError, match="format version 4; upgrade"):
        sdk.Study("out")


def test_cells_keep_their_results_when_the_grid_grows_and_the_ledger_is_truncated():
    first = sdk.sweep(make_cell_spec, grid={"sigma": [1, 3], "rule": ["hedge"]}, out="out", seed=1)
    stored_lines = Path("out/ledger.jsonl").read_bytes()
    Path("out/ledger.jsonl").write_bytes(stored_lines + b'{"job": 2, "ro')
    Path("out/sweep.json").write_text("")
    grid = {"sigma": [3, 2, 1], "rule": ["ada_hedge", "hedge"]}
    grown = sdk.sweep(make_cell_spec, grid=grid, out="out")
    ledger = Path("out/ledger.jsonl").read_bytes()
    assert (ledger.startswith(stored_lines), ledger.count(b"\n")) == (True, 6)
    pd.testing.assert_frame_equal(grown.curves, sdk.sweep(make_cell_spec, grid=grid, seed=1).curves)
    kept = grown.table.query("sigma == 1 and rule == 'hedge'")
    assert set(kept["cell"]) == {5}
    assert kept["mean"].tolist() == first.table.query("sigma == 1")["mean"].tolist()
    table = pd.read_csv("out/table.csv")
    pd.testing.assert_frame_equal(
        table, grown.table.astype({"rule": str, "player": float}), check_dtype=False
    )


def test_neither_front_end_accepts_the_directory_of_the_other():
    spec, grid = NOISY_SPEC | {"sweep": {"rounds": [2]}}, {"sigma": [1], "rule": ["hedge"]}
    sdk.sweep(spec, out="spec")
    sdk.sweep(make_cell_spec, grid=grid, out="study")
    with pytest.raises(sdk.HannanError, match="something other than a study"):
        sdk.sweep(make_cell_spec, grid=grid, out="spec")
    with pytest.raises(sdk.HannanError, match="never overwritten"):
        sdk.sweep(spec, out="study")
    with pytest.raises(sdk.HannanError, match="belongs to a study"):
        sdk.sweep("study/sweep.json")


def test_a_cell_is_identified_by_its_code_and_data():
    def fingerprint_source(source):
        exec(source, scope := {"__name__": "__main__"})
        return compute_fingerprint(scope["cell"](1))

    same = ["\n# A comment.\n" + SCRIPT, SCRIPT + "replicas = 7\ndef unused(): pass"]
    assert {fingerprint_source(source) for source in same} == {fingerprint_source(SCRIPT)}
    edits = [("STEP = 1", "STEP = 2"), ("np.full", "np.ones"), ('"c"', '"d"'), ("== 3", "!= 3")]
    assert (
        len(
            {
                fingerprint_source(SCRIPT),
                *(fingerprint_source(SCRIPT.replace(*edit)) for edit in edits),
            }
        )
        == 5
    )

    def generate_games():
        for prize in (1, 2):
            yield np.full((2, 2, 2), prize)
            yield sdk.Mechanism(lambda a, b, prize=prize: [a * prize, b], [sdk.Finite(2)] * 2)
            Path("game.csv").write_text(str(prize))
            yield {"file": "game.csv"}

    assert len({compute_fingerprint({"game": game}) for game in generate_games()}) == 6


@pytest.mark.parametrize(
    "template",
    [
        "def subject(x):\n {docstring}\n x.scale({value})",
        "class subject:\n {docstring}\n step: float = {value}",
        "import dataclasses\n@dataclasses.dataclass\n"
        "class subject:\n {docstring}\n step: float = {value}",
        "def subject():\n class Inner:\n  {docstring}\n  step = abs({value})\n return Inner",
        "def subject(x):\n while x:\n  x -= {value}\n  {docstring}\n return x",
        "import numpy\n@numpy.vectorize\ndef subject(x):\n {docstring}\n return x * {value}",
    ],
    ids=["function", "annotated_class", "dataclass", "local_class", "string_in_loop", "wrapper"],
)
def test_a_fingerprint_ignores_docstrings_and_line_numbers(template):
    def fingerprint_template(prefix="", docstring="", value=0.5):
        source = prefix + template.format(docstring=docstring, value=value)
        exec(source, scope := {"__name__": "__main__"})
        return compute_fingerprint({"subject": scope["subject"]})

    expected = fingerprint_template()
    assert fingerprint_template(prefix="\n\n") == expected
    assert fingerprint_template(docstring="'A docstring.'") == expected
    assert fingerprint_template(value=0.25) != expected


def test_cells_that_do_not_fit_in_memory_together_run_sequentially():
    ended_counts, ended = [], []

    def generate_jobs():
        for memory_fraction in (0.6, 0.6, 0.3, 0.6, 2):
            ended_counts.append(len(ended))
            yield worker_pool.Job(0, "", b"", memory_fraction)
        ended_counts.append(len(ended))

    worker_pool.run_locally(
        bytes, generate_jobs(), lambda job, _: ended.append(job), max_process_count=4
    )
    # A job is taken as soon as the one before it has started.
    assert ended_counts[:4] == [0, 0, 1, 1]
    assert ended_counts[4] >= 2
    assert ended_counts[5] == 4
    small, large = (
        study_cell.prepare_cell(NOISY_SPEC | {"replicas": n})[1] for n in (1000, 100_000)
    )
    assert 0 < small < large < 1


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (None, "needs a grid"),
        ({"sigma": 1}, "sigma must be a list or a dict"),
        ({"sigma": []}, "sigma has no values"),
        ({"mean": [1]}, "own column 'mean'"),
        ({"rule": [Hedge(), Hedge()]}, "label 'Hedge' twice.*in a dict"),
        ({"game": [PAYOFFS]}, "no short label"),
        ({"noise": [1]}, "every cell failed.*unexpected keyword argument 'noise'"),
    ],
)
def test_a_bad_grid_is_explained(grid, message):
    with pytest.raises(sdk.HannanError, match=message):
        sdk.sweep(make_cell_spec, grid=grid)


def test_a_grid_needs_a_function():
    with pytest.raises(sdk.HannanError, match="go with a function"):
        sdk.sweep(NOISY_SPEC, grid={"rounds": [1]})


def test_a_seat_with_a_context_takes_only_agents_that_see():
    def make_cell_spec(rule):
        return {
            "game": make_auction_spec("second")["game"],
            "rounds": 40,
            "players": [{"learner": rule}, {}],
        }

    rules = {"class": TruthfulAgent, "scalar": sdk.PerReplica(TruthfulAgent)}
    regrets = sdk.sweep(make_cell_spec, grid={"rule": rules}).table.query(
        "metric == 'regret' & player == 0"
    )
    np.testing.assert_allclose(regrets["mean"], [0, 0], atol=1e-12)
    with pytest.raises(sdk.HannanError, match="`see`"):
        sdk.sweep(make_cell_spec, grid={"rule": {"blind": Hedge}})
