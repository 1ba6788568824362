"""A file's cells, before any of them has a meaning, and the limits on their number."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from corbandit.arrays import Ints
from corbandit.errors import FileError

MAX_TABLE_BYTES = 256 * 2**20  # for a workbook, once unpacked
MAX_ROWS = 50_000_000
MAX_COLUMNS = 5_000
TOP_ROWS = 60  # the rows that show a file's dialect, header and decimal mark

Cells: TypeAlias = Any  # a NumPy array or a pandas Categorical


class Dialect(NamedTuple):
    """How a file is written, where its user says. The reader works out the rest."""

    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Grid:
    """A file's cells, column by column, and the line on which each row starts."""

    columns: list[Cells]
    lines: Ints
    delimiter: str | None = None  # None for a workbook
    notes: tuple[str, ...] = ()
    repeated: int = 0  # in a later piece of a file, the lines before this one were read already
    unsaved: tuple[tuple[int, int], ...] = ()  # the row and position of formulas with no value


def check_bytes(size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise FileError(
            f"larger than the limit of {MAX_TABLE_BYTES >> 20} MB for a table; "
            "drop the columns that aren't needed, or pass a data frame from Python"
        )


def columns_of(frame: pd.DataFrame) -> list[Cells]:
    return [cells.values for _, cells in frame.items()]
