"""One pass over the pulls, which counts all that a report needs of them."""

import math
from collections import Counter, defaultdict
from datetime import timedelta

import numpy as np

from corbandit.live.experiment.pulls import StandingPull
from corbandit.live.experiment.state.session import Session
from corbandit.model.times import DAY, MICROSECOND, to_datetime
from corbandit.report.experiment.contents import Period

_MOST_PERIODS = 60
_PERIODS = [
    timedelta(**{unit: size}) // MICROSECOND
    for unit, sizes in (
        ("milliseconds", (10, 100)),
        ("seconds", (1, 5, 15)),
        ("minutes", (1, 5, 15)),
        ("hours", (1, 6)),
        ("days", (1, 7, 28, 364)),
    )
    for size in sizes
]


class Census:
    def __init__(self, session: Session) -> None:
        self._first_cell = session.model.feedback.first_cell
        self.counts = np.zeros(session.model.n_cells)  # unfaded
        self.by_group: Counter[str | None] = Counter()  # results
        self.pending = self.silent = 0
        self.report_days: set[int] = set()
        self.last_report: int | None = None
        self.varies = False  # whether the results differ in context, group or day
        self._setting: object = None
        self._decisions: Counter[tuple[int, str]] = Counter()  # by time and arm

    def add(self, pull: StandingPull) -> None:
        first, latest = pull.first, pull.latest
        if first.was_chosen:
            self._decisions[first.happened, str(first.arm)] += 1
        if latest is not first or not first.was_chosen:
            self.report_days.add(latest.time // DAY)
            self.last_report = max(latest.time, self.last_report or latest.time)
        self.pending += pull.status == "pending"
        self.silent += pull.status == "silent"
        self.by_group[first.group] += pull.size
        for outcome, count in pull.outcomes:
            self.counts[self._first_cell[pull.arm] + outcome] += count
        if pull.outcomes:
            setting = first.context, first.group, first.happened // DAY
            self.varies |= self._setting not in (None, setting)
            self._setting = setting

    def traffic(self) -> tuple[int, tuple[Period, ...]]:
        """The length of a period, and each arm's decisions in each."""
        period, numbers = periods_over([time for time, _ in self._decisions])
        counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for (time, arm), count in self._decisions.items():
            counts[time // period][arm] += count
        return period, tuple(
            Period(to_datetime(number * period), dict(sorted(counts[number].items())))
            for number in numbers
        )


def periods_over(times: list[int]) -> tuple[int, range]:
    """The shortest round period that keeps a list short, and the periods' numbers from 1970."""
    if not times:
        return _PERIODS[0], range(0)
    first, last = min(times), max(times)
    period = next((p for p in _PERIODS if last - first < _MOST_PERIODS * p), _PERIODS[-1])
    start = max(first // period, math.ceil(-62_135_596_800 * 10**6 / period))  # the year 1
    return period, range(start, last // period + 1)
