"""A database's failures, as errors that say what to do."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import exc

from corbandit.errors import StoreError

_LOCKED = "another writer has held the lock too long; nothing was stored, so try again"
_FULL = "the disk is full; nothing was stored, so free some space and try again"
_LOST = "the connection was lost; send the request again, which with an id or a key counts once"
_EXPLANATIONS = {  # by SQLite's primary result code, or PostgreSQL's SQLSTATE
    "SQLITE_BUSY": _LOCKED,
    "55P03": _LOCKED,
    "SQLITE_FULL": _FULL,
    "53100": _FULL,
    "SQLITE_IOERR": "the disk failed or is full; check it and try again",
    "SQLITE_NOTADB": "not a corbandit store; check the path",
    "SQLITE_CANTOPEN": "can't be opened; check that it is a file, and its permissions",
    "SQLITE_READONLY": "can't be written; check the permissions of the file and its folder",
    "SQLITE_CORRUPT": "the file is damaged; restore it from a backup",
    "22P05": "the database's encoding can't hold some of this text; use one whose encoding is UTF8",
}


@contextmanager
def explaining(store: str) -> Iterator[None]:
    try:
        yield
    except exc.DBAPIError as error:
        reason = _LOST if error.connection_invalidated else _explained(error.orig)
        raise StoreError(f"{store}: {reason}") from None
    except sqlite3.Error as error:
        raise StoreError(f"{store}: {_explained(error)}") from None
    except exc.TimeoutError:
        raise StoreError(f"{store}: every connection is busy; try again") from None


def _explained(error: BaseException | None) -> str:
    sqlite_code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    code = sqlite_code or getattr(error, "sqlstate", "")
    cause = str(error).strip().partition("\n")[0]
    return _EXPLANATIONS.get(code, f"the database can't be used ({cause}); check it and try again")
