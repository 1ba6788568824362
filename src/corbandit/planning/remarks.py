"""A few words on a row, and whether it needs a look."""

from collections.abc import Callable

import numpy as np

from corbandit.arrays import Flags
from corbandit.model.situations import Categories, Situations
from corbandit.planning.recent_sales import RecentSales
from corbandit.tables.days import day_text

BY_HAND = "set by hand"
LATELY = 7  # periods
_BEFORE = 28  # the periods that those are compared with
_FEWEST_CAPPED = 5  # units; a smaller highest sale often repeats by chance
_LARGE_CHANGE = 1.5  # times
_SURE_CHANGE = 3.0  # standard errors


class Remarks:
    """Each row's, in the order in which they are added."""

    def __init__(self, rows: int) -> None:
        self.texts = [""] * rows
        self.need_look = np.zeros(rows, np.bool_)

    def warn(self, rows: Flags, remark: str | Callable[[int], str]) -> None:
        self.need_look |= rows
        self.add(rows, remark)

    def add(self, rows: Flags, remark: str | Callable[[int], str]) -> None:
        for row in np.flatnonzero(rows).tolist():
            text = remark if isinstance(remark, str) else remark(row)
            self.texts[row] = f"{self.texts[row]}; {text}" if self.texts[row] else text


def remark_on_closures(remarks: Remarks, at: Situations, is_closed: Flags) -> None:
    """A whole shop's closure is no surprise. One product's may be."""
    day_of = np.unique(at.days, return_inverse=True)[1]
    is_general = (np.bincount(day_of, is_closed) > np.bincount(day_of) / 2)[day_of]
    remarks.add(is_closed & is_general, "likely to be closed")
    remarks.warn(is_closed & ~is_general, "likely not to sell at all")


def remark_on_history(
    remarks: Remarks, at: Situations, recent: RecentSales, period: str, period_length: float
) -> None:
    """These concern an item, and so go on its first row."""
    rows, is_first = recent.rows_of(at.groups), first_rows(at)
    known, last_sales = recent.periods_known[rows], recent.last_sales[rows]
    remarks.warn(is_first & (known == 0), "no history, so forecast from the others")
    is_new = is_first & (known > 0) & (known < min(LATELY, len(recent.days)))
    remarks.warn(
        is_new, lambda row: f"only {known[row]} {period}{'s' * int(known[row] > 1)} of history"
    )

    has_stopped = recent.have_stopped(period_length)[rows]
    remarks.warn(
        is_first & has_stopped,
        lambda row: (
            f"no sales since {day_text(last_sales[row])}" if last_sales[row] > 0 else "never sold"
        ),
    )
    sell_outs = recent.sold_out[:, -LATELY:].sum(axis=1)[rows]
    remarks.warn(
        is_first & (sell_outs > LATELY * 2 / 3),
        lambda row: f"sold out on {sell_outs[row]} of the last {LATELY} {period}s",
    )

    sales = np.nan_to_num(recent.sales[rows, -_BEFORE:])
    most = sales.max(axis=1, initial=0)
    at_most = (sales == most[:, None]).sum(axis=1)
    is_capped = (
        (at_most > _BEFORE / 3) & (most >= _FEWEST_CAPPED) & (at_most < (sales > 0).sum(axis=1))
    )
    remarks.warn(
        is_first & is_capped & ~recent.sold_out[rows].any(axis=1),
        lambda row: f"sales often stop at {most[row]:g}; if it sold out then, say so",
    )

    now, before = recent.mean(LATELY)[rows], recent.mean(_BEFORE, LATELY)[rows]
    departures = recent.sales[rows, -LATELY - _BEFORE : -LATELY] - before[:, None]
    variance = np.fmax(np.nansum(departures**2, axis=1) / _BEFORE, (now + before) / 2)
    has_moved = (
        is_first & ~has_stopped & (np.abs(now - before) > _SURE_CHANGE * np.sqrt(variance / LATELY))
    )
    for is_large, word in (
        (now > before * _LARGE_CHANGE, "up"),
        (before > now * _LARGE_CHANGE, "down"),
    ):
        remarks.warn(has_moved & is_large, f"sales are well {word} lately")


def remark_on_features(remarks: Remarks, at: Situations, history: Situations) -> None:
    """The history can't tell what a value does that is unlike all of its own."""
    for name, column in at.context.items():
        seen = history.context.get(name)
        if isinstance(column, Categories) and isinstance(seen, Categories):
            is_new = np.isin(column.names, seen.names, invert=True)[column.codes]
            remarks.warn(is_new, f"the history has no such {name}")
        elif isinstance(column, np.ndarray) and isinstance(seen, np.ndarray) and len(seen):
            low, high = np.fmin.reduce(seen), np.fmax.reduce(seen)
            is_far = np.abs(column - (low + high) / 2) > high - low
            remarks.warn(is_far, f"{name} is far outside the history's {low:g} to {high:g}")


def first_rows(at: Situations) -> Flags:
    """Whether each row is its group's earliest."""
    firsts = np.full(len(at.groups.names) + 1, np.inf)
    np.minimum.at(firsts, at.groups.codes, at.days)
    return np.asarray(at.days == firsts[at.groups.codes])
