"""How fast the level wanders, how much one period's customers share, and when it has jumped.

Each period ends with one surprise: how far its level lay from the forecast. Small filters, one for
each pair of a drift and a shock, follow those surprises, and are weighed by how well they foretold
them. A run of surprises on one side is a jump.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from corbandit.arrays import Floats

LONGEST_GAP = 365.0  # days; a longer silence adds no more doubt

_DRIFTS, _SHOCKS = (
    grid.ravel() ** 2
    for grid in np.meshgrid(
        [0.001, 0.004, 0.01, 0.02, 0.04, 0.08, 0.16], [0.01, 0.04, 0.08, 0.15, 0.3, 0.6]
    )
)
RIVALS = len(_DRIFTS)
FADE = 0.996  # of old credit, each period
_LOG_PRIOR = -np.log(_DRIFTS) / 4  # slow drift is the likelier
_ALARM = 3.6  # deviations, of a run's sum
_TAILS = 6.0  # the degrees of freedom of a surprise, so that one odd day decides little
_STUDENT_EXCESS = 1.3  # a normal's variance, over the square of the scale that such tails fit to it
_RUN = 10  # periods
_MOST_SURPRISE = 3.0  # deviations: what one period can add to a run


@dataclass
class Drift:
    """One group's filters. The last of them mirrors the belief itself."""

    levels: Floats = field(default_factory=lambda: np.zeros(RIVALS + 1))
    doubts: Floats = field(default_factory=lambda: np.zeros(RIVALS + 1))
    credit: Floats = field(default_factory=lambda: np.zeros(RIVALS))
    run: Floats = field(default_factory=lambda: np.zeros(_RUN))  # the latest surprise is first

    def rates(self, common_credit: Floats, shock_lean: float) -> tuple[float, float]:
        """The variance of a day's drift, and of a period's shock.

        While the shock is in doubt it errs on the large side, since too small a one would leave
        the intervals too narrow for good. A negative `shock_lean` expects small ones.
        """
        credit = self.credit + common_credit + _LOG_PRIOR + shock_lean * np.log(_SHOCKS)
        weights = np.exp(credit - credit.max())
        weights /= weights.sum()
        drift = np.sum(weights * np.sqrt(_DRIFTS)) ** 2
        return float(drift), _STUDENT_EXCESS * math.sqrt(np.sum(weights * _SHOCKS**2))

    def wait(self, days: float, rate: float) -> None:
        self.doubts[:-1] += days * _DRIFTS
        self.doubts[-1] += days * rate

    def score(self, surprise: float, noise: float, shock: float) -> Floats:
        """Follow a surprise whose variance, but for the shock, was `noise`. Returns new credit."""
        misses = self.levels[-1] + surprise - self.levels
        totals = self.doubts + max(noise - self.doubts[-1], 0.1 * noise) + np.append(_SHOCKS, shock)
        excess = misses**2 / totals / _TAILS
        gains = self.doubts / totals / np.maximum(1, excess / 1.5)
        self.levels += gains * misses
        self.doubts *= 1 - gains
        credit = -(np.log(totals) + (_TAILS + 1) * np.log1p(excess))[:-1] / 2
        credit -= credit.max()
        self.credit = FADE * self.credit + credit
        self.run[1:] = self.run[:-1]
        self.run[0] = min(max(surprise / math.sqrt(noise + shock), -_MOST_SURPRISE), _MOST_SURPRISE)
        return np.asarray(credit)

    def has_jumped(self) -> bool:
        sums = np.abs(np.cumsum(self.run)) / np.sqrt(np.arange(1, _RUN + 1))
        return bool(sums.max() > _ALARM)

    def restart(self, variance: float) -> None:
        self.run[:] = 0
        self.doubts += variance
