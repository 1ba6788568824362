"""The filters' account of a mix: common + the context's effects + the group's offset + a shock.

An outcome's chance is linear in the mix, so nothing has to be linearised, and the order of a day's
lessons makes no difference.
"""

import math

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.segments.context_columns import Columns
from corbandit.beliefs.segments.directions import Directions, Gauge
from corbandit.beliefs.segments.filters import (
    DRIFTS,
    RIVALS,
    SHOCKS,
    SPREADS,
    STEADY,
    Leaf,
    Trunk,
    drift_between,
    observe,
    widened,
)
from corbandit.beliefs.segments.relevance import (
    EFFECT_VARIANCES,
    ERROR_VARIANCES,
    blend,
    revise,
)
from corbandit.beliefs.varying import Part
from corbandit.model.features import Context, Features, Setting

_COMMON_VARIANCE = 0.25
_MOST_EFFECTS = 256  # coordinates, over all features
_USUAL_COLUMNS = 10  # of a feature
_MOST_BEHIND = 12.0  # in log weight, so that a filter that was wrong for years can still take over
_REVISION_GROWTH = 1.25  # of the number of lessons, between revisions of the priors
_MOST_PULLS = 1e9  # that one lesson is worth, so that rounding can't make a variance negative
_VARYING = slice(STEADY + 1, None)


