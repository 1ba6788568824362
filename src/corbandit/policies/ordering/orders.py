"""`auto`'s rule for stocking: order each unit that is worth its place, and no other.

The best quantity sells out often enough to keep the belief informed, so there is no random draw.
Caution hides demand, though, so the forecast may ask for a trial of more.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.forecasts import Forecaster
from corbandit.errors import DataError, listing
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations
from corbandit.policies.ordering.ladders import Ladder
from corbandit.policies.ordering.projection import Projection
from corbandit.policies.ordering.prospects import Prospects
from corbandit.policies.shadow_prices import best_steps, rationed_steps


class Orders(NamedTuple):
    """Each row's order, and what to expect of it."""

    quantities: Floats
    wanted: Floats  # what it would be with no capacity, minimum or fixed quantity
    is_capped: Flags  # more would pay, but this is the most that the row may take
    capacity_worth: Floats  # what one more unit of capacity would earn, on the row's day
    stock: Floats  # what will typically be there already
    runs_out: Flags  # whether demand is likely to go unmet before it comes
    demand: Floats  # the mean, from this delivery until the next
    risk: Floats  # the chance that some of that goes unmet
    arrivals: Floats  # the day that it comes for
    covers: Ints  # the periods from then until the next delivery; 0 if it is no delivery day


class _Turn(NamedTuple):
    """Orders that are settled together."""

    rows: Ints
    prospects: Prospects
    ladder: Ladder
    quantities: Floats
    unlimited: Ints  # the steps that demand alone calls for
    capacity_worth: float


def order_quantities(
    belief: Forecaster, requests: Requests, draws: int, rng: np.random.Generator
) -> Allocations:
    """A group's rows are successive orders, all fixed now. More draws give steadier answers."""
    quantities = np.zeros(len(requests))
    for turn in _turns(belief, requests, Projection(belief, requests, draws, rng)):
        quantities[turn.rows] = turn.quantities
    return Allocations.of_draws(quantities[:, None])


def orders_for(
    belief: Forecaster, requests: Requests, draws: int, rng: np.random.Generator
) -> Orders:
    """The same quantities as `order_quantities` gives, and all that explains them."""
    projection, parts = Projection(belief, requests, draws, rng), []
    for rows, prospects, ladder, quantities, steps, worth in _turns(belief, requests, projection):
        wanted = ladder.at(steps) * (projection.covers[rows] > 0)
        more = prospects.worth(wanted, wanted + ladder.packs) > 0
        parts.append(
            (
                rows,
                quantities,
                wanted,
                more & (steps == ladder.last) & (wanted == ladder.at(steps)),
                np.full(len(rows), worth),
                prospects.stock,
                prospects.runs_out,
                prospects.demand,
                prospects.risk(quantities),
            )
        )
    rows, *columns = map(np.concatenate, zip(*parts, strict=True))
    in_order = [column[np.argsort(rows)] for column in columns]
    return Orders._make([*in_order, projection.arrivals, projection.covers])


def _turns(belief: Forecaster, requests: Requests, projection: Projection) -> Iterator[_Turn]:
    turns = projection.turns
    if requests.capacity is not None:
        turns = np.floor(np.nan_to_num(requests.situations.days)).astype(np.int64)
    distinct = sorted(set(turns.tolist()))
    for turn in distinct:
        rows = np.flatnonzero(turns == turn)
        own = requests[rows] if distinct[1:] else requests
        settled = _settle(belief, own, rows, projection)
        projection.place(rows, settled.quantities)
        yield settled


def _settle(belief: Forecaster, requests: Requests, rows: Ints, projection: Projection) -> _Turn:
    groups, prospects = requests.situations.groups, projection.prospects(rows)
    ladder, uses = Ladder.of(requests, belief.grains(groups)), requests.item_column("uses", 1.0)
    fixed = np.full(len(requests), np.nan) if requests.fixed is None else requests.fixed
    fixed = np.where((projection.covers[rows] == 0) & np.isnan(fixed), 0, fixed)
    is_free = np.isnan(fixed)

    def margins(steps: Ints) -> tuple[Floats, Floats]:
        low, high = ladder.at(steps), ladder.at(steps + 1)
        return prospects.worth(low, high) * (high - low), uses * (high - low)

    def quantities_at(steps: Ints) -> Floats:
        return np.where(is_free, ladder.at(steps), fixed)

    def use_of(steps: Ints) -> float:
        return float(uses @ quantities_at(steps))

    unlimited = best_steps(margins, ladder.within(prospects.least), ladder.reaching(prospects.most))
    if prospects.trial.any():
        unlimited = np.maximum(unlimited, ladder.reaching(prospects.trial))
    if not np.isnan(requests.baselines).all():  # a group with no results stays on its baseline
        is_new = ~belief.has_seen(groups) & ~np.isnan(requests.baselines)
        usual = ladder.reaching(np.nan_to_num(requests.baselines) - prospects.stock)
        unlimited = np.where(is_new, usual, unlimited)
    lowest = ladder.reaching(
        requests.item_column("minimum", 0.0) * ~prospects.is_wasted - prospects.stock
    )
    steps = wanted = np.where(is_free, np.maximum(unlimited, lowest), lowest)
    worth = 0.0
    if requests.capacity is not None and use_of(wanted) > requests.capacity + 1e-9:
        _check_room(requests, uses * quantities_at(lowest), requests.capacity)
        steps = rationed_steps(margins, use_of, lowest, wanted, requests.capacity)
        gains, used = (column[(steps < wanted) & (uses > 0)] for column in margins(steps))
        worth = float((gains / used).max(initial=0))
    return _Turn(rows, prospects, ladder, quantities_at(steps), unlimited, worth)


def _check_room(requests: Requests, least_uses: Floats, capacity: float) -> None:
    if least_uses.sum() > capacity + 1e-9:
        largest = np.argsort(-least_uses, kind="stable")[: np.count_nonzero(least_uses)]
        shares = (f"{requests.item_name(row)} {least_uses[row]:g}" for row in largest)
        raise DataError(
            f"the minimums and fixed quantities use {least_uses.sum():g} ({listing(shares, 5)}), "
            f"and the capacity is {capacity:g}; lower some of them, or raise the capacity"
        )
