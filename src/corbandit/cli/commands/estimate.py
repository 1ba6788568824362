"""`corbandit estimate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from corbandit.cli import arguments as shared
from corbandit.cli import table_options as table
from corbandit.cli.terminal import figure, interval, print_json, print_table, progress_bar, say
from corbandit.errors import listing

if TYPE_CHECKING:
    from corbandit.analysis.estimation.estimates import Estimate

_MOST_ROWS = 40
_HIDDEN_VALUES = {"pricing": "willingness to pay", "bidding": "rivals' bids"}


def register(app: Typer) -> None:
    app.command()(estimate)


@table.with_reading
def estimate(
    source: shared.ModelArgument,
    log: Annotated[Path, Argument(metavar="LOG", help="A table with a row for each pull.")],
    feature: table.Features = None,
    context: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A feature's value to estimate for; repeatable."),
    ] = None,
    group: Annotated[
        list[str] | None,
        Option(help="The column of products, shops or regions (repeatable), or the one to see."),
    ] = None,
    time: Annotated[
        str | None, Option(help="The column of dates, or the date to estimate for.")
    ] = None,
    term: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Replace one of a builder's terms; repeatable."),
    ] = None,
    method: Annotated[
        str, Option(help="maximum-likelihood, pseudo-inverse or pseudo-distribution.")
    ] = "maximum-likelihood",
    doubt: Annotated[bool, Option("--doubt", help="Allow for error in any table.")] = False,
    draws: Annotated[int | None, Option(help="Posterior draws.  [default: up to 2000]")] = None,
    seed: shared.SeedOption = 0,
    arm: Annotated[str | None, Option(help="The column of arms.  [default: arm]")] = None,
    reward: Annotated[str | None, Option(help="The column of rewards.  [default: reward]")] = None,
    outcome: Annotated[
        str | None, Option(help="The column of outcomes' labels.  [default: outcome]")
    ] = None,
    items: Annotated[
        Path | None, Option(help="A table of each group's own terms and prices.")
    ] = None,
    holidays: Annotated[
        str | None, Option(help="The shop's country, as FR, or with a region, as DE-BY.")
    ] = None,
    plot: shared.PlotOption = None,
    as_json: shared.JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Learn the mix and every arm's mean from a log, and check the model against it."""
    from corbandit.analysis.estimation.estimate import estimate as estimate_log
    from corbandit.cli.commands.model.typed_problem import typed_model

    model = typed_model(source)
    shared.check_outputs(plot, source=source)
    options = table.named(reading, arm=arm, reward=reward, outcome=outcome, group=group, time=time)
    options |= {"items": items, "holidays": holidays}
    options["features"] = shared.parse_pairs("--feature", feature, "NAME=KIND")
    options["context"] = shared.parse_pairs("--context", context)
    options["terms"] = shared.parse_pairs("--term", term)
    with progress_bar("Estimating"):
        found = estimate_log(model, log, method, seed, draws, doubt, **options)
    try:
        if as_json:
            print_json(found.summary())
        else:
            _print_verdict(source, found)
            _print_arms(found)
            _print_groups(found)
            _print_effects(
                found, _HIDDEN_VALUES.get(model.line.kind, "demand") if model.line else ""
            )
            _print_elasticities(found)
            if found.states:
                _print_mix(found)
    finally:  # a closed pipe, as after `| head`, must not lose the file
        if plot:
            found.plot(plot)


def _print_verdict(source: str, found: "Estimate") -> None:
    say(f"{source}: {found.observations:,.0f} observations, {found.method} estimates")
    say(f"Model check: {'passed' if found.check.passed else 'FAILED'}. {found.check.message}")
    if found.doubted:
        say("The intervals allow for error in the table.")
    if found.by_group or found.effects:
        say("Pulls are the whole log's. Whatever wasn't asked for is taken as typical.")
    if found.observations:
        chance = found.arms[found.best_arm].probability_best
        whose = f" for {found.group}" if found.group and len(found.by_group) > 1 else ""
        say(f"Best arm so far{whose}: {found.best_arm} (probability {_chance(chance)})")


