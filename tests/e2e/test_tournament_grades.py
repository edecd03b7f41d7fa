"""Grades with late entrants, roles, weights and rank uncertainty."""

import itertools
import statistics

import pytest

from e2e.support import Results
from e2e.tournaments import (
    DEADLINE_SECONDS,
    SEAT_PAYOFFS,
    SHORT_SPEC,
    compute_standings,
    list_matches,
    make_agent_command,
    make_baselines,
    read_seating,
    read_standings,
    start_tournament,
    wait_for_entrant_tokens,
    write_roster,
)

DILEMMA = {
    "game": {"normal_form": {"payoffs": [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]}},
    "feedback": {"reveal_actions": True},
    "action_error": 0.05,
    "stop": {"chance": 0.1, "after": 10},
    "rounds": 1000,
    "replicas": 4,
}


def read_leaderboard(server):
    return {row["entrant"]: row for row in server.results.read_rows("leaderboard.csv")}


def read_grades(server):
    out = server.results.path
    return Results(out.parent).read_rows(out.name + ".grades.csv")


@pytest.mark.parametrize(("sample", "added_counts"), [(0, [6, 8]), (2, [4, 4])])
def test_only_a_late_entrants_matches_are_played(hannan, sample, added_counts):
    actions = {"M": 1, "A": 2, "B": 6}
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"A": 2, "B": 6}),
        "games": [SHORT_SPEC],
    }
    rules["sample"] = sample
    roster = {"M": make_agent_command(1)}
    write_roster(hannan, roster)
    server = start_tournament(hannan, rules).expect_success()
    for (name, action), count in zip({"Late": 3, "Later": 5}.items(), added_counts, strict=True):
        before = [match.take_snapshot() for match in list_matches(server)]
        actions[name] = action
        roster = {name: make_agent_command(action)} | roster
        write_roster(hannan, roster)
        server = start_tournament(hannan, rules, out=server.results.path).expect_success()
        assert [match.take_snapshot() for match in list_matches(server)[: len(before)]] == before
        assert [name in read_seating(m) for m in list_matches(server)[len(before) :]] == [
            True
        ] * count
    if not sample:
        assert read_standings(server) == compute_standings(
            actions, itertools.permutations(actions, 2), rounds=5
        )
    final = read_leaderboard(server)
    assert (
        read_leaderboard(start_tournament(hannan, rules, out=server.results.path).expect_success())
        == final
    )


def test_a_refusal_says_what_differs(hannan):
    rules = {"baselines": make_baselines({"A": 2, "B": 6}), "games": [SHORT_SPEC]}
    out = start_tournament(hannan, rules).expect_success().results.path
    longer = rules | {"games": [SHORT_SPEC | {"rounds": 6}]}
    start_tournament(hannan, longer, out=out).expect_failure("games[0].rounds: 5 -> 6")
    limited = rules | {"roles": [{"entrants": ["A"], "seats": [0]}]}
    start_tournament(hannan, limited, out=out).expect_failure("'A' has other seats")


def test_the_rosters_columns_reach_only_the_grades_and_stay_text(hannan):
    hannan.write_file(
        "roster.csv",
        f'name,ID,rank,command\nAnn,=1+1,"a, b",{make_agent_command(1).split(" --")[0]}\n',
    )
    rules = {"roster": "roster.csv", "games": [SHORT_SPEC, DILEMMA]}
    rules["baselines"] = [{"learner": "uniform"}]
    server = start_tournament(hannan, rules).expect_success()
    (row,) = read_grades(server)
    assert (row["entrant"], row["ID"], row["roster_rank"]) == ("Ann", "'=1+1", "a, b")
    assert "command" not in row
    assert float(row["payoff"]) == pytest.approx((float(row["game_0"]) + float(row["game_1"])) / 2)
    files = [path for path in server.results.path.rglob("*") if path.is_file()]
    assert not any(b"=1+1" in path.read_bytes() for path in files)


def test_equal_random_players_may_have_any_rank_below_a_better_one(hannan):
    uniform_entrants = [{"name": f"R{n}", "learner": "uniform"} for n in range(10)]
    best = {"name": "Best", "learner": {"constant": {"action": 1}}}
    table = {"normal_form": {"payoffs": [[[0, 0], [1, 1]], [[0, 1], [0, 1]]]}}
    for replicas in (1, 8):
        game = {"game": table, "rounds": 20, "replicas": replicas}
        server = start_tournament(
            hannan, {"baselines": [*uniform_entrants, best], "games": [game], "seed": 1}
        ).expect_success()
        ranges = {n: (r["best_rank"], r["worst_rank"]) for n, r in read_leaderboard(server).items()}
        assert ranges == {"Best": ("1", "1")} | {f"R{n}": ("2", "11") for n in range(10)}
        assert "2 (2-11)" in server.stdout


