"""A policy in real use. `Bandit` keeps a learner in memory, and `Experiment` feeds one from a log.

Each home holds facts. The learner holds only what follows from them, so it can always be made
again: after an upgrade, under other terms, or when a result is corrected.
"""

import copy
from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.varying import VaryingBelief
from corbandit.errors import OptionError
from corbandit.live import snapshot
from corbandit.live.requests import takes_weights
from corbandit.model.features import Features, Lesson
from corbandit.model.line import Line
from corbandit.model.model import Model
from corbandit.numerics.rng import Rng
from corbandit.policies.base import Policy, Request, RequestPolicy
from corbandit.policies.binding import NOT_AVAILABLE
from corbandit.policies.driver import Driver
from corbandit.policies.registry import is_built_in

_BATCH = 4096  # results taught at a time


class Result(NamedTuple):
    """A lesson, and the ticket that the policy wrote if it chose the pull."""

    lesson: Lesson
    ticket: Floats | None = None


class Facts(Protocol):
    """All that a home knows, in the two forms that policies learn from."""

    def cell_counts(self) -> Floats: ...

    def in_order(self) -> Iterable[Result]: ...


class Learner:
    """One policy's state on one model. It speaks in indices, and isn't safe across threads."""

    def __init__(self, model: Model, policy: Policy, features: Features) -> None:
        self.model, self.policy, self.features = model, policy, features
        self._driver: Driver | None = None
        if isinstance(policy, RequestPolicy):
            self._requested = copy.deepcopy(policy)
            policy.check_model(model)
            self.state, self.ticket_size = self._requested.start(model, features), 0
        else:
            self._driver = Driver(policy, model)
            self.state, self.ticket_size = self._driver.state, self._driver.ticket_size
            self._first_cell: list[int] = model.feedback.first_cell.tolist()
            self._takes_weights = takes_weights(policy)

    @property
    def belief(self) -> VaryingBelief | None:
        return self.state if isinstance(self.state, VaryingBelief) else None

    def relearn(self, facts: Facts) -> "Learner":
        """Teach a fresh learner everything."""
        if self._driver is not None and self.policy.counts_suffice:
            self._driver.learn_counts(facts.cell_counts())
            return self
        results = iter(facts.in_order())
        while batch := list(islice(results, _BATCH)):
            self.teach(batch)
        return self

    def paying(self, line: Line, facts: Facts) -> "Learner":
        """A learner that can choose under other terms, and has forgotten nothing.

        A policy that takes the request is told the payoff with each choice. Any other has built
        the rewards into its state, so it learns the same outcomes again at their new worth.
        """
        if self._driver is None or (self.model.line and self.model.line.terms == line.terms):
            return self
        return Learner(self.model.with_terms(line.terms), self.policy, self.features).relearn(facts)

    def teach(self, results: Sequence[Result]) -> None:
        if self._driver is None:
            for lesson, _ in results:
                if lesson.counts:
                    self._requested.learn(self.state, lesson)
        elif not self.ticket_size:
            self._teach_cells(self._driver, results, None)
        else:
            for has_ticket, run in groupby(results, self._has_ticket):
                alike = list(run)
                tickets = np.array([result.ticket for result in alike]) if has_ticket else None
                self._teach_cells(self._driver, alike, tickets)

    def choose(self, request: Request, rng: Rng, count: int) -> tuple[Ints, Floats]:
        """`count` arms chosen from the present state, and a row of ticket for each."""
        if self._driver is not None:
            return self._driver.choose(request.available, rng, count)
        arms = [self._requested.choose(self.state, request, rng) for _ in range(count)]
        for arm in arms:
            if arm not in range(len(request.available)) or not request.available[arm]:
                raise OptionError(NOT_AVAILABLE)
        return np.array(arms, dtype=np.int64), np.empty((count, 0))

    def allocation(self, request: Request, rng: Rng, draws: int) -> Floats:
        """Each arm's probability of being chosen. Asking changes no later choice."""
        if self._driver is not None:
            with snapshot.undoing_changes(self.state):
                return self._driver.allocation(request.available, rng, draws)
        shares: Floats | None = self._requested.shares(self.state, request, rng)
        if shares is not None:
            return shares
        arms, _ = self.choose(request, rng, draws)
        return np.bincount(arms, minlength=len(request.available)) / draws

    def ticket(self, arm: int) -> Floats:
        """The ticket for an arm that was sampled from `allocation`."""
        return np.empty(0) if self._driver is None else self._driver.ticket(arm)

    def answer(self) -> int | None:
        """The arm that an identifying policy has settled on."""
        return None if self._driver is None else self._driver.answer()

    @property
    def can_be_saved(self) -> bool:
        """Nothing tells us when a user's own policy is edited, so it always learns again."""
        return is_built_in(self.policy)

    def dump(self, group: str | None = None) -> dict[str, Any]:
        """A group's part of the state or, for None, the rest of it, ready for JSON."""
        if self.belief is None:
            return snapshot.dump_state(self.state)
        return snapshot.dump_part(self.belief.dump(group))

    def load(self, group: str | None, dumped: Any) -> None:
        """Take back what `dump` gave, or raise `SnapshotError`."""
        if self.belief is None:
            snapshot.load_state(self.state, dumped)
        else:
            self.belief.load(group, snapshot.load_part(dumped))

    def _has_ticket(self, result: Result) -> bool:
        """A ticket in another policy's layout can't be read."""
        return result.ticket is not None and len(result.ticket) == self.ticket_size

    def _teach_cells(self, driver: Driver, results: Sequence[Result], tickets: Any) -> None:
        cells, weights = [], []
        for (arm, counts, _), _ in results:
            for outcome, count in counts:
                cells.append(self._first_cell[arm] + outcome)
                weights.append(count)
        if self._takes_weights:
            driver.learn(np.array(cells, np.int64), tickets, np.array(weights, np.float64))
        else:
            driver.learn(np.repeat(np.array(cells, dtype=np.int64), weights), tickets)
