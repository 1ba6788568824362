"""`corbandit experiment plan` and `choose`."""

from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from corbandit.cli import plan_options
from corbandit.cli.arguments import JsonOption, check_outputs, parse_pairs
from corbandit.cli.commands.experiment.shared import (
    NameArgument,
    StoreArgument,
    known_group,
    opened,
)
from corbandit.cli.table_options import named, with_reading
from corbandit.cli.terminal import figure, notice, print_json, print_table, say
from corbandit.errors import OptionError
from corbandit.model.times import to_datetime, to_micros

if TYPE_CHECKING:
    from corbandit.live.experiment.decisions import Decision
    from corbandit.live.experiment.experiment import Experiment


def plan(
    store: StoreArgument,
    name: NameArgument,
    future: plan_options.Future = None,
    periods: plan_options.Periods = 1,
    capacity: plan_options.Capacity = None,
    items: Annotated[
        Path | None, Option(help="Store these items first, with today's stock.")
    ] = None,
    time: Annotated[str, Option(help="What to call the column of dates.")] = "date",
    group: Annotated[
        list[str] | None, Option(help="What to call the column of products; repeatable.")
    ] = None,
    out: plan_options.Out = None,
    html: plan_options.Html = None,
    as_json: JsonOption = False,
) -> None:
    """Plan the coming periods, as `corbandit plan` does, and log each row as a decision."""
    plan_options.check_outputs(out, html, [items, future])
    with opened(store, name) as experiment:
        made = experiment.plan(
            future=future, periods=periods, capacity=capacity, items=items, time=time, group=group
        )
    plan_options.deliver(made, out, html, as_json)


@with_reading
def choose(
    store: StoreArgument,
    name: NameArgument,
    key: Annotated[
        list[str] | None, Option(help="An offer, which always gets one decision; repeatable.")
    ] = None,
    customer: Annotated[
        str | None, Option(help="Whose it is. A customer is always in the holdout, or never.")
    ] = None,
    count: Annotated[int | None, Option(help="Make this many decisions, with no keys.")] = None,
    file: Annotated[
        Path | None, Option(help="Or a decision for each row of a CSV or .xlsx file.")
    ] = None,
    all_groups: Annotated[
        bool, Option("--all-groups", help="Or one for each known group, on the day of --time.")
    ] = False,
    available: Annotated[
        list[str] | None, Option(help="Choose among these arms only: 4,6,8; repeatable.")
    ] = None,
    context: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A feature's value; repeatable.")
    ] = None,
    group: Annotated[
        list[str] | None,
        Option(help="The product, shop or region; with --file, its column. Repeatable."),
    ] = None,
    time: Annotated[
        str | None, Option(help="The day that it is for; with --file, its column.  [default: now]")
    ] = None,
    term: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A cost, value, price or salvage for this choice alone."),
    ] = None,
    out: Annotated[Path | None, Option(help="Write the decisions to a CSV file.")] = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Decide which arm to use: once, or for each row of a file, or for every group.

    Add a column of outcomes to what --out writes, and that is a file for `record --file`.
    """
    ways = {"--key": key, "--count": count, "--file": file, "--all-groups": all_groups or None}
    if len(given := [flag for flag, value in ways.items() if value is not None]) > 1:
        raise OptionError(f"give {given[0]} or {given[1]}, not both; each makes its own decisions")
    if customer is not None and (file or all_groups):
        raise OptionError("--customer is for single decisions; in a file, give it a column")
    if out is not None:
        check_outputs(None, out, source=None if file is None else str(file))
    shared: dict[str, Any] = {"context": parse_pairs("--context", context)}
    shared["terms"] = parse_pairs("--term", term) or None
    with opened(store, name) as experiment:
        shared["available"] = _split_arms(available, experiment.model.arms) if available else None
        if file is not None:
            options = named(reading, group=group, time=time)
            rows, places = _rows_of_file(experiment, file, options, shared["context"])
            decisions = _plan(experiment, rows, shared, places)
        elif all_groups:
            rows = _every_group(experiment, group, time)
            decisions = _plan(experiment, rows, shared)
        else:
            shared |= {"group": known_group(experiment, group), "time": time, "customer": customer}
            number = None if key else 1 if count is None else count
            decisions = experiment.choose_many(number, keys=key, **shared)
            rows = [shared] * len(decisions)
    if out is not None:
        _write(out, rows, decisions)
    _show(decisions, out, as_json, is_one=len(decisions) == 1 and set(given) <= {"--key"})


def _rows_of_file(
    experiment: "Experiment", file: Path, options: dict[str, Any], given: dict[str, str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """Each row's request, and its place. A feature that was `given` needs no column."""
    from corbandit.live.batches import MAX_BATCH
    from corbandit.live.experiment.importing import requests_in
    from corbandit.tables.pulls import read_future

    features = {name: kind for name, kind in experiment.features.items() if name not in given}
    options |= {"known_groups": [*experiment.items, *experiment.groups], "most_rows": MAX_BATCH}
    find = ("key", "customer", "group", "time", "terms")
    table = read_future(experiment.model, file, features=features, find=find, **options)
    for note in table.notes:
        notice(f"{table.source}: {note}")
    places = [table.place(row) for row in range(len(table))]
    return list(requests_in(table)), places


