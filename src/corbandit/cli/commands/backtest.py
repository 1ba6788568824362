"""`corbandit backtest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from corbandit.cli import arguments as shared
from corbandit.cli import rehearsing, table_options
from corbandit.cli.terminal import figure, interval, print_json, print_table, progress_bar, say
from corbandit.report.nouns import nouns_for

if TYPE_CHECKING:
    import pandas as pd

    from corbandit.evaluate.backtests.scores import Backtest
    from corbandit.evaluate.backtests.shelf_prices import ShelfBacktest

_GROUPS_SHOWN = 20


def register(app: Typer) -> None:
    app.command()(backtest)


@table_options.with_reading
def backtest(
    source: Annotated[
        str,
        Argument(
            metavar="MODEL",
            help="A model file, one typed as stocking:price=3,cost=1, or `restaurant` alone.",
        ),
    ],
    history: Annotated[
        str | None,
        Argument(metavar="HISTORY", help="A CSV, Parquet or workbook file of days or customers."),
    ] = None,
    state: Annotated[
        str | None, Option(help="The column of demand, willingness to pay, rival bids or states.")
    ] = None,
    arm: Annotated[
        str | None, Option(help="The column of what was really stocked, offered or chosen.")
    ] = None,
    outcome: Annotated[
        str | None, Option(help="With no --state: the column of what was sold or won.")
    ] = None,
    sold_out: Annotated[
        str | None, Option(help="The column that is true where demand was at least the sales.")
    ] = None,
    feature: table_options.Features = None,
    group: table_options.Group = None,
    time: table_options.Time = None,
    holidays: Annotated[
        str | None, Option(help="A country, with an optional region, such as DE-BY.")
    ] = None,
    items: Annotated[
        str | None, Option(help="A table of each group's terms, limits and starting stock.")
    ] = None,
    capacity: Annotated[
        float | None, Option(help="What one period's orders may use between them.")
    ] = None,
    budget: Annotated[float | None, Option(help="What bids may spend, in all or --per.")] = None,
    per: Annotated[str | None, Option(help="How often the budget is renewed: 1d.")] = None,
    policies: Annotated[
        list[str],
        Option("--policies", "--policy", "-p", help="name or name:option=value,...; repeatable."),
    ] = ["auto"],  # noqa: B006 - Typer copies it
    baseline: rehearsing.Baseline = None,
    holdout: rehearsing.Holdout = None,
    max_step: rehearsing.MaxStep = None,
    delay: Annotated[int, Option(help="Further periods that pass before a result arrives.")] = 0,
    warm_up: Annotated[
        int | None,
        Option(help="In stocking, each group's periods that are given whole.  [default: 14]"),
    ] = None,
    seed: shared.SeedOption = 0,
    runs: shared.RunsOption = 1,
    split: Annotated[
        str | None, Option(help="A column, such as region, whose parts are learnt on their own.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler's address, to share out parts, policies, runs.")
    ] = None,
    plot: shared.PlotOption = None,
    csv: Annotated[Path | None, Option(help="Write every choice to a CSV file.")] = None,
    out: Annotated[
        list[Path] | None,
        Option(help="A manager's page as .html, or every choice as .parquet, .xlsx or .csv."),
    ] = None,
    as_json: shared.JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Play your history in order, and see what each way of choosing would have earned."""
    from corbandit.cli.commands.model.typed_problem import typed_model
    from corbandit.cli.own_policies import typed_policies
    from corbandit.evaluate.backtests.backtest import backtest as run
    from corbandit.evaluate.backtests.shelf_prices import ShelfBacktest
    from corbandit.tables.writing import check_table_path

    for read in (source, history, items):
        shared.check_outputs(plot, csv, *out or (), source=read)
    for path in out or ():
        if path.suffix.lower() != ".html":
            check_table_path(path)
    columns = {"state": state, "arm": arm, "outcome": outcome, "sold_out": sold_out, "split": split}
    features = shared.parse_pairs("--feature", feature, "NAME=category or NAME=number")
    with progress_bar("Playing") as progress:
        result = run(
            source if history is None else typed_model(source),
            history,
            features=features or None,
            holidays=holidays,
            items=items,
            capacity=capacity,
            budget=budget,
            per=per,
            policies=typed_policies(shared.split_policies(policies)),
            baseline=baseline,
            holdout=holdout,
            max_step=max_step,
            delay=delay,
            warm_up=warm_up,
            seed=seed,
            runs=runs,
            scheduler=scheduler,
            progress=progress,
            **table_options.named(reading, group=group, time=time, **columns),
        )
    try:
        if as_json:
            print_json(result.summary())
        elif isinstance(result, ShelfBacktest):
            _print_forecasts(history or source, result)
        else:
            _print_backtest(history or source, result)
    finally:  # a closed pipe, as after `| head`, must not lose the files
        if csv:
            result.to_csv(csv)
        for path in out or ():
            result.save(path)
        if plot:
            result.plot(plot)


