"""Estimates of S(t) = P(X >= t) from values of X that were seen whole or in part.

Each value comes with the number of `times` that it was seen.
"""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.tables.float_noise import is_noise


class Survival(NamedTuple):
    """S at each threshold. The two curves differ only where the data can't tell."""

    low: Floats
    high: Floats


def empirical(values: Floats, times: Floats, thresholds: Floats) -> Survival:
    shares = _at_least(values, times, thresholds) / times.sum()
    return Survival(shares, shares)


def kaplan_meier(sales: Floats, sold_out: Flags, times: Floats, thresholds: Floats) -> Survival:
    """Demand's product-limit estimate (Kaplan and Meier, 1958).

    A day that sold out shows only that demand reached the stock, so it is no evidence on whether
    demand stopped there: it leaves the days at risk one unit earlier.
    """
    demands, which = np.unique(sales[~sold_out], return_inverse=True)
    days = np.bincount(which, times[~sold_out])
    at_risk = _at_least(sales - sold_out, times, demands)
    steps = np.append(1.0, np.cumprod(1 - days / at_risk))
    high = steps[np.searchsorted(demands, thresholds)]
    return Survival(np.where(thresholds <= sales.max(), high, 0.0), high)


def isotonic(offers: Floats, reached: Flags, times: Floats, thresholds: Floats) -> Survival:
    """The maximum-likelihood S, given only whether X reached each offer (Ayer et al., 1955).

    It is the falling curve nearest to each offer's share, joined by straight lines.
    """
    from scipy.optimize import isotonic_regression

    distinct, which = np.unique(offers, return_inverse=True)
    is_new = np.append(
        True, ~is_noise(distinct[1:], distinct[:-1]) | np.isin(distinct, thresholds)[1:]
    )
    tried, which = distinct[is_new], (np.cumsum(is_new) - 1)[which]
    weights = np.bincount(which, times)
    shares = np.bincount(which, times * reached) / weights
    fitted = isotonic_regression(shares, weights=weights, increasing=False).x
    return Survival(
        np.interp(thresholds, tried, fitted, right=0.0),
        np.interp(thresholds, tried, fitted, left=1.0),
    )


def as_mix(survival: Floats) -> Floats:
    """The shares below the first threshold, between each and the next, and from the last up."""
    return np.maximum(-np.diff(survival, prepend=1.0, append=0.0), 0.0)


def _at_least(values: Floats, times: Floats, thresholds: Floats) -> Floats:
    order = np.argsort(values)
    from_each_up = np.append(np.cumsum(times[order][::-1])[::-1], 0.0)
    return from_each_up[np.searchsorted(values[order], thresholds)]
