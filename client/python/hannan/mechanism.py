"""Your own game: a NumPy function and the players' action sets."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from hannan._mechanisms import consistency_checks
from hannan._mechanisms.counterfactuals import PerPlayerFunction
from hannan._mechanisms.definition import MechanismDefinition
from hannan._mechanisms.played_entries import PlayedEntries
from hannan._mechanisms.session import MechanismSession
from hannan._protocol import messages
from hannan._protocol.client import ConnectionOptions
from hannan.actions import ActionSet
from hannan.errors import HannanError
from hannan.group import Group


@dataclass(frozen=True)
class Mechanism(MechanismDefinition):
    """A game. Give it as the `game` of a spec, or connect it to a server with `serve`."""

    @classmethod
    def from_vectors(
        cls, vectors: PerPlayerFunction, actions: Sequence[ActionSet | Group], **options: Any
    ) -> Self:
        """Returns a finite game in which a payoff is the entry of `vectors` for the action played.

        A round then calls one function instead of two. `options` are the other fields.
        """
        mechanism = cls(PlayedEntries(vectors, actions), actions, vectors=vectors, **options)
        if mechanism._has_continuous_actions:
            raise HannanError(
                "from_vectors needs Finite actions, because a gradient does not determine the "
                "payoff; use Mechanism(payoffs, actions, vectors=vectors)"
            )
        return mechanism

    def spec(self) -> dict[str, Any]:
        """Returns the `game` of a spec for this mechanism."""
        players = [_write_entry(entry) for entry in self.actions]
        for player, context in zip(players, self.contexts, strict=False):
            if context:
                levels = context.levels.ravel().tolist()
                player["context"] = {"names": list(context.names), "levels": levels}
        fields = {
            "players": players,
            "vectors": self.vectors is not None,
            "concave": self.concave,
            "title": self.title,
            "timeout_seconds": self.timeout_seconds,
        }
        if is_changing := bool(self._requested_parameters - {"contexts"}):
            fields["changing"] = True
        is_fixed = not is_changing and not self.contexts
        if self._is_pure and self._has_continuous_actions:
            fields.update(
                numerical_vectors=self.vectors == "auto",
                gains=self._searches_gains,
                regret=self.regret,
            )
        elif self._is_pure and is_fixed:
            table = consistency_checks.tabulate_payoffs(self.payoffs, self.actions)
            if table is not None:
                fields["payoffs"] = table.tolist()
        return {"mechanism": fields}

    def serve(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        match: str | None = None,
        tls_ca: str | os.PathLike[str] | None = None,
        retry_seconds: float = 30,
    ) -> None:
        """Supplies a match's payoffs until it ends. Arguments and errors are as in `play`."""
        options = ConnectionOptions.resolve(server, token, match, tls_ca, retry_seconds)
        MechanismSession(self, options).play()


def _write_entry(entry: ActionSet | Group) -> dict[str, Any]:
    """Returns an entry of the spec's `mechanism.players`."""
    if isinstance(entry, Group):
        return {"count": int(entry.count), "group": True, **_write_entry(entry.actions)}
    return {"actions": messages.write_action_set(entry)}
