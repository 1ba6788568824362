"""An arm of an ordered problem, and recognising a table that spells one out."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from corbandit.arrays import Floats, Ints, frozen
from corbandit.errors import CorbanditError
from corbandit.model.arms import Arm, ExactArm
from corbandit.model.lines.kinds import line_of
from corbandit.model.lines.line import Line
from corbandit.model.names import Names, as_name, numeric_value
from corbandit.remembering import cached_property


class LineArm(ExactArm):
    """A price, bid or quantity. Its row of the table is spelt out only when it is asked for."""

    has_labels = True

    def __init__(self, line: Line, index: int) -> None:
        self.line, self._index = line, index
        self.name, self.n_states = as_name(line.options[index]), len(line.thresholds) + 1

    @cached_property
    def n_outcomes(self) -> int:
        return len(self.line.labels(self._index))

    @cached_property
    def rewards(self) -> Floats:  # type: ignore[override]
        return frozen(self.line.rewards(self._index))

    @cached_property
    def outcome_of_state(self) -> Ints:  # type: ignore[override]
        outcomes: Ints = self.line.outcome_of(self._index, np.arange(self.n_states))
        return frozen(outcomes)

    @property
    def _outcome_names(self) -> Names:
        return _shared_names(self.line.labels(self._index))

    def _table_entry(self) -> dict[str, Any]:
        labels = np.array([*map(str, self.line.labels(self._index))], dtype=object)
        shown = self.outcome_of_state
        return {"rewards": self.rewards[shown].tolist(), "labels": labels[shown].tolist()}

    def label(self, outcome: int) -> str:
        return str(self.line.labels(self._index)[outcome])

    def find_label(self, text: object) -> int | None:
        """A quantity's outcomes are the numbers up to it, which needn't be listed to be found."""
        labels = self.line.labels(self._index)
        if not isinstance(labels, range):
            return super().find_label(text)
        sold = numeric_value(as_name(text))
        return int(sold) if sold is not None and sold.is_integer() and int(sold) in labels else None


@lru_cache(maxsize=256)
def _shared_names(labels: Sequence[object]) -> Names:
    return Names("outcome", labels)


def line_behind(table: Sequence[Arm], problem: Mapping[str, Any] | None) -> Line | None:
    """The line that a problem describes, provided that it gives exactly this table."""
    first = table[0]
    if isinstance(first, LineArm) and problem == first.line.problem:
        is_whole = all(isinstance(arm, LineArm) and arm.line is first.line for arm in table)
        if is_whole and [arm.name for arm in table] == list(map(as_name, first.line.options)):
            return first.line
    try:
        stated = line_of(problem or {})
        # A program that sorts JSON keys leaves the arms in another order than the problem's.
        line = line_of(stated.problem | {stated.listed_as: [arm.value for arm in table]})
    except CorbanditError:
        return None
    fits = all(_spells(arm, LineArm(line, index)) for index, arm in enumerate(table))
    return line if fits and set(line.options) == set(stated.options) else None


def _spells(arm: Arm, meant: LineArm) -> bool:
    return (
        isinstance(arm, ExactArm)
        and np.array_equal(arm.outcome_of_state, meant.outcome_of_state)
        and np.array_equal(arm.rewards, meant.rewards)
        and arm.labels == meant.labels
    )
