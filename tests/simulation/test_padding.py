from typing import NamedTuple

import numpy as np

from corbandit.arrays import frozen
from corbandit.evaluate.simulation.padding import padded


class State(NamedTuple):
    scale: float
    table: np.ndarray
    rest: tuple


def test_moved_arrays_keep_their_values_and_their_overlaps():
    table = np.array([[1.0, 2, 3], [4, 5, 6]])

    moved = padded(State(2.0, table, (table[1], table.T[::-1], np.array([True, False]))))
    moved.table[1, 2] = 9

    row, turned, flags = moved.rest
    assert (moved.scale, row.tolist(), flags.tolist()) == (2.0, [4, 5, 9], [True, False])
    assert turned.tolist() == [[3, 9], [2, 5], [1, 4]]
    assert table[1, 2] == 6


def test_no_two_moved_arrays_share_a_cache_line():
    moved = padded(tuple(np.zeros(1) for _ in range(200)))
    assert len({array.ctypes.data // 128 for array in moved}) == 200


def test_large_and_read_only_arrays_stay_where_they_are():
    large = np.zeros(1000)
    arrays = (large, large[:2], frozen(np.zeros(2)), np.zeros(0))
    assert all(after is before for after, before in zip(padded(arrays), arrays, strict=True))
