"""A report speaks of each product on its own list and terms, and names what holds it back."""

import json
import math
import re
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

import corbandit as cb
from corbandit.report.experiment.watching import statuses
from corbandit.report.experiment_page import render_html

BUYS = {8: 0.5, 10: 0.4, 12: 0.2, 24: 0.2, 28: 0.13, 32: 0.05}
ITEMS = {"socks": {"prices": [8, 10, 12], "cost": 3}, "coat": {"prices": [24, 28, 32], "cost": 20}}
START = datetime(2025, 3, 3, tzinfo=UTC)


@pytest.fixture
def create(tmp_path):
    return lambda model, **options: cb.Experiment.create(
        tmp_path / "shop.db", "x", model, seed=0, **{"clock": lambda: START} | options
    )


def offers(price, share, visitors=5_000, **about):
    sold = round(visitors * share)
    counts = {"sold": sold, "not sold": visitors - sold}
    return [{"arm": price, "outcome": seen, "count": n, **about} for seen, n in counts.items()]


def demands(units, group="bun"):
    first = date(2024, 10, 1)
    return [
        {"arm": None, "outcome": int(sold), "group": group, "time": first + timedelta(days=day)}
        for day, sold in enumerate(units)
    ]


@pytest.mark.parametrize("are_stored", [True, False])
def test_each_product_is_judged_on_its_own_list_and_cost(create, are_stored):
    shop = create(cb.problems.pricing(list(BUYS), cost=3), items=ITEMS if are_stored else None)
    for group, item in ITEMS.items():
        shop.record_many(row for at in item["prices"] for row in offers(at, BUYS[at], group=group))
        if not are_stored:
            shop.choose(group=group, available=item["prices"], terms={"cost": item["cost"]})
    found = {group.name: group for group in shop.report().groups}
    assert {name: (of.recommended, of.terms["cost"]) for name, of in found.items()} == {
        "socks": ("10", 3),
        "coat": ("28", 20),
    }
    assert found["coat"].mean == pytest.approx(0.13 * 8, rel=0.1)
    coat = shop.report(group="coat")
    assert (coat.recommended, [arm.name for arm in coat.arms]) == ("28", ["24", "28", "32"])
    assert not re.search(
        r"\barms?\b", re.sub(r"<style.*</style>|<.*?>", "", render_html(coat), flags=re.S)
    )


def test_a_group_that_is_no_item_is_named_and_an_item_without_results_is_listed(create):
    shop = create(cb.problems.pricing(list(BUYS), cost=3), items=ITEMS)
    shop.record_many(offers(10, 0.4, group="sokcs"))
    report = shop.report()
    assert [group.name for group in report.groups] == ["sokcs", "socks", "coat"]
    assert shop.report(group="coat").terms == {"cost": 20}
    [alert], [status] = report.alerts, statuses(shop.store, lambda: START)
    assert "'sokcs'" in alert
    assert [(each.kind, each.message) for each in status.alerts] == [("items", alert)]


@pytest.mark.parametrize("by", ["context", "group"])
def test_fixing_one_price_loses_against_a_price_for_each_market(create, by):
    buys = {"home": {10: 0.5, 20: 0.05}, "abroad": {10: 0.55, 20: 0.5}}
    features = {"market": "category"} if by == "context" else None
    shop = create(cb.problems.pricing([10, 20], cost=0), features=features)
    for market, shares in buys.items():
        about = {by: {"market": market} if features else market}
        shop.record_many(row for at in shares for row in offers(at, shares[at], **about))
    losses = [arm.expected_loss for arm in shop.report().arms]
    assert losses == pytest.approx([(10 - 5.5) / 2, (5 - 1) / 2], rel=0.15)
    assert shop.report(**about).expected_loss < 0.01


def test_an_untried_price_lies_between_its_neighbours(create):
    shop = create(cb.problems.pricing([10, 11, 12], cost=0))
    shop.record_many(offers(10, 0.03, 10**5) + offers(12, 0.02, 10**5))
    cheap, untried, dear = shop.report().arms  # all on one day, which may have been an odd one
    assert 0.95 * dear.low / 12 < untried.low / 11 < untried.high / 11 < 1.05 * cheap.high / 10
    assert 0.02 < untried.mean / 11 < 0.03


