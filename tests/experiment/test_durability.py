import os
import random
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy

import corbandit as cb
from corbandit.errors import ConflictError, StoreError
from corbandit.store.store import Store

POOLED = [pytest.mark.postgres, pytest.mark.system]
SERVERS = [
    pytest.param("postgres", marks=pytest.mark.postgres),
    pytest.param("pgbouncer", marks=POOLED),
]
only_sqlite = pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
only_postgres = pytest.mark.parametrize("store_url", SERVERS, indirect=True)
everywhere = pytest.mark.parametrize("store_url", ["sqlite", *SERVERS], indirect=True)


@contextmanager
def writers(url, model, rounds):
    """Yields a function that starts some writers and returns the lines that they print."""
    for name in ("spring", "warm-up"):
        cb.Experiment.create(url, name, model, "ts").close()
    command = [sys.executable, Path(__file__).with_name("writer.py"), url, str(rounds)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, start_new_session=True) as parent:

        def start(count):
            print(count, file=parent.stdin, flush=True)
            return iter(lambda: next(parent.stdout).strip(), "ended")

        try:
            yield start
        finally:
            os.killpg(parent.pid, signal.SIGKILL)


def assert_whole(url, sql):
    """The log has no gap, and the cached state agrees with it."""
    experiment = cb.Experiment.open(url, "spring")
    log, report = list(experiment.events()), experiment.report()
    assert [event["seq"] for event in log] == list(range(1, len(log) + 1))
    sql("DELETE FROM corbandit_caches")
    assert cb.Experiment.open(url, "spring").report() == report
    if url.startswith("sqlite"):
        assert sql("PRAGMA integrity_check") == [("ok",)]
    return report, [event["id"] for event in log if event["kind"] == "reward"]


@pytest.mark.slow
@everywhere
def test_8_processes_lose_and_repeat_nothing(store_url, prices, sql):
    with writers(store_url, prices, rounds=500) as start:
        acknowledged = [line for line in start(8) if not line.startswith("pid")]
    report, rewarded = assert_whole(store_url, sql)
    assert sorted(acknowledged) == sorted(set(rewarded))
    assert report.decisions == report.observations == len(rewarded) == 4000


@pytest.mark.slow
@everywhere
def test_a_writer_killed_50_times_loses_no_acknowledged_reward(store_url, prices, sql):
    rng, acknowledged = random.Random(0), []
    with writers(store_url, prices, rounds=10**9) as start:
        for _ in range(50):
            lines = start(1)
            pid = int(next(lines).removeprefix("pid "))
            acknowledged += [next(lines) for _ in range(rng.randrange(6))]
            time.sleep(rng.uniform(0, 0.03))
            os.kill(pid, signal.SIGKILL)
            acknowledged += lines
    report, rewarded = assert_whole(store_url, sql)
    assert set(acknowledged) <= set(rewarded)
    assert 100 < len(acknowledged) <= report.observations == len(set(rewarded))


@everywhere
def test_threads_agree_on_keys_and_each_hears_its_own_refusal(create, reopen):
    handles = [create(), reopen()]

    def visit(number):
        experiment = handles[number % 2]
        decision = experiment.choose(key=number // 4)
        try:
            return experiment.record(decision.id, outcome=["sold", "not sold"][number // 2 % 2])
        except ConflictError:
            return "refused"

    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(visit, range(400)))
    assert [answers.count(answer) for answer in (True, False, "refused")] == [100, 100, 200]
    report = reopen().report()
    assert (report.decisions, report.observations, report.refused) == (100, 100, 200)


@everywhere
def test_rivals_can_create_one_store(store_url, prices):
    def create(number):
        try:
            return cb.Experiment.create(store_url, number // 2, prices, "ts").name
        except ConflictError:
            return "taken"

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(create, range(8))) == [*"0123", *["taken"] * 4]


@everywhere
def test_a_lock_held_too_long_is_an_error_and_holds_up_no_report(create, store_url, sql):
    decision = create().choose()
    impatient = cb.Experiment.open(Store(store_url, timeout=0.1), "spring")
    with Store(store_url).writing(experiment=1):
        with pytest.raises(StoreError, match="held the lock too long"):
            impatient.record(decision.id, 0)
        assert impatient.report().observations == 0
    assert impatient.record(decision.id, 0)
    assert assert_whole(store_url, sql)[1] == [decision.id]


@contextmanager
def out_of_pages(experiment, sql):
    """SQLite answers as it does to ENOSPC."""

    def limit(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    sqlalchemy.event.listen(experiment.store._backend.engine, "checkout", limit)
    yield
    sqlalchemy.event.remove(experiment.store._backend.engine, "checkout", limit)
    experiment.close()


@contextmanager
def out_of_quota(experiment, sql):
    """The operating system fails a write halfway."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = Path(f"{experiment.store}-wal").stat().st_size + 10_000
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def out_of_tablespace(experiment, sql):
    """The server raises its disk_full error, halfway through the batch."""
    sql("CREATE FUNCTION fail() RETURNS trigger AS 'BEGIN RAISE disk_full; END' LANGUAGE plpgsql")
    sql(
        "CREATE TRIGGER filled BEFORE INSERT ON corbandit_events "
        "FOR EACH ROW WHEN (NEW.seq > 1000) EXECUTE FUNCTION fail()"
    )
    yield
    sql("DROP TRIGGER filled ON corbandit_events")


@pytest.mark.parametrize(
    ("store_url", "full_disk"),
    [
        ("sqlite", out_of_pages),
        ("sqlite", out_of_quota),
        pytest.param("postgres", out_of_tablespace, marks=pytest.mark.postgres),
        pytest.param("pgbouncer", out_of_tablespace, marks=POOLED),
    ],
    indirect=["store_url"],
)
def test_a_full_disk_is_an_error_and_leaves_the_store_whole(create, store_url, sql, full_disk):
    experiment = create()
    experiment.observe(4, 3)
    rows = [{"arm": 6, "reward": 5}] * 2000
    with full_disk(experiment, sql), pytest.raises(StoreError, match=r"disk .*is full"):
        experiment.record_many(rows)
    assert experiment.report().observations == 1
    experiment.record_many(rows)
    assert assert_whole(store_url, sql)[0].observations == 2001


def cut_connections(sql):
    sql(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )


@only_postgres
def test_a_connection_lost_while_writing_is_an_error(create, store_url, sql, clock):
    decision, cuts = create().choose(), [cut_connections]

    def cutting_clock():  # it is read inside the transaction
        if cuts:
            cuts.pop()(sql)
        return clock()

    experiment = cb.Experiment.open(store_url, "spring", clock=cutting_clock)
    with pytest.raises(StoreError, match="connection was lost"):
        experiment.record(decision.id, 0)
    assert experiment.record(decision.id, 0)
    assert assert_whole(store_url, sql)[1] == [decision.id]


@only_postgres
def test_a_connection_lost_while_idle_is_replaced(create, sql):
    experiment = create()
    for action in (experiment.choose, experiment.store.ping, experiment.choose):
        cut_connections(sql)
        action()
    assert experiment.report().decisions == 2


@only_sqlite
def test_an_interrupted_write_stores_nothing(create, store_url, sql, monkeypatch):
    experiment = create()
    experiment.choose()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr("corbandit.store.caches.Caches.write", interrupt)
        with pytest.raises(KeyboardInterrupt):
            experiment.choose_many(500)
    experiment.choose()
    assert experiment.report().decisions == assert_whole(store_url, sql)[0].decisions == 2
