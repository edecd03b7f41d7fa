"""Entrants that play several matches at once."""

import itertools
import json
import os
import signal
import sys
from pathlib import Path

import grpc
import pytest

from e2e.proxy import Proxy
from e2e.rival_model import compute_sampled_standings
from e2e.support import ROOT, wait_until
from e2e.tournaments import (
    DEADLINE_SECONDS,
    MATRIX_SPEC,
    SHORT_SPEC,
    compute_standings,
    count_finished_matches,
    make_agent_command,
    make_baselines,
    make_constant_learner,
    read_standings,
    start_tournament,
    wait_for_entrant_tokens,
    write_roster,
)

BASELINE_ACTIONS = {"A": 2, "B": 6, "C": 3}
BASELINE_RULES = {
    "roster": "roster.csv",
    "baselines": make_baselines(BASELINE_ACTIONS),
    "games": [SHORT_SPEC],
    "deadlines": {"round_seconds": 100},
}
LEARNING_RULES = {
    "roster": "roster.csv",
    "games": [{"game": "shapley", "feedback": {"kind": "bandit"}, "rounds": 300, "replicas": 2}],
    "seed": 1,
    "deadlines": {"round_seconds": 100},
}
TEAMS = ["Ann", "Bob", "Cy", "Di"]


def start_entrants(hannan, server, address, lane_counts):
    tokens = wait_for_entrant_tokens(server)
    return [
        hannan.start(
            *("agent", "--server", address, "--matches-at-once", lane_count),
            env={"HANNAN_TOKEN": tokens[name]},
        )
        for name, lane_count in zip(TEAMS, lane_counts, strict=True)
    ]


def read_score_files(server):
    return [server.results.read_bytes(name) for name in ("leaderboard.csv", "head_to_head.csv")]


def play_to_end(stream, action):
    for round_number in range(1, SHORT_SPEC["rounds"] + 1):
        stream.send_action(round_number, indices=[action])
        stream.receive("feedback")
    return stream.receive_end()


def rejoin_lane(stream, token, lane):
    """Returns the End that a lane gets when no match is left."""
    stream.send(join={"token": token, "lane": lane})
    return stream.receive_end()


def test_each_lane_has_a_match_of_its_own_and_keeps_it_on_joining_again(hannan, connect):
    write_roster(hannan, {"Team": ""})
    server = start_tournament(hannan, BASELINE_RULES)
    token = wait_for_entrant_tokens(server)["Team"]
    streams = [connect(server.address) for _ in range(6)]
    seats = [stream.join(token=token, lane=lane) for lane, stream in enumerate(streams)]
    assert len({seat.match for seat in seats}) == 6
    replaced, streams[4] = streams[4], connect(server.address)
    assert streams[4].join(token=token, lane=4).match == seats[4].match
    end = replaced.receive_end()
    assert end.outcome == end.OUTCOME_REJECTED
    ends = [play_to_end(stream, 1) for stream in streams]
    assert {lane_end.outcome for lane_end in ends} == {end.OUTCOME_COMPLETE}
    for lane in (lane for lane, lane_end in enumerate(ends) if lane_end.more):
        assert not rejoin_lane(connect(server.address), token, lane).more
    actions = BASELINE_ACTIONS | {"Team": 1}
    pairs = itertools.permutations(actions, 2)
    assert read_standings(server.expect_success()) == compute_standings(actions, pairs, rounds=5)


@pytest.mark.parametrize("lane", [-1, 16])
def test_a_lane_beyond_the_cap_is_refused(hannan, connect, lane):
    write_roster(hannan, {"Team": ""})
    server = start_tournament(hannan, BASELINE_RULES)
    with pytest.raises(grpc.RpcError, match="0 to 15") as refusal:
        connect(server.address).join(token=wait_for_entrant_tokens(server)["Team"], lane=lane)
    assert refusal.value.code() == grpc.StatusCode.OUT_OF_RANGE
    hannan.start_agent(server, "--matches-at-once", lane + 1).expect_failure(
        "--matches-at-once", "1 to 16"
    )


def test_standings_equal_those_of_sequential_play_after_a_disconnection_and_a_restart(hannan):
    write_roster(hannan, dict.fromkeys(TEAMS, ""))
    sequential = start_tournament(hannan, LEARNING_RULES)
    start_entrants(hannan, sequential, sequential.address, [1] * 4)
    sequential.expect_success()

    first = start_tournament(hannan, LEARNING_RULES)
    proxy = Proxy(first.address)
    hannan.callback(proxy.close)
    agents = start_entrants(hannan, first, proxy.address, [16, 4, 2, 1])
    wait_until(lambda: count_finished_matches(first) >= 1, "a match to end")
    proxy.disconnect_all(notify_server=False)
    wait_until(lambda: first.read_events("rejoined"), "a lane to come back")
    first.popen.kill()
    assert first.popen.wait() == -signal.SIGKILL
    assert count_finished_matches(first) < 12
    second = start_tournament(hannan, LEARNING_RULES, out=first.results.path)
    proxy.target = second.address
    assert read_score_files(second.expect_success()) == read_score_files(sequential)
    for agent in agents:
        agent.expect_success()


