"""The worth of one more unit of goods that keep.

An extra unit leaves the shelf one fuller until the first shortage, which it turns into a sale, or
the first expiry, which it adds to. Until then it is paid for in holding. Later orders may be taken
as they would have been without it, since at their best a small change to them gains nothing.

So each draw of demand is followed through the next deliveries, and the unit's worth is

    margin * P(a shortage comes first) - waste * P(an expiry does) - holding * E[periods till then]

for each delivery that it lasts through. Shortages and gluts both come in runs, and this counts
them so. The textbook's quantile doesn't, and orders too much whenever there is a lead time.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.forecasts import Forecast
from corbandit.model.position import Terms
from corbandit.policies.ordering.prospects import SOMETHING, Prospects, critical_shares, stakes_of

_LEAST_HOLDING = 0.005  # of the margin, where none is stated, or stocking would have no end
_PARTS_OF_A_PACK = np.array([0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1])
_NOISE = 1e-9
_NEARLY = 0.2  # of a unit, within which a mean of draws counts as that unit


class ShelfRun(NamedTuple):
    """What a boundless order would meet. Tables are rows x periods x draws of demand."""

    needs: Floats  # how much of it is sold by the end of each period from its arrival
    news: Floats  # what has gone unforeseeably as each period begins, from the one it is placed in
    lifetime: Floats  # rows x 1 x draws: how much is sold in all its life
    covered: Floats  # the mean demand until the next delivery
    grains: Floats
    position: Floats  # all that is on hand or due before it
    stock: Floats
    runs_out: Flags


class WholeLife(Prospects):
    def __init__(self, run: ShelfRun, arrival: Forecast, covers: Ints, terms: Terms) -> None:
        self._run, self._covers, self._terms = run, covers, terms
        self.stock, self.runs_out = run.stock, run.runs_out
        rows, periods = np.arange(len(covers))[:, None], np.arange(run.needs.shape[1])
        self._until_next = run.needs[rows[:, 0], covers - 1]
        self.least, self.is_wasted = np.zeros(len(covers)), np.zeros(len(covers), np.bool_)
        self._idle = arrival.idle
        self.most = np.minimum(self._until_next, run.lifetime[:, 0]).max(axis=1)

        usual = critical_shares(terms)
        # Any stock shows whether there is demand, and a bolder trial would be paid for long after.
        self.trial = SOMETHING * (arrival.is_blind & (usual > 0) & (run.position == 0))

        # By each period, an order below `_short` has met a shortage, and one above `_over` expiry.
        later, life = _later_deliveries(run, covers, usual), terms["shelf_life"][:, None]
        self._short = np.maximum.accumulate(run.needs - later[rows, periods // covers[:, None]], 1)
        self._over, arrived = None, np.maximum(periods + 1 - life, -1).astype(np.int64)
        if (arrived >= 0).any():
            over = run.needs - later[rows, np.maximum(arrived, 0) // covers[:, None]]
            over[arrived < 0] = np.inf
            self._over = np.minimum.accumulate(over, axis=1)
        span = terms["lead_time"] + covers + np.where(life[:, 0] <= len(periods), life[:, 0], 0)
        self._is_followed = periods < span[:, None]

    @property
    def demand(self) -> Floats:
        return self._run.covered

    def risk(self, quantities: Floats) -> Floats:
        return np.asarray((self._until_next > quantities[:, None] + _NOISE).mean(axis=1))

    def worth(self, low: Floats, high: Floats) -> Floats:
        level = self._terms["service_level"]
        if not level.any():
            return self._earnings(low, high)
        served = stakes_of(self._terms) * (self.risk(low) - (1 - level))
        return served if level.all() else np.where(level > 0, served, self._earnings(low, high))

    def _earnings(self, low: Floats, high: Floats) -> Floats:
        """A pack's first units may sell at once while its last linger, so it is taken in parts."""
        if (high - low).max() <= 1:
            return self._earnings_alike(low, high)
        edges = low + (high - low) * _PARTS_OF_A_PACK[:, None]
        parts = list(map(self._earnings_alike, edges[:-1], edges[1:]))
        return np.asarray(np.diff(_PARTS_OF_A_PACK) @ parts)

    def _earnings_alike(self, low: Floats, high: Floats) -> Floats:
        terms, floor, ceiling = self._terms, low[:, None, None], high[:, None, None]
        width = np.maximum(high - low, _NOISE)[:, None]
        short = np.clip(self._short, floor, ceiling)
        if self._over is None:
            unsold = kept = (high[:, None] - short.mean(axis=2)) / width
        else:
            over = np.clip(self._over, floor, ceiling)
            kept = np.maximum(over - short, 0).mean(axis=2) / width
            over[:, 1:], over[:, :1] = over[:, :-1].copy(), ceiling
            unsold = np.maximum(over - short, 0).mean(axis=2) / width
        offered = np.column_stack([np.ones(len(low)), kept[:, :-1]])

        margin, waste = terms["price"] - terms["cost"], terms["cost"] - terms["salvage"]
        holding = np.where(terms["holding"], terms["holding"], _LEAST_HOLDING * np.abs(margin))
        sold, expired, held, periods = (
            (shares * self._is_followed).sum(axis=1)
            for shares in (offered - unsold, unsold - kept, kept, offered)
        )
        held += self._idle * kept[:, 0]  # goods that have stopped selling wait far beyond the draws
        gains = (margin * sold - waste * expired - holding * held) / np.maximum(
            periods / self._covers, 1
        )
        # A life may outlast the draws, and a unit must at least pay for itself within it.
        ever_sold = (
            np.clip(self._run.lifetime, floor, ceiling).mean(axis=2) - low[:, None]
        ) / width
        return np.asarray(np.minimum(gains, (margin + waste) * ever_sold[:, 0] - waste))


def _later_deliveries(run: ShelfRun, covers: Ints, shares: Floats) -> Floats:
    """Their running total, rows x deliveries x draws, taking them to be evenly spaced.

    Each replaces what has been seen to go, and leaves its own periods as safe as this one's are,
    as far as whole units can.
    """
    rows, last = np.arange(len(covers))[:, None], run.needs.shape[1] - 1
    starts = np.arange(last // covers.min() + 1) * covers[:, None]
    replaced = run.news[rows, np.minimum(starts, last)]
    lacking = run.needs[rows, np.minimum(starts + covers[:, None] - 1, last)] - replaced
    safe = lacking.mean(axis=2) + ndtri(np.clip(shares, 0.01, 0.99))[:, None] * lacking.std(axis=2)
    steps = (safe - safe[:, :1]) / run.grains[:, None]
    more = np.trunc(steps + np.sign(steps) * _NEARLY) * run.grains[:, None]
    return np.maximum.accumulate(replaced + more[..., None], axis=1)
