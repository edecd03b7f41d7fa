"""`hannan sweep` and `hannan merge`."""

import json
import shutil
import signal
import statistics

import pytest

from e2e.support import BINARY, Results, wait_until

SIGMA, STEP = "feedback.noise.gaussian.sigma", "players[0].learner.hedge.step.scale"
BASE_SPEC = {
    "game": "shapley",
    "feedback": {"noise": {"gaussian": {"sigma": 1}}},
    "players": [{"learner": {"hedge": {"step": {"scale": 1, "power": 0.5}}}}, {}],
    "rounds": 20,
    "replicas": 4,
    "seed": 7,
}
GRID_SPEC = BASE_SPEC | {"sweep": {SIGMA: [0.1, 1, 10], STEP: [0.5, 2]}}


def read_column(results, name):
    """A swept field's value in each cell."""
    return list({row["cell"]: row[name] for row in results.read_rows("sweep.csv")}.values())


def read_means(results, metric, player="0"):
    rows = results.read_rows("sweep.csv")
    return [float(r["mean"]) for r in rows if (r["metric"], r["player"]) == (metric, player)]


def read_ledger(results):
    path = results.path / "ledger.jsonl"
    return path.read_text().splitlines() if path.exists() else []


def run_shards(hannan, spec, count):
    return [hannan.play_match("sweep", spec, "--shard", f"{i}/{count}").path for i in range(count)]


def test_uninterrupted_resumed_and_sharded_sweeps_are_the_same(hannan):
    """tests/python/test_sweeps.py adds a Dask cluster."""
    spec = BASE_SPEC | {
        "rounds": 3000,
        "replicas": 32,
        "sweep": {SIGMA: [*range(1, 16)], STEP: [1, 2]},
    }
    expected = hannan.play_match("sweep", spec).read_bytes("sweep.csv")

    out = hannan.directory / "resumed"
    for signal_number in (signal.SIGINT, signal.SIGKILL):
        before = read_ledger(Results(out))
        sweep = hannan.start_match("sweep", spec, "-j1", out=out)
        wait_until(lambda s=sweep, b=before: len(read_ledger(s.results)) > len(b), "a cell")
        sweep.send_signal(signal_number)
        assert sweep.popen.wait() != 0
    before = read_ledger(sweep.results)
    assert 2 <= len(before) < 30
    with (out / "ledger.jsonl").open("a") as file:
        file.write('{"job": 29, "ro')
    resumed = hannan.start_match("sweep", spec, out=out).expect_success()
    assert f"skipped {len(before)}\n" in resumed.stdout
    assert len(read_ledger(resumed.results)) == 30
    assert resumed.results.read_bytes("sweep.csv") == expected

    hannan.start(
        "merge", *reversed(run_shards(hannan, spec, 4)), "--out", "merged"
    ).expect_success()
    assert (hannan.directory / "merged/sweep.csv").read_bytes() == expected


def test_a_cell_equals_a_simulation_with_the_same_settings(hannan):
    swept, kept = (
        hannan.play_match("sweep", GRID_SPEC),
        hannan.play_match("sweep", GRID_SPEC, "--keep"),
    )
    assert read_column(swept, SIGMA) == ["0.1", "0.1", "1", "1", "10", "10"]
    assert read_column(swept, STEP) == ["0.5", "2"] * 3
    # The last override is a sweep's default.
    overrides = [
        f"{SIGMA}=10",
        f"{STEP}=0.5",
        "metrics=[standard]",
    ]
    standalone = hannan.play_match(
        "simulate", BASE_SPEC, *(f"--set={override}" for override in overrides)
    )
    final = standalone.read_final()
    rows = [row for row in swept.read_rows("sweep.csv") if row["cell"] == "4"]
    assert {"regret", "payoff", "nash_gap"} <= {row["metric"] for row in rows}
    for row in rows:
        values = final[row["metric"], int(row["player"]) if row["player"] else None]
        assert float(row["mean"]) == pytest.approx(statistics.mean(values), abs=1e-12)
        assert float(row["q50"]) == pytest.approx(statistics.median(values), abs=1e-12)
    assert not (swept.path / "cells").exists()
    assert kept.read_bytes("cells/4/final.csv") == standalone.read_bytes()
    assert kept.read_bytes("sweep.csv") == swept.read_bytes("sweep.csv")


@pytest.mark.parametrize(
    ("path", "values", "expected"),
    [
        (SIGMA, {"from": 0.1, "to": 0.5, "count": 5}, "0.1 0.2 0.3 0.4 0.5"),
        (SIGMA, {"from": 100, "to": 0.01, "count": 5, "log": True}, "100 10 1 0.1 0.01"),
        ("rounds", {"from": 10, "to": 1000, "count": 3, "log": True}, "10 100 1000"),
    ],
)
def test_a_range_includes_both_ends(hannan, path, values, expected):
    results = hannan.play_match("sweep", BASE_SPEC | {"sweep": {path: values}})
    assert read_column(results, path) == expected.split()


