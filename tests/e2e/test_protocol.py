"""The contract in play.proto, as seen by a client that has nothing but that file."""

import math
import re
import signal

import grpc
import numpy as np
import pytest
from google.protobuf.json_format import MessageToDict

from e2e.specs import COURNOT, KELLY, MIXED, TWO_BY_THREE, make_feedback, make_spec
from e2e.support import wait_until

Code = grpc.StatusCode


@pytest.fixture
def serve_and_join(hannan, connect):
    """Serves a match of two replicas, and returns the server and a stream for each seat."""

    def start_and_join(game=TWO_BY_THREE, **fields):
        server = hannan.serve(make_spec(game, **{"replicas": 2} | fields))
        streams = [connect(server.address) for _ in range(2)]
        for seat, stream in enumerate(streams):
            assert stream.join().player == seat
        return server, *streams

    return start_and_join


@pytest.fixture
def run_credentials(hannan):
    """Starts `run` with agents that only write their server address and token to files."""
    script = 'echo "$HANNAN_SERVER $HANNAN_TOKEN" > $0.new && mv $0.new $0 && exec sleep 600'
    files = [hannan.directory / f"seat{seat}" for seat in range(2)]
    players = [{"command": ["sh", "-c", script, file.name]} for file in files]
    match = hannan.start_match("run", make_spec(TWO_BY_THREE, replicas=2, players=players))
    wait_until(lambda: all(file.exists() for file in files), "the agents to start")
    (address, first), (_, second) = (file.read_text().split() for file in files)
    return match, address, [first, second]


def get_refusal_code(stream, **message):
    stream.send(**message)
    with pytest.raises(grpc.RpcError) as error:
        stream.receive("seat")
    return error.value.code()


def test_a_match_is_a_seat_then_feedback_for_each_round_then_an_end(serve_and_join):
    server, row, column = serve_and_join(
        rounds=3, players=[{}, {"feedback": make_feedback("bandit")}]
    )
    for round_number in (1, 2, 3):
        row.send_action(round_number, indices=[0, 1])
        column.send_action(round_number, indices=[2, 0])
        # Each own action against columns 2 and 0, with the replica innermost.
        assert MessageToDict(row.receive("feedback")) == {
            "round": round_number,
            "values": [3, 1, 4, 6],
        }
        assert MessageToDict(column.receive("feedback")) == {
            "round": round_number,
            "values": [20, 60],
        }
    for stream in (row, column):
        assert MessageToDict(stream.receive_end()) == {
            "outcome": "OUTCOME_COMPLETE",
            "roundsPlayed": 3,
        }
    final = server.expect_success().results.read_final()
    assert (final["payoff", 0], final["payoff", 1]) == ([3, 6], [20, 60])
    assert (final["regret", 0], final["regret", 1]) == ([3 * (4 - 3), 0], [3 * (30 - 20), 0])


def test_vector_feedback_on_continuous_actions_is_the_gradient(serve_and_join):
    _, first, second = serve_and_join(COURNOT)
    first.send_action(1, points=[1, 4])
    second.send_action(1, points=[2, 0])
    # intercept - cost - 2 * own quantity - the other's
    assert first.receive("feedback").values == [9 - 2 - 2, 9 - 8 - 0]
    assert second.receive("feedback").values == [8 - 4 - 1, 8 - 0 - 4]


def test_noise_reaches_the_seat_but_not_the_metrics(serve_and_join):
    n = 4000
    server, row, column = serve_and_join(
        rounds=1, replicas=n, feedback=make_feedback("bandit", "gaussian")
    )
    for stream in (row, column):
        stream.send_action(1, indices=[0] * n)
    noise = np.array([row.receive("feedback").values, column.receive("feedback").values])
    noise -= [[1], [10]]
    assert noise.mean(axis=1) == pytest.approx([0, 0], abs=4 * 0.5 / math.sqrt(n))
    assert np.cov(noise) == pytest.approx(0.25 * np.eye(2), abs=0.025)
    assert server.expect_success().results.read_final()["payoff", 0] == [1] * n


@pytest.mark.parametrize(
    ("game", "actions"),
    [
        (TWO_BY_THREE, {"finite": {"count": 3}}),
        (MIXED, {"simplex": {"size": 3}}),
        (COURNOT, {"box": {"lower": [0], "upper": [5]}}),
        (KELLY, {"budget": {"size": 2, "total": 2}}),
    ],
    ids=["finite", "simplex", "box", "budget"],
)
def test_a_seat_receives_its_own_action_set(hannan, connect, game, actions):
    seat = connect(hannan.serve(make_spec(game)).address).join(seat=1)
    assert MessageToDict(seat.actions) == actions
    assert (seat.player, seat.rounds, seat.replicas) == (1, 100, 3)


def test_a_seat_is_sent_nothing_else_about_the_game(hannan, connect):
    other = {"cournot": {"intercept": 77, "slope": 3, "costs": [4, 5, 6], "capacities": [4, 8, 9]}}
    seats = [
        connect(
            hannan.serve(make_spec(game, feedback=make_feedback("bandit", noise))).address
        ).join()
        for game, noise in [(COURNOT, None), (other, "laplace")]
    ]
    for seat in seats:
        seat.ClearField("match")
    assert seats[0].SerializeToString() == seats[1].SerializeToString()


def test_each_seat_has_its_own_key_which_is_not_the_seed(hannan, connect):
    address = hannan.serve(make_spec(seed=7)).address
    assert len({7, connect(address).join().key, connect(address).join().key}) == 3


