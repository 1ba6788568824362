"""Giving a run's small arrays cache lines of their own.

NumPy hands neighbouring small blocks to different threads. Two runs that write to one cache line
stall each other, and two workers can then be slower than one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MARGIN = 128  # bytes; processors fetch 64-byte lines in pairs
_SMALL = 1024  # larger blocks come from each thread's own heap


def padded(value: Any, blocks: dict[int, NDArray[np.uint8]] | None = None) -> Any:
    """Nested tuples with their small writable arrays moved. Arrays that overlapped still do."""
    blocks = {} if blocks is None else blocks
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [padded(item, blocks) for item in value])
    if not isinstance(value, np.ndarray):
        return value
    owner = value.base if isinstance(value.base, np.ndarray) else value
    if not (0 < owner.nbytes < _SMALL and owner.flags.writeable and owner.flags.c_contiguous):
        return value
    if id(owner) not in blocks:
        blocks[id(owner)] = np.empty(owner.nbytes + 2 * _MARGIN, np.uint8)
        blocks[id(owner)][_MARGIN:-_MARGIN] = np.frombuffer(owner, np.uint8)
    offset = 0 if value is owner else value.ctypes.data - owner.ctypes.data
    moved = np.ndarray(value.shape, value.dtype, blocks[id(owner)], _MARGIN + offset, value.strides)
    moved.flags.writeable = value.flags.writeable
    return moved
