"""`corbandit plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from corbandit.cli import arguments as shared
from corbandit.cli import plan_options, table_options
from corbandit.errors import OptionError

if TYPE_CHECKING:
    from corbandit.evaluate.backtests.jobs import HistoryJob
    from corbandit.model.model import Model
    from corbandit.planning.results import Plan


def register(app: Typer) -> None:
    app.command()(plan)


@table_options.with_reading
def plan(
    history: Annotated[
        list[str],
        Argument(
            metavar="HISTORY...",
            help="A till's export, or a table of each period's sales; `restaurant` is an example.",
        ),
    ],
    time: table_options.Time = None,
    group: table_options.Group = None,
    sales: Annotated[
        str | None,
        Option(
            "--sales", "--units", "--outcome", metavar="COLUMN", help="The column of units sold."
        ),
    ] = None,
    stocked: Annotated[
        str | None,
        Option(
            "--stocked",
            "--arm",
            metavar="COLUMN",
            help="The column of what was on sale or, with --set-prices, of the price.",
        ),
    ] = None,
    sold_out: Annotated[
        str | None, Option(metavar="COLUMN", help="Or the column that says whether it ran out.")
    ] = None,
    demand: Annotated[
        str | None,
        Option("--demand", "--state", metavar="COLUMN", help="Or the column of the true demand."),
    ] = None,
    plans: Annotated[
        list[str] | None,
        Option(
            metavar="PATH",
            help="Or earlier plans, or their folder, to tell what sold out; repeatable.",
        ),
    ] = None,
    price: Annotated[float | None, Option(help="What a unit sells for.")] = None,
    cost: Annotated[float | None, Option(help="What a unit costs.")] = None,
    salvage: Annotated[
        float | None, Option(help="What an expired unit brings back.  [default: 0]")
    ] = None,
    holding: Annotated[
        float | None, Option(help="The cost of carrying a unit into the next period.  [default: 0]")
    ] = None,
    lead_time: Annotated[
        int | None, Option(help="The periods that an order takes.  [default: 0]")
    ] = None,
    shelf_life: Annotated[
        float | None, Option(help="The periods for which a unit can be sold, or inf.  [default: 1]")
    ] = None,
    service_level: Annotated[
        float | None, Option(help="In place of costs: the chance of meeting all demand, as 0.95.")
    ] = None,
    set_prices: Annotated[
        bool, Option("--set-prices", help="Plan shelf prices, and not quantities.")
    ] = False,
    ending: Annotated[float | None, Option(help="What every price ends in, as 0.99.")] = None,
    max_change: Annotated[
        float | None, Option(help="The largest change of a price, in per cent.")
    ] = None,
    min_days: Annotated[
        float | None, Option(help="The least time between two changes of a price.")
    ] = None,
    clearance: Annotated[
        bool, Option("--clearance", help="Let a price fall below its cost.")
    ] = False,
    model: Annotated[
        str | None, Option(metavar="FILE", help="A model that has these terms already.")
    ] = None,
    items: Annotated[
        Path | None, Option(help="A table of each item's own terms, limits and stock.")
    ] = None,
    feature: table_options.Features = None,
    holidays: Annotated[
        str | None, Option(help="A country, with an optional region: DE-BY.")
    ] = None,
    future: plan_options.Future = None,
    periods: plan_options.Periods = 1,
    capacity: plan_options.Capacity = None,
    seed: shared.SeedOption = 0,
    out: plan_options.Out = None,
    html: plan_options.Html = None,
    as_json: shared.JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """From a sales history to an order sheet, or to a price list."""
    from corbandit.planning.plan import plan as make_plan
    from corbandit.problems.builders import required_line

    plan_options.check_outputs(out, html, [*history, items, future, model])
    terms = {"price": price, "cost": cost, "salvage": salvage, "holding": holding}
    terms |= {"lead_time": lead_time, "shelf_life": shelf_life, "service_level": service_level}
    terms |= {"ending": ending, "max_change": max_change, "min_days": min_days}
    terms["clearance"] = 1 if clearance else None
    given = {name: value for name, value in terms.items() if value is not None}
    if example := _example(history):
        history, given = [str(example.path)], required_line(example.model).terms | given
        time, group = time or example.columns["time"], group or [example.columns["group"]]
    needed = () if model or set_prices else ("price", "cost")
    lacking = [name for name in needed if name not in given]
    if service_level is not None and len(lacking) == 2:
        lacking = []
    if lacking and items is None:
        raise OptionError(
            f"give --{' and --'.join(lacking)}, or --service-level alone, or --items with a "
            "column for each"
        )
    built = _model(model, given | dict.fromkeys(lacking, 0.0), set_prices)
    columns = {"sales": sales, "stocked": stocked, "demand": demand, "sold_out": sold_out}
    if required_line(built).kind != "stocking":
        columns = {"units": sales, "arm": stocked, "state": demand, "sold_out": sold_out}
    made = make_plan(
        built,
        history,
        features=shared.parse_pairs("--feature", feature, "NAME=category or NAME=number"),
        holidays=holidays,
        items=items,
        future=future,
        plans=plans,
        periods=periods,
        capacity=capacity,
        seed=seed,
        **table_options.named(reading, time=time, group=group, **columns),
    )
    _check_stated(made, lacking)
    plan_options.deliver(made, out, html, as_json)


def _example(history: list[str]) -> "HistoryJob | None":
    if len(history) > 1 or "." in history[0] or Path(history[0]).exists():
        return None
    from corbandit.evaluate.backtests.jobs import read_jobs

    return read_jobs().get(history[0])


def _model(source: str | None, terms: dict[str, Any], set_prices: bool) -> "Model":
    from corbandit.cli.commands.model.typed_problem import typed_model
    from corbandit.problems.builders import required_line, shelf_pricing, stocking

    if source is not None:
        return typed_model(source).with_terms(terms) if terms else typed_model(source)
    plain = shelf_pricing() if set_prices else stocking(price=0, cost=0)
    for name in terms.keys() - required_line(plain).term_names:
        remedy = "has no meaning with" if set_prices else "needs"
        raise OptionError(f"--{name.replace('_', '-')} {remedy} --set-prices; change one of them")
    return plain.with_terms(terms) if set_prices else stocking(**terms)


def _check_stated(made: "Plan", lacking: list[str]) -> None:
    """A term that has no flag must come from every item."""
    from corbandit.model.items import Item

    requests = made.requests
    for row, group in enumerate(requests.situations.groups.tolist() if lacking else ()):
        own = requests.items.get(group or "", Item()).terms
        for name in () if "service_level" in own else lacking:
            if name not in own and not requests.terms[name][row]:
                raise OptionError(
                    f"{requests.item_name(row)} has no {name}; give it one among the items, "
                    f"or give --{name}"
                )
