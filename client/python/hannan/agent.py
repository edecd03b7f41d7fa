"""The Agent base class, and the Seat and Feedback that an agent receives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from hannan._arrays import Array
from hannan.actions import ActionSet
from hannan.errors import Unsupported
from hannan.transcript import TranscriptEntry

type FeedbackKind = Literal["bandit", "vector"]


@dataclass(frozen=True, kw_only=True, eq=False)
class RevealedGame:
    """The rules of a finite game."""

    payoffs: Array
    """Read-only, (players, actions of player 0, actions of player 1, ...)."""

    players: tuple[str, ...]
    """Each player's name."""

    labels: tuple[tuple[str, ...], ...]
    """For each player, the name of each action."""


def _discard_entry(entry: TranscriptEntry) -> None:
    """The `transcribe` of a seat that belongs to no match."""


@dataclass(frozen=True, kw_only=True)
class Seat:
    """All that an agent knows about the game."""

    match: str
    player: int
    actions: ActionSet
    feedback: FeedbackKind
    rounds: int
    """The maximum number of rounds. A match may end sooner, without warning."""

    replicas: int
    """Independent copies of the game. Every array has a row for each."""

    group_size: int = 1
    """The number of players that this seat plays. `replicas` is this times the match's replicas,
    and member m in the match's replica r has the row `m * (replicas // group_size) + r`."""

    key: int
    """Seed your randomness with this, and the match can be reproduced and resumed."""

    max_delay: int | None = None
    """The maximum feedback delay in rounds, or None if feedback is never late or missing."""

    revealed: tuple[ActionSet, ...] = ()
    """Each player's action set if actions are revealed to this seat, and otherwise empty."""

    profile_index: int = 0
    """The seat's own index in `revealed`, `Feedback.profile` and `game`. It is `player`, except in
    a population, where those describe only the match into which each row was drawn."""

    game: RevealedGame | None = field(default=None, compare=False)
    """The payoff table, if the seat's feedback has `reveal_game` and the game has a small one."""

    instructions: str = ""
    """The spec's `instructions`."""

    labels: tuple[str, ...] = ()
    """With `instructions` or `reveal_game`: the name of each Finite action or Simplex corner."""

    revealed_labels: tuple[tuple[str, ...], ...] = ()
    """Under the same condition: the labels of each of the `revealed` sets. It may be empty."""

    rules: str = ""
    """With `reveal_game`: the rules of one round, in English."""

    parameters: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """With `reveal_game`: the game's parameters, in the form of a spec's `game`."""

    action_error: float = 0.0
    """The chance that a Finite action is replaced by one of the others."""

    context: tuple[str, ...] = ()
    """The names of the context's columns, such as ("value",). Empty if the seat has no context."""

    levels: Array = field(default_factory=lambda: np.empty((0, 0)), compare=False)
    """If there are finitely many contexts: all of them, (levels, len(context)). Otherwise empty."""

    action_values: Array = field(default_factory=lambda: np.empty(0), compare=False)
    """The number that each Finite action stands for, such as a bid, if the context is in those
    units. Otherwise empty."""

    transcribe: Callable[[TranscriptEntry], None] = field(
        default=_discard_entry, compare=False, repr=False
    )
    """Appends an entry to the seat's transcript. Any thread may call it, until the last `act` has
    returned."""

    def level(self, context: ArrayLike) -> Array:
        """Returns the row index in `levels` of each replica's context, (replicas,)."""
        keys, order = self._sorted_levels
        context_keys = _to_sort_keys(context)
        indices = keys[:-1].searchsorted(context_keys)
        if keys[indices].tobytes() != context_keys.tobytes():
            raise ValueError(f"expected contexts that are rows of `seat.levels`, got {context!r}")
        rows: Array = order[indices]
        return rows

    @cached_property
    def _sorted_levels(self) -> tuple[Array, Array]:
        if not len(self.levels):
            raise Unsupported("this agent needs a context with levels")
        keys = _to_sort_keys(self.levels)
        order = keys.argsort(kind="stable")
        return keys[order], order

    def require(self, *actions: type[ActionSet], feedback: FeedbackKind | None = None) -> None:
        """Raises Unsupported unless the seat has one of these kinds of set, and this feedback."""
        if actions and not isinstance(self.actions, actions):
            kinds = " or ".join(kind.__name__ for kind in actions)
            raise Unsupported(f"this agent needs {kinds} actions, not {self.actions!r}")
        if feedback not in (None, self.feedback):
            raise Unsupported(f"this agent needs {feedback} feedback, not {self.feedback}")


