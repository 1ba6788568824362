"""`estimate` on a log with features, groups or times."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import nbinom

import corbandit as cb

COIN = cb.Model.from_rewards([[1, 0], [0, 1]], ["a", "b"], ["A", "B"])
PRICES = cb.problems.pricing([16, 18, 20, 22, 24], cost=10)
GAME = cb.Model.load("label-efficient")


def log_of(column, wins):
    """Arm a's wins in 1,000 pulls, for each value of a column."""
    rows = [(of, "a", r, n) for of, won in wins.items() for r, n in ((1, won), (0, 1000 - won))]
    return pd.DataFrame(rows, columns=[column, "arm", "reward", "count"])


def sales(prices, sold, visitors):
    counts = np.column_stack([sold, visitors - sold]).ravel()
    outcomes = ["sold", "not sold"] * len(prices)
    return pd.DataFrame({"arm": np.repeat(prices, 2), "outcome": outcomes, "count": counts})


REGIONS = log_of("group", {"north": 800, "south": 300, "west": 750})
SHIFT = log_of("time", {f"2025-03-{day:02}": 900 - 25 * day for day in range(1, 25)})


def test_each_group_has_a_row_and_can_be_asked_for():
    found = cb.estimate(COIN, REGIONS)
    assert [(row.best_arm, row.observations) for row in found.by_group.values()] == [
        (arm, 1000) for arm in "aba"
    ]
    south = cb.estimate(COIN, REGIONS, group="south")
    assert (found.best_arm, south.best_arm) == ("a", "b")
    assert south.arms["b"].mean == pytest.approx(0.7, abs=0.03)
    assert south.arms["b"].mean == pytest.approx(south.by_group["south"].mean)
    assert cb.estimate(COIN, REGIONS.rename(columns={"group": "shop"}), group="shop") == found


def test_the_estimate_is_for_the_context_given():
    log, features = log_of("day", {"Sat": 800, "Mon": 300}), {"day": "category"}
    found = cb.estimate(COIN, log, features=features, context={"day": "Mon"})
    assert found.arms["a"].mean == pytest.approx(0.3, abs=0.03)
    assert {(e.feature, e.category) for e in found.effects} == {("day", "Sat"), ("day", "Mon")}


def test_rows_are_taught_in_order_of_time():
    found = cb.estimate(COIN, SHIFT.sample(frac=1, random_state=0))
    assert found.arms["a"].mean == pytest.approx(0.3, abs=0.05)  # it trails a steady fall
    later = cb.estimate(COIN, SHIFT, time="2025-06-01").arms["a"]
    assert later.high - later.low > 2 * (found.arms["a"].high - found.arms["a"].low)


@pytest.mark.parametrize("options", [{"doubt": True}, {"method": "pseudo-inverse"}, {"time": ""}])
def test_the_options_for_one_mix_pool_the_days(options):
    assert cb.estimate(COIN, SHIFT, **options).arms["a"].mean == pytest.approx(0.5875, abs=0.005)


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [("time", 1, 2), ("date", "01/03/2025", "02/03/2025"), ("date", "Friday", "Monday")],
)
def test_unnamed_times_that_are_no_dates_are_left_unread(column, first, second, caplog):
    found = cb.estimate(COIN, log_of(column, {first: 800, second: 300}))
    assert found.arms["a"].mean == pytest.approx(0.55)
    assert "left unread" in caplog.text


def test_arms_need_agree_only_if_they_met_one_mix():
    log = sales([18, 22], np.array([200, 700]), 1000)
    assert not cb.estimate(PRICES, log.assign(time="2025-03-01")).check.passed
    assert cb.estimate(PRICES, log.assign(group=list("xxyy"))).check.passed


def test_an_arm_that_no_mix_explains_fails_the_check_however_the_mix_varies():
    model = cb.Model.from_probabilities([[[0.9, 0.1], [0.6, 0.4]]], [0, 1], ["a"])
    assert cb.estimate(model, log_of("group", {"x": 110, "y": 390})).check.passed
    assert cb.estimate(model, log_of("group", {"x": 600, "y": 700})).check.arms == ("a",)


@pytest.mark.parametrize("about", [{}, {"group": ["x", "y"]}])
def test_hidden_rewards_are_estimated_from_other_arms(about):
    log = {"arm": ["ask"] * 2, "outcome": ["x1", "x2"], "count": [3, 9], **about}
    found = cb.estimate(GAME, log)
    assert found.best_arm == "say x2"
    assert all(arm.low <= arm.mean <= arm.high and arm.identified for arm in found.arms.values())


def test_playing_an_arm_that_shows_nothing_does_not_settle_it():
    model = cb.Model.from_feedback([[0, -1], [-1, -1]], [["shrug"] * 2, ["A", "B"]], ["a", "b"])
    arm = cb.estimate(model, {"arm": ["a"], "outcome": ["shrug"], "count": [500]}).arms["a"]
    assert (arm.identified, arm.low, arm.high) == (False, -1, 0)


