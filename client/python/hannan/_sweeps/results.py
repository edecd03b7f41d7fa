"""A stored sweep's results, as pandas frames."""

import math
import os
import warnings
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan._arrays import Array
from hannan._sweeps.directory import decode_labels, pool_groups
from hannan._sweeps.sqlite_migration import open_for_reading
from hannan.errors import HannanError
from hannan.results import STATISTICS, ResultDirectory

if TYPE_CHECKING:
    import pandas as pd

_ESTIMATES = ["mean", "se", "ci_low", "ci_high"]


class SweepResults(ResultDirectory):
    """The results of any sweep. As the last value of a notebook cell, it shows the report.

    The frames have a column for each parameter: a swept field of the spec, or a key of the grid.
    """

    def __init__(self, directory: str | os.PathLike[str], keep_alive: object = None) -> None:
        super().__init__(Path(directory).absolute(), keep_alive)
        with open_for_reading(self.path) as stored:
            description = stored.describe()
            self._final_rows = stored.read_rows(curves=False)
            self._curve_rows = stored.read_rows(curves=True)
        self._plan, cells = description["plan"], description["cells"]
        self._metrics = np.array(description["metrics"], object)
        self._seeds = {cell["index"]: cell["seed"] for cell in cells if not cell["error"]}
        self._errors = {cell["index"]: cell["error"] for cell in cells if cell["error"]}
        self.labels = decode_labels(self._plan)
        self.seed = int(description["seed"])
        """The seed of every cell that sets none."""
        self.engine_release: str | None = self._plan.get("study", {}).get("engine_release") or None
        """The release that played a study's cells. None for a spec, or 0.2.0 and earlier."""
        if description["known_faults"]:
            warnings.warn(f"{self.path}: {description['known_faults']}", stacklevel=2)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Each recorded round, with statistics over replicas.

        The columns are cell, each parameter, round, metric, player, mean, se, the 95% confidence
        interval ci_low and ci_high, sd, q05, q50 and q95. With `stop.stable_for`, `unsettled`
        counts the replicas still playing, and a settled cell keeps its values as others play on.
        """
        if not self._plan.get("curves"):
            raise HannanError(
                f"{self.path} stores only each cell's last round; play the sweep in a new "
                "directory with `curves=True` or `--curves`"
            )
        return self._build_frame(self._curve_rows)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each cell's last round, with the columns of `curves` other than `round`."""
        return self._build_frame(self._final_rows).drop(columns="round")

    @cached_property
    def failed(self) -> pd.DataFrame:
        """The cells that failed, if any: cell, each parameter, error."""
        rows = self._build_parameter_frame(np.array(list(self._errors), int))
        return rows.assign(error=list(self._errors.values()))

    def pool(self, rows: pd.DataFrame, *over: str) -> pd.DataFrame:
        """Averages over parameters whose values are a random sample, such as a game's seed.

        Args:
            rows: `table` or `curves`, or some of their rows.
            over: The parameters.

        Returns:
            The other parameters, round if `rows` has it, metric, player, the number of cells,
            mean, se, ci_low and ci_high. The error is that of the mean over all such values, so it
            includes how they differ from each other.
        """
        if not over or not set(over) <= self.labels.keys():
            raise HannanError(f"pool over some of {list(self.labels)}, not {list(over)}")
        columns = [*self.labels, "round", "metric", "player"]
        kept = [name for name in columns if name in rows and name not in over]
        groups = rows.groupby(kept, observed=True, dropna=False, sort=False).ngroup().to_numpy()
        key_columns = [rows["cell"].map(self._seeds), *(rows[name] for name in dict.fromkeys(over))]
        keys = np.column_stack([column.factorize()[0] for column in key_columns])
        counts, *estimates = pool_groups(groups, rows[["mean", "se"]].to_numpy(), keys).T
        pooled = rows[kept].iloc[np.unique(groups, return_index=True)[1]].reset_index(drop=True)
        return pooled.assign(
            cells=counts.astype(int), **dict(zip(_ESTIMATES, estimates, strict=True))
        )

    def write_report(self) -> None:
        """Writes report.html and the CSV files, which the directory of a stopped study lacks."""
        with open_for_reading(self.path) as stored:
            stored.write_outputs(self.path)

    def _repr_html_(self) -> str | None:
        if not (self.path / "report.html").exists():
            self.write_report()
        return super()._repr_html_()

    def _build_frame(self, rows: Array) -> pd.DataFrame:
        import pandas as pd  # Slow to import, and agents do not need it.

        names = [*_ESTIMATES, *STATISTICS[1:]]
        if not np.isnan(rows["unsettled"]).all():
            names.append("unsettled")
        player = rows["player"].astype(int)
        return self._build_parameter_frame(rows["cell"].astype(int)).assign(
            round=rows["round"].astype(int),
            metric=self._metrics[rows["metric"]],
            player=pd.arrays.IntegerArray(player, player < 0),
            **{name: rows[name] for name in names},
        )

    def _build_parameter_frame(self, cells: Array) -> pd.DataFrame:
        import pandas as pd

        all_indices = np.unravel_index(cells, [len(labels) for labels in self.labels.values()])
        columns: dict[str, Any] = {"cell": cells}
        for (name, labels), indices in zip(self.labels.items(), all_indices, strict=True):
            # Categories keep the grid's order in a groupby or a legend.
            is_named = "study" in self._plan and any(isinstance(label, str) for label in labels)
            values = pd.Categorical(labels, labels) if is_named else np.array(labels)
            columns[name] = values[indices]
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        played_count, failed_count = len(self._seeds), len(self._errors)
        if "study" not in self._plan:
            return f"<SweepResults: cells {played_count}, failed {failed_count}>"
        cell_count = math.prod(map(len, self.labels.values()))
        return f"<Study: cells {played_count}/{cell_count}, failed {failed_count}>"


Study = SweepResults
