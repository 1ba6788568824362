"""What a store needs of a database. `sqlite.py` and `postgresql.py` provide it."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Engine, QueuePool

# No message repeats an address that wasn't understood, since it may hold a password.
FORMS = "give a file's path, sqlite:///shop.db or postgresql://user:password@host:5432/database"
POOL: dict[str, Any] = {"poolclass": QueuePool, "pool_size": 5, "max_overflow": 15}


class Backend(ABC):
    address: str  # what another process would open
    label: str  # the address to show, with no password
    clock: str  # SQL for the database's own time in microseconds, or NULL
    row_lock: str  # what makes a SELECT lock its rows, where the transaction locks no more
    engine: Engine

    @abstractmethod
    def begin_reading(self, connection: Connection, query: str) -> Any:
        """Begin a transaction that sees one moment, and return the query's first row, if any."""

    @abstractmethod
    def begin_writing(self, connection: Connection, query: str) -> Any:
        """Begin a transaction that may write, and return the query's first row, if any."""

    @abstractmethod
    def lock_schema(self, connection: Connection) -> None:
        """Begin a transaction as the only one that changes tables or adds experiments."""

    def check_in_place(self, connection: Connection) -> None:  # noqa: B027
        """Raise a `StoreError` if the address no longer leads to what the connection has open."""

    def scrub(self, connection: Connection, erased: Collection[str] | None) -> None:  # noqa: B027
        """Remove old copies of these texts, or of any, where the files are ours to rewrite."""

    def forked_in_transaction(self) -> None:  # noqa: B027
        """Hear, in a child process, that the fork could not wait for a transaction to end."""

    def close(self) -> None:
        self.engine.dispose()
