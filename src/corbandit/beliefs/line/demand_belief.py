"""The belief for stocking, where a pull shows the demand, or that it reached the stock.

    log(demand + offset) is logistic, with a level and a log-spread that are sums of weights

A flag such as a holiday may also scale the categories' effects, as a holiday Monday is no Monday.
"""

import math
from itertools import islice

import numpy as np
from scipy.special import logit

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.line.baseline import heed
from corbandit.beliefs.line.closures import closure_chance, note_closures
from corbandit.beliefs.line.design import FIRST_FEATURE, LEVEL, SHOCK, STEPS, Design
from corbandit.beliefs.line.details import teach_details
from corbandit.beliefs.line.expectations import demand_priors
from corbandit.beliefs.line.line_belief import (
    LineBelief,
    as_line,
    generator_from,
    kept_shock,
)
from corbandit.beliefs.line.parts import GroupPart, SalesRun, padded
from corbandit.beliefs.line.sales import (
    Normal,
    Sales,
    factor_between,
    reaching,
    scaled,
    spread_of,
    unscaled,
    updated,
)
from corbandit.beliefs.line.shape import binned, reshaped, shape_counts
from corbandit.beliefs.varying import Draws
from corbandit.model.features import Features, Lesson, Setting
from corbandit.model.line import Line
from corbandit.model.payoff import Payoff
from corbandit.numerics.compiling import compile_entry
from corbandit.numerics.rng import Rng

_teach_details = compile_entry(teach_details, "learning details")

_LONGEST_RUN = 128  # different outcomes
_LEAST_VARIANCE = 1e-7  # that any number of days can leave, to keep the algebra sound
_MOST_FLAGS = 8
_FLAG_NOISE = 0.08  # the variance that a raised flag adds to a day's level
_FLAG_DRIFT = 0.15  # the variance that it adds to its effect, over the effect's square
_SPELL = 0.7  # a spell's deviation, as a share of the spread
_TIMID = 0.1  # the share of the level's spread that a choice draws
_BASELINE_DOUBT = 0.4  # of the level
_CHOICES = 16  # levels at which the arms' means are worked out for choosing
_QUANTILES = logit((np.arange(25) + 0.5) / 25)


