"""The token that is made by default, strict queries, and probes under load."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from processes import wait_until
from services import PRICING, post, serving


def test_a_token_is_made_for_its_owner_alone_and_kept(tmp_path):
    path = tmp_path / "settings" / "token"
    tokens = []
    for _ in range(2):
        with serving(tmp_path / "shop.db", tmp_path, "--token-file", path) as service:
            tokens.append(path.read_text().strip())
            bearer = {"Authorization": f"Bearer {tokens[0]}"}
            assert service.http.get("/experiments").status_code == 401
            assert service.http.get("/experiments", headers=bearer).status_code == 200
            assert tokens[0] not in service.log.read_text()
    assert (tokens[1], path.stat().st_mode & 0o777) == (tokens[0], 0o600)


def test_with_no_options_the_service_gets_a_token(cli, tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr("corbandit.service.server.serve", lambda *given: served.extend(given))
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    assert cli("serve").status == 0
    [path] = tmp_path.rglob("token")
    assert path.read_text().strip() in served


def test_a_token_that_others_can_read_is_refused(cli, tmp_path):
    path = tmp_path / "token"
    path.write_text("a-token-of-sufficient-length")
    path.chmod(0o644)
    status, _, err = cli("serve", "--token-file", path)
    assert (status, "other users can read" in err) == (2, True)


@pytest.mark.parametrize(
    ("query", "message"),
    [("grop=rye", "did you mean 'group'"), ("group=a&group=b", "'group' is repeated")],
)
def test_a_query_that_would_be_misread_is_refused(http, shop, query, message):
    response = http.get(f"{shop}/report?{query}")
    assert (response.status_code, message in response.text) == (422, True)


@pytest.mark.slow
def test_probes_answer_while_every_thread_waits_for_the_lock(tmp_path):
    with serving(tmp_path / "shop.db", tmp_path) as service, ThreadPoolExecutor(50) as tills:
        http = service.http
        post(http, "/experiments", 201, name="x", problem=PRICING)
        with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as rival:
            rival.execute("BEGIN IMMEDIATE")
            waiting = [tills.submit(post, http, "/experiments/x/decisions") for _ in range(50)]
            wait_until(lambda: all(till.running() for till in waiting))
            assert [http.get(path).status_code for path in ("/ready", "/health")] == [503, 200]
            assert not any(till.done() for till in waiting)
        assert len({till.result()["id"] for till in waiting}) == 50
