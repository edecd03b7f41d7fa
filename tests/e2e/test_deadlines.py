"""How the server handles a seat that misses a deadline or disconnects."""

import time

import grpc
import pytest

from e2e.specs import COURNOT, KELLY, MIXED, TWO_BY_THREE, make_spec, make_two_players
from e2e.support import SANITIZED, TIMEOUT_SECONDS, expect_rpc_error, wait_until

DEADLINE_SECONDS = 3 if SANITIZED else 1  # A deadline that a responsive agent always meets.


@pytest.fixture
def serve_and_join(hannan, connect):
    """Serves a match against a hosted seat, and returns the server and seat 0's stream."""

    def start_and_join(deadlines, game=TWO_BY_THREE, **fields):
        players = [{}, {"hosted": True}]
        server = hannan.serve(make_spec(game, deadlines=deadlines, players=players, **fields))
        stream = connect(server.address)
        stream.join()
        return server, stream

    return start_and_join


def test_by_default_the_server_waits_for_a_missing_seat_and_logs_it(serve_and_join):
    server, stream = serve_and_join({})
    (waiting,) = wait_until(lambda: server.read_events("waiting"), "the wait to be logged")
    assert (waiting["round"], waiting["detail"]) == (1, "for seat 0")
    assert server.fetch_metrics()["hannan_seats_awaited"] == 1
    stream.send_action(1, indices=[0, 0, 0])
    assert not stream.receive("feedback").HasField("substitute")


def test_after_the_grace_period_the_match_stops_resumable_naming_the_seat(hannan, serve_and_join):
    server, stream = serve_and_join({"grace_seconds": DEADLINE_SECONDS})
    end = stream.receive_end()
    assert (end.outcome, end.rounds_played) == (end.OUTCOME_STOPPED, 0)
    results = server.expect_failure("for seat 0 in round 1", "To resume").results
    assert results.read_incidents(0) == {"stalled": 1}
    resumed = hannan.serve(results.path / "spec.yaml", out=results.path)
    hannan.start_agent(resumed)
    assert resumed.expect_success().results.read_incidents(0) == {"stalled": 1, "rejoined": 1}


def test_a_seat_that_is_never_taken_stops_the_match_after_join_seconds(hannan):
    hannan.serve(make_spec(deadlines={"join_seconds": 0.1})).expect_failure(
        "seat 0, seat 1 to join"
    )


def test_repeat_plays_the_last_action_and_drops_the_late_one(hannan, serve_and_join):
    server, stream = serve_and_join(
        {"on_fault": "repeat", "round_seconds": DEADLINE_SECONDS}, rounds=3
    )
    stream.send_action(1, indices=[1, 0, 1])
    assert not stream.receive("feedback").HasField("substitute")
    assert stream.receive("feedback").substitute.indices == [1, 0, 1]
    stream.send_action(2, indices=[0, 0, 0])
    stream.send_action(3, indices=[0, 0, 0])
    assert not stream.receive("feedback").HasField("substitute")
    results = server.expect_success().results
    assert results.read_incidents(0) == {"substituted": 1}
    hannan.start("replay", results.path, "--out", hannan.directory / "again").expect_success()
    assert '"substituted": 1' in (hannan.directory / "again/summary.json").read_text()


@pytest.mark.parametrize(
    ("game", "mean"),
    [(TWO_BY_THREE, 1 / 2), (COURNOT, 4 / 2), (MIXED, 1 / 2), (KELLY, 1 / 3)],
    ids=["finite", "box", "simplex", "budget"],
)
def test_random_is_uniform_on_the_action_set(serve_and_join, game, mean):
    deadlines = {"on_fault": "random", "round_seconds": 0.01}
    _, stream = serve_and_join(deadlines, game, rounds=1, replicas=4000)
    substitute = stream.receive("feedback").substitute
    first_component = (substitute.indices or substitute.points)[:4000]
    assert sum(first_component) / 4000 == pytest.approx(mean, rel=0.06)


def test_a_seat_forfeits_at_the_fault_limit_and_the_match_continues(hannan, connect):
    deadlines = {"on_fault": "random", "round_seconds": DEADLINE_SECONDS, "forfeit_after": 1}
    server = hannan.serve(make_spec(deadlines=deadlines, rounds=2))
    silent, responsive = connect(server.address), connect(server.address)
    silent.join(seat=0)
    responsive.join(seat=1)
    responsive.send_action(1, indices=[0, 0, 0])
    end = silent.receive_end()
    assert end.outcome == end.OUTCOME_FORFEITED
    assert "forfeited" in end.reason
    refused = expect_rpc_error(connect(server.address).join, seat=0)
    responsive.send_action(2, indices=[0, 0, 0])
    assert refused.code() == grpc.StatusCode.FAILED_PRECONDITION
    results = server.expect_success().results
    assert results.read_incidents(0) == {"substituted": 1, "forfeited": 1}
    assert results.read_incidents(1) == {}
    hannan.start("replay", results.path).expect_success()


def test_a_deadline_without_on_fault_is_refused(hannan):
    hannan.serve(make_spec(deadlines={"round_seconds": 1})).expect_failure("deadlines", "on_fault")


def test_a_forfeit_by_match_seconds_withdraws_the_theorems_and_the_stopped_agent(hannan):
    deadlines = {"on_fault": "random", "round_seconds": 100, "match_seconds": DEADLINE_SECONDS}
    match = make_spec(players=make_two_players("hedge"), deadlines=deadlines, rounds=20_000)
    run = hannan.start_match("run", match)
    run.results.wait_for_round(10)
    assert run.results.read_summary()["theorems"]
    run.list_descendants()[0].suspend()
    summary = run.expect_success(timeout=TIMEOUT_SECONDS / 2).results.read_summary()
    assert summary["theorems"] == []
    assert summary["forfeit"]["rounds_played"] >= 10


def test_a_pause_of_the_server_counts_against_no_deadline(serve_and_join):
    deadlines = {
        "on_fault": "random",
        "round_seconds": DEADLINE_SECONDS,
        "match_seconds": 2 * DEADLINE_SECONDS,
    }
    server, stream = serve_and_join(deadlines, rounds=2)
    stream.send_action(1, indices=[0, 0, 0])
    stream.receive("feedback")
    server.popen.suspend()
    time.sleep(2.5 * DEADLINE_SECONDS)
    server.popen.resume()
    time.sleep(0.2)  # Let the server check its deadlines before the action arrives.
    stream.send_action(2, indices=[0, 0, 0])
    assert server.expect_success().results.read_incidents(0) == {}
