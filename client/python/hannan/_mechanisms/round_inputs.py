"""The parameters that a mechanism's functions may request by name, after the actions."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hannan._arrays import Array
from hannan.errors import BadValue, HannanError

_KEYWORDS = {
    "payoffs": ("round", "rng", "contexts"),
    "vectors": ("round", "rng", "contexts"),
    "deal": ("round", "rng", "replicas"),
    "reset": ("replicas",),
}


class RoundInputs(NamedTuple):
    """The inputs that, with the match's key, determine one round's payoff function."""

    round: int
    contexts: Sequence[Array] = ()


def find_keywords(
    name: str, function: Callable[..., Any], player_count: int = 0, has_contexts: bool = False
) -> set[str]:
    """Returns the `_KEYWORDS[name]` that are parameters of `function`, with or without a default.

    It omits a parameter that `functools.partial` has bound, and an optional `contexts` unless the
    game `has_contexts`.
    """
    try:
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    except ValueError:  # A compiled function may have no signature.
        return set()
    parameters = signature.parameters
    requested = set(_KEYWORDS[name]).intersection(parameters)
    if isinstance(unwrapped := inspect.unwrap(function), partial):
        requested -= unwrapped.keywords.keys()
    contexts = parameters.get("contexts")
    if contexts and contexts.default is not contexts.empty and not has_contexts:
        requested.discard("contexts")
    if not requested:
        return requested
    try:
        signature.bind(*range(player_count), **dict.fromkeys(requested))
    except TypeError as error:
        prefix = f"the actions of {player_count} players, and then " if player_count else ""
        raise HannanError(
            f"{name}: {error}. It takes {prefix}any of {', '.join(_KEYWORDS[name])}"
        ) from None
    return requested


class RoundRng:
    """A counter-based generator that can seek to the start of any round's random numbers."""

    def __init__(self, key: int, stream: int) -> None:
        self._bit_generator = np.random.Philox(key=np.array([key, stream], np.uint64))
        self._rng = np.random.Generator(self._bit_generator)
        self._initial_state = self._bit_generator.state

    def seek(self, round: int) -> np.random.Generator:
        self._initial_state["state"]["counter"][-1] = round
        self._bit_generator.state = self._initial_state
        return self._rng

    def draw_checksum(self) -> int:
        """Returns the next raw value, which depends on how many values were drawn since `seek`."""
        return int(self._bit_generator.random_raw())


class MechanismFunction:
    """Wraps `payoffs` or `vectors`, and passes the parameters that it requests.

    Every call for a round gets the same random numbers.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        player_count: int,
        key: int,
        checks_draws: bool,
        has_contexts: bool,
    ) -> None:
        self._name, self._function, self._checks_draws = name, function, checks_draws
        self.parameters = find_keywords(name, function, player_count, has_contexts)
        self._rng = RoundRng(key, 0) if "rng" in self.parameters else None
        self._round = self._checksum = 0

    def __call__(self, inputs: RoundInputs, actions: Sequence[Array]) -> Any:
        """`actions` may stack several profiles along axis 0, unless the function takes `rng`."""
        if not self.parameters:
            return self._function(*actions)
        keywords: dict[str, Any] = {}
        if "round" in self.parameters:
            keywords["round"] = inputs.round
        if "contexts" in self.parameters:
            count = len(actions[0]) // len(inputs.contexts[0])
            keywords["contexts"] = [np.tile(context.T, count).T for context in inputs.contexts]
        if self._rng is None:
            return self._function(*actions, **keywords)
        result = self._function(*actions, **keywords, rng=self._rng.seek(inputs.round))
        if isinstance(result, Iterator):
            result = list(result)  # A generator draws only when it is consumed.
        checksum = self._rng.draw_checksum()
        if self._checks_draws and inputs.round == self._round and checksum != self._checksum:
            raise BadValue(
                f"{self._name}, round {inputs.round}: it drew more or fewer numbers from `rng` for "
                "other actions, but all actions must get the same random numbers. Draw "
                "independently of the actions, as in `rng.random(len(x)) < chance`, or give the "
                "Mechanism `vectors=None`"
            )
        self._round, self._checksum = inputs.round, checksum
        return result
