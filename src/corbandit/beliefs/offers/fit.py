"""The regression for offers.

    log-odds of success = level - slope * u - curve * u^2 + steps

Here u is the offer's logarithm, from the middle of its item's list towards the end that succeeds
less often. A context moves the level and the shape. There is a step between each knot and the next,
so enough results can give the curve any shape. Nothing holds the level near a half, so it suits a
conversion of 0.1%.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Effect, LastingChange, Setup
from corbandit.beliefs.offers.cells import OfferCells
from corbandit.beliefs.offers.curves import OfferCurves
from corbandit.beliefs.offers.price_lists import PriceLists
from corbandit.beliefs.offers.reshaping import Reshaping
from corbandit.beliefs.offers.unnoticed import LIFTS, UnnoticedLifts
from corbandit.beliefs.regression.calendar import Calendar
from corbandit.beliefs.regression.change import Change
from corbandit.beliefs.regression.encoder import Encoder, EncoderPriors
from corbandit.beliefs.regression.hierarchy import Hierarchy, Prior
from corbandit.beliefs.regression.rivals import Volatility
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Categories, Situations

# Variances, in log-odds. All are starting points, and are then fitted to the results.
_LEVEL = Prior(9.0, 0.5, worth=2, drift=1)
_SLOPE = Prior(0.3, 0.06, worth=1, drift=0.1, jump=0.1)  # this and the next, over the usual fall's
_CURVE = Prior(0.02, 0.003, worth=2, drift=0.1, jump=0.1)
_STEPS = Prior(2.0, 0.01, worth=1, drift=0.2, jump=2.0)  # of a whole list's steps together
_FEATURE = Prior(0.07, 0.02, worth=0.15, drift=0.03)
_BEND = Prior(0.05, worth=0.15)
_CALENDAR = Prior(0.005, worth=0.5)
_BENDS_AT = (0.0, -0.5, 0.5, -1.0, 1.0, 2.0)
_VOLATILITY = Volatility(shocks=(0.04, 0.16, 0.22, 0.3, 0.4, 0.5, 0.65))
_REVIEW_GROWTH = 1.3  # of the rows learnt, from one fitting of the variances to the next
_WILDEST = 1e4  # a column's value; only a number's first few can be further apart
_LEAST_KEPT = 1e-8
_EFFECT_DRAWS = 400


class OfferFit:
    """It takes in whatever it is given at once. Each day is `open`, `absorb` and then `close`."""

    def __init__(self, setup: Setup, lists: PriceLists) -> None:
        self.lists, self.day = lists, -math.inf
        self.calendar = Calendar(setup.holidays)
        self._weights = weights = Hierarchy(setup.items)
        self._change = Change(
            weights, self.calendar, _LEVEL, _VOLATILITY, start=-0.5, half_life=setup.half_life
        )
        fall, knots = 1.5 * lists.span + 1, lists.knots
        self._first_shape = weights.add_column(weights.add_family(_scaled(_SLOPE, fall**2)), fall)
        weights.add_column(weights.add_family(_scaled(_CURVE, fall**2)))
        self._step = _scaled(_STEPS, 1 / (knots - 1))
        for _ in range(knots - 1):  # each a family of its own, so that one may be a cliff
            weights.add_column(weights.add_family(self._step))
        self._shape = slice(self._first_shape, weights.width)
        priors = EncoderPriors(
            category=_FEATURE,
            number=_FEATURE,
            bend=_BEND,
            part=_FEATURE._replace(own=0.0),
            weekday=_CALENDAR,
            season=_CALENDAR,
            holiday=_FEATURE,
            bends_at=_BENDS_AT,
        )
        self._encoder = Encoder(setup.features, priors, weights, self.calendar)
        self._reshaping = Reshaping(self._encoder, weights)
        self._cells, self._unnoticed = OfferCells(), UnnoticedLifts(knots)
        self._traded: set[int] = set()  # today's series
        self.rows, self._rows_settled, self._review_at = 0, 0, 8.0

    @property
    def depth(self) -> float:
        """How many results the usual group has had for each weight."""
        return self.rows / self._weights.width / max(len(self._weights.series), 1)

    def open(self, day: float) -> None:
        periods = float(self.calendar.periods_until(np.array(day)))
        self.day = day
        self._change.open(day)
        self._unnoticed.wait(periods)

    def absorb(self, pulls: Pulls) -> None:
        weights, lists, at = self._weights, self.lists, pulls.situations
        units = weights.units.copy()
        self._encoder.note(at)
        if self._encoder.features:
            self._reshaping.note(self._encoder.forms(at), pulls.counts)
        series, which = weights.enrol(at.groups), lists.of(at.groups)
        self._traded.update(series.tolist())
        # A day's results may be lopsided until it ends, so priors wait if earlier days are enough.
        is_due = self.rows >= max(self._review_at, 3 * self._rows_settled)
        if is_due or (weights.units[: len(units)] > 2 * units).any():  # a number's spread has grown
            self._review_at = _REVIEW_GROWTH * max(self.rows, 6)
            weights.refit()
        self.rows += len(pulls)
        places, along = lists.places(which, pulls.arms), lists.along(which, pulls.arms)
        forms = self._forms(self._levels(at), lists.shapes(which, along, places)[:, None])[:, 0]
        blurs = lists.gaps(which, pulls.arms, places) * self._step.shared
        wins = pulls.counts * (pulls.outcomes == lists.success)
        figures = np.column_stack([wins, pulls.counts - wins, blurs, places])
        self._cells.learn(weights, series, forms, figures)
        self._weigh_lifts()

    def close(self) -> None:
        if not self._traded:
            return
        self._cells.settle(self._weights)
        if self.rows >= _REVIEW_GROWTH * self._rows_settled:
            self._rows_settled = self.rows
            self._weights.refit()
            self._cells.settle(self._weights)
        self._weigh_lifts()
        changed = self._unnoticed.close()
        if self.day > -math.inf:
            self._change.close(np.array(sorted(self._traded)))
            self._change.unsettle(changed)
        self._cells, self._traded = OfferCells(), set()

    def forget(self, kept: float) -> None:
        self._weights.forget(max(kept, _LEAST_KEPT))

    def curves(self, situations: Situations, which: int, is_today: bool) -> OfferCurves:
        """On one list: for the open day so far, or else for a usual day at each row's time."""
        return self._curves(situations, self.lists.knot_shapes(which), is_today)

    def drawn_beyond(
        self, at: Situations, which: int, offers: Floats, draws: int, rng: np.random.Generator
    ) -> Floats:
        """Draws x the log-odds at a list's knots, and then at some offers past its ends."""
        lists, each = self.lists, np.full(len(offers), which)
        places = lists.places(each, offers)
        shapes = lists.shapes(each, lists.along(each, offers), places)
        curves = self._curves(at, np.vstack([lists.knot_shapes(which), shapes]), is_today=False)
        blurs = np.append(np.zeros(lists.knots), lists.gaps(each, offers, places))
        cov = curves.cov + np.diag(blurs * self._step.shared)
        lifts = np.pad(curves.lifts, ((0, 0), (0, len(offers)), (0, 0)))
        order = np.append(np.arange(lists.knots), places).argsort(kind="stable")
        curves = OfferCurves(curves.mean[:, order], cov[:, order][..., order], lifts[:, order])
        return np.asarray(curves.draw(draws, 1.0, rng)[0][:, order.argsort()])

    def _curves(self, situations: Situations, shapes: Floats, is_today: bool) -> OfferCurves:
        weights = self._weights
        series = weights.find(situations.groups)
        periods = None if is_today else self.calendar.periods_until(situations.days)
        levels = self._levels(situations, periods)
        mean, cov = weights.joint(series, self._forms(levels, shapes))
        if periods is None or self.day == -math.inf:
            return OfferCurves(mean, cov, self._unnoticed.odds(series))
        ahead = self._change.ahead(series, levels, periods)
        mean, cov = mean + ahead.mean[:, None], cov + ahead.variance[:, None, None]
        return OfferCurves(mean, cov, self._unnoticed.odds(series, periods))

    def changes(self) -> list[LastingChange]:
        return self._change.lasting()

    def effects(self, group: str | None) -> Iterator[Effect]:
        """On the mean hidden value, which counts as the highest offer that it reaches."""
        weights, lists, groups = self._weights, self.lists, Categories.of([group])
        [mean], [cov] = weights.joint(weights.find(groups), np.eye(weights.width)[None])
        drawn = np.random.default_rng(0).multivariate_normal(
            mean, cov, _EFFECT_DRAWS, check_valid="ignore", method="eigh"
        )
        [which] = lists.of(groups).tolist()
        offers = lists.knot_offers(which)
        rises = np.diff(np.sort(offers), prepend=0)[offers.argsort().argsort()]
        for feature, category, step, levels in self._encoder.contrasts():
            self._change.mark(levels, np.zeros(2))
            forms = self._forms(levels, lists.knot_shapes(which))
            odds = forms @ drawn.T
            after, before = np.maximum(rises @ expit(odds if lists.success else -odds), 1e-300)
            figures = np.quantile(after / before - 1, [0.5, 0.025, 0.975]).tolist()
            yield Effect(feature, category, step, None, *figures)

    def _weigh_lifts(self) -> None:
        cells, last = self._cells, self.lists.knots - 1
        knots = np.minimum(np.maximum(cells.places.round(), 0), last).astype(np.int64)
        self._unnoticed.weigh(self._weights.size, cells.series, knots, cells.log_ratios(LIFTS))

    def _levels(self, situations: Situations, periods: Floats | None = None) -> Floats:
        levels = np.minimum(np.maximum(self._encoder.forms(situations), -_WILDEST), _WILDEST)
        if periods is None and self.day == -math.inf:  # undated results share no shock
            periods = np.zeros(1)
        self._change.mark(levels, periods)
        return levels

    def _forms(self, levels: Floats, shapes: Floats) -> Floats:
        """Rows x offers x columns, from each row's level and each offer's shape."""
        forms = levels[:, None].repeat(shapes.shape[-2], axis=1)
        forms[..., self._shape] = shapes
        self._reshaping.write(forms, shapes[..., 2:])
        return forms


def _scaled(prior: Prior, factor: float) -> Prior:
    variances = ("shared", "own", "drift", "jump")
    return prior._replace(**{name: factor * getattr(prior, name) for name in variances})