def test_a_stalled_lane_forfeits_only_its_own_match(hannan, connect):
    write_roster(hannan, {"Team": "", "Away": "false"})
    rules = BASELINE_RULES | {
        "deadlines": {"round_seconds": 100, "match_seconds": DEADLINE_SECONDS}
    }
    server = start_tournament(hannan, rules)
    token = wait_for_entrant_tokens(server)["Team"]
    stalled = connect(server.address)
    assert stalled.join(token=token, lane=9).player == 0  # Its first match, against A.
    learner = ("--learner", json.dumps(make_constant_learner(1)))
    agent = hannan.start_agent(
        server, *learner, "--matches-at-once", 3, env={"HANNAN_TOKEN": token}
    )
    end = stalled.receive_end()
    assert end.outcome == end.OUTCOME_FORFEITED
    if end.more:
        rejoin_lane(connect(server.address), token, 9)
    agent.expect_success()
    actions = BASELINE_ACTIONS | {"Team": 1}
    pairs = set(itertools.permutations(actions, 2)) - {("Team", "A")}
    forfeits = [("Team", 0), *[("Away", 0), ("Away", 1)] * 4]
    # A has no result against Team in seat 1, so that one is predicted.
    predicted = {"A": compute_sampled_standings(actions, pairs, rounds=5)["A"]}
    assert (
        read_standings(server.expect_success())
        == compute_standings(actions, pairs, forfeits, rounds=5) | predicted
    )


def test_when_some_lanes_fail_the_others_play_the_remaining_matches(hannan):
    write_roster(hannan, {"Team": ""})
    incompatible_game = {
        "game": "stag_hunt",
        "rounds": 5,
    }  # The learner has scores for seven actions.
    rules = {
        "roster": "roster.csv",
        "baselines": [{"learner": "uniform"}],
        "games": [incompatible_game, SHORT_SPEC, SHORT_SPEC, SHORT_SPEC],
        "deadlines": {"round_seconds": DEADLINE_SECONDS, "forfeit_after": 1},
    }
    server = start_tournament(hannan, rules)
    token = {"HANNAN_TOKEN": wait_for_entrant_tokens(server)["Team"]}
    learner = ("--learner", json.dumps(make_constant_learner(1)))
    hannan.start_agent(server, *learner, "--matches-at-once", 3, env=token).expect_failure(
        "initial_scores"
    )
    assert read_standings(server.expect_success())["Team"][2:] == (8, 2)


def test_practice_and_a_single_match_use_one_lane(hannan):
    write_roster(hannan, {"Team": ""})
    practice = start_tournament(hannan, BASELINE_RULES, "--practice")
    token = {"HANNAN_TOKEN": wait_for_entrant_tokens(practice)["Team"]}
    agent = hannan.start_agent(practice, "--matches-at-once", 4, env=token).expect_success()
    assert agent.stdout.count("Playing seat") == 1

    server = hannan.serve(MATRIX_SPEC)
    for agent in [hannan.start_agent(server, "--matches-at-once", 4) for _ in range(2)]:
        assert agent.expect_success().stdout.count("Playing seat") == 1
    server.expect_success()


def test_started_commands_and_submissions_may_use_several_lanes(hannan):
    (hannan.directory / "agents").mkdir()
    # No match can end before all six of its matches are open.
    hannan.write_file(
        "agents/Py.py",
        "import threading, hannan\n"
        "together = threading.Barrier(6)\n"
        "class Waits(hannan.Agent):\n"
        "    def start(self, seat): together.wait()\n"
        "    def act(self, round): return [4]\n"
        "    def observe(self, feedback): pass\n"
        "hannan.play(Waits(), matches_at_once=16)\n",
    )
    write_roster(hannan, {"Team": make_agent_command(1) + " --matches-at-once 16", "Far": ""})
    rules = BASELINE_RULES | {"agents": "agents", "baselines": make_baselines({"A": 2})}
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    server = start_tournament(
        hannan, rules, env={"PATH": path, "PYTHONPATH": str(ROOT / "client/python")}
    )
    token = {"HANNAN_TOKEN": wait_for_entrant_tokens(server)["Far"]}
    hannan.start_agent(
        server, "--learner", json.dumps(make_constant_learner(3)), "--matches-at-once", 6, env=token
    )
    actions = {"Team": 1, "Far": 3, "Py": 4, "A": 2}
    pairs = itertools.permutations(actions, 2)
    assert read_standings(server.expect_success()) == compute_standings(actions, pairs, rounds=5)
