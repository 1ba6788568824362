"""95% intervals from posterior draws."""

import numpy as np

from corbandit.arrays import Floats

_NEAR_EDGE = 0.15  # of the interval's width


def share_intervals(draws: Floats) -> tuple[Floats, Floats]:
    """Each column's central interval, for quantities between 0 and 1.

    No draw is ever exactly 0, so a central interval would always miss a state that never occurs.
    An end that comes close to 0 or 1 is therefore moved there.
    """
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    near = _NEAR_EDGE * (high - low)
    return np.where(low < near, 0.0, low), np.where(high > 1 - near, 1.0, high)
