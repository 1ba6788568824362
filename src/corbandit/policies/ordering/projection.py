"""Running each item's shelf forward, on draws of its demand, to see what an order would meet."""

from functools import cached_property

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.forecasts import Forecast, Forecaster
from corbandit.model.position import Position
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations
from corbandit.policies.ordering.horizons import days_later, first_periods, horizon, period_length
from corbandit.policies.ordering.keeping import ShelfRun, WholeLife
from corbandit.policies.ordering.ladders import periods_covered
from corbandit.policies.ordering.prospects import Mixed, OnePeriod, Prospects

_FOLLOWED = 8  # for how many periods after the next delivery a spare unit is followed, at most
_FOR_EVER = 1e12  # periods
_FEWEST_DRAWS = 500
_MOST_NUMBERS = 20_000_000  # drawn at once, unless the fewest draws take more


class Projection:
    """A row is an order placed as its period begins. Ask about a group's earlier rows first."""

    # These have a row for each group that keeps, and `_series` gives each request's.
    _position: Position
    _demand: Floats  # groups x periods x draws

    def __init__(
        self, belief: Forecaster, requests: Requests, draws: int, rng: np.random.Generator
    ) -> None:
        self._belief, self._requests, self._terms = belief, requests, requests.terms
        self._length = period_length(belief)
        self._keeps = self._terms["shelf_life"] > 1
        self.covers = periods_covered(requests, is_daily=self._length == 1)
        self.turns = np.zeros(len(requests), np.int64)  # a row needs those of earlier turns placed
        self._ready = np.zeros(len(requests))  # on hand, of goods that don't keep
        if requests.position is None and not requests.items and not self._keeps.any():
            return
        groups = requests.situations.groups
        self.covers *= requests.items.are_listed(Situations(groups, self.arrivals))
        position = requests.position or Position.of(requests.items, groups, self._terms)
        starts, offsets = first_periods(groups, self._placed.days, self._length)
        self._waits = offsets + self._terms["lead_time"].astype(np.int64)
        self._ready = np.where(self._waits == 0, position.on_hand.sum(axis=1), 0)
        self.turns = offsets * self._keeps
        if self._keeps.any():
            self._draw(np.flatnonzero(self._keeps), position, starts, draws, rng)

    @cached_property
    def arrivals(self) -> Floats:
        return days_later(self._placed.days, self._terms["lead_time"], self._length)

    def prospects(self, rows: Ints) -> Prospects:
        kept, fresh = np.flatnonzero(self._keeps[rows]), np.flatnonzero(~self._keeps[rows])
        if not len(kept):
            return self._one_period(rows)
        if not len(fresh):
            return self._whole_life(rows)
        return Mixed([(kept, self._whole_life(rows[kept])), (fresh, self._one_period(rows[fresh]))])

    def place(self, rows: Ints, quantities: Floats) -> None:
        """Count these orders as due, for the same groups' later ones."""
        if (kept := self._keeps[rows]).any():
            orders, waits = np.zeros((2, len(self._demand)))
            series = self._series[rows[kept]]
            orders[series], waits[series] = quantities[kept], self._waits[rows[kept]]
            self._position = self._position.with_orders(orders, waits)

    @cached_property
    def _placed(self) -> Situations:
        at = self._requests.situations
        days = np.where(np.isnan(at.days), self._belief.coming_days(1)[0], at.days)
        return Situations(at.groups, days, at.context)

    @cached_property
    def _known(self) -> Situations:
        return Situations.joined([self._placed, *filter(None, [self._requests.coming])])

    def _draw(
        self, kept: Ints, position: Position, starts: Floats, draws: int, rng: np.random.Generator
    ) -> None:
        groups = self._placed.groups
        _, leaders, series = np.unique(groups.codes[kept], return_index=True, return_inverse=True)
        self._series = np.zeros(len(groups), np.int64)
        self._series[kept], leaders = series, kept[leaders]
        self._position = position[leaders]
        life, lead = (self._terms[name][kept] for name in ("shelf_life", "lead_time"))
        after = np.minimum(lead + np.where(life <= _FOLLOWED, life, 0), _FOLLOWED)
        self._followed = int((np.maximum(self.covers[kept], 1) + after).max())
        periods = int(self._waits[kept].max()) + self._followed
        first = Situations(groups[leaders], starts[leaders])
        ahead = horizon(first, periods, self._length, self._known)
        draws = max(min(draws, _MOST_NUMBERS // len(ahead)), _FEWEST_DRAWS)
        self._demand = self._belief.paths(ahead, draws, rng).reshape(len(leaders), periods, draws)
        self._demand *= self._requests.items.are_listed(ahead).reshape(-1, periods, 1)
        # Several orders go out before the first shows anything, and a wrong guess then stays.
        limits = self._belief.search_limits(first.groups)
        np.minimum(self._demand, limits[:, None, None], out=self._demand)

    def _on_arrival(self, rows: Ints) -> Forecast:
        if not self._terms["lead_time"][rows].any():
            return self._belief.forecast(self._requests.situations[rows])
        arriving = Situations(self._placed.groups[rows], self.arrivals[rows])
        return self._belief.forecast(horizon(arriving, 1, self._length, self._known))

    def _one_period(self, rows: Ints) -> Prospects:
        return OnePeriod(self._on_arrival(rows), self._ready[rows], self._terms_of(rows))

    def _whole_life(self, rows: Ints) -> Prospects:
        covers = np.maximum(self.covers[rows], 1)
        run = self._run(rows, covers)
        return WholeLife(run, self._on_arrival(rows), covers, self._terms_of(rows))

    def _run(self, rows: Ints, covers: Ints) -> ShelfRun:
        """With the oldest sold first, running totals say all: what has come, and what has gone."""
        series, waits, life = self._series[rows], self._waits[rows], self._terms["shelf_life"][rows]
        periods, each = int(waits.max()) + self._followed, np.arange(len(rows))
        come, spoilt = self._position[series].schedule(life, periods)
        before, since = come[each, waits][:, None], np.arange(periods) - waits[:, None]
        lowest = np.minimum(spoilt, before)[..., None]
        highest = np.where(since < 0, come, np.inf)[..., None]

        gone = np.zeros((len(rows), periods + 1, self._demand.shape[2]))
        runs_out = np.zeros(gone[:, 0].shape, np.bool_)
        for period in range(periods):
            wanted = gone[:, period] + self._demand[series, period]
            runs_out |= wanted > highest[:, period]
            gone[:, period + 1] = np.clip(wanted, lowest[:, period], highest[:, period])
        followed = waits[:, None] + np.arange(self._followed)
        needs = gone[each[:, None], followed] + self._demand[series[:, None], followed]
        needs -= before[:, None]
        news = gone[each[:, None], followed - self._terms["lead_time"][rows, None].astype(np.int64)]
        news -= news[:, :1]

        # A life that outlasts the draws goes on at their mean pace, until the item's last day.
        last = self._requests.item_column("last", np.inf)[rows]
        life = np.clip(
            np.floor((last - np.nan_to_num(self.arrivals[rows])) / self._length) + 1, 1, life
        )
        means = self._demand.mean(axis=2)[series, :periods]
        drawn = np.minimum(life, self._followed).astype(np.int64)
        beyond = (np.minimum(life, _FOR_EVER) - drawn) * means.mean(axis=1)
        return ShelfRun(
            needs,
            news - news.min(axis=2, keepdims=True),
            lifetime=(needs[each, drawn - 1] + beyond[:, None])[:, None],
            covered=(means * ((since >= 0) & (since < covers[:, None]))).sum(axis=1),
            grains=self._belief.grains(self._placed.groups[rows]),
            position=before[:, 0],
            stock=before[:, 0] - np.median(gone[each, waits], axis=1),
            runs_out=runs_out.mean(axis=1) > 0.5,
        )

    def _terms_of(self, rows: Ints) -> dict[str, Floats]:
        return {name: column[rows] for name, column in self._terms.items()}
