"""The model check: does any mix explain the data?"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from corbandit.analysis.check.evidence import Evidence, Weighing
from corbandit.analysis.check.survey_error import allowances, surveyed_matrix
from corbandit.arrays import Flags, Floats
from corbandit.errors import listing
from corbandit.model.model import Model
from corbandit.options import OpenUnit, checked

_EXPLAINED = 1.0  # the evidence under which the arms that are left count as agreeing
_SUSPECTS = 4  # the worst-fitting arms, each of which is tried as the one at fault


@dataclass(frozen=True)
class ModelCheck:
    """`passed` is false if no mix explains the data, and `arms` are then those that disagree."""

    passed: bool
    arms: tuple[str, ...]
    message: str
    level: float

    def summary(self) -> dict[str, Any]:
        return {**vars(self), "arms": list(self.arms)}


def check_model(
    model: Model,
    counts: Floats,
    level: float = 0.05,
    start: Floats | None = None,
) -> ModelCheck:
    """Check counts over the model's cells. A mix that fits well, as `start`, only saves time.

    If the model is right and the mix is steady, the chance that the check ever fails is at most
    `level`, however arms are chosen and however often it is run. `evidence` has the proof.

    A counted table adds an approximation and an exception, which `survey_error` describes.
    """
    level = checked("level", level, OpenUnit)
    is_impossible = (counts > 0) & (np.diff(model.flat.first_entry) == 0)
    if is_impossible.any():
        return _impossible_outcomes(model, is_impossible, level)

    share = level / 2 if model.is_counted else level  # the survey's error has the other half
    alarm = -math.log(share)
    matrix, allowed = surveyed_matrix(model), allowances(model, share)
    origin = np.full(len(model.states), 1 / len(model.states)) if start is None else start

    def search(left_out: list[int], threshold: float) -> Weighing:
        kept = np.where(np.isin(model.flat.cell_arm, left_out), 0.0, counts)
        found = Evidence(model, matrix, allowed, kept).search(origin, threshold)
        found.misfits[np.bincount(model.flat.cell_arm, kept) == 0] = -np.inf
        return found

    found = search([], alarm)
    if found.against_all < alarm:
        return ModelCheck(True, (), "The data don't contradict the model.", level)
    arms = tuple(model.arms[arm] for arm in sorted(_at_fault(found, search)))
    message = _disagreement(model, arms)
    unlimited = allowances(model, share, limit_thin_rows=False)
    is_thin = np.asarray((unlimited > allowed).any(axis=0))
    if is_thin.any():
        lenient = Evidence(model, matrix, unlimited, counts).search(origin, alarm)
        message += _thin_states(model, is_thin) if lenient.against_all < alarm else ""
    return ModelCheck(False, arms, message, level)


def _at_fault(found: Weighing, search: Callable[[list[int], float], Weighing]) -> list[int]:
    """Leave out the worst-fitting arms until the rest agree.

    When leaving out either of two arms would do, the data can't say which is wrong: name both.
    """
    left_out: list[int] = []
    while found.against_all >= _EXPLAINED:
        worst = [int(k) for k in np.argsort(-found.misfits) if found.misfits[k] > -np.inf]
        batch = worst[: 1 + len(left_out) // 3]  # growing, in case hundreds are wrong
        found = search(left_out + batch, _EXPLAINED)
        if found.against_all < _EXPLAINED and len(batch) == 1:
            batch += [
                rival
                for rival in worst[1:_SUSPECTS]
                if search([*left_out, rival], _EXPLAINED).against_mix < _EXPLAINED
            ]
        left_out += batch
    return left_out or [int(found.misfits.argmax())]


def _disagreement(model: Model, arms: tuple[str, ...]) -> str:
    if line := model.line:
        names = f"{line.option if len(arms) == 1 else line.listed_as} {listing(arms)}"
        return (
            f"No one market explains the results at {names}. They were probably tried at "
            "different times or places, which dates, groups or features would allow for."
        )
    finding = "No mix explains the data"
    if model.is_counted:
        finding += ", even allowing for the survey's sampling error"
    names = listing(map(repr, arms))
    who = f"arm {names} disagrees" if len(arms) == 1 else f"arms {names} disagree"
    return f"{finding}: {who}. The table may be wrong, or the mix has changed."


def _thin_states(model: Model, is_thin: Flags) -> str:
    names = listing(repr(model.states[x]) for x in np.flatnonzero(is_thin))
    return (
        f" Or the survey is honest, and much of the market lies in states that it hardly covers "
        f"({names}); the check's level doesn't allow for that."
    )


def _impossible_outcomes(model: Model, is_impossible: Flags, level: float) -> ModelCheck:
    arms, sightings = [], []
    for cell in np.flatnonzero(is_impossible):
        index = model.flat.cell_arm[cell]
        arm = model.table[index]
        arms.append(arm.name)
        sightings.append(f"arm {arm.name!r} gave {arm.labels[cell - model.flat.first_cell[index]]}")
    message = f"No mix explains the data: {listing(sightings)}, which no state can give."
    return ModelCheck(False, tuple(dict.fromkeys(arms)), message, level)
