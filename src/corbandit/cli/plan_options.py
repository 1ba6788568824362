"""What the commands that make a plan have in common: their options, and how they show it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from corbandit.cli.terminal import notice, print_json, print_table, say
from corbandit.errors import OptionError

if TYPE_CHECKING:
    from corbandit.planning.results import Plan

Future = Annotated[
    Path | None,
    Option(
        help="The rows to plan, with their features. A quantity or price that is filled in stands."
    ),
]
Periods = Annotated[int, Option(help="How many days, weeks or months to plan.")]
Capacity = Annotated[float | None, Option(help="What a period's orders may use between them.")]
Out = Annotated[
    list[Path] | None, Option(help="Write a .csv, .xlsx, .parquet or .html file; repeatable.")
]
Html = Annotated[Path | None, Option(help="Write a page to print, with each item's reasons.")]

_ROWS_BESIDE_A_FILE = 20
_MOST_ROWS = 1_000


def check_outputs(
    out: list[Path] | None, html: Path | None, read: Iterable[str | Path | None]
) -> None:
    from corbandit.planning.results import check_plan_path

    if html and html.suffix.lower() != ".html":
        raise OptionError(f"{html}: a page's name should end in .html")
    taken = {Path(path).resolve() for path in read if path}
    for path in filter(None, [*(out or ()), html]):
        check_plan_path(path)
        if path.resolve() in taken:
            raise OptionError(f"{path} is named twice and would be overwritten; choose another")
        taken.add(path.resolve())


def deliver(plan: "Plan", out: list[Path] | None, html: Path | None, as_json: bool) -> None:
    """The files come first, so that a closed pipe can't lose them."""
    from corbandit.report.plan_wording import headline, sheet_columns

    paths = list(filter(None, [*(out or ()), html]))
    for path in paths:
        plan.save(path)
    sheet = plan.sheet
    if as_json:
        days = {
            name: column.dt.strftime("%Y-%m-%d")
            for name, column in sheet.select_dtypes("datetime").items()
        }
        rows = json.loads(sheet.assign(**days).to_json(orient="records"))  # type: ignore[arg-type]
        print_json({"rows": rows, "stopped": plan.stopped, "notes": plan.notes})
        return
    shown = sheet[: _ROWS_BESIDE_A_FILE if out else _MOST_ROWS]
    columns = [of for of in sheet_columns(plan, shown) if of.title != "Note"]
    say(f"{headline(plan)}\n")
    cells = zip(*(column.cells for column in columns), strict=True)
    left = sum(column.is_text for column in columns)
    print_table([column.title for column in columns], cells, left)
    if len(shown) < len(sheet):
        remedy = "" if out else "; --out writes them all"
        say(f"... and {len(sheet) - len(shown):,} more rows{remedy}.")
    _print_remarks(plan, shown.index[shown["note"] != ""].tolist())
    for note in plan.notes:
        notice(f"Note: {note}.")
    if paths:
        say(f"\nWrote {' and '.join(map(str, paths))}.")


def _print_remarks(plan: "Plan", rows: list[int]) -> None:
    """A remark that many products share on one day is said once."""
    from corbandit.errors import listing
    from corbandit.report.plan_wording import period_name

    groups, whose = plan.requests.situations.groups.tolist(), dict[tuple[str, str], list[str]]()
    for row in rows:
        day = period_name(plan.table[plan.time_column][row], plan.period)
        for remark in plan.table["note"][row].split("; "):
            whose.setdefault((day, remark), []).append(groups[row] or "")
    if whose:
        say()
    for (day, remark), names in whose.items():
        say(f"{', '.join(filter(None, [day, listing(names, 3)]))}: {remark}.")
