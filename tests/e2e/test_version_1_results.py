"""Sweeps and tournaments that version 0.1.0 stored resume with the same command.

Each finished directory is that version's result for the unfinished one, without tokens and pages.
"""

import shutil

import pytest

from e2e import tournaments
from e2e.support import ROOT, Results

FIXTURES = ROOT / "tests/fixtures/v1"
STATES = ["finished", "unfinished"]


def copy_fixture(hannan, name):
    shutil.copytree(FIXTURES / name, hannan.directory, dirs_exist_ok=True)
    return Results(hannan.directory / "out")


@pytest.mark.parametrize("state", STATES)
def test_a_stored_sweep_resumes(hannan, state):
    """The unfinished one has three of six cells, and was stopped in a cell with a command."""
    results = copy_fixture(hannan, f"{state}-sweep")
    ledger = results.read_bytes("ledger.jsonl")
    hannan.start("sweep", "sweep.yaml", "--out", "out").expect_success()
    assert (
        results.read_bytes("sweep.csv") == (FIXTURES / "finished-sweep/out/sweep.csv").read_bytes()
    )
    assert results.read_bytes("ledger.jsonl").startswith(ledger)
    assert results.read_bytes("ledger.jsonl").count(b"\n") == 6
    assert b"feedback.noise.gaussian.sigma" in results.read_bytes("report.html")


@pytest.mark.parametrize("state", STATES)
def test_a_stored_tournament_resumes(hannan, state):
    """Remote forfeited match 0 in round 5. The unfinished one was stopped within match 4."""
    results = copy_fixture(hannan, f"{state}-tournament")
    ledger = results.read_bytes("ledger.jsonl")
    (results.path / "leaderboard.csv").write_text("stale\n")
    server = tournaments.start_tournament(hannan, "class.yaml", out=results.path)
    if state == "unfinished":
        token = {"HANNAN_TOKEN": tournaments.wait_for_entrant_tokens(server)["Remote"]}
        hannan.start_agent(server, "--learner", "hedge", env=token).expect_success()
    server.expect_success()

    assert results.read_bytes("ledger.jsonl").startswith(ledger)
    assert tournaments.count_finished_matches(server) == 6
    released = FIXTURES / "finished-tournament/out/matches"
    assert [match.read_bytes() for match in tournaments.list_matches(server)] == [
        (released / f"match-{index}/final.csv").read_bytes() for index in range(6)
    ]
    rows = {row["entrant"]: row for row in results.read_rows("leaderboard.csv")}
    forfeits = {name: int(row["forfeits"]) for name, row in rows.items()}
    assert forfeits == {"Started": 0, "Remote": 1, "ada_hedge": 0}
    assert all(row["rank"] and row["payoff"] for row in rows.values())
    # The baseline met no forfeit, so under any rule for them its score is the mean of its matches.
    payoffs = [
        match.read_summary()["players"][seat]["metrics"]["payoff"]["mean"]
        for match in tournaments.list_matches(server)
        for seat, name in enumerate(tournaments.read_seating(match))
        if name == "ada_hedge"
    ]
    assert float(rows["ada_hedge"]["payoff"]) == pytest.approx(sum(payoffs) / 4)
