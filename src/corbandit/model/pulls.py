"""The one table of facts. A file, a frame, a batch, a backtest and the log all become this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.model.items import Items
from corbandit.model.situations import Categories, Selection, Situations, joined_columns

_PLAIN_COLUMNS = ("arms", "outcomes", "sold_out", "counts", "chosen")


@dataclass(frozen=True, slots=True, eq=False)
class Pulls:
    """What was done and what it showed, with an entry for each row. No model is needed to read it.

    On a line, an arm is its price, bid or quantity, whether or not a model lists it; a day's
    demand that was seen whole needs none, and has NaN. In a table, an arm is its position.

    An outcome is the units sold, for a stock or a shelf price. For an offer it is 1 if the hidden
    value reached the offer (a sale, or a lost auction), and 0 if not. In a table it is the
    outcome's position within the arm.
    """

    situations: Situations
    arms: Floats
    outcomes: Floats
    sold_out: Flags  # the demand was at least the outcome; elsewhere it was exactly that
    counts: Floats  # how many such pulls the row stands for
    chosen: Flags  # the policy drew the arm, so it can't have followed something unrecorded
    terms: Mapping[str, Floats] = field(default_factory=dict)  # NaN where a row gives none

    @classmethod
    def of(
        cls,
        situations: Situations,
        arms: Any,
        outcomes: Any,
        *,
        sold_out: Any = False,
        counts: Any = 1.0,
        chosen: Any = False,
        terms: Mapping[str, Floats] | None = None,
    ) -> Self:
        """Each column may be one value that all rows share."""
        rows = len(situations)
        return cls(
            situations,
            np.full(rows, arms, np.float64),
            np.full(rows, outcomes, np.float64),
            np.full(rows, sold_out, np.bool_),
            np.full(rows, counts, np.float64),
            np.full(rows, chosen, np.bool_),
            terms or {},
        )

    @classmethod
    def joined(cls, parts: Sequence["Pulls"]) -> "Pulls":
        if len(parts) <= 1:
            return parts[0] if parts else cls.of(Situations.nowhere(0), 0, 0)
        plain = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _PLAIN_COLUMNS}
        terms = joined_columns([part.terms for part in parts], [len(part) for part in parts])
        return cls(Situations.joined([part.situations for part in parts]), **plain, terms=terms)

    def __len__(self) -> int:
        return len(self.arms)

    def __getitem__(self, rows: Selection) -> Self:
        plain = {name: getattr(self, name)[rows] for name in _PLAIN_COLUMNS}
        terms = {name: column[rows] for name, column in self.terms.items()}
        return replace(self, situations=self.situations[rows], **plain, terms=terms)

    def latest_terms(self, groups: Categories, items: Items) -> dict[str, Floats]:
        """What each group's latest row gave, or NaN if none did or its item has that term."""
        own, asked = np.split(
            Categories.joined([self.situations.groups, groups]).codes, [len(self)]
        )
        found = {}
        for name, column in self.terms.items():
            order = np.argsort(self.situations.days, kind="stable")
            order = order[~np.isnan(column[order])]
            latest = np.full(max(own.max(initial=0), asked.max(initial=0)) + 2, np.nan)
            latest[own[order]] = column[order]
            found[name] = np.where(np.isnan(items.column(name, groups)), latest[asked], np.nan)
        return found

    def by_day(self) -> Iterator[tuple[float, "Pulls"]]:
        """Each local day and its rows, earliest first. Undated rows come before all, at -inf."""
        days = np.floor(self.situations.days)
        days[np.isnan(days)] = -np.inf
        if len(days) and (days == days[0]).all():
            yield float(days[0]), self
            return
        order = np.argsort(days, kind="stable")
        distinct, starts = np.unique(days[order], return_index=True)
        for day, rows in zip(distinct.tolist(), np.split(order, starts[1:]), strict=False):
            yield day, self[rows]
