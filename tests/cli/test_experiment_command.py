import csv
import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import corbandit as cb


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Run a subcommand on a new pricing experiment."""
    monkeypatch.chdir(tmp_path)
    cb.problems.pricing([4, 6.5, 9], cost=1).save("prices.json")
    created = cli("experiment", "create", "shop.db", "spring", "prices.json", "-p", "ts", "--json")
    assert created.json() == {"name": "spring", "store": "shop.db", "arms": ["4", "6.5", "9"]}
    return lambda command, *rest: cli("experiment", command, "shop.db", "spring", *rest)


def counted(run):
    arms = run("report", "--json").json()["arms"]
    return {arm["name"]: arm["outcomes"] for arm in arms if arm["outcomes"]}


def test_a_decision_is_recorded_corrected_and_voided(run):
    made = run("choose", "--available", "6.50", "--json").json()
    assert (made["arm"], made["value"], made["probability"]) == ("6.5", 6.5, 1)
    assert run("record", made["id"], "--outcome", "sold").out == f"Recorded {made['id']}.\n"
    assert run("record", made["id"], "--reward", 5.5, "--json").json()["repeats"] == 1
    assert counted(run) == {"6.5": {"sold": 1}}
    assert "correct it" in run("record", made["id"], "--reward", 0).err
    assert run("correct", made["id"], "--reward", 0, "--json").json() == {"changed": True}
    assert counted(run) == {"6.5": {"not sold": 1}}
    assert "Voided" in run("void", made["id"]).out
    assert "Nothing changed" in run("void", made["id"]).out
    assert counted(run) == {}


def test_keys_counts_and_available_arms(run):
    first = run("choose", "--key", "ann", "--json").json()
    both = run("choose", "--key", "bob", "--key", "ann", "--json").json()
    assert both[1] == first | {"new": False} != both[0]
    assert first["id"] in run("choose", "--key", "ann").out
    assert len(run("choose", "--count", 1, "--json").json()) == 1
    many = run("choose", "--count", 60, "--available", "4, 9", "--json").json()
    assert {made["arm"] for made in many} == {"4", "9"}


def test_arms_are_added_and_retired(run):
    assert run("add", 12).out == "Added. On offer: 4, 6.5, 9, 12.\n"
    assert run("retire", "4.0", "--json").json()["active_arms"] == ["6.5", "9", "12"]
    assert "Nothing changed" in run("retire", 4).out
    assert "gift" in run("add", "gift", "--table", '{"rewards": [0, 0, 1, 1, 2]}').out


def test_options_reach_the_experiment(run, cli):
    options = ["--window", "3d", "--silence", "not sold", "--half-life", "2w", "--floor", 0.1]
    assert cli("experiment", "create", "shop.db", "b", "prices.json", *options).status == 0
    report = cli("experiment", "report", "shop.db", "b", "--json").json()
    found = [report[key] for key in ("policy", "window", "silence", "half_life", "floor")]
    assert found == ["auto", 3 * 86_400, "not sold", 14 * 86_400, 0.1]
    listed = cli("experiment", "list", "shop.db", "--json").json()
    assert [each["name"] for each in listed] == ["spring", "b"]
    assert "auto" in cli("experiment", "list", "shop.db").out


def test_a_file_of_results_is_stored_whole_or_not_at_all(run):
    a, b = (made["id"] for made in run("choose", "--count", 2, "--available", 9, "--json").json())
    for bad_row, cause in [
        (f"{b},9,7", "can't give reward 7"),
        (f"{b},4,0", "was for arm '9'"),
        (f"{b},9,", "either a reward or an outcome"),
        (f"{b},9,eight", "isn't a number"),
        (",9,8", "an empty cell names no id"),
    ]:
        Path("sales.csv").write_text(f"id,arm,reward\n{a},9,8\n{bad_row}\n")
        refused = run("record", "--file", "sales.csv")
        assert (refused.status, counted(run)) == (2, {})
        assert refused.err.startswith("error: sales.csv: line 3")
        assert cause in refused.err
    assert run("report", "--json").json()["refused"] == 5
    Path("sales.csv").write_text(f"Decision ID,outcome,reward\n{a},sold,9\n{b},,0\n")
    assert run("record", "--file", "sales.csv").out == "Recorded 2 new, and 0 already known.\n"
    assert run("record", "--file", "sales.csv").out == "Recorded 0 new, and 2 already known.\n"
    assert counted(run) == {"9": {"sold": 1, "not sold": 1}}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (b"arm,reward\n6.5,5.5\n4,0\n", []),
        ("\ufeffLast month\r\n\r\nArm;Reward\r\n6,50;5,50\r\n 4 ;0\r\n\r\n".encode(), []),
        ("arm\toutcome\tdate\n6.5\tSold\t2025-01-31\n4\tnot sold\t\n".encode("utf-16"), []),
        (b"arm,reward,date\n6.5,5.5,Friday\n4,0,Monday\n", ["--column", "time="]),
        (b"arm,outcome,date\n$6.50,Yes,31/1/25\n$4.00,0,1/2/25\n", []),
        (b"arm,outcome,date\n6.5,TRUE,2/1/25\n4,no,1/2/25\n", ["--date-format", "%d/%m/%y"]),
        (
            b"Price,Margin,outcome\n6.5,5.5,happy\n4,0,cross\n",
            ["--column", "arm=price", "--column", "reward=margin"],
        ),
    ],
)
def test_past_data_as_people_save_them(run, content, options):
    Path("past.csv").write_bytes(content)
    finished = run("observe", "--file", "past.csv", *options, "--json")
    assert finished.json()["new"] == 2
    assert "count it twice" in finished.err
    assert counted(run) == {"4": {"not sold": 1}, "6.5": {"sold": 1}}


def test_rows_with_a_blank_key_get_a_notice(run):
    Path("past.csv").write_text("key,arm,reward\na,4,0\n,4,0\nN/A,4,3\n")
    assert "blank in 2 of 3 rows" in run("observe", "--file", "past.csv").err


def test_past_data_with_keys_count_once(run):
    days = pd.to_datetime(["2025-01-30", "2025-01-31"])
    pd.DataFrame({"date": days, "arm": 4, "outcome": "sold"}).to_excel("past.xlsx", index=False)
    for new in (2, 0):
        assert (
            run("observe", "--file", "past.xlsx", "--column", "key=date", "--json").json()["new"]
            == new
        )
    assert run("observe", 9, "--reward", 8, "--key", "x", "--time", "2025-02-01").status == 0
    pulled = [event["pulled"][:10] for event in run("export", "--json").json()[1:]]
    assert pulled == ["2025-01-30", "2025-01-31", "2025-02-01"]


def test_the_report_in_each_form(run):
    assert "No results count yet." in run("report").out
    made = run("choose", "--count", 300, "--json").json()
    rows = [f"{each['id']},{'sold' if each['value'] < 9 else 'not sold'}" for each in made]
    Path("sales.csv").write_text("\n".join(["id,outcome", *rows]))
    run("record", "--file", "sales.csv")
    printed = run("report", "--html", "page.html").out
    assert "Recommended price: 6.5\nVery likely the best." in printed
    for heading in ("95% interval", "Chance best", "Expected loss", "would buy", "Most chosen"):
        assert heading in printed
    assert "Very likely the best." in Path("page.html").read_text()
    assert (
        run("report", "--json").json() == cb.Experiment.open("shop.db", "spring").report().summary()
    )


def test_names_stay_text_in_the_terminal_and_in_csv(cli, tmp_path):
    names = ["[bold]a, b[/bold]", "=1+1", "\x1b[2Jc"]
    cb.Model.from_rewards([[0, 3], [1, 1], [2, 0]], names, names[:2]).save(tmp_path / "m.json")
    where = (tmp_path / "s.db", "[red]x")
    printed = cli("experiment", "create", *where, tmp_path / "m.json", "-p", "ts").out
    for name, reward in zip(names, (3, 1, 0), strict=True):
        printed += cli("experiment", "choose", *where, "--available", name, "--key", name).out
        printed += cli("experiment", "observe", *where, name, "--reward", reward).out
    printed += cli("experiment", "report", *where).out
    assert "\x1b" not in printed
    assert all(printed.count(name) >= 4 for name in (names[0], r"\x1b[2Jc"))
    assert cli("experiment", "export", *where, "--out", tmp_path / "log.csv").status == 0
    for text in (cli("experiment", "export", *where).out, (tmp_path / "log.csv").read_text()):
        arms = {row["arm"] for row in csv.DictReader(io.StringIO(text))}
        assert arms == {"", names[0], "'=1+1", names[2]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["create", "prices.json"], "spring"),
        (["choose", "--key", "a", "--count", 2], "not both"),
        (["choose", "--count", -1], "count should be"),
        (["choose", "--available", 5], "unknown arm '5'"),
        (["choose", "--available", ""], "unknown arm ''"),
        (["record"], "give the ID"),
        (["record", "d2-00000000"], "either --outcome or --reward"),
        (["record", "d2-00000000", "--reward", 0], "unknown id"),
        (["record", "--file", "past.csv", "--reward", 0], "not both"),
        (["record", "--file", "past.csv"], "no column 'id'; the columns are 'arm', 'bought'"),
        (["record", "--file", "missing.csv"], "missing.csv: no such file"),
        (["observe", "--file", "past.csv"], "--column outcome=NAME"),
        (["observe", "--file", "past.csv", "--column", "sold"], "write FIELD=COLUMN"),
        (["observe", "--file", "past.csv", "--column", "id=sold"], "unknown field 'id'"),
        (["observe", 4, "--reward", 4], "not sold (reward 0), sold (reward 3)"),
        (["observe", 5, "--reward", 0], "unknown arm"),
        (["correct", "d2-00000000"], "either --outcome or --reward"),
        (["add", "gift", "--table", "{rewards}"], "--table isn't JSON"),
        (["add", "gift", "--table", "[1, 2]"], "in braces"),
        (["report", "--html", "shop.db"], "would be lost"),
        (["report", "--html", "shop.db-wal"], "would be lost"),
        (["report", "--html", "nowhere/page.html"], "can't be written"),
        (["export", "--out", "other.db"], "would be lost"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_lost(run, cli, arguments, message):
    Path("past.csv").write_text("arm,bought\n4,yes\n")
    cli("experiment", "create", "other.db", "autumn", "prices.json", "-p", "ts")
    run("observe", 4, "--outcome", "sold")
    refused = run(*arguments)
    assert (refused.status, refused.out) == (2, "")
    assert message in refused.err
    assert counted(run) == {"4": {"sold": 1}}
    was_a_result = arguments[0] in ("record", "observe", "correct") and "FIELD=" not in message
    assert run("report", "--json").json()["refused"] == was_a_result
    assert "autumn" in cli("experiment", "list", "other.db").out


def test_a_mistyped_path_or_name_creates_nothing(run, cli):
    assert "no such store" in cli("experiment", "list", "shap.db").err
    assert "no such store" in cli("experiment", "choose", "shap.db", "spring").err
    assert "did you mean 'spring'" in cli("experiment", "choose", "shop.db", "sprung").err
    assert cli("experiment", "create", "shap.db", "a", "prices.json", "--window", "3").status == 2
    assert not list(Path().glob("shap*"))


def test_help_imports_nothing_heavy():
    script = (
        "import sys, corbandit.cli.app;"
        "print({'numba', 'pandas', 'sqlalchemy', 'matplotlib', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    "command",
    [
        ["model", "pricing", "--prices", "4,6", "--out"],
        ["simulate", "lock-in", "--csv"],
        ["identify", "lock-in", "--csv"],
        ["study", "lock-in", "--csv"],
    ],
)
def test_no_other_command_overwrites_a_store(run, cli, command):
    assert "would be lost" in cli(*command, "shop.db").err
    assert "spring" in cli("experiment", "list", "shop.db").out
