"""Computes a mechanism's outputs in one match, for the in-process and the gRPC transport."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hannan._arrays import Array
from hannan._mechanisms.argument_layout import ArgumentLayout
from hannan._mechanisms.best_response import enumerate_actions, maximize_payoffs
from hannan._mechanisms.consistency_checks import StatelessnessCheck, check_gradients
from hannan._mechanisms.counterfactuals import CounterfactualEvaluator
from hannan._mechanisms.definition import MechanismDefinition
from hannan._mechanisms.finite_differences import Stencil
from hannan._mechanisms.played_entries import PlayedEntries
from hannan._mechanisms.progress import MIN_PLAYER_COUNT, DerivationProgress
from hannan._mechanisms.regret_evaluator import RegretEvaluator
from hannan._mechanisms.round_inputs import MechanismFunction, RoundInputs, RoundRng, find_keywords
from hannan._mechanisms.state_guard import StateGuard
from hannan.actions import Finite
from hannan.contexts import check_context
from hannan.errors import HannanError

# Rounds between statelessness checks, which also run in recorded rounds. It is prime so that it
# does not coincide with a game's period.
_CHECK_INTERVAL = 61


@dataclass(frozen=True)
class Setup:
    """The fields of play.proto's Setup message that the evaluator needs."""

    replicas: int
    rounds: int
    key: int
    vectors: bool
    gains: bool
    regret: bool


@dataclass(frozen=True)
class MechanismOutputs:
    """Output buffers, one per argument. Those that the Setup does not request may be omitted.

    A Group's buffers are flat (see ArgumentLayout), so they have `count * replicas` rows.
    """

    payoff: Sequence[Array]
    """(replicas,), like `gain` and `regret`."""

    vector: Sequence[Array] = ()
    """(replicas, size)"""

    gain: Sequence[Array] = ()
    regret: Sequence[Array] = ()

    next_context: Sequence[Array] = ()
    """(replicas, names)"""


