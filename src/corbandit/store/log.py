"""One experiment's events, over one connection."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Connection, Select, bindparam, func, select

from corbandit.errors import DamagedError
from corbandit.store.caches import Caches
from corbandit.store.events import CORRECTION, DECISION, GROUP, REWARD, VOID, Event
from corbandit.store.forgetting import MASK, Forgotten
from corbandit.store.schema import DECIDED, OBSERVED, events
from corbandit.store.statements import MOST_VALUES, Rendered

_PAGE = 5_000
_TIMES = range(-62_135_596_800 * 10**6, 253_402_300_800 * 10**6)  # the years 1 to 9999

_OURS = events.c.experiment == bindparam("experiment")
_EVENTS = select(*events.c[Event._fields]).where(_OURS)
_FIRST, _LAST, _SEQ = (bindparam(name, type_=BigInteger) for name in ("first", "last", "seq"))
_INSERT = Rendered(events.insert())
_AT = Rendered(_EVENTS.where(events.c.seq == _SEQ))
_PAGE_FROM = Rendered(_EVENTS.where(events.c.seq.between(_FIRST, _LAST)))
_SUBJECTS_BETWEEN = Rendered(_EVENTS.where(events.c.subject.between(_FIRST, _LAST)))
_MATCHING = {
    column.name: (
        Rendered(_EVENTS.where(column == bindparam("value"))),
        _EVENTS.where(column.in_(bindparam("values", expanding=True))),
    )
    for column in events.c["subject", "key"]
}
_DECIDED_AFTER = (
    select(events.c.time, events.c.seq)
    .where(_OURS, DECIDED, events.c.time > _FIRST)
    .order_by(events.c.time)
)
_DECIDED_BETWEEN = Rendered(_DECIDED_AFTER.where(events.c.time <= _LAST))
_NTH_DECIDED_AFTER = Rendered(_DECIDED_AFTER.limit(1).offset(_SEQ))
_OBSERVED_FROM = Rendered(
    _EVENTS.where(OBSERVED, events.c.seq >= _FIRST).order_by(events.c.seq).limit(_PAGE)
)
_IS_REVISION = (events.c.kind == CORRECTION) | (events.c.kind == VOID)
_REVISIONS_AFTER = {
    False: Rendered(_EVENTS.where(events.c.seq > _SEQ, _IS_REVISION)),
    True: Rendered(_EVENTS.where(events.c.seq > _SEQ, _IS_REVISION | (events.c.kind == REWARD))),
}
_TALLY = Rendered(
    select(events.c.kind, func.count(), func.min(events.c.time), func.max(events.c.time))
    .add_columns(func.count(func.coalesce(*events.c["counts", "replaced_counts"])))
    .where(_OURS, events.c.seq > _SEQ, events.c.time >= bindparam("time"))
    .group_by(events.c.kind)
)
_GROUPS = _EVENTS.where(events.c.group.is_not(None), events.c.kind == GROUP)
_FIRST_OF_GROUP = Rendered(_GROUPS.where(events.c.group == bindparam("group")))
_LATEST = (
    _EVENTS.where(events.c.kind == bindparam("kind")).order_by(events.c.seq.desc()).limit(_LAST)
)
_LATEST_IN_GROUP = Rendered(_LATEST.where(events.c.group == bindparam("group")))
_LATEST_WITH_NO_GROUP = Rendered(_LATEST.where(events.c.group.is_(None)))
_LATER = events.alias()
_IS_VOID = select(_LATER.c.seq).where(
    _LATER.c.experiment == events.c.experiment,
    _LATER.c.subject == events.c.seq,
    _LATER.c.kind == VOID,
)
_LAST_OWN = (
    _EVENTS.where(events.c.kind == DECISION, events.c.holdout.is_not(True), ~_IS_VOID.exists())
    .order_by(events.c.seq.desc())
    .limit(1)
)
_LAST_OWN_IN_GROUP = Rendered(_LAST_OWN.where(events.c.group == bindparam("group")))
_LAST_OWN_WITH_NO_GROUP = Rendered(_LAST_OWN.where(events.c.group.is_(None)))


class KindTally(NamedTuple):
    events: int = 0
    first: int = _TIMES.stop
    last: int = _TIMES.start
    with_counts: int = 0


class Log:
    """Appended events are inserted together, as late as possible; every query sees them.

    A forgotten customer's events are masked on their way in, and have no key on their way out.
    """

    database_time: int | None = None  # when the transaction began, if the database has a clock

    def __init__(self, connection: Connection, experiment: int, salt: int) -> None:
        self._connection = connection
        self.forgotten = Forgotten(connection, experiment, salt)
        self._ours = {"experiment": experiment}
        self._unsent: list[Event] = []
        self.caches = Caches(connection, experiment)

    def append(self, event: Event) -> None:
        self._unsent.append(event)

    def commit(self) -> None:
        self._send()
        self._connection.commit()

    def at(self, seq: int) -> Event:
        self._send()
        if found := self._events(_AT, seq=seq):
            return found[0]
        raise DamagedError(f"event {seq} is missing; restore the store from a backup")

    def has(self, seq: int, time: int) -> bool:
        """Whether an event is still there. A restored backup may have lost it."""
        self._send()
        return [event.time for event in self._events(_AT, seq=seq)] == [time]

    def page(self, first: int) -> list[Event]:
        """Some thousands of events from `first` on. Sequence numbers have no gaps."""
        self._send()
        return self._events(_PAGE_FROM, first=first, last=first + _PAGE - 1)

    def since(self, first: int) -> Iterator[Event]:
        while True:
            page = self.page(first)
            yield from page
            if len(page) < _PAGE:
                return
            first += _PAGE

    def matching(self, column: str, values: Collection[int | str]) -> list[Event]:
        """The events with one of these subjects, or one of these keys."""
        if not values:
            return []
        one, many = _MATCHING[column]
        masked: dict[Any, Any] = {}
        if column == "key" and values and self.forgotten.has_any:
            masked = {self.forgotten.mask(str(key)): key for key in values}
        wanted, rows = [*values, *masked], []
        if len(wanted) == 1:
            rows = self._rows(one, value=wanted[0])
        else:
            for start in range(0, len(wanted), MOST_VALUES):
                rows += self._rows(many, values=wanted[start : start + MOST_VALUES])
        found = [e._replace(key=masked[e.key]) if e.key in masked else _shown(e) for e in rows]
        return found + [event for event in self._unsent if getattr(event, column) in values]

    def histories(self, first: int, last: int, head: int) -> Iterator[list[Event]]:
        """The events up to `head` of each pull from `first` to `last`, in the order begun."""
        self._send()
        for start in range(first, last + 1, _PAGE):
            page = self._events(_SUBJECTS_BETWEEN, first=start, last=min(start + _PAGE - 1, last))
            yield from by_subject(event for event in page if event.seq <= head).values()

    def observations(self, first: int) -> Iterator[Event]:
        self._send()
        while page := self._events(_OBSERVED_FROM, first=first):
            yield from page
            first = page[-1].seq + 1

    def revisions(self, after: int, with_rewards: bool = False) -> list[Event]:
        """The corrections and voids that follow an event."""
        self._send()
        return self._events(_REVISIONS_AFTER[with_rewards], seq=after)

    def has_group(self, group: str) -> bool:
        """It leaves unsent events out, so that a batch is still inserted at once."""
        return bool(self._events(_FIRST_OF_GROUP, group=group))

    def groups(self) -> list[str]:
        """In the order that they first came."""
        self._send()
        return [str(event.group) for event in self._events(_GROUPS)]

    def last_own_decision(self, group: str | None) -> Event | None:
        """A group's latest decision that is neither held out nor void."""
        self._send()
        query = _LAST_OWN_WITH_NO_GROUP if group is None else _LAST_OWN_IN_GROUP
        return next(iter(self._events(query, group=group)), None)

    def latest_in_group(self, group: str | None, kind: str, count: int) -> list[Event]:
        self._send()
        query = _LATEST_WITH_NO_GROUP if group is None else _LATEST_IN_GROUP
        return self._events(query, group=group, kind=kind, last=count)

    def decision_time(self, after: int = _TIMES.start, skipped: int = 0) -> int | None:
        """When the first decision after a time was made, or the one so many places later."""
        self._send()
        values = {**self._ours, "first": after, "seq": skipped}
        return next((row[0] for row in _NTH_DECIDED_AFTER.run(self._connection, values)), None)

    def decided_between(self, after: int, until: int, head: int) -> Iterator[Event]:
        """The latest event up to `head` of each decision made in that time, earliest first."""
        self._send()
        rows = _DECIDED_BETWEEN.run(self._connection, {**self._ours, "first": after, "last": until})
        seqs = [seq for _, seq in sorted(rows) if seq <= head]
        for start in range(0, len(seqs), _PAGE):
            some = seqs[start : start + _PAGE]
            latest = {of[0].seq: of[-1] for of in self.histories(min(some), max(some), head)}
            yield from map(latest.__getitem__, some)

    def tally(self, after: int, since: int = _TIMES.start) -> defaultdict[str, KindTally]:
        """The events of each kind that follow a `seq` and aren't older than a time."""
        self._send()
        rows = _TALLY.run(self._connection, {**self._ours, "seq": after, "time": since})
        return defaultdict(KindTally, {kind: KindTally(*figures) for kind, *figures in rows})

    def _events(self, query: Rendered | Select[Any], **values: object) -> list[Event]:
        return list(map(_shown, self._rows(query, **values)))

    def _rows(self, query: Rendered | Select[Any], **values: object) -> list[Event]:
        values |= self._ours
        if isinstance(query, Rendered):
            rows = query.run(self._connection, values)
        else:
            rows = self._connection.execute(query, values).all()
        return sorted(map(_checked, map(Event._make, rows)))

    def _send(self) -> None:
        if self._unsent:
            rows = [event._asdict() | self._ours for event in self.forgotten.masking(self._unsent)]
            _INSERT.run(self._connection, *rows)
            self._unsent.clear()


def by_subject(in_order: Iterable[Event]) -> dict[int | None, list[Event]]:
    histories: dict[int | None, list[Event]] = {}
    for event in in_order:
        histories.setdefault(event.subject, []).append(event)
    return histories


def _shown(event: Event) -> Event:
    return event._replace(key=None) if event.key and event.key.startswith(MASK) else event


def _checked(event: Event) -> Event:
    for time in (event.time, event.pulled or 0, event.dated or 0):
        if type(time) is not int or time not in _TIMES:
            with event.being_read():
                raise ValueError(f"{time!r:.40} isn't a time")
    return event
