"""A Python agent that plays a sequence of tournament matches."""

import itertools
import signal
import threading
import time

import pytest

import hannan as sdk
from e2e.support import TIMEOUT_SECONDS, Results, wait_until
from e2e.tournaments import (
    DEADLINE_SECONDS,
    SHORT_SPEC,
    compute_standings,
    make_baselines,
    read_standings,
    start_tournament,
    wait_for_entrant_tokens,
    write_roster,
)
from hannan._protocol import client
from python.agents import ScriptedAgent

SEAT = {"actions": {"finite": {"count": 2}}, "rounds": 1, "replicas": 1, "next_round": 1}
SEAT |= {"feedback": "FEEDBACK_KIND_BANDIT", "key": 77}
ROUND_SCRIPT = ["read", {"feedback": {"round": 1, "values": [1]}}]


class EntrantAgent(ScriptedAgent):
    def __init__(self):
        super().__init__(lambda round: [0] * self.seat.replicas)
        self.matches = []

    def start(self, seat):
        super().start(seat)
        self.matches.append((seat.match, self.feedbacks))


def make_seat_message(match):
    return {"seat": SEAT | {"match": match}}


def make_end_message(outcome, **fields):
    return {"end": {"outcome": f"OUTCOME_{outcome}", **fields}}


def test_each_match_is_a_new_start(protocol_server, capsys, caplog):
    address, received = protocol_server(
        [
            make_seat_message("a"),
            *ROUND_SCRIPT,
            make_end_message("COMPLETE", reason="well played", more=True),
        ],
        [
            make_seat_message("b"),
            "read",
            make_end_message("FORFEITED", reason="too slow", more=True),
        ],
        [make_seat_message("c"), "read"],
        [make_seat_message("d"), *ROUND_SCRIPT, make_end_message("COMPLETE", more=True)],
        [make_end_message("COMPLETE", reason="none is left")],
    )
    sdk.play(agent := EntrantAgent(), address, token="secret")
    played = {match: len(feedbacks) for match, feedbacks in agent.matches}
    assert played == {"a": 1, "b": 0, "c": 0, "d": 1}
    joins = [message.join for message in received if message.HasField("join")]
    first = ("secret", "", 0, False)
    claims = [(j.token, j.match, j.key, j.HasField("seat")) for j in joins]
    assert claims == [first, first, first, ("secret", "c", 77, True), first]
    assert capsys.readouterr().out == "The match is complete: well played\n"
    assert "too slow" in caplog.text


def test_forfeiting_the_last_match_is_an_error(protocol_server):
    address, _ = protocol_server(
        [make_seat_message("a"), "read", make_end_message("FORFEITED", reason="too slow")]
    )
    with pytest.raises(sdk.MatchStopped, match="too slow"):
        sdk.play(EntrantAgent(), address)


def test_waiting_for_a_match_does_not_count_against_the_retry_timeout(protocol_server, monkeypatch):
    monkeypatch.setattr(client, "_HEALTHY_SECONDS", 0.1)
    address, _ = protocol_server(
        [],
        ["wait"],
        ["wait"],
        [make_seat_message("a"), *ROUND_SCRIPT, make_end_message("COMPLETE")],
    )
    sdk.play(agent := EntrantAgent(), address, retry_seconds=0.15)
    assert len(agent.feedbacks) == 1


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_an_entrant_waits_through_a_restart_and_plays_every_match(hannan, stop):
    hannan.write_file("roster.csv", "name\nearly\nlate\n")
    games = [{"game": game, "rounds": 3, "replicas": 2} for game in ("shapley", "stag_hunt")]
    tournament = {"roster": "roster.csv", "games": games}
    server = hannan.start_match("tournament", tournament, "--listen", "127.0.0.1:0")
    address, out = server.address, server.results.path
    wait_until((server.token_directory / "entrants.csv").exists, "the tokens")
    tokens = {
        row["name"]: row["token"]
        for row in Results(server.token_directory).read_rows("entrants.csv")
    }
    agents = {name: EntrantAgent() for name in tokens}

    def play_as(name):
        sdk.play(agents[name], address, token=tokens[name])

    early = threading.Thread(target=play_as, args=["early"], daemon=True)
    early.start()
    time.sleep(0.3)
    getattr(server.popen, stop)()
    server.popen.wait()
    restarted = hannan.start_match("tournament", tournament, "--listen", address, out=out)
    assert early.is_alive()
    play_as("late")
    early.join()
    restarted.expect_success()
    for agent in agents.values():
        assert len(dict(agent.matches)) == 4
        assert [len(feedbacks) for _, feedbacks in agent.matches] == [3] * 4


