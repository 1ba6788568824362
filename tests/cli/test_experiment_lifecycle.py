"""Plans for a day, new terms, the ending, forgetting and deleting, from the shell."""

import io
from pathlib import Path

import pandas as pd
import pytest

import corbandit as cb

CHAIN = ("shop.db", "chain")


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cb.problems.stocking(range(41), price=5, cost=2).save("bread.json")
    features = ("--feature", "weekday=category", "--feature", "rain=number")
    baselines = ("--baseline", "rye=10", "--baseline", "@white=30", "--max-step", 2)
    cli("experiment", "create", *CHAIN, "bread.json", *features, *baselines, "--json").json()
    return lambda command, *arguments: cli("experiment", command, *CHAIN, *arguments)


def test_a_file_gets_one_plan_however_often_it_is_sent(run):
    Path("tomorrow.csv").write_text("date;group;rain\n2025-03-01;rye;0,5\n2025-03-01;@white;\n")
    assert run("choose", "--file", "tomorrow.csv", "--out", "plan.csv").status == 0
    plan = pd.read_csv("plan.csv")
    assert plan.group.tolist() == ["rye", "'@white"]
    assert plan.arm.tolist() == pytest.approx([10, 30], abs=2)
    for again in (("--file", "tomorrow.csv"), ("--all-groups", "--time", "2025-03-01")):
        assert [made["id"] for made in run("choose", *again, "--json").json()] == plan.id.tolist()
    plan.assign(outcome=3).to_csv("sold.csv", index=False)
    assert run("record", "--file", "sold.csv", "--json").json()["new"] == 2
    pulls = cb.Experiment.open(*CHAIN).pulls()
    assert (pulls.weekday.tolist(), pulls.rain[0]) == (["Sat", "Sat"], 0.5)


def test_a_void_plan_is_made_again(run):
    Path("tomorrow.csv").write_text("date,group,rain\n2025-03-01,rye,0\n2025-03-01,@white,0\n")
    rye, white = run("choose", "--file", "tomorrow.csv", "--json").json()
    run("void", rye["id"])
    again, same = run("choose", "--file", "tomorrow.csv", "--json").json()
    assert (again["new"], again["void"], same["id"]) == (True, False, white["id"])


def test_one_decision_takes_a_context_and_terms(run):
    asked = ("--group", "rye", "--time", "2025-03-01", "--context", "rain=2", "--term", "cost=1")
    made = run("choose", *asked, "--available", 10, "--json").json()
    assert run("set-terms", "--cost", 3, "--json").json()["terms"]["cost"] == 3
    run("record", made["id"], "--outcome", 10)
    pull = cb.Experiment.open(*CHAIN).pulls().iloc[0]
    assert (pull.weekday, pull.rain, pull.reward) == ("Sat", 2, 40)


def test_concluding_forgetting_and_deleting(run, cli, monkeypatch):
    run("conclude", 25)
    assert run("choose", "--key", "ann", "--group", "rye", "--json").json()["arm"] == "25"
    assert "Decided before" in run("choose", "--key", "ann").err
    assert run("reopen", "--json").json() == {"changed": True}
    assert (run("forget", "ann").status, "ann" in run("export").out) == (0, False)
    for typed, status in (("", 2), ("other\n", 2), ("chain\n", 0)):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        assert run("delete").status == status
    assert cli("experiment", "list", "shop.db", "--json").json() == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("choose", "--context", "rian=2"), "did you mean 'rain'"),
        (("choose", "--context", "rain"), "NAME=VALUE"),
        (("choose", "--term", "value=2"), "unknown term"),
        (("choose", "--all-groups"), "needs the day"),
        (("choose", "--count", 2, "--all-groups"), "not both"),
        (("set-terms",), "at least one"),
        (("conclude", 99), "unknown arm"),
        (("forget", "nobody"), "no pull has that key"),
        (("delete", "--confirm", "Chain"), "name again"),
    ],
)
def test_bad_input_changes_nothing(run, arguments, message):
    finished = run(*arguments)
    assert (finished.status, message in finished.err) == (2, True), finished.err
    assert len(list(cb.Experiment.open(*CHAIN).events())) == 1


