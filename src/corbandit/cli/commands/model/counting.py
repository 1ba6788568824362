"""`corbandit model fit` and `table`, whose arms and states come from a file."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from corbandit.cli.arguments import JsonOption
from corbandit.cli.commands.model.model_options import (
    Out,
    Values,
    check_out,
    column_option,
    parse_values,
    saved,
)
from corbandit.cli.commands.model.printing import print_names, print_survey, print_written
from corbandit.cli.table_options import with_reading
from corbandit.cli.terminal import print_json

File = Annotated[Path, Argument(metavar="FILE", help="A CSV file, a workbook or Parquet.")]


@with_reading
def fit(
    file: File,
    state: Annotated[str, column_option("Each row's state, such as the customer's segment.")],
    out: Out,
    arm: Annotated[str | None, column_option("Each row's arm.")] = None,
    reward: Annotated[str | None, column_option("Each row's reward.")] = None,
    arms: Annotated[
        list[str] | None, column_option("Or one column an arm: A,B,C or 'Rate*'; repeatable.")
    ] = None,
    successes: Annotated[str | None, column_option("Or, with --arm, a count of successes")] = None,
    totals: Annotated[str | None, column_option("out of this many.")] = None,
    bins: Annotated[int | None, Option(help="Cut rewards into this many outcomes.")] = None,
    values: Values = None,
    respondent: Annotated[
        str | None, column_option("Who answered, or 'row'; it gives C-UCB its pseudo-rewards.")
    ] = None,
    as_json: JsonOption = False,
    *,
    dialect: dict[str, Any],
) -> None:
    """Count a survey's answers into a model.

    It says that the best arm depends on the state if every arm trails another in some state, by
    a one-sided z-test at 5% with Bonferroni's correction. It says "unclear" if chance could
    explain the different leaders.

    Rewards may take 50 values. For more, --bins cuts them into outcomes with about equal shares
    of the answers, and each arm keeps its mean. Report live results by the bin's label, such as
    "1.5 to 4", which includes its upper end.
    """
    from corbandit.model.files.model_file import Document
    from corbandit.problems import fit_survey

    check_out(out, file)
    layout: dict[str, Any] = {"arms": arms, "successes": successes, "totals": totals, "bins": bins}
    layout |= {"values": parse_values(values), "respondent": respondent}
    found = fit_survey(file, state=state, arm=arm, reward=reward, **layout, **dialect)
    summary = saved(Document(found.model, found.scenario.mix), out) | found.summary()
    if as_json:
        print_json(summary)
    else:
        print_survey(summary)
        print_written(summary, "each state's share of the answers")


@with_reading
def table(
    file: File,
    out: Out,
    probabilities: Annotated[
        bool | None,
        Option("--probabilities/--rewards", help="Cells are chances of a purchase, or rewards."),
    ] = None,
    as_json: JsonOption = False,
    *,
    dialect: dict[str, Any],
) -> None:
    """Read a typed table, with states in rows and arms in columns.

    The first column names the states. A column called "mix" holds their shares.
    """
    from corbandit.model.names import numeric_value
    from corbandit.problems.doubts import slip_notes
    from corbandit.problems.typed_table import read_typed_table
    from corbandit.tables.reading import read_table

    check_out(out, file)
    typed = read_table(file, **dialect)
    document = read_typed_table(typed, probabilities)
    notes = [*typed.notes, *slip_notes(document.model)]
    if all(numeric_value(state) is not None for state in document.model.states):
        notes.append("the first column's numbers were taken as the states' names, not as an arm")
    summary = saved(document, out) | {"notes": notes}
    if as_json:
        print_json(summary)
    else:
        print_names(summary)
        print_written(summary, None if document.mix is None else "the table's")
