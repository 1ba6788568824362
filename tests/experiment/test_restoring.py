"""A SQLite store whose files change under the processes that have it open."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

import corbandit as cb
from corbandit.errors import StoreError
from corbandit.model.files.sqlite_uri import sqlite_uri
from corbandit.store.store import Store


@pytest.fixture
def store_url(tmp_path):
    return tmp_path / "shop.db"


def backed_up(store):
    backup = store.with_name("backup.db")
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("VACUUM INTO ?", [str(backup)])
    return backup


def remove_companions(store):
    for suffix in ("-wal", "-shm"):
        Path(f"{store}{suffix}").unlink(missing_ok=True)


MISHAPS = {
    "moved over": lambda store, backup: backup.replace(store),
    "copied over": lambda store, backup: shutil.copyfile(backup, store),
    "deleted": lambda store, backup: store.unlink(),
    "its log deleted": lambda store, backup: remove_companions(store),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_replaced_store_is_refused_from_then_on(create, store_url, mishap):
    experiment = create()
    backup = backed_up(store_url)
    decision = experiment.choose()
    MISHAPS[mishap](store_url, backup)
    actions = (lambda: experiment.record(decision.id, 0), experiment.report, experiment.store.ping)
    for action in actions * 2:
        with pytest.raises(StoreError, match=r"was replaced.*stop every process"):
            action()
    assert store_url.exists() == (mishap != "deleted")


def test_a_write_is_not_acknowledged_if_the_store_was_replaced_during_it(create, store_url):
    store = create().store
    backup = backed_up(store_url)
    with pytest.raises(StoreError, match="was replaced"), store.writing(1):
        backup.replace(store_url)


def test_checkpoints_and_vacuums_are_not_taken_for_a_replacement(create, store_url):
    experiment = create()
    for statement in ("PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM", "PRAGMA wal_checkpoint") * 2:
        experiment.observe(4, 3)
        with closing(sqlite3.connect(store_url)) as other:
            other.execute(statement)
    assert experiment.report().observations == 6


def test_a_backup_restored_as_the_manual_says_carries_on(create, reopen, store_url):
    with create() as experiment:
        experiment.observe(4, 3)
        backup = backed_up(store_url)
        lost = experiment.choose()
    remove_companions(store_url)
    backup.replace(store_url)
    restored = reopen()
    restored.choose()
    with pytest.raises(cb.CorbanditError, match=lost.id):
        restored.record(lost.id, 0)
    with restored.store.reading(1):  # a backup has no write-ahead log, so this would block writers
        cb.Experiment.open(Store(store_url, timeout=0.1), "spring").observe(4, 3)
    assert restored.report().observations == 2


def test_commits_ask_for_a_full_flush(create):
    with create().store._backend.engine.connect() as connection:
        for name, wanted in (("synchronous", 2), ("fullfsync", 1)):
            assert connection.exec_driver_sql(f"PRAGMA {name}").scalar() == wanted


def test_a_network_shares_server_is_part_of_the_path(tmp_path):
    assert sqlite_uri(PureWindowsPath(r"C:\my shop\a.db")) == "file:///C:/my%20shop/a.db"
    assert sqlite_uri(PureWindowsPath(r"\\nas\shop\a.db")) == "file:////nas/shop/a.db"
    # Linux reads two leading slashes as one, so SQLite can be given a share's form here too.
    share = PureWindowsPath(f"/{tmp_path}/a.db")
    assert share.drive.startswith(r"\\")
    with closing(sqlite3.connect(sqlite_uri(share), uri=True)):
        assert (tmp_path / "a.db").exists()
