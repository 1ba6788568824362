"""A scenario played through a learner, as a backtest and a live experiment are.

A learner takes about as long over a batch as over one round, so batches grow with what is known.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from corbandit.arrays import Flags, Ints
from corbandit.evaluate.playing import Environment, Turn
from corbandit.evaluate.simulation.pace import Pace
from corbandit.evaluate.simulation.world import World, draw_cells
from corbandit.model.model import Model
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations
from corbandit.numerics.rng import Rng
from corbandit.policies.deciding import Decisions

GROWTH = 0.04  # a batch's size, as a share of the rounds before it
_MOST_ROUNDS = 50_000  # in one batch, which bounds the memory


class SimulatedMarket(Environment):
    """One run. It draws the same hidden states as the compiled loop does from the same `nature`."""

    def __init__(
        self,
        model: Model,
        world: World,
        checkpoints: Ints,
        pace: Pace,
        growth: float,
        baseline: float,
        nature: Rng,
        stop: Flags,
    ) -> None:
        self.regret = np.zeros(len(checkpoints))
        self.pulls = np.zeros(len(model.arms), dtype=np.int64)
        self._model, self._world, self._checkpoints = model, world, checkpoints
        self._pace, self._growth, self._nature, self._stop = pace, growth, nature, stop
        self._request = Requests.of(model, Situations.nowhere(1), baselines=baseline)
        self._values = model.line.values if model.line else np.arange(float(len(model.arms)))
        self._by_value = np.argsort(self._values)
        self.hold, self._played, self._told = pace.batch, 0, 0
        self._on_the_way: deque[Ints] = deque()  # cells, in the order played

    def turns(self) -> Iterator[Turn]:
        rounds = int(self._checkpoints[-1])
        while self._played < rounds and not self._stop[0]:
            wanted = min(int(self._growth * self._played), _MOST_ROUNDS)
            rows = np.zeros(max(wanted // self.hold, 1), dtype=np.int64)
            yield Turn(self._news(), self._request[rows], are_alike=True)
        yield Turn(self._news(), None)

    def answer(self, decisions: Decisions) -> None:
        chosen = self._by_value[self._values.searchsorted(decisions.arms, sorter=self._by_value)]
        left = int(self._checkpoints[-1]) - self._played
        arms = chosen.repeat(min(self.hold, left))[:left]
        cells = np.empty_like(arms)
        draw_cells(self._world, arms, self._nature, cells)
        self._on_the_way.append(cells)

        gaps, before = self._world.gaps, self._played
        self._played += len(arms)
        passed = slice(*self._checkpoints.searchsorted([before, self._played], side="right"))
        lost = gaps[arms].cumsum()[self._checkpoints[passed] - before - 1]
        self.regret[passed] = self.pulls @ gaps + lost
        self.pulls += np.bincount(arms, minlength=len(gaps))

    def _news(self) -> Pulls | None:
        arrived = []
        while (due := self._played - self._pace.delay - self._told) > 0:
            cells = self._on_the_way.popleft()
            if len(cells) > due:
                self._on_the_way.appendleft(cells[due:])
            arrived.append(cells[:due])
            self._told += len(arrived[-1])
        if not arrived:
            return None
        cells = np.concatenate(arrived)
        arms = self._world.cell_arm[cells]
        values, outcomes = self._values[arms], cells - self._model.feedback.first_cell[arms]
        is_stock = self._model.line is not None and self._model.line.kind == "stocking"
        sold_out = is_stock and outcomes == values
        nowhere = Situations.nowhere(len(cells))
        return Pulls.of(nowhere, values, outcomes, sold_out=sold_out, chosen=True)
