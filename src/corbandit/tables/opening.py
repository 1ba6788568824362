"""From a path to its cells, in pieces if the file is long."""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from corbandit.errors import FileError
from corbandit.tables.delimited import text_grid
from corbandit.tables.grids import (
    MAX_TABLE_BYTES,
    TOP_ROWS,
    Dialect,
    Grid,
    check_bytes,
)
from corbandit.tables.workbooks import workbook_grid

_WHOLE, _PIECE = 32 * 2**20, 4 * 2**20  # a text of more bytes than the first is read in pieces


def read_grids(
    path: Path, dialect: Dialect, is_expected: Callable[[object], bool], whole: bool
) -> Iterator[Grid]:
    """The file's cells: as one grid or, unless `whole`, as several if it is a long text.

    Without a sheet's name, read the workbook's first with the most expected cells near its top.
    """
    try:
        size = path.stat().st_size
        check_bytes(size)
        with path.open("rb") as file:
            start = file.peek(4)
            # A zero byte means UTF-16 or UTF-32, whose lines can't be found before decoding.
            if not whole and size > _WHOLE and b"\0" not in start:
                yield from _pieces(file, dialect)
                return
            content = file.read(size or MAX_TABLE_BYTES + 1)  # a pipe has no size
    except FileNotFoundError:
        raise FileError("no such file") from None
    except OSError as error:
        raise FileError(f"can't be read ({error.strerror})") from None
    if content.startswith(b"\x1f\x8b"):
        content = gzip.decompress(content)
    check_bytes(len(content))
    if content.startswith(b"PK\x03\x04"):
        yield workbook_grid(content, dialect.sheet, is_expected)
    else:
        yield text_grid(content, dialect)


def _pieces(file: BinaryIO, dialect: Dialect) -> Iterator[Grid]:
    """Each piece is read under the file's own top, so all have one header and one dialect."""
    top = _whole_records(file, b"".join(islice(file, TOP_ROWS)))
    repeated, skipped = 0, 0
    while (piece := _whole_records(file, file.read(_PIECE) + file.readline())) or not repeated:
        yield replace(text_grid(top + piece, dialect, skipped), repeated=repeated)
        skipped += piece.count(b"\n")
        repeated = skipped + top.count(b"\n") + 1


def _whole_records(file: BinaryIO, lines: bytes) -> bytes:
    """The lines, and as many more as it takes to close a quoted cell."""
    more: list[bytes] = []
    quotes = lines.count(b'"')
    while quotes % 2 and len(more) < TOP_ROWS and (line := file.readline()):
        more.append(line)
        quotes += line.count(b'"')
    return lines + b"".join(more)
