"""Stopping and resuming: SIGTERM, a full disk, catching up, and ownership of the directory."""

import signal

import pytest

from e2e.specs import make_feedback, make_spec
from e2e.support import SANITIZED, wait_until

ONE_HOSTED_SEAT_SPEC = make_spec(
    feedback=make_feedback("vector", "gaussian"), players=[{}, {"hosted": True}]
)


def play_rounds(stream, round_numbers):
    feedbacks = []
    for round_number in round_numbers:
        stream.send_action(round_number, indices=[round_number % 2, 0, 1])
        feedbacks.append(stream.receive("feedback"))
    return feedbacks


def play_and_terminate(hannan, connect, match):
    """Plays five rounds, then sends SIGTERM. Returns the results and the feedback."""
    server = hannan.serve(match)
    stream = connect(server.address)
    stream.join()
    feedbacks = play_rounds(stream, range(1, 6))
    server.send_signal(signal.SIGTERM)
    end = stream.receive_end()
    assert (end.outcome, end.rounds_played) == (end.OUTCOME_STOPPED, 5)
    return server.expect_failure("To resume", status=143).results, feedbacks


@pytest.mark.parametrize(("observed", "first_round"), [(0, 1), (3, 4), (4, 5), (9, 1)])
def test_an_agent_catches_up_from_its_own_actions_and_feedback(
    hannan, connect, observed, first_round
):
    results, feedbacks = play_and_terminate(hannan, connect, ONE_HOSTED_SEAT_SPEC)
    stream = connect(hannan.serve(ONE_HOSTED_SEAT_SPEC, out=results.path).address)
    seat = stream.join(observed=observed)
    assert (seat.catching_up, seat.next_round) == (True, first_round)
    for round_number in range(first_round, 6):
        recap = stream.receive("recap")
        assert (recap.action.indices, recap.feedback) == (
            [round_number % 2, 0, 1],
            feedbacks[round_number - 1],
        )
    assert stream.receive("resume").round == 6
    assert play_rounds(stream, [6])[0].round == 6


def test_a_spec_without_a_seed_resumes_with_the_one_that_was_drawn(hannan, connect):
    match = {key: value for key, value in ONE_HOSTED_SEAT_SPEC.items() if key != "seed"}
    results, _ = play_and_terminate(hannan, connect, match)
    seed = results.read_summary()["seed"]
    assert hannan.play_match("run", match, out=results.path).read_summary()["seed"] == seed
    hannan.start("replay", results.path).expect_success()


@pytest.mark.parametrize("command", ["run", "serve"])
def test_a_different_spec_is_refused_and_the_directory_is_unchanged(hannan, connect, command):
    results, _ = play_and_terminate(hannan, connect, ONE_HOSTED_SEAT_SPEC)
    before = results.take_snapshot()
    listen = ["--listen", "127.0.0.1:0"] if command == "serve" else []
    for field in "seed", "rounds", "replicas":
        other = hannan.start_match(
            command, ONE_HOSTED_SEAT_SPEC | {field: 50}, *listen, out=results.path
        )
        other.expect_failure("different spec", field)
    assert results.take_snapshot() == before


def test_a_game_file_that_changed_is_refused(hannan, connect):
    match = ONE_HOSTED_SEAT_SPEC | {
        "game": {"file": hannan.write_file("game.csv", "1,-1\n-1,1\n").name}
    }
    results, _ = play_and_terminate(hannan, connect, match)
    before = results.take_snapshot()
    hannan.write_file("game.csv", "2,-1\n-1,1\n")
    hannan.serve(match, out=results.path).expect_failure("different spec", "game.csv")
    assert results.take_snapshot() == before


