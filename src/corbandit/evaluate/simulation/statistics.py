"""Intervals for means over runs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


class MeanInterval(NamedTuple):
    mean: Any
    low: Any
    high: Any

    def to_dict(self) -> dict[str, float | None]:
        return {name: finite_or_none(value) for name, value in self._asdict().items()}


def mean_interval(samples: ArrayLike) -> MeanInterval:
    """`signed_interval` for values that can't be negative, and so cut off at 0."""
    mean, low, high = signed_interval(samples)
    return MeanInterval(mean, np.maximum(low, 0), high)


def signed_interval(samples: ArrayLike) -> MeanInterval:
    """The mean down the first axis, with Student's 95% interval.

    One sample has no interval: its limits are NaN.
    """
    values = np.asarray(samples, dtype=np.float64)
    mean, runs = values.mean(axis=0), len(values)
    spread = values.std(axis=0, ddof=1) if runs > 1 else np.nan
    half = stdtrit(max(runs - 1, 1), 0.975) * spread / np.sqrt(runs)
    return MeanInterval(mean, mean - half, mean + half)


def finite_or_none(value: float) -> float | None:
    """A number as JSON and CSV can hold it."""
    return float(value) if np.isfinite(value) else None
