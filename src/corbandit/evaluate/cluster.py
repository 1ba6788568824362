"""Doing the jobs of a study or a backtest on a Dask cluster."""

import logging
import pickle
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeVar

import cloudpickle  # type: ignore[import-untyped]
from distributed import Client, KilledWorker, as_completed
from distributed.client import ClosedClientError

from corbandit.errors import CorbanditError, OptionError
from corbandit.evaluate.fingerprints import policy_fingerprint
from corbandit.policies.base import Policy

CONNECT_SECONDS = 5

_ADDRESS = re.compile(r"(\w+://)?[^/\s]+:\d{1,5}")
_RESUME = "a study with an output folder resumes when it is run again"
_LOST = f"the scheduler was lost, or cancelled the work; {_RESUME}"
_DISCONNECTIONS = (CancelledError, ClosedClientError, OSError)  # which one depends on the moment

log = logging.getLogger("corbandit")


class ClusterError(CorbanditError):
    """The cluster can't be reached, or can't do the work as this machine would."""


class RemoteTask(Protocol):
    """One policy's work, whose result depends on nothing but the task."""

    @property
    def title(self) -> str: ...

    @property
    def policy(self) -> Policy: ...

    @property
    def size(self) -> int: ...

    def run(self) -> Any: ...


T = TypeVar("T", bound=RemoteTask)


def run_on_cluster(tasks: Sequence[T], keep: Callable[[T, Any], None], scheduler: Any) -> None:
    """`keep` is given each task and its result. Dask hands a dead worker's tasks to the others."""
    with _connected(scheduler) as client:
        futures = _submitted(client, tasks)
        try:
            for future in as_completed(futures, loop=client.loop):
                keep(futures[future], _result(future, futures[future]))
                future.release()
        finally:
            for future in futures:
                future.release()


def run_task(pickled: bytes) -> Any:
    """What a worker runs."""
    try:
        task, fingerprint = pickle.loads(pickled)
    except (ImportError, AttributeError) as error:
        raise ClusterError(
            f"a worker can't load the policy ({error}); install its module on every worker"
        ) from None
    if policy_fingerprint(task.policy) != fingerprint:
        raise ClusterError(
            f"a worker's code for {task.title} differs from this machine's; give the workers "
            "the same corbandit, Numba, NumPy and SciPy, keep a policy of your own in a module "
            "that they can import, and restart them"
        )
    return task.run()


@contextmanager
def _connected(scheduler: Any) -> Iterator[Any]:
    if isinstance(scheduler, Client):
        if scheduler.status != "running":
            raise ClusterError(f"the Dask client is {scheduler.status}; give a running one")
        yield scheduler
        return
    if not (isinstance(scheduler, str) and _ADDRESS.fullmatch(scheduler)):
        raise OptionError(
            f"scheduler should be an address such as tcp://127.0.0.1:8786, or a Dask client, "
            f"not {scheduler!r}"
        )
    with _silenced("distributed.client"), _silenced("distributed.batched"):
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise ClusterError(
                f"no Dask scheduler answered at {scheduler} within {CONNECT_SECONDS} seconds; "
                "check the address, or start one with `dask scheduler`"
            ) from None
        try:
            yield client
        finally:
            with suppress(TimeoutError):  # a slow goodbye mustn't cost the results
                client.close()


@contextmanager
def _silenced(name: str) -> Iterator[None]:
    """Dask logs tracebacks when it loses its scheduler, which we report in one line."""
    logger = logging.getLogger(name)
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _submitted(client: Any, tasks: Sequence[T]) -> dict[Any, T]:
    try:
        if not client.nthreads():
            log.info("The scheduler has no workers yet; waiting for one")
        # The slowest tasks start first, so that no worker is left with one at the end.
        return {
            client.submit(run_task, _pickled(task), pure=False, priority=task.size): task
            for task in tasks
        }
    except _DISCONNECTIONS:
        raise ClusterError(_LOST) from None


def _result(future: Any, task: RemoteTask) -> Any:
    try:
        return future.result()
    except KilledWorker:
        raise ClusterError(
            f"workers keep dying on {task.title}; see their logs, and their memory limit; {_RESUME}"
        ) from None
    except _DISCONNECTIONS:
        if future.status == "error":  # the policy's own error, raised on a worker
            raise
        raise ClusterError(_LOST) from None


def _pickled(task: RemoteTask) -> bytes:
    # Protocol 5 keeps arrays read-only, so that workers find their machine code in the cache.
    try:
        return bytes(cloudpickle.dumps((task, policy_fingerprint(task.policy)), protocol=5))
    except (TypeError, pickle.PicklingError) as error:
        raise ClusterError(
            f"{task.title} can't be sent to the workers ({error}); create that in `start`"
        ) from None
