"""Stores as earlier releases wrote them, on either database."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

RELEASES = {n: Path(__file__).parent / "compatibility" / f"release-{n}" for n in ("0.1", "0.2")}


def restore_old_store(url, release="0.1"):
    """Fill an empty database, and return what that release said about each experiment in it."""
    kind = url.partition(":")[0]
    script = (RELEASES[release] / f"store-{kind}.sql").read_text("utf-8")
    if kind == "sqlite":
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.executescript(script)
    else:
        import psycopg

        for_psql = "\\"  # lines that begin so aren't SQL
        with psycopg.connect(url) as connection:
            connection.execute("\n".join(x for x in script.split("\n") if x[:1] != for_psql))
    return json.loads((RELEASES[release] / f"store-{kind}-expected.json").read_text("utf-8"))
