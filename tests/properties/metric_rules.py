"""For each metric group: the specs that it fits, and the series that docs/metrics.md promises."""

from collections.abc import Callable
from dataclasses import dataclass

from properties.learner_generator import LEARNERS


@dataclass(frozen=True)
class MetricRule:
    fits_case: Callable
    # Takes the case and each player's number of actions or components. Returns (metric, player)
    # pairs, where the player is None for a metric of the whole game.
    list_series: Callable


def list_game_series(*metrics):
    return [(metric, None) for metric in metrics]


def list_player_series(sizes, *metrics):
    return [(metric, player) for metric in metrics for player in range(len(sizes))]


def list_component_series(sizes, metric):
    return [(f"{metric}[{k}]", player) for player, size in enumerate(sizes) for k in range(size)]


def list_joint_reports(case, *metrics):
    """A self-reported metric of the whole game needs every seat's report."""
    has_reports = all(LEARNERS[name].has_self_report for name in case.learner_names)
    return list_game_series(*metrics) if has_reports else []


def has_distributions(case):
    return case.game.action_sets[0].is_distribution


def has_only_q_learners(case):
    return set(case.learner_names) == {"q_learning"}


def list_standard_series(case, sizes):
    game = case.game
    series = list_player_series(sizes, "payoff", *game.player_metrics)
    series += list_game_series(*game.game_metrics)
    if game.regret_metric:
        series += list_player_series(sizes, game.regret_metric)
    if game.has_dynamic_regret and not game.is_fixed:
        series += list_player_series(sizes, "dynamic_regret")
    if game.has_nash_gap:
        series += list_game_series("nash_gap")
    if game.has_known_equilibrium or "target" in case.spec:
        series += list_game_series("distance_sq")
    if "stable_for" in case.spec.get("stop", {}):
        has_cycles = has_only_q_learners(case) and not game.match_action_sets
        series += list_game_series("converged", *["cycle_length"] * has_cycles)
    coordinate_counts = [size - has_distributions(case) for size in sizes]
    has_start = any("start" in entry for entry in case.spec.get("players", []))
    if has_start and sum(coordinate_counts) == 2 and not game.context:
        series += list_component_series(coordinate_counts, "start")
        series += list_component_series(coordinate_counts, "end")
    return series


def list_frequency_series(case, sizes):
    is_finite = case.game.action_sets[0].kind == "finite"
    return list_component_series(sizes, "frequency" if is_finite else "action_avg")


def list_strategy_series(case, sizes):
    metric = "reported_log_strategy" if has_distributions(case) else "reported_pivot"
    return [
        (name, player)
        for name, player in list_component_series(sizes, metric)
        if LEARNERS[case.learner_names[player]].has_self_report
    ]


def list_distance_series(case, sizes):
    if has_distributions(case):
        reports = list_joint_reports(case, "reported_log_l1", "reported_kl")
        return list_game_series("l1", "l1_avg", "kl_avg") + reports
    return list_game_series("l1", "l1_avg") + list_joint_reports(case, "reported_distance_sq")


def list_cce_gap_series(case, sizes):
    is_bound = case.game.regret_metric == "regret_bound"
    return list_game_series("cce_gap_bound_avg" if is_bound else "cce_gap_avg")


def list_deviation_series(case, sizes):
    impulses = [f"impulse_{role}[{k}]" for role in ("deviator", "rival") for k in range(21)]
    return list_game_series("cycle_length", "deviation_unprofitable", *impulses)


METRIC_RULES = {
    "standard": MetricRule(lambda case: True, list_standard_series),
    "action": MetricRule(
        lambda case: True, lambda case, sizes: list_component_series(sizes, "action")
    ),
    "frequency": MetricRule(lambda case: True, list_frequency_series),
    "strategy": MetricRule(lambda case: True, list_strategy_series),
    "dominated": MetricRule(
        lambda case: case.game.has_table,
        lambda case, sizes: list_player_series(sizes, "dominated", "dominated_avg"),
    ),
    "distance": MetricRule(
        lambda case: (
            "target" in case.spec or (case.game.has_known_equilibrium and case.game.is_fixed)
        ),
        list_distance_series,
    ),
    "equilibrium": MetricRule(
        lambda case: case.game.has_table, lambda case, sizes: list_game_series("equilibrium_index")
    ),
    "exploitability": MetricRule(
        lambda case: case.game.has_table,
        lambda case, sizes: (
            list_game_series("exploitability_avg")
            + list_joint_reports(case, "reported_exploitability")
        ),
    ),
    "swap_regret": MetricRule(
        lambda case: case.game.has_swap_regret,
        lambda case, sizes: (
            list_player_series(sizes, "swap_regret") + list_game_series("ce_gap_avg")
        ),
    ),
    "dynamic_regret": MetricRule(
        lambda case: case.game.has_dynamic_regret,
        lambda case, sizes: list_player_series(sizes, "dynamic_regret"),
    ),
    "cce_gap": MetricRule(lambda case: case.game.regret_metric is not None, list_cce_gap_series),
    "welfare": MetricRule(
        lambda case: True, lambda case, sizes: list_game_series("welfare", "welfare_avg")
    ),
    "deviation": MetricRule(
        lambda case: (
            case.game.has_table and len(case.learner_names) > 1 and has_only_q_learners(case)
        ),
        list_deviation_series,
    ),
}


def list_expected_series(case, sizes):
    groups = {"standard", *case.spec.get("metrics", [])}
    if "metrics" not in case.spec and sum(sizes) <= 12:
        groups |= {"action", "strategy", *["exploitability"] * case.game.has_table}
    if "target" in case.spec:
        groups.add("distance")
    return {series for group in groups for series in METRIC_RULES[group].list_series(case, sizes)}
