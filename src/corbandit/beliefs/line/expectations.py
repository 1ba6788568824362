"""What each kind of problem expects before any result. The variances are then fitted to results."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.line.design import Design
from corbandit.beliefs.line.sales import scaled
from corbandit.model.line import Line


class Priors(NamedTuple):
    level: float
    slope: float
    details: float  # the variance of all of a row's details together
    steps_near_baseline: float  # their variance, in place of the usual, if there are baselines
    shock_lean: float  # the power of a shock's variance to which its prior is proportional
    # These have an entry for each family of columns.
    shared: Floats  # variances
    own: Floats  # of a group's departures
    worth: Floats  # how many well-known weights those variances are worth
    drift: Floats  # as a multiple of the level's
    jump: Floats  # the variance that a jump adds


def offer_priors(design: Design, span: float) -> Priors:
    """In log-odds, for a list of offers whose logarithms span so much."""
    fall = 1.5 * span + 1  # in the log-odds, from the lowest offer to the highest
    own_slope = (0.25 * fall) ** 2
    return Priors(
        level=-0.5,
        slope=fall,
        details=0.03,
        steps_near_baseline=0.001,
        shock_lean=0.0,
        shared=_by_family(design, [9.0, (0.8 * fall) ** 2, 0.04 * fall**2, 4.0], [0.07, 0.5, 0.05]),
        own=_by_family(design, [0.5, own_slope, 0.05 * own_slope, 0.003], [0.02, 0.02, 0.02]),
        worth=_by_family(design, [2, 4, 2, 20], [0.15] * 3),
        drift=_by_family(design, [1, 1, 1, 0.2], [0.03, 0, 0]),
        jump=_by_family(design, [1, 0.25 * fall**2, 0.25 * fall**2, 2], [0, 0, 0]),
    )


def demand_priors(design: Design, line: Line) -> Priors:
    """In logarithms of demand. The slope is the log-spread, and the steps are flags' scalings.

    The level is so vague that the range of quantities hardly matters. The curve is unused.
    """
    stocked = line.values[line.values > 0]
    ends = np.array([stocked.min(), stocked.max()] if len(stocked) else [1.0])
    return Priors(
        level=float(scaled(ends).mean()),
        slope=-1.8,
        details=0.0002,
        steps_near_baseline=0.25,
        shock_lean=-1.5,  # with one result a day, the spread does the shock's work
        shared=_by_family(design, [2.25, 0.5, 1, 0.25], [0.05, 0.02, 0.0003]),
        own=_by_family(design, [1.0, 0.15, 1, 0.01], [0.05, 0.01, 0.01]),
        worth=_by_family(design, [2, 2, 1, 1], [1] * 3),
        drift=_by_family(design, [1, 1, 0, 0], [0.1, 0, 0]),
        jump=_by_family(design, [0.1, 0.05, 0, 0], [0, 0, 0]),
    )


def _by_family(design: Design, first: list[float], each_feature: list[float]) -> Floats:
    """From values for the level, slope, curve and steps, and for a feature's three families."""
    return np.array([0.0, *first, *each_feature * len(design.names)])
