"""What the learners of every policy but `auto` share: a table's positions, and its counts."""

import math
from collections.abc import Iterator

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.belief import Setup
from corbandit.beliefs.table.posterior import draw_posterior
from corbandit.model.lines.stock import StockLine
from corbandit.model.model import Model
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.numerics.rng import Rng
from corbandit.policies.base import Policy
from corbandit.policies.learner import Learner
from corbandit.policies.registry import is_built_in

_DRAWS = 200


class TableLearner(Learner):
    """`table` is the model, with the prices that only items list. `values` are its arms."""

    def __init__(self, policy: Policy, setup: Setup) -> None:
        super().__init__(setup)
        setup.model.require_table(policy)
        self.policy, self.table = policy, _with_items_prices(setup)
        line = self.table.line
        self.values: Floats = line.values if line else np.arange(float(len(self.table.arms)))
        self._ascending = np.argsort(self.values)
        self._counts = np.zeros(self.table.n_cells)
        self._counted_at = -math.inf  # the day to which the counts have faded

    def counts(self, day: float = math.nan) -> Floats:
        """What each cell weighs on a day, or on the latest."""
        half_life = self.setup.half_life
        if half_life is None or not day > self._counted_at:
            return self._counts
        return np.asarray(self._counts * 2 ** ((self._counted_at - day) / half_life))

    def best(self, requests: Requests, rng: np.random.Generator) -> Floats:
        best, answer = np.empty(len(requests)), self.answer()
        doubt = is_built_in(self.policy) and bool(getattr(self.policy, "doubt", False))
        for rows, available, terms in self.alike(requests):
            if answer is not None and answer in self.values[available]:
                best[rows] = answer
                continue
            model = self.table.with_terms(terms) if terms else self.table
            counts = self.counts(requests.situations.days[rows[0]])
            means = draw_posterior(model, counts, _DRAWS, kernel_rng(rng), doubt).means.mean(axis=0)
            best[rows] = self.values[np.where(available, means, -np.inf).argmax()]
        return best

    def positions(self, arms: Floats) -> Ints:
        """Of each arm in the table or, if it isn't there, of the next below. -1 is below all."""
        below = np.searchsorted(self.values[self._ascending], arms, side="right") - 1
        return np.where(below < 0, -1, self._ascending[below])

    def cells(self, pulls: Pulls) -> tuple[Flags, Ints]:
        """The rows that the table can express, and their cells."""
        arms, outcomes = self.positions(pulls.arms), pulls.outcomes
        fits = self.values[arms] == pulls.arms
        if isinstance(self.table.line, StockLine):
            # A whole demand is what the largest stock would have sold, and a sell-out is also
            # one of any smaller stock.
            is_plain = fits & (pulls.sold_out == (outcomes >= pulls.arms))
            standing_in = self.positions(np.where(pulls.sold_out, outcomes, np.inf))
            arms = np.where(is_plain, arms, standing_in)
            fits, outcomes = arms >= 0, np.minimum(outcomes.round(), self.values[arms])
        fits &= pulls.counts > 0
        return fits, self.table.feedback.first_cell[arms[fits]] + outcomes[fits].astype(np.int64)

    def _count(self, pulls: Pulls) -> tuple[Flags, Ints]:
        fits, cells = self.cells(pulls)
        np.add.at(self._counts, cells, self._faded(pulls.counts[fits], pulls.situations.days[fits]))
        return fits, cells

    def _faded(self, counts: Floats, days: Floats) -> Floats:
        """Undated results count as the latest."""
        if self.setup.half_life is None or np.isnan(days).all():
            return counts
        latest = max(float(np.nanmax(days)), self._counted_at)
        self._counts[:], self._counted_at = self.counts(latest), latest
        return np.asarray(counts * 2 ** (np.nan_to_num(days - latest) / self.setup.half_life))

    def alike(self, requests: Requests) -> Iterator[tuple[Ints, Flags, dict[str, float]]]:
        """Rows that ask the same, with the arms on offer and the terms that aren't the table's."""
        usual = self.table.line.all_terms if self.table.line else {}
        alike: dict[tuple[float, ...], list[int]] = {}
        columns = [requests.menu_of.tolist(), *(requests.terms[name].tolist() for name in usual)]
        for row, asked in enumerate(zip(*columns, strict=True)):
            alike.setdefault(asked, []).append(row)
        for (menu, *terms), rows in alike.items():
            offered = requests.menus[int(menu)].offered
            assert offered is not None, "a table lists its arms"
            available = np.zeros(len(self.values), np.bool_)
            available[self.positions(offered)] = True
            named = zip(usual, terms, strict=True)
            yield np.array(rows), available, {n: term for n, term in named if term != usual[n]}


def kernel_rng(rng: np.random.Generator) -> Rng:
    return Rng(rng.bit_generator.random_raw(4))


def _with_items_prices(setup: Setup) -> Model:
    line = setup.model.line
    prices = {price for item in setup.items.values() for price in item.prices}
    if line is None or not (unlisted := prices - set(line.options)):
        return setup.model
    return Model.on_line(line.with_options(sorted(unlisted)), like=setup.model)
