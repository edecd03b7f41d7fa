"""Tournament scheduling and scoring."""

import itertools
import math
import shutil
import statistics

import pytest

from e2e.support import ROOT
from e2e.tournaments import (
    MATRIX_SPEC,
    SEAT_PAYOFFS,
    compute_standings,
    list_matches,
    make_agent_command,
    make_baselines,
    read_standings,
    start_tournament,
    write_roster,
)


def test_the_example_plays_with_only_the_binary(hannan):
    example = ROOT / "examples/tournament/tournament.yaml"
    (hannan.directory / "bwrap").symlink_to(shutil.which("bwrap"))
    server = start_tournament(hannan, example, env={"PATH": str(hannan.directory)}).expect_success()
    rows = server.results.read_rows("leaderboard.csv")
    # Each of 6 meets 5 others in 2 seats of 2 games.
    assert [(row["matches"], row["forfeits"]) for row in rows] == [("20", "0")] * 6


def test_a_round_robin_gives_the_standings_and_meetings_of_the_formula(hannan):
    actions = {"Team 1": 1, "Team 2": 2, "Team 3": 5, "Twin": 5, "House": 6}
    write_roster(
        hannan, {name: make_agent_command(actions[name]) for name in actions if name != "House"}
    )
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"House": 6}),
        "games": [MATRIX_SPEC],
    }
    server = start_tournament(hannan, rules).expect_success()

    pairs = list(itertools.permutations(actions, 2))
    assert read_standings(server) == compute_standings(actions, pairs)
    rows = {row["entrant"]: row for row in server.results.read_rows("leaderboard.csv")}
    assert rows["Team 3"]["rank"] == rows["Twin"]["rank"]
    assert [name for name in rows if rows[name]["baseline"] == "yes"] == ["House"]
    assert {(r["payoff_low"], r["faults"]) for r in rows.values()} == {("", "0")}  # One replica.

    def get_payoff(seat, own, other):
        return SEAT_PAYOFFS[seat][actions[own]][actions[other]]

    assert {
        (r["entrant"], r["opponent"], int(r["seat"]), int(r["opponent_seat"])): (
            r["matches"],
            float(r["payoff"]),
            float(r["opponent_payoff"]),
        )
        for r in server.results.read_rows("head_to_head.csv")
    } == {
        (a, b, seat, 1 - seat): ("1", get_payoff(seat, a, b), get_payoff(1 - seat, b, a))
        for a, b in pairs
        for seat in (0, 1)
    }
    hannan.start("replay", list_matches(server)[0].path).expect_success()


@pytest.mark.parametrize(("sample", "group_count"), [(0, math.comb(6, 3)), (2, 4)])
def test_every_group_plays_each_rotation_of_its_seats(hannan, sample, group_count):
    # A seat pays the same whatever is played, so only full rotation gives everyone the mean.
    payoffs = [[[[value] * 2] * 2] * 2 for value in (1, 10, 100)]
    names = [f"Team {n}" for n in range(6)]
    rules = {
        "baselines": [{"name": name} for name in names],
        "games": [{"game": {"normal_form": {"payoffs": payoffs}}, "rounds": 2}],
        "sample": sample,
    }
    server = start_tournament(hannan, rules).expect_success()
    assert len(list_matches(server)) == 3 * group_count
    assert read_standings(server) == {
        n: (pytest.approx(37), 0, 3 * group_count // 2, 0) for n in names
    }


def test_games_weigh_the_same_and_intervals_come_from_the_replicas(hannan):
    uniform = {"hedge": {"step": {"scale": 1e-20}}}
    pennies = {"game": "matching_pennies", "rounds": 25, "replicas": 400}
    constant_game = {
        "game": {"normal_form": {"payoffs": [[[8, 8], [8, 8]]] * 2}},
        "rounds": 3,
        "replicas": 2,
    }
    entrants = [{"name": name, "learner": uniform} for name in "AB"]
    server = start_tournament(
        hannan, {"baselines": entrants, "games": [pennies, constant_game], "seed": 1}
    ).expect_success()
    row = next(row for row in server.results.read_rows("leaderboard.csv") if row["entrant"] == "A")
    for metric in ("payoff", "regret"):
        samples = [m.read_final()[metric, n % 2] for n, m in enumerate(list_matches(server))]
        mean = statistics.fmean(map(statistics.fmean, samples))
        margin = 1.96 * math.sqrt(sum(statistics.variance(s) / len(s) for s in samples)) / 4
        actual = [float(row[metric + part]) for part in ("_low", "", "_high")]
        assert actual == pytest.approx([mean - margin, mean, mean + margin])
    # Half the score is the mean of 2 x 25 x 400 fair tosses for +-1, and half is 8.
    low, high = float(row["payoff_low"]), float(row["payoff_high"])
    assert (high - low) / 2 == pytest.approx(1.96 / math.sqrt(20_000) / 2, rel=0.1)
    assert low < 4 < high
