"""A store in one SQLite file, with a write-ahead log beside it."""

import os
import sqlite3
import time
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from sqlalchemy import Connection, create_engine

from corbandit.errors import NotFoundError, OptionError, StoreError
from corbandit.model.files.sqlite_uri import sqlite_uri
from corbandit.store.backends import FORMS, POOL, Backend
from corbandit.store.file_watch import FileIdentity, FileWatch
from corbandit.store.remains import holds_remains

_FULL_LOG = 2**22  # bytes of write-ahead log, past which it is copied into the file
_FRESH_LOG = 2**14  # it is no longer than this just after it has begun again
_MOST_BYTES_SEARCHED = 2**30
_RETRY_SECONDS = 0.05

# SQLite counts a file's locks for the whole process, so no new connection can mend these.
_forked_while_locked: set[FileIdentity | None] = set()


class SQLite(Backend):
    clock = "NULL"
    row_lock = ""

    def __init__(self, name: str, create: bool, timeout: float) -> None:
        if name.strip() in ("", ":memory:") or "\0" in name:
            raise OptionError(f"an experiment needs a file (Bandit works in memory); {FORMS}")
        path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 - this one never raises
        if not os.path.isdir(path.parent if create else path) and not os.path.isfile(path):  # noqa: PTH112, PTH113
            missing = "folder" if create else "store"
            raise NotFoundError(f"{name}: no such {missing}; check the path")
        self.address, self.label = f"sqlite:///{path}", name
        self._path, self._timeout, self._watch = path, timeout, FileWatch(path)
        self._uri = f"{sqlite_uri(path)}?mode={'rwc' if create else 'rw'}"
        self.engine = create_engine(
            "sqlite://", creator=self._connect, pool_timeout=timeout, **POOL
        )

    def begin_reading(self, connection: Connection, query: str) -> Any:
        return self._begin(connection, "BEGIN", query)

    def begin_writing(self, connection: Connection, query: str) -> Any:
        if "wal" not in connection.info:  # a new file has no such log, and nor has a backup
            self.check_in_place(connection)
            _use_write_ahead_log(_driver(connection))
        if self._watch.log_size() > _FULL_LOG:
            self.check_in_place(connection)
            self._checkpoint(_driver(connection))
        return self._begin(connection, "BEGIN IMMEDIATE", query)

    def lock_schema(self, connection: Connection) -> None:
        self.begin_writing(connection, "SELECT 1")

    def check_in_place(self, connection: Connection) -> None:
        self._watch.check_log(_driver(connection), connection.info)
        self._check_file()

    def scrub(self, connection: Connection, erased: Collection[str] | None) -> None:
        driver = _driver(connection)
        if erased is None or _may_hold(driver, erased):
            driver.execute("VACUUM")
        deadline = time.monotonic() + self._timeout
        while not self._emptied_log(driver):
            if time.monotonic() > deadline:
                raise StoreError(
                    f"{self.label}: the change is stored, but a reader is keeping the old text in "
                    "the file; repeat the request when it has finished"
                )
            time.sleep(_RETRY_SECONDS)

    def forked_in_transaction(self) -> None:
        _forked_while_locked.add(self._watch.identity)

    def close(self) -> None:
        super().close()
        self._watch = FileWatch(self._path)

    def _connect(self) -> sqlite3.Connection:
        self._check_file()  # or a store that was moved away would be made again, empty
        if self._watch.identity in _forked_while_locked:
            raise StoreError(
                f"{self.label}: this process was forked in the middle of a transaction on the "
                "store, and can't use it safely; fork between calls, or spawn the process"
            )
        connection = sqlite3.connect(
            self._uri, self._timeout, isolation_level=None, check_same_thread=False, uri=True
        )
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")  # macOS's fsync stops at the drive's cache
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA wal_autocheckpoint = 0")  # `_checkpoint` says why
        connection.execute(f"PRAGMA journal_size_limit = {_FULL_LOG}")
        return connection

    def _checkpoint(self, driver: sqlite3.Connection) -> None:
        """Copy the write-ahead log into the file, while no connection can write.

        Up to SQLite 3.51.2, a write that restarts the log as a checkpoint begins can corrupt the
        file (https://www.sqlite.org/wal.html#walresetbug). SQLite's own checkpoints go ahead
        without the write lock, so one connection holds that lock here while another does the work.
        """
        driver.execute("BEGIN IMMEDIATE")
        try:
            with closing(self._connect()) as other:
                other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        finally:
            driver.execute("ROLLBACK")

    def _emptied_log(self, driver: sqlite3.Connection) -> bool:
        """The first write after a whole checkpoint restarts the log, and cuts it to the limit."""
        self._checkpoint(driver)
        driver.execute("PRAGMA journal_size_limit = 0")
        try:
            driver.execute("BEGIN IMMEDIATE")
            [[unchanged]] = driver.execute("PRAGMA user_version")
            driver.execute(f"PRAGMA user_version = {unchanged:d}")
            driver.execute("COMMIT")
        finally:
            driver.execute(f"PRAGMA journal_size_limit = {_FULL_LOG}")
        return self._watch.log_size() <= _FRESH_LOG

    def _begin(self, connection: Connection, begin: str, query: str) -> Any:
        driver = _driver(connection)
        if "wal" in connection.info:
            self._watch.check_contents(driver)
        self.check_in_place(connection)
        driver.execute(begin)
        return next(iter(driver.execute(query).fetchall()), None)

    def _check_file(self) -> None:
        self._watch.check_file()
        if self._watch.replaced:
            raise StoreError(
                f"{self.label}: the store was replaced, moved or deleted while it was open, so "
                "writes would be lost; stop every process that uses it, put it in place, and "
                "start them again"
            )


def _driver(connection: Connection) -> sqlite3.Connection:
    """The connection itself, where a statement costs far less than it does through SQLAlchemy."""
    return cast(sqlite3.Connection, connection.connection.dbapi_connection)


def _may_hold(driver: sqlite3.Connection, texts: Collection[str]) -> bool:
    [[pages]], [[size]] = driver.execute("PRAGMA page_count"), driver.execute("PRAGMA page_size")
    can_look = hasattr(driver, "serialize") and pages * size <= _MOST_BYTES_SEARCHED
    return not can_look or holds_remains(driver.serialize(), texts)


def _use_write_ahead_log(driver: sqlite3.Connection) -> None:
    try:
        driver.execute("PRAGMA journal_mode = WAL").close()
    except sqlite3.OperationalError as error:
        # SQLite doesn't wait here for a rival, who is making the same switch.
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
