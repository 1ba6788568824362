import numpy as np
import pandas as pd
import pytest

import corbandit as cb
from corbandit.policies.base import RequestPolicy

SHOP = cb.problems.stocking(range(41), price=5, cost=2)
COLUMNS = {"state": "demand", "features": {"weekday": "category"}, "group": "item", "time": "date"}


class Fixed(RequestPolicy):
    """Always plays one arm, and notes all that it is told."""

    def __init__(self, arm):
        self.arm, self.told = arm, Notebook()

    def start(self, model, features=None):
        return None

    def choose(self, state, request, rng):
        self.told.append(("choose", request.setting))
        return self.arm

    def learn(self, state, lesson):
        self.told.append(("learn", lesson))


class Notebook(list):
    def __deepcopy__(self, memo):
        return self


def sales(days=40, seed=0):
    dates = pd.date_range("2025-01-01", periods=days).repeat(2)
    frame = pd.DataFrame({"date": dates.strftime("%Y-%m-%d"), "weekday": dates.day_name()})
    frame["item"] = ["rye", "bun"] * days
    frame["demand"] = np.random.default_rng(seed).poisson([10, 22] * days)
    return frame


def customers(rows=120):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"age": rng.normal(40, 9, rows), "willingness": rng.uniform(2, 12, rows)})


def arms_of(result, method):
    return result.choices().query("method == @method")["arm"].astype(float).to_numpy()


def test_the_rivals_earn_on_the_restaurant_what_a_separate_implementation_found():
    result = cb.backtest("restaurant", policies={"twenty": Fixed(20)}, features={})
    assert (result.rows, result.scored_rows) == (5320, 5320 - 7 * 14)
    assert result.scores["spreadsheet"].profit == pytest.approx(167.115, abs=1e-3)
    assert result.scores["spreadsheet"].shortfall == pytest.approx(47.892, abs=1e-3)
    assert result.scores["best-fixed-arm"].shortfall == pytest.approx(58.0, abs=0.01)


def test_the_figures_are_plain_arithmetic():
    history = sales().assign(stocked=13)
    result = cb.backtest(SHOP, history, policies={"fixed": Fixed(15)}, **COLUMNS)
    scored = history[28:]
    for method, stock in (("fixed", 15), ("actual", 13)):
        sold, score = scored["demand"].clip(upper=stock), result.scores[method]
        assert score.total == pytest.approx((5 * sold - 2 * stock).sum())
        assert score.shortfall == pytest.approx(3 * scored["demand"].mean() - score.profit)
        assert score.waste == pytest.approx(stock - sold.mean())
        assert score.sell_outs == pytest.approx((sold == stock).mean())
    for item, rows in scored.groupby("item"):
        best = max((5 * rows["demand"].clip(upper=q) - 2 * q).mean() for q in range(41))
        assert result.groups[item]["best-fixed-arm"].profit == pytest.approx(best)
    gain = result.gains["actual"]
    assert gain.mean == pytest.approx(
        result.scores["fixed"].profit - result.scores["actual"].profit
    )
    assert gain.low < gain.mean < gain.high


def test_a_days_choices_all_come_before_its_results_and_the_first_days_are_given_whole():
    policy, history = Fixed(5), sales(16)
    cb.backtest(SHOP, history.sort_values("item"), policies={"fixed": policy}, **COLUMNS)
    kinds = [kind for kind, _ in policy.told]
    assert kinds == ["learn"] * 28 + ["choose", "choose", "learn", "learn"] * 2
    lessons = [told for kind, told in policy.told if kind == "learn"]
    shown = [lesson.counts[0][0] for lesson in lessons if lesson.setting.group == "rye"]
    demand = history.query("item == 'rye'")["demand"]
    assert shown == [*demand[:14], *demand[14:].clip(upper=5)]


@pytest.mark.parametrize("columns", [COLUMNS, COLUMNS | {"time": ""}])
def test_later_rows_and_the_same_days_results_change_no_earlier_choice(columns):
    history, changed = sales(), sales()
    changed.loc[60:, "demand"] = 1
    changed.loc[62:, "weekday"] = "Doomsday"
    changed.loc[63::2, "item"] = "pie"
    before, after = (cb.backtest(SHOP, rows, **columns) for rows in (history, changed))
    before, after = arms_of(before, "auto"), arms_of(after, "auto")
    assert np.array_equal(before[:34], after[:34])  # up to row 61, which shares a day with row 60
    assert not np.array_equal(before[34::2], after[34:])


def test_demand_beyond_a_sell_out_changes_no_choice():
    history = sales()
    stock = arms_of(cb.backtest(SHOP, history, **COLUMNS), "auto")
    sold_out = history.index[28:][history["demand"][28:] >= stock]
    history.loc[sold_out, "demand"] += 9
    assert len(sold_out) > 5
    assert np.array_equal(arms_of(cb.backtest(SHOP, history, **COLUMNS), "auto"), stock)


@pytest.mark.parametrize("policy", ["auto", "ts"])
def test_willingness_beyond_what_a_sale_showed_changes_no_choice(policy):
    model, history = cb.problems.pricing([4, 6, 8, 10]), customers()
    options = {"state": "willingness", "features": {"age": "number"}, "policies": policy}
    prices = arms_of(cb.backtest(model, history, **options), policy)
    history["willingness"] = np.where(history["willingness"] >= prices, 99, 0)
    assert len(set(prices)) > 1
    assert np.array_equal(arms_of(cb.backtest(model, history, **options), policy), prices)


