"""What no policy can beat: the least regret, and the fewest pulls that identify the best arm.

Both are the cheapest pulls that rule out every alternative mix q:

    minimise sum_k cost_k pulls_k  subject to  sum_k pulls_k KL(A_k p, A_k q) >= 1 for every q.

Cutting planes solve it. A linear program over the alternatives met so far gives a value that is
too low, and the hardest alternatives to any pulls give one that is too high. The low one is
returned, so it is a lower bound however early the search stops.
"""

import logging
import math

import numpy as np
from scipy.optimize import linprog

from corbandit.analysis.alternatives import Alternatives
from corbandit.arrays import Floats
from corbandit.errors import listing
from corbandit.model.flat import TOLERANCE
from corbandit.model.observability import why_hopeless
from corbandit.model.scenario import Scenario
from corbandit.model.structure import equivalent_states
from corbandit.options import OpenUnit, checked

MAX_ARMS = 100
MAX_WORK = 30_000_000  # arms x (outcomes + superpoints) x superpoints^2: the cost of a Newton step

_ACCURACY = 1e-3
_MOST_ROUNDS = 100
_LARGEST_RATE = 1e6  # a rate this far above the others settles its rival at no cost worth counting

_log = logging.getLogger("corbandit")


def regret_lower_bound(scenario: Scenario) -> float | None:
    """The constant C of Graves and Lai (1997), in the rewards' units, to within 0.1%.

    A policy that is good under every mix has liminf regret / ln T >= C. It is an asymptotic slope:
    at practical horizons a good policy can lie below C ln T. It is 0 when pulling the best arm is
    enough to rule out every rival, and None where `why_no_lower_bound` gives a reason.
    """
    if why_no_lower_bound(scenario):
        return None
    span = scenario.model.reward_span
    costs = np.where(scenario.gaps > 0, scenario.gaps / span, np.inf)  # the best arm shows nothing
    return span * _least_cost(Alternatives(scenario, best_unchanged=True), costs)


def sample_lower_bound(scenario: Scenario, delta: float) -> float | None:
    """The fewest mean pulls of any method that, under every mix, errs with chance at most delta.

    This is T* kl(delta, 1 - delta) of Garivier and Kaufmann (2016), to within 0.1%. It holds at
    every delta, for the exact best arm (epsilon = 0). None where `why_no_lower_bound` says.
    """
    delta = checked("delta", delta, OpenUnit)
    if why_no_lower_bound(scenario):
        return None
    evidence = max(1 - 2 * delta, 0) * max(math.log1p(-delta) - math.log(delta), 0)
    costs = np.ones(len(scenario.gaps))
    return evidence * _least_cost(Alternatives(scenario, best_unchanged=False), costs)


def why_no_lower_bound(scenario: Scenario) -> str | None:
    """Why neither bound applies to the scenario, as a clause to print, or None if both do."""
    model = scenario.model
    if reason := why_table_is_inexact(scenario):
        return reason
    if len(scenario.best_arms) > 1:
        return f"arms {listing(scenario.best_arms)} tie for best"
    if len(model.arms) > MAX_ARMS:
        return f"the model has {len(model.arms):,} arms and the solver's limit is {MAX_ARMS}"
    points = int(equivalent_states(model).max()) + 1
    work = len(model.arms) * (model.n_cells + points) * points**2
    if work > MAX_WORK:
        return (
            f"arms x (outcomes + superpoints) x superpoints^2 is {work:,} "
            f"and the solver's limit is {MAX_WORK:,}"
        )
    if why_hopeless(model) and (rival := _rival_that_looks_the_same(scenario)):
        return f"it is infinite: no arm tells this mix from one under which arm {rival!r} is best"
    return None


def why_table_is_inexact(scenario: Scenario) -> str | None:
    """Why a result that takes the model's table for the truth doesn't apply, if it doesn't."""
    if scenario.model.is_counted:
        return "the table is estimated from counts"
    if abs(scenario.matrix - scenario.model.matrix).max() > 1e-12 or _pays_otherwise(scenario):
        return "the true table differs from the model's"
    return None


def _pays_otherwise(scenario: Scenario) -> bool:
    """Whether the truth changes a hidden reward, which the matrix of outcomes wouldn't show."""
    truth = scenario.truth or scenario.model
    return any(
        not np.array_equal(arm.means, truth.table[truth.arm_index(arm.name)].means)
        for arm in scenario.model.table
        if arm.hides_reward
    )


def _rival_that_looks_the_same(scenario: Scenario) -> str | None:
    """The arm that most exceeds the best one under a mix that gives every arm the same outcomes."""
    model, means = scenario.model, scenario.model.flat.means
    matrix, reach = model.matrix.toarray(), {}
    for name, lead in zip(model.arms, means - means[scenario.gaps.argmin()], strict=True):
        if lead.max() > TOLERANCE:
            reach[name] = -(linprog(-lead, A_eq=matrix, b_eq=matrix @ scenario.mix).fun or 0.0)
    rival = max(reach, key=reach.__getitem__, default=None)
    return rival if rival is not None and reach[rival] >= -TOLERANCE else None


def _least_cost(alternatives: Alternatives, costs: Floats) -> float:
    """The search runs over each arm's share of the cost; a rate is divergence per unit of cost."""
    if not alternatives.rivals:
        return 0.0
    shares = best_shares = np.isfinite(costs) / np.isfinite(costs).sum()
    cuts, low, high = np.empty((0, len(costs))), 0.0, np.inf
    for _ in range(_MOST_ROUNDS):
        rates = alternatives.hardest(shares / costs) / costs
        needed = 1 / (rates @ shares)
        if needed.max() < high:
            high, best_shares = needed.max(), shares
        cuts = np.vstack([cuts, rates[needed >= low]])
        spending = _cheapest_cover(np.minimum(cuts * high, _LARGEST_RATE))
        if spending is None:
            break
        low = high * spending.sum()
        if high <= low * (1 + _ACCURACY):
            return float(low)
        # Going half way damps the zigzag of cutting planes, and keeps every share positive.
        shares = (best_shares + spending / spending.sum()) / 2
    _log.warning("The lower bound holds, but may be up to %.1f%% too low.", 100 * (1 - low / high))
    return float(low)


def _cheapest_cover(cuts: Floats) -> Floats | None:
    """The least spending on the arms that brings every cut to 1."""
    found = linprog(np.ones(cuts.shape[1]), A_ub=-cuts, b_ub=-np.ones(len(cuts)))
    return None if found.x is None else np.maximum(found.x, 0)
