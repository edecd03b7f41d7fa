"""Draws a learner that fits a seat, with its parameters and its `start`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from properties.game_generator import DrawnGame


@dataclass(frozen=True)
class Seat:
    game: DrawnGame
    player: int
    feedback_kind: str
    reveals_actions: bool
    is_split: bool = False  # Whether the seat's entry has players with different roles.

    @property
    def action_set(self):
        """A split entry's parameters must fit all its players, so they cannot use the size."""
        action_set = self.game.action_sets[self.player]
        return replace(action_set, size=None) if self.is_split else action_set


@dataclass(frozen=True)
class LearnerRule:
    action_kinds: tuple
    feedback_kinds: tuple
    # For each optional parameter, a function of (rng, seat). It returns None if it does not apply.
    parameters: dict = field(default_factory=dict)
    required_parameters: dict = field(default_factory=dict)
    accepts_seat: Callable = lambda seat: seat.game.context in (None, "finite")
    array_names: tuple = ()  # Values for `start.array`.
    has_state: bool = True
    has_scalar_state: bool = False  # Otherwise the first array has a value for each action.
    has_self_report: bool = True


def choose_from(*values):
    return lambda rng, seat: rng.choice(values)


def choose_between(lower, upper):
    return lambda rng, seat: rng.draw_number(lower, upper)


def draw_schedule(rng, seat):
    fields = {"scale": rng.draw_number(0.05, 1.5), "power": rng.choice([0, 0.3, 0.5, 1, -0.1])}
    return rng.draw_subset(fields, 0.8)


def draw_scores(rng, seat):
    return seat.action_set.size and rng.draw_numbers(seat.action_set.size, -1, 2)


def draw_constant_action(rng, seat):
    return rng.randrange(seat.action_set.size or 1) if seat.action_set.kind == "finite" else None


def draw_continuous_point(rng, seat):
    is_applicable = seat.action_set.kind != "finite" and seat.action_set.size
    return rng.draw_point(seat.action_set) if is_applicable else None


def draw_radius(rng, seat):
    return draw_schedule(rng, seat) if seat.feedback_kind == "bandit" else None


def draw_q_exploration(rng, seat):
    return {"scale": 0} if rng.draw_boolean(0.3) else draw_schedule(rng, seat)


def draw_q_start(rng, seat):
    has_table = seat.game.has_table or seat.game.has_state_tables or seat.game.match_action_sets
    return rng.choice(["against_uniform", "optimistic"]) if has_table else None


def is_revealed_two_by_two(seat):
    return seat.reveals_actions and [own.size for own in seat.game.revealed_action_sets] == [2, 2]


FINITE = ("finite",)
DISTRIBUTIONS = ("finite", "simplex")
CONTINUOUS = ("simplex", "box", "budget")
VECTOR, BANDIT, EITHER = ("vector",), ("bandit",), ("vector", "bandit")
STEP = {"step": draw_schedule}
REGULARIZER = {"regularizer": choose_from("euclidean", "entropic")}
PAYOFF_RANGE = {"payoff_range": choose_from([0, 1], [-2, 5])}
MEMORY_ONE = {"accepts_seat": is_revealed_two_by_two, "has_scalar_state": True}
STATELESS = {"accepts_seat": lambda seat: True, "has_state": False}

