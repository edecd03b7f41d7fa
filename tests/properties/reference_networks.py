"""Payoffs of network games and populations in NumPy, from the formulas in docs/networks.md."""

import itertools

import numpy as np

from properties.reference_games import ActionSet, ReferenceGame, RoundInputs


class NetworkGame(ReferenceGame):
    """`get_weights()[i, j]` is the weight of player j in the payoff of player i."""

    def __init__(self, get_weights, action_sets):
        self.get_weights, self.action_sets = get_weights, action_sets

    def list_neighbours(self, player):
        """Returns (neighbour, weight) pairs."""
        return [(j, weight) for j, weight in enumerate(self.get_weights()[player]) if weight]


class EdgeGame(NetworkGame):
    def __init__(self, get_weights, node_count, game):
        super().__init__(get_weights, [game.action_sets[0]] * node_count)
        self.game = game

    def compute_payoff(self, player, inputs):
        own = inputs.actions[player]
        payoff = np.zeros(own.shape)
        for neighbour, weight in self.list_neighbours(player):
            edge_inputs = RoundInputs([own, inputs.actions[neighbour]])
            payoff = payoff + weight * self.game.compute_payoff(0, edge_inputs)
        return payoff


class LinearQuadraticGame(NetworkGame):
    def __init__(self, get_weights, node_count, intercept, influence, upper):
        super().__init__(get_weights, [ActionSet("box", 1, 0, upper)] * node_count)
        self.intercept, self.influence = intercept, influence

    def compute_payoff(self, player, inputs):
        own = inputs.actions[player][..., 0]
        zeros = np.zeros(own.shape)
        neighbours = self.list_neighbours(player)
        total = sum((weight * inputs.actions[j][..., 0] for j, weight in neighbours), zeros)
        return own * (self.intercept - own / 2 + self.influence * total)


class PopulationGame(ReferenceGame):
    """`game` is symmetric if `is_single`, so that every player can take role 0."""

    def __init__(self, game, match_count, is_single):
        self.game, self.is_single = game, is_single
        self.role_count = len(game.action_sets)
        self.roles = [
            0 if is_single else role for role in range(self.role_count) for _ in range(match_count)
        ]
        self.action_sets = [game.action_sets[role] for role in self.roles]

    def compute_match_payoff(self, player, own_action, partner_actions):
        role = self.roles[player]
        profile = [*partner_actions[:role], own_action, *partner_actions[role:]]
        return self.game.compute_payoff(role, RoundInputs(np.broadcast_arrays(*profile)))

    def compute_payoff(self, player, inputs):
        partners = inputs.partners[:, :, player]
        others = inputs.replace_action(player, np.zeros(partners.shape[:2], int)).actions
        partner_actions = np.take_along_axis(np.stack(others, axis=-1), partners, axis=-1)
        return self.compute_match_payoff(
            player, inputs.actions[player], np.moveaxis(partner_actions, -1, 0)
        )

    def list_possible_partners(self, player):
        """Returns the equally likely tuples of partners."""
        others = [j for j in range(len(self.roles)) if j != player]
        if self.is_single:
            return list(itertools.combinations(others, self.role_count - 1))
        roles = [role for role in range(self.role_count) if role != self.roles[player]]
        return list(itertools.product(*([j for j in others if self.roles[j] == r] for r in roles)))

    def compute_nash_gap(self, actions):
        """`actions` has the shape (players, replicas)."""
        gap = 0
        for player, action_set in enumerate(self.action_sets):
            deviations = np.arange(action_set.size)[:, None] + 0 * actions[player]
            payoffs = [
                self.compute_match_payoff(player, deviations, [actions[j] for j in partners])
                for partners in self.list_possible_partners(player)
            ]
            expected = np.mean(payoffs, axis=0)
            gap = gap + expected.max(axis=0) - np.choose(actions[player], expected)
        return gap
