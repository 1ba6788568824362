import numpy as np
import pandas as pd
import pytest

import corbandit as cb
from corbandit.report.experiment_page import render_html

JUICE = cb.problems.shelf_pricing(cost=6)
NAMED = {"time": "date", "group": "item", "arm": "price", "outcome": "units"}
WEEKS = pd.date_range("2025-01-06", periods=25, freq="7D")


@pytest.fixture(scope="module")
def sales():
    """Demand is 500 at a price of 10, with an elasticity of -3. Only the first price has moved."""
    rng = np.random.default_rng(0)
    prices = np.column_stack([np.resize([8.0, 12, 10], 24), np.full(24, 10)]).ravel()
    columns = {"price": prices, "units": rng.poisson(500 * (prices / 10) ** -3)}
    return pd.DataFrame({"date": WEEKS[:24].repeat(2), "item": ["moved", "still"] * 24, **columns})


def test_the_forecast_and_the_changes_are_at_the_new_price(sales):
    future = pd.DataFrame({"item": ["moved", "still"], "price": [12.5, None]})
    plan = cb.plan(JUICE, sales, future=future, **NAMED)
    moved, still = plan.table.itertuples()
    assert (moved.old_price, moved.price) == (10, 12.5)
    assert moved.forecast == pytest.approx(256, rel=0.1)
    assert moved.units_change == pytest.approx(256 - 500, rel=0.15)
    assert moved.profit_change == pytest.approx(6.5 * 256 - 4 * 500, abs=150)
    assert plan.reasons["price"][0] == pytest.approx(256 / 500, rel=0.12)
    assert "beyond the prices charged so far" in moved.note
    assert (still.note, still.price != 10) == ("slope unknown: a trial move", True)
    assert plan.html().count("<polyline") == 2


def test_the_historys_latest_cost_holds_unless_the_item_has_one(sales):
    costed = sales.assign(cost=np.where(sales["date"] < WEEKS[20], 1, 11))
    plan = cb.plan(JUICE, costed, items={"still": {"cost": 13, "highest": 12}}, **NAMED)
    assert list(plan.requests.terms["cost"]) == [11, 13]
    cheaper = cb.plan(JUICE, costed, items={"moved": {"cost": 2}, "still": {}}, **NAMED)
    assert any(note.endswith("latest is higher: moved") for note in cheaper.notes)
    assert "its cost is above its highest price" in plan.table["note"][1]


def test_earlier_plans_tell_which_prices_were_drawn(sales):
    future = pd.DataFrame({"item": ["moved", "still"], "price": [9, None]})
    first = cb.plan(JUICE, sales, future=future, **NAMED)
    week = first.table[["date", "item", "price"]].assign(units=500)
    notes = cb.plan(JUICE, pd.concat([sales, week]), plans=first, **NAMED).notes
    assert "1 of the rows had the price that was planned for them" in notes


def test_an_experiment_makes_the_same_price_list(sales, tmp_path):
    shop = cb.Experiment.create(tmp_path / "shop.db", "juice", JUICE, seed=0)
    shop.observe_table(sales, **NAMED)
    live = shop.plan(group="item")
    pd.testing.assert_frame_equal(live.table, cb.plan(JUICE, sales, **NAMED).table)
    assert shop.plan(group="item").ids == live.ids


def test_the_command_refuses_what_is_for_the_other_kind_of_plan(cli, sales, tmp_path):
    sales.to_csv(path := tmp_path / "sales.csv", index=False)
    assert "'moved' has no cost" in cli("plan", path, "--set-prices").err
    assert "--lead-time has no meaning" in cli("plan", path, "--set-prices", "--lead-time", 1).err
    assert "--ending needs" in cli("plan", path, "--price", 3, "--cost", 1, "--ending", 0.9).err
    assert "not prices" in cli("plan", path, "--set-prices", "--capacity", 5).err


def test_a_cost_that_was_left_out_is_not_taken_for_nothing(sales, tmp_path):
    model = cb.problems.shelf_pricing()
    model.save(tmp_path / "juice.json")
    shop = cb.Experiment.create(
        tmp_path / "shop.db", "juice", cb.Model.load(tmp_path / "juice.json")
    )
    shop.observe_table(sales, **NAMED)
    for job in (cb.plan, cb.estimate, cb.backtest):
        with pytest.raises(cb.CorbanditError, match="'moved' has no cost"):
            job(model, sales, **NAMED)
    with pytest.raises(cb.CorbanditError, match="'moved' has no cost"):
        shop.choose(group="moved")

    shop.set_items({"moved": {"cost": 6}, "still": {"cost": 6}})
    assert shop.choose(group="moved").value > 8
    assert len(shop.report().groups) == 2
    assert cb.plan(cb.problems.shelf_pricing(cost=0), sales, **NAMED).table["price"][0] < 8


