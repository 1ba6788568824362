"""The regression of each series' log rate, and what one period's sales do to it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.belief import Setup
from corbandit.beliefs.demand.closures import ClosedChances, Closures, MissingDays, shared_evidence
from corbandit.beliefs.demand.forecast import DemandForecast
from corbandit.beliefs.demand.law import DemandLaw, place_of
from corbandit.beliefs.demand.noise import CANDIDATES, FINE, Scatter
from corbandit.beliefs.demand.occasions import Occasion, OccasionEffects, effect_keys, occasion_of
from corbandit.beliefs.regression.calendar import DAY, Calendar
from corbandit.beliefs.regression.change import JUMPS, LEVEL, Change
from corbandit.beliefs.regression.encoder import Encoder, EncoderPriors
from corbandit.beliefs.regression.hierarchy import Hierarchy, Prior, Reading, with_room
from corbandit.beliefs.regression.rivals import Volatility
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Situations

_LEVEL = Prior(9.0, 2.0, worth=2.0, drift=1.0)
_PRIORS = EncoderPriors(
    category=Prior(0.05, 0.03, 0.1, drift=0.03),
    number=Prior(0.01, 0.003, 0.3),
    bend=Prior(0.0002),
    weekday=Prior(0.05, 0.03, 0.1, drift=0.03),
    season=Prior(0.005, 0.005, 0.1),
    holiday=Prior(0.05, 0.03),
)
_EVENING_OUT = Prior(0.25, 0.02)
_VOLATILITY = Volatility((0.002, 0.008, 0.025, 0.07, 0.15), (0.02, 0.08, 0.18, 0.4), (0.01,))
_USUAL_LEVEL = 10.0  # units, where there is no list of quantities to go by

_NODES = np.linspace(-3.9, 3.9, 13)  # deviations
_NODE_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_MOMENTS = np.column_stack([_NODE_WEIGHTS * _NODES**power for power in range(3)])
_BLURRED = 0.15  # the share of the doubt that goes into the law, so that the nodes can resolve it
_JUMP_BLUR = (np.gradient(JUMPS) / 2) ** 2
_LEAST_LOG_RATE = -3.5  # a series that sells less is taken to be closed, and may come back
_MOST_PASSES = 6
_UNBOUNDED = 1e9  # a place
_PLAUSIBLE_RUN = 3.5  # minus the log chance of a run of sell-outs that is no cause for a test
_MOST_UNSEEN = 4.0  # units that may have been wanted while nothing was stocked, before a test
_LEAST_HOPED = 0.6  # units a period, however dead a series seems


class _Sales(NamedTuple):
    """Some rows' results, and what they are judged by. Most are columns."""

    edges: Floats  # 2 x rows x 1: the places between which each demand lay
    lumpiness: Floats
    swing: Floats
    closure_odds: Floats  # 0 where something was sold