def test_a_second_server_on_a_directory_is_refused(hannan):
    first = hannan.serve(ONE_HOSTED_SEAT_SPEC)
    assert first.address
    directory, before = first.results.path, first.results.take_snapshot()
    hannan.serve(ONE_HOSTED_SEAT_SPEC, out=directory).expect_failure(
        str(directory), "another Hannan process"
    )
    hannan.start_match("run", ONE_HOSTED_SEAT_SPEC, out=directory).expect_failure(
        str(directory), "another Hannan process"
    )
    assert first.results.take_snapshot() == before
    hannan.start_agent(first)
    assert (
        first.expect_success().results.read_bytes()
        == hannan.play_match("simulate", ONE_HOSTED_SEAT_SPEC).read_bytes()
    )


@pytest.mark.parametrize(
    ("file", "fields"),
    [
        ("journal.bin", {"rounds": 1000, "replicas": 400, "metrics": ["standard"]}),
        ("samples.csv|metrics.csv", {"rounds": 2000, "record_every": 2}),
    ],
    ids=["journal", "metrics"],
)
def test_a_full_disk_stops_the_match_resumable(hannan, file, fields):
    match = ONE_HOSTED_SEAT_SPEC | fields
    failed = hannan.start_match("run", match, prefix=["prlimit", "--fsize=300000"])
    failed.expect_failure("cannot write", "To resume")
    assert any(name in failed.stderr for name in file.split("|"))
    assert failed.results.read_summary()["status"] == "incomplete"
    resumed = hannan.start_match("run", match, out=failed.results.path).expect_success()
    assert "Resuming after round" in resumed.stdout
    assert resumed.results.read_bytes() == hannan.play_match("simulate", match).read_bytes()


def test_a_journal_that_cannot_fit_is_refused_before_play(hannan):
    oversized_spec = make_spec(rounds=2_000_000_000, replicas=100_000)
    hannan.serve(oversized_spec).expect_failure("the journal would take", "journal: false")


@pytest.mark.parametrize(
    "signal_number", [signal.SIGTERM, signal.SIGKILL], ids=["SIGTERM", "SIGKILL"]
)
def test_a_restarted_server_resumes_all_but_cancelled_matches(
    hannan, connect_operator, connect, signal_number
):
    server = hannan.serve_many()
    operator = connect_operator(server)
    token = operator.create(ONE_HOSTED_SEAT_SPEC, "kept").seat_tokens[0]
    operator.create(ONE_HOSTED_SEAT_SPEC, "dropped")
    operator.call("Cancel", name="dropped")
    operator.create(make_spec(rounds=10**9, players=[{"count": 2, "hosted": True}]), "hosted")
    stream = connect(server.address)
    stream.join(token=token)
    feedbacks = play_rounds(stream, [1, 2])
    hannan.serve_many(out=server.results.path).expect_failure("another Hannan process")
    server.send_signal(signal_number)
    assert server.popen.wait(60) == (0 if signal_number == signal.SIGTERM else -signal_number)

    operator = connect_operator(server := hannan.serve_many(out=server.results.path))
    assert "cancelled" in operator.get_status("dropped").reason
    wait_until(lambda: operator.get_status("hosted").rounds_played > 0, "the hosted match to play")
    stream = connect(server.address)
    stream.join(token=token, observed=0)
    assert [stream.receive("recap").feedback for _ in feedbacks] == feedbacks
    assert stream.receive("resume").round == 3
    play_rounds(stream, range(3, 101))
    hannan.start("replay", operator.wait_for_results("kept").path).expect_success()


def test_a_run_with_every_seat_hosted_resumes_without_a_journal(hannan):
    rounds = 2_000 if SANITIZED else 30_000  # Long enough to be killed midway.
    match = make_spec(feedback=make_feedback("bandit", "gaussian"), rounds=rounds, replicas=500)
    killed = hannan.start_match("run", match, "--hosted")
    killed.results.wait_for_round(20)
    assert killed.list_descendants() == []
    killed.kill()
    assert killed.results.read_summary()["status"] == "incomplete"
    results = hannan.play_match("run", match, "--hosted", out=killed.results.path)
    assert not (results.path / "journal.bin").exists()
    assert results.read_bytes() == hannan.play_match("simulate", match).read_bytes()
    hannan.start("replay", results.path).expect_success()
