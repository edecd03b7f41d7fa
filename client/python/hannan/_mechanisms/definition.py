"""A Mechanism's fields and their validation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from numpy.typing import ArrayLike

from hannan._mechanisms.counterfactuals import PerPlayerFunction
from hannan._mechanisms.round_inputs import find_keywords
from hannan.actions import ActionSet, Finite
from hannan.contexts import Context
from hannan.errors import HannanError
from hannan.group import Group

# Each derived output takes time quadratic in the number of players. These count members of Groups.
_MAX_MEMBERS_FOR_DEFAULT_GAINS = 100
_MAX_MEMBERS_FOR_DERIVATION = 10_000


@dataclass(frozen=True)
class MechanismDefinition:
    """The fields that MechanismEvaluator reads. hannan.Mechanism adds `spec` and `serve`."""

    payoffs: PerPlayerFunction
    """Gives each player's payoffs, (replicas,), without noise. After the actions it may have the
    parameters `round`, `rng` (a seeded NumPy generator) and `contexts`, and so may `vectors`."""

    actions: Sequence[ActionSet | Group]
    """One entry for each argument. A Group's arrays have a player axis after the replica axis."""

    _: KW_ONLY

    vectors: PerPlayerFunction | Literal["auto"] | None = "auto"
    """Gives what each own action would have paid, or the gradient of the own payoff, (replicas,
    size). "auto" derives them from more calls of `payoffs`. With None, `payoffs` is called once a
    round and nothing is derived, so it may keep state."""

    concave: bool = False
    """Each payoff is concave in the player's own action, so gradients bound the regret."""

    gains: bool | None = None
    """Search for the best responses to continuous actions, which gives `nash_gap`. Default: only
    if the Groups have at most 100 players in total."""

    regret: bool = False
    """Keep every round, and search for the true regret of continuous actions."""

    stateful: bool = False
    """Your `payoffs` and `vectors` keep state: call each once a round, and derive nothing."""

    contexts: Sequence[Context | None] = ()
    """For each player or Group, the Context that it receives before it acts, or None."""

    deal: Callable[..., Iterable[ArrayLike | None]] | None = None
    """Gives each player's context, (replicas, names). It may have the parameters `round`, `rng`
    and `replicas`."""

    reset: Callable[..., object] | None = None
    """Restores the initial state of a game that keeps state. It is called before every match,
    episode and resume, and may have the parameter `replicas`. Without it, a game whose state an
    earlier match changed is refused."""

    title: str = ""
    timeout_seconds: float = 30

    def __post_init__(self) -> None:
        if not callable(self.vectors) and self.vectors not in ("auto", None):
            raise HannanError(f'vectors: expected a function, "auto" or None, got {self.vectors!r}')
        if self.stateful and self.vectors == "auto":
            raise HannanError("`stateful=True` needs your own `vectors`, or `vectors=None`")
        if isinstance(self.actions, Group):
            raise HannanError(f"actions: expected a list, such as [{self.actions!r}]")
        for name, is_requested in (("regret", self.regret), ("gains", self.gains)):
            if is_requested and not self._is_pure:
                raise HannanError(
                    f"`{name}=True` calls the payoff function again, which `vectors=None` and "
                    "`stateful=True` forbid"
                )
        is_derived = self.vectors == "auto" or self.regret or self.gains
        if is_derived and self._member_count > _MAX_MEMBERS_FOR_DERIVATION:
            raise HannanError(
                f"the Groups have {self._member_count:,} players, but results are derived for at "
                f"most {_MAX_MEMBERS_FOR_DERIVATION:,}, because each player needs its own calls of "
                "`payoffs`. Give the Mechanism your own `vectors=` function, or `vectors=None` for "
                "bandit feedback, and omit `gains` and `regret`"
            )
        if callable(self.reset):
            find_keywords("reset", self.reset)
        elif self.reset is not None:
            raise HannanError(f"reset: expected a function or None, got {self.reset!r}")
        self._check_contexts()

    def _check_contexts(self) -> None:
        if "contexts" not in self._requested_parameters and self.deal is None and not self.contexts:
            return
        contexts, player_count = self.contexts, len(self.actions)
        if not (
            isinstance(contexts, Sequence)
            and len(contexts) == player_count
            and all(isinstance(context, Context | None) for context in contexts)
            and any(context and context.names for context in contexts)
        ):
            unit = "players or Groups" if self._member_count else "players"
            raise HannanError(
                f"contexts: expected a Context or None for each of {player_count} {unit}, and at "
                f"least one Context with a name, got {contexts!r}"
            )
        if not callable(self.deal):
            raise HannanError(
                f"`contexts` needs `deal`, a function that returns them, got {self.deal!r}"
            )
        find_keywords("deal", self.deal)
        if self.gains:
            raise HannanError("`gains=True` gives `nash_gap`, which a game with contexts lacks")
        if self.regret and self._has_continuous_actions:
            raise HannanError(
                "`regret=True` searches for one fixed action, which is no benchmark for a player "
                "with a context. Use Finite actions, or `concave=True` for a bound"
            )

    @property
    def _requested_parameters(self) -> set[str]:
        has_contexts = bool(self.contexts)
        requested = find_keywords("payoffs", self.payoffs, len(self.actions), has_contexts)
        if callable(self.vectors):
            requested |= find_keywords("vectors", self.vectors, len(self.actions), has_contexts)
        return requested

    @property
    def _is_pure(self) -> bool:
        return self.vectors is not None and not self.stateful

    @property
    def _has_continuous_actions(self) -> bool:
        sets = (item.actions if isinstance(item, Group) else item for item in self.actions)
        return not all(isinstance(action_set, Finite) for action_set in sets)

    @property
    def _member_count(self) -> int:
        return sum(item.count for item in self.actions if isinstance(item, Group))

    @property
    def _searches_gains(self) -> bool:
        if self.gains is not None:
            return bool(self.gains)
        return not self.contexts and bool(self._member_count <= _MAX_MEMBERS_FOR_DEFAULT_GAINS)
