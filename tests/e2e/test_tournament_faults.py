"""Tournaments with late, slow, crashed and absent entrants, and with restarts."""

import itertools
import signal
import sys
from collections import Counter

import pytest

from e2e.rival_model import compute_sampled_standings
from e2e.support import ROOT, wait_until
from e2e.tournaments import (
    ACTION_COUNT,
    DEADLINE_SECONDS,
    MATRIX_SPEC,
    SHORT_SPEC,
    compute_standings,
    count_finished_matches,
    list_matches,
    make_agent_command,
    make_baselines,
    read_seating,
    read_standings,
    start_entrant,
    start_tournament,
    wait_for_entrant_tokens,
    write_roster,
)


@pytest.mark.exclusive
def test_thirty_agents_finish_through_a_crash_a_hang_a_latecomer_and_a_restart(
    hannan, protocol, tmp_path_factory
):
    descriptors = next(tmp_path_factory.getbasetemp().glob("protocol*/play.binpb"))
    faulty_command = f"'{sys.executable}' '{ROOT}/tests/e2e/faulty_agent.py' '{descriptors}'"
    actions = {f"Team {n}": n % ACTION_COUNT for n in range(1, 28)} | {"Late": 3}
    remote = list(actions)[:14]
    broken = {"Crashes": f"{faulty_command} crashes", "Hangs": f"{faulty_command} falls_silent"}
    commands = {
        n: "" if n in [*remote, "Late"] else make_agent_command(a) for n, a in actions.items()
    }
    write_roster(hannan, commands | broken)
    rules = {
        "roster": "roster.csv",
        "games": [MATRIX_SPEC],
        "sample": 2,  # 60 matches, 4 for each.
        "seed": 1,
        "deadlines": {"round_seconds": DEADLINE_SECONDS, "forfeit_after": 1},
    }
    first = start_tournament(hannan, rules)
    agents = [start_entrant(hannan, first, name, actions[name]) for name in remote]
    tokens, address = wait_for_entrant_tokens(first), first.address

    def suspend_during_match():
        if count_finished_matches(first) < 10:
            return False
        first.popen.suspend()
        wait_until(lambda: first.popen.status() == "stopped", "the server to freeze")
        for match in list_matches(first):
            has_started = (match.path / "metrics.csv").exists() and "\n20," in match.read_bytes(
                "metrics.csv"
            ).decode()
            if has_started and match.read_summary()["status"] != "complete":
                return True
        first.popen.resume()
        return False

    wait_until(suspend_during_match, "a match in play")
    first.popen.kill()
    assert first.popen.wait() == -signal.SIGKILL

    server = start_tournament(hannan, rules, listen=address, out=first.results.path)
    assert wait_for_entrant_tokens(server) == tokens
    wait_until(
        lambda: count_finished_matches(server) >= 56, "every match that does not need the latecomer"
    )
    agents.append(start_entrant(hannan, server, "Late", actions["Late"]))
    server.expect_success()
    for agent in agents:
        agent.expect_success()

    scheduled, rescheduled = [], []
    for match in list_matches(server):
        if set(read_seating(match)) <= set(actions) or match.read_summary()["forfeit"].get(
            "rounds_played"
        ):
            (rescheduled if "-as-" in match.path.name else scheduled).append(read_seating(match))
    played = Counter(itertools.chain(*scheduled))
    pairs = scheduled + [(*pair, int(played[pair[1]] == 4)) for pair in rescheduled]
    actual = read_standings(server)
    assert [actual.pop(name)[2:] for name in broken] == [(4, 4)] * 2
    assert set(
        Counter(
            n for p in pairs for s, n in enumerate(p[:2]) if n in actions and p[2:] != (s,)
        ).values()
    ) == {4}
    counted = [pair for pair in pairs if not set(pair) & set(broken)]
    assert actual == compute_sampled_standings(actions, counted)
    rows = server.results.read_rows("leaderboard.csv")
    assert len(rows) == 30
    assert {row["entrant"] for row in rows if row["faults"] != "0"} == set(broken)


@pytest.mark.parametrize(
    "absent",
    [
        {"Away": "", "Away too": ""},
        {"Exits": "false"},
        {"Exits": "false", "Exits later": "sleep 1"},
        {"Misspelt": "./no-such-program"},
    ],
)
def test_absent_entrants_get_the_minimum_payoff_and_do_not_affect_other_scores(hannan, absent):
    actions = {"Team 1": 1, "Team 2": 2, "House": 6}
    write_roster(
        hannan, {"Team 1": make_agent_command(1), "Team 2": make_agent_command(2)} | absent
    )
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"House": 6}),
        "games": [SHORT_SPEC],
    }
    server = start_tournament(hannan, rules | {"wait_seconds": 0}).expect_success()
    pairs = list(itertools.permutations(actions, 2))
    forfeits = [*itertools.product(absent, (0, 1))] * (len(actions) + len(absent) - 1)
    assert read_standings(server) == compute_standings(actions, pairs, forfeits, rounds=5)
    assert {row["payoff_low"] for row in server.results.read_rows("leaderboard.csv")} == {""}
    assert ("Misspelt: cannot start './no-such-program'" in server.stderr) == ("Misspelt" in absent)
    assert {row["opponent"] for row in server.results.read_rows("head_to_head.csv")} == set(actions)


def test_a_slow_entrant_forfeits_one_match_and_plays_the_next(hannan, connect):
    write_roster(hannan, {"Slow": ""})
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"House": 6}),
        "games": [SHORT_SPEC],
        "deadlines": {"round_seconds": 100, "match_seconds": DEADLINE_SECONDS},
    }
    server = start_tournament(hannan, rules)
    stream = connect(server.address)
    stream.join(token=wait_for_entrant_tokens(server)["Slow"])
    end = stream.receive_end()
    assert (end.outcome, end.more) == (end.OUTCOME_FORFEITED, True)
    start_entrant(hannan, server, "Slow", 1).expect_success()
    server.expect_success()
    actions = {"Slow": 1, "House": 6}
    assert read_standings(server) == compute_standings(
        actions, [("House", "Slow")], [("Slow", 0)], rounds=5
    )


def test_an_interrupted_tournament_resumes_only_with_the_same_entrants(hannan):
    actions = {"Team 1": 1, "A": 2, "B": 6}
    write_roster(hannan, {"Team 1": ""})
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"A": 2, "B": 6}),
        "games": [SHORT_SPEC],
    }
    first = start_tournament(hannan, rules)
    wait_until(lambda: count_finished_matches(first) == 2, "the baselines' matches")
    first.send_signal(signal.SIGINT)
    first.expect_failure("2 of 6 matches", "run the same command", status=130)

    before = first.results.take_snapshot()
    write_roster(hannan, {"Team 2": ""})
    start_tournament(hannan, rules, out=first.results.path).expect_failure(
        str(first.results.path), "Team 1"
    )
    assert first.results.take_snapshot() == before

    write_roster(hannan, {"Team 1": make_agent_command(1)})
    server = start_tournament(hannan, rules, out=first.results.path).expect_success()
    assert read_standings(server) == compute_standings(
        actions, itertools.permutations(actions, 2), rounds=5
    )
