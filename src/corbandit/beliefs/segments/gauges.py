"""Each arm's gauge, kept in step with how often its outcomes really occur.

A filter weighs a pull by the noise in its outcome. If those weights changed between a day's sales
and the same day's refusals, the two would no longer add up to the day's result. So an arm's gauge
changes only when its results move on to a later day, or after many lessons.
"""

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.segments.directions import Directions, Gauge
from corbandit.beliefs.varying import Part
from corbandit.model.model import Model

_MANY_LESSONS = 32
_GROWTH = 1.2  # of an arm's pulls, below which its gauge is left alone
_PRIOR_PULLS = 20.0


class Gauges:
    def __init__(self, model: Model, directions: Directions, part: Part | None = None) -> None:
        self._directions, self._first_cell = directions, model.feedback.first_cell
        self._made: dict[int, Gauge] = {}
        arms = len(model.arms)
        fresh = {
            "gauge_counts": np.zeros(model.n_cells),  # as they were when each gauge last changed
            "gauge_days": np.zeros(arms),  # how many days the arm had been played on by then
            "arm_days": np.zeros(arms),
            "arm_latest": np.full(arms, -np.inf),
            "arm_lessons": np.zeros(arms),  # since the gauge changed
        }
        self._arrays = {name: (part or fresh)[name].copy() for name in fresh}

    def for_lesson(self, arm: int, day: float, counts: Floats) -> Gauge:
        """The gauge for an arm's next lesson, given the count of each cell before that lesson."""
        arrays, cells = self._arrays, slice(self._first_cell[arm], self._first_cell[arm + 1])
        is_later = day > arrays["arm_latest"][arm]
        if is_later:
            arrays["arm_latest"][arm] = day
            arrays["arm_days"][arm] += 1
        arrays["arm_lessons"][arm] += 1
        may_change = is_later or arrays["arm_lessons"][arm] > _MANY_LESSONS
        if may_change and counts[cells].sum() > _GROWTH * arrays["gauge_counts"][cells].sum():
            arrays["gauge_counts"][cells] = counts[cells]
            arrays["gauge_days"][arm], arrays["arm_lessons"][arm] = arrays["arm_days"][arm], 0
            self._made.pop(arm, None)
        if arm not in self._made:
            self._made[arm] = self._make(arm, arrays["gauge_counts"][cells])
        return self._made[arm]

    def dump(self) -> Part:
        return {name: array.copy() for name, array in self._arrays.items()}

    def _make(self, arm: int, counts: Floats) -> Gauge:
        law = self._directions.law(arm)
        chances = (counts * (law > 0) + _PRIOR_PULLS * law) / (counts.sum() + _PRIOR_PULLS)
        # An outcome that has been rare may be common on another day, and mustn't weigh too much.
        least = law / (2 + self._arrays["gauge_days"][arm])
        return self._directions.gauge(arm, np.maximum(chances, least))
