"""What some wins and losses make of a normal law of their log-odds."""

import numpy as np
from scipy.special import expit, log_expit

from corbandit.arrays import Floats

_NODES, _MASSES = np.polynomial.hermite_e.hermegauss(11)
_LOG_MASSES = np.log(_MASSES) + _NODES**2 / 2
_MOST_STEPS, _PLAUSIBLE = 60, 20.0


def posterior_moments(
    mean: Floats, variance: Floats, wins: Floats, losses: Floats
) -> tuple[Floats, Floats]:
    """By quadrature around the posterior's peak, so that counts may be of any size."""
    peak, curvature = _peak(mean, variance, wins, losses)
    steps = np.multiply.outer(_NODES, curvature**-0.5)
    odds = peak + steps
    logs = (wins + losses) * log_expit(odds) - losses * odds - (odds - mean) ** 2 / (2 * variance)
    logs += _LOG_MASSES[:, None]
    masses = np.exp(logs - logs.max(axis=0))
    masses /= masses.sum(axis=0)
    shift = (masses * steps).sum(axis=0)
    return peak + shift, (masses * (steps - shift) ** 2).sum(axis=0)


def _peak(mean: Floats, variance: Floats, wins: Floats, losses: Floats) -> tuple[Floats, Floats]:
    """The posterior's mode and its curvature there, by Newton's method with ever shorter steps."""
    customers, precision = wins + losses, 1 / variance
    weight = wins * losses / customers
    odds = (mean * precision + weight * np.log((wins + 0.5) / (losses + 0.5))) / (
        precision + weight
    )
    # However far off the law is, the peak is near a plausible chance, or as near as it can be.
    odds = np.minimum(np.maximum(odds, -_PLAUSIBLE), _PLAUSIBLE)
    odds = np.minimum(np.maximum(odds, mean - variance * losses), mean + variance * wins)
    for attempt in range(_MOST_STEPS):
        chance = expit(odds)
        slope = wins - customers * chance - (odds - mean) * precision
        curvature = customers * chance * (1 - chance) + precision
        step = slope / curvature
        if (step * slope).max() < 0.01:
            break
        longest = 4 * 0.93**attempt
        odds = odds + np.minimum(np.maximum(step, -longest), longest)
    return odds, curvature
