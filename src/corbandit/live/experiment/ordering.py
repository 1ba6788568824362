"""The log as a learner's facts: each pull as last reported, in the order that it came to count.

A pull with no decision counts when it arrives, and so does a decision's first report. But with a
window, decisions count as their windows close. Under a policy that writes tickets, each waits for
those before it. A correction keeps its pull's place. `auto` then sorts the results by their dates.
"""

import heapq
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from corbandit.live.experiment.state.session import Session
from corbandit.live.results import Result
from corbandit.store import events
from corbandit.store.events import Event
from corbandit.store.log import by_subject

_NEVER = 2**62

# When some pulls came to count, the fields of the bookmark that this moves, and the pulls.
_Turn: TypeAlias = tuple[int, dict[str, int], list[Event]]


class Bookmark(NamedTuple):
    """How far a learner has come."""

    taught: int = 0  # pulls
    next_arrival: int = 1
    next_decision: int = 1  # where decisions wait for each other
    closed: int = -_NEVER  # the time of the latest decision whose window has closed
    latest_taught: int = -_NEVER  # of the pulls' times,
    earliest_skipped: int = _NEVER  # and of those that a fast clock stamped


def still_holds(session: Session, seen: int, has_tickets: bool) -> Callable[[Bookmark], bool]:
    """A test of bookmarks that were sound at the event `seen`: is all before them as it was?"""
    log, window = session.log, session.settings.window
    closed, next_arrival, next_decision = session.now - (window or -_NEVER), _NEVER, _NEVER
    may_differ = window is not None or session.summary.corrected or session.summary.voided
    news = log.tally(after=seen) if may_differ and seen < session.summary.head else {}
    if window is not None and events.DECISION in news:  # a slow clock can slip one in behind
        closed = min(closed, news[events.DECISION].first - 1)
    if news.keys() & {events.CORRECTION, events.VOID, window and events.REWARD}:
        revised = log.revisions(seen, with_rewards=window is not None)
        subjects = set[int]()
        for pull in revised:
            if pull.was_chosen and window is not None:
                closed = min(closed, (pull.pulled or 0) - 1)
            elif pull.was_chosen and has_tickets:
                next_decision = min(next_decision, pull.subject or 0)
            else:
                subjects.add(pull.subject or 0)
        for history in by_subject(sorted(log.matching("subject", subjects))).values():
            next_arrival = min(next_arrival, history[history[0].was_chosen].seq)
    return lambda mark: (
        mark.next_arrival <= next_arrival
        and mark.next_decision <= next_decision
        and mark.closed <= closed
        and mark.latest_taught <= session.latest_credible < mark.earliest_skipped
    )


def results_after(
    session: Session, mark: Bookmark, has_tickets: bool, size: int
) -> Iterator[tuple[list[Result], Bookmark]]:
    """One batch or more, of about so many results, each with the bookmark that follows it."""
    window, credible = session.settings.window, session.latest_credible
    decisions: Iterator[_Turn] = iter(())
    if window is not None:
        decisions = _closings(session, mark.closed, window)
    elif has_tickets:
        decisions = _answered_in_a_row(session, mark.next_decision)
    arrivals = _arrivals(session, mark.next_arrival, window is None and not has_tickets)
    tickets = lru_cache(maxsize=4)(lambda seq: session.log.at(seq).content)
    batch, at = list[Result](), mark._asdict()
    for _, moved, pulls in heapq.merge(decisions, arrivals, key=lambda turn: turn[0]):
        at |= moved
        for pull in pulls:
            if (pulled := pull.pulled or 0) > credible:
                at["earliest_skipped"] = min(at["earliest_skipped"], pulled)
            elif pull.kind != events.VOID:
                at["taught"] += 1
                at["latest_taught"] = max(at["latest_taught"], pulled)
                results = session.results(pull)
                if has_tickets and (ticket := _ticket(session, pull, tickets)):
                    results = [result._replace(ticket=ticket) for result in results]
                batch += results
        if len(batch) >= size:
            yield batch, Bookmark(**at)
            batch = []
    yield batch, Bookmark(**at)._replace(next_arrival=session.next_seq)


def _arrivals(session: Session, first: int, with_decisions: bool) -> Iterator[_Turn]:
    log, head = session.log, session.summary.head
    if first > head:
        return
    revised = log.revisions(first) if session.summary.corrected or session.summary.voided else []
    latest = {event.subject: event for event in revised if event.seq <= head}
    for event in log.since(first) if with_decisions else log.observations(first):
        if event.results is not None and event.replaced is None and event.seq <= head:
            yield event.time, {"next_arrival": event.seq + 1}, [latest.get(event.subject, event)]


def _closings(session: Session, after: int, window: int) -> Iterator[_Turn]:
    pulls = session.log.decided_between(after, session.now - window, session.summary.head)
    for time, together in groupby(pulls, lambda pull: pull.pulled or 0):
        yield time + window, {"closed": time}, list(together)


def _answered_in_a_row(session: Session, first: int) -> Iterator[_Turn]:
    head = session.summary.head
    for decision, *later in session.log.histories(first, head, head):
        if decision.was_chosen:
            if not later:
                return
            yield later[0].time, {"next_decision": decision.seq + 1}, later[-1:]


def _ticket(session: Session, pull: Event, stored: Callable[[int], Any]) -> tuple[float, ...]:
    """A ticket that was written for an earlier model can't be read."""
    if pull.tickets is not None and pull.tickets > session.summary.model[-1]:
        with pull.being_read():
            return tuple(map(float, stored(pull.tickets)[pull.arm]))
    if pull.was_chosen and pull.allocation is None and pull.tickets is None:
        return (0.0,)  # in release 0.1, a proof that places no bets wrote no ticket
    return ()
