"""POST /api/v1/play, as an agent uses it."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from e2e.http_play import PlayClient, send_request, wait_for_url
from e2e.specs import TWO_BY_THREE, make_spec
from e2e.support import TIMEOUT_SECONDS, wait_until
from e2e.tournaments import (
    SHORT_SPEC,
    make_baselines,
    start_tournament,
    wait_for_entrant_tokens,
    write_roster,
)

ROW_PAYOFFS = TWO_BY_THREE["normal_form"]["payoffs"][0]
# The rival always plays its action 1.
CONSTANT_RIVAL = {
    "learner": {"hedge": {"step": {"scale": 1e-9}, "initial_scores": [0, 1000, 0]}},
    "hosted": True,
}
SPEC = make_spec(TWO_BY_THREE, players=[{}, CONSTANT_RIVAL], rounds=3, replicas=2)


def create_client(server, seat=0, **query):
    url = wait_for_url(server)
    return PlayClient(url, (server.token_directory / f"seat-{seat}").read_text().strip(), **query)


def list_types(messages):
    return [(message["type"], message.get("round")) for message in messages]


def test_a_match_is_played_and_every_request_can_be_repeated(hannan):
    server = hannan.serve(SPEC, "--stay")
    client = create_client(server, name="Ann")
    start, act = client.exchange()
    assert client.exchange() == [start, act]
    assert start.pop("key").isdigit()
    assert start == {
        "type": "start",
        "match": start["match"],
        "player": 0,
        "actions": {"finite": {"count": 2}},
        "feedback": "vector",
        "rounds": 3,
        "replicas": 2,
    }
    assert (act["type"], act["round"]) == ("act", 1)
    for round_number, action in enumerate([[0, 1], [1, 1], [1, 0]], 1):
        feedback, following = client.exchange(round=round_number, action=action)
        assert client.exchange(round=round_number, action=action) == [feedback, following]
        assert client.exchange() == [feedback, following]
        assert feedback == {
            "type": "feedback",
            "round": round_number,
            "action": action,
            "values": [[ROW_PAYOFFS[0][1], ROW_PAYOFFS[1][1]]] * 2,
        }
    assert following == {
        "type": "end",
        "outcome": "complete",
        "reason": "",
        "rounds_played": 3,
        "more": False,
    }
    assert server.results.read_summary()["players"][0]["agent"] == "Ann"
    assert server.results.read_incidents(0) == {}
    assert server.results.read_final()["payoff", 0] == [(2 + 5 + 5) / 3, (5 + 5 + 2) / 3]


def test_an_invalid_request_names_its_fault_and_keeps_the_seat(hannan):
    client = create_client(hannan.serve(SPEC))
    client.exchange()
    for body, expected_status, phrase in [
        (b"", 400, "is not JSON"),
        (b"{'round': 1}", 400, "is not JSON (byte 2"),
        (b"[0, 1]", 400, "expected a JSON object"),
        (b'{"action":' + b"[" * 10_000, 400, "more than 2 levels"),
        ({"round": 1, "actions": [0, 1]}, 400, "Did you mean 'action'?"),
        ({"action": [0, 1]}, 400, "`round` and `action` must be sent together"),
        ({"round": 0, "action": [0, 1]}, 400, "`round` must be an integer of at least 1"),
        ({"round": 1, "action": [0]}, 400, "one number for each of 2 replicas"),
        ({"round": 1, "action": [0, [1]]}, 400, "mixes numbers and arrays"),
        ({"round": 1, "action": [0, "1"]}, 400, "must hold only numbers"),
        ({"round": 1, "action": [0, 0.5]}, 400, "send an integer from 0 to 1"),
        ({"round": 1, "action": [0, 2]}, 400, "replica 1: expected an action from 0 to 1, got 2"),
        ({"round": 1, "action": [0, 1], "report": [[0], [0, 0]]}, 400, "differ in length"),
        ({"round": 2, "action": [0, 1]}, 409, "no `act` was sent for round 2"),
    ]:
        status, text = client.post(body)
        assert (status, phrase in text) == (expected_status, True), text
    assert client.exchange(round=1, action=[0, 1])[0]["action"] == [0, 1]
    assert client.post({"round": 1, "action": [1, 1]})[0] == 409


def test_only_a_seat_token_is_accepted_and_only_this_route_allows_other_origins(hannan):
    server = hannan.serve(SPEC)
    client = create_client(server)
    operator_token = (server.token_directory / "operator").read_text().strip()
    for token in "", "wrong", client.token + "0", operator_token:
        assert PlayClient(client.url, token).post({})[0] == 401
    assert client.post({}, lane=1)[0] == 400

    origin = {"Origin": "https://example.test"}
    for method, path, is_allowed in [
        ("OPTIONS", "/api/v1/play", True),
        ("POST", "/api/v1/play", True),
        ("OPTIONS", "/api/matches", False),
        ("GET", "/metrics", False),
        ("GET", "/", False),
    ]:
        body = b"{}" if method == "POST" else None
        headers = send_request(client.url + path, method, body, origin)[2]
        assert ("Access-Control-Allow-Origin" in headers) == is_allowed, path


@pytest.mark.parametrize(("path", "size"), [("/api/v1/play", 2**26 + 1), ("/api/pair", 1)])
def test_a_body_beyond_the_limit_is_refused_before_it_is_read(hannan, path, size):
    address = urlsplit(wait_for_url(hannan.serve(SPEC))).netloc
    connection = http.client.HTTPConnection(address, timeout=TIMEOUT_SECONDS)
    hannan.callback(connection.close)
    connection.request("POST", path, headers={"Content-Length": str(size)})
    assert connection.getresponse().status == 413
    assert connection.sock is None


def test_a_client_catches_up_after_its_own_restart_and_the_servers(hannan):
    server = hannan.serve(SPEC)
    client = create_client(server)
    start, _ = client.exchange()
    first, _ = client.exchange(round=1, action=[0, 1])
    assert client.exchange(observed=0)[:2] == [start, first]
    second, _ = client.exchange(round=2, action=[1, 0])
    server.kill()

    server = hannan.serve(SPEC, out=server.results.path)
    client = create_client(server)
    *history, act = client.exchange(round=3, action=[1, 1])
    assert (history, act["round"]) == ([start, first, second], 3)
    assert list_types(client.exchange(round=3, action=[1, 1])) == [("feedback", 3), ("end", None)]
    server.expect_success()


def test_a_long_catch_up_comes_in_parts(hannan):
    noise = {"noise": {"gaussian": {"sigma": 1}}}
    spec = SPEC | {"rounds": 41, "replicas": 4000, "feedback": noise, "report": False}
    client = create_client(hannan.serve(spec))
    client.exchange()
    action = [1] * 4000
    expected = [client.exchange(round=r, action=action)[0] for r in range(1, 41)]

    parts = [client.exchange(observed=0)]
    while (act := parts[-1][-1])["round"] < 41:
        parts.append(client.exchange(round=act["round"], action=[0] * 4000))
    assert len(parts) > 1
    assert [m for part in parts for m in part if m["type"] == "feedback"] == expected


def test_a_missed_deadline_is_reported_and_its_late_action_is_discarded(hannan):
    deadlines = {"on_fault": "random", "round_seconds": 0.1}
    server = hannan.serve(SPEC | {"rounds": 1000, "record_every": 1, "deadlines": deadlines})
    client = create_client(server)
    late_round = client.exchange()[-1]["round"]
    server.results.wait_for_round(late_round + 1)
    *missed, act = client.exchange(round=late_round, action=[0, 0])
    assert [(m["round"], m["substituted"]) for m in missed] == [
        (round_number, True) for round_number in range(late_round, act["round"])
    ]
    assert len(missed) >= 2


def test_forty_long_polls_wait_at_once(hannan):
    game = {"cournot": {"intercept": 99, "slope": 1, "costs": [0] * 40, "capacities": [2] * 40}}
    server = hannan.serve(make_spec(game, rounds=1, replicas=1, feedback={"kind": "bandit"}))

    def play_seat(seat):
        client = create_client(server, seat)
        client.exchange()
        status, text = client.post({"round": 1, "action": [[2]]})  # Waits for all other seats.
        return status, [message.get("values") for message in json.loads(text)]

    with ThreadPoolExecutor(40) as pool:
        responses = list(pool.map(play_seat, range(40)))
    assert responses == [(200, [[2 * (99 - 80)], None])] * 40
    server.expect_success()


def test_an_entrant_plays_two_lanes_and_is_told_when_no_match_is_left(hannan):
    write_roster(hannan, {"Ann": ""})
    rules = {"roster": "roster.csv", "baselines": make_baselines({"B": 1}), "games": [SHORT_SPEC]}
    server = start_tournament(hannan, rules | {"deadlines": {"round_seconds": TIMEOUT_SECONDS}})
    token, url = wait_for_entrant_tokens(server)["Ann"], wait_for_url(server)
    clients = [PlayClient(url, token, lane=lane) for lane in (0, 1)]
    assert {client.exchange()[0]["player"] for client in clients} == {0, 1}
    ends = [[client.exchange(round=r, action=3)[-1] for r in range(1, 6)][-1] for client in clients]
    assert [(end["outcome"], end["more"]) for end in ends] == [
        ("complete", True),
        ("complete", False),
    ]
    [end] = clients[0].exchange()
    assert (end["reason"], end["more"]) == ("you have no more matches", False)
    wait_until(lambda: server.popen.poll() is not None, "the tournament to end")
    rows = server.expect_success().results.read_rows("leaderboard.csv")
    assert {(row["matches"], row["faults"]) for row in rows} == {("2", "0")}
