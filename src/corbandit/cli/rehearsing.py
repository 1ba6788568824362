"""The live rules, as `backtest` and `simulate` take them and report on them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

from typer import Option

from corbandit.cli.terminal import figure, interval, say
from corbandit.report.nouns import Nouns

if TYPE_CHECKING:
    from corbandit.evaluate.rehearsal import Rehearsal

Baseline = Annotated[str | None, Option(help="The price, quantity or arm used until now.")]
Holdout = Annotated[
    float | None, Option(help="The share of decisions that stay on the baseline, such as 0.1.")
]
MaxStep = Annotated[
    int | None, Option(help="How many places along its list a decision may move from the last.")
]


def print_rehearsals(rehearsals: Mapping[str, "Rehearsal"], nouns: Nouns) -> None:
    for policy, found in rehearsals.items():
        say(
            f"\nThe live rules cost {policy} {figure(found.cost)} {nouns.a_pull} "
            f"(95% interval {interval(found.low, found.high)})."
        )
        if found.gain is not None:
            more = "less" if found.gain < 0 else "more"
            say(f"Its own choices earned {figure(abs(found.gain))} {more} than the baseline.")
        if found.pulls_to_show_gain is not None:
            count = f"{found.pulls_to_show_gain:,} {nouns.pull}s"
            say(f"The holdout would usually show that gain after {count}.")
