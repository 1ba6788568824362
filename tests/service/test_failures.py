"""Stopping, killing and restarting real servers that these tests start."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from processes import LOOPBACK, PATIENCE, free_port, wait_until
from services import PRICING, health, post, serving

import corbandit as cb

PASSWORD = "hunter2-for-tests"
TILLS = 4


@pytest.mark.parametrize(
    ("workers", "stop"), [(1, signal.SIGTERM), (2, signal.SIGTERM), (1, signal.SIGINT)]
)
@pytest.mark.slow
def test_a_signal_to_stop_finishes_the_request_in_flight(tmp_path, workers, stop):
    store, body = tmp_path / "shop.db", b'{"arm": 4, "reward": 3}'
    with serving(store, tmp_path, "--workers", workers, "--access-log") as service:
        post(service.http, "/experiments", 201, name="a", problem=PRICING, policy="ucb")
        with socket.create_connection((LOOPBACK, service.port), timeout=PATIENCE) as connection:
            connection.sendall(
                b"POST /experiments/a/rewards HTTP/1.1\r\nHost: localhost\r\n"
                b"Expect: 100-continue\r\n"
                b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
            )
            assert connection.recv(4096).startswith(b"HTTP/1.1 100")  # a worker has the request
            service.process.send_signal(stop)
            wait_until(lambda: "Waiting for connections to close" in service.log.read_text())
            connection.sendall(body)
            assert connection.recv(4096).startswith(b"HTTP/1.1 200")
        assert service.process.wait(PATIENCE) == 0
    with cb.Experiment.open(store, "a") as experiment:
        assert [event["kind"] for event in experiment.events()] == ["model", "observation"]


@pytest.fixture
def own_postgres():
    """A cluster that nothing else uses, so that it can be stopped."""
    binaries = Path(os.environ["CORBANDIT_TEST_POSTGRES_BIN"])
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        data, password_file = Path(folder, "data"), Path(folder, "password")
        password_file.write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, check=True):
            command = [binaries / program, "-D", data, *arguments]
            subprocess.run(command, user=user, cwd=folder, check=check, timeout=PATIENCE)

        def start():
            options = f"-p {port} -c listen_addresses={LOOPBACK} -c unix_socket_directories=''"
            run("pg_ctl", "-w", "-l", Path(folder, "log"), "-o", options, "start")

        def crash(check=True):
            run("pg_ctl", "-w", "-m", "immediate", "stop", check=check)

        login = ["--username", "shop", "--auth", "scram-sha-256", "--pwfile", password_file]
        run("initdb", *login, "--encoding", "UTF8", "--no-sync")
        try:
            start()
            url = f"postgresql://shop:{PASSWORD}@{LOOPBACK}:{port}/postgres"
            yield SimpleNamespace(url=url, start=start, crash=crash)
        finally:
            crash(check=False)


class Shop:
    """Tills that send every request, to each service in turn, until it is acknowledged."""

    def __init__(self, urls):
        self.urls = urls
        self.acknowledged = {}
        self.failures = []
        self.closing = threading.Event()
        self.deadline = time.monotonic() + 3 * PATIENCE

    def run_till(self, till):
        with httpx.Client(timeout=PATIENCE, trust_env=False) as http:
            for customer in count():
                if self.closing.is_set():
                    return
                decision = self.send(http, "decisions", customer, key=f"{till}-{customer}")
                outcome = "sold" if customer % 3 else "not sold"
                self.send(http, "rewards", customer + till, id=decision["id"], outcome=outcome)
                self.acknowledged[decision["id"]] = outcome

    def send(self, http, route, turn, **body):
        while time.monotonic() < self.deadline:
            turn += 1
            url = self.urls[turn % len(self.urls)]
            try:
                response = http.post(f"{url}/experiments/a/{route}", json=body)
            except httpx.TransportError:
                self.failures.append("unreachable")
                continue
            assert PASSWORD not in response.text
            if response.status_code != 503:
                return response.raise_for_status().json()
            self.failures.append("unavailable")
            time.sleep(0.05)
        raise TimeoutError

    def await_sales(self, more):
        wanted = len(self.acknowledged) + more
        wait_until(lambda: len(self.acknowledged) >= wanted)

    @contextmanager
    def trading(self):
        with ThreadPoolExecutor(TILLS) as pool:
            tills = [pool.submit(self.run_till, till) for till in range(TILLS)]
            try:
                yield
            finally:
                self.closing.set()
                for till in tills:
                    till.result()

    def check_the_books(self, http, store):
        found = http.get("/experiments/a/report").json()
        assert found["decisions"] == found["observations"] == len(self.acknowledged)
        with cb.Experiment.open(store, "a") as experiment:
            rewards = [event for event in experiment.events() if event["kind"] == "reward"]
        stored = Counter((event["id"], event["outcome"]) for event in rewards)
        assert stored == Counter(self.acknowledged.items())


@pytest.mark.slow
def test_workers_share_a_file_and_one_that_dies_is_replaced(tmp_path):
    store = tmp_path / "shop.db"
    with serving(store, tmp_path, "--workers", 2, "--access-log") as service:

        def workers():
            return re.findall(r"Started server process \[(\d+)\]", service.log.read_text())

        wait_until(lambda: len(workers()) == 2)
        post(service.http, "/experiments", 201, name="a", problem=PRICING, policy="ucb")
        shop = Shop([service.url])
        with shop.trading():
            shop.await_sales(50)
            os.kill(int(workers()[0]), signal.SIGKILL)
            wait_until(lambda: len(workers()) == 3)
            shop.await_sales(50)
        wait_until(lambda: health(service.http) == 200)  # its connection may have been the victim's
        shop.check_the_books(service.http, store)


@pytest.mark.postgres
def test_no_reward_is_lost_or_doubled_when_a_service_and_then_the_database_die(
    own_postgres, tmp_path
):
    with (
        serving(own_postgres.url, tmp_path) as doomed,
        serving(own_postgres.url, tmp_path) as survivor,
    ):
        post(doomed.http, "/experiments", 201, name="a", problem=PRICING)
        shop = Shop([doomed.url, survivor.url])
        with shop.trading():
            shop.await_sales(150)
            doomed.process.kill()
            shop.await_sales(150)
            own_postgres.crash()
            assert health(survivor.http) == 503
            wait_until(lambda: "unavailable" in shop.failures)
            own_postgres.start()
            shop.await_sales(150)
        assert health(survivor.http) == 200
        shop.check_the_books(survivor.http, own_postgres.url)

    assert set(shop.failures) == {"unreachable", "unavailable"}
    logs = doomed.log.read_text() + survivor.log.read_text()
    assert "shop:***@" in logs
    assert PASSWORD not in logs
    assert "Traceback" not in logs
