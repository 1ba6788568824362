"""What arms would have paid in a history's states. No table of arms by states is ever built."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.evaluate.backtests.history import History
from corbandit.evaluate.backtests.shelves import Shelves
from corbandit.model.model import Model
from corbandit.model.position import Turnover


class Record(NamedTuple):
    """How one way of choosing did, with an entry for each scored row."""

    arms: Floats
    profit: Floats  # with every censored state at its worst
    profit_at_most: Floats  # and at its best
    stock: Turnover | None


def record_of(history: History, arms: Floats) -> Record:
    """`arms` has an entry for every row. With stock that keeps they are orders."""
    truth, rows = history.truth, history.scored_rows
    profit, stock = _outturn(history, arms, truth.worst)
    is_exact = not truth.is_censored.any()
    at_most = profit if is_exact else _outturn(history, arms, truth.best)[0]
    return Record(arms[rows], profit, at_most, stock)


def mean_profit(runs: Sequence[Record]) -> Floats:
    return runs[0].profit if len(runs) == 1 else np.mean([run.profit for run in runs], axis=0)


def paid(model: Model, arms: Floats, states: Floats, terms: Mapping[str, Any]) -> Floats:
    """What each arm pays in its own state, with nothing carried over. A noisy arm pays its mean."""
    if model.line is None:
        return model.means[arms.astype(np.int64), states.astype(np.int64)]
    outcomes = states if model.line.kind == "stocking" else (states >= arms).astype(np.float64)
    return model.line.paid(arms, outcomes, terms)


def _outturn(history: History, arms: Floats, states: Floats) -> tuple[Floats, Turnover | None]:
    rows, terms = history.scored_rows, history.scored_terms
    if history.keeps:
        stock = _carried(history, arms, states)
        return stock.profit(terms), stock
    arms, states = arms[rows], states[rows]
    profit = paid(history.model, arms, states, terms)
    if not history.is_stocking:
        return profit, None
    sold = np.minimum(arms, states)
    return profit, Turnover(arms, sold, states - sold, arms - sold, np.broadcast_to(0.0, len(arms)))


def _carried(history: History, orders: Floats, demand: Floats) -> Turnover:
    shelves, flows = Shelves(history), np.zeros((len(Turnover._fields), len(history)))
    for period, _, rows in history.by_period():
        if rows is not None:
            flows[:, rows] = shelves.serve(
                period, history.requests[rows], orders[rows], demand[rows]
            )
    return Turnover(*flows[:, history.scored_rows])
