import signal
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy
from old_stores import RELEASES, restore_old_store

from corbandit.errors import StoreError
from corbandit.store import migration, schema
from corbandit.store.addresses import backend_for
from corbandit.store.store import Store

MIGRATOR = [sys.executable, Path(__file__).with_name("migrator.py")]
FACTS = (
    "SELECT * FROM corbandit_experiments ORDER BY id",
    "SELECT experiment, seq, time, kind, id, subject, pulled, arm, outcome, replaces, key, "
    "probability, tickets, detail FROM corbandit_events ORDER BY experiment, seq",
)


@pytest.fixture(params=RELEASES)
def old_store(request, store_url):
    restore_old_store(store_url, request.param)
    return store_url


def layout(url):
    """Every table's columns, key and indexes, as the database describes them."""
    engine = backend_for(url, create=False, timeout=30).engine
    with engine.connect() as connection:
        inspector = sqlalchemy.inspect(connection)
        tables = {
            table: (
                [(c["name"], str(c["type"]), c["nullable"]) for c in inspector.get_columns(table)],
                inspector.get_pk_constraint(table)["constrained_columns"],
                [(i["name"], i["column_names"], i["unique"]) for i in inspector.get_indexes(table)],
            )
            for table in inspector.get_table_names()
        }
    engine.dispose()
    return tables


def contents(url, sql):
    others = ("SELECT * FROM corbandit_schema", "SELECT * FROM corbandit_caches ORDER BY 1, 2")
    return layout(url), [sql(query) for query in (*FACTS, *others)]


def test_an_upgraded_store_keeps_its_facts_and_is_laid_out_like_a_new_one(old_store, sql):
    facts, before = [sql(query) for query in FACTS], layout(old_store)
    Store(old_store).close()
    assert [sql(query) for query in FACTS] == facts
    assert sql("SELECT version FROM corbandit_schema") == [(schema.VERSION,)]
    upgraded = layout(old_store)
    for table in upgraded:
        sql(f"DROP TABLE {table}")
    Store(old_store, create=True).close()
    assert before != upgraded == layout(old_store)


def test_an_upgraded_store_never_uses_a_number_again(old_store, create):
    store = Store(old_store)
    last = max(store.listings())
    store.remove(last)
    create(name="another")
    assert store.find("another")[0] == last + 1


def test_a_failed_upgrade_changes_nothing(old_store, sql, monkeypatch):
    def fail_at_the_end(connection, upgrade=migration.UPGRADES[2]):
        upgrade(connection)
        connection.exec_driver_sql("SELECT * FROM missing")

    before = contents(old_store, sql)
    monkeypatch.setitem(migration.UPGRADES, 2, fail_at_the_end)
    with pytest.raises(StoreError, match="missing"):
        Store(old_store)
    assert contents(old_store, sql) == before


def test_several_processes_can_open_an_old_store_at_once(old_store, sql):
    facts = [sql(query) for query in FACTS]
    race = subprocess.run([*MIGRATOR, old_store, "race"], capture_output=True, text=True)
    assert race.stdout.split() == ["0"] * 6, race.stderr
    assert [sql(query) for query in FACTS] == facts
    assert sql("SELECT version FROM corbandit_schema") == [(schema.VERSION,)]


@pytest.mark.slow
def test_an_upgrade_killed_at_any_statement_changes_nothing(old_store, sql):
    before, kills = contents(old_store, sql), 0
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*MIGRATOR, old_store, "kill"], **pipes) as migrator:
        while True:
            print(file=migrator.stdin, flush=True)
            status = int(migrator.stdout.readline())
            if status != -signal.SIGKILL:
                break
            kills += 1
            assert contents(old_store, sql) == before
    assert status == 0
    assert kills > 10
    assert sql("SELECT version FROM corbandit_schema") == [(schema.VERSION,)]
    assert [sql(query) for query in FACTS] == before[1][:2]