class DemandRegression:
    """It changes in place, by whole periods."""

    def __init__(self, setup: Setup) -> None:
        menu = setup.model.menu
        level = _USUAL_LEVEL if menu is None else math.sqrt(max(menu[0], 1) * max(menu[-1], 1))
        self.weights, self.calendar = Hierarchy(setup.items), Calendar(setup.holidays)
        self.change = Change(
            self.weights,
            self.calendar,
            _LEVEL,
            _VOLATILITY,
            start=math.log(level),
            half_life=setup.half_life,
        )
        self.encoder = Encoder(setup.features, _PRIORS, self.weights, self.calendar)
        self.scatter, self.occasions, self.closures = Scatter(), OccasionEffects(), Closures()
        self._gaps = MissingDays(self.calendar) if setup.gaps_are_closures else None
        self._evening_out: dict[str, int] = {}  # a column for "holiday", and for each flag
        self._runs = np.zeros(1)  # minus the log chance of each series' latest run of sell-outs
        self._shown = np.full(1, math.nan)  # when its results last showed anything
        self._is_sighted = np.zeros(1, np.bool_)  # whether its demand was ever seen whole
        self._clock = 0.0  # in periods

    def learn(self, day: float, pulls: Pulls) -> None:
        """Take in all of a day's results or, at -inf, some that have no date."""
        self._open(day)
        self.encoder.note(pulls.situations)
        series = self._enrol(pulls)
        shows = (pulls.counts > 0) & ((pulls.outcomes > 0) | ~pulls.sold_out)
        if not shows.all():
            self.closures.miss(series[~shows], occasion_of(self.calendar, day))
            pulls, series = pulls[shows], series[shows]
        if not len(pulls):
            return
        forms = self.forms(series, pulls.situations, is_result=True)
        self.change.mark(forms)
        reading, counts = self.weights.read(series, forms), pulls.counts
        edges, (lumpiness, swing) = self._edges(series, pulls), self.scatter.variances(series)
        sales = _Sales(edges, lumpiness, swing, 0 * swing)
        sales = sales._replace(closure_odds=self._learn_closures(pulls, reading, sales)[:, None])
        mean, doubt, after = self._absorb(reading, forms, sales, counts)

        self.weights.own_mean[series, LEVEL] += np.maximum(_LEAST_LOG_RATE - after, 0)
        law = DemandLaw.of(mean, doubt, lumpiness, swing)
        usual = law.between(edges)
        opened = counts[:, None] * usual / (usual + sales.closure_odds)
        rivals = DemandLaw.of(mean, doubt, *CANDIDATES).between(edges)
        credit = counts[:, None] * np.log(rivals + sales.closure_odds)
        lows, highs = law.below(edges)
        bins = opened * self.scatter.binned(series, lows, highs)
        distinct, totals = _by_series(series, credit, bins, opened[:, 0])
        self.scatter.weigh(distinct, *totals)
        self._note_runs(series, pulls, law)
        if not math.isfinite(day):
            self.weights.refit()
            return
        keys = effect_keys(self.calendar, day)
        self.occasions.learn(keys, *self.change.common_surprise())
        evidence = None
        if len(distinct) == len(series):
            jumped = DemandLaw.of(mean + JUMPS, doubt + _JUMP_BLUR, lumpiness, swing).between(edges)
            evidence = (jumped + sales.closure_odds) / (usual + sales.closure_odds)
        self.change.close(distinct, evidence)

    def forms(self, series: Ints, situations: Situations, *, is_result: bool = False) -> Floats:
        """A holiday Monday is no Monday, so a special day has a column that undoes the weekday."""
        special = dict(self._special_rows(situations))
        for name in special.keys() - self._evening_out.keys() if is_result else ():
            self._evening_out[name] = self.weights.add_column(self.weights.add_family(_EVENING_OUT))
        forms = self.encoder.forms(situations)
        for name, rows in special.items():
            if name in self._evening_out:
                usual = self.encoder.departures(forms[rows])
                forms[rows, self._evening_out[name]] = -self.weights.read(series[rows], usual).mean
        return forms

    def log_rates(self, situations: Situations) -> "LogRates":
        series = self.weights.find(situations.groups)
        forms, periods = self.forms(series, situations), self.periods_until(situations)
        self.change.mark(forms, periods)
        reading, ahead = self.weights.read(series, forms), self.change.ahead(series, forms, periods)
        special = np.zeros((2, len(series)))
        for day, rows in _by_day(situations):
            special[0, rows], special[1, rows] = self.occasions.law(effect_keys(self.calendar, day))
        mean, doubt = reading.mean + ahead.mean + special[0], reading.variance + ahead.variance
        return LogRates(series, forms, mean, doubt, ahead.shock + special[1], special[0])

    def forecast(self, situations: Situations, rates: "LogRates") -> DemandForecast:
        series, (lumpiness, swing) = rates.series, self.scatter.variances(rates.series)
        doubt = (rates.doubt + rates.shock)[:, None]
        law = DemandLaw.of(rates.mean[:, None], doubt, lumpiness, swing)
        lasting = (
            rates.doubt / (swing + doubt + lumpiness / np.exp(law.centre) / law.leverage)[:, 0]
        )
        chances, periods = np.zeros((3, len(series))), self.periods_until(situations)
        is_unchecked = np.zeros(len(series), np.bool_)
        for day, occasion, rows in self._occasions(situations):
            chances[:, rows] = self.closures.chances(series[rows], occasion, periods[rows][0])
            is_unchecked[rows] = self.closures.are_unchecked(series[rows], occasion)
            if self._gaps and (shut := self._gaps.chances(day)) is not None:
                chances[:2, rows] += (1 - chances[:2, rows]) * shut
        blind = np.fmax(self._clock - self._shown[series], 0) + 1
        is_due = blind * np.maximum(np.exp(np.minimum(rates.mean, 5)), _LEAST_HOPED) > _MOST_UNSEEN
        is_due |= self._runs[series] > _PLAUSIBLE_RUN
        is_blind = np.where(chances[0] > 0.5, is_unchecked, is_due) & (chances[1] < 0.5)
        return DemandForecast(
            law,
            self.scatter.shape(series),
            self.scatter.grains[series, None],
            ClosedChances(*chances),
            lasting,
            np.maximum(self._runs[series] - _PLAUSIBLE_RUN, 0),
            is_blind,
        )

    def periods_until(self, situations: Situations) -> Floats:
        """A row with no date is for the next period."""
        return np.where(np.isnan(situations.days), 1, self.calendar.periods_until(situations.days))

    @property
    def special_columns(self) -> dict[str, int]:
        return self._evening_out

    def _open(self, day: float) -> None:
        latest = self.calendar.latest
        self.calendar.note(day)
        keys, self.calendar.latest = effect_keys(self.calendar, day), latest
        self.change.open(day, *self.occasions.law(keys))
        periods = (day - latest) / self.calendar.period if day > latest else 1.0
        self._clock += periods
        self.closures.wait(periods)
        if self._gaps:
            self._gaps.note(latest, day)

    def _enrol(self, pulls: Pulls) -> Ints:
        series, size = self.weights.enrol(pulls.situations.groups), self.weights.size
        if size > len(self._runs):
            self.scatter.enrol(size)
            self.closures.enrol(size)
            self._runs, self._shown = with_room(self._runs, size), with_room(self._shown, size)
            self._is_sighted = with_room(self._is_sighted, size)
        self._shown[series] = np.fmin(self._shown[series], self._clock)
        return series

    def _edges(self, series: Ints, pulls: Pulls) -> Floats:
        """Until a series' demand has been seen whole, a sell-out means at most twice the sales."""
        sold = pulls.outcomes
        self.scatter.grains[series[sold != np.floor(sold)]] = FINE
        self._is_sighted[series[~pulls.sold_out]] = True
        half = self.scatter.grains[series] / 2
        edges = place_of(
            np.array([sold - half, np.where(pulls.sold_out, 2 * sold + 2, sold) + half])
        )
        edges[1, pulls.sold_out & self._is_sighted[series]] = _UNBOUNDED
        return edges[:, :, None]

    def _learn_closures(self, pulls: Pulls, reading: Reading, sales: _Sales) -> Floats:
        """Returns what to add to each row's likelihood, for the chance that it was closed."""
        mean, doubt = reading.mean[:, None], reading.variance[:, None]
        usual = DemandLaw.of(mean, doubt, sales.lumpiness, sales.swing).between(sales.edges)[:, 0]
        evidence, odds = (pulls.outcomes == 0) / usual, np.zeros(len(pulls))
        for _, occasion, rows in self._occasions(pulls.situations):
            series, told = reading.series[rows], evidence[rows]
            before = self.closures.chances(series, occasion)
            told = shared_evidence(before.total, told)
            odds[rows] = told * usual[rows] * before.total / (1 - before.total + 1e-9)
            distinct, [logs] = _by_series(series, np.log(told + 1e-300))
            if len(distinct) < len(series):
                before = self.closures.chances(distinct, occasion)
            self.closures.learn(distinct, occasion, before, np.exp(np.minimum(logs, 30)))
        return odds

    def _absorb(
        self, reading: Reading, forms: Floats, sales: _Sales, counts: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Expectation propagation.

        Returns each row's mean and doubt given all other results, and its mean given its own too.
        """
        precision, pull = np.zeros((2, len(counts)))  # of one result, about a form of 0
        for passes in range(1, _MOST_PASSES + 1):
            doubt = 1 / np.maximum(1 / reading.variance - precision, 0.01 / reading.variance)
            mean = reading.mean + doubt * (precision * reading.mean - pull)
            new_precision, new_pull = _site(mean, doubt, sales)
            more, harder = new_precision - precision, new_pull + new_precision * mean - pull
            self.weights.absorb(reading, counts * more, counts * (harder - more * reading.mean))
            precision, pull = precision + more, pull + harder
            told = np.abs(more) * reading.variance
            by_others = np.bincount(reading.series, counts * told)[reading.series] - told
            surprise, total = self.change.common_surprise()
            is_common = passes == 1 and len(counts) > 1 and surprise**2 > 4 * total
            if by_others.max() < 0.5 and not is_common:
                break
            reading = self.weights.read(reading.series, forms)
        return mean[:, None], doubt[:, None], (mean + doubt * pull) / (1 + doubt * precision)

    def _note_runs(self, series: Ints, pulls: Pulls, law: DemandLaw) -> None:
        self._shown[series] = self._clock
        half = self.scatter.grains[series] / 2
        edges = place_of(np.array([pulls.outcomes - half, pulls.outcomes + half]))
        reached = 1 - law.below(edges[:, :, None]).mean(axis=0)[:, 0]
        self._runs[series] -= np.log(np.maximum(reached, 0.02))
        self._runs[series[~(pulls.sold_out & self._is_sighted[series])]] = 0

    def _special_rows(self, situations: Situations) -> Iterator[tuple[str, Flags]]:
        yield from self.encoder.raised_flags(situations)
        if self.calendar.region and self.calendar.period == DAY:
            days = [
                day for day, _ in _by_day(situations) if day == day and self.calendar.holiday(day)
            ]
            if days:
                yield "holiday", np.isin(np.floor(situations.days), days)

    def _occasions(self, situations: Situations) -> Iterator[tuple[float, Occasion, Ints | slice]]:
        flags = dict(self.encoder.raised_flags(situations))
        for day, rows in _by_day(situations):
            if not flags:
                yield day, occasion_of(self.calendar, day), rows
                continue
            raised = np.array([column[rows] for column in flags.values()])
            codes = 2 ** np.arange(len(flags)) @ raised
            for code in np.unique(codes).tolist():
                names = tuple(name for bit, name in enumerate(flags) if code >> bit & 1)
                places = np.arange(len(situations))[rows][codes == code]
                yield day, occasion_of(self.calendar, day, names), places


class LogRates(NamedTuple):
    series: Ints
    forms: Floats
    mean: Floats
    doubt: Floats  # the variance of a usual period's
    shock: Floats  # what the period itself adds to that
    special: Floats  # the part of the mean that is the occasion's


def _site(mean: Floats, doubt: Floats, sales: _Sales) -> tuple[Floats, Floats]:
    """The precision and the pull, about the mean, that match each posterior's two moments."""
    spread = np.sqrt((1 - _BLURRED) * doubt)
    nodes = mean[:, None] + spread[:, None] * _NODES
    law = DemandLaw.of(nodes, _BLURRED * doubt[:, None], sales.lumpiness, sales.swing)
    total, first, second = ((law.between(sales.edges) + sales.closure_odds) @ _MOMENTS).T
    moved = first / total
    lost = (_MOMENTS[:, 2].sum() - second / total + moved**2) / (1 - _BLURRED)
    least = sales.swing[:, 0] / (sales.swing[:, 0] + doubt)
    left = np.minimum(np.maximum(1 - lost, least), 1)
    return (1 / left - 1) / doubt, moved / spread / left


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
