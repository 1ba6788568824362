"""Making a stock last until its deadline, or a budget to the end of its period.

Each unit gets a shadow price, which is added to what a sale costs or a win spends. It is the lowest
at which offers like the recent ones, made to the customers still to come, would fit what is left.
It is solved again as they come, so errors in the traffic or the curve are made up for.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Belief
from corbandit.beliefs.offers.belief import OfferBelief
from corbandit.errors import OptionError
from corbandit.model.lines.line import Line
from corbandit.model.lines.offers import BidLine, PriceLine
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.requests import Requests
from corbandit.model.times import DAY, duration_micros, to_micros
from corbandit.options import NonNegative, checked
from corbandit.phrasing import argument
from corbandit.policies.shadow_prices import shadow_price

_SAMPLE = 48  # recent requests, which stand for those to come
_STALE = 0.02  # the share of the pulls, gone or to come, after which the price is solved again
_STRAGGLERS = 0.05  # the share of a usual day's customers who may always be yet to come
_MONDAY = 4  # the first, in days since 1970
_DEAREST = 1e9


class Allowance(NamedTuple):
    """Units to sell, or money to spend."""

    amount: float
    last: float = math.inf  # the last day
    per: int | None = None  # days, after which it starts afresh; weeks start on Mondays
    pulls: int | None = None  # how many there will be, if that is known and the days aren't

    def period_of(self, day: float) -> int:
        return int((day - _MONDAY) // self.per) if self.per else 0

    def last_day(self, day: float) -> float:
        return _MONDAY + (self.period_of(day) + 1) * self.per - 1 if self.per else self.last


def checked_allowance(
    line: Line | None, stock: Any = None, until: Any = None, budget: Any = None, per: Any = None
) -> Allowance | None:
    """From a user's options. A budget may have neither end, if its caller knows of one."""
    if stock is None and budget is None:
        if until is not None or per is not None:
            raise OptionError("until and per say how long a stock or a budget must last; give one")
        return None
    if budget is not None and not isinstance(line, BidLine):
        raise OptionError(f"a budget is for bidding; for goods, give a {argument('stock')}")
    if stock is not None and not isinstance(line, PriceLine | ShelfLine):
        raise OptionError("stock is for pricing; leave it out")
    if (stock is not None and (until is None or per is not None)) or None not in (until, per):
        raise OptionError(
            f"give a stock its last day, as {argument('until', '2025-03-31')}, and a budget "
            f"either that or its period, as {argument('per', '1d')}"
        )
    name, amount = ("budget", budget) if stock is None else ("stock", stock)
    days, rest = (None, 0) if per is None else divmod(duration_micros("per", per), DAY)
    if rest:
        raise OptionError(f"per should be a whole number of days, such as '7d', not {per!r}")
    last = math.inf if until is None else to_micros(until) // DAY
    return Allowance(checked(name, amount, NonNegative), last, days)


