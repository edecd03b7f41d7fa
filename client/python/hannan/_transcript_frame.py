"""Turns the text of transcripts.jsonl into a data frame."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_COLUMN_TYPES: dict[str, Any] = {
    "round": int,
    "replica": int,
    "player": int,
    "prompt": "str",
    "reply": "str",
    "action": object,
    "label": "str",
    "notes": "str",
    "prompt_tokens": int,
    "reply_tokens": int,
    "error": "str",
    "fallback": bool,
}


def build_transcript_frame(text: str, players: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """`players` are those of the match's summary."""
    import pandas as pd

    # A last line without a newline is what a killed process had written of it.
    rows = [_read_row(line, players) for line in text.split("\n")[:-1]]
    rows.sort(key=lambda row: (row["round"], row["replica"], row["player"]))
    return pd.DataFrame(
        {
            name: pd.Series([row[name] for row in rows], dtype=dtype)
            for name, dtype in _COLUMN_TYPES.items()
        }
    )


def _read_row(line: str, players: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    row: dict[str, Any] = json.loads(line)
    player, values = players[row["player"]], tuple(map(float, row["action"]))
    row["action"], row["label"] = values[0] if len(values) == 1 else values or None, ""
    if values and "finite" in player["action_set"]:
        index = row["action"] = int(values[0])
        row["label"] = player["actions"][index] if 0 <= index < len(player["actions"]) else ""
    return row
