"""A learner's state at some points of the log, in the store's caches.

Checkpoints thin out with age, so a correction costs a replay about as long as it was late.
"""

from collections.abc import Mapping
from typing import Any

from corbandit.live.experiment.ordering import Bookmark, still_holds
from corbandit.live.experiment.state.session import Session

_INDEX, _STATE = "checkpoints", "policy"


def sound(session: Session, stamp: str, has_tickets: bool) -> list[Bookmark]:
    """The stored checkpoints that still hold, oldest first."""
    index: Any = session.log.caches.read(_INDEX, stamp)
    if index is None or not session.log.has(*index["seen"]):
        return []
    holds = still_holds(session, index["seen"][0], has_tickets)
    return [mark for mark in map(Bookmark._make, index["marks"]) if holds(mark)]


def exist(session: Session, stamp: str) -> bool:
    return session.log.caches.read(_INDEX, stamp) is not None


def state_at(session: Session, stamp: str, mark: Bookmark) -> str | None:
    found = session.log.caches.find(_STATE, stamp, mark.taught + 1)
    if found is None or found.content is None or found.content["mark"] != list(mark):
        return None
    return str(found.content["state"])


def store(session: Session, stamp: str, has_tickets: bool, new: Mapping[Bookmark, str]) -> None:
    """Add checkpoints that hold now, in place of any that come later or hold no more."""
    caches, first = session.log.caches, min(mark.taught for mark in new)
    marks = [mark for mark in sound(session, stamp, has_tickets) if mark.taught < first]
    caches.drop_after(marks[-1].taught + 1 if marks else 0)
    for mark, state in {mark.taught: (mark, state) for mark, state in new.items()}.values():
        caches.write(stamp, {_STATE: {"mark": mark, "state": state}}, mark.taught + 1)
        marks.append(mark)
    for middle in reversed(range(1, len(marks) - 1)):
        before, after = marks[middle - 1].taught, marks[middle + 1].taught
        if after - before <= marks[-1].taught - after:
            caches.drop_replaced(before + 1, after + 1)
            del marks[middle]
    seen = session.summary.head, session.summary.time
    caches.write(stamp, {_INDEX: {"seen": seen, "marks": marks}})
