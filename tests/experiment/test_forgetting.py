import sqlite3
from contextlib import closing

import pytest

import corbandit as cb
from corbandit.store.remains import holds_remains

FEATURES = {"postcode": "category"}
HOME = {"postcode": "N1 9GU"}


@pytest.fixture
def stored(store_url, sql, tmp_path):
    """Every row of the store as text and, for SQLite, every byte of its files."""

    def read():
        rows = [sql(f"SELECT * FROM corbandit_{table}") for table in ("events", "caches")]
        files = [path.read_bytes() for path in tmp_path.glob("shop.db*")]
        return repr(rows).encode() + b"".join(files)

    return read


def test_a_list_of_customers_is_erased_under_every_key_of_theirs(create, stored):
    shop = create("auto", features=FEATURES)
    keys = ["cust-17", "cust-17/1", "cust-17/2/a", "zoë@example.org"]
    for decision in shop.choose_many(keys=keys, context=HOME):
        shop.record(decision.id, outcome="sold")
    shop.observe(4, outcome="sold", key="order-5", customer="cust-17", context=HOME)
    shop.observe(4, outcome="sold", key="cust-1", context={"postcode": "E2"})
    with pytest.raises(cb.NotFoundError):
        shop.record("cust-17", outcome="sold")

    assert shop.forget(["cust-17", "zoë@example.org", "nobody"]) == 5
    assert shop.pulls().key.dropna().tolist() == ["cust-1"]
    assert shop.report().observations == 6
    for text in ("cust-17", "zoë", "order-5", "N1 9GU"):
        assert text.encode() not in stored()


def test_a_file_that_is_sent_again_brings_nobody_back(create, reopen, stored):
    shop = create("auto", features=FEATURES)
    rows = [
        {"arm": 4, "outcome": "sold", "key": key, "context": HOME, "time": "2025-03-01"}
        for key in ("cust-17", "cust-17/1", "cust-17/2")
    ]
    shop.void(shop.record_many(rows[:2])[1].id)
    shop.forget("cust-17")

    assert [receipt.new for receipt in reopen().record_many(rows)] == [False, False, True]
    assert [receipt.new for receipt in shop.record_many(rows)] == [False] * 3
    assert shop.report().observations == 2
    with pytest.raises(cb.ConflictError, match="cust-17"):
        shop.observe(6, outcome="not sold", key="cust-17")
    assert shop.choose("cust-17/3", context=HOME).id == shop.choose("cust-17/3", context=HOME).id
    assert b"cust-17" not in stored()
    assert b"N1 9GU" not in stored()


def test_a_deleted_experiment_leaves_no_key(create, stored):
    create(name="other")
    shop = create()
    shop.choose_many(keys=[f"cust-17{number}" for number in range(500)])
    shop.delete("spring")
    assert b"cust-17" not in stored()


def test_an_old_copy_in_a_pages_unused_middle_is_found():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            "PRAGMA secure_delete = OFF; CREATE TABLE t (key); "
            "INSERT INTO t VALUES ('customer-170'), ('customer-18'); DELETE FROM t WHERE rowid = 2"
        )
        file = database.serialize()
    assert holds_remains(file, ["customer-18"])
    assert not holds_remains(file, ["customer-17"])


def test_the_write_ahead_log_stays_short(tmp_path, prices):
    shop = cb.Experiment.create(tmp_path / "shop.db", "spring", prices, "ts")
    for batch in range(12):
        shop.choose_many(keys=[f"{batch}-{number:0190}" for number in range(2000)])
    assert (tmp_path / "shop.db").stat().st_size > 8e6
    assert (tmp_path / "shop.db-wal").stat().st_size < 7e6


def test_a_later_refusal_keeps_none_of_a_forgotten_customers_values(create, stored):
    shop = create("auto", features={"age": "number"})
    shop.forget(["cust-17"])
    with pytest.raises(cb.CorbanditError, match="N1 9GU"):
        shop.observe(4, outcome="sold", key="cust-17", context={"age": "N1 9GU"})
    assert shop.report().refused == 1
    assert b"N1 9GU" not in stored()
