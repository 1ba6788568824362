"""A table's cells, before any of them has a meaning, and the limits on their number."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from corbandit.arrays import Flags, Ints
from corbandit.errors import FileError
from corbandit.model.names import as_name

MAX_TABLE_BYTES = 4 * 2**30  # once unpacked
MAX_ROWS = 50_000_000
MAX_COLUMNS = 5_000
TOP_ROWS = 60  # the rows that show a file's delimiter, header and decimal mark


class Dialect(NamedTuple):
    """How a file is written, where its user says. The reader works out the rest."""

    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True, eq=False)
class Cells:
    """One column: each row's position among the `distinct` values, which are each read once."""

    codes: Any
    distinct: "pd.Series[Any]"

    @classmethod
    def of(cls, values: Any) -> Self:
        try:
            codes, distinct = pd.factorize(values, use_na_sentinel=False)
        except TypeError:  # a frame's cell may hold a list, such as an item's prices
            typed = ["; ".join(map(as_name, cell)) if np.ndim(cell) else cell for cell in values]
            return cls.of(np.array(typed, object))
        if isinstance(distinct.dtype, pd.CategoricalDtype):
            distinct = np.asarray(distinct)
        return cls(codes.astype(np.int32), pd.Series(distinct, dtype=distinct.dtype))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.codes[rows], self.distinct)

    def tolist(self) -> list[Any]:
        return self.distinct.take(self.codes).tolist()

    def in_use(self) -> Self:
        """The same cells, without the distinct values that no row has."""
        is_used = np.zeros(len(self.distinct), bool)
        is_used[self.codes] = True
        if is_used.all():
            return self
        codes = (np.cumsum(is_used, dtype=np.int32) - 1)[self.codes]
        return type(self)(codes, self.distinct[is_used].reset_index(drop=True))

    def are_blank(self) -> Flags:
        return np.asarray((self.distinct == "").to_numpy(bool)[self.codes])


@dataclass(frozen=True)
class Grid:
    """A file's cells, column by column, and the line on which each row starts."""

    columns: list[Cells]
    lines: Ints
    delimiter: str | None = None  # None for a workbook, which the last three describe
    notes: Sequence[str] = ()
    unsaved: dict[int, Ints] = field(default_factory=dict)  # by column, formulas never worked out
    merges: Sequence[tuple[int, int, int]] = ()  # a cell's column, and its first and last rows
    counts_from_1904: bool = False


def check_extent(rows: int = 0, columns: int = 0, size: int = 0) -> None:
    for count, most, what, remedy in (
        (rows, MAX_ROWS, "rows", "split it, say by region"),
        (columns, MAX_COLUMNS, "columns", "drop some"),
        (size, MAX_TABLE_BYTES, "bytes", "drop the columns that aren't needed, or save Parquet"),
    ):
        if count > most:
            raise FileError(f"larger than the limit of {most:,} {what} for a table; {remedy}")
