"""Results in blocks whose ends follow from the rows alone, however they were cut into batches."""

import math
import pickle
from collections import Counter

from corbandit.beliefs.demand.regression import DemandRegression
from corbandit.model.pulls import Pulls

_DEPTH = 32  # rows of a block: for each of its series or, with no dates, in all
_LONG_RUN = 16  # times as many results as are waiting, before those may go on waiting
_MOST_REPLAYED = 64  # blocks


class BlockLearning:
    """A block is a day, unless its series have many rows each, and is learnt whole.

    That happens when the next begins or a question is asked. If more of its rows come after that,
    it is learnt again, from a copy that trails behind.
    """

    def __init__(self, regression: DemandRegression) -> None:
        self._current, self._trailing = regression, _copy_of(regression)
        self._since: list[tuple[float, Pulls]] = []  # the closed blocks that the copy lacks
        self._day, self._open = -math.inf, list[Pulls]()
        self._rows, self._groups = 0, set[str | None]()  # of the open block
        self._depths = Counter[str | None]()  # each group's rows in the day's closed blocks
        self._learnt = 0  # how many of the open block's rows

    def add(self, pulls: Pulls) -> None:
        """Take in results of one day, no earlier than the last."""
        days = pulls.situations.days
        if len(days) and not math.isnan(days[0]) and math.floor(days[0]) != self._day:
            self._close()
            self._day, self._depths = float(math.floor(days[0])), Counter()
        start, is_dated = 0, math.isfinite(self._day)
        for row, group in enumerate(pulls.situations.groups.tolist()):
            if self._rows and self._rows >= _DEPTH * (len(self._groups) if is_dated else 1):
                self._open.append(pulls[start:row])
                self._depths.update(Pulls.joined(self._open).situations.groups.tolist())
                self._close()
                start = row
            self._rows += 1
            self._groups.add(group)
        if len(pulls):
            self._open.append(pulls[start:] if start else pulls)

    @property
    def regression(self) -> DemandRegression:
        """With every result, but for the latest few of a long run on one day or with no dates."""
        if self._learnt < self._rows:
            waiting = sum(pulls.counts.sum() for pulls in self._open) if self._depths else 1
            if any(self._depths[group] < _LONG_RUN * waiting for group in self._groups):
                self._learn_open()
        return self._current

    def _learn_open(self) -> None:
        if self._learnt:
            for day, pulls in self._since:
                self._trailing.learn(day, pulls)
            self._current, self._since = _copy_of(self._trailing), []
        self._open, self._learnt = [Pulls.joined(self._open)], self._rows
        self._current.learn(self._day, self._open[0])

    def _close(self) -> None:
        if self._learnt < self._rows:
            self._learn_open()
        if self._rows:
            self._since.append((self._day, self._open[0]))
        if len(self._since) >= _MOST_REPLAYED:
            self._trailing, self._since = _copy_of(self._current), []
        self._open, self._rows, self._groups, self._learnt = [], 0, set(), 0


def _copy_of(regression: DemandRegression) -> DemandRegression:
    """Many times quicker than `copy.deepcopy`, on tables of small entries."""
    copy: DemandRegression = pickle.loads(pickle.dumps(regression, protocol=5))
    return copy
