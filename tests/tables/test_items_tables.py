"""Tables of items, and the tables that a plan is written to."""

import math

import pandas as pd
import pytest

import corbandit as cb
from corbandit.tables.items import read_items
from corbandit.tables.reading import read_table
from corbandit.tables.writing import write_table

BREAD = cb.problems.stocking(price=3, cost=1)
PRICES = cb.problems.pricing([4, 6, 8], cost=1)
GROUP = ["shop", "item"]


@pytest.fixture
def read(tmp_path):
    def saved(text, model=BREAD, group=None, **options):
        (tmp_path / "items.csv").write_text(text, encoding="utf-8")
        return read_items(tmp_path / "items.csv", model, group, **options)

    return saved


def test_every_kind_of_source(read):
    rye = {"cost": 1.5, "shelf_life": math.inf, "due_2": 6, "first": "2025-03-13"}
    rows = [{"shop": "north", "item": "rye", **rye}, {"shop": "north", "item": 7, "like": "rye"}]
    text = (
        "Item;Shop;Cost;Shelf life;Due 1;Due 2;First;Like;Remark\n"
        "rye;north;1,50 €;inf;;6;13.03.2025;;good\n7;north;;;;;;Rye;\n"
    )
    by_group = {("north", "rye"): rye, "north | 7": {"like": "north | rye"}}
    for items in (
        read(text, group=GROUP, known_groups=["north | rye"]),
        *(read_items(of, BREAD, GROUP) for of in (rows, pd.DataFrame(rows), by_group)),
        read_items(rows, BREAD),
    ):
        assert items.stored() == {
            "north | rye": {
                "first": "2025-03-13",
                "due": [0, 6],
                "terms": {"cost": 1.5, "shelf_life": "inf"},
            },
            "north | 7": {"like": "north | rye"},
        }


@pytest.mark.parametrize(
    "cell",
    [
        "4,6,8.5",
        "4, 6, 8.5",
        "4 6 8.50",
        "4; 6; 8,50",
        "$4 | $6 | $8.50",
        "[8.5, 6, 4]",
        [4, 6, 8.5],
    ],
)
def test_a_list_of_prices_in_a_cell(cell):
    assert read_items([{"item": "tea", "prices": cell}], PRICES)["tea"].prices == (4, 6, 8.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,cost\ntea,1\nTea,2\n", "line 3: 'tea' is also in .*line 2"),
        ("item,cost\ntea,1\njam,cheap\n", "line 3, column 'cost': 'cheap' isn't a number"),
        ("item,cost\ntea,-1\n", "line 2: cost"),
        ("item,baseline\ntea,5\n", "line 2: the baseline, 5, isn't on its list"),
        ("item,prices\ntea,4 or 5\n", "line 2, column 'prices'.*isn't a list"),
        ("item,cost\n,1\n", "line 2: the group is missing"),
        ("item,cots\ntea,1\n", "did you mean 'cost'"),
        ("item,Unit cost\ntea,1\n", "did you mean 'cost'"),
        ("item,cost,Cost\ntea,1,2\n", "rename all but one"),
        ("cost\n1\n", "no column names the items"),
    ],
)
def test_bad_items(read, text, message):
    with pytest.raises(cb.CorbanditError, match=f"(?i)items.csv: .*{message}"):
        read(text, PRICES)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_what_is_written_reads_back_and_text_stays_text(tmp_path, suffix):
    names = ["=1+1", "007", "{=A1}", "http://a.b", "Crème, brûlée"]
    plan = pd.DataFrame(
        {"item": names, "date": pd.Timestamp("2025-05-05"), "n": [1, 2.5, None, 0, 7]}
    )
    write_table(plan, tmp_path / f"plan{suffix}")
    table = read_table(tmp_path / f"plan{suffix}")
    assert list(table.column("item").categories()) == names
    assert table.column("date").verbatim()[0].startswith("2025-05-05")
    assert table.column("n").numbers() == pytest.approx(plan["n"], nan_ok=True)
    if suffix == ".csv":
        assert "\n'=1+1,2025-05-05,1\n" in (tmp_path / "plan.csv").read_text(encoding="utf-8")
    with pytest.raises(cb.CorbanditError, match=r"should end in \.csv"):
        write_table(plan, tmp_path / "plan.doc")
