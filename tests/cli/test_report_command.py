import csv
import io
from contextlib import redirect_stdout
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import corbandit as cb
from corbandit.cli.app import main

DEMAND = {"rye": 10, "=żur\x1b": 20}


@pytest.fixture
def shop(in_a_scratch_folder):
    """Three weeks in which Saturdays sell double, and a decision that awaits its result."""
    now = datetime(2025, 3, 3, tzinfo=UTC)
    model, features = cb.problems.stocking(range(61), 5, 2), {"weekday": "category"}
    options = {"features": features, "baseline": 8, "seed": 0, "clock": lambda: now}
    with cb.Experiment.create("shop.db", "bread", model, **options) as made:
        for _ in range(21):
            rows = [{"group": group} for group in DEMAND]
            for plan in made.choose_many(rows=rows, context={"weekday": f"{now:%a}"}):
                demand = DEMAND[plan.group] * (2 if now.weekday() == 5 else 1)
                made.record(plan.id, outcome=min(demand, int(plan.arm)))
            now += timedelta(days=1)
        made.choose("żur", group="rye")
        yield made


def test_the_report_for_every_group_and_for_one_setting(shop, cli):
    printed = cli("experiment", "report", "shop.db", "bread").out
    assert printed.startswith(f"bread\n\nEarned {shop.report().earned:,.0f} over 42 days")
    for words in ("only the model's estimate", "Best quantity", r"=żur\x1b", "Baseline Gain"):
        assert words in " ".join(printed.split())

    asked = ("experiment", "report", "shop.db", "bread", "--group", "rye", "--context")
    best = shop.report(group="rye", context={"weekday": "Sat"}).recommended
    printed = cli(*asked, "weekday=Sat").out
    assert f"Recommended quantity for rye, when weekday is Sat: {best}\n" in printed
    assert "did you mean 'weekday'" in cli(*asked, "weekdy=Sat").err
    assert "NAME=VALUE" in cli(*asked, "Sat").err


def test_the_pulls_are_exported_in_each_form(shop, cli):
    export = ("experiment", "export", "shop.db", "bread", "--pulls")
    rows = list(csv.DictReader(io.StringIO(cli(*export).out)))
    assert [row["status"] for row in rows] == ["reported"] * 42 + ["pending"]
    assert (rows[1]["group"], rows[1]["weekday"], rows[-1]["reward"]) == ("'=żur\x1b", "Mon", "")
    listed = cli(*export, "--json").json()
    assert (listed[0]["time"], listed[-1]["reward"]) == ("2025-03-03T00:00:00+00:00", None)
    assert sum(row["reward"] for row in listed[:-1]) == shop.report().earned


@pytest.mark.parametrize("form", [[], ["--pulls"]])
def test_a_redirected_export_on_windows_is_the_file_itself(shop, cli, form):
    export = ["experiment", "export", "shop.db", "bread", *form]
    cli(*export, "--out", "out.csv")
    piped = Path("piped.csv").open("w", encoding="cp1252", newline="\r\n")  # noqa: SIM115
    with piped, redirect_stdout(piped), pytest.raises(SystemExit):
        main(export)
    assert Path("piped.csv").read_bytes() == Path("out.csv").read_bytes()
    assert "żur" in Path("piped.csv").read_text(encoding="utf-8")


def test_the_list_shows_findings_and_warnings(shop, cli):
    printed = cli("experiment", "list", "shop.db").out
    for words in (
        "by product (2)",
        "(estimated, ",
        "Warning for bread: No result has been reported",
    ):
        assert words in printed
    [listed] = cli("experiment", "list", "shop.db", "--json").json()
    assert {"name", "policy", "created", "updated", "events", "uplift"} <= set(listed)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
@pytest.mark.parametrize("form", [[], ["--pulls"], ["--json"]])
def test_a_full_disk_under_a_redirected_export_gets_an_error_line(shop, cli, form):
    with Path("/dev/full").open("w") as full, redirect_stdout(full):
        ended = cli("experiment", "export", "shop.db", "bread", *form)
    assert ended.status == 2
    assert ended.err.startswith("error: the output is incomplete (No space left on device)")
