"""A block's plan: where its pulls go, and what each one bets.

The guarantee asks only that the factors suit the allocation and stay positive. The rest is speed.
"""

import math
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.model.flat import TOLERANCE
from corbandit.model.model import Model
from corbandit.numerics.compiling import kernel, numeric_kernel
from corbandit.policies.certified.gaps import (
    GapFit,
    estimate_gap,
    largest_bias,
    refit,
    standard_error,
    weigh,
)
from corbandit.policies.certified.stakes import cautious_gap, hopeful_gap, kelly_stake
from corbandit.policies.certified.wealth import HEADER, Wealth, is_open, log_wealth_against

_MOST_FACTORS = 1_000_000  # in a plan; past it, the rivals take turns
_EXPLORATION = 0.01  # the share of pulls spread over all arms, so that a wrong fit is found out
_LOYALTY = 0.25  # a leader stays until it trails by this much of epsilon
_PASSES = 3  # steps towards the best allocation, from the last block's
_LAST_STRETCH = 0.5  # added to the log-wealth still to win, since a rival that is close can recover


class BettingPlan(NamedTuple):
    epsilon: float  # on rewards scaled to [0, 1]
    least_share: float
    allocation: Floats
    leader: Ints  # one number
    bets: Ints  # one number
    rivals: Ints  # the first `bets` are bet against
    factors: Floats  # for each cell in turn, as in a ticket
    errors: Floats  # the standard error of each rival's gap
    usefulness: Floats  # scratch, by arm
    variances: Floats  # scratch, by arm
    chances: Floats  # scratch, by cell
    estimate: Floats  # scratch, by cell


