"""Decisions that a day and a group name, so that asking twice is safe.

Until its result is in, such a decision gives way to a new one whenever the request has changed. The
new one has the same luck, so planning again is no way out of the holdout.
"""

from collections import Counter
from typing import NamedTuple

from corbandit.live.experiment import recording
from corbandit.live.experiment.decisions import CheckedBatch, inquiry_columns
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.till_days import key_of
from corbandit.live.moments import Moment
from corbandit.live.shelves import is_shelf
from corbandit.store import events
from corbandit.store.events import Event
from corbandit.store.log import by_subject


class PlannedDay(NamedTuple):
    free_key: str  # for its next decision
    first: int | None = None  # where its first decision is in the log
    standing: Event | None = None  # the latest event of its decision, unless that is void
    key: str | None = None  # of that decision

    def is_settled(self, session: Session) -> bool:
        """Whether it has a result, or its window has closed."""
        if self.standing is None:
            return False
        has_closed = session.settings.window is not None and not session.is_waiting(self.standing)
        return self.standing.results is not None or has_closed

    def answers(self, session: Session, batch: CheckedBatch, row: int) -> bool:
        """Whether its decision was made for what the row asks. A feature may be left unsaid."""
        if self.standing is None:
            return False
        inquiry, requests, by_name = (
            batch.inquiry(row),
            batch.requests,
            session.offering.features.by_name,
        )
        menu = requests.menus[requests.menu_of[batch.inquiry_of[row]]]
        return (
            by_name(inquiry.context).items() <= by_name(session.context_of(self.standing)).items()
            and inquiry_columns(session, inquiry)["terms"] == self.standing.terms
            and menu.allows(session.arm_of(self.standing) or 0.0)
        )

    def withdraw(self, session: Session) -> None:
        if self.standing is not None:
            recording.void(session, self.standing.id)


def planned_days(session: Session, batch: CheckedBatch) -> dict[int, PlannedDay]:
    """By row, for each that has no key of its own and is the only one for its time and group.

    A shelf has one price a day whoever asks, so there every row has one.
    """
    rows, inquiries = list(range(len(batch.keys))), list(map(batch.inquiry, range(len(batch.keys))))
    if is_shelf(session.offering.model):
        names = [_name(each.time or session.present, each.group, True) for each in inquiries]
    else:
        names = [_name(each.time, each.group, False) if each.time else "" for each in inquiries]
        uses = Counter(names)
        rows = [row for row in rows if names[row] and uses[names[row]] == 1 and not batch.keys[row]]
    days, revision = {row: PlannedDay(key_of(names[row])) for row in rows}, 0
    while rows:
        keyed = session.log.matching("key", {days[row].free_key for row in rows})
        decisions = {event.key: event for event in keyed if event.kind == events.DECISION}
        histories = by_subject(
            session.log.matching("subject", {of.seq for of in decisions.values()})
        )
        rows, revision = [row for row in rows if days[row].free_key in decisions], revision + 1
        for row in rows:
            decision = decisions[days[row].free_key]
            latest = max(histories[decision.seq], key=lambda event: event.seq)
            days[row] = PlannedDay(
                key_of(f"{names[row]}{'+' * revision}"),
                days[row].first or decision.seq,
                None if latest.kind == events.VOID else latest,
                decision.key,
            )
    return days


def _name(moment: Moment, group: str | None, is_whole_day: bool) -> str:
    time, is_date = moment.on_the_wall(), is_whole_day or moment.day % 1 == 0
    return f"plan {time.date() if is_date else time.isoformat()} {group or ''}".strip()
