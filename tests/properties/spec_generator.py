"""Draws test case number `index`, which depends only on `seed` and `index`."""

import json
from dataclasses import dataclass, field, replace

from properties.game_generator import DrawnGame, draw_built_in_game
from properties.learner_generator import (
    LEARNERS,
    Seat,
    draw_learner,
    draw_start,
    fits_seat,
    get_default_learner,
)
from properties.mechanism_generator import draw_mechanism_game
from properties.metric_rules import METRIC_RULES
from properties.network_generator import draw_network_or_population
from properties.sampling import Sampler

SOURCE_DIRECTORY = "source"
# Case `index` has a seat with learner `index % len(...)` of this list, so that a short run plays
# every learner. q_learning, which interacts with the most features, has extra turns.
REQUIRED_LEARNERS = [*LEARNERS, *["q_learning"] * 9, *[None] * 14]
# Each seat that is not hosted costs two process starts.
MAX_REMOTE_SEAT_COUNT = 3
# q_learning has a state for each revealed profile.
MAX_REVEALED_PLAYER_COUNT = 6
# A resumed match compares its stored spec, so these must survive being written as YAML.
INSTRUCTIONS = ["Earn as much as you can.", ' "Two" lines:\n\t- {é, 価格} \\ # </script>\n', "null"]


@dataclass
class Case:
    game: DrawnGame
    files: dict  # The text of each input file, by name.
    spec: dict = field(default_factory=dict)
    learner_names: list = field(default_factory=list)  # By player.
    source_spec: dict | None = None  # The match that `start.from` reads.

    @property
    def is_grouped_by_default(self):
        """Whether an entry without the field `group` forms groups."""
        feedbacks = [
            each.get("feedback", {}) for each in [self.spec, *self.spec.get("players", [])]
        ]
        reveals_all = not self.game.match_action_sets and any(
            "reveal_actions" in feedback for feedback in feedbacks
        )
        return self.game.is_grouped_by_default and not reveals_all

    def describe(self):
        parts = {"spec": self.spec, "source spec": self.source_spec}
        lines = [f"{name}: {json.dumps(value)}" for name, value in parts.items() if value]
        return "\n".join([*lines, *(f"{name}:\n{text}" for name, text in self.files.items())])


def draw_noise(rng):
    kind = rng.choice(["none", "gaussian", "uniform", "laplace", "lognormal", "student_t"])
    if kind == "none":
        return kind
    optional = {
        "lognormal": {"shape": rng.draw_number(0.1, 2)},
        "student_t": {"dof": rng.draw_number(2.1, 9)},
    }
    return {kind: {"sigma": rng.draw_number(0.05, 2)} | rng.draw_subset(optional.get(kind, {}))}


def draw_feedback(rng, game, has_groups):
    can_reveal = game.match_action_sets or (
        not has_groups and len(game.action_sets) <= MAX_REVEALED_PLAYER_COUNT
    )
    kind = rng.choice(["vector", "bandit"]) if game.has_vectors else "bandit"
    delay = rng.choice([{"fixed": rng.randint(0, 4)}, {"min": rng.randint(0, 2), "max": 5}])
    timing = {"delay": delay, "loss": rng.draw_number(0, 0.6), "update_every": rng.randint(1, 4)}
    can_reveal_game = game.has_table or not game.create_mechanism
    return (
        rng.draw_subset({"kind": kind}, 0.85)
        | rng.draw_subset({"noise": draw_noise(rng)}, 0.45)
        | rng.draw_subset({"reveal_actions": True}, 0.45 * bool(can_reveal))
        | rng.draw_subset(timing, 0.2)
        | rng.draw_subset({"reveal_game": True}, 0.15 * can_reveal_game)
    )


def draw_entries(rng, game, shared_feedback, has_groups):
    """Returns a `players` entry without a learner, and its first seat, for each run of players."""
    entries = []
    shared_kind = shared_feedback.get("kind", game.default_feedback_kind)
    extend_probability = 0.8 if has_groups or game.is_grouped_by_default else 0.35
    for player, action_set in enumerate(game.action_sets):
        if entries:
            entry, seat = entries[-1]
            is_split = has_groups and game.roles[player] != game.roles[seat.player]
            is_alike = game.action_sets[seat.player] == action_set
            if (is_alike or is_split) and rng.draw_boolean(extend_probability):
                entry["count"] = entry.get("count", 1) + 1
                entries[-1] = entry, replace(seat, is_split=seat.is_split or is_split)
                continue
        entry = {"feedback": draw_feedback(rng, game, has_groups)} if rng.draw_boolean(0.25) else {}
        feedback = entry.get("feedback", shared_feedback)
        kind = feedback.get("kind", shared_kind)
        entries.append((entry, Seat(game, player, kind, "reveal_actions" in feedback)))
    return entries


