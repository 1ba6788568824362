"""`estimate`: the mix and every arm's mean, from a log of pulls."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from corbandit.analysis.estimation.elasticities import Elasticity, elasticities
from corbandit.analysis.estimation.estimates import Estimate
from corbandit.analysis.estimation.estimators import MAXIMUM_LIKELIHOOD, find_estimator
from corbandit.analysis.estimation.from_outlook import estimate_from_outlook
from corbandit.analysis.estimation.logs import PullLog, group_sizes, read_log, summed_and_mixed
from corbandit.analysis.estimation.summary import summarise_group
from corbandit.arrays import Floats
from corbandit.beliefs.belief import Belief, Setup
from corbandit.beliefs.regression.calendar import checked_region
from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.errors import DataError, OptionError
from corbandit.model.features import Features
from corbandit.model.lines.offers import OfferLine
from corbandit.model.model import Model
from corbandit.model.observability import warn_if_hopeless
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations
from corbandit.options import Seed, checked
from corbandit.phrasing import argument
from corbandit.policies.auto import start_auto

DrawCount = Annotated[int, Field(ge=100, le=100_000)]

MAX_OBSERVATIONS = 1e12
_GROUP_DRAWS = 400  # at most, for each group's row
_MOST_UNLISTED = 200  # past prices or quantities that split the states; all of them teach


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
    holidays: str | None = None,
    items: Any = None,
    **reading: Any,
) -> Estimate:
    """Learn the mix from a log: a file's path, a data frame, or (arm, reward) pairs.

    The log is taught to the belief that `auto` plays by. With `features`, groups or times the mix
    may vary, and the estimate is for `context`, or else a typical one. `group` names a column or
    several, and `time` names one. If the log has that column under its usual name, give instead the
    group or the date to estimate for. `items` has each group's own terms and prices, and `terms`
    replace some for all, such as the cost. `holidays` is a country, such as "FR" or "DE-BY".

    For one steady mix, `method` gives the point estimates: "maximum-likelihood", "pseudo-inverse"
    or "pseudo-distribution". Intervals and probabilities come from `draws` posterior draws (2,000,
    and fewer past 50 states), whatever the method. `doubt` allows for error in a table that isn't
    counted. `reading` has the other columns' names, and how the file is written.
    """
    if not isinstance(model, Model):
        raise OptionError(
            f"expected a Model, not {type(model).__name__}; use Model.load(path) or scenario.model"
        )
    find_estimator(method)
    seed, doubt = checked("seed", seed, Seed), checked("doubt", doubt, bool)
    draws = None if draws is None else checked("draws", draws, DrawCount)
    pooled = doubt or method != MAXIMUM_LIKELIHOOD
    if pooled and (features or group or time):
        given = argument("doubt") if doubt else argument("method", method)
        raise OptionError(
            f"{given} is for one steady mix; leave it out, or else the features, group and time"
        )
    # A slip is refused before a long log is read.
    every_term = model.line_under(terms).all_terms if terms else {}
    replaced = {name: every_term[name] for name in terms or ()}
    declared, holidays = Features(features), checked_region(holidays)
    warn_if_hopeless(model)
    about = reading | {"group": group, "time": time}
    found = read_log(model, log, declared, context, items, about, pooled)
    setup = Setup(model, declared, holidays, items=found.items)
    return estimate_log(setup, found, replaced, method, seed, draws, doubt)


def estimate_log(
    setup: Setup,
    log: PullLog,
    terms: Mapping[str, float],
    method: str = MAXIMUM_LIKELIHOOD,
    seed: int = 0,
    draws: int | None = None,
    doubt: bool = False,
) -> Estimate:
    """`estimate`, once its arguments have been checked and its log read."""
    model, (pulls, items, asked) = setup.model, log
    if pulls.counts.sum() > MAX_OBSERVATIONS:
        raise DataError(f"the log counts too many pulls; give {MAX_OBSERVATIONS:.0e} at most")
    states = 50 if model.menu is None else len(model.states)
    draws = draws or int(np.clip(100_000 // states, 200, 2_000))
    learner = start_auto(setup)
    learner.teach(summed_and_mixed(pulls) if isinstance(model.line, OfferLine) else pulls)
    belief, sizes = learner.belief, group_sizes(pulls)
    places = {group: place for place, group in enumerate({None, asked.group, *sizes})}
    latest = pulls.latest_terms(Categories.of([*places]), items)

    def request_for(group: str | None) -> Requests:
        at = Situations.of([asked._replace(group=group)], setup.features)
        own = {name: column[places[group], None] for name, column in latest.items()}
        return Requests.of(model, at, items=items, terms={**own, **terms})

    request = request_for(asked.group)
    listed = request.menus[0].listed
    if listed is not None and model.line:
        groups = pulls.situations.groups
        is_alike = [name == asked.group or name not in items for name in groups.names]
        own = pulls[groups.mapped(is_alike, True)]  # another item's prices are its own affair
        menu = request.menus[0]._replace(listed=_with_past(listed, own.arms, own.counts))
        request = replace(request, menus=[menu])
    [outlook] = belief.outlooks(request, draws, np.random.default_rng(seed))
    eligible = np.isin(outlook.arms, outlook.arms if listed is None else listed)
    options: dict[str, Any] = {"method": method, "doubt": doubt, "seed": seed}
    found = estimate_from_outlook(
        model, outlook, pulls, terms=request.terms_of(0), eligible=eligible, **options
    )

    by_group = {}
    for group, size in sizes.items():
        arms, means = outlook.arms[eligible], outlook.means[:, eligible]
        if group != asked.group:
            rng = np.random.default_rng(seed)
            [(arms, means, *_)] = belief.outlooks(request_for(group), min(draws, _GROUP_DRAWS), rng)
        own_slope = _elasticity(belief, request_for(group))
        by_group[group] = replace(summarise_group(model, arms, means, size), elasticity=own_slope)
    effects, elasticity = tuple(belief.effects(asked.group)), _elasticity(belief, request)
    return replace(
        found, by_group=by_group, effects=effects, elasticity=elasticity, group=asked.group
    )


def _elasticity(belief: Belief, request: Requests) -> Elasticity | None:
    if not isinstance(belief, ShelfForecaster):
        return None
    return elasticities(belief.curves(request.situations))[0]


def _with_past(listed: Floats, played: Floats, counts: Floats) -> Floats:
    """The list, and the most played of the values that aren't on it."""
    is_past = ~(np.isin(played, listed) | np.isnan(played))
    values, owners = np.unique(played[is_past], return_inverse=True)
    most = np.argsort(-np.bincount(owners, counts[is_past]))[:_MOST_UNLISTED]
    return np.union1d(listed, values[most])
