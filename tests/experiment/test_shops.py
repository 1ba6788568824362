"""Simulated shops that report only their sales, days late."""

import json
from collections import Counter, defaultdict

import numpy as np
import pytest

import corbandit as cb
from corbandit.errors import OptionError
from corbandit.live.experiment.teaching import taught_learner
from corbandit.policies.driver import Driver
from corbandit.policies.registry import as_policy

PRICES = [10, 20, 30, 40, 60]
CONVERSION = {10: 0.04, 20: 0.026, 30: 0.022, 40: 0.01, 60: 0.004}  # 30 earns most, then 20


def trade(experiment, clock, conversion, days, visitors, seed, latest=4):
    """Yields each day's decisions. A sale is reported 1 to `latest` days after its visit."""
    rng, due = np.random.default_rng(seed), defaultdict(list)
    for day in range(days):
        experiment.record_many({"id": sale, "outcome": "sold"} for sale in due.pop(day, []))
        decisions = experiment.choose_many(visitors)
        for decision, luck in zip(decisions, rng.random(visitors), strict=True):
            if luck < conversion[decision.value]:
                due[day + rng.integers(1, latest + 1)].append(decision.id)
        clock.advance(days=1)
        yield decisions


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_a_shop_with_2_percent_conversion_ends_on_the_best_price(tmp_path, clock, seed):
    options = {"seed": seed, "window": "5d", "silence": "not sold", "clock": clock}
    shop = cb.Experiment.create(tmp_path / "shop.db", "a", cb.problems.pricing(PRICES), **options)
    days = list(trade(shop, clock, CONVERSION, days=60, visitors=700, seed=seed))
    last_week = Counter(decision.arm for day in days[-7:] for decision in day)
    report = shop.report()
    # Now and then a few lucky sales set off a trial of a neglected price, which leads meanwhile.
    is_trying = Counter(decision.arm for decision in days[-1])[report.recommended] > 350
    assert report.recommended == "30" or (is_trying and report.probability_best < 0.8)
    assert last_week["30"] > 0.6 * last_week.total()
    best = report.arms[2]
    assert abs(best.mean - 30 * 0.022) < best.high - best.low
    assert (report.late, report.pending) == (0, 4 * 700)


EASY = {4: 0.9, 6: 0.8, 9.9: 0.3}
PROVING = {"policy": "certified:delta=0.01,floor=0.02", "window": "3d", "silence": 0}


def test_certified_proves_the_best_price_and_stores_each_ticket_once(create, reopen, sql, clock):
    shop = create(**PROVING)
    assert (shop.report().proven, shop.report().delta) == (None, 0.01)
    days = list(trade(shop, clock, EASY, days=40, visitors=50, seed=0, latest=2))
    report = shop.report()
    assert report.proven == report.recommended == "6"
    assert {decision.probability for decision in days[-1]} <= {0.02, 0.96}
    tickets = [event["detail"] for event in shop.events() if event["kind"] == "tickets"]
    assert 1 < len(tickets) == len(set(tickets)) < 40
    sql("DELETE FROM corbandit_caches")
    assert reopen().report() == report


def test_data_that_certified_did_not_choose_prove_nothing(create):
    shop = create(**PROVING)
    sales = [
        {"arm": arm, "reward": (arm - 1) * (n < 10 * EASY[arm])} for n in range(10) for arm in EASY
    ]
    shop.record_many(sales * 200)
    report = shop.report()
    assert (report.recommended, report.probability_best, report.proven) == ("6", 1, None)


def test_what_would_void_the_proof_is_refused(create):
    shop = create(**PROVING)
    decision = shop.choose(available=[4, 6, 9.9])
    for action in (
        lambda: shop.choose(available=[4, 6]),
        lambda: shop.add_arm(5),
        lambda: shop.retire_arm(4),
        lambda: shop.void(decision.id),
    ):
        with pytest.raises(OptionError, match="would void the proof"):
            action()
    assert shop.void(shop.observe(4, 0))


def test_certified_learns_in_the_order_chosen_with_the_bets_of_the_time(create, prices, clock):
    shop = create(**PROVING)
    list(trade(shop, clock, {4: 0.9, 6: 0.6, 9.9: 0.3}, days=15, visitors=30, seed=0, latest=2))
    log = list(shop.events())
    sales = {event["id"] for event in log if event["kind"] == "reward"}
    closed = [event["id"] for event in log if event["kind"] == "decision"][: 13 * 30]
    plain = Driver(as_policy(PROVING["policy"]), prices)
    for event in log:
        if event["kind"] == "tickets":
            tickets = json.loads(event["detail"])
        elif event["kind"] == "decision" and event["id"] in closed:
            cell = prices.cell(event["arm"], outcome="sold" if event["id"] in sales else "not sold")
            plain.learn(np.array([cell]), np.array([tickets[event["arm"]]]))
    with shop.reading() as session:
        wealth = taught_learner(session).driver.state.wealth
    np.testing.assert_equal(wealth, plain.state.wealth)
    assert str(wealth) != str(plain.policy.start(prices).wealth)
