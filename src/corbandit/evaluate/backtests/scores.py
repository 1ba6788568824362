"""The results of `backtest`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Belief
from corbandit.errors import listing
from corbandit.evaluate.backtests.history import History, rows_by_value
from corbandit.evaluate.backtests.records import Record, mean_profit
from corbandit.evaluate.backtests.series import SeriesMean, series_mean
from corbandit.evaluate.rehearsal import Rehearsal
from corbandit.model.files.output import write_text
from corbandit.model.situations import Selection
from corbandit.tables.writing import write_csv_frame, write_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ACTUAL, BASELINE, BEST_FIXED = "actual", "baseline", "best-fixed-arm"
RIVALS = ("spreadsheet", "weeks-of-cover", "order-up-to", ACTUAL, BASELINE, BEST_FIXED)


@dataclass(frozen=True)
class Score:
    """How one method did, as means for a scored row. `low` and `high` bound a 95% interval."""

    profit: float
    low: float | None
    high: float | None
    total: float
    shortfall: float  # how much more knowing every state would have earned
    profit_at_most: float  # if every censored row had gone as well as it could
    waste: float | None = None  # units that expired; this and the rest are for stocking
    sell_outs: float | None = None  # the share of rows that ended with no stock
    fill_rate: float | None = None  # the share of the demand that was met
    stock_held: float | None = None  # units carried into the next period


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Each method's figures. Policies come first, by the names given, and their rivals follow.

    `rehearsals` says what the live rules cost each policy, if any were given. `beliefs` has what
    `auto` believed at the end of its first run, unless the history was split.
    """

    _history: History
    _records: Mapping[str, Sequence[Record]]  # one for each run
    _ceiling: Floats
    notes: tuple[str, ...]
    seed: int
    rehearsals: dict[str, Rehearsal] = field(default_factory=dict)
    beliefs: dict[str, Belief] = field(default_factory=dict)

    @property
    def problem(self) -> str | None:
        return self._history.model.line.kind if self._history.model.line else None

    @property
    def keeps(self) -> bool:
        """Whether stock was carried from one period to the next."""
        return self._history.keeps

    @property
    def period_days(self) -> float:
        """How long a period of stocking lasts."""
        return self._history.period_days

    @property
    def rows(self) -> int:
        return len(self._history)

    @property
    def scored_rows(self) -> int:
        return len(self._ceiling)

    @property
    def censored_rows(self) -> int:
        return int(self._history.truth.is_censored.sum())

    @cached_property
    def scores(self) -> dict[str, Score]:
        return self._scores(slice(None))

    @cached_property
    def gains(self) -> dict[str, SeriesMean]:
        """How much more the first policy earned in a row than each other method.

        Both faced the same rows, so these intervals are far narrower than those of the profits.
        """
        (_, first), *others = self._profits.items()
        return {name: series_mean(first - profit, self._periods) for name, profit in others}

    @cached_property
    def groups(self) -> dict[str, dict[str, Score]]:
        """Each group's scores. Rows that name no group come under an empty name."""
        groups = self._history.groups[self._history.scored_rows]
        names = (*groups.names, "")
        by_group = rows_by_value(groups.codes) if groups.names else ()
        return {names[group]: self._scores(rows) for group, rows in by_group}

    def totals(self, by: str) -> pd.DataFrame:
        """Each method's total profit, and the count of `rows`, by "group", "period" or "time"."""
        frame = pd.DataFrame(self._profits, copy=False).assign(rows=1)
        return frame.groupby(self._about(by), dropna=False).sum().rename_axis(by)

    def losses(self) -> pd.DataFrame:
        """In stocking, each method's total shortfall: from lost sales, holding and waste."""
        terms, found = self._history.scored_terms, {}
        for name, runs in self._records.items():
            parts = [
                [
                    np.sum((terms["price"] - terms["cost"]) * run.stock.lost),
                    np.sum(terms["holding"] * run.stock.carried),
                    np.sum((terms["cost"] - terms["salvage"]) * run.stock.expired),
                ]
                for run in runs
                if run.stock
            ]
            found[name] = np.mean(parts, axis=0) if parts else np.full(3, np.nan)
        return pd.DataFrame(found, index=["lost sales", "holding", "waste"]).T

    def choices(self) -> pd.DataFrame:
        """A row for each method and scored row, in the order of play: the arm and its profit.

        With stock that keeps, the arm is that period's order, and further columns follow the stock.
        """
        history, frames = self._history, []
        wanted = {"time": history.instants is not None, "group": bool(history.groups.names)}
        about = {of: self._about(of) for of in ("line", "period", *filter(wanted.get, wanted))}
        has_runs = any(len(runs) > 1 for runs in self._records.values())
        for name, runs in self._records.items():
            for number, run in enumerate(runs):
                codes, arms = pd.factorize(run.arms)
                names = np.array([history.model.arm_name(arm) for arm in arms], dtype=object)
                columns = {"method": name, **({"run": number} if has_runs else {}), **about}
                columns |= {"arm": names[codes], "profit": run.profit}
                columns |= run.stock._asdict() if run.stock and self.keeps else {}
                frames.append(pd.DataFrame(columns))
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
            "rehearsals": _as_dicts(self.rehearsals),
            "groups": {group: _as_dicts(scores) for group, scores in self.groups.items()},
            "notes": list(self.notes),
        }

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write `choices()` as CSV."""
        write_csv_frame(self.choices(), path)

    def save(self, path: str | PathLike[str]) -> None:
        """Write `choices()` as .csv, .xlsx or .parquet, or the page for a manager as .html."""
        if str(path).lower().endswith(".html"):
            write_text(path, self.to_html())
        else:
            write_table(self.choices(), path)

    def to_html(self) -> str:
        """A page for a manager: the gain in money and per cent, and where it came from."""
        from corbandit.report.backtest_page import render_backtest

        return render_backtest(self)

    def plot(
        self, path: str | PathLike[str] | None = None, *, ax: "Axes | None" = None
    ) -> "Figure":
        """Each method's running gain over the last rival, drawn on `ax` or on a new figure."""
        from corbandit.report.backtest_plot import plot_backtest

        return plot_backtest(self, path, ax)

    @property
    def is_dated(self) -> bool:
        return self._history.instants is not None

    def __repr__(self) -> str:
        profits = (f"{name} {score.profit:.6g}" for name, score in self.scores.items())
        return f"<Backtest of {self.scored_rows:,} rows, with mean profits: {listing(profits)}>"

    @cached_property
    def _periods(self) -> Any:
        return self._history.periods[self._history.scored_rows]

    @cached_property
    def _profits(self) -> dict[str, Floats]:
        return {name: mean_profit(runs) for name, runs in self._records.items()}

    def _about(self, column: str) -> Any:
        history, rows = self._history, self._history.scored_rows
        if column == "group":
            return np.array([*history.groups.names, None])[history.groups.codes[rows]]
        if column == "time" and history.instants is not None:
            return pd.DatetimeIndex(history.instants[rows], tz="UTC")
        return history.lines[rows] if column == "line" else self._periods

    def _scores(self, rows: Selection) -> dict[str, Score]:
        return {name: self._score(name, rows) for name in self._records}

    def _score(self, name: str, rows: Selection) -> Score:
        profit, runs = self._profits[name][rows], self._records[name]
        means = np.mean([_further_figures(run, rows) for run in runs], axis=0).tolist()
        total, shortfall = float(profit.sum()), float(np.mean(self._ceiling[rows] - profit))
        return Score(*series_mean(profit, self._periods[rows]), total, shortfall, *means)


def _further_figures(record: Record, rows: Selection) -> list[Any]:
    """Those of a `Score` from `profit_at_most` on."""
    at_most = record.profit_at_most[rows].mean()
    if record.stock is None:
        return [at_most]
    stocked, sold, lost, expired, carried = (column[rows] for column in record.stock)
    demand = sold.sum() + lost.sum()
    fill_rate = sold.sum() / demand if demand else 1.0
    return [at_most, expired.mean(), np.mean(sold >= stocked), fill_rate, carried.mean()]


def _as_dicts(figures: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: asdict(of) for name, of in figures.items()}
