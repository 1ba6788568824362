"""The log as rows that a person or a data frame can read."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from corbandit.live.offering import Offering
from corbandit.live.outcomes import labelled_outcome, reward_of
from corbandit.model.times import to_datetime
from corbandit.store.events import Event, from_json

COLUMNS = (
    *("seq", "time", "kind", "id", "key", "arm", "probability"),
    *("outcome", "reward", "replaces", "pulled", "detail"),
    *("group", "context", "terms", "dated", "counts", "replaced_counts", "holdout"),
    *("customer", "zone", "sold_out"),
)


def readable(log: Iterable[Event], offering: Offering) -> Iterator[dict[str, Any]]:
    """Each event as a dictionary of `COLUMNS`, with its outcome's reward and ISO 8601 times."""

    @lru_cache(maxsize=4096)
    def reward(name: str | None, label: str, terms: str | None) -> float | None:
        model, arm = offering.model, None if name is None else offering.arm(name, True)
        paid = reward_of(model, arm, labelled_outcome(model, arm, label), from_json(terms) or {})
        return None if math.isnan(paid) else paid

    for event in log:
        row = event._asdict()
        row |= {column: _time_text(row[column]) for column in ("time", "pulled", "dated")}
        for flag in ("holdout", "sold_out"):  # SQLite gives 1
            row[flag] = None if row[flag] is None else bool(row[flag])
        with event.being_read():
            row["reward"] = event.outcome and reward(event.arm, event.outcome, event.terms)
        yield {column: row[column] for column in COLUMNS}


def _time_text(micros: int | None) -> str | None:
    return None if micros is None else to_datetime(micros).isoformat(timespec="microseconds")
