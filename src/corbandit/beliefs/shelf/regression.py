"""The regression of demand, with columns for the price.

    log rate = ... + slope * u + bend * (e^u - 1 - u),    u = log(price / the series' first price)

With no bend the curve is a power law, and with a bend equal to the slope it is exponential. The
slope is the chain's, plus that of each part of the group's name, plus the series' own.

The first price is a hint, since it is the best one where the slope is -price / (price - cost). How
far such hints hold is learnt from the whole chain. A price that the policy didn't draw may have
followed demand, so it has a slope of its own besides, which only drawn prices can tell apart.

Where sales barely followed the price, either the hints are wrong or cuts followed weak demand.
The history can't say which, so both are then left open.
"""

import math
from dataclasses import replace

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.belief import Setup
from corbandit.beliefs.demand.regression import DemandRegression
from corbandit.beliefs.regression.encoder import Encoder, EncoderPriors
from corbandit.beliefs.regression.hierarchy import STRANGER, Prior
from corbandit.beliefs.shelf.price_records import PriceRecords
from corbandit.model.features import Features
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Situations

# Columns of a context. No feature's name begins with a blank.
PRICE, IS_DRAWN = " price", " is drawn"

_USUAL, _VARIETY = 1.6, 0.8  # among goods: the median of (steepness - 1), and its log's deviation
_MISPRICING = 0.2  # the deviation of the log of a first price from the best one
_STEEPEST = 8.0  # that a margin is taken to imply
_LEAST_DOUBT = 0.25  # of a slope, whatever the hint
_PARTS = EncoderPriors(part=Prior(0.1))
_FEATURES = EncoderPriors(category=Prior(0.05), number=Prior(0.1))
_FLUKE, _FLUKE_WORTH = 0.7, 3.0  # the variance of one period's own slope, and that guess's worth
_SUGGESTED, _DEPARTURE, _HINTED, _BEND, _BENT_DEPARTURE, _FOLLOWING, _UNDRAWN, _INFLATION = range(8)
_COLUMNS = (  # each one's prior and mean
    (Prior(0.1, worth=math.inf), -1.0),  # the slope that the hint suggests
    (Prior(0.2, 0.6, worth=3.0), 0.0),  # a departure from it, as in a power law
    (Prior(0.1, worth=math.inf), 0.0),  # the rest of the way to the hint itself
    (Prior(0.15, 0.06, worth=3.0), -0.5),  # the bend
    (Prior(0.1, 0.6, worth=3.0), 0.0),  # a departure in slope and bend alike, as in an exponential
    (Prior(0.005, 0.005, worth=math.inf), 0.0),  # the slope that following demand adds
    (Prior(1e-4, worth=math.inf), 0.0),  # and the level
    (Prior(0.3, worth=math.inf), 0.5),  # how far customers go along with a rise in all prices
)
_WHEN_FLAT = {_SUGGESTED: 0.35, _FOLLOWING: 0.5, _UNDRAWN: 0.05}  # their shared variances


def at_prices(situations: Situations, prices: Floats, drawn: Flags | bool = True) -> Situations:
    """The situations, as a belief about shelf prices takes them. NaN is the latest price."""
    columns = {PRICE: prices, IS_DRAWN: np.full(len(prices), drawn, np.float64)}
    return replace(situations, context={**situations.context, **columns})


def _steepness(margins: Floats) -> tuple[Floats, Floats, Floats]:
    """What these margins imply; and given what is usual, the mean and deviation to expect.

    A cost of nothing is more often left out than true, so it gives no hint.
    """
    has_hint = margins < 1
    implied = np.where(has_hint, 1 / np.clip(margins, 1 / _STEEPEST, 0.9), 1 + _USUAL)
    trust = has_hint / (1 + (implied * _MISPRICING / _VARIETY) ** 2)
    excess = _USUAL * ((implied - 1) / _USUAL) ** trust
    return implied, 1 + excess, np.hypot(excess * _VARIETY * np.sqrt(1 - trust), _LEAST_DOUBT)


