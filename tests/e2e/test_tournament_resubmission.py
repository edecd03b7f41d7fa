"""Grades after entrants leave, join late or edit their submissions."""

import itertools
import signal

import pytest

from e2e.rival_model import compute_sampled_standings
from e2e.support import wait_until
from e2e.test_leaderboard_page import read_column
from e2e.test_tournament_submissions import (
    BASELINE_RULES,
    PYTHON_PATH_ENV,
    RULES,
    make_agent_source,
    read_failure_reasons,
    write_submissions,
)
from e2e.tournaments import (
    SHORT_SPEC,
    compute_standings,
    count_finished_matches,
    list_matches,
    make_agent_command,
    read_seating,
    read_standings,
    start_entrant,
    start_tournament,
    write_roster,
)

ROSTER_RULES = {"roster": "roster.csv", "games": [SHORT_SPEC]} | BASELINE_RULES


def format_script(action):
    return f"#!/bin/sh\nexec {make_agent_command(action)}\n"


def compute_round_robin(actions, forfeits=()):
    return compute_standings(
        actions, itertools.permutations(actions, 2), forfeits, rounds=SHORT_SPEC["rounds"]
    )


def list_grade_files(server):
    out = server.results.path
    return [path.name.removeprefix(out.name) for path in out.parent.glob(f"{out.name}.*grades.csv")]


def test_leaving_after_playing_everyone_present_is_no_forfeit(hannan):
    write_roster(hannan, {"Leaves": "", "Away": ""})
    first = start_tournament(hannan, ROSTER_RULES)
    student = start_entrant(hannan, first, "Leaves", 1)
    wait_until(lambda: count_finished_matches(first) == 2, "the matches against the baseline")
    student.kill()
    first.send_signal(signal.SIGINT)
    first.expect_failure("2 of 6 matches", status=130)
    assert list_grade_files(first) == [".provisional-grades.csv"]
    assert "Provisional grades" in first.stdout

    write_roster(hannan, {"Leaves": "", "Away": "false"})  # The timeout then starts at once.
    server = start_tournament(hannan, ROSTER_RULES | {"wait_seconds": 0}, out=first.results.path)
    server.expect_success()
    forfeits = [("Away", 0), ("Away", 1)] * 2
    assert read_standings(server) == compute_round_robin({"Leaves": 1, "House": 6}, forfeits)
    assert list(read_failure_reasons(server)) == ["Away"]
    assert list_grade_files(server) == [".grades.csv"]


def test_a_late_entrant_causes_no_forfeit_for_one_that_has_finished(hannan):
    write_roster(hannan, {"Finished": make_agent_command(1)})
    first = start_tournament(hannan, ROSTER_RULES).expect_success()
    write_roster(hannan, {"Finished": "", "Late": make_agent_command(6)})
    server = start_tournament(
        hannan, ROSTER_RULES | {"wait_seconds": 0}, out=first.results.path
    ).expect_success()
    actions = {"Finished": 1, "House": 6, "Late": 6}
    pairs = [pair for pair in itertools.permutations(actions, 2) if "House" in pair]
    assert read_standings(server) == compute_sampled_standings(
        actions, pairs, rounds=SHORT_SPEC["rounds"]
    )
    assert read_failure_reasons(server) == {}


def test_grades_stop_being_final_when_matches_are_added(hannan):
    write_roster(hannan, {"Ann": make_agent_command(1)})
    first = start_tournament(hannan, ROSTER_RULES).expect_success()
    write_roster(hannan, {"Ann": make_agent_command(1), "Late": ""})
    server = start_tournament(hannan, ROSTER_RULES, out=first.results.path)
    assert server.address
    server.kill()
    assert list_grade_files(server) == [".provisional-grades.csv"]


@pytest.mark.parametrize("edited", ["program", "data", "arguments"])
def test_only_the_matches_of_an_edited_submission_are_played_again(hannan, edited):
    def submit(action):
        if edited == "program":
            write_submissions(hannan, {"ann/run": format_script(action)})
        elif edited == "data":
            write_submissions(hannan, {"ann/run": "#!/bin/sh\n. agents/ann/settings\n"})
            write_submissions(hannan, {"ann/settings": make_agent_command(action)})
        own_command = make_agent_command(action) if edited == "arguments" else "agents/ann/run"
        write_roster(hannan, {"Ann": own_command, "Bo": make_agent_command(2)})

    submit(1)
    first = start_tournament(hannan, ROSTER_RULES).expect_success()
    out = first.results.path
    kept = [
        match.take_snapshot() for match in list_matches(first) if "Ann" not in read_seating(match)
    ]
    submit(5)
    server = start_tournament(hannan, ROSTER_RULES, out=out).expect_success()
    assert read_standings(server) == compute_round_robin({"Ann": 5, "Bo": 2, "House": 6})
    assert "Changed submissions: Ann. Matches to play again: 4" in server.stdout
    assert [
        match.take_snapshot() for match in list_matches(server) if "Ann" not in read_seating(match)
    ] == kept
    assert len(list(out.glob("superseded/match-*/summary.json"))) == 4

    ledger = server.results.read_bytes("ledger.jsonl")
    submit(5)
    write_submissions(hannan, {"ann/__pycache__/part.pyc": "cache", "ann/.DS_Store": ""})
    assert (
        start_tournament(hannan, ROSTER_RULES, out=out)
        .expect_success()
        .results.read_bytes("ledger.jsonl")
        == ledger
    )


