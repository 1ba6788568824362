"""From a path to its cells. The first bytes say what kind of file it is, whatever its name."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd
import pyarrow

from corbandit.errors import FileError
from corbandit.tables import grids
from corbandit.tables.delimited import text_grid
from corbandit.tables.grids import Dialect, Grid, check_extent

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx or .ods, and .xls


def open_file(
    path: Path, dialect: Dialect, count_expected: Callable[[Iterable[object]], int]
) -> Grid | pd.DataFrame:
    """`count_expected` says how many of the header's names are among some cells."""
    if path.suffix.lower() == ".parquet" and path.exists():
        return _parquet(path)
    content = _content(path)
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        return _parquet(io.BytesIO(content))
    if content.startswith(_WORKBOOK):
        from corbandit.tables.workbooks import workbook_grid

        return workbook_grid(content, dialect.sheet, count_expected)
    return text_grid(content, dialect, count_expected)


def _content(path: Path) -> bytes:
    try:
        check_extent(size=path.stat().st_size)
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            content = io.BytesIO()  # the size of a pipe, or of what is packed, shows only now
            while content.tell() <= grids.MAX_TABLE_BYTES and content.write(stream.read(2**24)):
                pass
    except FileNotFoundError:
        raise FileError("no such file") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise FileError("the packed file is damaged or cut short; pack it again") from None
    except OSError as error:
        raise FileError(f"can't be read ({error.strerror})") from None
    check_extent(size=content.tell())
    return content.getvalue()


def _parquet(source: Path | io.BytesIO) -> pd.DataFrame:
    from pyarrow.parquet import ParquetDataset

    try:
        dataset = ParquetDataset(source)
        check_extent(sum(part.count_rows() for part in dataset.fragments), len(dataset.schema))
        frame: pd.DataFrame = dataset.read().to_pandas(date_as_object=False)
    except (pyarrow.ArrowException, OSError):
        raise FileError("not a readable Parquet file; write it again") from None
    return frame
