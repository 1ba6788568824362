"""The information-directed rule: from draws of any belief to each arm's share of the pulls.

An arm's shortfall D is how much less it pays than the best arm, on average over the draws. Its
information I is how much its outcomes differ between draws that have different best arms. The rule
plays the mixtures with the least D^2 / I (Russo and Van Roy, 2014). It knows nothing of where the
draws come from, and takes them one at a time, so they need not be stored.
"""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.model.flat import TOLERANCE
from corbandit.model.model import Model
from corbandit.numerics.compiling import kernel, numeric_kernel

_MOST_CAMPS = 32
_MOST_SUMS = 4_000_000  # camps x cells, so a very large model has fewer camps
_NO_CAMP = -1

# Camps of a few draws differ by chance, which makes every arm look informative. Taking off all of
# the expected excess would leave mostly noise, so this share of it is taken off.
CHANCE_REMOVED = 0.5
_NO_INFORMATION = 1e-13  # less than this is rounding error
SHARPNESS = 8  # a mixture whose ratio is 9% worse than the best is played half as often


class Poll(NamedTuple):
    """Sums over draws, and what the rule makes of them. A camp is the draws with one best arm."""

    first_cell: Ints
    votes: Floats  # how many draws each arm is best in
    camp_of: Ints  # by arm; once the camps run out, the last one takes every further arm
    camp_sizes: Floats
    camp_laws: Floats  # camps x cells: the sum of each cell's probability
    squared_laws: Floats
    shortfalls: Floats
    information: Floats
    shares: Floats


def start_poll(model: Model) -> Poll:
    arms, cells = len(model.arms), model.n_cells
    camps = min(arms, _MOST_CAMPS, max(_MOST_SUMS // cells, 2))
    return Poll(
        first_cell=model.feedback.first_cell,
        votes=np.zeros(arms),
        camp_of=np.full(arms, _NO_CAMP),
        camp_sizes=np.zeros(camps),
        camp_laws=np.zeros((camps, cells)),
        squared_laws=np.zeros(cells),
        shortfalls=np.zeros(arms),
        information=np.zeros(arms),
        shares=np.zeros(arms),
    )


@kernel
def clear_poll(poll: Poll) -> None:
    poll.votes[:] = 0.0
    poll.camp_of[:] = _NO_CAMP
    poll.camp_sizes[:] = 0.0
    poll.camp_laws[:] = 0.0
    poll.squared_laws[:] = 0.0
    poll.shortfalls[:] = 0.0


@numeric_kernel
def add_draw(poll: Poll, means: Floats, laws: Floats, available: Flags) -> None:
    """Count one draw: each arm's mean, on a scale of about 1, and each cell's probability."""
    best, highest = 0, -np.inf
    for arm in range(len(means)):
        if available[arm] and means[arm] > highest + TOLERANCE:
            best, highest = arm, means[arm]
    for arm in range(len(means)):
        poll.shortfalls[arm] += highest - means[arm]
    if poll.camp_of[best] == _NO_CAMP:
        poll.camp_of[best] = min(_camps_in_use(poll), len(poll.camp_sizes) - 1)
    camp = poll.camp_of[best]
    poll.votes[best] += 1
    poll.camp_sizes[camp] += 1
    for cell in range(len(poll.squared_laws)):
        law = max(laws[cell], 0.0)  # an extrapolated draw may leave the simplex
        poll.camp_laws[camp, cell] += law
        poll.squared_laws[cell] += law * law


@numeric_kernel
def share_out(poll: Poll, available: Flags, urgency: float) -> None:
    """Fill in `shares`, once the draws are counted.

    The leader is the arm with the least shortfall. What it loses is the price of not knowing the
    best arm, and `urgency` multiplies that price: above 1 the rule explores sooner.
    """
    leader, least = 0, np.inf
    for arm in range(len(available)):
        if available[arm] and poll.shortfalls[arm] < least - TOLERANCE:
            leader, least = arm, poll.shortfalls[arm]
    poll.shares[:] = 0.0
    poll.shares[leader] = 1.0
    if least > TOLERANCE:
        for arm in range(len(available)):
            poll.information[arm] = _information(poll, arm) if available[arm] else 0.0
            poll.shortfalls[arm] += (urgency - 1) * least
        _blend_mixtures(poll, leader)


@kernel
def _camps_in_use(poll: Poll) -> int:
    camps = 0
    for size in poll.camp_sizes:
        camps += int(size > 0)
    return camps


@kernel
def _information(poll: Poll, arm: int) -> float:
    """The chi-squared information between the arm's outcome and the camp."""
    camps, draws = _camps_in_use(poll), poll.camp_sizes.sum()
    between = within = 0.0
    for cell in range(poll.first_cell[arm], poll.first_cell[arm + 1]):
        total = explained = 0.0
        for camp in range(camps):
            total += poll.camp_laws[camp, cell]
            explained += poll.camp_laws[camp, cell] ** 2 / poll.camp_sizes[camp]
        if total > TOLERANCE:
            between += explained / total - total / draws
            within += (poll.squared_laws[cell] - explained) / total
    by_chance = within * (camps - 1) / max(draws - camps, 1.0)
    information = between - CHANCE_REMOVED * by_chance
    return information if information > _NO_INFORMATION else 0.0


@kernel
def _blend_mixtures(poll: Poll, leader: int) -> None:
    """Mix each informative arm with the leader, and weigh those mixtures by their ratios.

    The ratio is convex, so a blend of good mixtures is as good as they are on average. Unlike the
    single best mixture, it spreads a batch of choices over every arm that is worth a look.
    """
    most = 0.0
    for arm in range(len(poll.shares)):
        if poll.information[arm] > 0:
            most = max(most, _best_mixture(poll, leader, arm)[1])
    if most == 0:
        return
    poll.shares[leader] = total = 0.0
    for arm in range(len(poll.shares)):
        if poll.information[arm] > 0:
            share, worth = _best_mixture(poll, leader, arm)
            weight = (worth / most) ** SHARPNESS
            poll.shares[arm] += weight * share
            poll.shares[leader] += weight * (1 - share)
            total += weight
    for arm in range(len(poll.shares)):
        poll.shares[arm] /= total


@kernel
def _best_mixture(poll: Poll, leader: int, arm: int) -> tuple[float, float]:
    """The arm's best share against the leader, and I / D^2 there.

    An arm that can't improve on the leader stands alone.
    """
    cost, gain = poll.shortfalls[leader], poll.information[leader]
    extra_cost, extra_gain = poll.shortfalls[arm] - cost, poll.information[arm] - gain
    share = 1.0
    if extra_gain > 0 and extra_cost > 0:
        turning_point = cost / extra_cost - 2 * gain / extra_gain
        share = turning_point if 0 < turning_point < 1 else 1.0
    return share, (gain + share * extra_gain) / (cost + share * extra_cost) ** 2
