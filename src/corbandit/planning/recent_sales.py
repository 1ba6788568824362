"""What each item has sold lately, and whether it still sells at all."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Categories

_KEPT = 120  # periods
_FLUKE = 1e-3  # a run with no sales that is less likely than this is no accident
_SHORTEST_STOP = {1: 14, 7: 8}  # in periods, by their length in days
_SHORTEST_MONTHLY_STOP = 4


@dataclass(frozen=True, eq=False)
class RecentSales:
    """Tables of groups x the latest days that had results. A last row stands for a new group."""

    names: tuple[str | None, ...]
    days: Floats
    sales: Floats  # NaN where there is no row, or it shows nothing
    sold_out: Flags
    arms: Floats  # the price or the stock, where known
    periods_known: Ints  # for each group, in the whole history
    last_sales: Floats  # the day of each group's latest sale, or -inf

    @classmethod
    def of(cls, pulls: Pulls) -> Self:
        pulls = pulls[~np.isnan(pulls.situations.days)]
        groups, days = pulls.situations.groups, np.floor(pulls.situations.days)
        codes, rows = np.unique(groups.codes, return_inverse=True)
        is_shown = ~pulls.sold_out | (pulls.outcomes > 0)
        last_sales = np.full(len(codes) + 1, -np.inf)
        np.maximum.at(last_sales, rows[pulls.outcomes > 0], days[pulls.outcomes > 0])

        latest = np.unique(days)[-_KEPT:]
        kept = days >= latest.min(initial=np.inf)
        cells = rows[kept], np.searchsorted(latest, days[kept])
        sales = np.full((len(codes) + 1, len(latest)), np.nan)
        sold_out = np.zeros(sales.shape, np.bool_)
        sales[cells] = np.where(is_shown, pulls.outcomes, np.nan)[kept]
        sold_out[cells] = pulls.sold_out[kept]
        arms = np.full(sales.shape, np.nan)
        arms[cells] = pulls.arms[kept]
        names = tuple(Categories(codes, groups.names).tolist())
        known = np.bincount(rows[is_shown], minlength=len(codes) + 1)
        return cls(names, latest, sales, sold_out, arms, known, last_sales)

    def rows_of(self, groups: Categories) -> Ints:
        known, new = {name: row for row, name in enumerate(self.names)}, len(self.names)
        rows = [known.get(name, new) for name in groups.names]
        return np.asarray(groups.mapped(rows, known.get(None, new)), np.int64)

    def mean(self, periods: int, ago: int = 0) -> Floats:
        """Each group's, over so many periods that ended so many ago."""
        window = self.sales[:, ::-1][:, ago : ago + periods]
        counts = (~np.isnan(window)).sum(axis=1)
        return np.asarray(np.nansum(window, axis=1) / np.where(counts, counts, np.nan))

    def on(self, rows: Ints, days: Floats) -> Floats:
        is_known = np.isin(days, self.days)
        sales = np.full(len(rows), np.nan)
        sales[is_known] = self.sales[rows[is_known], np.searchsorted(self.days, days[is_known])]
        return sales

    def have_stopped(self, period_length: float) -> Flags:
        """Whether each group has gone without a sale for longer than its earlier pace explains."""
        is_after = self.days > self.last_sales[:, None]
        is_known = ~np.isnan(self.sales)
        is_older = self.periods_known > is_known.sum(axis=1)
        has_begun = np.logical_or.accumulate(is_known, axis=1) | is_older[:, None]
        dry = (is_after & has_begun & ~self.sold_out).sum(axis=1)
        earlier = (~is_after & is_known).sum(axis=1)
        pace = (self.sales > 0).sum(axis=1) / (earlier + 2)
        shortest = _SHORTEST_STOP.get(int(period_length), _SHORTEST_MONTHLY_STOP)
        stopped = (dry >= shortest) & (((1 - pace) ** dry < _FLUKE) | is_after.all(axis=1))
        return np.append(stopped[:-1] & (self.periods_known[:-1] > 0), False)
