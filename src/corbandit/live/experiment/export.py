"""The log as rows that a person or a data frame can read."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from corbandit.model.model import Model
from corbandit.model.times import to_datetime
from corbandit.store.events import Event, from_json

COLUMNS = (
    *("seq", "time", "kind", "id", "key", "arm", "probability"),
    *("outcome", "reward", "replaces", "pulled", "detail"),
    *("group", "context", "terms", "dated", "counts", "replaced_counts", "holdout"),
)


def readable(log: Iterable[Event], model: Model) -> Iterator[dict[str, Any]]:
    """Each event as a dictionary of `COLUMNS`, with its outcome's reward and ISO 8601 times.

    `model` has every arm that was added, under the first terms.
    """

    @lru_cache(maxsize=4096)
    def reward(arm: str, outcome: str, terms: str | None) -> float | None:
        entry = model.arm_under(model.arm_index(arm), from_json(terms))
        paid = float(entry.rewards[entry.labelled(outcome)])
        return None if math.isnan(paid) else paid

    for event in log:
        row = event._asdict()
        row |= {column: _time_text(row[column]) for column in ("time", "pulled", "dated")}
        row["holdout"] = None if event.holdout is None else bool(event.holdout)  # SQLite gives 1
        with event.being_read():
            row["reward"] = event.outcome and reward(event.arm, event.outcome, event.terms)
        yield {column: row[column] for column in COLUMNS}


def _time_text(micros: int | None) -> str | None:
    return None if micros is None else to_datetime(micros).isoformat(timespec="microseconds")
