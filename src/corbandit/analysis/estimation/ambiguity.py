"""What the played arms leave open, however often they are played.

The data fix A p, for the played arms' matrix A, and so fix the mix only up to A's null space. The
states fall into groups that no null vector needs to cross. Each group's total can be learnt; a
share within a group of several states can't, and the data give only a range for it.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components

from corbandit.analysis.estimation.intervals import share_intervals
from corbandit.arrays import Flags, Floats, Ints
from corbandit.model.flat import TOLERANCE
from corbandit.model.lines.line import Line
from corbandit.model.model import Model
from corbandit.model.structure import gram

_NOISE = 1e-7  # in a projection onto the null space
_MOST_PROGRAMS = 200
_MOST_PROGRAM_ENTRIES = 2_000_000  # over all of them


class Ambiguity(ABC):
    """Ranges are worked out from draws of the mix and a best fit, and hold under any split."""

    groups: list[Ints]  # the states of each group, most of which are usually single states
    settled: Flags  # whether enough data would fix each arm's mean

    def totals(self, mixes: Floats) -> Floats:
        """Each group's total, along the last axis."""
        starts = np.cumsum([0, *map(len, self.groups[:-1])])
        return np.add.reduceat(mixes[..., np.concatenate(self.groups)], starts, axis=-1)

    @abstractmethod
    def state_ranges(self, states: Ints, mixes: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        """How low and high the shares of some states in groups of several can be."""

    @abstractmethod
    def arm_ranges(self, arms: Ints, mixes: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        """How low and high some arms' means can be, on rewards scaled to [0, 1]."""


def ambiguity_of(model: Model, played: Flags) -> Ambiguity:
    return LineAmbiguity(model, model.line, played) if model.line else TableAmbiguity(model, played)


class LineAmbiguity(Ambiguity):
    """The groups are the runs of states that no played arm cuts, so no table is needed.

    A payoff only rises or only falls along the line. Its extremes therefore come from piling each
    group's total on the group's first state, and on its last.
    """

    def __init__(self, model: Model, line: Line, played: Flags) -> None:
        self._line, self._lowest, self._span = line, model.lowest_reward, model.reward_span
        states = np.arange(len(model.states))
        begins_group = states == 0
        for cut, outcomes in zip(line.cuts[played], line.outcome_counts[played], strict=True):
            begins_group[cut + 2 - outcomes : cut + 1] = True
        self._group_of, self._firsts = np.cumsum(begins_group) - 1, states[begins_group]
        self._lasts = np.append(self._firsts[1:], len(states)) - 1
        self.groups = np.split(states, self._firsts[1:])
        least, most = self._extremes(np.full(len(states), 1 / len(states)))
        self.settled = most - least <= TOLERANCE / len(states)

    def state_ranges(self, states: Ints, mixes: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        highs = np.maximum(share_intervals(self.totals(mixes))[1], self.totals(fitted))
        return np.zeros(len(states)), highs[self._group_of[states]]

    def arm_ranges(self, arms: Ints, mixes: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        least, most = (side[:, arms] for side in self._extremes(np.vstack([fitted, mixes])))
        low = np.minimum(share_intervals(least[1:])[0], least[0])
        high = np.maximum(share_intervals(most[1:])[1], most[0])
        ends = np.zeros((2, len(fitted)))
        ends[[0, 1], [0, -1]] = 1
        possible = self._means(ends)[:, arms]
        return np.maximum(low, possible.min(axis=0)), np.minimum(high, possible.max(axis=0))

    def _extremes(self, mixes: Floats) -> tuple[Floats, Floats]:
        piled = np.zeros((2, *mixes.shape))
        piled[0][..., self._firsts] = piled[1][..., self._lasts] = self.totals(mixes)
        means = self._means(piled)
        return means.min(axis=0), means.max(axis=0)

    def _means(self, mixes: Floats) -> Floats:
        return (self._line.expected(mixes) - self._lowest) / self._span


class TableAmbiguity(Ambiguity):
    def __init__(self, model: Model, played: Flags) -> None:
        self._means = model.flat.means
        self._matrix = model.matrix[np.flatnonzero(played[model.flat.cell_arm])]
        # Adding 1 adds the row that says that shares sum to 1, which holds before any pull.
        values, vectors = np.linalg.eigh(gram(self._matrix) + 1)
        self._null = vectors[:, values <= values[-1] * len(values) * np.finfo(float).eps]
        count, group_of = connected_components(np.abs(self._null @ self._null.T) > _NOISE)
        self.groups = [np.flatnonzero(group_of == group) for group in range(count)]
        self.settled = np.abs(self._means @ self._null).max(axis=1, initial=0) <= _NOISE
        self.settled |= played & ~model.flat.hides_reward

    def state_ranges(self, states: Ints, mixes: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        return self._ranges(np.eye(len(fitted))[states], mixes, fitted)

    def arm_ranges(self, arms: Ints, mixes: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        return self._ranges(self._means[arms], mixes, fitted)

    def _ranges(self, weights: Floats, mixes: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        """How low and high each `row @ mix` can be, for rows of weights between 0 and 1."""
        totals, best_totals = self.totals(mixes), self.totals(fitted)
        least = np.array([weights[:, group].min(axis=1) for group in self.groups])
        most = np.array([weights[:, group].max(axis=1) for group in self.groups])
        low = np.minimum(share_intervals(totals @ least)[0], best_totals @ least)
        high = np.maximum(share_intervals(totals @ most)[1], best_totals @ most)
        low, high = np.maximum(low, weights.min(axis=1)), np.minimum(high, weights.max(axis=1))
        # Among identical columns every split fits. Otherwise the data rule some splits out.
        is_tangled = len(self.groups) + self._null.shape[1] < mixes.shape[1]
        programs = 2 * len(weights)
        is_affordable = programs * self._matrix.nnz <= _MOST_PROGRAM_ENTRIES
        if is_tangled and is_affordable and programs <= _MOST_PROGRAMS:
            fitting = self._fitting_mixes(mixes, fitted)
            low = np.maximum(low, [_least(row, fitting) for row in weights])
            high = np.minimum(high, [-_least(-row, fitting) for row in weights])
        return low, high

    def _fitting_mixes(self, mixes: Floats, fitted: Floats) -> list[LinearConstraint]:
        """The mixes that keep the probability of every played outcome within its interval."""
        low, high = share_intervals(np.asarray(mixes @ self._matrix.T))
        best = np.asarray(self._matrix @ fitted)  # so that there is always one
        return [
            LinearConstraint(self._matrix, np.minimum(low, best), np.maximum(high, best)),
            LinearConstraint(np.ones(mixes.shape[1]), 1, 1),
        ]


def _least(row: Floats, constraints: list[LinearConstraint]) -> float:
    solved = milp(row, constraints=constraints, bounds=Bounds(0, 1))
    return float(row.min() if solved.fun is None else solved.fun)
