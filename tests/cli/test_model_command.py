from pathlib import Path

import pytest

import corbandit as cb

FIT = "fit survey.csv --arm phone --state income --reward bought"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("survey.csv").write_text("phone,income,bought\nA,low,yes\nB,low,no\nB,high,yes\nA,,no\n")
    Path("days.csv").write_text("made,sales\n3,3\n3,2\n3,1\n")
    Path("launch.csv").write_text("income,A,B,mix\nlow,45%,10%,0.5\nhigh,5%,60%,0.5\n")
    Path("prices.csv").write_text("item;price\ntea;1,5\ncake;2\nbun;2,5\n")


@pytest.mark.parametrize(
    "prices",
    ["1.5,2,2.5", "1.5, 2, 2.5", "1,5;2;2,5", "$1.50 $2 $2.50", "1.5:2.5:0.5", "prices.csv"],
)
def test_lists_of_prices(cli, prices):
    made = cli("model", "pricing", "--prices", prices, "--out", "m.json", "--json").json()
    assert made["arms"] == list(cb.Model.load("m.json").arms) == ["1.5", "2", "2.5"]


@pytest.mark.parametrize(
    ("command", "shown", "best"),
    [
        (FIT, "Skipped 1 with no income: line 5", "A"),
        ("table launch.csv --probabilities", "arms: 2, states: 2", "B"),
        (
            "stocking --quantities 1:5 --price 9 --cost 1 --history days.csv --stocked made",
            "beyond anything tried (3)",
            "3",
        ),
        ("bidding --bids 2,4 --value 9 --history days.csv --rival sales", "Used 3 rows", "4"),
    ],
)
def test_one_command_gives_a_scenario(cli, command, shown, best):
    assert shown in cli("model", *command.split(), "--out", "m.json").out
    assert cb.Scenario.load("m.json").best_arms == (best,)
    assert cli("model", *command.split(), "--out", "m.json", "--json").json()["out"] == "m.json"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("pricing --prices 2,2.0", "duplicate price"),
        ("pricing --prices 2,-1", "greater than or equal to 0"),
        ("pricing --prices 4,99,5,49", "could be inside the numbers"),
        ("pricing --prices 1,000", "could be inside the numbers"),
        (
            "stocking --quantities 1:5 --price 9 --cost 1 --history days.csv --sales=",
            "--demand COLUMN",
        ),
        ("pricing --prices 5:1", "must rise"),
        ("pricing --prices cheap", "takes numbers"),
        ("pricing --prices 2 --sold x", "--history"),
        (FIT.replace("bought", "stars"), "the columns are 'phone', 'income', 'bought'"),
        ("fit survey.csv --state income", "one layout"),
        ("fit survey.csv --arm bought --state income --reward phone", "line 2, column 'phone'"),
    ],
)
def test_bad_input_leaves_the_output_alone(cli, command, message):
    Path("m.json").write_text("as it was")
    before = sorted(Path().iterdir())
    ended = cli("model", *command.split(), "--out", "m.json")
    assert (ended.status, ended.out) == (2, "")
    assert message in ended.err
    assert (Path("m.json").read_text(), sorted(Path().iterdir())) == ("as it was", before)


@pytest.mark.parametrize(
    ("command", "note"),
    [
        ("stocking --quantities 1:5 --price 1 --cost 9", "no arm beats 1 in any state"),
        ("stocking --quantities 1:5 --price 9 --cost 1 --salvage 2", "no arm beats 5 in any state"),
        ("table unnamed.csv", "first column's numbers were taken as the states' names"),
    ],
)
def test_a_likely_slip_gets_a_note(cli, command, note):
    Path("unnamed.csv").write_text("A,B,C\n1,2,3\n4,6,5\n")
    assert note in cli("model", *command.split(), "--out", "m.json").out


def test_the_data_is_never_overwritten(cli):
    assert "overwrite" in cli("model", *FIT.split(), "--out", "survey.csv").err


def priced(cli, prices, *options):
    return cli("model", "pricing", "--prices", prices, *options, "--out", "m.json", "--json")


@pytest.mark.parametrize(
    ("prices", "arms"),
    [
        ("950; 1 200; 2 500", "950 1200 2500"),
        ("950 1\u00a0200", "950 1200"),
        ("1.200;1.500,50", "1200 1500.5"),
        ("$950.50; $1,200", "950.5 1200"),
        ("$2,$4, $6", "2 4 6"),
        ("4,99 5,99", "4.99 5.99"),
        ("1.125,1.250", "1.125 1.25"),
        ("1.125", "1.125"),
        ("[10, 200, 30]", "10 200 30"),
        ("50,100,200", "50 100 200"),
        ("1:3, 7", "1 2 3 7"),
    ],
)
def test_marks_inside_numbers(cli, prices, arms):
    assert priced(cli, prices).json()["arms"] == arms.split()


@pytest.mark.parametrize(
    "prices",
    [
        "$950, $1,200, $2,500",
        "$950,$1,200,$2,500",
        "950, 1,200, 2,500",
        "950,1,200,2,500",
        "950 1 200 2 500",
        "950, 1 200",
        "9,99, 14,50",
    ],
)
def test_a_separator_that_may_be_inside_a_number_is_refused(cli, prices):
    assert "put semicolons between" in priced(cli, prices).err


@pytest.mark.parametrize("prices", ["950;1.200", "950; 1,200", "thousands.csv"])
def test_the_decimal_option_settles_a_list(cli, prices):
    Path("thousands.csv").write_text("item;price\ntea;950\ncake;1.200\n")
    assert "--decimal" in priced(cli, prices).err
    mark = "." if "," in prices else ","
    assert priced(cli, prices, "--decimal", mark).json()["arms"] == ["950", "1200"]


def test_the_delimiter_option_reaches_a_price_file(cli):
    Path("odd.csv").write_text("item~price\ntea~2\ncake~3\n")
    assert priced(cli, "odd.csv", "--delimiter", "~").json()["arms"] == ["2", "3"]


@pytest.mark.parametrize("title", ["Launch plan,,Q3 2025", ",,Q3 2025"])
@pytest.mark.parametrize("header", ["income,10,20", ",Basic,Pro"])
def test_a_title_is_never_a_tables_header(cli, title, header):
    Path("titled.csv").write_text(f"{title}\n{header}\nlow,1,2\nhigh,3,1\n")
    assert "if that row is a title" in cli("model", "table", "titled.csv", "--out", "m.json").err
