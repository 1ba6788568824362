"""Hashes of code, which say whether machine code, a cached state or a result is still good."""

import hashlib
import inspect
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from corbandit.numerics.compiling.kernels import is_kernel, kernel_options

NUMERIC_LIBRARIES = ("numba", "numpy", "scipy")

_ENGINE_LAYERS = ("numerics", "model", "beliefs", "policies")
_PLAIN = str | bytes | int | float | complex | None
_BOOKKEEPING = ("__", "_abc_")  # what Python itself keeps on classes and modules


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


@cache
def source_digest(*more_layers: str) -> str:
    """Of every source file that a policy's state can depend on, and of any further packages."""
    package = Path(__file__).parents[2]
    files = (
        path for layer in _ENGINE_LAYERS + more_layers for path in (package / layer).rglob("*.py")
    )
    hashed = hashlib.sha256()
    for path in sorted(files, key=Path.as_posix):
        hashed.update(source_of(path))
    return hashed.hexdigest()


def code_digest(value: object) -> str:
    """Of an object, with every kernel and all the user's code and data that it can reach."""
    return digest(_Describer().describe(value))


def source_of(path: Path) -> bytes:
    """A source file's content, whichever line ends it was checked out with."""
    return path.read_bytes().replace(b"\r\n", b"\n")


class _Describer:
    """It reads objects in memory and not their files.

    A file would miss a helper in another file, a value in a closure, and anything typed into a
    notebook. And a description holds no path, time or comment.
    """

    def __init__(self) -> None:
        self._seen: dict[int, object] = {}  # holding each object keeps its id from being reused

    def describe(self, value: Any) -> object:
        if isinstance(value, _PLAIN):
            return value
        if isinstance(value, list | tuple):
            return [self.describe(item) for item in value]
        if isinstance(value, Mapping):
            return self.describe(list(value.items()))
        if isinstance(value, set | frozenset):
            return sorted(ascii(self.describe(item)) for item in value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, self.describe(value.co_consts)
        if isinstance(value, type | ModuleType | FunctionType) and (stamp := _installed(value)):
            return stamp
        if id(value) in self._seen:
            return list(self._seen).index(id(value))
        self._seen[id(value)] = value
        return self.describe(parts_of(value))


def parts_of(value: Any) -> object:
    """All that an object is made of, or that its code refers to."""
    if isinstance(value, FunctionType):
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        names = sorted(_names_in(value.__code__) & value.__globals__.keys())
        used = [value.__globals__[name] for name in names if not name.startswith(_BOOKKEEPING)]
        defaults = value.__defaults__, value.__kwdefaults__
        return value.__code__, kernel_options.get(value), defaults, closure, used
    if isinstance(value, type | ModuleType):
        members = [
            (name, member)
            for name, member in sorted(vars(value).items())
            if not name.startswith(_BOOKKEEPING)
            or name in ("__init__", "__post_init__", "__call__")
        ]
        return getattr(value, "__bases__", ()), members
    if isinstance(value, property):
        return value.fget
    if hasattr(value, "__wrapped__"):  # a static method, or a function under a decorator
        return value.__wrapped__
    if inspect.ismethod(value):
        return value.__func__, value.__self__
    try:
        return value.__reduce_ex__(4)
    except TypeError:  # a lock or an open file, which has no value to compare
        return type(value)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _installed(value: Any) -> tuple[object, ...] | None:
    """What stands for installed code, which isn't followed: its name, version and file."""
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
    package, name = module.partition(".")[0], getattr(value, "__qualname__", "")
    if package == "corbandit" and _is_built_in(value):
        return None
    if package in ("corbandit", *NUMERIC_LIBRARIES) or package in sys.stdlib_module_names:
        return module, name
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    if module == "__main__" or not {"site-packages", "dist-packages"} & set(file.parts):
        return None
    return module, name, getattr(sys.modules[package], "__version__", None), _file_digest(file)


def _is_built_in(value: Any) -> bool:
    """Whether Numba builds it into machine code: a kernel, a module of them, or a named tuple."""
    if isinstance(value, ModuleType):
        own = (member for member in vars(value).values() if is_kernel(member))
        return any(member.__module__ == value.__name__ for member in own)
    return is_kernel(value) or hasattr(value, "_fields")


@cache
def _file_digest(file: Path) -> str:
    return digest(source_of(file))
