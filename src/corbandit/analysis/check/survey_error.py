"""How far an honest survey may be from the truth, for the model check.

Let S p be the outcome law that an arm's survey gives under the mix p, and q the true law. If state
x had n(x) answers, KL(S p, q) is about v chi^2 / 2 or less (Wilks), with v = sum p(x)^2 / n(x).
The check allows v = sum p(x) / n(x). That is never smaller, and it makes the allowed (p, q) a
convex set.

One exception is needed. A market made up of the states that had a handful of answers could explain
nearly any log, so such thin rows are allowed only the error of a larger row: see `_thin_row`.
The check's level doesn't cover a market that lies mostly in those states, and its message says so
whenever such a market would explain the log.
"""

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import chdtri

from corbandit.arrays import Floats
from corbandit.model.arms import Arm, CountedArm
from corbandit.model.model import Model

_AMPLE_ANSWERS = 100


def surveyed_matrix(model: Model) -> "csr_array[np.float64]":
    """The matrix A, with counted rows as they were answered, before any smoothing."""
    if not model.is_counted:
        return model.matrix
    return csr_array(vstack([_frequencies(arm) for arm in model.table], format="csr"))


def allowances(model: Model, level: float, limit_thin_rows: bool = True) -> Floats:
    """Arms x states. Under the mix p, arm k's law may be `allowances[k] @ p` from S p, in KL.

    With no limit on thin rows, an honest survey exceeds that, for some arm, with probability
    `level` at most. The arms share the level equally, because their errors are dependent when the
    same people rate them all.
    """
    allowed = np.zeros(model.means.shape)
    counted = {k: arm for k, arm in enumerate(model.table) if isinstance(arm, CountedArm)}
    for k, arm in counted.items():
        answers = np.maximum(arm.counts.sum(axis=1), 1.0)
        quantile = chdtri(max(len(arm.rewards) - 1, 1), level / len(counted))
        least = _thin_row(answers) if limit_thin_rows else 1.0
        allowed[k] = quantile / 2 / np.maximum(answers, least)
    return allowed


def _thin_row(answers: Floats) -> float:
    """The number of answers below which a row's allowance stops growing.

    It is low enough that a balanced survey, and any ample row, keep their whole allowance, and that
    a market split evenly over the states is covered however thin some rows are.
    """
    worth_to_even_mix = len(answers) / np.mean(1 / answers)
    return float(min(_AMPLE_ANSWERS, answers.mean() / 2, worth_to_even_mix / 2))


def _frequencies(arm: Arm) -> "csr_array[np.float64]":
    if not isinstance(arm, CountedArm):
        return arm.matrix
    answers = arm.counts.sum(axis=1, keepdims=True)
    rows = np.divide(arm.counts, answers, out=arm.probabilities.copy(), where=answers > 0)
    return csr_array(rows.T)
