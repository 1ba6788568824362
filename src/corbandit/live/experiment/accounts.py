"""What is left of an experiment's stock or budget, as its log says, whoever wrote to it."""

import math
import threading
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from corbandit.beliefs.belief import Belief
from corbandit.errors import ConflictError
from corbandit.live.experiment.state.session import Session
from corbandit.live.moments import Moment
from corbandit.model.lines.offers import BidLine, PriceLine
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.requests import Requests
from corbandit.policies.deciding import Decisions
from corbandit.policies.pacing import Account, Allowance, highest_within
from corbandit.store import events
from corbandit.store.events import Event


class Accounts:
    """One for the whole experiment, under None, and one for each item that has a stock.

    A process reads the log once, and then only what is new. Without a limit it reads nothing.
    """

    def __init__(self) -> None:
        self._lock, self._checked = threading.Lock(), (-1, False)
        self._start()

    def _start(self) -> None:
        self.by_group: dict[str | None, Account] = {}
        self._opened: dict[str | None, float] = {}  # the day on which each was counted
        self._closing: deque[tuple[int, Event]] = deque()  # decisions, and when their windows end
        self._read: tuple[int, int] = (0, 0)  # the latest event's seq and time

    def catch_up(self, session: Session) -> bool:
        """Whether anything is limited."""
        with self._lock:
            if self._checked[0] != session.summary.changed:
                self._checked = session.summary.changed, _has_limits(session)
            if not self._checked[1]:
                return False
            if 0 < self._read[0] <= session.summary.head and not session.log.has(*self._read):
                self._start()  # what was read has been rolled back
            for event in session.log.since(self._read[0] + 1):
                self._apply(session, event)
                self._read = event.seq, event.time
            while self._closing and self._closing[0][0] <= session.now:
                decision = self._closing.popleft()[1]
                if (account := self.of(decision.group)) and account.is_pending(decision.seq):
                    account.note(decision.seq, _day(decision), _use(session, decision))
            return True

    def of(self, group: str | None) -> Account | None:
        return self.by_group.get(group) or self.by_group.get(None)

    def left_on_shelf(self, session: Session, group: str | None) -> float | None:
        """A period that sells all of this has sold out."""
        is_limited = self._checked[1] and isinstance(session.offering.model.line, ShelfLine)
        return max(account.left(0), 0) if is_limited and (account := self.of(group)) else None

    def paced(self, session: Session, requests: Requests, belief: Belief | None) -> Requests:
        """The requests, on the terms that make each stock or budget last."""
        if not self.catch_up(session):
            return requests
        terms = {name: column.copy() for name, column in requests.terms.items()}
        stock = np.full((len(requests), 2), np.nan)
        with self._lock:
            for account, rows in self._by_account(requests.situations.groups.tolist()):
                own = account.paced(requests[np.array(rows)], belief)
                stock[rows] = np.nan if own.stock is None else own.stock
                for name, column in own.terms.items():
                    terms[name][rows] = column
        return replace(requests, terms=terms, stock=stock)

    def within_limits(
        self,
        session: Session,
        requests: Requests,
        shares: Sequence[Mapping[float, float]],
        made: Decisions,
    ) -> Decisions:
        """Under the store's lock: lower the bids that the budget can't cover, or refuse them all.

        `requests` and `shares` have an entry for each decision.
        """
        line = session.offering.model.line
        if isinstance(line, ShelfLine):  # its own customers see to that
            return made
        arms, chances = made.arms.copy(), made.probabilities.copy()
        days = requests.situations.days.tolist()
        groups = requests.situations.groups.tolist()
        for account, rows in self._by_account(groups):
            taken = defaultdict[int, float](float)
            for row in rows:
                period = account.limit.period_of(days[row])
                free = account.free(days[row]) - taken[period]
                if isinstance(line, PriceLine):
                    if free < 1:
                        raise ConflictError(_sold_out(account, requests.item_name(row), days[row]))
                    taken[period] += 1
                    continue
                offered = requests.menus[requests.menu_of[row]].offered
                assert offered is not None
                if (most := highest_within(offered, max(free, 0))) is None:
                    raise ConflictError(
                        f"the budget has {free:g} left beside the pending bids, which covers no "
                        "bid; report those, wait for its next period, or add a bid of 0"
                    )
                if arms[row] >= most:
                    arms[row] = most
                    chances[row] = min(sum(p for bid, p in shares[row].items() if bid >= most), 1)
                taken[period] += arms[row]
        return made._replace(arms=arms, probabilities=chances)

    def _by_account(self, groups: list[str | None]) -> Iterator[tuple[Account, list[int]]]:
        rows: dict[str | None, list[int]] = {}
        for row, group in enumerate(groups):
            rows.setdefault(group if group in self.by_group else None, []).append(row)
        return ((self.by_group[of], some) for of, some in rows.items() if of in self.by_group)

    def _apply(self, session: Session, event: Event) -> None:
        today = math.floor(Moment.at(event.time, session.offering.timezone).day)
        if event.seq == 1 and (limit := session.settings.limit):
            self.by_group[None], self._opened[None] = Account(limit), today
        elif event.kind in (events.CATALOGUE, events.ITEMS):
            self._count_items(session, event, today)
        elif event.subject is not None and (account := self.of(event.group)):
            day, window = _day(event), session.settings.window
            opened = self._opened[event.group if event.group in self.by_group else None]
            if event.seq == event.subject:
                account.count(day, event.size)
            if event.kind == events.DECISION:
                is_bid = isinstance(session.offering.model.line, BidLine)
                is_price = isinstance(session.offering.model.line, PriceLine)
                most = (session.arm_of(event) or 0.0) if is_bid else float(is_price)
                account.note(event.seq, day, most, is_pending=True)
                if window is not None:
                    self._closing.append((event.time + window, event))
            elif event.was_chosen or day >= opened:  # earlier sales were out of an earlier stock
                is_void = event.kind == events.VOID or event.results is None
                account.note(event.subject, day, 0.0 if is_void else _use(session, event))

    def _count_items(self, session: Session, event: Event, today: float) -> None:
        if not isinstance(session.offering.model.line, PriceLine | ShelfLine):
            return
        with event.being_read():
            gone = self.by_group.keys() - {None} if event.kind == events.CATALOGUE else set()
            for group, fields in ({of: {} for of in gone} | event.content).items():
                account, amount = self.by_group.get(group), fields.get("on_hand")
                if amount is None:
                    self.by_group.pop(group, None)
                    continue
                limit = Allowance(amount, _day_number(fields.get("last")))
                if account and account.limit.amount == amount:
                    account.limit = limit
                    continue
                self.by_group.setdefault(group, Account(limit)).restock(limit)
                self._opened[group] = today


def _day_number(text: str | None) -> float:
    return math.inf if text is None else (date.fromisoformat(text) - date(1970, 1, 1)).days


def _has_limits(session: Session) -> bool:
    offering = session.offering
    is_sold = isinstance(offering.model.line, PriceLine | ShelfLine)
    has_stock = is_sold and offering.items.have_stock
    return has_stock or session.settings.limit is not None


def _day(pull: Event) -> float:
    return Moment(pull.happened, pull.zone).day


def _use(session: Session, pull: Event) -> float:
    """The units that a pull sold, or the money that it spent."""
    results = session.results(pull)
    if isinstance(session.offering.model.line, BidLine):
        return float(sum(it.count * (it.arm or 0) for it in results if not it.outcome))
    return float(sum(it.count * it.outcome for it in results))


def _sold_out(account: Account, item: str, day: float) -> str:
    left, free = account.left(day), account.free(day)
    if left < 1:
        return f"{item} is sold out; if more has come in, set its on_hand among the items"
    return (
        f"{item} has {left:g} left, of which {free:g} aren't held for pending offers; ask for no "
        "more than that, or first report or void those offers"
    )