def test_a_refused_join_gets_its_status_and_no_message(serve_and_join, connect):
    server, *_ = serve_and_join()
    for message, code in [
        ({"join": {"seat": 2}}, Code.NOT_FOUND),
        ({"join": {"seat": -1}}, Code.NOT_FOUND),
        ({"join": {"match": "another"}}, Code.NOT_FOUND),
        ({"join": {"seat": 0}}, Code.ALREADY_EXISTS),
        ({"join": {}}, Code.ALREADY_EXISTS),
        ({"action": {"round": 1}}, Code.INVALID_ARGUMENT),
    ]:
        assert get_refusal_code(connect(server.address), **message) == code, message


def test_a_seat_of_run_opens_only_to_its_own_token(run_credentials, connect):
    _, address, tokens = run_credentials
    for join in [{}, {"token": "wrong"}, {"seat": 0, "token": tokens[1]}]:
        assert get_refusal_code(connect(address), join=join) == Code.PERMISSION_DENIED
    assert connect(address).join(token=tokens[1]).player == 1


BAD_ACTIONS = {
    "index_too_high": (TWO_BY_THREE, {"indices": [0, 2]}, "replica 1: .*0 to 1, got 2"),
    "index_negative": (TWO_BY_THREE, {"indices": [-1, 0]}, "replica 0: .*got -1"),
    "too_short": (TWO_BY_THREE, {"indices": [0]}, "expected 2 values.*got 1"),
    "too_long": (COURNOT, {"points": [1, 1, 1]}, "expected 2 values.*got 3"),
    "points_for_indices": (TWO_BY_THREE, {"points": [0, 1]}, "`indices` only"),
    "another_round": (TWO_BY_THREE, {"round": 2, "indices": [0, 0]}, "for round 2"),
    "nan": (COURNOT, {"points": [1, math.nan]}, "replica 1.*got nan"),
    "infinite": (KELLY, {"points": [0, 0, math.inf, 0]}, "replica 0, component 1.*got inf"),
    "outside_box": (COURNOT, {"points": [4.5, 1]}, "0 to 4, got 4.5"),
    "off_simplex": (MIXED, {"points": [0.5, 0.5, 0.5, 0.25]}, "replica 1.*sum of 0.75"),
    "over_budget": (KELLY, {"points": [0.75, 0, 0.75, 0]}, "at most 1, got a sum of 1.5"),
}


@pytest.mark.parametrize(("game", "action", "reason"), BAD_ACTIONS.values(), ids=BAD_ACTIONS)
def test_a_bad_action_is_rejected_with_a_reason_and_never_played(
    hannan, connect, game, action, reason
):
    match = make_spec(game, replicas=2, rounds=5)
    server = hannan.serve(match)
    hannan.start_agent(server, "--seat", 1)
    stream = connect(server.address)
    stream.join(seat=0)
    stream.send_action(1, **action)
    end = stream.receive_end()
    assert (end.outcome, end.rounds_played) == (end.OUTCOME_REJECTED, 0)
    assert re.search(reason, end.reason), end.reason
    hannan.start_agent(server, "--seat", 0)
    assert (
        server.expect_success().results.read_bytes()
        == hannan.play_match("simulate", match).read_bytes()
    )


@pytest.mark.parametrize(
    ("message", "reason"),
    [({"action": {"round": 1, "indices": [0, 0]}}, "second action"), ({"join": {}}, "an Action")],
    ids=["action", "join"],
)
def test_an_out_of_order_message_is_rejected(serve_and_join, message, reason):
    _, row, _ = serve_and_join()
    row.send_action(1, indices=[0, 0])
    row.send(**message)
    end = row.receive_end()
    assert end.outcome == end.OUTCOME_REJECTED
    assert reason in end.reason


@pytest.mark.parametrize(
    "message",
    [{"action": {"round": 2, "indices": [1, 4242]}}, {"leave": {"reason": "error 4242"}}],
    ids=["rejected", "left"],
)
def test_the_reason_for_a_lost_seat_reaches_the_operator_but_no_other_seat(
    run_credentials, connect, message
):
    match, address, tokens = run_credentials
    row, column = streams = [connect(address) for _ in tokens]
    for stream, token in zip(streams, tokens, strict=True):
        stream.join(token=token)
        stream.send_action(1, indices=[0, 0])
    for stream in streams:
        stream.receive("feedback")
    row.send(**message)
    end = column.receive_end()
    assert (end.outcome, end.rounds_played) == (end.OUTCOME_STOPPED, 1)
    assert "4242" not in end.reason
    results = match.expect_failure("seat 0", "4242").results
    assert results.read_summary()["status"] == "incomplete"
    assert results.read_final()["payoff", 0] == [1, 1]


def test_an_end_may_come_before_any_round(serve_and_join):
    server, row, _ = serve_and_join()
    server.send_signal(signal.SIGINT)
    end = row.receive_end()
    assert (end.outcome, end.rounds_played) == (end.OUTCOME_STOPPED, 0)


def test_a_name_is_truncated_to_100_bytes(hannan, connect):
    server = hannan.serve(make_spec(rounds=1, replicas=1))
    hannan.start_agent(server, "--seat", 1)
    stream = connect(server.address)
    stream.join(seat=0, name="é" * 200)
    stream.send_action(1, indices=[0])
    name = server.expect_success().results.read_summary()["players"][0]["agent"]
    assert name.startswith("é" * 40)
    assert len(name.encode()) <= 100