class DemandBelief(LineBelief):
    def __init__(self, line: Line, features: Features) -> None:
        self._line = line
        self._edges = scaled(np.arange(len(line.thresholds) + 1.0))
        self._smallest = min(line.values[line.values > 0], default=math.inf)
        numbers = min(list(features.kinds.values()).count("number"), _MOST_FLAGS)
        design = Design(features, 1 + numbers)
        super().__init__(design, demand_priors(design, line), knots=1)

    def draws(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Draws:
        own, random = self._group_at(setting), generator_from(rng)
        (mean, cov), closed = self._forecast(own, setting)
        level, log_spread = mean[:, None] + np.linalg.cholesky(cov) @ random.normal(size=(2, count))
        spread = spread_of(log_spread, own.priors[SHOCK])
        reached = reaching(self._edges, level[:, None], spread[:, None])
        for row, shape in zip(reached, random.dirichlet(self._shape(own), count), strict=True):
            row[:] = reshaped(row, shape)
        reached[:, 1:] *= 1 - closed
        mixes = np.maximum(-np.diff(reached, axis=1, append=0.0), 0)
        return Draws(mixes, payoff.expected(mixes))

    def _rough_means(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Floats:
        own, random = self._group_at(setting), generator_from(rng)
        ((level, log_spread), cov), closed = self._forecast(own, setting)
        spread = spread_of(log_spread, cov[0, 0] + own.priors[SHOCK])
        steps = random.normal(size=(min(count, _CHOICES), 1))
        levels = level + _TIMID * math.sqrt(cov[0, 0]) * steps
        reached = reshaped(reaching(self._edges, levels, spread), self._shape(own))
        reached[:, 1:] *= 1 - closed
        means = as_line(payoff).expected_above(reached)[np.arange(count) % len(levels)]
        # Stocking nothing shows nothing, so some days rule it out: the more, the cheaper a look is.
        looking = max(float(unscaled(level)) / (10 * self._smallest), 0.03)
        for nothing in np.flatnonzero(self._line.values == 0):
            means[random.random(count) < looking, nothing] = means.min() - 1
        return means

    def _mean_values(self, own: GroupPart, weights: Floats, row: Floats) -> Floats:
        sums = self._sums(own, row)
        level, log_spread = (sums @ weights.T)[..., None]
        places = level + self._offsets(row)[0] + spread_of(log_spread) * _QUANTILES
        closed = closure_chance(self._closures(own), self._signs(sums))
        return np.asarray((1 - closed) * unscaled(places).mean(axis=1))

    def _spell_variance(self, own: GroupPart) -> float:
        [log_spread], _ = self._weights.law(own, self._design.sums(self._design.typical_row())[1:])
        return float(_SPELL * spread_of(log_spread)) ** 2

    def _forecast(self, own: GroupPart, setting: Setting) -> tuple[Normal, float]:
        """The law of a usual day's level and spread, and the chance of a closed day."""
        row = self._design.row(setting.context)
        sums = self._sums(own, row)
        (mean, cov), ([offset], [blur]) = self._weights.law(own, sums), self._offsets(row)
        mean[0] += offset
        if setting.time is not None:
            mean[0] += kept_shock(own, setting.time) * self._weights.shock(own)[0]
        cov += np.diag([blur + _LEAST_VARIANCE, _LEAST_VARIANCE])
        if setting.baseline is not None:
            stock = float(scaled(self._line.values[setting.baseline] + 1))
            heed(mean, cov, np.array([1.0, 0.0]), stock, _BASELINE_DOUBT)
        return Normal(mean, cov), closure_chance(self._closures(own), self._signs(sums))

    def _sums(self, own: GroupPart, row: Floats) -> Floats:
        """The coefficients of the level and of the log-spread."""
        design, sums = self._design, self._design.sums(row)
        if raised := self._raised_flags(row):
            typical = design.sums(np.where(design.layout.is_number, row, design.typical_row()))
            [effect], _ = self._weights.law(own, sums[:1] - typical[:1])
            sums[0, STEPS + np.array(list(raised))] = effect
        return sums

    def _raised_flags(self, row: Floats) -> dict[int, int]:
        """The two-valued numbers that have their rarer value: each one's rank, and its column."""
        numbers = enumerate(islice(self._design.scalers.items(), _MOST_FLAGS))
        places = self._design.layout.places
        return {i: places[j] for i, (j, scaler) in numbers if scaler.is_flag and abs(row[j]) > 1.3}

    def _unsettle_flags(self, own: GroupPart) -> None:
        """One holiday is not like the next, so a flag's effect wanders in proportion to its size.

        Otherwise a few dead holidays would keep the stock too low ever to show a busy one.
        """
        for column in self._raised_flags(own.sales.row).values():
            [effect], _ = self._weights.law(own, np.eye(1, len(self._weights.shared.mean), column))
            step = np.zeros(self._design.n_families)
            step[self._design.layout.families[column]] = _FLAG_DRIFT * effect**2
            self._weights.loosen(own, step)

    def _signs(self, sums: Floats) -> Flags:
        signs: Flags = sums[0, self._design.own_columns] >= 1
        signs &= self._weights.own_families >= FIRST_FEATURE
        signs[LEVEL] = True
        return signs

    def _closures(self, own: GroupPart) -> Floats:
        """The group's closures with the open run's, as a run that has no dates may never end."""
        closures = own.closures.copy()
        if len(own.cells):
            signs = self._signs(padded(own.sales.sums, 2, len(self._design.layout.families)))
            note_closures(closures, signs, own.sales.closed, own.cells[:, 2].sum())
        return closures

    def _shape(self, own: GroupPart) -> Floats:
        return shape_counts(own.shape, self._weights.shared.shape)

    def _teach(self, own: GroupPart, row: Floats, lesson: Lesson) -> None:
        if not np.array_equal(own.sales.row, row) or not 0 < len(own.cells) <= _LONGEST_RUN:
            self._end_run(own)
            offset = np.concatenate(self._offsets(row))
            own.sales = SalesRun(row, self._sums(own, row), offset)
            offset[1] += _FLAG_NOISE * bool(self._raised_flags(row))
        run = own.sales
        own.cells = self._counted(own.cells, lesson)
        run.sums = padded(run.sums, 2, len(self._weights.shared.mean))
        run.sums[0, SHOCK] = 1
        sales = self._sales(own.cells, closure_chance(own.closures, self._signs(run.sums)))
        prior, posterior = self._refit(own, sales)
        self._take_stock(own, sales, prior, posterior)

    def _counted(self, cells: Floats, lesson: Lesson) -> Floats:
        """Rows of a first state, a last state and a count, with the lesson's added."""
        counts = {(first, last): count for first, last, count in cells.tolist()}
        for outcome, count in lesson.counts:
            interval = self._line.interval(lesson.arm, outcome)
            counts[interval] = counts.get(interval, 0) + count
        return np.array([(*key, count) for key, count in counts.items() if count], dtype=np.float64)

    def _sales(self, cells: Floats, closed: float) -> Sales:
        first, last, days = cells.T
        upper = np.where(last < len(self._edges) - 1, scaled(last + 1), np.inf)
        return Sales(np.array([scaled(first), upper]), days, (first == 0) * closed / (1 - closed))

    def _refit(self, own: GroupPart, sales: Sales) -> tuple[Normal, Normal]:
        """Replace the run's factor. Returns the law of its level and spread, before and after."""
        run = own.sales
        now = Normal(*self._weights.law(own, run.sums))
        cov = np.linalg.inv(np.linalg.inv(now.cov) - run.precision)
        mean = cov @ (np.linalg.solve(now.cov, now.mean) - run.pull)
        shift, blur = (
            np.array([run.offset[0], 0]),
            np.diag([run.offset[1], 0]) + _LEAST_VARIANCE * np.eye(2),
        )
        prior = Normal(mean + shift, cov + blur)
        posterior = updated(prior, Normal(now.mean + shift, now.cov + blur), sales)
        precision, pull = factor_between(prior, posterior)
        damping = np.linalg.inv(np.eye(2) + precision @ blur)
        precision, pull = damping @ precision, damping @ (pull + precision @ mean)
        self._weights.absorb(own, run.sums, precision - run.precision, pull - run.pull)
        run.precision, run.pull = precision, pull
        return prior, posterior

    def _take_stock(self, own: GroupPart, sales: Sales, prior: Normal, posterior: Normal) -> None:
        """Note what the run says of the shape, of closures and of drift."""
        run, days = own.sales, float(sales.days.sum())
        law = prior if days == 1 else posterior
        highs, lows = reaching(sales.edges, law.mean[0], spread_of(law.mean[1], law.cov[0, 0]))
        open_days = (
            sales.days * (highs - lows + 1e-12) / (highs - lows + 1e-12 + sales.closure_odds)
        )
        run.closed = 1 - open_days.sum() / days
        shape = binned(highs, lows, open_days, self._shape(own) - run.shape)
        own.shape += shape - run.shape
        self._weights.shared.shape += shape - run.shape
        run.shape = shape
        # A logistic day tells as much of its level as a normal one of about this variance.
        noise = 3.5 * float(spread_of(posterior.mean[1])) ** 2
        run.doubt = prior.cov[0, 0] + noise / max(open_days.sum(), 1e-3)
        run.surprise = (posterior.mean[0] - prior.mean[0]) / prior.cov[0, 0] * run.doubt

    def _end_run(self, own: GroupPart) -> None:
        if len(own.cells):
            run, layout = own.sales, self._design.layout
            own.closures = self._closures(own)
            _teach_details(self._details, layout, run.row, 0, run.surprise, run.doubt)
            self._unsettle_flags(own)
        own.cells = np.zeros((0, 0))

    def _close_period(self, own: GroupPart) -> tuple[float, float] | None:
        if not len(own.cells):
            return None
        self._end_run(own)
        return own.sales.surprise, max(own.sales.doubt - own.priors[SHOCK], 1e-9)
