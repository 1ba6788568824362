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
def test_a_fast_clock_does_no_lasting_harm(create, store_url, clock, act, errors):
    shop = create(**OPTIONS)
    sell(shop, clock, 3, [10])
    before = shop.report()
    for error in errors:
        with suppress(cb.NotFoundError):
            act(cb.Experiment.open(store_url, "spring", clock=lambda e=error: clock.now + e))
    if errors[-1] < YEAR:  # a reader leaves a small error for the next writer to mend
        dated = f"{clock.now + errors[-1]:%Y-%m-%d %H:%M} UTC, ahead of this clock"
        assert dated in shop.report().alerts[0]
        shop.reopen()
    after = shop.report()
    assert (after.recommended, after.arms[2].low > 6) == (before.recommended, True)
    [repair] = after.clock_repairs
    assert (repair.time, repair.ahead) == (clock.now, errors[-1])
    assert shop.choose().time == clock.now
    clock.advance(hours=2)
    assert shop.report().pending == 0
    times = [event["time"] for event in shop.events()]
    assert times == sorted(times)


@pytest.mark.parametrize("error", [YEAR, timedelta(days=3), timedelta(minutes=2)], ids=str)
def test_a_slow_clock_rewrites_nothing(create, store_url, clock, error):
    shop = create(**OPTIONS)
    sell(shop, clock, 6, [10])
    shop.choose()
    log = list(shop.events())
    behind = cb.Experiment.open(store_url, "spring", clock=lambda: clock.now - error)
    assert (behind.choose().time, behind.report().clock_repairs) == (clock.now, ())
    assert list(shop.events())[: len(log)] == log


def test_a_slightly_slow_clock_after_a_pause_closes_no_window(create, store_url, clock):
    shop = create(window="3d", silence=0)
    clock.advance(days=7)
    shop.choose_many(100)
    behind = cb.Experiment.open(
        store_url, "spring", clock=lambda: clock.now - timedelta(minutes=10)
    )
    assert behind.report().clock_repairs == ()
    behind.count_refusal("any write")
    assert shop.report().pending == 100


def test_an_experiment_made_under_a_fast_clock_is_mended(store_url, prices, clock, reopen):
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
        "context = '{\"gone\": 1}' WHERE kind = 'decision'",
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
