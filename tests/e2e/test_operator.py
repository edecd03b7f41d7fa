"""The operator's commands, the documented limits, the log and the metrics."""

import json
from datetime import datetime

import grpc
import pytest

from e2e.specs import make_spec
from e2e.support import Results, expect_rpc_error

Code = grpc.StatusCode


def test_create_list_watch_and_download(hannan):
    server = hannan.serve_many()
    match = make_spec({"file": hannan.write_file("pennies.csv", "1,-1\n-1,1\n").name})
    path = hannan.write_file("match.yaml", json.dumps(match | {"players": [{"hosted": True}, {}]}))
    created = (
        hannan.start_operator_command(server, "create", path, "--name", "coin")
        .expect_success()
        .stdout
    )
    assert ("seat 0" in created, "seat 1" in created) == (False, True)
    hannan.start_operator_command(server, "create", path, "--name", "coin").expect_failure(
        "already"
    )
    (listed,) = json.loads(
        hannan.start_operator_command(server, "matches", "--json").expect_success().stdout
    )["matches"]
    assert [seat["state"] for seat in listed["seats"]] == ["hosted", "vacant"]
    hannan.start_operator_command(server, "download", "coin").expect_failure("in play")

    watch = hannan.start_operator_command(server, "watch", "coin", "--json")
    hannan.start_agent(server, env={"HANNAN_TOKEN": created.split("HANNAN_TOKEN=")[1].strip()})
    assert json.loads(watch.expect_success().stdout.splitlines()[-1])["rounds_played"] == 100
    hannan.start_operator_command(server, "download", "coin", "--out", "copy").expect_success()
    copy, original = Results(hannan.directory / "copy"), Results(server.results.path / "coin")
    assert {p.relative_to(copy.path): data for p, (data, _) in copy.take_snapshot().items()} == {
        p.relative_to(original.path): data for p, (data, _) in original.take_snapshot().items()
    }
    assert copy.read_bytes() == hannan.play_match("simulate", match).read_bytes()
    hannan.start("replay", copy.path).expect_success()
    hannan.start_operator_command(server, "download", "coin", "--out", "copy").expect_failure(
        "never overwritten"
    )


def test_cancel_notifies_the_agents_and_keeps_the_results(hannan, connect_operator, connect):
    server = hannan.serve_many()
    connect_operator(server).create(make_spec(players=[{}, {"hosted": True}]), "game")
    stream = connect(server.address)
    stream.join()
    stream.send_action(1, indices=[0, 0, 0])
    stream.receive("feedback")
    assert (
        "1/100" in hannan.start_operator_command(server, "cancel", "game").expect_success().stdout
    )
    assert stream.receive_end().rounds_played == 1
    hannan.start_operator_command(server, "watch", "game").expect_failure("cancelled")
    assert Results(server.results.path / "game").read_summary()["cancelled"]
    for command in "watch", "cancel", "download":
        hannan.start_operator_command(server, command, "other").expect_failure("no match called")


def test_a_server_of_one_match_creates_no_other(hannan, connect_operator):
    error = expect_rpc_error(connect_operator(hannan.serve(make_spec())).create, make_spec())
    assert error.code() == Code.FAILED_PRECONDITION


def test_the_log_and_the_metrics_record_each_event(hannan, connect_operator, connect):
    server = hannan.serve_many()
    operator = connect_operator(server)
    operator.create(make_spec(players=[{}, {"hosted": True}]), "game")
    stream = connect(server.address)
    stream.join(name='a"\n{"event": "forged"}')
    stream.send(leave={"reason": "tired"})
    stream.receive_end()
    hannan.start_agent(server).expect_success()
    operator.wait_for_results("game")
    log = [entry for entry in server.read_events() if entry["event"] != "waiting"]
    assert [entry["event"] for entry in log] == ["opened", "joined", "left", "rejoined", "ended"]
    assert all(datetime.fromisoformat(entry["time"]).tzinfo for entry in log)
    assert (log[2]["match"], log[2]["seat"], log[2]["detail"]) == ("game", 0, "tired")
    expected = {
        "hannan_rounds_total": 100,
        'hannan_incidents_total{kind="left"}': 1,
        'hannan_matches_ended_total{state="complete"}': 1,
        "hannan_seats_connected": 0,
    }
    assert server.fetch_metrics().items() >= expected.items()


def make_nested_aliases(levels):
    lists = [f"&a{i} [{', '.join([f'*a{i - 1}' if i else '0'] * 10)}]" for i in range(levels)]
    return f"target: [{', '.join(lists)}]"


SPECS_OVER_LIMIT = {
    "spec_size": ("#" * (4 << 20) + "\n", "4,194,304 bytes"),
    "nesting": ("target: " + "[" * 40 + "]" * 40, "32"),
    "deep_nesting": ("target: " + "[" * 100_000 + "]" * 100_000, "spec"),
    "aliases": (make_nested_aliases(9), "alias"),
    "players": (json.dumps(make_spec(players=[{"count": 10_000_001}])), "10000000"),
    "replicas": (json.dumps(make_spec(replicas=10_000_001)), "replicas"),
    "replicas_by_actions": (
        json.dumps(make_spec({"random": {"actions": [1000, 2]}}, replicas=10_000)),
        "replicas",
    ),
}


@pytest.mark.parametrize(("text", "phrase"), SPECS_OVER_LIMIT.values(), ids=SPECS_OVER_LIMIT)
def test_a_spec_over_a_limit_is_refused_and_the_server_keeps_running(
    hannan, connect_operator, text, phrase
):
    operator = connect_operator(hannan.serve_many())
    error = expect_rpc_error(operator.call, "Create", spec_yaml=text)
    assert error.code() in (Code.INVALID_ARGUMENT, Code.RESOURCE_EXHAUSTED)
    assert phrase in error.details()
    assert operator.create(make_spec(), "next").name == "next"


def test_an_invalid_match_name_is_refused(hannan, connect_operator):
    operator = connect_operator(hannan.serve_many())
    for name in "../up", "a.b", "a" * 65:
        assert expect_rpc_error(operator.create, make_spec(), name).code() == Code.INVALID_ARGUMENT


def test_a_full_server_refuses_a_match_until_one_ends(hannan, connect_operator):
    operator = connect_operator(hannan.serve_many())
    for _ in range(256):
        operator.create(make_spec())
    assert expect_rpc_error(operator.create, make_spec()).code() == Code.RESOURCE_EXHAUSTED
    operator.call("Cancel", name="match-1")
    assert operator.create(make_spec(), "last").name == "last"