LEARNERS = {
    "hedge": LearnerRule(
        DISTRIBUTIONS, VECTOR, STEP | {"initial_scores": draw_scores}, array_names=("scores",)
    ),
    "ada_hedge": LearnerRule(DISTRIBUTIONS, VECTOR, array_names=("sums", "gap")),
    "optimistic_hedge": LearnerRule(DISTRIBUTIONS, VECTOR, STEP, array_names=("latest",)),
    "regret_matching_plus": LearnerRule(DISTRIBUTIONS, VECTOR),
    "swap_hedge": LearnerRule(DISTRIBUTIONS, VECTOR, STEP),
    "m2wu": LearnerRule(
        DISTRIBUTIONS,
        VECTOR,
        STEP | {"mutation": choose_between(0, 0.5), "refresh_every": choose_from(1, 3, 7)},
        array_names=("reference",),
    ),
    "fictitious_play": LearnerRule(DISTRIBUTIONS, VECTOR),
    "best_response": LearnerRule(DISTRIBUTIONS, VECTOR),
    "robust_bandit": LearnerRule(FINITE, BANDIT, array_names=("gains", "centre")),
    "epsilon_hedge": LearnerRule(
        FINITE, BANDIT, STEP | {"exploration": draw_schedule, "initial_scores": draw_scores}
    ),
    "tsallis_inf": LearnerRule(FINITE, BANDIT, PAYOFF_RANGE),
    "exp3_ix": LearnerRule(FINITE, BANDIT, PAYOFF_RANGE | {"rate": draw_schedule}),
    "ucb": LearnerRule(FINITE, BANDIT, {"scale": choose_between(0.1, 3)}, array_names=("counts",)),
    "thompson": LearnerRule(
        FINITE, BANDIT, {"sigma": choose_between(0.1, 2)}, has_self_report=False
    ),
    "epsilon_greedy": LearnerRule(FINITE, BANDIT, {"exploration": draw_schedule}),
    "q_learning": LearnerRule(
        FINITE,
        EITHER,
        {
            "learning_rate": choose_between(0.05, 1),
            "discount": choose_from(0, 0.5, 0.9),
            "decay": choose_between(0, 0.5),
            "exploration": draw_q_exploration,
            "initial_values": draw_scores,
            "start": draw_q_start,
        },
        array_names=("q", "last"),
        has_self_report=False,
    ),
    "anchored_gradient": LearnerRule(CONTINUOUS, VECTOR, array_names=("point",)),
    "adaptive_gradient": LearnerRule(CONTINUOUS, VECTOR, array_names=("squares",)),
    "optimistic_mirror_descent": LearnerRule(CONTINUOUS, VECTOR, STEP | REGULARIZER),
    "probing_gradient": LearnerRule(CONTINUOUS, BANDIT, array_names=("point",)),
    "adaptive_bandit": LearnerRule(CONTINUOUS, BANDIT),
    "barrier": LearnerRule(
        ("box",), BANDIT, STEP | {"beta": choose_between(0, 2), "start": draw_continuous_point}
    ),
    "mirror_descent": LearnerRule(CONTINUOUS, EITHER, STEP | REGULARIZER | {"radius": draw_radius}),
    "pacing": LearnerRule(
        ("finite", "box"),
        EITHER,
        {"step": choose_between(0.05, 1)},
        accepts_seat=lambda seat: seat.game.context == "budget",
        has_scalar_state=True,
        has_self_report=False,
    ),
    "memory_one": LearnerRule(
        FINITE,
        EITHER,
        {"first": choose_between(0, 1)},
        {"cooperate": lambda rng, seat: rng.draw_numbers(4, 0, 1)},
        **MEMORY_ONE,
    ),
    "tit_for_tat": LearnerRule(FINITE, EITHER, **MEMORY_ONE),
    "grim_trigger": LearnerRule(FINITE, EITHER, **MEMORY_ONE),
    "win_stay_lose_shift": LearnerRule(FINITE, EITHER, **MEMORY_ONE),
    "constant": LearnerRule(
        FINITE + CONTINUOUS,
        EITHER,
        {"action": draw_constant_action, "point": draw_continuous_point},
        **STATELESS,
    ),
    "uniform": LearnerRule(FINITE + CONTINUOUS, EITHER, **STATELESS),
}


def fits_seat(name, seat):
    rule = LEARNERS[name]
    return (
        seat.action_set.kind in rule.action_kinds
        and seat.feedback_kind in rule.feedback_kinds
        and rule.accepts_seat(seat)
    )


def get_default_learner(seat):
    """Returns the name of the learner that plays a seat without a `learner` field."""
    is_bandit = seat.feedback_kind == "bandit"
    if seat.game.context == "budget":
        return "pacing"
    if seat.action_set.kind == "finite":
        return "robust_bandit" if is_bandit else "ada_hedge"
    return "probing_gradient" if is_bandit else "anchored_gradient"


def draw_learner(rng, name, seat):
    rule = LEARNERS[name]
    functions = rng.draw_subset(rule.parameters) | rule.required_parameters
    parameters = {
        key: value for key, draw in functions.items() if (value := draw(rng, seat)) is not None
    }
    if "start" in parameters:
        parameters.pop("initial_values", None)  # q_learning refuses the two together.
    return {name: parameters} if parameters or rng.draw_boolean() else name


def draw_start(rng, name, seat, source_directory):
    """`source_directory` will hold an earlier match of the same game and learners, or is None."""
    rule = LEARNERS[name]
    if source_directory and rng.draw_boolean(0.45):
        path = rng.choice([source_directory, f"{source_directory}/state/{seat.player}.npy"])
        if seat.game.roles:  # With groups, a player's number may not be that of its state file.
            path = source_directory
        return {"from": path} | rng.draw_subset({"shift": rng.choice([1, 2, -1, 11])}, 0.4)
    start = {}
    if rule.array_names and rng.draw_boolean(0.3):
        start["array"] = rng.choice(rule.array_names)
    count = 1 if start or rule.has_scalar_state else rng.choice([1, seat.action_set.size or 1])
    match rng.choice(["values", "each", "uniform"]):
        case "values":
            return start | {"values": rng.draw_numbers(count, 0, 2)}
        case "each":
            return start | {"each": [rng.draw_numbers(count, 0, 2) for _ in range(3)]}
        case _:
            return start | {"uniform": {"lower": rng.draw_number(-1, 0.5), "upper": 1.5}}
