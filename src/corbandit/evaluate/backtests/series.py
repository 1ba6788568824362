"""An interval for a mean over time, when neighbouring periods are alike.

A busy week makes seven good days, so days aren't independent draws. Slow waves in the series nearly
are, and the mean is the slowest wave of all, so its variance is taken from the next slowest few
(Lazarus, Lewis, Stock and Watson, 2018). Where the series has a long memory, slower waves are
larger and the mean's is the largest. So the variance is averaged over lengths of memory, each
weighed by how well it explains the waves' sizes (after Müller and Watson, 2008).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.fft import dct
from scipy.special import stdtrit

from corbandit.arrays import Floats, Ints

LEVEL = 0.95
_MOST_WAVES = 24
_MEMORIES = 0.5 ** np.arange(1, 7)  # as shares of the series' length; no memory is a seventh case
_PRIOR = np.r_[np.ones(len(_MEMORIES)), 2.0]


class SeriesMean(NamedTuple):
    """A mean for each row, with its 95% interval. One period alone gives no interval."""

    mean: float
    low: float | None
    high: float | None


def series_mean(values: Floats, periods: Ints) -> SeriesMean:
    """The mean of values whose periods ascend. Those of one period count as one draw."""
    mean = float(values.mean())
    starts = np.flatnonzero(np.r_[True, periods[1:] != periods[:-1]])
    if len(starts) < 2:
        return SeriesMean(mean, None, None)
    of_waves, of_total = _variances(len(starts))
    waves = of_waves.shape[1]
    sizes = dct(np.add.reduceat(values - mean, starts), norm="ortho")[1 : waves + 1] ** 2
    if not sizes.any():
        return SeriesMean(mean, mean, mean)
    scales = (sizes / of_waves).mean(axis=1)
    evidence = -0.5 * (np.log(of_waves).sum(axis=1) + waves * np.log(scales))
    variance = np.average(scales * of_total, weights=_PRIOR * np.exp(evidence - evidence.max()))
    half = float(stdtrit(waves, (1 + LEVEL) / 2) * np.sqrt(variance) / len(values))
    return SeriesMean(mean, mean - half, mean + half)


@lru_cache(maxsize=256)
def _variances(length: int) -> tuple[Floats, Floats]:
    """Of each wave and of the total, in an AR(1) series with each memory and shocks of size 1."""
    waves = min(length - 1, max(length // 4, 4), _MOST_WAVES)  # all slower than a week's rhythm
    alike = np.r_[np.exp(-1 / (_MEMORIES * length)), 0.0]
    cosines = np.cos(np.pi * np.arange(1, waves + 1) / length)
    of_waves = 1 / (1 + alike[:, None] ** 2 - 2 * alike[:, None] * cosines)
    of_total = (length - 2 * alike * (1 - alike**length) / (1 - alike**2)) / (1 - alike) ** 2
    return of_waves, of_total
