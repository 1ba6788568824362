"""Posterior draws, summed up as an `Estimate`."""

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
from corbandit.analysis.estimation.estimators import POSTERIOR_MEAN, pulls_of
from corbandit.analysis.estimation.intervals import share_intervals
from corbandit.analysis.estimation.standings import Standings, standings
from corbandit.analysis.estimation.tallies import Tally
from corbandit.arrays import Flags, Floats
from corbandit.beliefs.belief import Outlook
from corbandit.model.lines.offers import OfferLine
from corbandit.model.model import Model
from corbandit.model.names import as_name
from corbandit.model.pulls import Pulls

_BEYOND_TRIED = 2.0  # times the belief's own upper end, for an offer easier than any tried


class Points(NamedTuple):
    """The point estimates of the mix."""

    mix: Floats  # the method's
    fitted: Floats  # the best fit, which intervals are stretched to hold
    gives_means: bool  # whether the arms' means follow `mix`, and not the draws


def summarise(
    tally: Tally,
    outlook: Outlook,
    eligible: Flags,
    points: Points,
    check: ModelCheck,
    doubted: bool,
) -> Estimate:
    """The outlook's mixes are over the table's states."""
    table, places = tally.table, tally.places
    played = pulls_of(table, tally.counts) > 0
    ambiguity = ambiguity_of(table, played)
    states, groups = _states(table, ambiguity, outlook.mixes, points)
    found, settled = standings(outlook.arms, outlook.means, eligible), ambiguity.settled[places]
    mean, low, high = found.mean, found.low, found.high
    if points.gives_means:
        mean = np.where(settled, table.payoff.expected(points.mix)[places], mean)
    if not doubted:
        low, high = _reaching(low, high, table.payoff.expected(points.fitted)[places])
    if not settled.all():
        ranges = ambiguity.arm_ranges(places[~settled], outlook.mixes, points.fitted)
        least, most = table.lowest_reward + table.reward_span * np.array(ranges)
        # That everyone might take an easier offer can't be ruled out, and is no use to anyone.
        is_easiest = _easier_than_any_tried(table, played)[places[~settled]]
        most = np.where(is_easiest, np.minimum(most, _BEYOND_TRIED * high[~settled]), most)
        low[~settled] = np.minimum(low[~settled], least)
        high[~settled] = np.maximum(high[~settled], most)
    rows = _arms(table, found._replace(mean=mean, low=low, high=high), settled, tally.pulls)
    names = list(rows)
    arms = {names[arm]: rows[names[arm]] for arm in places.argsort() if eligible[arm]}
    observations = _plain(tally.pulls.counts.sum())
    return Estimate(POSTERIOR_MEAN, observations, arms, states, groups, check, doubted)


def summarise_open(
    model: Model, outlook: Outlook, eligible: Flags, pulls: Pulls, check: ModelCheck
) -> Estimate:
    """For a model with no table. A state stands for the values from its own up to the next."""
    found = standings(outlook.arms, outlook.means, eligible)
    rows = _arms(model, found, np.ones(len(eligible), np.bool_), pulls).items()
    arms = dict(row for row, is_shown in zip(rows, eligible, strict=True) if is_shown)
    shares = np.column_stack([outlook.mixes.mean(axis=0), *share_intervals(outlook.mixes)])
    names = map(as_name, outlook.states.tolist())
    states = {name: StateEstimate(*of) for name, of in zip(names, shares.tolist(), strict=True)}
    states = states if len(states) > 1 else {}
    return Estimate(POSTERIOR_MEAN, _plain(pulls.counts.sum()), arms, states, (), check, False)


def summarise_group(model: Model, arms: Floats, means: Floats, pulls: float) -> GroupEstimate:
    """One group's row, from draws of its arms' means."""
    found = standings(arms, means)
    columns = found.mean, found.low, found.high, found.probability_best
    mean, low, high, chance = (float(column[found.best]) for column in columns)
    return GroupEstimate(_plain(pulls), model.arm_name(arms[found.best]), mean, low, high, chance)


def _arms(model: Model, found: Standings, settled: Flags, pulls: Pulls) -> dict[str, ArmEstimate]:
    known = pulls[np.isin(pulls.arms, found.arms)]
    counts = np.bincount(np.searchsorted(found.arms, known.arms), known.counts, len(found.arms))
    figures = found.mean, found.low, found.high, found.probability_best, found.expected_loss
    rows = zip(*(c.tolist() for c in (found.arms, counts, *figures, settled)), strict=True)
    return {model.arm_name(arm): ArmEstimate(_plain(count), *rest) for arm, count, *rest in rows}


def _easier_than_any_tried(table: Model, played: Flags) -> Flags:
    line = table.line
    if not (isinstance(line, OfferLine) and played.any()):
        return np.zeros(len(played), np.bool_)
    hardness = line.values if line.success else -line.values
    return np.asarray(hardness < hardness[played].min())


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


def _reaching(low: Floats, high: Floats, point: Floats) -> tuple[Floats, Floats]:
    """Intervals stretched to a point, so that the prior never hides the best fit."""
    return np.minimum(low, point), np.maximum(high, point)


def _plain(count: float) -> float:
    """A count that prints as 12, not 12.0, unless it has decayed."""
    return int(count) if count == int(count) else float(count)
