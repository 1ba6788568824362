"""The belief about demand, as `auto` stocks by it: change, sell-outs, closures and calibration."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corbandit as cb
from corbandit.beliefs.belief import Setup
from corbandit.model.features import Features
from corbandit.model.items import Item, Items
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations
from corbandit.policies.auto import start_auto

BREAD = cb.problems.stocking(price=3, cost=1)
SHARE = 2 / 3  # of demand that it pays to meet


def day_of(text):
    return float((pd.Timestamp(text) - pd.Timestamp(0)).days)


class Shop:
    """Some products, a day at a time. Demand has a row for each day and a column for each."""

    def __init__(self, products=("bun",), start="2025-01-06", step=1, **setup):
        self.learner = start_auto(Setup(BREAD, **setup))
        self.groups, self.day, self.step = Categories.of(products), day_of(start), step

    def today(self, later=0, **context):
        size = len(self.groups)
        columns = {name: np.full(size, float(value)) for name, value in context.items()}
        return Situations(self.groups, np.full(size, self.day + later), columns)

    def plan(self, later=0, **context):
        requests = Requests.of(BREAD, self.today(later, **context))
        return self.learner.allocate(requests, 1, np.random.default_rng(0)).arms[:, 0]

    def forecast(self, later=0, **context):
        return self.learner.belief.forecast(self.today(later, **context))

    def see(self, demands, sold_out=False, **context):
        """A day of None has no rows."""
        for demand in demands:
            if demand is not None:
                self.learner.teach(
                    Pulls.of(self.today(**context), np.nan, demand, sold_out=sold_out)
                )
            self.day += self.step
        return self

    def trade(self, demands):
        for demand in demands:
            stock = self.plan()
            self.see([np.minimum(stock, demand)], sold_out=demand >= stock)
        return self


def quantiles(shares, means, noise):
    """Of counts whose rate varies from day to day by the noise. With none, demand is constant."""
    means = np.asarray(means)
    return (
        stats.nbinom.ppf(shares, noise**-2, 1 / (1 + means * noise**2)) if noise else means.round()
    )


def noisy(rng, means, noise):
    """The law's even quantiles in a random order, so that no run of days is lucky as a whole."""
    return quantiles(rng.permutation(np.arange(len(means)) + 0.5) / len(means), means, noise)


def is_near(plan, level, noise, tolerance):
    right = quantiles(SHARE, level, noise)
    return abs(plan - right) <= max(tolerance * right, 1)