def _plan(
    experiment: "Experiment",
    rows: list[dict[str, Any]],
    shared: dict[str, Any],
    places: list[str] | None = None,
) -> list["Decision"]:
    return experiment.choose_many(rows=rows, places=places, by_day=True, **shared)


def _every_group(
    experiment: "Experiment", group: list[str] | None, time: str | None
) -> list[dict[str, Any]]:
    import numpy as np

    from corbandit.live.moments import Moment
    from corbandit.model.situations import Categories, Situations

    if group is not None or time is None:
        raise OptionError("--all-groups takes no --group, and needs the day: --time 2025-03-31")
    if not (groups := dict.fromkeys([*experiment.groups, *experiment.items])):
        raise OptionError("the experiment knows no group yet; list them in a --file")
    with experiment.reading() as session:
        moment = Moment.read(time, session.offering.timezone)
    days = np.full(len(groups), moment.day if moment else np.nan)
    listed = experiment.items.are_listed(Situations(Categories.of(groups), days))
    if not listed.any():
        raise OptionError(f"{time} is outside every item's first and last dates; correct either")
    return [{"group": known, "time": time} for known in compress(groups, listed)]


def _time_text(time: object) -> str:
    return to_datetime(to_micros(time)).isoformat().removesuffix("T00:00:00+00:00")


def _write(out: Path, rows: list[dict[str, Any]], decisions: list["Decision"]) -> None:
    """With a column of outcomes added, this is a file for `record`."""
    from corbandit.model.files.output import write_csv

    lines = (
        (
            made.id,
            made.key,
            _time_text(row.get("time") or made.time),
            made.group,
            made.arm,
            made.probability,
            made.holdout,
        )
        for row, made in zip(rows, decisions, strict=True)
    )
    write_csv(out, ("id", "key", "time", "group", "arm", "probability", "holdout"), lines)


def _show(decisions: list["Decision"], out: Path | None, as_json: bool, is_one: bool) -> None:
    if as_json:
        print_json(decisions[0].summary() if is_one else [made.summary() for made in decisions])
        return
    if repeats := [made for made in decisions if not made.new]:
        since = min(made.time for made in repeats)
        notice(f"Decided before, from {since:%Y-%m-%d %H:%M} UTC on: {len(repeats):,} of these.")
    if out is not None:
        say(f"Wrote {out} (decisions: {len(decisions):,}).")
        return
    columns = {
        "Id": [made.id for made in decisions],
        "Key": [made.key or "" for made in decisions],
        "Group": [made.group or "" for made in decisions],
        "Arm": [made.arm for made in decisions],
        "Holdout": ["yes" if made.holdout else "" for made in decisions],
        "Probability": [figure(made.probability) for made in decisions],
    }
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    print_table(list(shown), zip(*shown.values(), strict=True), left=len(shown) - 1)


def _split_arms(given: list[str], arms: tuple[str, ...]) -> list[str]:
    """A comma separates names, unless it is part of one."""
    return [
        name
        for text in given
        for name in ([text] if text.strip() in arms else text.strip(", ").split(","))
    ]
