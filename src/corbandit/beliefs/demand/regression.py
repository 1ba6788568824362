"""The regression of each series' log rate, and what one period's sales do to it."""

import math
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.belief import Setup
from corbandit.beliefs.demand.blind_spots import BlindSpots
from corbandit.beliefs.demand.closures import ClosedChances, Closures, MissingDays, shared_evidence
from corbandit.beliefs.demand.forecast import DemandForecast
from corbandit.beliefs.demand.law import DemandLaw
from corbandit.beliefs.demand.noise import CANDIDATES, Scatter
from corbandit.beliefs.demand.occasions import Occasion, OccasionEffects, effect_keys, occasion_of
from corbandit.beliefs.demand.sales import Sold
from corbandit.beliefs.regression.calendar import DAY, Calendar
from corbandit.beliefs.regression.change import JUMP_BLUR, JUMPS, LEVEL, Change
from corbandit.beliefs.regression.encoder import Encoder, EncoderPriors
from corbandit.beliefs.regression.hierarchy import Hierarchy, Prior, Reading
from corbandit.beliefs.regression.rivals import Volatility
from corbandit.model.lines.stock import StockLine
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Categories, Situations

_LEVEL = Prior(9.0, 2.0, worth=2.0, drift=1.0)
_PRIORS = EncoderPriors(
    category=Prior(0.05, 0.03, 0.1, drift=0.03),
    number=Prior(0.01, 0.003, 0.3),
    flag_size=4.0,
    bend=Prior(0.0002),
    weekday=Prior(0.05, 0.03, 0.1, drift=0.03),
    season=Prior(0.002, 0.001, 0.3),
    holiday=Prior(0.05, 0.03),
)
_EVENING_OUT = Prior(0.25, 0.02)
_VOLATILITY = Volatility((0.002, 0.008, 0.025, 0.07, 0.15), (0.02, 0.08, 0.18, 0.4), (0.01,))
_HAZARD = 0.0008  # the chance of a jump in a period
_USUAL_LEVEL = 10.0  # units, where there is no list of quantities to go by
_LEAST_LOG_RATE = -3.5  # a series that sells less is taken to be closed, and may come back
_FAMILIAR = 0.5  # the most doubt about a series that can testify to a shock to all
_SLIGHT = 0.1  # doubt that rows have in common, over their noise, which needs no second pass
_STRANGE = 50.0  # how many times likelier a jump must make a result
_UNSETTLED = 0.05  # the variance that this adds to an effect, over the square of the miss
_NEW_NUMBER = 0.1  # the variance that a feature adds to the levels when it first appears
_MOST_PASSES = 6
_STEPS, _STEP_BLURS = np.append(0, JUMPS), np.append(0, JUMP_BLUR)  # no jump, and then each


class LogRates(NamedTuple):
    series: Ints
    forms: Floats
    mean: Floats
    doubt: Floats  # the variance of a usual period's
    shock: Floats  # what the period itself adds to that
    special: Floats  # the part of the mean that is the occasion's
    periods: Floats  # how far ahead each row is


