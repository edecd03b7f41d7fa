"""Maps a mechanism's arguments to the match's seats, several of which may share a Group."""

from collections.abc import Sequence

import numpy as np

from hannan._arrays import Array
from hannan._mechanisms.argument_layout import ArgumentLayout
from hannan.errors import HannanError


class SeatLayout:
    """Each seat's rows in the flat array of its argument. `seat_sizes` are numbers of players."""

    def __init__(self, arguments: ArgumentLayout, seat_sizes: Sequence[int]) -> None:
        self.argument_indices: list[int] = []
        """The argument that each seat belongs to."""
        self._rows: list[slice] = []
        self._seats: list[slice] = []
        seat, replicas = 0, arguments.replicas
        for index, count in enumerate(arguments.counts):
            first_seat, member = seat, 0
            while member < count and seat < len(seat_sizes):
                self.argument_indices.append(index)
                self._rows.append(slice(member * replicas, (member + seat_sizes[seat]) * replicas))
                member, seat = member + seat_sizes[seat], seat + 1
            self._seats.append(slice(first_seat, seat))
            if member != count or (index == len(arguments.counts) - 1 and seat < len(seat_sizes)):
                raise HannanError(
                    f"the spec has {sum(seat_sizes)} players in {len(seat_sizes)} seats, which do "
                    f"not match the mechanism's {arguments.player_count} players at "
                    f"{arguments.format_players(index)}; take the spec's `game` from `spec()`"
                )

    def join_seats(self, seat_arrays: Sequence[Array]) -> list[Array]:
        """Returns an array for each argument. It is a copy only if several seats share it."""
        parts = (seat_arrays[seats] for seats in self._seats) if seat_arrays else ()
        return [np.concatenate(arrays) if len(arrays) > 1 else arrays[0] for arrays in parts]

    def split_arguments(self, arrays: Sequence[Array]) -> list[Array]:
        """Returns a view for each seat."""
        pairs = zip(self.argument_indices, self._rows, strict=True) if arrays else ()
        return [arrays[index][rows] for index, rows in pairs]

    def list_copies(
        self, seat_arrays: Sequence[Array], joined: Sequence[Array]
    ) -> list[tuple[Array, Array]]:
        """Returns (seat's array, its view in `joined`) wherever `join_seats` made a copy."""
        views = self.split_arguments(joined)
        return [
            (array, views[seat])
            for seat, array in enumerate(seat_arrays)
            if array.size and array is not joined[self.argument_indices[seat]]
        ]
