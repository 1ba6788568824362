"""How weights change with time: they drift, have spells and shocks, and now and then they jump.

    form = ... + level + spell + shock + common

A series' level takes a random step each period. Its spell fades over a few periods, and its shock
lasts for one. `common` is the same three for all series at once. How large each is, is learnt by
rival filters, and a jump is a hypothesis of its own, which gains odds for as long as the surprises
keep coming (Shiryaev, 1963).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.belief import LastingChange
from corbandit.beliefs.regression.calendar import Calendar
from corbandit.beliefs.regression.hierarchy import Hierarchy, Prior, with_room
from corbandit.beliefs.regression.rivals import SPELL_KEPT, RivalFilters, Volatility

# The hierarchy's first columns. The first three are its first own columns too.
LEVEL, SPELL, SHOCK, COMMON = range(4)

_SIZES = np.array([0.15, 0.3, 0.5, 0.8, 1.2, 1.7, 2.3, 3.0])
JUMPS = np.concatenate([-_SIZES[::-1], _SIZES])
_JUMP_LAW = np.gradient(JUMPS) * np.exp(-np.abs(JUMPS))
_JUMP_LAW /= _JUMP_LAW.sum()
JUMP_BLUR = (np.gradient(JUMPS) / 2) ** 2  # the variance of the jumps that each one stands for
_ONE_CHANGE = 14  # periods
_AFTERSHOCK = 0.05  # the odds of another just after one, whose size may have been misjudged
_MOST_FROM_ONE = 3.0  # the log likelihood that one row can lend to a shock to all
_MOST_EVIDENCE = 1000.0  # from one period, which alone can't tell a jump from a shock
_TAILS = 4.0  # the degrees of freedom of a surprise, so that one strange period decides little
_LONGEST_GAP = 365.0  # periods; a longer silence adds no more doubt
_LONGEST_UNREVIEWED = 64  # periods
_NOTHING = 1e-8  # a variance that keeps the algebra sound
_FIXED = Prior(_NOTHING, _NOTHING, math.inf)
_WHOLE = np.zeros(1, np.int64)  # the only row of what follows all series at once


class Ahead(NamedTuple):
    """What the time until each row adds to its form."""

    mean: Floats
    variance: Floats  # of what lasts: drift and spells
    shock: Floats  # the variance of the period's own shocks, which a usual day leaves out


class Change:
    """It adds a new hierarchy's first columns. Each period is `open`, results, and then `close`."""

    def __init__(
        self,
        weights: Hierarchy,
        calendar: Calendar,
        level: Prior,
        volatility: Volatility,
        *,
        start: float = 0.0,
        half_life: float | None = None,
        hazard: float = 0.002,
    ) -> None:
        """`start` is the level's prior mean, and `hazard` the chance of a jump in a period."""
        self._hazard = hazard
        self._weights, self._calendar, self._half_life = weights, calendar, half_life
        weights.add_column(weights.add_family(level), start)
        for prior in (_FIXED, _FIXED, _FIXED._replace(own=0.0)):
            weights.add_column(weights.add_family(prior))
        self.own, self.whole = RivalFilters(volatility), RivalFilters(Volatility())
        self.whole.know_level()
        self.odds = np.zeros((1, len(JUMPS)))  # for each series, of each jump that it hasn't made
        self._whole_odds = np.zeros((1, len(JUMPS)))
        self._rates = self.own.rates(1)  # series x (drift, spell, shock), as variances
        self._common = (0.0, _NOTHING)  # the open period's prior
        self._expected = 0.0  # the part of its mean that the caller gave
        self._widened = 0.0  # what has been added to its variance since
        self._bases = np.zeros(1)  # each series' level and spell when the period opened
        self._periods, self._review_at = 0, 2
        self._jumps: dict[int, tuple[float, float]] = {}  # by series: the day and the size

    def open(self, day: float, known: Callable[[], tuple[float, float]] | None = None) -> None:
        """Move on to a day. `known` gives the mean and variance of what else its series share."""
        weights, gap = self._weights, day - self._calendar.latest
        self._calendar.note(day)
        mean, variance = known() if known else (0.0, 0.0)
        periods = min(gap / self._calendar.period, _LONGEST_GAP) if gap > 0 else 0.0
        if self._half_life and gap > 0:
            weights.forget(max(0.5 ** (gap / self._half_life), _NOTHING))
        self._rates = self.own.rates(weights.size)
        drift, spell, shock = self._rates.T
        steps = periods * drift[1:, None] * weights.drifts[weights.own_columns]
        weights.loosen(slice(1, weights.size), steps)
        kept = SPELL_KEPT**periods if gap >= 0 else 0.0
        weights.fade(SPELL, kept, (1 - kept**2) * spell)
        weights.fade(SHOCK, 0.0, shock)
        self.own.wait(periods)
        if weights.size > 2:
            self.whole.wait(periods)
        lasting, doubt, passing = self._common_ahead(np.zeros(1))
        self._expected, self._widened = mean, 0.0
        self._common = (mean + lasting[0], variance + doubt[0] + passing[0] + _NOTHING)
        weights.renew(COMMON, *self._common)
        lasting = weights.own_mean[:, :SHOCK] + weights.link[:, :SHOCK] @ weights.mean
        self._bases = lasting[: weights.size].sum(axis=1) + weights.mean[LEVEL]

    def mark(self, forms: Floats, periods: Floats | None = None) -> None:
        """Write the first columns' coefficients: for results, or for usual days so far ahead."""
        if periods is None:
            forms[:, : COMMON + 1] = 1.0
        else:
            forms[:, LEVEL], forms[:, SPELL] = 1.0, SPELL_KEPT**periods

    def ahead(self, series: Ints, forms: Floats, periods: Floats) -> Ahead:
        """What to add to the reading of forms that were marked for these periods."""
        drift, spell, shock = self.rates(series).T
        mean, doubt, passing = self._common_ahead(periods)
        drifted = np.minimum(periods, _LONGEST_GAP) * drift * (forms**2 @ self._weights.drifts)
        return Ahead(mean, drifted + (1 - forms[:, SPELL] ** 2) * spell + doubt, shock + passing)

    def rates(self, series: Ints) -> Floats:
        """For each series, the variances of a period's drift, of a spell and of a shock."""
        return np.asarray(self._rates[np.where(series < len(self._rates), series, 0)])

    def close(self, series: Ints, evidence: Floats | None = None) -> Floats:
        """End a period in which these distinct series had results. Returns how each one jumped.

        `evidence` is series x `JUMPS`: how many times likelier each jump makes the results. By
        default it is judged from the surprise, as if that were normal with heavy tails.
        """
        weights, known = self._weights, series < len(self._bases)
        mean, variance = weights.own_law(series, SHOCK)
        shock = self.rates(series)[:, 2]
        surprise, total = _unshrunk(mean, variance, shock)
        old = series[known]
        self.own.follow(old, self._bases[old] + surprise[known], total[known], shock[known])
        self.odds = with_room(self.odds, weights.size)
        evidence = _jump_evidence(surprise, total) if evidence is None else evidence
        sizes, blurs = _judge_jumps(self.odds, series, self._hazard, evidence)
        if (jumped := blurs > 0).any():
            steps = np.tile(weights.jumps[weights.own_columns], (jumped.sum(), 1))
            steps[:, LEVEL] += blurs[jumped]
            weights.own_mean[series, LEVEL] += sizes
            weights.loosen(series[jumped], steps)
            self.own.shift(series[jumped & known], sizes[jumped & known], blurs[jumped & known])
            self._note_jumps(series[jumped], sizes[jumped])
        self._follow_whole()
        self._periods += 1
        if self._periods >= self._review_at:
            self._review_at += min(self._periods // 2 + 1, _LONGEST_UNREVIEWED)
            weights.refit()
        return sizes

    def lasting(self) -> list[LastingChange]:
        groups = {row: group for group, row in self._weights.series.items()}
        jumps = self._jumps.items()
        return [LastingChange(groups.get(row), day, float(np.exp(by))) for row, (day, by) in jumps]

    def unsettle(self, series: Ints) -> None:
        """Add the doubt of a jump to some series, which the likelihood has seen to change shape."""
        self._weights.loosen(series, self._weights.jumps[self._weights.own_columns])

    def doubt_levels(self, series: Ints, variances: Floats) -> None:
        """Add doubt to some series' levels, for a reason that the likelihood has."""
        self._weights.loosen(series, variances[:, None] * (self._weights.own_columns == LEVEL))
        known = series < len(self._bases)
        self.own.shift(series[known], np.zeros(known.sum()), variances[known])

    def common_surprise(self) -> tuple[float, float]:
        """How far the open period's common shock lay from its forecast, with its variance."""
        weights, (mean, variance) = self._weights, self._common
        moved, left = weights.mean[COMMON] - mean, weights.cov[COMMON, COMMON]
        surprise, total = _unshrunk(moved, left, np.asarray(variance + self._widened))
        return float(surprise), max(float(total) - self._widened, variance)

    def allow_for_common_shock(self, evidence: Floats) -> float:
        """If the open period's results call for a large shock to all series, make room for it.

        `evidence` is rows x `JUMPS`, as for `close`. Returns the shock's rough size, or 0.
        """
        logs = np.minimum(np.log(evidence), _MOST_FROM_ONE).sum(axis=0)
        if self._weights.size <= 2 or logs.max() < 2 * _MOST_FROM_ONE - 1:
            return 0.0
        size = float(JUMPS[logs.argmax()])
        self._widened = size**2
        self._weights.widen(COMMON, self._widened)
        return size

    def _follow_whole(self) -> None:
        if self._weights.size <= 2:
            return
        surprise, total = (np.array([value]) for value in self.common_surprise())
        seen = self._common[0] - self._expected + surprise
        self.whole.follow(_WHOLE, seen, total, self.whole.forecast(np.zeros(1))[2])
        self.whole.rates(1)
        evidence = _jump_evidence(surprise, total)
        evidence /= max(evidence.max() / _MOST_EVIDENCE, 1)
        size, blur = _judge_jumps(self._whole_odds, _WHOLE, self._hazard, evidence)
        if blur[0]:
            self.whole.shift(_WHOLE, size, blur)
            self._note_jumps(_WHOLE, size)

    def _note_jumps(self, series: Ints, sizes: Floats) -> None:
        """Jumps that follow closely are one change, or else one that was taken back."""
        today = self._calendar.latest
        for row, size in zip(series.tolist(), sizes.tolist(), strict=True):
            day, earlier = self._jumps.get(row, (today, 0.0))
            is_same = today - day <= _ONE_CHANGE * self._calendar.period
            self._jumps[row] = today, size + earlier * is_same

    def _common_ahead(self, periods: Floats) -> tuple[Floats, Floats, Floats]:
        if self._weights.size <= 2:  # a lone series has nothing in common with another
            return (np.zeros(len(periods)),) * 3
        return self.whole.forecast(np.minimum(periods, _LONGEST_GAP))


def _unshrunk(moved: Floats, left: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """The one surprise, and its whole variance, that would have moved a shock's law this far."""
    gain = np.maximum(1 - left / prior, _NOTHING)
    return moved / gain, prior / gain


def _jump_evidence(surprise: Floats, total: Floats) -> Floats:
    def density(misses: Floats, variances: Floats) -> Floats:
        return (1 + misses**2 / variances / _TAILS) ** (-(_TAILS + 1) / 2) / np.sqrt(variances)

    surprise, total = surprise[:, None], total[:, None]
    return density(surprise - JUMPS, total + JUMP_BLUR) / density(surprise, total)


def _judge_jumps(
    odds: Floats, rows: Ints, hazard: float, evidence: Floats
) -> tuple[Floats, Floats]:
    """Update the odds. Returns the mean and variance of each jump that has become likely, or 0."""
    now = (odds[rows] + hazard * _JUMP_LAW) * evidence
    totals = now.sum(axis=1)
    sizes, blurs = np.zeros((2, len(rows)))
    if (jumped := totals > 1).any():
        shares = now[jumped] / (1 + totals[jumped, None])
        sizes[jumped] = shares @ JUMPS
        blurs[jumped] = shares @ (JUMPS**2 + JUMP_BLUR) - sizes[jumped] ** 2
        now[jumped] = _AFTERSHOCK * _JUMP_LAW
    odds[rows] = now
    return sizes, blurs
