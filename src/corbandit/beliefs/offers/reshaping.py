"""How a context changes the curve's shape, and not only its level.

Each category and number tilts the curve. One that has had many customers may also bend it, by a
few waves along the list, so that a large market isn't held to the shape of the others.
"""

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.regression.encoder import Encoder
from corbandit.beliefs.regression.hierarchy import Hierarchy, Prior

_TILT, _WAVE = Prior(0.2, worth=0.15), Prior(0.05, worth=0.15)
_WAVES = np.array([1, 2, 3])  # half-cycles along the list
_ENOUGH = 10_000  # customers; with fewer, waves lost more than they gained on real bids
_MOST_TILTED = 120  # of one feature's categories; later ones move only the level
_MOST_WAVY = 16  # categories and numbers


class Reshaping:
    def __init__(self, encoder: Encoder, weights: Hierarchy) -> None:
        self._encoder, self._weights = encoder, weights
        self._families = {
            name: (weights.add_family(_TILT), weights.add_family(_WAVE))
            for name in encoder.features
        }
        self._customers: dict[int, float] = {}  # by the encoder's column
        self._wavy: set[int] = set()
        # Of each column of ours: the encoder's that it follows, itself, and its wave or else 0.
        self._columns: Ints = np.zeros((3, 0), np.int64)

    def note(self, levels: Floats, counts: Floats) -> None:
        """Add the columns that some results call for. `levels` are the encoder's forms."""
        weights, customers = self._weights, (counts @ (levels != 0)).tolist()
        for name, coder in self._encoder.features.items():
            tilts, waves = self._families[name]
            for column in coder.columns[:_MOST_TILTED]:
                if weights.families[column] != coder.family:  # a number's bend
                    continue
                if column not in self._customers:
                    self._add(column, tilts, 0)
                seen = self._customers[column] = self._customers.get(column, 0) + customers[column]
                if seen >= _ENOUGH and column not in self._wavy and len(self._wavy) < _MOST_WAVY:
                    self._wavy.add(column)
                    for wave in _WAVES.tolist():
                        self._add(column, waves, wave)
        weights.units[self._columns[1]] = weights.units[self._columns[0]]

    def write(self, forms: Floats, steps: Floats) -> None:
        """Fill in rows x offers x columns, given the offers' coefficients of the steps.

        It goes by place on the list, whose cheap end may stretch far in logarithms.
        """
        followed, columns, waves = self._columns
        if not len(columns):
            return
        shapes = steps.sum(axis=-1, keepdims=True) / steps.shape[-1]  # about 1/2 down to -1/2
        if self._wavy:
            bends = np.sin(np.pi * _WAVES * (0.5 - shapes)) / _WAVES
            shapes = np.concatenate([shapes, bends], axis=-1)[..., waves]
        forms[..., columns] = shapes * forms[:, :1, followed]

    def _add(self, followed: int, family: int, wave: int) -> None:
        column = self._weights.add_column(family, unit=self._weights.units[followed])
        self._columns = np.column_stack([self._columns, (followed, column, wave)])
