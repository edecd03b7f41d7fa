"""Validates the arrays that user code returns. `location` is the prefix of any error message."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.errors import BadValue

type Array = NDArray[Any]


def convert_array(
    value: object, shape: tuple[int, ...], location: str, integers: bool = False
) -> Array:
    """Returns an int64 or float64 copy in Fortran order, or raises BadValue.

    The shapes (replicas,) and (replicas, 1) are interchangeable.
    """
    try:
        array = np.asarray(value)
    except ValueError:
        raise BadValue(f"{location}: expected shape {shape}, got rows of unequal length") from None
    if array.dtype.kind not in ("iub" if integers else "iubf"):
        actual = f"dtype {array.dtype}" if array.dtype.kind in "fc" else reprlib.repr(value)
        expected = "integers" if integers else "real numbers"
        raise BadValue(f"{location}: expected {expected}, got {actual}")
    if array.shape != shape:
        if {array.shape, shape} != {shape[:1], (shape[0], 1)}:
            raise BadValue(
                f"{location}: expected shape {shape}, with the replica first, got {array.shape}"
            )
        array = array.reshape(shape)
    return array.astype(np.int64 if integers else np.float64, "F")


def require_valid(valid: Array, array: Array, expected: object, location: str) -> None:
    """Raises BadValue for the first replica in which any element of `valid` is false."""
    if not valid.all():
        replica = np.argwhere(~valid)[0, 0]
        actual = reprlib.repr(array[replica].tolist())
        raise BadValue(f"{location}, replica {replica}: expected {expected}, got {actual}")
