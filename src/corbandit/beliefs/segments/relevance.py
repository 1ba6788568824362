"""How large a feature's effects are, or a table's errors, learnt by revising their prior.

Changing a Gaussian prior's precision is the same as observing that the coordinates are 0, with
that change as the observation's precision. So a prior can be revised with no result replayed.
"""

import numpy as np
from scipy.special import softmax

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.segments.filters import Trunk

# The variances that are thought equally likely beforehand.
EFFECT_VARIANCES = np.array([1e-4, 2e-3, 2e-2, 0.15])
ERROR_VARIANCES = np.array([3e-3, 3e-2, 0.5])


def blend(variances: Floats, weights: Floats | None = None) -> float:
    return float(np.average(np.sqrt(variances), weights=weights) ** 2)


def revise(trunk: Trunk, places: Ints, old: float, variances: Floats, filters: slice) -> float:
    """Replace some coordinates' prior variance with what the best of `filters` finds; return it."""
    mean, covariance, evidence = (
        array[filters] for array in (trunk.mean, trunk.covariance, trunk.evidence)
    )
    with_places = covariance[:, :, places]
    sizes, axes = np.linalg.eigh(with_places[:, places])
    sizes, along = np.clip(sizes, 0.0, old), (mean[:, None, places] @ axes)[:, 0]

    def gain(new: float) -> Floats:
        """The log of each filter's evidence under the new prior, less that under the old."""
        change = 1 / new - 1 / old
        stretch = 1 + change * sizes
        return np.asarray(
            (np.log(old / new / stretch) - change * along**2 / stretch).sum(axis=1) / 2
        )

    leader = evidence.argmax()
    new = blend(variances, softmax([gain(variance)[leader] for variance in variances]))
    change = 1 / new - 1 / old
    with_axes = with_places @ axes
    gains = with_axes * (change / (1 + change * sizes))[:, None, :]
    mean -= (gains @ along[:, :, None])[:, :, 0]
    taken = gains @ with_axes.mT
    covariance -= (taken + taken.mT) / 2
    evidence += gain(new)
    return new
