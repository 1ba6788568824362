"""The one regression, with a segment's outcome as its likelihood.

    mix = common mix + the context's effects + the group's departure + the day's shock

An outcome's chance is linear in the mix, so an arm's frequencies are readings of linear forms, and
a million pulls cost no more than one.
"""

import math

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.belief import Setup
from corbandit.beliefs.regression.calendar import Calendar
from corbandit.beliefs.regression.change import SHOCK, Change
from corbandit.beliefs.regression.encoder import Encoder, EncoderPriors
from corbandit.beliefs.regression.hierarchy import Hierarchy, Prior
from corbandit.beliefs.regression.rivals import Volatility
from corbandit.beliefs.segments.directions import Directions, Gauge
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Situations

# In the units of `Directions`, where a variance of 1 would put every customer in one state.
_MIX = Prior(shared=0.25, own=0.04, drift=1.0, jump=0.4)
_EFFECT = Prior(shared=0.02, worth=0.5)
_ERROR, _TYPED_ERROR = Prior(shared=0.03), Prior(shared=3e-4)
_VOLATILITY = Volatility((0.003, 0.01, 0.025, 0.07), (0.001,), (0.003, 0.03, 0.08, 0.17))
_HAZARD = 0.01  # the chance of a jump in a day
_UNUSED = Prior(1e-8, 1e-8, math.inf)

_MOST_SHOCKED, _MOST_AFFECTED = 8, 6  # directions
_PRIOR_PULLS = 20.0  # that the centre's law is worth, in judging an arm's noise
_MOST_PULLS = 1e9  # that one row is worth, so that rounding can't make a variance negative
_REFIT_GROWTH = 1.25  # of the rows, between fits of the priors


