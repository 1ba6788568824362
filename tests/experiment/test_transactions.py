"""What `Store` gives an experiment: snapshots, the database's time, deleting and erasing."""

import pickle
import random
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from old_stores import restore_old_store

from corbandit.errors import NotFoundError, StoreError
from corbandit.live.experiment import allocating
from corbandit.store.store import Store

only_sqlite = pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)


def test_a_reader_sees_one_moment(create):
    experiment = create()
    with experiment.store.reading(1) as log:
        experiment.observe(4, 3)
        assert len(list(log.since(1))) == 1
    with experiment.store.reading(1) as log:
        assert len(list(log.since(1))) == 2


def test_the_databases_time_is_read_once_the_lock_is_held(create, store_url):
    store, seen = create().store, []

    def write():
        with store.writing(1) as log:
            seen.append(log.database_time)

    rival = threading.Thread(target=write)
    with store.writing(1):
        rival.start()
        time.sleep(0.2)
        released = time.time() * 1e6
    rival.join()
    with store.reading(1) as log:
        seen.append(log.database_time)
    seen.append(store.now())
    if store_url.startswith("sqlite"):
        assert seen == [None] * 3
    else:
        assert released < seen[0] < seen[1] < seen[2] < time.time() * 1e6


def test_a_removed_experiments_handles_never_meet_another(create, sql):
    kept, removed = create(name="autumn"), create()
    kept.observe(4, 3)
    removed.choose_many(200)
    assert sql("SELECT 1 FROM corbandit_caches WHERE experiment = 2")
    kept.store.remove(2)
    successor = create()
    for action in (removed.choose, removed.report, lambda: kept.store.remove(2)):
        with pytest.raises(NotFoundError, match="has been deleted"):
            action()
    for table in ("events", "caches"):
        assert not sql(f"SELECT 1 FROM corbandit_{table} WHERE experiment = 2")
    assert (kept.report().observations, successor.report().decisions) == (1, 0)


def test_a_store_is_pickled_as_its_address(create, store_url):
    create()
    copy = pickle.loads(pickle.dumps(Store(store_url, timeout=0.05)))
    assert [entry.name for entry in copy.experiments()] == ["spring"]
    with Store(store_url).writing(1), pytest.raises(StoreError, match="lock too long"):
        copy.remove(1)


def test_a_pickled_store_survives_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pickled = pickle.dumps(Store("shop.db", create=True))
    monkeypatch.chdir("/")
    assert pickle.loads(pickled).experiments() == []


def stored_bytes(url):
    """Closing a file drops this process's locks on it, which is harmless with no other process."""
    path = Path(url.removeprefix("sqlite:///"))
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))


@only_sqlite
def test_scrubbing_leaves_no_old_text_in_an_upgraded_stores_files(store_url, sql):
    restore_old_store(store_url)
    keys = [f"secret-{number}" for number in random.Random(0).sample(range(10**6), 3000)]
    with closing(sqlite3.connect(store_url.removeprefix("sqlite:///"))) as old, old:
        old.execute("PRAGMA secure_delete = OFF")  # as most builds of SQLite have it
        old.executemany(
            "INSERT INTO corbandit_events (experiment, seq, time, kind, key) "
            "VALUES (9, ?, 0, 'decision', ?)",
            enumerate(keys),
        )
        old.execute("DELETE FROM corbandit_events WHERE experiment = 9 AND seq > 1000")
    store = Store(store_url)
    sql("UPDATE corbandit_events SET key = NULL WHERE experiment = 9")
    assert b"secret-" in stored_bytes(store_url)
    store.scrub()
    assert b"secret-" not in stored_bytes(store_url)
    assert sql("PRAGMA integrity_check") == [("ok",)]


@only_sqlite
def test_scrubbing_says_so_when_a_reader_keeps_the_old_text(create, store_url, sql):
    create().observe(4, 3, key="secret-ann")
    store = Store(store_url, timeout=0.1)
    with store.reading(1):
        sql("UPDATE corbandit_events SET key = NULL")
        with pytest.raises(StoreError, match="a reader is keeping the old text"):
            store.scrub()
    assert b"secret-" in stored_bytes(store_url)
    store.scrub()
    assert b"secret-" not in stored_bytes(store_url)


def test_threads_that_want_the_same_allocation_wait_for_one_of_them(create, monkeypatch):
    experiment, allocate, fresh = create(), allocating.allocate, allocating.fresh
    asking, calls, others = threading.Semaphore(0), [], []

    def noted(*arguments):
        asking.release()
        return fresh(*arguments)

    def allocate_while_others_ask(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            monkeypatch.setattr(allocating, "fresh", noted)
            others.extend(pool.submit(experiment.choose) for _ in range(4))
            for _ in range(4):
                assert asking.acquire(timeout=60)
        return allocate(*arguments)

    monkeypatch.setattr(allocating, "allocate", allocate_while_others_ask)
    with ThreadPoolExecutor(4) as pool:
        decisions = [experiment.choose(), *(other.result() for other in others)]
    assert (len(calls), len({decision.id for decision in decisions})) == (1, 5)
