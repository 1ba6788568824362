"""What a history says of each row's state, and of what was really done."""

from typing import NamedTuple, Self

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.model.lines.line import Line
from corbandit.model.situations import Selection


class Truth(NamedTuple):
    """Arrays with an entry for each row. On a line they hold values, and otherwise positions.

    A censored row only bounds its state: it lies between `worst` and `best`, from the seller's or
    the bidder's side. Elsewhere the two are equal.
    """

    worst: Floats
    best: Floats
    actual: Floats | None  # the arm that was really used

    @classmethod
    def of_sales(cls, sales: Floats, sold_out: Flags, stock: Floats | None) -> Self:
        return cls(sales, np.where(sold_out, np.inf, sales) if sold_out.any() else sales, stock)

    @classmethod
    def of_offers(cls, line: Line, offers: Floats, reached: Flags) -> Self:
        low = np.where(reached, offers, -np.inf)
        high = np.where(reached, np.inf, np.nextafter(offers, -np.inf))
        return cls(high, low, offers) if line.kind == "bidding" else cls(low, high, offers)

    @property
    def is_censored(self) -> Flags:
        return np.asarray(self.worst != self.best)

    def of_rows(self, rows: Selection) -> Self:
        actual = None if self.actual is None else self.actual[rows]
        return type(self)(self.worst[rows], self.best[rows], actual)
