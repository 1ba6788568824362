"""Each pull as it stands now: what it showed, whether that counts yet, and what it earned."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from corbandit.live.experiment.state.session import Session
from corbandit.model.arms import Arm
from corbandit.model.times import to_datetime
from corbandit.store import events
from corbandit.store.events import Event, from_json

if TYPE_CHECKING:
    import pandas as pd

_BEFORE = ("id", "time", "key", "group")
_AFTER = ("arm", "probability", "holdout", "outcome", "count", "reward", "status")


class StandingPull(NamedTuple):
    first: Event
    latest: Event
    status: Literal["reported", "silent", "pending", "void"]
    arm: int
    entry: Arm  # under the pull's own terms
    outcomes: tuple[tuple[int, int], ...]  # with their counts; none unless the pull counts

    @property
    def counts(self) -> bool:
        return self.status in ("reported", "silent")

    @property
    def size(self) -> int:
        return sum(count for _, count in self.outcomes)

    @property
    def reward(self) -> float:
        """NaN if it is hidden."""
        return float(sum(self.entry.rewards[outcome] * count for outcome, count in self.outcomes))


def standing_pulls(session: Session) -> Iterator[StandingPull]:
    """In the order begun. Close the session's windows first."""
    summary, has_window = session.summary, session.settings.window is not None

    @lru_cache(maxsize=4096)
    def priced(name: str, terms: str | None) -> tuple[int, Arm]:
        arm = session.model.arm_index(name)
        return arm, session.model.arm_under(arm, from_json(terms))

    known: dict[object, tuple[tuple[int, int], ...]] = {}
    for first, *later in session.log.histories(1, summary.head, summary.head):
        latest = later[-1] if later else first
        with first.being_read():
            arm, entry = priced(first.arm, first.terms)
        is_reported = latest.outcome is not None or latest.counts is not None
        if latest.kind == events.VOID:
            yield StandingPull(first, latest, "void", arm, entry, ())
        elif summary.is_waiting(first) or not (is_reported or has_window):
            yield StandingPull(first, latest, "pending", arm, entry, ())
        else:
            if (result := (arm, latest.outcome, latest.counts)) not in known:
                known[result] = session.outcomes(latest)[1]
            status: Any = "reported" if is_reported else "silent"
            yield StandingPull(first, latest, status, arm, entry, known[result])


def pull_columns(session: Session) -> list[str]:
    """A feature's column has its name, unless one of ours has that."""
    names = session.settings.features.kinds
    features = [f"context.{name}" if name in (*_BEFORE, *_AFTER) else name for name in names]
    return [*_BEFORE, *features, *_AFTER]


def pull_rows(session: Session) -> Iterator[tuple[Any, ...]]:
    """A row for each pull that isn't void, or for each outcome of one that has counts."""
    blank = (None,) * len(session.settings.features)
    for pull in standing_pulls(session):
        first, entry = pull.first, pull.entry
        about = (
            *(first.id, to_datetime(first.happened), first.key, first.group),
            *(session.context_of(first) or blank),
            *(first.arm, first.probability, bool(first.holdout)),
        )
        for outcome, count in pull.outcomes:
            yield *about, entry.label(outcome), count, float(entry.rewards[outcome]), pull.status
        if not pull.outcomes and pull.status != "void":
            yield *about, None, 0 if pull.counts else 1, None, pull.status


def pull_frame(session: Session) -> "pd.DataFrame":
    import pandas as pd

    columns = pull_columns(session)
    kinds = zip(columns[len(_BEFORE) :], session.settings.features.kinds.values(), strict=False)
    numbers = ["probability", "reward", *(name for name, kind in kinds if kind == "number")]
    frame = pd.DataFrame(pull_rows(session), columns=columns)
    return frame.astype(dict.fromkeys(numbers, float) | {"holdout": bool, "count": "int64"})
