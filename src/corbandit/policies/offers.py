"""`auto`'s rule for prices and bids: the offer that earns most under a cautious draw."""

import numpy as np
from scipy.special import expit

from corbandit.arrays import Floats
from corbandit.beliefs.offers.belief import OfferBelief
from corbandit.beliefs.offers.curves import OfferCurves
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations

# Full draws explore more than a short history repays, so most take a share of the spread. The rest
# are bold, lest an unlucky start lock in a wrong price.
_TIMID, _BOLD, _LEAST_BOLD = 0.4, 1.0, 0.1
_EARLY = 10  # results, after which half of the draws are timid
_NEAR_BASELINE = 300  # results, after which a group with a baseline is half as bold as others
_HINT_DOUBT = 0.17  # of the slope that would make the baseline best, as a share of it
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
    bold: Floats | float = _LEAST_BOLD + (1 - _LEAST_BOLD) / (1 + belief.decisions / _EARLY)
    timid: Floats | float = _TIMID
    if (is_hinted := baselines == baselines).any():
        own = belief.results_of(groups)
        curves = _heeding(curves, belief, which, requests)
        patience = np.maximum(own / (own + _NEAR_BASELINE), 0.5 / (1 + belief.decisions / 60))
        bold = np.where(is_hinted, bold * patience, bold)[:, None]
        timid = np.where(is_hinted, _TIMID / 2, _TIMID)[:, None]
        is_start = is_safe & (offered == baselines[:, None]) & (own == 0)[:, None]
        is_safe = np.where(is_start.any(axis=1, keepdims=True), is_start, is_safe)
    spreads = np.where(rng.random((len(requests), draws)) < bold, _BOLD, timid)
    chances = expit(curves.draw(spreads, rng) @ lists.knot_shares(which, offered))
    return offered[np.where(is_safe[:, None], chances * margins[:, None], -np.inf).argmax(axis=2)]


def _heeding(
    curves: OfferCurves, belief: OfferBelief, which: int, requests: Requests
) -> OfferCurves:
    """The curves, given the hint that the knots beside each row's baseline pay about the same.

    It counts as one more result, and as less if the results contradict it. It is never stored, so
    it always uses the request's own terms.
    """
    lists, rows = belief.lists, np.arange(len(requests))
    terms = {name: column[:, None] for name, column in requests.terms.items()}
    margins = belief.line.margins_at(lists.knot_offers(which), terms)
    places = lists.places(which, np.nan_to_num(requests.baselines))
    middle = np.clip(places.round(), 0, lists.knots - 1).astype(np.int64)
    easier, harder = np.maximum(middle - 1, 0), np.minimum(middle + 1, lists.knots - 1)
    easier = np.where(margins[rows, easier] > 0, easier, middle)
    applies = ~np.isnan(requests.baselines) & (margins[rows, easier] > 0) & (easier < harder)
    ratios = np.where(applies, margins[rows, easier], 1) / np.where(
        applies, margins[rows, harder], 2
    )
    # The fall in the log-odds that would cut the chance of success by that ratio.
    odds = curves.mean[rows, middle]
    fall = -np.log(ratios)
    for _ in range(4):
        easy = expit(odds + fall * (middle - easier) / np.maximum(harder - easier, 1))
        fall = np.log((1 - ratios * easy) / ratios / np.maximum(1 - easy, 0.01))
    gain = curves.cov[rows, easier] - curves.cov[rows, harder]
    miss = fall - (curves.mean[rows, easier] - curves.mean[rows, harder])
    doubt = gain[rows, easier] - gain[rows, harder] + (_HINT_DOUBT * fall) ** 2
    scaled = gain * (applies / np.maximum(doubt, miss**2 / 4 + 1e-12))[:, None]
    return curves._replace(
        mean=curves.mean + scaled * miss[:, None],
        cov=curves.cov - scaled[:, :, None] * gain[:, None],
    )
