"""A learner's state at some points of the log, in the store's caches.

A checkpoint holds the shared part and the groups that changed since the one before. Checkpoints
thin out with age, so a correction costs a replay about as long as it was late.
"""

from typing import Any, NamedTuple

from corbandit.live.experiment.learning.ordering import Position
from corbandit.live.snapshot import SnapshotError
from corbandit.store.caches import Caches

_INDEX = "checkpoints"


class Checkpoint(NamedTuple):
    position: Position
    parts: dict[str | None, Any]


class CheckpointIndex(NamedTuple):
    """The stored checkpoints, oldest first. They allow for the log up to the event `head`."""

    positions: tuple[Position, ...] = ()
    head: int = 0
    head_time: int = 0
    rows: int = 0  # so that a row that was deleted isn't taken for a group with no results


def read_index(caches: Caches, stamp: str) -> CheckpointIndex:
    stored: Any = caches.read(_INDEX, stamp) or [()]
    positions, *rest = stored
    listed = (Position(taught, tuple(turn), *cursors) for taught, turn, *cursors in positions)
    index = CheckpointIndex(tuple(listed), *rest)
    return index if index.positions and index.rows == caches.versions() else CheckpointIndex()


def read_part(caches: Caches, stamp: str, group: str | None, position: Position) -> Any:
    """A part as it was at a checkpoint, or None for a group that had no results by then."""
    found = caches.find(_name(group), stamp, position.taught) if position.taught else None
    if found is not None and found.content is None:
        raise SnapshotError("a cached state is damaged")
    return found and found.content


def write(
    caches: Caches, stamp: str, kept: CheckpointIndex, new: list[Checkpoint]
) -> CheckpointIndex:
    """Store checkpoints that follow those in `kept`, and drop any others."""
    caches.drop_after(kept.positions[-1].taught if kept.positions else 0)
    for position, parts in new:
        caches.write(stamp, {_name(group): part for group, part in parts.items()}, position.taught)
    by_number = {at.taught: at for at in (*kept.positions, *(each.position for each in new))}
    numbers = list(by_number)
    for middle in reversed(range(1, len(numbers) - 1)):
        if numbers[middle + 1] - numbers[middle - 1] <= numbers[-1] - numbers[middle + 1]:
            caches.drop_replaced(numbers[middle - 1], numbers[middle + 1])
            del numbers[middle]
    index = kept._replace(
        positions=tuple(map(by_number.__getitem__, numbers)), rows=caches.versions()
    )
    caches.write(stamp, {_INDEX: index})
    return index


def _name(group: str | None) -> str:
    return "policy" if group is None else f"group {group}"
