"""Matches and a sweep that release 0.2.0 stored, some of them under one of its faults."""

import json
import shutil

import pytest

from e2e.support import ROOT, Results

FIXTURES = ROOT / "tests/fixtures/v2"
MATCHES = sorted(path.name for path in (FIXTURES / "matches").iterdir())


def copy_match(hannan, name):
    return Results(shutil.copytree(FIXTURES / "matches" / name, hannan.directory / name))


def make_unfinished(results):
    """Leaves the directory as a kill in the middle of the match would."""
    summary = results.read_summary() | {
        "status": "incomplete",
        "rounds_played": 0,
        "file_bytes": {},
    }
    (results.path / "summary.json").write_text(json.dumps(summary))
    (results.path / "final.csv").unlink()
    journal = results.read_bytes("journal.bin")
    (results.path / "journal.bin").write_bytes(journal[: len(journal) // 2])


def recompute_results(hannan, stored, fault):
    """Returns the new results, having checked that `replay` names the fault."""
    before = stored.take_snapshot()
    hannan.start("replay", stored.path).expect_failure("come from a fault", fault, "--out NEW")
    replay = hannan.start("replay", stored.path, "--out", "new").expect_success()
    assert "was recomputed" in replay.stdout
    assert fault in replay.stdout
    assert stored.take_snapshot() == before
    assert "fault" not in hannan.start("replay", "new").expect_success().stdout
    return Results(hannan.directory / "new")


@pytest.mark.parametrize("name", MATCHES)
def test_every_stored_match_has_a_report(hannan, name):
    stored = copy_match(hannan, name)
    assert stored.read_summary()["version"] == 2
    hannan.start("report", stored.path, "--out", "page.html").expect_success()
    assert '"rounds_played":12' in (hannan.directory / "page.html").read_text()


@pytest.mark.parametrize("name", ["finished", "states-auction"])
def test_a_match_without_a_fault_is_verified(hannan, name):
    """The second lacks the series `bid[k]` and `bid_error`."""
    output = hannan.start("replay", copy_match(hannan, name).path).expect_success().stdout
    assert "and final.csv agree" in output
    assert "fault" not in output


def test_an_unfinished_match_resumes_to_the_stored_result(hannan):
    stored = copy_match(hannan, "finished")
    expected = stored.read_bytes(), stored.read_bytes("state/0.npy")
    make_unfinished(stored)
    resumed = hannan.start_match("run", stored.path / "spec.yaml", out=stored.path).expect_success()
    assert "Resuming after round" in resumed.stdout
    assert (stored.read_bytes(), stored.read_bytes("state/0.npy")) == expected


def test_payoffs_from_misaligned_labels_are_recomputed(hannan):
    stored = copy_match(hannan, "label-order")
    assert stored.read_final()["payoff", 1] == [1, 1]
    assert recompute_results(hannan, stored, "action labels").read_final()["payoff", 1] == [3, 3]


def test_a_distance_that_ignored_the_target_is_recomputed(hannan):
    stored = copy_match(hannan, "target")
    assert stored.read_final()["distance_sq", None] == [4, 4]
    assert recompute_results(hannan, stored, "`target`").read_final()["distance_sq", None] == [0, 0]


def test_a_journal_of_a_faulty_learner_is_played_again(hannan):
    stored = copy_match(hannan, "grim-trigger")
    recomputed = recompute_results(hannan, stored, "grim_trigger")
    assert (
        recomputed.read_bytes()
        == hannan.play_match("simulate", stored.path / "spec.yaml").read_bytes()
    )


def test_a_fault_outside_the_metrics_is_named(hannan):
    output = (
        hannan.start("replay", copy_match(hannan, "unused-feedback").path).expect_success().stdout
    )
    assert "and final.csv agree" in output
    assert "applied to no seat" in output


def test_a_faulty_match_with_an_outside_agent_is_not_recomputed(hannan):
    stored = copy_match(hannan, "outside-agent")
    hannan.start("replay", stored.path, "--out", "new").expect_failure(
        "frozen", "play the match again"
    )
    assert not (hannan.directory / "new").exists()


def test_a_faulty_match_is_not_resumed(hannan):
    stored = copy_match(hannan, "grim-trigger")
    make_unfinished(stored)
    before = stored.take_snapshot()
    hannan.start_match("run", stored.path / "spec.yaml", out=stored.path).expect_failure(
        "cannot be continued"
    )
    assert stored.take_snapshot() == before


@pytest.mark.parametrize("finished_cell_count", [1, 2])
def test_a_stored_sweep_opens_and_adds_no_cell_that_a_fault_concerns(hannan, finished_cell_count):
    """Only the second cell has a frozen seat."""
    shutil.copytree(FIXTURES / "sweep", hannan.directory, dirs_exist_ok=True)
    stored = Results(hannan.directory / "out")
    table = stored.read_bytes("sweep.csv")
    records = stored.read_bytes("ledger.jsonl").splitlines(keepends=True)[:finished_cell_count]
    (stored.path / "ledger.jsonl").write_bytes(b"".join(records))
    sweep = hannan.start("sweep", "sweep.yaml", "--out", "out")
    if finished_cell_count == 1:
        sweep.expect_failure("cell 1", "cannot be continued")
    else:
        sweep.expect_success()
        assert stored.read_bytes("sweep.csv") == table
        assert "cell 1, may come from a fault" in sweep.stderr
        assert b"frozen memory-one strategy" in stored.read_bytes("report.html")
