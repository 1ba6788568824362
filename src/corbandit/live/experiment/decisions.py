"""A decision, and the rows that ask for some."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from corbandit.errors import ConflictError, OptionError
from corbandit.live import batches, shelves
from corbandit.live.experiment import allocating
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.usual import as_usual, with_usual_terms
from corbandit.live.inquiries import Inquiry, requests_of
from corbandit.live.moments import Moment
from corbandit.model.names import checked_text, numeric_value
from corbandit.model.requests import Requests
from corbandit.model.times import to_datetime
from corbandit.store import events
from corbandit.store.events import Event, checked_key

FIELDS = ("key", "group", "customer", "available", "context", "time", "terms")


@dataclass(frozen=True)
class Decision:
    """An arm to use, and the probability with which it was chosen. Report on it by its `id`.

    `new` is false if the key had this decision already. It was then made at `time`, under the
    arms, context and terms of that moment, and `void` says whether it has been voided since.
    """

    id: str
    arm: str
    probability: float
    key: str | None
    time: datetime
    group: str | None = None
    holdout: bool = False
    new: bool = field(default=True, compare=False)
    void: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, event: Any, is_new: bool, is_void: bool) -> "Decision":
        figures = event.id, event.arm, event.probability, event.key, to_datetime(event.time)
        return cls(*figures, event.group, bool(event.holdout), is_new, is_void)

    @property
    def value(self) -> float | None:
        """The number that the arm's name spells (a price, a quantity), if any."""
        return numeric_value(self.arm)

    def summary(self) -> dict[str, Any]:
        return vars(self) | {"value": self.value, "time": self.time.isoformat()}


class Asked(NamedTuple):
    """The arguments of `choose` that all of a batch's rows share, and each row's own."""

    shared: Mapping[str, Any]
    rows: Sequence[Any]
    places: Sequence[str] | None = None
    by_day: bool = False  # the rows plan days, under their groups' usual terms


class CheckedBatch(NamedTuple):
    """Rows often differ only in whom they are for, and then share one inquiry and one request."""

    changed: int  # the summary's, when it was checked
    keys: list[str | None]
    customers: list[str | None]
    inquiry_of: list[int]  # each row's position in the following
    inquiries: list[Inquiry]
    requests: Requests
    allocation_keys: list[str]

    def inquiry(self, row: int) -> Inquiry:
        return self.inquiries[self.inquiry_of[row]]


def checked_batch(session: Session, asked: Asked) -> CheckedBatch:
    features, rows, keys, customers = session.offering.features, [], [], []
    shared = batches.checked_row(asked.shared, FIELDS, features)
    for index, row in enumerate(asked.rows):
        with batches.at_row(asked.places, index):
            rows.append(own := batches.checked_row(row, FIELDS, features))
            keys.append(checked_key(own.pop("key", shared.get("key"))))
            customers.append(checked_customer(own.pop("customer", shared.get("customer"))))
    if session.summary.groups and "group" not in shared:
        _add_groups_of_keys(session, rows, keys)
    inquiries, inquiry_of, position_of = list[Inquiry](), list[int](), dict[int, int]()
    for index, own in enumerate(rows):
        at = position_of.setdefault(index if own else -1, len(inquiries))
        if at == len(inquiries):
            with batches.at_row(asked.places, index):
                inquiries.append(_inquiry(session, shared, own, asked.by_day))
        inquiry_of.append(at)
    requests = _requests(session, inquiries, inquiry_of, asked.places)
    if shelves.is_shelf(session.offering.model):
        undated = [inquiry.time is None for inquiry in inquiries]
        requests = shelves.with_shown(requests, partial(_decided_prices, session), undated)
    served = allocating.keys_of(session, inquiries, requests)
    return CheckedBatch(
        session.summary.changed, keys, customers, inquiry_of, inquiries, requests, served
    )


def checked_customer(given: object) -> str | None:
    return None if given is None else checked_text("customer", given) and checked_key(given)