def draw_game(rng, files):
    match rng.choices(["mechanism", "network or population", "other"], [12, 22, 66])[0]:
        case "mechanism":
            return draw_mechanism_game(rng)
        case "network or population":
            return draw_network_or_population(rng, files)
        case _:
            return draw_built_in_game(rng, files)


def add_group_fields(rng, case, entries, has_groups):
    for entry, _ in entries:
        is_group = has_groups and rng.draw_boolean(0.9)
        if is_group != case.is_grouped_by_default or (case.game.roles and rng.draw_boolean(0.3)):
            entry["group"] = is_group


def draw_game_and_entries(rng, required_learner):
    """Redraws until `required_learner`, if any, fits a seat."""
    while True:
        files = {}
        game = draw_game(rng, files)
        has_groups = bool(game.roles) and rng.draw_boolean(
            0.8 if game.is_grouped_by_default else 0.6
        )
        if has_groups:
            game = replace(game, has_table=False)
        shared_feedback = draw_feedback(rng, game, has_groups)
        entries = draw_entries(rng, game, shared_feedback, has_groups)
        if not required_learner or any(fits_seat(required_learner, seat) for _, seat in entries):
            break
    if all("feedback" in entry for entry, _ in entries):  # Only `kind` would apply to a seat.
        shared_feedback = {key: value for key, value in shared_feedback.items() if key == "kind"}
    spec = {"game": game.spec} | ({"feedback": shared_feedback} if shared_feedback else {})
    case = Case(game, files, spec | {"players": [entry for entry, _ in entries]})
    add_group_fields(rng, case, entries, has_groups)
    return case, entries


def add_players(rng, case, entries, required_learner):
    fitting = [
        seat for _, seat in entries if required_learner and fits_seat(required_learner, seat)
    ]
    required_seats = fitting if rng.draw_boolean() else rng.sample(fitting, min(len(fitting), 1))
    remote_seat_count = 0
    # `start.from` is refused in a match with a split entry.
    source_directory = None if any(seat.is_split for _, seat in entries) else SOURCE_DIRECTORY
    for entry, seat in entries:
        if any(seat is other for other in required_seats):
            name = required_learner
        elif rng.draw_boolean(0.2) and fits_seat(get_default_learner(seat), seat):
            name = None
        else:
            name = rng.choice([name for name in LEARNERS if fits_seat(name, seat)])
        if name:
            entry["learner"] = draw_learner(rng, name, seat)
        name = name or get_default_learner(seat)
        if LEARNERS[name].has_state and rng.draw_boolean(0.25):
            entry["start"] = draw_start(rng, name, seat, source_directory)
        entry |= rng.draw_subset({"frozen": True}, 0.3 if "start" in entry else 0.04)
        count = entry.get("count", 1)
        is_one_seat = entry.get("group", case.is_grouped_by_default) and not seat.is_split
        seat_count = 1 if is_one_seat else count
        if remote_seat_count + seat_count > MAX_REMOTE_SEAT_COUNT or rng.draw_boolean(0.35):
            entry["hosted"] = True
        else:
            remote_seat_count += seat_count
        case.learner_names += [name] * count
    players = case.spec["players"]
    has_implicit_count = len(players) == 1 and {"network", "population"} & set(case.game.spec)
    if has_implicit_count and "from" not in players[0].get("start", {}) and rng.draw_boolean():
        players[0].pop("count", None)
    has_several_groups = len(players) > 1 and case.is_grouped_by_default
    if not has_several_groups and not any(set(entry) - {"count"} for entry in players):
        del case.spec["players"]


