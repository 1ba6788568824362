"""The hint that the best arm is near the one used before.

It is weighed as one more observation, when drawing, and is never stored. So it always uses the
request's own terms, and fades as results come in.
"""

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.line.binomial import sigmoid
from corbandit.model.line import BidLine, Line, PriceLine

_DOUBT = 0.17  # of the slope that would make the baseline best, as a share of it


def heed(mean: Floats, cov: Floats, form: Floats, target: float, deviation: float) -> None:
    """Condition a Gaussian, in place, on a hint. One that the results contradict counts less."""
    gain = cov @ form
    miss, variance = target - form @ mean, form @ gain
    total = max(variance + deviation**2, miss**2 / 4)
    mean += gain * miss / total
    cov -= np.outer(gain, gain) / total


def heed_baseline_offer(
    mean: Floats, cov: Floats, forms: Floats, line: Line, baseline: int
) -> None:
    """The offers on either side of the baseline should pay about the same.

    `forms` gives each arm's log-odds from the terms whose `mean` and `cov` these are.
    """
    assert isinstance(line, PriceLine | BidLine)
    margins = line.margins
    distances = np.where(margins > 0, line.cuts - line.cuts[baseline], np.inf)
    near = np.flatnonzero(np.abs(distances) <= 1)
    if len(near) < 2:
        return
    low, high = near[distances[near].argmin()], near[distances[near].argmax()]
    odds, before = forms[baseline] @ mean, (low != baseline) / (len(near) - 1)
    if isinstance(line, PriceLine):
        fall = _fall_to_tie(odds, before, margins[low] / margins[high])
    else:  # a bid succeeds where the value falls short, so its ladder is a price's upside down
        fall = _fall_to_tie(-odds, 1 - before, margins[high] / margins[low])
    heed(mean, cov, forms[low] - forms[high], fall, _DOUBT * fall + 1e-6)


def _fall_to_tie(odds: float, before: float, ratio: float) -> float:
    """The fall in the log-odds that multiplies the chance by `ratio`, found by bisection.

    `odds` are the log-odds on the way, after the share `before` of the fall.
    """
    least, most = 0.0, 16.0
    for _ in range(20):
        fall = (least + most) / 2
        if sigmoid(odds - (1 - before) * fall) > ratio * sigmoid(odds + before * fall):
            least = fall
        else:
            most = fall
    return most
