"""The journal's format, `hannan replay`, and the handling of corrupt journals."""

import csv
import json
import re
import shutil
import struct
import zlib

import pytest

from e2e.specs import COURNOT, DILEMMA, TWO_BY_THREE, make_feedback, make_spec
from e2e.support import ROOT, Results

HEADER = b"HANNANJ\n" + struct.pack("<I", 1)


@pytest.fixture
def copy_fixture(hannan):
    """Returns a function that copies a results directory from tests/fixtures/v1."""
    return lambda name: Results(
        shutil.copytree(ROOT / "tests/fixtures/v1" / name, hannan.directory / name)
    )


def read_records(journal):
    """Yields each record's body, parsed by the format in docs/results.md."""
    assert journal.startswith(HEADER)
    offset = len(HEADER)
    while offset < len(journal):
        length, length_crc, body_crc = struct.unpack_from("<III", journal, offset)
        body = journal[offset + 12 : offset + 12 + length]
        assert (zlib.crc32(journal[offset : offset + 4]), zlib.crc32(body)) == (
            length_crc,
            body_crc,
        )
        yield body
        offset += 12 + length


def frame_record(body):
    length = struct.pack("<I", len(body))
    return length + struct.pack("<II", zlib.crc32(length), zlib.crc32(body)) + body


def rewrite_file(results, name, change):
    (results.path / name).write_bytes(change(results.read_bytes(name)))


def resume_match(hannan, results):
    return hannan.start_match("run", results.path / "spec.yaml", out=results.path)


def test_a_stored_finished_match_still_replays_and_reports(hannan, copy_fixture):
    results = copy_fixture("finished")
    before = results.take_snapshot()
    assert "final.csv agree" in hannan.start("replay", results.path).expect_success().stdout
    assert results.take_snapshot() == before
    hannan.start("report", results.path, "--out", "page.html").expect_success()
    assert results.read_summary()["game"] in (hannan.directory / "page.html").read_text()


def test_a_stored_unfinished_match_still_replays_reports_and_resumes(hannan, copy_fixture):
    results = copy_fixture("unfinished")
    assert (
        "Replayed 12 rounds of an unfinished match"
        in hannan.start("replay", results.path).expect_success().stdout
    )
    hannan.start("report", results.path, "--out", "page.html").expect_success()
    assert "Resuming after round 12" in resume_match(hannan, results).expect_success().stdout
    assert results.read_bytes() == copy_fixture("finished").read_bytes()


