"""A mix of unordered states that varies with the setting. docs/segments.md has the method."""

from functools import partial

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.segments.directions import Directions
from corbandit.beliefs.segments.filters import (
    RIVALS,
    STEADY,
    Leaf,
    widened,
)
from corbandit.beliefs.segments.gauges import Gauges
from corbandit.beliefs.segments.hierarchy import Hierarchy
from corbandit.beliefs.segments.simplex import within_simplex
from corbandit.beliefs.segments.steady_part import SteadyPart
from corbandit.beliefs.varying import Draws, Effect, Part, VaryingBelief
from corbandit.model.features import Features, Lesson, Setting
from corbandit.model.model import Model
from corbandit.model.payoff import Payoff
from corbandit.numerics.rng import Rng
from corbandit.remembering import cached_property

_ROUGH_WIDTH = 0.7  # of the spread, for choosing among settings that each get a part of the pulls
_DRAWING = 0.5  # the share of choices that draw at all
_ROUGH_PICKS = 4  # filters behind one allocation, since reading each one takes time
_PATIENCE = 30.0  # the odds that time must overcome before choices follow it
_JITTER = 1e-13
_LEAST_SHARE = 0.01  # that a relative change is reckoned against
_NORMAL_95 = 1.96


class SegmentBelief(VaryingBelief):
    """Filters with rival ideas of what varies are weighed by how well they have forecast.

    One of them says that nothing does. Its draws come from the steady belief, which is sharper
    than a Gaussian, so a steady mix is learnt as `latent-ts` would learn it.
    """

    def __init__(self, model: Model, features: Features) -> None:
        self.model, self._features = model, features
        self._steady = SteadyPart(model)
        # In a game, an arm shows less than it pays, or more. A survey is never treated as one,
        # since only playing an arm can show that its table is wrong.
        shows_more = any(len(np.unique(arm.rewards)) < arm.n_outcomes for arm in model.table)
        self.is_game = (model.hides_rewards or shows_more) and not model.is_counted

    # Finding the directions is slow on a large model, so it waits in case `load` brings them.

    @cached_property
    def _directions(self) -> Directions:
        return Directions(self.model)

    @cached_property
    def _gauges(self) -> Gauges:
        return Gauges(self.model, self._directions)

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return Hierarchy(self._directions, self._features)

    def learn(self, lesson: Lesson) -> None:
        counts = np.zeros(self.model.table[lesson.arm].n_outcomes)
        for outcome, count in lesson.counts:
            counts[outcome] += count
        if not counts.any():
            return
        day = self._hierarchy.day_of(lesson.setting)
        gauge = self._gauges.for_lesson(lesson.arm, day, self._steady.counts)
        self._steady.learn(lesson.arm, counts)
        if (possible := counts * (gauge.law > 0)).any():
            self._hierarchy.learn(lesson.setting, gauge, possible)

    def draws(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Draws:
        mixes, means = self._mixture(setting, payoff, count, rng, quick=False, narrow=False)
        mixes = np.maximum(mixes, 0.0)
        if payoff is self.model.payoff:
            least, most = np.array([arm.reward_range for arm in self.model.table]).T
            means = np.clip(means, least, most)
        return Draws(mixes / mixes.sum(axis=1, keepdims=True), means)

    def rough_means(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Floats:
        return self._mixture(setting, payoff, count, rng, quick=True, narrow=True).means

    def quick_draws(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Draws:
        """For a rule that weighs information: as quick as `rough_means`, but at full spread."""
        return self._mixture(setting, payoff, count, rng, quick=True, narrow=False)

    def effects(self, group: str | None) -> list[Effect]:
        """For each category, and for a step in each number, the state whose share changes most."""
        hierarchy, basis = self._hierarchy, self._directions.basis
        rival = STEADY + 1 + int(hierarchy.trunk.evidence[STEADY + 1 :].argmax())
        typical = self._mixes(self._moments(Setting(group=group), rival)[0])
        effects = []
        for index, feature in enumerate(self._features.kinds):
            for category, step, contrast in hierarchy.columns.contrasts(index):
                mean, covariance = hierarchy.effect(contrast, rival)
                changes = basis @ mean
                state = int(np.maximum(changes, -0.999 * changes).argmax())  # in a tie, the gain
                error = _NORMAL_95 * np.sqrt(max(basis[state] @ covariance @ basis[state], 0.0))
                figures = changes[state] + np.array([0.0, -error, error])
                relative = np.maximum(figures / max(typical[state], _LEAST_SHARE), -1.0).tolist()
                effects.append(Effect(feature, category, step, self.model.states[state], *relative))
        return effects

    def dump(self, group: str | None) -> Part:
        part = {}
        if leaf := self._hierarchy.leaves.get(group):
            part = {
                f"leaf_{name}": np.array(value, np.float64) for name, value in vars(leaf).items()
            }
        if group is None:
            part |= {**self._steady.dump(), **self._gauges.dump(), **self._hierarchy.dump()}
            part["basis"] = self._directions.basis.copy()
        return part

    def load(self, group: str | None, part: Part) -> None:
        if group is None:
            self._steady = SteadyPart(self.model, part)
            self._directions = Directions(self.model, part["basis"].copy())
            self._gauges = Gauges(self.model, self._directions, part)
            self._hierarchy.load(part)
        self._hierarchy.leaves.pop(group, None)
        if "leaf_affine" in part:
            affine, covariance, lag = (
                part[f"leaf_{name}"].copy() for name in ("affine", "covariance", "lag")
            )
            days = part["leaf_day"].item(), part["leaf_latest"].item()
            self._hierarchy.leaves[group] = Leaf(affine, covariance, lag, *days)

    def _is_alone(self, setting: Setting) -> bool:
        """Whether time is all that could set this setting apart from any pull so far."""
        hierarchy = self._hierarchy
        is_new = setting.group is not None and setting.group not in hierarchy.leaves
        return hierarchy.columns.width == 0 and hierarchy.groups + is_new <= 1

    def _weights(self, setting: Setting, patience: float) -> Floats:
        """Each filter's probability. Those that have had no chance to differ count as steady."""
        hierarchy = self._hierarchy
        weights = np.exp(hierarchy.trunk.evidence - hierarchy.trunk.evidence.max())
        if self._is_alone(setting):
            is_timely = hierarchy.has_moved & hierarchy.spans_days
            steady = patience * weights[~is_timely].sum()
            weights *= is_timely
            weights[STEADY] = steady
        return np.asarray(weights / weights.sum() if weights.any() else np.eye(len(RIVALS))[STEADY])

    def _mixture(
        self, setting: Setting, payoff: Payoff, count: int, rng: Rng, quick: bool, narrow: bool
    ) -> Draws:
        """Draws from each filter by its weight. A Gaussian's may stray a little off the simplex."""
        model, weights = self.model, self._weights(setting, _PATIENCE if quick else 1.0)
        generator = np.random.default_rng(int(rng.random() * 2**53))
        rivals = _picked(weights, min(count, _ROUGH_PICKS) if quick else count, generator)
        rivals = np.resize(rivals, count)
        mixes, means = np.empty((count, len(model.states))), np.empty((count, len(model.arms)))
        for rival in sorted(set(rivals.tolist())):
            [rows] = np.nonzero(rivals == rival)
            if rival == STEADY:
                steady = self._steady.draws
                steady = partial(self._steady.quick_draws, narrow=narrow) if quick else steady
                mixes[rows], means[rows] = steady(len(rows), rng)
                if payoff is not model.payoff:
                    means[rows] += payoff.expected(mixes[rows]) - model.payoff.expected(mixes[rows])
                continue
            mean, covariance = self._moments(setting, rival)
            factor = np.linalg.cholesky(covariance + _JITTER * np.eye(len(mean)))
            slopes = self._directions.reward_slopes(payoff)
            expected = payoff.expected(self._directions.centre) + slopes @ mean
            noise = generator.standard_normal((len(rows), len(mean)))
            if narrow:
                noise = _narrowed(noise, slopes[expected.argmax()] @ factor, generator)
                noise *= 1.0 if self._is_alone(setting) else _ROUGH_WIDTH
            steps = noise @ factor.T
            mixes[rows], means[rows] = self._mixes(mean + steps), expected + steps @ slopes.T
        return Draws(mixes, means)

    def _moments(self, setting: Setting, rival: int) -> tuple[Floats, Floats]:
        directions = self._directions
        mean, covariance = self._hierarchy.moments(setting, rival)
        if not directions.is_complete:  # those left out could make up for a negative share
            return mean, covariance
        basis = widened(directions.basis, len(mean))
        return within_simplex(mean, covariance, directions.centre, basis)

    def _mixes(self, coordinates: Floats) -> Floats:
        directions = self._directions
        return directions.centre + coordinates[..., : directions.size] @ directions.basis.T


def _picked(weights: Floats, count: int, generator: np.random.Generator) -> Ints:
    """A systematic sample, in random order."""
    points = (generator.permutation(count) + generator.random()) / count
    return np.searchsorted(np.cumsum(weights)[:-1], points, side="right")


def _narrowed(noise: Floats, leader: Floats, generator: np.random.Generator) -> Floats:
    """Noise for choosing. It leaves the leader's mean alone, since playing it settles that free."""
    held = noise - np.outer(noise @ leader, leader) / (leader @ leader or 1.0)
    return np.asarray(held * (generator.random((len(noise), 1)) < _DRAWING))
