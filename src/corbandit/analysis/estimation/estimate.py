"""`estimate`: the mix and every arm's mean, from a log of pulls."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from corbandit.analysis.check.model_check import check_model
from corbandit.analysis.estimation.estimates import Estimate
from corbandit.analysis.estimation.estimators import (
    MAXIMUM_LIKELIHOOD,
    find_estimator,
    maximum_likelihood,
)
from corbandit.analysis.estimation.from_belief import estimate_from_belief, settings_vary
from corbandit.analysis.estimation.summary import (
    Points,
    among_first,
    summarise,
    summarise_group,
    usual_draws,
)
from corbandit.arrays import Floats
from corbandit.beliefs.starting import start_varying_belief
from corbandit.beliefs.table.posterior import draw_posterior
from corbandit.beliefs.varying import Draws, VaryingBelief
from corbandit.errors import DataError, OptionError
from corbandit.model.features import Features, Lesson, Setting
from corbandit.model.model import Model
from corbandit.numerics.rng import Rng
from corbandit.options import Seed, checked
from corbandit.phrasing import argument

if TYPE_CHECKING:
    from corbandit.tables.pull_table import PullTable

DrawCount = Annotated[int, Field(ge=100, le=100_000)]

MAX_OBSERVATIONS = 1e12
_GROUP_DRAWS = 400  # at most, for each group's row


class _EstimateOptions(NamedTuple):
    method: str
    seed: int
    draws: int
    doubt: bool

    @property
    def needs_one_mix(self) -> bool:
        return self.doubt or self.method != MAXIMUM_LIKELIHOOD


def estimate(
    model: Model,
    log: Any,
    method: str = MAXIMUM_LIKELIHOOD,
    seed: int = 0,
    draws: int | None = None,
    doubt: bool = False,
    *,
    features: Mapping[str, str] | None = None,
    context: Any = None,
    group: Any = None,
    time: Any = None,
    terms: Mapping[str, object] | None = None,
    **reading: str | None,
) -> Estimate:
    """Learn the mix from a log: a file's path, a data frame, or (arm, reward) pairs.

    With `features`, or a column of groups or of times, the mix may vary, and the estimate is that
    of the belief that `auto` plays by. It is for `context`, or else a typical one. `group` and
    `time` each name a column or, if the log has it under its usual name, the group or the date to
    estimate for. `terms` replace some of a builder's, such as its cost.

    Otherwise there is one mix. `method` is "maximum-likelihood", "pseudo-inverse" or
    "pseudo-distribution". It gives the point estimates; intervals and probabilities come from
    `draws` posterior draws, whatever the method. `doubt` allows for error in a table that isn't
    counted. `reading` has the other columns' names, and how the file is written.
    """
    from corbandit.analysis.estimation.logs import lessons_in_order, read_log
    from corbandit.model.observability import warn_if_hopeless

    if not isinstance(model, Model):
        raise OptionError(
            f"expected a Model, not {type(model).__name__}; use Model.load(path) or scenario.model"
        )
    options = _checked_options(model, method, seed, draws, doubt)
    if options.needs_one_mix and (features or group or time):
        given = argument("doubt") if doubt else argument("method", method)
        raise OptionError(
            f"{given} is for one steady mix; leave it out, or else the features, group and time"
        )
    if terms:
        model.line_under(terms)  # a slip is refused before a long log is read
    warn_if_hopeless(model)
    about = reading | {"group": group, "time": time}
    pulls, setting = read_log(model, log, Features(features), context, about, options.needs_one_mix)
    # The log's past prices may have added arms, and its rewards were under the model's own terms.
    known = pulls.model.with_terms(terms) if terms else pulls.model
    counts = _checked_counts(known, pulls.cell_counts())
    if pulls.varies:
        return _estimate_varying(known, len(model.arms), pulls, setting, options)
    belief = None
    if known.line and not doubt:
        belief = _taught(known, pulls.features, lessons_in_order(pulls))
    found, posterior = _estimate_steady(known, counts, options, belief)
    return among_first(len(model.arms), known, found, posterior)


def estimate_from_counts(
    model: Model,
    counts: ArrayLike,
    method: str = MAXIMUM_LIKELIHOOD,
    seed: int = 0,
    draws: int | None = None,
    doubt: bool = False,
    half_lives: float | None = None,
) -> tuple[Estimate, Draws]:
    """What `latent-ts` believes, from the count of each cell, and the draws behind that.

    The counts may be fractions, or all 0. `half_lives` is for those that fade, as in `check_model`.
    """
    options = _checked_options(model, method, seed, draws, doubt)
    return _estimate_steady(model, _checked_counts(model, counts), options, None, half_lives)


def _estimate_steady(
    model: Model,
    counts: Floats,
    options: _EstimateOptions,
    belief: VaryingBelief | None,
    half_lives: float | None = None,
) -> tuple[Estimate, Draws]:
    """A line's `belief` gives the draws, because the table's even prior hides a rare sale."""
    method, rng = options.method, Rng.seeded(options.seed)
    fitted = maximum_likelihood(model, counts)
    mix = fitted if method == MAXIMUM_LIKELIHOOD else find_estimator(method)(model, counts)
    check = check_model(model, counts, start=fitted, half_lives=half_lives)
    # Trusting a table that the data refute would give narrow intervals around wrong values.
    doubt = options.doubt or not check.passed
    if belief is None or doubt:
        posterior = draw_posterior(model, counts, options.draws, rng, doubt)
    else:
        posterior = belief.draws(Setting(), model.payoff, options.draws, rng)
    # A doubted arm's own results count for more than any mix can express.
    doubted = doubt or model.is_counted
    points = Points(mix, fitted, gives_means=not (doubted and method == MAXIMUM_LIKELIHOOD))
    return summarise(model, counts, posterior, method, check, doubted, points), posterior


def _estimate_varying(
    model: Model, offered: int, pulls: "PullTable", setting: Setting, options: _EstimateOptions
) -> Estimate:
    """Only the first `offered` arms may be recommended."""
    from corbandit.analysis.estimation.logs import group_sizes, lessons_in_order

    lessons, seed, draws = lessons_in_order(pulls), options.seed, options.draws
    belief = _taught(model, pulls.features, lessons)
    varies = settings_vary(lesson.setting for lesson in lessons)
    found, posterior = estimate_from_belief(
        model, belief, setting, pulls.cell_counts(), varies=varies, seed=seed, draws=draws
    )
    by_group = {}
    for group, size in group_sizes(pulls).items():
        count = draws if group == setting.group else min(draws, _GROUP_DRAWS)
        drawn = belief.draws(setting._replace(group=group), model.payoff, count, Rng.seeded(seed))
        by_group[group] = summarise_group(model, drawn.means[:, :offered], size)
    found = replace(found, by_group=by_group, effects=tuple(belief.effects(setting.group)))
    return among_first(offered, model, found, posterior)


def _taught(model: Model, features: Features, lessons: list[Lesson]) -> VaryingBelief:
    belief = start_varying_belief(model, features)
    for lesson in lessons:
        belief.learn(lesson)
    return belief


def _checked_options(
    model: Model, method: str, seed: int, draws: int | None, doubt: bool
) -> _EstimateOptions:
    find_estimator(method)
    draws = usual_draws(model) if draws is None else checked("draws", draws, DrawCount)
    return _EstimateOptions(
        method, checked("seed", seed, Seed), draws, checked("doubt", doubt, bool)
    )


def _checked_counts(model: Model, given: ArrayLike) -> Floats:
    counts = np.array(given, dtype=np.float64)
    if counts.shape != (model.n_cells,):
        raise DataError(f"give {model.n_cells} counts, one for each outcome of each arm")
    if not ((counts >= 0).all() and counts.sum() <= MAX_OBSERVATIONS):
        raise DataError(f"counts must be zero or more, and {MAX_OBSERVATIONS:.0e} at most in all")
    return counts
