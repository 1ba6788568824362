import socket
import sys

import pytest
from processes import LOOPBACK, closed_port
from services import PRICING, post, serving

from corbandit.service.access import is_loopback
from corbandit.service.guard import MAX_BODY_BYTES

JSON = {"Content-Type": "application/json"}
TOKEN = "a-token-for-tests-only"


@pytest.fixture
def no_sockets(monkeypatch):
    """Should a refusal fail, the test stops before anything is bound or looked up."""

    def forbidden(*arguments, **options):
        pytest.fail("the service tried to use the network")

    for name in ("bind", "connect"):
        monkeypatch.setattr(socket.socket, name, forbidden)
    monkeypatch.setattr(socket, "getaddrinfo", forbidden)


@pytest.mark.usefixtures("no_sockets")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "0.0.0.0", "--no-token"], "needs a token"),
        (["--host", "::", "--no-token"], "needs a token"),
        (["--host", "", "--no-token"], "needs a token"),
        (["--host", "127.0.0.1.example", "--no-token"], "needs a token"),
        (["--token", "short"], "at least 16"),
        (["--token", ""], "at least 16"),
        (["postgresql://ann:hunter2@127.0.0.1/shop"], "with --store"),
    ],
)
def test_unsafe_options_are_refused(cli, options, message, monkeypatch):
    monkeypatch.setenv("CORBANDIT_TOKEN", "")
    finished = cli("serve", *options)
    assert finished.status == 2
    assert message in finished.err
    assert "hunter2" not in finished.err


def test_loopback_is_known_by_its_usual_names():
    assert all(map(is_loopback, ["127.0.0.1", "127.0.0.2", "::1", "LocalHost"]))


@pytest.mark.usefixtures("no_sockets")
@pytest.mark.parametrize("module", ["fastapi", "uvicorn"])
def test_a_missing_extra_gives_the_line_that_installs_it(cli, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    finished = cli("serve")
    assert finished.status == 2
    assert 'pip install ".[serve]"' in finished.err


def test_a_port_in_use_is_refused_and_creates_no_store(cli, service, tmp_path):
    finished = cli("serve", "--port", service.port, "--store", tmp_path / "new.db")
    assert (finished.status, list(tmp_path.iterdir())) == (2, [])
    assert "choose another --host or --port" in finished.err


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ann:hunter2@127.0.0.1:{port}/shop",
        "postgresql://ann@127.0.0.1:{port}/shop?password=hunter2",
        "postgresq://ann:hunter2@127.0.0.1:{port}/shop",
    ],
)
def test_a_database_that_is_down_is_reported_without_its_password(cli, address):
    with closed_port() as port:
        finished = cli("serve", "--port", 0, "--store", address.format(port=port))
    assert finished.status == 2
    assert "hunter2" not in finished.out + finished.err


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (JSON | {"Origin": "https://shop.example"}, 403),
        (JSON | {"Origin": "null"}, 403),
        (JSON | {"Host": "rebound.example:8000"}, 403),
        (JSON | {"Host": "localhost.example"}, 403),
        (JSON | {"Host": "localhost:80@rebound.example"}, 403),
        ({"Content-Type": "text/plain; application/json"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ({}, 415),
        (JSON | {"Host": "localhost:8000"}, 200),
        (JSON | {"Host": "[::1]:8000"}, 200),
        ({"Content-Type": "Application/JSON; charset=utf-8"}, 200),
        (JSON | {"Sec-Fetch-Mode": "cors"}, 200),  # as Node's fetch sends
    ],
)
def test_a_web_page_cannot_drive_it(http, shop, headers, status):
    response = http.post(f"{shop}/rewards", content='{"arm": 4, "reward": 3}', headers=headers)
    assert response.status_code == status
    found = http.get(f"{shop}/report").json()
    assert (found["observations"], found["refused"]) == (status == 200, 0)


def test_a_web_page_can_link_to_a_report_but_not_load_it(http, shop):
    def status(**headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return http.get(f"{shop}/report", headers=named).status_code

    assert status(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document") == 200
    assert status(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script") == 403
    assert status(Sec_Fetch_Site="same-origin", Host="rebound.example") == 403


def test_with_a_token_every_route_but_health_needs_it(tmp_path):
    with serving(tmp_path / "shop.db", tmp_path, "--access-log", token=TOKEN) as service:
        http, bearer = service.http, {"Authorization": f"Bearer {TOKEN}"}
        spec = http.get("/openapi.json", headers=bearer).json()
        routes = [(method, path) for path, methods in spec["paths"].items() for method in methods]
        for method, path in [*routes, ("get", "/openapi.json")]:
            for wrong in (
                {},
                {"Authorization": f"Bearer {TOKEN}x"},
                {"Authorization": b"Basic \xe9"},
            ):
                response = http.request(method, path.format(name="a"), headers=wrong, json={})
                assert response.status_code == (200 if path == "/health" else 401)
        assert spec["security"] == [{"token": []}]
        assert http.get("/experiments", auth=("anyone", TOKEN)).status_code == 200
        assert http.post("/experiments", auth=("anyone", TOKEN), json={}).status_code == 401
        http.headers.update(bearer | {"Host": "shop.example"})
        post(http, "/experiments", 201, name="a", problem=PRICING, policy="ucb")
        for headers, status in (({"Authorization": "Bearer wrong"}, 401), ({}, 415)):
            response = http.post("/experiments/a/rewards", content="sold", headers=headers)
            assert response.status_code == status
        assert http.get("/experiments/a/report").json()["refused"] == 1
    assert "POST /experiments" in service.log.read_text()
    assert TOKEN not in service.log.read_text()


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 1000000000\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + b" " * (MAX_BODY_BYTES + 1),
    ],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_has_all_come(service, rest):
    head = b"POST /experiments HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_connection((LOOPBACK, service.port), timeout=60) as connection:
        connection.sendall(head + rest)
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_body_at_the_limit_is_taken_in_chunks_and_with_a_byte_order_mark(http, shop):
    body = '{"arm": 4, "reward": 3}'.encode("utf-8-sig").ljust(MAX_BODY_BYTES)
    assert http.post(f"{shop}/rewards", content=iter([body[:9], body[9:]]), headers=JSON).is_success


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"", "isn't JSON"),
        (b'{"key": "\xe9"}', "UTF-8"),
        (b'{"key": NaN}', "finite"),
        (b'{"key": -1e999}', "finite"),
        (b'{"key": ' + b"9" * 5000 + b"}", "finite"),
        (rb'{"key": "a\u0000"}', "isn't text"),
        (rb'{"\ud800": 1}', "isn't text"),
        (b'{"key": 1, "key": 2}', "duplicate key"),
        (b"[" * 40 + b"]" * 40, "nested"),
        (b"[" * 100_000, "nested"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_json_that_nothing_could_store_is_refused(http, shop, body, message):
    response = http.post(f"{shop}/decisions", content=body, headers=JSON)
    assert response.status_code == 400
    assert message in response.json()["detail"]


def test_large_keys_stay_distinct_and_a_nul_in_a_path_is_refused(http, shop):
    assert post(http, f"{shop}/decisions", key=2**64 + 1)["key"] == str(2**64 + 1)
    assert http.get("/experiments/a%00b/report").status_code == 422