class DemandRegression:
    """It changes in place, by whole periods."""

    def __init__(self, setup: Setup) -> None:
        menu = setup.model.menu if isinstance(setup.model.line, StockLine) else None
        level = _USUAL_LEVEL if menu is None else math.sqrt(max(menu[0], 1) * max(menu[-1], 1))
        self.weights, self.calendar = Hierarchy(setup.items), Calendar(setup.holidays)
        self.change = Change(
            self.weights,
            self.calendar,
            _LEVEL,
            _VOLATILITY,
            start=math.log(level),
            half_life=setup.half_life,
            hazard=_HAZARD,
        )
        self.encoder = Encoder(setup.features, _PRIORS, self.weights, self.calendar)
        self.scatter, self.occasions, self.closures = Scatter(), OccasionEffects(), Closures()
        self._gaps = MissingDays(self.calendar) if setup.gaps_are_closures else None
        self.blind_spots = BlindSpots()
        self.special_columns: dict[str, int] = {}  # for "holiday", and for each flag
        self._marker = next((n for n, kind in setup.features.kinds.items() if kind != "number"), "")
        self._undated, self._review_at = 0.0, 0.0  # results

    def learn(self, day: float, pulls: Pulls) -> None:
        """Take in a day's results or, at -inf, some that have no date."""
        self._open(day)
        unseen, old = self.encoder.unseen_numbers, np.arange(1, self.weights.size)
        self.encoder.note(pulls.situations)
        if self.encoder.unseen_numbers < unseen:  # the past needn't have had its first value
            self.change.doubt_levels(old, np.full(len(old), _NEW_NUMBER))
        series = self.weights.enrol(pulls.situations.groups)
        for part in (self.scatter, self.closures, self.blind_spots):
            part.enrol(self.weights.size)
        if self._gaps:
            self._gaps.attend(series, self.weights.size, day)
        shows = (pulls.counts > 0) & ((pulls.outcomes > 0) | ~pulls.sold_out)
        if not shows.all():
            self.closures.miss(series[~shows], occasion_of(self.calendar, day))
            pulls, series = pulls[shows], series[shows]
        if not len(pulls):
            return
        forms = self.forms(series, pulls.situations, is_result=True)
        if (doubts := self.blind_spots.suspicions(series).doubts).any():
            self.change.doubt_levels(series[doubts > 0], doubts[doubts > 0])
        self.change.mark(forms)
        reading, grains = (
            self.weights.read(series, forms),
            self.scatter.refined(series, pulls.outcomes),
        )
        sold = Sold(self.blind_spots.edges(series, pulls, grains), *self.scatter.variances(series))
        sold = sold._replace(closure_odds=self._learn_closures(pulls, reading, sold))
        mean, doubt = reading.mean[:, None], reading.variance[:, None]
        law, likelihood, evidence = _judged(sold, mean, doubt)
        shock = (
            self.change.allow_for_common_shock(evidence[reading.variance < _FAMILIAR])
            if len(pulls) > 1
            else 0.0
        )
        if refitted := self._absorb(reading, forms, sold, pulls.counts, shock):
            mean, doubt = refitted
            law, likelihood, evidence = _judged(sold, mean, doubt)

        self._unsettle_effects(series, forms, evidence)
        self.blind_spots.note(series, pulls, grains, law)
        opened = pulls.counts[:, None] * (1 - sold.closure_odds / likelihood)
        credit = pulls.counts[:, None] * np.log(
            sold.likelihood(DemandLaw.of(mean, doubt, *CANDIDATES))
        )
        distinct, totals = _by_series(series, credit, opened)
        self.scatter.weigh(distinct, *totals)
        is_plain = len(distinct) == len(series) and pulls.counts.max() == 1
        if not is_plain:  # so many results may have changed the spread, which the shape goes by
            law = DemandLaw.of(mean, doubt, *self.scatter.variances(series))
        lows, highs = law.below(sold.edges)
        self.scatter.note_ranks(series, lows, highs, opened)
        if math.isfinite(day):
            self.occasions.learn(effect_keys(self.calendar, day), *self.change.common_surprise())
            jumps = self.change.close(distinct, evidence if is_plain else None)
            if jumps.any():
                self.scatter.doubt(distinct[jumps != 0])
            return
        self._undated += pulls.counts.sum()
        if self._undated >= self._review_at:
            self._review_at = 1.5 * self._undated
            self.weights.refit()

    def forms(self, series: Ints, situations: Situations, *, is_result: bool = False) -> Floats:
        """A holiday Monday is no Monday, so a special day has a column that undoes the weekday."""
        special = dict(self._special_rows(situations))
        for name in special.keys() - self.special_columns.keys() if is_result else ():
            self.special_columns[name] = self.weights.add_column(
                self.weights.add_family(_EVENING_OUT)
            )
        forms = self.encoder.forms(situations)
        for name, rows in special.items():
            if name in self.special_columns:
                usual = self.encoder.departures(forms[rows])
                forms[rows, self.special_columns[name]] = -self.weights.read(
                    series[rows], usual
                ).mean
        return forms

    def log_rates(self, situations: Situations) -> LogRates:
        series = self.weights.find(situations.groups)
        forms, periods = self.forms(series, situations), self._periods_until(situations)
        self.change.mark(forms, periods)
        reading, ahead = self.weights.read(series, forms), self.change.ahead(series, forms, periods)
        special = np.zeros((2, len(series)))
        for day, rows in _by_day(situations):
            special[0, rows], special[1, rows] = self.occasions.law(effect_keys(self.calendar, day))
        mean, doubt = reading.mean + ahead.mean + special[0], reading.variance + ahead.variance
        return LogRates(series, forms, mean, doubt, ahead.shock + special[1], special[0], periods)

    def forecast(self, situations: Situations, rates: LogRates) -> DemandForecast:
        series, (lumpiness, swing) = rates.series, self.scatter.variances(rates.series)
        law = DemandLaw.of(
            rates.mean[:, None], (rates.doubt + rates.shock)[:, None], lumpiness, swing
        )
        chances, is_unchecked = np.zeros((3, len(series))), np.zeros(len(series), np.bool_)
        for day, occasion, rows in self._occasions(situations):
            chances[:, rows] = self.closures.chances(series[rows], occasion, rates.periods[rows][0])
            if chances[0, rows].max() > 0.5:
                is_unchecked[rows] = self.closures.are_unchecked(series[rows], occasion)
            if self._gaps and (shut := self._gaps.chances(series[rows], day)) is not None:
                chances[:2, rows] += (1 - chances[:2, rows]) * shut
        is_due = self.blind_spots.are_due_a_look(series, rates.mean)
        return DemandForecast(
            law,
            self.scatter.shape(series),
            self.scatter.grains[series, None],
            ClosedChances(*chances),
            chances[2] * self.closures.ages(series),
            rates.doubt,
            self.blind_spots.suspicions(series),
            np.where(chances[0] > 0.5, is_unchecked, is_due) & (chances[1] < 0.5),
        )

    def _periods_until(self, situations: Situations) -> Floats:
        """A row with no date is for the next period, if there have been any."""
        days = situations.days
        is_next = np.isnan(days) & (not math.isnan(self.calendar.latest))
        return self.calendar.periods_until(days) + is_next

    def _open(self, day: float) -> None:
        latest = self.calendar.latest
        self.change.open(day, lambda: self.occasions.law(effect_keys(self.calendar, day)))
        periods = (day - latest) / self.calendar.period if day > latest else 1.0
        self.closures.wait(periods)
        self.blind_spots.wait(periods, self.weights.size)
        if self._gaps:
            self._gaps.note(latest, day)

    def _learn_closures(self, pulls: Pulls, reading: Reading, sold: Sold) -> Floats:
        """Returns what to add to each row's likelihood, for the chance that it was closed."""
        usual, odds = np.ones(len(pulls)), np.zeros(len(pulls))
        if not pulls.outcomes.all():
            usual = sold.likelihood(sold.law(reading.mean[:, None], reading.variance[:, None]))[
                :, 0
            ]
        evidence = (pulls.outcomes == 0) / usual
        for _, occasion, rows in self._occasions(pulls.situations):
            series, told = reading.series[rows], evidence[rows]
            before = self.closures.chances(series, occasion)
            if told.any():
                told = shared_evidence(before.total, told)
                odds[rows] = told * usual[rows] * before.total / (1 - before.total + 1e-9)
            distinct, [logs, counts] = _by_series(series, np.log(told + 1e-300), pulls.counts[rows])
            if len(distinct) < len(series):
                before = self.closures.chances(distinct, occasion)
            self.closures.learn(distinct, occasion, before, np.exp(np.minimum(logs, 30)), counts)
        return odds[:, None]

    def _absorb(
        self, reading: Reading, forms: Floats, sold: Sold, counts: Floats, shock: float
    ) -> tuple[Floats, Floats] | None:
        """Expectation propagation. One pass is enough unless the rows say much about each other.

        After more, it returns each row's mean and doubt given all the other results. Large counts
        are let in by degrees, since a factor that was fitted far from the truth mustn't multiply.
        """
        series, most = reading.series, float(counts.max())
        mean, doubt = reading.mean + shock, reading.variance + (shock / 4) ** 2
        if shock:
            reading = self.weights.read(series, forms)
        precision, pull, weight = np.zeros((3, len(counts)))  # of one result, about a form of 0
        for passes in range(_MOST_PASSES + math.ceil(math.log2(max(most, 1)))):
            if passes:
                reading = self.weights.read(series, forms)
                one = np.minimum(weight, 1)
                doubt = 1 / np.maximum(
                    1 / reading.variance - one * precision, 0.01 / reading.variance
                )
                mean = reading.mean + doubt * one * (precision * reading.mean - pull)
            held, held_pull = weight * precision, weight * pull
            precision, pull = sold.factor(mean, doubt)
            pull, weight = pull + precision * mean, counts * min(2**passes / most, 1)
            more = weight * precision - held
            self.weights.absorb(reading, more, weight * pull - held_pull - more * reading.mean)
            if len(counts) == 1 and most <= 1:
                break
            told = np.abs(more) * reading.variance
            by_others = np.bincount(series, told)[series] - told / np.maximum(weight, 1)
            in_common = abs(shock) + (more * (reading.variance - reading.own_variance)).mean()
            if by_others.max() < 0.5 and 2**passes >= most and (passes or in_common < _SLIGHT):
                break
        shortfall = _LEAST_LOG_RATE - (mean + doubt * pull) / (1 + doubt * precision)
        self.weights.own_mean[series, LEVEL] += np.maximum(shortfall, 0)
        return (mean[:, None], doubt[:, None]) if passes else None

    def _unsettle_effects(self, series: Ints, forms: Floats, evidence: Floats) -> None:
        """A strange result counts for little, but casts doubt on what set its day apart.

        If such results keep coming, say with each promotion, they are then believed.
        """
        if evidence.max() > _STRANGE:
            rows = np.flatnonzero(evidence.max(axis=1) > _STRANGE)
            misses = np.minimum(JUMPS[evidence[rows].argmax(axis=1), None] ** 2, 1)
            marks = self.encoder.marks(forms[rows])[:, self.weights.own_columns]
            self.weights.loosen(series[rows], _UNSETTLED * misses * marks)

    def _special_rows(self, situations: Situations) -> Iterator[tuple[str, Flags]]:
        yield from self.encoder.raised_flags(situations)
        if self.calendar.region and self.calendar.period == DAY:
            days = [
                day for day, _ in _by_day(situations) if day == day and self.calendar.holiday(day)
            ]
            if days:
                yield "holiday", np.isin(np.floor(situations.days), days)

    def _occasions(self, situations: Situations) -> Iterator[tuple[float, Occasion, Ints | slice]]:
        """Where there is no calendar to go by, the first category may mark the closed days."""
        marks = dict(self.encoder.raised_flags(situations))
        column = situations.context.get(self._marker)
        if self.calendar.is_blank and isinstance(column, Categories):
            for code in np.unique(column.codes[column.codes >= 0]).tolist():
                marks[f"{self._marker}={column.names[code]}"] = column.codes == code
        for day, rows in _by_day(situations):
            if not marks:
                yield day, occasion_of(self.calendar, day), rows
                continue
            raised = np.column_stack([column[rows] for column in marks.values()])
            is_one = (raised == raised[0]).all()
            kinds, places = (
                (raised[:1], 0) if is_one else np.unique(raised, axis=0, return_inverse=True)
            )
            for place, kind in enumerate(kinds):
                some = (
                    rows if is_one else np.arange(len(situations))[rows][np.ravel(places) == place]
                )
                yield day, occasion_of(self.calendar, day, tuple(compress(marks, kind))), some


