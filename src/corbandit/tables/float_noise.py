"""Amounts that arithmetic or single precision has left a hair from what was meant."""

import numpy as np

from corbandit.arrays import Flags, Floats


def snapped(values: Floats, marks: Floats) -> Floats:
    """The values, with any that is a mark but for float noise set to it. The marks ascend."""
    nearest = marks[np.searchsorted((marks[1:] + marks[:-1]) / 2, values)]
    return np.where(is_noise(values, nearest), nearest, values)


def is_noise(values: Floats, meant: Floats) -> Flags:
    """Whether arithmetic or single precision explains the difference. It never explains a cent."""
    with np.errstate(over="ignore"):
        is_single = values == meant.astype(np.float32)
    return np.asarray(is_single | (np.abs(values - meant) <= np.minimum(1e-6 * meant, 1e-4)))


def whole_units(numbers: Floats) -> Floats:
    """The numbers, with float noise around a whole one removed."""
    whole = numbers.round()
    if np.array_equal(whole, numbers, equal_nan=True):
        return numbers
    return np.where(is_noise(numbers, whole), whole, numbers)
