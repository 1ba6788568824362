"""Items, open quantities, stock that keeps, and splitting a chain."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

import corbandit as cb

BREAD = cb.problems.stocking(price=3, cost=1)
COLUMNS = {"state": "demand", "time": "date", "group": ["shop", "product"]}
NAMES = ["north | bun", "north | rye", "south | bun", "south | rye"]


def chain(days=36, freq="D"):
    index = pd.MultiIndex.from_product(
        [pd.date_range("2025-01-06", periods=days, freq=freq), ["north", "south"], ["bun", "rye"]],
        names=["date", "shop", "product"],
    )
    demand = np.random.default_rng(0).poisson([2000, 8, 30, 12] * days)
    return index.to_frame(index=False).assign(demand=demand)


def items(**columns):
    return pd.DataFrame(
        {"shop": ["north"] * 2 + ["south"] * 2, "product": ["bun", "rye"] * 2} | columns
    )


def orders(result, method):
    choices = result.choices().query("method == @method").astype({"arm": float})
    return choices.pivot_table("arm", "time", "group")


def test_an_open_model_stocks_any_amount_and_scores_the_whole_demand():
    history = chain()
    result = cb.backtest(BREAD, history, **COLUMNS)
    assert list(result.groups) == NAMES
    assert orders(result, "auto")["north | bun"].mean() == pytest.approx(2020, rel=0.06)
    for score in result.scores.values():
        assert score.profit + score.shortfall == pytest.approx(2 * history["demand"][56:].mean())
    assert pickle.loads(pickle.dumps(result)).scores == result.scores


def test_terms_come_from_a_column_and_else_from_the_items():
    history = chain().assign(stocked=10, paid=np.tile([np.nan, 2.5, np.nan, np.nan], 36))
    own = items(cost=[0.5, 0.5, 2, None], price=[3, 4, 5, 6])
    result = cb.backtest(BREAD, history, items=own, cost="paid", **COLUMNS)
    demand = history["demand"][56:].to_numpy().reshape(-1, 4)
    prices, costs = np.array([3, 4, 5, 6]), np.array([0.5, 2.5, 2, 1])

    def profits(stock):
        return (prices * np.minimum(demand, stock) - costs * stock).mean(axis=0)

    for method, expected in {
        "actual": profits(10),
        "best-fixed-arm": np.max([profits(stock) for stock in range(2200)], axis=0),
    }.items():
        assert [result.groups[name][method].profit for name in NAMES] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "term"),
    [(cb.problems.pricing([2, 5, 7, 9]), "cost"), (cb.problems.bidding([2, 5, 7, 9], 8), "value")],
)
def test_hindsight_matches_brute_force_under_a_term_for_each_row(model, term):
    states, own = np.random.default_rng(0).integers(0, 12, (2, 40))
    result = cb.backtest(model, {"hidden": states, "own": own}, state="hidden", **{term: "own"})
    arms = np.array([[2], [5], [7], [9]])
    paid = (arms - own) * (states >= arms) if term == "cost" else (own - arms) * (states < arms)
    score = result.scores["best-fixed-arm"]
    assert score.profit == pytest.approx(paid.mean(axis=1).max())
    assert score.profit + score.shortfall == pytest.approx(paid.max(axis=0).mean())


def test_each_item_keeps_to_its_own_prices():
    history = {"item": ["sock", "coat"] * 15, "willingness": [5, 90] * 15}
    own = {"item": ["sock", "coat"], "prices": ["3, 4, 6", "60, 80, 100"], "cost": [1, 50]}
    result = cb.backtest(cb.problems.pricing([10, 20]), history, group="item", items=own)
    offered = result.choices().groupby("group")["arm"].agg(set)
    assert offered["sock"] <= {"3", "4", "6"}
    assert offered["coat"] <= {"60", "80", "100"}
    assert result.scores["best-fixed-arm"].profit == (3 + 30) / 2


def test_a_column_of_sell_outs_bounds_the_profit():
    history = chain().assign(out=lambda rows: rows["demand"] >= 30)
    history["sales"] = history.pop("demand").clip(upper=30)
    result = cb.backtest(
        BREAD, history, outcome="sales", sold_out="out", **COLUMNS | {"state": None}
    )
    assert result.censored_rows == history["out"].sum()
    assert result.scores["auto"].profit < result.scores["auto"].profit_at_most


def test_a_history_listed_by_product_is_still_played_by_day():
    by_day = chain(20).assign(stocked=15)
    by_product = by_day.sort_values(["shop", "product"], kind="stable")
    expected = cb.backtest(BREAD, by_day, **COLUMNS).scores["actual"]
    for history in (by_product, by_product.drop(columns="date")):
        found = cb.backtest(BREAD, history, **COLUMNS | {"time": None}).scores["actual"]
        assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


def test_a_column_that_is_only_called_time_is_left_alone():
    result = cb.backtest(cb.problems.pricing([4]), {"willingness": [5], "time": ["morning"]})
    assert "played as they stand" in result.notes[0]


def test_goods_sold_by_weight_are_stocked_by_weight():
    history = chain(24).assign(demand=0.35)
    result = cb.backtest(BREAD, history, **COLUMNS)
    for method in result.scores:
        assert orders(result, method).iloc[0].to_numpy() == pytest.approx(0.35, abs=0.1)


def by_hand(placed, demands, on_hand, due, life, terms):
    """Each day's shortfall, with a list that has every unit's age."""
    shelf, coming, costs = [1] * on_hand, [*due, *placed], []
    for demand, delivery in zip(demands, coming, strict=False):
        shelf += [0] * int(delivery)
        lost, shelf = max(demand - len(shelf), 0), [age + 1 for age in shelf[demand:]]
        kept = [age for age in shelf if age < life]
        expired, shelf = len(shelf) - len(kept), kept
        costs.append(np.dot(terms, [lost, len(shelf), expired]))
    return costs


@pytest.mark.parametrize(("life", "lead"), [(2, 0), (3, 2), (math.inf, 1)])
def test_each_method_carries_its_own_stock_forward(life, lead):
    """One day is closed, and stock ages on it all the same."""
    demand = np.random.default_rng(1).poisson(9, 34)
    history = pd.DataFrame({"date": pd.date_range("2025-01-06", periods=34), "demand": demand})
    keeping = {"holding": 0.1, "lead_time": lead, "shelf_life": life}
    model = cb.problems.stocking(price=3, cost=1, salvage=0.25, **keeping)
    due = [7, 11][:lead]
    start = {"item": ["milk"], "on_hand": [4]} | {f"due_{n + 1}": [x] for n, x in enumerate(due)}
    open_days = history.drop(index=25).assign(item="milk")
    result = cb.backtest(model, open_days, time="date", group="item", items=start, baseline=10)

    assert list(result.scores)[-3:] == ["weeks-of-cover", "order-up-to", "baseline"]
    demand[25] = 0
    placed = np.where((np.arange(14, 34) == 25) & (lead == 0), 0, 10)
    costs = by_hand(placed, demand[14:], 4, due, life, [2, 0.1, 0.75])[lead:]
    assert result.scores["baseline"].shortfall * result.scored_rows == pytest.approx(sum(costs))
    for method, score in result.scores.items():
        rows = result.choices().query("method == @method")
        assert score.fill_rate == pytest.approx(rows["sold"].sum() / demand[14 + lead :].sum())
        assert score.stock_held == pytest.approx(rows["carried"].mean())
        assert score.fill_rate > 0.8
        assert result.losses().loc[method].sum() == pytest.approx(score.shortfall * len(rows))


def test_one_nights_stock_is_scored_the_same_beside_stock_that_keeps():
    history = chain(24)
    plain = cb.backtest(BREAD, history, baseline=11, **COLUMNS)
    mixed = cb.backtest(
        BREAD, history, baseline=11, items=items(shelf_life=[1, 1, 1, 3]), **COLUMNS
    )
    assert mixed.keeps
    for name in NAMES[:3]:
        assert mixed.groups[name]["baseline"] == plain.groups[name]["baseline"]


@pytest.mark.parametrize("life", [1, 4])
def test_packs_minimums_and_a_capacity_for_each_shop_bind_every_method(life):
    own = items(pack=[100, 1, 6, 1], minimum=[0, 15, 0, 0], shelf_life=[life] * 4)
    result = cb.backtest(BREAD, chain(20), items=own, capacity=1000, split="shop", **COLUMNS)
    for method in result.scores:
        placed = orders(result, method)
        assert (placed[["north | bun", "south | bun"]] % [100, 6] == 0).all(axis=None)
        assert placed[NAMES[:2]].sum(axis=1).between(900, 1000).all()
        assert placed["north | rye"].iloc[0] >= 15
        assert placed["south | bun"].mean() > 24


def test_orders_arrive_only_on_delivery_days():
    tins = cb.problems.stocking(price=2, cost=1, holding=0.02, lead_time=1, shelf_life=math.inf)
    result = cb.backtest(tins, chain(), items=items(delivery_days=["Tue, Fri"] * 4), **COLUMNS)
    for method, score in result.scores.items():
        placed = orders(result, method)
        assert set(placed[placed.any(axis=1)].index.day_name()) == {"Monday", "Thursday"}
        assert score.fill_rate > 0.9


def test_weeks_are_periods_too():
    tins = cb.problems.stocking(price=1, cost=0, holding=0.2, lead_time=2, shelf_life=math.inf)
    result = cb.backtest(tins, chain(30, "7D"), warm_up=22, **COLUMNS)
    assert (result.period_days, result.scored_rows) == (7, 4 * 6)
    assert result.scores["auto"].fill_rate > 0.9


def test_a_part_is_played_as_if_it_were_alone_and_runs_are_averaged():
    history = chain(20)
    split = cb.backtest(BREAD, history, split="shop", runs=2, seed=3, **COLUMNS)
    south = history.query("shop == 'south'")
    alone = [cb.backtest(BREAD, south, seed=seed, **COLUMNS).groups for seed in (3, 4)]
    for name in NAMES[2:]:
        mean = np.mean([groups[name]["auto"].total for groups in alone])
        assert split.groups[name]["auto"].total == pytest.approx(mean)


def test_parquet_goes_in_and_comes_out(tmp_path):
    chain(18).to_parquet(tmp_path / "in.parquet")
    result = cb.backtest(BREAD, tmp_path / "in.parquet", **COLUMNS)
    assert result.scores == cb.backtest(BREAD, chain(18), **COLUMNS).scores
    result.save(tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").to_dict() == result.choices().to_dict()


def test_the_managers_page_gives_the_gain_and_keeps_names_as_text():
    history = chain(20).assign(stocked=10).replace({"rye": "<b>rye"})
    result = cb.backtest(BREAD, history, **COLUMNS)
    ours, theirs = (result.scores[name].total for name in ("auto", "actual"))
    page = result.to_html()
    assert f"+{ours - theirs:,.0f} ({ours / theirs - 1:+,.1%})" in page
    assert "against what was really done" in page
    assert "<b>rye" not in page
    assert "&lt;b&gt;rye" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holidays": "Narnia"}, "Narnia"),
        ({"holdout": 0.1}, "give baseline="),
        ({"holdout": 0.1, "items": items(cost=[1] * 4)}, "give baseline="),
        ({"baseline": {"west | bun": 3}}, "no group 'west | bun'"),
        ({"capacity": -1}, "capacity should be"),
        ({"policies": "ts"}, "needs a table"),
        ({"split": "region"}, "no column 'region'"),
        ({"items": items(on_hand=[1, -1, 0, 0])}, "row 2.*on_hand"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(cb.CorbanditError, match=message):
        cb.backtest(BREAD, chain(16), **COLUMNS | options)
