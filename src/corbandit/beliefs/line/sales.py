"""What days of sales say about the level and the spread of demand.

The logarithm of demand, plus a small offset, is logistic. On a few days it comes from a much wider
law, so that one strange day doesn't move the level.
"""

import math
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats

_OFFSET = 3.0  # units; it lets small counts be noisier than large ones, as counts are
_STRANGE = 0.03  # the share of days from the wide law, whose spread is 1

_GRID = np.array(np.meshgrid(np.linspace(-4.5, 4.5, 31), np.linspace(-4, 4, 9))).reshape(2, -1)
_SPACING = np.diag([0.3, 1.0]) ** 2
_MOST_ZOOMS = 30
_FARTHEST = 2.5  # deviations
_LOG_SPREADS = (-6.0, 2.0)


class Normal(NamedTuple):
    """Over the level and the logarithm of the spread."""

    mean: Floats
    cov: Floats


class Sales(NamedTuple):
    """How many days' demand fell in each of some intervals."""

    edges: Floats  # the intervals' lower ends, then their upper ends, as `scaled` gives them
    days: Floats
    closure_odds: Floats  # of a closed day; 0 for an interval that doesn't include no demand


def scaled(units: Floats) -> Floats:
    """Where a demand of so many units begins, on the scale on which demand is logistic."""
    return np.where(units > 0, np.log(np.maximum(units, 1) + _OFFSET - 0.5), -np.inf)


def unscaled(places: Floats) -> Floats:
    return np.maximum(np.exp(np.minimum(places, 30)) - _OFFSET, 0)


def spread_of(log_spread: Floats, doubt: float = 0.0) -> Floats:
    """The logistic's spread, widened to allow for a level whose own variance is `doubt`."""
    bounded = np.minimum(np.maximum(log_spread, _LOG_SPREADS[0]), _LOG_SPREADS[1])
    return np.asarray(np.sqrt(np.exp(2 * bounded) + doubt * 3 / math.pi**2))


def reaching(edges: Floats, level: Floats, spread: Floats) -> Floats:
    """The chance that demand reaches each edge."""
    gaps = (level - edges) / 2
    usual, strange = np.tanh(gaps / spread), np.tanh(gaps)
    return np.asarray((1 + (1 - _STRANGE) * usual + _STRANGE * strange) / 2)


def updated(prior: Normal, guess: Normal, sales: Sales) -> Normal:
    """The posterior's moments, summed on a grid that starts over `guess` and zooms to fit them."""
    precision, (centre, cov) = np.linalg.inv(prior.cov), guess
    for _ in range(_MOST_ZOOMS):
        root = np.linalg.cholesky(cov)
        points = centre[:, None] + root @ _GRID
        away = points - prior.mean[:, None]
        density = _log_likelihood(points, sales) - np.sum(precision @ away * away, axis=0) / 2
        masses = np.exp(density - density.max())
        masses /= masses.sum()
        mean = _GRID @ masses
        found = (_GRID * masses) @ _GRID.T - np.outer(mean, mean)
        centre = centre + root @ mean
        if _fits_grid(mean, found):
            return Normal(centre, root @ found @ root.T)
        is_at_edge = np.abs(mean).max() > 3
        cov = root @ (found + (2 * np.eye(2) if is_at_edge else _SPACING / 4)) @ root.T
    return Normal(centre, cov)


def factor_between(prior: Normal, posterior: Normal) -> tuple[Floats, Floats]:
    """The precision and the pull, about the prior's mean, that turn the prior into the posterior.

    It never takes precision away, and what moves the mean far must add some. Otherwise a weight
    could grow large with nothing known of it, and its prior would grow without end to match.
    """
    white = np.linalg.inv(np.linalg.cholesky(prior.cov))
    variances, axes = np.linalg.eigh(white @ posterior.cov @ white.T)
    axes = axes.T @ white
    moves = axes @ (posterior.mean - prior.mean)
    variances = np.minimum(variances, np.maximum(1 - (moves / _FARTHEST) ** 2, 0.5))
    return axes.T * (1 / variances - 1) @ axes, axes.T @ (moves / variances)


def _log_likelihood(points: Floats, sales: Sales) -> Floats:
    lower, upper = reaching(sales.edges[..., None], points[0], spread_of(points[1]))
    chances = np.maximum(lower - upper + sales.closure_odds[:, None], 1e-300)
    return np.asarray(sales.days @ np.log(chances))


def _fits_grid(mean: Floats, cov: Floats) -> bool:
    """Whether the law is wide enough for the grid's spacing, and lies within its edges."""
    (level, both), (_, spread) = (cov - 0.3 * _SPACING).tolist()
    is_inside = (np.abs(mean) + 2.2 * np.sqrt(np.abs(cov.diagonal()))).max() < 4
    return bool(level > 0 and both**2 < level * spread and is_inside)
