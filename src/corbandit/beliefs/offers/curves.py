"""Drawing the chance that the hidden value reaches each offer."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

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

    def draw(self, spreads: Floats, rng: np.random.Generator) -> Floats:
        """Rows x draws x knots, which never rise from one knot to the next.

        `spreads` is rows x draws, as shares of the law's own. What a draw leaves out of the spread
        it averages over.
        """
        knots = self.mean.shape[1]
        variances = self.cov.diagonal(0, 1, 2)[:, None]
        noise = rng.standard_normal((*spreads.shape, knots)) * spreads[..., None]
        odds = self.mean[:, None] + noise @ _roots(self.cov).mT
        odds = _averaged(odds, np.maximum(1 - spreads**2, 0)[..., None] * variances)
        odds = _falling(odds, self.cov)
        # In some draws, every knot whose results leave enough doubt does better than they say.
        luck = rng.random(spreads.shape) / spreads**2
        rows, draws = np.nonzero(luck < self.lifts.max(axis=(1, 2))[:, None])
        if len(rows):
            lifts = (LIFTS * (luck[rows, draws, None, None] < self.lifts[rows])).max(axis=2)
            lifts[:, 0] = np.minimum(lifts[:, 0], LIFTS[0])  # no easier offer bounds this one
            odds[rows, draws] = np.minimum.accumulate(odds[rows, draws] + lifts, axis=1)
        return odds


def _roots(covs: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(covs))
    except np.linalg.LinAlgError:  # some sum of the knots is known to within rounding
        variances, axes = np.linalg.eigh(covs)
        return np.asarray(axes * np.sqrt(np.maximum(variances, 0))[:, None])


def _averaged(odds: Floats, variances: Floats) -> Floats:
    """The log-odds of the mean chance, when the log-odds are uncertain."""
    shifts, most = odds / np.sqrt(1 + np.pi / 8 * variances) - odds, variances / 2
    return np.asarray(odds + np.minimum(np.maximum(shifts, -most), most))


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
    mended = isotonic_regression(lowered.ravel(), weights=weights.ravel(), increasing=False).x
    return np.asarray(mended.reshape(odds.shape) + drops)