def test_a_rival_that_has_left_does_not_forfeit_a_repeated_match(hannan):
    write_roster(hannan, {"Ann": make_agent_command(1), "Bo": make_agent_command(2)})
    out = start_tournament(hannan, ROSTER_RULES).expect_success().results.path
    write_roster(hannan, {"Ann": make_agent_command(5), "Bo": ""})
    server = start_tournament(hannan, ROSTER_RULES | {"wait_seconds": 0}, out=out).expect_success()
    counts = {name: standing[2:] for name, standing in read_standings(server).items()}
    assert counts == {"Ann": (2, 0), "Bo": (2, 0), "House": (4, 0)}


def test_a_submission_edited_during_play_leaves_the_grades_provisional(hannan):
    write_submissions(hannan, {"ann": format_script(1)})
    write_roster(hannan, {"Bo": ""})
    rules = RULES | ROSTER_RULES
    first = start_tournament(hannan, rules)
    wait_until(lambda: count_finished_matches(first) == 2, "Ann's matches against the baseline")
    write_submissions(hannan, {"ann": format_script(5)})
    start_entrant(hannan, first, "Bo", 2)
    first.expect_failure("submissions changed during play: ann", "run the same command")
    assert list_grade_files(first) == [".provisional-grades.csv"]

    server = start_tournament(hannan, rules, out=first.results.path)
    start_entrant(hannan, server, "Bo", 2)
    assert read_standings(server.expect_success()) == compute_round_robin(
        {"ann": 5, "Bo": 2, "House": 6}
    )
    assert list_grade_files(server) == [".grades.csv"]


def test_a_file_that_an_unconfined_entrant_writes_is_no_edit(hannan):
    write_submissions(
        hannan,
        {"ann/run": f"#!/bin/sh\necho started >> starts.txt\nexec {make_agent_command(1)}\n"},
    )
    out = (
        start_tournament(hannan, RULES | BASELINE_RULES, "--unconfined")
        .expect_success()
        .results.path
    )
    assert (
        count_finished_matches(
            start_tournament(
                hannan, RULES | BASELINE_RULES, "--unconfined", out=out
            ).expect_success()
        )
        == 2
    )


def test_a_syntax_error_is_shown_as_a_failure(hannan, browser):
    write_submissions(hannan, {"ann.py": "def act(:\n"})
    first = start_tournament(hannan, RULES | BASELINE_RULES, "--stay", env=PYTHON_PATH_ENV)
    wait_until(lambda: "Results:" in first.stdout, "the end")
    browser.open([word for word in first.stdout.split() if "#token=" in word][1])
    browser.wait_for_text("h1 .tag", "complete")
    states = dict(zip(read_column(browser, "th"), read_column(browser, ".state"), strict=True))
    browser.open("about:blank")
    assert states["ann"] == "failed"


def test_a_fixed_syntax_error_is_played_again(hannan):
    write_submissions(hannan, {"ann.py": "def act(:\n"})
    out = (
        start_tournament(hannan, RULES | BASELINE_RULES, env=PYTHON_PATH_ENV)
        .expect_failure("every submission failed")
        .results.path
    )
    unchanged = start_tournament(
        hannan, RULES | BASELINE_RULES, out=out, env=PYTHON_PATH_ENV
    ).expect_failure("every submission failed")
    assert read_failure_reasons(unchanged)["ann"].startswith("syntax error")
    write_submissions(hannan, {"ann.py": make_agent_source()})
    server = start_tournament(
        hannan, RULES | BASELINE_RULES, out=out, env=PYTHON_PATH_ENV
    ).expect_success()
    assert read_standings(server) == compute_round_robin({"ann": 0, "House": 6})
    assert read_failure_reasons(server) == {}


def test_a_damaged_hash_file_is_refused(hannan):
    write_roster(hannan, {"Ann": make_agent_command(1)})
    out = start_tournament(hannan, ROSTER_RULES).expect_success().results.path
    (out / "submissions.json").write_text("{")
    start_tournament(hannan, ROSTER_RULES, out=out).expect_failure("submissions.json", "delete it")