def test_learners_can_be_swept(hannan):
    learners = ["regret_matching_plus", {"hedge": {"step": {"scale": 3}}}]
    results = hannan.play_match("sweep", BASE_SPEC | {"sweep": {"players[0].learner": learners}})
    plain, nested = read_column(results, "players[0].learner")
    assert (plain, "hedge" in nested) == (learners[0], True)
    for learner, mean in zip(learners, read_means(results, "regret"), strict=True):
        standalone = hannan.play_match(
            "simulate", BASE_SPEC | {"players": [{"learner": learner}, {}]}
        )
        assert mean == pytest.approx(statistics.mean(standalone.read_final()["regret", 0]))


def test_swept_game_files_are_embedded_in_the_plan(hannan):
    files = [
        hannan.write_file(f"{payoff}.nfg", 'NFG 1 R "" {"a" "b"} {2 2}\n' + f"{payoff} 0 " * 4)
        for payoff in (3, 5)
    ]
    spec = BASE_SPEC | {"game": {"file": "3.nfg"}, "sweep": {"game.file": ["3.nfg", "5.nfg"]}}
    planned = hannan.play_match("sweep", spec, "--plan")
    assert not (planned.path / "sweep.csv").exists()
    for file in files:
        file.unlink()
    assert read_means(hannan.play_match("sweep", planned.path / "sweep.json"), "payoff") == [3, 5]


def test_failed_cells_are_listed_and_lose_no_others(hannan):
    spec = BASE_SPEC | {"sweep": {SIGMA: [1, -1, 2]}}
    sweep = hannan.start_match("sweep", spec).expect_failure(
        "1 cell failed", "cell 1 (-1)", "failed.csv"
    )
    assert read_column(sweep.results, SIGMA) == ["1", "2"]
    (failure,) = sweep.results.read_rows("failed.csv")
    assert (failure["cell"], failure[SIGMA], "sigma" in failure["error"]) == ("1", "-1", True)


def test_cells_with_a_command_are_played_and_retried(hannan):
    players = [{"command": ["sh", "agent.sh"]}, {}]
    spec = BASE_SPEC | {"players": players, "sweep": {SIGMA: [1, 2]}}
    hannan.write_file("agent.sh", "exit 3")
    sweep = hannan.start_match("sweep", spec).expect_failure("2 cells failed")
    hannan.write_file("agent.sh", f"exec '{BINARY}' agent --quiet")
    results = hannan.play_match("sweep", spec, out=sweep.results.path)
    assert not (results.path / "failed.csv").exists()
    simulated = hannan.play_match("sweep", spec | {"players": [{}, {}]})
    assert results.read_bytes("sweep.csv") == simulated.read_bytes("sweep.csv")


def test_merge_names_the_shard_that_it_refuses(hannan):
    first, second, third = run_shards(hannan, GRID_SPEC, 3)
    foreign = hannan.play_match("sweep", GRID_SPEC | {"seed": 8}, "--shard=2/3").path
    half = hannan.play_match("sweep", GRID_SPEC, "--shard=1/2").path
    copy = shutil.copytree(third, hannan.directory / "copy")
    truncated = shutil.copytree(third, hannan.directory / "cut")
    (truncated / "ledger.jsonl").write_text(read_ledger(Results(truncated))[0] + "\n")
    for other_shards, *phrases in [
        ([], "missing: shard 2/3"),
        ([third, copy], f"{third} and {copy} are both shard 2/3"),
        ([foreign], f"{foreign} belongs to a different sweep"),
        ([half], f"{half} is shard 1/2"),
        ([truncated], str(truncated), "2/3, is unfinished"),
        (["nowhere"], "nowhere is not a sweep directory"),
    ]:
        hannan.start("merge", first, second, *other_shards, "--out", "merged").expect_failure(
            *phrases
        )
        assert not (hannan.directory / "merged").exists()


def test_a_directory_keeps_its_sweep_and_its_drawn_seed(hannan):
    unseeded = {name: value for name, value in GRID_SPEC.items() if name != "seed"}
    results = hannan.play_match("sweep", unseeded)
    assert (
        "skipped 6"
        in hannan.start_match("sweep", unseeded, out=results.path).expect_success().stdout
    )
    before = results.take_snapshot()
    hannan.start_match("sweep", GRID_SPEC, out=results.path).expect_failure("never overwritten")
    assert results.take_snapshot() == before
    hannan.start_match("sweep", unseeded, "--shard=0/2").expect_failure("set `seed`")
    assert "seed" in json.loads(results.read_bytes("sweep.json"))["spec_yaml"]


@pytest.mark.parametrize(
    ("axes", "options", "phrases"),
    [
        ({"feedback.noise.gausian.sigma": [1]}, [], ["gausian", "gaussian", ".yaml:"]),
        ({"rounds": ["many"]}, [], ["sweep.rounds", "many"]),
        ({"rounds": []}, [], ["sweep.rounds", "at least one value"]),
        ({SIGMA: {"from": 0, "to": 1, "count": 3, "log": True}}, [], ["positive ends"]),
        ({"rounds": [1]}, ["--shard=2/2"], ["from 0 to N - 1"]),
    ],
)
def test_a_bad_sweep_is_refused_before_any_cell(hannan, axes, options, phrases):
    sweep = hannan.start_match("sweep", BASE_SPEC | {"sweep": axes}, *options).expect_failure(
        *phrases
    )
    assert not sweep.results.path.exists()
