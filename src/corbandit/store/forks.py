"""Keeping database connections out of a forked process.

A child would share its parent's PostgreSQL sockets. It would also inherit SQLite's record of which
locks the process holds, without the locks themselves. So a fork waits until the transactions in
flight have ended, and then closes every connection. Both processes open new ones as they need them.
"""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

# A fork runs the latest handler first. Ours must come before these modules' handlers, which take
# locks that a transaction in flight may still need.
import corbandit.numerics.compiling  # isort: skip
import corbandit.forking  # noqa: F401
from corbandit.store.backends import Backend

LONGEST_WAIT = 30.0  # seconds that a fork waits for transactions to end
# A new transaction gives way to a fork only briefly, since one in flight may be waiting for it.
_GIVING_WAY = 1.0


class ForkGate:
    """The transactions in flight in this process."""

    def __init__(self) -> None:
        self._backends: weakref.WeakSet[Backend] = weakref.WeakSet()
        self._reset()

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._in_flight: list[tuple[int, Backend]] = []  # each with its thread
        self._forks_waiting = 0

    @contextmanager
    def using(self, backend: Backend) -> Iterator[None]:
        """Keep the process from forking while the block uses a connection."""
        use = threading.get_ident(), backend
        with self._changed:
            self._changed.wait_for(lambda: not self._forks_waiting, _GIVING_WAY)
            self._backends.add(backend)
            self._in_flight.append(use)
        try:
            yield
        finally:
            with self._changed:
                if use in self._in_flight:  # it isn't in a child that was forked inside the block
                    self._in_flight.remove(use)
                self._changed.notify_all()

    def before_fork(self) -> None:
        ours = threading.get_ident()
        self._changed.acquire()
        self._forks_waiting += 1
        self._changed.wait_for(
            lambda: all(thread == ours for thread, _ in self._in_flight), LONGEST_WAIT
        )
        for backend in list(self._backends):
            backend.engine.dispose()

    def after_fork_in_parent(self) -> None:
        self._forks_waiting -= 1
        self._changed.notify_all()
        self._changed.release()

    def after_fork_in_child(self) -> None:
        for _, backend in self._in_flight:
            backend.forked_in_transaction()
        self._reset()


gate = ForkGate()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=gate.before_fork,
        after_in_parent=gate.after_fork_in_parent,
        after_in_child=gate.after_fork_in_child,
    )
