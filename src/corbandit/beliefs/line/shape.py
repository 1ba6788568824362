"""How far demand departs from the logistic shape: how often it falls in each of its quantiles.

A forecast is passed through these shares, so with enough days its quantiles are right whatever the
true law, even one with two peaks.
"""

import numpy as np

from corbandit.arrays import Floats

BINS = 20
_EDGES = np.linspace(0, 1, BINS + 1)
_EVEN, _MOST_BORROWED = 200, 400  # days: the logistic shape's worth, and with other groups' days


def shape_counts(own: Floats, everyone: Floats) -> Floats:
    """The Dirichlet of a group's shares, from its own counts and all groups' together."""
    others = np.maximum(everyone - own, 0) + _EVEN / BINS
    return np.asarray(own + others * min(_MOST_BORROWED / others.sum(), 1))


def binned(highs: Floats, lows: Floats, days: Floats, shape: Floats) -> Floats:
    """Share out days among the bins, when each is known only to lie between two quantiles."""
    overlaps = np.minimum(highs[:, None] + 1e-9, _EDGES[1:])
    overlaps -= np.maximum(lows[:, None] - 1e-9, _EDGES[:-1])
    weights = np.maximum(overlaps, 0) * shape
    return np.asarray(days @ (weights / weights.sum(axis=1, keepdims=True)))


def reshaped(reached: Floats, shape: Floats) -> Floats:
    """Chances of reaching each demand, corrected by one shape."""
    return np.asarray(np.interp(reached, _EDGES, np.append(0, np.cumsum(shape)) / shape.sum()))
