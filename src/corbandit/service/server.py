"""Running the application under Uvicorn."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from multiprocessing.process import BaseProcess

import uvicorn
from fastapi import FastAPI

from corbandit.errors import OptionError
from corbandit.service.application import create_app
from corbandit.store.store import Store

GRACE_SECONDS = 60  # for the requests in flight at SIGTERM; longer than a writer waits for a lock
IDLE_SECONDS = 75  # longer than proxies keep a connection, so that they never reuse a closing one

log = logging.getLogger("corbandit")


def serve(
    store: str, host: str, port: int, workers: int, token: str | None, access_log: bool
) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish the requests in flight."""
    port = _usable_port(host, port)
    with Store(store, create=True) as opened:
        log.info("Serving %s at http://%s:%d", opened, f"[{host}]" if ":" in host else host, port)
    # Workers are fresh processes. Unlike arguments, the environment is hidden from other users.
    os.environ.update(CORBANDIT_STORE=store, CORBANDIT_TOKEN=token or "")
    # Uvicorn raises the signal again once it has stopped, and a clean stop should exit with 0.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    uvicorn.run(
        f"{__name__}:worker_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        ws="none",
        access_log=access_log,
        log_level="info" if access_log else "warning",
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
        timeout_worker_healthcheck=GRACE_SECONDS,  # a worker that is compiling answers slowly
    )


def worker_app() -> FastAPI:
    if supervisor := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[supervisor], daemon=True).start()
    return create_app(os.environ["CORBANDIT_STORE"], os.environ["CORBANDIT_TOKEN"] or None)


def _stop_after(supervisor: BaseProcess) -> None:
    """A supervisor that is killed can't stop its workers, and they would keep the port."""
    supervisor.join()
    signal.raise_signal(signal.SIGTERM)


def _usable_port(host: str, port: int) -> int:
    """The port, or a free one for 0. Uvicorn would only log a failure to listen."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except (OSError, TypeError) as error:
        raise OptionError(f"can't listen: {error}; choose another --host or --port") from None
