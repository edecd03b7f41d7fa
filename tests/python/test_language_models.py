"""LanguageModelAgent against a mock endpoint: prompts, replies, failures and the API key."""

import copy
import logging
import os
import pickle
import re
import runpy
import socket
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import pytest

import hannan as sdk
from e2e.model_server import PROMPT_TOKENS, REPLY_TOKENS, RawResponse, make_completion
from e2e.support import ROOT, TIMEOUT_SECONDS
from hannan._sweeps.fingerprint import compute_fingerprint
from hannan.llm import Decision, EndpointError, LanguageModelAgent, parse_reply
from python.agents import COURNOT_GAME, KELLY_GAME
from python.model_agents import API_KEY, create_agent, create_tagged_agent, parse_tag

DEFECTOR = {"learner": {"constant": {"action": 1}}}
DILEMMA = {"game": "prisoners_dilemma", "players": [{}, DEFECTOR], "rounds": 1, "seed": 3}
PRICER = ROOT / "examples/python/language_model_pricer.py"
parametrize_play = pytest.mark.parametrize("play", [sdk.simulate, sdk.run])


def simulate_with_model(server, spec=DILEMMA, overrides=None, **arguments):
    spec = spec | {"trace": ["action"]} | (overrides or {})
    return sdk.simulate(spec, [create_agent(server.base_url, **arguments)])


@parametrize_play
def test_every_request_is_stored_with_its_reply_action_and_tokens(model_server, play):
    replies = ['I trust them. {"action": "cooperate"}', '```json\n{"action": "Defect"}\n```']
    model_server.script(*replies)
    spec = DILEMMA | {"rounds": 2, "instructions": "Be wise.", "trace": ["action"]}
    results = play(spec, [create_agent(model_server.base_url, options={"temperature": 0.5})])
    frame = results.transcripts
    assert frame[["round", "replica", "player", "action", "label"]].values.tolist() == [
        [1, 0, 0, 0, "cooperate"],
        [2, 0, 0, 1, "defect"],
    ]
    assert (list(frame.prompt), list(frame.reply)) == (model_server.prompts, replies)
    assert results.trace("action", 0).tolist() == [[0], [1]]
    player = results.summary["players"][0]
    assert (player["agent"], player["incidents"]) == ("mock", {})
    assert player["transcript"]["prompt_tokens"] == 2 * PROMPT_TOKENS == frame.prompt_tokens.sum()
    assert player["transcript"]["reply_tokens"] == 2 * REPLY_TOKENS == frame.reply_tokens.sum()
    request = model_server.requests[0]
    assert (request["model"], request["temperature"]) == ("mock", 0.5)
    assert request["authorization"] == f"Bearer {API_KEY}"


def test_the_default_prompt_has_only_what_the_seat_is_told(model_server):
    simulate_with_model(model_server, overrides={"rounds": 2, "feedback": {"kind": "bandit"}})
    assert "Round 1: you played 0; your payoff was 0.\n" in model_server.prompts[1]
    assert not re.search("cooperate|defect|dilemma|player 1", model_server.prompts[1], re.I)

    feedback = {"reveal_game": True, "reveal_actions": True}
    overrides = {"rounds": 2, "feedback": feedback, "instructions": "Be wise."}
    simulate_with_model(model_server, overrides=overrides)
    for phrase in [
        "Be wise.",
        "\ncooperate, defect: 0, 5\n",
        'Round 1: you played "cooperate"; player 1 played "defect"; your payoff was 0; '
        'your actions would have paid {"cooperate": 0, "defect": 1}.',
        'Your action is one of: "cooperate", "defect".',
    ]:
        assert phrase in model_server.prompts[3]


