import math

import pandas as pd
import pytest
from planning.shops import BREAD, NAMED, TOMORROW, history, quantities

import corbandit as cb

COLUMNS = {"time": "date", "group": "item"}
TINS = cb.problems.stocking(price=3, cost=1, holding=0.1, lead_time=1, shelf_life=math.inf)


@pytest.fixture
def start(tmp_path):
    def started(model=BREAD, sales=None, **options):
        shop = cb.Experiment.create(tmp_path / "shop.db", "bakery", model, seed=0, **options)
        shop.observe_table(history(days=30) if sales is None else sales, **NAMED)
        return shop

    return started


def decisions(shop):
    pulls = shop.pulls()
    return pulls[pulls["probability"].notna()].set_index("group")


def till(**sold):
    return pd.DataFrame({"date": TOMORROW, "item": list(sold), "sales": list(sold.values())})


@pytest.mark.parametrize("model", [BREAD, TINS])
def test_an_experiment_makes_the_same_plan(start, model):
    items = {"rye": {"on_hand": 5, "pack": 4}, "tart": {"cost": 2}}
    options = {"items": items, "periods": 2, "capacity": 40}
    live = start(model).plan(**options, **COLUMNS)
    pd.testing.assert_frame_equal(
        live.table, cb.plan(model, history(days=30), **options, **NAMED).table
    )
    assert len(set(live.ids)) == 4


def test_planning_again_replaces_only_what_has_changed_and_has_no_result(start):
    shop = start()
    first = shop.plan(**COLUMNS)
    events = len(list(shop.events()))
    assert shop.plan(**COLUMNS).ids == first.ids
    assert len(list(shop.events())) == events

    second = shop.plan(items={"rye": {"cost": 2.5}}, **COLUMNS)
    assert quantities(second)["rye"] < quantities(first)["rye"]
    assert (second.ids[0] != first.ids[0], second.ids[1]) == (True, first.ids[1])
    assert list(decisions(shop)["id"].sort_index()) == list(second.ids)

    shop.record(second.ids[0], outcome=20)
    future = pd.DataFrame({"date": [TOMORROW], "item": "rye", "cost": 0.1})
    third = shop.plan(future=future, **COLUMNS)
    assert (third.ids[0], quantities(third)["rye"]) == (second.ids[0], quantities(second)["rye"])


def test_planning_again_never_draws_a_new_lot(start):
    means = dict.fromkeys("abcdefghijkl", 20)
    shop = start(sales=history(means, days=10), baseline=5, holdout=0.5)
    held_out = []
    for cost in (1, 1.5, 2):
        shop.set_terms(cost=cost)
        held_out.append(
            {item for item, units in quantities(shop.plan(**COLUMNS)).items() if units == 5}
        )
    assert held_out[0] == held_out[1] == held_out[2]
    assert 0 < len(held_out[0]) < len(means)


def test_a_quantity_that_was_changed_by_hand_is_the_plans_result(start):
    shop = start()
    plan = shop.plan(**COLUMNS)
    for _ in range(2):
        shop.observe_table(till(rye=25, tart=12).assign(baked=[25, 30]), arm="baked", **NAMED)
    results = decisions(shop)
    assert list(results["id"]) == list(plan.ids)
    assert results[["arm", "sold_out", "reward"]].to_numpy().tolist() == [
        ["25", True, 50],
        ["30", False, 6],
    ]
    assert len(shop.pulls()) == 62


def test_record_takes_the_quantity_that_was_really_made(start):
    shop = start()
    rye = shop.plan(**COLUMNS).ids[0]
    assert [shop.record(rye, outcome=70, arm=70) for _ in range(2)] == [True, False]
    assert decisions(shop).loc["rye", ["arm", "sold_out"]].tolist() == ["70", True]


def test_a_quantity_in_the_future_stands_even_in_a_holdout(start):
    shop = start(baseline=5, holdout=0.99)
    future = pd.DataFrame({"date": TOMORROW, "item": ["rye", "tart"], "quantity": [77, None]})
    assert quantities(shop.plan(future=future, **COLUMNS)) == {"rye": 77, "tart": 5}


def test_stock_that_keeps_sells_out_when_all_on_hand_goes(start):
    shop = start(TINS)
    shop.plan(items={"rye": {"on_hand": 10, "due_1": 15}, "tart": {"on_hand": 30}}, **COLUMNS)
    shop.observe_table(till(rye=25, tart=12), **NAMED)
    assert decisions(shop)["sold_out"].to_dict() == {"rye": True, "tart": False}


def test_yesterdays_count_of_the_stock_is_not_used_again(start):
    shop, stock = start(TINS), {"rye": {"on_hand": 10}, "tart": {"on_hand": 30}}
    first = shop.plan(items=stock, **COLUMNS)
    assert shop.plan(**COLUMNS).ids == first.ids
    shop.observe_table(till(rye=10, tart=12), **NAMED)
    with pytest.raises(cb.ConflictError, match="today's stock"):
        shop.plan(**COLUMNS)
    assert [shop.set_items(stock), shop.set_items(stock)] == [True, False]
    assert shop.plan(**COLUMNS).table["on_hand"].tolist() == [10, 30]
    later = till(rye=1, tart=1).assign(date=TOMORROW + pd.Timedelta(days=1))
    shop.observe_table(later, **NAMED)
    notes = shop.plan(items={"rye": {"on_hand": 4}}, **COLUMNS).table["note"]
    assert notes.str.contains("no on_hand").tolist() == [False, True]


def test_a_first_export_with_several_products_is_read_as_a_plan_reads_it(tmp_path):
    shop = cb.Experiment.create(tmp_path / "shop.db", "bakery", BREAD, seed=0)
    shop.observe_table(history(days=30))
    assert quantities(shop.plan(**COLUMNS)) == quantities(cb.plan(BREAD, history(days=30)))


def test_rows_chosen_by_day_keep_their_terms_and_give_way_to_new_ones(start):
    shop = start()

    def choose(day, **terms):
        row = {"group": "rye", "time": day, "terms": terms}
        return shop.choose_many(rows=[row], by_day=True)[0]

    cheap, dear = choose("2025-03-02"), choose("2025-03-02", cost=2.8)
    assert dear.value < cheap.value - 5
    assert choose("2025-03-02", cost=2.8) == dear
    assert choose("2025-03-03").value < cheap.value - 5
    assert cheap.id not in set(decisions(shop)["id"])


def test_another_policy_is_told_to_choose(tmp_path):
    model = cb.problems.stocking(range(9), 3, 1)
    shop = cb.Experiment.create(tmp_path / "shop.db", "bakery", model, "ts")
    with pytest.raises(cb.OptionError, match="use choose instead"):
        shop.plan()


def test_the_command(cli, start, tmp_path):
    start()
    done = cli("experiment", "plan", tmp_path / "shop.db", "bakery", "--out", tmp_path / "plan.csv")
    assert done.status == 0
    assert list(pd.read_csv(tmp_path / "plan.csv")["group"]) == ["rye", "tart"]


def test_an_export_that_names_no_columns_still_goes_to_its_products(start):
    shop = start()
    shop.plan(**COLUMNS)
    lines = {"Date": [f"{TOMORROW:%F} {hour}:00" for hour in (10, 11, 12)], "Qty": [3, 4, 5]}
    shop.observe_table(pd.DataFrame(lines).assign(Item=["rye", "tart", "rye"]))
    assert decisions(shop)["outcome"].astype(float).to_dict() == {"rye": 8, "tart": 4}
