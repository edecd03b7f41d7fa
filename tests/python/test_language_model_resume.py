"""A language-model match that is stopped or killed resumes without repeating a request."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import hannan as sdk
from e2e.model_server import PROMPT_TOKENS, REPLY_TOKENS
from e2e.support import ROOT, TIMEOUT_SECONDS, is_running, wait_until
from hannan.llm import TokenBudgetExceeded
from python.model_agents import answer_by_checksum, create_tagged_agent, parse_tag

SPEC = {
    "game": "shapley",
    "feedback": {"kind": "bandit", "delay": {"max": 1}, "noise": {"gaussian": {"sigma": 1}}},
    "action_error": 0.2,
    "rounds": 5,
    "replicas": 4,
    "seed": 2,
}
PROGRAM = [sys.executable, str(ROOT / "tests/python/model_agents.py")]


def create_agents(server, count=2, **arguments):
    return [create_tagged_agent(server.base_url, **arguments) for _ in range(count)]


def play_uninterrupted(server, seat_count=2):
    """Returns the results, and leaves the server without requests."""
    server.answer = answer_by_checksum
    results = sdk.simulate(SPEC, create_agents(server, seat_count))
    server.requests.clear()
    return results


def assert_same_match(results, expected):
    assert results.complete
    assert results.final.equals(expected.final)
    assert results.transcripts.equals(expected.transcripts)


def count_stored_entries(directory):
    file = Path(directory, "transcripts.jsonl")
    return file.read_text().count("\n") if file.exists() else 0


@pytest.mark.parametrize("mode", ["simulate", "run", "play"])
def test_a_killed_match_repeats_only_the_requests_in_flight(hannan, model_server, mode):
    seat_count = 1 if mode == "play" else 2
    expected = play_uninterrupted(model_server, seat_count)
    in_flight = []

    def answer(prompt):
        """In round 3, replica 0 is answered, 1 gets nonsense and then hangs, and 2 hangs."""
        if parse_tag(prompt)[1:] == (3, 2) or (parse_tag(prompt)[1] == 3 and "invalid" in prompt):
            in_flight.append(prompt)
            return model_server.hang()
        return answer_by_checksum(prompt)

    model_server.answer = answer
    command = [*PROGRAM, mode, model_server.base_url]
    if mode == "play":
        spec = SPEC | {"players": [{"command": command}, {"hosted": True}]}
        process = hannan.start_match("run", spec, out=Path("match").absolute()).popen
    else:
        spec = hannan.write_file("match.yaml", json.dumps(SPEC))
        process = psutil.Popen([*command, spec, "match"])
        hannan.callback(lambda: process.poll() is None and process.kill())
    wait_until(lambda: len(in_flight) == 2 * seat_count, "the requests that hang")
    answered_count = seat_count * (2 * 5 + 2)
    wait_until(lambda: count_stored_entries("match") == answered_count, "the answered requests")
    processes = [process, *process.children(recursive=True)]
    for victim in processes:
        victim.suspend()
    for victim in processes:
        victim.kill()
    process.wait()
    wait_until(lambda: not any(map(is_running, processes)), "the processes to end")

    model_server.answer = answer_by_checksum
    results = sdk.run(spec, [] if mode == "play" else create_agents(model_server), out="match")
    assert sorted(model_server.prompts) == sorted([*expected.transcripts.prompt, *in_flight])
    assert_same_match(results, expected)
    hannan.start("replay", "match").expect_success()


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_a_token_budget_stops_the_match_and_a_larger_one_resumes_it(model_server, play):
    expected = play_uninterrupted(model_server)
    budget = 7 * (PROMPT_TOKENS + REPLY_TOKENS)  # A round takes five requests.

    def create_budgeted_agents():
        limited = create_tagged_agent(model_server.base_url, token_budget=budget, concurrency=1)
        return [limited, create_tagged_agent(model_server.base_url, concurrency=1)]

    for start in (play, sdk.run):  # The second attempt counts the tokens of the first.
        with pytest.raises(TokenBudgetExceeded, match=f"seat 0 has used {budget} tokens") as error:
            start(SPEC, create_budgeted_agents(), out="match")
        assert error.value.results.summary["rounds_played"] == 1
        assert "token_budget" in error.value.results.summary["reason"]
        assert len(model_server.requests) == len(error.value.results.transcripts) == 7 + 10

    results = sdk.run(SPEC, create_agents(model_server, token_budget=10 * budget), out="match")
    assert sorted(model_server.prompts) == sorted(expected.transcripts.prompt)
    assert_same_match(results, expected)


def test_replies_that_arrive_while_the_server_is_down_are_stored_after_its_restart(
    hannan, model_server
):
    expected = play_uninterrupted(model_server, seat_count=1)
    is_waiting, is_killed = threading.Event(), threading.Event()

    def answer(prompt):
        if parse_tag(prompt)[1:] == (3, 1):
            is_waiting.set()
            is_killed.wait()
        return answer_by_checksum(prompt)

    model_server.answer = answer
    spec = SPEC | {"players": [{"external": True}, {"hosted": True}]}
    server = hannan.serve(spec)
    address = server.address
    command = [*PROGRAM, "play", model_server.base_url]
    agent = subprocess.Popen(command, env=os.environ | {"HANNAN_SERVER": address})
    hannan.callback(agent.kill)
    assert is_waiting.wait(TIMEOUT_SECONDS)
    server.kill()
    is_killed.set()
    hannan.serve(spec, listen=address, out=server.results.path).expect_success()
    assert agent.wait(TIMEOUT_SECONDS) == 0
    assert sorted(model_server.prompts) == sorted(expected.transcripts.prompt)
    assert_same_match(sdk.load(server.results.path), expected)
