"""Mending a log that was written by a clock that ran ahead.

Time never runs backwards in a log, so one such write would drag every later event into the future.
The log then looks ahead of the present, but it does so to a clock that runs behind as well. What
tells the two apart is that wrongly dated events did happen, and so must fit between the last event
that is in the past and now. If they don't fit, this clock is the wrong one, and is overruled.
"""

from bisect import bisect
from typing import NamedTuple

from corbandit.model.times import DAY
from corbandit.store.events import Event
from corbandit.store.log import Log

TOLERANCE = 300 * 10**6  # clocks that differ by less are merely out of step

_LEAP = 30 * DAY


class FastStretch(NamedTuple):
    """The events from `first` to `last`, which really came after the time `after`."""

    first: Event
    last: Event
    after: int


def fast_stretch(log: Log, head: int, now: int) -> FastStretch | None:
    """The end of a log that is ahead of `now`, if the fault is the log's."""
    seq = bisect(range(1, head + 1), now, key=lambda seq: log.at(seq).time) + 1
    first, last = log.at(seq), log.at(head)
    if seq == 1:  # nothing shows which clock is wrong, but a log with no pulls has nothing to lose
        return FastStretch(first, last, now) if head == 1 else None
    after = log.at(seq - 1).time
    # A second clock that was further ahead still adds a leap in which no time passed.
    leap, elapsed, previous = max(now - log.at(1).time, _LEAP), 0, first.time
    for event in log.since(seq):
        step, previous = event.time - previous, event.time
        elapsed += step if step < leap else 0
        if elapsed > now - after:
            return None
    return FastStretch(first, last, after)


def mend(log: Log, stretch: FastStretch, now: int) -> dict[str, int]:
    """Spread the events evenly up to now, since their real times are lost. Say what was done.

    They go back no further before now than they were ahead of it. So if this clock is the wrong
    one after all, the harm is no more than twice its error.
    """
    first, last, after = stretch
    count, ahead = last.seq - first.seq + 1, last.time - now
    step = min(now - after, ahead) // count
    log.spread_times(first.seq, now - step * count, step, now)
    log.caches.drop_all()
    return {"first": first.seq, "events": count, "ahead": ahead}