def test_every_job_finds_the_products_and_their_costs(sales):
    model, costed = cb.problems.shelf_pricing(), sales.assign(cost=6)
    found = cb.estimate(model, costed, time="date", arm="price", outcome="units")
    assert (found.group, list(found.by_group)) == ("moved", ["moved", "still"])
    assert float(found.best_arm) == pytest.approx(9, rel=0.1)
    pd.testing.assert_frame_equal(
        cb.backtest(model, costed).table, cb.backtest(JUICE, sales, **NAMED).table
    )


def test_a_markdowns_changes_count_only_the_stock_that_is_left(sales):
    last = {"last": WEEKS[-1] + pd.Timedelta(days=7)}
    items = {"moved": {"on_hand": 100, **last}, "still": {"on_hand": 0, **last}}
    moved, still = cb.plan(JUICE, sales, items=items, **NAMED).table.itertuples()
    assert (moved.units_change, moved.profit_change) == (0, pytest.approx(50 * (moved.price - 10)))
    assert moved.price > 12
    assert "about 100 of the 100 left" in moved.note
    assert (still.price, still.profit_change, "none left" in still.note) == (10, 0, True)


def test_only_a_clearance_gives_up_on_the_cost_of_a_surplus(sales):
    items = {"moved": {"on_hand": 9000, "last": WEEKS[-1] + pd.Timedelta(days=7)}}
    kept, cleared = (
        cb.plan(JUICE.with_terms({"clearance": flag}), sales, items=items, **NAMED).table.iloc[0]
        for flag in (0, 1)
    )
    assert (kept.price > 8, cleared.price < 7.5, cleared.profit_change > 0) == (True, True, True)


@pytest.mark.parametrize("rows", [[0], [20], [46], [10, 30]])
@pytest.mark.parametrize("times", [0.1, 3, 100])
def test_a_mistyped_price_is_named_and_left_out(sales, rows, times, tmp_path):
    typed = sales.assign(price=sales["price"].mask(sales.index.isin(rows), sales["price"] * times))
    table = cb.plan(JUICE, typed, **NAMED).table
    assert "looks mistyped" in table["note"][0]
    assert table["price"][0] == pytest.approx(9, rel=0.15)
    shop = cb.Experiment.create(tmp_path / "shop.db", "juice", JUICE, seed=0)
    shop.observe_table(typed[:-2], **NAMED)
    shop.observe_table(typed[-2:], **NAMED)
    pd.testing.assert_frame_equal(shop.plan(group="item").table, table)
    shop.observe_table(sales[-2:].assign(date=WEEKS[-1], price=[150, 10]), **NAMED)
    assert shop.plan(group="item").table["price"][0] == pytest.approx(9, rel=0.15)


@pytest.mark.parametrize(
    "week",
    [
        {"price": 4, "units": 7800},
        {"price": 4, "units": 600, "sold_out": True},
        {"price": 24, "units": 450, "cost": 15},
    ],
)
def test_a_far_price_with_something_to_show_for_it_is_believed(sales, week):
    sales = sales.assign(cost=6, sold_out=False)
    sales.loc[46, list(week)] = list(week.values())
    assert cb.plan(JUICE, sales, **NAMED).table["old_price"][0] == week["price"]


def test_a_corrected_export_replaces_the_price_and_an_old_one_does_not_undo_it(sales, tmp_path):
    shop = cb.Experiment.create(tmp_path / "shop.db", "juice", JUICE, seed=0)
    shop.observe_table(sales[:-2], **NAMED)
    shop.plan(group="item")
    for week in (sales[-2:], sales[-2:].assign(price=11, cost=10.5), sales[-2:]):
        shop.observe_table(week, **NAMED)
    table = shop.plan(group="item").table
    assert (table["old_price"].tolist(), table["price"].min() >= 10.5) == ([11, 11], True)


