"""Reads a match directory without the `hannan` package."""

import csv
import json
from functools import cached_property

import numpy as np


def get_series_key(row):
    return row["metric"], int(row["player"]) if row["player"] else None


class MatchResults:
    def __init__(self, directory):
        self.directory = directory

    @cached_property
    def summary(self):
        return json.loads((self.directory / "summary.json").read_bytes())

    @cached_property
    def files(self):
        """The bytes of each file that the spec and the seed determine, by relative path."""
        patterns = "*.csv", "trace/*", "state/*", "players/*"
        paths = sorted(path for pattern in patterns for path in self.directory.glob(pattern))
        return {str(path.relative_to(self.directory)): path.read_bytes() for path in paths}

    @cached_property
    def final(self):
        """{(metric, player or None): the value in each replica, or NaN where there is no row}."""
        series = {}
        for row in self.read_rows("final.csv"):
            if (key := get_series_key(row)) not in series:
                series[key] = np.full(self.summary["replicas"], np.nan)
            series[key][int(row["replica"])] = float(row["value"])
        return series

    @cached_property
    def means(self):
        """{round: {(metric, player or None): the mean over the replicas}}."""
        rounds = {}
        for row in self.read_rows("metrics.csv"):
            rounds.setdefault(int(row["round"]), {})[get_series_key(row)] = float(row["mean"])
        return rounds

    @property
    def action_sizes(self):
        return [len(player["last_action"]) for player in self.summary["players"]]

    @property
    def group_sizes(self):
        """Each seat's number of players."""
        return [seat.get("group_size", 1) for seat in self.summary["players"]]

    @property
    def has_groups(self):
        return max(self.group_sizes) > 1

    def list_seats(self):
        """Returns each player's seat."""
        if "players/seat.npy" not in self.files:
            return list(range(len(self.summary["players"])))
        return self.load_array("players/seat.npy")[0].astype(int).tolist()

    def read_rows(self, name):
        return csv.DictReader(self.files[name].decode().splitlines())

    def load_array(self, name):
        return np.load(self.directory / name)

    def load_traces(self, name):
        """Returns the trace of each seat that has one."""
        paths = [f"trace/{name}-{player}.npy" for player in range(len(self.summary["players"]))]
        return [self.load_array(path) for path in paths if path in self.files]
