"""A model typed as a table: states in rows, arms in columns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.errors import DataError, located
from corbandit.model.files.model_file import Document
from corbandit.model.limits import check_size
from corbandit.model.model import Model
from corbandit.model.scenario import checked_mix
from corbandit.phrasing import either

if TYPE_CHECKING:
    from corbandit.tables.columns import Column


def from_table(source: Any, probabilities: bool | None = None, **reading: Any) -> Model:
    """A model from a file or frame whose first column names the states and whose others are arms.

    The cells are exact rewards or, with `probabilities=True`, the chances of a reward of 1. Say
    which if they all lie between 0 and 1. A column called "mix" or "share" is not an arm.
    `reading` takes `decimal`, `delimiter`, `encoding` and `sheet`.
    """
    return read_typed_table(source, probabilities, **reading).model


def read_typed_table(source: Any, probabilities: bool | None, **reading: Any) -> Document:
    """The table's model, and its mix if it has one."""
    from corbandit.tables.reading import check_reading, read_table

    check_reading(reading, "probabilities")
    table = read_table(source, **reading)
    with located(table.source):
        check_size(len(table.columns) - 2, len(table))
    shares = table.find("mix", "share")
    columns = [table.column_at(at) for at in range(len(table.columns))]
    columns = [column for column in columns if shares is None or column.name != shares.name]
    if len(columns) < 2 or not len(table):
        raise DataError(
            f"{table.source}: a table needs a header that names the arms, and under it a row for "
            "each state, with the state's name first"
        )
    first, *columns = columns
    # Such a row can't be told from a title when the arms' names under it are numbers.
    for column in columns:
        if column.name in table.unnamed:
            raise DataError(
                f"{table.source}: {column.name} has no name in the row taken as the header; "
                f"name its arm or, if that row is a title, remove it ({table.contents})"
            )
    states = first.texts()
    first.refuse(states.isna(), "isn't a state's name; give one")
    cells = np.array([_filled(column, bool(probabilities)) for column in columns])
    arms = table.as_names([column.name for column in columns])
    mix = None if shares is None else _filled(shares, are_chances=True)
    with located(table.source):
        model = _model(cells, arms, list(states), probabilities)
        return Document(model, None if mix is None else checked_mix(mix, model))


def _filled(column: "Column", are_chances: bool) -> Floats:
    numbers = column.numbers()
    column.refuse(np.isnan(numbers), "isn't a number; every cell needs one")
    if are_chances:
        column.refuse((numbers < 0) | (numbers > 1), "isn't a probability; write 0.45 or 45%")
    return numbers


def _model(cells: Floats, arms: list[str], states: list[Any], probabilities: bool | None) -> Model:
    if probabilities:
        chances = np.stack([np.round(1 - cells, 15), cells], axis=2)
        return Model.from_probabilities(chances, [0, 1], arms, states)
    if probabilities is None and cells.min() >= 0 and cells.max() <= 1 and (cells % 1).any():
        raise DataError(
            "every cell lies between 0 and 1, so they could be chances of a purchase or exact "
            "rewards; say which with "
            + either(command="--probabilities or --rewards", python="probabilities=True or False")
        )
    return Model.from_rewards(cells, arms, states)