def _to_sort_keys(contexts: ArrayLike) -> Array:
    """Returns each row as one sortable byte string. Adding 0 turns -0 into 0."""
    rows = np.add(contexts, 0.0, dtype=np.float64, order="C")
    return rows.view(f"V{rows.itemsize * rows.shape[-1]}")[..., 0]


@dataclass(slots=True)  # Freezing it would cost a microsecond a round.
class Feedback:
    """The outcome of a round, with any noise. Payoffs are to be maximised."""

    round: int

    values: Array
    """Bandit: the payoff, (replicas,). Vector: what each action would have paid, or the gradient
    of the payoff, (replicas, size). Zero where nothing has `arrived`. Read-only."""

    action: Array
    """The action that `values` is about. Learn from this one: after a delay, an action error, a
    missed deadline or a restart, it may not be what `act` just returned. Where nothing arrived, it
    is this round's."""

    source_rounds: Array
    """The round that each replica's `values` and `action` are about, or 0 for none, (replicas,).
    It is `round` unless the seat has a `max_delay`."""

    profile: tuple[Array, ...] = ()
    """For each of `Seat.revealed`, that player's action in `round`. It is never late. Seats may
    share these arrays, so copy one before changing it."""

    @property
    def arrived(self) -> Array:
        """Whether each replica got values this time, (replicas,)."""
        return self.source_rounds > 0


class Agent(ABC):
    """Plays one seat in every replica. The calls are start, then see, act and observe in turn."""

    name: str = ""
    """What the results call this agent. Default: the name of its class."""

    def start(self, seat: Seat) -> None:  # noqa: B027
        """Initializes all state. It is called again for each new or restarted match."""

    def see(self, context: Array) -> None:  # noqa: B027
        """Takes the next action's context, (replicas, len(seat.context)), if the seat has one.

        Only an agent that overrides this is given such a seat.
        """

    def prepare_action(self, round: int) -> Iterable[Future[Any]]:
        """Optional: starts the slow work for `act` in the background, and returns its futures.

        It is called on all agents of a process before any of them acts, so their work overlaps.
        `act` is called when all futures are done, and should raise any error that they hold.
        """
        return ()

    @abstractmethod
    def act(self, round: int) -> ArrayLike:
        """Returns indices, (replicas,), for Finite actions and otherwise (replicas, size)."""

    def observe(self, feedback: Feedback) -> None:  # noqa: B027
        """Learns from a round."""

    def strategy(self) -> ArrayLike | None:
        """Optional: returns the strategy of the last action, (replicas, size), for the results.

        That is the probabilities for Finite and Simplex actions, and otherwise the point around
        which the agent samples. It is called only in recorded rounds, so it must change no state.
        """
        return None

    def recall_entry(self, entry: TranscriptEntry) -> None:  # noqa: B027
        """Optional: takes an entry that the seat's transcript had before `start`.

        It is called after `start` for each entry in order, and before any other call.
        """

    def catch_up(self, round: int) -> None:
        """Called instead of `prepare_action` and `act` for a round that has already been played.

        The default calls them and discards the action, so that the agent's random generator
        advances. Entries that the agent transcribes for such a round are discarded too.
        """
        for future in list(self.prepare_action(round)):
            future.exception()  # Waits for it.
        self.act(round)

    def _reads_context(self) -> bool:
        return may_read_context(self)


def may_read_context(agent: object) -> bool:
    """Returns False for an agent or class that does not override `see`. A factory gives True."""
    see = getattr(agent, "see", None)
    return getattr(see, "__func__", see) is not Agent.see


def check_context_support(agent: Agent, seat: Seat) -> None:
    if seat.context and not agent._reads_context():
        raise Unsupported(
            f"seat {seat.player} is told its {' and '.join(seat.context)} before it acts, and "
            f"{agent.name or type(agent).__name__} would ignore it; define its `see`"
        )
