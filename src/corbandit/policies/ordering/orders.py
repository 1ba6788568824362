"""`auto`'s rule for stocking: order each unit that is worth its place, and no other."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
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
    arrivals: Floats  # the day that it comes for
    covers: Ints  # the periods from then until the next delivery; 0 if it is no delivery day
    stock: Floats  # what will typically be there already
    risk: Floats  # the chance that some demand goes unmet in those periods
    capacity_worth: Floats  # what one more unit of capacity would earn, on the row's day


def order_quantities(
    belief: Forecaster, requests: Requests, draws: int, rng: np.random.Generator
) -> Allocations:
    return Allocations.of_draws(orders_for(belief, requests, draws, rng).quantities[:, None])


def orders_for(
    belief: Forecaster, requests: Requests, draws: int, rng: np.random.Generator
) -> Orders:
    """A group's rows are successive orders, all fixed now. More draws give steadier answers."""
    projection = Projection(belief, requests, draws, rng)
    quantities, wanted, stock, risk, worth = np.zeros((5, len(requests)))
    if requests.capacity is None:
        turns = projection.offsets * projection.keeps
    else:
        turns = np.floor(np.nan_to_num(requests.situations.days)).astype(np.int64)
    for turn in np.unique(turns):
        rows = np.flatnonzero(turns == turn)
        prospects = projection.prospects(rows)
        chosen = _choose(prospects, requests[rows], projection.covers[rows])
        quantities[rows], wanted[rows], worth[rows] = chosen
        stock[rows], risk[rows] = prospects.stock, prospects.risk(quantities[rows])
        projection.place(rows, quantities[rows])
    return Orders(quantities, wanted, projection.arrivals, projection.covers, stock, risk, worth)


def _choose(prospects: Prospects, requests: Requests, covers: Ints) -> tuple[Floats, Floats, float]:
    """The quantities, those that demand alone calls for, and the worth of more capacity."""
    ladder, uses = Ladder.of(requests), requests.item_column("uses", 1.0)
    fixed = np.full(len(requests), np.nan) if requests.fixed is None else requests.fixed
    fixed = np.where((covers == 0) & np.isnan(fixed), 0, fixed)
    is_free = np.isnan(fixed)

    def margins(steps: Ints) -> tuple[Floats, Floats]:
        low, high = ladder.at(steps), ladder.at(steps + 1)
        return prospects.worth(low, high) * (high - low), uses * (high - low)

    def quantities_at(steps: Ints) -> Floats:
        return np.where(is_free, ladder.at(steps), fixed)

    def use_of(steps: Ints) -> float:
        return float(uses @ quantities_at(steps))

    unlimited = best_steps(margins, ladder.first, ladder.reaching(prospects.most))
    lowest = ladder.reaching(requests.item_column("minimum", 0.0) - prospects.stock)
    steps = wanted = np.where(is_free, np.maximum(unlimited, lowest), lowest)
    worth = 0.0
    if requests.capacity is not None and use_of(wanted) > requests.capacity + 1e-9:
        _check_room(requests, uses * quantities_at(lowest), requests.capacity)
        steps = rationed_steps(margins, use_of, lowest, wanted, requests.capacity)
        gains, used = (column[steps < wanted] for column in margins(steps))
        worth = float((gains / used).max(initial=0))
    return quantities_at(steps), ladder.at(unlimited) * (covers > 0), worth


def _check_room(requests: Requests, least_uses: Floats, capacity: float) -> None:
    if least_uses.sum() > capacity + 1e-9:
        largest = np.argsort(-least_uses, kind="stable")[: np.count_nonzero(least_uses)]
        shares = (f"{requests.item_name(row)} {least_uses[row]:g}" for row in largest)
        raise DataError(
            f"the minimums and fixed quantities use {least_uses.sum():g} ({listing(shares, 5)}), "
            f"and the capacity is {capacity:g}; lower some of them, or raise the capacity"
        )