def check_listed(batch: CheckedBatch, rows: list[int], places: Sequence[str] | None) -> None:
    """An item is on offer only within its dates. For stock, they bind an order's arrival."""
    items, at = batch.requests.items, batch.requests.situations
    if not items or "lead_time" in batch.requests.terms:
        return
    is_listed = items.are_listed(at)
    for row in (row for row in rows if not is_listed[batch.inquiry_of[row]]):
        group = batch.inquiry(row).group or ""
        dates = (("from", items[group].first), ("until", items[group].last))
        span = " ".join(f"{word} {day}" for word, day in dates if day)
        with batches.at_row(places, row):
            raise OptionError(
                f"{group!r} is on offer only {span}; give a time within that, or change its "
                "first or last date among the items"
            )


def check_repeat(session: Session, batch: CheckedBatch, row: int, earlier: Event) -> None:
    """A key keeps its decision, but must never get an arm that its request doesn't allow."""
    group, requests = batch.inquiry(row).group, batch.requests
    about = f"key {earlier.key!r} has the decision {earlier.id}"
    remedy = "for another offer, use another key"
    if group not in (None, earlier.group):
        whose = "no group" if earlier.group is None else repr(earlier.group)
        raise ConflictError(f"{about}, for {whose} and not {group!r}; {remedy}")
    menu = requests.menus[requests.menu_of[batch.inquiry_of[row]]]
    if not menu.allows(session.arm_of(earlier) or 0.0):
        raise ConflictError(f"{about} on {earlier.arm!r}, which is not on offer now; {remedy}")


def inquiry_columns(session: Session, inquiry: Inquiry, **own: Any) -> dict[str, Any]:
    """What a decision stores of what it was asked."""
    offering, group, time = session.offering, inquiry.group, inquiry.time
    own["available"] = group and list(map(offering.name, inquiry.available or ()))
    own["baseline"] = group in offering.items and offering.baseline_of(group)
    columns = session.pull_columns(inquiry.context, group, inquiry.terms, **own)
    return columns | {"dated": time and time.micros, "zone": (time or session.present).zone}


def _decided_prices(session: Session, group: str | None) -> shelves.Decided:
    recent = session.log.latest_in_group(group, events.DECISION, shelves.RECENT)
    subjects = {event.seq for event in recent if session.summary.voided_decisions}
    void = {
        of.subject for of in session.log.matching("subject", subjects) if of.kind == events.VOID
    }
    return [
        (Moment(event.happened, event.zone).day // 1, session.arm_of(event) or 0.0)
        for event in recent
        if event.seq not in void
    ]


def _add_groups_of_keys(
    session: Session, rows: list[dict[str, Any]], keys: list[str | None]
) -> None:
    """A key alone finds its decision, so it stands for that decision's group."""
    alone = [(key, own) for key, own in zip(keys, rows, strict=True) if key and "group" not in own]
    found = session.log.matching("key", {key for key, _ in alone})
    groups = {event.key: event.group for event in found if event.was_chosen and event.group}
    for key, own in alone:
        if key in groups:
            own["group"] = groups[key]


def _inquiry(
    session: Session, shared: dict[str, Any], own: dict[str, Any], by_day: bool
) -> Inquiry:
    """In a day's plan, and once concluded, a group is served as its report recommends."""
    fields = shared | own
    for part in ("context", "terms"):
        if all(hasattr(each.get(part), "keys") for each in (shared, own)):
            fields[part] = {**shared[part], **own[part]}
    inquiry = Inquiry.read(fields, session.offering, session.log.has_group)
    if session.summary.is_concluded or (by_day and inquiry.time is not None):
        return as_usual(session, inquiry)
    is_a_day = shelves.is_shelf(session.offering.model)
    return with_usual_terms(session, inquiry) if is_a_day else inquiry


def _requests(
    session: Session, inquiries: list[Inquiry], inquiry_of: list[int], places: Sequence[str] | None
) -> Requests:
    try:
        return requests_of(inquiries, session.offering, session.present.day)
    except OptionError:  # some row has no arm on offer
        for at, inquiry in enumerate(inquiries):
            with batches.at_row(places, inquiry_of.index(at)):
                requests_of([inquiry], session.offering, None)
        raise