def test_a_bidder_sees_its_own_value_and_names_its_bid(model_server):
    def bid_value(prompt):
        return '{"action": %s}' % re.search(r"Your value is (\S+)\.\n", prompt)[1]  # noqa: UP031

    model_server.answer = bid_value
    values = [{"count": 2, "listed": {"values": [0.25, 0.5, 0.75]}}]
    auction = {"price": "second", "private_values": values, "bids": {"upper": 1, "count": 5}}
    spec = {"game": {"auction": auction}, "rounds": 3, "replicas": 4, "seed": 1}
    results = simulate_with_model(model_server, spec, {"trace": ["action", "context"]})
    assert (results.trace("action", 0) / 4 == results.trace("context", 0)[..., 0]).all()


def test_a_box_seat_takes_numbers_and_sees_gradients(model_server):
    model_server.script('{"action": 4.5}', '{"action": 1.5}', '{"action": [2]}')
    rivals = {"count": 2, "learner": {"constant": {"point": [1]}}}
    spec = {"game": COURNOT_GAME, "players": [{}, rivals], "rounds": 2}
    results = simulate_with_model(model_server, spec)
    assert list(results.transcripts.action) == [None, 1.5, 2]
    assert "a number from 0 to 4." in model_server.prompts[0]
    assert "invalid: 4.5 is outside the allowed range" in model_server.prompts[1]
    # The marginal profit is 10 - 2 * 1.5 - 1 - 1 - 1.
    assert (
        "you played 1.5; the gradient of your payoff in your action was 4."
        in (model_server.prompts[2])
    )


def test_a_budget_seat_is_declined(model_server):
    with pytest.raises(sdk.Unsupported, match="Finite or Box"):
        simulate_with_model(model_server, {"game": KELLY_GAME, "rounds": 1})


def test_late_feedback_is_attributed_to_its_own_round(model_server):
    model_server.script('{"action": 1}', '{"action": 0}', '{"action": 0}')
    feedback = {"kind": "bandit", "delay": {"fixed": 1}}
    simulate_with_model(model_server, overrides={"rounds": 3, "feedback": feedback})
    assert "Round 1: you played 1; you have not been told" in model_server.prompts[1]
    assert (
        "Round 1: you played 1; your payoff was 1.\nRound 2: you played 0; you have not been told"
    ) in model_server.prompts[2]


def test_notes_last_until_they_are_replaced_and_history_is_limited(model_server):
    notes = ['{"notes": "plan A", "action": 0}', '{"action": 0}', '{"notes": "B", "action": 0}']
    model_server.script(*notes, '{"action": 0}')
    simulate_with_model(model_server, overrides={"rounds": 4}, notes=True, history=2)
    prompts = model_server.prompts
    assert '"notes"' in prompts[0]
    shown_notes = [re.findall(r"earlier rounds:\n(.*)", prompt) for prompt in prompts]
    assert shown_notes == [[], ["plan A"], ["plan A"], ["B"]]
    assert re.findall(r"^Round (\d)", prompts[3], re.MULTILINE) == ["2", "3"]


def test_the_prompt_the_parser_and_the_fallback_can_be_replaced(model_server):
    model_server.script("D", "?", "C")
    results = simulate_with_model(
        model_server,
        overrides={"rounds": 3},
        prompt=lambda inputs: f"{[past.action for past in inputs.history]} {inputs.notes}",
        parser=lambda reply, seat: Decision({"C": 0, "D": 1}[reply], notes=reply),
        fallback=lambda inputs: 0,
        max_attempts=1,
    )
    assert model_server.prompts == ["[] ", "[1] D", "[1, 0] D"]
    assert list(results.transcripts.action) == [1, None, 0, 0]


def make_seat(actions, labels=()):
    fields = {"match": "", "player": 0, "feedback": "bandit", "rounds": 1, "replicas": 1, "key": 0}
    return sdk.Seat(actions=actions, labels=labels, **fields)


WORDS = make_seat(sdk.Finite(2), ("stag", "hare"))
PRICES = make_seat(sdk.Finite(3), ("1", "1.5", "2"))
PLANE = make_seat(sdk.Box([0, 0], [1, 2]))


