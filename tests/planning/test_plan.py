import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from planning.shops import BREAD, NAMED, TOMORROW, history, quantities

import corbandit as cb

TINS = cb.problems.stocking(price=3, cost=1, holding=0.1, lead_time=2, shelf_life=math.inf)
PROMO = {"features": {"promo": "number"}}


def with_promotions():
    sales = history({"rye": 20, "tart": 20})
    sales["promo"] = (np.random.default_rng(1).random(len(sales)) < 0.3).astype(int)
    return sales.assign(sales=sales["sales"] * (1 + sales["promo"]))


def test_a_plan_has_a_row_for_each_item_and_period_under_the_historys_names():
    sales = history().rename(columns={"date": "Day", "item": "Loaf"}).assign(Shop=7)
    plan = cb.plan(BREAD, sales, time="Day", group=["Shop", "Loaf"], outcome="sales", periods=2)
    table = plan.table
    assert list(table)[:8] == [
        "Shop",
        "Loaf",
        "Day",
        "quantity",
        "forecast",
        "low",
        "median",
        "high",
    ]
    assert table[["Shop", "Loaf"]].to_numpy().tolist() == [[7, "rye"]] * 2 + [[7, "tart"]] * 2
    assert list(table["Day"]) == [TOMORROW, TOMORROW + pd.Timedelta(days=1)] * 2
    assert list(table["quantity"]) == pytest.approx([43, 43, 9, 9], rel=0.15)
    assert ((table["low"] < table["median"]) & (table["median"] < table["high"])).all()
    assert list(plan.reasons.prod(axis=1)) == pytest.approx(list(table["forecast"]), abs=0.001)


@pytest.mark.parametrize(("freq", "coming"), [("W-SAT", "2025-03-15"), ("MS", "2025-05-01")])
def test_weeks_and_months_are_read_from_the_dates(freq, coming):
    plan = cb.plan(TINS, history(days=30, freq=freq), periods=2, **NAMED)
    assert plan.table["date"][1] == plan.table["arrives"][0] - (
        pd.DateOffset(months=1) if freq == "MS" else pd.Timedelta(weeks=1)
    )
    assert plan.table["date"][1] == pd.Timestamp(coming)


def test_a_day_that_never_has_lines_is_closed():
    sales = history()
    table = cb.plan(BREAD, sales[sales["date"].dt.day_of_week != 6], periods=2, **NAMED).table
    assert list(table["quantity"] > 0) == [False, True] * 2
    assert "closed" in table["note"][0]


def test_an_item_that_has_stopped_is_set_aside_and_a_slow_one_is_not():
    sales = history({"rye": 40, "stollen": 10, "caviar": 0.08}, days=100)
    sales = sales[
        (sales["sales"] > 0) & ((sales["item"] == "rye") | (sales["date"] < "2025-02-08"))
    ]
    plan = cb.plan(BREAD, sales, **NAMED)
    assert (plan.stopped, set(quantities(plan))) == (("stollen",), {"rye", "caviar"})
    assert any("stollen" in note and "stopped" in note for note in plan.notes)

    counted = cb.plan(BREAD, sales, items={"stollen": {"on_hand": 0}}, **NAMED)
    assert counted.sheet.iloc[0][["item", "note"]].tolist() == [
        "stollen",
        "no sales since 2025-02-07",
    ]


def test_items_give_terms_limits_dates_and_new_products():
    items = {
        "rye": {"pack": 12},
        "tart": {"minimum": 30},
        "spelt": {"like": "rye", "highest": 20},
        "old": {"last": "2025-03-01"},
    }
    plan = cb.plan(BREAD, history({"rye": 33, "tart": 8, "old": 5}), items=items, **NAMED)
    assert quantities(plan) == {"rye": 36, "tart": 30, "spelt": 20}
    assert list(plan.sheet["item"]) == ["spelt", "rye", "tart"]
    assert "highest" in plan.sheet["note"].iloc[0]


