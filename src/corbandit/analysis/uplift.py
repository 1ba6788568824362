"""The gain over a baseline, from a random holdout alone. docs/uplift.md derives it.

Each decision stays on the baseline with a known probability h, whatever came before. Let y be its
reward less a guess fixed beforehand. Then z = y outside the holdout and z = -y (1 - h) / h inside
it has, as its expectation, the gain that the decision makes on average. If |z| <= c, then for any
stake s below 1 / c,

    exp(s (sum z - sum of expectations) - psi(s) sum z^2),  psi(s) = (-ln(1 - s c) - s c) / c^2

is a supermartingale (Fan, Grama and Liu, 2015; Howard, Ramdas, McAuliffe and Sekhon, 2021). So by
Ville's inequality the interval below holds after every decision at once.
"""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats

_STAKES = 0.9 * 0.5 ** np.arange(24)  # in units of 1 / c
# Each stake's share of the allowed error. A smaller one suits a longer experiment.
_SHARES = 1 / (np.arange(24) + 3.0) ** 1.5 / np.sum(1 / (np.arange(24) + 3.0) ** 1.5)


class Trial(NamedTuple):
    """The decisions for which a lot was drawn, in the order made. Rewards are less their guesses.

    A decision that awaits its report has the least and the most that it may have paid.
    """

    held_out: Flags
    pulls: Floats
    least: Floats
    most: Floats
    reach: Floats  # how far from its guess either side's reward could lie, weighed as z is


class Gain(NamedTuple):
    """A total and its interval, over the first `pulls` pulls outside the holdout."""

    total: float
    low: float
    high: float
    pulls: float


def randomised_gain(trial: Trial, share: float, level: float = 0.95) -> Gain | None:
    """None until both sides have a result.

    The interval holds after every decision, so we may stop at whichever makes it narrowest. That
    leaves out the latest decisions while their missing reports would cost more than they add.
    """
    weights = np.where(trial.held_out, -(1 - share) / share, 1.0)
    ends = np.sort([weights * trial.least, weights * trial.most], axis=0)
    lows, highs = np.cumsum(ends, axis=1)
    squares = np.cumsum(np.max(ends**2, axis=0))
    bound = np.maximum.accumulate(np.maximum(trial.reach, np.abs(ends).max(axis=0)))
    margins = _margins(squares, np.maximum(bound, 1e-100), 1 - level)
    pulls = np.cumsum(trial.pulls * ~trial.held_out)
    is_known = trial.least == trial.most
    compares = np.cumsum(is_known & trial.held_out) * np.cumsum(is_known & ~trial.held_out) > 0
    candidates = np.flatnonzero(compares & (pulls > 0))
    if not len(candidates):
        return None
    widths = (highs - lows + 2 * margins)[candidates] / pulls[candidates]
    last = candidates[-1] if is_known.all() else candidates[widths.argmin()]
    total = ends[0, : last + 1] @ is_known[: last + 1]  # a missing report counts as its guess
    low, high = lows[last] - margins[last], highs[last] + margins[last]
    return Gain(float(total), float(low), float(high), float(pulls[last]))


def _margins(squares: Floats, bound: Floats, error: float) -> Floats:
    """How far sum z may stray either way, by the best of a ladder of stakes."""
    margins = np.full(len(squares), np.inf)
    for stake, share in zip(_STAKES, _SHARES, strict=True):
        cost = (-np.log1p(-stake) - stake) * squares / bound
        margins = np.minimum(margins, (np.log(2 / (error * share)) * bound + cost) / stake)
    return margins
