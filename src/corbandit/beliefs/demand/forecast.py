"""A forecast: the law of an open period, corrected by the series' shape, and closures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.demand.blind_spots import Suspicions
from corbandit.beliefs.demand.closures import ClosedChances
from corbandit.beliefs.demand.law import OFFSET, DemandLaw
from corbandit.beliefs.demand.noise import BINS
from corbandit.beliefs.forecasts import Forecast

_SCORES = np.linspace(-3.3, 3.3, 67)  # of a normal law, at which quantiles are tabulated
_SCORE_SHARES = np.diff(ndtr(np.r_[-np.inf, (_SCORES[1:] + _SCORES[:-1]) / 2, np.inf]))
_EDGE = 1e-9


@dataclass(eq=False)
class DemandForecast(Forecast):
    """The law's arrays and `grains` are columns."""

    law: DemandLaw
    shape: Floats  # rows x bins
    grains: Floats
    chances: ClosedChances
    idle: Floats
    doubts: Floats  # the variance of the log rate that a series' other periods share
    suspicions: Suspicions
    is_blind: Flags

    def __post_init__(self) -> None:
        self.closed, self.day_off = self.chances.total, self.chances.planned

    @cached_property
    def mean(self) -> Floats:  # type: ignore[override]
        return np.asarray((1 - self.closed) * self.open_mean)

    @cached_property
    def open_mean(self) -> Floats:
        """The first unit is counted by its chance, and the rest from quantiles before rounding."""
        first = 1 - self._shaped(self.law.below(np.log(self.grains / 2 + OFFSET)))
        units = self.law.units_at(self._unshaped(ndtr(_SCORES)[None]))
        return np.asarray(
            (first * self.grains)[:, 0] + np.maximum(units - self.grains, 0) @ _SCORE_SHARES
        )

    def cdf(self, units: Floats) -> Floats:
        given = np.reshape(units, (len(self.closed), -1)) if len(self.closed) else units
        edges = (np.floor(np.maximum(given, 0) / self.grains + 1e-9) + 0.5) * self.grains
        closed = self.closed[:, None]
        below = closed + (1 - closed) * self._shaped(self.law.below(np.log(edges + OFFSET)))
        return np.where(given < 0, 0, below).reshape(np.shape(units))

    def quantile(self, shares: Floats) -> Floats:
        given = np.reshape(shares, (len(self.closed), -1)) if len(self.closed) else shares
        closed = self.closed[:, None]
        units = self._open_quantile((given - closed) / np.maximum(1 - closed, _EDGE))
        return np.where(given > closed, units, 0).reshape(np.shape(shares))

    def testing_shares(self, shares: Floats) -> Floats:
        if not self.suspicions.excess.any():
            return shares
        excess = self.suspicions.excess * (self.chances.planned < 0.5) * (shares > 0)
        usual, sold = self.quantile(shares), self.suspicions.sold
        ceiling = self.cdf(np.floor(self.suspicions.ceilings(usual))) - _EDGE
        floor = (self.cdf(sold) + _EDGE) * (usual == 0)  # what was thought dead has sold out
        raised = np.maximum(np.minimum(1 - (1 - shares) * np.exp(-excess), ceiling), floor)
        return np.where(excess > 0, raised, shares)

    def draws(self, series: Ints, count: int, rng: np.random.Generator) -> Floats:
        """Rows x count. Rows with the same series share what lasts, and any spell of closure."""
        distinct, places = np.unique(series, return_inverse=True)
        lasting = np.minimum(self.law.share_of_variance(self.doubts[:, None]), 1).astype(np.float32)
        steps = 1 / float(_SCORES[1] - _SCORES[0])
        scores = _spread_scores(len(distinct), count, rng)[places]
        scores *= steps * np.sqrt(lasting)
        scores += _spread_scores(len(series), count, rng) * (steps * np.sqrt(1 - lasting))
        columns = np.clip(scores + len(_SCORES) / 2, 0, len(_SCORES) - 1).astype(np.int64)
        table = self._open_quantile(ndtr(_SCORES)[None])
        units = table.ravel()[columns + len(_SCORES) * np.arange(len(table))[:, None]]
        units *= rng.random((len(distinct), count))[places] >= self.chances.spell[:, None]
        units *= rng.random(units.shape, np.float32) >= self.chances.planned[:, None]
        return np.asarray(units)

    def _open_quantile(self, shares: Floats) -> Floats:
        units = self.law.units_at(self._unshaped(shares))
        return np.asarray(np.maximum(np.ceil(units / self.grains - 0.5), 0) * self.grains)

    @cached_property
    def _totals(self) -> Floats:
        """The shares of results below each bin."""
        return np.asarray(self.shape.cumsum(axis=1) - self.shape)

    def _shaped(self, shares: Floats) -> Floats:
        bins = np.minimum((shares * BINS).astype(np.int64), BINS - 1)
        at = np.arange(len(self.shape))[:, None], bins
        return np.asarray(np.minimum(self._totals[at] + (shares * BINS - bins) * self.shape[at], 1))

    def _unshaped(self, shares: Floats) -> Floats:
        rows = np.arange(len(self.shape))[:, None]
        shares = np.minimum(np.maximum(shares, _EDGE), 1 - _EDGE / 8)
        at = np.searchsorted((self._totals + rows).ravel(), shares + rows) - 1
        within = (shares - self._totals.ravel()[at]) / self.shape.ravel()[at]
        return np.asarray(np.minimum((at - BINS * rows + within) / BINS, 1 - 1e-15))


def _spread_scores(rows: int, count: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """Normal draws of which each row has one in every stratum, so that few give steady answers."""
    strata = ndtri((np.arange(count) + rng.random(count)) / count).astype(np.float32)
    return rng.permuted(np.broadcast_to(strata, (rows, count)), axis=1)