class PricedRegression(DemandRegression):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        assert setup.model.line is not None
        self._items, self._cost = setup.items, setup.model.line.all_terms["cost"]
        weights, self.prices = self.weights, PriceRecords()
        self.columns = [weights.add_column(weights.add_family(p), mean) for p, mean in _COLUMNS]
        self._parts = Encoder(Features(), _PARTS, weights, self.calendar)
        self._features = Encoder(setup.features, _FEATURES, weights, self.calendar)
        self._fluke = weights.add_column(weights.add_family(Prior(1e-8, _FLUKE, math.inf)))
        self._fluke_evidence = np.array([_FLUKE, 1.0]) * _FLUKE_WORTH
        self._priced_apart = {
            group for group, item in setup.items.items() if item.like and item.baseline
        }
        self.is_flat = False

    def learn(self, day: float, pulls: Pulls) -> None:
        at = pulls.situations
        costs = self._items.column("cost", at.groups, self._cost)
        own = pulls.terms.get("cost", costs)
        series = self.weights.enrol(at.groups)
        is_believed = self.prices.note(series, day, pulls, np.where(np.isnan(own), costs, own))
        self._parts.note(at)
        self._features.note(at)
        priced = at_prices(at, pulls.arms, pulls.chosen)
        super().learn(day, replace(pulls, situations=priced, counts=pulls.counts * is_believed))
        self._renew_flukes(np.unique(series))
        self._review_flatness(series, at)

    def forms(self, series: Ints, situations: Situations, *, is_result: bool = False) -> Floats:
        forms = super().forms(series, situations, is_result=is_result)
        past, own = self.prices, self.priced_like(series, situations)
        prices = situations.context.get(PRICE, past.latest[own])
        assert isinstance(prices, np.ndarray)
        prices = np.where(np.isnan(prices), past.latest[own], prices)
        moves, usual = past.moves(own, prices), past.moves(own, past.usual[own])
        slope, bend = self.price_forms(series, situations)
        is_undrawn = 1 - np.asarray(situations.context.get(IS_DRAWN, 1.0))
        followed = np.where(is_undrawn, moves, past.undrawn_moves(own))
        forms[:, self.columns[_INFLATION]] = (
            past.inflation(own) * slope[:, self.columns[_SUGGESTED]]
        )
        forms[:, self.columns[_FOLLOWING]] = followed * slope[:, self.columns[_SUGGESTED]]
        forms[:, self.columns[_UNDRAWN]] = is_undrawn
        forms -= usual[:, None] * self._features.forms(situations)
        forms[:, self._fluke] = moves - usual
        return np.asarray(forms + moves[:, None] * slope + bending(moves)[:, None] * bend)

    def priced_like(self, series: Ints, situations: Situations) -> Ints:
        """A new item borrows the prices of the one that it is like, unless it has a baseline."""
        if not (apart := self._priced_apart - self.weights.series.keys()):
            return series
        return np.where([group in apart for group in situations.groups.tolist()], STRANGER, series)

    def price_forms(self, series: Ints, situations: Situations) -> tuple[Floats, Floats]:
        """The forms of each row's slope at its first price, and of its bend."""
        implied, expected, doubt = _steepness(self.prices.margin[series])
        slope = self._parts.forms(situations) + self._features.forms(situations)
        bend = np.zeros(slope.shape)
        columns = self.columns
        slope[:, columns[_SUGGESTED]] = bend[:, columns[_BEND]] = expected
        slope[:, columns[_HINTED]], slope[:, columns[_DEPARTURE]] = implied - expected, doubt
        slope[:, columns[_BENT_DEPARTURE]] = bend[:, columns[_BENT_DEPARTURE]] = doubt
        return slope, bend

    def _review_flatness(self, series: Ints, situations: Situations) -> None:
        """Taken at their word, slopes above -1 would call for rises without end."""
        weights, (slopes, _) = self.weights, self.price_forms(series, situations)
        slopes[:, self.columns[_FOLLOWING]] = slopes[:, self.columns[_SUGGESTED]]
        seen = weights.read(series, slopes)
        is_flat = bool((seen.mean - np.sqrt(seen.variance)).mean() > -1)
        if is_flat != self.is_flat:
            self.is_flat = is_flat
            for place, variance in _WHEN_FLAT.items():
                usual, _ = _COLUMNS[place]
                prior = usual._replace(shared=variance) if is_flat else usual
                weights.priors[weights.families[self.columns[place]]] = prior
            weights.refit()

    def _renew_flukes(self, series: Ints) -> None:
        """No two promotions sell alike, so each period has a slope of its own."""
        weights, (squares, settled) = self.weights, self._fluke_evidence
        for place in np.flatnonzero(weights.own_columns == self._fluke).tolist():
            mean, variance = weights.own_law(series, place)
            self._fluke_evidence += (
                mean @ mean,
                np.maximum(1 - variance * settled / squares, 0).sum(),
            )
            squares, settled = self._fluke_evidence
            weights.fade(place, 0.0, np.full(weights.size, squares / settled))


def bending(moves: Floats) -> Floats:
    return np.asarray(np.expm1(moves) - moves)
