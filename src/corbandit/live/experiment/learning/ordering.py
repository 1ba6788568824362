"""The log as a learner's facts: each pull as last reported, in the order that it came to count.

A pull with no decision counts when it arrives, and so does a decision's first report. But with a
window, decisions count in the order made, as their windows close. Under a policy that writes
tickets they do so too, each waiting for those before it. A correction keeps its pull's place.
"""

import heapq
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from corbandit.arrays import Floats
from corbandit.live.experiment.state.session import Session
from corbandit.live.learner import Result
from corbandit.store import events
from corbandit.store.events import Event
from corbandit.store.log import by_subject

Turn: TypeAlias = tuple[int, int, int]  # a time, then 0 for a window or 1 for an arrival, and a seq


class Position(NamedTuple):
    """How far a learner has come."""

    taught: int = 0
    turn: Turn = (-(2**63), 0, 0)  # the latest so far
    next_arrival: int = 1
    next_decision: int = 1


class FactsInLog:
    """Close the session's windows first."""

    def __init__(self, session: Session, has_tickets: bool) -> None:
        self._session, self._log = session, session.log
        self._window = session.settings.window
        self._decisions_wait = has_tickets or self._window is not None
        self._tickets = lru_cache(maxsize=4)(lambda seq: session.log.at(seq).content)
        self.position = Position()

    def cell_counts(self) -> Floats:
        return self._session.cell_counts()

    def in_order(self) -> Iterator[Result]:
        return (result for _, result in self.after(Position()) if result is not None)

    def after(self, start: Position) -> Iterator[tuple[Event, Result | None]]:
        """The pulls that follow a position, with None for a void one. `position` keeps up."""
        head, self.position = self._session.summary.head, start
        self._blocked_at = self._session.summary.first_open or head + 1
        streams = self._arrivals(start.next_arrival), self._decisions(start.next_decision)
        for turn, moved, pull in heapq.merge(*streams, key=lambda entry: entry[0]):
            taught, latest = self.position.taught + 1, max(turn, self.position.turn)
            self.position = self.position._replace(taught=taught, turn=latest, **moved)
            yield pull, None if pull.kind == events.VOID else self._result(pull)
        self.position = self.position._replace(
            next_arrival=head + 1, next_decision=self._blocked_at
        )

    def first_disturbed(self, after: int) -> Turn:
        """The earliest turn that the events since `after` change, or that lies in the future."""
        session = self._session
        turns = [(session.now, 2, 0)]
        if after < session.summary.head:
            revised = self._log.revisions(after, with_rewards=self._window is not None)
            timed = [pull for pull in revised if self._window is not None and pull.was_chosen]
            others = {pull.subject or 0 for pull in revised} - {pull.subject for pull in timed}
            histories = by_subject(sorted(self._log.matching("subject", others))).values()
            turns += [*map(self._closing, timed), *(_arrival(_first(each)) for each in histories)]
            if self._window is not None:  # a clock that is a little behind can slip in before one
                turns.append(_arrival(self._log.at(after + 1)))
        return min(turns)

    def _arrivals(self, first: int) -> Iterator[tuple[Turn, dict[str, int], Event]]:
        head = self._session.summary.head
        if first > head:
            return
        latest = {event.subject: event for event in self._log.revisions(first) if event.seq <= head}
        for event in (self._log.observations if self._decisions_wait else self._log.since)(first):
            is_first_result = event.results is not None and event.replaced is None
            if is_first_result and event.seq <= head:
                moved = {"next_arrival": event.seq + 1}
                yield _arrival(event), moved, latest.get(event.subject, event)

    def _decisions(self, first: int) -> Iterator[tuple[Turn, dict[str, int], Event]]:
        last = self._blocked_at - 1 if self._decisions_wait else 0
        for history in self._log.histories(first, last, self._session.summary.head):
            decision, moved = history[0], {"next_decision": history[0].seq + 1}
            if not decision.was_chosen:
                continue
            if self._window is not None:
                yield self._closing(decision), moved, history[-1]
            elif len(history) > 1:
                yield _arrival(history[1]), moved, history[-1]
            else:
                self._blocked_at = decision.seq
                return

    def _closing(self, pull: Event) -> Turn:
        return (pull.pulled or 0) + (self._window or 0), 0, pull.subject or 0

    def _result(self, pull: Event) -> Result:
        """A ticket that was written for an earlier model can't be read."""
        ticket: Any = None
        if pull.tickets is not None and pull.tickets > self._session.summary.model[-1]:
            with pull.being_read():
                ticket = np.array(self._tickets(pull.tickets)[pull.arm], dtype=np.float64)
        elif pull.was_chosen and pull.allocation is None and pull.tickets is None:
            ticket = np.zeros(1)  # in release 0.1, a proof that places no bets wrote no ticket
        return Result(self._session.lesson(pull), ticket)


def _arrival(event: Event) -> Turn:
    return event.time, 1, event.seq


def _first(history: list[Event]) -> Event:
    """The event that first gave a pull a result."""
    return history[history[0].was_chosen]
