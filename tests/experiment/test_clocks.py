"""Hosts whose clocks are wrong, and events that were damaged."""

from contextlib import suppress
from datetime import timedelta

import numpy as np
import pytest

import corbandit as cb
from corbandit.report.experiment.watching import statuses

YEAR = timedelta(days=365)
OPTIONS = {"window": "1h", "silence": "not sold", "half_life": "3d"}


def sell(shop, clock, days, would_pay):
    rng = np.random.default_rng(0)
    for _ in range(days):
        sold = [made for made in shop.choose_many(40) if made.value <= rng.choice(would_pay)]
        shop.record_many({"id": made.id, "outcome": "sold"} for made in sold)
        clock.advance(days=1)


@pytest.mark.parametrize(
    "act",
    [
        lambda shop: shop.choose(),
        lambda shop: shop.record("d1-00000000", 0),
        lambda shop: shop.observe(4, 3),
    ],
    ids=["a decision", "a refused report", "an observation"],
)
@pytest.mark.parametrize("errors", [[YEAR], [timedelta(hours=9)], [YEAR, 3 * YEAR]], ids=str)
@pytest.mark.slow
def test_a_fast_clock_does_no_lasting_harm(create, store_url, clock, act, errors):
    shop = create(**OPTIONS)
    sell(shop, clock, 3, [10])
    before = shop.report()
    for error in errors:
        with suppress(cb.NotFoundError):
            act(cb.Experiment.open(store_url, "spring", clock=lambda e=error: clock.now + e))
    log = list(shop.events())
    assert "ahead of this clock" in shop.report().alerts[-1]
    assert shop.choose().time == clock.now
    assert (shop.choose(available=[6, 9.9]).arm, shop.report().alerts) == ("9.9", ())
    clock.advance(hours=2)
    after = shop.report()
    assert after.recommended == before.recommended
    assert 2 <= after.observations - before.observations <= 3
    assert list(shop.events())[: len(log)] == log


def test_a_result_from_a_fast_clock_is_learnt_when_its_time_comes(create, store_url, clock):
    shop = create()
    ahead = cb.Experiment.open(store_url, "spring", clock=lambda: clock.now + YEAR)
    ahead.observe(9.9, outcome="sold", count=5000)
    shop.observe(4, outcome="sold", count=500)
    shop.observe(9.9, outcome="not sold", count=50)
    assert shop.choose(available=[4, 9.9]).arm == "4"
    clock.advance(days=365)
    shop.observe(4, outcome="sold")
    assert shop.choose(available=[4, 9.9]).arm == "9.9"


@pytest.mark.parametrize("error", [YEAR, timedelta(days=3), timedelta(minutes=2)], ids=str)
def test_a_slow_clock_rewrites_nothing(create, store_url, clock, error):
    shop = create(**OPTIONS)
    sell(shop, clock, 6, [10])
    shop.choose()
    log, before = list(shop.events()), shop.report()
    behind = cb.Experiment.open(store_url, "spring", clock=lambda: clock.now - error)
    behind.report()
    assert list(shop.events()) == log
    assert behind.choose().time == clock.now - error
    assert list(shop.events())[: len(log)] == log
    assert shop.report().recommended == shop.choose().arm == before.recommended


def test_a_slightly_slow_clock_after_a_pause_closes_no_window(create, store_url, clock):
    shop = create(window="3d", silence=0)
    clock.advance(days=7)
    shop.choose_many(100)
    behind = cb.Experiment.open(
        store_url, "spring", clock=lambda: clock.now - timedelta(minutes=10)
    )
    behind.count_refusal("any write")
    assert shop.report().pending == 100


def test_an_experiment_made_under_a_fast_clock_goes_by_the_right_one(
    store_url, prices, clock, reopen
):
    cb.Experiment.create(store_url, "spring", prices, "ts", clock=lambda: clock.now + YEAR)
    assert reopen().choose().time == clock.now


@pytest.mark.postgres
def test_postgresql_keeps_the_time_itself(postgres_url, prices, clock, monkeypatch):
    monkeypatch.setattr("corbandit.model.times.utc_now", clock)
    shop = cb.Experiment.create(postgres_url, "spring", prices, "ts")
    assert abs(shop.choose().time - clock.now) > YEAR < abs(shop.report().created - clock.now)


@pytest.mark.parametrize(
    "damage",
    [
        "time = 9000000000000000000 WHERE kind = 'decision'",
        "pulled = -9000000000000000000 WHERE kind = 'reward'",
        "detail = '{' WHERE kind = 'model'",
        "detail = '[]' WHERE kind = 'allocation'",
        "counts = '7' WHERE kind = 'reward'",
        "context = '[1]' WHERE kind = 'decision'",
        "arm = 'gone' WHERE kind = 'reward'",
        "outcome = 'gone' WHERE kind = 'reward'",
    ],
)
def test_a_damaged_event_is_named(create, reopen, sql, damage):
    shop = create()
    shop.record(shop.choose().id, outcome="sold")
    sql(f"UPDATE corbandit_events SET {damage}".replace(":", r"\:"))
    for call in (lambda: reopen().report(), lambda: list(reopen().events())):
        with pytest.raises(cb.StoreError, match=r"event \d is damaged .*backup"):
            call()
    create(name="other").choose()
    broken, whole = statuses(shop.store)
    assert (broken.alerts[0].kind, whole.decisions) == ("damage", 1)
