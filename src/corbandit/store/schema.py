"""The tables. docs/formats.md describes them, and what a change of version means."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TextClause,
    text,
)

VERSION = 3

metadata = MetaData()

versions = Table("corbandit_schema", metadata, Column("version", Integer, primary_key=True))

experiments = Table(
    "corbandit_experiments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created", BigInteger, nullable=False),
    Column("settings", Text, nullable=False),
    sqlite_autoincrement=True,  # so that a deleted experiment's number is never used again
)

OBSERVED = text("kind = 'observation'")
DECIDED = text("kind = 'decision'")
GROUPED = text('"group" IS NOT NULL')


def _partial_index(name: str, columns: list[str], where: TextClause, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


events = Table(
    "corbandit_events",
    metadata,
    Column("experiment", Integer, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("id", Text),
    Column("subject", BigInteger),
    Column("pulled", BigInteger),
    Column("arm", Text),
    Column("outcome", Text),
    Column("replaces", Text),
    Column("key", Text),
    Column("probability", Double),
    Column("tickets", BigInteger),
    Column("detail", Text),
    Column("group", Text),
    Column("context", Text),
    Column("terms", Text),
    Column("dated", BigInteger),
    Column("counts", Text),
    Column("replaced_counts", Text),
    Column("holdout", Boolean),
    Column("allocation", BigInteger),
    Column("customer", Text),
    Column("zone", Integer),
    Column("sold_out", Boolean),
    _partial_index("corbandit_subjects", ["experiment", "subject"], text("subject IS NOT NULL")),
    _partial_index("corbandit_keys", ["experiment", "key", "kind"], text("key IS NOT NULL"), True),
    _partial_index("corbandit_observations", ["experiment", "seq"], OBSERVED),
    _partial_index("corbandit_groups", ["experiment", "group", "kind", "seq"], GROUPED),
    _partial_index("corbandit_customers", ["experiment", "customer"], text("customer IS NOT NULL")),
    _partial_index("corbandit_decisions", ["experiment", "time"], DECIDED),
)

forgotten = Table(
    "corbandit_forgotten",
    metadata,
    Column("experiment", Integer, primary_key=True),
    Column("mask", Text, primary_key=True),
)

caches = Table(
    "corbandit_caches",
    metadata,
    Column("experiment", Integer, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("checkpoint", BigInteger, primary_key=True, server_default="0"),
    Column("checksum", Text, nullable=False),
    Column("content", Text, nullable=False),
)