def test_stock_on_hand_and_due_lowers_the_order():
    items = {
        "full": {"on_hand": 40, "due_1": 40, "due_2": 40},
        "some": {"on_hand": 50},
        "none": {"on_hand": 0},
    }
    table = cb.plan(TINS, history(dict.fromkeys(items, 20)), items=items, **NAMED).table.set_index(
        "item"
    )
    assert table["quantity"]["full"] == 0 < table["quantity"]["some"] < table["quantity"]["none"]
    assert table.loc["full", ["on_hand", "due", "arrives"]].tolist() == [
        80,
        40,
        pd.Timestamp("2025-03-04"),
    ]
    assert list(table["note"].str.contains("run out")) == list(table.index == "none")


def test_goods_sold_by_weight_take_fractions():
    sales = history({"ham": 240, "brie": 240})
    plan = cb.plan(
        BREAD, sales.assign(sales=sales["sales"] / 100), items={"brie": {"pack": 0.25}}, **NAMED
    )
    assert quantities(plan) == {"ham": pytest.approx(2.47, abs=0.15), "brie": 2.5}


def test_the_future_gives_promotions_and_overrides():
    future = pd.DataFrame(
        {"date": TOMORROW, "item": ["TART", "rye"], "promo": [1, 0], "quantity": [None, 5]}
    )
    table = cb.plan(BREAD, with_promotions(), future=future, **PROMO, **NAMED).table
    assert list(table["item"]) == ["tart", "rye"]
    assert list(table["forecast"]) == pytest.approx([40, 20], rel=0.2)
    assert (table["quantity"][1], table["risk"][1] > 0.95) == (5, True)


def test_a_future_with_no_items_is_for_all():
    future = pd.DataFrame({"date": pd.date_range(TOMORROW, periods=2), "promo": [0, 1]})
    table = cb.plan(BREAD, with_promotions(), future=future, **PROMO, **NAMED).table
    assert list(table["forecast"]) == pytest.approx([20, 40, 20, 40], rel=0.25)


def test_earlier_plans_tell_what_sold_out(tmp_path):
    sales = history({"rye": 60}, days=30).assign(quantity=30)
    sales["sales"] = sales["sales"].clip(upper=30)
    sales[:20].to_csv(tmp_path / "first.csv", index=False)
    sales[10:].assign(quantity=[99] * 5 + [30] * 15).to_csv(tmp_path / "second.csv", index=False)
    sales[15:].to_parquet(tmp_path / "third.parquet")
    stocked = sales.assign(baked=[30] * 10 + [99] * 5 + [30] * 15).drop(columns="quantity")
    sales = sales.drop(columns="quantity")
    told = cb.plan(BREAD, sales, plans=tmp_path, **NAMED)
    assert quantities(told) == quantities(cb.plan(BREAD, stocked, arm="baked", **NAMED))
    assert quantities(told)["rye"] > quantities(cb.plan(BREAD, sales, **NAMED))["rye"]


def test_an_earlier_plan_of_stock_that_keeps_sells_out_with_what_was_on_hand():
    sales = history(days=30)
    rye, tart = sales[sales["date"] == "2025-03-01"]["sales"].tolist()
    items = {"rye": {"on_hand": rye - 1, "due_1": 1}, "tart": {"on_hand": tart + 1}}
    earlier = cb.plan(TINS, sales[sales["date"] < "2025-03-01"], items=items, periods=3, **NAMED)
    notes = cb.plan(TINS, sales, plans=[earlier], **NAMED).notes
    assert "2 of the rows had a plan, and 1 of those sold out" in notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"items": {"tart": {"on_hand": -1}}}, "on_hand.*0, not -1.*'tart'"),
        (
            {"items": {"tart": {"due_3": 4}}},
            "'tart' has due_3.*lead time of 2.*Raise its lead_time",
        ),
        ({"items": {"tart": {"minimum": 9}}, "capacity": 5}, "'tart' 9.*raise the capacity"),
        ({"items": {"tart": {"delivery_days": "Mon Funday"}}}, "unknown weekday 'Funday'"),
        ({"items": {"tart": {"pack": 6, "lowest": 1, "highest": 5}}}, "'tart'.*change its pack"),
        (PROMO, "'promo' is missing for 'rye' on 2025-03-02; give future="),
        (PROMO | {"future": {"item": ["rye", "tart"], "promo": [1, None]}}, "missing for 'tart'"),
        ({"future": {"item": ["rye", "rye"]}}, "row 2: this item and day came before"),
        ({"periods": 0}, "periods should be"),
        ({"capacity": -1}, "capacity should be"),
    ],
)
def test_bad_input_names_the_item_and_the_remedy(options, message):
    with pytest.raises(cb.CorbanditError, match=message):
        cb.plan(TINS, with_promotions()[50:70], **options, **NAMED)


