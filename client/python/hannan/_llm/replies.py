"""Finds the action in a model's reply."""

import json
import math
import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from hannan.actions import Box
from hannan.agent import Seat

# Only this many of a reply's last objects are examined, which bounds the time for any reply.
_MAX_OBJECT_COUNT = 100


@dataclass(frozen=True)
class Decision:
    """What a parser found in a reply."""

    action: ArrayLike
    """An index for Finite actions, and otherwise a number or a sequence of numbers."""

    notes: str | None = None
    """The notes for later rounds. None keeps the current ones."""


def parse_reply(reply: str, seat: Seat) -> Decision:
    """Reads the reply's last JSON object that has an "action", and that object's "notes".

    Raises:
        ValueError: There is no such object, or its action is not one of the seat's.
    """
    fields = _find_last_decision(reply)
    if isinstance(seat.actions, Box):
        action: ArrayLike = _parse_point(fields["action"], seat.actions)
    else:
        action = _parse_index(fields["action"], get_action_names(seat), seat.actions.size)
    notes = fields.get("notes")
    if not isinstance(notes, str | None):
        notes = json.dumps(notes, ensure_ascii=False)
    return Decision(action, notes)


def get_action_names(seat: Seat) -> Sequence[str]:
    """Returns the name of each Finite action, or () if only its index identifies it."""
    names = seat.labels or [f"{value:.6g}" for value in seat.action_values]
    return names if len(set(names)) == len(names) else ()


def parse_number(value: object) -> float | None:
    """Returns None unless `value` is a finite number, or a string that holds one."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except ValueError, OverflowError:
        return None
    return number if math.isfinite(number) else None


def _find_last_decision(reply: str) -> dict[str, Any]:
    decoder = json.JSONDecoder(strict=False)  # Models put raw newlines in strings.
    found, end = None, 0
    for match in list(re.finditer(r'\{\s*"', reply))[-_MAX_OBJECT_COUNT:]:
        if match.start() < end:
            continue
        try:
            fields, end = decoder.raw_decode(reply, match.start())
        except ValueError, RecursionError:
            found = None  # An earlier object is then a draft, and not the model's final answer.
            continue
        if "action" in fields:
            found = fields
    if found is None:
        raise ValueError('the reply does not end in a JSON object with an "action"')
    return dict(found)


def _parse_index(value: object, names: Sequence[str], count: int) -> int:
    if isinstance(value, str) and value in names:
        return names.index(value)
    number, numbers = parse_number(value), [parse_number(name) for name in names]
    if number is None:
        text = value.strip().casefold() if isinstance(value, str) else None
        matches = [index for index, name in enumerate(names) if name.casefold() == text]
    elif any(other is not None for other in numbers):  # A number then never means an index.
        matches = [index for index, other in enumerate(numbers) if other == number]
    else:
        matches = [int(number)] if number.is_integer() and 0 <= number < count else []
    if len(matches) != 1:
        raise ValueError(f"{reprlib.repr(value)} is not one of the actions")
    return matches[0]


def _parse_point(value: object, box: Box) -> list[float]:
    numbers = [parse_number(item) for item in (value if isinstance(value, list) else [value])]
    point = [number for number in numbers if number is not None]
    if not len(point) == len(numbers) == box.size:
        expected = "a number" if box.size == 1 else f"a list of {box.size} numbers"
        raise ValueError(f"{reprlib.repr(value)} is not {expected}")
    if not ((box.lower <= point) & (point <= box.upper)).all():
        raise ValueError(f"{reprlib.repr(value)} is outside the allowed range")
    return point
