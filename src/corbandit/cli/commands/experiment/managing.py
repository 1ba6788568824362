"""Creating an experiment, changing its rules, and ending it."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from corbandit.cli.arguments import JsonOption, ModelArgument, parse_pairs
from corbandit.cli.commands.experiment.shared import NameArgument, StoreArgument, confirm, opened
from corbandit.cli.table_options import Features, Group, with_reading
from corbandit.cli.terminal import notice
from corbandit.errors import OptionError, listing

Arm = Annotated[str, Argument(metavar="ARM", help="The arm's name: a price, say.")]


def create(
    store: StoreArgument,
    name: NameArgument,
    model: ModelArgument,
    policy: Annotated[str, Option("--policy", "-p", help="name or name:option=value,...")] = "auto",
    seed: Annotated[int | None, Option(help="Fixes the random choices.  [default: any]")] = None,
    floor: Annotated[float, Option(help="Each arm's least probability.")] = 0,
    window: Annotated[str | None, Option(help="How long to wait for a report: 12h, 3d.")] = None,
    silence: Annotated[
        str | None, Option(help="The outcome or reward to count if none comes by then.")
    ] = None,
    half_life: Annotated[
        str | None, Option(help="How long a result takes to lose half its weight: 2w.")
    ] = None,
    feature: Features = None,
    baseline: Annotated[
        list[str] | None,
        Option(metavar="[GROUP=]ARM", help="The arm used until now; repeatable, for groups."),
    ] = None,
    holdout: Annotated[
        float | None, Option(help="The share of decisions that stay on the baseline: 0.1.")
    ] = None,
    holdout_by: Annotated[
        str, Option(metavar="decision|group", help="What that share is a share of.")
    ] = "decision",
    hold_out: Annotated[
        list[str] | None, Option(metavar="GROUP", help="Or hold out this group; repeatable.")
    ] = None,
    max_step: Annotated[
        int | None, Option(help="How many arms a group's choice may move from its last.")
    ] = None,
    items: Annotated[
        Path | None, Option(help="A table of each product's own terms, prices and baseline.")
    ] = None,
    holidays: Annotated[
        str | None, Option(help="The country, and any region, whose holidays count: DE-BY.")
    ] = None,
    timezone: Annotated[
        str | None, Option(help="Where the shop's days begin and end: Australia/Sydney.")
    ] = None,
    stock: Annotated[float | None, Option(help="The units that prices must make last.")] = None,
    budget: Annotated[float | None, Option(help="The money that bids must make last.")] = None,
    until: Annotated[str | None, Option(help="The stock's or budget's last day.")] = None,
    per: Annotated[str | None, Option(help="Or how often the budget is renewed: 1d.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Start an experiment. An existing one is never overwritten."""
    from corbandit.cli.commands.model.typed_problem import typed_model
    from corbandit.live.experiment.experiment import Experiment

    if hold_out and holdout is not None:
        raise OptionError("give a share with --holdout or groups with --hold-out, not both")
    loaded = typed_model(model)
    with Experiment.create(
        store, name, loaded, policy, seed=seed, floor=floor,
        window=window, silence=silence, half_life=half_life,
        features=parse_pairs("--feature", feature, "NAME=KIND"),
        baseline=_baseline(baseline, loaded.arms), holdout=hold_out or holdout,
        holdout_by=holdout_by, max_step=max_step, items=items, holidays=holidays, timezone=timezone,
        stock=stock, budget=budget, until=until, per=per,
    ) as made:  # fmt: skip
        offer = f", with arms {listing(loaded.arms)}" if loaded.arms else ""
        offer = f", with {len(made.items):,} items" if items else offer
        sentence = f"Created {made.name!r} in {made.store}{offer}."
        confirm(as_json, sentence, name=made.name, store=str(made.store), arms=loaded.arms)