def test_a_weeks_price_stands_all_week(sales, tmp_path):
    shop = cb.Experiment.create(tmp_path / "shop.db", "juice", JUICE, seed=0)
    shop.observe_table(sales, **NAMED)
    planned = shop.plan(group="item").table["price"][1]
    week = pd.date_range(WEEKS[-1], periods=7)
    assert {shop.choose(group="still", time=day).value for day in week} == {planned}
    assert "Profit a week" in render_html(shop.report())


def test_a_days_price_is_the_one_at_which_most_was_sold(sales):
    reduced = sales.assign(price=sales["price"] / 2, units=3)
    table = cb.plan(JUICE, pd.concat([reduced, sales]), **NAMED).table
    assert table["old_price"].tolist() == [10, 10]


def test_a_slow_sellers_till_has_no_line_for_a_day_without_sales(tmp_path):
    days, names = pd.date_range("2025-01-01", periods=90), ["busy", "slow"]
    units = np.random.default_rng(0).poisson([50, 0.4], (90, 2))
    units[[0, 88]] += 1
    whole = pd.DataFrame({"date": days.repeat(2), "item": names * 90, "units": units.ravel()})
    whole["price"] = 10
    whole = whole.drop(index=176)  # for a busy product, that is a gap in the data
    till, right = whole[whole["units"] > 0], cb.plan(JUICE, whole, **NAMED).table
    pd.testing.assert_frame_equal(cb.plan(JUICE, till, **NAMED).table, right)
    shop = cb.Experiment.create(tmp_path / "shop.db", "juice", JUICE, seed=0)
    shop.observe_table(till, **NAMED)
    pd.testing.assert_frame_equal(shop.plan(group="item").table, right)


def test_limits_and_the_cost_come_before_the_ending_and_yen_stay_whole(sales):
    items = {"moved": {"lowest": 9.1, "highest": 9.5}, "still": {"highest": 6.5}}
    moved, still = cb.plan(
        JUICE.with_terms({"ending": 0.99}), sales, items=items, **NAMED
    ).table.price
    assert (9.1 <= moved <= 9.5, 6 <= still <= 6.5) == (True, True)
    yen = cb.plan(
        JUICE.with_terms({"cost": 600}), sales.assign(price=sales["price"] * 100), **NAMED
    )
    assert (yen.table["price"] % 1 == 0).all()


def test_a_new_item_starts_at_its_own_baseline(sales):
    items = {"large": {"like": "moved", "baseline": 25}, "twin": {"like": "moved"}}
    prices = cb.plan(JUICE, sales, items=items, **NAMED).table.set_index("item")["price"]
    assert (prices["large"], prices["twin"] < 12) == (25, True)


def test_an_experiment_takes_a_planned_weeks_real_price_cost_and_sell_out(sales, tmp_path):
    shop = cb.Experiment.create(tmp_path / "shop.db", "juice", JUICE, seed=0)
    shop.observe_table(sales, **NAMED)
    week = shop.plan(group="item").table[["date", "item"]]
    shop.observe_table(week.assign(price=11.5, cost=13, units=300, sold_out=True), **NAMED)
    last = shop.pulls().iloc[-1]
    assert (float(last.arm), last.reward, last.sold_out) == (11.5, -450, True)
    assert shop.choose(group="still", time=WEEKS[-1] + pd.Timedelta(days=7)).value >= 13
    assert (shop.plan(group="item").table["price"] >= 13).all()


def test_an_experiment_knows_what_is_left_and_when_it_ran_out(sales, tmp_path):
    shop = cb.Experiment.create(tmp_path / "shop.db", "juice", JUICE, seed=0)
    shop.observe_table(sales[sales["item"] == "moved"], **NAMED)
    shop.set_items({"moved": {"on_hand": 300, "last": WEEKS[-1] + pd.Timedelta(days=21)}})
    for left, sold in ((300, 200), (100, 100)):
        plan = shop.plan()
        assert f"of the {left} left" in plan.table["note"][0]
        shop.record(plan.ids[0], outcome=sold)
    assert shop.pulls()["sold_out"][-2:].tolist() == [False, True]


def test_the_sheet_says_where_one_rule_gave_way_to_another(sales):
    model = cb.problems.shelf_pricing(cost=6, ending=0.49, max_change=2)
    moved, still = cb.plan(model, sales, items={"moved": {"cost": 12}}, **NAMED).table.itertuples()
    assert (moved.price, "more than the largest change" in moved.note) == (12.49, True)
    assert (still.price, "off the ending" in still.note) == (10, True)
