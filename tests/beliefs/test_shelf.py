"""Demand curves from units sold, in made-up shops where the truth is known."""

import numpy as np
import pandas as pd
import pytest

import corbandit as cb

COLUMNS = {"time": "date", "group": "item", "arm": "price", "outcome": "units"}
WEEKS = pd.date_range("2024-01-01", periods=80, freq="7D")


def weeks_of(prices, rates, seed=0, first=0):
    """From tables of weeks x items."""
    rng, (weeks, items) = np.random.default_rng(seed), np.shape(prices)
    units = rng.poisson(rates * rng.lognormal(0, 0.1, (weeks, items)))
    names = [f"item {number:02}" for number in range(items)]
    dates = WEEKS[first : first + weeks].repeat(items)
    columns = {"price": np.ravel(prices), "units": units.ravel()}
    return pd.DataFrame({"date": dates, "item": names * weeks, **columns})


def planned(history, items=None, cost=6, periods=1, **rules):
    model = cb.problems.shelf_pricing(cost=cost, **rules)
    return cb.plan(model, history, **COLUMNS, items=items, periods=periods)


@pytest.fixture(scope="module")
def varied():
    prices = np.random.default_rng(1).uniform(7, 13, (60, 12)).round(2)
    return weeks_of(prices, 400 * (prices / 10) ** -np.linspace(2, 4, 12))


def test_each_items_elasticity_and_best_price_are_found(varied):
    table, steepness = planned(varied).table, np.linspace(2, 4, 12)
    assert table.elasticity.tolist() == pytest.approx(-steepness, rel=0.2)
    assert ((table.elasticity_low < -steepness) & (-steepness < table.elasticity_high)).sum() >= 11
    best = 6 * steepness / (steepness - 1)
    earned = (table.price - 6) / (best - 6) * (table.price / best) ** -steepness
    assert earned.min() > 0.94
    assert earned.mean() > 0.99


def test_a_curve_may_bend():
    prices = np.random.default_rng(1).uniform(4, 16, (60, 6)).round(2)
    table = planned(weeks_of(prices, 4000 * np.exp(-prices / 3)), cost=2).table
    earned = (table.price - 2) / 3 * np.exp((5 - table.price) / 3)  # of what 5, the best, earns
    assert earned.mean() > 0.95
    assert table.elasticity.mean() > -2  # where a power law through these sales would have -3


def test_prices_that_never_moved_get_small_and_balanced_trials():
    table = planned(weeks_of(np.full((30, 20), 10.0), 100)).table
    moves = np.log(table.price / 10)
    assert ((moves > 0).sum(), (moves < 0).sum()) == (10, 10)
    assert moves.abs().max() < 0.15
    assert (table.elasticity_high - table.elasticity_low).min() > 1.5


def test_a_coarse_ladder_freezes_no_price():
    history = weeks_of(np.full((30, 20), 2.99), 100)
    assert set(planned(history, cost=1.9, ending=0.99).table.price) == {1.99, 2.99, 3.99}


@pytest.mark.slow
def test_cuts_that_followed_weak_demand_bring_no_rise_without_limit():
    """The true slope is -3, so 9 is best. In the history, a cut always came with a weak spell."""
    weak = np.random.default_rng(2).random((30, 20)) < 0.3
    prices = np.where(weak, 8.5, 10.0)
    history = weeks_of(prices, 300 * (prices / 10) ** -3 * np.where(weak, 0.6, 1))
    first, asked = planned(history).table, []
    assert ((first.elasticity_low < -3) & first.note.str.contains("slope in doubt")).all()
    for week in range(30, 42):
        asked.append(price := planned(history).table.price.to_numpy()[None])
        history = pd.concat([history, weeks_of(price, 300 * (price / 10) ** -3, week, week)])
    assert asked[0].max() <= 12
    assert np.mean(asked[-4:]) == pytest.approx(9, rel=0.1)


