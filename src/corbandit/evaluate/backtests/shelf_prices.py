"""A history can't say what another shelf price would have sold, so forecasts are scored."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from corbandit.arrays import Floats
from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.beliefs.shelf.regression import at_prices
from corbandit.errors import DataError
from corbandit.evaluate.backtests.history import History
from corbandit.evaluate.simulation.workers import Progress
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Categories
from corbandit.policies.auto import start_auto
from corbandit.tables.writing import write_csv_frame, write_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_POINTS = {"low": 0.1, "median": 0.5, "high": 0.9}
_RIDGE = 0.01
_ESTIMATE_NOTE = (
    "the gain is the model's own estimate, by the same demand curves that chose the prices. It was "
    "never earned, and only a live holdout can confirm it"
)


@dataclass(frozen=True)
class ForecastScore:
    error: float  # the medians' absolute errors, as a share of the units sold
    coverage: float  # the share of rows that fell within their 80% range


@dataclass(frozen=True, eq=False)
class ShelfBacktest:
    """Forecasts made a period ahead, at the prices really charged.

    `table` has a row for each scored row: its `price` and `units`; `auto`'s `low`, `median` and
    `high`, and those of a plain `regression` for each item; the price that `auto` would have
    `advised`; and the profit that the model expected at each of the two prices.
    """

    table: pd.DataFrame
    notes: tuple[str, ...]
    period_days: float

    @cached_property
    def scores(self) -> dict[str, ForecastScore]:
        """Over the rows that didn't sell out, since only those show their demand."""
        rows, found = self.table[~self.table["sold_out"]], {}
        for method, prefix in (("auto", ""), ("regression", "regression_")):
            low, median, high = (rows[prefix + point] for point in _POINTS)
            error = (median - rows["units"]).abs().sum() / (rows["units"].sum() or 1)
            found[method] = ForecastScore(float(error), rows["units"].between(low, high).mean())
        return found

    @property
    def estimated_gain(self) -> float:
        """The model's estimate of how much more the advised prices would have earned in all."""
        return float(
            (self.table["estimated_profit_advised"] - self.table["estimated_profit"]).sum()
        )

    def summary(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        return {
            "problem": "shelf_pricing",
            "scored_rows": len(self.table),
            "scores": {method: asdict(score) for method, score in self.scores.items()},
            "estimated_profit": float(self.table["estimated_profit"].sum()),
            "estimated_gain": self.estimated_gain,
            "notes": list(self.notes),
        }

    def to_csv(self, path: str | PathLike[str]) -> None:
        write_csv_frame(self.table, path)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table as .csv, .xlsx or .parquet."""
        write_table(self.table, path)

    def plot(
        self, path: str | PathLike[str] | None = None, *, ax: "Axes | None" = None
    ) -> "Figure":
        """The units sold in each period, and their forecast."""
        from corbandit.report.backtest_plot import plot_shelf_backtest

        return plot_shelf_backtest(self, path, ax)


def backtest_shelf_prices(
    history: History, notes: Sequence[str], seed: int, progress: Progress | None
) -> ShelfBacktest:
    prices, units, rows = history.truth.actual, history.truth.worst, history.scored_rows
    sold_out = history.truth.is_censored
    if prices is None or sold_out[rows].all():
        raise DataError("no row has both its price and its whole demand; give a history that does")
    learner, rival = start_auto(history.setup), _ItemRegressions(history, prices)
    rng, shares = np.random.default_rng(seed), [*_POINTS.values()]
    ours, theirs, advice = np.zeros((3, len(history), 3))
    for _, period, played in history.by_period():
        if played is not None:
            requests, belief = history.requests[played], learner.belief
            assert isinstance(belief, ShelfForecaster)
            forecast = belief.forecast(at_prices(requests.situations, prices[played], drawn=False))
            ours[played] = forecast.quantile(np.tile(shares, (len(requests), 1)))
            theirs[played] = rival.forecast(played, shares)
            both = np.c_[prices[played], learner.allocate(requests, 1, rng).arms[:, 0]]
            sales = belief.curves(requests.situations).units_at(both)
            advice[played] = np.c_[both[:, 1], (both - requests.terms["cost"][:, None]) * sales]
        past = history.requests[period]
        pulls = Pulls.of(past.situations, prices[period], units[period], sold_out=sold_out[period])
        learner.teach(replace(pulls, terms={"cost": past.terms["cost"]}))
        rival.learn(period)
        if progress:
            progress(period.stop, len(history))

    columns: dict[str, Any] = {"line": history.lines, "period": history.periods}
    columns |= {} if history.instants is None else {"time": history.instants}
    columns |= {"group": history.groups.tolist(), "price": prices, "units": units}
    columns |= {"sold_out": sold_out, **dict(zip(_POINTS, ours.T, strict=True))}
    columns |= {f"regression_{point}": of for point, of in zip(_POINTS, theirs.T, strict=True)}
    advised = ("advised", "estimated_profit", "estimated_profit_advised")
    table = pd.DataFrame(columns | dict(zip(advised, advice.T, strict=True)))[history.scored]
    said = (*notes, _ESTIMATE_NOTE)
    return ShelfBacktest(table.reset_index(drop=True), said, history.period_days)


class _ItemRegressions:
    """For each item, log units on log price, the numeric features and, by day, the weekday."""

    def __init__(self, history: History, prices: Floats) -> None:
        context = history.requests.situations.context.values()
        columns = [np.log(prices), *(of for of in context if not isinstance(of, Categories))]
        columns += [
            history.periods % 7 == day for day in range(7 if history.period_days == 1 else 0)
        ]
        self._series = history.groups.codes + 1
        inputs = pd.DataFrame(np.column_stack(columns))
        moves = (inputs - inputs.groupby(self._series).transform("first")).fillna(0)
        self._rows = np.c_[np.ones(len(prices)), moves, np.log1p(history.truth.worst)]
        width = self._rows.shape[1]
        self._sums = np.zeros((len(history.groups.names) + 1, width, width))

    def learn(self, rows: slice) -> None:
        own = self._rows[rows]
        np.add.at(self._sums, self._series[rows], own[:, :, None] * own[:, None])

    def forecast(self, rows: Any, shares: list[float]) -> Floats:
        sums, inputs = self._sums[self._series[rows]], self._rows[rows, :-1]
        width, moments = inputs.shape[1], sums[:, :-1, -1]
        weights = np.linalg.solve(sums[:, :-1, :-1] + _RIDGE * np.eye(width), moments[..., None])
        misses = np.maximum(sums[:, -1, -1] - (weights[..., 0] * moments).sum(axis=1), 0)
        spread = np.sqrt(misses / np.maximum(sums[:, 0, 0] - width, 1))
        logs = (inputs * weights[..., 0]).sum(axis=1)[:, None] + spread[:, None] * ndtri(shares)
        return np.asarray(np.expm1(logs.clip(0, 30)).round())