@pytest.mark.parametrize(
    ("seat", "reply", "action"),
    [
        (WORDS, 'Not {"action": "stag"} but {"action": " HARE"}.', 1),
        (WORDS, '{"action": 1, "notes": {"action": 0}}', 1),
        (WORDS, '{"notes": "two\nlines {", "action": "stag"}', 0),
        (PRICES, '{"action": 1}', 0),
        (PRICES, '{"action": "2.00"}', 2),
        (PLANE, '{"action": [1, "0.5"]}', [1, 0.5]),
    ],
)
def test_a_valid_reply_is_parsed(seat, reply, action):
    assert parse_reply(reply, seat).action == action


@pytest.mark.parametrize(
    ("seat", "reply"),
    [
        (WORDS, "stag"),
        (WORDS, '{"action": "stag"} or rather {"action": hare}'),
        (WORDS, '{"action": true}'),
        (WORDS, '{"action": 2}'),
        (WORDS, '{"action": 0.5}'),
        (WORDS, '{"action": null}'),
        pytest.param(WORDS, '{"action": ' * 20_000, id="nested"),
        (PRICES, '{"action": 0}'),
        (PRICES, '{"action": 1.4}'),
        (PLANE, '{"action": 1}'),
        (PLANE, '{"action": [NaN, 1]}'),
        (PLANE, '{"action": [1.5, 1]}'),
    ],
)
def test_an_invalid_reply_is_refused(seat, reply):
    with pytest.raises(ValueError, match=r"action|number|range"):
        parse_reply(reply, seat)


def test_each_kind_of_failure_is_retried_and_recorded(model_server):
    def answer_slowly():
        time.sleep(0.05)
        return '{"action": 1}'

    failures = {
        "HTTP 429": RawResponse(429, headers={"Retry-After": "0.01"}),
        "HTTP 500": RawResponse(500, "<html>"),
        "HTTP 400": RawResponse(400),
        "no reply within 2 s": model_server.hang,
        "the connection failed": None,
        "the response is not a chat": RawResponse(200, "not JSON"),
        "the response is not a chat completion": RawResponse(200, '{"choices": []}'),
        "invalid reply: it was too long": make_completion('{"action": 0}', "length"),
        "invalid reply: the reply does not end in": "I refuse to play \ud800.",
    }
    model_server.script(*failures.values(), answer_slowly)
    results = simulate_with_model(model_server, max_attempts=10, timeout_seconds=2)
    *errors, last_error = results.transcripts.error
    assert [error[: len(start)] for error, start in zip(errors, failures, strict=True)] == [
        *failures
    ]
    assert (last_error, results.trace("action", 0).item()) == ("", 1)
    assert results.summary["players"][0]["incidents"] == {}


@parametrize_play
def test_a_fallback_is_an_incident_and_affects_only_its_replica(model_server, play):
    def answer(prompt):
        _, round, replica = parse_tag(prompt)
        if round == 1:
            return '{"action": 2}'
        return ['{"action": 0}', "nonsense", RawResponse(429)][replica]

    model_server.answer = answer
    spec = {"game": "shapley", "rounds": 2, "replicas": 3, "trace": ["action"]}
    results = play(spec, [create_tagged_agent(model_server.base_url, max_attempts=2)])
    assert results.trace("action", 0).tolist() == [[2, 2, 2], [0, 2, 2]]
    assert results.summary["players"][0]["incidents"] == {"fallback": 2}
    fallbacks = results.transcripts.query("fallback")
    assert fallbacks[["round", "replica", "action", "reply"]].values.tolist() == [
        [2, 1, 2, ""],
        [2, 2, 2, ""],
    ]
    assert len(model_server.requests) == 3 + 1 + 2 + 2


def test_a_random_fallback_depends_only_on_the_seed(model_server):
    model_server.answer = lambda prompt: "nonsense"
    arguments = {"overrides": {"rounds": 4, "replicas": 4}, "fallback": "random", "max_attempts": 1}
    first, second = (simulate_with_model(model_server, **arguments) for _ in range(2))
    assert (first.trace("action", 0) == second.trace("action", 0)).all()
    assert set(first.trace("action", 0).ravel()) == {0, 1}


