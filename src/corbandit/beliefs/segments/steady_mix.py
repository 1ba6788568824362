"""The results of a single series, as counts, and whether one mix still explains them all."""

import math

import numpy as np
from scipy.special import gammaln

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.table.priors import cell_prior
from corbandit.model.model import Model

# A change that the arms being played can't show is found only by trying the others again.
_USUAL_HALF_LIFE = 365.0  # days
_MEMORIES = np.array([1.0, 0.98, 0.9, 0.5])  # the share of its counts that a forecaster keeps a day
_ALARM = 6.0  # in log odds
_BUSY = 1000.0  # pulls in a day, past which its own shock may outweigh chance and not be seen


class SteadyMix:
    """Forecasters with short memories compete with one that forgets nothing (Page, 1954)."""

    def __init__(self, model: Model, half_life: float | None) -> None:
        self._model, self._half_life = model, half_life or _USUAL_HALF_LIFE
        self.today = np.zeros(model.n_cells)
        self.days: list[tuple[float, Ints, Floats]] = []  # each earlier one's cells and counts
        self._earlier = np.zeros(model.n_cells)
        self._remembered = np.zeros((len(_MEMORIES), model.n_cells))
        self._leads = np.zeros(len(_MEMORIES))

    @property
    def counts(self) -> Floats:
        return self._earlier + self.today

    @property
    def may_vary(self) -> bool:
        is_busy = len(self.days) and self.days[-1][0] > -math.inf and self.days[-1][2].sum() > _BUSY
        return bool(is_busy or self._leads.max() > _ALARM)

    def kept_after(self, days: float) -> float:
        """The share of their weight that results keep. Undated ones lose none until dates come."""
        return float(0.5 ** (days / self._half_life)) if 0 < days < math.inf else 1.0

    def close(self, day: float, next_day: float) -> None:
        [cells] = np.nonzero(self.today)
        if len(cells):
            self.days.append((day, cells, self.today[cells]))
            chances = self._log_chances()
            self._leads = np.maximum(self._leads + chances - chances[0], 0.0)
            self._remembered = _MEMORIES[:, None] * (self._remembered + self.today)
        self._earlier = self.kept_after(next_day - day) * self.counts
        self.today = np.zeros(len(self.today))

    def _log_chances(self) -> Floats:
        """Of today's counts, by each forecaster."""
        shapes, firsts = (
            self._remembered + cell_prior(self._model),
            self._model.flat.first_cell[:-1],
        )
        totals, pulls = np.add.reduceat(shapes, firsts, axis=1), np.add.reduceat(self.today, firsts)
        by_cell = gammaln(shapes + self.today) - gammaln(shapes)
        by_arm = gammaln(totals + pulls) - gammaln(totals)
        return np.asarray(by_cell.sum(axis=1) - by_arm.sum(axis=1))