@dataclass
class Account:
    """What has been used of one limit, by period. A pending pull holds all that it might use."""

    limit: Allowance
    used: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    held: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    _pulls: dict[Hashable, tuple[int, float, bool]] = field(default_factory=dict)
    _traffic: Counter[int] = field(default_factory=Counter)  # by day
    _openings: dict[int, float] = field(default_factory=dict)  # each day's earliest time
    _recent: deque[Requests] = field(default_factory=lambda: deque(maxlen=_SAMPLE))
    _solved: tuple[object, int, float] = (None, 0, 0.0)  # for a day, until a count of pulls

    def count(self, time: float, pulls: int = 1) -> None:
        day = 0 if self.limit.pulls else math.floor(time)
        self._traffic[day] += pulls
        self._openings[day] = min(self._openings.get(day, time), time)

    def note(self, pull: Hashable, day: float, amount: float, is_pending: bool = False) -> None:
        """Say what a pull uses, in place of whatever was said of it before."""
        if pull in self._pulls:
            self._add(*self._pulls.pop(pull), sign=-1)
        if amount:
            self._pulls[pull] = self.limit.period_of(day), amount, is_pending
            self._add(*self._pulls[pull], sign=1)

    def is_pending(self, pull: Hashable) -> bool:
        return pull in self._pulls and self._pulls[pull][2]

    def restock(self, limit: Allowance) -> None:
        """Start again from a new count. Pending pulls may still draw on it."""
        self.limit, self._solved = limit, (None, 0, 0.0)
        self._pulls = {pull: entry for pull, entry in self._pulls.items() if entry[2]}
        self.used.clear()

    def left(self, day: float) -> float:
        return round(self.limit.amount - self.used[self.limit.period_of(day)], 9)

    def free(self, day: float) -> float:
        """What is left even if every pending pull succeeds."""
        return round(self.left(day) - self.held[self.limit.period_of(day)], 9)

    def paced(self, requests: Requests, belief: Belief | None) -> Requests:
        """The requests, on the terms that a choice should be made by."""
        time = float(requests.situations.days[0])
        if not isinstance(belief, OfferBelief):  # a shelf's own rule knows the days to come
            stock = [max(self.left(time), 0), self.limit.last]
            return replace(requests, stock=np.tile(stock, (len(requests), 1)))
        rows = range(0, len(requests), len(requests) // _SAMPLE + 1)
        self._recent.extend(requests[row : row + 1] for row in rows)
        price = self._shadow_price(time, len(requests), belief)
        if belief.line.success:
            return replace(requests, terms={"cost": requests.terms["cost"] + price})
        return replace(requests, terms={"value": requests.terms["value"] / (1 + price)})

    def _add(self, period: int, amount: float, is_pending: bool, sign: int) -> None:
        (self.held if is_pending else self.used)[period] += sign * amount

    def _shadow_price(self, time: float, asked: int, belief: OfferBelief) -> float:
        day, gone = None if self.limit.pulls else math.floor(time), self._traffic.total()
        if day != self._solved[0] or gone >= self._solved[1]:
            to_come = max(self._to_come(time, asked), asked)
            share = (self.left(time) + self.free(time)) / 2 / to_come
            price = _price_for(belief, list(self._recent), share)
            self._solved = day, gone + math.ceil(_STALE * min(gone + 1, to_come)), price
        return self._solved[2]

    def _to_come(self, time: float, asked: int) -> float:
        """How many pulls to expect before the limit ends, going by the past week."""
        if self.limit.pulls:
            return self.limit.pulls - self._traffic.total()
        day, last = math.floor(time), self.limit.last_day(time)
        if not day <= last < math.inf:
            return 1.0
        today, week = self._traffic[day], [self._traffic[of] for of in range(day - 7, day)]
        if week := list(dropwhile(lambda count: not count, week)):
            usual = sum(week) / len(week)
            rest = max(usual - today, _STRAGGLERS * usual * (day + 1 - time), asked)
        else:  # on a first day, the clock is all there is to go by
            elapsed = time - self._openings.get(day, time)
            rest = max(today * (day + 1 - time) / elapsed if elapsed > 0 else today, asked)
            usual = today + rest
        return rest + usual * (last - day)


def highest_within(offered: Floats, most: float) -> float | None:
    """The highest of some ascending bids that can be paid for."""
    place = int(np.searchsorted(offered, most, side="right"))
    return float(offered[place - 1]) if place else None


def _price_for(belief: OfferBelief, sample: list[Requests], share: float) -> float:
    """The lowest shadow price at which the average request uses no more than its share."""
    line, lists = belief.line, belief.lists
    offers = [request.menus[request.menu_of[0]].offered for request in sample]
    widest = max(len(each) for each in offers if each is not None)
    gains, uses = np.zeros((2, len(sample), widest))
    for row, (request, offered) in enumerate(zip(sample, offers, strict=True)):
        assert offered is not None
        offered, which = np.resize(offered, widest), int(lists.of(request.situations.groups)[0])
        odds = np.minimum.accumulate(belief.curves(request.situations, which).mean[0])
        chances = expit(odds @ lists.knot_shares(which, offered))
        gains[row] = chances * line.margins_at(offered, request.terms)
        uses[row] = chances if line.success else chances * offered

    def use_at(price: float) -> float:
        return float(uses[np.arange(len(uses)), (gains - price * uses).argmax(axis=1)].mean())

    return min(shadow_price(use_at, share), _DEAREST)