def add(
    store: StoreArgument,
    name: NameArgument,
    arm: Arm,
    table: Annotated[
        str | None,
        Option(help="""Unless a builder made the model, the arm's JSON: '{"rewards": [0, 5]}'."""),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Offer a new arm, or a retired one again."""
    try:
        entry = None if table is None else json.loads(table)
    except (ValueError, RecursionError) as error:
        raise OptionError(
            f"""--table isn't JSON ({error}); write it as '{{"rewards": [0, 5]}}'"""
        ) from None
    with opened(store, name) as experiment:
        changed, arms = experiment.add_arm(arm, entry), experiment.active_arms
    news = "Added" if changed else "Nothing changed"
    confirm(as_json, f"{news}. On offer: {listing(arms)}.", changed=changed, active_arms=arms)


def retire(store: StoreArgument, name: NameArgument, arm: Arm, as_json: JsonOption = False) -> None:
    """Stop choosing an arm. Its results still count."""
    with opened(store, name) as experiment:
        changed, arms = experiment.retire_arm(arm), experiment.active_arms
    news = "Retired" if changed else "Nothing changed"
    confirm(as_json, f"{news}. On offer: {listing(arms)}.", changed=changed, active_arms=arms)


def set_terms(
    store: StoreArgument,
    name: NameArgument,
    cost: Annotated[float | None, Option(help="What a sale, or a unit stocked, costs.")] = None,
    value: Annotated[float | None, Option(help="What a won auction is worth.")] = None,
    price: Annotated[float | None, Option(help="What a stocked unit sells for.")] = None,
    salvage: Annotated[float | None, Option(help="What an unsold unit brings back.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Change the economics from now on. Nothing is forgotten."""
    given = {"cost": cost, "value": value, "price": price, "salvage": salvage}
    terms = {term: amount for term, amount in given.items() if amount is not None}
    if not terms:
        raise OptionError("give at least one of --cost, --value, --price and --salvage")
    with opened(store, name) as experiment:
        changed, now = experiment.set_terms(**terms), experiment.model.line_under({}).terms
    listed = listing(f"{term} {amount:g}" for term, amount in now.items())
    news = "Set" if changed else "Nothing changed"
    confirm(as_json, f"{news}. The terms are {listed}.", changed=changed, terms=now)


@with_reading
def set_items(
    store: StoreArgument,
    name: NameArgument,
    file: Annotated[Path, Argument(metavar="FILE", help="A table with a row for each product.")],
    group: Group = None,
    replace: Annotated[
        bool, Option("--replace", help="Drop the items and columns that the file leaves out.")
    ] = False,
    as_json: JsonOption = False,
    *,
    dialect: dict[str, Any],
) -> None:
    """Store products' own terms, prices, limits and baselines. An empty cell clears one."""
    with opened(store, name) as experiment:
        changed = experiment.set_items(file, group=group, replace=replace, **dialect)
        count = len(experiment.items)
    news = "Set" if changed else "Nothing changed"
    confirm(as_json, f"{news}. Items stored: {count:,}.", changed=changed, items=count)


def add_features(
    store: StoreArgument,
    name: NameArgument,
    features: Annotated[
        list[str], Argument(metavar="NAME=KIND...", help="Each is a category or a number.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Declare more features. Earlier results still count, with no value for them."""
    with opened(store, name) as experiment:
        changed = experiment.add_features(parse_pairs("the features", features, "NAME=KIND"))
        now = experiment.features
    news = "Added" if changed else "Nothing changed"
    confirm(as_json, f"{news}. The features are {listing(now)}.", changed=changed, features=now)


def conclude(
    store: StoreArgument,
    name: NameArgument,
    arm: Annotated[
        str | None, Argument(metavar="[ARM]", help="The arm to serve.  [default: the best]")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Stop exploring: serve one arm, or the best for each context."""
    with opened(store, name) as experiment:
        changed = experiment.conclude(arm)
    news = "Concluded" if changed else "Nothing changed"
    served = "the best for its context" if arm is None else arm
    confirm(as_json, f"{news}. Every new decision gets {served}.", changed=changed)


def reopen(store: StoreArgument, name: NameArgument, as_json: JsonOption = False) -> None:
    """Explore again, after conclude."""
    with opened(store, name) as experiment:
        changed = experiment.reopen()
    confirm(as_json, "Reopened." if changed else "Nothing changed: it was open.", changed=changed)


def forget(
    store: StoreArgument,
    name: NameArgument,
    keys: Annotated[list[str], Argument(metavar="KEY...", help="Customers, or their keys.")],
    as_json: JsonOption = False,
) -> None:
    """Erase customers' names, keys and contexts for good, and keep the anonymous results."""
    with opened(store, name) as experiment:
        pulls = experiment.forget(keys if len(keys) > 1 else keys[0])
    message = f"Forgotten. Their results ({pulls:,}) still count, with no key or context."
    confirm(as_json, message, pulls=pulls)


def delete(
    store: StoreArgument,
    name: NameArgument,
    again: Annotated[
        str | None, Option("--confirm", metavar="NAME", help="The name again.  [default: ask]")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Remove an experiment and its whole log, for good."""
    with opened(store, name) as experiment:
        if again is None:
            notice(f"This deletes {experiment.name!r} for good. Type its name again:")
            again = sys.stdin.readline().strip()
        experiment.delete(again)
    confirm(as_json, f"Deleted {experiment.name!r}.", changed=True)


def _baseline(given: list[str] | None, arms: tuple[str, ...]) -> str | dict[str, str] | None:
    if given and len(given) == 1 and ("=" not in given[0] or given[0].strip() in arms):
        return given[0]
    # A group's name is any text, so unless an arm has a "=" too, the last one ends the name.
    in_name = not any("=" in arm for arm in arms)
    form = "one ARM, or GROUP=ARM for each group"
    return parse_pairs("--baseline", given, form, equals_in_name=in_name) or None
