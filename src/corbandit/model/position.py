"""What is on the shelf and on its way, and what a period does to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.errors import DataError
from corbandit.model.items import Items
from corbandit.model.situations import Categories, Selection

Terms = Mapping[str, Floats]  # a stocking model's, with an entry for each row


class Turnover(NamedTuple):
    """What became of each row's stock in one period."""

    stocked: Floats  # on sale, with the period's delivery
    sold: Floats
    lost: Floats  # demand that wasn't met
    expired: Floats
    carried: Floats  # into the next period

    def profit(self, terms: Terms) -> Floats:
        """A unit's cost is counted when it leaves, so stock that is still good is no loss."""
        return (terms["price"] - terms["cost"]) * self.sold - self._upkeep(terms)

    def shortfall(self, terms: Terms) -> Floats:
        """The margin on lost sales, plus holding, plus the cost of what expired."""
        return (terms["price"] - terms["cost"]) * self.lost + self._upkeep(terms)

    def _upkeep(self, terms: Terms) -> Floats:
        return terms["holding"] * self.carried + (terms["cost"] - terms["salvage"]) * self.expired


@dataclass(frozen=True, slots=True, eq=False)
class Position:
    """Each row's stock at the start of a period, before that period's delivery."""

    on_hand: Floats  # rows x ages: what came a period ago, two periods ago and so on
    due: Floats  # rows x periods: what comes for this period, for the next and so on

    @classmethod
    def of(cls, items: Items, groups: Categories, terms: Terms) -> Self:
        """As the items state it. A group that has none has nothing."""
        on_hand, ages = items.column("on_hand", groups, 0.0), items.column("age", groups, 1.0)
        ages = np.where(np.isinf(terms["shelf_life"]), 1, np.minimum(ages, terms["shelf_life"]))
        by_age = np.zeros((len(groups), int(ages.max(initial=1))))
        by_age[np.arange(len(groups)), ages.astype(np.int64) - 1] = on_hand
        position = cls(by_age, items.due(groups))
        position._check_due(groups, terms["lead_time"])
        return position

    def __getitem__(self, rows: Selection) -> Self:
        return type(self)(self.on_hand[rows], self.due[rows])

    @property
    def total(self) -> Floats:
        """All that is on hand or due."""
        return np.asarray(self.on_hand.sum(axis=1) + self.due.sum(axis=1))

    @property
    def on_sale(self) -> Floats:
        """In this period, apart from an order that is placed in it."""
        return np.asarray(self.on_hand.sum(axis=1) + self.due[:, :1].sum(axis=1))

    def with_orders(self, orders: Floats, waits: Floats | Ints) -> Self:
        """With deliveries that come so many periods from now."""
        due = _widened(self.due, int(waits.max(initial=0)) + 1)
        due[np.arange(len(due)), waits.astype(np.int64)] += orders
        return type(self)(self.on_hand, due)

    def after(self, orders: Floats, demand: Floats, terms: Terms) -> tuple[Self, Turnover]:
        """Place the orders, take the delivery, sell the oldest first, and clear what is too old."""
        due, life = self.with_orders(orders, terms["lead_time"]).due, terms["shelf_life"]
        shelf = np.hstack([due[:, :1], self.on_hand])
        older = np.cumsum(shelf[:, ::-1], axis=1)[:, ::-1]  # this age and all above it
        left = np.clip(older - demand[:, None], 0, shelf).round(9)
        stocked = older[:, 0].round(9)

        is_spent = np.arange(1, left.shape[1] + 1) >= life[:, None]
        expired = (left * is_spent).sum(axis=1)
        left[is_spent] = 0
        carried = left.sum(axis=1)
        ageless = np.isinf(life)  # its ages needn't be told apart
        left[ageless], left[ageless, 0] = 0, carried[ageless]
        width = np.flatnonzero(left.any(axis=0)).max(initial=0) + 1

        sold = np.minimum(demand, stocked)
        turnover = Turnover(stocked, sold, demand - sold, expired, carried)
        return type(self)(left[:, :width], due[:, 1:]), turnover

    def schedule(self, life: Floats, periods: int) -> tuple[Floats, Floats]:
        """Running totals, rows x periods: what has come by each, and what is too old after it."""
        ages, rows = self.on_hand.shape[1], np.arange(len(life))[:, None]
        batches = np.hstack([self.on_hand[:, ::-1], _widened(self.due, periods)[:, :periods]])
        totals = np.hstack([np.zeros((len(life), 1)), batches.cumsum(axis=1)])
        newest_spent = np.maximum(ages + np.arange(periods) + 2 - life[:, None], 0)
        return totals[:, ages + 1 :], totals[rows, newest_spent.astype(np.int64)]

    def _check_due(self, groups: Categories, lead_times: Floats) -> None:
        is_late = (self.due > 0) & (np.arange(self.due.shape[1]) >= lead_times[:, None])
        for row, period in np.argwhere(is_late)[:1].tolist():
            raise DataError(
                f"{groups.names[groups.codes[row]]!r} has due_{period + 1}, which is beyond its "
                f"lead time of {lead_times[row]:g}: an order placed now would come no later. Raise "
                "its lead_time, or count that delivery under on_hand or an earlier period"
            )


def _widened(table: Floats, width: int) -> Floats:
    """A copy that has at least so many columns."""
    wider = np.zeros((len(table), max(width, table.shape[1])))
    wider[:, : table.shape[1]] = table
    return wider
