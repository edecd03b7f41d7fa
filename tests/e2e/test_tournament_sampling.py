"""Scores, intervals and rank ranges when the rivals or the last round are random."""

import statistics

from e2e.rival_model import compute_sampled_standings
from e2e.test_tournament_grades import DILEMMA, read_leaderboard
from e2e.tournaments import (
    ACTION_COUNT,
    SHORT_SPEC,
    make_baselines,
    read_standings,
    start_tournament,
)

STRATEGIES = {
    "defect": {"constant": {"action": 1}},
    "cooperate": {"constant": {"action": 0}},
    "reciprocate": "tit_for_tat",
}
# The row's mean payoff over 20 rounds against each of STRATEGIES.
MEAN_PAYOFFS = {"defect": [1, 5, 1.2], "cooperate": [0, 3, 3], "reciprocate": [0.95, 3, 3]}


def test_copies_of_one_agent_are_tied_in_a_sampled_draw(hannan):
    copies = [
        {"name": f"{name} {index}", "learner": learner}
        for index in range(10)
        for name, learner in STRATEGIES.items()
    ]
    game = {key: DILEMMA[key] for key in ("game", "feedback", "replicas")} | {"rounds": 20}
    server = start_tournament(
        hannan, {"baselines": copies, "games": [game], "sample": 5, "seed": 1}
    )
    rows = read_leaderboard(server.expect_success())
    covered_count = 0
    for name, first_rank in {"defect": 1, "reciprocate": 11, "cooperate": 21}.items():
        payoffs = MEAN_PAYOFFS[name]
        round_robin_score = (10 * sum(payoffs) - payoffs[list(STRATEGIES).index(name)]) / 29
        for row in (rows[f"{name} {index}"] for index in range(10)):
            assert int(row["best_rank"]) <= first_rank
            assert int(row["worst_rank"]) >= first_rank + 9
            low, high = float(row["payoff_low"]), float(row["payoff_high"])
            covered_count += low <= round_robin_score <= high
    assert covered_count >= 27


def test_a_sampled_score_is_corrected_for_the_rivals_drawn(hannan):
    actions = {f"Team {index}": index % ACTION_COUNT for index in range(14)}
    rules = {"baselines": make_baselines(actions), "games": [SHORT_SPEC], "sample": 5, "seed": 1}
    server = start_tournament(hannan, rules).expect_success()
    pairs = [
        (row["entrant"], row["opponent"])
        for row in server.results.read_rows("head_to_head.csv")
        for _ in range(int(row["matches"]))
        if row["seat"] == "0"
    ]
    assert read_standings(server) == compute_sampled_standings(
        actions, pairs, rounds=SHORT_SPEC["rounds"]
    )


def test_an_interval_includes_the_hidden_end(hannan):
    """Against tit for tat, a defector earns 1 + 4 / (last round) in every replica."""
    entrants = [{"name": f"reciprocate {index}", "learner": "tit_for_tat"} for index in range(5)]
    entrants.append({"name": "defect", "learner": STRATEGIES["defect"]})
    game = {key: value for key, value in DILEMMA.items() if key != "action_error"}
    server = start_tournament(
        hannan, {"baselines": entrants, "games": [game], "seed": 1}
    ).expect_success()
    payoffs = [
        float(row["payoff"])
        for row in server.results.read_rows("head_to_head.csv")
        if row["entrant"] == "defect"
    ]
    standard_error = statistics.stdev(payoffs) / len(payoffs) ** 0.5
    row = read_leaderboard(server)["defect"]
    margin = float(row["payoff_high"]) - float(row["payoff"])
    assert standard_error < margin < 4 * standard_error
    assert (row["best_rank"], row["worst_rank"]) == ("6", "6")
