"""Finds the seats of each `players` entry in a study's cell."""

from collections.abc import Mapping
from typing import Any

from hannan._engine import spec_serialization
from hannan._runners.in_process_runner import list_seat_sizes

_MAX_SEAT_COUNT = 10_000


def list_entry_seats(spec: Mapping[str, Any]) -> list[range]:
    """Returns the seats of each entry of `spec["players"]`, in a match with Python agents."""
    entries = spec["players"]
    counts = [int(entry.get("count", 1)) for entry in entries]
    if _may_have_groups(spec) or sum(counts) > _MAX_SEAT_COUNT:
        # Only these fields affect the grouping. Others may not suit an agent in every seat.
        fields = {name: spec[name] for name in ("version", "game", "feedback") if name in spec}
        players = [{k: x[k] for k in ("count", "group", "feedback") if k in x} for x in entries]
        seat_sizes = list_seat_sizes({**fields, "players": players, "rounds": 1}, {})
        if len(entries) == 1:  # Without a `count`, it may describe all players.
            return [range(len(seat_sizes))]
    else:
        seat_sizes = [1] * sum(counts)
    ranges, seat = [], 0
    for count in counts:
        first_seat, player_count = seat, 0
        while player_count < count:
            player_count, seat = player_count + seat_sizes[seat], seat + 1
        ranges.append(range(first_seat, seat))
    return ranges


def _may_have_groups(spec: Mapping[str, Any]) -> bool:
    if mechanism := spec_serialization.get_mechanism(spec):
        return mechanism._member_count > 0
    game = spec.get("game")
    if isinstance(game, Mapping) and ("network" in game or "population" in game):
        return True
    return any(entry.get("group") for entry in spec["players"])