@pytest.mark.parametrize("named", [{"outcome": "till"}, {"state": "till"}])
def test_sold_out_rows_are_counted_and_bound_the_profit(named):
    history, policy = sales().assign(stocked=20), Fixed(25)
    history["till"] = history["demand"].clip(upper=20)
    whole = cb.backtest(SHOP, history, policies={"fixed": Fixed(25)}, **COLUMNS)
    columns = COLUMNS | {"state": None} | named
    result = cb.backtest(
        SHOP, history.drop(columns="demand"), policies={"fixed": policy}, **columns
    )
    assert (whole.censored_rows, result.censored_rows) == (0, (history["demand"] >= 20).sum())
    assert f"{result.censored_rows} of the 80 rows sold out" in result.notes[0]
    score = result.scores["fixed"]
    assert score.profit < whole.scores["fixed"].profit < score.profit_at_most
    assert result.scores["actual"].profit == whole.scores["actual"].profit
    assert {told.arm for kind, told in policy.told if kind == "learn"} == {20}


@pytest.mark.parametrize(
    ("model", "outcome", "bounds"),
    [
        (cb.problems.pricing([4, 6, 8]), "sold", (2 * 6 / 4, 3 * 6 / 4)),
        (cb.problems.bidding([4, 6, 8], value=10), "won", (1 * 4 / 4, 3 * 4 / 4)),
    ],
)
def test_past_offers_bound_what_another_would_have_earned(model, outcome, bounds):
    history = {"offered": [8, 6, 4, 6], outcome: [1, 1, outcome == "sold", 0]}
    result = cb.backtest(model, history, policies={"six": Fixed(1)})
    assert result.censored_rows == 4
    assert (result.scores["six"].profit, result.scores["six"].profit_at_most) == bounds


def test_sales_taken_for_demand_and_a_missing_weekday_are_pointed_out():
    history = sales().rename(columns={"demand": "Units sold"})
    result = cb.backtest(
        SHOP, history, state="Units sold", group="item", time="", policies={"p": Fixed(5)}
    )
    assert "'Units sold' was taken as demand" in result.notes[0]
    assert "the spreadsheet knows the weekday" in result.notes[1]


def test_a_row_of_totals_is_played_as_its_customers():
    history = {"offered": [8, 4], "sold": [30, 90], "visitors": [100, 100]}
    result = cb.backtest(cb.problems.pricing([4, 8]), history, policies={"four": Fixed(0)})
    assert (result.rows, result.scores["actual"].total) == (200, 30 * 8 + 90 * 4)
    assert result.scores["four"].total == 120 * 4


def test_what_was_really_done_need_not_be_an_arm():
    history = {"willingness": [5, 7.4, 7.5, 9], "offered": [7.5] * 4}
    result = cb.backtest(cb.problems.pricing([4, 8], cost=1), history, policies={"p": Fixed(0)})
    assert result.scores["actual"].total == 2 * 6.5


def test_an_unordered_model_takes_its_states_by_name():
    chances = [[[0.9, 0.1], [0.2, 0.8]], [[0.3, 0.7], [0.9, 0.1]]]
    model = cb.Model.from_probabilities(chances, [0, 1], ["tea", "cola"], ["young", "old"])
    history, policy = {"who": ["old", "Old", "young"] * 200, "arm": ["cola"] * 600}, Fixed(0)
    result = cb.backtest(model, history, state="who", policies={"tea": policy, "auto": "auto"})
    assert result.scores["tea"].profit == pytest.approx(1.7 / 3)
    assert result.scores["actual"].profit == pytest.approx(0.9 / 3)
    assert result.scores["best-fixed-arm"].shortfall == pytest.approx(0.2)
    assert result.scores["auto"].profit > 0.5
    shown = np.array([told.counts[0][0] for kind, told in policy.told if kind == "learn"])
    assert shown.reshape(-1, 3).mean(axis=0) == pytest.approx([0.8, 0.8, 0.1], abs=0.08)


def test_a_wide_range_of_quantities_is_never_spelt_out():
    model = cb.problems.stocking(range(1501), price=5, cost=2)
    cb.backtest(model, sales(20), **COLUMNS)
    assert not {"flat", "means"} & set(vars(model))
    assert "matrix" not in vars(model.feedback)


def test_rows_with_no_state_are_left_out_with_a_note():
    history = sales().astype({"demand": float})
    history.loc[50, "demand"] = np.nan
    result = cb.backtest(SHOP, history, policies={"fixed": Fixed(5)}, **COLUMNS)
    assert result.rows == 79
    assert "left out row 51" in result.notes[0]


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        (None, {"state": "demnd"}, "no column 'demnd'"),
        (None, {"features": {"rain": "number"}}, "no column 'rain'"),
        (None, {"features": {"weekday": "number"}}, "row 1.*'weekday'.*isn't a number"),
        (None, {"features": {"demand": "number"}}, "'demand'.*can't also be"),
        (None, {"outcome": "demand"}, "either demand, or stocked and sales"),
        (None, {"warm_up": 40}, "first 40 days aren't scored"),
        (None, {"warm_up": -1}, "warm_up should be"),
        (None, {"policies": "atuo"}, "did you mean 'auto'"),
        (None, {"policies": {"actual": "ts"}}, "name of a rival"),
        (None, {"gruop": "item"}, "did you mean 'group'"),
        (("demand", "inf"), {}, "row 4.*'demand'"),
        (("demand", "-2"), {"time": ""}, "row 4.*negative"),
        (("demand", "2.5"), {}, "row 4.*whole number"),
        (("date", "soon"), {}, "row 4.*'soon'"),
        (("date", ""), {}, "row 4: the date is missing"),
    ],
)
def test_bad_input_is_named(cell, options, message):
    history = sales().astype(str)
    if cell:
        history.loc[3, cell[0]] = cell[1]
    with pytest.raises(cb.CorbanditError, match=message):
        cb.backtest(SHOP, history, **COLUMNS | options)
