"""`corbandit model pricing`, `bidding` and `stocking`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from corbandit.cli.arguments import JsonOption
from corbandit.cli.commands.model.model_options import (
    Out,
    Values,
    check_out,
    column_option,
    parse_values,
    saved,
)
from corbandit.cli.commands.model.number_lists import parse_numbers
from corbandit.cli.commands.model.printing import (
    print_history,
    print_names,
    print_written,
)
from corbandit.cli.table_options import DIALECT, Group, Time, named, with_reading
from corbandit.cli.terminal import print_json
from corbandit.errors import OptionError
from corbandit.phrasing import argument

if TYPE_CHECKING:
    from corbandit.model.model import Model

_LIST = "As 2,4,6, a range 2:20 or 2:20:0.5, or a file."

History = Annotated[Path | None, Option(help="A table of the past, to get a mix from.")]


Visitors = Annotated[str | None, column_option("With a period's totals, how many were offered it.")]


@with_reading
def pricing(
    prices: Annotated[str, Option(help=_LIST)],
    out: Out,
    cost: Annotated[float, Option(help="The cost of one sale.")] = 0,
    history: History = None,
    willingness: Annotated[
        str | None, column_option("The most that each customer would pay.")
    ] = None,
    offered: Annotated[str | None, column_option("Or the price that was offered,")] = None,
    sold: Annotated[str | None, column_option("and whether it sold.")] = None,
    visitors: Visitors = None,
    values: Values = None,
    time: Time = None,
    group: Group = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Which price to ask."""
    from corbandit import problems

    check_out(out, history, prices)
    model = problems.pricing(_listed("--prices", prices, "price", history, reading), cost)
    columns: dict[str, Any] = {
        "willingness": willingness,
        "offered": offered,
        "sold": sold,
        "visitors": visitors,
    }
    columns["values"] = parse_values(values)
    _finish(model, out, as_json, history, named(reading, **columns, time=time, group=group))


@with_reading
def bidding(
    bids: Annotated[str, Option(help=_LIST)],
    value: Annotated[float, Option(help="What a win is worth.")],
    out: Out,
    history: History = None,
    rival: Annotated[str | None, column_option("The highest rival bid in each auction.")] = None,
    offered: Annotated[str | None, column_option("Or the bid that was made,")] = None,
    won: Annotated[str | None, column_option("and whether it won.")] = None,
    visitors: Visitors = None,
    values: Values = None,
    time: Time = None,
    group: Group = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """What to bid in a first-price auction."""
    from corbandit import problems

    check_out(out, history, bids)
    model = problems.bidding(_listed("--bids", bids, "bid", history, reading), value)
    columns: dict[str, Any] = {"rival": rival, "offered": offered, "won": won, "visitors": visitors}
    columns["values"] = parse_values(values)
    _finish(model, out, as_json, history, named(reading, **columns, time=time, group=group))


@with_reading
def stocking(
    quantities: Annotated[str, Option(help=_LIST)],
    price: Annotated[float, Option(help="What a unit sells for.")],
    cost: Annotated[float, Option(help="What a unit costs to stock.")],
    out: Out,
    salvage: Annotated[float, Option(help="What an unsold unit brings back.")] = 0,
    history: History = None,
    demand: Annotated[str | None, column_option("True demand, including what went unmet.")] = None,
    stocked: Annotated[str | None, column_option("Or the units that were stocked,")] = None,
    sales: Annotated[str | None, column_option("and the units sold.")] = None,
    time: Time = None,
    group: Group = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """How many units to stock."""
    from corbandit import problems

    check_out(out, history, quantities)
    listed = _listed("--quantities", quantities, "quantity", history, reading)
    model = problems.stocking(listed, price, cost, salvage)
    columns = {"demand": demand, "stocked": stocked, "sales": sales}
    _finish(model, out, as_json, history, named(reading, **columns, time=time, group=group))


def _listed(
    option: str, text: str, column: str, history: Path | None, reading: dict[str, Any]
) -> list[Any]:
    """The options to choose among. With a history, --sheet names the history's sheet."""
    dialect = {name: reading[name] for name in DIALECT if not (history and name == "sheet")}
    return parse_numbers(option, text, column, **dialect)


def shelf_pricing(
    out: Out,
    prices: Annotated[str | None, Option(help=f"{_LIST} By default, any price.")] = None,
    cost: Annotated[float | None, Option(help="Of one unit, if an item has none.")] = None,
    ending: Annotated[float, Option(help="How every price ends, such as 0.99.")] = 0,
    max_change: Annotated[float, Option(help="The largest change, in per cent.")] = 0,
    min_days: Annotated[float, Option(help="The least time between changes.")] = 0,
    clearance: Annotated[bool, Option("--clearance", help="Allow prices below cost.")] = False,
) -> None:
    """Which price to put on a shelf, where only the units sold are seen."""
    from corbandit import problems

    listed = None if prices is None else parse_numbers("--prices", prices, "price")
    rules = {"ending": ending, "max_change": max_change, "min_days": min_days}
    problems.shelf_pricing(listed, cost, **rules, clearance=clearance).save(out)


def _finish(
    model: "Model",
    out: Path,
    as_json: bool,
    history: Path | None,
    options: dict[str, Any],
) -> None:
    """Write a builder's model, with a mix if there is a history."""
    from corbandit.model.files.model_file import Document
    from corbandit.problems import from_history
    from corbandit.problems.doubts import slip_notes

    if history is not None:
        past = from_history(model, history, **options)
        summary = saved(Document(model, past.mix), out) | past.summary()
    elif unused := [of for of, given in options.items() if given is not None and of not in DIALECT]:
        raise OptionError(f"{argument(unused[0])} is about a history; give its file with --history")
    else:
        summary = saved(Document(model), out) | {"notes": []}
    summary["notes"] += slip_notes(model)
    if as_json:
        print_json(summary)
    elif history is None:
        print_names(summary)
        print_written(summary, None)
    else:
        print_history(summary)
        print_written(summary, "the history's")
