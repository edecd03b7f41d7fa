"""A match's results, as pandas frames and arrays."""

import csv
import html
import json
import os
import re
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan._arrays import Array
from hannan._transcript_frame import build_transcript_frame
from hannan.errors import HannanError
from hannan.player_values import PlayerValues

if TYPE_CHECKING:
    import pandas as pd

STATISTICS = "mean", "sd", "q05", "q50", "q95"
_TRACE_NAMES = "action", "payoff", "strategy", "context", "state"
_FORMULA_ESCAPE_PATTERN = re.compile(r"^'(?=[-=+@\t\r])")


def load(folder: str | os.PathLike[str]) -> Results:
    """Opens the results of any match."""
    if not Path(folder, "summary.json").is_file():
        raise HannanError(
            f"{os.fspath(folder)} has no summary.json, so it is not a match's directory"
        )
    return Results(Path(folder).absolute())


class ResultDirectory:
    """A directory of CSV tables and an HTML report."""

    def __init__(self, path: Path, keep_alive: object = None) -> None:
        self.path = path
        self._keep_alive = keep_alive

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Copies the results to a new directory."""
        shutil.copytree(self.path, folder)

    def _repr_html_(self) -> str | None:
        report = self.path / "report.html"
        if not report.exists():
            return None
        return (
            '<iframe title="Hannan report" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 800px; border: 0" '
            f'srcdoc="{html.escape(report.read_text(encoding="utf-8"))}"></iframe>'
        )

    def _read_csv(self, name: str) -> pd.DataFrame:
        import pandas as pd  # Slow to import, and agents do not need it.

        # In some releases, pandas' own parser may change a number's last digit.
        converters = dict.fromkeys(["value", *STATISTICS], float)
        return pd.read_csv(self.path / name, dtype={"player": "Int64"}, converters=converters)


class Results(ResultDirectory):
    """A match's results. As the last value of a notebook cell, it shows the report."""

    def __init__(self, path: Path, keep_alive: object = None) -> None:
        super().__init__(path, keep_alive)
        self.summary  # noqa: B018 (It is read now, as resuming the match would change it.)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return dict(json.loads((self.path / "summary.json").read_bytes()))

    @property
    def complete(self) -> bool:
        return bool(self.summary["status"] == "complete")

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Statistics over replicas: round, metric, player, mean, sd, q05, q50, q95."""
        return self._read_csv("metrics.csv")

    @cached_property
    def final(self) -> pd.DataFrame:
        """The last round played: replica, metric, player, value."""
        return self._read_csv("final.csv")

    @cached_property
    def players(self) -> PlayerValues:
        """Each player's final values, as arrays of shape (replicas, players) by metric."""
        arrays, names = self._read_player_arrays(), self._read_player_names()
        seats = self.summary["players"]
        if not arrays:  # Each seat is one player, so `final` has its values.
            shape = self.summary["replicas"], len(seats)
            arrays = {"seat": np.broadcast_to(np.arange(len(seats)), shape)}
            for metric, rows in self.final.dropna(subset="player").groupby("metric"):
                array = arrays[str(metric)] = np.full(shape, np.nan)
                array[rows["replica"], rows["player"].to_numpy(int)] = rows["value"]
        if not names and arrays["seat"].shape[1] == len(seats):
            names = [seat["name"] for seat in seats]
        return PlayerValues(arrays, names)

    @cached_property
    def transcripts(self) -> pd.DataFrame:
        """A row for each entry of the seats' transcripts, in order of round, replica and player.

        The columns are those three, the other fields of TranscriptEntry, and the action's `label`.
        """
        return build_transcript_frame(self._read_transcripts(), self.summary["players"])

    def trace(self, name: str, player: int) -> Array:
        """A player's "action", "payoff", "strategy" or "context": (rounds, replicas, ...).

        The game's "state" is under player 0. The spec's `trace` must list the name. The array is
        read-only. With groups, `player` is a seat, and a group's third axis is the member.
        """
        if name not in _TRACE_NAMES:
            raise HannanError(f"there is no trace {name!r}; there are {', '.join(_TRACE_NAMES)}")
        if (array := self._read_trace(name, self._validate_player(player))) is not None:
            return array
        if traced_players := [
            other for other in self._players if self._read_trace(name, other) is not None
        ]:
            raise HannanError(
                f"player {player} has no {name} trace; it is kept for {traced_players}"
            )
        raise HannanError(f"this match kept no {name} trace; add `trace: [{name}]` to its spec")

    def state(self, player: int) -> dict[str, Array]:
        """A built-in learner's final state: read-only arrays by name, with the replica first.

        With groups, `player` is a seat, and a group has a member axis after the replicas.
        """
        if arrays := self._read_state(self._validate_player(player)):
            if not (size := self._get_group_size(player)):
                return arrays
            return {
                name: rows.reshape(size, self.summary["replicas"], *rows.shape[1:]).swapaxes(0, 1)
                for name, rows in arrays.items()
                if name != "member"
            }
        raise HannanError(
            f"this match kept no state of player {player}. It does so for a built-in learner that "
            "has one and that the referee plays itself: use `simulate`, or give the seat "
            "`hosted: true`"
        )

    @property
    def _players(self) -> range:
        return range(len(self.summary["players"]))

    def _validate_player(self, player: int) -> int:
        if player not in self._players:
            unit = "seat" if any(map(self._get_group_size, self._players)) else "player"
            raise HannanError(f"expected a {unit} from 0 to {self._players[-1]}, got {player!r}")
        return int(player)

    def _get_group_size(self, seat: int) -> int | None:
        size: int | None = self.summary["players"][seat].get("group_size")
        return size

    def _read_player_arrays(self) -> dict[str, Array]:
        files = self.path.glob("players/*.npy")
        return {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in files}

    def _read_player_names(self) -> list[str]:
        if not (path := self.path / "players/names.csv").exists():
            return []
        with path.open(encoding="utf-8", newline="") as file:
            return [_FORMULA_ESCAPE_PATTERN.sub("", row["name"]) for row in csv.DictReader(file)]

    def _read_state(self, player: int) -> dict[str, Array]:
        file = self.path / f"state/{player}.npy"
        if not file.exists():
            return {}
        records = np.load(file, mmap_mode="r")
        return {name: np.asarray(records[name]) for name in records.dtype.names}

    def _read_transcripts(self) -> str:
        file = self.path / "transcripts.jsonl"
        if file.exists() or any("transcript" in player for player in self.summary["players"]):
            return file.read_text("utf-8", "replace")
        return ""

    def _read_trace(self, name: str, player: int) -> Array | None:
        file = self.path / f"trace/{name}-{player}.npy"
        return np.asarray(np.load(file, mmap_mode="r")) if file.exists() else None

    def __getitem__(self, metric: str) -> pd.DataFrame | pd.Series[float]:
        """A metric's final values: a row per replica and, if it has players, a column for each.

        A group has one column, with the mean over its members. `players` has each member's values.
        """
        rows = self.final[self.final["metric"] == metric]
        if rows.empty:
            raise KeyError(
                f"no metric {metric!r}; there are {', '.join(self.final['metric'].unique())}"
            )
        if rows["player"].isna().all():
            return rows.set_index("replica")["value"].rename(metric)
        return rows.pivot(index="replica", columns="player", values="value")

    def __repr__(self) -> str:
        template = "{game}, {status}, rounds {rounds_played}/{rounds}, replicas {replicas}"
        return f"<Results: {template.format_map(self.summary)}>"


class MatchStopped(HannanError):
    """The match ended before its last round, or this agent lost its seat."""

    results: Results | None = None
    """The results so far, if this process started the match."""
