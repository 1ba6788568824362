"""`auto`'s belief about a table's mix, which may vary with the context, the group and the day."""

import copy
import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.belief import Belief, Effect, Outlook, Setup
from corbandit.beliefs.segments.cuts import Cuts
from corbandit.beliefs.segments.directions import Directions
from corbandit.beliefs.segments.steady_mix import SteadyMix
from corbandit.beliefs.segments.varying_mix import VaryingMix
from corbandit.beliefs.table.mix_posterior import MixPosterior
from corbandit.beliefs.table.posterior import draw_posterior
from corbandit.beliefs.table.table_prior import choosing_prior
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations
from corbandit.numerics.rng import Rng

# A fit that lasts longer has more draws, so that an unlikely rival is found in the end.
_LEAST_DRAWS, _MOST_DRAWS, _PULLS_A_DRAW = 64, 256, 100
_MOST_NUMBERS = 30_000_000  # draws x cells
_BLOCK = 256  # rows that the regression takes in at once
_MOST_KEPT = 64  # situations whose draws are kept
_LEAST_SHARE = 0.01  # of a state, that a relative change is reckoned against
_NORMAL_95 = 1.96


@dataclass(frozen=True, eq=False)
class QuickDraws:
    """For choosing in one situation. They stand until the next cut."""

    laws: Floats  # draws x cells
    means: Floats  # draws x arms, on rewards scaled to [0, 1]
    pulls: float  # that they rest on
    strays: float  # the share of arms that are thought to have nothing to do with the table


