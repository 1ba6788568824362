"""Forgotten customers. A salted hash of each is kept, so that a resent file can't restore one.

A pull is a customer's if it names them, or if its key is their name, alone or before a slash.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate

from sqlalchemy import Connection, Text, bindparam, func, select

from corbandit.remembering import cached_property
from corbandit.store.events import REFUSAL, Event
from corbandit.store.schema import events, forgotten
from corbandit.store.statements import MOST_VALUES, Rendered

MASK = "forgotten-"

_ERASED = json.dumps({"reason": "(not kept, since it could quote a forgotten customer)"})
_ANY = Rendered(
    select(forgotten.c.mask).where(forgotten.c.experiment == bindparam("experiment")).limit(1)
)


class Forgotten:
    """One experiment's list, over one connection."""

    def __init__(self, connection: Connection, experiment: int, salt: int) -> None:
        self._connection, self._experiment, self._salt = connection, experiment, salt

    @cached_property
    def has_any(self) -> bool:
        return bool(_ANY.run(self._connection, {"experiment": self._experiment}))

    def mask(self, text: str) -> str:
        if text.startswith(MASK):
            return text
        return MASK + hashlib.sha256(f"{self._salt} {text}".encode()).hexdigest()[:32]

    def add(self, customers: Collection[str]) -> None:
        new = {self.mask(name) for name in set(customers) - self._among(customers)}
        if rows := [{"experiment": self._experiment, "mask": mask} for mask in new]:
            self._connection.execute(forgotten.insert(), rows)

    def masking(self, drafts: Sequence[Event]) -> list[Event]:
        """The events as they may be stored. Nothing says whose values a refusal quotes."""
        names = [_names_in(event) for event in drafts]
        if not ((any(names) or any(of.kind == REFUSAL for of in drafts)) and self.has_any):
            return list(drafts)
        gone = self._among({name for some in names for name in some})
        pairs = zip(drafts, names, strict=True)
        return [
            self._masked(event) if event.kind == REFUSAL or gone.intersection(some) else event
            for event, some in pairs
        ]

    def pulls_of(self, customers: Collection[str]) -> list[Event]:
        """The first event of each pull that still shows one of them. It reads the whole log."""
        query = select(*events.c[Event._fields]).where(
            events.c.experiment == self._experiment, events.c.seq == events.c.subject
        )
        named, wanted = [], set(customers)
        for some in _in_parts(list(wanted)):
            named += [events.c.customer.in_(some), events.c.key.in_(some)]
        slashed = select(events.c.key).where(
            events.c.experiment == self._experiment, events.c.key.contains("/")
        )
        keys = [key for key in self._connection.scalars(slashed) if wanted & {*_owners(key)}]
        named += [events.c.key.in_(some) for some in _in_parts(keys)]
        rows = (row for where in named for row in self._connection.execute(query.where(where)))
        return sorted(set(map(Event._make, rows)))

    def erase(self, pulls: Sequence[Event]) -> None:
        """Mask these pulls. Any refusal may quote them, so every refusal loses its reason too."""
        ours = events.update().where(events.c.experiment == self._experiment)
        rows = [
            {"pull": pull.seq, "its_key": pull.key, "its_customer": pull.customer}
            for pull in map(self._masked, pulls)
        ]
        of_pull, first = events.c.subject == bindparam("pull"), events.c.seq == bindparam("pull")
        customer = func.coalesce(bindparam("its_customer", type_=Text), events.c.customer)
        for change in (
            (
                ours.where(of_pull).values(customer=customer, context=None),
                ours.where(first).values(key=bindparam("its_key")),
            )
            if rows
            else ()
        ):
            self._connection.execute(change, rows)
        for some in _in_parts([pull.allocation for pull in pulls if pull.allocation]):
            self._connection.execute(ours.where(events.c.seq.in_(some)).values(context=None))
        self._connection.execute(ours.where(events.c.kind == REFUSAL).values(detail=_ERASED))

    def _masked(self, event: Event) -> Event:
        if event.kind == REFUSAL:
            return event._replace(detail=_ERASED)
        key, customer = (text and self.mask(text) for text in (event.key, event.customer))
        return event._replace(key=key, customer=customer, context=None)

    def _among(self, names: Iterable[str]) -> set[str]:
        by_mask = {self.mask(name): name for name in names}
        query = select(forgotten.c.mask).where(forgotten.c.experiment == self._experiment)
        return {
            by_mask[mask]
            for some in _in_parts(list(by_mask))
            for mask in self._connection.scalars(query.where(forgotten.c.mask.in_(some)))
        }


def _names_in(event: Event) -> list[str]:
    return [*_owners(event.key or ""), *filter(None, [event.customer])]


def _owners(key: str) -> Iterator[str]:
    """Whose key it could be: "a", "a/b" and "a/b/c" for "a/b/c"."""
    return filter(None, accumulate(key.split("/"), lambda head, part: f"{head}/{part}"))


def _in_parts(values: Sequence[object]) -> Iterator[Sequence[object]]:
    return (values[start : start + MOST_VALUES] for start in range(0, len(values), MOST_VALUES))