class MechanismEvaluator:
    def __init__(self, mechanism: MechanismDefinition, setup: Setup) -> None:
        if setup.vectors and mechanism.vectors is None:
            raise HannanError("the spec says `vectors: true`, but the mechanism has no `vectors`")
        self._mechanism, self._setup = mechanism, setup
        self._layout = layout = ArgumentLayout(mechanism.actions, setup.replicas)
        self._action_sets = layout.action_sets
        self._replicas = setup.replicas
        self._is_pure = mechanism._is_pure
        wrap = partial(
            MechanismFunction,
            player_count=len(self._action_sets),
            key=setup.key,
            checks_draws=self._is_pure,
            has_contexts=bool(mechanism.contexts),
        )
        self._payoffs = wrap("payoffs", mechanism.payoffs)
        self._vectors = None
        if setup.vectors and callable(mechanism.vectors):
            self._vectors = wrap("vectors", mechanism.vectors)
        self._row_indices: list[Array] = []  # Of each argument, if the vectors give the payoffs.
        if self._vectors and isinstance(mechanism.payoffs, PlayedEntries):
            self._row_indices = [np.arange(count * setup.replicas) for count in layout.counts]
        if mechanism.deal:
            self._deal_parameters = find_keywords("deal", mechanism.deal)
            self._deal_rng = RoundRng(setup.key, 1)
        self._derives_vectors = setup.vectors and self._vectors is None
        self._regret = None
        if setup.regret and self._is_pure:
            self._regret = RegretEvaluator(layout, setup.rounds)
        derived = {"vectors": self._derives_vectors, "gains": setup.gains, "regret": setup.regret}
        self._progress = None
        if layout.player_count >= MIN_PLAYER_COUNT and any(derived.values()):
            self._progress = DerivationProgress(layout.player_count, setup.rounds, **derived)
        self._evaluator: CounterfactualEvaluator | None = None
        self._state_guard = StateGuard(mechanism, setup.replicas)

    def close(self) -> None:
        """Call it when the match has ended, so that a later match can check the game's state."""
        self._state_guard.end_match()
        if self._progress:
            self._progress.close()

    def deal_first_contexts(self, out: MechanismOutputs) -> None:
        """Fills in the first round's contexts."""
        self._state_guard.claim_state()
        self._deal_contexts(1, out)

    def evaluate_round(
        self,
        round: int,
        played: Sequence[Array],
        recorded: bool,
        out: MechanismOutputs,
        contexts: Sequence[Array] = (),
    ) -> None:
        """Fills `out`. Gains and regrets that it does not compute are left unchanged.

        `played` and `contexts` are flat, and may be views that change later.
        """
        self._state_guard.claim_state()
        layout = self._layout
        inputs = RoundInputs(round, self._copy_contexts(contexts) if contexts else ())
        if not self._row_indices:
            result = self._payoffs(inputs, layout.copy_arguments(played))
            layout.write_payoffs(round, result, out.payoff)
        if self._vectors:
            result = self._vectors(inputs, layout.copy_arguments(played))
            for i, part in enumerate(layout.split_result("vectors", round, result)):
                layout.write_result("vectors", i, round, part, out.vector[i])
            for i, rows in enumerate(self._row_indices):
                out.vector[i].T.take(played[i] * len(rows) + rows, out=out.payoff[i], mode="clip")
        if contexts:
            # The protocol requires contexts after the last round too, but no player receives them.
            placeholder = inputs.contexts if round == self._setup.rounds else ()
            self._deal_contexts(round + 1, out, placeholder)
        if not self._is_pure:
            return
        has_all_rounds = self._regret is not None and self._regret.store_round(
            round, played, out.payoff
        )
        needs_check = self._evaluator is None or round % _CHECK_INTERVAL == 0
        if recorded or self._derives_vectors or needs_check:
            with np.errstate(all="ignore"):  # A payoff may be undefined at an unplayed profile.
                self._derive_outputs(inputs, played, recorded, has_all_rounds, out)

    def validate_outputs(self, round: int, out: MechanismOutputs) -> None:
        """Raises BadValue for a payoff or vector in `out` that the engine would reject."""
        self._require_finite("payoffs", round, out.payoff)
        if self._setup.vectors:
            self._require_finite("vectors", round, out.vector)

    def _require_finite(self, name: str, round: int, arrays: Sequence[Array]) -> None:
        for i, array in enumerate(arrays):
            valid = abs(array) <= 1e30
            self._layout.require_valid(name, i, round, valid, array, "finite numbers within ±1e30")

    def _copy_contexts(self, contexts: Sequence[Array]) -> list[Array]:
        arguments = zip(self._mechanism.contexts, contexts, self._layout.counts, strict=True)
        return self._layout.copy_arguments(
            [
                values if context else np.empty((count * self._replicas, 0))
                for context, values, count in arguments
            ]
        )

    def _deal_contexts(
        self, round: int, out: MechanismOutputs, placeholder: Sequence[Array] = ()
    ) -> None:
        deal, contexts = self._mechanism.deal, self._mechanism.contexts
        assert deal is not None
        arguments = {"round": round, "rng": self._deal_rng.seek(round), "replicas": self._replicas}
        result = placeholder or deal(**{name: arguments[name] for name in self._deal_parameters})
        for i, part in enumerate(self._layout.split_result("deal", round, result)):
            if context := contexts[i]:
                values = out.next_context[i]
                self._layout.write_result("context", i, round, part, values)
                valid, expected = check_context(context, values)
                self._layout.require_valid("context", i, round, valid, values, expected)

    def _derive_outputs(
        self,
        inputs: RoundInputs,
        played: Sequence[Array],
        recorded: bool,
        has_all_rounds: bool,
        out: MechanismOutputs,
    ) -> None:
        mechanism, setup, round = self._mechanism, self._setup, inputs.round
        is_first = self._evaluator is None
        if is_first or recorded:
            self._require_finite("payoffs", round, out.payoff)
        if self._progress:
            self._progress.begin_round(round)
        if self._evaluator is None:
            self._evaluator = CounterfactualEvaluator(
                self._payoffs, self._layout, setup.key, inputs, self._progress
            )
            self._statelessness = StatelessnessCheck(self._evaluator, played, out.payoff)
        evaluator = self._evaluator
        evaluator.inputs = inputs
        if self._derives_vectors:
            self._derive_vectors(evaluator, played, out)
        if recorded and setup.gains:
            objective, concave = partial(evaluator.evaluate_deviations, played), mechanism.concave
            best = maximize_payoffs(
                objective, self._action_sets, played, out.payoff, concave, evaluator.epsilon
            )
            for player, value in enumerate(best):
                out.gain[player][...] = value - out.payoff[player]
        if recorded and has_all_rounds and self._regret:
            regrets = self._regret.compute_regrets(evaluator, mechanism.concave)
            for player, regret in enumerate(regrets):
                out.regret[player][...] = regret
        # The checks run last, so that they detect state changed by any of the calls above.
        # With a Group, the full checks would take longer than the rounds between them.
        checks_all = is_first or (round == setup.rounds if self._layout.groups else recorded)
        if checks_all or recorded or round % _CHECK_INTERVAL == 0:
            self._statelessness.verify(played, out.payoff, include_samples=checks_all)
        if self._vectors and mechanism._has_continuous_actions and checks_all:
            samples = zip(*evaluator.samples, strict=True) if is_first else ()
            for profile in (*samples, played):
                check_gradients(evaluator, self._vectors, profile)

    def _derive_vectors(
        self, evaluator: CounterfactualEvaluator, played: Sequence[Array], out: MechanismOutputs
    ) -> None:
        deviations, stencils, groups = {}, {}, self._layout.groups
        for i, action_set in enumerate(self._action_sets):
            if not isinstance(action_set, Finite):
                stencils[i] = Stencil(action_set, played[i], evaluator.epsilon)
                deviations[i] = stencils[i].points
            elif i in groups:  # Omitting the played action saves a probe for each member.
                offsets = np.arange(1, action_set.size)[:, None]
                deviations[i] = (played[i] + offsets) % action_set.size
            else:
                deviations[i] = enumerate_actions(action_set, evaluator.replicas)
        for i, payoffs in evaluator.evaluate_deviations(played, deviations).items():
            if i in stencils:
                out.vector[i][...] = stencils[i].compute_gradient(out.payoff[i], payoffs)
            elif i in groups:
                out.vector[i][...] = out.payoff[i][:, None]
                np.put_along_axis(out.vector[i], deviations[i].T, payoffs.T, axis=1)
            else:
                out.vector[i][...] = payoffs.T
