"""`corbandit model`: build a model file."""

from typer import Typer

from corbandit.cli.commands.model.building import bidding, pricing, shelf_pricing, stocking
from corbandit.cli.commands.model.counting import fit, table


def register(app: Typer) -> None:
    group = Typer(no_args_is_help=True, help="Build a model from prices, a history or a survey.")
    for command in (pricing, bidding, stocking, shelf_pricing, fit, table):
        group.command()(command)
    app.add_typer(group, name="model")
