"""The one reader of users' tables: CSV in any dialect, .xlsx, and pandas or Polars frames.

    table = read_table("log.csv", expect=["arm", "reward"])
    arms = table.column("arm").texts()          # missing where a cell is empty or N/A
    rewards = table.column("reward").numbers()  # NaN there
    with located(table.place(row)):             # "log.csv: line 7"
        ...

Errors raised here name the file themselves.
"""

import copy
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, partial, reduce
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corbandit.arrays import Ints
from corbandit.errors import DataError, FileError, OptionError, listing, located, unknown
from corbandit.model.names import is_missing
from corbandit.phrasing import argument
from corbandit.tables.columns import Column, DecimalMark, tidy
from corbandit.tables.delimited import too_many_cells
from corbandit.tables.grids import TOP_ROWS, Cells, Dialect, Grid
from corbandit.tables.headers import Header, extent, find_header, loose, survey_header
from corbandit.tables.opening import read_grids
from corbandit.tables.totals import find_totals
from corbandit.tables.typed_numbers import marks_shown
from corbandit.tables.workbooks import UNSAVED

READING = Dialect._fields


class Table:
    """Named columns of one length, without the title, the blank rows or rows of totals.

    `source` names the table in messages, `columns` are the header's names, and `notes` say what
    the reader assumed, for the user to see. `unnamed` has the names made up for blank headers.
    `captions` are what a survey's second header row calls the columns, and find them too.
    """

    def __init__(
        self,
        source: str,
        header: Header,
        kept: Sequence[int],
        cells: Callable[[int], Cells],
        lines: Ints,
        decimal: DecimalMark,
        unit: str = "row",
        notes: Sequence[str] = (),
    ) -> None:
        self.source, self.lines, self.unit, self.notes = source, lines, unit, list(notes)
        self.columns = tuple(header.names[at] or f"column {at + 1}" for at in kept)
        self.captions = tuple(header.captions[at] for at in kept)
        self.unnamed = frozenset(f"column {at + 1}" for at in kept if not header.names[at])
        self._cells, self._decimal = cells, decimal

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        """Where a row (counted from 0) is, as its owner would look for it: "log.csv: line 7"."""
        return f"{self.source}: {self.unit} {self.lines[row]}"

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that the table has, or None.

        Letter case, blanks and punctuation count only where they tell two columns apart.
        """
        for name in names:
            for known, key in product((self.columns, self.captions), (tidy, loose)):
                found = [at for at, text in enumerate(known) if text and key(text) == key(name)]
                if len(found) > 1:
                    raise DataError(
                        f"{self.source}: columns {listing(at + 1 for at in found)} are all called "
                        f"{name!r}; rename all but one"
                    )
                if found:
                    return self.column_at(found[0])
        return None

    def column(self, *names: str) -> Column:
        """Like `find`, but a missing column is an error. A * in a name stands for any text."""
        fitting = [column for name in names if "*" in name for column in self.matching(name)]
        if len(fitting) > 1 and names[0] not in self.columns:
            raise DataError(
                f"{self.source}: {names[0]!r} fits columns {_listed(fitting)}; name one of them"
            )
        found = self.find(*(fitting if len(fitting) == 1 else names))
        if found is not None:
            return found
        near = self.matching(f"*{names[0].strip()}*")
        hint = f" ('*{names[0].strip()}*' would find {near[0]!r})" if len(near) == 1 else ""
        raise DataError(
            f"{self.source}: no column {' or '.join(map(repr, names))}{hint}; {self.contents}"
        )

    def matching(self, pattern: str) -> list[str]:
        """The columns' names that fit a pattern, in which * stands for any text."""
        wanted = re.sub(r"([?\[])", r"[\1]", tidy(pattern).casefold())
        by_name = [name for name in self.columns if fnmatchcase(name.casefold(), wanted)]
        captioned = zip(self.columns, self.captions, strict=True)
        return by_name or [
            of for of, text in captioned if text and fnmatchcase(text.casefold(), wanted)
        ]

    @property
    def contents(self) -> str:
        """What the table has, for a message about what it lacks."""
        notes = "".join(f" ({note})" for note in self.notes)
        return f"the columns are {_listed(self.columns) or 'none'}{notes}"

    def as_names(self, headers: Sequence[str]) -> list[str]:
        """Headers that name arms, read as cells would be: 9,90 becomes 9.9."""
        cells = np.array(headers, dtype=object)
        texts = Column("header", cells, lambda _: self.source, self._decimal).texts()
        return [
            header if pd.isna(text) else text for text, header in zip(texts, headers, strict=True)
        ]

    def __getitem__(self, rows: Any) -> "Table":
        some = copy.copy(self)
        some.lines, some._cells = self.lines[rows], lambda at: self._cells(at)[rows]
        return some

    def constant(self, name: str, value: object) -> Column:
        return Column(name, np.full(len(self), value), self.place, self._decimal, self.notes)

    def stacked(self, positions: list[int], header_name: str, cell_name: str) -> "Table":
        """Some columns as two: one with their headers, and one with their cells."""
        kept = [at for at in range(len(self.columns)) if at not in positions]
        rows = np.tile(np.arange(len(self)), len(positions))
        columns = [self._cells(at)[rows] for at in kept]
        columns.append(np.array([self.columns[at] for at in positions], object).repeat(len(self)))
        columns.append(np.concatenate([np.asarray(self._cells(at), object) for at in positions]))
        tall = copy.copy(self)
        tall.columns = (*(self.columns[at] for at in kept), header_name, cell_name)
        tall.captions = ("",) * len(columns)
        tall.lines, tall._cells = self.lines[rows], columns.__getitem__
        return tall

    def column_at(self, position: int) -> Column:
        return Column(
            self.columns[position], self._cells(position), self.place, self._decimal, self.notes
        )