class MixBelief(Belief):
    """One steady mix, for as long as there is one series with no features and no sign of change.

    After that it is the regression, which starts by going over the days so far. The steady belief
    is the sharper, since it knows that some outcomes rule a state out.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self._day, self._pulls, self._cuts = setup, -math.inf, 0.0, Cuts()
        self._steady, self._group = SteadyMix(setup.model, setup.half_life), Categories.of([None])
        self._counts_at_cut, self._pulls_at_cut = self._steady.counts, 0.0
        self._directions: Directions | None = None
        self._varying: VaryingMix | None = None
        self._unabsorbed, self._rows_at_cut = Pulls.joined([]), 0  # today's, less than a block
        self._memo: dict[object, Any] = {}  # what follows from the last cut
        self._prior = choosing_prior(setup.model)
        if len(setup.features):
            self._start_varying()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_memo": {}}

    def learn(self, pulls: Pulls) -> None:
        if (day := float(np.floor(pulls.situations.days[0]))) > self._day:
            self._open(day)
        if self._varying is None:
            groups = pulls.situations.groups
            if not self._pulls:
                self._group = Categories.of(groups[:1].tolist())
            [own] = self._group.tolist()
            [others] = np.nonzero(groups.mapped([n != own for n in groups.names], own is not None))
            if not len(others):
                return self._learn_steady(pulls)
            self._learn_steady(pulls[: others[0]])
            self._start_varying()
            pulls = pulls[others[0] :]
        return self._learn_varying(pulls)

    def quick_draws(self, situation: Situations) -> QuickDraws:
        """For a single row. They are a function of the results, and so take no generator."""
        [key] = self.keys_of(situation)
        if key not in self._memo:
            if len(self._memo) > _MOST_KEPT:
                self._memo = {None: self._memo.get(None)}
            self._memo[key] = self._draw_quickly(situation, key)
        found: QuickDraws = self._memo[key]
        return found

    def keys_of(self, situations: Situations) -> list[object]:
        """What tells one row's quick draws from another's."""
        ahead = map(self._days_until, situations.days.tolist())
        if self._varying is None:
            return list(ahead)
        settings = situations.settings(self.setup.features)
        return [(days, at.group, at.context) for days, at in zip(ahead, settings, strict=True)]

    def outlooks(self, requests: Requests, draws: int, rng: np.random.Generator) -> list[Outlook]:
        model, found = self.setup.model, []
        states = np.arange(float(len(model.states)))
        varying = self._varying and self._with_rows(self._varying, self._unabsorbed)
        for row in range(len(requests)):
            situation, arms = (
                requests.situations[row : row + 1],
                requests.menus[requests.menu_of[row]].listed,
            )
            assert arms is not None
            if not self._varying and situation.groups.tolist() in ([None], self._group.tolist()):
                counts = self._kept_until(situation) * self._steady.counts
                mixes, means = draw_posterior(
                    model, counts, draws, Rng.seeded(int(rng.integers(2**53)))
                )
            else:
                varying = varying or self._with_rows(self._replayed(), self._todays_rows())
                mixes, means = self._basis().honest_draws(*varying.law(situation), draws, rng)
            found.append(Outlook(arms, means[:, arms.astype(np.int64)], states, mixes))
        return found

    def effects(self, group: str | None) -> list[Effect]:
        """For each category, and for a step in each number, the state whose share changes most."""
        if self._varying is None:
            return []
        varying, directions = self._with_rows(self._varying, self._unabsorbed), self._basis()
        usual, _ = varying.law(Situations(Categories.of([group]), np.full(1, np.nan)))
        typical, effects = directions.mixes(usual), []
        for feature, category, step, mean, covariance in varying.contrasts():
            changes = directions.basis @ mean
            state = int(np.maximum(changes, -0.999 * changes).argmax())  # in a tie, the gain
            variance = directions.basis[state] @ covariance @ directions.basis[state]
            figures = changes[state] + _NORMAL_95 * math.sqrt(max(variance, 0)) * np.array(
                [0, -1, 1]
            )
            relative = np.maximum(figures / max(typical[state], _LEAST_SHARE), -1.0).tolist()
            name = self.setup.model.states[state]
            effects.append(Effect(feature, category, step, name, *relative))
        return effects

    def _open(self, day: float) -> None:
        kept = self._steady.kept_after(day - self._day)
        if self._varying is None:
            self._steady.close(self._day, day)
            self._counts_at_cut, self._day = self._steady.counts, day
            if self._steady.may_vary:
                self._start_varying()
        else:
            if len(self._unabsorbed):
                self._varying.absorb(self._unabsorbed)
            self._varying.open(day)
            self._unabsorbed, self._rows_at_cut, self._day = Pulls.joined([]), 0, day
        self._cuts.cut()
        if self.setup.half_life:
            self._cuts.fade(kept)
            self._pulls *= kept
        self._pulls_at_cut, self._memo = self._pulls, {}

    def _learn_steady(self, pulls: Pulls) -> None:
        first_cell, today = self.setup.model.feedback.first_cell, self._steady.today
        cells = first_cell[pulls.arms.astype(np.int64)] + pulls.outcomes.astype(np.int64)
        if cut := self._cuts.last_in(pulls):
            np.add.at(today, cells[:cut], pulls.counts[:cut])
            self._counts_at_cut = self._steady.counts
        np.add.at(today, cells[cut:], pulls.counts[cut:])
        self._count(pulls, cut)

    def _learn_varying(self, pulls: Pulls) -> None:
        assert self._varying is not None
        cut, waiting = self._cuts.last_in(pulls), len(self._unabsorbed)
        rows = Pulls.joined([self._unabsorbed, pulls])
        absorbed = len(rows) // _BLOCK * _BLOCK
        for first in range(0, absorbed, _BLOCK):
            self._varying.absorb(rows[first : first + _BLOCK])
            self._memo = {}
        self._unabsorbed = rows[np.arange(absorbed, len(rows))] if absorbed else rows
        self._rows_at_cut = max((waiting + cut if cut else self._rows_at_cut) - absorbed, 0)
        self._count(pulls, cut)

    def _count(self, pulls: Pulls, cut: int) -> None:
        if cut:
            self._pulls_at_cut, self._memo = self._pulls + pulls.counts[:cut].sum(), {}
        self._pulls += pulls.counts.sum()

    def _start_varying(self) -> None:
        self._varying, self._unabsorbed = self._replayed(), self._todays_rows()
        self._rows_at_cut, self._memo = len(self._unabsorbed), {}

    def _replayed(self) -> VaryingMix:
        """The regression, after the steady series' earlier days."""
        varying = VaryingMix(self.setup, self._basis())
        for day, cells, counts in self._steady.days:
            varying.open(day)
            varying.absorb(self._as_rows(cells, counts))
        varying.open(self._day)
        return varying

    def _todays_rows(self) -> Pulls:
        [cells] = np.nonzero(self._steady.today)
        return self._as_rows(cells, self._steady.today[cells])

    def _as_rows(self, cells: Ints, counts: Floats) -> Pulls:
        feedback, rows = self.setup.model.feedback, len(cells)
        situations = Situations(self._group[np.zeros(rows, np.int64)], np.full(rows, np.nan))
        arms = feedback.cell_arm[cells]
        return Pulls.of(situations, arms, cells - feedback.first_cell[arms], counts=counts)

    def _with_rows(self, varying: VaryingMix, rows: Pulls) -> VaryingMix:
        if len(rows):
            shared = self.setup.model, self._directions
            varying = copy.deepcopy(varying, {id(part): part for part in shared})
            varying.absorb(rows)
        return varying

    def _basis(self) -> Directions:
        """Finding the directions is slow on a large model, so it waits until they are needed."""
        self._directions = self._directions or Directions(self.setup.model)
        return self._directions

    def _days_until(self, day: float) -> int:
        ahead = day - self._day
        return int(ahead) if 0 < ahead < math.inf else 0

    def _kept_until(self, situation: Situations) -> float:
        return self._steady.kept_after(self._days_until(situation.days[0]))

    def _draw_quickly(self, situation: Situations, key: object) -> QuickDraws:
        model, pulls = self.setup.model, float(self._pulls_at_cut)
        draws = min(max(int(pulls / _PULLS_A_DRAW), _LEAST_DRAWS), _MOST_DRAWS)
        draws = min(draws, max(_MOST_NUMBERS // model.n_cells, 8))
        if self._varying is None:
            counts = self._kept_until(situation) * self._counts_at_cut
            posterior = MixPosterior(model, self._prior, counts, rough=True)
            _, laws, means = posterior.draws(
                draws, np.random.default_rng(zlib.crc32(counts.tobytes()))
            )
            levels = posterior.probabilities
            means += levels @ self._prior.levels.stretch * (means - means.mean(axis=0))
            return QuickDraws(laws, means, pulls, float(levels @ self._prior.strays))
        rows = self._unabsorbed[: self._rows_at_cut]
        varying = self._memo[None] = self._memo.get(None) or self._with_rows(self._varying, rows)
        rng = np.random.default_rng(zlib.crc32(ascii((key, round(pulls, 3))).encode()))
        _, laws, means = self._basis().draws(*varying.law(situation), draws, rng)
        return QuickDraws(laws, means, pulls, 0.5 * model.is_counted)
