"""`auto`'s belief about a table's mix, which may vary with the context, the group and the day."""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Belief, Effect, Outlook, Setup
from corbandit.beliefs.segments.blocked_mix import BlockedMix
from corbandit.beliefs.segments.cuts import Cuts
from corbandit.beliefs.segments.steady_mix import SteadyMix
from corbandit.beliefs.segments.varying_mix import VaryingMix
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations

# A fit that lasts longer has more draws, so that an unlikely rival is found in the end.
_LEAST_DRAWS, _MOST_DRAWS, _PULLS_A_DRAW = 64, 256, 100
_MOST_NUMBERS = 30_000_000  # draws x cells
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

    After that it is the regression. The steady belief is the sharper, since it knows that some
    outcomes rule a state out.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self._day, self._cuts = setup, -math.inf, Cuts()
        self._steady = SteadyMix(setup.model, setup.half_life)
        self._varying = BlockedMix(setup, self._steady) if len(setup.features) else None
        self._kept: dict[object, QuickDraws] = {}  # these two follow from the last cut
        self._at_cut: VaryingMix | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}, "_at_cut": None}

    def learn(self, pulls: Pulls) -> None:
        if (day := float(pulls.situations.days[0]) // 1) > self._day:
            self._open(day)
        if self._varying is None and (alone := self._steady.leading_rows(pulls)) < len(pulls):
            self._add(pulls[:alone])
            self._varying, pulls = BlockedMix(self.setup, self._steady), pulls[alone:]
            self._kept = {}
        self._add(pulls)

    def quick_draws(self, situation: Situations) -> QuickDraws:
        """For a single row. They are a function of the results, and so take no generator."""
        [key] = self.keys_of(situation)
        if key not in self._kept:
            if len(self._kept) >= _MOST_KEPT:
                self._kept = {}
            self._kept[key] = self._draw_quickly(situation, key)
        return self._kept[key]

    def keys_of(self, situations: Situations) -> list[object]:
        """What tells one row's quick draws from another's."""
        ahead = map(self._days_until, situations.days.tolist())
        if self._varying is None:
            return list(ahead)
        settings = situations.settings(self.setup.features)
        return [(days, at.group, at.context) for days, at in zip(ahead, settings, strict=True)]

    def outlooks(self, requests: Requests, draws: int, rng: np.random.Generator) -> list[Outlook]:
        """The steady mix can't say how far a new group may differ, so the regression does."""
        groups, steady = requests.situations.groups.tolist(), self._steady
        is_steady = [self._varying is None and group in (None, steady.group) for group in groups]
        if not all(is_steady):
            blocked = self._varying or BlockedMix(self.setup, steady)
            varying, directions = blocked.whole(), blocked.directions
        found, states = [], np.arange(float(len(self.setup.model.states)))
        for row, position in enumerate(requests.menu_of.tolist()):
            situation, arms = requests.situations[row : row + 1], requests.menus[position].listed
            assert arms is not None
            if is_steady[row]:
                mixes, means = steady.honest_draws(self._days_until(situation.days[0]), draws, rng)
            else:
                mixes, means = directions.honest_draws(*varying.law(situation), draws, rng)
            found.append(Outlook(arms, means[:, arms.astype(np.int64)], states, mixes))
        return found

    def effects(self, group: str | None) -> list[Effect]:
        """For each category, and for a step in each number, the state whose share changes most."""
        if self._varying is None or not len(self.setup.features):
            return []
        varying, directions = self._varying.whole(), self._varying.directions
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
        (self._varying or self._steady).open(day)
        if self._varying is None and self._steady.may_vary:
            self._varying = BlockedMix(self.setup, self._steady)
        self._cuts.cut()
        if self.setup.half_life and self._day > -math.inf:
            self._cuts.fade(0.5 ** ((day - self._day) / self.setup.half_life))
        self._day, self._kept, self._at_cut = day, {}, None

    def _add(self, pulls: Pulls) -> None:
        cut = self._cuts.last_in(pulls)
        if (self._varying or self._steady).add(pulls, cut) or cut:
            self._kept, self._at_cut = {}, None

    def _days_until(self, day: float) -> int:
        return int(ahead) if 0 < (ahead := day - self._day) < math.inf else 0

    def _draw_quickly(self, situation: Situations, key: object) -> QuickDraws:
        model, pulls = self.setup.model, self._cuts.pulls
        count = min(max(int(pulls / _PULLS_A_DRAW), _LEAST_DRAWS), _MOST_DRAWS)
        count = min(count, max(_MOST_NUMBERS // model.n_cells, 8))
        if self._varying is None:
            drawn, strays = self._steady.quick_draws(self._days_until(situation.days[0]), count)
        else:
            self._at_cut = self._at_cut or self._varying.at_cut()
            rng = np.random.default_rng(zlib.crc32(ascii((key, pulls)).encode()))
            drawn = self._varying.directions.draws(*self._at_cut.law(situation), count, rng)
            pulls = min(pulls, self._at_cut.pulls_since_jump(situation))
            strays = model.is_counted / 2  # the regression has no opinion of that
        return QuickDraws(drawn.laws, drawn.means, pulls, strays)
