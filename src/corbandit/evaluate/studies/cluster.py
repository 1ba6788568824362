"""Doing a study's tasks on a Dask cluster."""

import logging
import pickle
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
from distributed import Client, KilledWorker, as_completed
from distributed.client import ClosedClientError

from corbandit.errors import CorbanditError, OptionError
from corbandit.evaluate.simulation.workers import Progress
from corbandit.evaluate.studies.fingerprints import policy_fingerprint
from corbandit.evaluate.studies.tasks import Keep, Row, Task

CONNECT_SECONDS = 5

_ADDRESS = re.compile(r"(\w+://)?[^/\s]+:\d{1,5}")
_RESUME = "with an output folder, running the study again resumes it"
_LOST = f"the scheduler was lost, or cancelled the work; {_RESUME}"
_DISCONNECTIONS = (CancelledError, ClosedClientError, OSError)  # which one depends on the moment

log = logging.getLogger("corbandit")


class ClusterError(CorbanditError):
    """The cluster can't be reached, or can't do the work as this machine would."""


def run_on_cluster(tasks: Sequence[Task], keep: Keep, scheduler: Any, progress: Progress) -> None:
    """Dask hands a dead worker's tasks to the others, which get the same rows from the seeds."""
    with _connected(scheduler) as client:
        futures = _submitted(client, tasks)
        try:
            for done, future in enumerate(as_completed(futures, loop=client.loop), start=1):
                keep(futures[future], _result(future, futures[future]))
                future.release()
                progress(done, len(tasks))
        finally:
            for future in futures:
                future.release()


def run_task(pickled: bytes) -> Row:
    """What a worker runs."""
    try:
        task: Task = pickle.loads(pickled)
    except (ImportError, AttributeError) as error:
        raise ClusterError(
            f"a worker can't load the policy ({error}); install its module on every worker"
        ) from None
    if policy_fingerprint(task.policy) != task.policy_fingerprint:
        raise ClusterError(
            f"a worker's code for {task.policy_name} differs from this machine's; give the workers "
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


def _submitted(client: Any, tasks: Sequence[Task]) -> dict[Any, Task]:
    try:
        if not client.nthreads():
            log.info("The scheduler has no workers yet; waiting for one")
        # The slowest tasks start first, so that no worker is left with one at the end.
        return {
            client.submit(run_task, _pickled(task), pure=False, priority=_size(task)): task
            for task in tasks
        }
    except _DISCONNECTIONS:
        raise ClusterError(_LOST) from None


def _result(future: Any, task: Task) -> Row:
    try:
        row: Row = future.result()
    except KilledWorker:
        raise ClusterError(
            f"workers keep dying on {task.scenario_name} with {task.policy_name}; "
            f"see their logs, and their memory limit; {_RESUME}"
        ) from None
    except _DISCONNECTIONS:
        if future.status == "error":  # the policy's own error, raised on a worker
            raise
        raise ClusterError(_LOST) from None
    return row


def _pickled(task: Task) -> bytes:
    # Protocol 5 keeps arrays read-only, so that workers find their machine code in the cache.
    try:
        return bytes(cloudpickle.dumps(task, protocol=5))
    except (TypeError, pickle.PicklingError) as error:
        raise ClusterError(
            f"{task.policy_name} can't be sent to the workers ({error}); create that in `start`"
        ) from None


def _size(task: Task) -> int:
    return int(task.scenario.model.matrix.nnz)
