"""`corbandit study`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from corbandit.cli import arguments as shared
from corbandit.cli.terminal import (
    figure,
    interval,
    print_json,
    print_table,
    progress_bar,
    say,
    share_of_runs,
)
from corbandit.errors import OptionError

_ROWS_SHOWN = 200


def register(app: Typer) -> None:
    app.command()(study)


def study(
    scenarios: Annotated[
        list[str], Argument(help="Folders, model files, or names from `corbandit examples`.")
    ],
    policies: shared.PoliciesOption = None,
    method: Annotated[str, Option(help="simulate or identify.")] = "simulate",
    rounds: Annotated[
        int | None, Option(help="simulate: rounds in a run.  [default: 10000]")
    ] = None,
    batch: Annotated[
        int | None, Option(help="simulate: rounds for which an arm is held.  [default: 1]")
    ] = None,
    delay: Annotated[
        int | None, Option(help="simulate: rounds before a result arrives.  [default: 0]")
    ] = None,
    delta: Annotated[
        float | None, Option(help="identify: the chance of error allowed.  [default: 0.05]")
    ] = None,
    epsilon: Annotated[
        float | None, Option(help="identify: how far below the best will do.  [default: 0]")
    ] = None,
    max_samples: Annotated[
        int | None, Option(help="identify: pulls before a run ends undecided.")
    ] = None,
    runs: shared.RunsOption = 100,
    seed: shared.SeedOption = 0,
    workers: shared.WorkersOption = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    output: Annotated[
        Path | None, Option(help="Keep results in this folder, and resume from those in it.")
    ] = None,
    plot: shared.PlotOption = None,
    against: Annotated[
        str | None, Option(metavar="OPTION", help="Plot the means against this policy option.")
    ] = None,
    csv: shared.CsvOption = None,
    runs_csv: Annotated[
        Path | None, Option(help="Write each run's result, with the options as columns.")
    ] = None,
    as_json: shared.JsonOption = False,
) -> None:
    """Compare policies across many scenarios, here or on a Dask cluster."""
    from corbandit.cli.own_policies import typed_policies
    from corbandit.evaluate.studies.folder import OutputFolder
    from corbandit.evaluate.studies.study import study

    if output and any(file and _comes_with(file.parent, output) for file in (plot, csv, runs_csv)):
        OutputFolder(output)
    shared.check_outputs(plot, csv, runs_csv)
    compared = typed_policies(shared.split_policies(policies)) if policies else None
    if against is not None:
        _check_against(against, plot, compared or {}, scenarios)
    with progress_bar("Studying") as progress:
        results = study(
            scenarios,
            compared,
            method,
            rounds=rounds,
            batch=batch,
            delay=delay,
            delta=delta,
            epsilon=epsilon,
            max_samples=max_samples,
            runs=runs,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            output=output,
            progress=progress,
        )
    if as_json:
        print_json(results.summary())
    else:
        _print_rows(results.rows, results.method.columns, runs)
        _print_standings(results.summary()["policies"])
    if csv:
        results.to_csv(csv)
    if runs_csv:
        results.runs_to_csv(runs_csv)
    if plot:
        results.plot(plot, against=against)


def _check_against(
    option: str, plot: Path | None, policies: dict[str, Any], scenarios: list[str]
) -> None:
    """Refuse a plot that can't be drawn, before the work starts."""
    from corbandit.evaluate.studies.results import check_plot_against
    from corbandit.evaluate.studies.scenarios import named_scenarios

    if plot is None:
        raise OptionError("--against shapes the plot; add --plot regret.png")
    check_plot_against(option, policies.values(), len(named_scenarios(scenarios)))


def _comes_with(folder: Path, output: Path) -> bool:
    """Whether making the output folder makes this one too."""
    return Path(os.path.realpath(output)).is_relative_to(os.path.realpath(folder))


def _print_rows(rows: list[dict[str, Any]], columns: tuple[str, ...], runs: int) -> None:
    measure, _, _, *others = columns
    shown = rows[:_ROWS_SHOWN]
    titles = (f"mean {measure}", "95% interval", *others)
    print_table(
        ("Scenario", "Policy", *(title.replace("_", " ").capitalize() for title in titles)),
        (
            (
                row["scenario"],
                row["policy"],
                figure(row[measure]) if row["status"] == "done" else row["status"],
                interval(row["low"], row["high"]),
                *(_cell(column, row[column], runs) for column in others),
            )
            for row in shown
        ),
        left=2,
    )
    if len(rows) > len(shown):
        say(f"and {len(rows) - len(shown):,} more rows, which --csv or --json gives")
    for row in {row["policy"]: row for row in reversed(rows) if row["reason"]}.values():
        say(f"First skipped on {row['scenario']}: {row['reason']}")
    if any(row.get("undecided") for row in rows):
        say("A row with undecided runs has no mean; allow an --epsilon, or raise --max-samples")


def _cell(column: str, value: float | None, runs: int) -> str:
    if column != "best_arm_led" or value is None:
        return figure(value)
    return share_of_runs(value, runs)


def _print_standings(standings: dict[str, dict[str, Any]]) -> None:
    say()
    print_table(
        ("Policy", "Scenarios", "Lowest in", f"Ratio to {next(iter(standings))} (geometric mean)"),
        (
            (policy, f"{of['scenarios']:,}", f"{of['lowest_in']:,}", figure(of["ratio_to_first"]))
            for policy, of in standings.items()
        ),
    )
