"""`auto`'s rule on a table: play the arms that lose least for what they show.

It is the information-directed rule of `latent-ids`, which `information.py` explains, in arrays.
"""

from weakref import WeakKeyDictionary

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.segments.mix_belief import MixBelief, QuickDraws
from corbandit.beliefs.table.priors import has_ordered_feedback
from corbandit.model.flat import TOLERANCE
from corbandit.model.model import Model
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations
from corbandit.policies.information import CHANCE_REMOVED, SHARPNESS
from corbandit.policies.latent_ids import HALFWAY, LEAST_URGENCY, THOMPSON_SHARE

_EXPLORATION, _HIDDEN_EXPLORATION = 5.0, 2.0
_STRAY_SHARE = 0.1  # of the pulls, that follow Thompson sampling once a table is given up

_plans: WeakKeyDictionary[QuickDraws, dict[bytes, Floats]] = WeakKeyDictionary()


def directed_allocations(
    belief: MixBelief, requests: Requests, draws: int, rng: np.random.Generator
) -> Allocations:
    """Each arm's exact share, however few draws are asked for."""
    model, situations = belief.setup.model, requests.situations
    shares = np.zeros((len(requests), len(model.arms)))
    for rows in _alike(belief, requests):
        offered = requests.menus[requests.menu_of[rows[0]]].offered
        assert offered is not None
        drawn = belief.quick_draws(
            situations if len(requests) == 1 else situations[rows[0] : rows[0] + 1]
        )
        plans, key = _plans.setdefault(drawn, {}), offered.tobytes()
        if key not in plans:
            plans[key] = _plan(model, drawn, offered.astype(np.int64))
        shares[rows] = plans[key]
    return Allocations(np.zeros(shares.shape) + np.arange(len(model.arms)), shares)


def _alike(belief: MixBelief, requests: Requests) -> list[list[int]]:
    """The rows that can share a plan."""
    if len(requests) == 1:
        return [[0]]
    alike: dict[object, list[int]] = {}
    for row, key in enumerate(
        zip(requests.menu_of.tolist(), belief.keys_of(requests.situations), strict=True)
    ):
        alike.setdefault(key, []).append(row)
    return list(alike.values())


def _plan(model: Model, drawn: QuickDraws, offered: Ints) -> Floats:
    means, shares = drawn.means[:, offered], np.zeros(len(model.arms))
    best = (means >= means.max(axis=1, keepdims=True) - TOLERANCE).argmax(axis=1)
    shares[offered] = votes = np.bincount(best, minlength=len(offered)) / len(best)
    if votes.max() == 1:
        return shares
    # Whatever is learnt early pays for longest.
    earliness = 1 / (1 + drawn.pulls / HALFWAY)
    exploration = _HIDDEN_EXPLORATION if model.hides_rewards else _EXPLORATION
    shortfalls = means.max(axis=1).mean() - means.mean(axis=0)
    information = _information(drawn.laws, best, model.feedback.first_cell)[offered]
    directed = _blend(shortfalls, information, LEAST_URGENCY + exploration * earliness)
    # Only an arm's own pulls can refute a table, and a batch of choices should try several prices.
    spreads = model.is_counted or (has_ordered_feedback(model) and not model.hides_rewards)
    thompson = spreads * THOMPSON_SHARE * earliness + _STRAY_SHARE * drawn.strays
    shares[offered] = directed + thompson * (votes - directed)
    return shares


def _information(laws: Floats, best: Ints, first_cell: Ints) -> Floats:
    """The chi-squared information between each arm's outcome and which arm is best."""
    sizes = np.bincount(best)
    [camps] = np.nonzero(sizes)
    total = laws.sum(axis=0)
    explained = (1 / sizes[camps]) @ ((camps[:, None] == best) @ laws) ** 2
    between, within = explained - total**2 / len(best), (laws**2).sum(axis=0) - explained
    by_chance = within * (len(camps) - 1) / max(len(best) - len(camps), 1)
    by_cell = (between - CHANCE_REMOVED * by_chance) / (total + TOLERANCE)
    by_arm = np.add.reduceat(by_cell, first_cell[:-1])
    return np.where(by_arm > TOLERANCE**1.5, by_arm, 0.0)


def _blend(shortfalls: Floats, information: Floats, urgency: float) -> Floats:
    """Mix each arm with the leader in its best share, and weigh those mixtures by I / D^2."""
    leader, shares = shortfalls.argmin(), np.zeros(len(shortfalls))
    cost, gain = urgency * shortfalls[leader], information[leader]
    if information.any() and cost > 0:
        extra_cost, extra_gain = shortfalls - shortfalls[leader], information - gain
        with np.errstate(divide="ignore", invalid="ignore"):
            turning_point = cost / extra_cost - 2 * gain / extra_gain
        is_mixed = (extra_gain > 0) & (turning_point > 0) & (turning_point < 1)
        own = np.where(is_mixed, turning_point, 1.0)
        worth = (gain + own * extra_gain) / (cost + own * extra_cost) ** 2
        weights = (worth / worth.max()) ** SHARPNESS
        shares = own * weights / weights.sum()
    shares[leader] += max(1 - shares.sum(), 0.0)
    return shares
