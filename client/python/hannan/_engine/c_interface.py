"""The engine's C interface. library/hannan.h says what each call does."""

import ctypes
import json
import os
from collections.abc import Callable, Mapping
from ctypes import c_char_p, c_int, c_int64, c_uint64, c_void_p
from enum import IntEnum
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from hannan._arrays import Array
from hannan._engine import installation
from hannan.errors import HannanError

_INTERFACE_VERSION = 1
ERROR, DONE, BUSY, ACTIONS, PAYOFFS, REPORTS, RECORDED, CONTEXTS = -1, 0, 1, 2, 4, 8, 16, 32


class ArrayName(IntEnum):
    ACTION = 0
    REPORT = 1
    FEEDBACK = 2
    SOURCE_ROUNDS = 3
    PAYOFF = 4
    VECTOR = 5
    GAIN = 6
    REGRET = 7
    CONTEXT = 8
    CONTEXT_LEVEL = 9
    NEXT_CONTEXT = 10
    FINAL = 11
    ROUNDS = 12
    CURVES = 13
    ACTION_TRACE = 14
    PAYOFF_TRACE = 15
    STRATEGY_TRACE = 16
    CONTEXT_TRACE = 17
    STATE_TRACE = 18
    PROFILE = 19


class _ArrayDescriptor(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("integers", c_int), ("axes", c_int), ("shape", c_int64 * 3))


# Each function's return type, then its argument types. hannan_step takes a c_void_p and returns an
# int. It is omitted because ctypes calls such a function fastest without a signature.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "error": (c_char_p,),
    "open": (c_void_p, c_char_p, c_char_p),
    "again": (c_void_p, c_void_p, c_uint64),
    "close": (None, c_void_p),
    "transcribe": (c_int, c_void_p, c_char_p),
    "stop": (c_int, c_void_p, c_char_p),
    "key": (c_uint64, c_void_p, c_int),
    "get": (c_int, c_void_p, c_int, c_int, ctypes.POINTER(_ArrayDescriptor)),
    "state": (c_char_p, c_void_p, c_int, c_int, ctypes.POINTER(_ArrayDescriptor)),
    "text": (c_char_p, c_void_p, c_char_p),
    "save": (c_int, c_void_p, c_char_p),
    "sweep_open": (c_void_p, c_char_p, c_int),
    "sweep_close": (None, c_void_p),
    "sweep_describe": (c_char_p, c_void_p),
    "sweep_read": (c_int64, c_void_p, c_int, ctypes.POINTER(c_void_p)),
    "sweep_write": (c_int, c_void_p, c_char_p),
    "sweep_begin": (c_int, c_void_p, c_char_p),
    "sweep_append": (c_int, c_void_p, c_char_p),
    "sweep_pool": (c_int, c_int, c_int, c_void_p, c_void_p, c_void_p),
}


@cache
def load_library() -> ctypes.CDLL:
    path = installation.find_library()
    try:
        library = ctypes.CDLL(str(path))
        version = library.hannan_interface()
    except (OSError, AttributeError) as error:
        raise HannanError(
            f"cannot load the engine: {error}. Install it from the same release as this package, "
            "or set HANNAN_LIBRARY to its libhannan.so"
        ) from None
    if version != _INTERFACE_VERSION:
        raise HannanError(
            f"{path} has interface version {version}, expected {_INTERFACE_VERSION}; install the "
            "engine and this package from the same release"
        )
    for name, (result, *arguments) in _SIGNATURES.items():
        if (function := getattr(library, f"hannan_{name}", None)) is None:
            raise HannanError(f"{path} lacks hannan_{name}; install the engine of this release")
        function.restype, function.argtypes = result, arguments
    return library


def get_last_error() -> str:
    return str(load_library().hannan_error().decode(errors="replace"))


def check_status(status: int) -> int:
    if status == ERROR:
        raise HannanError(get_last_error())
    return status


def decode_text(data: bytes | None) -> str:
    if data is None:
        raise HannanError(get_last_error())
    return data.decode(errors="replace")


class Match:
    """A hannan_match. It is closed once nothing refers to it or to any of its arrays."""

    def __init__(self, address: int | None, origin: Match | None = None) -> None:
        self._library = load_library()
        self._handle = c_void_p(address)
        if address is None:
            raise HannanError(get_last_error())
        self._origin = origin
        self.step: Callable[[], int] = partial(self._library.hannan_step, self._handle)

    def __del__(self) -> None:
        self._library.hannan_close(self._handle)

    @staticmethod
    def open(spec: str, options: Mapping[str, Any]) -> Match:
        """`options` are the fields of LibraryOptions."""
        return Match(load_library().hannan_open(spec.encode(), json.dumps(options).encode()))

    def create_with_seed(self, seed: int) -> Match:
        if not 0 <= seed < 2**64:
            raise HannanError(f"seed: expected an integer from 0 to 2**64 - 1, got {seed}")
        return Match(self._library.hannan_again(self._handle, seed), self._origin or self)

    @cached_property
    def description(self) -> dict[str, Any]:
        """The MatchDescription. After `create_with_seed` it still has the first match's keys."""
        return (
            self._origin.description if self._origin else json.loads(self.get_text("description"))
        )

    @property
    def seat_sizes(self) -> list[int]:
        """Each seat's number of players."""
        return list(self.description.get("group_sizes") or [1] * self.description["players"])

    def transcribe(self, entry_json: str) -> None:
        check_status(self._library.hannan_transcribe(self._handle, entry_json.encode()))

    def stop(self, reason: str) -> None:
        check_status(self._library.hannan_stop(self._handle, reason.encode(errors="replace")))

    def get_key(self, player: int) -> int:
        return int(self._library.hannan_key(self._handle, player))

    def get_array(self, name: ArrayName, player: int = 0) -> Array:
        """Returns a view of the engine's memory."""
        descriptor = _ArrayDescriptor()
        check_status(self._library.hannan_get(self._handle, name, player, descriptor))
        shape, dtype = (
            tuple(descriptor.shape[: descriptor.axes]),
            "i8" if descriptor.integers else "f8",
        )
        if 0 in shape:
            return np.empty(shape, dtype)
        return np.asarray(_EngineBuffer(self, descriptor.data, shape, dtype))

    def get_state(self, player: int) -> dict[str, Array]:
        """Returns views of a built-in learner's final state, or {} for any other seat.

        Player -1 gives each player's final values, in a match that stores them.
        """
        arrays: dict[str, Array] = {}
        descriptor = _ArrayDescriptor()
        while text := self._library.hannan_state(self._handle, player, len(arrays), descriptor):
            metadata = json.loads(text)
            shape = descriptor.shape[0], *metadata["shape"]
            arrays[metadata["name"]] = np.asarray(_EngineBuffer(self, descriptor.data, shape, "f8"))
        return arrays

    def get_text(self, name: str) -> str:
        return decode_text(self._library.hannan_text(self._handle, name.encode()))

    def save(self, directory: str | os.PathLike[str]) -> None:
        check_status(self._library.hannan_save(self._handle, os.fsencode(directory)))


class _EngineBuffer:
    """The base object of a NumPy view. It keeps the match open while the view exists."""

    def __init__(self, match: Match, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self._match = match
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": shape,
            "typestr": np.dtype(dtype).str,
        }