class VaryingMix:
    """A mix has no single level, so `Change` is shown only a shock: a day's surprise along the
    direction that the arm played sees best. The rates and jumps that it finds move every direction.
    """

    def __init__(self, setup: Setup, directions: Directions) -> None:
        self._model, self._directions = setup.model, directions
        self._weights = weights = Hierarchy(setup.items)
        self._calendar = Calendar()
        self._change = Change(
            weights, self._calendar, _UNUSED, _VOLATILITY, half_life=setup.half_life, hazard=_HAZARD
        )
        self._levels = self._add_columns(_MIX, directions.size)
        self._shocks = self._add_columns(_UNUSED, min(directions.size, _MOST_SHOCKED))
        is_rough = setup.model.is_counted or not directions.is_complete
        self._errors = self._add_columns(
            _ERROR if is_rough else _TYPED_ERROR, directions.error_size
        )
        priors = EncoderPriors(category=_EFFECT, number=_EFFECT, bend=_EFFECT, spare=0)
        affected = min(directions.size, _MOST_AFFECTED) if len(setup.features) else 0
        self._encoders = [
            Encoder(setup.features, priors, weights, self._calendar) for _ in range(affected)
        ]
        self._counts = np.zeros(setup.model.n_cells)
        self._past = self._counts.copy()  # before today
        self._day, self._days, self._today = -math.inf, 0, set[int]()
        self._rows = self._refitted = 0
        self._jumped_at: dict[int, float] = {}  # all the pulls so far, by series

    def open(self, day: float) -> None:
        """Move on to a later day."""
        if self._today and self._day > -math.inf:
            series = np.array(sorted(self._today))
            jumped = series[self._change.close(series) != 0]
            self._jumped_at |= dict.fromkeys(jumped.tolist(), float(self._counts.sum()))
        self._change.open(day)
        shocks = self._change.rates(np.arange(self._weights.size))[:, 2]
        for place in np.searchsorted(self._weights.own_columns, self._shocks).tolist():
            self._weights.fade(place, 0.0, shocks)
        self._day, self._today, self._past = day, set(), self._counts.copy()
        self._days += 1

    def absorb(self, pulls: Pulls) -> None:
        """Take in some of the open day's rows."""
        weights, arms = self._weights, pulls.arms.astype(np.int64)
        cells = self._model.feedback.first_cell[arms] + pulls.outcomes.astype(np.int64)
        np.add.at(self._counts, cells, pulls.counts)
        for encoder in self._encoders:
            encoder.note(pulls.situations)
        series, forms = weights.enrol(pulls.situations.groups), self._forms(pulls.situations)
        self._today.update(series.tolist())
        parts = [
            self._readings(arm, pulls[rows], series[rows], forms[rows])
            for arm in np.unique(arms).tolist()
            for rows in [arms == arm]
        ]
        series, forms, values, counts = map(np.concatenate, zip(*parts, strict=True))
        if len(series):
            reading = weights.read(series, forms)
            weights.absorb(reading, counts, counts * (values - reading.mean))
        self._rows += len(pulls)
        if self._rows > _REFIT_GROWTH * self._refitted:
            self._refitted = self._rows
            weights.refit()

    def law(self, situation: Situations) -> tuple[Floats, Floats]:
        """The mean and covariance of the mix's coordinates and the table's errors, on a usual day.

        With no group, that is the average one, unless some pulls had no group either.
        """
        weights, size = self._weights, len(self._levels)
        forms = np.zeros((size + len(self._errors), weights.width))
        forms[:size] = self._forms(situation)[0]
        forms[np.arange(size, len(forms)), self._errors] = 1.0
        series = weights.find(situation.groups)
        if situation.groups.codes[0] < 0 and None not in weights.series and weights.series:
            mean, covariance = weights.average(forms)
        else:
            [mean], [covariance] = weights.joint(series, forms[None])
        if situation.days[0] >= self._day + 1:
            drift = self._change.rates(series)[0, 0] * self._calendar.periods_until(situation.days)
            covariance[:size, :size] += min(drift[0], _MIX.shared) * np.eye(size)
        return mean, covariance

    def pulls_since_jump(self, situation: Situations) -> float:
        """Those of all series, since the latest jump of this one."""
        [series] = self._weights.find(situation.groups).tolist()
        return float(self._counts.sum()) - self._jumped_at.get(series, 0.0)

    def contrasts(self) -> list[tuple[str, str | None, float | None, Floats, Floats]]:
        """Each effect's feature, category or step, and the law of its move in the mix."""
        found, weights = [], self._weights
        for by_direction in zip(*(encoder.contrasts() for encoder in self._encoders), strict=True):
            forms = np.zeros((len(self._levels), weights.width))
            forms[: len(by_direction)] = [pair[0] - pair[1] for *_, pair in by_direction]
            feature, category, step, _ = by_direction[0]
            law = forms @ weights.mean, forms @ weights.cov @ forms.T
            found.append((feature, category, step, *law))
        return found

    def _add_columns(self, prior: Prior, count: int) -> Ints:
        family = self._weights.add_family(prior)
        return np.array([self._weights.add_column(family) for _ in range(count)], np.int64)

    def _forms(self, situations: Situations) -> Floats:
        """Rows x directions x columns."""
        forms = np.zeros((len(situations), len(self._levels), self._weights.width))
        for direction, encoder in enumerate(self._encoders):
            forms[:, direction] = encoder.forms(situations)
        forms[:, np.arange(len(self._levels)), self._levels] = 1.0
        return forms

    def _readings(
        self, arm: int, pulls: Pulls, series: Ints, by_direction: Floats
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """One arm's rows as readings with a variance of 1 a pull: series, forms, values, pulls."""
        gauge, outcomes = self._gauge(arm), pulls.outcomes.astype(np.int64)
        on_mix, on_errors = np.hsplit(gauge.slopes, [len(self._levels)])
        forms = on_mix @ by_direction
        forms[:, :, self._errors] = on_errors
        if self._day > -math.inf:
            forms[:, :, self._shocks] = on_mix[:, : len(self._shocks)]
            forms[:, :, SHOCK] = gauge.sight
        values = gauge.dials.T[outcomes] - gauge.dials @ gauge.law
        counts = np.minimum(pulls.counts, _MOST_PULLS) * (gauge.law[outcomes] > 0)
        each = len(gauge.dials)
        flat = forms.reshape(-1, self._weights.width)
        return series.repeat(each), flat, values.ravel(), counts.repeat(each)

    def _gauge(self, arm: int) -> Gauge:
        """It holds for a whole day, or else a day's sales and its refusals wouldn't add up."""
        law, first_cell = self._directions.law(arm), self._model.feedback.first_cell
        counts = self._past[first_cell[arm] : first_cell[arm + 1]] * (law > 0)
        chances = (counts + _PRIOR_PULLS * law) / (counts.sum() + _PRIOR_PULLS)
        # An outcome that has been rare may be common on another day, and mustn't weigh too much.
        return self._directions.gauge(arm, np.maximum(chances, law / (1 + self._days)))
