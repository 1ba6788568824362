"""Tables of days and items as people type them, and plans that mustn't mislead."""

import numpy as np
import pandas as pd
import pytest
from planning.shops import BREAD, NAMED, history

import corbandit as cb

CHAIN = NAMED | {"group": ["shop", "item"]}


def chain():
    north, south = history(days=20), history({"rye": 20}, days=20)
    return pd.concat([north.assign(shop="north"), south.assign(shop="south")])


def by_shelf(plan):
    return plan.table.set_index(["shop", "item"])["quantity"].to_dict()


@pytest.mark.parametrize("rule", [{"holdout": 0.5}, {"max_step": 1}])
def test_no_rule_may_take_a_plan_past_its_capacity(tmp_path, rule):
    shop = cb.Experiment.create(tmp_path / "shop.db", "bakery", BREAD, baseline=50, **rule)
    shop.observe_table(history(days=10), **NAMED)
    with pytest.raises(cb.OptionError, match=f"{next(iter(rule))} .* exceed the capacity"):
        shop.plan(capacity=30)
    with pytest.raises(cb.OptionError, match="exceed the capacity"):
        cb.backtest(BREAD, history(), baseline=50, capacity=30, **rule, **NAMED)


def test_a_flag_that_is_given_as_a_percentage_is_refused():
    sales = history(days=20).assign(promo=np.arange(40) % 5 // 4)
    future = pd.DataFrame({"item": ["rye", "tart"], "promo": [1, 20]})
    with pytest.raises(cb.DataError, match=r"'promo' is 20 for 'tart'.*only 0 and 1"):
        cb.plan(BREAD, sales, features={"promo": "number"}, future=future, **NAMED)


@pytest.mark.parametrize("written", ["%d/%m/%Y", "%m/%d/%Y"])
def test_the_history_settles_how_the_other_tables_dates_are_read(written):
    sales, day = history(days=20), pd.Timestamp("2025-03-02")
    sales["date"] = sales["date"].dt.strftime(written)
    items = {"rye": {"last": day.strftime(written)}, "tart": {}}
    for typed in (day.strftime(written), "2025-03-02"):
        plan = cb.plan(BREAD, sales, future=pd.DataFrame({"date": [typed]}), items=items, **NAMED)
        assert list(plan.table["date"]) == [day, day]


def test_a_negative_quantity_to_order_is_no_return():
    future = pd.DataFrame({"item": ["rye"], "quantity": [-5]})
    with pytest.raises(cb.DataError, match="is negative; correct it"):
        cb.plan(BREAD, history(days=10), future=future, **NAMED)


def test_a_products_row_is_for_every_shop():
    items = pd.DataFrame({"item": ["Rye", "tart", "spelt"], "highest": [7, 2, 3]})
    items["like"] = [None, None, "rye"]
    assert by_shelf(cb.plan(BREAD, chain(), items=items, **CHAIN)) == {
        ("north", "rye"): 7,
        ("south", "rye"): 7,
        ("north", "tart"): 2,
        ("north", "spelt"): 3,
        ("south", "spelt"): 3,
    }
    future = pd.DataFrame({"item": ["rye"], "quantity": [9]})
    plan = cb.plan(BREAD, chain(), future=future, **CHAIN)
    assert by_shelf(plan) == {("north", "rye"): 9, ("south", "rye"): 9}
    with pytest.raises(cb.DataError, match=r"on_hand .* add the history's 'shop'"):
        cb.plan(BREAD, chain(), items=items.assign(on_hand=4), **CHAIN)
    with pytest.raises(cb.DataError, match="shop"):
        cb.plan(BREAD, chain(), future=future.assign(store="north"), **CHAIN)


def test_a_new_items_forecast_is_not_its_far_tail():
    sales = history({"saffron": 0.3, "tart": 8, "roll": 900, "bag": 20_000}, days=30)
    plan = cb.plan(BREAD, sales, items={"new": {}}, **NAMED)
    new = plan.table.set_index("item").loc["new"]
    assert new["low"] < new["forecast"] < new["high"]
    assert list(plan.reasons.prod(axis=1)) == pytest.approx(list(plan.table["forecast"]), abs=0.001)


def test_a_plan_that_is_given_as_a_history_is_refused(tmp_path):
    history(days=30).to_csv(sales := tmp_path / "sales.csv", index=False)
    cb.plan(BREAD, sales).save(plan := tmp_path / "plan.csv")
    with pytest.raises(cb.DataError, match="this is a plan"):
        cb.plan(BREAD, [sales, plan])


def test_a_new_product_with_one_day_of_no_sales_has_not_stopped():
    sales = history(days=30)
    new = sales[-1:].assign(item="spelt", sales=0)
    assert cb.plan(BREAD, pd.concat([sales, new]), **NAMED).stopped == ()


def test_sales_that_keep_stopping_at_one_number_are_pointed_out():
    sales = history(days=40)
    most = sales["sales"].where(sales["item"] == "rye").quantile(0.3) // 1
    capped = sales.assign(
        sales=sales["sales"].mask(sales["item"] == "rye", sales["sales"].clip(0, most))
    )
    notes = cb.plan(BREAD, capped, **NAMED).table.set_index("item")["note"]
    assert notes.str.contains(f"stop at {most:g}").to_dict() == {"rye": True, "tart": False}
