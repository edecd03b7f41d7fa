"""Keeps the state that a Mechanism's functions hold from passing between matches."""

import weakref
from dataclasses import dataclass
from types import FunctionType

from hannan._hashing.hasher import hash_state
from hannan._mechanisms.definition import MechanismDefinition
from hannan._mechanisms.round_inputs import find_keywords
from hannan.errors import HannanError


@dataclass
class _Usage:
    """The last match that called a game's functions. It holds no reference to them."""

    initial_hash: bytes | None
    may_have_changed_state: bool = True


# By the id of the function, so that a new Mechanism around the same function is covered too.
_last_usages: dict[int, _Usage | None] = {}


class StateGuard:
    """Starts one match from the game's initial state, or raises HannanError.

    The state is in closures, globals or objects, where it cannot be copied safely. So the guard
    calls the Mechanism's `reset` or, without one, compares hashes of the state.
    """

    def __init__(self, mechanism: MechanismDefinition, replicas: int) -> None:
        # StatelessnessCheck covers the payoffs and vectors of a pure Mechanism.
        unchecked = [] if mechanism._is_pure else [mechanism.payoffs, mechanism.vectors]
        self._functions = list(filter(callable, [*unchecked, mechanism.deal]))
        self._has_reset = mechanism.reset is not None
        self._was_called = False
        if mechanism.reset is not None:
            requested = find_keywords("reset", mechanism.reset)
            mechanism.reset(**dict.fromkeys(requested, replicas))
        if not self._functions:
            return
        owner = self._functions[0] if isinstance(self._functions[0], FunctionType) else mechanism
        self._key = id(owner)
        if self._key not in _last_usages:
            _last_usages[self._key] = None
            weakref.finalize(owner, _last_usages.pop, self._key)
        self._usage = _Usage(None if self._has_reset else hash_state(self._functions))
        previous = self._previous_usage = _last_usages[self._key]
        if self._has_reset:
            _last_usages[self._key] = self._usage
        elif (
            previous
            and previous.may_have_changed_state
            and not _are_equal(previous.initial_hash, self._usage.initial_hash)
        ):
            raise HannanError(
                "the Mechanism's functions may hold state from an earlier match or episode, but "
                "every match, episode and resume must start from the initial state. Give the "
                "Mechanism `reset`, a function that restores that state (`reset=lambda: None` if "
                "it does not affect the game), or create the functions and their state again"
            )

    def claim_state(self) -> None:
        """Call it before the game's functions. Raises if another match has changed their state."""
        if not self._functions:
            return
        self._was_called = True
        last_usage = _last_usages[self._key]
        if last_usage is self._usage:
            return
        was_interleaved = last_usage is not self._previous_usage
        if self._has_reset or (was_interleaved and not self._has_initial_state()):
            raise HannanError(
                "two matches or environments are using one Mechanism's state at the same time; "
                "give each its own Mechanism, with its own functions and state"
            )
        _last_usages[self._key] = self._usage

    def end_match(self) -> None:
        """Records whether the match changed the state, so that later changes by the user pass."""
        if self._was_called and not self._has_reset:
            self._was_called = False
            self._usage.may_have_changed_state = not self._has_initial_state()

    def _has_initial_state(self) -> bool:
        return _are_equal(self._usage.initial_hash, hash_state(self._functions))


def _are_equal(first_hash: bytes | None, second_hash: bytes | None) -> bool:
    """An unreadable state, whose hash is None, equals nothing."""
    return first_hash is not None and first_hash == second_hash
