"""The belief for prices and bids: when results are taken in, and what is said of them."""

import copy
import math
from typing import Any

import numpy as np
from scipy.special import expit

from corbandit.beliefs.belief import Belief, Effect, LastingChange, Outlook, Setup
from corbandit.beliefs.offers.curves import OfferCurves
from corbandit.beliefs.offers.fit import OfferFit
from corbandit.beliefs.offers.price_lists import PriceLists
from corbandit.model.lines.offers import OfferLine
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations

_GROWTH = 0.12  # of the usual group's wins and of its losses, summed, from one update to the next
_LEAST_SUMMED, _MOST_WAITING = 64, 1024  # rows


class OfferBelief(Belief):
    """Results wait until they are enough to matter, and are then taken in together.

    Where the batches are cut depends on the rows alone. An outlook counts those that wait, and so
    does a choice for a later day.
    """

    def __init__(self, setup: Setup) -> None:
        line, menu = setup.model.line, setup.model.menu
        assert isinstance(line, OfferLine)
        assert menu is not None
        self.line, self.lists = line, PriceLists(menu, setup.items, line.success)
        self._fit = OfferFit(setup, self.lists)
        self._half_life = setup.half_life or math.inf
        self._ended: dict[float, OfferFit] = {}  # if the day ended now, by the share that is kept
        self._seen: dict[str | None, list[float]] = {}  # by group: each outcome's count, and rows
        self._waiting: list[Pulls] = []
        self._rows, self._growth, self._has_sums = 0, 0.0, False  # of those that wait
        self._memo: dict[object, Any] = {}

    def learn(self, pulls: Pulls) -> None:
        if not pulls.counts.all():
            pulls = pulls[pulls.counts > 0]
        if not len(pulls):
            return
        time = float(pulls.situations.days[0])
        if time == time and math.floor(time) > self._fit.day:
            self._fit = self._ended.get(1.0) or self._end(self._fit)
            self._fit.open(float(math.floor(time)))
            self._clear()
        self._ended, start = {}, 0
        columns = pulls.situations.groups.tolist(), pulls.outcomes.tolist(), pulls.counts.tolist()
        for end, (group, outcome, count) in enumerate(zip(*columns, strict=True), 1):
            seen = self._seen.setdefault(group, [0.0, 0.0, 0.0])
            seen[outcome > 0] += count
            seen[-1] += 1
            self._rows, self._growth = self._rows + 1, self._growth + count / seen[outcome > 0]
            self._has_sums |= count > 1
            if self._is_due():
                self._fit.absorb(Pulls.joined([*self._waiting, pulls[start:end]]))
                self._clear()
                start = end
        if start < len(pulls):
            self._waiting.append(pulls[start:] if start else pulls)

    def curves(self, situations: Situations, which: int) -> OfferCurves:
        """For choosing: what today's customers have in common counts today."""
        is_today = self._is_today(situations)
        # A row that sums customers may be half of a tally, whose other half has been taken in.
        fit = self._fit if is_today and not self._has_sums else self._whole_at(situations)
        return fit.curves(situations, which, is_today)

    def memo(self, situations: Situations) -> dict[object, Any] | None:
        """Somewhere to keep what follows from `curves`, for as long as those stay the same."""
        return self._memo if self._is_today(situations) and not self._has_sums else None

    @property
    def stamp(self) -> tuple[float, int]:
        """It changes whenever the memo is emptied."""
        return self._fit.day, self._fit.rows

    @property
    def group_count(self) -> int:
        return len(self._seen)

    @property
    def depth(self) -> float:
        """The usual group's results for each weight."""
        return self._fit.depth

    def ages(self, groups: Categories) -> list[int]:
        """How many results each row's group has had, rounded down to a power of two."""
        rows = (int(self._seen.get(group, [0])[-1]) for group in groups.tolist())
        return [1 << count.bit_length() >> 1 for count in rows]

    def outlooks(self, requests: Requests, draws: int, rng: np.random.Generator) -> list[Outlook]:
        lists, found = self.lists, []
        for row, which in enumerate(lists.of(requests.situations.groups).tolist()):
            arms = requests.menus[requests.menu_of[row]].listed
            assert arms is not None
            at = requests.situations[row : row + 1]
            are_beyond = lists.are_beyond(which, arms)
            odds = self._whole_at(at).drawn_beyond(at, which, arms[are_beyond], draws, rng)
            chances = expit(odds[:, : lists.knots] @ lists.knot_shares(which, arms))
            chances[:, are_beyond] = expit(odds[:, lists.knots :])
            reached = chances if lists.success else 1 - chances
            mixes = np.maximum(-np.diff(reached, prepend=1.0, append=0.0), 0)
            margins = self.line.margins_at(arms, requests.terms_of(row))
            found.append(Outlook(arms, chances * margins, np.append(0, arms), mixes))
        return found

    def changes(self) -> list[LastingChange]:
        return self._whole().changes()

    def effects(self, group: str | None) -> list[Effect]:
        return list(self._whole().effects(group))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_ended": {}, "_memo": {}}

    def _is_due(self) -> bool:
        """Rows that sum customers wait for more, since half of a tally is very lopsided."""
        if self._has_sums and self._rows < _LEAST_SUMMED:
            return False
        return self._growth >= _GROWTH * len(self._seen) or self._rows >= _MOST_WAITING

    def _is_today(self, situations: Situations) -> bool:
        return not any(map((self._fit.day + 1).__le__, situations.days.tolist()))

    def _whole(self) -> OfferFit:
        """With every result so far."""
        if not self._ended:
            self._ended = {1.0: self._end(self._copy(self._fit))}
        return self._ended[1.0]

    def _whole_at(self, situations: Situations) -> OfferFit:
        """The same, as a half-life will have left it by the earliest of the rows' days."""
        whole, days = self._whole(), np.floor(situations.days) - self._fit.calendar.latest
        kept = 0.5 ** (float(np.fmax(days, 0).min()) / self._half_life)
        if kept not in self._ended:
            self._ended = {1.0: whole, kept: self._copy(whole)}
            self._ended[kept].forget(kept)
        return self._ended[kept]

    def _copy(self, fit: OfferFit) -> OfferFit:
        return copy.deepcopy(fit, {id(self.lists): self.lists})

    def _end(self, fit: OfferFit) -> OfferFit:
        if self._waiting:
            fit.absorb(Pulls.joined(self._waiting))
        fit.close()
        return fit

    def _clear(self) -> None:
        self._waiting, self._rows, self._growth, self._has_sums = [], 0, 0.0, False
        self._memo = {}
