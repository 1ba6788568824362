"""Noticing that a SQLite file is no longer the one that a process opened.

SQLite goes on writing to a file that has lost its name, and reports each commit as a success. This
module only ever opens the file through SQLite, since closing it would drop the process's locks.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, TypeAlias

from corbandit.model.files.sqlite_uri import sqlite_uri

FileIdentity: TypeAlias = tuple[int, int]  # its device and inode


class FileWatch:
    """One store's file and write-ahead log. Once either is `replaced`, it stays so."""

    def __init__(self, path: Path) -> None:
        self._path, self._wal = str(path), f"{os.path.realpath(path)}-wal"
        self._alone = f"{sqlite_uri(path)}?mode=ro&immutable=1"  # which ignores the log
        self._modified: int | None = None
        self.identity = _identity(self._path)
        self.replaced = False

    def check_file(self) -> None:
        found = _identity(self._path)
        self.identity = self.identity or found  # a new store has no file until it is connected to
        self.replaced |= found != self.identity

    def check_log(self, connection: sqlite3.Connection, notes: dict[str, Any]) -> None:
        """A log stays while any connection has it open, so each one `notes` which it has."""
        if "wal" in notes:
            self.replaced |= _identity(self._wal) != notes["wal"]
        elif _setting(connection, "journal_mode") == "wal" and (found := _identity(self._wal)):
            notes["wal"] = found

    def log_size(self) -> int:
        try:
            return os.stat(self._wal).st_size  # noqa: PTH116
        except OSError:
            return 0

    def check_contents(self, connection: sqlite3.Connection) -> None:
        """Notice a backup that was copied into the open file. Call it outside a transaction.

        The file alone can only lag behind the file with its log. But `VACUUM INTO` gives its copy
        a later schema counter than the original has.
        """
        try:
            modified = os.stat(self._path).st_mtime_ns  # noqa: PTH116
            if modified == self._modified:
                return
            with closing(sqlite3.connect(self._alone, uri=True)) as alone:
                counter = _setting(alone, "schema_version")
        except (OSError, sqlite3.Error):  # it is gone, or in the middle of a checkpoint
            return
        self.replaced |= counter > _setting(connection, "schema_version")
        self._modified = modified


def _setting(connection: sqlite3.Connection, name: str) -> Any:
    [[value]] = connection.execute(f"PRAGMA {name}")
    return value


def _identity(path: str) -> FileIdentity | None:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path would double the cost, in every transaction
    except OSError:
        return None
    return status.st_dev, status.st_ino
