"""Drawing the chance that the hidden value reaches each offer."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.offers.unnoticed import LIFTS

_FARTHEST = 40.0  # log-odds


class OfferCurves(NamedTuple):
    """For each row, the normal law of the log-odds of success at its list's knots.

    Knots run from the offer that succeeds most often: the lowest price, or the highest bid.
    """

    mean: Floats  # rows x knots
    cov: Floats
    lifts: Floats  # rows x knots x `LIFTS`: the odds that a knot does so much better

    def draw(self, draws: int, spread: Floats | float, rng: np.random.Generator) -> Floats:
        """Rows x draws x knots, which never rise from one knot to the next.

        `spread` is a share of the law's own, for all rows or as rows x 1 x 1.
        """
        rows, knots = self.mean.shape
        noise = spread * rng.standard_normal((rows, draws, knots))
        odds = _falling(self.mean[:, None] + noise @ _roots(self.cov).mT, self.cov)
        # In some draws, every knot whose results leave enough doubt does better than they say.
        luck = rng.random((rows, draws, 1)) / spread**2
        lucky = np.nonzero(luck[..., 0] < self.lifts.max(axis=(1, 2))[:, None])
        if len(lucky[0]):
            lifts = (LIFTS * (luck[lucky][..., None] < self.lifts[lucky[0]])).max(axis=2)
            lifts[:, 0] = np.minimum(lifts[:, 0], LIFTS[0])  # no easier offer bounds this one
            odds[lucky] = np.minimum.accumulate(odds[lucky] + lifts, axis=1)
        return odds


def _roots(covs: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(covs))
    except np.linalg.LinAlgError:  # some sum of the knots is known to within rounding
        variances, axes = np.linalg.eigh(covs)
        return np.asarray(axes * np.sqrt(np.maximum(variances, 0))[:, None])


def _falling(odds: Floats, cov: Floats) -> Floats:
    """The nearest curves that never rise. Where two knots disagree, the better known gives less."""
    if (odds[..., 1:] <= odds[..., :-1]).all():
        return odds
    # Each curve is put wholly below the one before, so that one call mends them all.
    drops = 3 * _FARTHEST * np.arange(odds[..., 0].size).reshape(*odds.shape[:2], 1)
    lowered = np.minimum(np.maximum(odds, -_FARTHEST), _FARTHEST) - drops
    variances, rows = cov.diagonal(0, 1, 2), np.arange(len(cov))
    surest = variances.argmin(axis=1)  # doubt that all knots share doesn't bear on their order
    apart = variances + variances[rows, surest, None] - 2 * cov[rows, surest]
    weights = np.ones(odds.shape) / np.maximum(apart, 1e-6)[:, None]
    from scipy.optimize import isotonic_regression  # slow to import, and seldom needed

    mended = isotonic_regression(lowered.ravel(), weights=weights.ravel(), increasing=False).x
    return np.asarray(mended.reshape(odds.shape) + drops)