def _print_arms(found: "Estimate") -> None:
    shown = set(sorted(found.arms, key=lambda name: found.arms[name].expected_loss)[:_MOST_ROWS])
    arms = {name: arm for name, arm in found.arms.items() if name in shown}
    rows = [
        (
            name,
            f"{arm.pulls:,.0f}",
            figure(arm.mean) + ("" if arm.identified else "*"),
            interval(arm.low, arm.high),
            _chance(arm.probability_best),
            figure(arm.expected_loss),
        )
        for name, arm in arms.items()
    ]
    say()
    print_table(("Arm", "Pulls", "Mean", "95% interval", "Best", "Expected loss"), rows)
    if len(arms) < len(found.arms):
        say(f"The best {len(arms)} of {len(found.arms):,} arms; --json has them all.")
    if not all(arm.identified for arm in arms.values()):
        say("* A guess: the arms played so far can't settle it. Read the interval.")


def _print_groups(found: "Estimate") -> None:
    largest = sorted(found.by_group, key=lambda name: -found.by_group[name].observations)
    shown = set(largest[:_MOST_ROWS])
    rows = [
        (
            name,
            group.best_arm,
            f"{group.observations:,.0f}",
            figure(group.mean),
            interval(group.low, group.high),
            _chance(group.probability_best),
        )
        for name, group in found.by_group.items()
        if name in shown
    ]
    if rows:
        say()
        print_table(("Group", "Best arm", "Pulls", "Mean", "95% interval", "Best"), rows, left=2)
    if len(shown) < len(largest):
        say(f"The largest {len(shown)} of {len(largest):,} groups; --json has them all.")


def _print_elasticities(found: "Estimate") -> None:
    by_group = {name: group.elasticity for name, group in found.by_group.items()}
    slopes = [(name, of) for name, of in (by_group or {"": found.elasticity}).items() if of]
    rows = [
        (
            name,
            figure(of.mean) + "*" * (of.lowest_price == of.highest_price),
            interval(of.low, of.high),
        )
        for name, of in slopes[:_MOST_ROWS]
    ]
    if rows:
        say()
        print_table(("Group", "Elasticity", "95% interval"), rows)
    if any(row[1].endswith("*") for row in rows):
        say("* Its price has never moved, so this is a guess from other products.")


def _print_effects(found: "Estimate", hidden_value: str) -> None:
    shown = set(sorted(found.effects, key=lambda effect: -abs(effect.change))[:_MOST_ROWS])
    rows = [
        (
            effect.feature,
            f"up by {figure(effect.step)}" if effect.category is None else effect.category,
            hidden_value if effect.state is None else f"share of {effect.state}",
            f"{effect.change:+z.0%}",
            f"{effect.low:+z.0%} to {effect.high:+z.0%}",
        )
        for effect in found.effects
        if effect in shown
    ]
    if rows:
        say()
        print_table(("Feature", "Value", "Changes", "By", "95% interval"), rows, left=3)
    if len(shown) < len(found.effects):
        say(f"The largest {len(shown)} of {len(found.effects):,} effects; --json has them all.")


def _print_mix(found: "Estimate") -> None:
    shown = set(sorted(found.states, key=lambda name: -found.states[name].high)[:_MOST_ROWS])
    rows = [
        (name, "?" if state.share is None else _share(state.share), _shares(state.low, state.high))
        for name, state in found.states.items()
        if name in shown
    ]
    say()
    print_table(("State", "Share", "95% interval"), rows)
    if len(shown) < len(found.states):
        say(f"The largest {len(shown)} of {len(found.states):,} states; --json has them all.")
    if found.groups:
        say("\nThe data can't tell these states apart, and give only their total:\n")
        totals = [
            (listing(g.states), _share(g.share), _shares(g.low, g.high)) for g in found.groups
        ]
        print_table(("States", "Share", "95% interval"), totals)


def _chance(probability: float) -> str:
    """Draws can't show that anything is certain."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def _share(share: float) -> str:
    return f"{share:z.1%}"


def _shares(low: float, high: float) -> str:
    return f"{_share(low)} to {_share(high)}"
