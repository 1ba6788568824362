"""What a history says of each row's state, and of what was really done."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import DataError, OptionError
from corbandit.model.line import Line
from corbandit.model.model import Model
from corbandit.model.names import as_name
from corbandit.phrasing import argument
from corbandit.tables.pull_table import PullTable


class Truth(NamedTuple):
    """Arrays with an entry for each row. On a line they hold values, and otherwise positions.

    A censored row only bounds its state: it lies between `worst` and `best`, from the seller's or
    the bidder's side. Elsewhere the two are equal.
    """

    worst: Floats
    best: Floats
    actual: Floats | None  # the arm that was really used, or NaN where that is missing
    is_from_outcomes: bool

    @property
    def is_censored(self) -> Flags:
        return np.asarray(self.worst != self.best)

    def of_rows(self, rows: Ints | Flags) -> "Truth":
        actual = None if self.actual is None else self.actual[rows]
        return Truth(self.worst[rows], self.best[rows], actual, self.is_from_outcomes)


def truth_of(model: Model, pulls: PullTable, is_called_demand: bool) -> Truth:
    """The table's states or, on a line, the bounds that its arms and outcomes put on them."""
    line, past = model.line, pulls.model.line
    actual = np.where(pulls.arms < 0, np.nan, past.values[pulls.arms] if past else pulls.arms)
    if pulls.states is not None:
        known = pulls.states.astype(np.float64) if pulls.values is None else pulls.values
        if line and line.kind == "stocking" and not is_called_demand and _are_sales(known, actual):
            return _from_sales(known, actual)
        return Truth(known, known, None if np.isnan(actual).all() else actual, False)
    if line is None:
        raise OptionError(
            f"{pulls.source}: name the column of states with {argument('state')}; outcomes can "
            "stand in for them only with prices, bids or quantities"
        )
    if line.kind == "stocking":
        return _from_sales(pulls.outcomes.astype(np.float64), actual)
    return _from_offers(line, pulls, actual)


def states_of(model: Model, values: Floats) -> Ints:
    """The state that each of a truth's entries falls in."""
    if model.line is None:
        return values.astype(np.int64)
    return np.searchsorted(model.line.thresholds, values, side="right")


def _are_sales(values: Floats, stock: Floats) -> bool:
    """Sales reach the stock and never pass it. Taking them for demand would hide the sell-outs."""
    return bool(np.any(values == stock) and np.all(values <= stock))


def _from_sales(sales: Floats, stock: Floats) -> Truth:
    return Truth(sales, np.where(sales == stock, np.inf, sales), stock, True)


def _from_offers(line: Line, pulls: PullTable, offers: Floats) -> Truth:
    for row in np.flatnonzero(pulls.arms >= len(line.options))[:1]:
        raise DataError(
            f"{pulls.place(int(row))}: {line.option} {as_name(offers[row])} isn't one of the "
            f"model's, so its result can't be shown to a policy; add it to the {line.listed_as}"
        )
    reached = pulls.outcomes == 1
    low = np.where(reached, offers, -np.inf)
    high = np.where(reached, np.inf, np.nextafter(offers, -np.inf))
    worst, best = (high, low) if line.kind == "bidding" else (low, high)
    return Truth(worst, best, offers, True)
