from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manual import ROOT
from scipy import stats

import corbandit as cb
from corbandit.tables.pulls import read_pulls

BREAD = cb.problems.stocking(range(13), price=3, cost=1)
OBSERVE = "experiment observe s.db e --file t.csv --column demand=qty --time date --group item"


def days(rows, header="date item demand", **options):
    """Each group's demands or sales. A row starts with its day in May."""
    table = pd.DataFrame(
        [(f"2025-05-{day:02}", *rest) for day, *rest in rows], columns=header.split()
    )
    pulls = read_pulls(BREAD, table, states=True, time="date", group="item", **options)
    units = pd.Series(pulls.pulls.outcomes)
    return units.groupby(pulls.situations.groups.tolist()).agg(list).to_dict(), pulls


def test_the_sums_are_those_of_a_group_by():
    rng = np.random.default_rng(0)
    lines = pd.DataFrame({"day": rng.integers(1, 9, 900), "item": rng.choice(["007", "7"], 900)})
    lines["units"] = rng.integers(-1, 4, 900)
    sums = lines.groupby(["item", "day"])["units"].sum().groupby("item").agg(list)
    assert days(lines.to_numpy())[0] == sums.to_dict()


@pytest.mark.parametrize(
    ("absent", "rye", "bun"),
    [("zero", [3, 0, 0, 4], [5, 0]), ("closed", [3, 4], [5]), ("mixed", [3, 0, 4], [5, 0])],
)
def test_what_an_absent_day_means_from_a_products_first(absent, rye, bun):
    rows = [(1, "rye", 3), (3, "bun", 5), (4, "rye", 4)]
    assert days(rows, absent=absent)[0] == {"rye": rye, "bun": bun}


def test_a_day_has_one_stock_and_one_value_of_each_feature():
    rows = [(1, "rye", 9, 4, 10, "x"), (1, "rye", None, 5, 20, "x"), (2, "bun", 6, 1, 7, "y")]
    features = {"heat": "number", "sky": "category", "weekday": "category"}
    sold, pulls = days(rows, "date item stocked sales heat sky", features=features, absent="zero")
    assert (sold, pulls.pulls.arms.tolist()) == ({"rye": [9, 0], "bun": [1]}, [9, 9, 6])
    contexts = [setting.context for setting in pulls.situations.settings(pulls.features)]
    assert contexts == [(15, "x", "Thu"), (7, "y", "Fri"), (7, "y", "Fri")]


def test_more_returned_than_sold_is_no_demand():
    sold, pulls = days([(1, "rye", 0.5), (1, "rye", 1.5), (2, "rye", -1)])
    assert sold == {"rye": [2, 0]}
    assert "returns outweigh sales" in pulls.notes[1]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([(1, "a", 5, 3), (1, "a", 6, 1)], {}, "row 1: the stock differs"),
        ([(1, "a", 5, 3), (1, "a", 5, 3)], {}, "total of 6 on 2025-05-01 is more than the stock"),
        ([(1, "a", 5, 0.5)], {}, "isn't a whole number"),
        ([(1, "a", 5, 1), (1, "a", 5, 1), (3, "a", 5, 1)], {}, "1 day is absent.*absent='zero'"),
        ([(1, "a", 5, 1)], {"absent": "shut"}, "choose from zero, closed, mixed"),
        ([(1, "a", 5, 1)], {"features": {"rain": "number"}}, "no column 'rain'"),
        ([(1, "a", 5, 1)], {"stock": "stocked"}, "did you mean 'stocked'"),
    ],
)
def test_bad_days(rows, options, message):
    with pytest.raises(cb.CorbanditError, match=message):
        days(rows, "date item stocked sales", **options)


def test_a_mistyped_year_does_not_fill_the_memory():
    dates = ["1825-05-01"] * 99 + ["2025-05-01"]
    table = {"date": dates, "item": range(100), "demand": 1}
    with pytest.raises(cb.CorbanditError, match="mistyped year"):
        cb.problems.from_history(BREAD, table, time="date", group="item", absent="zero")


def test_the_guides_export_is_planned_near_the_true_quantities():
    bread = cb.problems.stocking(price=3, cost=1)
    plan = cb.plan(bread, ROOT / "docs" / "guides" / "till-export.csv").table
    plan = plan.set_index("Item")["quantity"]
    # The export was drawn from Poisson laws, with these means on Saturdays.
    for item, mean in {"Croissant": 44.2, "Rye loaf": 20.4, "Lemon tart": 3.74}.items():
        assert plan[item] == pytest.approx(stats.poisson(mean).ppf(2 / 3), rel=0.25, abs=2)


def test_a_longer_export_adds_only_its_new_days(run, experiment):
    shop = experiment("q.json")
    Path("t.csv").write_text("date,item,qty\n2025-05-05,Rye,15\n")
    assert run(f"{OBSERVE} --json").json()["new"] == 1
    shop.add_arm(20)
    Path("t.csv").write_text("date,item,qty\n2025-05-05,RYE,15\n2025-05-06,RYE,3\n")
    assert run(f"{OBSERVE} --json").json()["new"] == 1
    assert shop.groups == ["Rye"]


def test_one_result_with_all_that_can_be_said_of_it(run, experiment):
    shop = experiment("m.json", features={"heat": "number"})
    about = "--context heat=21.5 --term cost=2 --group tea --time 2025-05-05"
    assert run(f"experiment observe s.db e 6 --outcome sold --count 3 {about}").status == 0
    made = shop.choose(available=[4]).id
    assert run(f"experiment record s.db e {made} --counts sold=1 --counts 'not sold=8'").status == 0
    assert run(f"experiment correct s.db e {made} --counts sold=2").status == 0
    pulls = shop.pulls()
    assert pulls[["arm", "count", "reward"]].to_numpy().tolist() == [["6", 3, 4], ["4", 2, 3]]
    assert (pulls["heat"][0], pulls["group"][0]) == (21.5, "tea")
    for slip in ("--count 1.5", "--count -1", "--context het=1", "--term cots=1", "--counts a=1"):
        assert run(f"experiment observe s.db e 6 --outcome sold {slip}").status == 2
    assert len(shop.pulls()) == 2
