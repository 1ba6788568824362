"""Hashes of everything that a result depends on, so that a stale result is never taken."""

import hashlib
import inspect
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from corbandit.model.files.model_file import Document, to_dict
from corbandit.model.scenario import Scenario
from corbandit.numerics.compiling import is_kernel, source_digest, source_of
from corbandit.policies.base import Policy

_NUMERIC_LIBRARIES = ("numba", "numpy", "scipy")
_PLAIN = str | bytes | int | float | complex | None
_BOOKKEEPING = ("__", "_abc_")  # what Python itself keeps on classes and modules


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def scenario_fingerprint(scenario: Scenario) -> str:
    """The tables and the mix. Editing a description redoes nothing."""
    content = to_dict(Document(scenario.model, scenario.mix, scenario.truth))
    return digest([content.get(key) for key in ("states", "mix", "arms", "truth", "problem")])


def policy_fingerprint(policy: Policy) -> str:
    """The policy's options and code, and the code that runs it."""
    return digest(_engine_fingerprint(), _Describer().describe(policy))


@cache
def _engine_fingerprint() -> str:
    studies = [source_of(path) for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return digest(source_digest(), studies, [version(name) for name in _NUMERIC_LIBRARIES])


class _Describer:
    """Follows an object to all the user's code and data that it can reach.

    Hashing the policy's file would miss a helper in another file, a value in a closure, and
    anything typed into a notebook.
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
        return self.describe(_parts(value))


def _parts(value: Any) -> object:
    if isinstance(value, FunctionType):
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        names = sorted(_names_in(value.__code__) & value.__globals__.keys())
        used = [value.__globals__[name] for name in names if not name.startswith(_BOOKKEEPING)]
        defaults = value.__defaults__, value.__kwdefaults__
        return value.__code__, is_kernel(value), defaults, closure, used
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
    if package in ("corbandit", *_NUMERIC_LIBRARIES) or package in sys.stdlib_module_names:
        return module, name
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    if module == "__main__" or not {"site-packages", "dist-packages"} & set(file.parts):
        return None
    return module, name, getattr(sys.modules[package], "__version__", None), _file_digest(file)


@cache
def _file_digest(file: Path) -> str:
    return digest(source_of(file))