def read_table(
    source: Any, expect: Iterable[str] = (), is_survey: bool = False, **dialect: str | None
) -> Table:
    """Read a path, a pandas or Polars frame, or a dict of columns. A table may have no rows.

    `expect` lists names that the header may have, which tell it from a title and pick the sheet.
    A survey's header may have several rows.
    `dialect` settles what the reader would otherwise work out, or refuse as ambiguous.
    """
    (table,) = read_pieces(source, expect, Dialect(**dialect), whole=True, is_survey=is_survey)
    return table


def read_tables(
    source: Any, expect: Iterable[str], is_survey: bool, pair: list[str], dialect: Dialect
) -> Iterator[Table]:
    """Like `read_table`, but it also takes a list of tables, or of pairs under these headers."""

    def is_table(of: Any) -> bool:
        return isinstance(of, str | PathLike | dict) or hasattr(of, "columns")

    sources = [source] if is_table(source) or not isinstance(source, Iterable) else list(source)
    if sources and (not isinstance(source, Iterable) or all(map(is_table, sources))):
        for one in sources:
            if isinstance(one, str | PathLike) and str(one).endswith(".parquet"):
                one = pd.read_parquet(one)
            yield read_table(one, expect, is_survey, **dialect._asdict())
        return
    for row, cells in enumerate(sources):
        if not isinstance(cells, tuple | list | np.ndarray) or len(cells) != 2:
            raise DataError(f"the log: row {row + 1}: {cells!r} isn't a pair of arm and reward")
    table = read_table(pd.DataFrame(sources, columns=pair, dtype=object), decimal=dialect.decimal)
    table.source = "the log"
    yield table


def read_pieces(
    source: Any,
    expect: Iterable[str],
    dialect: Dialect,
    whole: bool = False,
    is_survey: bool = False,
) -> Iterator[Table]:
    """Like `read_table`, but a long file comes as several tables, to keep memory bounded."""
    if dialect.decimal not in (None, ".", ","):
        raise OptionError(f"{argument('decimal')} should be '.' or ',', not {dialect.decimal!r}")
    if not isinstance(source, str | PathLike):
        yield (
            source if isinstance(source, Table) else _from_frame(source, dialect.decimal, is_survey)
        )
        return
    expected = {loose(name) for name in expect}
    with located(source):
        for grid in read_grids(Path(source), dialect, lambda of: loose(of) in expected, whole):
            yield _from_grid(str(source), grid, expected, dialect.decimal, is_survey)


def check_reading(given: Iterable[str], *others: str) -> None:
    """Refuse a keyword that `read_table` lacks. `others` are the caller's own, to suggest."""
    for option in given:
        if option not in READING:
            raise OptionError(unknown("option", option, [*others, *READING]))


