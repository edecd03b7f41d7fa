"""Recomputes payoffs, regrets and distances from a trace, by the formulas of docs/metrics.md."""

from functools import cached_property

import numpy as np

from properties.probes import recover_partners
from properties.reference_games import RoundInputs, StatesGame
from properties.reference_networks import PopulationGame


class ReferenceMetrics:
    def __init__(self, case, results):
        self.game, self.reference = case.game, case.game.reference
        self.players = range(len(self.game.action_sets))
        summaries = results.summary["players"]
        # The trace of a replica that has stopped holds NaN or -1, which `mask` leaves out.
        self.last_rounds = (~np.isnan(results.load_traces("payoff")[0])).sum(axis=0)
        actions = [
            np.maximum(trace, 0) if trace.ndim == 2 else np.nan_to_num(trace)
            for trace in results.load_traces("action")
        ]
        self.round_numbers = np.arange(1, len(actions[0]) + 1)[:, None]
        self.inputs = RoundInputs(
            actions,
            [np.nan_to_num(trace) for trace in results.load_traces("context")],
            self.get_states(results),
            [summary["actions"] for summary in summaries],
            recover_partners(self.reference, case.spec, results) if self.is_population else None,
        )
        self.payoffs = [self.reference.compute_payoff(i, self.inputs) for i in self.players]
        # A finite action counts as a corner of the simplex.
        self.points = [
            np.eye(size)[action] if action.ndim == 2 else action
            for action, size in zip(actions, results.action_sizes, strict=True)
        ]
        self.target = [summary["equilibrium"] for summary in summaries]
        if "target" in case.spec:
            self.target = [
                np.eye(size)[entry] if own.is_distribution and np.isscalar(entry) else entry
                for entry, own, size in zip(
                    case.spec["target"], self.game.action_sets, results.action_sizes, strict=True
                )
            ]

    @property
    def is_population(self):
        return isinstance(self.reference, PopulationGame)

    def get_states(self, results):
        if not isinstance(self.reference, StatesGame):
            return None
        if self.reference.switch_every:
            return self.reference.get_state(self.round_numbers + 0 * self.last_rounds)
        return np.maximum(results.load_traces("state")[0], 0)

    @cached_property
    def vectors(self):
        return [self.reference.compute_vector(i, self.inputs) for i in self.players]

    @cached_property
    def best_reply_gains(self):
        return [
            self.reference.compute_best_reply_payoff(i, self.inputs) - self.payoffs[i]
            for i in self.players
        ]

    def create_mask(self, round_number):
        """Returns whether each replica played each round, up to `round_number`."""
        return self.round_numbers <= np.minimum(self.last_rounds, round_number)

    def split_by_context(self, player, mask):
        if self.game.context != "finite":
            return [mask]
        contexts = self.inputs.contexts[player]
        levels = set(map(tuple, contexts[mask].tolist()))
        return [mask & (contexts == level).all(axis=-1) for level in sorted(levels)]

    def compute_level_regret(self, player, mask):
        """Returns the regret, or its bound, over the rounds in `mask`."""
        action_set = self.game.action_sets[player]
        if self.game.regret_metric == "regret" and not action_set.is_distribution:
            best = self.reference.compute_hindsight_payoff(player, self.inputs, mask)
            return best - (self.payoffs[player] * mask).sum(axis=0)
        vectors = self.vectors[player] * mask[..., None]
        highest = vectors.sum(axis=0).max(axis=-1)
        if not action_set.is_distribution:  # An interval, or a budget set, whose `lower` is 0.
            highest = np.maximum(highest * action_set.lower, highest * action_set.upper)
        return highest - (vectors * self.points[player]).sum(axis=(0, 2))

    def compute_regret(self, player, mask):
        levels = self.split_by_context(player, mask)
        return sum(self.compute_level_regret(player, level) for level in levels)

    def compute_swap_regret(self, player, mask):
        weights, vectors = self.points[player] * mask[..., None], self.vectors[player]
        totals = np.einsum("tra,trb->rab", weights, vectors)
        return (totals.max(axis=-1) - np.einsum("raa->ra", totals)).sum(axis=-1)

    def compute_metrics(self, round_number, metric_names):
        """Returns {(metric, player or None): the value in each replica} at `round_number`.

        It covers those of `metric_names` that have a formula here.
        """
        mask = self.create_mask(round_number)
        lengths = mask.sum(axis=0)
        last = lengths - 1, np.arange(len(lengths))
        series = {}

        def add_player_series(metric, values):
            series.update({(metric, player): value for player, value in enumerate(values)})

        def add_regret_series(metric, gap_metric, compute):
            if metric in metric_names:
                add_player_series(metric, regrets := [compute(i, mask) for i in self.players])
                series[gap_metric, None] = np.max(regrets, axis=0, initial=0) / lengths

        mean_payoffs = [(payoff * mask).sum(axis=0) / lengths for payoff in self.payoffs]
        add_player_series("payoff", mean_payoffs)
        series["welfare", None] = sum(self.payoffs)[last]
        series["welfare_avg", None] = sum(mean_payoffs)
        add_regret_series("regret", "cce_gap_avg", self.compute_regret)
        add_regret_series("regret_bound", "cce_gap_bound_avg", self.compute_regret)
        add_regret_series("swap_regret", "ce_gap_avg", self.compute_swap_regret)
        if "dynamic_regret" in metric_names:
            totals = [(gains * mask).sum(axis=0) for gains in self.best_reply_gains]
            add_player_series("dynamic_regret", totals)
        if self.is_population:
            last_actions = [actions[last] for actions in self.inputs.actions]
            series["nash_gap", None] = self.reference.compute_nash_gap(last_actions)
        elif "nash_gap" in metric_names:
            series["nash_gap", None] = sum(self.best_reply_gains)[last]

        last_points = [points[last] for points in self.points]
        mean_points = [(x * mask[..., None]).sum(axis=0) / lengths[:, None] for x in self.points]
        for player in self.players:
            for k in range(self.points[player].shape[-1]):
                series[f"action[{k}]", player] = last_points[player][:, k]
                series[f"frequency[{k}]", player] = mean_points[player][:, k]
                series[f"action_avg[{k}]", player] = mean_points[player][:, k]
        if np.size(self.target[0]):
            target = np.hstack(self.target)
            series["distance_sq", None] = np.square(np.hstack(last_points) - target).sum(axis=-1)
            series["l1", None] = np.abs(np.hstack(last_points) - target).sum(axis=-1)
            series["l1_avg", None] = np.abs(np.hstack(mean_points) - target).sum(axis=-1)
        return {key: values for key, values in series.items() if key[0] in metric_names}