@pytest.mark.parametrize(
    ("response", "request_count", "message"),
    [
        (RawResponse(401), 1, "HTTP 401"),
        (RawResponse(404), 1, "HTTP 404"),
        (RawResponse(429, '{"error": {"code": "insufficient_quota"}}'), 1, "quota"),
        (RawResponse(400), 2, "HTTP 400"),
        (None, 2, "the connection failed"),
        (make_completion('{"action": 0}', has_usage=False), 1, "no token counts"),
    ],
)
def test_an_unusable_endpoint_stops_the_match(model_server, response, request_count, message):
    model_server.answer = lambda prompt: response
    with pytest.raises(EndpointError, match=message) as error:
        simulate_with_model(model_server, overrides={"rounds": 3}, max_attempts=2, token_budget=999)
    assert len(model_server.requests) == len(error.value.results.transcripts) == request_count


@parametrize_play
def test_all_seats_and_replicas_have_requests_in_flight_at_once(model_server, play):
    barrier = threading.Barrier(3 * 4, timeout=TIMEOUT_SECONDS)
    model_server.answer = lambda prompt: f'{{"action": {barrier.wait() / 4}}}'
    agents = [create_agent(model_server.base_url) for _ in range(3)]
    results = play({"game": COURNOT_GAME, "rounds": 2, "replicas": 4}, agents)
    assert sorted(results.transcripts.action) == sorted([index / 4 for index in range(12)] * 2)


def test_concurrency_limits_the_requests_in_flight(model_server):
    barrier, slots = threading.Barrier(2, timeout=TIMEOUT_SECONDS), threading.Semaphore(2)

    def answer(prompt):
        if not slots.acquire(blocking=False):
            return RawResponse(403)
        barrier.wait()
        time.sleep(0.02)
        slots.release()
        return '{"action": 0}'

    model_server.answer = answer
    results = simulate_with_model(model_server, overrides={"replicas": 6}, concurrency=2)
    assert list(results.transcripts.error) == [""] * 6


def test_the_key_is_in_no_file_log_error_repr_or_pickle(model_server, tmp_path, caplog):
    echo = f'{{"error": {{"message": "wrong key {API_KEY}"}}}}'
    model_server.script(
        f'{API_KEY} {{"action": 0}}', RawResponse(500, echo), RawResponse(401, echo)
    )
    agent = create_agent(model_server.base_url)
    with caplog.at_level(logging.DEBUG), pytest.raises(EndpointError) as error:
        sdk.run(DILEMMA | {"rounds": 2}, [agent], out="match")
    assert "wrong key [API key]" in str(error.value)
    assert len(error.value.results.transcripts) == 3
    texts = [*traceback.format_exception(error.value), caplog.text, repr(agent), repr(vars(agent))]
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for data in [*map(str.encode, texts), pickle.dumps(agent), *files]:
        assert API_KEY.encode() not in data

    def compute_agent_fingerprint(**arguments):
        return compute_fingerprint({"learner": create_agent(model_server.base_url, **arguments)})

    assert compute_agent_fingerprint() == compute_agent_fingerprint(api_key="another key")
    assert compute_agent_fingerprint() == compute_fingerprint({"learner": agent})
    assert compute_agent_fingerprint() != compute_agent_fingerprint(history=3)