def test_every_group_is_planned_whatever_it_is_called(run):
    groups = ["Bun", "bun", "null", "Total"]
    with cb.Experiment.open(*CHAIN) as chain:
        chain.record_many([{"arm": 9, "outcome": 3, "group": group} for group in groups])
    plan = run("choose", "--all-groups", "--time", "2025-03-01", "--json").json()
    assert [made["group"] for made in plan][: len(groups)] == groups
    assert all(made["key"] for made in plan)


def test_a_group_and_a_date_mean_the_same_in_every_subcommand(run):
    run("observe", 9, "--outcome", 3, "--group", "Bun", "--time", "2025-03-01")
    run("observe", 9, "--outcome", 4, "--group", "BUN", "--time", "2025-03-02")
    run("choose", "--group", "bun", "--time", "2025-03-03")
    Path("tomorrow.csv").write_text("date,group,rain\n2025-03-04,bun,0\n")
    run("choose", "--file", "tomorrow.csv")
    pulls = cb.Experiment.open(*CHAIN).pulls()
    assert pulls.group.tolist() == ["Bun"] * 4
    assert pulls.weekday.tolist() == ["Sat", "Sun", "Mon", "Tue"]


def test_a_group_with_an_equals_sign_can_have_a_baseline(run, cli):
    cli("experiment", "create", "shop.db", "offers", "bread.json", "--baseline", "3=2 buns=12")
    offers = cb.Experiment.open("shop.db", "offers")
    offers.observe(9, outcome=3, group="3=2 buns")
    assert offers.report().groups[0].baseline == "12"


def test_items_are_stored_and_changed_from_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("items.csv").write_text("item,cost,prices,baseline\ncoat,60,80 100,80\n")
    options = ("--items", "items.csv", "--holdout", 0.5, "--timezone", "Europe/Paris")
    assert "1 item" in cli("experiment", "create", *CHAIN, "pricing:prices=4,6", *options).out
    asking = ("--group", "coat", "--customer", "ann", "--count", 20, "--json")
    made = cli("experiment", "choose", *CHAIN, *asking).json()
    assert len({each["holdout"] for each in made}) == 1

    Path("items.csv").write_text("item;cost\ncoat;90,5\nhat;dear\n")
    assert "line 3" in cli("experiment", "set-items", *CHAIN, "items.csv").err
    Path("items.csv").write_text("item;cost\ncoat;90,5\n")
    assert cli("experiment", "set-items", *CHAIN, "items.csv", "--json").json()["changed"]
    assert cli("experiment", "add-features", *CHAIN, "rain=number").status == 0
    asking = ("--group", "coat", "--context", "rain=2", "--json")
    assert cli("experiment", "choose", *CHAIN, *asking).json()["arm"] == "100"


def test_a_sell_out_needs_no_known_stock(run):
    assert run("observe", "--outcome", 55, "--sold-out", "--group", "rye").status == 0
    assert cb.Experiment.open(*CHAIN).pulls().sold_out.tolist() == [True]


def test_shelf_prices_come_from_a_file_of_prices_and_units(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (f"2025-03-{day:02},tea,{2 + day % 2},{90 - day % 2 * 40}" for day in range(1, 21))
    Path("sales.csv").write_text("\n".join(["date,item,price,units", *lines]))
    assert cli("experiment", "create", *CHAIN, "shelf_pricing:cost=1,ending=0.09").status == 0
    sent = ("--file", "sales.csv", "--time", "date", "--group", "item", "--json")
    assert [cli("experiment", "observe", *CHAIN, *sent).json()["new"] for _ in "12"] == [20, 0]
    asked = ("--all-groups", "--time", "2025-03-21", "--json")
    [made] = cli("experiment", "choose", *CHAIN, *asked).json()
    assert made["arm"].endswith("9")
    assert cli("experiment", "record", *CHAIN, made["id"], "--outcome", 61).status == 0
    assert "tea" in cli("experiment", "report", *CHAIN).out


def test_every_group_means_those_within_their_dates(run):
    dates = {"stollen": {"last": "2025-02-28"}, "rye": {"last": "2025-03-01"}}
    cb.Experiment.open(*CHAIN).set_items(dates | {"easter bun": {"first": "2025-04-01"}})
    plan = run("choose", "--all-groups", "--time", "2025-03-01", "--json").json()
    assert [made["group"] for made in plan] == ["rye"]
