"""Statements that every decision runs, rendered once for each database."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import ClauseElement, Connection, SelectBase
from sqlalchemy.exc import DBAPIError

MOST_VALUES = 900  # in one statement's list; SQLite before 3.32 takes 999 in all


class Rendered:
    """It goes straight to the driver, since SQLAlchemy's part would take longer than SQLite's.

    Values and rows pass to and from the driver as they are, so a list can't be a parameter.
    """

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._forms: dict[str, tuple[str, dict[str, Any], Sequence[str] | None]] = {}

    def run(self, connection: Connection, *rows: Mapping[str, object]) -> Sequence[Any]:
        """Run it with each of these sets of values, and return any rows."""
        if connection.dialect.name not in self._forms:
            compiled: Any = self._statement.compile(dialect=connection.dialect)
            constants = {
                name: bind.value for bind, name in compiled.bind_names.items() if not bind.required
            }
            self._forms[connection.dialect.name] = str(compiled), constants, compiled.positiontup
        text, constants, order = self._forms[connection.dialect.name]
        values: Any = [{**constants, **row} for row in rows] if constants else list(rows)
        if order is not None:  # SQLite takes values by position
            values = [tuple(map(row.__getitem__, order)) for row in values]
        if not connection.in_transaction():
            connection.begin()  # or its `commit` would think that there was nothing to do
        driver_error = connection.dialect.loaded_dbapi.Error
        try:
            with closing(connection.connection.cursor()) as cursor:
                if len(values) == 1:
                    cursor.execute(text, *values)
                else:
                    cursor.executemany(text, values)
                return cursor.fetchall() if isinstance(self._statement, SelectBase) else []
        except driver_error as error:
            is_lost = connection.dialect.is_disconnect(error, connection.connection, None)
            if is_lost:
                connection.invalidate(error)
            raise DBAPIError(text, None, error, connection_invalidated=is_lost) from None
