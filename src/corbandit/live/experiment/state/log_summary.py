"""The log, summed up: a cache whose size doesn't depend on the log's length."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from corbandit.errors import StoreError
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.cell_counts import CellCounts
from corbandit.model.features import Vocabulary
from corbandit.store import events
from corbandit.store.events import Event
from corbandit.store.log import Log

FORMAT = "2"  # change it with the fields or their meaning, and cached summaries are rebuilt
_ALLOCATIONS_KEPT = 16


class Scope(NamedTuple):
    """The requests that one allocation serves. The context and the terms are stored text."""

    among: tuple[str, ...] | None  # None for all the active arms
    group: str | None
    context: str | None
    terms: str | None
    day: int | None


class Allocation(NamedTuple):
    """The probabilities that decisions are sampled from, until the data have moved on."""

    scope: Scope
    seq: int
    time: int
    tickets: int | None
    probabilities: dict[str, float]
    lessons: int  # the summary's, when this was estimated
    lasts: int  # for how many more lessons
    served: int = 0  # decisions, from this allocation and those that it replaced


@dataclass
class LogSummary:
    """What the events up to `head` come to, once the windows that end by `closed` have closed.

    It is the same however often windows were closed on the way, which is why it can be rebuilt.
    """

    settings: Settings
    cells: CellCounts  # kept only for a policy that assumes one mix
    vocabulary: Vocabulary
    head: int = 0
    time: int = 0  # of the event at `head`
    closed: int = 0
    first_open: int | None = None  # the oldest decision whose window is open,
    first_open_time: int = 0  # and when it was made
    model: Sequence[int] = ()  # the latest model event, and the arms that were added since
    rewritten: int = 0  # the latest event that altered earlier ones
    terms: dict[str, float] = field(default_factory=dict)  # those that differ from the model's
    retired: list[str] = field(default_factory=list)
    is_concluded: bool = False
    concluded_arm: str | None = None
    groups: int = 0
    allocations: list[Allocation] = field(default_factory=list)
    tickets: int | None = None  # the latest tickets event
    lessons: int = 0  # how many pulls have come to count, or have changed
    decisions: int = 0
    undecided: int = 0  # pulls recorded with no decision
    late: int = 0
    corrected: int = 0
    voided: int = 0
    voided_decisions: int = 0
    refused: int = 0
    last_refusal: str | None = None
    clock_repairs: list[int] = field(default_factory=list)

    @classmethod
    def load(cls, settings: Settings, dumped: dict[str, Any] | None = None) -> "LogSummary":
        cells, vocabulary = CellCounts(settings.half_life), Vocabulary(settings.features)
        if dumped is None:
            return cls(settings, cells, vocabulary)
        cells.load(dumped["cells"])
        vocabulary.categories = {name: set(seen) for name, seen in dumped["vocabulary"].items()}
        allocations = [
            Allocation(Scope(among and tuple(among), *scope), *rest)
            for (among, *scope), *rest in dumped["allocations"]
        ]
        rebuilt: dict[str, Any] = {
            "cells": cells,
            "vocabulary": vocabulary,
            "allocations": allocations,
        }
        return cls(settings, **(dumped | rebuilt))

    def dump(self) -> dict[str, Any]:
        """Fields that hold lists are replaced and never changed, so the dump may share them."""
        plain = {name: value for name, value in vars(self).items() if name != "settings"}
        categories = {name: sorted(seen) for name, seen in self.vocabulary.categories.items()}
        return plain | {"cells": self.cells.dump(self.time), "vocabulary": categories}

    def allocation_for(self, scope: Scope) -> Allocation | None:
        return next((known for known in self.allocations if known.scope == scope), None)

    def apply(self, event: Event) -> None:
        self.head, self.time = event.seq, event.time
        with event.being_read():
            if event.subject is None:
                self._note_change(event)
            elif event.kind == events.DECISION:
                self._note_decision(event)
            else:
                self._note_result(event)
                self._count_result(event)
            if event.context is not None and event.seq == event.subject:
                self.vocabulary.admit(self.settings.features.context(event.parsed(event.context)))

    def close_windows(self, log: Log, now: int) -> None:
        """Count each decision whose window has ended, as reported so far or else as silence."""
        window = self.settings.window
        if window is None or self.first_open is None or now < self.first_open_time + window:
            return
        still_open = log.first_decision_after(now - window, self.first_open)
        if still_open and still_open.seq > self.head:
            still_open = None
        last = still_open.seq - 1 if still_open else self.head
        for *_, pull in log.histories(self.first_open, last, self.head):
            if pull.was_chosen:
                self.lessons += pull.size
                if pull.kind != events.VOID:
                    self._count(pull, pull.results, +1)
        self.closed = now
        self.first_open = still_open.seq if still_open else None
        self.first_open_time = still_open.time if still_open else 0

    def is_waiting(self, pull: Event) -> bool:
        """Whether the pull's window is open.

        A reported sale waits as well. Sales are known sooner than silence is, so counting them at
        once would flatter whatever was offered lately.
        """
        if self.first_open is None or not pull.was_chosen:
            return False
        return pull.subject is not None and pull.subject >= self.first_open

    def _note_change(self, event: Event) -> None:
        match event.kind:
            case events.ALLOCATION:
                self._note_allocation(event)
            case events.TICKETS:
                self.tickets = event.seq
            case events.GROUP:
                self.groups += 1
            case events.REFUSAL:
                self.refused += 1
                self.last_refusal = event.content["reason"]
            case _:
                self._note_new_rules(event)
                self.allocations = []

    def _note_new_rules(self, event: Event) -> None:
        match event.kind:
            case events.MODEL:
                self.model, self.tickets = [event.seq], None
            case events.ARM:
                self.model, self.tickets = [*self.model, event.seq], None
            case events.TERMS:
                self.terms = event.parsed(event.terms) or {}
            case events.RETIREMENT:
                self.retired = [*self.retired, str(event.arm)]
            case events.REINSTATEMENT:
                self.retired = [arm for arm in self.retired if arm != event.arm]
            case events.CONCLUSION | events.REOPENING:
                self.is_concluded, self.concluded_arm = event.kind == events.CONCLUSION, event.arm
            case events.FORGETTING:
                self.rewritten = event.seq
            case events.CLOCK:
                self.rewritten, self.clock_repairs = (
                    event.seq,
                    [*self.clock_repairs[-9:], event.seq],
                )
            case kind:
                raise StoreError(f"event {event.seq} is of the unknown kind {kind!r}; upgrade")

    def _note_allocation(self, event: Event) -> None:
        content = event.content
        among = content["among"] and tuple(content["among"])
        scope = Scope(among, event.group, event.context, event.terms, content.get("day"))
        old = self.allocation_for(scope)
        figures = content["probabilities"], content["lessons"], content["lasts"]
        new = Allocation(
            scope, event.seq, event.time, event.tickets, *figures, old.served if old else 0
        )
        others = [known for known in self.allocations if known is not old]
        self.allocations = [*others, new][-_ALLOCATIONS_KEPT:]

    def _note_decision(self, event: Event) -> None:
        self.decisions += 1
        if self.settings.window is not None and self.first_open is None:
            self.first_open, self.first_open_time = event.seq, event.time
        self.allocations = [
            known._replace(served=known.served + 1) if known.seq == event.allocation else known
            for known in self.allocations
        ]

    def _note_result(self, event: Event) -> None:
        window = self.settings.window if event.was_chosen else None
        in_window = window is not None and event.time < (event.pulled or 0) + window
        self.lessons += 0 if in_window else event.size
        self.late += event.kind == events.REWARD and window is not None and not in_window
        self.undecided += event.kind == events.OBSERVATION
        self.corrected += event.kind == events.CORRECTION
        self.voided += event.kind == events.VOID
        self.voided_decisions += event.kind == events.VOID and event.was_chosen

    def _count_result(self, event: Event) -> None:
        if self.is_waiting(event):
            return
        was_silent = event.was_chosen and self.settings.window is not None
        if event.replaced is not None or was_silent:
            self._count(event, event.replaced, -1)
        if event.kind != events.VOID:
            self._count(event, event.results, +1)

    def _count(self, pull: Event, results: Mapping[Any, int] | None, sign: int) -> None:
        if not self.settings.lets_mix_vary:
            time = min(pull.happened, pull.pulled or 0)
            for outcome, count in ({None: 1} if results is None else results).items():
                self.cells.add(str(pull.arm), outcome, time, sign * count)
