"""`auto`'s rule for prices and bids: the offer that earns most under a cautious draw."""

import zlib
from typing import Any

import numpy as np
from scipy.special import expit

from corbandit.arrays import Floats
from corbandit.beliefs.offers.belief import OfferBelief
from corbandit.beliefs.offers.hints import heeding_baselines
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations

# Shares of the belief's spread. Full draws explore more than a short history repays.
_SPREAD, _SPREAD_NEAR_BASELINE = 0.6, 0.15
_WIDENING = 100  # results for each weight, at which a context's draws are halfway to full
_LEAVING = 300  # decisions, after which a group with a baseline is halfway to the usual spread
_UNHINTED = 0.4  # the share of one group's draws that test its hint; many groups share that out
_STANDING_DRAWS, _MOST_STANDING = 256, 4096
_MOST_NUMBERS = 200_000  # in one go


def best_offers(
    belief: OfferBelief, requests: Requests, draws: int, rng: np.random.Generator
) -> Allocations:
    """Thompson sampling, which never offers at a loss where a safer offer is to be had."""
    if len(requests) == 1:
        at = requests.situations
        if not at.context and (memo := belief.memo(at)) is not None:
            return _standing(belief, requests, memo)
        return Allocations.of_draws(_best_of_one_list(belief, requests, draws, rng))
    arms, lists = np.empty((len(requests), draws)), belief.lists.of(requests.situations.groups)
    for menu, rows in requests.by_menu():
        assert menu.offered is not None
        most = max(_MOST_NUMBERS // (max(draws, 100) * len(menu.offered)), 1)
        for which in np.unique(lists[rows]):
            alike = rows[lists[rows] == which]
            for start in range(0, len(alike), most):
                some = alike[start : start + most]
                arms[some] = _best_of_one_list(belief, requests[some], draws, rng)
    return Allocations.of_draws(arms)


def _standing(belief: OfferBelief, request: Requests, memo: dict[object, Any]) -> Allocations:
    """A request that is likely to come again is answered once, until the belief next moves."""
    groups, offered = request.situations.groups, request.menus[request.menu_of[0]].offered
    assert offered is not None
    hint = [*request.baselines.tolist(), *belief.ages(groups)] if request.baselines[0] >= 0 else []
    key = *groups.tolist(), *request.terms_of(0).values(), offered.tobytes(), *hint
    if key not in memo:
        if len(memo) >= _MOST_STANDING:
            memo.clear()
        rng = np.random.default_rng(zlib.crc32(ascii((belief.stamp, key)).encode()))
        drawn = _best_of_one_list(belief, request, _STANDING_DRAWS, rng)
        arms, counts = np.unique(drawn, return_counts=True)
        memo[key] = Allocations(arms[None], counts[None] / _STANDING_DRAWS)
    found: Allocations = memo[key]
    return found


def _best_of_one_list(
    belief: OfferBelief, requests: Requests, draws: int, rng: np.random.Generator
) -> Floats:
    lists, groups, baselines = belief.lists, requests.situations.groups, requests.baselines
    offered, which = requests.menus[requests.menu_of[0]].offered, int(lists.of(groups)[0])
    assert offered is not None
    terms = {name: column[:, None] for name, column in requests.terms.items()}
    margins = belief.line.margins_at(offered, terms)
    is_safe = margins >= np.minimum(margins.max(axis=1, keepdims=True), 0)
    curves = belief.curves(requests.situations, which)
    # A group's lifts bring back an offer whose first results were unlucky. A context has none.
    depth = belief.depth if requests.situations.context else 0.0
    spread = _SPREAD + (1 - _SPREAD) * depth / (depth + _WIDENING)
    odds = curves.draw(draws, spread, rng)
    if (is_hinted := baselines >= 0).any():
        own = np.array(belief.ages(groups))
        at_knots = belief.line.margins_at(lists.knot_offers(which), terms)
        curves = heeding_baselines(curves, lists, which, baselines, at_knots, own / _LEAVING)
        caution = is_hinted * (spread - _SPREAD_NEAR_BASELINE) / (1 + own / _LEAVING)
        is_test = rng.random((*odds.shape[:2], 1)) * max(belief.group_count, 1) < _UNHINTED
        odds = np.where(is_test, odds, curves.draw(draws, spread - caution[:, None, None], rng))
        is_start = is_safe & (offered == baselines[:, None]) & (own == 0)[:, None]
        is_safe = np.where(is_start.any(axis=1, keepdims=True), is_start, is_safe)
    chances = expit(odds @ lists.knot_shares(which, offered))
    gains = np.where(is_safe[:, None], chances * margins[:, None], -np.inf)
    return np.asarray(offered[gains.argmax(axis=2)])
