"""Tells the user of a large mechanism what its derived outputs cost, and how to avoid that."""

import logging
import time
from typing import TYPE_CHECKING, Never

if TYPE_CHECKING:
    from tqdm import tqdm

MIN_PLAYER_COUNT = 20
"""A smaller mechanism shows no progress, because its cost is close to linear."""

_DELAY_SECONDS = 2.0
_log = logging.getLogger("hannan")


class DerivationProgress:
    """Logs advice and shows a progress bar, once derivations have taken `_DELAY_SECONDS`."""

    def __init__(
        self, player_count: int, rounds: int, *, vectors: bool, gains: bool, regret: bool
    ) -> None:
        remedies = {
            "vectors": vectors
            and "your own `vectors=` function, or `vectors=None` for bandit "
            "feedback without regret",
            "nash_gap": gains and "`gains=False`",
            "regret": regret and "`regret=False`",
        }
        self._remedies = {name: remedy for name, remedy in remedies.items() if remedy}
        self._player_count, self._rounds = player_count, rounds
        self._elapsed_seconds = self._last_time = 0.0
        self._round = self._probe_count = 0
        self._bar: tqdm[Never] | None = None

    def begin_round(self, round: int) -> None:
        self._round, self._probe_count, self._last_time = round, 0, time.monotonic()

    def record_call(self, probe_count: int) -> None:
        """Call it after each extra call of the payoff function."""
        now = time.monotonic()
        self._elapsed_seconds += now - self._last_time
        self._last_time = now
        self._probe_count += probe_count
        if self._elapsed_seconds < _DELAY_SECONDS:
            return
        if self._bar is None:
            self._bar = self._open_bar()
        self._bar.set_postfix_str(f"{self._probe_count:,} profiles in this round", refresh=False)
        self._bar.update(self._round - 1 - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _open_bar(self) -> tqdm[Never]:
        from tqdm import tqdm  # Slow to import, and most matches do not need it.

        _log.warning(
            "Deriving %s calls `payoffs` separately for each of %s players, so the time grows with "
            "the square of their number. For a faster match, give the Mechanism %s.",
            " and ".join(self._remedies),
            f"{self._player_count:,}",
            "; and ".join(self._remedies.values()),
        )
        return tqdm(
            total=self._rounds,
            initial=self._round - 1,
            unit="round",
            leave=False,
            mininterval=0.5,
            miniters=0,
            smoothing=0,
        )
