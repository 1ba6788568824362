"""Hashes of code, which say whether something that it made is still good."""

import hashlib
from collections.abc import Callable
from enum import Enum
from functools import cache
from numbers import Number
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from corbandit.numerics.compiling.kernels import is_kernel, kernel_options

PACKAGE = Path(__file__).parents[2]
_ENGINE_LAYERS = ("numerics", "model", "beliefs", "policies", "evaluate/simulation")
_CONSTANT = Number | str | bytes | Enum | slice | np.generic | np.dtype | None


@cache
def source_digest() -> str:
    """A hash of every source file that a policy's state or a simulation's result can depend on."""
    digest = hashlib.sha256()
    for layer in _ENGINE_LAYERS:
        for path in sorted((PACKAGE / layer).rglob("*.py"), key=Path.as_posix):
            digest.update(source_of(path))
    return digest.hexdigest()


def source_of(path: Path) -> bytes:
    """A source file's content, whichever line ends it was checked out with."""
    return path.read_bytes().replace(b"\r\n", b"\n")


def short_hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


class Reach:
    """Follows a function to all that Numba builds into it: kernels, constants and tuple classes.

    It reads the objects in memory and not their files. So a description holds no path, time or
    comment, and it stays true when a file is edited under a running process.
    """

    def __init__(self) -> None:
        self.is_all_ours = True
        self._seen: dict[object, int] = {}

    def of_function(self, function: Callable[..., Any]) -> object:
        if function in self._seen:
            return self._seen[function]
        self._seen[function] = len(self._seen)
        names = _names_in(function.__code__)
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        return (
            self._own_name(function),
            self.of_value(kernel_options.get(function)),
            self.of_value((function.__code__, function.__defaults__, function.__kwdefaults__)),
            [self._of_reference(value, names) for value in enclosed],
            self._of_namespace(function.__globals__, names),
        )

    def of_type(self, numba_type: Any) -> object:
        """An argument's type. Numba's name for a named tuple leaves out its fields and methods."""
        kind = getattr(numba_type, "instance_class", None)
        members = [self.of_type(member) for member in getattr(numba_type, "types", ())]
        return str(numba_type), self.of_value(kind), members

    def of_value(self, value: Any) -> object:
        if isinstance(value, _CONSTANT):
            return repr(value)
        if isinstance(value, np.ndarray):
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, tuple):
            return self.of_value(type(value)), [self.of_value(item) for item in value]
        if isinstance(value, dict):
            return self.of_value(tuple(value.items()))
        if isinstance(value, set | frozenset):
            return sorted(ascii(self.of_value(item)) for item in value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, value.co_varnames, self.of_value(value.co_consts)
        if isinstance(value, type):
            return self._of_class(value)
        if is_kernel(value):
            return self.of_function(value)
        # What is left is a library's function, or something that compiled code can't use.
        return getattr(value, "__name__", type(value).__name__)

    def _of_class(self, kind: Any) -> object:
        if issubclass(kind, Enum):
            return self._own_name(kind), repr(list(kind))
        if not hasattr(kind, "_fields"):
            return kind.__module__, kind.__qualname__
        methods = [self.of_function(member) for member in vars(kind).values() if is_kernel(member)]
        return self._own_name(kind), kind._fields, self.of_value(kind._field_defaults), methods

    def _of_namespace(self, namespace: dict[str, Any], names: set[str]) -> object:
        used = sorted(names & namespace.keys())
        return [(name, self._of_reference(namespace[name], names)) for name in used]

    def _of_reference(self, value: Any, names: set[str]) -> object:
        """A value that code refers to. Of our own modules, it can use only the `names` it has."""
        if isinstance(value, ModuleType) and _is_ours(value.__name__):
            visit = (value, frozenset(names))
            if visit not in self._seen:
                self._seen[visit] = len(self._seen)
                return value.__name__, self._of_namespace(vars(value), names)
        return self.of_value(value)

    def _own_name(self, value: Callable[..., Any]) -> str:
        self.is_all_ours &= _is_ours(value.__module__ or "")
        return f"{value.__module__}.{value.__qualname__}"


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "corbandit"


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
