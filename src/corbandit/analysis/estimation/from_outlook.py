"""An estimate from what `auto` believes. `estimate` and the reports both use it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from corbandit.analysis.check.model_check import ModelCheck
from corbandit.analysis.check.pull_checks import check_pulls
from corbandit.analysis.estimation.estimates import Estimate
from corbandit.analysis.estimation.estimators import (
    MAXIMUM_LIKELIHOOD,
    POSTERIOR_MEAN,
    find_estimator,
    maximum_likelihood,
)
from corbandit.analysis.estimation.summary import Points, summarise, summarise_open
from corbandit.analysis.estimation.tallies import Tally, tally, varies
from corbandit.arrays import Flags, Floats
from corbandit.beliefs.belief import Outlook
from corbandit.beliefs.table.posterior import draw_posterior
from corbandit.errors import OptionError
from corbandit.model.lines.offers import OfferLine
from corbandit.model.model import Model
from corbandit.model.pulls import Pulls
from corbandit.numerics.rng import Rng


def estimate_from_outlook(
    model: Model,
    outlook: Outlook,
    pulls: Pulls,
    *,
    terms: Mapping[str, float] | None = None,
    eligible: Flags | None = None,
    method: str = POSTERIOR_MEAN,
    doubt: bool = False,
    seed: int = 0,
) -> Estimate:
    """Sum up an outlook, and check the model against the pulls that it was learnt from.

    `terms` are the outlook's, if they aren't the model's. It should have every arm that was played,
    and only the `eligible` ones get a row. A `method` gives the point estimates of one steady mix.
    """
    eligible = np.ones(len(outlook.arms), np.bool_) if eligible is None else eligible
    found, is_steady = tally(model, outlook.arms, pulls, terms), not varies(pulls.situations)
    if found is None:
        if doubt or method not in (MAXIMUM_LIKELIHOOD, POSTERIOR_MEAN):
            raise OptionError("doubt and the other methods need a model that lists its quantities")
        check = ModelCheck(True, (), "The model has no table for the data to contradict.", 0.05)
        return summarise_open(model, outlook, eligible, pulls, check)

    table, counts = found.table, found.counts
    check = check_pulls(table, counts, is_steady)
    # Trusting a table that the data refute would give narrow intervals around wrong values.
    doubt = doubt or (is_steady and not check.passed)
    outlook = _on_table(outlook, table)
    if doubt:
        outlook = _doubting(outlook, found, seed)
    doubted, mean = doubt or model.is_counted, outlook.mixes.mean(axis=0)
    if method == POSTERIOR_MEAN or not is_steady:
        method, points = POSTERIOR_MEAN, Points(mean, mean, gives_means=False)
    else:
        fitted = maximum_likelihood(table, counts)
        mix = fitted if method == MAXIMUM_LIKELIHOOD else find_estimator(method)(table, counts)
        # A doubted arm's own results count for more than any mix can express.
        points = Points(mix, fitted, gives_means=not (doubted and method == MAXIMUM_LIKELIHOOD))
    estimate = summarise(found, outlook, eligible, points, check, doubted)
    return replace(estimate, method=method)


def _on_table(outlook: Outlook, table: Model) -> Outlook:
    """With the mixes over the table's states, which for a stock are each whole number."""
    if table.line is None or isinstance(table.line, OfferLine):
        return outlook
    states = np.append(0, table.line.thresholds)
    reached = outlook.mixes[:, ::-1].cumsum(axis=1)[:, ::-1]
    reached = np.array([np.interp(states, outlook.states, each) for each in reached])
    return outlook._replace(states=states, mixes=-np.diff(reached, append=0.0))


def _doubting(outlook: Outlook, found: Tally, seed: int) -> Outlook:
    """Draws in which each arm's own results win in the end."""
    table, draws = found.table, len(outlook.means)
    if isinstance(table.line, OfferLine):
        return outlook._replace(means=_offers_apart(outlook, found, table.line, seed))
    mixes, means = draw_posterior(table, found.counts, draws, Rng.seeded(seed), doubt=True)
    return outlook._replace(means=means[:, found.places], mixes=mixes)


def _offers_apart(outlook: Outlook, found: Tally, line: OfferLine, seed: int) -> Floats:
    """A tried offer stands on its own results, and an untried one lies between its neighbours.

    Beyond the last that was tried, the belief says how the chance goes on from there.
    """
    rng, counts = np.random.default_rng(seed), found.counts.reshape(-1, 2)[found.places]
    reached = np.clip(outlook.mixes[:, :0:-1].cumsum(axis=1)[:, ::-1], 0, 1)
    believed = np.maximum(reached if line.success else 1 - reached, 1e-300)
    [tried] = np.nonzero(counts.any(axis=1))
    if not len(tried):
        return outlook.means
    wins, losses = counts[tried, line.success], counts[tried, 1 - line.success]
    usual = np.clip(believed[:, tried].mean(axis=0), 1e-9, 1 - 1e-9)  # worth one result
    own = rng.beta(wins + usual, losses + 1 - usual, (len(believed), len(tried)))
    arms = np.arange(len(counts))
    below = np.maximum(np.searchsorted(tried, arms, side="right") - 1, 0)
    above = np.minimum(np.searchsorted(tried, arms), len(tried) - 1)
    between = own[:, below] + rng.random((len(own), 1)) * (own[:, above] - own[:, below])
    onward = np.minimum(own[:, below] * believed / believed[:, tried[below]], 1)
    return np.asarray(np.where(below == above, onward, between) * line.margins[found.places])
