"""Prints pygambit's answers for a directory of .nfg files, as test_inspect.py expects them.

pygambit takes minutes to compile, so the tests read this record instead:

    pip install pygambit
    python tests/e2e/record_gambit.py $HANNAN_TEST_DATA/nfg > tests/e2e/gambit_answers.json
"""

import json
import sys
from pathlib import Path

import numpy as np
import pygambit


def is_dominated_by_action(game, support, player, action):
    return support.is_dominated(list(list(game.players)[player].strategies)[action], strict=True)


def is_dominated_by_mixture(game, support, player, action):
    """Whether the zero-sum game of advantages over the action has a positive value, exactly."""
    remaining = [[k for k, s in enumerate(p.strategies) if s in support] for p in game.players]
    table = np.moveaxis(game.to_arrays()[player][np.ix_(*remaining)], player, 0)
    table = table.reshape(len(table), -1)
    advantage = table - table[remaining[player].index(action)]
    advantage_game = pygambit.Game.from_arrays(advantage, -advantage)
    solution = pygambit.nash.lp_solve(advantage_game, rational=True).equilibria[0]
    return solution.payoff(next(iter(advantage_game.players))) > 0


def eliminate_dominated(game, is_dominated):
    """Returns [pass, player, action, whether a pure action dominates it] for each removal."""
    support, removed = game.strategy_support_profile(), []
    for pass_number in range(1, len(game.strategies)):
        before = support
        for i, player in enumerate(game.players):
            for k, strategy in enumerate(player.strategies):
                if strategy in before and is_dominated(game, before, i, k):
                    removed.append([pass_number, i, k, is_dominated_by_action(game, before, i, k)])
                    support = support.remove(strategy)
        if support == before:
            break
    return removed


def compute_answers(game):
    return {
        "pure_equilibria": sorted(
            [[profile[s] for s in player.strategies].index(1) for player in game.players]
            for profile in pygambit.nash.enumpure_solve(game).equilibria
        ),
        "by_actions": eliminate_dominated(game, is_dominated_by_action),
        "by_mixtures": eliminate_dominated(game, is_dominated_by_mixture),
    }


if __name__ == "__main__":
    lines = [
        f' "{path.name}": {json.dumps(compute_answers(pygambit.read_nfg(str(path))))}'
        for path in sorted(Path(sys.argv[1]).glob("*.nfg"))
    ]
    print("{\n" + ",\n".join(lines) + "\n}")
