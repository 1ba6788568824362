"""Which arms some mix can make best.

An arm's margin is its largest lead over all the others under any mix: the value of a zero-sum game
in which one side picks a mix and the other a blend of rivals. Any mix bounds it from below and any
blend from above, so cheap guesses settle most arms and small linear programs settle the rest.
"""

from typing import Literal

import numpy as np
from scipy.optimize import linprog
from scipy.special import softmax

from corbandit.arrays import Floats, Ints
from corbandit.model.flat import TOLERANCE
from corbandit.model.model import Model

Prospect = Literal["yes", "only tied", "no", "undecided"]

_JOINING = 12  # rivals, and states, that join a linear program at a time
_BUDGET = 10_000_000  # numbers in all the linear programs together
_OVERHEAD = 4_000  # what starting one costs, in the same unit


def can_be_best(model: Model) -> list[Prospect]:
    """Whether some mix makes each arm best. Arms with the same mean in every state count as one.

    An arm is "undecided" only if the model is so large that the budget ran out before its turn.
    """
    _, firsts, twin_of = np.unique(
        model.flat.means.round(12), axis=0, return_index=True, return_inverse=True
    )
    if len(firsts) == 1:
        return ["yes"] * len(model.arms)
    margins = _Margins(model.flat.means[firsts])
    for arm in range(len(firsts)):
        margins.settle(arm)
    return [margins.prospect(arm) for arm in twin_of.ravel().tolist()]


class _Margins:
    """Bounds on every arm's margin. What is learnt while settling one arm serves them all."""

    def __init__(self, means: Floats) -> None:
        self.means = means
        self.low = np.full(len(means), -np.inf)
        self.high = np.full(len(means), np.inf)
        self.budget = _BUDGET
        self._try_mixes(means)  # each state alone
        strengths = (means - means.mean(axis=0)) / (means.std(axis=0) + TOLERANCE)
        for sharpness in (1, 4):  # for each arm, mixes that favour the states where it is strong
            self._try_mixes(means @ softmax(sharpness * strengths, axis=1).T)

    def prospect(self, arm: int) -> Prospect:
        if self.low[arm] > TOLERANCE:
            return "yes"
        if self.high[arm] < -TOLERANCE:
            return "no"
        is_level = self.low[arm] >= -TOLERANCE and self.high[arm] <= TOLERANCE
        return "only tied" if is_level else "undecided"

    def settle(self, arm: int) -> None:
        """Solve the game on a few rivals and states, adding each side's best replies in turn."""
        if self.prospect(arm) != "undecided":
            return
        others = np.delete(np.arange(len(self.means)), arm)
        leads = self.means[arm] - self.means[others]
        by_rival, by_state = leads.max(axis=1), leads.min(axis=0)
        self.high[arm] = min(self.high[arm], by_rival.min())
        rivals = states = np.empty(0, dtype=np.int64)
        while self.prospect(arm) == "undecided" and self.budget > 0:
            size = len(rivals) + len(states)
            rivals = np.union1d(rivals, by_rival.argsort()[:_JOINING])
            states = np.union1d(states, by_state.argsort()[-_JOINING:])
            if len(rivals) + len(states) == size:  # solved, to within the solver's rounding
                self.low[arm] = self.high[arm] = (by_rival.min() + by_state.max()) / 2
                return
            self.budget -= len(rivals) * len(states) + _OVERHEAD
            mix, blend = _solve_game(leads[np.ix_(rivals, states)])
            by_rival, by_state = leads[:, states] @ mix, blend @ leads[rivals]
            self._try_mixes(self.means[:, states] @ mix[:, None])
            self._try_blend(others[rivals], blend)

    def _try_mixes(self, means: Floats) -> None:
        """Raise the lower bounds, given the arms' means (rows) under some mixes (columns)."""
        second, first = np.partition(means, -2, axis=0)[-2:]
        leads = means - np.where(means == first, second, first)
        self.low = np.maximum(self.low, leads.max(axis=1))

    def _try_blend(self, rivals: Ints, blend: Floats) -> None:
        leads = (self.means - blend @ self.means[rivals]).max(axis=1)
        leads[rivals[blend > 0]] = np.inf  # an arm is no rival to itself
        self.high = np.minimum(self.high, leads)


def _solve_game(leads: Floats) -> tuple[Floats, Floats]:
    """The best mix of the columns for the arm, and the best blend of the rows against it."""
    rivals, states = leads.shape
    found = linprog(
        np.append(np.zeros(states), -1),
        A_ub=np.column_stack([-leads / (np.abs(leads).max() or 1), np.ones(rivals)]),
        b_ub=np.zeros(rivals),
        A_eq=[np.append(np.ones(states), 0)],
        b_eq=[1],
        bounds=[(0, None)] * states + [(None, None)],
    )
    if found.x is None:  # any guess gives bounds that hold
        return np.full(states, 1 / states), np.full(rivals, 1 / rivals)
    mix, blend = np.maximum(found.x[:-1], 0), np.maximum(-found["ineqlin"].marginals, 0)
    return mix / mix.sum(), blend / blend.sum()
