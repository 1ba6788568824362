"""The results of `backtest`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from corbandit.arrays import Floats, Ints
from corbandit.errors import listing
from corbandit.evaluate.backtests.records import Record
from corbandit.evaluate.backtests.series import SeriesMean, series_mean
from corbandit.evaluate.backtests.timeline import History, rows_by_value
from corbandit.model.files.output import write_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SPREADSHEET, ACTUAL, BEST_FIXED = RIVALS = ("spreadsheet", "actual", "best-fixed-arm")


@dataclass(frozen=True)
class Score:
    """How one method did, as means for a scored row. `low` and `high` bound a 95% interval."""

    profit: float
    low: float | None
    high: float | None
    total: float
    shortfall: float  # how much more knowing every state would have earned
    profit_at_most: float  # if every censored row had gone as well as it could
    waste: float | None  # units left over, in stocking
    sell_outs: float | None  # the share of rows with none left over


class Backtest:
    """Each method's figures. Policies come first, by the names given, and their rivals follow."""

    def __init__(
        self,
        history: History,
        records: Mapping[str, Record],
        ceiling: Floats,
        notes: tuple[str, ...],
        seed: int,
    ) -> None:
        self._history, self._records, self._ceiling = history, records, ceiling
        self._periods = history.periods[history.scored]
        self.problem = history.model.line.kind if history.model.line else None
        self.notes, self.seed = notes, seed
        self.rows, self.scored_rows = len(history.scored), len(ceiling)
        self.censored_rows = int(history.truth.is_censored.sum())

    @cached_property
    def scores(self) -> dict[str, Score]:
        return self._scores(np.arange(self.scored_rows))

    @cached_property
    def gains(self) -> dict[str, SeriesMean]:
        """How much more the first policy earned in a row than each other method.

        Both faced the same rows, so these intervals are far narrower than those of the profits.
        """
        (_, first), *others = self._records.items()
        return {name: series_mean(first.profit - of.profit, self._periods) for name, of in others}

    @cached_property
    def groups(self) -> dict[str, dict[str, Score]]:
        """Each group's scores. Rows that name no group come under an empty name."""
        history = self._history
        if not any(history.group_names):
            return {}
        return {
            history.group_names[group] or "": self._scores(rows)
            for group, rows in rows_by_value(history.groups[history.scored])
        }

    def choices(self) -> pd.DataFrame:
        """A row for each method and scored row, in the order of play: the arm and its profit."""
        history, scored = self._history, self._history.scored
        rows: dict[str, Any] = {"line": history.lines[scored], "period": self._periods}
        if history.days is not None:
            rows["time"] = pd.to_datetime(history.days[scored], unit="D", utc=True).round("ms")
        if any(history.group_names):
            rows["group"] = [history.group_names[group] for group in history.groups[scored]]
        frames = [
            pd.DataFrame({"method": name, **rows, "arm": record.arms, "profit": record.profit})
            for name, record in self._records.items()
        ]
        return pd.concat(frames, ignore_index=True)

    def summary(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        return {
            "problem": self.problem,
            "rows": self.rows,
            "scored_rows": self.scored_rows,
            "censored_rows": self.censored_rows,
            "seed": self.seed,
            "scores": _as_dicts(self.scores),
            "gains": {name: gain._asdict() for name, gain in self.gains.items()},
            "groups": {group: _as_dicts(scores) for group, scores in self.groups.items()},
            "notes": list(self.notes),
        }

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write out `choices()`."""
        frame = self.choices()
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
        write_csv(path, list(frame.columns), rows)

    def plot(
        self, path: str | PathLike[str] | None = None, *, ax: "Axes | None" = None
    ) -> "Figure":
        """Each method's running gain over the best fixed arm, drawn on `ax` or on a new figure."""
        from corbandit.report.backtest_plot import plot_backtest

        return plot_backtest(self, path, ax)

    def __repr__(self) -> str:
        profits = (f"{name} {score.profit:.6g}" for name, score in self.scores.items())
        return f"<Backtest of {self.scored_rows:,} rows, with mean profits: {listing(profits)}>"

    def _scores(self, rows: Ints) -> dict[str, Score]:
        return {name: self._score(record, rows) for name, record in self._records.items()}

    def _score(self, record: Record, rows: Ints) -> Score:
        profit = record.profit[rows]
        return Score(
            *series_mean(profit, self._periods[rows]),
            total=float(profit.sum()),
            shortfall=float(np.mean(self._ceiling[rows] - profit)),
            profit_at_most=float(record.profit_at_most[rows].mean()),
            waste=None if record.waste is None else float(record.waste[rows].mean()),
            sell_outs=None if record.waste is None else float(np.mean(record.waste[rows] == 0)),
        )


def _as_dicts(scores: Mapping[str, Score]) -> dict[str, dict[str, Any]]:
    return {name: asdict(score) for name, score in scores.items()}
