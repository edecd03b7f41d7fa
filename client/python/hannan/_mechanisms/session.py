"""Serves a Mechanism's payoffs to a server over gRPC."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hannan._arrays import Array
from hannan._mechanisms.argument_layout import ArgumentLayout
from hannan._mechanisms.definition import MechanismDefinition
from hannan._mechanisms.evaluator import MechanismEvaluator, MechanismOutputs, Setup
from hannan._mechanisms.seat_layout import SeatLayout
from hannan._protocol import messages
from hannan._protocol.client import Client, ConnectionOptions
from hannan._protocol.messages import AgentMessage, Message
from hannan.actions import ActionSet
from hannan.contexts import Context
from hannan.errors import HannanError


class MechanismSession(Client):
    """A mechanism's side of the protocol.

    Every Setup starts the game from its initial state. In a resumed match the server then sends
    the earlier queries again, and `wait` answers them.
    """

    opens: bool
    """Setup.opens: whether the server will query the first round's contexts."""

    def __init__(self, mechanism: MechanismDefinition, options: ConnectionOptions) -> None:
        super().__init__(options)
        self._mechanism = mechanism
        self._setup: Setup | None = None

    def close(self) -> None:
        super().close()
        if self._setup is not None:
            self._evaluator.close()

    def _get_join_fields(self) -> dict[str, Any]:
        return {"mechanism": True, "name": self._mechanism.title, "observed": 0}

    def _handle_message(self, kind: str | None, message: Message) -> bool:
        if kind == "setup":
            self._handle_setup(message.setup)
        elif kind == "query":
            self._query = message.query
            if not self._query.recap:
                return True
            self.connect().write(self._build_reply())
        return False

    def _handle_setup(self, setup: Message) -> None:
        spec_sets = [messages.read_action_set(message) for message in setup.actions]
        self._layout = layout = ArgumentLayout(self._mechanism.actions, setup.replicas)
        seat_sizes = list(setup.group_sizes) or [1] * len(spec_sets)
        if not layout.groups:
            _check_action_sets(spec_sets, layout.action_sets)
        self._seats = SeatLayout(layout, seat_sizes)
        self._seat_sets, self._seat_rows = spec_sets, [n * setup.replicas for n in seat_sizes]
        indices = self._seats.argument_indices
        _check_action_sets(spec_sets, [layout.action_sets[i] for i in indices])
        spec_contexts = [(list(context.names), list(context.levels)) for context in setup.contexts]
        contexts = [context or Context(()) for context in self._mechanism.contexts]
        self._context_sizes = [len(context.names) for context in contexts]
        seat_contexts = [contexts[i] for i in indices] if contexts else []
        mechanism_contexts = [(list(c.names), c.levels.ravel().tolist()) for c in seat_contexts]
        if spec_contexts != mechanism_contexts:
            raise HannanError(
                f"the spec has the contexts {spec_contexts}, but the mechanism has "
                f"{mechanism_contexts}"
            )
        self.opens = setup.opens
        self._recorded_rounds = set(setup.recorded_rounds)
        new_setup = Setup(
            setup.replicas, setup.rounds, setup.key, setup.vectors, setup.gains, setup.regret
        )
        self._evaluator, self._setup = MechanismEvaluator(self._mechanism, new_setup), new_setup

    def _build_reply(self) -> bytes:
        assert self._setup is not None
        next_contexts = self._create_buffers(self._context_sizes)
        if round := self._query.round:
            players = self._compute_outcomes(self._setup, round, next_contexts)
        else:
            self._evaluator.deal_first_contexts(MechanismOutputs((), next_context=next_contexts))
            players = [{} for _ in self._seat_rows]
        for player, context in zip(
            players, self._seats.split_arguments(next_contexts), strict=False
        ):
            player["next_context"] = messages.pack(context)
        message = AgentMessage(payoffs={"round": round, "players": players})
        return bytes(message.SerializeToString())

    def _create_buffers(self, sizes: Sequence[int]) -> list[Array]:
        """Returns a flat array for each argument, in the wire format's memory order."""
        pairs = zip(sizes, self._layout.counts, strict=False)
        return [np.empty((size, count * self._layout.replicas)).T for size, count in pairs]

    def _compute_outcomes(
        self, setup: Setup, round: int, next_contexts: list[Array]
    ) -> list[dict[str, Any]]:
        """Returns the fields of each seat's Payoffs.Player."""
        layout, seats = self._layout, self._seats
        actions = zip(self._query.actions, self._seat_sets, self._seat_rows, strict=True)
        played = seats.join_seats([messages.unpack_action(*arguments) for arguments in actions])
        contexts = [
            messages.unpack(context.values, (self._seat_rows[seat], self._context_sizes[i]))
            for seat, (context, i) in enumerate(
                zip(self._query.contexts, seats.argument_indices, strict=False)
            )
        ]
        scalars = [np.full((3, len(action)), np.nan) for action in played]
        payoff, gain, regret = zip(*scalars, strict=True)
        vector = self._create_buffers([s.size * setup.vectors for s in layout.action_sets])
        out = MechanismOutputs(payoff, vector, gain, regret, next_contexts)
        recorded = round in self._recorded_rounds or self._query.may_end
        self._evaluator.evaluate_round(round, played, recorded, out, seats.join_seats(contexts))
        self._evaluator.validate_outputs(round, out)
        players: list[dict[str, Any]] = [
            {"payoff": messages.pack(p), "vector": messages.pack(v)}
            for p, v in zip(
                seats.split_arguments(payoff), seats.split_arguments(vector), strict=True
            )
        ]
        for name, values in (("gain", gain), ("regret", regret)):
            if not np.isnan(values[0][0]):
                for player, row in zip(players, seats.split_arguments(values), strict=True):
                    player[name] = row.tolist()
        return players


def _check_action_sets(spec_sets: list[ActionSet], mechanism_sets: list[ActionSet]) -> None:
    if spec_sets != mechanism_sets:
        raise HannanError(
            f"the spec has the action sets {spec_sets}, but the mechanism has {mechanism_sets}"
        )