def test_weights_and_rescaling_regrade_without_play(hannan):
    def make_game(first, second):
        payoffs = [[[first] * 2, [second] * 2], [[first, second]] * 2]
        return {"game": {"normal_form": {"payoffs": payoffs}}, "rounds": 2}

    entrants = [{"name": f"P{a}", "learner": {"constant": {"action": a}}} for a in (0, 1)]
    rules = {"baselines": entrants, "games": [make_game(2, 1), make_game(100, 300)]}
    first = start_tournament(hannan, rules).expect_success()
    assert "span 200 in games[1] but 1 in games[0]" in first.stdout
    for change, scores in [
        ({"weights": [3, 1]}, {"P0": 106 / 4, "P1": 303 / 4}),
        ({"weights": [3, 1], "rescale": True}, {"P0": 0.75, "P1": 0.25}),
    ]:
        server = start_tournament(hannan, rules | change, out=first.results.path).expect_success()
        assert {
            n: float(r["payoff"]) for n, r in read_leaderboard(server).items()
        } == pytest.approx(scores)
        assert "span" not in server.stdout
    start_tournament(hannan, rules | {"weights": [1]}).expect_failure(
        "weights", "one number for each game"
    )


@pytest.mark.parametrize("sample", [0, 1])
def test_entrants_play_only_the_seats_of_their_roles(hannan, sample):
    rows, columns = {"A": 1, "B": 2, "C": 4}, {"X": 5, "Y": 6}
    roles = [{"entrants": list(rows), "seats": [0]}, {"entrants": list(columns), "seats": [1]}]
    rules = {"baselines": make_baselines(columns | rows), "games": [SHORT_SPEC], "sample": sample}
    server = start_tournament(hannan, rules | {"roles": roles}).expect_success()
    matchups = server.results.read_rows("head_to_head.csv")
    seats = {(name, "0") for name in rows} | {(name, "1") for name in columns}
    assert {(row["entrant"], row["seat"]) for row in matchups} == seats
    assert len(list_matches(server)) == (3 if sample else 6)
    if not sample:
        payoffs_by_seat = [
            {
                name: statistics.fmean(table[a][b] for b in rivals.values())
                for name, a in own.items()
            }
            for table, own, rivals in zip(
                SEAT_PAYOFFS, (rows, columns), (columns, rows), strict=True
            )
        ]
        means = [statistics.fmean(seat.values()) for seat in payoffs_by_seat]
        assert {
            name: float(row["payoff"]) for name, row in read_leaderboard(server).items()
        } == pytest.approx(
            {
                n: x - means[s] + sum(means) / 2
                for s in (0, 1)
                for n, x in payoffs_by_seat[s].items()
            }
        )
    for role, phrase in [
        ({"entrants": ["Z"], "seats": [0]}, "no entrant is called"),
        ({"entrants": ["A"], "seats": [2]}, "from 0 to 1"),
        ({"entrants": [*rows, *columns], "seats": [0]}, "leave a seat"),
    ]:
        start_tournament(hannan, rules | {"roles": [role]}).expect_failure("roles", phrase)


def test_an_entrant_that_always_fails_changes_no_score_and_never_sees_the_last_round(
    hannan, connect
):
    names = ["tit_for_tat", "grim_trigger", "win_stay_lose_shift", "uniform"]
    rules = {"baselines": [{"learner": name} for name in names], "games": [DILEMMA], "seed": 1}
    rules["deadlines"] = {"round_seconds": 100, "match_seconds": DEADLINE_SECONDS / 8}
    expected = read_leaderboard(start_tournament(hannan, rules).expect_success())

    write_roster(hannan, {"Quits": ""})
    server = start_tournament(hannan, rules | {"roster": "roster.csv", "wait_seconds": 0})
    stream = connect(server.address)
    assert stream.join(token=wait_for_entrant_tokens(server)["Quits"]).rounds == 1000
    for number in (1, 2):
        stream.send_action(number, indices=[1] * 4)
        assert not stream.receive("feedback").last
    stream.receive_end()
    actual = read_leaderboard(server.expect_success())
    forfeiter_row = actual.pop("Quits")
    assert actual == expected

    # It forfeits 8 matches. Only one earns anything: its mean payoff in 2 of `last_round` rounds.
    (started_match,) = (match for match in list_matches(server) if "Quits" in read_seating(match))
    last_round = max(int(row["round"]) for row in started_match.read_rows("metrics.csv"))
    mean = started_match.read_summary()["forfeit"]["payoffs"][0]["mean"]
    assert last_round < 1000
    assert float(forfeiter_row["payoff"]) == pytest.approx(mean * 2 / last_round / 8)