def most_bets(model: Model) -> int:
    return min(len(model.arms), max(_MOST_FACTORS // model.n_cells, 2))


def start_plan(model: Model, epsilon: float, floor: float) -> BettingPlan:
    """The plan before any data: all arms alike, and no bets."""
    arms, cells = len(model.arms), model.n_cells
    return BettingPlan(
        epsilon=epsilon,
        least_share=max(floor, _EXPLORATION / arms),
        allocation=np.full(arms, 1 / arms),
        leader=np.zeros(1, dtype=np.int64),
        bets=np.zeros(1, dtype=np.int64),
        rivals=np.zeros(arms, dtype=np.int64),
        factors=np.zeros(cells * most_bets(model) * (2 if epsilon > 0 else 1)),
        errors=np.zeros(arms),
        usefulness=np.zeros(arms),
        variances=np.zeros(arms),
        chances=np.zeros(cells),
        estimate=np.zeros(cells),
    )


@kernel
def write_bets(plan: BettingPlan, first_cell: int, last_cell: int, ticket: Floats) -> None:
    """Write the ticket for the arm that owns these cells, laid out as `wealth` describes."""
    bets = plan.bets[0]
    ticket[0], ticket[1] = plan.leader[0], bets
    for bet in range(bets):
        ticket[HEADER + bet] = plan.rivals[bet]
    width = bets * (2 if plan.epsilon > 0 else 1)
    factors, room = plan.factors[first_cell * width : last_cell * width], ticket[HEADER + bets :]
    for index in range(len(factors)):
        room[index] = factors[index]


@numeric_kernel
def replan(plan: BettingPlan, gaps: GapFit, wealth: Wealth) -> None:
    refit(gaps)
    leader = plan.leader[0] = _next_leader(plan, gaps, wealth)
    runner_up = _runner_up(gaps, wealth, leader)
    _list_rivals(plan, gaps, wealth, runner_up)
    for _ in range(_PASSES):
        _improve_allocation(plan, gaps, wealth)
    weigh(gaps, plan.allocation)
    for cell in range(len(plan.chances)):
        plan.chances[cell] = plan.allocation[gaps.flat.cell_arm[cell]] * gaps.laws[cell]
    for bet in range(plan.bets[0]):
        _place_bet(plan, gaps, bet, runner_up if plan.rivals[bet] == leader else leader)


@kernel
def exploit(plan: BettingPlan, arm: int, floor: float) -> None:
    """The last plan: play the answer, and bet no more."""
    plan.leader[0], plan.bets[0] = arm, 0
    for other in range(len(plan.allocation)):
        plan.allocation[other] = floor
    plan.allocation[arm] = 1 - floor * (len(plan.allocation) - 1)


@kernel
def _next_leader(plan: BettingPlan, gaps: GapFit, wealth: Wealth) -> int:
    """The arm that looks best. Lenient wealth belongs to one leader, so tied arms don't take turns.

    Even a dropped arm may lead. Otherwise a run that had lost the best arm would spend any number
    of pulls on telling the next two apart.
    """
    means, leader, best = gaps.means, int(plan.leader[0]), 0
    for arm in range(len(means)):
        best = arm if means[arm] > means[best] else best
    trails = means[best] - means[leader] > _LOYALTY * plan.epsilon
    return best if trails or not wealth.survivors[leader] else leader


@kernel
def _runner_up(gaps: GapFit, wealth: Wealth, leader: int) -> int:
    best = -1
    for arm in range(len(gaps.means)):
        is_eligible = wealth.survivors[arm] and arm != leader
        if is_eligible and (best < 0 or gaps.means[arm] > gaps.means[best]):
            best = arm
    return best


@numeric_kernel
def _list_rivals(plan: BettingPlan, gaps: GapFit, wealth: Wealth, runner_up: int) -> None:
    """List the open rivals and then the leader, which may turn out not to be best either."""
    leader, count = plan.leader[0], 0
    for arm in range(len(plan.rivals)):
        if is_open(wealth, leader, arm):
            plan.rivals[count], plan.errors[arm] = arm, standard_error(gaps, leader, arm)
            count += 1
    room = len(plan.factors) // (len(plan.estimate) * (2 if plan.epsilon > 0 else 1))
    while count >= room:
        count -= 1
        plan.rivals[_least_clear(plan, gaps, count + 1)] = plan.rivals[count]
    plan.rivals[count], plan.errors[leader] = leader, standard_error(gaps, runner_up, leader)
    plan.bets[0] = count + 1


@kernel
def _least_clear(plan: BettingPlan, gaps: GapFit, count: int) -> int:
    """The listed rival to leave for later, when a plan has no room for all."""
    found, least = 0, np.inf
    for bet in range(count):
        rival = plan.rivals[bet]
        gap = gaps.means[plan.leader[0]] - gaps.means[rival] + plan.epsilon
        clearness = gap / (plan.errors[rival] + TOLERANCE)
        if clearness < least:
            found, least = bet, clearness
    return found


@numeric_kernel
def _improve_allocation(plan: BettingPlan, gaps: GapFit, wealth: Wealth) -> None:
    """One multiplicative step towards the least sum of squares of the rivals' remaining times.

    A rival's time is about: the log-wealth still to win x its estimate's variance / gap^2.
    """
    leader = plan.leader[0]
    weigh(gaps, plan.allocation)
    for arm in range(len(plan.usefulness)):
        plan.usefulness[arm] = 0.0
    for bet in range(plan.bets[0] - 1):
        rival = plan.rivals[bet]
        gap = gaps.means[leader] - gaps.means[rival]
        estimate_gap(gaps, plan.allocation, leader, rival, plan.estimate)
        variance = _measure_variances(plan, gaps, gap)
        to_win = _LAST_STRETCH - min(log_wealth_against(wealth, leader, rival), 0.0)
        hope = hopeful_gap(gap + plan.epsilon, plan.errors[rival]) + TOLERANCE
        time_per_variance = to_win / hope**2
        weight = time_per_variance**2 * variance
        for arm in range(len(plan.usefulness)):
            plan.usefulness[arm] += weight * plan.variances[arm]
    _follow_usefulness(plan)


@kernel
def _measure_variances(plan: BettingPlan, gaps: GapFit, gap: float) -> float:
    """Note the estimate's variance given each arm, and return its variance in all."""
    first_cell, total = gaps.flat.first_cell, 0.0
    for arm in range(len(plan.variances)):
        variance = 0.0
        for cell in range(np.uint64(first_cell[arm]), np.uint64(first_cell[arm + 1])):
            variance += gaps.laws[cell] * (plan.estimate[cell] - gap) ** 2
        plan.variances[arm] = variance
        total += plan.allocation[arm] * variance
    return total


@kernel
def _follow_usefulness(plan: BettingPlan) -> None:
    """Move pulls to useful arms, keeping the least share. The root damps the step."""
    arms, shares = len(plan.allocation), plan.usefulness
    total = surplus = 0.0
    for arm in range(arms):
        shares[arm] = plan.allocation[arm] * math.sqrt(shares[arm])
        total += shares[arm]
    for arm in range(arms):
        shares[arm] = max(shares[arm] / total - plan.least_share, 0.0)
        surplus += shares[arm]
    if 0 < total < np.inf and surplus > 0:
        free = max(1 - arms * plan.least_share, 0.0)
        for arm in range(arms):
            plan.allocation[arm] = plan.least_share + free * shares[arm] / surplus


@numeric_kernel
def _place_bet(plan: BettingPlan, gaps: GapFit, bet: int, opponent: int) -> None:
    """Bet that the opponent beats this rival and, leniently, that it trails by under epsilon."""
    rival, bets, kinds = plan.rivals[bet], plan.bets[0], 2 if plan.epsilon > 0 else 1
    gap = gaps.means[opponent] - gaps.means[rival]
    estimate_gap(gaps, plan.allocation, opponent, rival, plan.estimate)
    bias = largest_bias(gaps, plan.allocation, opponent, rival, plan.estimate)
    for kind in range(kinds):
        slack = kind * plan.epsilon
        target = cautious_gap(gap + slack, plan.errors[rival])
        stake = kelly_stake(plan.estimate, plan.chances, slack - bias, target)
        for cell in range(len(plan.estimate)):
            gain = stake * (plan.estimate[cell] + slack - bias) if stake > 0 else 0.0
            plan.factors[(cell * kinds + kind) * bets + bet] = 1 + gain
