"""Items own their terms, prices and baselines; groups, days and customers are the shop's own."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import corbandit as cb

ITEMS = pd.DataFrame(
    {"item": ["socks", "coat"], "cost": [3, 20], "prices": ["8 10 12", "24 28 32"]}
).assign(baseline=[10, 24])
BUYERS = {8: 500, 10: 400, 12: 200, 24: 200, 28: 130, 32: 50}  # of 1,000; 10 and 28 earn most
BREAD = cb.problems.stocking(price=3, cost=1)


def sell(shop, decision):
    sold = BUYERS[decision.value]
    shop.record(decision.id, counts={"sold": sold, "not sold": 1000 - sold})


def test_decisions_and_the_ending_use_each_items_own_terms_and_prices(create, reopen, clock):
    shop, seen = create("auto", items=ITEMS, floor=0.1), set()
    for _ in range(20):
        for made in shop.choose_many(rows=[{"group": "socks"}, {"group": "coat"}]):
            seen.add((made.group, made.value))
            sell(shop, made)
        clock.advance(days=1)
    assert {price for group, price in seen if group == "coat"} <= {24, 28, 32}
    sales = shop.pulls().query("group == 'coat' and outcome == 'sold'")
    assert (sales.reward == sales.arm.astype(float) - 20).all()
    shop.conclude()
    assert [reopen().choose(group=group).value for group in ITEMS.item] == [10, 28]
    assert reopen().report(group="coat").recommended == "28"


def test_terms_that_came_with_each_decision_outlast_the_ending(create, clock):
    shop = create("auto", model=cb.problems.pricing(BUYERS, cost=3))
    for _ in range(20):
        sell(shop, shop.choose(group="coat", available=[24, 28, 32], terms={"cost": 20}))
        clock.advance(days=1)
    shop.choose(group="coat", available=[24], terms={"cost": 20})  # the others were sold out
    shop.set_terms(cost=4)
    shop.conclude()
    assert shop.report(group="coat").recommended == "28"
    assert {shop.choose(group="coat").value for _ in range(25)} == {28}


@pytest.mark.parametrize("own_list", ["item", "request"])
@pytest.mark.parametrize("policy", ["auto", "ts"])
def test_steps_go_along_the_items_own_list(create, clock, policy, own_list):
    items = {"a": {"prices": [10, 12, 14]}} if own_list == "item" else None
    model, path = cb.problems.pricing(range(9, 16), cost=1), [10]
    shop = create(policy, model=model, items=items, baseline={"a": 10}, max_step=1)
    for _ in range(20):
        made = shop.choose(group="a", available=None if items else [10, 12, 14])
        shop.record(made.id, counts={"sold": 500, "not sold": 500})
        path.append(made.value)
        clock.advance(days=1)
    assert (set(path), np.abs(np.diff(path)).max()) == ({10, 12, 14}, 2)


def test_the_holdout_stays_on_the_items_baseline_as_it_is_then(create):
    shop = create("auto", items=ITEMS, holdout=0.5)

    def held_out():
        return {made.value for made in shop.choose_many(30, group="coat") if made.holdout}

    assert held_out() == {24}
    shop.set_items({"coat": {"baseline": 32}})
    assert held_out() == {32}


def test_changed_items_are_laid_over_the_stored_ones(create, reopen):
    shop = create("auto", items=ITEMS)
    early = shop.choose(group="coat", available=[28])
    change = pd.DataFrame({"item": ["coat", "hat"], "cost": [25, 5], "baseline": [None, None]})
    assert (shop.set_items(change), shop.set_items(change)) == (True, False)
    coat = reopen().items["coat"]
    assert (coat.terms, coat.prices, coat.baseline) == ({"cost": 25}, (24, 28, 32), None)
    assert {made.value for made in reopen().choose_many(50, group="coat")} <= {28, 32}
    assert shop.record(early.id, 28 - 20)
    for cost in range(40):
        shop.set_items({"hat": {"cost": cost}})
    assert (list(reopen().items), reopen().items["hat"].terms) == (
        ["socks", "coat", "hat"],
        {"cost": 39},
    )
    shop.set_items({"hat": {"cost": 1}}, replace=True)
    assert list(reopen().items) == ["hat"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"item": "hat"}, {"item": "hat"}], "row 2: .*also in"),
        ([{"item": "hat", "cost": 1}, {"item": "cap", "cost": "dear"}], "row 2.*'dear'"),
        ([{"item": "hat"}, {"item": "coat", "baseline": 30}], "row 2: the baseline, 30"),
    ],
)
def test_bad_items_name_the_row_and_store_nothing(create, rows, message):
    shop = create("auto", items=ITEMS)
    log = list(shop.events())
    for call in (shop.set_items, lambda items: create("auto", "other", items=items)):
        with pytest.raises(cb.CorbanditError, match=message):
            call(rows)
    assert (list(shop.events()), len(shop.store.experiments())) == (log, 1)


def test_a_group_that_is_not_among_the_items_is_named(create, prices, caplog):
    for shop in (create("auto", items=ITEMS), cb.Bandit(prices, items=ITEMS)):
        caplog.clear()
        shop.choose(group="coat")
        assert not caplog.records
        shop.choose(group="caot")
        assert "'caot' (did you mean 'coat'?)" in caplog.text


def test_a_key_never_gets_a_price_that_its_request_does_not_allow(create):
    shop = create("auto", items=ITEMS)
    socks = shop.choose("ann", group="socks", available=[8])
    assert shop.choose("ann") == shop.choose("ann", group="socks") == socks
    for asking in ({"group": "coat"}, {"available": [10]}, {"terms": {"cost": 9}}):
        with pytest.raises(cb.ConflictError, match=socks.id):
            shop.choose("ann", **asking)
    with pytest.raises(cb.ConflictError, match="row 2: an earlier row"):
        shop.choose_many(rows=[{"key": "bo", "group": group} for group in ITEMS.item])
    shop.retire_arm(8)
    with pytest.raises(cb.ConflictError, match="not on offer now"):
        shop.choose("ann", group="socks")


def test_a_group_may_have_several_parts(create):
    shop = create("auto")
    shop.choose(group=("north", "rye"))
    shop.observe(6, outcome="sold", group={"product": "rye", "shop": "north"})
    shop.choose_many(rows=[{"group": ["south", "rye"]}])
    assert shop.groups == ["north | rye", "south | rye"]
    assert shop.report(group=("north", "rye")).group == "north | rye"


def test_the_lot_is_the_customers(create):
    shop, lots = create(baseline=6, holdout=0.3), {}
    for order in range(3):
        made = shop.choose_many(keys=[f"{of}/{order}" for of in range(300)], customers=range(300))
        lots[order] = [each.holdout for each in made]
    assert lots[0] == lots[1] == lots[2] == [shop.choose(customer=0).holdout, *lots[0][1:]]
    assert np.mean(lots[0]) == pytest.approx(0.3, abs=0.08)


def test_a_demand_is_stored_whole_even_above_the_listed_quantities(create):
    shop = create("auto", model=cb.problems.stocking(range(81), price=3, cost=1))
    shop.observe(outcome=300, time="2029-12-30")
    shop.observe(outcome=2.5, sold_out=True, time="2029-12-31")
    made = shop.choose(available=[80])
    with pytest.raises(cb.DataError, match="sold_out=False"):
        shop.record(made.id, outcome=310)
    shop.record(made.id, outcome=310, sold_out=False)
    pulls = shop.pulls()
    assert pulls.outcome.tolist() == ["300", "2.5", "310"]
    assert (pulls.sold_out.tolist(), pulls.reward.iloc[2]) == ([False, True, False], 160)
    assert shop.correct(made.id, outcome=310, sold_out=True)


def test_the_order_of_files_makes_no_difference(create):
    days = pd.date_range(end="2029-12-31", periods=120)
    demand = np.random.default_rng(0).poisson([50] * 60 + [30] * 60)
    history, plans = pd.DataFrame({"time": days, "outcome": demand, "group": "bun"}), []
    for name, parts in {"a": [history], "b": [history[60:], history[:60]]}.items():
        shop = create("auto", name, BREAD)
        for part in parts:
            shop.record_many(part)
        plans.append(cb.Experiment.open(shop.store, name).choose(group="bun", time="2030-01-01"))
    assert plans[0].value == plans[1].value == pytest.approx(32, abs=4)


def test_days_are_the_shops_own(create, clock):
    clock.now = datetime(2030, 1, 1, 22, tzinfo=UTC)
    zoned, plain = create(timezone="Australia/Sydney"), create(name="plain")
    zoned.choose()
    for time in ("2030-01-02", "2030-01-01T20:00Z"):
        zoned.observe(6, 5, time=time)
    plain.observe(6, 5, time="2030-01-02T08:00+11:00")
    assert [f"{time:%d %H}" for time in zoned.pulls().time] == ["02 09", "02 00", "02 07"]
    assert [f"{time:%d %H}" for time in plain.pulls().time] == ["02 08"]
    with pytest.raises(cb.OptionError, match="timezone 'Sydney' is unknown"):
        create(name="other", timezone="Sydney")


def test_a_feature_can_be_added_to_a_running_experiment(create, reopen):
    shop, other = create("auto", model=BREAD), reopen()
    days = pd.date_range(end="2029-12-31", periods=80)
    shop.record_many({"time": day, "outcome": 30} for day in days[:40])
    other.choose()
    assert [shop.add_features({"promo": "number"}) for _ in range(2)] == [True, False]
    promos = np.arange(40) % 3 == 0
    shop.record_many(
        pd.DataFrame({"time": days[40:], "promo": promos, "outcome": 30 + 30 * promos})
    )
    usual, promoted = (other.choose(context={"promo": promo}).value for promo in (0, 1))
    assert (usual, promoted) == pytest.approx((31, 62), rel=0.15)
    with pytest.raises(cb.ConflictError, match="is a number already"):
        shop.add_features({"promo": "category"})


def test_todays_stock_is_stored_without_learning_the_log_again(create, monkeypatch):
    tins = cb.problems.stocking(price=3, cost=1, holding=0.1, shelf_life=np.inf)
    shop = create("auto", model=tins, items={"tin": {"on_hand": 0}})
    days = pd.date_range(end="2029-12-31", periods=30)
    shop.record_many({"time": day, "outcome": 30, "group": "tin"} for day in days)
    empty = shop.choose(group="tin").value
    monkeypatch.setattr("corbandit.live.experiment.teaching.start_learner", None)
    shop.set_items({"tin": {"on_hand": 20}})
    assert shop.choose(group="tin").value == pytest.approx(empty - 20, abs=4)
