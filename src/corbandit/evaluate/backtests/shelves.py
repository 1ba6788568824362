"""One method's own stock of every item, carried through a history."""

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.evaluate.backtests.history import History
from corbandit.model.position import Position, Turnover
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories


class Shelves:
    """An item starts with what its row of items says, in the first period in which it is played.

    Stock ages and deliveries come on closed days too, and what that costs is charged to the item's
    next row. With `copies`, that many methods are carried at once, and each array has the first
    method's rows, then the second's and so on.
    """

    def __init__(self, history: History, copies: int = 1) -> None:
        groups, played = history.groups, np.flatnonzero(history.played)
        codes, firsts = np.unique(groups.codes[played], return_index=True)
        first = history.requests[played[firsts]]
        self._count, self._copies = len(codes), copies
        self._place_of = np.zeros(len(groups.names) + 1, dtype=np.int64)
        self._place_of[codes] = np.arange(len(codes))
        self._terms = {name: np.tile(column, copies) for name, column in first.terms.items()}
        self._opens = np.tile(history.periods[played[firsts]], copies)
        listed = Categories(np.tile(codes, copies), groups.names)
        self._opening = Position.of(history.setup.items, listed, self._terms)
        self._position = Position(*np.zeros((2, len(listed), 1)))
        self._period = int(self._opens.min()) - 1
        self._is_served = True
        self._uncharged = np.zeros((2, len(listed)))  # expired, and carried

    def position(self, period: int, requests: Requests) -> Position:
        """What the requests' items have as a period begins."""
        self._reach(period)
        return self._position[self._places(requests)]

    def serve(self, period: int, requests: Requests, orders: Floats, demand: Floats) -> Turnover:
        self._reach(period)
        places = self._places(requests)
        for name in ("lead_time", "shelf_life"):
            self._terms[name][places] = np.tile(requests.terms[name], self._copies)
        flows = np.zeros((2, len(self._opens)))
        flows[:, places] = orders, np.tile(demand, self._copies)
        stocked, sold, lost, *_ = self._pass(*flows)
        expired, carried = self._uncharged[:, places]
        self._uncharged[:, places] = 0
        return Turnover(stocked[places], sold[places], lost[places], expired, carried)

    def _reach(self, period: int) -> None:
        while self._period < period:
            if not self._is_served:
                self._pass(*np.zeros((2, len(self._opens))))
            self._period, self._is_served = self._period + 1, False
            if (is_new := self._opens == self._period).any():
                now, opening = self._position, self._opening
                on_hand = _added(now.on_hand, opening.on_hand * is_new[:, None])
                self._position = Position(on_hand, _added(now.due, opening.due * is_new[:, None]))

    def _pass(self, orders: Floats, demand: Floats) -> Turnover:
        self._position, turnover = self._position.after(orders, demand, self._terms)
        self._uncharged += turnover.expired, turnover.carried
        self._is_served = True
        return turnover

    def _places(self, requests: Requests) -> Ints:
        places = self._place_of[requests.situations.groups.codes]
        return np.ravel(places + self._count * np.arange(self._copies)[:, None])


def _added(left: Floats, right: Floats) -> Floats:
    total = np.zeros((len(left), max(left.shape[1], right.shape[1])))
    total[:, : left.shape[1]] = left
    total[:, : right.shape[1]] += right
    return total
