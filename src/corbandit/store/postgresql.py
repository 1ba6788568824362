"""A store in PostgreSQL, reached directly or through a pooler.

A pooler may lend the server's connection to another program after any transaction. So nothing
here outlasts one: settings are `LOCAL`, and no statement is prepared.
"""

import math
import re
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from corbandit.errors import OptionError
from corbandit.store.backends import FORMS, POOL, Backend

_SCHEMA_LOCK = int.from_bytes(b"corb")
_SEVERAL_HOSTS = re.compile(r"(?P<user>[^@]*@)?(?P<hosts>[^@/?]*,[^@/?]*)(?P<rest>[/?][^@]*)?")


class PostgreSQL(Backend):
    clock = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
    row_lock = "FOR UPDATE"

    def __init__(self, address: str, timeout: float) -> None:
        self.address = f"postgresql://{address}"
        url, self.label = _parsed(address)
        self._settings = (
            f"SET LOCAL lock_timeout = {math.ceil(timeout * 1000)}; "
            # While its statistics lag, the planner would read all of a young log for each query.
            "SET LOCAL enable_seqscan = off; "
            "SET LOCAL jit = off"  # or the penalty that the last setting adds would trigger it
        )
        defaults = {
            "client_encoding": "utf8",  # whatever the database's own encoding is
            # Without these, a server that has gone silent would be awaited for many minutes.
            "connect_timeout": str(math.ceil(min(timeout, 10))),
            "keepalives_idle": "10",
            "tcp_user_timeout": "30000",
        }
        try:
            self.engine = create_engine(
                url.set(query={**defaults, **url.query}),
                connect_args={"prepare_threshold": None},
                isolation_level="AUTOCOMMIT",  # so that beginning and locking are one round trip
                pool_timeout=timeout,
                **POOL,
            )
        except ImportError:
            raise OptionError(
                'PostgreSQL needs an extra; in a clone of corbandit, run: pip install ".[postgres]"'
            ) from None
        except ArgumentError:
            raise OptionError(f"{self.label}: its hosts or ports are malformed; {FORMS}") from None
        event.listen(self.engine, "do_execute_no_params", _keep_last_result)

    def begin_reading(self, connection: Connection, query: str) -> Any:
        return _run(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ", self._settings, query)

    def begin_writing(self, connection: Connection, query: str) -> Any:
        return _run(
            connection,
            "BEGIN ISOLATION LEVEL READ COMMITTED",  # so a writer sees all that preceded its lock
            self._settings,
            # A writer whose host has vanished must not keep the lock.
            "SET LOCAL idle_in_transaction_session_timeout = '5min'",
            query,
        )

    def lock_schema(self, connection: Connection) -> None:
        self.begin_writing(connection, f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")


def _run(connection: Connection, *statements: str) -> Any:
    """Send the statements in one round trip, and return the last one's first row."""
    script = "; ".join(statements)
    return connection.exec_driver_sql(script, execution_options={"no_parameters": True}).first()


def _keep_last_result(cursor: Any, script: str, context: object) -> bool:
    cursor.execute(script)
    while cursor.nextset():
        pass
    return True  # which tells SQLAlchemy that the script has been run


def _parsed(address: str) -> tuple[URL, str]:
    """The URL as SQLAlchemy takes it, and as it can be shown."""
    several = _SEVERAL_HOSTS.fullmatch(address)
    if several:
        address = several.expand(r"\g<user>\g<rest>")
    try:
        url = make_url(f"postgresql+psycopg://{address}")
        if "@" in f"{url.host}{url.database}" or address.count("@") > 1:
            raise ValueError
        servers = [make_url(f"any://{h}") for h in several["hosts"].split(",")] if several else []
    except (ArgumentError, ValueError):
        hint = ", with any @ in the password written as %40" if address.count("@") > 1 else ""
        raise OptionError(f"the store's address isn't understood; {FORMS}{hint}") from None
    shown = url.set(drivername="postgresql", query={})
    if several is None:
        return url, shown.render_as_string()
    query = {
        "host": ",".join(server.host or "" for server in servers),
        "port": ",".join(str(server.port or "") for server in servers),
        "target_session_attrs": "read-write",  # a standby can't take decisions
    }
    label = shown.set(host="HOSTS").render_as_string().replace("HOSTS", several["hosts"], 1)
    return url.set(query={**query, **url.query}), label
