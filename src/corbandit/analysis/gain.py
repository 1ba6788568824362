"""The gain over a baseline, from random lots alone. docs/uplift.md says what it is for.

What the lots that left the baseline earned is known. Only what the baseline would have earned
in their place is not. Give each lot a guess at that, made from the other lots, and let r be the
guess's miss. A lot stays on the baseline with a known chance q, and then shows its r. So

    sum of (earned - guess) over those that left  -  sum of r (1 - q) / q over those that stayed

is the gain plus an error of mean zero and variance sum r^2 (1 - q) / q, whatever the guesses are
and whatever the other arms do to visits or sales. The error is taken to be normal, and bounded at
every look at once by Robbins's mixture of likelihood ratios.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from corbandit.arrays import Flags, Floats, Ints

ERROR = 0.05
_TIGHTEST_AT = 250  # lots on the baseline; the bound loosens slowly from there
_UNSEEN = 3  # large misses that are allowed for, beside those that the baseline's lots showed
_GROUP_DOUBT = 3  # lots that a group needs before its own are trusted as much as the others'
_SWING = 0.3  # how far a day, or a side, is expected to differ from the usual


class Trial(NamedTuple):
    """A row for each lot: a decision, a customer or a group."""

    stayed: Flags  # on the baseline
    odds: Floats  # (1 - q) / q, where it stayed
    least: Floats  # that it may have earned;
    most: Floats  # the two are equal where that is known
    groups: Ints  # from 0, like `days`. Lots that share either are guessed from each other
    days: Ints
    past: Floats  # what its own past suggests that it earns, or NaN
    step: float = 0.0  # what one more sale on the baseline pays, even if there has been none


class Gain(NamedTuple):
    """A total, which is off by at most `down` or `up` for missing results, and else by chance."""

    total: float
    down: float
    up: float
    variance: float
    stayed: int  # lots
    freedom: int  # degrees of it, in the variance
    guesses: Floats

    def interval(self, planned: bool = False) -> tuple[float, float]:
        """For every look at once or, narrower, for one look whose time was fixed beforehand."""
        tail = ERROR / 2 if planned else ndtr(-_bound(self.stayed))
        margin = float(-stdtrit(max(self.freedom, 1), tail) * np.sqrt(self.variance))
        return self.total - self.down - margin, self.total + self.up + margin


def randomised_gain(trial: Trial) -> Gain | None:
    """None until both sides have a result."""
    stayed, is_known = trial.stayed, trial.least == trial.most
    if not (is_known & stayed).any() or not (is_known & ~stayed).any():
        return None
    guesses, expected = _expectations(trial, is_known)
    earned = np.clip(guesses, trial.least, trial.most)  # what isn't known is no gain
    weights = np.where(stayed, -trial.odds, 1.0)
    ends = np.sort([weights * (trial.least - earned), weights * (trial.most - earned)], axis=0)
    misses = np.maximum(np.abs(trial.least - expected), np.abs(trial.most - expected))
    freedom = min(int(stayed.sum()) + _UNSEEN, len(stayed) - 2)
    # A whole group that left misses mostly by its own gain, which says nothing of the baseline.
    if (has_past := ~np.isnan(trial.past))[stayed].sum() > 1 and guesses[stayed].any():
        relative = np.linalg.norm(misses[stayed]) / np.linalg.norm(guesses[stayed])
        misses = np.where(has_past & ~stayed, relative * np.abs(guesses), misses)
        freedom = int(stayed.sum()) - 1
    return Gain(
        total=float(weights @ (earned - guesses)),
        down=float(-ends[0].sum()),
        up=float(ends[1].sum()),
        variance=_variance(misses, stayed, trial.odds[stayed], trial.step),
        stayed=int(stayed.sum()),
        freedom=freedom,
        guesses=guesses,
    )


def pulls_to_show(
    gains: Floats, usual: Floats, share: float, groups: Ints, days: Ints
) -> int | None:
    """After how many pulls a holdout of this share would show the gain, half of the time.

    The rows are a rehearsal's pulls in order, held out or not. `usual` is what the baseline earns
    on each, and `gains` is how much more the policy's own choice does. Past the last row, things
    are taken to go on as in the latest half. None if there is no gain to show.
    """
    count = len(gains)
    if count < 2:
        return None
    everyone, odds = np.ones(count, np.bool_), (1 - share) / share
    trial = Trial(everyone, usual, usual, usual, codes(groups), codes(days), np.full(count, np.nan))
    misses = usual - _expectations(trial, everyone)[0]
    pulls = np.r_[1:count, np.geomspace(count, 1e6 * count, 1_000)]

    def running(values: Floats) -> Floats:
        sums, rate = np.cumsum(values), values[count // 2 :].mean()
        return np.append(sums[:-1], sums[-1] + rate * (pulls[count - 1 :] - count))

    variances = odds * running(misses**2) + _UNSEEN * odds**2 * _large_square(misses)
    is_shown = (1 - share) * running(gains) > _bound(share * pulls) * np.sqrt(variances)
    is_shown &= share * pulls >= 1
    return int(pulls[is_shown.argmax()]) if is_shown.any() else None


def codes(column: Floats | Ints) -> Ints:
    """The distinct values, numbered from 0."""
    return np.unique(column, return_inverse=True)[1]


def _bound(lots: Floats | int) -> Floats:
    """In standard errors. The mixture is tightest where `ratio` is 8.2."""
    ratio = 8.2 * np.maximum(lots / _TIGHTEST_AT, 1)
    return np.asarray(np.sqrt((1 + 1 / ratio) * np.log((1 + ratio) / ERROR**2)))


def _variance(misses: Floats, stayed: Flags, odds: Floats, step: float) -> float:
    """A small holdout may have met no rare sale or large customer yet, so some are added to it."""
    typical_odds = float(odds @ odds / (odds.sum() + 1e-100))
    unseen = _UNSEEN * max(typical_odds, 1) ** 2 * max(_large_square(misses), step**2)
    return float((odds**2 + odds) @ misses[stayed] ** 2 + unseen)


def _large_square(misses: Floats) -> float:
    """The square of the misses that make up most of the variance."""
    squares = misses**2
    return float(squares @ (squares / squares.sum())) if squares.any() else 0.0


def _expectations(trial: Trial, is_known: Flags) -> tuple[Floats, Floats]:
    """What each lot would earn on the baseline, and on its own side, going by the other lots."""
    earned, together = trial.least, np.zeros(len(is_known), np.int64)

    def others(values: Floats | float, among: Flags, by: Ints) -> Floats:
        own = np.where(among, values, 0.0)
        return np.asarray(np.bincount(by, own)[by] - own, np.float64)

    def factor(levels: Floats, among: Flags, by: Ints) -> Floats:
        misses = earned - levels
        doubt = float(np.mean(misses[among] ** 2)) / _SWING**2 + 1e-100
        return 1 + others(misses * levels, among, by) / (others(levels**2, among, by) + doubt)

    def on_side(levels: Floats, side: Flags) -> Floats:
        levels = levels * factor(levels, side, together)
        count = others(1, side, trial.groups) + _GROUP_DOUBT
        return levels + others(earned - levels, side, trial.groups) / count

    overall = others(earned, is_known, together) / np.maximum(others(1, is_known, together), 1)
    count = others(1, is_known, trial.groups)
    usual = others(earned, is_known, trial.groups) / np.maximum(count, 1)
    usual = np.where(count > 0, usual, np.where(np.isnan(trial.past), overall, trial.past))
    staying, leaving = is_known & trial.stayed, is_known & ~trial.stayed
    guesses = on_side(usual, staying)
    own = np.where(trial.stayed, guesses, on_side(usual, leaving)) if leaving.any() else guesses
    swings = factor(own, is_known, trial.days)
    return guesses * swings, own * swings
