"""A misbehaving agent affects no other match, gains no information and uses bounded memory."""

import random

import grpc
import pytest

from e2e.specs import TWO_BY_THREE, make_feedback, make_spec
from e2e.support import expect_rpc_error, skip_memory_bound_if_sanitized, wait_until

Code = grpc.StatusCode
REPLICAS = 20_000  # Feedback is 320 kB.
ZEROS = [0] * REPLICAS
HEALTHY_SPEC = make_spec(
    feedback=make_feedback("vector", "gaussian"), players=[{}, {"hosted": True}]
)


class MisbehavingSeat:
    """Seat 0 of a match in which seat 1 has joined and sent its action for round 1."""

    def __init__(self, server, operator, connect):
        self.server, self.operator, self.connect = server, operator, connect
        match = make_spec(TWO_BY_THREE, replicas=REPLICAS, metrics=["standard"])
        self.tokens = operator.create(match, "troubled").seat_tokens
        self.stream, self.rival = connect(server.address), connect(server.address)
        self.stream.join(token=self.tokens[0])
        self.rival.join(token=self.tokens[1])
        self.rival.send_action(1, indices=ZEROS)

    def assert_rejected(self, kinds):
        messages, code = self.stream.read_remaining()
        assert ([message.WhichOneof("kind") for message in messages], code) == (kinds, Code.OK)
        assert messages[-1].end.outcome == messages[-1].end.OUTCOME_REJECTED

    def play_round_one(self):
        self.stream.send_action(1, indices=ZEROS)
        self.stream.receive("feedback")


def withhold_action(seat):
    wait_until(lambda: seat.operator.get_status("troubled").seats[0].awaited, "a visible wait")
    assert seat.operator.get_status("troubled").rounds_played == 0


def stop_reading(seat):
    deadlines = {"on_fault": "repeat", "round_seconds": 0.01}
    match = make_spec(replicas=5 * REPLICAS, deadlines=deadlines, players=[{}, {"hosted": True}])
    token = seat.operator.create(match | {"metrics": ["standard"]}, "unread").seat_tokens[0]
    seat.connect(seat.server.address).join(token=token)
    (dropped,) = wait_until(
        lambda: seat.server.read_events("disconnected"), "the seat to be dropped"
    )
    assert (dropped["match"], dropped["detail"]) == ("unread", "it fell behind")
    seat.operator.call("Cancel", name="unread")


def flood_actions(seat):
    seat.play_round_one()
    for _ in range(300):
        seat.stream.send_action(2, indices=ZEROS)
    seat.assert_rejected(["end"])


def repeat_round(seat):
    seat.play_round_one()
    seat.stream.send_action(1, indices=ZEROS)  # A retry would reveal another payoff.
    seat.assert_rejected(["end"])


def skip_round(seat):
    seat.stream.send_action(2, indices=ZEROS)
    seat.assert_rejected(["end"])


def use_token_for_another_seat(seat):
    for join_fields in {"seat": 1}, {"match": "healthy"}, {"mechanism": True}:
        stream = seat.connect(seat.server.address)
        stream.send(join={"token": seat.tokens[0], **join_fields})
        assert stream.read_remaining() == ([], Code.PERMISSION_DENIED)
    seat.play_round_one()
    assert seat.rival.receive("feedback").round == 1


def send_random_bytes(seat):
    rng = random.Random(7)
    streams = [seat.stream, *(seat.connect(seat.server.address) for _ in range(20))]
    for stream in streams:
        stream.send_bytes(rng.randbytes(rng.randrange(1, 5000)))
        messages, _ = stream.read_remaining()
        assert all(message.HasField("end") for message in messages)
    assert seat.operator.get_status("troubled").rounds_played == 0


def send_oversized_message(seat):
    seat.stream.send(leave={"reason": "x" * (65 << 20)})
    messages, code = seat.stream.read_remaining()
    assert (messages, code in (Code.RESOURCE_EXHAUSTED, Code.ABORTED)) == ([], True)


@pytest.mark.parametrize(
    "misbehave",
    [
        withhold_action,
        stop_reading,
        flood_actions,
        repeat_round,
        skip_round,
        use_token_for_another_seat,
        send_random_bytes,
        send_oversized_message,
    ],
)
def test_a_misbehaving_agent_does_not_affect_another_match(
    hannan, connect_operator, connect, misbehave
):
    server = hannan.serve_many("--plaintext", listen="0.0.0.0:0")
    operator = connect_operator(server)
    healthy = connect(server.address)
    healthy.join(token=operator.create(HEALTHY_SPEC, "healthy").seat_tokens[0])
    seat = MisbehavingSeat(server, operator, connect)
    before = server.get_resident_bytes()
    for round_number in range(1, 101):
        healthy.send_action(round_number, indices=[0, 1, 1])
        if round_number == 50:
            misbehave(seat)
            growth = server.get_resident_bytes() - before
        healthy.receive("feedback")
    results = operator.wait_for_results("healthy")
    assert results.read_incidents(0) == {}

    control = connect(server.address)
    control.join(token=operator.create(HEALTHY_SPEC, "calm").seat_tokens[0])
    for round_number in range(1, 101):
        control.send_action(round_number, indices=[0, 1, 1])
        control.receive("feedback")
    assert results.read_bytes() == operator.wait_for_results("calm").read_bytes()
    skip_memory_bound_if_sanitized()
    # One message of the maximum size may be buffered, and `stop_reading` creates a 100 MB match.
    assert growth < (160 << 20 if misbehave in (stop_reading, send_oversized_message) else 16 << 20)


def test_streams_that_never_join_are_limited_and_block_no_agent(hannan, connect):
    server = hannan.serve(HEALTHY_SPEC)
    address = server.address
    idle = [connect(address) for _ in range(256 + 10)]
    wait_until(lambda: sum(stream.is_done() for stream in idle) >= 10, "the oldest to be cut")
    closed_stream = next(stream for stream in idle if stream.is_done())
    assert expect_rpc_error(closed_stream.receive, "seat").code() == Code.UNAVAILABLE
    hannan.start_agent(server)
    assert (
        server.expect_success().results.read_bytes()
        == hannan.play_match("simulate", HEALTHY_SPEC).read_bytes()
    )