@pytest.mark.parametrize("about", [{}, {"group": list("xxyy")}])
def test_a_past_price_teaches_but_is_never_recommended(about):
    found = cb.estimate(PRICES, sales([19, 20], np.array([900, 10]), 1000).assign(**about))
    assert tuple(found.arms) == PRICES.arms
    assert sum(arm.probability_best for arm in found.arms.values()) == pytest.approx(1)


def test_terms_change_the_payoff_and_not_what_the_log_says():
    log = [(16, 6)] * 90 + [(16, 0)] * 10 + [(24, 14)] * 20 + [(24, 0)] * 80
    assert cb.estimate(PRICES, log, terms={"cost": 15}).arms["24"].mean == pytest.approx(1.8)


def test_each_item_is_estimated_on_its_own_list_and_terms():
    items = [
        {"shop": "north", "product": "socks", "prices": [4, 5, 6], "cost": 1},
        {"shop": "north", "product": "coat", "prices": [100, 150, 200], "cost": 140},
    ]
    log = sales([4, 5, 6, 100, 150, 200], np.array([500, 450, 100, 600, 300, 100]), 1000)
    log = log.assign(shop="north", product=np.repeat(["socks", "coat"], 6))
    found = cb.estimate(PRICES, log, group=["shop", "product"], items=items)
    socks, coat = found.by_group["north | socks"], found.by_group["north | coat"]
    assert (socks.best_arm, coat.best_arm) == ("5", "200")
    assert (socks.mean, coat.mean) == pytest.approx((4 * 0.45, 60 * 0.1), rel=0.15)
    named = log.rename(columns={"product": "group"})
    items = {item["product"]: {"prices": item["prices"], "cost": item["cost"]} for item in items}
    assert list(cb.estimate(PRICES, named, group="coat", items=items).arms) == ["100", "150", "200"]


@pytest.mark.parametrize("quantities", [None, range(400)])
def test_demand_seen_whole_needs_no_range_and_holidays_count(quantities):
    days = pd.date_range("2024-01-01", "2024-07-01")
    is_holiday = days.strftime("%m-%d").isin(["01-01", "04-01", "05-01", "05-08", "05-09", "05-20"])
    demand = np.random.default_rng(0).poisson(np.where(is_holiday, 200, 100))
    log, model = {"date": days, "demand": demand}, cb.problems.stocking(quantities, price=3, cost=1)
    usual, holiday = (
        float(cb.estimate(model, log, holidays="FR", time=day, draws=100).best_arm)
        for day in ("2024-07-07", "2024-07-14")
    )
    assert usual == pytest.approx(104, abs=8)
    assert holiday > 150


def test_shelf_prices_get_an_elasticity_and_no_states(cli, tmp_path):
    prices, model = np.tile([2.0, 3, 4], 10), cb.problems.shelf_pricing(cost=1)
    units = np.random.default_rng(0).poisson(2000 * prices**-2.5)
    log = pd.DataFrame({"date": pd.date_range("2025-01-01", periods=30), "item": "tea"})
    log.assign(price=prices, units=units).to_csv(tmp_path / "log.csv", index=False)
    found = cb.estimate(model, tmp_path / "log.csv", arm="price", outcome="units", group="item")
    assert found.elasticity == found.by_group["tea"].elasticity
    assert found.elasticity.low < -2.5 < found.elasticity.high < -1
    assert found.states == {}
    flags = "--arm", "price", "--outcome", "units", "--plot", tmp_path / "plot.png"
    assert "Elasticity" in cli("estimate", "shelf_pricing:cost=1", tmp_path / "log.csv", *flags).out


def test_an_untried_price_lies_between_its_neighbours_though_the_check_fails():
    model = cb.problems.pricing([9, 10, 11, 12, 13, 14], cost=8)
    found = cb.estimate(model, sales([10, 11, 13, 14], np.array([300, 600, 300, 450]), 10**6))
    untried = found.arms["12"]
    assert not found.check.passed
    assert 250 < untried.low / 4e-6 < untried.mean / 4e-6 < untried.high / 4e-6 < 670
    assert found.arms["9"].high < 0.01  # and the cheapest doesn't run up to everyone buying


def test_a_day_is_the_shops_own_in_any_zone():
    def found_at(zone):
        times = [f"2025-03-0{day}T{hour}:00{zone}" for day in range(1, 7) for hour in ("08", "14")]
        log = sales([18, 18, 22, 22] * 3, np.repeat([500, 200, 620, 310, 400, 250], 2), 1000)
        return cb.estimate(PRICES, log.assign(time=np.repeat(times, 2)), draws=100)

    assert found_at("+10:00") == found_at("+00:00")


