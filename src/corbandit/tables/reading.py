"""The one reader of users' tables: text in any dialect, workbooks, Parquet and data frames.

    table = read_table("log.csv", expect=["arm", "reward"])
    arms = table.column("arm").texts()          # missing where a cell is empty or N/A
    rewards = table.column("reward").numbers()  # NaN there
    with located(table.place(row)):             # "log.csv: line 7"
        ...

Errors raised here name the file themselves.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial, reduce
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corbandit.arrays import Ints
from corbandit.errors import DataError, FileError, OptionError, listing, located, unknown
from corbandit.phrasing import argument
from corbandit.tables.columns import Notation, tidy
from corbandit.tables.delimited import too_many_cells
from corbandit.tables.grids import TOP_ROWS, Cells, Dialect, Grid, check_extent
from corbandit.tables.headers import Header, extent, find_header, loose, survey_header
from corbandit.tables.opening import open_file
from corbandit.tables.table import Table
from corbandit.tables.totals import find_totals
from corbandit.tables.typed_numbers import marks_shown

_UNSAVED = "a formula has no saved value; open the workbook in a spreadsheet program and save it"


def read_table(
    source: Any, expect: Iterable[str] = (), is_survey: bool = False, **dialect: str | None
) -> Table:
    """Read a path, a pandas or Polars frame, or a dict of columns. A table may have no rows.

    `expect` lists names that the header may have, which tell it from a title and pick the sheet.
    A survey's header may have several rows.
    `dialect` settles what the reader would otherwise work out, or refuse as ambiguous.
    """
    if isinstance(source, Table):
        return source
    given, expected = Dialect(**dialect), {loose(name) for name in expect}
    if given.decimal not in (None, ".", ","):
        raise OptionError(f"{argument('decimal')} should be '.' or ',', not {given.decimal!r}")
    if not isinstance(source, str | PathLike):
        return _from_frame("the data frame", _as_frame(source), given.decimal, is_survey)
    with located(source):
        opened = open_file(Path(source), given, lambda row: len(expected & {*map(loose, row)}))
        if isinstance(opened, Grid):
            return _from_grid(str(source), opened, expected, given.decimal, is_survey)
        return _from_frame(str(source), opened, given.decimal, is_survey)


def read_tables(
    source: Any, expect: Iterable[str], is_survey: bool, pair: list[str], dialect: Dialect
) -> Iterator[Table]:
    """Like `read_table`, but it also takes a list of tables, or of rows with the headers `pair`."""

    def read(one: Any) -> Table:
        return read_table(one, expect, is_survey, **dialect._asdict())

    if _is_table(source) or not isinstance(source, Iterable):
        yield read(source)
        return
    sources = list(source)
    if sources and all(
        isinstance(of, dict) and not any(map(np.ndim, of.values())) for of in sources
    ):
        sources = [pd.DataFrame(sources)]  # a dict for each row
    if sources and all(map(_is_table, sources)):
        yield from map(read, sources)
        return
    for row, cells in enumerate(sources):
        if not isinstance(cells, tuple | list | np.ndarray) or len(cells) != 2:
            raise DataError(f"the log: row {row + 1}: {cells!r} isn't a pair of arm and reward")
    yield replace(read(pd.DataFrame(sources, columns=pair, dtype=object)), source="the log")


def check_reading(given: Iterable[str], *others: str) -> None:
    """Refuse a keyword that `read_table` lacks. `others` are the caller's own, to suggest."""
    for option in given:
        if option not in Dialect._fields:
            raise OptionError(unknown("option", option, [*others, *Dialect._fields]))


def _is_table(source: Any) -> bool:
    return isinstance(source, str | PathLike | dict) or hasattr(source, "columns")


def _as_frame(source: Any) -> pd.DataFrame:
    try:
        if isinstance(source, dict):
            return pd.DataFrame(source, index=_labels(source.values()))
    except (ValueError, TypeError) as error:
        raise DataError(f"the columns don't make a table ({error})") from None
    frame = source.to_pandas() if hasattr(source, "to_pandas") else source  # Polars, or Arrow
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"a table is a file's path or a pandas or Polars DataFrame, not {type(source).__name__}"
        )
    return frame


def _labels(columns: Iterable[Any]) -> Any:
    """Series are paired by label. Any plain list among them follows the first one's order."""
    indices = [column.index for column in columns if isinstance(column, pd.Series)]
    if all(indices[0].equals(index) for index in indices):
        return None
    return reduce(partial(pd.Index.union, sort=False), indices)


def _from_frame(source: str, frame: pd.DataFrame, decimal: str | None, is_survey: bool) -> Table:
    check_extent(rows=len(frame))
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":  # more than row numbers
        frame = frame.reset_index(allow_duplicates=True)
    names = list(map(tidy, frame.columns))
    header = Header(names, [""] * len(names), 1)
    if is_survey:
        named = ["" if re.fullmatch(r"Unnamed: \d+", name) else name for name in names]
        top = [list(map(tidy, row)) for row in frame[:TOP_ROWS].to_numpy(object)]
        header = survey_header([named, *top], 0)
    start = header.end - 1

    def cells_at(position: int) -> Cells:
        return Cells.of(frame.iloc[start:, position])

    lines = np.arange(start, len(frame)) + 1
    return _named(header, range(len(names)), source, cells_at, lines, Notation(decimal))


