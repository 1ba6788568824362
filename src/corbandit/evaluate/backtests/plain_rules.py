"""Rules that people use instead, played side by side with many settings to find the best."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.evaluate.backtests.history import History
from corbandit.evaluate.backtests.limits import within_limits
from corbandit.evaluate.backtests.records import paid
from corbandit.evaluate.backtests.shelves import Shelves
from corbandit.model.position import Turnover
from corbandit.model.requests import Requests
from corbandit.model.situations import Selection


class PlainRule(ABC):
    """It sees its own sales. Arrays are settings x rows."""

    name: ClassVar[str]

    def __init__(self, history: History, settings: Sequence[Any]) -> None:
        self.history, self.settings = history, settings

    @staticmethod
    @abstractmethod
    def tried(history: History) -> Sequence[Any]:
        """The settings to choose among."""

    @abstractmethod
    def wanted(self, rows: Selection, requests: Requests) -> Floats:
        """What should be on hand or due, once this period's order is placed."""

    @abstractmethod
    def learn(self, rows: slice, sales: Floats, sold_out: Any) -> None: ...

    @abstractmethod
    def describe(self) -> str:
        """The first setting, in words."""

    def series(self, rows: Selection) -> Ints:
        """A number for each row's group, from 0 to the count of their names."""
        return self.history.groups.codes[rows] + 1


def best_in_hindsight(
    kind: type[PlainRule], history: History, delay: int, advance: Callable[[int], None]
) -> tuple[Floats, str]:
    """Each row's order under the setting that earns most, which nobody could have known."""
    settings = kind.tried(history)
    totals = np.zeros(len(settings))
    for rows, _, profits in _played(kind(history, settings), delay, advance):
        totals += profits @ history.scored[rows]
    best, orders = kind(history, [settings[int(totals.argmax())]]), np.full(len(history), np.nan)
    for rows, placed, _ in _played(best, delay, lambda _: None):
        orders[rows] = placed[0]
    return orders, f"{kind.name} is the best of {len(settings)} in hindsight: {best.describe()}"


def _played(
    rule: PlainRule, delay: int, advance: Callable[[int], None]
) -> Iterator[tuple[Selection, Floats, Floats]]:
    """Each period's played rows, with their orders and profits."""
    history, copies, truth = rule.history, len(rule.settings), rule.history.truth
    shelves = Shelves(history, copies) if history.keeps else None
    on_the_way: deque[tuple[int, slice, Floats]] = deque()
    for period, rows, played in history.by_period():
        while on_the_way and on_the_way[0][0] + delay < period:
            _, past, stocked = on_the_way.popleft()
            demand, is_censored = truth.worst[past], truth.worst[past] != truth.best[past]
            rule.learn(past, np.minimum(stocked, demand), (demand >= stocked) | is_censored)
        stocked = np.full((copies, rows.stop - rows.start), np.inf)
        if played is not None:
            requests, demand = history.requests[played], truth.worst[played]
            wanted = rule.wanted(played, requests)
            if shelves is None:
                on_sale = orders = within_limits(history, played, wanted)
                profits = paid(history.model, orders, demand, requests.terms)
            else:
                stock = shelves.position(period, requests).total.reshape(copies, -1)
                orders = within_limits(history, played, np.maximum(wanted - stock, 0), stock)
                flat = shelves.serve(period, requests, orders.ravel(), demand)
                turnover = Turnover(*(column.reshape(copies, -1) for column in flat))
                on_sale, profits = turnover.stocked, turnover.profit(requests.terms)
            stocked[:, history.played[rows]] = on_sale
            yield played, orders, profits
        on_the_way.append((period, rows, stocked))
        advance(rows.stop - rows.start)


def marked_up(sales: Floats, sold_out: Any, markup: Any) -> Floats:
    """A guess at the demand: more than the sales where they sold out, by one unit at least."""
    return np.where(sold_out, np.maximum(sales * (1 + markup), sales + 1), sales)
