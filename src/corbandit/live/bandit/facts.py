"""The results that a `Bandit` has learnt. They last, where a policy's state may not."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from corbandit.errors import OptionError
from corbandit.live.outcomes import has_sold_out
from corbandit.live.results import Result
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.lines.stock import StockLine
from corbandit.model.model import Model

_MOST_RESULTS_SHUFFLED = 10**8

Cell = tuple[float | None, float]  # an arm and an outcome


class FactsInMemory:
    """Every result is in `totals`. Those of which more matters are in `order` too."""

    def __init__(self, model: Model) -> None:
        self._model, self._is_stock = model, isinstance(model.line, StockLine | ShelfLine)
        self.totals: defaultdict[Cell, int] = defaultdict(int)
        self.kinds: list[Result] = []  # distinct, so that a repeat costs four bytes
        self.order = array("i")  # positions in `kinds`
        self._positions: dict[Result, int] = {}

    def add(self, results: Iterable[Result], in_order: bool) -> None:
        for result in results:
            self.totals[result.arm, result.outcome] += result.count
            if in_order or (self._is_stock and result.sold_out != self.plain(*result[:2]).sold_out):
                position = self._positions.setdefault(result, len(self.kinds))
                if position == len(self.kinds):
                    self.kinds.append(result)
                self.order.append(position)

    def in_order(self) -> list[Result]:
        """The results that were kept with no order come first."""
        counted = [self.plain(*cell, count) for cell, count in self.unordered().items()]
        return counted + list(map(self.kinds.__getitem__, self.order))

    def plain(self, arm: float | None, outcome: float, count: int = 1) -> Result:
        return Result(arm, outcome, has_sold_out(self._model, arm, outcome, None), count)

    def unordered(self) -> dict[Cell, int]:
        """What `totals` has beyond `order`. A count below zero means that they disagree."""
        rest = Counter(self.totals)
        for position, times in Counter(self.order).items():
            result = self.kinds[position]
            rest[result.arm, result.outcome] -= times * result.count
        return {cell: rest[cell] for cell in sorted(rest, key=cell_order) if rest[cell]}

    def shuffle_unordered(self) -> None:
        """Give an order to results that had none, for a policy that learns them one by one."""
        rest = self.unordered()
        if sum(rest.values()) > _MOST_RESULTS_SHUFFLED:
            raise OptionError(
                "this policy learns results one by one, and the limit is "
                f"{_MOST_RESULTS_SHUFFLED:,}; use one that needs only their counts, such as auto"
            )
        positions = np.arange(len(rest)) + len(self.kinds)
        self.kinds += [self.plain(*cell) for cell in rest]
        repeated = np.repeat(positions, np.array(list(rest.values()), dtype=np.int64))
        self.order[:0] = array("i", np.random.default_rng(0).permutation(repeated).tolist())


def cell_order(cell: Cell) -> tuple[float, float]:
    return -1 if cell[0] is None else cell[0], cell[1]