def _from_grid(
    source: str, grid: Grid, expected: set[str], decimal: str | None, is_survey: bool
) -> Table:
    rows = _filled_rows(grid.columns, np.arange(len(grid.lines)))
    if len(rows) == 0:
        raise FileError("the file is empty; it needs a header and a row for each record")
    header = find_header([list(map(tidy, row)) for row in _top(grid, rows)], expected, is_survey)
    heading, rows = rows[: header.end], rows[header.end :]
    unit, notes = "line" if grid.delimiter else "row", list(grid.notes)
    if any(header.captions):
        notes.append(f"the header has several rows, down to {unit} {grid.lines[heading[-1]]}")
    typed = [cell for row in _top(grid, rows) for cell in row]
    shown = cache(partial(marks_shown, typed))
    notation = Notation(decimal, shown, grid.delimiter != ";", grid.counts_from_1904)

    if len(rows) and grid.columns[0][rows[-1:]].tolist() == ["```"]:  # pasted from a chat
        rows = rows[:-1]
    rows = _without_copies(grid.columns, rows, heading[-1])
    totals, doubtful = find_totals(grid.columns, rows, notation)
    doubtful = grid.lines[rows[doubtful]]
    if len(doubtful):
        where = _places(unit, doubtful)
        notes.append(f"kept {where} as data: labelled as totals, but not the other rows' sum")
    if len(totals):
        notes.append(f"left out the totals in {_places(unit, grid.lines[rows[totals]])}")
        rows = np.delete(rows, totals)
    if grid.delimiter:
        for row in _filled_rows(grid.columns[extent(header.names) :], rows)[:1]:
            raise FileError(f"line {grid.lines[row]}: {too_many_cells(grid.delimiter)}")
    merges = [(at, first, last) for at, first, last in grid.merges if heading[-1] < first < last]
    for at, first, last in merges:
        for cells in grid.columns[at : at + 1]:
            cells.codes[first : last + 1] = cells.codes[first : first + 1]

    names, lines, unsaved = header.names, grid.lines[rows], grid.unsaved
    kept = [at for at, of in enumerate(names) if of or not grid.columns[at][rows].are_blank().all()]
    has_gaps = len(rows) == 0 or rows[-1] - rows[0] >= len(rows)
    body = rows if has_gaps else slice(rows[0], rows[-1] + 1)  # a slice copies nothing
    columns = [grid.columns[at][body] for at in kept]

    def cells_at(position: int) -> Cells:
        for line in (
            np.intersect1d(unsaved[at], lines)[:1] if (at := kept[position]) in unsaved else ()
        ):
            raise DataError(f"{source}: row {line}, column {names[at]!r}: {_UNSAVED}")
        return columns[position]

    table = _named(header, kept, source, cells_at, lines, notation)
    merged = frozenset(names[at] for at, *_ in merges if at < len(names))
    return replace(table, unit=unit, notes=notes, merged=merged, doubtful_totals=doubtful.tolist())


def _named(header: Header, kept: Iterable[int], source: str, *rest: Any) -> Table:
    names = {at: header.names[at] or f"column {at + 1}" for at in kept}
    unnamed = frozenset(name for at, name in names.items() if not header.names[at])
    captions = tuple(header.captions[at] for at in names)
    return replace(Table(source, tuple(names.values()), captions, *rest), unnamed=unnamed)


def _top(grid: Grid, rows: Ints) -> Iterator[tuple[Any, ...]]:
    return zip(*(cells[rows[:TOP_ROWS]].tolist() for cells in grid.columns), strict=True)


def _filled_rows(columns: list[Cells], rows: Ints) -> Ints:
    blank = np.arange(len(rows))
    for cells in columns:
        blank = blank[cells[rows[blank]].are_blank()] if len(blank) else blank
    return np.delete(rows, blank) if len(blank) else rows


def _without_copies(columns: list[Cells], rows: Ints, header: int) -> Ints:
    """Exports that were put end to end, and printed pages, repeat the header."""
    named = [cells for cells in columns if isinstance(cells[[header]].tolist()[0], str)]
    if len(named) < max(len(columns), 2):
        return rows
    copies = rows
    for cells in reversed(named[1:] if len(named) > 2 else named):  # the first may have a BOM
        copies = copies[cells.codes[copies] == cells.codes[header]]
    return np.setdiff1d(rows, copies, assume_unique=True) if len(copies) else rows


def _places(unit: str, lines: Ints) -> str:
    return f"{unit}{'s' * (len(lines) > 1)} {listing(lines, most=5)}"
