"""The model check that suits some pulls, which may have met one mix or many."""

import numpy as np

from corbandit.analysis.check.model_check import ModelCheck, check_model
from corbandit.arrays import Floats
from corbandit.model.model import Model

_LEVEL = 0.05
_MOST_CHECKED = 100_000  # arms x states of a line that are spelt out


def check_pulls(model: Model, counts: Floats, is_steady: bool) -> ModelCheck:
    """Arms that met different mixes needn't agree, but some mix must explain each one alone.

    On a line, some mix always does. Of a long line, only the most played arms are checked.
    """
    pulls = np.add.reduceat(counts, model.feedback.first_cell[:-1])
    if is_steady:
        most = min(_MOST_CHECKED // len(model.states), np.count_nonzero(pulls))
        if model.line and len(model.arms) * len(model.states) > _MOST_CHECKED:
            model, counts = _only(sorted(np.argsort(-pulls)[: max(most, 1)]), model, counts)
        return check_model(model, counts, _LEVEL)
    for arm in [] if model.line else np.flatnonzero(pulls).tolist():
        check = check_model(*_only([arm], model, counts), _LEVEL / len(model.arms))
        if not check.passed:
            return ModelCheck(False, check.arms, check.message, _LEVEL)
    message = "The data don't contradict the model, given that the mix may vary."
    return ModelCheck(True, (), message, _LEVEL)


def _only(arms: list[int], model: Model, counts: Floats) -> tuple[Model, Floats]:
    first, line = model.feedback.first_cell, model.line
    theirs = np.concatenate([counts[first[arm] : first[arm + 1]] for arm in arms])
    if line:
        return Model.on_line(type(line)(line.values[arms], **line.terms)), theirs
    return Model([model.table[arm] for arm in arms], model.states), theirs