def test_a_plan_needs_dates_and_a_model_of_stock():
    with pytest.raises(cb.DataError, match="no column of dates"):
        cb.plan(BREAD, {"sales": [1, 2]})
    with pytest.raises(cb.ModelError, match="built for stocking"):
        cb.plan(cb.problems.pricing([1, 2]), history())


def test_the_command_writes_every_format_and_keeps_names_as_text(cli, tmp_path):
    name = "=<script>[b]rye"
    history({name: 40}, days=20).to_csv(tmp_path / "till.csv", index=False)
    paths = [tmp_path / f"plan.{suffix}" for suffix in ("csv", "xlsx", "parquet", "html")]
    command = ["plan", tmp_path / "till.csv", "--price", 3, "--cost", 1]
    done = cli(*command, *(word for path in paths for word in ("--out", path)))
    assert (done.status, name in done.out, "arm" in done.out.lower()) == (0, True, False)
    [row] = json.loads(cli(*command, "--json").out)["rows"]
    tables = (
        pd.read_csv(paths[0]),
        pd.read_excel(paths[1], engine="calamine"),
        pd.read_parquet(paths[2]),
    )
    assert [table["quantity"][0] for table in tables] == [row["quantity"]] * 3
    assert [table["item"][0] for table in tables] == [f"'{name}", name, name]
    page = paths[3].read_text(encoding="utf-8")
    assert ("<script>" in page, "usual level" in page) == (False, True)


def test_the_command_needs_terms_for_every_item_and_never_overwrites_its_input(cli, tmp_path):
    till, items = tmp_path / "till.csv", tmp_path / "items.csv"
    history(days=10).to_csv(till, index=False)
    items.write_text("item,price,cost\nrye,3,1\ntart,4,\n", encoding="utf-8")
    assert "give --price and --cost" in cli("plan", till).err
    assert "'tart' has no cost" in cli("plan", till, "--items", items).err
    assert cli("plan", till, "--items", items, "--cost", 2).status == 0
    assert "overwritten" in cli("plan", till, "--service-level", 0.9, "--out", till).err


@pytest.mark.slow
def test_the_command_imports_nothing_heavy(tmp_path):
    history(days=10).to_csv(tmp_path / "till.csv", index=False)
    words = ["plan", "till.csv", "--price", "3", "--cost", "1", "--out", "plan.csv"]
    command = [sys.executable, "-X", "importtime", "-m", "corbandit", *words]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"numba", "matplotlib", "sqlalchemy", "scipy.stats", "scipy.linalg"}


@pytest.mark.slow
def test_the_bundled_history_needs_no_options(cli):
    assert "Plan for Sun 8 Nov 2015, 7 products" in cli("plan", "restaurant").out


def test_a_run_of_sell_outs_raises_an_order_of_goods_that_keep_by_a_bounded_step():
    sales = history({"rye": 2}, days=60).assign(ran_out=False)
    sales.loc[52:, ["sales", "ran_out"]] = 5, True
    assert 5 < quantities(cb.plan(TINS, sales, sold_out="ran_out", **NAMED))["rye"] <= 15


def test_an_earlier_order_of_goods_for_one_day_is_the_stock_of_the_day_it_arrives():
    model, sales = cb.problems.stocking(price=3, cost=1, lead_time=1), history(days=12)
    earlier = cb.plan(model, sales[sales["date"] < "2025-02-28"], **NAMED)
    sales.loc[sales["date"] == "2025-03-01", "sales"] = earlier.table["quantity"].to_numpy() - [
        0,
        1,
    ]
    notes = cb.plan(model, sales, plans=earlier, **NAMED).notes
    assert "2 of the rows had a plan, and 1 of those sold out" in notes


@pytest.mark.parametrize("model", [BREAD, TINS])
def test_one_day_of_one_product_is_enough(model):
    plan = cb.plan(model, {"date": ["2025-03-01"], "sales": [20]}, periods=2)
    assert 10 < plan.table["quantity"][0] < 80
    assert "Plan for Sun 2 Mar to Mon 3 Mar 2025<" in plan.html()
