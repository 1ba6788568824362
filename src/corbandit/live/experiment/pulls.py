"""Each pull as it stands now: what it showed, whether that counts yet, and what it earned."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from corbandit.live.experiment.state.session import Session
from corbandit.live.moments import Moment
from corbandit.live.outcomes import outcome_label, reward_of
from corbandit.live.results import Result
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.lines.stock import StockLine
from corbandit.store import events
from corbandit.store.events import Event, from_json

if TYPE_CHECKING:
    import pandas as pd

_BEFORE = ("id", "time", "key", "group")
_AFTER = ("arm", "probability", "holdout", "outcome", "count", "reward", "status")
_WHERE_THEY_APPLY = ("sold_out", "customer")


class StandingPull(NamedTuple):
    first: Event
    latest: Event
    status: Literal["reported", "silent", "pending", "void"]
    arm: float | None
    terms: dict[str, float]  # all of a line's, as they were for this pull
    baseline: float | None  # its group's, when the pull was decided
    results: list[Result]  # none unless the pull counts
    rewards: list[float]  # of each of them; NaN if it is hidden, or the stock isn't known

    @property
    def counts(self) -> bool:
        return self.status in ("reported", "silent")

    @property
    def size(self) -> int:
        return sum(result.count for result in self.results)

    @property
    def reward(self) -> float:
        pairs = zip(self.results, self.rewards, strict=True)
        return float(sum(result.count * reward for result, reward in pairs))


def stock_is_out_of_date(session: Session) -> bool:
    """Whether sales have come in for a period after the items' latest count, or planned from it."""
    offering, summary = session.offering, session.summary
    if not (offering.items.have_stock and isinstance(offering.model.line, StockLine)):
        return False
    counted = session.log.at(summary.items[-1])
    for first, *later in session.log.histories(counted.seq, summary.head, summary.head):
        is_later = first.happened != first.time and first.happened > counted.time
        has_result = [first, *later][-1].results is not None
        if has_result and (is_later or "on_hand" in (first.content or {})):
            return True
    return False


def standing_pulls(session: Session) -> Iterator[StandingPull]:
    """In the order begun."""
    offering, head, has_window = session.offering, session.summary.head, session.settings.window
    model, original = offering.model, session.settings.offering(offering.model)

    @lru_cache(maxsize=4096)
    def terms_in(text: str | None) -> dict[str, float]:
        return model.line_under(from_json(text) or {}).all_terms if model.line else {}

    @lru_cache(maxsize=4096)
    def reward(arm: float | None, outcome: float, terms: str | None) -> float:
        return reward_of(model, arm, outcome, terms_in(terms))

    for first, *later in session.log.histories(1, head, head):
        latest = later[-1] if later else first
        status: Any = "silent" if latest.outcome is None and latest.counts is None else "reported"
        if latest.kind == events.VOID:
            status = "void"
        elif session.is_waiting(first) or (status == "silent" and not has_window):
            status = "pending"
        results = session.results(latest) if status in ("reported", "silent") else []
        with first.being_read():
            session.context_of(first)
            shared = offering.baseline_of(first.group) and original.baseline_of(first.group)
            name = (first.content or {}).get("baseline") or shared
            baseline = None if name is None else offering.arm(name, True)
            about = session.arm_of(latest), terms_in(latest.terms), baseline
            rewards = [reward(result.arm, result.outcome, latest.terms) for result in results]
        yield StandingPull(first, latest, status, *about, results, rewards)


def pull_frame(session: Session) -> "pd.DataFrame":
    """A feature's column has its name, unless one of ours has that."""
    import pandas as pd

    kinds, ours = session.offering.features.kinds, (*_BEFORE, *_AFTER, *_WHERE_THEY_APPLY)
    features = {f"context.{name}" if name in ours else name: kind for name, kind in kinds.items()}
    columns = [*_BEFORE, *features, *_AFTER, *_WHERE_THEY_APPLY]
    numbers = ["probability", "reward", *(of for of, kind in features.items() if kind == "number")]
    frame = pd.DataFrame(_rows(session), columns=columns)
    unused = [] if isinstance(session.offering.model.line, StockLine | ShelfLine) else ["sold_out"]
    frame = frame.drop(columns=unused + ["customer"] * bool(frame["customer"].isna().all()))
    return frame.astype(dict.fromkeys(numbers, float) | {"holdout": bool, "count": "int64"})


def _rows(session: Session) -> Iterator[tuple[Any, ...]]:
    """A row for each pull that isn't void, or for each outcome of one that has counts."""
    offering = session.offering
    blank = (None,) * len(offering.features)
    for pull in standing_pulls(session):
        first = pull.first
        time = Moment(first.happened, first.zone).on_the_wall(offering.timezone)
        about = (
            *(first.id, time, first.key, first.group),
            *(session.context_of(pull.latest) or blank),
            *(pull.latest.arm, first.probability, bool(first.holdout)),
        )
        for result, reward in zip(pull.results, pull.rewards, strict=True):
            label = outcome_label(offering.model, result.arm, result.outcome)
            yield *about, label, result.count, reward, pull.status, result.sold_out, first.customer
        if not pull.results and pull.status != "void":
            yield *about, None, 0 if pull.counts else 1, None, pull.status, None, first.customer
