"""Reading an experiment: its report, its data, and the list of a store's experiments."""

import io
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from corbandit.cli.arguments import JsonOption, parse_pairs
from corbandit.cli.commands.experiment.shared import NameArgument, StoreArgument, confirm, opened
from corbandit.cli.terminal import print_json, print_table, say

if TYPE_CHECKING:
    from corbandit.live.experiment.experiment import Experiment
    from corbandit.report.experiment.status import Status


def report(
    store: StoreArgument,
    name: NameArgument,
    context: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Recommend for this value of a feature; repeatable."),
    ] = None,
    group: Annotated[str | None, Option(help="Recommend for this product, shop or region.")] = None,
    html: Annotated[Path | None, Option(help="Also write it as one self-contained page.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show what was earned, what is recommended, and how sure that is."""
    from corbandit.cli.commands.experiment.printed_report import print_report
    from corbandit.model.files.output import check_writable, write_text

    values = parse_pairs("--context", context)
    with opened(store, name) as experiment:
        if html is not None:
            check_writable(html)
        found = experiment.report(context=values or None, group=group)
    if html is not None:
        from corbandit.report.experiment_page import render_html

        write_text(html, render_html(found))
    if as_json:
        print_json(found.summary())
    else:
        print_report(found)


def export(
    store: StoreArgument,
    name: NameArgument,
    pulls: Annotated[
        bool, Option("--pulls", help="Write a row for each pull, with silence filled in.")
    ] = False,
    out: Annotated[Path | None, Option(help="The CSV file to write.  [default: print it]")] = None,
    as_json: JsonOption = False,
) -> None:
    """Write out every event, or every pull, as CSV."""
    from corbandit.model.files.output import write_csv

    with opened(store, name) as experiment:
        columns, rows = _pull_rows(experiment) if pulls else _event_rows(experiment)
        if out is not None:
            write_csv(out, columns, rows)
            confirm(as_json, f"Wrote {out}.", out=str(out))
        elif as_json:
            print_json([dict(zip(columns, row, strict=True)) for row in rows])
        else:
            _print_csv(columns, rows)


def list_experiments(store: StoreArgument, as_json: JsonOption = False) -> None:
    """List a store's experiments, with their traffic, recommendations, gains and warnings."""
    from corbandit.report.experiment.watching import statuses
    from corbandit.store.store import Store

    with Store(store) as database:
        found = statuses(database)
    if as_json:
        print_json([status.summary() for status in found])
    elif found:
        _print_statuses(found)
    else:
        say("No experiments yet.")


def _event_rows(experiment: "Experiment") -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
    from corbandit.live.experiment.export import COLUMNS

    return COLUMNS, (list(event.values()) for event in experiment.events())


def _pull_rows(experiment: "Experiment") -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
    frame = experiment.pulls()
    frame["time"] = [time.isoformat() for time in frame["time"]]
    plain = frame.astype(object).where(frame.notna(), None)
    return list(frame.columns), plain.itertuples(index=False, name=None)


def _print_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A pipe gets the very bytes that --out would write, whatever the system's own habits are."""
    from corbandit.model.files.output import stream_csv

    if sys.stdout.isatty():
        rows = ([_harmless(cell) for cell in row] for row in rows)
        columns = [_harmless(column) for column in columns]
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors, newline="")
    stream_csv(sys.stdout, columns, rows)


def _harmless(cell: Any) -> Any:
    """A terminal would obey control codes in a name."""
    return repr(cell)[1:-1] if isinstance(cell, str) and not cell.isprintable() else cell


def _print_statuses(found: list["Status"]) -> None:
    from corbandit.report.wording import formats, gains

    rows = [
        (
            status.name + " (concluded)" * status.concluded,
            status.policy,
            gains.recommendation(status) or "-",
            f"{status.decisions:,}",
            f"{status.results:,}",
            formats.money(status.earned) if status.earned else "-",
            gains.gain_in_brief(status.uplift) if status.uplift else "-",
            formats.moment(status.updated),
        )
        for status in found
    ]
    figures = ("Decisions", "Results", "Earned", "Gain", "Last event")
    print_table(("Name", "Policy", "Recommended", *figures), rows, left=3)
    for status in found:
        for alert in status.alerts:
            say(f"Warning for {status.name}: {alert.message}")
