"""The chance that a series is closed, so that it sells nothing whatever its usual demand.

Three hidden switches can each close it: one for the weekday, one for the occasion (a holiday, or
else the date), and one for a spell that lasts until it ends, such as a refit or a missing product.
A sale turns all three off. A period without one is blamed on each by its chance.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.regression.hierarchy import with_room

_WEEKDAY_AT_FIRST, _SPELL_AT_FIRST = 0.03, 0.1
_WEEKDAY_BEGINS, _WEEKDAY_ENDS = 0.0005, 0.01  # each week
_STARTS, _STARTS_WORTH = 0.004, 100.0  # of a spell, in a period; and that guess's worth in periods
_SURE = 1e3  # the most that one occasion's past can multiply its odds by
_NO_WEEKDAY = 7


class Occasion(NamedTuple):
    """What a day has in common with one in other years."""

    name: Hashable
    kind: Hashable  # occasions of a kind are about equally likely to be closed
    prior: float  # that chance, before any result
    weekday: int = _NO_WEEKDAY


class ClosedChances(NamedTuple):
    weekday: Floats
    occasion: Floats
    spell: Floats

    @property
    def planned(self) -> Floats:
        """The chance of a closure that the calendar accounts for."""
        return 1 - (1 - self.weekday) * (1 - self.occasion)

    @property
    def total(self) -> Floats:
        return 1 - (1 - self.planned) * (1 - self.spell)


class Closures:
    def __init__(self) -> None:
        self._weekdays = np.array([[_WEEKDAY_AT_FIRST] * 7 + [0.0]])
        self._spells, self._ages = np.full(1, _SPELL_AT_FIRST), np.zeros(1)
        self._starts = np.zeros((1, 2))  # spells begun, and periods in which one could have
        self._hazards = np.full(1, _STARTS)
        self._odds: dict[Hashable, Floats] = {}  # by occasion: what its past multiplies them by
        self._kinds: dict[Hashable, Floats] = {}  # series x (closed, seen)

    def enrol(self, size: int) -> None:
        for name in ("_weekdays", "_spells", "_ages", "_starts", "_hazards"):
            setattr(self, name, with_room(getattr(self, name), size))

    def wait(self, periods: float) -> None:
        """Let spells begin and end."""
        begun, chances = self._starts.T
        usual = (begun.sum() + _STARTS * _STARTS_WORTH) / (chances.sum() + _STARTS_WORTH)
        self._hazards = (begun + usual * _STARTS_WORTH) / (chances + _STARTS_WORTH)
        lasting, new = self._spells_after(slice(1, None), periods)
        self._ages[1:] = (self._ages[1:] + periods) * lasting / (lasting + new + 1e-12)
        self._spells[1:] = lasting + new

    def chances(self, series: Ints, occasion: Occasion, periods: float = 0.0) -> ClosedChances:
        spells = sum(self._spells_after(series, periods)) if periods else self._spells[series]
        closed, seen = self._tallies(occasion)[series].T
        usual = self._usual(occasion)
        prior = (closed + usual / occasion.prior**0.5) / (seen + 1 / occasion.prior**0.5)
        odds = prior / (1 - prior)
        if occasion.name in self._odds:
            odds = odds * with_room(self._odds[occasion.name], len(self._spells))[series]
        weekdays = self._weekdays[series, occasion.weekday]
        return ClosedChances(weekdays, odds / (1 + odds), np.asarray(spells))

    def learn(
        self, series: Ints, occasion: Occasion, before: ClosedChances, evidence: Floats
    ) -> None:
        """`evidence` is how many times likelier each distinct series' results are if it is closed."""
        either = before.total * evidence + 1 - before.total
        weekday, special, spell = (np.minimum(one * evidence / either, 1) for one in before)
        if occasion.weekday != _NO_WEEKDAY:
            weekday = weekday * (1 - _WEEKDAY_ENDS) + (1 - weekday) * _WEEKDAY_BEGINS
            self._weekdays[series, occasion.weekday] = weekday
            self._weekdays[0, occasion.weekday] = weekday.mean()

        odds = with_room(self._odds.get(occasion.name, np.ones(1)), len(self._spells))
        told = special / before.occasion * (1 - before.occasion) / (1 - special + 1e-12)
        odds[series] = np.minimum(np.maximum(odds[series] * told, 0.05), _SURE)
        odds[0] = np.exp(np.log(odds[series]).mean())
        self._odds[occasion.name] = odds
        tallies = self._kinds[occasion.kind] = self._tallies(occasion)
        tallies[series, 0] += special
        tallies[series, 1] += 1

        fresh = np.minimum(self._hazards[series] * (1 - before.spell) / before.spell, 1)
        self._starts[series, 0] += spell * fresh
        self._starts[series, 1] += 1 - before.spell
        self._spells[series] = np.maximum(spell, 1e-9)

    def _spells_after(self, series: Ints | slice, periods: float) -> tuple[Floats, Floats]:
        """The chances of an old spell and of a new one. The older one is, the longer it lasts."""
        spells, ages = self._spells[series], self._ages[series] + 1
        lasting = spells * ages / (ages + periods)
        return lasting, (1 - lasting) * np.minimum(self._hazards[series] * np.log2(1 + periods), 0.5)

    def _tallies(self, occasion: Occasion) -> Floats:
        tallies: Floats = with_room(self._kinds.get(occasion.kind, np.zeros((1, 2))), len(self._spells))
        return tallies

    def _usual(self, occasion: Occasion) -> float:
        closed, seen = self._tallies(occasion).sum(axis=0)
        return float((closed + 1) / (seen + 1 / occasion.prior + 1e-9))


def shared_evidence(before: Floats, evidence: Floats) -> Floats:
    """Each series' evidence of being closed, when it may be that all have closed together."""
    alone = np.log(before * evidence + 1 - before)
    if len(before) < 2 or alone.sum() < 3:
        return evidence
    together = np.log(0.98 * evidence + 0.02)
    return evidence * (1 + np.exp(np.minimum((together - alone).sum() - together + alone - 6, 10)))
