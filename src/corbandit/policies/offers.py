"""`auto`'s rule for prices and bids: the offer that earns most under a cautious draw."""

import numpy as np
from scipy.special import expit

from corbandit.arrays import Floats
from corbandit.beliefs.offers.belief import OfferBelief
from corbandit.beliefs.offers.hints import heeding_baselines
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations

# Shares of the belief's spread. Full draws explore more than a short history repays.
_SPREAD, _SPREAD_NEAR_BASELINE = 0.6, 0.25
_LEAVING = 300  # decisions, after which a group with a baseline is halfway to the usual spread
_MOST_NUMBERS = 200_000  # in one go


def best_offers(
    belief: OfferBelief, requests: Requests, draws: int, rng: np.random.Generator
) -> Allocations:
    """Thompson sampling, which never offers at a loss where a safer offer is to be had."""
    if len(requests) == 1:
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


def _best_of_one_list(
    belief: OfferBelief, requests: Requests, draws: int, rng: np.random.Generator
) -> Floats:
    lists, groups, baselines = belief.lists, requests.situations.groups, requests.baselines
    offered, which = requests.menus[requests.menu_of[0]].offered, int(lists.of(groups[:1])[0])
    assert offered is not None
    terms = {name: column[:, None] for name, column in requests.terms.items()}
    margins = belief.line.margins_at(offered, terms)
    is_safe = margins >= np.minimum(margins.max(axis=1, keepdims=True), 0)
    curves = belief.curves(requests.situations)
    spreads = np.full((len(requests), draws), _SPREAD)
    if (is_hinted := baselines == baselines).any():
        own = belief.rows_of(groups)
        at_knots = belief.line.margins_at(lists.knot_offers(which), terms)
        curves = heeding_baselines(curves, lists, which, baselines, at_knots, own / _LEAVING)
        spreads -= (is_hinted * (_SPREAD - _SPREAD_NEAR_BASELINE) / (1 + own / _LEAVING))[:, None]
        is_start = is_safe & (offered == baselines[:, None]) & (own == 0)[:, None]
        is_safe = np.where(is_start.any(axis=1, keepdims=True), is_start, is_safe)
    chances = expit(curves.draw(spreads, rng) @ lists.knot_shares(which, offered))
    return offered[np.where(is_safe[:, None], chances * margins[:, None], -np.inf).argmax(axis=2)]
