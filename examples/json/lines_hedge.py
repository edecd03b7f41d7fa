"""Hedge over JSON lines, with only Python's standard library.

hannan agent --jsonl -- python3 lines_hedge.py
"""

import json
import math
import random
import sys
from typing import Any

Message = dict[str, Any]


class Hedge:
    """Plays each action with probability proportional to exp(its score). A payoff adds
    round ** -0.5 times itself to the score. Each replica has its own scores for each level of the
    context."""

    def __init__(self, start: Message) -> None:
        self._actions = range(start["actions"]["finite"]["count"])
        self._replicas = range(start["replicas"])
        self._scores: dict[tuple[int, int], list[float]] = {}
        self._max_delay: int = start.get("max_delay", 0)
        self._levels: dict[int, list[int]] = {}  # Of the rounds whose feedback may still come.
        self._rng = random.Random(int(start["key"]))
        self._draw_uniforms()

    def _draw_uniforms(self) -> None:
        """Runs once a round even while catching up, so a resumed match plays the same actions."""
        self._uniforms = [self._rng.random() for _ in self._replicas]

    def _get_scores(self, replica: int, level: int) -> list[float]:
        return self._scores.get((replica, level)) or [0.0] * len(self._actions)

    def choose_actions(self, act: Message) -> list[int]:
        actions = []
        for replica, level in enumerate(act.get("level") or [0] * len(self._replicas)):
            scores = self._get_scores(replica, level)
            best_score = max(scores)
            weights = [math.exp(score - best_score) for score in scores]
            remainder = self._uniforms[replica] * sum(weights)
            action = 0
            while action < len(weights) - 1 and (remainder := remainder - weights[action]) >= 0:
                action += 1
            actions.append(action)
        return actions

    def learn(self, feedback: Message) -> None:
        round_number = feedback["round"]
        self._levels[round_number] = feedback.get("level") or [0] * len(self._replicas)
        source_rounds = feedback.get("source_rounds") or [round_number] * len(self._replicas)
        for replica, source_round in enumerate(source_rounds):
            if source_round == 0:  # No feedback came for this replica.
                continue
            level, step = self._levels[source_round][replica], source_round**-0.5
            pairs = zip(self._get_scores(replica, level), feedback["values"][replica], strict=True)
            self._scores[replica, level] = [score + step * payoff for score, payoff in pairs]
        self._levels.pop(round_number - self._max_delay, None)
        self._draw_uniforms()


def main() -> None:
    hedge = None
    for line in sys.stdin:
        message = json.loads(line)
        if message["type"] == "start":
            is_supported = "finite" in message["actions"] and message["feedback"] == "vector"
            hedge = Hedge(message) if is_supported else None
        elif message["type"] == "act":
            answer: Message = {"unsupported": "Hedge needs finite actions and vector feedback"}
            if hedge:
                answer = {"action": hedge.choose_actions(message)}
            print(json.dumps(answer), flush=True)
        elif message["type"] == "feedback" and hedge:
            hedge.learn(message)


if __name__ == "__main__":
    main()
