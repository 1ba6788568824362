"""The limits on an order, which bind a plain rule as they do a policy."""

import numpy as np

from corbandit.arrays import Floats
from corbandit.evaluate.backtests.history import History
from corbandit.model.situations import Selection
from corbandit.policies.ordering.ladders import Ladder, periods_covered


def within_limits(
    history: History, rows: Selection, wanted: Floats, stock: Floats | float = 0.0
) -> Floats:
    """The nearest orders that packs, minimums, delivery days and the capacity allow.

    `wanted` is rules x rows of one period. Where the capacity is short, each order gives up the
    same share of what it has above its minimum.
    """
    if _has_no_limits(history) and history.model.menu is None:
        return (np.round(wanted / history.grain) * history.grain).round(9)
    rules, count = wanted.shape
    once = history.requests[rows]
    requests = once[np.tile(np.arange(count), rules)]
    ladder = Ladder.of(requests, history.grain)
    delivers = np.tile(periods_covered(once, history.period_days == 1) > 0, rules)
    lacking = np.broadcast_to(once.item_column("minimum", 0) - stock, wanted.shape)
    lowest = ladder.at(ladder.reaching(lacking.ravel()))
    orders = ladder.nearest(np.round(wanted.ravel() / ladder.packs) * ladder.packs)
    orders, lowest = np.maximum(orders, lowest) * delivers, lowest * delivers
    if requests.capacity is not None:
        parts = np.unique(history.parts.codes[rows], return_inverse=True)[1]
        pools = np.ravel(parts * rules + np.arange(rules)[:, None])
        uses = requests.item_column("uses", 1.0)
        needed, extra = (np.bincount(pools, uses * units) for units in (lowest, orders - lowest))
        share = np.clip((requests.capacity - needed) / np.maximum(extra, 1e-12), 0, 1)
        allowed = lowest + share[pools] * (orders - lowest)
        steps = ladder.reaching(allowed)
        steps = np.maximum(steps - (ladder.at(steps) > allowed + 1e-9), ladder.first)
        orders = ladder.at(steps) * delivers
    return orders.reshape(rules, count)


def all_within_limits(history: History, wanted: Floats) -> Floats:
    """The same for a whole history of stock that doesn't keep."""
    if _has_no_limits(history):
        return wanted
    orders = wanted.copy()
    for _, rows, _ in history.by_period():
        orders[rows] = within_limits(history, rows, wanted[None, rows])[0]
    return orders


def _has_no_limits(history: History) -> bool:
    return not history.setup.items and history.requests.capacity is None
