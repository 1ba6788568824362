"""The results of a single series, as counts, and whether one mix still explains them all."""

import math
import zlib
from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.table.mix_posterior import MixPosterior, TableDraws
from corbandit.beliefs.table.posterior import Draws, draw_posterior
from corbandit.beliefs.table.table_prior import choosing_prior
from corbandit.model.model import Model
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Categories, Situations
from corbandit.numerics.rng import Rng

# A change that the arms being played can't show is found only by trying the others again.
_USUAL_HALF_LIFE = 365.0  # days
_MEMORIES = np.array([1.0, 0.98, 0.9, 0.5])  # the share of its counts that a forecaster keeps a day
_ALARM = 6.0  # in log odds
_BUSY = 1000.0  # pulls in a day, past which its own shock may outweigh chance and not be seen


class SteadyMix:
    """Forecasters with short memories compete with one that forgets nothing (Page, 1954)."""

    def __init__(self, model: Model, half_life: float | None) -> None:
        self._model, self._half_life = model, half_life or _USUAL_HALF_LIFE
        self._prior = choosing_prior(model)
        self.group: str | None = None
        self._day = -math.inf
        self._days: list[tuple[float, Ints, Floats]] = []  # each earlier one's cells and counts
        self._earlier, self._today, self._at_cut = (np.zeros(model.n_cells) for _ in range(3))
        self._remembered = np.zeros((len(_MEMORIES), model.n_cells))
        self._leads = np.zeros(len(_MEMORIES))

    @property
    def may_vary(self) -> bool:
        day, _, counts = self._days[-1] if self._days else (-math.inf, None, self._today)
        return bool(self._leads.max() > _ALARM or (day > -math.inf and counts.sum() > _BUSY))

    def leading_rows(self, pulls: Pulls) -> int:
        """How many rows come before the first of another series."""
        groups = pulls.situations.groups.tolist()
        if not (self._days or self._today.any()):
            self.group = groups[0]
        return next((row for row, group in enumerate(groups) if group != self.group), len(groups))

    def open(self, day: float) -> None:
        [cells] = np.nonzero(self._today)
        if len(cells):
            self._days.append((self._day, cells, self._today[cells]))
            chances = self._log_chances()
            self._leads = np.maximum(self._leads + chances - chances[0], 0.0)
            self._remembered = _MEMORIES[:, None] * (self._remembered + self._today)
        self._earlier = self._at_cut = self._faded(self._earlier + self._today, day - self._day)
        self._day, self._today = day, np.zeros(len(self._today))

    def add(self, pulls: Pulls, cut: int) -> None:
        """Choices rest on the rows before `cut`, if that is above 0, and not yet on the rest."""
        first_cell = self._model.feedback.first_cell
        cells = first_cell[pulls.arms.astype(np.int64)] + pulls.outcomes.astype(np.int64)
        if cut:
            np.add.at(self._today, cells[:cut], pulls.counts[:cut])
            self._at_cut = self._earlier + self._today
        np.add.at(self._today, cells[cut:], pulls.counts[cut:])

    def quick_draws(self, days_ahead: int, count: int) -> tuple[TableDraws, float]:
        """As of the last cut, with the share of arms that are thought to be strays."""
        prior, counts = self._prior, self._faded(self._at_cut, days_ahead)
        posterior = MixPosterior(self._model, prior, counts, rough=True)
        drawn = posterior.draws(count, np.random.default_rng(zlib.crc32(counts.tobytes())))
        stretch = posterior.probabilities @ prior.levels.stretch
        means = drawn.means + stretch * (drawn.means - drawn.means.mean(axis=0))
        return drawn._replace(means=means), float(posterior.probabilities @ prior.strays)

    def honest_draws(self, days_ahead: int, count: int, rng: np.random.Generator) -> Draws:
        counts = self._faded(self._earlier + self._today, days_ahead)
        return draw_posterior(self._model, counts, count, Rng.seeded(int(rng.integers(2**53))))

    def by_day(self) -> Iterator[tuple[float, Pulls]]:
        """All the results, today's last."""
        feedback, [cells] = self._model.feedback, np.nonzero(self._today)
        for day, seen, counts in [*self._days, (self._day, cells, self._today[cells])]:
            where = Situations(Categories.of([self.group] * len(seen)), np.full(len(seen), np.nan))
            arms = feedback.cell_arm[seen]
            yield day, Pulls.of(where, arms, seen - feedback.first_cell[arms], counts=counts)

    def _faded(self, counts: Floats, days: float) -> Floats:
        """Undated results lose nothing until dates come."""
        return counts * 0.5 ** (days / self._half_life) if 0 < days < math.inf else counts

    def _log_chances(self) -> Floats:
        """Of today's counts, by each forecaster."""
        shapes, firsts = (
            self._remembered + self._prior.cell_prior,
            self._model.flat.first_cell[:-1],
        )
        totals, pulls = (
            np.add.reduceat(shapes, firsts, axis=1),
            np.add.reduceat(self._today, firsts),
        )
        by_cell = gammaln(shapes + self._today) - gammaln(shapes)
        by_arm = gammaln(totals + pulls) - gammaln(totals)
        return np.asarray(by_cell.sum(axis=1) - by_arm.sum(axis=1))
