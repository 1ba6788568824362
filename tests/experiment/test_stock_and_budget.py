"""A stock or a budget is stored, holds across workers, and is made to last."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import corbandit as cb

PRICES, BIDS = cb.problems.pricing([10, 20, 30]), cb.problems.bidding([10, 20, 40], value=100)


def test_pending_offers_hold_stock_for_every_worker(create, reopen, clock):
    until = clock().date() + timedelta(9)
    shop = create("auto", model=PRICES, stock=3, until=until, window="1h", silence="not sold")
    other, (first, second, third) = reopen(), shop.choose_many(3)
    with pytest.raises(cb.ConflictError, match="3 left, of which 0 aren't held"):
        other.choose()
    shop.record(first.id, outcome="sold")
    shop.record(second.id, outcome="not sold")
    [left] = other.report().leftovers
    assert (left.amount, left.left, left.held) == (3, 2, 1)
    with pytest.raises(cb.ConflictError):
        other.choose_many(2)
    clock.advance(hours=2)  # the third's silence frees its unit
    other.record_many({"id": it.id, "outcome": "sold"} for it in other.choose_many(2))
    with pytest.raises(cb.ConflictError, match="sold out"):
        shop.choose()
    shop.void(first.id)
    assert shop.choose().id != third.id


def test_an_items_stock_counts_from_when_it_was_set(create):
    shop = create("auto", model=PRICES, items={"coat": {"on_hand": 1}, "hat": {"cost": 1}})
    shop.observe(20, outcome="sold", count=50, group="coat", time="2020-01-01")
    shop.record(shop.choose(group="coat").id, outcome="sold")
    shop.set_items({"coat": {"cost": 2}})
    with pytest.raises(cb.ConflictError, match="'coat' is sold out"):
        shop.choose(group="coat")
    assert len(shop.choose_many(5, group="hat")) == 5
    shop.set_items({"coat": {"on_hand": 2}})
    assert len(shop.choose_many(2, group="coat")) == 2


@pytest.mark.parametrize(("stock", "usual"), [(10_000, "10"), (500, "30")])
def test_a_scarce_stock_raises_the_price_and_the_report_has_the_true_profit(
    create, clock, stock, usual
):
    shop = create("auto", model=PRICES, stock=stock, until=clock().date() + timedelta(9))
    yesterday = clock().date() - timedelta(1)
    for price, buyers in {10: 180, 20: 60, 30: 20}.items():
        shop.observe(price, outcome="sold", count=buyers, time=yesterday)
        shop.observe(price, outcome="not sold", count=200 - buyers, time=yesterday)
    offers = shop.choose_many(150)
    assert pd.Series([offer.arm for offer in offers]).mode()[0] == usual
    shop.record(offers[0].id, outcome="sold")
    assert shop.report().earned == offers[0].value


def test_bids_never_pass_the_budget_and_it_is_renewed(create, reopen, clock):
    shop = create("auto", model=BIDS, budget=75, per="1d")
    workers, spent = [shop, reopen()], 0
    with pytest.raises(cb.ConflictError, match="covers no bid"):  # noqa: PT012
        for turn in range(9):
            bid = workers[turn % 2].choose()
            spent += bid.value
            if turn % 3:
                shop.record(bid.id, outcome="won")
    assert 65 < spent <= 75
    clock.advance(days=1)
    assert shop.choose().value <= 75
    assert shop.report().leftovers[0].left == 75


@pytest.mark.parametrize(("on_hand", "price"), [(5000, 2), (150, 5)])
def test_a_shelfs_price_makes_its_stock_last(on_hand, price):
    days, prices = pd.date_range("2025-01-01", periods=40), np.tile([2.0, 3, 4, 5], 10)
    history = {"date": days, "item": ["coat"] * 40, "price": prices, "units": 1200 // prices**3}
    columns = {"time": "date", "group": "item", "arm": "price", "outcome": "units"}
    items = {"coat": {"on_hand": on_hand, "last": "2025-02-23"}}
    model = cb.problems.shelf_pricing([2, 3, 4, 5], cost=0.5)
    assert cb.plan(model, history, items=items, **columns).table["price"].tolist() == [price]


def test_a_shelfs_stock_falls_by_the_units_recorded(create):
    model = cb.problems.shelf_pricing([2, 3], cost=1)
    shop = create("auto", model=model, items={"coat": {"on_hand": 50, "last": "2030-01-01"}})
    shop.record(shop.choose(group="coat").id, outcome=12)
    assert shop.report().leftovers[0].left == 38


def test_a_bandit_refuses_a_stock_that_it_would_not_count():
    with pytest.raises(cb.CorbanditError, match="Experiment"):
        cb.Bandit(PRICES, items={"coat": {"on_hand": 3}})


def test_a_backtest_spends_its_budget_over_the_whole_history():
    rivals = np.random.default_rng(0).uniform(0, 60, 500)
    model = cb.problems.bidding(range(5, 60, 5), value=100)
    result = cb.backtest(model, {"rival": rivals}, state="rival", budget=2000)
    bids = result.choices().query("method == 'auto'")["arm"].to_numpy(float)
    spent = np.cumsum(bids * (bids > rivals))
    assert 1800 < spent[-1] <= 2000
    assert 700 < spent[250] < 1300
    assert result.scores["auto"].profit > 0.85 * result.scores["best-fixed-arm"].profit


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (PRICES, {"budget": 5, "per": "1d"}, "for bidding"),
        (BIDS, {"stock": 5, "until": "2030-01-01"}, "for pricing"),
        (PRICES, {"stock": 5}, "last day"),
        (PRICES, {"stock": -1, "until": "2030-01-01"}, "stock"),
        (BIDS, {"budget": 5}, "how long"),
        (BIDS, {"per": "1d"}, "give one"),
        (BIDS, {"budget": 5, "per": "3h"}, "whole number of days"),
        (BIDS, {"budget": 5, "per": "1d", "baseline": 10, "holdout": 0.1}, "holdout"),
        (BIDS, {"budget": 5, "per": "1d", "policy": "ts"}, "use auto"),
    ],
)
def test_a_limit_that_makes_no_sense_is_refused(tmp_path, model, options, message):
    with pytest.raises(cb.CorbanditError, match=message):
        cb.Experiment.create(tmp_path / "shop.db", "shop", model, **options)
