"""Locks that survive a fork. A child has only the forking thread, so nobody could release one."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_guarding: "weakref.WeakSet[threading.Lock]" = weakref.WeakSet()
_held: list[threading.Lock] = []
_registry = threading.Lock()
_renewals: "weakref.WeakKeyDictionary[Any, Callable[[Any], None]]" = weakref.WeakKeyDictionary()


def lock_that_forks_wait_for() -> threading.Lock:
    """For memory that has no other copy, which a child must not inherit half changed."""
    lock = threading.Lock()
    with _registry:
        _guarding.add(lock)
    return lock


def renew_after_fork(holder: T, renew: Callable[[T], None]) -> None:
    """For a cache: call `renew` now, and in every child, which then fills its own."""
    renew(holder)
    with _registry:
        _renewals[holder] = renew


def _hold() -> None:
    _registry.acquire()
    for lock in list(_guarding):
        lock.acquire()
        _held.append(lock)


def _release() -> None:
    while _held:
        _held.pop().release()
    _registry.release()


def _start_child() -> None:
    _release()
    for holder, renew in list(_renewals.items()):
        renew(holder)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_start_child)
