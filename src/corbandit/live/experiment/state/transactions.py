"""Keeping a process in step with the log, and committing its threads' writes together."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Any, TypeAlias, TypeVar

from corbandit.errors import CorbanditError, StoreError
from corbandit.forking import renew_after_fork
from corbandit.live.experiment.changes import stored_model
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state import clocks
from corbandit.live.experiment.state.log_summary import FORMAT, LogSummary
from corbandit.live.experiment.state.session import Session
from corbandit.model.model import Model
from corbandit.model.times import DAY, Clock, present
from corbandit.store import events
from corbandit.store.events import Event
from corbandit.store.log import Log
from corbandit.store.store import Store

T = TypeVar("T")

_CACHE_EVERY = 128  # events and lessons; opening an experiment reads at most about this many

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
        self._cached_at = self._rewritten = 0
        self._model: tuple[Sequence[int], Model] | None = None

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A private copy of the present, which holds up no writer."""
        with ExitStack() as stack:
            with self._lock:  # before the connection, as in `write`, or a full pool would deadlock
                session, fast = self._read(stack)
                # A reader takes the lock only for a stretch so far ahead that it spoils a report.
                if fast is not None and fast.first.seq > 1 and fast.last.time - session.clock > DAY:
                    stack.close()
                    self._commit_queue()
                    session, _ = self._read(stack)
                session.summary = LogSummary.load(self._settings, session.summary.dump())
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

    def _read(self, stack: ExitStack) -> tuple[Session, clocks.FastStretch | None]:
        log = stack.enter_context(self._store.reading(self._experiment))
        now, summary, self._summary = present(self._clock, log.database_time), self._summary, None
        if summary is None or not _follow(summary, log, now):
            summary, self._model = self._restored(log, now), None
        session = self._session(log, summary, now)
        self._summary = summary
        return session, _fast_stretch(session)

    def _commit_queue(self) -> None:
        jobs: list[_Job] = []
        try:
            while True:
                if self._summary is None:  # a long log or a large model is read with no lock held
                    with ExitStack() as stack:
                        self._read(stack)
                with self._store.writing(self._experiment) as log:
                    if (session := self._followed(log)) is None:
                        continue
                    jobs = self._drained()
                    results = [_attempt(action, session) for action, _ in jobs]
                    is_current = self._cache(log, session.summary)
                break
        except BaseException as error:
            for _, future in jobs or self._drained():
                future.set_exception(error if isinstance(error, Exception) else _interrupted())
            raise
        self._summary = session.summary if is_current else None
        for (_, future), result in zip(jobs, results, strict=True):
            if isinstance(result, CorbanditError):
                future.set_exception(result)
            else:
                future.set_result(result)

    def _drained(self) -> list[_Job]:
        return [self._queue.popleft() for _ in range(len(self._queue))]

    def _followed(self, log: Log) -> Session | None:
        """A writer's present, or None if the log must be read again.

        The caller puts the summary back, so that a failure leaves none behind.
        """
        now, summary, self._summary = present(self._clock, log.database_time), self._summary, None
        if summary is None or not _follow(summary, log, now):
            return None
        session = self._session(log, summary, now)
        if (fast := _fast_stretch(session)) is None:
            return session
        repair = json.dumps(clocks.mend(log, fast, now))
        log.append(Event(session.next_seq, now, events.CLOCK, detail=repair))
        return None

    def _session(self, log: Log, summary: LogSummary, now: int) -> Session:
        if self._model is None or self._model[0] != summary.model:
            self._model = summary.model, stored_model(log, summary.model)
        self._rewritten = summary.rewritten
        return Session(log, summary, self._model[1], max(now, summary.time, summary.closed), now)

    def _restored(self, log: Log, now: int) -> LogSummary:
        summary = LogSummary.load(self._settings, log.caches.read("summary", FORMAT))
        self._cached_at = summary.head + summary.lessons
        if not summary.head or not _follow(summary, log, now):
            summary, self._cached_at = LogSummary.load(self._settings), 0
            for event in log.since(log.at(1).seq):
                summary.apply(event)
        return summary

    def _cache(self, log: Log, summary: LogSummary) -> bool:
        """Whether the summary still holds. Once a customer is forgotten, it knows too much."""
        if summary.rewritten != self._rewritten:
            log.caches.drop_all()
            return False
        if summary.head + summary.lessons >= self._cached_at + _CACHE_EVERY:
            log.caches.write(FORMAT, {"summary": summary.dump()})
            self._cached_at = summary.head + summary.lessons
        return True


def _follow(summary: LogSummary, log: Log, now: int) -> bool:
    """Apply the new events, and say whether the summary can be trusted.

    It can't if the log has lost its last event, as a restored backup has, if earlier events were
    altered, or if a fast clock closed its windows.
    """
    new, rewritten = log.since(summary.head), summary.rewritten
    last = next(new, None)
    if last is None or last.time != summary.time:
        return False
    for event in new:
        summary.apply(event)
    is_early = summary.closed > max(now, summary.time) + clocks.TOLERANCE
    return summary.rewritten == rewritten and not is_early


def _fast_stretch(session: Session) -> clocks.FastStretch | None:
    if session.summary.time <= session.clock + clocks.TOLERANCE:
        return None
    return clocks.fast_stretch(session.log, session.summary.head, session.clock)


def _attempt(action: Callable[[Session], T], session: Session) -> T | CorbanditError:
    try:
        return action(session)
    except StoreError:
        raise
    except CorbanditError as refusal:
        return refusal


def _interrupted() -> StoreError:
    return StoreError("the write was interrupted; send the request again")
