"""Three ways to turn counts into a mix.

Where the played arms can't tell states apart, each method's split between them is arbitrary.
"""

from collections.abc import Callable

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.table.posterior import fit_mix
from corbandit.errors import OptionError, unknown
from corbandit.model.model import Model
from corbandit.model.structure import gram

Estimator = Callable[[Model, Floats], Floats]

MAXIMUM_LIKELIHOOD = "maximum-likelihood"
POSTERIOR_MEAN = "posterior-mean"  # what a belief gives, where no one mix can be fitted

_TRACE = 1e-4  # of one pull


def maximum_likelihood(model: Model, counts: Floats) -> Floats:
    """The mix under which the counts are likeliest. It weighs each arm by what its pulls reveal."""
    mix = fit_mix(model, counts)
    # The fit keeps every share above 0, so an empty state is left with a trace.
    mix[mix * max(counts.sum(), 1.0) < _TRACE] = 0.0
    return np.asarray(mix / mix.sum())


def pseudo_inverse(model: Model, counts: Floats) -> Floats:
    """A+ q, for the played arms' matrix A and outcome frequencies q (Gupta, Joshi and Yagan, 2018).

    It is unbiased at full rank if the pulls were fixed in advance. That costs something: a share
    can be negative, the sum can miss 1, and an arm played once weighs as much as any other.
    """
    pulls = pulls_of(model, counts)[model.flat.cell_arm]
    played = np.flatnonzero(pulls)
    if len(played) == 0:
        return _even_mix(model)
    matrix, frequencies = model.matrix[played], counts[played] / pulls[played]
    return np.asarray(
        np.linalg.lstsq(gram(matrix), np.asarray(matrix.T @ frequencies))[0], dtype=np.float64
    )


def pseudo_distribution(model: Model, counts: Floats) -> Floats:
    """Each pull spread over the states that could have given it (Jali and Juneja, 2020).

    The spread is even for an exact arm, and follows the outcome's probabilities for a noisy one.
    Unless the arms reveal the state, the estimate stays biased however long the log.
    """
    reach: Floats = model.matrix.sum(axis=1)
    spread = model.matrix.T @ np.divide(counts, reach, out=np.zeros(len(counts)), where=reach > 0)
    return np.asarray(spread / spread.sum()) if spread.any() else _even_mix(model)


ESTIMATORS: dict[str, Estimator] = {
    MAXIMUM_LIKELIHOOD: maximum_likelihood,
    "pseudo-inverse": pseudo_inverse,
    "pseudo-distribution": pseudo_distribution,
}


def find_estimator(method: str) -> Estimator:
    if str(method) not in ESTIMATORS:
        raise OptionError(unknown("method", str(method), ESTIMATORS))
    return ESTIMATORS[method]


def pulls_of(model: Model, counts: Floats) -> Floats:
    return np.add.reduceat(counts, model.feedback.first_cell[:-1])


def _even_mix(model: Model) -> Floats:
    return np.full(len(model.states), 1 / len(model.states))
