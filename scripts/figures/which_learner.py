"""Prints the tables of docs/which-learner.md: python -m scripts.figures.which_learner"""

import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import hannan
from hannan._engine.program import run_program

ROUTING_DIRECTORY = Path(__file__).resolve().parents[2] / "examples/routing"
MARKET = {"qualities": [2, 2], "costs": [1, 1], "mu": 0.25}
ZERO_SUM = {"random": {"actions": [5, 8], "kind": "zero_sum", "seed": 1}}
FEEDBACKS = ("vector", "bandit")
INCOMPATIBLE_LEARNER_HINT = "name no learner to get"  # In every error for a mismatched learner.


@dataclass(frozen=True)
class Family:
    title: str
    actions: str
    players: int
    game: dict[str, Any]


FINITE_GAMES = [
    Family("Zero-sum", "finite", 2, ZERO_SUM),
    Family("General", "finite", 3, {"random": {"actions": [3, 4, 5], "seed": 1}}),
    Family(
        "Congestion",
        "finite",
        10,
        {
            "congestion": {
                "costs": [[0, 0.1], [1], [1], [0, 0.1]],
                "groups": [{"count": 10, "routes": [[0, 1], [2, 3], [0, 3]]}],
            }
        },
    ),
    Family("Price grid", "finite", 2, {"pricing": MARKET | {"prices": {"count": 15}}}),
    Family("First price", "finite", 3, {"auction": {"price": "first", "values": [1, 0.7, 0.4]}}),
    Family("Second price", "finite", 3, {"auction": {"price": "second", "values": [1, 0.7, 0.4]}}),
]
CONTINUOUS_GAMES = [
    Family("Mixed zero-sum", "simplex", 2, ZERO_SUM | {"mixed": True}),
    Family(
        "Routing",
        "simplex",
        1,
        {
            "routing": {
                "network": f"{ROUTING_DIRECTORY}/bridge_net.tntp",
                "trips": f"{ROUTING_DIRECTORY}/bridge_trips.tntp",
            }
        },
    ),
    Family(
        "Cournot",
        "box",
        3,
        {"cournot": {"intercept": 10, "slope": 1, "costs": [1, 1.5, 2], "capacities": [4, 4, 4]}},
    ),
    Family("Price interval", "box", 2, {"pricing": MARKET}),
    Family(
        "Kelly",
        "budget",
        3,
        {
            "kelly": {
                "gains": [2, 3, 4],
                "budgets": [1, 1, 1],
                "quantities": [1, 2],
                "barriers": [0.5, 0.5],
            }
        },
    ),
]


# These play only a bidder with a budget, or a prisoner's dilemma.
GAME_SPECIFIC_LEARNERS = {
    "pacing",
    "memory_one",
    "tit_for_tat",
    "grim_trigger",
    "win_stay_lose_shift",
}


def list_learners() -> list[str]:
    listed = re.findall(r"^  (\w+)", run_program(["list", "learners"]), re.MULTILINE)
    return [name for name in listed if name not in GAME_SPECIFIC_LEARNERS]


def play_match(family: Family, learner: str, feedback: str, rounds: int) -> hannan.Results:
    return hannan.simulate(
        {
            "game": family.game,
            "feedback": {"kind": feedback},
            "players": [{"count": family.players, "learner": {learner: {}}}],
            "metrics": ["cce_gap" if family.actions == "finite" else "standard"],
            "rounds": rounds,
            "replicas": 16,
            "seed": 7,
            "report": False,
        }
    )


def compute_cell(family: Family, learner: str, feedback: str, rounds: int) -> str:
    """Returns the formatted gap, or "" if the engine rejects the learner for these seats."""
    try:
        results = play_match(family, learner, feedback, rounds)
    except hannan.HannanError as error:
        if INCOMPATIBLE_LEARNER_HINT in str(error):
            return ""
        raise
    gap = results["cce_gap_avg" if family.actions == "finite" else "nash_gap"].to_numpy().mean()
    return "0" if gap < 5e-6 else f"{gap:.5f}" if gap < 1e-3 else f"{gap:#.2g}".rstrip(".")


def format_table(families: list[Family], rounds: int = 10_000) -> str:
    rows = [["Learner", "Feedback", *(family.title for family in families)]]
    rows.append(["---"] * len(rows[0]))
    for feedback, learner in product(FEEDBACKS, list_learners()):
        cells = [compute_cell(family, learner, feedback, rounds) for family in families]
        if any(cells):
            rows.append([f"`{learner}`", feedback, *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    print(format_table(FINITE_GAMES), format_table(CONTINUOUS_GAMES), sep="\n\n")
