"""However a shop's sales were saved, they are read as the same days."""

import gzip
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import corbandit as cb
from corbandit.tables.pulls import read_future, read_pulls

BREAD = cb.problems.stocking(price=3, cost=1)
TILL = "date,item,qty\n2025-05-05,rye,2\n2025-05-05,bun,1\n2025-05-05,rye,1\n2025-05-07,bun,2\n"
SOLD = {"rye": {5: 3, 7: 0}, "bun": {5: 1, 7: 2}}


def frame(text):
    return pd.read_csv(io.StringIO(text))


def read(source, model=BREAD, **options):
    return read_pulls(model, source, find=("time", "product"), ask=False, **options)


def sold(source, **options):
    """Each group's units, by the day of the month."""
    rows, found = read(source, **options), {}
    days = pd.DatetimeIndex(rows.instants).day
    for group, day, units in zip(
        rows.situations.groups.tolist(), days, rows.pulls.outcomes, strict=True
    ):
        found.setdefault(group, {})[day] = units
    return found


@pytest.fixture
def saved(tmp_path):
    def save(text, name="till.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def test_every_kind_of_source(saved, tmp_path):
    lines = frame(TILL)
    dated = lines.assign(date=pd.to_datetime(lines["date"]), item=lines["item"].astype("category"))
    (tmp_path / "till.csv.gz").write_bytes(gzip.compress(TILL.encode()))
    dated.to_parquet(tmp_path / "till.parquet")
    dated.to_parquet(tmp_path / "parts.parquet", partition_cols=["item"])
    dated.to_excel(tmp_path / "till.xlsx", index=False)
    files = [
        tmp_path / name for name in ("till.csv.gz", "till.parquet", "parts.parquet", "till.xlsx")
    ]
    frames = [lines, dated, dated.set_index("date"), pl.read_csv(saved(TILL), try_parse_dates=True)]
    arrow = pd.read_parquet(tmp_path / "till.parquet", dtype_backend="pyarrow")
    for source in (*files, *frames, arrow, lines.to_dict("list"), lines.to_dict("records")):
        assert sold(source) == SOLD


@pytest.mark.parametrize("name", ["till.parquet", "till.csv.gz"])
def test_a_file_that_was_cut_short(tmp_path, name):
    path, lines = tmp_path / name, frame(TILL)
    lines.to_parquet(path) if name.endswith("parquet") else lines.to_csv(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(cb.CorbanditError, match=rf"{name}: .* again"):
        read(path)


@pytest.mark.parametrize(
    "text",
    [
        "date,item\n" + "2025-05-05,rye\n" * 3 + "2025-05-05,bun\n" + "2025-05-07,bun\n" * 2,
        "item,2025-05-05,2025-05-07\nrye,3,0\nbun,1,2\n",
        "Sales\nProduct;5 May 2025;7 May 2025;Total\nrye;3;;3\nbun;1;2;3\nTotal;4;2;6\n",
        TILL.replace("2025-05-07", "date,item,qty\n2025-05-07"),
        TILL.replace("2025-05-07", "2025-05-05,Day total,5\n2025-05-07")
        + "2025-05-07,Day total,2\n",
    ],
    ids=["a line a unit", "a column a date", "a pivot table", "end to end", "subtotals"],
)
def test_other_layouts(saved, text):
    assert sold(saved(text)) == SOLD


def test_lines_are_not_counted_as_units_beside_a_column_that_may_hold_them():
    lines = frame(TILL.replace("qty", "Menge"))
    with pytest.raises(cb.CorbanditError, match="it may be 'Menge'; name it with demand="):
        read(lines)
    with pytest.raises(cb.CorbanditError, match="it may be 'Order qty'"):
        read(lines.rename(columns={"Menge": "Order qty"}))
    assert sold(lines, demand="Menge") == SOLD
    assert sold(lines, demand="")["rye"][5] == 2
    assert sold(lines.rename(columns={"Menge": "Unit price"}))["rye"][5] == 2


def test_takings_are_not_taken_for_units():
    lines = frame(TILL).assign(sales=9.5)
    with pytest.raises(cb.CorbanditError, match="either 'sales' or 'qty'"):
        read(lines)
    assert sold(lines, outcome="qty") == SOLD


def test_subtotals_are_left_out_at_any_size(saved, monkeypatch):
    monkeypatch.setattr("corbandit.tables.delimited._BLOCK", 1000)
    days = (
        f"2025-05-{day:02},roll,2\n" * 500 + f"2025-05-{day:02},Total,1000\n" for day in (1, 2, 3)
    )
    text = "date,item,qty\n" + "".join(days)
    assert sold(saved(text), group="") == {None: {1: 1000, 2: 1000, 3: 1000}}
    with pytest.raises(cb.CorbanditError, match="line 502 is called a total"):
        read(saved(text.replace("1000", "990")), group="")


@pytest.mark.parametrize(
    ("header", "marks"),
    [
        ("Void?", ["false", "true", "false"]),
        ("is_voided", [0, 1, 0]),
        ("Cancelled", [None, "x", None]),
        ("Order status", ["Completed", "Cancelled", "Paid"]),
        ("Void reason", [None, "Wrong table", None]),
        ("Type", ["Item", "VOID", "Extra"]),
    ],
)
def test_voided_lines_are_no_sales(header, marks):
    rows = read({"date": "2025-05-05", "item": "bun", "qty": [2, 4, 3], header: marks})
    assert rows.pulls.outcomes.tolist() == [5]
    assert f"column {header!r} marks 1 row as void; left out" in rows.notes


def test_a_void_that_reverses_a_line_is_netted():
    lines = {"date": "2025-05-05", "qty": [2, 4, -4], "status": ["Sale", "Sale", "Void"]}
    assert read(lines).pulls.outcomes.tolist() == [2]
    assert read(lines | {"status": ["Sale", "Void", "Void"]}).pulls.outcomes.tolist() == [2]
    assert read(lines | {"status": ["Sale", "Sale", "Refund"]}).pulls.outcomes.tolist() == [2]


@pytest.mark.parametrize("word", ["Held", "Refunded", "Not paid"])
def test_an_unclear_status_is_a_question(word):
    lines = {"date": "2025-05-05", "qty": [2, 4], "Status": ["Paid", word]}
    with pytest.raises(cb.CorbanditError, match=f"row 2, column 'Status'.*void='Status={word}'"):
        read(lines)
    assert read(lines, void=f"Status={word}").pulls.outcomes.tolist() == [2]
    assert read(lines, void="").pulls.outcomes.tolist() == [6]


@pytest.mark.parametrize("group", [["shop", "item"], ["item", "shop"], None])
def test_a_shop_with_no_lines_was_closed_and_a_product_with_none_sold_nothing(group):
    lines = pd.concat([frame(TILL).assign(shop="north"), frame(TILL)[3:].assign(shop="south")])
    lines.loc[9] = "2025-05-06", "rye", 8, "south"
    found = {frozenset(name.split(" | ")): of for name, of in sold(lines, group=group).items()}
    assert found == {
        frozenset({"north", "rye"}): SOLD["rye"],
        frozenset({"north", "bun"}): SOLD["bun"],
        frozenset({"south", "rye"}): {6: 8, 7: 0},
        frozenset({"south", "bun"}): {7: 2},
    }


@pytest.mark.parametrize("step", ["7D", "MS", "ME"])
def test_weeks_and_months_are_filled_in_by_their_own_step(step):
    dates = pd.date_range("2025-01-01", periods=5, freq=step)
    rows = read({"date": dates.delete(2), "demand": 4}, absent="zero")
    assert (rows.pulls.outcomes.tolist(), list(rows.instants)) == ([4, 4, 0, 4, 4], list(dates))


def test_a_blank_is_unknown_and_no_zero():
    lines = frame(TILL + "2025-05-07,rye,\n")
    assert sold(lines)["rye"] == {5: 3}


def test_a_mistyped_year_is_not_the_present():
    dates = [f"2025-05-{day}" for day in range(10, 30)]
    with pytest.raises(cb.CorbanditError, match="row 21: 2052-05-30 is far from every other"):
        read({"date": [*dates, "2052-05-30"], "demand": 1})


def test_files_that_overlap_count_each_line_once(saved):
    head, *lines = TILL.splitlines(keepends=True)
    noon, evening = saved(head + lines[0], "noon.csv"), saved(head + "".join(lines[:3]), "eve.csv")
    assert sold([noon, saved(TILL), evening]) == SOLD
    with pytest.raises(cb.CorbanditError, match=r"noon.csv: line 2 and .*b.csv: line 2 give diff"):
        read([noon, saved(head + lines[2], "b.csv")])
    halves = [{"date": [f"2025-05-05 {hour}:00"], "qty": 2} for hour in (9, 15, 9)]
    assert read(halves).pulls.outcomes.tolist() == [4]
    both, total = pd.concat(map(pd.DataFrame, halves[:2])), {"date": ["2025-05-05"], "qty": 4}
    assert read([total, both]).pulls.outcomes.tolist() == [4]


@pytest.mark.parametrize(
    ("columns", "options", "sold_out"),
    [
        ({"demand": [300, 5]}, {}, [0, 0]),
        ({"demand": [300, 5], "stocked": [80, 5]}, {"state": "demand", "arm": "stocked"}, [0, 0]),
        ({"sales": [300, 5]}, {}, [0, 0]),
        ({"sales": [300, 5], "stocked": [300, 9]}, {}, [1, 0]),
        ({"n": [300, 5], "stocked": [300, 9]}, {"state": "n", "arm": "stocked"}, [1, 0]),
        ({"sales": [300, 5], "gone": ["no", "yes"]}, {"sold_out": "gone"}, [0, 1]),
        ({"sales": [300, 5], "had": [0, 1]}, {"in_stock": "had"}, [1, 0]),
        ({"sales": [300, 5], "stocked": [300, 5], "sold out": [False, None]}, {}, [0, 1]),
    ],
)
@pytest.mark.parametrize("dates", [{}, {"date": ["2025-05-05", "2025-05-06"]}])
def test_sales_or_demand(columns, options, sold_out, dates):
    pulls = read(columns | dates, cb.problems.stocking(range(81), 3, 1), **options).pulls
    assert (pulls.outcomes.tolist(), pulls.sold_out.tolist()) == ([300, 5], sold_out)


def test_goods_by_weight_come_in_fractions():
    lines = {"date": "2025-05-05", "qty": [0.35, 1.1]}
    assert read(lines).pulls.outcomes.tolist() == [1.45]
    with pytest.raises(cb.CorbanditError, match="no list of quantities"):
        read(lines, cb.problems.stocking(range(9), 3, 1))


def test_groups_go_back_into_the_historys_own_columns():
    history = pd.DataFrame({"shop": [7, 12, 7], "item": ["a | b", "007", None], "demand": 1})
    rows = read(history)
    cells = pd.DataFrame(rows.group_cells(rows.situations.groups.tolist()))
    assert len(cells.merge(history)) == 3


def test_rows_to_plan():
    table = {"Date": ["5 May 2025", None], "item": [7.0, "BUN"], "cost": ["$2", None]}
    table["quantity"] = [None, 12]
    features = {"weekday": "category"}
    rows = read_future(BREAD, table, features=features, group="item", known_groups=["bun"])
    assert rows.situations.groups.tolist() == ["7", "bun"]
    assert rows.situations.context["weekday"].tolist() == ["Mon", None]
    found = [rows.situations.days, rows.pulls.arms, rows.pulls.terms["cost"]]
    np.testing.assert_array_equal(found, [[20213, np.nan], [np.nan, 12], [2, np.nan]])


@pytest.mark.parametrize("time", ["2025-05-06T03:30:00Z", 1746502200, "2025-05-05 23:30"])
def test_a_till_that_writes_utc_goes_by_the_shops_zone(time):
    assert sold({"date": [time], "qty": 2}, timezone="America/New_York") == {None: {5: 2}}
