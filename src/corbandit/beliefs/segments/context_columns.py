"""A context as a row of numbers, in columns that are added as the data call for them.

A category's column is 1 or 0. A number has ramps, which lead outwards from its first value, each
at least as long as all those before it. A new column is 0 in every earlier row, so no column ever
changes its meaning. Numbers therefore need no scaling, and their effects needn't be straight.
"""

import json
import math
from dataclasses import asdict, dataclass, field

import numpy as np

from corbandit.arrays import Floats
from corbandit.model.features import Context, Features

_RESERVED = 8  # columns that are kept for each feature, so that no other takes them all
_MOST_RAMPS = 12  # of one number
_FOOT = 0.02  # of a ramp
_CROWDED = 8  # how many more values at a ramp's foot than above it show that an outlier made it


@dataclass
class _Column:
    place: int
    category: str | None = None
    start: float = 0.0
    end: float = 0.0
    total: float = 0.0  # over the rows in which the feature wasn't missing
    crowding: int = 0

    def at(self, value: str | float) -> float:
        if isinstance(value, str):
            return float(value == self.category)
        return min(max((value - self.start) / (self.end - self.start), 0.0), 1.0)


@dataclass
class _Seen:
    """One feature's columns and, for a number, its first value and Welford's running sums."""

    columns: list[_Column] = field(default_factory=list)
    rows: int = 0
    origin: float = 0.0
    mean: float = 0.0
    squares: float = 0.0


class Columns:
    def __init__(self, features: Features, capacity: int) -> None:
        self._seen = [_Seen() for _ in features.kinds]
        self._capacity = capacity
        self.width = 0

    def observe(self, context: Context) -> None:
        for seen, value in zip(self._seen, context, strict=False):
            if value is None:
                continue
            seen.rows += 1
            if not isinstance(value, str):
                self._observe_number(seen, value)
            elif all(column.category != value for column in seen.columns):
                self._add(seen, _Column(self.width, value))
            for column in seen.columns:
                column.total += column.at(value)

    def row(self, context: Context) -> Floats:
        """A missing value counts as the average one, and so does a category with no column."""
        row = np.empty(self.width)
        for seen, value in zip(self._seen, context or [None] * len(self._seen), strict=True):
            if isinstance(value, str) and all(column.category != value for column in seen.columns):
                value = None
            for column in seen.columns:
                row[column.place] = column.total / seen.rows if value is None else column.at(value)
        return row

    def places(self, feature: int) -> list[int]:
        return [column.place for column in self._seen[feature].columns]

    def contrasts(self, feature: int) -> list[tuple[str | None, float | None, Floats]]:
        """The changes worth reporting: a category or a number's step, and the change in the row."""

        def row_at(value: str | float) -> Floats:
            return self.row(tuple(value if i == feature else None for i in range(len(self._seen))))

        seen = self._seen[feature]
        if categories := [c.category for c in seen.columns if c.category is not None]:
            return [(category, None, row_at(category) - self.row(())) for category in categories]
        if not (seen.columns and seen.squares):
            return []
        step = math.sqrt(seen.squares / seen.rows)
        return [(None, step, (row_at(seen.mean + step) - row_at(seen.mean - step)) / 2)]

    def dump(self) -> str:
        return json.dumps([asdict(seen) for seen in self._seen])

    def load(self, dumped: str) -> None:
        self._seen = [
            _Seen(**seen | {"columns": [_Column(**column) for column in seen["columns"]]})
            for seen in json.loads(dumped)
        ]
        self.width = sum(len(seen.columns) for seen in self._seen)

    def _observe_number(self, seen: _Seen, value: float) -> None:
        if seen.rows == 1:
            seen.origin = value
        gap = value - seen.mean
        seen.mean += gap / seen.rows
        seen.squares += gap * (value - seen.mean)
        # A ramp that an outlier made is too long to tell ordinary values apart. It is kept, but
        # new ramps are laid over it.
        outwards = math.copysign(1.0, value - seen.origin)
        ramps = [c for c in seen.columns if (c.end - c.start) * outwards > 0]
        ramps = [ramp for ramp in ramps if ramp.crowding < _CROWDED]
        reach = ramps[-1].end if ramps else seen.origin
        if (value - reach) * outwards > 0 and len(seen.columns) < _MOST_RAMPS:
            self._add(seen, _Column(self.width, start=reach, end=2 * value - seen.origin))
        elif ramps and (height := ramps[-1].at(value)):
            ramps[-1].crowding += 1 if height < _FOOT else -1

    def _add(self, seen: _Seen, column: _Column) -> None:
        due = min(_RESERVED, self._capacity // len(self._seen))
        kept = sum(max(due - len(other.columns), 0) for other in self._seen if other is not seen)
        if self.width + kept < self._capacity:
            seen.columns.append(column)
            self.width += 1