def draw_stop(rng, rounds):
    chance = {"chance": rng.draw_number(0.02, 0.3)}
    chance |= rng.draw_subset({"after": rng.randint(0, rounds)})
    stable = {"stable_for": rng.choice([1, 2, 3, 5, 8])}
    return rng.choice([chance, chance, stable, stable, chance | stable])


def draw_target(rng, action_set):
    if action_set.size is None:
        return 0
    if action_set.is_distribution and rng.draw_boolean():
        return rng.randrange(action_set.size)
    point = rng.draw_point(action_set)
    return point[0] if action_set.kind == "box" and rng.draw_boolean() else point


def draw_deadlines(rng):
    """No deadline is short enough to expire, so none may change the results."""
    if rng.draw_boolean():
        return {"on_fault": "wait", "grace_seconds": 600, "join_seconds": 600}
    policy = rng.choice(["repeat", "random"])
    return {"on_fault": policy, "round_seconds": 600, "match_seconds": 600, "forfeit_after": 2}


def list_trace_names(game):
    """Returns the traces that the reference calculation needs."""
    has_states = isinstance(game.spec, dict) and "states" in game.spec
    return ["action", "payoff", *["context"] * bool(game.context), *["state"] * has_states]


def add_match_fields(rng, case):
    spec, game = case.spec, case.game
    # Threads divide the replicas into blocks of 8.
    spec["replicas"] = rng.choice([1, 2, 3, 5, 9, 9, 12, 17])
    max_rounds = 14 if game.create_mechanism else rng.choices([3, 40, 300], [4, 94, 2])[0]
    spec["rounds"] = rng.randint(1 + max_rounds // 5, max_rounds)
    spec["seed"] = rng.choice([rng.randrange(100), rng.getrandbits(64)])
    spec["report"] = rng.draw_boolean(0.01)
    if rng.draw_boolean(0.35):
        spec["stop"] = draw_stop(rng, spec["rounds"])
    can_err = any(own.kind == "finite" and own.size > 1 for own in game.action_sets)
    if can_err and rng.draw_boolean(0.35):
        spec["action_error"] = rng.choice([0.05, 0.2, 0.5, 1])
    if rng.draw_boolean(0.25):
        spec["target"] = [draw_target(rng, action_set) for action_set in game.action_sets]
    if rng.draw_boolean(0.4):
        spec["trace"] = rng.sample([*list_trace_names(game), "strategy"], rng.randint(1, 3))
    spec |= rng.draw_subset({"record_every": rng.choice([1, 3, 7, 50])}, 0.4)
    spec |= rng.draw_subset({"deadlines": draw_deadlines(rng), "journal": False}, 0.04)
    spec |= rng.draw_subset({"instructions": rng.choice(INSTRUCTIONS)}, 0.2)


def add_metrics(rng, case):
    groups = [name for name, rule in METRIC_RULES.items() if rule.fits_case(case)]
    selected = [name for name in groups if rng.draw_boolean(0.45)]
    if rng.draw_boolean(0.04):  # A group that does not fit must be refused, not dropped.
        selected.append(
            rng.choice([name for name in METRIC_RULES if name not in selected] or groups)
        )
    if selected and rng.draw_boolean(0.85):
        case.spec["metrics"] = rng.sample(selected, len(selected))


def draw_source_spec(rng, spec):
    """Returns a match with the same game and learners, and another length and batch size."""
    source = {key: spec[key] for key in ("game", "feedback", "action_error") if key in spec}
    source["players"] = [
        {key: value for key, value in entry.items() if key not in ("start", "frozen")}
        for entry in spec["players"]
    ]
    source |= {"rounds": rng.randint(2, 12), "replicas": rng.choice([1, 3, spec["replicas"]])}
    source |= {"seed": rng.choice([1, spec["seed"]]), "report": False}
    return source | rng.draw_subset({"stop": draw_stop(rng, source["rounds"])}, 0.3)


def generate_case(seed, index):
    rng = Sampler(f"{seed}/spec/{index}")
    required_learner = REQUIRED_LEARNERS[index % len(REQUIRED_LEARNERS)]
    case, entries = draw_game_and_entries(rng, required_learner)
    add_players(rng, case, entries, required_learner)
    add_match_fields(rng, case)
    add_metrics(rng, case)
    if any("from" in entry.get("start", {}) for entry, _ in entries):
        case.source_spec = draw_source_spec(rng, case.spec)
    return case
