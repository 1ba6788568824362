"""The learner of a policy that assumes one mix for every pull, as the papers' policies do."""

from array import array
from itertools import groupby
from typing import Any

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.belief import Setup
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations
from corbandit.policies.base import Policy
from corbandit.policies.driver import Driver
from corbandit.policies.registry import is_built_in
from corbandit.policies.table_learning import TableLearner, kernel_rng

_MOST_RERUNS = 32
_QUICK_STATES = 100  # past this a draw is slow, so fewer are made; the law holds on average


class SteadyLearner(TableLearner):
    """Such a policy has built the rewards into its state. So under other terms, or as results
    fade, another run of it learns the same outcomes at their new worth."""

    def __init__(self, policy: Policy, setup: Setup) -> None:
        super().__init__(policy, setup)
        self.driver = Driver(policy, self.table)
        self.ticket_size = self.driver.ticket_size
        self._reruns: dict[tuple[Any, ...], Driver] = {}
        self._takes_weights = policy.counts_suffice or is_built_in(policy)
        self._keeps_order = bool(self.table.line) and not (policy.counts_suffice or policy.proves)
        self._in_order = array("d")  # each result's cell, count and ticket, where that is kept

    def teach(self, pulls: Pulls, tickets: Floats | None = None) -> None:
        fits, cells = self._count(pulls)
        self._learn(cells, pulls.counts[fits], None if tickets is None else tickets[fits])

    def teach_cells(self, cells: Ints, count: int, tickets: Floats | None) -> None:
        """`teach` for one undated result whose `cells` are known, in a tenth of the time."""
        for cell in cells.tolist():
            self._counts[cell] += count
            self._learn(cells, np.array([float(count)]), tickets)

    def allocate(self, requests: Requests, draws: int, rng: np.random.Generator) -> Allocations:
        shares, luck = np.zeros((len(requests), len(self.values))), kernel_rng(rng)
        affordable = max(4, draws * _QUICK_STATES**2 // len(self.table.states) ** 2)
        for rows, available, terms in self.alike(requests):
            driver = self.driver_under(terms, requests.situations.days[rows[0]])
            if draws == 1:
                shares[rows, driver.choose(available, luck, len(rows))[0]] = 1
            else:
                shares[rows] = driver.allocation(available, luck, min(draws, affordable))
        return Allocations(np.broadcast_to(self.values, shares.shape), shares)

    def driver_under(self, terms: dict[str, float], day: float = np.nan) -> Driver:
        fades = self.setup.half_life is not None
        if not (terms or fades):
            return self.driver
        key = (day if fades else None, *terms.items())
        if key not in self._reruns:
            if len(self._reruns) >= _MOST_RERUNS:
                del self._reruns[next(iter(self._reruns))]
            driver = Driver(self.policy, self.table.with_terms(terms) if terms else self.table)
            if self._keeps_order:
                rows = np.array(self._in_order).reshape(-1, 2 + self.ticket_size)
                self._drive(driver, rows[:, 0].astype(np.int64), rows[:, 1].copy(), rows[:, 2:])
            else:
                driver.learn_counts(self.counts(day))
            self._reruns[key] = driver
        return self._reruns[key]

    def tickets(self, arms: Floats) -> Floats:
        tickets = [self.driver.ticket(arm) for arm in self.positions(arms).tolist()]
        return np.array(tickets).reshape(len(arms), self.ticket_size)

    def answer(self) -> float | None:
        arm = self.driver.answer()
        return None if arm is None else float(self.values[arm])

    def state(self) -> Any:
        """Nothing tells us when a user's own policy is edited, so only counts are kept for it."""
        if not self._takes_weights:
            return None
        arrays = self.driver.learnt_arrays() if is_built_in(self.policy) else None
        return self._counts, self._counted_at, self._in_order.tobytes(), arrays

    def resume(self, state: Any) -> None:
        self._counts[:], self._counted_at, in_order, arrays = state
        self._in_order.frombytes(in_order)
        if arrays is None:
            self.driver.learn_counts(self._counts)
        else:
            self.driver.restore(arrays)

    def _learn(self, cells: Ints, counts: Floats, tickets: Floats | None) -> None:
        if self.setup.half_life is None:
            self._drive(self.driver, cells, counts, tickets)
        if self._keeps_order:
            if tickets is None:
                tickets = np.full((len(cells), self.ticket_size), np.nan)
            self._in_order.frombytes(np.column_stack([cells, counts, tickets]).tobytes())
            for driver in self._reruns.values():
                self._drive(driver, cells, counts, tickets)
        elif self._reruns:
            self._reruns = {}

    def _drive(self, driver: Driver, cells: Ints, counts: Floats, tickets: Floats | None) -> None:
        if not self._takes_weights:
            rows = np.repeat(np.arange(len(cells)), counts.astype(np.int64))
            cells, counts = cells[rows], np.ones(len(rows))
            tickets = None if tickets is None else tickets[rows]
        if tickets is None or not self.ticket_size:
            driver.learn(cells, None, counts)
            return
        start = 0
        for has_none, run in groupby(np.isnan(tickets[:, 0]).tolist()):
            alike = slice(start, start := start + len(list(run)))
            driver.learn(cells[alike], None if has_none else tickets[alike].copy(), counts[alike])
