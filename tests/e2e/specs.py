"""Small games and specs for the tests to vary."""

DILEMMA = {"normal_form": {"payoffs": [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]}}
# All payoffs are distinct, so a value identifies its player and its action profile.
TWO_BY_THREE = {"normal_form": {"payoffs": [[[1, 2, 3], [6, 5, 4]], [[10, 30, 20], [60, 40, 50]]]}}
MIXED = TWO_BY_THREE | {"mixed": True}
COURNOT = {"cournot": {"intercept": 10, "slope": 1, "costs": [1, 2], "capacities": [4, 5]}}
KELLY = {"kelly": {"gains": [3, 4], "budgets": [1, 2], "quantities": [1, 2], "barriers": [1, 1]}}


def make_spec(game=DILEMMA, **fields):
    return {"game": game, "rounds": 100, "replicas": 3, "seed": 7} | fields


def make_feedback(kind, noise=None):
    return {"kind": kind} | ({"noise": {noise: {"sigma": 0.5}}} if noise else {})


def make_two_players(learner, **parameters):
    """Returns a `players` field that gives two seats the same learner."""
    return [{"count": 2, "learner": {learner: parameters}}]
