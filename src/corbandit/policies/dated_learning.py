"""`auto`'s learner: a belief that meets each result at its own date, and a rule that reads it."""

import copy
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Belief, Setup
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations
from corbandit.policies.learner import Learner

Rule: TypeAlias = Callable[[Any, Requests, int, np.random.Generator], Allocations]

LONGEST_DELAY = 30  # days; results that are later than this are a backfill, and no habit
_MOST_BATCHES = 64  # that one day's results are kept in, since each has an overhead
_DRAWS = 200


class BeliefLearner(Learner):
    """It learns only when asked. A late result makes it go back, to a copy if it has one.

    The copy trails the latest day by twice as long as results have been late, so where none are it
    costs nothing.
    """

    def __init__(self, setup: Setup, start: Callable[[Setup], Belief], rule: Rule) -> None:
        super().__init__(setup)
        self._start, self._rule = start, rule
        self._learnt: dict[float, list[Pulls]] = {}  # by day
        self._waiting: list[Pulls] = []
        self._belief, self._latest = start(setup), -math.inf
        self._trailing: Belief | None = None
        self._trailing_until = -math.inf  # it knows the days before this one
        self._delay = 0.0  # the most days by which a result has been late

    def teach(self, pulls: Pulls, tickets: Floats | None = None) -> None:
        if len(pulls):
            self._waiting.append(pulls)

    def allocate(self, requests: Requests, draws: int, rng: np.random.Generator) -> Allocations:
        return self._rule(self.belief, requests, draws, rng)

    def best(self, requests: Requests, rng: np.random.Generator) -> Floats:
        best = np.empty(len(requests))
        for row, outlook in enumerate(self.belief.outlooks(requests, _DRAWS, rng)):
            menu, means = requests.menus[requests.menu_of[row]], outlook.means.mean(axis=0)
            if menu.offered is not None:
                means = np.where(np.isin(outlook.arms, menu.offered), means, -np.inf)
            best[row] = np.clip(outlook.arms[means.argmax()], menu.lowest, menu.highest)
        return best

    def state(self) -> Any:
        """It holds only the results since the copy, so whoever resumes can't go back past that."""
        belief, origin, horizon, recent = self.belief, self.belief, self._latest, {}
        if self._delay:
            origin = self._trail(self._latest - 2 * self._delay)
            horizon = max(self._trailing_until, self.horizon)
            recent = {day: [Pulls.joined(of)] for day, of in self._learnt.items() if day >= horizon}
        return belief, self._latest, self._delay, origin, horizon, recent

    def resume(self, state: Any) -> None:
        belief, self._latest, self._delay, origin, self.horizon, self._learnt = state
        self._start = lambda _: self._copy(origin)
        self._belief = self._copy(belief) if belief is origin else belief

    @property
    def belief(self) -> Belief:
        if self._waiting:
            self._catch_up()
        return self._belief

    def _catch_up(self) -> None:
        waiting, self._waiting = Pulls.joined(self._waiting), []
        news = list(waiting.by_day())
        for day, pulls in news:
            _append(self._learnt.setdefault(day, []), pulls)
        earliest = news[0][0]
        assert earliest >= self.horizon, "a resumed learner was taught a day that it had passed"
        if len(news) > 1 or earliest < self._latest:
            days = np.floor(waiting.situations.days)
            delays = np.fmax(np.fmax.accumulate(days), self._latest) - days
            self._delay = float(delays[delays <= LONGEST_DELAY].max(initial=self._delay))
        if earliest < self._latest:
            self._belief = self._copy(self._trail(min(earliest, self._latest - 2 * self._delay)))
            self._replay(self._belief, self._trailing_until, math.inf)
        else:
            for _, pulls in news:
                self._belief.learn(pulls)
        self._latest = max(self._latest, news[-1][0])

    def _trail(self, until: float) -> Belief:
        """The copy, made to know just the days before this one."""
        if self._trailing is None or until < self._trailing_until:
            self._trailing, self._trailing_until = self._start(self.setup), -math.inf
        self._replay(self._trailing, self._trailing_until, until)
        self._trailing_until = until
        return self._trailing

    def _copy(self, belief: Belief) -> Belief:
        shared = self.setup, self.setup.model, self.setup.items
        return copy.deepcopy(belief, {id(part): part for part in shared})

    def _replay(self, belief: Belief, first: float, until: float) -> None:
        for day in sorted(day for day in self._learnt if first <= day < until):
            belief.learn(Pulls.joined(self._learnt[day]))


def _append(batches: list[Pulls], pulls: Pulls) -> None:
    """Only batches of a like size are joined, so that a long day isn't copied again and again."""
    batches.append(pulls)
    if len(batches) > _MOST_BATCHES:
        rest = np.cumsum([len(batch) for batch in reversed(batches)])[::-1]
        first = int(np.argmax(rest[:-1] <= 2 * rest[1:]))
        batches[first:] = [Pulls.joined(batches[first:])]
