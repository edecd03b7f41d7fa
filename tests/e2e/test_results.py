"""The files in a match's results directory."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from e2e.specs import COURNOT, make_feedback, make_spec, make_two_players
from e2e.support import ROOT

STATISTICS = ["mean", "sd", "q05", "q50", "q95"]


def list_public_games():
    data = os.environ.get("HANNAN_TEST_DATA")
    if not data:
        return [pytest.param(None, marks=pytest.mark.skip(reason="HANNAN_TEST_DATA is not set"))]
    paths = sorted(Path(data).resolve().glob("nfg/*.nfg"))
    assert paths, f"HANNAN_TEST_DATA is {data}, which has no nfg/*.nfg"
    return [pytest.param(path, id=path.name) for path in paths]


@pytest.mark.parametrize("path", list_public_games())
def test_every_public_nfg_file_plays_through_run(hannan, path):
    names = re.findall(r'"([^"]*)"', re.search(r"\{([^}]*)\}", path.read_text())[1])
    results = hannan.play_match("run", make_spec({"file": str(path)}))
    summary, final = results.read_summary(), results.read_final()
    assert (summary["status"], summary["rounds_played"]) == ("complete", 100)
    assert len(summary["players"]) == len(names)
    for player in range(len(names)):
        assert np.isfinite([final["payoff", player], final["regret", player]]).all()


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.yaml")), ids=lambda path: path.name)
def test_every_example_plays(hannan, path):
    overrides = ["--set=rounds=50", "--set=sweep=null"]
    if "human: true" in path.read_text():  # test_human_seats.py plays it with a human seat.
        overrides.append("--set=players=[{count: 2}]")
    summary = hannan.play_match("run", path, *overrides).read_summary()
    assert (summary["status"], summary["rounds_played"]) == ("complete", 50)


def test_the_last_statistics_are_numpys_on_the_final_values(hannan):
    results = hannan.play_match(
        "simulate", make_spec(COURNOT, feedback=make_feedback("bandit"), replicas=37)
    )
    summary, final = results.read_summary(), results.read_final()
    last_rows = [row for row in results.read_rows("metrics.csv") if row["round"] == "100"]
    assert {row["metric"] for row in last_rows} >= {"payoff", "regret", "nash_gap", "distance_sq"}
    assert len(last_rows) == len(final)
    for row in last_rows:
        player = int(row["player"]) if row["player"] else None
        x = np.array(final[row["metric"], player])
        expected = pytest.approx([x.mean(), x.std(ddof=1), *np.quantile(x, [0.05, 0.5, 0.95])])
        assert [float(row[name]) for name in STATISTICS] == expected
        owner = summary if player is None else summary["players"][player]
        assert [owner["metrics"][row["metric"]][name] for name in STATISTICS] == expected


def test_metrics_are_recorded_at_log_spaced_rounds_from_first_to_last(hannan):
    rows = hannan.play_match("simulate", make_spec(rounds=54_321)).read_rows("metrics.csv")
    rounds = np.array([int(row["round"]) for row in rows if row["metric"] == "nash_gap"])
    assert list(rows[0]) == ["round", "metric", "player", *STATISTICS]
    assert (rounds[0], rounds[-1]) == (1, 54_321)
    ratios = rounds[1:] / rounds[:-1]
    assert ((ratios > 1) & (ratios <= 2)).all()
    assert len(rounds) < 200


def test_a_results_directory_is_enough_to_reproduce_the_match(hannan):
    game = hannan.write_file("pennies.csv", "1,-1\n-1,1\n")
    first = hannan.play_match(
        "simulate", make_spec({"file": game.name}, players=make_two_players("hedge"))
    )
    game.unlink()
    assert (
        hannan.play_match("simulate", first.path / "spec.yaml").read_bytes() == first.read_bytes()
    )


@pytest.mark.parametrize("command", ["run", "simulate", "serve"])
def test_finished_results_are_never_overwritten(hannan, command):
    directory = hannan.play_match("simulate", make_spec()).path
    before = {path: path.read_bytes() for path in directory.rglob("*.*")}
    listen = ["--listen", "127.0.0.1:0"] if command == "serve" else []
    hannan.start_match(command, make_spec(seed=8), *listen, out=directory).expect_failure(
        str(directory), "--out"
    )
    assert {path: path.read_bytes() for path in directory.rglob("*.*")} == before


def test_without_out_each_match_gets_a_new_directory(hannan):
    path = hannan.write_file("market.yaml", (ROOT / "examples/cournot.yaml").read_text())
    for directory in ("results/market", "results/market-2"):
        assert (
            directory in hannan.start("simulate", path, "--set", "rounds=5").expect_success().stdout
        )
        assert (hannan.directory / directory / "final.csv").exists()
