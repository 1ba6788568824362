"""What arms would have paid in a history's states. No table of arms by states is ever built."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.errors import located
from corbandit.evaluate.backtests.timeline import History, rows_by_value
from corbandit.evaluate.backtests.truth import Truth, states_of
from corbandit.model.model import Model


class Record(NamedTuple):
    """How one way of choosing did, with an entry for each scored row."""

    arms: list[str]
    profit: Floats  # with every censored state at its worst
    profit_at_most: Floats  # and at its best
    waste: Floats | None  # units left over, in stocking


def record_of(model: Model, arms: Ints, truth: Truth) -> Record:
    worst, best = states_of(model, truth.worst), states_of(model, truth.best)
    waste = None
    if model.line and model.line.kind == "stocking":
        waste = np.maximum(model.line.values[arms] - worst, 0)
    profit = _rewards(model, arms, worst)
    at_most = _rewards(model, arms, best) if truth.is_from_outcomes else profit
    return Record([model.arms[arm] for arm in arms.tolist()], profit, at_most, waste)


def actual_record(model: Model, actual: Floats, truth: Truth) -> Record:
    """What was really done. On a line, that may be a price or a quantity that the model lacks."""
    if model.line is None:
        return record_of(model, actual.astype(np.int64), truth)
    options, arms = np.unique(actual, return_inverse=True)
    with located("what was really done"):
        line = type(model.line)(options, **model.line.terms)
    return record_of(Model.on_line(line), arms, truth)


def best_fixed_arms(history: History) -> Ints:
    """For each scored row, the one arm that would have earned most in its group."""
    model, states = history.model, history.states[history.scored]
    arms = np.empty(len(states), dtype=np.int64)
    for _, rows in rows_by_value(history.groups[history.scored]):
        mix = np.bincount(states[rows], minlength=len(model.states)) / len(rows)
        arms[rows] = model.payoff.expected(mix).argmax()
    return arms


def best_arms(history: History) -> Ints:
    """For each scored row, what somebody who knew its state would choose."""
    states = history.states[history.scored]
    arms = np.empty(len(states), dtype=np.int64)
    for rows, by_arm in _payoffs_by_state(history.model, states):
        arms[rows] = by_arm.argmax()
    return arms


def _rewards(model: Model, arms: Ints, states: Ints) -> Floats:
    """What each row's arm pays in that row's state. A noisy arm pays its mean."""
    paid = np.empty(len(states))
    for rows, by_arm in _payoffs_by_state(model, states):
        paid[rows] = by_arm[arms[rows]]
    return paid


def _payoffs_by_state(model: Model, states: Ints) -> Iterator[tuple[Ints, Floats]]:
    for state, rows in rows_by_value(states):
        certain = np.zeros(len(model.states))
        certain[state] = 1
        yield rows, model.payoff.expected(certain)