def test_the_journal_and_the_csv_hold_what_an_agent_did_and_saw(hannan, connect, protocol):
    noisy = make_feedback("vector", "gaussian")
    players = [{}, {"hosted": True}]
    server = hannan.serve(
        make_spec(TWO_BY_THREE, rounds=5, replicas=2, feedback=noisy, players=players)
    )
    stream = connect(server.address)
    stream.join(name="scribe")
    actions, feedback_values = {t: [t % 2, t // 3] for t in range(1, 6)}, {}
    for t, indices in actions.items():
        stream.send_action(t, indices=indices)
        feedback_values[t] = stream.receive("feedback").values
    results = server.expect_success().results

    parse = protocol.get_message_class("JournalRecord").FromString
    joined, *rounds = map(parse, read_records(results.read_bytes("journal.bin")))
    assert [(i.kind, i.seat, i.detail) for i in joined.incidents] == [("joined", 0, "scribe")]
    assert {r.round: [move.indices for move in r.moves] for r in rounds} == {
        t: [indices] for t, indices in actions.items()
    }

    hannan.start("replay", results.path, "--csv", "rounds.csv").expect_success()
    with (hannan.directory / "rounds.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["round", "replica", "player", "quantity", "component", "value"]
    table = {(int(t), int(r), int(i), q, int(k)): float(v) for t, r, i, q, k, v in rows}
    assert len(table) == len(rows) == 5 * 2 * ((2 + 2) + (2 + 3))
    for t in actions:
        for r in (0, 1):
            row, column = (int(table[t, r, i, "action", 0]) for i in (0, 1))
            assert row == actions[t][r]
            assert [table[t, r, 0, "feedback", k] for k in (0, 1)] == feedback_values[t][r::2]
            for i, payoffs in enumerate(TWO_BY_THREE["normal_form"]["payoffs"]):
                assert table[t, r, i, "payoff", 0] == payoffs[row][column]
    hannan.start("replay", results.path, "--csv", "rounds.csv").expect_failure("never overwritten")


@pytest.mark.parametrize("game", [DILEMMA, COURNOT], ids=["finite", "continuous"])
def test_the_size_is_estimated_before_play(hannan, game):
    match = hannan.start_match("run", make_spec(game, rounds=300, replicas=100)).expect_success()
    number, unit = re.search(r"journal will take about ([\d.]+) (\w)", match.stdout).groups()
    estimate = float(number) * 1000 ** ("KM".index(unit.upper()) + 1)
    assert estimate == pytest.approx(len(match.results.read_bytes("journal.bin")), rel=0.1)


def test_metrics_added_afterwards_are_those_of_a_match_that_had_them(hannan):
    results = hannan.play_match("run", make_spec(metrics=["standard"]))
    arguments = ("replay", results.path, "--metrics", "swap_regret,welfare")
    hannan.start(*arguments).expect_failure("--out")
    hannan.start(*arguments, "--out", "more").expect_success()
    expected = hannan.play_match("simulate", make_spec(metrics=["swap_regret", "welfare"]))
    assert ("swap_regret", 0) in expected.read_final()
    assert Results(hannan.directory / "more").read_bytes() == expected.read_bytes()
    hannan.start("replay", "more").expect_success()


@pytest.mark.parametrize("name", ["final.csv", "metrics.csv"])
@pytest.mark.parametrize(
    "change",
    [lambda text: text[:-1] + b"1\n", lambda text: text[: text.rindex(b"\n", 0, -1) + 1]],
    ids=["digit", "row"],
)
def test_replay_names_the_line_of_a_result_that_was_edited(hannan, copy_fixture, name, change):
    results = copy_fixture("finished")
    last_line = results.read_bytes(name).count(b"\n")
    rewrite_file(results, name, change)
    hannan.start("replay", results.path).expect_failure(f"{name}:{last_line}:")


def test_replay_detects_an_edited_summary(hannan, copy_fixture):
    results = copy_fixture("finished")
    summary = results.read_summary()
    summary["players"][0]["metrics"]["regret"]["mean"] = 0
    (results.path / "summary.json").write_text(json.dumps(summary))
    hannan.start("replay", results.path).expect_failure("summary.json")


def test_replay_detects_a_forged_action_with_valid_checksums(hannan, copy_fixture, protocol):
    results = copy_fixture("finished")
    parse = protocol.get_message_class("JournalRecord").FromString
    records = [parse(body) for body in read_records(results.read_bytes("journal.bin"))]
    next(record for record in records if record.round == 20).moves[0].indices[0] ^= 1
    forged = HEADER + b"".join(frame_record(record.SerializeToString()) for record in records)
    rewrite_file(results, "journal.bin", lambda _: forged)
    hannan.start("replay", results.path).expect_failure("metrics.csv:", "but the replay gives '20,")


def test_replay_detects_a_journal_that_lacks_rounds(hannan, copy_fixture):
    results = copy_fixture("finished")
    rewrite_file(results, "journal.bin", lambda journal: journal[:-1])
    hannan.start("replay", results.path).expect_failure("ends after round 29")


@pytest.mark.parametrize(
    "truncate",
    [lambda j: j[:-3], lambda j: j + b"\x07\0\0", lambda j: j[:-5] + bytes(4096), lambda j: j[:5]],
    ids=["body", "frame", "zeros", "header"],
)
def test_a_torn_last_record_is_dropped(hannan, copy_fixture, truncate):
    results = copy_fixture("unfinished")
    rewrite_file(results, "journal.bin", truncate)
    assert (
        resume_match(hannan, results).expect_success().results.read_bytes()
        == copy_fixture("finished").read_bytes()
    )
    hannan.start("replay", results.path).expect_success()


@pytest.mark.parametrize("offset", [0, 4, 8, 13], ids=["length", "its_crc", "body_crc", "body"])
def test_corruption_before_the_last_record_is_reported_with_a_working_fix(
    hannan, copy_fixture, offset
):
    results = copy_fixture("unfinished")
    journal = bytearray(results.read_bytes("journal.bin"))
    valid_size = len(HEADER) + sum(12 + len(body) for body in list(read_records(journal))[:6])
    journal[valid_size + offset] ^= 0x10
    rewrite_file(results, "journal.bin", lambda _: journal)
    before = results.take_snapshot()
    for process in hannan.start("replay", results.path), resume_match(hannan, results):
        process.expect_failure(
            f"journal.bin is damaged after byte {valid_size}", f"truncate -s {valid_size}"
        )
    assert results.take_snapshot() == before
    rewrite_file(results, "journal.bin", lambda _: journal[:valid_size])
    assert (
        resume_match(hannan, results).expect_success().results.read_bytes()
        == copy_fixture("finished").read_bytes()
    )


def test_a_journal_of_a_later_version_is_refused(hannan, copy_fixture):
    results = copy_fixture("unfinished")
    rewrite_file(results, "journal.bin", lambda journal: journal[:8] + b"\2" + journal[9:])
    resume_match(hannan, results).expect_failure("version 2", "upgrade")


def test_without_a_journal_there_is_no_replay(hannan):
    results = hannan.play_match("run", make_spec(journal=False))
    assert not (results.path / "journal.bin").exists()
    hannan.start("replay", results.path).expect_failure("journal: false")
