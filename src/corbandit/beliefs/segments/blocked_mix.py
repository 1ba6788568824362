"""The regression, fed in blocks that the rows fix, so that callers' batches make no difference."""

import copy

import numpy as np

from corbandit.beliefs.belief import Setup
from corbandit.beliefs.segments.directions import Directions
from corbandit.beliefs.segments.steady_mix import SteadyMix
from corbandit.beliefs.segments.varying_mix import VaryingMix
from corbandit.model.pulls import Pulls

_BLOCK = 256  # rows


class BlockedMix:
    """The rows of an unfinished block are shown only to a copy."""

    def __init__(self, setup: Setup, steady: SteadyMix) -> None:
        """It starts by going over the steady series' days."""
        self._model, self.directions = setup.model, Directions(setup.model)
        self._absorbed = VaryingMix(setup, self.directions)
        self._rows, self._rows_at_cut = Pulls.joined([]), 0
        for day, pulls in steady.by_day():
            self.open(day)
            self._rows, self._rows_at_cut = pulls, len(pulls)

    def open(self, day: float) -> None:
        if len(self._rows):
            self._absorbed.absorb(self._rows)
        self._absorbed.open(day)
        self._rows, self._rows_at_cut = Pulls.joined([]), 0

    def add(self, pulls: Pulls, cut: int) -> bool:
        """Returns whether a block was finished, which also counts as a cut."""
        at_cut = len(self._rows) + cut if cut else self._rows_at_cut
        rows = Pulls.joined([self._rows, pulls])
        finished = len(rows) // _BLOCK * _BLOCK
        for first in range(0, finished, _BLOCK):
            self._absorbed.absorb(rows[first : first + _BLOCK])
        self._rows = rows[np.arange(finished, len(rows))] if finished else rows
        self._rows_at_cut = max(at_cut - finished, 0)
        return finished > 0

    def at_cut(self) -> VaryingMix:
        return self._with(self._rows[: self._rows_at_cut])

    def whole(self) -> VaryingMix:
        return self._with(self._rows)

    def _with(self, rows: Pulls) -> VaryingMix:
        if not len(rows):
            return self._absorbed
        shared = self._model, self.directions
        varying = copy.deepcopy(self._absorbed, {id(part): part for part in shared})
        varying.absorb(rows)
        return varying
