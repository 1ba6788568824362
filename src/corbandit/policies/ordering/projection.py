"""Running each item's shelf forward, on draws of its demand, to see what an order would meet."""

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.forecasts import Forecaster
from corbandit.model.position import Position
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations
from corbandit.policies.ordering.horizons import days_later, first_periods, horizon, period_length
from corbandit.policies.ordering.ladders import periods_covered
from corbandit.policies.ordering.prospects import Mixed, OnePeriod, Prospects, WholeLife

_FOLLOWED = 8  # for how many periods after the next delivery a spare unit is followed, at most
_FOR_EVER = 1e12  # periods
_FEWEST_DRAWS = 250
_MOST_NUMBERS = 20_000_000  # drawn at once, unless the fewest draws take more


class Projection:
    """A row is an order placed as its period begins. Ask about a group's earlier rows first."""

    def __init__(
        self, belief: Forecaster, requests: Requests, draws: int, rng: np.random.Generator
    ) -> None:
        self._belief, self._terms = belief, requests.terms
        at, self._length = requests.situations, period_length(belief)
        days = np.where(np.isnan(at.days), belief.coming_days(1)[0], at.days)
        self._placed = Situations(at.groups, days, at.context)
        self._known = Situations.joined([self._placed, *filter(None, [requests.coming])])
        starts, self.offsets = first_periods(at.groups, days, self._length)
        self._waits = self.offsets + self._terms["lead_time"].astype(np.int64)
        self.arrivals = days_later(days, self._terms["lead_time"], self._length)
        self.covers = periods_covered(requests, is_daily=self._length == 1)
        self.keeps = self._terms["shelf_life"] > 1

        position = requests.position or Position.of(requests.items, at.groups, self._terms)
        self._ready = np.where(self._waits == 0, position.on_hand.sum(axis=1), 0)
        kept = np.flatnonzero(self.keeps)
        if not len(kept):
            return
        _, leaders, series = np.unique(at.groups.codes[kept], True, True)
        self._series = np.zeros(len(requests), np.int64)
        self._series[kept], leaders = series, kept[leaders]
        self._position = position[leaders]
        afterlife = np.minimum(self._terms["shelf_life"][kept], _FOLLOWED).max()
        self._followed = int(max(self.covers[kept].max(), 1) + afterlife)
        periods = int(self._waits[kept].max()) + self._followed
        first = Situations(at.groups[leaders], starts[leaders])
        ahead = horizon(first, periods, self._length, self._known)
        draws = max(min(draws, _MOST_NUMBERS // len(ahead)), _FEWEST_DRAWS)
        self._demand = belief.paths(ahead, draws, rng).reshape(len(leaders), periods, draws)

    def prospects(self, rows: Ints) -> Prospects:
        parts = [
            (positions, make(rows[positions]))
            for make, positions in (
                (self._whole_life, np.flatnonzero(self.keeps[rows])),
                (self._one_period, np.flatnonzero(~self.keeps[rows])),
            )
            if len(positions)
        ]
        return parts[0][1] if len(parts) == 1 else Mixed(parts, self._terms_of(rows))

    def place(self, rows: Ints, quantities: Floats) -> None:
        """Count these orders as due, for the same groups' later ones."""
        if (kept := self.keeps[rows]).any():
            orders, waits = np.zeros((2, len(self._demand)))
            series = self._series[rows[kept]]
            orders[series], waits[series] = quantities[kept], self._waits[rows[kept]]
            self._position = self._position.with_orders(orders, waits)

    def _one_period(self, rows: Ints) -> Prospects:
        arriving = self._placed[rows]
        if self._terms["lead_time"][rows].any():
            starts = Situations(arriving.groups, self.arrivals[rows])
            arriving = horizon(starts, 1, self._length, self._known)
        return OnePeriod(self._belief.forecast(arriving), self._ready[rows], self._terms_of(rows))

    def _whole_life(self, rows: Ints) -> Prospects:
        """With the oldest sold first, running totals say all: what has come, and what has gone."""
        series, waits, life = self._series[rows], self._waits[rows], self._terms["shelf_life"][rows]
        periods, each = int(waits.max()) + self._followed, np.arange(len(rows))
        come, spoilt = self._position[series].schedule(life, periods)
        before = come[each, waits][:, None]
        limits = np.where(np.arange(periods) < waits[:, None], come, np.inf)
        spoilt = np.minimum(spoilt, before)

        gone = np.zeros((len(rows), periods + 1, self._demand.shape[2]))
        for period in range(periods):
            wanted = gone[:, period] + self._demand[series, period]
            np.clip(
                wanted, spoilt[:, period, None], limits[:, period, None], out=gone[:, period + 1]
            )
        stock = before[:, 0] - np.median(gone[each, waits], axis=1)

        needs = (
            gone[each[:, None], waits[:, None] + 1 + np.arange(self._followed)] - before[:, None]
        )

        ends = np.minimum(life, _FOR_EVER)[:, None] + [-1, 0]
        drawn = np.minimum(ends, self._followed - 1).astype(np.int64)
        pace = self._demand.mean(axis=(1, 2))[series, None]
        lifetime = needs[each[:, None], drawn] + ((ends - drawn) * pace)[..., None]
        covers = np.maximum(self.covers[rows], 1)
        following = self._demand[series, waits + covers]
        return WholeLife(needs, lifetime, following, stock, covers, self._terms_of(rows))

    def _terms_of(self, rows: Ints) -> dict[str, Floats]:
        return {name: column[rows] for name, column in self._terms.items()}
