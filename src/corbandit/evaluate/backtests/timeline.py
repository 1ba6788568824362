"""A history ready to be played: its rows in order, cut into periods."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import DataError, OptionError
from corbandit.evaluate.backtests.truth import Truth, states_of, truth_of
from corbandit.model.model import Model
from corbandit.model.times import DAY
from corbandit.phrasing import argument
from corbandit.tables.pull_table import PullTable, read_pulls

MAX_ROWS = 2_000_000
_ABOUT = ("context", "group", "time")


@dataclass(frozen=True, eq=False)
class History:
    """Every array has an entry for each row, in the order of play."""

    model: Model
    features: Mapping[str, str]
    lines: Ints  # where each row is in the user's table
    about: Sequence[Mapping[str, Any]]  # the context, group and time, as a `Bandit` takes them
    truth: Truth
    group_names: Sequence[str | None]
    groups: Ints
    days: Floats | None  # since 1970, if the history has times
    periods: Ints  # the rows of one period are chosen together
    scored: Flags  # the other rows are given whole
    notes: Sequence[str]

    @cached_property
    def states(self) -> Ints:
        return states_of(self.model, self.truth.worst)

    @cached_property
    def scored_truth(self) -> Truth:
        return self.truth.of_rows(self.scored)

    @cached_property
    def weekdays(self) -> Ints:
        """With no times, a column called weekday says, or else each group has a row a day."""
        if self.days is not None:
            return np.floor(self.days).astype(np.int64) % 7
        for name in self.features:
            if name.casefold() == "weekday":
                return pd.factorize(pd.Series([row["context"].get(name) for row in self.about]))[0]
        return _periods_so_far(self.groups, self.periods) % 7


def read_history(model: Model, source: Any, warm_up: int, **options: Any) -> History:
    """Read a table, sort it by time, and leave each group's first `warm_up` periods unscored."""
    pulls = read_pulls(model, source, states=True, find=("arm",), ask_about_gaps=False, **options)
    requests, times = pulls.requests(), _times(pulls)
    _check_columns(pulls, requests, options)
    rows = _in_order_of_play(pulls, times)
    about = [{name: requests[row].get(name) for name in _ABOUT} for row in rows.tolist()]
    lines, days = pulls.frame["line"].to_numpy()[rows], None if times is None else times[rows]

    position: dict[str | None, int] = {}
    groups = np.array([position.setdefault(row["group"], len(position)) for row in about])
    if days is None and model.line and model.line.kind == "stocking":
        periods = _unnamed_days(groups)
    else:
        periods = np.unique(lines if days is None else days, return_inverse=True)[1]
    scored = _periods_so_far(groups, periods) >= warm_up
    if not scored.any():
        raise DataError(
            f"{pulls.source}: each group's first {warm_up} days aren't scored, and there are no "
            f"others; give a longer history, or a lower {argument('warm_up')}"
        )

    is_called_demand = "demand" in str(options.get("state") or "demand").casefold()
    truth, notes = truth_of(model, pulls, is_called_demand).of_rows(rows), list(pulls.notes)
    if truth.actual is not None and (blank := np.isnan(truth.actual) & scored).any():
        place = pulls.place(int(rows[blank.argmax()]))
        notes.append(f"what was really done isn't scored, since it is missing in {place}")
        truth = truth._replace(actual=None)
    features, names = pulls.features.kinds, list(position)
    return History(
        model, features, lines, about, truth, names, groups, days, periods, scored, notes
    )


def rows_by_value(values: Ints) -> Iterator[tuple[int, Ints]]:
    """Each distinct value, from the lowest, with the rows that have it."""
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=True)


def _times(pulls: PullTable) -> Floats | None:
    if "time" not in pulls.frame:
        return None
    times = pulls.frame["time"].to_numpy("datetime64[us]")
    for row in np.flatnonzero(np.isnat(times))[:1]:
        raise DataError(f"{pulls.place(int(row))}: the time is missing; fill it in")
    return np.asarray(times.astype(np.int64) / DAY)


def _check_columns(
    pulls: PullTable, requests: list[dict[str, Any]], options: dict[str, Any]
) -> None:
    if any(request.get("terms") for request in requests):
        raise OptionError("a backtest uses the model's own terms; leave out the column of terms")
    hidden = {options[field].casefold() for field in ("state", "outcome") if options.get(field)}
    for name in pulls.features.kinds:
        if name.casefold() in hidden:
            raise OptionError(
                f"column {name!r} is what a policy must guess, so it can't also be a feature"
            )


def _in_order_of_play(pulls: PullTable, times: Floats | None) -> Ints:
    """The table's rows, with one that stands for many customers repeated for each of them."""
    for row in np.flatnonzero(pulls.counts % 1)[:1]:
        raise DataError(f"{pulls.place(int(row))}: the count isn't a whole number; correct it")
    if not 0 < (total := pulls.counts.sum()) <= MAX_ROWS:
        raise DataError(
            f"{pulls.source}: there are {total:,.0f} rows to play, and a backtest takes from 1 to "
            f"{MAX_ROWS:,}"
        )
    rows = np.arange(len(pulls)) if times is None else np.argsort(times, kind="stable")
    return np.repeat(rows, pulls.counts[rows].astype(np.int64))


def _unnamed_days(groups: Ints) -> Ints:
    """With no dates, a new day begins whenever a group comes round again."""
    periods, day, stocked = [], 0, set[int]()
    for group in groups.tolist():
        if group in stocked:
            day, stocked = day + 1, set()
        stocked.add(group)
        periods.append(day)
    return np.array(periods)


def _periods_so_far(groups: Ints, periods: Ints) -> Ints:
    """For each row, in how many earlier periods its group had a row."""
    return pd.Series(periods).groupby(groups).rank(method="dense").to_numpy(np.int64) - 1
