"""An experiment at a glance, for a list of hundreds.

The findings come from a report that is kept, and is made again once the results have grown by a
tenth or the rules have changed. The traffic and the alerts are always up to date.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from corbandit.analysis.uplift import Uplift
from corbandit.live.experiment.state.session import Session
from corbandit.model.times import DAY, MICROSECOND, to_micros
from corbandit.report.experiment import alerts
from corbandit.report.experiment.alerts import Alert
from corbandit.report.experiment.contents import plain
from corbandit.report.experiment.reporting import Reporter
from corbandit.store import events
from corbandit.store.log import KindTally, Log
from corbandit.store.store import Listing

_GROWTH = 0.1
_TRAFFIC = {events.DECISION, events.ALLOCATION, events.TICKETS, events.REFUSAL}
_RESULTS = {events.REWARD, events.OBSERVATION}
_REVISIONS = {events.CORRECTION, events.VOID}


@dataclass(frozen=True)
class Status:
    """`results` counts the reports received. The other fields are those of `Report`."""

    name: str
    policy: str
    created: datetime
    updated: datetime
    events: int
    problem: str | None
    decisions: int
    results: int
    refused: int
    groups: int
    recommended: str | None
    earned: float | None
    uplift: Uplift | None
    concluded: bool
    alerts: tuple[Alert, ...]

    def summary(self) -> dict[str, Any]:
        """Every field, ready for JSON."""
        summary: dict[str, Any] = plain(asdict(self))
        return summary


class KeptReport:
    """What a report found, and the point in the log at which it did."""

    def __init__(self, session: Session) -> None:
        reporter = Reporter(session)
        report, self._alerts = reporter.report("", 0)
        self._report = replace(
            report, arms=(), mix=(), curve=(), groups=(), traffic=(), earnings=()
        )
        self._head, self._made = (session.summary.head, session.summary.time), session.now
        self._groups, self._heard, self._patience = (
            len(report.groups),
            reporter.heard,
            reporter.patience,
        )
        self._results = _count(session.log.tally(after=0), _RESULTS)

    def are_current(self, log: Log, now: int) -> bool:
        if not log.has(*self._head):  # a restored backup has lost that event
            return False
        since, report = log.tally(after=self._head[0]), self._report
        if not since.keys() <= _TRAFFIC | _RESULTS | _REVISIONS:
            return False
        # Results also come to count as windows close, which leaves no event.
        window = report.window // MICROSECOND if report.window else 0
        is_closing = window and (report.pending or events.DECISION in since)
        if is_closing and abs(now - self._made) > min(_GROWTH * window, DAY):
            return False
        changed = _count(since, _RESULTS | _REVISIONS)
        if any(kind.with_counts for kind in since.values()):
            news = log.since(self._head[0] + 1)
            changed = sum(event.size for event in news if event.kind not in _TRAFFIC)
        return changed <= _GROWTH * report.observations

    def status(self, log: Log, listing: Listing, now: int) -> Status:
        """With the traffic that has come since."""
        report, heard, since = self._report, self._heard, log.tally(after=self._head[0])
        decisions, refused = since[events.DECISION], report.refused + since[events.REFUSAL].events
        if heard is None and decisions.events and not report.concluded:
            heard = decisions.first
        heard = heard and max(heard, *(since[kind].last for kind in _RESULTS))
        return Status(
            **vars(listing),
            problem=report.problem,
            decisions=report.decisions + decisions.events,
            results=self._results + _count(since, _RESULTS),
            refused=refused,
            groups=self._groups,
            recommended=report.recommended,
            earned=report.earned,
            uplift=report.uplift,
            concluded=report.concluded,
            alerts=(
                *alerts.quiet(now, heard, self._patience),
                *(alerts.refusals(log, listing.events, now) if refused else ()),
                *self._alerts,
                *alerts.clock(now, to_micros(listing.updated)),
            ),
        )


def _count(tally: Mapping[str, KindTally], kinds: set[str]) -> int:
    return sum(tally[kind].events for kind in kinds & tally.keys())


def unreadable(listing: Listing, error: Exception) -> Status:
    """A damaged experiment's line, so that it takes no other's out of the list."""
    counts: dict[str, Any] = dict.fromkeys(("decisions", "results", "refused", "groups"), 0)
    unknown: dict[str, Any] = counts | dict.fromkeys(("problem", "recommended", "earned", "uplift"))
    alert = Alert("damage", f"It can't be read: {error}.")
    return Status(**vars(listing), **unknown, concluded=False, alerts=(alert,))
