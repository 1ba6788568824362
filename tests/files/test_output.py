import csv
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from corbandit.errors import FileError
from corbandit.model.files.output import check_writable, replacing, write_csv, write_text


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.txt"
    path.write_text("old")
    return path


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(old):
    def write_half():
        with replacing(old) as draft:
            draft.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


def test_checking_a_path_changes_nothing(old):
    check_writable(old)
    check_writable(old.with_name("new.txt"))
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


def test_a_private_file_stays_private(old):
    old.chmod(0o600)
    write_text(old, "new")
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_link_is_written_through(old):
    link = old.with_name("link.txt")
    link.symlink_to(old)
    write_text(link, "new")
    assert link.is_symlink()
    assert old.read_text() == "new"


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_read_only_file_is_not_replaced(old):
    old.chmod(0o444)
    with pytest.raises(FileError, match="read-only"):
        write_text(old, "new")
    assert old.read_text() == "old"


@pytest.mark.parametrize("name", [".", "absent/out.csv", "old.txt/out.csv", "x" * 300])
def test_a_path_that_cannot_be_written_is_refused(old, name):
    with pytest.raises(FileError, match="can't be written"):
        check_writable(old.parent / name)


def test_no_text_in_a_csv_file_is_a_formula(tmp_path):
    write_csv(tmp_path / "out.csv", ["=A1"], [["@me"], ["-2+3"], ["-2.5"], [-2.5], ['a,"b"\n']])
    with (tmp_path / "out.csv").open(newline="") as stream:
        cells = [cell for (cell,) in csv.reader(stream)]
    assert cells == ["'=A1", "'@me", "'-2+3", "-2.5", "-2.5", 'a,"b"\n']


@pytest.fixture(params=["WAL", "DELETE"])
def database(request, tmp_path):
    """A database that this process is writing to."""
    path = tmp_path / "a shop?.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(f"PRAGMA journal_mode = {request.param}")
        connection.execute("CREATE TABLE sales (price)")
        connection.execute("BEGIN IMMEDIATE")
        yield path


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm", "-journal"])
def test_a_database_is_not_replaced_and_keeps_its_locks(database, suffix):
    link = database.with_name("link.csv")
    link.symlink_to(f"{database}{suffix}")
    for path in (f"{database}{suffix}", link):
        with pytest.raises(FileError, match="database, and would be lost"):
            write_text(path, "new")
    lock = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    rival = subprocess.run([sys.executable, "-c", lock, database], capture_output=True, check=False)
    assert b"BlockingIOError" in rival.stderr


@pytest.mark.parametrize("content", ["", "x", "a,b\n" * 2000], ids=len)
def test_a_file_that_is_only_named_like_a_database_is_replaced(tmp_path, content):
    for name in ("shop.db", "shop.db-wal"):
        (tmp_path / name).write_text(content)
        write_text(tmp_path / name, content)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_file_on_a_network_share_is_not_taken_for_a_database(tmp_path, monkeypatch):
    # Windows makes a share's server the URI's host, and here the first folder stands for one.
    as_uri = type(tmp_path).as_uri
    monkeypatch.setattr(type(tmp_path), "as_uri", lambda path: as_uri(path).replace("///", "//"))
    sheet = tmp_path / "sales.csv"
    sheet.write_text("price,sold\n" * 50)
    write_text(sheet, "new")
    assert sheet.read_text() == "new"
