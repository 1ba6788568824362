"""Effects too many for a covariance matrix: of two features together, and at particular prices.

Each has a mean and a variance of its own, in a hashed table of fixed size. A source is a feature or
a pair of them. Its value in a row picks a run of the table: one entry for the whole price list,
then one for each stretch of it, at finer and finer grains. Each source and grain learns how large
its effects are, so those that explain nothing fade away.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.line.design import Layout
from corbandit.beliefs.line.joint import clear
from corbandit.numerics.compiling import kernel

_MOST_PAIRED = 12  # features
_MOST_ENTRIES = 2**16
_WIDTHS = (9, 3, 1)
_WORTH = 0.5  # of the usual variance, in well-known effects
_PRECISION, _PULL, _FAMILY = range(3)


class Details(NamedTuple):
    table: Floats  # entries x (precision, pull, family): what the results have said of each
    sources: Ints  # sources x (a feature, a second or the same one, how many grains)
    widths: Ints  # of each grain's stretches, in knots
    variances: Floats  # sources x grains: the prior's


def start_details(features: int, knots: int, variance: float) -> Details:
    widths = [knots, *(width for width in _WIDTHS if width < knots)]
    singles = [(j, j, len(widths)) for j in range(features)]
    pairs = combinations(range(min(features, _MOST_PAIRED)), 2)
    grains = max(len(widths) - 1, 1)  # pairs do without the finest
    sources = np.array(singles + [(i, j, grains) for i, j in pairs], dtype=np.int64).reshape(-1, 3)
    size = min(_MOST_ENTRIES, 256 * len(sources) * knots)
    return Details(
        np.zeros((size + 2 * knots + 4, 3)),
        sources,
        np.array(widths),
        np.full((len(sources), len(widths)), variance / max(len(sources), 1)),
    )


@kernel
def _first_entry(details: Details, layout: Layout, row: Floats, source: int) -> int:
    """Where the source's run begins, or -1 if one of its categories is missing."""
    first, second = details.sources[source, 0], details.sources[source, 1]
    key = source + 1
    for feature in (first, second):
        value = row[feature]
        if layout.is_number[feature]:
            value = math.floor(value * (6.0 if first == second else 1.0)) + 64.0
        if value < 0:
            return -1
        key = (key * 1_000_003 + int(value)) % 2_147_483_647
        key = (key * key + source) % 2_147_483_647
    return key % (len(details.table) - 2 * int(details.widths[0]) - 4)


@kernel
def _effect(details: Details, entry: int, prior: float) -> tuple[float, float]:
    variance = prior / (1 + prior * details.table[entry, _PRECISION])
    return details.table[entry, _PULL] * variance, variance


@kernel
def sum_details(
    details: Details, layout: Layout, row: Floats, means: Floats, variances: Floats
) -> None:
    """The mean and the variance of the row's details at every knot."""
    clear(means)
    clear(variances)
    for source in range(len(details.sources)):
        entry = _first_entry(details, layout, row, source)
        for grain in range(details.sources[source, 2] if entry >= 0 else 0):
            width, start = details.widths[grain], 0
            while start < len(means):
                mean, variance = _effect(details, entry, details.variances[source, grain])
                for knot in range(start, min(start + width, len(means))):
                    means[knot] += mean
                    variances[knot] += variance
                entry += 1
                start += width


@kernel
def details_at(details: Details, layout: Layout, row: Floats, knot: int) -> tuple[float, float]:
    """The mean and the variance of the row's details at one knot."""
    total = doubt = 0.0
    for source in range(len(details.sources)):
        start = _first_entry(details, layout, row, source)
        for grain in range(details.sources[source, 2] if start >= 0 else 0):
            width = details.widths[grain]
            mean, variance = _effect(
                details, start + knot // width, details.variances[source, grain]
            )
            total, doubt = total + mean, doubt + variance
            start += (details.widths[0] + width - 1) // width
    return total, doubt


@kernel
def teach_details(
    details: Details, layout: Layout, row: Floats, knot: int, surprise: float, doubt: float
) -> None:
    """Share out a result that lay `surprise` above its forecast, whose variance was `doubt`."""
    knots = details.widths[0]
    for source in range(len(details.sources)):
        start = _first_entry(details, layout, row, source)
        for grain in range(details.sources[source, 2] if start >= 0 else 0):
            width = details.widths[grain]
            entry = start + knot // width
            mean, variance = _effect(details, entry, details.variances[source, grain])
            precision = 1 / max(doubt - variance, 0.1 * doubt)
            details.table[entry, _PRECISION] += precision
            details.table[entry, _PULL] += precision * (mean + surprise)
            details.table[entry, _FAMILY] = source * len(details.widths) + grain
            start += (knots + width - 1) // width


def refit_details(details: Details, variance: float) -> None:
    """Move each prior variance towards the one that best explains its effects."""
    precisions, pulls, families = details.table[np.flatnonzero(details.table[:, _PRECISION])].T
    families, priors = families.astype(np.int64), details.variances.reshape(-1)
    usual, worth = variance / max(len(details.sources), 1), _WORTH
    for _ in range(3):
        variances = 1 / (precisions + 1 / priors[families])
        squares = np.bincount(families, (pulls * variances) ** 2, len(priors))
        known = np.bincount(families, precisions * variances, len(priors))
        priors[:] = (squares + worth * usual) / (known + worth)
