"""Posterior draws, summed up as an `Estimate`."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corbandit.analysis.check.model_check import ModelCheck
from corbandit.analysis.estimation.ambiguity import Ambiguity, ambiguity_of
from corbandit.analysis.estimation.estimates import (
    ArmEstimate,
    Estimate,
    GroupEstimate,
    StateEstimate,
    StateGroup,
)
from corbandit.analysis.estimation.estimators import pulls_of
from corbandit.analysis.estimation.intervals import share_intervals
from corbandit.arrays import Floats
from corbandit.beliefs.varying import Draws
from corbandit.model.flat import TOLERANCE
from corbandit.model.model import Model


class Points(NamedTuple):
    """The point estimates of the mix."""

    mix: Floats  # the method's
    fitted: Floats  # the best fit, which intervals are stretched to hold
    gives_means: bool  # whether the arms' means follow `mix`, and not the draws


def summarise(
    model: Model,
    counts: Floats,
    posterior: Draws,
    method: str,
    check: ModelCheck,
    doubted: bool,
    points: Points,
) -> Estimate:
    pulls = pulls_of(model, counts)
    ambiguity = ambiguity_of(model, pulls > 0)
    states, groups = _states(model, ambiguity, posterior.mixes, points)
    arms = _arms(model, ambiguity, posterior, pulls, points, doubted)
    return Estimate(method, _plain(counts.sum()), arms, states, groups, check, doubted)


def summarise_group(model: Model, means: Floats, observations: float) -> GroupEstimate:
    """One group's row, from draws of its arms' means."""
    chances, losses = _standing(means / model.reward_span)
    best = int(losses.argmin())
    figures = [means[:, best].mean(), *np.quantile(means[:, best], [0.025, 0.975]), chances[best]]
    return GroupEstimate(_plain(observations), model.arms[best], *map(float, figures))


def among_first(arms: int, model: Model, found: Estimate, posterior: Draws) -> Estimate:
    """An estimate without the later arms, such as past prices that are no longer on offer."""
    if arms == len(model.arms):
        return found
    chances, losses = _standing(posterior.means[:, :arms] / model.reward_span)
    rows = zip(model.arms, chances.tolist(), (model.reward_span * losses).tolist(), strict=False)
    kept = {
        name: replace(found.arms[name], probability_best=chance, expected_loss=loss)
        for name, chance, loss in rows
    }
    return replace(found, arms=kept)


def usual_draws(model: Model) -> int:
    """Fewer on a model with many states, where each costs more."""
    return int(np.clip(100_000 // len(model.states), 200, 2_000))


def _states(
    model: Model, ambiguity: Ambiguity, mixes: Floats, points: Points
) -> tuple[dict[str, StateEstimate], tuple[StateGroup, ...]]:
    intervals = share_intervals(ambiguity.totals(mixes))
    lows, highs = _reaching(*intervals, ambiguity.totals(points.fitted))
    figures = np.column_stack([ambiguity.totals(points.mix), lows, highs]).tolist()
    states: dict[int, StateEstimate] = {}
    groups = []
    for members, found in zip(ambiguity.groups, figures, strict=True):
        if len(members) == 1:
            states[members[0]] = StateEstimate(*found)
        else:
            groups.append(StateGroup(tuple(model.states[state] for state in members), *found))
    grouped = [state for state in range(len(model.states)) if state not in states]
    if grouped:
        ranges = ambiguity.state_ranges(np.array(grouped), mixes, points.fitted)
        for state, low, high in zip(grouped, *ranges, strict=True):
            states[state] = StateEstimate(None, float(low), float(high))
    return {name: states[state] for state, name in enumerate(model.states)}, tuple(groups)


def _arms(
    model: Model,
    ambiguity: Ambiguity,
    posterior: Draws,
    pulls: Floats,
    points: Points,
    doubted: bool,
) -> dict[str, ArmEstimate]:
    lowest, span = model.lowest_reward, model.reward_span
    means = posterior.means.mean(axis=0)
    lows, highs = np.quantile(posterior.means, [0.025, 0.975], axis=0)
    lows, highs = _reaching(lows, highs, means)
    if points.gives_means:
        means = np.where(ambiguity.settled, model.payoff.expected(points.mix), means)
    if not doubted:
        lows, highs = _reaching(lows, highs, model.payoff.expected(points.fitted))
    unsettled = np.flatnonzero(~ambiguity.settled)
    if len(unsettled):
        low, high = ambiguity.arm_ranges(unsettled, posterior.mixes, points.fitted)
        lows[unsettled] = np.minimum(lows[unsettled], lowest + span * low)
        highs[unsettled] = np.maximum(highs[unsettled], lowest + span * high)
    chances, losses = _standing(posterior.means / span)
    figures = [pulls, means, lows, highs, chances, span * losses, ambiguity.settled]
    rows = zip(model.arms, *(column.tolist() for column in figures), strict=True)
    return {name: ArmEstimate(_plain(count), *rest) for name, count, *rest in rows}


def _standing(means: Floats) -> tuple[Floats, Floats]:
    """Each arm's probability of being best, with ties shared, and its expected loss."""
    losses = means.max(axis=1, keepdims=True) - means
    is_best = losses <= TOLERANCE
    shares = is_best / is_best.sum(axis=1, keepdims=True)
    return shares.mean(axis=0), np.where(is_best, 0.0, losses).mean(axis=0)


def _reaching(low: Floats, high: Floats, point: Floats) -> tuple[Floats, Floats]:
    """Intervals stretched to a point, so that the prior never hides the best fit."""
    return np.minimum(low, point), np.maximum(high, point)


def _plain(count: float) -> float:
    """A count that prints as 12, not 12.0, unless it has decayed."""
    return int(count) if count == int(count) else float(count)