def test_the_order_of_a_logs_rows_makes_no_difference():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"arm": rng.choice(PRICES.menu, 300), "size": rng.normal(size=300).round(1)})
    log["outcome"] = np.where(20 + 3 * log["size"] >= log["arm"], "sold", "not sold")
    mixed, by_outcome = (
        cb.estimate(PRICES, rows, features={"size": "number"}, draws=100)
        for rows in (log, log.sort_values("outcome"))
    )
    assert mixed == by_outcome


def test_an_experiments_pulls_give_its_reports_recommendations(tmp_path):
    shop = cb.Experiment.create(tmp_path / "shop.db", "shop", PRICES)
    for day in range(1, 7):
        for group, rates in {"x": (90, 80, 20, 10, 5), "y": (90, 85, 80, 75, 70)}.items():
            about = {"group": group, "time": f"2025-03-0{day}"}
            shop.observe(PRICES.arms[day % 5], outcome="sold", count=rates[day % 5], **about)
            shop.observe(
                PRICES.arms[day % 5], outcome="not sold", count=100 - rates[day % 5], **about
            )
        shop.set_terms(cost=4 + day)
    shop.choose("pending", group="x", time="2025-03-06")
    for group in (None, "x", "y"):
        found, report = cb.estimate(PRICES, shop.pulls(), group=group), shop.report(group=group)
        assert found.best_arm == report.recommended
    assert found.by_group["x"].best_arm != found.by_group["y"].best_arm


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (REGIONS, {"group": "nort"}, "north"),
        (REGIONS, {"features": {"colour": "category"}}, "no column 'colour'"),
        (REGIONS, {"context": {"day": "Sat"}}, "wasn't declared"),
        (REGIONS, {"features": {"group": "number"}}, "north"),
        (REGIONS, {"group": "north", "doubt": True}, "one steady mix"),
        (REGIONS, {"terms": {"cost": 1}}, "builder"),
        (SHIFT.replace("2025-03-09", "soon"), {}, "soon"),
    ],
)
def test_bad_input_gets_a_message(log, options, message):
    with pytest.raises(cb.CorbanditError, match=message):
        cb.estimate(COIN, log, **options)


def test_the_command_prints_groups_and_effects(cli, tmp_path):
    COIN.save(tmp_path / "coin.json")
    REGIONS.assign(day=["Sat"] * 2 + ["Mon"] * 4).to_csv(tmp_path / "log.csv", index=False)
    asked = ["--feature", "day=category", "--context", "day=Mon", "--group", "south"]
    out = cli("estimate", tmp_path / "coin.json", tmp_path / "log.csv", *asked).out
    starts = [line.split()[:3] for line in out.splitlines()]
    assert "Best arm so far for south: b" in out
    assert ["south", "b", "1,000"] in starts
    assert ["day", "Sat", "share"] in starts


def rare_sales(rng):
    rates = 0.001 * (PRICES.line.values / 20) ** -2.0
    log = sales(PRICES.line.values, rng.binomial(200, rates), 200)
    return PRICES, log, rates * PRICES.line.margins


def weekly_prices(rng):
    rates = 0.05 * (PRICES.line.values / 20) ** -2.0
    sold = rng.binomial(5000, np.tile(rates, 2) * rng.lognormal(-(0.15**2) / 2, 0.15, 10))
    weeks = np.datetime64("2025-01-06") + 7 * np.arange(10).repeat(2)
    log = sales(np.tile(PRICES.line.values, 2), sold, 5000).assign(time=weeks)
    return PRICES, log, rates * PRICES.line.margins


def twelve_weeks(rng):
    model, demand = cb.problems.stocking(range(61), price=5, cost=2), nbinom(8, 0.3)
    stocked = rng.integers(15, 30, 84)
    log = pd.DataFrame({"arm": stocked, "outcome": np.minimum(demand.rvs(84, rng), stocked)})
    return model, log, model.line.expected_above(demand.sf(np.arange(61) - 1))


def twelve_dated_weeks(rng):
    model, log, truths = twelve_weeks(rng)
    return model, log.assign(time=np.datetime64("2025-01-06") + np.arange(84)), truths


@pytest.mark.slow
@pytest.mark.parametrize("world", [rare_sales, weekly_prices, twelve_weeks, twelve_dated_weeks])
def test_the_leaders_interval_covers_nine_times_in_ten(world):
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        model, log, truths = world(rng)
        found = cb.estimate(model, log, draws=400)
        leader = found.arms[found.best_arm]
        covered.append(leader.low <= truths[model.arm_index(found.best_arm)] <= leader.high)
    print(f"{world.__name__}: {np.mean(covered):.0%} covered")
    assert np.mean(covered) >= 0.9
