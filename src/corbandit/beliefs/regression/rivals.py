"""How much a level drifts, and how large its spells and shocks are, learnt by competition.

A small Kalman filter for each combination of sizes follows every series, and is weighed by how
well it has foretold that series and, to a lesser degree, the others.
"""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.regression.hierarchy import as_slice, with_room

SPELL_KEPT = 0.75  # from one period to the next

_MEMORY = 0.997  # the share of its credit that a filter keeps each period
_FARTHEST_BEHIND = 12.0  # in log likelihood, so that any filter can come back
_CATCHING_UP = 0.1  # each period, of the copy of the credit that a jump goes back to
_BORROWED = 3.0  # how many series' worth of credit each one takes from the rest, at most
_TAILS = 6.0  # degrees of freedom
_VAGUE = 1e4  # a level's variance before its first result
_LEVEL, _SPELL, _LEVEL_DOUBT, _BOTH, _SPELL_DOUBT, _CREDIT, _OLD_CREDIT = range(7)


class Volatility(NamedTuple):
    """The deviations to choose among, all above 0. The smaller are thought the likelier."""

    drifts: tuple[float, ...] = (0.002, 0.008, 0.025, 0.07)  # in a period
    spells: tuple[float, ...] = (0.01, 0.06, 0.15)
    shocks: tuple[float, ...] = (0.01, 0.05, 0.12, 0.3)


class RivalFilters:
    def __init__(self, volatility: Volatility) -> None:
        deviations = np.array(np.meshgrid(*volatility)).reshape(3, -1)
        self._deviations, self._variances = deviations, deviations**2
        self._prior = -np.log(deviations).sum(axis=0) / 2
        self._state = np.zeros((1, 7, deviations.shape[1]))  # series x quantities x filters
        self._state[:, _LEVEL_DOUBT], self._state[:, _SPELL_DOUBT] = _VAGUE, self._variances[1]
        self._latest_shares = self._shares(1)  # as of `rates`

    def rates(self, size: int) -> Floats:
        """For so many series, the variances of a period's drift, of a spell and of a shock."""
        self._state = with_room(self._state, size)
        self._latest_shares = self._shares(size)
        return np.asarray((self._latest_shares @ self._deviations.T) ** 2)

    def forecast(self, periods: Floats) -> tuple[Floats, Floats, Floats]:
        """The first series' mean so far ahead, its variance, and the variance of a shock."""
        shares, kept = self._latest_shares[0], SPELL_KEPT**periods
        level, spell, level_doubt, both, spell_doubt, *_ = self._state[0] @ shares
        drift, spells, shock = self._variances @ shares
        doubt = level_doubt + periods * drift + 2 * kept * both + kept**2 * (spell_doubt - spells)
        return level + kept * spell, doubt + spells, np.full(len(periods), shock)

    def know_level(self) -> None:
        """Start from a level of exactly 0, for something that has no level of its own."""
        self._state[:, _LEVEL_DOUBT] = 0

    def wait(self, periods: float) -> None:
        state, kept = self._state, SPELL_KEPT**periods
        state *= np.array([1, kept, 1, kept, kept**2, _MEMORY**periods, 1])[:, None]
        state[:, _LEVEL_DOUBT] += periods * self._variances[0]
        state[:, _SPELL_DOUBT] += (1 - kept**2) * self._variances[1]

    def follow(self, series: Ints, seen: Floats, total: Floats, shock: Floats) -> None:
        """Take in where each series' level seemed to be in a period.

        `total` is the variance of that under the present rates, and `shock` the part of it that
        they put down to the period's shock.
        """
        rows = as_slice(series)
        state = self._state[rows]
        level, spell, level_doubt, both, spell_doubt, credit, old = state.swapaxes(0, 1)
        old += _CATCHING_UP * (credit - old)
        to_level, to_spell = level_doubt + both, both + spell_doubt
        doubts, shares = to_level + to_spell, self._latest_shares[rows]
        rest = total - shock
        noise = np.maximum(rest - (doubts * shares).sum(axis=1), rest / 4)
        totals = doubts + np.maximum(noise, 0)[:, None] + self._variances[2]
        misses = seen[:, None] - level - spell
        excess = 1 + misses**2 / totals / _TAILS
        credit -= (np.log(totals) + (_TAILS + 1) * np.log(excess)) / 2
        np.maximum(credit - credit.max(axis=1, keepdims=True), -_FARTHEST_BEHIND, out=credit)
        gains = np.minimum(2 / excess, 1) / totals
        level += to_level * gains * misses
        spell += to_spell * gains * misses
        level_doubt -= to_level**2 * gains
        both -= to_level * to_spell * gains
        spell_doubt -= to_spell**2 * gains
        self._state[rows] = state

    def shift(self, series: Ints, sizes: Floats, variances: Floats) -> None:
        """Follow a jump. The latest surprises were its doing, so they earn no filter credit."""
        self._state[series, _CREDIT] = self._state[series, _OLD_CREDIT]
        self._state[series, _LEVEL] += sizes[:, None]
        self._state[series, _LEVEL_DOUBT] += variances[:, None]

    def _shares(self, size: int) -> Floats:
        credit = self._state[:size, _CREDIT]
        if size > 1:
            credit = credit + (credit.sum(axis=0) - credit) * min(_BORROWED / size, 1)
        credit = credit + self._prior
        shares = np.exp(credit - credit.max(axis=1, keepdims=True))
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))
