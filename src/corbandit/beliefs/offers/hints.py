"""What a baseline hints: that the offers beside it pay about the same, and no far better one hides.

Hints are weighed like results when drawing, and count for less where real ones contradict them.
They are never stored, so they always use the request's own terms.
"""

import numpy as np
from scipy.special import expit

from corbandit.arrays import Floats
from corbandit.beliefs.offers.curves import OfferCurves
from corbandit.beliefs.offers.price_lists import PriceLists

_SLOPE_DOUBT = 0.17  # as a share of the slope that would make the baseline best
_KINK = 0.03  # the deviation of a knot from a smooth curve, in log-odds


def heeding_baselines(
    curves: OfferCurves,
    lists: PriceLists,
    which: int,
    baselines: Floats,
    margins: Floats,
    ages: Floats,
) -> OfferCurves:
    """`margins` is rows x knots. A row's hints fade once its age nears 1, and NaN has none."""
    rows, is_hinted = np.arange(len(baselines)), ~np.isnan(baselines)
    smooth = np.vander(lists.knots_along[which], 3)
    kinks = np.linalg.svd(smooth)[0].T[3:]  # the sums of knots that are 0 on any smooth curve
    mean, cov = curves.mean, curves.cov
    if len(kinks):
        forms = kinks * is_hinted[:, None, None]
        mean, cov = _given(mean, cov, forms, np.zeros(1), (_KINK + ages)[:, None])

    places = lists.places(which, np.nan_to_num(baselines))
    middle = np.clip(places.round(), 0, lists.knots - 1).astype(np.int64)
    easier, harder = np.maximum(middle - 1, 0), np.minimum(middle + 1, lists.knots - 1)
    easier = np.where(margins[rows, easier] > 0, easier, middle)
    applies = is_hinted & (margins[rows, easier] > 0) & (easier < harder)
    ratios = np.full(len(rows), 0.5)
    np.divide(margins[rows, easier], margins[rows, harder], out=ratios, where=applies)
    before = (middle - easier) / np.maximum(harder - easier, 1)
    falls = _fall_to_tie(mean[rows, middle], before, ratios)[:, None]
    forms = (np.eye(lists.knots)[easier] - np.eye(lists.knots)[harder]) * applies[:, None]
    mean, cov = _given(mean, cov, forms[:, None], falls, _SLOPE_DOUBT * falls + 1e-6)
    return OfferCurves(mean, cov, curves.lifts)


def _fall_to_tie(odds: Floats, before: Floats, ratios: Floats) -> Floats:
    """The fall in the log-odds that multiplies the chance of success by each ratio.

    `odds` are those on the way, after the share `before` of the fall.
    """
    falls = -np.log(ratios)
    for _ in range(4):
        start = np.minimum(expit(odds + before * falls), 0.99)
        falls = np.log((1 / ratios - start) / (1 - start))
    return np.asarray(falls)


def _given(
    mean: Floats, cov: Floats, forms: Floats, targets: Floats, deviations: Floats
) -> tuple[Floats, Floats]:
    """Condition each row's normal law on some of its forms being near their targets."""
    gains, misses = forms @ cov, targets - np.vecdot(forms, mean[:, None])
    total = gains @ forms.mT
    noise = np.maximum(deviations**2, misses**2 / 4 - total.diagonal(0, 1, 2))
    shares = np.linalg.solve(total + noise[..., None] * np.eye(forms.shape[1]), gains)
    return mean + (misses[:, None] @ shares)[:, 0], cov - gains.mT @ shares
