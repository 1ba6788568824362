"""The Gaussian factor that best stands for some successes and failures at unknown log-odds."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from corbandit.arrays import Floats

_NODES, _MASSES = np.polynomial.hermite_e.hermegauss(11)
_LOG_MASSES = np.log(_MASSES / _MASSES.sum()) + _NODES**2 / 2
_MOST_STEPS = 60


class Tilted(NamedTuple):
    """What some results make of a normal law of the log-odds."""

    mean: Floats
    variance: Floats
    log_evidence: Floats  # the chance of the results, in their given order


def tilted(mean: Floats, variance: Floats, wins: Floats, losses: Floats) -> Tilted:
    """By quadrature around the posterior's peak, so that counts may be of any size."""
    peak, curvature = _peak(mean, variance, wins, losses)
    steps = np.multiply.outer(_NODES, curvature**-0.5)
    odds = peak + steps
    logs = (wins + losses) * log_expit(odds) - losses * odds - (odds - mean) ** 2 / (2 * variance)
    logs += _LOG_MASSES[:, None]
    highest = logs.max(axis=0)
    masses = np.exp(logs - highest)
    total = masses.sum(axis=0)
    shift = (masses * steps).sum(axis=0) / total
    spread = (masses * (steps - shift) ** 2).sum(axis=0) / total
    return Tilted(peak + shift, spread, highest + np.log(total / np.sqrt(curvature * variance)))


def _peak(mean: Floats, variance: Floats, wins: Floats, losses: Floats) -> tuple[Floats, Floats]:
    """The posterior's mode and its curvature there, by Newton's method with ever shorter steps."""
    customers, precision = wins + losses, 1 / variance
    weight = wins * losses / customers
    odds = (mean * precision + weight * np.log((wins + 0.5) / (losses + 0.5))) / (
        precision + weight
    )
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
