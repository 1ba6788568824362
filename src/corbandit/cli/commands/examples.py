"""`corbandit examples`."""

from typer import Typer

from corbandit.cli.arguments import JsonOption
from corbandit.cli.terminal import print_json, print_table


def register(app: Typer) -> None:
    app.command()(examples)


def examples(as_json: JsonOption = False) -> None:
    """List the bundled scenarios, which every command takes by name."""
    from corbandit.model.files.loading import EXAMPLES, example_names, load

    described = {
        name: load(EXAMPLES / f"{name}.json").model.description for name in example_names()
    }
    if as_json:
        print_json(described)
    else:
        print_table(("Name", "Description"), described.items(), left=2)
