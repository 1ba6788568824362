"""`corbandit serve` as a real process on loopback."""

import os
import re
import sys
import uuid
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
from processes import LOOPBACK, PATIENCE, running, wait_until

PRICING = {"kind": "pricing", "prices": [4, 6, 8], "cost": 1}

_ADDRESS = re.compile(rf"(http://{LOOPBACK}:(\d+))\s")


@contextmanager
def serving(store, folder, *options, token=None):
    log = folder / f"service-{uuid.uuid4().hex}.log"
    command = [sys.executable, "-m", "corbandit", "serve", "--port", 0, *options]
    command += [] if token or "--token-file" in options else ["--no-token"]
    environment = os.environ | {"CORBANDIT_STORE": str(store), "CORBANDIT_TOKEN": token or ""}
    with running(command, log, env=environment, cwd=folder) as process:

        def while_alive(found):
            assert process.poll() is None, log.read_text()
            return found

        url, port = wait_until(lambda: while_alive(_ADDRESS.search(log.read_text()))).groups()
        with httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False) as http:
            wait_until(lambda: while_alive(health(http) == 200))
            yield SimpleNamespace(url=url, port=int(port), http=http, process=process, log=log)


def health(http):
    try:
        return http.get("/health").status_code
    except httpx.TransportError:
        return None


def post(http, path, status=200, **body):
    response = http.post(path, json=body)
    assert response.status_code == status, response.text
    return response.json()
