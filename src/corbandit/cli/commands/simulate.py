"""`corbandit simulate`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from corbandit.cli import arguments as shared
from corbandit.cli import rehearsing
from corbandit.cli.terminal import (
    figure,
    interval,
    print_json,
    print_table,
    progress_bar,
    say,
    share_of_runs,
)
from corbandit.errors import OptionError, listing
from corbandit.report.nouns import nouns_for

if TYPE_CHECKING:
    from corbandit.model.model import Model

COMPARED_BY_DEFAULT = ["ucb", "c-ucb", "u-c-ucb", "ts", "latent-ts", "auto"]
_ARMS_SHOWN = 12


def register(app: Typer) -> None:
    app.command()(simulate)


def simulate(
    source: shared.ScenarioArgument,
    policies: shared.PoliciesOption = None,
    rounds: Annotated[int, Option(help="Rounds in each run.")] = 10_000,
    batch: Annotated[int, Option(help="Hold each chosen arm for this many rounds.")] = 1,
    delay: Annotated[int, Option(help="Rounds that pass before a result arrives.")] = 0,
    baseline: rehearsing.Baseline = None,
    holdout: rehearsing.Holdout = None,
    max_step: rehearsing.MaxStep = None,
    runs: shared.RunsOption = 100,
    seed: shared.SeedOption = 0,
    workers: shared.WorkersOption = None,
    mix: shared.MixOption = None,
    plot: shared.PlotOption = None,
    lower_bound: Annotated[
        bool, Option("--lower-bound", help="Add the Graves-Lai asymptotic slope to the plot.")
    ] = False,
    csv: shared.CsvOption = None,
    as_json: shared.JsonOption = False,
) -> None:
    """Compare policies' regret on a scenario."""
    from corbandit.cli.own_policies import typed_policies
    from corbandit.evaluate.simulation import regret
    from corbandit.model.scenario import Scenario

    scenario = Scenario.load(source, shared.parse_mix(mix))
    shared.check_outputs(plot, csv, source=source)
    if lower_bound and not plot:
        raise OptionError("--lower-bound is drawn on the plot; add --plot regret.png")
    with progress_bar("Simulating") as progress:
        texts = shared.split_policies(policies) if policies else _suited_to(scenario.model)
        listed = typed_policies(texts)
        result = regret.simulate(
            scenario,
            listed,
            rounds,
            runs,
            seed,
            workers,
            batch=batch,
            delay=delay,
            baseline=baseline,
            holdout=holdout,
            max_step=max_step,
            progress=progress,
        )
    summary = result.summary()
    try:
        if as_json:
            print_json(summary)
        else:
            _print_regret(source, summary)
            _print_comparison(summary["policies"])
            _print_pulls(dict(zip(scenario.model.arms, scenario.gaps, strict=True)), summary)
            rehearsing.print_rehearsals(result.rehearsals, nouns_for(None))
    finally:  # a closed pipe, as after `| head`, must not lose the files
        if csv:
            result.to_csv(csv)
        if plot:
            result.plot(plot, lower_bound=lower_bound)


def _suited_to(model: "Model") -> list[str]:
    """The usual comparison, without the policies that would refuse the model."""
    from corbandit.policies.registry import as_policy

    usual = COMPARED_BY_DEFAULT
    if model.hides_rewards:
        return [name for name in usual if not as_policy(name).needs_rewards]
    if model.has_pseudo_rewards:
        return [*usual, "c-ucb:reference=frequent", "c-ts:reference=frequent"]
    return usual


def _print_regret(source: str, summary: dict[str, Any]) -> None:
    heading = f"{source}: {summary['runs']:,} runs of {summary['rounds']:,} rounds"
    if summary["batch"] > 1:
        heading += f", each arm held for {summary['batch']:,}"
    if summary["delay"]:
        heading += f", results delayed by {summary['delay']:,}"
    say(heading)
    say(f"Best arm: {listing(summary['best_arms'])}\n")
    rows = [
        (
            policy,
            figure(found["regret"]),
            interval(found["low"], found["high"]),
            share_of_runs(found["best_arm_led"], summary["runs"]),
        )
        for policy, found in summary["policies"].items()
    ]
    print_table(("Policy", "Mean regret", "95% interval", "Best arm led"), rows)


def _print_comparison(policies: dict[str, dict[str, Any]]) -> None:
    (first, of_first), *others = policies.items()
    columns = {}
    if of_first["regret_share"]:
        shares = (found["regret_share"]["mean"] for found in policies.values())
        columns["Share of the best reward lost"] = [f"{figure(100 * share)}%" for share in shares]
    if others:
        paired = [found["minus_first"] for _, found in others]
        columns[f"Regret minus {first}'s"] = ["", *(figure(of["mean"]) for of in paired)]
        columns["95% interval, paired"] = ["", *(interval(of["low"], of["high"]) for of in paired)]
    if columns:
        say()
        print_table(("Policy", *columns), zip(policies, *columns.values(), strict=True))


def _print_pulls(gaps: dict[str, float], summary: dict[str, Any]) -> None:
    pulls = {policy: found["pulls"] for policy, found in summary["policies"].items()}
    by_use = sorted(gaps, key=lambda arm: (gaps[arm] > 0, -sum(of[arm] for of in pulls.values())))
    shown, rest = by_use[:_ARMS_SHOWN], by_use[_ARMS_SHOWN:]
    rows = [
        (arm, figure(gaps[arm]), *(f"{of[arm]:,.0f}" for of in pulls.values()))
        for arm in sorted(shown, key=gaps.__getitem__)
    ]
    if rest:
        totals = (f"{sum(of[arm] for arm in rest):,.0f}" for of in pulls.values())
        rows.append((f"{len(rest):,} more", "", *totals))
    say("\nMean pulls\n")
    print_table(("Arm", "Gap", *pulls), rows)
