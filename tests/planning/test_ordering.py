"""The ordering rule on known demand, against exact answers."""

import itertools
import math

import numpy as np
import pytest
from planning.known_demand import SmallShop, ordered
from scipy import stats

import corbandit as cb
from corbandit.model.position import Position
from corbandit.policies.shadow_prices import shadow_price

FOR_EVER = {"price": 2, "cost": 1, "shelf_life": math.inf}


@pytest.mark.parametrize(
    "shop",
    [
        {"mean": 5, "top": 14, "holding": 0.25, **FOR_EVER},
        {"mean": 2, "top": 10, "holding": 0.25, "lead_time": 1, **FOR_EVER},
        {"mean": 0.3, "top": 4, "holding": 0.05, "lead_time": 2, **FOR_EVER},
        {"mean": 1, "top": 7, "holding": 0.25, "lead_time": 2, **FOR_EVER},
        {"mean": 1, "top": 12, "pack": 4, "holding": 0.08, "lead_time": 1, **FOR_EVER},
        {"mean": 3, "top": 12, "price": 5, "cost": 2, "shelf_life": 2},
        {"mean": 0.3, "top": 3, "price": 5, "cost": 2, "shelf_life": 3, "lead_time": 1},
        {
            "mean": 3,
            "top": 12,
            "price": 5,
            "cost": 2,
            "salvage": 1,
            "shelf_life": 2,
            "lead_time": 1,
        },
        {"mean": 2, "top": 18, "pack": 6, "price": 5, "cost": 2, "shelf_life": 2},
    ],
    ids=str,
)
def test_it_is_within_two_per_cent_of_dynamic_programming(shop):
    shop = SmallShop(**shop)
    assert 0.999 < shop.shortfall(shop.rule_choices(2000)) / shop.shortfall() < 1.02


@pytest.mark.parametrize(("life", "lead"), [(2, 0), (3, 2), (math.inf, 1)])
def test_the_shelf_agrees_with_counting_unit_by_unit(life, lead):
    shop = SmallShop(
        1, 1, price=5, cost=2, salvage=0.5, holding=0.1, shelf_life=life, lead_time=lead
    )
    terms = {name: np.full(1, value, float) for name, value in shop.terms.items()}
    state, position = shop.states[0], Position(np.zeros((1, 1)), np.zeros((1, 0)))
    for order, demand in np.random.default_rng(0).integers(0, 6, (60, 2)):
        state, profit = shop.step(state, order, demand)
        position, turnover = position.after(np.full(1, order), np.full(1, demand), terms)
        assert (position.total[0], turnover.profit(terms)[0]) == pytest.approx((sum(state), profit))
        assert turnover.shortfall(terms)[0] == pytest.approx(3 * demand - profit)


def test_goods_for_one_day_get_the_newsvendors_quantile_for_the_day_they_arrive():
    means = {"rye": lambda day: 10 + 50 * day, "tart": 0.2}
    for lead in (0, 2):
        orders = ordered(cb.problems.stocking(price=5, cost=2, salvage=1, lead_time=lead), means)
        assert list(orders.quantities) == list(stats.poisson.ppf(0.75, [10 + 50 * lead, 0.2]))


@pytest.mark.parametrize("seed", range(8))
def test_a_capacity_is_split_as_brute_force_would(seed):
    rng = np.random.default_rng(seed)
    means, prices = rng.uniform(2, 9, 3), rng.uniform(2, 9, 3)
    uses, packs = rng.choice([0.5, 1, 2, 3], 3), rng.choice([1, 1, 2, 3], 3)
    minimums, capacity = rng.choice([0, 0, 2], 3), round(0.7 * means @ uses) + 4
    units = np.arange(25)
    sold = np.c_[np.zeros(3), stats.poisson.sf(units[:-1], means[:, None]).cumsum(axis=1)]
    profits = prices[:, None] * sold - units
    allowed = [
        units[(units % pack == 0) & (units >= least)]
        for pack, least in zip(packs, minimums, strict=True)
    ]
    splits = np.array(list(itertools.product(*allowed)))
    best = profits[range(3), splits[splits @ uses <= capacity]].sum(axis=1).max()

    columns = zip(prices, uses, packs, minimums, strict=True)
    items = [dict(zip(("price", "uses", "pack", "minimum"), of, strict=True)) for of in columns]
    orders = ordered(
        cb.problems.stocking(price=2, cost=1),
        dict(zip("abc", means, strict=True)),
        items=dict(zip("abc", items, strict=True)),
        capacity=capacity,
    )
    assert orders.quantities @ uses <= capacity
    assert profits[range(3), orders.quantities.astype(int)].sum() == pytest.approx(best)


def test_one_more_unit_of_capacity_is_worth_what_it_would_earn():
    model, means = cb.problems.stocking(price=3, cost=1), {"rye": 30, "tart": 10}
    tight, looser = (ordered(model, means, capacity=limit) for limit in (33, 34))
    added = (looser.quantities - tight.quantities).argmax()
    sells = stats.poisson.sf(tight.quantities[added], list(means.values())[added])
    assert tight.capacity_worth[0] == pytest.approx(3 * sells - 1)
    assert ordered(model, means, capacity=1000).capacity_worth[0] == 0


def test_a_shadow_price_is_the_least_that_fits():
    assert shadow_price(lambda price: 100 / (1 + price), 20) == pytest.approx(4)
    assert shadow_price(lambda price: 5, 20) == 0
    assert shadow_price(lambda price: 50, 20) == math.inf


def test_an_order_lasts_until_the_next_delivery_day():
    model = cb.problems.stocking(service_level=0.9, lead_time=1, shelf_life=math.inf)
    items = {"rye": {"delivery_days": "Tuesday, Fri"}}
    orders = ordered(model, {"rye": 10}, ["rye"] * 7, days=range(7), items=items)
    assert list(orders.covers) == [3, 0, 0, 4, 0, 0, 0]
    assert list(orders.quantities > 0) == list(orders.covers > 0)
    assert orders.quantities[0] == pytest.approx(stats.poisson.ppf(0.9, 30), abs=1)
    assert orders.quantities[3] == pytest.approx(40 + 1.28 * 70**0.5 - 7, abs=3)


def test_nothing_is_held_over_for_a_product_that_is_about_to_fade():
    model = cb.problems.stocking(holding=0.1, lead_time=3, **FOR_EVER)
    steady, fading = ordered(
        model, {"steady": 20, "fading": lambda day: 20 * (day <= 3)}
    ).quantities
    assert fading < steady


def test_old_stock_counts_only_until_it_expires():
    model = cb.problems.stocking(price=5, cost=2, shelf_life=4, lead_time=1)
    items = {"new": {"on_hand": 60, "age": 1}, "old": {"on_hand": 60, "age": 3}}
    new, old = ordered(model, dict.fromkeys(items, 10), items=items).quantities
    assert (new, old > 10) == (0, True)


def test_items_that_keep_and_items_that_dont_are_planned_together():
    model, means = cb.problems.stocking(price=3, cost=1), {"rye": 20, "tin": 20, "bun": 5}
    items = {"tin": {"shelf_life": math.inf, "holding": 0.1, "on_hand": 10}}
    rye, tin, bun = ordered(model, means, items=items).quantities
    assert [rye, bun] == list(stats.poisson.ppf(2 / 3, [20, 5]))
    assert tin == stats.poisson.ppf(2 / 2.1, 20) - 10
