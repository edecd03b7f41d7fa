"""Plays one seat of a case with the same agent in Python's process and over JSON lines."""

import sys
from pathlib import Path

import hannan
from properties import digest_agent
from properties.executions import create_python_spec
from properties.group_checks import UNGROUPED_SOURCE_DIRECTORY, list_entries, ungroup_spec
from properties.match_results import MatchResults

COMMAND = [sys.executable, "-S", digest_agent.__file__]


def describe_action_set(actions):
    match actions:
        case hannan.Finite():
            return {"finite": {"count": actions.size}}
        case hannan.Box():
            return {"box": {"lower": actions.lower.tolist(), "upper": actions.upper.tolist()}}
        case hannan.Simplex():
            return {"simplex": {"size": actions.size}}
    return {"budget": {"size": actions.size, "total": actions.total}}


class DigestAgent(hannan.Agent):
    name = "digest_agent.py"

    def start(self, seat):
        actions = describe_action_set(seat.actions)
        self.policy = digest_agent.DigestPolicy(actions, seat.replicas, seat.key)
        self.is_delayed = seat.max_delay is not None

    def see(self, context):
        self.policy.update_digest(context.tolist())

    def act(self, round):
        return self.policy.choose_actions()

    def strategy(self):
        return self.policy.choose_strategies()

    def observe(self, feedback):
        source = feedback.source_rounds if self.is_delayed else feedback.action
        profile = [actions.tolist() for actions in feedback.profile]
        self.policy.update_digest(feedback.values.tolist(), source.tolist(), profile)


def replace_player(case, seat, **fields):
    """Returns the case's spec for the `hannan` package. The seat keeps only its feedback.

    Every player has its own seat, except that in a network, the seat plays all later players too.
    """
    is_source_ungrouped = case.source_spec and not Path(UNGROUPED_SOURCE_DIRECTORY).exists()
    spec = case.spec if is_source_ungrouped else ungroup_spec(case, case.spec)
    entries = list_entries(case, spec)
    players = [entry | {"count": 1} for entry in entries for _ in range(entry["count"])]
    agent = {k: v for k, v in players[seat].items() if k == "feedback"} | fields
    if case.is_grouped_by_default and "network" in spec["game"]:
        players[seat:] = [agent | {"count": len(players) - seat, "group": True}]
    else:
        players[seat] = agent
    return create_python_spec(case, spec | {"players": players, "report": False})


def play_in_process(output_directory, case, seat):
    hannan.simulate(replace_player(case, seat), {seat: DigestAgent()}, out=output_directory)
    return MatchResults(Path(output_directory))


def play_over_json_lines(output_directory, case, seat):
    hannan.run(replace_player(case, seat, command=COMMAND, protocol="jsonl"), out=output_directory)
    return MatchResults(Path(output_directory))
