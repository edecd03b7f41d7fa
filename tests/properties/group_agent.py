"""Checks that one Python agent plays a group exactly as one such agent for each member does."""

from pathlib import Path

import numpy as np

import hannan
from properties.executions import create_python_spec
from properties.group_checks import (
    assert_identical,
    check_same_players,
    create_ungrouped_case,
    list_entries,
)
from properties.match_results import MatchResults


class RowAgent(hannan.Agent):
    """Each row's action depends only on its player, its replica and its own feedback."""

    def __init__(self, members, action_set):
        self.members, self.action_set = members, action_set

    def start(self, seat):
        self.size = seat.actions.size
        replicas = np.arange(seat.replicas // len(self.members))
        self.hashes = np.add.outer(7 * np.array(self.members), 3 * replicas).ravel()
        self.history = []

    def act(self, round):
        if self.action_set.kind == "finite":
            return self.hashes % self.size
        weights = 1 + (self.hashes[:, None] + np.arange(self.size)) % 5
        if self.action_set.kind == "simplex":
            return weights / weights.sum(axis=1, keepdims=True)
        return self.action_set.upper * weights / (6 * self.size)

    def observe(self, feedback):
        row = np.column_stack([feedback.values, feedback.action, feedback.source_rounds])
        # In a single population, the role in which a player sees itself depends on its seat.
        if feedback.profile:
            row = np.column_stack([row, np.sort(feedback.profile, axis=0).T])
        self.history.append(row)
        self.hashes = (31 * self.hashes + 1 + (1000 * row[:, 0]).astype(int)) % 1009


def play_with_agents(output_directory, case, spec, agents, play=hannan.simulate):
    play(create_python_spec(case, spec), agents, out=output_directory)
    return MatchResults(Path(output_directory))


def check_group_agent(case, spec, traced, rng):
    """Gives one group of `traced`, the results of `spec`, to a RowAgent."""
    entries, seats = list_entries(case, spec), np.array(traced.list_seats())
    entry_indices = np.repeat(range(len(entries)), [entry["count"] for entry in entries])
    candidates = [
        index
        for index, entry in enumerate(entries)
        if entry["count"] > 1 and len(set(seats[entry_indices == index])) == 1
    ]
    if not candidates:  # Every group belongs to an entry with several seats.
        return
    index = rng.choice(candidates)
    kept_fields = entries[index].keys() & {"count", "group", "feedback"}
    entries[index] = {name: entries[index][name] for name in kept_fields}
    spec = spec | {"players": entries}
    members = np.flatnonzero(entry_indices == index).tolist()
    action_set = case.game.action_sets[members[0]]

    agent = RowAgent(members, action_set)
    play = hannan.run if rng.draw_boolean(0.3) else hannan.simulate
    grouped = play_with_agents("agent", case, spec, {int(seats[members[0]]): agent}, play)
    agents = {player: RowAgent([player], action_set) for player in members}
    ungrouped_spec = create_ungrouped_case(case, spec, grouped).spec
    check_same_players(case, grouped, play_with_agents("agents", case, ungrouped_spec, agents))
    expected = np.concatenate([each.history for each in agents.values()], axis=1)
    assert_identical(np.array(agent.history), expected, "the feedback of the group's agent")
