"""The belief for stocking, where a result shows the demand, or that it reached the stock."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.belief import Effect, LastingChange, Outlook, Setup
from corbandit.beliefs.demand.blocks import BlockLearning
from corbandit.beliefs.demand.closures import ClosedChances
from corbandit.beliefs.demand.forecast import DemandForecast
from corbandit.beliefs.demand.law import DemandLaw
from corbandit.beliefs.demand.regression import DemandRegression
from corbandit.beliefs.forecasts import Forecaster
from corbandit.beliefs.regression.change import SPELL
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations

_MOST_STATES = 400  # of an outlook
_MOST_ARMS = 60  # of an outlook on an open range


class DemandForecaster(Forecaster):
    def __init__(self, setup: Setup) -> None:
        self._blocks = BlockLearning(self._start(setup))

    def learn(self, pulls: Pulls) -> None:
        self._blocks.add(pulls)

    def coming_days(self, periods: int) -> Floats:
        return self.regression.calendar.coming_days(periods)

    def forecast(self, situations: Situations) -> DemandForecast:
        regression = self.regression
        return regression.forecast(situations, regression.log_rates(situations))

    def paths(self, situations: Situations, count: int, rng: np.random.Generator) -> Floats:
        return self.forecast(situations).draws(situations.groups.codes, count, rng)

    def has_seen(self, groups: Categories) -> Flags:
        return self.regression.weights.find(groups) > 0

    def grains(self, groups: Categories) -> Floats:
        return self.regression.scatter.grains[self.regression.weights.find(groups)]

    def search_limits(self, groups: Categories) -> Floats:
        return self.regression.blind_spots.search_limits(self.regression.weights.find(groups))

    def reasons(self, situations: Situations) -> dict[str, Floats]:
        regression = self.regression
        rates, weights = regression.log_rates(situations), regression.weights
        forecast = regression.forecast(situations, rates)
        departures = regression.encoder.departures(rates.forms, everything=True)
        parts = regression.encoder.columns
        for name, column in regression.special_columns.items():
            parts.setdefault(name, []).append(column)
            departures[:, column] = rates.forms[:, column]
        parts["recent days"] = [SPELL]
        departures[:, SPELL] = rates.forms[:, SPELL]
        logs = {}
        for name, columns in parts.items():
            forms = np.zeros(departures.shape)
            forms[:, columns] = departures[:, columns]
            logs[name] = weights.read(rates.series, forms).mean
        of_day = "holiday" if regression.calendar.period == 1 else "season"
        logs[of_day] = logs.get(of_day, 0) + rates.special
        factors = {name: np.exp(log) for name, log in logs.items() if log.any()}
        usual = forecast.open_mean / np.exp(sum(logs.values()))
        return {"usual level": usual, **factors, "open": 1 - forecast.closed}

    def outlooks(self, requests: Requests, draws: int, rng: np.random.Generator) -> list[Outlook]:
        return [self._outlook(requests[row : row + 1], draws, rng) for row in range(len(requests))]

    def changes(self) -> list[LastingChange]:
        return self.regression.change.lasting()

    def effects(self, group: str | None) -> list[Effect]:
        regression, found = self.regression, []
        series = regression.weights.find(Categories.of([group]))
        for feature, category, step, forms in regression.encoder.contrasts():
            reading = regression.weights.read(series, forms[:1] - forms[1:])
            logs = reading.mean + np.sqrt(reading.variance) * ndtri([0.5, 0.025, 0.975])
            found.append(Effect(feature, category, step, None, *np.expm1(logs).tolist()))
        return found

    @property
    def regression(self) -> DemandRegression:
        return self._blocks.regression

    def _start(self, setup: Setup) -> DemandRegression:
        return DemandRegression(setup)

    def _outlook(self, request: Requests, draws: int, rng: np.random.Generator) -> Outlook:
        """Each draw has its own level, spread and shape."""
        regression = self.regression
        rates = regression.log_rates(request.situations)
        forecast = regression.forecast(request.situations, rates)
        menu = request.menus[request.menu_of[0]]
        top = max(float(forecast.quantile(np.array([0.995]))[0]), menu.lowest, 1.0)
        arms = menu.listed
        if arms is None:
            arms = np.unique(np.linspace(menu.lowest, min(top, menu.highest), _MOST_ARMS).round())
        states = np.union1d(np.linspace(0, max(top, 1), _MOST_STATES).round(), arms)

        levels = rates.mean + np.sqrt(rates.doubt) * rng.standard_normal(draws)
        variances, shapes = regression.scatter.draws(int(rates.series[0]), draws, rng)
        law = DemandLaw.of(levels[:, None], rates.shock, *variances)
        chances = ClosedChances(*(np.repeat(one, draws) for one in forecast.chances))
        each = replace(forecast, law=law, shape=shapes, chances=chances)
        reached = 1 - each.cdf(np.tile(states - forecast.grains[0], (draws, 1)))
        # Within a state that covers several whole numbers, the chance falls in a straight line.
        ahead = np.diff(states)
        sold = reached[:, 1:] * (ahead + 1) / 2 + reached[:, :-1] * (ahead - 1) / 2
        sold = np.cumsum(np.column_stack([np.zeros(draws), sold]), axis=1)
        price, cost, salvage = (request.terms[name][0] for name in ("price", "cost", "salvage"))
        means = (price - salvage) * sold[:, np.searchsorted(states, arms)] - (cost - salvage) * arms
        return Outlook(arms, means, states, np.maximum(-np.diff(reached, axis=1, append=0.0), 0))
