"""Checks one match's results against the reference calculation and the docs."""

import numpy as np

from properties.metric_rules import list_expected_series
from properties.reference_metrics import ReferenceMetrics


def assert_close(actual, expected, tolerance, description):
    if not np.allclose(actual, expected, rtol=tolerance, atol=tolerance):  # It is the faster one.
        np.testing.assert_allclose(
            actual, expected, tolerance, tolerance, equal_nan=False, err_msg=description
        )


def check_metrics_present(case, results):
    """Every series that the spec requests has a value in every replica."""
    has_hidden_end = "chance" in case.spec.get("stop", {})
    missing = []
    for metric, player in list_expected_series(case, results.action_sizes):
        if metric == "bid":  # bid[k] has a value only once the private value k has been drawn.
            is_present = any(
                name.startswith("bid[") and owner == player for name, owner in results.final
            )
        elif metric.startswith("reported_") and has_hidden_end:  # It asks for no self-report.
            is_present = (metric, player) in results.means[1]
        else:
            is_present = not np.isnan(results.final.get((metric, player), np.nan)).any()
        if not is_present:
            missing.append((metric, player))
    assert not missing, f"requested series are missing: {sorted(missing, key=str)}"


def check_round_counts(case, results, last_rounds):
    """The trace, the summary, `converged_at` and the state files agree on the rounds played."""
    played = results.summary["rounds_played"]
    assert last_rounds.max() == played
    if "stop" not in case.spec:
        assert played == case.spec["rounds"]
    converged_at = results.final.get(("converged_at", None), np.full(len(last_rounds), np.nan))
    np.testing.assert_array_equal(last_rounds, np.nan_to_num(converged_at, nan=played))
    entries = [e for e in case.spec.get("players", []) for _ in range(e.get("count", 1))]
    for player, entry in enumerate(entries):
        name = f"state/{player}.npy"
        if name in results.files and "frozen" not in entry and "from" not in entry.get("start", {}):
            np.testing.assert_array_equal(results.load_array(name)["round"].ravel(), last_rounds)


def check_budgets(reference, mask):
    """The `budget` context is the initial budget less the payments so far."""
    auction = reference.reference
    for player, budget in enumerate(auction.budgets):
        _, payments = auction.compute_allocation(player, reference.inputs)
        expected = budget - (payments.cumsum(axis=0) - payments)
        actual = reference.inputs.contexts[player][..., 1]
        assert_close(actual[mask], expected[mask], 1e-9, f"budget of player {player}")


def check_against_reference(case, results, rng):
    """Checks each traced payoff, final.csv, and the means of one recorded round in metrics.csv."""
    reference = ReferenceMetrics(case, results)
    check_round_counts(case, results, reference.last_rounds)
    played = results.summary["rounds_played"]
    mask = reference.create_mask(played)
    for player, trace in enumerate(results.load_traces("payoff")):
        expected = reference.payoffs[player]
        assert_close(trace[mask], expected[mask], 1e-9, f"payoff trace of player {player}")
    for trace in results.load_traces("state"):
        np.testing.assert_array_equal(trace[mask], reference.inputs.states[mask], "state trace")
    if case.game.context == "budget":
        check_budgets(reference, mask)

    # A mechanism derives the metrics of continuous actions by search and finite differences.
    is_numerical = bool(results.summary.get("numerical"))
    tolerance = 1e-5 if is_numerical else 1e-8
    metric_names = {metric for metric, _ in results.final}
    for key, expected in reference.compute_metrics(played, metric_names).items():
        assert_close(results.final[key], expected, tolerance, f"{key} in final.csv")
    round_number = rng.choice(list(results.means))
    for key, expected in reference.compute_metrics(round_number, metric_names).items():
        description = f"{key} in metrics.csv, round {round_number}"
        assert_close(results.means[round_number][key], expected.mean(), tolerance, description)