def start_against_baselines(hannan):
    """Starts a tournament in which Team has four matches. Returns it and Team's credentials."""
    write_roster(hannan, {"Team": ""})
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"A": 2, "B": 6}),
        "games": [SHORT_SPEC],
    }
    server = start_tournament(
        hannan, rules | {"deadlines": {"round_seconds": DEADLINE_SECONDS, "forfeit_after": 1}}
    )
    return server, {"server": server.address, "token": wait_for_entrant_tokens(server)["Team"]}


def test_matches_at_once_each_have_a_copy_of_the_agent(hannan):
    barrier, started_agents = threading.Barrier(4, timeout=TIMEOUT_SECONDS), []

    class WaitingAgent(ScriptedAgent):
        def start(self, seat):
            super().start(seat)
            started_agents.append(self)
            barrier.wait()

    server, credentials = start_against_baselines(hannan)
    sdk.play(WaitingAgent([1]), matches_at_once=5, **credentials)
    assert [len(agent.feedbacks) for agent in started_agents] == [5] * 4
    actions = {"Team": 1, "A": 2, "B": 6}
    pairs = itertools.permutations(actions, 2)
    assert read_standings(server.expect_success()) == compute_standings(actions, pairs, rounds=5)


def test_one_copy_that_fails_costs_only_its_match_and_is_raised_at_the_end(hannan):
    starts = itertools.count()

    class FailingAgent(ScriptedAgent):
        def start(self, seat):
            super().start(seat)
            if next(starts) == 0:
                raise ValueError("a bug")

    server, credentials = start_against_baselines(hannan)
    with pytest.raises(ValueError, match="a bug"):
        sdk.play(FailingAgent([1]), matches_at_once=2, **credentials)
    assert read_standings(server.expect_success())["Team"][2:] == (4, 1)
    assert "ValueError: a bug" in server.results.read_rows("failures.csv")[0]["failure"]


def test_matches_at_once_changes_nothing_outside_a_tournament(hannan):
    server = hannan.serve(SHORT_SPEC)
    hannan.start_agent(server)
    sdk.play(agent := EntrantAgent(), server.address, matches_at_once=4)
    assert len(agent.feedbacks) == 5
    server.expect_success()


def test_matches_at_once_needs_a_count_within_the_cap_and_an_agent_that_can_be_copied():
    for count in (0, 17, 1.5):
        with pytest.raises(sdk.HannanError, match=r"matches_at_once must be .* 1 to 16"):
            sdk.play(EntrantAgent(), matches_at_once=count)
    with pytest.raises(sdk.HannanError, match=r"cannot copy .* in `start`"):
        sdk.play(ScriptedAgent(threading.Lock()), matches_at_once=2)


def test_ctrl_c_ends_every_thread(hannan):
    barrier, threads = threading.Barrier(2, timeout=TIMEOUT_SECONDS), []

    class InterruptingAgent(ScriptedAgent):
        def start(self, seat):
            super().start(seat)
            threads.append(threading.current_thread())
            if barrier.wait() == 0:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    write_roster(hannan, {"Team": ""})
    long_spec = SHORT_SPEC | {"rounds": 10**7}
    rules = {"roster": "roster.csv", "baselines": make_baselines({"A": 2}), "games": [long_spec]}
    server = start_tournament(hannan, rules)
    token = wait_for_entrant_tokens(server)["Team"]
    hannan.callback(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        sdk.play(InterruptingAgent([1]), server.address, token=token, matches_at_once=2)
    wait_until(lambda: not set(threads) & set(threading.enumerate()), "the threads to end")
