"""Standardising a number whose units nobody has told us."""

import math
from dataclasses import dataclass

_STRAY = 10.0  # a value counts as at most this many deviations from the mean
_SETTLED = 8  # values, before any is taken for a stray
_PLAIN = 3.0  # scores beyond this are squashed
_FARTHEST = 6.0


@dataclass
class Scaler:
    """The centre and the unit in use follow the running ones only when those have moved far.

    Each change alters what the weights learnt so far mean, so changes should be few and early.
    """

    centre: float = 0.0
    unit: float = 0.0
    count: float = 0.0
    mean: float = 0.0
    squares: float = 0.0
    first: float = 0.0
    gap: float = 0.0  # from the first value to the only other one; infinite once there is a third

    def score(self, value: float) -> float:
        if not self.unit:
            return 0.0
        score = (value - self.centre) / self.unit
        if abs(score) <= _PLAIN:
            return score
        return math.copysign(min(_PLAIN + math.log(abs(score) / _PLAIN), _FARTHEST), score)

    @property
    def is_flag(self) -> bool:
        return 0 < abs(self.gap) < math.inf

    def note(self, value: float) -> None:
        if not self.count:
            self.first = self.centre = value
        elif value != self.first and value - self.first != self.gap:
            self.gap = math.inf if self.gap else value - self.first
        if self.count >= _SETTLED and self.unit:
            reach = _STRAY * self.unit
            value = min(max(value, self.mean - reach), self.mean + reach)
        self.count += 1
        step = value - self.mean
        self.mean += step / self.count
        self.squares += step * (value - self.mean)

        unit = abs(self.gap) / 2 if self.is_flag else math.sqrt(self.squares / self.count)
        if not unit / 1.6 <= self.unit <= unit * 1.6 or abs(self.mean - self.centre) > 0.7 * unit:
            self.centre, self.unit = self.mean, unit
