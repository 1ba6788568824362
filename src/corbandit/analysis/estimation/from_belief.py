"""An estimate from the belief that `auto` plays by. `estimate` and the reports both use it."""

import math
from collections.abc import Iterable

import numpy as np

from corbandit.analysis.check.model_check import ModelCheck, check_model
from corbandit.analysis.estimation.estimates import Estimate
from corbandit.analysis.estimation.estimators import POSTERIOR_MEAN, pulls_of
from corbandit.analysis.estimation.summary import Points, summarise, usual_draws
from corbandit.arrays import Floats
from corbandit.beliefs.table.posterior import draw_posterior
from corbandit.beliefs.varying import Draws, VaryingBelief
from corbandit.model.features import Setting
from corbandit.model.model import Model
from corbandit.numerics.rng import Rng

_LEVEL = 0.05
_MOST_CHECKED = 100_000  # arms x states of a line that are spelt out for the model check


def estimate_from_belief(
    model: Model,
    belief: VaryingBelief,
    setting: Setting,
    counts: Floats,
    *,
    varies: bool,
    seed: int = 0,
    draws: int | None = None,
    half_lives: float | None = None,
) -> tuple[Estimate, Draws]:
    """What a taught belief says of one setting, and the draws behind that.

    `counts` has the count of each cell, over all settings. `varies` says whether those pulls may
    have met more than one mix, as `settings_vary` decides. `half_lives` is for counts that fade,
    as in `check_model`.
    """
    draws, rng = draws or usual_draws(model), Rng.seeded(seed)
    check = (_check_arms_apart if varies else _check_one_mix)(model, counts, half_lives)
    # Trusting a table that the data refute would give narrow intervals around wrong values.
    refuted = not (varies or check.passed or model.is_counted or _is_large(model))
    if refuted:
        posterior = draw_posterior(model, counts, draws, rng, doubt=True)
    else:
        posterior = belief.draws(setting, model.payoff, draws, rng)
    mix, doubted = posterior.mixes.mean(axis=0), refuted or model.is_counted
    points = Points(mix, mix, gives_means=False)
    return summarise(model, counts, posterior, POSTERIOR_MEAN, check, doubted, points), posterior


def settings_vary(settings: Iterable[Setting]) -> bool:
    """Whether some pulls differ in their context, their group or their day."""
    kinds = set()
    for context, group, time, _ in settings:
        known = context if any(value is not None for value in context) else ()
        kinds.add((known, group, None if time is None else math.floor(time)))
        if len(kinds) > 1:
            return True
    return False


def _check_one_mix(model: Model, counts: Floats, half_lives: float | None) -> ModelCheck:
    """The usual check. On a line too large to spell out, it takes the most played arms alone."""
    if not _is_large(model):
        return check_model(model, counts, _LEVEL, half_lives=half_lives)
    pulls = pulls_of(model, counts)
    most = min(_MOST_CHECKED // len(model.states), max(np.count_nonzero(pulls), 1))
    arms = np.sort(np.argsort(-pulls)[:most]).tolist()
    return check_model(*_only(arms, model, counts), _LEVEL, half_lives=half_lives)


def _check_arms_apart(model: Model, counts: Floats, half_lives: float | None) -> ModelCheck:
    """Arms that met different mixes needn't agree, but some mix must explain each one alone.

    On a line, some mix always does.
    """
    played = [] if model.line else np.flatnonzero(pulls_of(model, counts)).tolist()
    level = _LEVEL / len(model.arms)
    for arm in played:
        check = check_model(*_only([arm], model, counts), level, half_lives=half_lives)
        if not check.passed:
            return ModelCheck(False, check.arms, check.message, _LEVEL)
    message = "The data don't contradict the model, given that the mix may vary."
    return ModelCheck(True, (), message, _LEVEL)


def _only(arms: list[int], model: Model, counts: Floats) -> tuple[Model, Floats]:
    first = model.feedback.first_cell
    theirs = np.concatenate([counts[first[arm] : first[arm + 1]] for arm in arms])
    return Model([model.table[arm] for arm in arms], model.states), theirs


def _is_large(model: Model) -> bool:
    return model.line is not None and len(model.arms) * len(model.states) > _MOST_CHECKED
