"""An experiment at a glance, for a list of hundreds.

The findings come from a report that is cached, and is made again once the results have grown by a
tenth or the rules have changed. The traffic and the alerts are always up to date.
"""

from dataclasses import asdict, astuple, dataclass
from datetime import datetime
from typing import Any, TypeAlias, TypeGuard

from corbandit.analysis.uplift import Uplift
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.state.transactions import Transactions
from corbandit.model.times import DAY, to_micros
from corbandit.numerics.compiling import source_digest
from corbandit.report.experiment import alerts
from corbandit.report.experiment.alerts import Alert
from corbandit.report.experiment.contents import plain
from corbandit.report.experiment.reporting import Reporter
from corbandit.store import events
from corbandit.store.log import Log
from corbandit.store.store import Listing

Findings: TypeAlias = dict[str, Any]  # as JSON holds them

_GROWTH = 0.1
_NAME = "findings"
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


def refresh(experiment: Transactions) -> None:
    """Store the findings if they are out of date. A writer calls this, after a large batch."""
    with experiment.reading() as session:
        if are_current(stored_findings(session.log), session.log, session.now):
            return
        findings = find(session)
    experiment.write(lambda writer: writer.log.caches.write(source_digest(), {_NAME: findings}))


def stored_findings(log: Log) -> Findings | None:
    findings: Findings | None = log.caches.read(_NAME, source_digest())
    return findings


def find(session: Session) -> Findings:
    reporter, summary, window = Reporter(session), session.summary, session.settings.window
    (report, found), totals = reporter.report("", 0), session.log.tally(after=0)
    results = sum(totals[kind].events for kind in _RESULTS)
    return {
        "head": (summary.head, summary.time),
        "made": session.now,
        "window": window,
        "waiting": report.pending > 0,
        "heard": reporter.heard,
        "patience": alerts.patience(reporter.census.report_days, window),
        "alerts": [astuple(alert) for alert in found],
        "observations": report.observations,
        "uplift": report.uplift and asdict(report.uplift),
        "fields": {
            **{name: getattr(report, name) for name in ("problem", "decisions", "refused")},
            **{name: getattr(report, name) for name in ("recommended", "earned", "concluded")},
            **{"results": results, "groups": len(report.groups)},
        },
    }


def are_current(findings: Findings | None, log: Log, now: int) -> TypeGuard[Findings]:
    if findings is None:
        return False
    head, time = findings["head"]
    if not log.has(head, time):  # a restored backup has lost that event
        return False
    since = log.tally(after=head)
    if not since.keys() <= _TRAFFIC | _RESULTS | _REVISIONS:
        return False
    changed = sum(since[kind].events for kind in (_RESULTS | _REVISIONS) & since.keys())
    if any(kind.with_counts for kind in since.values()):
        changed = sum(event.size for event in log.since(head + 1) if event.kind not in _TRAFFIC)
    if changed > _GROWTH * findings["observations"]:
        return False
    # Results also come to count as windows close, which leaves no event.
    is_closing = findings["window"] and (findings["waiting"] or events.DECISION in since)
    is_old = abs(now - findings["made"]) > min(_GROWTH * (findings["window"] or 0), DAY)
    return not (is_closing and is_old)


def status(log: Log, listing: Listing, findings: Findings, now: int) -> Status:
    """The findings, with the traffic that has come since."""
    fields, heard, head = dict(findings["fields"]), findings["heard"], findings["head"][0]
    if listing.events > head:
        since = log.tally(after=head)
        fields["decisions"] += since[events.DECISION].events
        fields["refused"] += since[events.REFUSAL].events
        fields["results"] += sum(since[kind].events for kind in _RESULTS)
        if heard is None and since[events.DECISION].events and not fields["concluded"]:
            heard = since[events.DECISION].first
        heard = heard and max(heard, *(since[kind].last for kind in _RESULTS))
    found = (
        *alerts.quiet(now, heard, findings["patience"]),
        *(alerts.refusals(log, listing.events, now) if fields["refused"] else ()),
        *(Alert(*alert) for alert in findings["alerts"]),
        *alerts.clock(now, to_micros(listing.updated)),
    )
    uplift = findings["uplift"] and Uplift(**findings["uplift"])
    return Status(**vars(listing), **fields, uplift=uplift, alerts=found)


def unreadable(listing: Listing, error: Exception) -> Status:
    """A damaged experiment's line, so that it takes no other's out of the list."""
    counts: dict[str, Any] = dict.fromkeys(("decisions", "results", "refused", "groups"), 0)
    unknown: dict[str, Any] = counts | dict.fromkeys(("problem", "recommended", "earned", "uplift"))
    alert = Alert("damage", f"It can't be read: {error}.")
    return Status(**vars(listing), **unknown, concluded=False, alerts=(alert,))
