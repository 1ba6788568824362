"""`corbandit identify`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from corbandit.cli import arguments as shared
from corbandit.cli.terminal import (
    figure,
    interval,
    notice,
    print_json,
    print_table,
    progress_bar,
    say,
)
from corbandit.errors import listing

if TYPE_CHECKING:
    from corbandit.evaluate.simulation.identification import Identification

_ARMS_SHOWN = 12


def register(app: Typer) -> None:
    app.command()(identify)


def identify(
    source: shared.ScenarioArgument,
    policy: Annotated[
        str,
        Option("--policy", "-p", help="certified, independent or elimination[:option=value,...]."),
    ] = "certified",
    delta: Annotated[
        float | None, Option(help="The chance of a wrong answer to allow.  [default: 0.05]")
    ] = None,
    epsilon: Annotated[
        float | None, Option(help="Accept an arm this far below the best mean.  [default: 0]")
    ] = None,
    max_samples: Annotated[
        int | None, Option(help="End a run undecided after this many pulls.  [default: 10000000]")
    ] = None,
    runs: Annotated[int, Option(help="Independent runs.")] = 100,
    seed: shared.SeedOption = 0,
    workers: shared.WorkersOption = None,
    mix: shared.MixOption = None,
    plot: shared.PlotOption = None,
    csv: shared.CsvOption = None,
    as_json: shared.JsonOption = False,
) -> None:
    """Measure the pulls needed to name the best arm, and how often it is wrong."""
    from corbandit.cli.own_policies import typed_policy
    from corbandit.evaluate.simulation import identification
    from corbandit.model.scenario import Scenario

    scenario = Scenario.load(source, shared.parse_mix(mix))
    shared.check_outputs(plot, csv, source=source)
    with progress_bar("Identifying") as progress:
        found = identification.identify(
            scenario,
            typed_policy(policy),
            delta,
            epsilon,
            runs,
            seed,
            max_samples,
            workers,
            progress=progress,
        )
    summary = found.summary()
    try:
        if as_json:
            print_json(summary)
        else:
            _print_plan(source, summary)
            _print_figures(summary)
            _print_arms(found, summary)
        for warning in summary["warnings"]:
            notice(f"warning: {warning}")
    finally:  # a closed pipe, as after `| head`, must not lose the files
        if csv:
            found.to_csv(csv)
        if plot:
            found.plot(plot)


def _print_plan(source: str, summary: dict[str, Any]) -> None:
    name, delta, epsilon = summary["policy"], summary["delta"], summary["epsilon"]
    say(f"{source}: {summary['runs']:,} runs of {name}")
    goal = f"an arm within {epsilon:g} of the best" if epsilon else "the best arm"
    say(f"Goal: {goal}, wrong with probability at most {delta:g}")
    say(f"Best arm: {listing(summary['best_arms'])}\n")


def _print_figures(summary: dict[str, Any]) -> None:
    samples, runs = summary["samples"], summary["runs"]
    beyond = f"over {summary['max_samples']:,}"
    mean, median, p90 = (samples[key] for key in ("mean", "median", "p90"))
    error_limit = f"the rate is under {100 * summary['error_rate_high']:.3g}%, with 95% confidence"
    rows = [
        ("Mean pulls", "unknown" if mean is None else figure(mean), _mean_note(summary)),
        ("Median", beyond if median is None else figure(median), ""),
        ("90th percentile", beyond if p90 is None else figure(p90), ""),
        ("Lower bound", figure(summary["lower_bound"]), _bound_note(summary)),
        ("Wrong", f"{summary['wrong']:,} of {runs:,}", error_limit),
        ("Undecided", f"{summary['undecided']:,} of {runs:,}", ""),
    ]
    print_table(("Figure", "Value", "Note"), rows, left=3)


def _mean_note(summary: dict[str, Any]) -> str:
    low, high = summary["samples"]["low"], summary["samples"]["high"]
    if summary["undecided"]:
        return "some runs did not end"
    return "" if low is None else f"95% interval {interval(low, high)}"


def _bound_note(summary: dict[str, Any]) -> str:
    reason = summary["why_no_lower_bound"]
    return f"none, as {reason}" if reason else "on the mean, for any method with this guarantee"


def _print_arms(found: "Identification", summary: dict[str, Any]) -> None:
    gaps = dict(zip(found.scenario.model.arms, found.scenario.gaps, strict=True))
    pulls, answers = summary["pulls"], summary["answers"]
    by_use = sorted(gaps, key=lambda arm: (gaps[arm] > 0, -answers[arm], -pulls[arm]))
    shown, rest = by_use[:_ARMS_SHOWN], by_use[_ARMS_SHOWN:]
    groups = [(arm, figure(gaps[arm]), [arm]) for arm in sorted(shown, key=gaps.__getitem__)]
    if rest:
        groups.append((f"{len(rest):,} more", "", rest))
    rows = [
        (name, gap, *(f"{sum(of[arm] for arm in arms):,.0f}" for of in (pulls, answers)))
        for name, gap, arms in groups
    ]
    say()
    print_table(("Arm", "Gap", "Mean pulls", "Answers"), rows)