class Hierarchy:
    """The trunk's coordinates are 1, the common mix, the table's errors and the effects."""

    def __init__(self, directions: Directions, features: Features) -> None:
        size = self._size = directions.size
        self._fixed = size + directions.error_size
        # With many features, each one acts on only the first few directions.
        affordable = _MOST_EFFECTS // (_USUAL_COLUMNS * max(len(features), 1))
        self._reach = min(max(affordable, 2), size)
        self.columns = Columns(features, _MOST_EFFECTS // max(self._reach, 2))
        self._variances = np.array(
            [*[blend(EFFECT_VARIANCES)] * len(features), blend(ERROR_VARIANCES)]
        )
        self.trunk = Trunk.start()
        self.trunk.extend(size, _COMMON_VARIANCE)
        self.trunk.extend(directions.error_size, self._variances[-1])
        self.leaves: dict[str | None, Leaf] = {}
        # Sums over every group's offset, which give the average group with no leaf loaded.
        self._affine_sum = np.zeros((len(RIVALS), size, 1))
        self._covariance_sum = np.zeros((len(RIVALS), size, size))
        self.has_moved = DRIFTS + SHOCKS > 0  # whether each filter lets the mix differ by day
        self.groups = self._lessons = self._revised = 0
        self._earliest, self._latest = math.inf, -math.inf

    @property
    def spans_days(self) -> bool:
        return self._earliest < self._latest

    def day_of(self, setting: Setting) -> float:
        return self._latest if setting.time is None else math.floor(setting.time)

    def learn(self, setting: Setting, gauge: Gauge, counts: Floats) -> None:
        day = self.day_of(setting)
        if day > self._latest:
            behind = self.trunk.evidence - self.trunk.evidence.max()
            self.trunk.evidence = np.maximum(behind, -_MOST_BEHIND)
        self._admit(setting.context)
        leaf = self._take_leaf(setting.group, day)
        self._earliest, self._latest = min(self._earliest, day), max(self._latest, day)

        pulls = counts.sum()
        on_trunk = gauge.slopes @ self._placing(self.columns.row(setting.context))
        on_leaf = gauge.slopes @ self._leaf_placing(leaf)
        values = gauge.dials @ (counts / pulls - gauge.law)
        before = self.trunk.evidence.copy()
        for reading in zip(on_trunk, on_leaf, values, strict=True):
            observe(self.trunk, leaf, *reading, noise=1 / min(pulls, _MOST_PULLS))
        leaf.score(self.trunk.evidence - before)
        self._tally(leaf, 1)
        self._lessons += 1
        if self._lessons > _REVISION_GROWTH * self._revised:
            self._revise_priors()

    def moments(self, setting: Setting, rival: int) -> tuple[Floats, Floats]:
        """One filter's mean and covariance of the mix's coordinates and the table's errors."""
        day = self.day_of(setting)
        if leaf := self.leaves.get(setting.group):
            # A shock passes, so it is left out, unless one day is all that there has ever been.
            placing = self._leaf_placing(leaf, with_shock=not self.spans_days)[: self._size]
            affine, own = placing @ leaf.affine[rival], placing @ leaf.covariance[rival] @ placing.T
            unseen = drift_between(leaf.latest, day) + self.spans_days * leaf.shift
        else:
            affine, own = (each[rival] for each in self._average(setting.group is not None))
            unseen = drift_between(self._latest, day)
        own = own + unseen[rival] * np.eye(self._size)
        slopes = self._placing(self.columns.row(setting.context))
        slopes[: self._size, : affine.shape[1]] += affine
        covariance = slopes @ self.trunk.covariance[rival] @ slopes.T
        covariance[: self._size, : self._size] += own
        return slopes @ self.trunk.mean[rival], covariance

    def effect(self, change: Floats, rival: int) -> tuple[Floats, Floats]:
        """The mean and covariance of what a change in the row does to the mix's coordinates."""
        slopes = (self._placing(change) - self._placing(0 * change))[: self._size]
        return slopes @ self.trunk.mean[rival], slopes @ self.trunk.covariance[rival] @ slopes.T

    def dump(self) -> Part:
        return {
            **{name: array.copy() for name, array in vars(self.trunk).items()},
            "columns": np.array([self.columns.dump()]),
            "variances": self._variances.copy(),
            "affine_sum": self._affine_sum.copy(),
            "covariance_sum": self._covariance_sum.copy(),
            "has_moved": self.has_moved.astype(np.int64),
            "tallies": np.array([self.groups, self._lessons, self._revised]),
            "days": np.array([self._earliest, self._latest], dtype=np.float64),
        }

    def load(self, part: Part) -> None:
        self.trunk = Trunk(**{name: part[name].copy() for name in vars(self.trunk)})
        self.columns.load(part["columns"].item())
        self._variances = part["variances"].copy()
        self._affine_sum = part["affine_sum"].copy()
        self._covariance_sum = part["covariance_sum"].copy()
        self.has_moved = part["has_moved"] > 0
        self.groups, self._lessons, self._revised = part["tallies"].tolist()
        self._earliest, self._latest = part["days"].tolist()

    def _admit(self, context: Context) -> None:
        """Give each new column its effect's coordinates. The steady filter holds them at 0."""
        width = self.columns.width
        self.columns.observe(context)
        if self.columns.width > width:
            for feature, variance in enumerate(self._variances[:-1]):
                if max(self.columns.places(feature), default=-1) >= width:
                    self.trunk.extend(self._reach, variance * (np.arange(len(RIVALS)) != STEADY))
        self._affine_sum = widened(self._affine_sum, self.trunk.size)

    def _take_leaf(self, group: str | None, day: float) -> Leaf:
        """A group's leaf, open at this day, and out of the sums until it has learnt."""
        if group not in self.leaves:
            self.leaves[group] = Leaf.around(*self._average(is_new_group=True), self._latest)
            self._tally(self.leaves[group], 1)
        leaf = self.leaves[group]
        leaf.affine = widened(leaf.affine, self.trunk.size)
        self._tally(leaf, -1)
        if day != leaf.day:
            self.has_moved |= leaf.shift > 0
            leaf.open_day(day, self._size)
        return leaf

    def _tally(self, leaf: Leaf, sign: int) -> None:
        self._affine_sum += sign * leaf.affine[:, : self._size]
        self._covariance_sum += sign * leaf.covariance[:, : self._size, : self._size]
        self.groups += sign

    def _average(self, is_new_group: bool) -> tuple[Floats, Floats]:
        """The offset of the average group, or of one more that is spread around it."""
        groups = max(self.groups, 1)
        spread = np.multiply.outer(is_new_group * SPREADS, np.eye(self._size))
        return self._affine_sum / groups, self._covariance_sum / groups**2 + spread

    def _placing(self, row: Floats) -> Floats:
        """The mix's coordinates and the errors, as a linear map of the trunk's coordinates."""
        placing = np.eye(self._fixed, self.trunk.size, k=1)
        for direction in range(self._reach):
            placing[direction, 1 + self._fixed + direction :: self._reach] = row
        return placing

    def _leaf_placing(self, leaf: Leaf, with_shock: bool = True) -> Floats:
        """The same, as a linear map of a leaf's coordinates."""
        shape = self._fixed, leaf.affine.shape[1]
        placing: Floats = np.eye(*shape) + with_shock * np.eye(*shape, k=self._size)
        placing[self._size :] = 0.0
        return placing

    def _revise_priors(self) -> None:
        self._revised, variances = self._lessons, self._variances
        for feature in range(len(variances) - 1):
            if len(places := self._effect_places(feature)):
                variances[feature] = revise(
                    self.trunk, places, variances[feature], EFFECT_VARIANCES, _VARYING
                )
        if len(errors := 1 + np.arange(self._size, self._fixed)):
            variances[-1] = revise(self.trunk, errors, variances[-1], ERROR_VARIANCES, slice(None))

    def _effect_places(self, feature: int) -> Ints:
        firsts = 1 + self._fixed + self._reach * np.array(self.columns.places(feature), dtype=int)
        return np.ravel(firsts[:, None] + np.arange(self._reach))
