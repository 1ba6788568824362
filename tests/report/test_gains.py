"""The uplift of whole experiments, in shops whose true gain is known."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import corbandit as cb

PRICES = cb.problems.pricing([4, 8], cost=1)


@pytest.fixture
def open_shop(tmp_path):
    def create(model=PRICES, policy="ts", **options):
        options = {"baseline": 4, "holdout": 0.25, "seed": 0, "floor": 0.25} | options
        return cb.Experiment.create(
            tmp_path / "shop.db", "x", model, policy, clock=lambda: create.now, **options
        )

    create.now = datetime(2025, 3, 3, 9, tzinfo=UTC)
    return create


def sale(decision, is_sold):
    return {"id": decision.id, "outcome": "sold" if is_sold else "not sold"}


def assert_covers(uplift, truth):
    assert uplift.total_low <= truth <= uplift.total_high


def test_a_price_that_brings_fewer_visits_is_found_to_lose(open_shop):
    shop, rng = open_shop(), np.random.default_rng(0)
    visits, buys, gain = {4: 10, 8: 4}, {4: 0.9, 8: 0.7}, {4: 0, 8: 19.6 - 27}
    made = shop.choose_many(600)
    sold = [int(rng.binomial(visits[each.value], buys[each.value])) for each in made]
    shop.record_many(
        {"id": each.id, "counts": {"sold": sales, "not sold": visits[each.value] - sales}}
        for each, sales in zip(made, sold, strict=True)
    )
    uplift = shop.report().uplift
    assert_covers(uplift, sum(gain[each.value] for each in made))
    assert uplift.total_high < 0


@pytest.mark.parametrize("is_observed", [False, True])
def test_a_clerk_who_drops_the_price_makes_no_gain(open_shop, is_observed):
    shop, pays = open_shop(), np.random.default_rng(0).choice([3, 5, 9], 300, p=[0.5, 0.2, 0.3])
    truth, rows = 0, []
    for each, most in zip(shop.choose_many(keys=range(300)), pays, strict=True):
        if each.value == 8 > most:
            shop.void(each.id)
            rows += [{"arm": 4, "reward": 3 * int(most >= 4), "key": each.key}] * is_observed
        else:
            rows.append(sale(each, most >= each.value))
            truth += 4 * (each.value == 8)
    shop.record_many(rows)
    uplift = shop.report().uplift
    assert_covers(uplift, truth)
    assert (uplift.total_high - uplift.total_low < 250) == is_observed


def test_a_decision_that_is_made_again_leaves_no_doubt(open_shop):
    shop = open_shop()
    rows = [{"group": f"shop {number}", "time": "2025-03-04"} for number in range(100)]
    for each in shop.choose_many(rows=rows):
        shop.void(each.id)
    made = shop.choose_many(rows=rows)
    shop.record_many(sale(each, True) for each in made)
    uplift = shop.report().uplift
    assert uplift.total == pytest.approx(4 * sum(each.value == 8 for each in made), rel=0.1)
    assert (uplift.pulls, uplift.low > 0) == (sum(not each.holdout for each in made), True)


def test_regulars_who_leave_count_as_a_loss(open_shop):
    shop, pays, days = open_shop(), np.random.default_rng(0).choice([7, 9], 200, p=[0.8, 0.2]), 10
    here = list(range(200))
    for _ in range(days):
        made = shop.choose_many(rows=[{"customer": regular} for regular in here])
        sold = [pays[regular] >= each.value for regular, each in zip(here, made, strict=True)]
        shop.record_many(map(sale, made, sold))
        here = [regular for regular, stays in zip(here, sold, strict=True) if stays]
        open_shop.now += timedelta(days=1)
    report = shop.report()
    assert_covers(report.uplift, report.earned - 3 * 200 * days)
    assert (report.uplift.total_high < 0, report.holdout_by) == (True, "customer")


def test_a_customers_visits_count_even_where_the_baseline_was_not_offered(open_shop):
    shop = open_shop(floor=0.5)
    made = shop.choose_many(customers=range(200))
    again = [at for at, each in enumerate(made) if each.value == 8]
    made += shop.choose_many(customers=again, available=[8])
    shop.record_many(sale(each, True) for each in made)
    uplift = shop.report().uplift
    assert uplift.pulls == sum(not each.holdout for each in made)
    assert_covers(uplift, (4 + 7) * len(again))


@pytest.mark.parametrize("holdout", [0.2, None])
def test_a_shop_that_never_left_the_baseline_gained_nothing(open_shop, holdout):
    shop = open_shop(holdout=holdout)
    for day in range(14):
        shop.record(shop.choose(available=[4]).id, counts={"sold": 100 + day, "not sold": 900})
    uplift = shop.report().uplift
    assert (uplift.total, uplift.total_low, uplift.total_high, uplift.percent) == (0, 0, 0, 0)


def test_sales_that_come_after_the_window_are_allowed_for(open_shop):
    shop, late, truth = open_shop(window="12h", silence="not sold"), [[], [], []], 0
    for _ in range(6):
        made = shop.choose_many(100)
        late.append([sale(each, True) for each in made if each.value == 8])
        shop.record_many([sale(each, True) for each in made if each.value == 4] + late[-3])
        truth += 4 * len(late[-1])
        open_shop.now += timedelta(days=1)
    uplift = shop.report().uplift
    assert uplift.total < 0.7 * truth
    assert_covers(uplift, truth)


@pytest.mark.parametrize("holdout", [0.3, [f"shop {number}" for number in range(0, 30, 4)]])
def test_whole_groups_are_held_out_and_compared_with_their_past(open_shop, holdout):
    rng, names = np.random.default_rng(0), [f"shop {number}" for number in range(30)]
    sizes = dict(zip(names, rng.lognormal(6, 0.6, 30), strict=True))
    shop, truth, held_out = open_shop(holdout=holdout, holdout_by="group"), 0, set()
    shop.record_many(
        {"arm": 4, "outcome": "sold", "count": rng.poisson(size), "group": name, "time": day}
        for name, size in sizes.items()
        for day in ("2025-02-27", "2025-02-28", "2025-03-01")
    )
    for _ in range(5):
        made = shop.choose_many(rows=[{"group": name} for name in names])
        sold = [int(rng.poisson(1.3 * sizes[each.group])) for each in made]
        shop.record_many(
            {"id": each.id, "counts": {"sold": sales, "not sold": 1}}
            for each, sales in zip(made, sold, strict=True)
        )
        truth += sum(sales * (each.value - 4) for each, sales in zip(made, sold, strict=True))
        held_out.add(frozenset(each.group for each in made if each.holdout))
        open_shop.now += timedelta(days=1)
    report, [held_out] = shop.report(), held_out
    assert {group.name for group in report.groups if group.held_out} == held_out
    assert held_out == set(holdout) if isinstance(holdout, list) else 3 < len(held_out) < 15
    assert_covers(report.uplift, truth)
    assert report.uplift.total == pytest.approx(truth, rel=0.05)
    assert report.uplift.total_low > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": []}, "the groups by name"),
        ({"holdout": None, "holdout_by": "group"}, "the groups' share"),
        ({"holdout_by": "shop"}, "holdout_by should be"),
        ({"holdout": ["nroth"], "items": {"north": {"cost": 2}}}, "did you mean 'north'"),
        ({"holdout": ["north"], "baseline": None}, "stays on the baseline"),
    ],
)
def test_a_holdout_that_could_not_work_is_refused(open_shop, options, message):
    with pytest.raises(cb.CorbanditError, match=message):
        open_shop(**options)


def test_a_held_out_group_that_never_comes_is_named(open_shop):
    shop = open_shop(holdout=["nroth"])
    shop.record(shop.choose(group="north").id, outcome="sold")
    report = shop.report()
    assert (report.uplift, "'nroth'" in report.alerts[0]) == (None, True)


def test_no_period_gives_the_baseline_what_it_could_not_earn(open_shop):
    shop, rng = open_shop(holdout=0.05, floor=0.0), np.random.default_rng(0)
    for _ in range(30):
        shop.record_many(sale(each, rng.random() < 0.5) for each in shop.choose_many(4))
        open_shop.now += timedelta(days=1)
    report = shop.report()
    assert all(0 <= period.baseline <= 3 * period.pulls + 1e-9 for period in report.earnings)
    assert report.uplift.total_high <= report.earned


@pytest.mark.parametrize("holdout", [0.25, None])
def test_the_first_silences_may_yet_be_sales(open_shop, holdout):
    shop = open_shop(window="1h", silence="not sold", holdout=holdout)
    made = shop.choose_many(400)
    shop.record_many(sale(each, True) for each in made if each.value == 4)
    open_shop.now += timedelta(days=1)
    assert_covers(shop.report().uplift, 4 * sum(each.value == 8 for each in made))
    open_shop.now += timedelta(days=3)
    assert shop.report().uplift.total_high < 0


@pytest.mark.parametrize("is_voided", [False, True])
def test_a_shop_that_reports_only_its_sales_is_promised_no_gain(open_shop, is_voided):
    shop, rng, truth = open_shop(holdout=None), np.random.default_rng(0), 0
    for _ in range(4):
        for each in shop.choose_many(50):
            if each.value == 4 or rng.random() < 0.2:
                shop.record(each.id, outcome="sold")
                truth += each.value - 4
            else:
                truth -= 3
                if is_voided:
                    shop.void(each.id)
        open_shop.now += timedelta(days=1)
    report = shop.report()
    assert truth < 0
    assert_covers(report.uplift, truth)
    assert any("have no result" in alert for alert in report.alerts) != is_voided


@pytest.mark.parametrize("as_item", [False, True])
def test_a_coat_is_not_compared_with_the_price_of_socks(open_shop, as_item):
    items = {"coat": {"prices": [80, 90]}, "socks": {}} if as_item else None
    shop = open_shop(cb.problems.pricing([4, 8, 80, 90], cost=1), holdout=None, items=items)
    made = shop.choose_many(50, group="coat", available=None if as_item else [80, 90])
    socks = shop.choose_many(50, group="socks", available=[4, 8])
    shop.record_many(sale(each, True) for each in made + socks)
    report = shop.report()
    assert report.uplift.total == pytest.approx(sum(each.value - 4 for each in socks))
    assert any("want of a baseline: 'coat'" in alert for alert in report.alerts) == as_item


def test_a_gain_stands_when_its_baseline_leaves_the_list(open_shop):
    items = {"coat": {"cost": 60, "prices": [80, 90, 100, 120], "baseline": 120}}
    shop, truth = open_shop(policy="auto", holdout=None, baseline=None, floor=0.1, items=items), 0
    for pays in np.random.default_rng(0).normal(95, 10, (8, 100)):
        made = shop.choose_many(100, group="coat")
        prices = np.array([each.value for each in made])
        shop.record_many(map(sale, made, pays >= prices))
        truth += (prices - 60) @ (pays >= prices) - 60 * (pays >= 120).sum()
        open_shop.now += timedelta(days=1)
    shop.set_items({"coat": {"prices": [80, 90], "baseline": 90}})
    report = shop.report(group="coat")
    assert_covers(report.uplift, truth)
    assert report.uplift.total == pytest.approx(truth, rel=0.25)
    assert next(arm.mean for arm in report.arms if arm.name == "120") < 60 * 0.1


def test_a_gain_that_stopped_when_the_cost_passed_the_baseline_says_so(open_shop):
    shop = open_shop()
    made = shop.choose_many(100)
    shop.set_terms(cost=5)
    shop.record_many(sale(each, True) for each in made + shop.choose_many(60))
    assert any("leaves out 60 of 160 decisions" in alert for alert in shop.report().alerts)
