"""A database of experiments: its schema version, its transactions and its failures."""

import json
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from os import PathLike
from typing import Annotated, Any, Self, TypeAlias

from pydantic import Field
from sqlalchemy import Connection, exc, select

from corbandit.errors import ConflictError, DeletedError, NotFoundError, StoreError, unknown
from corbandit.model.times import to_datetime
from corbandit.options import checked
from corbandit.store import schema
from corbandit.store.addresses import backend_for
from corbandit.store.events import Event
from corbandit.store.failures import explaining
from corbandit.store.forgetting import Forgotten
from corbandit.store.forks import gate
from corbandit.store.log import Log
from corbandit.store.migration import UPGRADES, migrate, stored_version

StoreLike: TypeAlias = "Store | str | PathLike[str]"


@dataclass(frozen=True)
class Listing:
    """One line in the list of a store's experiments."""

    name: str
    policy: str
    created: datetime
    updated: datetime
    events: int

    def summary(self) -> dict[str, Any]:
        times = {"created": self.created.isoformat(), "updated": self.updated.isoformat()}
        return vars(self) | times


class Store:
    """A pool of connections to one database, which any number of experiments and threads can share.

    `url` is a file's path, `sqlite:///path` or `postgresql://user:password@host/database`. The
    file and the tables are made only if `create` is true, and an older release's tables are
    upgraded. A writer waits up to `timeout` seconds for another to finish. A store is pickled as
    its address, password included.
    """

    def __init__(
        self, url: str | PathLike[str], *, create: bool = False, timeout: float = 30.0
    ) -> None:
        self._timeout = checked("timeout", timeout, Annotated[float, Field(gt=0, le=86_400)])
        self._backend = backend_for(url, create, self._timeout)
        weakref.finalize(self, self._backend.close)
        with self._snapshot() as connection:
            version = self._version(connection)
        if version is None and not create:
            raise NotFoundError(f"{self}: holds no experiments; check it, or create one")
        if version in UPGRADES:
            self.scrub()  # earlier releases left deleted text in the file's free space
        if version != schema.VERSION:
            self._migrate()

    def experiments(self) -> list[Listing]:
        """Every experiment in the store, oldest first."""
        return list(self.listings().values())

    def listings(self) -> dict[int, Listing]:
        """The same, by number."""
        table, events = schema.experiments, schema.events
        newest = select(events).where(events.c.experiment == table.c.id)
        newest = newest.order_by(events.c.seq.desc()).limit(1)
        latest = [newest.with_only_columns(c).scalar_subquery() for c in events.c["time", "seq"]]
        query = select(table.c.id, table.c.name, table.c.settings, table.c.created, *latest)
        with self._snapshot() as connection:
            rows = connection.execute(query.order_by(table.c.id)).all()
        return {
            number: Listing(
                name, json.loads(text)["label"], to_datetime(created), to_datetime(time), seq
            )
            for number, name, text, created, time, seq in rows
        }

    def ping(self) -> None:
        """Raise a `StoreError` unless the database answers and has not been replaced."""
        with self._snapshot() as connection:
            if self._version(connection) != schema.VERSION:
                raise StoreError(
                    f"{self}: its tables were dropped or replaced by older ones; finish restoring "
                    "them, and start this process again"
                )

    def check_writable(self, experiment: int | None = None) -> None:
        """Raise a `StoreError` unless a write, to this experiment if one is given, commits now."""
        self.ping()
        writing = self._transaction(self._backend.lock_schema)
        with (
            writing if experiment is None else self._opened(experiment, locked=True) as (opened, _)
        ):
            opened.execute(schema.versions.update().values(version=schema.VERSION))
            opened.commit()

    def close(self) -> None:
        """Close the idle connections. Using the store again opens new ones."""
        with gate.using(self._backend):
            self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[[str], Self], tuple[str]]:
        return partial(type(self), timeout=self._timeout), (self._backend.address,)

    def __str__(self) -> str:
        return self._backend.label

    def __repr__(self) -> str:
        return f"<Store {self}>"

    # The rest is for `Experiment`.

    def now(self) -> int | None:
        """The database's own time in microseconds, or None if it has no clock, as in SQLite."""
        begin = partial(self._backend.begin_reading, query=f"SELECT {self._backend.clock}")
        with self._transaction(begin) as (_, row):
            time: int | None = row[0]
        return time

    def add(self, name: str, settings: str, first: Event, *more: Event) -> None:
        """Store a new experiment with its first events."""
        table = schema.experiments
        with self._transaction(self._backend.lock_schema) as (connection, _):
            if connection.scalar(select(table.c.id).where(table.c.name == name)) is not None:
                raise ConflictError(
                    f"{self}: an experiment named {name!r} exists; open it, or choose another name"
                )
            row = table.insert().values(name=name, created=first.time, settings=settings)
            connection.execute(row.inline())  # which asks for no RETURNING, as old SQLite has none
            number = connection.execute(select(table.c.id).where(table.c.name == name)).scalar_one()
            log = Log(connection, number, salt=first.time)
            for event in (first, *more):
                log.append(event)
            log.commit()

    def find(self, name: str) -> tuple[int, int, str]:
        """An experiment's number, time of creation and settings."""
        table = schema.experiments
        query = select(table.c.id, table.c.created, table.c.settings).where(table.c.name == name)
        with self._snapshot() as connection:
            if row := connection.execute(query).first():
                return row.id, row.created, row.settings
            names = connection.scalars(select(table.c.name).order_by(table.c.id)).all()
        raise NotFoundError(f"{self}: {unknown('experiment', name, names)}")

    def remove(self, experiment: int) -> None:
        """Delete an experiment and free its name. Its number is never used again."""
        with self._opened(experiment, locked=True) as (connection, _):
            for table in (schema.events, schema.caches, schema.forgotten):
                connection.execute(table.delete().where(table.c.experiment == experiment))
            table = schema.experiments
            connection.execute(table.delete().where(table.c.id == experiment))
            connection.commit()
        self.scrub()

    @contextmanager
    def forgotten(self, experiment: int, locked: bool) -> Iterator[Forgotten]:
        """An experiment's forgotten customers. A locked block is committed if it finishes."""
        with self._opened(experiment, locked) as (connection, log):
            yield log.forgotten
            connection.commit()

    def scrub(self, erased: Collection[str] | None = None) -> None:
        """Leave in a SQLite store's files no old copy of these texts or, with none, of anything.

        Call it outside any transaction. A PostgreSQL server looks after its own files.
        """
        with self._transaction(self._backend.check_in_place) as (connection, _):
            self._backend.scrub(connection, erased)

    @contextmanager
    def reading(self, experiment: int) -> Iterator[Log]:
        """The log as it is at one moment. It holds up no writer, and can't be written to."""
        with self._opened(experiment, locked=False) as (_, log):
            yield log

    @contextmanager
    def writing(self, experiment: int) -> Iterator[Log]:
        """The log, locked against other writers, and committed if the block finishes."""
        with self._opened(experiment, locked=True) as (_, log):
            yield log
            log.commit()

    @contextmanager
    def _opened(self, experiment: int, locked: bool) -> Iterator[tuple[Connection, Log]]:
        backend = self._backend
        begin = backend.begin_writing if locked else backend.begin_reading
        lock = backend.row_lock if locked else ""
        ours = f"SELECT created FROM {schema.experiments.name} WHERE id = {experiment:d} {lock}"
        # The outer query reads the clock once the inner one has got the lock.
        query = f"SELECT {backend.clock}, created FROM ({ours}) AS ours"
        with self._transaction(partial(begin, query=query)) as (connection, row):
            if row is None:
                raise DeletedError(f"{self}: the experiment has been deleted; open another")
            log = Log(connection, experiment, salt=row[1])
            log.database_time = row[0]
            yield connection, log

    @contextmanager
    def _snapshot(self) -> Iterator[Connection]:
        begin = partial(self._backend.begin_reading, query="SELECT 1")
        with self._transaction(begin) as (connection, _):
            yield connection

    @contextmanager
    def _transaction(self, begin: Callable[[Connection], Any]) -> Iterator[tuple[Connection, Any]]:
        """A connection, and what `begin` returned. What the block doesn't commit is undone."""
        backend = self._backend
        with explaining(backend.label), gate.using(backend), backend.engine.connect() as connection:
            try:
                begun = begin(connection)
            except exc.DBAPIError as error:
                # A pooled connection may have died while idle, which costs nothing to mend.
                if not error.connection_invalidated:
                    raise
                connection.rollback()
                begun = begin(connection)
            yield connection, begun
            backend.check_in_place(connection)  # before any write is acknowledged

    def _version(self, connection: Connection) -> int | None:
        version = stored_version(connection)
        if version not in (None, *UPGRADES, schema.VERSION):
            raise StoreError(
                f"{self}: the store has schema version {version}, and this corbandit reads "
                f"{schema.VERSION}; upgrade corbandit"
            )
        return version

    def _migrate(self) -> None:
        with self._transaction(self._backend.lock_schema) as (connection, _):
            version = self._version(connection)  # a rival may have got the lock first
            if version != schema.VERSION:
                migrate(connection, version)
                connection.commit()
