"""One pass over the pulls, which counts all that a report needs of them."""

import math
from collections import Counter, defaultdict
from datetime import timedelta

from corbandit.live.experiment.pulls import StandingPull
from corbandit.live.results import Result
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
    def __init__(self) -> None:
        self.results: list[Result] = []
        self.by_group: Counter[str | None] = Counter()  # results
        self.last_arms: dict[
            str | None, float | None
        ] = {}  # each group's, held out and void ones aside
        self.decided: set[str | None] = set()  # the groups
        self.pending = self.silent = 0
        self.report_days: set[int] = set()
        self.heard: int | None = None  # the last report or, with none since, the first decision
        self._decisions: Counter[tuple[int, str]] = Counter()  # by time and arm

    def add(self, pull: StandingPull) -> None:
        first, latest = pull.first, pull.latest
        if first.was_chosen:
            if not self._decisions:
                self.heard = max(first.time, self.heard or first.time)
            self._decisions[shown_time(pull), str(first.arm)] += 1
            self.decided.add(first.group)
            if not first.holdout and pull.status != "void":
                self.last_arms[first.group] = pull.arm
        if latest is not first or not first.was_chosen:
            self.report_days.add(latest.time // DAY)
            self.heard = max(latest.time, self.heard or latest.time)
        self.pending += pull.status == "pending"
        self.silent += pull.status == "silent"
        self.by_group[first.group] += pull.size
        self.results += pull.results

    def traffic(self) -> tuple[timedelta, tuple[Period, ...]]:
        """The length of a period, and each arm's decisions in each."""
        period, numbers = periods_over([time for time, _ in self._decisions])
        counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for (time, arm), count in self._decisions.items():
            counts[time // period][arm] += count
        return period * MICROSECOND, tuple(
            Period(to_datetime(number * period), dict(sorted(counts[number].items())))
            for number in numbers
        )


def shown_time(pull: StandingPull) -> int:
    """On the shop's own clock, so that a day's period holds that day's trade."""
    return pull.first.happened + (pull.first.zone or 0) * 60 * 10**6


def periods_over(times: list[int]) -> tuple[int, range]:
    """The shortest round period that keeps a list short, and the periods' numbers from 1970."""
    if not times:
        return _PERIODS[0], range(0)
    first, last = min(times), max(times)
    period = next((p for p in _PERIODS if last - first < _MOST_PERIODS * p), _PERIODS[-1])
    start = max(first // period, math.ceil(-62_135_596_800 * 10**6 / period))  # the year 1
    return period, range(start, last // period + 1)