def _print_backtest(name: str, result: "Backtest") -> None:
    nouns, totals = nouns_for(result.problem, result.period_days), result.totals("group")
    groups = len(totals)
    within = f" in {groups:,} groups" if groups > 1 else ""
    within += f"; a {nouns.pull} is one group's" * (groups > 1 and result.problem == "stocking")
    say(f"{name}: {result.scored_rows:,} {nouns.pull}s scored{within}\n")
    _print_scores(result)
    say()
    _print_gains(result)
    rehearsing.print_rehearsals(result.rehearsals, nouns)
    if groups > 1:
        say()
        _print_groups(result, totals)
    for note in result.notes:
        say(f"\nNote: {note}.")


def _print_forecasts(name: str, result: "ShelfBacktest") -> None:
    period = nouns_for("shelf_pricing", result.period_days).pull
    say(f"{name}: {len(result.table):,} forecasts, a {period} ahead, at the prices charged\n")
    rows = [(of, f"{at.error:.1%}", f"{at.coverage:.0%}") for of, at in result.scores.items()]
    print_table(("Method", "Error, of the units sold", "80% range covers"), rows)
    usual = result.table["estimated_profit"].sum()
    share = f" ({result.estimated_gain / usual:+.1%})" if usual > 0 else ""
    gain = figure(result.estimated_gain)
    say(f"\nThe model estimates that its own prices would gain {gain}{share}.")
    for note in result.notes:
        say(f"\nNote: {note}.")


def _print_scores(result: "Backtest") -> None:
    nouns, scores = nouns_for(result.problem, result.period_days), result.scores.values()
    columns = {
        "Method": list(result.scores),
        nouns.mean_reward: [figure(score.profit) for score in scores],
        "95% interval": [interval(score.low, score.high) for score in scores],
    }
    if result.censored_rows:
        columns["At most"] = [figure(score.profit_at_most) for score in scores]
    else:
        columns["Shortfall"] = [figure(score.shortfall) for score in scores]
    if result.problem == "stocking":
        columns["Waste"] = [f"{score.waste:,.1f}" for score in scores]
        columns["Sold out"] = [f"{score.sell_outs:.0%}" for score in scores]
        columns["Fill rate"] = [f"{score.fill_rate:.1%}" for score in scores]
    if result.keeps:
        columns["Stock held"] = [f"{score.stock_held:,.1f}" for score in scores]
    print_table(list(columns), zip(*columns.values(), strict=True))


def _print_gains(result: "Backtest") -> None:
    first, nouns = next(iter(result.scores)), nouns_for(result.problem, result.period_days)
    for rival, gain in result.gains.items():
        base = result.scores[rival].profit
        share = f"{gain.mean / base:+.1%}; " if base > 0 else ""
        say(
            f"{first} earned {figure(abs(gain.mean))} {'less' if gain.mean < 0 else 'more'} "
            f"{nouns.a_pull} than {rival} ({share}95% interval {interval(gain.low, gain.high)})."
        )


def _print_groups(result: "Backtest", totals: "pd.DataFrame") -> None:
    largest = totals.nlargest(_GROUPS_SHOWN, next(iter(result.scores)))
    means = largest[[*result.scores]].div(largest["rows"], axis=0)
    rows = [(str(group), *map(figure, profits)) for group, *profits in means.itertuples()]
    print_table(("Group", *result.scores), rows)
    if len(totals) > len(largest):
        say(f"These groups earned most; --json has all {len(totals):,}.")
