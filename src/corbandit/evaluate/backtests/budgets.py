"""Bidding within a budget: `auto` paces itself, and a plain rule bids until the money is gone."""

from collections import deque
from itertools import count

import numpy as np

from corbandit.arrays import Floats
from corbandit.evaluate.backtests.history import History
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations
from corbandit.policies.learner import Learner
from corbandit.policies.pacing import Account, Allowance, highest_within


class PacedBidder:
    """Results must come in the order of their bids. An auction that it can't afford gets 0."""

    ticket_size = 0

    def __init__(self, learner: Learner, budget: Allowance) -> None:
        self._learner, self._account = learner, Account(budget)
        self._numbers, self._pending = count(), deque[tuple[int, float, float]]()

    def teach(self, pulls: Pulls, tickets: Floats | None = None) -> None:
        self._learner.teach(pulls[pulls.arms > 0])
        for is_lost in pulls.outcomes.tolist():
            number, day, bid = self._pending.popleft()
            self._account.note(number, day, 0.0 if is_lost else bid)

    def allocate(self, requests: Requests, draws: int, rng: np.random.Generator) -> Allocations:
        account, bids = self._account, []
        found = self._learner.allocate(account.paced(requests, self._learner.belief), draws, rng)
        for row, day in enumerate(requests.situations.days.tolist()):
            offered = requests.menus[requests.menu_of[row]].offered
            assert offered is not None
            wanted = float(rng.choice(found.arms[row], p=found.shares[row]))
            bids.append(min(wanted, highest_within(offered, account.free(day)) or 0.0))
            self._pending.append((next(self._numbers), day, bids[-1]))
            account.count(day)
            account.note(*self._pending[-1], is_pending=True)
        return Allocations.of_draws(np.array(bids)[:, None])

    def tickets(self, arms: Floats) -> Floats:
        return np.empty((len(arms), 0))


def until_spent(history: History, budget: Allowance, bids: Floats) -> Floats:
    """The bids, with 0 in place of each that what is left doesn't cover."""
    placed, spent = bids.tolist(), dict[int, float]()
    columns = history.requests.situations.days.tolist(), history.truth.worst.tolist()
    for row, (day, rival) in enumerate(zip(*columns, strict=True)):
        period = budget.period_of(day)
        if spent.setdefault(period, 0.0) + placed[row] > budget.amount:
            placed[row] = 0.0
        spent[period] += placed[row] * (placed[row] > rival)
    return np.array(placed)


def best_fixed_bids(history: History, budget: Allowance) -> Floats:
    """The one bid for every auction that would have earned most within the budget."""
    values, rivals, menu = history.requests.terms["value"], history.truth.worst, history.model.menu
    assert menu is not None
    tries = (until_spent(history, budget, np.where(values > bid, bid, 0.0)) for bid in menu)
    return max(tries, key=lambda bids: float((values - bids) @ (bids > rivals)))
