"""The Gaussian factor that best stands for some successes and failures at unknown log-odds."""

import math

import numpy as np

from corbandit.numerics.compiling import kernel

_NODES, _MASSES = np.polynomial.hermite_e.hermegauss(11)
_LOG_MASSES = np.log(_MASSES) + _NODES**2 / 2
_NEWTON_STEPS = 60


@kernel
def sigmoid(odds: float) -> float:
    small = math.exp(-abs(odds))
    return (1.0 if odds > 0 else small) / (1 + small)


@kernel
def _log_density(odds: float, mean: float, variance: float, above: float, below: float) -> float:
    both = (above + below) * math.log1p(math.exp(-abs(odds)))
    likelihood = above * min(odds, 0.0) - below * max(odds, 0.0) - both
    return likelihood - (odds - mean) * (odds - mean) / (2 * variance)


@kernel
def _mode(mean: float, variance: float, above: float, below: float) -> tuple[float, float]:
    """The posterior's peak and its curvature, by Newton's method inside a shrinking bracket."""
    low, high = mean - variance * below, mean + variance * above
    odds, curvature = mean, 1 / variance
    for _ in range(_NEWTON_STEPS):
        chance = sigmoid(odds)
        slope = above * (1 - chance) - below * chance - (odds - mean) / variance
        curvature = (above + below) * chance * (1 - chance) + 1 / variance
        if slope * slope < 1e-4 * curvature:
            break
        low, high = (odds, high) if slope > 0 else (low, odds)
        longest = 2 + abs(odds) / 2
        odds += min(max(slope / curvature, -longest), longest)
        if not low < odds < high:
            odds = (low + high) / 2
    return odds, curvature


@kernel
def binomial_factor(
    mean: float, variance: float, above: float, below: float
) -> tuple[float, float]:
    """The precision and pull that give a Normal(mean, variance) its true posterior's moments."""
    peak, curvature = _mode(mean, variance, above, below)
    height, width = _log_density(peak, mean, variance, above, below), 1 / math.sqrt(curvature)
    total = first = second = 0.0
    for i in range(len(_NODES)):
        step = width * _NODES[i]
        density = _log_density(peak + step, mean, variance, above, below) - height
        mass = math.exp(min(density + _LOG_MASSES[i], 50.0))
        total += mass
        first += mass * step
        second += mass * step * step
    shift = first / total
    precision = max(1 / max(second / total - shift * shift, 1e-12) - 1 / variance, 1e-9)
    return precision, (peak + shift) * (precision + 1 / variance) - mean / variance