@pytest.mark.parametrize("largest", [80, None])
def test_demand_above_the_largest_quantity_is_named(create, largest):
    shop = create(cb.problems.stocking(largest and range(largest + 1), price=3, cost=1))
    shop.record_many(demands(np.random.default_rng(0).poisson(300, 60)))
    report = shop.report()
    json.dumps(report.summary(), allow_nan=False)
    if largest:
        assert (report.recommended, report.limit) == ("80", "highest")
        assert "above the largest quantity allowed (80 for bun)" in report.alerts[0]
    else:
        assert (295 < int(report.recommended) < 325, report.alerts) == (True, ())


def test_stock_that_keeps_is_left_to_the_plan(create):
    shop = create(cb.problems.stocking(price=3, cost=1, lead_time=2, shelf_life=math.inf))
    shop.record_many(demands([20] * 30))
    report = shop.report()
    assert (report.recommended, report.summary()["terms"]["shelf_life"]) == (None, "inf")
    assert "no one quantity is best" in render_html(report)


def test_a_shelfs_report_has_each_elasticity_and_keeps_to_the_ending(create):
    shop, rng = create(cb.problems.shelf_pricing(cost=2, ending=0.09)), np.random.default_rng(0)
    moving = rng.choice([2.49, 2.79, 2.99, 3.29, 3.59], 60)
    for group, prices in {"juice": moving, "tea": np.full(60, 2.99)}.items():
        rows = demands(rng.poisson(300 * (prices / 3) ** -3), group)
        shop.record_many(row | {"arm": price} for row, price in zip(rows, prices, strict=True))
    report = shop.report()
    juice = report.groups[0]
    assert juice.elasticity.low < -3 < juice.elasticity.high < -2
    assert juice.recommended in ("2.79", "2.89", "2.99", "3.09", "3.19")  # the best is 3
    assert "not known" in render_html(report)
    assert "The price has never moved" in render_html(shop.report(group="tea"))


def test_a_step_limit_that_holds_a_product_back_is_named(create):
    shop = create(cb.problems.stocking(price=3, cost=1), baseline=20, max_step=1)
    shop.record_many(demands([100] * 60))
    assert shop.choose(group="bun").arm == "21"
    report = shop.report()
    assert (report.limit, report.groups[0].limit) == ("step", "step")
    assert "step limit keeps the quantity far from the best" in report.alerts[0]


def test_a_lasting_change_is_news_for_a_while(create):
    shop, rng = create(cb.problems.stocking(price=3, cost=1)), np.random.default_rng(0)
    rows = demands(np.r_[rng.poisson(150, 40), rng.poisson(50, 40)])
    shop.record_many(rows[:48])
    [alert] = shop.report().alerts
    assert re.search(r"changed for good.*down [5-7]\d%", alert)
    shop.record_many(rows[48:])
    assert shop.report().alerts == ()


def test_reading_takes_no_write_lock_and_changes_nothing(create, tmp_path):
    shop = create(cb.problems.pricing([8, 10], cost=3), window="3d", silence="not sold")
    shop.choose_many(20)
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as writer:
        before = list(writer.iterdump())
        writer.execute("BEGIN IMMEDIATE")
        for days, pending in ((-7, 20), (7, 0)):
            store = cb.Store(tmp_path / "shop.db", timeout=0.5)
            clock = lambda days=days: START + timedelta(days=days)  # noqa: E731
            with cb.Experiment.open(store, "x", clock=clock) as reader:
                assert reader.report().pending == pending
                assert len(reader.pulls()) == statuses(store, clock)[0].decisions == 20
                assert list(reader.events()) == list(shop.events())
        writer.execute("ROLLBACK")
        assert list(writer.iterdump()) == before


def test_no_price_is_recommended_that_no_item_lists(create):
    shop = create(cb.problems.pricing([15, 18]), items=ITEMS)
    shop.record_many(offers(10, 0.4, group="socks") + offers(28, 0.13, group="coat"))
    report = shop.report()
    assert (report.recommended, len(report.groups)) == (None, 2)
    assert "The best price for each" in render_html(report)


def test_an_item_is_offered_only_within_its_dates(create):
    dates = {"first": "2025-03-04", "last": "2025-03-09"}
    shop = create(cb.problems.pricing([15, 18]), items={"egg": dates})
    assert shop.choose(group="egg", time="2025-03-09").group == "egg"
    for time in (None, "2025-03-10"):
        with pytest.raises(cb.OptionError, match="'egg' is on offer only from 2025-03-04 until"):
            shop.choose(group="egg", time=time)
