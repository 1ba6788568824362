"""The rival priors that a belief weighs, called its levels. They are equally likely beforehand."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from corbandit.arrays import Flags, Floats, frozen
from corbandit.model.arms import CountedArm
from corbandit.model.model import Model

LEAST_SHARE = 0.01  # of a state's prior weight that a draw keeps, which keeps fits well-posed

_FEW_STATES = 5  # up to here a trusted table has one prior on the mix, the uniform one

_TRUST = (1.0, 30.0, 1000.0)
_SURVEY_SHARE = 0.75  # of the broad prior, which follows the respondents' states
# What each prior on the mix is worth, in revealed states.
_BROAD_AT_MOST = 30.0
_SPARSE = 2.0

# Only `choosing_levels` uses the rest.
_CHOOSING_TRUST = (3.0, 15.0, 1000.0)
_MOST_SPARSE_SHARE = 0.25  # of a revealed state, for each state of a sparse prior
_ONE_STATE_SHARE = 0.05  # likewise, for a mix that may sit almost wholly on one of a few states
_LEAST_ORDERED = 4  # fewer states have no shape to speak of
_BUMP_CENTRES = (0.1, 0.3, 0.5, 0.7, 0.9)  # along the states, from 0 to 1
_BUMP_SCALE = 0.1
_BUMP_WORTH = 20.0
_BUMP_FLOOR = 0.02  # the share of a bump that is spread evenly
# On ordered feedback the bootstrap reads chance differences between neighbouring arms as customers
# in between. A sparse prior would rule those out, so its draws there are too sure of themselves.
_SPARSE_STRETCH = 0.4


class Levels(NamedTuple):
    """One row for each level. The first has the least trust."""

    trust: Floats  # the most answers that a doubted table is worth per arm
    state_prior: Floats  # the mix's Dirichlet
    log_mass: Floats  # of that Dirichlet's density, before it is normalised
    stretch: Floats  # how much wider than its draws a policy should take the level to be


def doubted_arms(model: Model, doubt: bool) -> Flags:
    """The counted arms, or with `doubt` all. Only the table can say what a hidden reward is."""
    doubted = np.array([doubt or isinstance(arm, CountedArm) for arm in model.table])
    return np.asarray(doubted & ~model.flat.hides_reward)


def survey_noise(model: Model) -> Floats:
    """Arms x states: 1 / answers, or 0 where the table isn't counted."""
    noise = np.zeros(model.means.shape)
    for row, arm in zip(noise, model.table, strict=True):
        if isinstance(arm, CountedArm):
            row[:] = 1 / (arm.counts.sum(axis=1) + 1)
    return noise


def cell_prior(model: Model) -> Floats:
    """The Dirichlet of each arm's law, for whoever has no table."""
    feedback = model.feedback
    return np.asarray(np.minimum(1.0, 2 / np.diff(feedback.first_cell))[feedback.cell_arm])


def prior_levels(model: Model, doubted: Flags) -> Levels:
    """The levels that estimates rest on: few, and as neutral as they can be."""
    states = len(model.states)
    priors = [(broad_prior(model), 0.0)]
    # The broad prior all but rules out a mix that sits on a few states. A doubted arm's own pulls
    # overcome that, but a trusted arm that is best under such a mix would never be tried.
    if states > _FEW_STATES and not doubted.all():
        priors.append((np.full(states, _SPARSE / states), 0.0))
    return crossed(priors, _TRUST, doubted)


def choosing_levels(
    model: Model, doubted: Flags, trusts: Sequence[float] = _CHOOSING_TRUST
) -> Levels:
    """More levels, for a policy that has to act on its first few pulls.

    Any trusted table gets a sparse prior. One with ordered feedback also gets bumps along its
    states, since most markets have a typical customer and few who are far from that.
    """
    states = len(model.states)
    priors = [(broad_prior(model), 0.0)]
    if not doubted.all():
        is_ordered = has_ordered_feedback(model)
        stretch = _SPARSE_STRETCH if is_ordered and states > _FEW_STATES else 0.0
        priors.append((np.full(states, min(_SPARSE / states, _MOST_SPARSE_SHARE)), stretch))
        if is_ordered:
            priors += [(_bump(states, centre), 0.0) for centre in _BUMP_CENTRES]
        elif 2 < states <= _FEW_STATES:
            priors.append((np.full(states, _ONE_STATE_SHARE), 0.0))
    return crossed(priors, trusts, doubted)


def crossed(priors: list[tuple[Floats, float]], trusts: Sequence[float], doubted: Flags) -> Levels:
    """Each prior and its stretch with each trust, or with one where nothing is doubted."""
    pairs = product(priors, trusts if doubted.any() else trusts[:1])
    prior, stretch, trust = map(np.array, zip(*((*p, trust) for p, trust in pairs), strict=True))
    return Levels(frozen(trust), frozen(prior), frozen(_log_mass(prior)), frozen(stretch))


def has_ordered_feedback(model: Model) -> bool:
    """Whether each outcome is a run of neighbouring states, and some run has several."""
    first_entry, entry_state, entry_probability = model.feedback.entries
    if len(model.states) < _LEAST_ORDERED or entry_probability.min() < 1:
        return False
    sizes = np.diff(first_entry)
    starts, sizes = first_entry[:-1][sizes > 0], sizes[sizes > 0]
    spans = np.maximum.reduceat(entry_state, starts) - np.minimum.reduceat(entry_state, starts) + 1
    return bool((spans == sizes).all() and sizes.max() > 1)


def _bump(states: int, centre: float) -> Floats:
    """A logistic law along the states. The first and the last state hold its tails."""
    below = expit((np.arange(1, states) / states - centre) / _BUMP_SCALE)
    shares = np.diff(np.concatenate([[0.0], below, [1.0]]))
    return _BUMP_WORTH * ((1 - _BUMP_FLOOR) * shares + _BUMP_FLOOR / states)


def broad_prior(model: Model) -> Floats:
    """Even, or leaning towards the states of a survey's respondents."""
    states = len(model.states)
    answers = np.full(states, 1e-9)
    for arm in model.table:
        if isinstance(arm, CountedArm):
            answers += arm.counts.sum(axis=1)
    shares = _SURVEY_SHARE * answers / answers.sum() + (1 - _SURVEY_SHARE) / states
    return np.asarray(min(states, _BROAD_AT_MOST) * shares)


def _log_mass(priors: Floats) -> Floats:
    """By Laplace's method, like the evidence, so that errors cancel where the data say nothing."""
    totals = priors.sum(axis=1)
    by_state = (priors - 0.5) * np.log(priors)
    return np.asarray(by_state.sum(axis=1) - (totals - 0.5) * np.log(totals))
