"""A sweep or tournament of version 1 resumes with a payoff table that would now be refused."""

import json

import pytest

from e2e.support import BINARY
from e2e.tournaments import read_standings, start_tournament

GAME = {"normal_form": {"payoffs": [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]}}
# STORED_SWEEP and STORED_TOURNAMENT are as the first release wrote them.
STORED_SWEEP = {
    "version": 1,
    "spec_yaml": "game:\n  normal_form: {payoffs: [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]}\n"
    "seed: 1\nmetrics: [standard]\n",
    "axes": [{"path": "rounds", "values": ["5", "6"]}],
}
STORED_TOURNAMENT = """\
version: 1
roster: "roster.csv"
games:
  - game: {normal_form: {payoffs: [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]}}
    rounds: 5
deadlines:
  on_fault: random
  round_seconds: 2
  forfeit_after: 3
  join_seconds: 2
  match_seconds: 300
seed: 1
# entrant: One
# entrant: Two
"""


@pytest.mark.parametrize("source", ["sweep.yaml", "sweep.json"])
def test_a_sweep_resumes(hannan, source):
    spec = {"game": GAME, "seed": 1, "sweep": {"rounds": [5, 6]}}
    hannan.write_file("sweep.yaml", json.dumps(spec))
    hannan.write_file("sweep.json", json.dumps(STORED_SWEEP))
    hannan.start("sweep", "sweep.json", "--out", "old", "--plan").expect_success()
    results = hannan.play_match("sweep", source, out=hannan.directory / "old")
    assert {row["rounds"] for row in results.read_rows("sweep.csv")} == {"5", "6"}
    hannan.start_match("sweep", spec).expect_failure("table of pairs")


def test_a_tournament_resumes(hannan):
    agent = f"'{BINARY}' agent"
    hannan.write_file("roster.csv", f"Name,First name,command\nOne,A,{agent}\nTwo,B,{agent}\n")
    (hannan.directory / "old").mkdir()
    hannan.write_file("old/tournament.yaml", STORED_TOURNAMENT)
    rules = {"roster": "roster.csv", "seed": 1, "games": [{"game": GAME, "rounds": 5}]}
    server = start_tournament(hannan, rules, out=hannan.directory / "old").expect_success()
    assert set(read_standings(server)) == {"One", "Two"}
    start_tournament(hannan, rules).expect_failure("table of pairs")
