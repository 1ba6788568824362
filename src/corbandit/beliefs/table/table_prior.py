"""What a `MixPosterior` assumes: rival priors on the mix, and on how wrong the table may be."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.table.priors import (
    Levels,
    broad_prior,
    cell_prior,
    choosing_levels,
    crossed,
    doubted_arms,
    prior_levels,
    survey_noise,
)
from corbandit.model.model import Model

# A table is worth so many answers an arm, apart from a share of strays. It is wrong all through,
# rough, or right.
_STRAYS_BY_TRUST = {1.0: 1.0, 30.0: 0.2, 1000.0: 0.0}
_TYPED_WRONGLY = 1e-3  # the odds of each of the first two, for a table that wasn't counted
_STRAY_SPREAD = 3.0  # the variance of a stray's law, as a multiple of that between the table's arms
_MOST_STRAY_WORTH = 20.0  # in answers


class TablePrior(NamedTuple):
    """The first four have a row for each level."""

    levels: Levels
    log_chances: Floats
    doubted: Flags  # levels x arms
    strays: Floats  # the share of the doubted arms that have nothing to do with their table
    stray_shapes: Floats  # the Dirichlet of a stray's law
    cell_prior: Floats  # what any other doubted arm's law starts from, besides the table
    survey_noise: Floats


def neutral_prior(model: Model, doubt: bool) -> TablePrior:
    """For estimates. It has no strays, since the least trust leaves an arm to its own pulls."""
    doubted, vague = doubted_arms(model, doubt), cell_prior(model)
    levels = prior_levels(model, doubted)
    none = np.zeros(len(levels.trust))
    by_level = np.tile(doubted, (len(none), 1))
    return TablePrior(levels, none, by_level, none, vague, vague, survey_noise(model))


def choosing_prior(model: Model) -> TablePrior:
    """For `auto`, which must act on its first few pulls, and get over any table that is wrong."""
    counted, every = doubted_arms(model, False), doubted_arms(model, True)
    trusts = list(_STRAYS_BY_TRUST)
    usual = choosing_levels(model, counted, trusts if counted.any() else trusts[-1:])
    wrong = crossed([(broad_prior(model), 0.0)], trusts[:-1], every)
    kinds = [usual] if (every == counted).all() else [usual, wrong]
    levels = Levels(*map(np.concatenate, zip(*kinds, strict=True)))
    is_usual = np.arange(len(levels.trust)) < len(usual.trust)
    return TablePrior(
        levels=levels,
        log_chances=np.where(is_usual, 0.0, np.log(_TYPED_WRONGLY)),
        doubted=np.where(is_usual[:, None], counted, every),
        strays=np.array([_STRAYS_BY_TRUST[trust] for trust in levels.trust.tolist()]),
        stray_shapes=_typical_shapes(model) + cell_prior(model),
        cell_prior=cell_prior(model),
        survey_noise=survey_noise(model),
    )


def _typical_shapes(model: Model) -> Floats:
    """For each arm, a Dirichlet around the mean law of the arms that have as many outcomes.

    Where the table gives them all one law, it says nothing of how they differ, so counts for 0.
    """
    sizes, broad = np.diff(model.feedback.first_cell), broad_prior(model)
    laws, shapes = model.matrix @ (broad / broad.sum()), np.zeros(model.n_cells)
    for size in np.unique(sizes).tolist():
        cells = sizes[model.feedback.cell_arm] == size
        alike = laws[cells].reshape(-1, size)
        typical = alike.mean(axis=0)
        below, spread = typical.cumsum(), _STRAY_SPREAD * alike.cumsum(axis=1).var(axis=0).sum()
        worth = below @ (1 - below) / spread - 1 if spread > 1e-9 else 0.0
        shapes[cells] = np.tile(np.clip(worth, 0.0, _MOST_STRAY_WORTH) * typical, len(alike))
    return shapes
