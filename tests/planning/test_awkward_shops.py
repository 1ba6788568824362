"""Histories and items as shops really have them."""

import math

import numpy as np
import pandas as pd
import pytest
from planning.shops import BREAD, NAMED, TOMORROW, history, quantities

import corbandit as cb

TINS = cb.problems.stocking(price=3, cost=1, holding=0.02, lead_time=2, shelf_life=math.inf)
SUNDAY = 6  # as TOMORROW is


def day(later):
    return f"{TOMORROW + pd.Timedelta(days=later):%Y-%m-%d}"


def chain(is_missing):
    sales = pd.concat([history(seed=shop).assign(shop=shop) for shop in (1, 2)])
    sales = sales[(sales["shop"] == 1) | ~is_missing(sales["date"])]
    plan = cb.plan(BREAD, sales, periods=2, **NAMED | {"group": ["shop", "item"]})
    return plan.table.query("item == 'rye'")["quantity"].tolist()


def test_one_shop_of_a_chain_may_close_on_a_weekday():
    found = chain(lambda dates: dates.dt.day_of_week == SUNDAY)
    assert found == pytest.approx([43, 43, 0, 43], rel=0.12)


@pytest.mark.parametrize("days", [[-7], [-3, -2, -1], range(-20, -5)])
def test_a_gap_in_one_shops_export_closes_nothing(days):
    found = chain(lambda dates: dates.isin(pd.to_datetime(list(map(day, days)))))
    assert found == pytest.approx([43] * 4, rel=0.12)


def test_nothing_is_baked_for_a_closed_day_whatever_is_promised():
    sales = history().pipe(lambda rows: rows[rows["date"].dt.day_of_week != SUNDAY])
    items = {"rye": {"service_level": 0.995}, "tart": {"minimum": 20}}
    found = cb.plan(BREAD, sales, items=items, periods=2, **NAMED).table["quantity"]
    assert (found[0], found[2], found[3]) == (0, 0, 20)
    assert found[1] > 50


def test_easter_saturday_moves_with_easter():
    dates = pd.date_range("2023-01-01", "2025-04-18")
    is_peak = dates.isin(pd.to_datetime(["2023-04-08", "2024-03-30"]))
    sales = np.random.default_rng(0).poisson(np.where(is_peak, 200, 100))
    rows = pd.DataFrame({"date": dates, "item": "rye", "sales": sales})
    assert 150 < cb.plan(BREAD, rows, holidays="DE", **NAMED).table["forecast"][0] < 220


def test_a_holding_cost_on_goods_that_do_not_keep_needs_a_look():
    plan = cb.plan(BREAD, history(), items={"rye": {"holding": 0.1}}, **NAMED)
    assert ["shelf_life" in note for note in plan.table["note"]] == [True, False]


def test_orders_end_with_an_items_last_day():
    items = {
        "rye": {"last": day(2), "delivery_days": "Tue", "on_hand": 0},
        "tart": {"last": day(1), "on_hand": 0},
    }
    found = quantities(cb.plan(TINS, history(), items=items, **NAMED))
    assert found == {"rye": pytest.approx(43, abs=4), "tart": 0}


def test_a_launch_is_ordered_a_lead_time_ahead():
    items = {"spelt": {"like": "rye", "first": day(2)}, "bun": {"like": "rye", "first": day(3)}}
    found = quantities(cb.plan(TINS, history(), items=items, **NAMED))
    assert found["spelt"] == pytest.approx(found["rye"], rel=0.2)
    assert "bun" not in found


def without_tarts():
    sales = history({"rye": 40, "tart": 20}, days=160)
    return sales[(sales["item"] == "rye") | (sales["date"] < day(-70))]


def test_a_dead_item_in_the_stock_count_is_not_restocked():
    items = {"rye": {"on_hand": 0}, "tart": {"on_hand": 0}}
    assert quantities(cb.plan(TINS, without_tarts(), items=items, **NAMED))["tart"] <= 1


def test_an_item_that_comes_back_starts_from_its_old_sales():
    plan = cb.plan(BREAD, without_tarts(), items={"tart": {"first": day(0)}}, **NAMED)
    assert quantities(plan)["tart"] == pytest.approx(22, abs=3)


@pytest.mark.parametrize(("kind", "mark"), [("number", 1), ("number", 20), ("category", "flyer")])
def test_a_promotion_may_be_marked_only_where_it_ran(kind, mark):
    sales = history({"rye": 20, "tart": 20}, days=100)
    ran = np.random.default_rng(1).random(len(sales)) < 0.15
    sales = sales.assign(sales=sales["sales"] * (1 + ran), promo=np.where(ran, mark, None))
    future = pd.DataFrame({"item": ["rye", "tart"], "promo": [mark, None]})
    plan = cb.plan(BREAD, sales, features={"promo": kind}, future=future, **NAMED)
    assert plan.table["forecast"].tolist() == pytest.approx([40, 20], rel=0.15)


@pytest.mark.parametrize(("kind", "value"), [("number", 2), ("category", "flyer")])
def test_a_feature_unlike_the_historys_needs_a_look(kind, value):
    sales = history().pipe(lambda rows: rows.assign(promo=rows.index % 2))
    future = pd.DataFrame({"item": ["rye", "tart"], "promo": [1, value]})
    plan = cb.plan(BREAD, sales, features={"promo": kind}, future=future, **NAMED)
    assert ["promo" in note for note in plan.table["note"]] == [False, True]


def test_codes_that_lost_their_zeros_in_a_spreadsheet_are_the_same_items():
    sales = history({"007": 40, "010": 8, "08": 8, "8": 8})
    items = pd.DataFrame({"item": [7, 10, 8], "minimum": [70, 100, 80]})
    found = quantities(cb.plan(BREAD, sales, items=items, **NAMED))
    assert found == {"007": 70, "010": 100, "08": pytest.approx(9, abs=2), "8": 80}
    future = pd.DataFrame({"item": [7], "quantity": [5]})
    assert quantities(cb.plan(BREAD, sales, future=future, **NAMED)) == {"007": 5}


def test_an_item_that_was_left_out_of_the_count_needs_a_look():
    plan = cb.plan(TINS, history(), items={"rye": {"on_hand": 200}}, **NAMED)
    assert ["no on_hand" in note for note in plan.table["note"]] == [False, True]


@pytest.mark.parametrize(
    ("freq", "options", "message"),
    [
        ("D", {"items": {"spelt": {"like": "ryee"}}}, "'spelt'.*did you mean 'rye'"),
        ("D", {"items": pd.DataFrame({"item": ["rye"], "Stock": [9]})}, "did you mean 'on_hand'"),
        ("2W", {}, "14 days or more apart"),
        ("QS", {}, "days or more apart"),
        ("W", {"future": pd.DataFrame({"date": [day(0), day(1)]})}, "goes by weeks"),
    ],
)
def test_what_would_be_misread_is_refused(freq, options, message):
    with pytest.raises(cb.CorbanditError, match=message):
        cb.plan(BREAD, history(days=12, freq=freq), **options, **NAMED)
