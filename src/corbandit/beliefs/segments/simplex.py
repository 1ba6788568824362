"""A Gaussian belief about a mix, made to respect that no share is negative."""

import math

import numpy as np
from scipy.special import erfcx

from corbandit.arrays import Floats

_CLEAR = 2.0  # standard deviations above 0 at which a share is left alone
_FARTHEST = 30.0  # standard deviations below 0, past which the truncated variance loses its digits


def within_simplex(
    mean: Floats, covariance: Floats, centre: Floats, basis: Floats
) -> tuple[Floats, Floats]:
    """The moments given that `centre + basis @ x` is positive. Each share is cut off once."""
    waiting = np.ones(len(centre), dtype=np.bool_)
    while True:
        with_shares = basis @ covariance
        deviations = np.sqrt(np.maximum((with_shares * basis).sum(axis=1), 1e-18))
        margins = np.where(waiting, (centre + basis @ mean) / deviations, np.inf)
        state = margins.argmin()
        if margins[state] > _CLEAR:
            return mean, covariance
        waiting[state] = False
        margin = max(margins[state], -_FARTHEST)
        lift = math.sqrt(2 / math.pi) / erfcx(-margin / math.sqrt(2))
        along = with_shares[state] / deviations[state]
        mean = mean + lift * along
        covariance = covariance - lift * (lift + margin) * np.outer(along, along)
