"""Writing files: checked before long work, and never left half written."""

import csv
import os
import re
import secrets
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import TextIO

from corbandit.errors import FileError
from corbandit.model.files.sqlite_uri import sqlite_uri
from corbandit.model.names import numeric_value

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SQLITE_COMPANION = re.compile(r"-(wal|shm|journal)$")
_SQLITE_HEADER_BYTES = 100


def check_writable(path: str | PathLike[str]) -> None:
    """Refuse a path that can't be written, before the work that would fill it."""
    with _draft_beside(Path(path)):
        pass


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write. It takes the path's place only if the block finishes."""
    with _draft_beside(Path(path)) as draft:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(os.path.realpath(path))


def write_text(path: str | PathLike[str], text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_csv(
    path: str | PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        stream_csv(stream, header, rows)


def stream_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write rows in which no text can be taken for a formula by a spreadsheet."""
    writer = csv.writer(stream)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and numeric_value(cell) is None:
        return f"'{cell}"
    return cell


def _is_database(name: str) -> bool:
    """Ask SQLite: closing a file that we opened ourselves would drop this process's locks on it."""
    path = Path(name)
    if not path.is_file() or path.stat().st_size < _SQLITE_HEADER_BYTES:
        return False
    uri = f"{sqlite_uri(path)}?mode=ro&immutable=1"  # waits for no lock, and creates no file
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN)
    return True


@contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    try:
        if path.exists() and not path.is_file():
            raise FileError(f"{path}: can't be written (not a plain file); give a file's name")
        if path.exists() and not os.access(path, os.W_OK):
            raise FileError(f"{path}: can't be written (it is read-only); choose another path")
        target = os.path.realpath(path)
        if any(map(_is_database, {target, _SQLITE_COMPANION.sub("", target)})):
            raise FileError(f"{path}: this is a database, and would be lost; choose another path")
        draft = Path(target).with_name(f".draft-{secrets.token_hex(6)}{path.suffix}")
        draft.touch(exist_ok=False)
        try:
            if path.exists():
                shutil.copymode(path, draft)  # a private file stays private
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(
            f"{path}: can't be written ({error.strerror}); choose another path"
        ) from None
    except UnicodeEncodeError as error:
        broken = error.object[error.start]
        raise FileError(f"{path}: {broken!r} is half a character; retype that text") from None
