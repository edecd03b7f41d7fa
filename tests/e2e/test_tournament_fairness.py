"""A forfeit, an absent entrant or a corrupt file must not change another entrant's rank."""

import itertools
import json
import shutil
import signal

import pytest

from e2e.support import wait_until
from e2e.tournaments import (
    DEADLINE_SECONDS,
    SEAT_PAYOFFS,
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


def read_ranks(server):
    return {row["entrant"]: int(row["rank"]) for row in server.results.read_rows("leaderboard.csv")}


def test_the_rounds_before_a_forfeit_count_and_the_rest_get_the_minimum_payoff(hannan, connect):
    write_roster(hannan, {"Quits": ""})
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"House": 6}),
        "games": [SHORT_SPEC],
        "deadlines": {"round_seconds": 100, "match_seconds": DEADLINE_SECONDS},
    }
    server = start_tournament(hannan, rules)
    for _ in range(2):
        stream = connect(server.address)
        stream.join(token=wait_for_entrant_tokens(server)["Quits"])
        for index in (1, 2):
            stream.send_action(index, indices=[2])
            stream.receive("feedback")
        stream.receive_end()  # It stalls until it forfeits.
    server.expect_success()
    forfeiter_payoff = (
        sum(2 * table[2][6] + 3 * min(map(min, table)) for table in SEAT_PAYOFFS) / 10
    )
    baseline_payoff = sum(table[6][2] for table in SEAT_PAYOFFS) / 2
    assert read_standings(server) == {
        "Quits": (pytest.approx(forfeiter_payoff), None, 2, 2),
        "House": (baseline_payoff, None, 2, 0),
    }


def test_equal_play_has_equal_rank_whoever_drew_an_absentee(hannan):
    absent = dict.fromkeys(["Away 1", "Away 2", "Away 3"], "false")
    present = [f"Team {n}" for n in range(27)]
    write_roster(hannan, absent)
    games = [
        {
            "game": {"normal_form": {"payoffs": [[[0, 0], [payoff, payoff]], [[0, payoff]] * 2]}},
            "rounds": 3,
        }
        for payoff in (0.1, 100.3)
    ]
    second = {"hedge": {"step": {"scale": 1e-9}, "initial_scores": [0, 1000]}}
    best = [{"name": name, "learner": second} for name in present]
    rules = {"roster": "roster.csv", "baselines": best, "games": games, "sample": 1, "seed": 1}
    server = start_tournament(hannan, rules).expect_failure("every submission failed")
    assert read_ranks(server) == dict.fromkeys(present, 1) | dict.fromkeys(absent, 28)
    assert {row["matches"] for row in server.results.read_rows("leaderboard.csv")} == {"4"}


def test_a_stand_in_waits_for_its_match_and_keeps_it_after_a_restart(hannan):
    actions = {"A": 1, "B": 2, "C": 5}
    write_roster(hannan, dict.fromkeys(actions, "") | {"Away": "false"})
    rules = {"roster": "roster.csv", "games": [SHORT_SPEC], "sample": 1, "seed": 1}
    first = start_tournament(hannan, rules)
    address = first.address
    agents = [start_entrant(hannan, first, name, action) for name, action in actions.items()]
    first.expect_success()
    for agent in agents:
        agent.expect_success()
    scheduled = [read_seating(m) for m in list_matches(first) if "-as-" not in m.path.name]
    rescheduled = [read_seating(m) for m in list_matches(first) if "-as-" in m.path.name]
    (absentee_opponent,) = set(actions) - set(scheduled[0])
    assert [absentee_opponent in pair for pair in rescheduled] == [True, True]
    pairs = scheduled + [(*pair, 1 - pair.index(absentee_opponent)) for pair in rescheduled]
    expected = compute_standings(actions, pairs, [("Away", 0), ("Away", 1)], rounds=5)
    assert read_standings(first) == expected

    second = start_tournament(hannan, rules, listen=address)
    agents = [start_entrant(hannan, second, absentee_opponent, actions[absentee_opponent])]
    wait_until(lambda: count_finished_matches(second) == 2, "the redraws")
    second.popen.kill()
    assert second.popen.wait() == -signal.SIGKILL
    write_roster(hannan, dict.fromkeys([*actions, "Away"], ""))  # Away becomes a remote entrant.
    third = start_tournament(hannan, rules, listen=address, out=second.results.path)
    agents += [start_entrant(hannan, third, name, actions[name]) for name in scheduled[0]]
    assert read_standings(third.expect_success()) == expected
    for agent in agents:
        agent.expect_success()


def test_a_released_ledger_with_forfeits_opens(hannan):
    actions = {"A": 2, "B": 6}
    write_roster(hannan, {"Away": "false"})
    rules = {"roster": "roster.csv", "baselines": make_baselines(actions), "games": [SHORT_SPEC]}
    out = start_tournament(hannan, rules).expect_failure("every submission failed").results.path
    shutil.rmtree(out / "spare")
    lines = [json.loads(line) for line in (out / "ledger.jsonl").read_text().splitlines()]
    played = next(line for line in lines if line.get("rows"))
    lines = [line | {"rows": played["rows"]} if line.get("forfeits") else line for line in lines]
    (out / "ledger.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    pairs, forfeits = itertools.permutations(actions, 2), [("Away", 0), ("Away", 1)] * 2
    server = start_tournament(hannan, rules, out=out).expect_failure("every submission failed")
    assert read_standings(server) == compute_standings(actions, pairs, forfeits, rounds=5)


@pytest.mark.parametrize(
    "name",
    [
        "tournament.yaml",
        "spare/tournament.yaml",
        "ledger.jsonl",
        "leaderboard.csv",
        "head_to_head.csv",
        "matches/*/summary.json",
    ],
)
def test_an_empty_or_truncated_file_loses_no_result(hannan, name):
    write_roster(
        hannan, {"Team 1": make_agent_command(1), "Team 2": make_agent_command(2), "Away": "false"}
    )
    rules = {"roster": "roster.csv", "baselines": make_baselines({"A": 6}), "games": [SHORT_SPEC]}
    intact = start_tournament(hannan, rules | {"sample": 1}).expect_success()
    if "summary" not in name:  # The agents are gone, so nothing can be played again.
        write_roster(hannan, dict.fromkeys(["Team 1", "Team 2", "Away"], "false"))
    record = intact.results.read_bytes("tournament.yaml")
    seed_fraction = (record.rindex(b"seed: ") + 9) / len(record)
    for index, fraction in enumerate([0, 0.3, seed_fraction, 0.99]):
        out = shutil.copytree(intact.results.path, hannan.directory / f"copy{index}")
        for path in out.glob(name):
            content = path.read_bytes()
            path.write_bytes(content[: int(fraction * len(content))])
        if "summary" in name:  # As after a power failure, before the ledger was written.
            (out / "ledger.jsonl").write_text("")
        resumed = start_tournament(hannan, rules | {"sample": 1}, out=out).expect_success()
        for file_name in ("tournament.yaml", "leaderboard.csv", "head_to_head.csv"):
            assert resumed.results.read_bytes(file_name) == intact.results.read_bytes(file_name)
