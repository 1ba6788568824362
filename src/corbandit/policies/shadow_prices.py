"""One scarce resource, such as an oven, a stock or a budget, spent where it earns most.

A unit of the resource is given a price, and each row chooses for itself as if it had to pay that.
The price rises until what the rows want fits. No other split of the same amount earns more
(Everett, *Generalized Lagrange Multiplier Method*, 1963).
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from corbandit.arrays import Floats, Ints

# What each row would gain, and use, by going from its step to the next. A row's gain for each unit
# that it uses must not rise from step to step.
Margins: TypeAlias = Callable[[Ints], tuple[Floats, Floats]]

_HALVINGS = 40
_DEPTH = 8  # how many steps from the price's own answer a row may be moved
_CLOSE_CALLS = 32  # how many such moves are weighed against each other
_MOST_MIXES = 4096
_NOISE = 1e-9


def shadow_price(use_at: Callable[[float], float], limit: float, scale: float = 1.0) -> float:
    """The lowest price at which the use is within the limit, or infinity if there is none.

    The use must not rise with the price. `scale` is a guess at the answer's size.
    """
    if use_at(0.0) <= limit:
        return 0.0
    low, high = 0.0, scale
    while use_at(high) > limit:
        low, high = high, 2 * high
        if high > scale * 2**_HALVINGS:
            return np.inf
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if use_at(middle) > limit else (low, middle)
    return high


def best_steps(margins: Margins, lowest: Ints, highest: Ints, price: float = 0.0) -> Ints:
    """Each row's first step from which the next isn't worth the resource's price."""
    while (is_open := lowest < highest).any():
        middle = (lowest + highest) // 2
        gains, uses = margins(middle)
        goes_on = is_open & (gains > price * uses)
        lowest, highest = np.where(goes_on, middle + 1, lowest), np.where(goes_on, highest, middle)
    return lowest


def rationed_steps(
    margins: Margins, use_of: Callable[[Ints], float], lowest: Ints, wanted: Ints, limit: float
) -> Ints:
    """The steps that earn most within the limit, which the lowest must be within."""
    limit += _NOISE * max(limit, 1)
    fitting, too_many = lowest, wanted

    def use_at(price: float) -> float:
        nonlocal fitting, too_many
        steps = best_steps(margins, fitting, too_many, price) if price else wanted
        use = use_of(steps)
        fitting, too_many = (steps, too_many) if use <= limit else (fitting, steps)
        return use

    gains, uses = margins(lowest)
    price = shadow_price(use_at, limit, (gains / np.where(uses, uses, np.inf)).max() or 1.0)
    steps = fitting
    while 0 < price < np.inf:
        moves = _best_moves(margins, steps, lowest, wanted, price, limit - use_of(steps))
        if not moves.any():
            break
        steps = steps + moves
    return steps


def _best_moves(
    margins: Margins, steps: Ints, lowest: Ints, highest: Ints, price: float, slack: float
) -> Ints:
    """Steps are lumps, so a price leaves some over. Solve the knapsack among the closest calls."""
    found = []
    for offset in range(-_DEPTH, _DEPTH):
        rows = np.flatnonzero((steps + offset >= lowest) & (steps + offset < highest))
        if len(rows):
            gains, uses = margins(np.clip(steps + offset, lowest, highest))
            sign = np.full(len(rows), 1 if offset >= 0 else -1)
            found.append(np.c_[rows, sign, sign * gains[rows], sign * uses[rows]])
    calls = np.concatenate(found) if found else np.zeros((0, 4))
    regrets = price * calls[:, 3] - calls[:, 2]
    by_regret = np.argsort(regrets, kind="stable")
    fits = by_regret[(calls[by_regret, 1] > 0) & (calls[by_regret, 3] <= slack)]
    calls = calls[np.union1d(by_regret[:_CLOSE_CALLS], fits[: _CLOSE_CALLS // 2])]

    # Keep each mix of moves that no other beats while using no more (Nemhauser and Ullmann, 1969).
    gained, used, taken = np.zeros(1), np.zeros(1), np.zeros(1, np.int64)
    for bit, (_, _, gain, use) in enumerate(calls.tolist()):
        gained, used = np.r_[gained, gained + gain], np.r_[used, (used + use).round(9)]
        taken = np.r_[taken, taken | 1 << bit]
        order = np.lexsort((-gained, used))
        order = order[np.r_[True, gained[order][1:] > np.maximum.accumulate(gained[order])[:-1]]]
        order = order[:: len(order) // _MOST_MIXES + 1]
        gained, used, taken = gained[order], used[order], taken[order]
    moves = np.zeros(len(steps), np.int64)
    best = int(np.where(used <= slack, gained, -np.inf).argmax())
    if used[best] <= slack and gained[best] > _NOISE * price:
        made = calls[(taken[best] >> np.arange(len(calls))) & 1 == 1].astype(np.int64)
        np.add.at(moves, made[:, 0], made[:, 1])
    return moves
