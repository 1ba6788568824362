"""Kalman filters that run side by side, each with its own idea of how much the mix varies.

The first axis of every array here is the filter. The trunk holds what all groups share. A leaf
holds one group's offset and its latest day's shock, as a Gaussian *given* the trunk. Groups are
independent given the trunk, so a lesson is taken in exactly by the trunk and one leaf.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats


class Rival(NamedTuple):
    """A filter's prior probability, and the variances that it gives to each coordinate."""

    prior: float
    spread: float  # between groups
    drift: float  # in a day
    shock: float


_SPREADS = (0.01, 0.08)
_TIMES = (  # the prior, the drift and the shock
    (0.15, 0.0, 0.0),
    (0.1, 0.0, 3e-2),
    (0.2, 3e-5, 1e-3),
    (0.2, 3e-4, 5e-3),
    (0.05, 5e-3, 0.0),
)
STEADY = 0  # the filter in which nothing varies, not even with the context
RIVALS = (
    Rival(0.3, 0.0, 0.0, 0.0),
    *(Rival(prior / 2, spread, *time) for spread in _SPREADS for prior, *time in _TIMES),
)
PRIORS, SPREADS, DRIFTS, SHOCKS = np.array(RIVALS).T

_RESTLESS = DRIFTS.argmax()  # the filter that follows a shift soonest
_ALARM = 6.0  # how far behind it, in log likelihood, a filter must fall to suspect a shift
_SHIFT = 0.1  # the variance that a shift adds
_MOST_DRIFT = 0.25  # however long the gap: by then the mix could be anything
_MOST_SHOCKED = 8  # directions


@dataclass
class Trunk:
    """The first coordinate is the constant 1, which lets a leaf's mean be one matrix."""

    mean: Floats
    covariance: Floats
    evidence: Floats  # the log of each filter's weight

    @classmethod
    def start(cls) -> "Trunk":
        filters = len(RIVALS)
        return cls(np.ones((filters, 1)), np.zeros((filters, 1, 1)), np.log(PRIORS))

    @property
    def size(self) -> int:
        return int(self.mean.shape[1])

    def extend(self, more: int, variances: Floats | float) -> None:
        """Add independent coordinates, with a variance for each filter."""
        old, self.mean = self.size, widened(self.mean, self.size + more)
        self.covariance = np.pad(self.covariance, ((0, 0), (0, more), (0, more)))
        self.covariance[:, old:, old:] = _diagonal(variances, more)


@dataclass
class Leaf:
    """The mean is `affine @ trunk`. The offset's coordinates come first, and then the shock's."""

    affine: Floats
    covariance: Floats
    lag: Floats  # Page's cumulative sum of how much better the restless filter has forecast
    day: float  # whose shock this is
    latest: float  # the day that the offset has drifted up to

    @classmethod
    def around(cls, affine: Floats, covariance: Floats, day: float) -> "Leaf":
        """A leaf with this offset, and a shock of which nothing is known."""
        size = affine.shape[1]
        shocked = min(size, _MOST_SHOCKED)
        covariance = np.pad(covariance, ((0, 0), (0, shocked), (0, shocked)))
        covariance[:, size:, size:] = _diagonal(SHOCKS, shocked)
        return cls(
            np.pad(affine, ((0, 0), (0, shocked), (0, 0))),
            covariance,
            np.zeros(len(RIVALS)),
            day,
            day,
        )

    @property
    def shift(self) -> Floats:
        """The variance that each filter is about to add, if the group seems to have shifted."""
        return np.where((self.lag > _ALARM) & (np.arange(len(RIVALS)) != STEADY), _SHIFT, 0.0)

    def score(self, evidence: Floats) -> None:
        """Note how well each filter forecast a lesson. A late one says nothing of a new shift."""
        if self.day == self.latest:
            self.lag += evidence[_RESTLESS] - evidence

    def open_day(self, day: float, size: int) -> None:
        """Start on another day's results. `size` is the number of the offset's coordinates."""
        self.affine[:, size:] = self.covariance[:, size:] = self.covariance[:, :, size:] = 0.0
        self.covariance[:, :size, :size] += _diagonal(
            drift_between(self.latest, day) + self.shift, size
        )
        self.lag = np.where(self.lag > _ALARM, 0.0, np.maximum(self.lag, 0.0))
        # An earlier day's mix differed from the latest by the drift since, as if by a shock.
        shocks = SHOCKS + drift_between(day, self.latest)
        self.covariance[:, size:, size:] = _diagonal(shocks, self.affine.shape[1] - size)
        self.day, self.latest = day, max(day, self.latest)


def drift_between(earlier: float, later: float) -> Floats:
    """Each filter's variance. A day of minus infinity is one that nobody has named."""
    days = later - earlier if -np.inf < earlier < later else 0.0
    return np.asarray(np.minimum(DRIFTS * days, _MOST_DRIFT))


def observe(
    trunk: Trunk, leaf: Leaf, on_trunk: Floats, on_leaf: Floats, value: float, noise: float
) -> None:
    """Learn that `on_trunk @ trunk + on_leaf @ leaf`, plus noise of this variance, was `value`."""
    slopes = on_trunk + on_leaf @ leaf.affine
    slopes[:, 0] -= value  # so that `slopes @ trunk` is how far the forecast overshoots
    with_leaf = leaf.covariance @ on_leaf
    given_trunk = with_leaf @ on_leaf + noise
    leaf.affine -= _outer(with_leaf / given_trunk[:, None], slopes)
    leaf.covariance -= _square(with_leaf, given_trunk)

    with_trunk = (trunk.covariance @ slopes[:, :, None])[:, :, 0]
    variance = np.maximum((with_trunk * slopes).sum(axis=1), 0.0) + given_trunk
    overshoot = (trunk.mean * slopes).sum(axis=1)
    trunk.mean -= with_trunk * (overshoot / variance)[:, None]
    trunk.covariance -= _square(with_trunk, variance)
    trunk.evidence -= (overshoot**2 / variance + np.log(variance / noise)) / 2


def widened(array: Floats, size: int) -> Floats:
    """An array over the trunk's coordinates, with zeros for those that have been added since."""
    if array.shape[-1] == size:
        return array
    return np.concatenate([array, np.zeros((*array.shape[:-1], size - array.shape[-1]))], axis=-1)


def _diagonal(variances: Floats | float, size: int) -> Floats:
    return np.multiply.outer(variances, np.eye(size))


def _outer(left: Floats, right: Floats) -> Floats:
    return left[:, :, None] * right[:, None, :]


def _square(vectors: Floats, divisors: Floats) -> Floats:
    """Exactly symmetric, so that rounding never skews a covariance."""
    scaled = vectors / np.sqrt(divisors)[:, None]
    return _outer(scaled, scaled)
