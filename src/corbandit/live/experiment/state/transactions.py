"""Keeping a process in step with the log, and committing its threads' writes together."""

import copy
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Any, TypeAlias, TypeVar

from corbandit.errors import CorbanditError, StoreError
from corbandit.forking import renew_after_fork
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.log_summary import FORMAT, LogSummary
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.state.stored_offering import StoredOffering, stored_offering
from corbandit.model.times import Clock, present
from corbandit.store.events import Event
from corbandit.store.log import Log
from corbandit.store.store import Store

T = TypeVar("T")

_CACHE_EVERY = 128  # events; opening an experiment reads at most about this many

_Job: TypeAlias = tuple[Callable[[Session], Any], Future[Any]]


class Transactions:
    """One experiment in one process. It is safe across threads and forks."""

    def __init__(
        self, store: Store, experiment: int, settings: Settings, clock: Clock | None
    ) -> None:
        self._store, self._experiment = store, experiment
        self._settings, self._clock = settings, clock
        renew_after_fork(self, Transactions._start)

    def _start(self) -> None:
        self._lock = threading.Lock()
        self._queue: deque[_Job] = deque()
        self._summary: LogSummary | None = None
        self._cached_at = 0
        self._stored: StoredOffering | None = None

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A private copy of the present, which holds up no writer."""
        with ExitStack() as stack:
            with self._lock:  # before the connection, as in `write`, or a full pool would deadlock
                session = self._read(stack)
                session.summary = copy.copy(session.summary)
            yield session

    def events(self, head: int) -> Iterator[Event]:
        """The log up to an event. No connection is held while the caller works."""
        first = 1
        while first <= head:
            with self._store.reading(self._experiment) as log:
                page = log.page(first) or [log.at(first)]
            yield from page[: head - first + 1]
            first = page[-1].seq + 1

    def write(self, action: Callable[[Session], T]) -> T:
        """Run an action as the only writer, and return once its events are on disk.

        An action checks before it appends: what it has appended is stored even if it then refuses.
        Whichever thread gets the lock runs every queued action, so that they share one commit.
        """
        future: Future[T] = Future()
        self._queue.append((action, future))
        with self._lock:
            if not future.done():
                self._commit_queue()
        return future.result()

    def _read(self, stack: ExitStack) -> Session:
        log = stack.enter_context(self._store.reading(self._experiment))
        summary, self._summary = self._summary, None
        if summary is None or not _follow(summary, log):
            summary, self._stored = self._restored(log), None
        session = self._session(log, summary)
        self._summary = summary
        return session

    def _commit_queue(self) -> None:
        jobs: list[_Job] = []
        try:
            while True:
                if self._summary is None:  # a long log or a large model is read with no lock held
                    with ExitStack() as stack:
                        self._read(stack)
                with self._store.writing(self._experiment) as log:
                    summary, self._summary = self._summary, None  # a failure leaves none behind
                    if summary is None or not _follow(summary, log):
                        continue
                    session, jobs = self._session(log, summary), self._drained()
                    results = [_attempt(action, session) for action, _ in jobs]
                    self._cache(log, summary)
                break
        except BaseException as error:
            for _, future in jobs or self._drained():
                future.set_exception(error if isinstance(error, Exception) else _interrupted())
            raise
        self._summary, self._stored = summary, session.stored
        for (_, future), result in zip(jobs, results, strict=True):
            if isinstance(result, CorbanditError):
                future.set_exception(result)
            else:
                future.set_result(result)

    def _drained(self) -> list[_Job]:
        return [self._queue.popleft() for _ in range(len(self._queue))]

    def _session(self, log: Log, summary: LogSummary) -> Session:
        self._stored = stored_offering(log, summary, self._settings, self._stored)
        now = present(self._clock, log.database_time)
        return Session(log, self._settings, summary, self._stored, now)

    def _restored(self, log: Log) -> LogSummary:
        cached = log.caches.read("summary", FORMAT)
        self._cached_at = cached["head"] if cached else 0
        if cached and _follow(summary := LogSummary.load(cached), log):
            return summary
        summary, self._cached_at = LogSummary(self._settings.window), 0
        for event in log.since(log.at(1).seq):
            summary.apply(event)
        return summary

    def _cache(self, log: Log, summary: LogSummary) -> None:
        if summary.head >= self._cached_at + _CACHE_EVERY:
            log.caches.write(FORMAT, {"summary": summary.dump()})
            self._cached_at = summary.head


def _follow(summary: LogSummary, log: Log) -> bool:
    """Apply the new events, unless the log has lost its last one, as a restored backup has."""
    new = log.since(summary.head)
    last = next(new, None)
    if last is None or last.time != summary.time:
        return False
    for event in new:
        summary.apply(event)
    return True


def _attempt(action: Callable[[Session], T], session: Session) -> T | CorbanditError:
    try:
        return action(session)
    except StoreError:
        raise
    except CorbanditError as refusal:
        return refusal


def _interrupted() -> StoreError:
    return StoreError("the write was interrupted; send the request again")
