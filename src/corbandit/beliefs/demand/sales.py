"""The likelihood of sales: each result puts a period's demand between two places."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.demand.law import OFFSET, DemandLaw

_NODES = np.linspace(-3.9, 3.9, 13)  # deviations
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_MOMENTS = np.column_stack([_WEIGHTS * _NODES**power for power in range(3)])
_NODES_VARIANCE = _MOMENTS[:, 2].sum()
_BLURRED = 0.15  # the share of the doubt that goes into the law, so that the nodes can resolve it
_FARTHEST = 2.5  # deviations, that a factor's centre may lie from the mean
_VAGUE = 1.0  # a variance of the log rate
_PLENTY = 2.0  # a place, from which counts are nearly continuous


class Sold(NamedTuple):
    """Some rows' results, and what they are judged by, as columns."""

    edges: Floats  # 2 x rows x 1
    lumpiness: Floats
    swing: Floats
    closure_odds: Floats | float = 0.0  # of a closed period, where nothing was sold

    def law(self, log_rates: Floats, doubts: Floats) -> DemandLaw:
        return DemandLaw.of(log_rates, doubts, self.lumpiness, self.swing)

    def likelihood(self, law: DemandLaw) -> Floats:
        return law.between(self.edges) + self.closure_odds

    def factor(self, mean: Floats, doubt: Floats) -> tuple[Floats, Floats]:
        """The precision and the pull, about the mean, that match each posterior's two moments."""
        spread = np.sqrt((1 - _BLURRED) * doubt)
        law = self.law(mean[:, None] + spread[:, None] * _NODES, _BLURRED * doubt[:, None])
        total, first, second = (self.likelihood(law) @ _MOMENTS).T
        moved = first / total
        lost = (_NODES_VARIANCE - second / total + moved**2) / (1 - _BLURRED)
        least = self.swing[:, 0] / (self.swing[:, 0] + doubt)
        # A pull with no precision behind it would point infinitely far away.
        most = np.maximum(1 - (moved / _FARTHEST) ** 2, 0.5)
        left = np.minimum(np.maximum(1 - lost, least), most)
        precision, pull = (1 / left - 1) / doubt, moved / spread / left
        if doubt.max() > _VAGUE:
            self._fit_directly(precision, pull, mean, doubt > _VAGUE)
        return precision, pull

    def _fit_directly(self, precision: Floats, pull: Floats, mean: Floats, rows: Flags) -> None:
        """A first result may lie beyond the nodes, and the factor is then just its likelihood."""
        lows, highs = self.edges[..., 0]
        rows = rows & (lows > _PLENTY) & (highs < lows + 1)
        units, width = np.exp((lows + highs)[rows] / 2) - OFFSET, (highs - lows)[rows]
        precision[rows] = 1 / (
            self.swing[rows, 0] + self.lumpiness[rows, 0] / units + width**2 / 12
        )
        pull[rows] = precision[rows] * (np.log(units) - mean[rows])
