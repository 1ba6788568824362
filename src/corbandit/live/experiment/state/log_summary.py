"""The log, summed up: a cache whose size doesn't depend on the log's length, nor on the time."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from corbandit.errors import StoreError
from corbandit.model.features import check_category_count
from corbandit.store import events
from corbandit.store.events import Event

FORMAT = "3.1"  # change it with the fields or their meaning, and cached summaries are rebuilt
_ALLOCATIONS_KEPT = 32


class LoggedAllocation(NamedTuple):
    """The probabilities that decisions are sampled from, until the data have moved on."""

    seq: int
    time: int
    tickets: int | None
    probabilities: dict[str, float]
    lessons: int  # the summary's, when this was estimated
    lasts: int  # for how many more lessons
    until: int | None  # when windows will have closed, or results faded, enough to matter
    served: int = 0  # decisions, from this allocation and those that it replaced
    reach: Sequence[float] | None = None  # the limits that a shop's own rules set


@dataclass
class LogSummary:
    """What the events up to `head` come to. It holds nothing that a customer could be known by.

    A field that holds a collection is replaced and never changed, so a shallow copy is private.
    """

    window: int | None
    head: int = 0
    time: int = 0  # of the event at `head`
    changed: int = 0  # the latest event that changed what is offered, or how it is chosen
    model: Sequence[int] = ()  # the latest model event, and the arms that were added since
    items: Sequence[int] = ()  # the latest event with all the items, and the changes since
    added_features: Mapping[str, str] = field(default_factory=dict)
    terms: Mapping[str, Any] = field(default_factory=dict)  # those that differ from the model's
    retired: Sequence[str] = ()
    clock_repairs: Sequence[int] = ()  # the events, which only release 0.2 wrote
    is_concluded: bool = False
    concluded_arm: str | None = None
    erased: Sequence[int] = (0, 0)  # the seq and time of the latest event that erased contexts
    groups: int = 0
    categories: Mapping[str, frozenset[str]] = field(default_factory=dict)  # hashed, by feature
    allocations: Mapping[str, LoggedAllocation] = field(default_factory=dict)  # by what they serve
    tickets: int | None = None  # the latest tickets event
    lessons: int = 0  # how many results have come or changed, apart from those within a window
    decisions: int = 0
    undecided: int = 0  # pulls recorded with no decision
    late: int = 0
    corrected: int = 0
    voided: int = 0
    voided_decisions: int = 0
    refused: int = 0
    last_refusal: int | None = None  # its event

    @classmethod
    def load(cls, dumped: dict[str, Any]) -> "LogSummary":
        summary = cls(**dumped)
        return replace(
            summary,
            categories={name: frozenset(seen) for name, seen in summary.categories.items()},
            allocations={key: LoggedAllocation(*of) for key, of in summary.allocations.items()},
        )

    def dump(self) -> dict[str, Any]:
        return vars(self) | {"categories": {of: sorted(it) for of, it in self.categories.items()}}

    def apply(self, event: Event) -> None:
        self.head, self.time = event.seq, event.time
        with event.being_read():
            if event.subject is None:
                self._note_change(event)
            elif event.kind == events.DECISION:
                self._note_decision(event)
            else:
                self._note_result(event)
            if event.context is not None and event.seq == event.subject:
                self.categories = self._categories_with([event.parsed(event.context)])

    def check_categories(self, contexts: Iterable[Mapping[str, object]]) -> None:
        for name, seen in self._categories_with(contexts).items():
            check_category_count(name, len(seen))

    def _categories_with(self, contexts: Iterable[Mapping[str, object]]) -> Any:
        pairs = {pair for context in contexts for pair in context.items() if type(pair[1]) is str}
        new: dict[str, set[str]] = {}
        for name, value in pairs:
            digest = hashlib.sha256(str(value).encode()).hexdigest()[:6]
            if digest not in self.categories.get(name, ()):
                new.setdefault(name, set()).add(digest)
        grown = {name: self.categories.get(name, frozenset()) | more for name, more in new.items()}
        return {**self.categories, **grown}

    def _note_change(self, event: Event) -> None:
        match event.kind:
            case events.ALLOCATION:
                self._note_allocation(event)
            case events.TICKETS:
                self.tickets = event.seq
            case events.GROUP:
                self.groups += 1
            case events.REFUSAL:
                self.refused, self.last_refusal = self.refused + 1, event.seq
            case events.FORGETTING:
                if event.content.get("contexts", 1):
                    self.erased = event.seq, event.time
            case _:
                self._note_new_rules(event)
                self.changed, self.allocations = event.seq, {}

    def _note_new_rules(self, event: Event) -> None:
        match event.kind:
            case events.MODEL:
                self.model, self.tickets = [event.seq], None
            case events.ARM:
                self.model, self.tickets = [*self.model, event.seq], None
            case events.ITEMS:
                self.items = [*self.items, event.seq]
            case events.CATALOGUE:
                self.items = [event.seq]
            case events.FEATURES:
                self.added_features = {**self.added_features, **event.content}
            case events.TERMS:
                self.terms = event.parsed(event.terms) or {}
            case events.RETIREMENT:
                self.retired = [*self.retired, str(event.arm)]
            case events.REINSTATEMENT:
                self.retired = [arm for arm in self.retired if arm != event.arm]
            case events.CONCLUSION | events.REOPENING:
                self.is_concluded, self.concluded_arm = event.kind == events.CONCLUSION, event.arm
            case events.CLOCK:
                self.clock_repairs = [*self.clock_repairs, event.seq]
            case kind:
                raise StoreError(f"event {event.seq} is of the unknown kind {kind!r}; upgrade")

    def _note_allocation(self, event: Event) -> None:
        content = event.content
        if (key := content.get("serves")) is None:  # an earlier release's, which is out of date
            return
        others = dict(self.allocations)
        served = others.pop(key).served if key in others else 0
        figures = {name: content[name] for name in ("probabilities", "lessons", "lasts", "until")}
        others[key] = LoggedAllocation(
            event.seq,
            event.time,
            event.tickets,
            **figures,
            served=served,
            reach=content.get("reach"),
        )
        self.allocations = dict(list(others.items())[-_ALLOCATIONS_KEPT:])

    def _note_decision(self, event: Event) -> None:
        self.decisions += 1
        for key, known in self.allocations.items():
            if known.seq == event.allocation:
                counted = known._replace(served=known.served + 1)
                self.allocations = {**self.allocations, key: counted}
                return

    def _note_result(self, event: Event) -> None:
        window = self.window if event.was_chosen else None
        in_window = window is not None and event.time < (event.pulled or 0) + window
        self.lessons += 0 if in_window else event.size
        self.late += event.kind == events.REWARD and window is not None and not in_window
        self.undecided += event.kind == events.OBSERVATION
        self.corrected += event.kind == events.CORRECTION
        self.voided += event.kind == events.VOID
        self.voided_decisions += event.kind == events.VOID and event.was_chosen
