"""What can be ordered: whole packs, within an item's limits, for its delivery days."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.errors import DataError
from corbandit.model.requests import Requests

_TOP_STEP = 2.0**52
_NOISE = 1e-9


@dataclass(frozen=True, slots=True, eq=False)
class Ladder:
    """Each row's possible quantities, as steps from `first` to `last`."""

    packs: Floats
    first: Ints
    last: Ints
    lists: list[tuple[Floats, Ints]]  # the quantities of each list, and the rows that must take one

    @classmethod
    def of(cls, requests: Requests, grains: Floats | float = 1.0) -> Self:
        """`grains` stand for the pack of an item that states none."""
        stated = requests.item_column("pack", 0.0)
        packs, lists = np.where(stated, stated, grains), []
        first, last = np.zeros((2, len(requests)))
        for menu, rows in requests.by_menu():
            if menu.offered is None:
                first[rows] = np.ceil(menu.lowest / packs[rows] - _NOISE)
                last[rows] = np.floor(np.minimum(menu.highest / packs[rows] + _NOISE, _TOP_STEP))
                continue
            for pack in set(stated[rows].tolist()):
                alike, counts = rows[stated[rows] == pack], menu.offered / (pack or np.inf)
                is_whole = np.abs(counts - counts.round()) < _NOISE
                lists.append((menu.offered[is_whole], alike))
                last[alike] = is_whole.sum() - 1
        for row in np.flatnonzero(first > last)[:1].tolist():
            raise DataError(
                f"no quantity that {requests.item_name(row)} may take is a whole number of packs "
                f"of {packs[row]:g}; change its pack, or widen its limits"
            )
        return cls(packs, first.astype(np.int64), last.astype(np.int64), lists)

    def at(self, steps: Ints) -> Floats:
        quantities = (np.minimum(steps, self.last) * self.packs).round(9)
        for listed, rows in self.lists:
            quantities[rows] = listed[np.minimum(steps[rows], len(listed) - 1)]
        return quantities

    def reaching(self, quantities: Floats) -> Ints:
        """The first step that has at least so much, or else the last."""
        steps = np.ceil(np.minimum(quantities / self.packs - _NOISE, _TOP_STEP)).astype(np.int64)
        for listed, rows in self.lists:
            steps[rows] = np.searchsorted(listed, quantities[rows] - _NOISE)
        return np.minimum(np.maximum(steps, self.first), self.last)

    def within(self, quantities: Floats) -> Ints:
        """The last step that has at most so much, or else the first."""
        steps = self.reaching(quantities)
        return np.maximum(steps - (self.at(steps) > quantities + _NOISE), self.first)

    def nearest(self, quantities: Floats) -> Floats:
        above, below = self.at(self.reaching(quantities)), self.at(self.within(quantities))
        return np.where(above - quantities <= quantities - below, above, below)


def periods_covered(requests: Requests, is_daily: bool) -> Ints:
    """How long each row's order must last until the next delivery, or 0 if none could come."""
    covers = np.ones(len(requests), np.int64)
    if not (is_daily and requests.items):
        return covers
    if (delivers := requests.items.delivers(requests.situations.groups)).all():
        return covers
    arrivals = np.floor(requests.situations.days) + requests.terms["lead_time"]
    rows = np.flatnonzero(~np.isnan(arrivals))
    weekdays = (arrivals[rows, None].astype(np.int64) + 3 + np.arange(8)) % 7  # 1970 began on a Thu
    week = delivers[rows[:, None], weekdays]
    covers[rows] = week[:, 0] * (week[:, 1:].argmax(axis=1) + 1)
    return covers
