"""Compilation, put off until it is needed. docs/architecture.md has the design.

`@kernel` only marks a function, so importing a policy doesn't import Numba, and a kernel called
from Python runs as plain Python. `compile_entry` turns a function that calls kernels into machine
code, which Numba caches on disk.
"""

from corbandit.numerics.compiling.digests import source_digest
from corbandit.numerics.compiling.entry import compile_entry
from corbandit.numerics.compiling.kernels import (
    allocating_kernel,
    is_kernel,
    kernel,
    kernel_methods,
    numeric_kernel,
)

__all__ = [
    "allocating_kernel",
    "compile_entry",
    "is_kernel",
    "kernel",
    "kernel_methods",
    "numeric_kernel",
    "source_digest",
]