def _from_frame(frame: Any, decimal: str | None, is_survey: bool) -> Table:
    if isinstance(frame, dict):
        try:
            frame = pd.DataFrame(frame, index=_labels(frame.values()))
        except (ValueError, TypeError) as error:
            raise DataError(f"the columns don't make a table ({error})") from None
    if isinstance(frame, pd.DataFrame):
        if any(frame.index.names) or frame.index.dtype.kind not in "iu":  # more than row numbers
            frame = frame.reset_index(allow_duplicates=True)
        series = [cells for _, cells in frame.items()]
    elif hasattr(frame, "get_columns"):
        series = frame.get_columns()
    else:
        raise DataError(
            f"a table is a file's path or a pandas or Polars DataFrame, not {type(frame).__name__}"
        )
    names = [tidy(column.name) for column in series]
    header = Header(names, [""] * len(names), 1)
    if is_survey:
        named = ["" if re.fullmatch(r"Unnamed: \d+", name) else name for name in names]
        firsts = zip(*(np.asarray(column[:TOP_ROWS]) for column in series), strict=True)
        top = [["" if is_missing(cell) else tidy(cell) for cell in row] for row in firsts]
        header = survey_header([named, *top], 0)
    start, mark = header.end - 1, DecimalMark(decimal, set, point_is_usual=True)

    def cells_at(position: int) -> Cells:
        return np.asarray(series[position])[start:]

    lines = np.arange(start, len(frame)) + 1
    return Table("the data frame", header, range(len(names)), cells_at, lines, mark)


def _labels(columns: Iterable[Any]) -> Any:
    """Series are paired by label. Any plain list among them follows the first one's order."""
    indices = [column.index for column in columns if isinstance(column, pd.Series)]
    if all(indices[0].equals(index) for index in indices):
        return None
    return reduce(partial(pd.Index.union, sort=False), indices)


def _from_grid(
    source: str, grid: Grid, expected: set[str], decimal: str | None, is_survey: bool
) -> Table:
    rows = _filled_rows(grid)
    if len(rows) == 0:
        raise FileError("the file is empty; it needs a header and a row for each record")
    top = [[tidy(cells[row]) for cells in grid.columns] for row in rows[:TOP_ROWS]]
    header = find_header(top, expected, is_survey)
    heading, rows = grid.lines[rows[: header.end]], rows[header.end :]
    unit, notes = "line" if grid.delimiter else "row", list(grid.notes)
    if any(header.captions):
        notes.append(f"the header has several rows, down to {unit} {heading[-1]}")
    typed = [cells[row] for row in rows[:TOP_ROWS] for cells in grid.columns]
    mark = DecimalMark(decimal, cache(partial(marks_shown, typed)), grid.delimiter != ";")
    rows = rows[grid.lines[rows] >= grid.repeated]
    totals, doubtful = find_totals(grid.columns, rows, mark)
    if len(doubtful):
        where = _places(unit, grid.lines[rows[doubtful]])
        notes.append(f"kept {where} as data: labelled as totals, but not the other rows' sum")
    left_out = grid.lines[rows[totals]]
    if len(totals):
        notes.append(f"left out the totals in {_places(unit, left_out)}")
        rows = np.delete(rows, totals)
    if grid.delimiter:
        for cells in grid.columns[extent(header.names) :]:
            for row in rows[cells[rows] != ""][:1]:
                raise FileError(f"line {grid.lines[row]}: {too_many_cells(grid.delimiter)}")
    kept = [at for at, of in enumerate(header.names) if of or (grid.columns[at][rows] != "").any()]
    has_gaps = len(rows) == 0 or rows[-1] - rows[0] >= len(rows)
    body = rows if has_gaps else slice(rows[0], rows[-1] + 1)  # a slice copies nothing

    def cells_at(position: int) -> Cells:
        for line, at in grid.unsaved:
            if at == kept[position] and line > heading[-1] and line not in left_out:
                raise DataError(f"{source}: row {line}, column {header.names[at]!r}: {UNSAVED}")
        return grid.columns[kept[position]][body]

    return Table(source, header, kept, cells_at, grid.lines[rows], mark, unit, notes)


def _filled_rows(grid: Grid) -> Ints:
    blank = np.arange(len(grid.lines))
    for cells in grid.columns:
        blank = blank[cells[blank] == ""]
    return np.delete(np.arange(len(grid.lines)), blank)


def _places(unit: str, lines: Ints) -> str:
    return f"{unit}{'s' * (len(lines) > 1)} {listing(lines, most=5)}"


def _listed(names: Iterable[str]) -> str:
    """A survey's headers are whole questions, which differ at their ends."""
    short = (name if len(name) <= 36 else f"{name[:12]}...{name[-18:]}" for name in names)
    return listing(map(repr, short), 60)
