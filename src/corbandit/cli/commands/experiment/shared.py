"""What the subcommands have in common."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from corbandit.cli.terminal import print_json, say

if TYPE_CHECKING:
    from corbandit.live.experiment.experiment import Experiment

StoreArgument = Annotated[
    str, Argument(metavar="STORE", help="A SQLite file, or a postgresql:// URL.")
]
NameArgument = Annotated[str, Argument(metavar="NAME", help="The experiment's name.")]


def opened(store: str, name: str) -> "Experiment":
    from corbandit.live.experiment.experiment import Experiment

    return Experiment.open(store, name)


def known_group(experiment: "Experiment", parts: list[str] | None) -> str | None:
    """A typed group, spelt as the experiment spells it, as it would be from a file."""
    from corbandit.model.features import checked_group
    from corbandit.model.groups import known_spellings

    if not parts or (name := checked_group(tuple(parts))) is None:
        return None
    return known_spellings([name], [*experiment.items, *experiment.groups])[0]


def confirm(as_json: bool, sentence: str, **content: Any) -> None:
    if as_json:
        print_json(content)
    else:
        say(sentence)
