"""Shelf prices, live: the shop's rules bind what customers see, whatever has been reported."""

import numpy as np
import pandas as pd
import pytest

import corbandit as cb

JUICE = cb.problems.shelf_pricing(cost=2, ending=0.09, max_change=6, min_days=2)
PAST = pd.date_range(end="2029-12-31", periods=40)
COMING = pd.date_range("2030-01-01", periods=24)
PRICES = np.resize([2.29, 2.29, 2.69, 2.69, 2.49, 2.49], 42)[2:]  # the best is 4
HISTORY = pd.DataFrame({"arm": PRICES, "outcome": (2000 / PRICES**2).round(), "time": PAST})


def assert_within_the_rules(prices):
    path = np.array([PRICES[-1], *prices])
    assert np.allclose(path * 100 % 10, 9)
    assert np.abs(path[1:] / path[:-1] - 1).max() <= 0.06
    assert np.diff(np.flatnonzero(np.diff(path))).min(initial=2) >= 2


def opened(create, **options):
    shop = create("auto", model=JUICE, **options)
    shop.record_many(HISTORY.assign(group="juice"))
    return shop


@pytest.mark.parametrize("at_once", [1, 6])
def test_the_rules_bind_pending_and_held_out_days(create, at_once):
    shop, made = opened(create, baseline=2.49, holdout=0.25), []
    for days in np.split(COMING, range(at_once, 24, at_once)):
        made += shop.choose_many(rows=[{"time": day} for day in days], group="juice")
    assert_within_the_rules([each.value for each in made])
    assert max(each.value for each in made) > 2.8


def test_a_bandit_steps_on_from_its_own_last_price():
    bandit, prices = cb.Bandit(JUICE, seed=0), []
    bandit.update(HISTORY["arm"], outcome=HISTORY["outcome"], time=PAST, chosen=False)
    for day in COMING[:10]:
        prices.append(bandit.choose(time=day))
        bandit = cb.Bandit.from_json(bandit.to_json())
        assert bandit.choose(3, time=day + pd.Timedelta(hours=9)) == prices[-1:] * 3
    assert_within_the_rules(list(map(float, prices)))
    assert float(prices[-1]) > 2.8


def test_an_item_has_one_price_a_day(create, clock):
    shop = opened(create)
    first = shop.choose(group="juice")
    clock.advance(hours=9)
    assert shop.choose_many(keys=["ann", "bo"], group="juice") == [first, first]
    shop.record(first.id, outcome=12.5, sold_out=True)
    assert shop.choose(group="juice", time="2030-01-01T20:00") == first
    last = shop.pulls().iloc[-1]
    assert (last.sold_out, last.reward) == (True, pytest.approx((first.value - 2) * 12.5))


def test_the_wait_binds_choices_that_give_no_time(create):
    shop, prices = opened(create), []
    for _ in range(5):
        prices.append((decision := shop.choose(group="juice")).value)
        shop.record(decision.id, outcome=300)
    assert np.count_nonzero(np.diff([PRICES[-1], *prices])) <= 1
    with pytest.raises(cb.OptionError, match="min_days needs"):
        cb.Bandit(JUICE, baseline=2.49).choose()


def test_only_whole_items_may_be_held_out_of_a_limited_stock(create):
    stock, rules = {"juice": {"on_hand": 50}}, {"baseline": 2.49, "holdout": 0.2}
    with pytest.raises(cb.OptionError, match="same on_hand"):
        opened(create, **rules).set_items(stock)
    assert create("auto", "other", JUICE, holdout_by="group", **rules).set_items(stock)


def test_the_way_to_a_concluded_price_keeps_to_the_rules(create):
    shop = opened(create)
    shop.conclude(2.99)
    prices = [shop.choose(group="juice", time=day).value for day in COMING[:14]]
    assert_within_the_rules(prices)
    assert prices[-2:] == [2.99, 2.99]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda shop, _: shop.observe(0, outcome=3), "price should be greater than 0"),
        (lambda shop, _: shop.observe(2.49, outcome=-3), "can't give outcome '-3'"),
        (lambda shop, _: shop.observe(outcome=3), "give a decision's id or"),
        (lambda _, create: create("auto", "other", JUICE, max_step=1), "max_change"),
        (lambda *_: cb.Bandit(JUICE, "ts"), "needs a table"),
    ],
)
def test_bad_input_is_refused(create, call, message):
    with pytest.raises(cb.CorbanditError, match=message):
        call(create("auto", model=JUICE), create)