def test_a_copy_keeps_the_key_and_a_pickle_needs_the_variable(model_server, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "key-of-the-environment\n")
    agent = create_agent(model_server.base_url)
    sdk.simulate(DILEMMA, [copy.deepcopy(agent)])
    with pytest.raises(sdk.HannanError, match=r"pickled.*OPENAI_API_KEY"):
        sdk.simulate(DILEMMA, [pickle.loads(pickle.dumps(agent))])
    agent = create_agent(model_server.base_url, api_key=None, api_key_variable="OTHER_KEY")
    sdk.simulate(DILEMMA, [pickle.loads(pickle.dumps(agent))])
    keys = [request["authorization"] for request in model_server.requests]
    assert keys == [f"Bearer {API_KEY}", "Bearer key-of-the-environment"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"base_url": None}, "base_url.*OPENAI_BASE_URL"),
        ({"base_url": "http://user:secret@127.0.0.1/v1"}, "base_url: may have no credentials"),
        ({"concurrency": 0}, "concurrency"),
        ({"history": -1}, "history"),
        ({"max_attempts": 0}, "max_attempts"),
        ({"fallback": "best"}, "fallback"),
        ({"prompt": "You are a firm."}, "prompt must be a function"),
        ({"token_budget": 0}, "token_budget"),
        ({"options": {"stream": True}}, "options.*stream"),
    ],
)
def test_a_bad_argument_is_refused_at_once(model_server, arguments, message):
    with pytest.raises(sdk.HannanError, match=message):
        LanguageModelAgent("mock", **{"base_url": model_server.base_url} | arguments)


def test_a_study_plays_the_agent_and_fails_a_cell_with_a_fallback(model_server):
    model_server.answer = lambda prompt: "nonsense" if "Ramble" in prompt else '{"action": 1}'

    base_url = model_server.base_url

    def make_spec(instructions):
        agent = LanguageModelAgent("mock", base_url=base_url, max_attempts=1)
        return DILEMMA | {"players": [{"learner": agent}, DEFECTOR], "instructions": instructions}

    with pytest.warns(UserWarning, match="1 of the actions of seat 0 were fallbacks"):
        study = sdk.sweep(make_spec, grid={"instructions": ["Play", "Ramble"]}, threads=1)
    assert list(study.table.query("metric == 'payoff' and player == 0")["mean"]) == [1]


def test_a_local_endpoint_is_reached_without_the_proxy(model_server, monkeypatch):
    with socket.socket() as closed_proxy:
        closed_proxy.bind(("127.0.0.1", 0))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed_proxy.getsockname()[1]}")
        assert simulate_with_model(model_server).complete


def test_the_example_needs_a_model_name_only_if_the_endpoint_has_several(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.base_url)
    find_model = runpy.run_path(PRICER)["find_model"]
    assert find_model() == "mock"
    model_server.models.append({"id": "other"})
    with pytest.raises(sdk.HannanError, match=r"HANNAN_MODEL.*other"):
        find_model()


def test_the_demos_pricer_plays_against_its_learner(hannan, model_server):
    model_server.answer = lambda prompt: '{"notes": "hold", "action": 1.473}'
    directory = ROOT / "docker/language-model"
    mounted = re.search(r"(\S+):/agent/agent.py", (directory / "compose.yaml").read_text())[1]
    server = hannan.serve(directory / "match.yaml", "--set=replicas=1")
    hannan.start_agent(server, "--seat", 1)
    environment = {"HANNAN_SERVER": server.address, "OPENAI_BASE_URL": model_server.base_url}
    environment |= dict.fromkeys(["OPENAI_API_KEY", "HANNAN_MODEL", "HANNAN_TOKEN_BUDGET"], "")
    subprocess.run([sys.executable, directory / mounted], env=os.environ | environment, check=True)
    results = sdk.load(server.expect_success().results.path)
    assert len(results.transcripts) == results.summary["rounds"]
    # The best response to the Nash price is the Nash price.
    assert results.summary["players"][1]["last_action"] == pytest.approx([1.473], abs=0.02)


def test_the_example_and_the_documentation_play(hannan, model_server, monkeypatch):
    model_server.answer = lambda prompt: '{"action": 1}'
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.base_url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    example = ROOT / "examples/pricing/language_model.yaml"
    assert len(sdk.run(example, overrides={"rounds": 2}).transcripts) == 2 * 4

    page = (ROOT / "docs/language-models.md").read_text()
    page = page.replace("http://127.0.0.1:8000/v1", model_server.base_url)
    scope = {}
    for code in re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        exec(code, scope)
    assert scope["results"].complete
