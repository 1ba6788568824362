"""The cells of a text file of any size. Arrow parses it, and keeps each distinct cell once."""

import codecs
import csv
import io
import json
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from corbandit.errors import FileError, OptionError
from corbandit.phrasing import argument
from corbandit.tables.grids import TOP_ROWS, Cells, Dialect, Grid, check_extent
from corbandit.tables.typed_numbers import readings

_BLOCK = 2**24  # bytes
_TEXT = pa.dictionary(pa.int32(), pa.string())
_UNCLOSED = "a quote is never closed; close or remove it"


def text_grid(
    content: bytes, dialect: Dialect, count_expected: Callable[[Iterable[object]], int]
) -> Grid:
    content, notes = _as_utf8(content, dialect.encoding)
    if b"\0" in content:
        raise FileError(f"not a text file; save it as CSV or .xlsx, or give {argument('encoding')}")
    if content.isspace() or not content:
        return Grid([], np.arange(0))
    check_extent(rows=content.count(b"\n") - TOP_ROWS)
    start = io.StringIO(content[: 2**20].decode(errors="ignore").lstrip("\ufeff\r\n"), newline=None)
    top = list(islice(start, TOP_ROWS))
    delimiter = _delimiter(top, dialect, count_expected)
    width = _usual_width(_split(top, delimiter))[0]
    check_extent(columns=width)
    columns = _columns(content, delimiter, width)
    pa.default_memory_pool().release_unused()
    lines = np.arange(1, len(columns[0]) + 1)
    for cells in columns if b'"' in content else ():
        if (breaks := cells.distinct.str.count("\n").to_numpy(np.int32)).any():
            lines[1:] += np.cumsum(breaks[cells.codes])[:-1]
    if any("\n" in cells[-1:].tolist()[0] for cells in columns) and content.count(b'"') % 2:
        raise FileError(f"line {lines[-1]}: {_UNCLOSED}")
    return Grid(columns, lines, delimiter, notes)


def too_many_cells(delimiter: str) -> str:
    one_column = f" (or {argument('decimal')}, if each line is one number)" * (delimiter == ",")
    return (
        "more cells than the header has names; name the columns that have no names, put quotes "
        f"around any cell with {delimiter!r} in it, or give the right {argument('delimiter')}"
        f"{one_column}"
    )


def _as_utf8(content: bytes, given: str | None) -> tuple[bytes, list[str]]:
    """Text that isn't Unicode is taken as Windows', since a few accents can't show a code page."""
    encoding, notes = given or json.detect_encoding(content), []
    advice = f"give its encoding, such as {argument('encoding', 'mac_roman')}"
    if encoding == "utf-8" and not given:
        try:
            blocks = (content[at : at + _BLOCK] for at in range(0, len(content), _BLOCK))
            all(codecs.iterdecode(blocks, encoding))
        except UnicodeError:
            encoding = "cp1252"
            notes = [f"not Unicode, so read as Windows-1252; if names look wrong, {advice}"]
        else:
            return content, notes
    try:
        return content.decode(encoding).encode(), notes
    except (LookupError, UnicodeError) as error:
        if given:
            reason = f"can't be read as {given} ({error}); check {argument('encoding')}"
            raise FileError(reason) from None
        reason = f"not a text file in Unicode or Windows-1252; save it as CSV, or {advice}"
        raise FileError(reason) from None


def _delimiter(
    top: list[str], dialect: Dialect, count_expected: Callable[[Iterable[object]], int]
) -> str:
    """The one given, or else the one that shows the header, and gives most rows the same width."""
    if (given := dialect.delimiter) is not None:
        given = "\t" if given in ("tab", r"\t") else given
        if len(given) != 1 or given in '"\r\n' or not given.isascii():
            raise OptionError(f"the delimiter is one character, or the word tab, not {given!r}")
        return given

    def fit(delimiter: str) -> tuple[int, int]:
        rows = _split(top, delimiter)
        width, alike = _usual_width(rows)
        return max(map(count_expected, rows), default=0), alike * (width > 1)

    marks = [mark for mark in "\t;|," if any(mark in line for line in top)]
    if all(dialect.decimal in readings(line) for line in top if "," in line):
        marks = [mark for mark in marks if mark != ","]  # one column of numbers such as 4,50
    return max(marks, key=fit, default="\t" if dialect.decimal else ",")  # a comma loses a tie


def _split(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        raise FileError(f"not a table, or {_UNCLOSED}") from None


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. Titles have one."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.items(), key=lambda pair: pair[::-1], default=(1, len(rows)))


def _columns(content: bytes, delimiter: str, width: int) -> list[Cells]:
    """Rows of another width, such as titles, are split apart from the rest and then put back."""
    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, _TEXT)),
        )
    except pa.ArrowInvalid:
        raise FileError(f"not a table, or {_UNCLOSED}") from None
    rows = [_split([f"{text}\n"], delimiter)[0] for text in odd.values()]
    check_extent(columns=max(map(len, rows), default=0))
    places = np.array(list(odd), np.int64) - np.arange(len(odd))
    others = list(zip_longest(*rows, fillvalue=""))
    columns = []
    for position in range(max(width, len(others))):
        own = others[position] if position < len(others) else [""] * len(rows)
        chunks = table[position].chunks if position < width else [_blank(len(table))]
        whole = pa.chunked_array([*chunks, pa.array(own, _TEXT)]).combine_chunks()
        codes = whole.indices.to_numpy()
        codes = np.insert(codes[: len(table)], places, codes[len(table) :])
        # After a blank, a quote isn't the parser's: a, "b".
        typed = pc.utf8_ltrim(whole.dictionary, " ")
        if not typed.equals(whole.dictionary):
            typed = pc.utf8_ltrim(
                pc.replace_substring_regex(whole.dictionary, '^ +"(.*)"$', r"\1"), " "
            )
        columns.append(Cells(codes, pd.Series(pd.arrays.ArrowExtensionArray(typed))))
    return columns


def _blank(rows: int) -> Any:
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [""])