def _judged(sold: Sold, mean: Floats, doubt: Floats) -> tuple[DemandLaw, Floats, Floats]:
    """The results' law and likelihood, and how many times likelier each jump would make them."""
    laws = sold.law(mean + _STEPS, doubt + _STEP_BLURS)
    likelihoods = sold.likelihood(laws)
    usual = likelihoods[:, :1]
    return DemandLaw(*(part[:, :1] for part in laws)), usual, likelihoods[:, 1:] / usual


def _by_day(situations: Situations) -> Iterator[tuple[float, Ints | slice]]:
    days = np.floor(situations.days)
    if len(days) == 1 or (len(days) and (days == days[0]).all()):
        yield float(days[0]), slice(None)
        return
    distinct, places = np.unique(days, return_inverse=True)
    for place, day in enumerate(distinct.tolist()):
        yield day, np.flatnonzero(places == place)


def _by_series(series: Ints, *columns: Floats) -> tuple[Ints, list[Floats]]:
    """The distinct series, and each column summed over their rows."""
    if len(series) == 1 or np.bincount(series).max() == 1:
        return series, list(columns)
    order = np.argsort(series, kind="stable")
    distinct, starts = np.unique(series[order], return_index=True)
    return distinct, [np.add.reduceat(column[order], starts) for column in columns]
