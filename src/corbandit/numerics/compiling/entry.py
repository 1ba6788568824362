"""A way in from Python to compiled code. docs/architecture.md says how it is cached, and why."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

from corbandit.numerics.compiling.digests import code_digest, parts_of
from corbandit.numerics.compiling.kernels import ENTRY_OPTIONS, register_kernels

F = TypeVar("F", bound=Callable[..., Any])

log = logging.getLogger("corbandit")

# It is held whenever Numba imports, loads or compiles. A fork waits for it, since a child that
# inherited Numba's own locks from another thread could never take them.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def compile_entry(function: F, title: str) -> F:
    """Make a function that calls kernels run as machine code, which releases the GIL.

    It may not allocate. Its first call waits for the compiler, unless the code is in Numba's cache.
    `title` names it in the log. What closes over a user's own kernels is never cached.
    """
    return cast(F, _CompiledEntry(function, title))


class _CompiledEntry:
    def __init__(self, function: Callable[..., Any], title: str) -> None:
        self.__wrapped__, self._title = function, title
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return (self._dispatcher or self._prepare())(*arguments)

    def _prepare(self) -> Any:
        """Import Numba, which takes long enough to leave until the first call."""
        with _lock:
            import numba

            if numba.config.DISABLE_JIT:  # machine code gives no warning of an infinity
                self._dispatcher = np.errstate(all="ignore")(self.__wrapped__)
            elif self._dispatcher is None:
                dispatcher = numba.njit(**ENTRY_OPTIONS)(self.__wrapped__)
                dispatcher.compile = self._provide
                self._dispatcher = dispatcher
            return self._dispatcher

    def _provide(self, signature: tuple[Any, ...]) -> Any:
        """The machine code for arguments of some types that have none in memory."""
        from numba.core.event import Listener, install_listener

        title, said = self._title, list[bool]()

        class Announcer(Listener):  # type: ignore[misc]
            def on_start(self, event: object) -> None:
                if not said:
                    said.append(True)
                    log.info("Compiling %s (first use only)", title)

            def on_end(self, event: object) -> None:
                pass

        with _lock, install_listener("numba:compile", Announcer()):
            if signature not in self._dispatcher.overloads:
                self._dispatcher.add_overload(_compiled(self.__wrapped__, signature))
            return self._dispatcher.overloads[signature].entry_point


def _compiled(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    """Numba's cache watches only one file, so the copy that it keeps is named after all the rest.

    With a name for each signature, processes that compile at once can only write the same thing.
    """
    import numba

    register_kernels()
    hooks = [cell.cell_contents for cell in function.__closure__ or ()]
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    reached = parts_of(copy), list(map(_layout, signature)), ENTRY_OPTIONS, numba.config.BOUNDSCHECK
    copy.__qualname__ = f"{function.__name__}_{code_digest(reached)}"
    dispatcher = numba.njit(**ENTRY_OPTIONS)(copy)
    if all(str(each.__module__).startswith("corbandit.") for each in (function, *hooks)):
        try:
            dispatcher.enable_caching()
            dispatcher.compile(signature)
        except Exception:  # nowhere to write, a full disk or a damaged file
            log.debug("Numba's cache can't be used", exc_info=True)
            with suppress(OSError):
                dispatcher.recompile()  # this empties its index, so the next process mends it
            dispatcher = numba.njit(**ENTRY_OPTIONS)(copy)
    dispatcher.compile(signature)
    return dispatcher.overloads[signature]


def _layout(numba_type: Any) -> object:
    """Numba's name for a named tuple leaves out its fields and methods."""
    members = [_layout(member) for member in getattr(numba_type, "types", ())]
    return str(numba_type), getattr(numba_type, "instance_class", None), members
