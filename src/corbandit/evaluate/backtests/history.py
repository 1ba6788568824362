"""A history ready to be played: its rows in order, cut into periods."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.belief import Setup
from corbandit.evaluate.backtests.truth import Truth
from corbandit.model.model import Model
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Selection
from corbandit.policies.pacing import Allowance

_PLAIN_COLUMNS = ("lines", "parts", "periods", "played", "scored")


@dataclass(frozen=True, eq=False)
class History:
    """Every column has an entry for each row, in the order of play."""

    setup: Setup
    requests: Requests  # what a policy may know of each row beforehand
    truth: Truth
    lines: Ints  # where each row is in the user's table
    instants: Any  # in UTC, or None if the table has no times
    parts: Categories  # a part is learnt on its own, and has its own capacity
    periods: Ints  # the rows of one are chosen together; in stocking, a closed day has a number too
    period_days: float  # how long a period of stocking lasts
    played: Flags  # the other rows are given whole
    scored: Flags  # the played rows, once a first order can have arrived
    budget: Allowance | None = None

    @property
    def model(self) -> Model:
        return self.setup.model

    @property
    def groups(self) -> Categories:
        return self.requests.situations.groups

    @property
    def is_stocking(self) -> bool:
        return self.model.line is not None and self.model.line.kind == "stocking"

    @cached_property
    def keeps(self) -> bool:
        """Whether any stock outlasts its period or takes time to come."""
        terms = self.requests.terms
        return self.is_stocking and bool(terms["lead_time"].any() or terms["shelf_life"].max() > 1)

    @cached_property
    def grain(self) -> float:
        """The step of a plain rule's orders: a unit, or a hundredth where goods go by weight."""
        return 0.01 if self.model.menu is None and (self.truth.worst % 1).any() else 1.0

    @cached_property
    def scored_rows(self) -> Selection:
        """A slice where that will do, so that a chain's columns aren't copied."""
        first = int(self.scored.argmax())
        return slice(first, None) if self.scored[first:].all() else self.scored

    @cached_property
    def scored_terms(self) -> dict[str, Floats]:
        return {name: rows_of(term, self.scored_rows) for name, term in self.requests.terms.items()}

    def __len__(self) -> int:
        return len(self.periods)

    def __getitem__(self, rows: Selection) -> Self:
        plain = {name: getattr(self, name)[rows] for name in _PLAIN_COLUMNS}
        plain["instants"] = None if self.instants is None else self.instants[rows]
        return replace(self, requests=self.requests[rows], truth=self.truth.of_rows(rows), **plain)

    def by_period(self) -> Iterator[tuple[int, slice, Selection | None]]:
        """Each period's number, its rows, and those of them that are played."""
        starts = np.flatnonzero(np.r_[True, self.periods[1:] != self.periods[:-1]])
        counts = np.add.reduceat(self.played, starts, dtype=np.int64).tolist()
        spans = pairwise([*starts.tolist(), len(self)])
        for period, count, (first, end) in zip(self.periods[starts], counts, spans, strict=True):
            rows = slice(first, end)
            some = rows if count == end - first else first + np.flatnonzero(self.played[rows])
            yield int(period), rows, some if count else None


def rows_by_value(values: Ints) -> Iterator[tuple[int, Ints]]:
    """Each distinct value, from the lowest, with the rows that have it."""
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=True)


def rows_of(column: Floats, rows: Selection) -> Floats:
    """A column that is one value, broadcast, stays so and takes no memory."""
    if column.strides == (0,) and not isinstance(rows, slice):
        return column[: np.count_nonzero(rows) if rows.dtype == np.bool_ else len(rows)]
    return column[rows]
