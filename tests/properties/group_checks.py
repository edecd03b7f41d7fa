"""Checks that grouping changes no player's numbers, and that a group's series cover its members."""

import re
from dataclasses import replace

import numpy as np

from properties.correctness_checks import assert_close
from properties.spec_generator import SOURCE_DIRECTORY

UNGROUPED_SOURCE_DIRECTORY = "ungrouped-source"
QUANTILES = {"q05": 0.05, "q50": 0.5, "q95": 0.95}
METRICS_WITH_QUANTILES = ("payoff", "regret", "regret_bound")
# These describe one profile of strategies, so a match with groups does not have them.
UNGROUPED_METRICS = ("cycle_length", "start[", "end[")


def list_entries(case, spec):
    """Returns `players` with every `count` explicit."""
    entries = spec.get("players", [{}])
    default_count = len(case.game.action_sets) if len(entries) == 1 else 1
    return [{"count": default_count} | entry for entry in entries]


def ungroup_spec(case, spec):
    entries = [entry | {"group": False} for entry in list_entries(case, spec)]
    for entry in entries:
        if entry.get("start", {}).get("from") == SOURCE_DIRECTORY:
            entry["start"] = entry["start"] | {"from": UNGROUPED_SOURCE_DIRECTORY}
    return spec | {"players": entries}


def create_ungrouped_case(case, spec, grouped):
    """Returns the case with a seat for each player, and the metric groups that `grouped` has."""
    default_metrics = ["standard", *["action"] * (sum(grouped.action_sizes) <= 12)]
    return replace(
        case,
        spec={"metrics": default_metrics} | ungroup_spec(case, spec),
        source_spec=case.source_spec and ungroup_spec(case, case.source_spec),
    )


def check_seats(case, results):
    """A grouped entry's players share a seat if they share a role. No other players share one."""
    seats, player = results.list_seats(), 0
    assert list(dict.fromkeys(seats)) == list(range(len(results.summary["players"])))
    assert results.group_sizes == np.bincount(seats).tolist()
    for entry in list_entries(case, case.spec):
        players = range(player, player := player + entry["count"])
        entry_seats = {seats[i] for i in players}
        assert sum(results.group_sizes[seat] for seat in entry_seats) == len(players)
        if entry.get("group", case.is_grouped_by_default):
            roles = {case.game.roles[i] for i in players}
            assert len({(case.game.roles[i], seats[i]) for i in players}) == len(roles)
        else:
            assert len(entry_seats) == len(players)


def assert_identical(actual, expected, description):
    np.testing.assert_array_equal(actual, expected, description, strict=True)


def check_member_files(grouped, ungrouped, seat, members):
    """Compares a seat's traces and state with those of its members' own seats."""
    for name in ungrouped.files:
        if not (match := re.fullmatch(rf"(trace/\w+-|state/){members[0]}\.npy", name)):
            continue
        actual = grouped.load_array(f"{match[1]}{seat}.npy")
        arrays = [ungrouped.load_array(f"{match[1]}{player}.npy") for player in members]
        if name.startswith("state/"):
            expected = np.concatenate(arrays)
            for field in expected.dtype.names:
                assert_identical(actual[field], expected[field], f"{field} of seat {seat}")
        else:
            expected = np.stack(arrays, axis=2) if len(members) > 1 else arrays[0]
            assert_identical(actual, expected, f"{match[1]}{seat}")


def list_player_metrics(ungrouped, players):
    metrics = {metric for metric, player in ungrouped.final if player in players}
    return {metric for metric in metrics if not metric.startswith(UNGROUPED_METRICS)}


def list_whole_game_rows(results):
    rows = [*results.read_rows("metrics.csv"), *results.read_rows("final.csv")]
    return [row for row in rows if not row["player"] and row["metric"] not in UNGROUPED_METRICS]


def compute_group_series(case, ungrouped, members):
    """Returns {metric: the value in each replica} for the seat that plays `members`."""
    series = {}
    is_finite = case.game.action_sets[members[0]].kind == "finite"
    for metric in list_player_metrics(ungrouped, members):
        values = np.array([ungrouped.final[metric, player] for player in members])
        if len(members) > 1 and is_finite:
            metric = metric.replace("action[", "action_share[")
        series[metric] = values.mean(axis=0)
        if len(members) > 1 and metric in METRICS_WITH_QUANTILES:
            for suffix, level in QUANTILES.items():
                series[f"{metric}_{suffix}"] = np.quantile(values, level, axis=0)
    return series


def check_player_arrays(case, results, ungrouped):
    """players/*.npy of `results` holds the final values and last actions of `ungrouped`."""
    players = range(len(case.game.action_sets))
    absent = np.full(ungrouped.summary["replicas"], np.nan)
    for metric in list_player_metrics(ungrouped, players):
        expected = np.stack([ungrouped.final.get((metric, i), absent) for i in players], axis=1)
        assert_identical(results.load_array(f"players/{metric}.npy"), expected, metric)

    last_rounds = (~np.isnan(ungrouped.load_traces("payoff")[0])).sum(axis=0)
    last = last_rounds - 1, np.arange(len(last_rounds))
    actions = [trace[last].reshape(len(absent), -1) for trace in ungrouped.load_traces("action")]
    expected = np.full((len(absent), len(players), max(a.shape[1] for a in actions)), np.nan)
    for player, action in enumerate(actions):
        expected[:, player, : action.shape[1]] = action
    expected = expected[..., 0] if expected.shape[-1] == 1 else expected
    assert_identical(results.load_array("players/last_action.npy"), expected, "last_action")


def check_same_players(case, grouped, ungrouped):
    """Both matches must have the traces `action` and `payoff`."""
    check_player_arrays(case, grouped, ungrouped)
    assert grouped.summary.get("graph") == ungrouped.summary.get("graph")
    assert grouped.summary["rounds_played"] == ungrouped.summary["rounds_played"]
    assert list_whole_game_rows(grouped) == list_whole_game_rows(ungrouped)

    seats = np.array(grouped.list_seats())
    for seat in range(len(grouped.summary["players"])):
        members = np.flatnonzero(seats == seat).tolist()
        check_member_files(grouped, ungrouped, seat, members)
        expected = compute_group_series(case, ungrouped, members)
        assert {metric for metric, owner in grouped.final if owner == seat} == expected.keys()
        for metric, values in expected.items():
            assert_close(grouped.final[metric, seat], values, 1e-11, f"{metric} of seat {seat}")
