import csv
import runpy
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import corbandit as cb

GROUPS = ("=1+1", "$x$ \x1b[31m")
OPTIONS = ("--state", "units", "--time", "day", "--group", "item", "--feature", "weekday=category")


@pytest.fixture(autouse=True)
def _a_shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cb.problems.stocking(range(21), price=5, cost=2).save("shop.json")
    days = [f"2025-03-{day:02},{item},{day % 7 + 3}" for day in range(1, 29) for item in GROUPS]
    Path("sales.csv").write_text("\n".join(["day,item,units", *days]))


def test_the_command_prints_plots_and_writes_the_choices(cli):
    ended = cli("backtest", "shop.json", "sales.csv", *OPTIONS, "--plot", "a.png", "--csv", "a.csv")
    assert ended.status == 0, ended.err
    for words in ("28 days scored in 2 groups", "Profit a day", "Sold out", "than spreadsheet"):
        assert words in ended.out
    assert "\x1b" not in ended.out
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert (len(rows), rows[0]["group"], rows[0]["time"][:10]) == (3 * 28, "'=1+1", "2025-03-15")


def test_json_is_the_summary(cli):
    columns = {"time": "day", "group": "item", "features": {"weekday": "category"}}
    summary = cb.backtest("shop.json", "sales.csv", state="units", **columns).summary()
    assert cli("backtest", "shop.json", "sales.csv", *OPTIONS, "--json").json() == summary
    assert list(summary["scores"]) == ["auto", "spreadsheet", "best-fixed-arm"]
    assert len(summary["groups"]) == 2


def test_the_plot_ends_at_each_total_gain_and_progress_at_the_last_row():
    calls, axes = [], Figure().subplots()
    columns = {"state": "units", "group": "item", "progress": lambda *call: calls.append(call)}
    result = cb.backtest("shop.json", "sales.csv", **columns)
    assert result.plot(ax=axes) is axes.figure
    ends = {line.get_label(): line.get_ydata()[-1] for line in axes.get_lines()}
    totals = {name: score.total for name, score in result.scores.items()}
    for name in ("auto", "spreadsheet"):
        assert ends[name] == pytest.approx(totals[name] - totals["best-fixed-arm"])
    assert (calls[0], calls[-1]) == ((2, 112), (112, 112))  # the spreadsheet's rows count too


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shop.json"], "give a model and then its history"),
        (["shop.json", "sales.csv", "--state", "unit"], "no column 'unit'"),
        (["shop.json", "nowhere.csv", *OPTIONS], "no such file"),
        (["shop.json", "sales.csv", *OPTIONS, "--feature", "rain"], "NAME=category"),
        (["shop.json", "sales.csv", *OPTIONS, "--csv", "sales.csv"], "would be overwritten"),
        (["shop.json", "sales.csv", *OPTIONS, "--warm-up", "28"], "lower --warm-up"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    ended = cli("backtest", *arguments)
    assert (ended.status, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert message in ended.err


def test_the_benchmark_takes_any_folder(monkeypatch, capsys):
    problem = '{"kind": "stocking", "quantities": [0, 20, 2], "price": 5, "cost": 2}'
    Path("jobs.json").write_text(
        f'{{"sales": {{"state": "units", "group": "item", "time": null, "problem": {problem}}}}}'
    )
    Path("reference.csv").write_text("history,method,profit,shortfall\nsales,oracle,1,0.25\n")
    monkeypatch.setattr(sys, "argv", ["histories.py", "."])
    runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/histories.py"), run_name="__main__")
    header, _, row = capsys.readouterr().out.splitlines()
    assert header == "| History | auto | spreadsheet | best-fixed-arm | oracle |"
    assert row.startswith("| sales | ")
    assert row.endswith(" | 0.2500 |")


def test_stock_that_keeps_is_rehearsed_and_written_up(cli):
    model, rules = "stocking:price=5,cost=2,shelf_life=3", ("--baseline", 3, "--holdout", 0.2)
    outputs = ("--out", "page.html", "--out", "all.parquet", "--warm-up", 22)
    ended = cli("backtest", model, "sales.csv", *OPTIONS, *rules, *outputs, "--holidays", "FR")
    assert ended.status == 0, ended.err
    for words in ("Fill rate", "Stock held", "than weeks-of-cover", "The live rules cost auto"):
        assert words in ended.out
    assert "against the usual quantity" in Path("page.html").read_text(encoding="utf-8")
    assert Path("all.parquet").read_bytes().startswith(b"PAR1")
