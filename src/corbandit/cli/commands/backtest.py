"""`corbandit backtest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from corbandit.cli import arguments as shared
from corbandit.cli import table_options
from corbandit.cli.terminal import figure, interval, print_json, print_table, progress_bar, say
from corbandit.report.nouns import nouns_for

if TYPE_CHECKING:
    from corbandit.evaluate.backtests.scores import Backtest

_GROUPS_SHOWN = 20


def register(app: Typer) -> None:
    app.command()(backtest)


def backtest(
    source: Annotated[
        str, Argument(metavar="MODEL", help="A model file, or `restaurant` alone for an example.")
    ],
    history: Annotated[
        str | None,
        Argument(
            metavar="HISTORY", help="A CSV or .xlsx file, with a row for each day or customer."
        ),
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
    feature: table_options.Features = None,
    group: table_options.Group = None,
    time: table_options.Time = None,
    absent: table_options.Absent = None,
    policies: Annotated[
        list[str],
        Option("--policies", "--policy", "-p", help="name or name:option=value,...; repeatable."),
    ] = ["auto"],  # noqa: B006 - Typer copies it
    warm_up: Annotated[
        int | None,
        Option(help="In stocking, each group's days that are given whole.  [default: 14]"),
    ] = None,
    seed: shared.SeedOption = 0,
    plot: shared.PlotOption = None,
    csv: Annotated[Path | None, Option(help="Write every choice to a CSV file.")] = None,
    column: table_options.Columns = None,
    date_format: table_options.DateFormat = None,
    decimal: table_options.Decimal = None,
    delimiter: table_options.Delimiter = None,
    encoding: table_options.Encoding = None,
    sheet: table_options.Sheet = None,
    as_json: shared.JsonOption = False,
) -> None:
    """Play your history in order, and see what each way of choosing would have earned."""
    from corbandit.cli.commands.model.typed_problem import typed_model
    from corbandit.cli.own_policies import typed_policies
    from corbandit.evaluate.backtests.backtest import backtest as run

    for read in (source, history):
        shared.check_outputs(plot, csv, source=read)
    named = table_options.reading(
        column, state=state, arm=arm, outcome=outcome, group=group, time=time
    )
    with progress_bar("Playing") as progress:
        result = run(
            source if history is None else typed_model(source),
            history,
            features=shared.parse_pairs("--feature", feature, "NAME=category or NAME=number")
            or None,
            policies=typed_policies(shared.split_policies(policies)),
            warm_up=warm_up,
            seed=seed,
            progress=progress,
            absent=absent,
            date_format=date_format,
            decimal=decimal,
            delimiter=delimiter,
            encoding=encoding,
            sheet=sheet,
            **named,
        )
    try:
        if as_json:
            print_json(result.summary())
        else:
            _print_backtest(history or source, result)
    finally:  # a closed pipe, as after `| head`, must not lose the files
        if csv:
            result.to_csv(csv)
        if plot:
            result.plot(plot)


def _print_backtest(name: str, result: "Backtest") -> None:
    nouns, groups = nouns_for(result.problem), len(result.groups)
    within = f" in {groups:,} groups" if groups > 1 else ""
    say(f"{name}: {result.scored_rows:,} {nouns.pull}s scored{within}\n")
    _print_scores(result)
    say()
    _print_gains(result)
    if groups > 1:
        say()
        _print_groups(result)
    for note in result.notes:
        say(f"\nNote: {note}.")


def _print_scores(result: "Backtest") -> None:
    nouns, scores = nouns_for(result.problem), result.scores.values()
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
    print_table(list(columns), zip(*columns.values(), strict=True))


def _print_gains(result: "Backtest") -> None:
    first, nouns = next(iter(result.scores)), nouns_for(result.problem)
    for rival, gain in result.gains.items():
        base = result.scores[rival].profit
        share = f"{gain.mean / base:+.1%}; " if base > 0 else ""
        say(
            f"{first} earned {figure(abs(gain.mean))} {'less' if gain.mean < 0 else 'more'} "
            f"{nouns.a_pull} than {rival} ({share}95% interval {interval(gain.low, gain.high)})."
        )


def _print_groups(result: "Backtest") -> None:
    first, groups = next(iter(result.scores)), result.groups
    largest = sorted(groups, key=lambda group: -groups[group][first].total)[:_GROUPS_SHOWN]
    rows = [
        (group, *(figure(score.profit) for score in groups[group].values())) for group in largest
    ]
    print_table(("Group", *result.scores), rows)
    if len(groups) > len(largest):
        say(f"These groups earned most; --json has all {len(groups):,}.")