@pytest.mark.parametrize(
    ("level", "noise"),
    [
        pytest.param(level, noise, marks=() if (level, noise) == (100, 0.1) else pytest.mark.slow)
        for level in (5, 100, 2000)
        for noise in (0, 0.1, 0.3)
    ],
)
def test_a_lasting_change_is_followed_and_a_passing_one_is_not(level, noise):
    rng = np.random.default_rng([level, round(10 * noise)])
    steady = Shop().see(noisy(rng, [level] * 80, noise)).trade(noisy(rng, [level] * 10, noise))

    for factor, days in [(1 / 15, 10), (1 / 3, 10), (2, 21), (4, 21)]:
        shop = copy.deepcopy(steady).trade(noisy(rng, [level * factor] * days, noise))
        assert is_near(shop.plan(), level * factor, noise, 0.25), factor

    # The days after it are the same with and without the upset, so that only its effect shows.
    after = noisy(rng, [level] * 3, noise)
    for upset in ([5 * level], [level // 5], [0] * 7):
        upset_shop, calm = copy.deepcopy(steady).trade(upset), copy.deepcopy(steady)
        calm.day += len(upset)
        plans = [shop.trade(after).plan()[0] for shop in (upset_shop, calm)]
        assert plans[0] == pytest.approx(plans[1], rel=0.1, abs=1), upset


@pytest.mark.parametrize(("level", "noise"), [(5, 0.3), (100, 0), (2000, 0.1)])
def test_demand_that_starts_from_nothing_is_found(level, noise):
    shop = Shop().see([0] * 14).trade([0] * 20)
    shop.trade(noisy(np.random.default_rng(0), [level] * 21, noise))
    assert is_near(shop.plan(), level, noise, 0.25)


def test_a_fall_in_every_product_at_once_is_followed_even_by_slow_ones():
    rng, rates = np.random.default_rng(0), np.geomspace(1, 200, 30)
    shop = Shop([f"p{i}" for i in range(30)]).see(rng.poisson(rates, (60, 30)))
    shop.trade(rng.poisson(rates / 3, (7, 30)))
    assert shop.forecast().mean[:8].sum() == pytest.approx(rates[:8].sum() / 3, rel=0.25)
    assert shop.forecast().mean[8:].sum() == pytest.approx(rates[8:].sum() / 3, rel=0.1)


def test_sales_that_were_taken_for_the_whole_demand_are_outgrown():
    shop = Shop().see([30] * 100).trade(np.random.default_rng(0).poisson(60, 20))
    assert 57 <= shop.plan() <= 70


def test_a_shelf_that_always_sold_out_is_raised_by_a_sane_step():
    assert 35 <= Shop().see([30] * 100, sold_out=True).plan() <= 60


def test_an_empty_shelf_shows_nothing():
    shop = Shop().see(np.random.default_rng(0).poisson(50, 30)).see([0] * 10, sold_out=True)
    assert shop.forecast().mean == pytest.approx(50, rel=0.12)


@pytest.mark.parametrize("closed", [0, None])
def test_a_weekly_closing_day_is_learnt_from_zeros_or_from_missing_rows(closed):
    shop = Shop().see(([40] * 6 + [closed]) * 5).see([40])
    assert shop.plan(later=5) == 0
    assert 40 <= shop.plan() <= 44


def test_a_closing_day_that_ends_is_noticed():
    shop = Shop().see(([40] * 6 + [0]) * 4).trade([40] * 7 * 4)
    assert shop.plan(later=6) >= 36


@pytest.mark.parametrize(("closed", "holidays"), [(0, None), (None, "GB")])
def test_a_shop_that_was_closed_last_christmas_bakes_nothing_for_this_one(closed, holidays):
    shop = Shop(start="2024-11-25", holidays=holidays).see([50] * 30 + [closed] + [50] * 30)
    shop.day = day_of("2025-12-15")
    shop.see([50] * 7)
    assert shop.plan(later=3) == 0
    assert shop.plan() >= 50


def test_with_no_dates_a_category_marks_the_closed_days():
    weekdays = Categories.of(["Mon", "Tue", "Sun"] * 40)
    rows = Situations(Categories.of([None] * 120), np.full(120, np.nan), {"day": weekdays})
    learner = start_auto(Setup(BREAD, Features({"day": "category"})))
    learner.teach(Pulls.of(rows, np.nan, [50, 70, 0] * 40))
    medians = learner.belief.forecast(rows[:3]).quantile(np.full(3, 0.5))
    assert medians == pytest.approx([50, 70, 0], rel=0.05)


@pytest.mark.parametrize("rate", [0.1, 3, 100_000])
def test_forecasts_are_calibrated_at_any_level_and_horizon(rate):
    rng, shop = np.random.default_rng(0), Shop([f"p{i}" for i in range(100)], step=7)
    levels = rate * np.exp(np.cumsum(rng.normal(0, 0.05, (66, 100)), axis=0))
    demands = rng.poisson(levels * rng.gamma(25, 1 / 25, levels.shape))
    shop.see(demands[:60])
    ranks, means = [], []
    for ahead, demand in enumerate(demands[60:]):
        forecast = shop.forecast(later=7 * ahead)
        ranks.append(rng.uniform(forecast.cdf(demand - 1.0), forecast.cdf(demand + 0.0)))
        means.append(forecast.mean)
    assert 0.76 <= np.mean(np.abs(np.array(ranks) - 0.5) < 0.4) <= 0.86
    assert np.mean(means) == pytest.approx(levels[60:].mean(), rel=0.25 if rate < 1 else 0.06)


def test_the_mean_the_quantiles_the_paths_and_the_reasons_agree():
    rng = np.random.default_rng(0)
    shop = Shop(["slow", "fast"]).see(rng.poisson([0.6, 40], (40, 2)))
    forecast, belief = shop.forecast(), shop.learner.belief
    units = np.tile(np.arange(400.0), (2, 1))
    assert forecast.mean == pytest.approx((1 - forecast.cdf(units)).sum(axis=1), rel=0.03)
    assert (
        forecast.quantile(np.full(2, 0.9)).tolist() == (forecast.cdf(units) < 0.9).sum(1).tolist()
    )
    paths = belief.paths(shop.today(), 20_000, rng)
    assert paths.mean(axis=1) == pytest.approx(forecast.mean, rel=0.04)
    assert np.prod(list(belief.reasons(shop.today()).values()), axis=0) == pytest.approx(
        forecast.mean
    )


def test_goods_by_weight_keep_their_fractions():
    weights = np.random.default_rng(0).normal(2.4, 0.25, 80).round(2)
    quantiles = Shop().see(weights).forecast().quantile(np.array([[0.1, 0.5, 0.9]]))
    assert quantiles[0] == pytest.approx([2.08, 2.4, 2.72], abs=0.17)


def test_counts_and_sell_outs_without_dates_give_the_whole_law():
    sales = np.minimum(np.random.default_rng(0).poisson(20, 2000), 22)
    values, counts = np.unique(sales, return_counts=True)
    learner, rows = start_auto(Setup(BREAD)), Situations.nowhere(len(values))
    learner.teach(Pulls.of(rows, 22, values, sold_out=values == 22, counts=counts))
    found = learner.belief.forecast(rows[:1]).quantile(np.array([[0.1, 0.5, 0.9]]))
    assert found[0] == pytest.approx(stats.poisson.ppf([0.1, 0.5, 0.9], 20), abs=1)


@pytest.mark.parametrize("is_dated", [True, False])
def test_neither_batches_nor_questions_change_what_is_learnt(is_dated):
    rng = np.random.default_rng(0)
    days = np.repeat([20_000.0, 20_001, 20_003], [4, 70, 6]) if is_dated else np.full(80, np.nan)
    rows = Situations(Categories.of("ab" * 40), days)
    pulls = Pulls.of(rows, 9, sold := np.minimum(rng.poisson(8, 80), 9), sold_out=sold == 9)
    whole, pieces = start_auto(Setup(BREAD)), start_auto(Setup(BREAD))
    whole.teach(pulls)
    for start in range(0, 80, 7):
        pieces.teach(pulls[start : start + 7])
        pieces.belief.forecast(rows[:2])
    assert pieces.belief.forecast(rows[:2]).mean == pytest.approx(
        whole.belief.forecast(rows[:2]).mean
    )


def test_a_new_product_starts_as_the_one_that_it_is_like():
    shop = Shop(["bun", "cake"], items=Items({"tart": Item(like="cake")}))
    shop.see(np.random.default_rng(0).poisson([300, 8], (30, 2)))
    shop.groups = Categories.of(["tart"])
    assert 7 <= shop.plan() <= 11


def test_a_large_effect_that_begins_late_is_believed_once_it_recurs():
    shop = Shop(features=Features({"promo": "number"}))
    for week in range(24):
        shop.see([100] * 4, promo=0).see([100 if week < 20 else 250], promo=1)
    assert shop.forecast(promo=1).mean == pytest.approx(250, rel=0.15)
    assert shop.forecast(promo=0).mean == pytest.approx(100, rel=0.05)


def test_a_declared_weekday_follows_from_the_date_in_its_own_spelling():
    days = day_of("2025-01-06") + np.arange(56.0)
    names = Categories.of(["mo", "di", "mi", "do", "fr", "sa", "so"] * 8)
    rows = Situations(Categories.of([None] * 56), days, {"weekday": names})
    learner = start_auto(Setup(BREAD, Features({"weekday": "category"})))
    learner.teach(Pulls.of(rows, np.nan, [40, 40, 40, 40, 40, 80, 40] * 8))
    by_date = Situations(rows.groups[:1], days[-1:] + 6)
    by_name = Situations(rows.groups[:1], np.full(1, np.nan), {"weekday": Categories.of(["sa"])})
    for saturday in (by_date, by_name):
        assert learner.belief.forecast(saturday).mean == pytest.approx(80, rel=0.05)


def test_a_half_life_forgets_an_old_effect():
    def effect(half_life):
        shop = Shop(features=Features({"promo": "number"}), half_life=half_life)
        for week in range(14):
            shop.see([100] * 3, promo=0).see([200 if week < 9 else 150] * 2, promo=1)
        return (shop.forecast(promo=1).mean / shop.forecast(promo=0).mean)[0]

    assert effect(7) == pytest.approx(1.5, rel=0.06)
    assert effect(7) < effect(None)


def test_a_holiday_on_a_sunday_does_not_count_twice():
    shop, rng = (
        Shop(start="2025-03-03", features=Features({"holiday": "number"})),
        np.random.default_rng(0),
    )
    for day in range(126):
        is_holiday = day % 17 == 9
        shop.see(rng.poisson([200 if is_holiday or day % 7 == 6 else 100]), holiday=is_holiday)
    assert shop.forecast(later=6, holiday=1).mean == pytest.approx(200, rel=0.15)
