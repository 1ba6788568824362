"""The law of an open period's demand, given the logarithm of its rate.

    log(demand + OFFSET) is logistic about log(rate + OFFSET)
    its spread makes the variance about  lumpiness * rate + swing * rate^2

That is the variance of a negative binomial, so it suits a rate of 0.1 and of 100,000 alike, but
here every tail and quantile has a closed form. Doubt about the log rate adds to the swing.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from corbandit.arrays import Floats

OFFSET = 2.0  # units

_LOGISTIC = math.sqrt(3) / math.pi  # the scale of a logistic law whose deviation is 1
_STRANGE = 0.02  # the share of periods that come from a far wider law
_STRANGE_SWING = 0.7
_LOG_RATES = (-12.0, 30.0)


class DemandLaw(NamedTuple):
    """Its arrays broadcast, with a row for each period. A place is log(units + OFFSET)."""

    centre: Floats
    scale: Floats
    leverage: Floats  # how far the centre moves with the log rate

    @classmethod
    def of(cls, log_rate: Floats, doubt: Floats, lumpiness: Floats, swing: Floats) -> Self:
        rate = np.exp(np.minimum(np.maximum(log_rate, _LOG_RATES[0]), _LOG_RATES[1]))
        # Where the rate is small, the law should match the mean over the doubt, not the median.
        rate = rate * np.exp(np.minimum(doubt, 2.0) * (OFFSET / 2) / (rate + OFFSET))
        shifted = rate + OFFSET
        leverage = rate / shifted
        variance = leverage * (lumpiness / shifted + (swing + doubt) * leverage)
        return cls(np.log(shifted), _LOGISTIC * np.sqrt(variance), leverage)

    def share_of_variance(self, doubt: Floats) -> Floats:
        """How much of the scatter is down to some of the doubt about the log rate."""
        return np.asarray(doubt * (_LOGISTIC * self.leverage / self.scale) ** 2)

    def below(self, places: Floats) -> Floats:
        return np.asarray(0.5 + 0.5 * np.tanh((places - self.centre) / (2 * self.scale)))

    def units_at(self, shares: Floats) -> Floats:
        """The quantiles before they are rounded, which may be below 0."""
        places = self.centre + self.scale * np.log(shares / (1 - shares))
        return np.asarray(np.exp(np.minimum(places, _LOG_RATES[1])) - OFFSET)

    def between(self, edges: Floats) -> Floats:
        """The chance of lying between two places (the first axis), with strange periods."""
        away = edges - self.centre
        usual = np.tanh(away / (2 * self.scale))
        wide = 9 * self.scale**2 + (_STRANGE_SWING * self.leverage) ** 2
        both = (1 - _STRANGE) * usual + _STRANGE * away / np.sqrt(2 * wide + away * away)
        return np.asarray(np.maximum(both[1] - both[0], 1e-30) / 2)


def place_of(units: Floats) -> Floats:
    """Nothing lies below no demand, so a negative amount is as good as infinitely far."""
    return np.where(units > 0, np.log(np.maximum(units, 0) + OFFSET), -1e9)
