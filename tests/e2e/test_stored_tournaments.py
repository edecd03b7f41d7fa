"""Tournaments that version 0.2.0 stored, in format version 2, open and resume.

The finished directory is what that version made of the unfinished one. Tokens are left out.
"""

import shutil

import pytest

from e2e import tournaments
from e2e.support import ROOT, Results

FIXTURES = ROOT / "tests/fixtures/v2"


@pytest.mark.parametrize("state", ["finished", "unfinished"])
def test_a_stored_tournament_resumes_with_the_same_scores(hannan, state):
    """The unfinished one has two of six results, and was stopped in round 5 of match 0."""
    shutil.copytree(FIXTURES / f"{state}-tournament", hannan.directory, dirs_exist_ok=True)
    results = Results(hannan.directory / "out")
    ledger = results.read_bytes("ledger.jsonl")
    (results.path / "leaderboard.csv").unlink()
    server = tournaments.start_tournament(hannan, "class.yaml", out=results.path)
    if state == "unfinished":
        token = {"HANNAN_TOKEN": tournaments.wait_for_entrant_tokens(server)["Remote"]}
        hannan.start_agent(
            server, "--learner", "{constant: {action: 0}}", env=token
        ).expect_success()
    server.expect_success()

    assert results.read_bytes("ledger.jsonl").startswith(ledger)
    assert tournaments.count_finished_matches(server) == 6
    released = Results(FIXTURES / "finished-tournament/out")
    assert [match.read_bytes() for match in tournaments.list_matches(server)] == [
        released.read_bytes(f"matches/match-{index}/final.csv") for index in range(6)
    ]
    assert results.read_bytes("head_to_head.csv") == released.read_bytes("head_to_head.csv")
    rows = zip(
        results.read_rows("leaderboard.csv"), released.read_rows("leaderboard.csv"), strict=True
    )
    for row, released_row in rows:
        for key in ("rank", "entrant", "payoff", "regret", "matches", "forfeits"):
            assert row[key] == released_row[key]
        assert float(row["payoff_low"]) == pytest.approx(float(released_row["payoff_low"]))
    assert [path.name for path in hannan.directory.glob("*grades.csv")] == ["out.grades.csv"]
