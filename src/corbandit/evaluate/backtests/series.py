"""An interval for a mean over time, when neighbouring periods are alike.

A busy week makes seven good days, so days aren't independent draws. Slow waves in the series nearly
are, and the mean is the slowest wave of all. So its variance is taken from the next slowest few:
the equal-weighted cosine estimator of Lazarus, Lewis, Stock and Watson (2018), with Student's t.
"""

from typing import NamedTuple

import numpy as np
from scipy.fft import dct
from scipy.special import stdtrit

from corbandit.arrays import Floats, Ints

LEVEL = 0.95
# The paper takes 0.4 T^(2/3) waves. Sales also follow seasons, which fewer and slower waves catch.
_MOST_WAVES = 12


class SeriesMean(NamedTuple):
    """A mean for each row, with its 95% interval. One period alone gives no interval."""

    mean: float
    low: float | None
    high: float | None


def series_mean(values: Floats, periods: Ints) -> SeriesMean:
    """The mean of values in order of time. Those of one period count as one draw."""
    mean = float(values.mean())
    surprises = np.bincount(np.unique(periods, return_inverse=True)[1], values - mean)
    length = len(surprises)
    if length < 2:
        return SeriesMean(mean, None, None)
    waves = min(max(round(0.4 * length ** (2 / 3)), 1), _MOST_WAVES)
    variance = np.mean(dct(surprises, norm="ortho")[1 : waves + 1] ** 2)
    half = float(stdtrit(waves, (1 + LEVEL) / 2) * np.sqrt(variance * length) / len(values))
    return SeriesMean(mean, mean - half, mean + half)
