"""`corbandit experiment`. docs/experiments.md is the manual."""

from typer import Typer

from corbandit.cli.commands.experiment import managing, outcomes, plans, reports


def register(app: Typer) -> None:
    group = Typer(no_args_is_help=True, help="Run a live experiment, kept in a database.")
    for command in (
        *(managing.create, plans.choose, plans.plan),
        *(outcomes.record, outcomes.observe, outcomes.correct, outcomes.void),
        *(managing.add, managing.retire, reports.report, reports.export),
        *(managing.set_terms, managing.set_items, managing.add_features),
        *(managing.conclude, managing.reopen, managing.forget, managing.delete),
    ):
        group.command()(command)
    group.command("list")(reports.list_experiments)
    app.add_typer(group, name="experiment")
