"""Making the tables, and bringing an older release's up to date."""

from collections.abc import Callable

from sqlalchemy import Connection, func, inspect, select
from sqlalchemy.schema import CreateColumn

from corbandit.store import schema


def stored_version(connection: Connection) -> int | None:
    """The version of the database's tables, or None if it has none of ours."""
    if not inspect(connection).has_table(schema.versions.name):
        return None
    return connection.scalar(select(func.max(schema.versions.c.version))) or 0


def migrate(connection: Connection, version: int | None) -> None:
    """Bring the tables from `version` to the present one, in the caller's transaction.

    Both databases undo changes to tables along with changes to rows, so a process that dies here
    leaves the store just as it was.
    """
    if version is None:
        schema.metadata.create_all(connection)
    else:
        for old in range(version, schema.VERSION):
            UPGRADES[old](connection)
    connection.execute(schema.versions.delete())
    connection.execute(schema.versions.insert().values(version=schema.VERSION))


def _upgrade_from_1(connection: Connection) -> None:
    added = "group context terms dated counts replaced_counts holdout allocation"
    _widen_events(connection, added.split(), ["corbandit_groups"])
    schema.caches.drop(connection)
    schema.caches.create(connection)
    if connection.dialect.name == "sqlite":
        _stop_reusing_numbers(connection)


def _upgrade_from_2(connection: Connection) -> None:
    indexes = ["corbandit_customers", "corbandit_decisions"]
    _widen_events(connection, ["customer", "zone", "sold_out"], indexes)
    schema.forgotten.create(connection)
    connection.execute(schema.caches.delete())


def _widen_events(connection: Connection, columns: list[str], indexes: list[str]) -> None:
    events = schema.events
    for name in columns:
        column = CreateColumn(events.c[name]).compile(connection)
        connection.exec_driver_sql(f"ALTER TABLE {events.name} ADD COLUMN {column}")
    by_name = {str(index.name): index for index in events.indexes}
    for name in indexes:
        by_name[name].create(connection)


def _stop_reusing_numbers(connection: Connection) -> None:
    """Make the table of experiments again, since SQLite can't add AUTOINCREMENT to a table."""
    rows = connection.execute(select(schema.experiments)).mappings().all()
    schema.experiments.drop(connection)
    schema.experiments.create(connection)
    for row in rows:
        connection.execute(schema.experiments.insert(), dict(row))


UPGRADES: dict[int, Callable[[Connection], None]] = {1: _upgrade_from_1, 2: _upgrade_from_2}
