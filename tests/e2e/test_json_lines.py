"""Programs that play over JSON lines on their standard input and output."""

import json
import re
import sys
import textwrap

import pytest

from e2e.proxy import Proxy
from e2e.specs import KELLY, TWO_BY_THREE, make_spec
from e2e.support import ROOT, wait_until
from e2e.tournaments import (
    SHORT_SPEC,
    compute_standings,
    make_baselines,
    read_standings,
    start_tournament,
)

HEDGE_COMMAND = [sys.executable, str(ROOT / "examples/json/lines_hedge.py")]
HOSTED = {"hosted": True}
ACT_LOOP = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "act":
{}
"""
# It logs each message, and waits before the round in its first argument until the file `go` exists.
RECORDER = """
import json, os, sys, time
with open("messages.jsonl", "a", buffering=1) as log:
    for line in sys.stdin:
        log.write(line)
        message = json.loads(line)
        while message.get("round") == int(sys.argv[1]) and not os.path.exists("go"):
            time.sleep(0.01)
        if message["type"] == "act":
            print(sys.argv[2], flush=True)
"""


def make_act_loop(body):
    return ACT_LOOP.format(textwrap.indent(body, " " * 8))


def make_jsonl_spec(command, game=TWO_BY_THREE, **fields):
    return make_spec(game, players=[{"command": command, "protocol": "jsonl"}, HOSTED], **fields)


def make_recorder_command(action, pause_round=0):
    return [sys.executable, "-c", RECORDER, str(pause_round), json.dumps({"action": action})]


def read_messages(hannan, message_type=None):
    path = hannan.directory / "messages.jsonl"
    lines = re.findall(r".*\n", path.read_text()) if path.exists() else []
    return [m for m in map(json.loads, lines) if message_type in (None, m["type"])]


def test_arrays_have_the_replica_first(hannan):
    action = [[0.1, 0.2], [0.3, 0.4], [0.5, 0.0]]
    feedback_spec = {"kind": "bandit", "reveal_actions": True}
    spec = make_jsonl_spec(make_recorder_command(action), KELLY, rounds=2, feedback=feedback_spec)
    hannan.play_match("run", spec)
    assert [m["type"] for m in read_messages(hannan)] == ["start", *["act", "feedback"] * 2, "end"]
    [start] = read_messages(hannan, "start")
    assert start["revealed"] == [{"budget": {"size": 2, "total": total}} for total in (1, 2)]
    assert not {"learner", "next_round", "report_rounds"} & start.keys()
    for feedback in read_messages(hannan, "feedback"):
        assert feedback["action"] == feedback["profile"][0] == action
        for own, rival, payoff in zip(
            action, feedback["profile"][1], feedback["values"], strict=True
        ):
            shares = [q * x / (1 + x + y) for q, x, y in zip([1, 2], own, rival, strict=True)]
            assert payoff == pytest.approx(3 * sum(shares) - sum(own))


def test_contexts_action_errors_and_an_early_end_are_reported(hannan):
    values = [{"count": 2, "uniform": {"lower": 0, "upper": 1, "levels": 4}}]
    game = {"auction": {"price": "first", "private_values": values}}
    stop = {"chance": 1, "after": 20}
    spec = make_jsonl_spec(make_recorder_command([0, 1, 2]), game, action_error=0.3, stop=stop)
    hannan.play_match("run", spec)
    [start], [end] = read_messages(hannan, "start"), read_messages(hannan, "end")
    acts, feedbacks = read_messages(hannan, "act"), read_messages(hannan, "feedback")
    assert len(acts) == len(feedbacks) == end["rounds_played"] < start["rounds"]
    assert [feedback["round"] for feedback in feedbacks if feedback.get("last")] == [len(acts)]
    for act, feedback in zip(acts, feedbacks, strict=True):
        assert act["context"] == [[start["context"]["levels"][level]] for level in act["level"]]
        assert (feedback["context"], feedback["level"]) == (act["context"], act["level"])
        assert feedback["intended"] == [0, 1, 2]
    assert [f["next_context"] for f in feedbacks[:-1]] == [act["context"] for act in acts[1:]]
    assert {feedback["action"] == [0, 1, 2] for feedback in feedbacks} == {True, False}


def test_a_reconnection_repeats_no_message(hannan):
    server = hannan.serve(make_spec(TWO_BY_THREE, players=[{}, HOSTED], rounds=6))
    proxy = Proxy(server.address)
    hannan.callback(proxy.close)
    agent = hannan.start_agent(proxy, "--jsonl", "--", *make_recorder_command([0, 1, 0], 3))
    wait_until(lambda: len(read_messages(hannan, "act")) == 3, "round 3")
    proxy.disconnect_all()
    hannan.write_file("go", "")
    agent.expect_success()
    rounds = [message.get("round") for message in read_messages(hannan)]
    assert rounds == [None, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, None]
    assert server.expect_success().results.read_incidents(0)["rejoined"] == 1


def test_a_resumed_match_is_caught_up_without_act(hannan):
    spec = make_jsonl_spec(make_recorder_command([0, 1, 0], 4), rounds=5)
    run = hannan.start_match("run", spec)
    wait_until(lambda: len(read_messages(hannan, "act")) == 4, "round 4")
    run.kill()
    earlier_feedbacks = read_messages(hannan, "feedback")
    (hannan.directory / "messages.jsonl").unlink()
    hannan.write_file("go", "")
    hannan.play_match("run", spec, out=run.results.path)
    assert read_messages(hannan, "feedback")[:3] == earlier_feedbacks
    assert [act["round"] for act in read_messages(hannan, "act")] == [4, 5]


@pytest.mark.parametrize(
    ("code", "phrases"),
    [
        (
            make_act_loop("print('thinking', flush=True)"),
            ["'thinking' is not JSON", "standard error"],
        ),
        (
            make_act_loop("print('{\"action\": [0]}', flush=True)"),
            ["round 1: `action` has an array of 1 number", "one number for each of 3 replicas"],
        ),
        (make_act_loop("print('{\"action\": [0, 0, 2]}', flush=True)"), ["from 0 to 1, got 2"]),
        (
            make_act_loop("sys.stdout.write('{\"action\": [0, 0, 0]}\\n' * 2); sys.stdout.flush()"),
            ["the extra line", "one line for each `act`"],
        ),
        (make_act_loop("print(' ' * 2**26 + '{}', flush=True)"), ["more than 64 MiB"]),
        (make_act_loop("sys.exit(3)"), ["exited with status 3 before it answered `act`"]),
        ("import no_such_module", ["no_such_module", "status 1 before it read its standard input"]),
    ],
    ids=["text", "shape", "infeasible", "two lines", "long line", "exit", "crash"],
)
def test_a_faulty_program_gets_a_message_with_the_fix(hannan, code, phrases):
    hannan.start_match("run", make_jsonl_spec([sys.executable, "-c", code])).expect_failure(
        *phrases
    )


def test_a_program_that_does_not_flush_is_told_so(hannan):
    code = make_act_loop("print('{\"action\": [0, 0, 0]}')")
    run = hannan.start_match("run", make_jsonl_spec([sys.executable, "-E", "-c", code]))
    wait_until(lambda: "flush standard output" in run.stderr, "the warning")


def test_protocol_needs_a_command(hannan):
    spec = make_spec(players=[{"protocol": "jsonl"}, {}])
    hannan.start_match("run", spec).expect_failure("players[0]", "`protocol` describes a `command`")
    hannan.start("agent", "--jsonl").expect_failure("--jsonl and COMMAND go together")


def test_a_sweep_plays_a_json_lines_seat_as_run_does(hannan):
    spec = make_jsonl_spec(HEDGE_COMMAND, rounds=20) | {"metrics": ["standard"]}
    expected = hannan.play_match("run", spec).read_bytes()
    sweep = hannan.play_match("sweep", spec | {"sweep": {"rounds": [10, 20]}})
    finals = [path.read_bytes() for path in sweep.path.rglob("final.csv")]
    assert (len(finals), finals.count(expected)) == (2, 1)


def test_confined_submissions_play_every_match_even_if_they_exit_after_one(hannan):
    (hannan.directory / "agents").mkdir()
    answer = "print(json.dumps(dict(action={})), flush=True)"
    hannan.write_file("agents/stays.py", make_act_loop(answer.format(2)))
    exits = make_act_loop(answer.format(5)) + '    if message["type"] == "end": break\n'
    hannan.write_file("agents/exits.py", exits)
    rules = {"agents": "agents", "protocol": "jsonl", "baselines": make_baselines({"B": 1})}
    server = start_tournament(hannan, rules | {"games": [SHORT_SPEC]}).expect_success()
    actions = {"stays": 2, "exits": 5, "B": 1}
    pairs = [(a, b) for a in actions for b in actions if a != b]
    assert read_standings(server) == compute_standings(actions, pairs, rounds=5)
    assert server.results.read_rows("failures.csv") == []


def test_a_roster_refuses_an_unknown_protocol_and_confined_http(hannan):
    rules = {"roster": "roster.csv", "baselines": make_baselines({"B": 1}), "games": [SHORT_SPEC]}
    for protocol, phrase in ("json", "Did you mean 'jsonl'?"), ("http", "has no network"):
        hannan.write_file("roster.csv", f"name,command,protocol\nAnn,python3 a.py,{protocol}\n")
        start_tournament(hannan, rules).expect_failure(phrase)