@pytest.mark.parametrize("cost", [5, 8])
@pytest.mark.slow
def test_goods_that_really_ignore_their_price_are_not_called_elastic(cost):
    """The history alone looks like one of cuts that followed demand. Trials tell them apart."""
    prices = np.random.default_rng(3).uniform(8.8, 11.2, (40, 10)).round(2)
    history = weeks_of(prices, 200 * (prices / 10) ** -0.3)
    table = planned(history, cost=cost).table
    assert ((table.elasticity_low < -0.3) & (table.elasticity_high > -0.3)).all()
    assert table.price.mean() > 10
    first_low = table.elasticity_low.mean()

    future = pd.DataFrame({"item": table["item"], "price": 11.0})
    by_hand = cb.plan(cb.problems.shelf_pricing(cost=cost), history, **COLUMNS, future=future)
    assert by_hand.table.forecast.mean() == pytest.approx(200 * 1.1**-0.3, rel=0.05)

    for week in range(40, 46):
        price = (table := planned(history, cost=cost, max_change=10).table).price.to_numpy()[None]
        history = pd.concat([history, weeks_of(price, 200 * (price / 10) ** -0.3, week, week)])
    assert table.elasticity_low.mean() > first_low + 1
    assert table.elasticity_high.mean() > -0.3


def test_a_plan_knows_its_own_prices_without_the_earlier_plans():
    prices = np.random.default_rng(3).uniform(8.8, 11.2, (20, 8)).round(2)
    history, plans = weeks_of(prices, 200), []
    for week in range(20, 23):
        plans.append(planned(history))
        sold = weeks_of(plans[-1].table.price.to_numpy()[None], 200, week, week)
        history = pd.concat([history, sold[::-1]])
    told = cb.plan(cb.problems.shelf_pricing(cost=6), history, **COLUMNS, plans=plans)
    pd.testing.assert_frame_equal(planned(history).table, told.table)


def test_inflation_is_not_taken_for_customers_who_ignore_the_price():
    prices = np.outer(1.003 ** np.arange(80), np.full(12, 10)).round(2)
    history = weeks_of(prices, 100).assign(cost=prices.ravel() / 2)  # so the slope is -2
    table = planned(history, cost=None).table
    assert (table.elasticity_low < -2).all()
    assert table.elasticity.mean() == pytest.approx(-2, abs=0.4)


def test_a_shops_rules_bind_every_price(varied):
    table = planned(varied, periods=6, ending=0.99, max_change=10, min_days=14).table
    last = varied.groupby("item").price.last()
    for item, rows in table.groupby("item"):
        prices = np.r_[last[item], rows.price]
        changes = np.flatnonzero(np.diff(prices))
        assert np.all(np.abs(prices[1:] / prices[:-1] - 1) <= 0.1 + 1e-9)
        assert np.all(np.diff(changes) >= 2)
        assert np.allclose(prices[changes + 1] % 1, 0.99)
    was_changed = varied.price[-24:-12].to_numpy() != last
    assert (table.groupby("item").price.first() == last)[was_changed].all()
    assert table.price.nunique() > 12


def test_no_price_is_below_cost_or_beyond_an_items_limits(varied):
    items = pd.DataFrame(
        {"item": ["item 00", "item 10", "item 11"], "highest": [9, None, None], "cost": [6, 14, 6]}
    ).assign(lowest=[None, None, 11])
    prices = planned(varied, items, max_change=5).table.set_index("item").price
    assert (prices["item 00"] <= 9, prices["item 10"] >= 14, prices["item 11"] >= 11) == (True,) * 3


@pytest.mark.parametrize(("column", "value"), [("price", 0), ("price", None), ("units", -4)])
def test_a_row_that_cant_be_right_is_named(varied, column, value):
    history = varied[:60].astype({"units": float})
    history.loc[15, column] = value
    assert any("'item 03'" in note for note in planned(history).notes)
