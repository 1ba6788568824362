"""What is remembered: the part that all groups share, and each group's own."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corbandit.arrays import Floats
from corbandit.beliefs.line.drift import RIVALS, Drift
from corbandit.beliefs.line.shape import BINS
from corbandit.beliefs.varying import Part


def _zeros(*shape: int) -> Callable[[], Floats]:
    return lambda: np.zeros(shape)


@dataclass
class SharedPart:
    mean: Floats = field(default_factory=_zeros(0))
    cov: Floats = field(default_factory=_zeros(0, 0))
    # each weight's prior variance
    priors: Floats = field(default_factory=_zeros(0))
    # each family's
    scales: Floats = field(default_factory=_zeros(0))
    # for each family, all groups' evidence of how far they go
    departures: Floats = field(default_factory=_zeros(2, 0))
    # of each drift and shock, in all groups
    credit: Floats = field(default_factory=_zeros(RIVALS))
    # where demand has fallen among its forecasts' quantiles
    shape: Floats = field(default_factory=_zeros(BINS))
    runs: int = 0
    review_at: int = 4
    has_baselines: bool = False


@dataclass
class SalesRun:
    """Stocking's latest lessons, for as long as they have had the same context and period."""

    row: Floats = field(default_factory=_zeros(0))
    sums: Floats = field(default_factory=_zeros(2, 0))
    offset: Floats = field(default_factory=_zeros(2))  # its details' mean and variance
    # The factor that stands for the run, and what else it has said so far.
    precision: Floats = field(default_factory=_zeros(2, 2))
    pull: Floats = field(default_factory=_zeros(2))
    shape: Floats = field(default_factory=_zeros(BINS))
    closed: float = 0.0
    surprise: float = 0.0
    doubt: float = 0.0


@dataclass
class GroupPart:
    mean: Floats = field(default_factory=_zeros(0))
    link: Floats = field(default_factory=_zeros(0, 0))
    cov: Floats = field(default_factory=_zeros(0, 0))
    # each departure's prior variance, with the drift so far
    priors: Floats = field(default_factory=_zeros(0))
    drifted: Floats = field(default_factory=_zeros(0))
    # its share of the shared part's
    departures: Floats = field(default_factory=_zeros(2, 0))
    shape: Floats = field(default_factory=_zeros(BINS))
    closures: Floats = field(default_factory=_zeros(2, 0))
    drift: Drift = field(default_factory=Drift)
    rate: float = 0.0  # the variance of a day's drift
    lingering: float = 0.0  # the share of the shock's variance that outlasts its day
    period: float = math.nan  # the day whose shock is being learnt
    latest: float = math.nan  # the latest day met
    runs: int = 0
    review_at: int = 2
    sales: SalesRun = field(default_factory=SalesRun)
    # The bookkeeping of offers' cells.
    run: Floats = field(default_factory=_zeros(0))
    # results that are still open to revision
    cells: Floats = field(default_factory=_zeros(0, 0))


def padded(array: Floats, *shape: int) -> Floats:
    """A copy, made up to a larger shape with zeros."""
    larger = np.zeros(shape)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def dump_fields(record: Any, prefix: str) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {}
    for item in fields(record):
        value, name = getattr(record, item.name), prefix + item.name
        arrays |= dump_fields(value, f"{name}_") if is_dataclass(value) else {name: np.array(value)}
    return arrays


def load_fields(record: Any, prefix: str, part: Part) -> None:
    for item in fields(record):
        value, name = getattr(record, item.name), prefix + item.name
        if is_dataclass(value):
            load_fields(value, f"{name}_", part)
        else:
            stored = part[name]
            setattr(record, item.name, stored.copy() if stored.ndim else stored.item())
