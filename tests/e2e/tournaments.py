"""Shared tournament test helpers: a game, entrants, and the expected standings."""

import csv
import json
import statistics
from collections import defaultdict

import pytest

from e2e.support import BINARY, SANITIZED, Results, wait_until

DEADLINE_SECONDS = 10 if SANITIZED else 2  # A round deadline that a healthy agent always meets.
ACTION_COUNT = 7
ROUNDS = 200
# Indexed [seat][own action][rival's action]. The seats differ, so a missed rotation is detected.
SEAT_PAYOFFS = [
    [
        [(3 * own * own + 5 * other) % 17 + 1 for other in range(ACTION_COUNT)]
        for own in range(ACTION_COUNT)
    ],
    [
        [(own * other + 7 * own) % 13 + 2 for other in range(ACTION_COUNT)]
        for own in range(ACTION_COUNT)
    ],
]
MATRIX_SPEC = {
    "game": {
        "normal_form": {"payoffs": [SEAT_PAYOFFS[0], list(zip(*SEAT_PAYOFFS[1], strict=True))]}
    },
    "rounds": ROUNDS,
}
SHORT_SPEC = MATRIX_SPEC | {"rounds": 5}


def make_constant_learner(action):
    """Returns a learner that always plays `action`."""
    scores = [1000 * (a == action) for a in range(ACTION_COUNT)]
    return {"hedge": {"step": {"scale": 1e-9}, "initial_scores": scores}}


def make_agent_command(action):
    return f"'{BINARY}' agent --learner '{json.dumps(make_constant_learner(action))}'"


def make_baselines(actions):
    return [
        {"name": name, "learner": make_constant_learner(action)} for name, action in actions.items()
    ]


def compute_standings(actions, pairs, forfeits=(), rounds=ROUNDS):
    """{name: (payoff, regret, matches, forfeits)} by the policy in docs/tournaments.md.

    Only names in `actions` are scored, and others play action 0 until they forfeit. A pair may have
    a third item, the seat of its stand-in. `forfeits` has a (name, seat) for each match not begun.
    """
    payoffs, regrets = defaultdict(list), defaultdict(list)
    for pair in pairs:
        for seat, name in enumerate(pair[:2]):
            if name not in actions or pair[2:] == (seat,):
                continue
            action_payoffs = [row[actions.get(pair[1 - seat], 0)] for row in SEAT_PAYOFFS[seat]]
            payoffs[name, seat].append(action_payoffs[actions[name]])
            if pair[1 - seat] in actions:
                regrets[name, seat].append(
                    rounds * (max(action_payoffs) - action_payoffs[actions[name]])
                )
    for name, seat in forfeits:
        payoffs[name, seat].append(min(map(min, SEAT_PAYOFFS[seat])))

    def compute_mean_score(scores, name):
        if (name, 0) not in scores and (name, 1) not in scores:
            return None
        scores_by_seat = [
            [x for (_, s), own in scores.items() if s == seat for x in own] for seat in (0, 1)
        ]
        means = [
            statistics.fmean(scores.get((name, seat), scores_by_seat[seat])) for seat in (0, 1)
        ]
        return pytest.approx(statistics.fmean(means))

    return {
        name: (
            compute_mean_score(payoffs, name),
            compute_mean_score(regrets, name),
            sum(len(payoffs.get((name, seat), [])) for seat in (0, 1)),
            sum(entrant == name for entrant, _ in forfeits),
        )
        for name, _ in payoffs
    }


def read_standings(server):
    """Returns scored entrants in the format of `compute_standings`. Checks order and ranks."""
    rows = [row for row in server.results.read_rows("leaderboard.csv") if row["payoff"]]
    payoffs = [float(row["payoff"]) for row in rows]
    assert payoffs == sorted(payoffs, reverse=True)
    assert [int(row["rank"]) for row in rows] == [payoffs.index(p) + 1 for p in payoffs]
    return {
        row["entrant"]: (
            float(row["payoff"]),
            float(row["regret"]) if row["regret"] else None,
            int(row["matches"]),
            int(row["forfeits"]),
        )
        for row in rows
    }


def write_roster(hannan, commands):
    with (hannan.directory / "roster.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("name", "command"), *commands.items()])


def start_tournament(hannan, rules, *arguments, listen="127.0.0.1:0", **options):
    return hannan.start_match("tournament", rules, "--listen", listen, *arguments, **options)


def wait_for_entrant_tokens(server):
    """Waits for entrants.csv, and returns {name: token}."""

    def has_written_tokens():
        assert server.popen.poll() in (None, 0), server.stderr
        return "entrants.csv" in server.stdout

    wait_until(has_written_tokens, "the invitations")
    return {
        row["name"]: row["token"]
        for row in Results(server.token_directory).read_rows("entrants.csv")
    }


def start_entrant(hannan, server, name, action):
    token = {"HANNAN_TOKEN": wait_for_entrant_tokens(server)[name]}
    return hannan.start_agent(
        server, "--learner", json.dumps(make_constant_learner(action)), env=token
    )


def list_matches(server):
    """Returns the results of the matches that have started, in schedule order."""
    directories = [path.parent for path in server.results.path.glob("matches/*/summary.json")]
    return [Results(p) for p in sorted(directories, key=lambda p: int(p.name.split("-")[1]))]


def read_seating(match):
    return tuple(player["agent"] for player in match.read_summary()["players"])


def count_finished_matches(server):
    ledger = server.results.path / "ledger.jsonl"
    return ledger.read_text().count("\n") if ledger.exists() else 0
