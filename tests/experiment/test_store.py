import socket
import sqlite3
import sys
import traceback
from contextlib import closing
from pathlib import Path

import pytest

import corbandit as cb
from corbandit.errors import ConflictError, NotFoundError, OptionError, StoreError
from corbandit.store.store import Store


def test_experiments_are_listed_and_kept_apart(create, store_url, clock):
    spring, autumn = create(), create("ucb:bound=3", "autumn'; DROP TABLE --")
    clock.advance(days=1)
    assert spring.choose("ann").id != spring.choose("bob").id
    autumn.observe(4, 0, key="ann")
    first, second = Store(store_url).experiments()
    assert (first.name, first.events, first.updated) == ("spring", 4, clock.now)
    assert (second.name, second.policy, second.events) == (autumn.name, "ucb:bound=3", 2)
    assert second.summary()["created"] == "2030-01-01T00:00:00+00:00"


def test_a_name_that_is_taken_is_refused(create, reopen):
    create().observe(4, 3)
    with pytest.raises(ConflictError, match="'spring' exists"):
        create("ucb")
    assert (reopen().report().observations, reopen().report().policy) == (1, "ts")
    with pytest.raises(NotFoundError, match="did you mean 'spring'"):
        reopen("sprung")


def test_a_newer_schema_is_refused(create, reopen, sql):
    create()
    sql("UPDATE corbandit_schema SET version = 4")
    for attempt in (reopen, lambda: create(name="autumn")):
        with pytest.raises(StoreError, match=r"schema version 4.*upgrade corbandit"):
            attempt()
    assert sql("SELECT name FROM corbandit_experiments") == [("spring",)]


def test_opening_a_mistyped_path_creates_nothing(tmp_path, prices):
    for url in (tmp_path / "shpo.db", f"sqlite:///{tmp_path}/shpo.db", tmp_path / ("x" * 999)):
        with pytest.raises(NotFoundError, match="no such store"):
            cb.Experiment.open(url, "spring")
    with pytest.raises(NotFoundError, match="no such folder"):
        cb.Experiment.create(tmp_path / "missing" / "shop.db", "spring", prices)
    with pytest.raises(cb.CorbanditError, match="is a file"):
        cb.Experiment.create(tmp_path, "spring", prices)
    assert not list(tmp_path.iterdir())


def test_other_files_are_left_as_they_are(tmp_path, prices):
    sheet, database = tmp_path / "sales.csv", tmp_path / "other.db"
    sheet.write_text("price,sold\n" * 50)
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("CREATE TABLE customers (name)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(StoreError, match="not a corbandit store"):
        cb.Experiment.create(sheet, "spring", prices)
    with pytest.raises(NotFoundError, match="holds no experiments"):
        cb.Experiment.open(database, "spring")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_path_is_taken_literally_and_survives_a_change_of_folder(tmp_path, prices, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "50% off? #1 é.db"
    with cb.Experiment.create(f"sqlite:///{name}", "spring", prices) as experiment:
        assert repr(experiment) == f"<Experiment 'spring' in {name}>"
    monkeypatch.chdir("/")
    experiment.observe(4, 3)
    assert cb.Experiment.open(str(tmp_path / name), "spring").report().observations == 1


@pytest.mark.parametrize("url", ["", ":memory:", "sqlite://", "sqlite:///:memory:", None])
def test_a_store_needs_a_file(url):
    with pytest.raises(OptionError, match=r"sqlite:///shop\.db"):
        Store(url, create=True)


@pytest.fixture
def closed_port():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://shop:SECRET@127.0.0.1:PORT/shop",
        "postgres://shop@127.0.0.1:PORT/shop?password=SECRET",
        "postgresql://shop:a@SECRET@127.0.0.1:PORT/shop",
        "postgresql://shop:SECRET/shop",
        "postgresql:/shop:SECRET@127.0.0.1:PORT/shop",
        "mysql://shop:SECRET@127.0.0.1:PORT/shop",
        "shop:SECRET@127.0.0.1:PORT/shop",
        "host=127.0.0.1 port=PORT password=SECRET",
    ],
)
def test_no_error_shows_the_password(form, closed_port):
    url = form.replace("PORT", str(closed_port)).replace("SECRET", "hunter2")
    with pytest.raises((StoreError, OptionError)) as caught:
        Store(url, create=True)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.postgres
def test_no_repr_shows_the_password(postgres_url, prices):
    secret = postgres_url.replace("@", ":hunter2@") if postgres_url.count(":") < 3 else postgres_url
    experiment = cb.Experiment.create(secret, "spring", prices)
    assert ":***@" in repr(experiment)
    assert "hunter2" not in repr(experiment) + repr(experiment.store)


def test_a_missing_extra_gives_the_line_that_installs_it(monkeypatch, closed_port):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(OptionError, match=r'pip install "\.\[postgres\]"'):
        Store(f"postgresql://127.0.0.1:{closed_port}/shop")


@pytest.fixture
def version_1(tmp_path):
    """A store as version 1 wrote it. Never regenerate it: add another for each new version."""
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((Path(__file__).parent / "store-version-1.sql").read_text())
    return tmp_path / "old.db"


def test_a_store_of_version_1_carries_on(version_1, clock):
    clock.advance(days=10)
    experiment = cb.Experiment.open(version_1, "spring", clock=clock)
    report = experiment.report()
    assert {arm.name: (arm.retired, arm.outcomes) for arm in report.arms} == {
        "4": (True, {"sold": 1}),
        "6": (False, {"not sold": 2, "sold": 2}),
        "9.9": (False, {}),
        "5": (False, {}),
    }
    assert (report.silent, report.late, report.corrected, report.voided) == (1, 1, 1, 1)
    assert (report.refused, report.floor, report.half_life.days) == (1, 0.05, 30)
    returning = experiment.choose("ann")
    assert (returning.arm, returning.time.day) == ("6", 1)
    assert not experiment.record(returning.id, outcome="sold")
    assert experiment.record(experiment.choose("new").id, outcome="sold")


@pytest.mark.postgres
def test_a_burst_of_writes_on_a_young_log_does_not_keep_reading_all_of_it(postgres_url, prices):
    shop = cb.Experiment.create(postgres_url, "a", prices, "ucb")
    engine = shop.store._backend.engine  # one thread, so every statement has the same connection
    shop.record_many({"id": made.id, "reward": 0} for made in shop.choose_many(keys=range(25)))
    with engine.connect() as connection:
        connection.exec_driver_sql("ANALYZE")  # as autovacuum does after 50 rows
    for customer in range(25, 125):
        shop.record(shop.choose(customer).id, 0)
    with engine.connect() as connection:
        connection.exec_driver_sql("SELECT pg_stat_force_next_flush()")
        rows_read = connection.exec_driver_sql(
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables "
            "WHERE relname = 'corbandit_events'"
        ).scalar()
    assert 200 <= rows_read < 2_000  # 60,000 if each query scans
