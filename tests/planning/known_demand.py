"""A forecaster that knows each group's Poisson demand, and exact answers to compare with."""

import itertools

import numpy as np
from scipy import stats

import corbandit as cb
from corbandit.beliefs.forecasts import Forecast, Forecaster
from corbandit.model.items import Items
from corbandit.model.position import Position
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations
from corbandit.policies.ordering.orders import orders_for

MONDAY = 20_003.0


class PoissonForecast(Forecast):
    def __init__(self, mean):
        self.mean, self.closed = mean, np.zeros(len(mean))
        self.day_off = self.idle = self.closed
        self.is_blind = np.zeros(len(mean), bool)

    def cdf(self, units):
        return stats.poisson.cdf(units.T, self.mean).T

    def quantile(self, shares):
        return stats.poisson.ppf(shares.T, self.mean).T.clip(min=0)


class KnownDemand(Forecaster):
    """`means` maps a group to its mean, or to a function of the days since MONDAY."""

    learn = outlooks = effects = reasons = None

    def __init__(self, means):
        self.means = means

    def coming_days(self, periods):
        return MONDAY + np.arange(periods)

    def forecast(self, situations):
        laws = [self.means[group] for group in situations.groups.tolist()]
        days = situations.days - MONDAY
        means = [law(day) if callable(law) else law for law, day in zip(laws, days, strict=True)]
        return PoissonForecast(np.array(means, float))

    def paths(self, situations, count, rng):
        mean = self.forecast(situations).mean
        return rng.poisson(mean[:, None], (len(mean), count)).astype(float)


def requests_for(model, groups, days=0, items=None, **more):
    days = MONDAY + np.full(len(groups), days, float)
    rows = [(group, group, fields) for group, fields in (items or {}).items()]
    at = Situations(Categories.of(groups), days)
    requests = Requests.of(model, at, items=Items.checked(rows, model))
    return Requests(**{name: getattr(requests, name) for name in requests.__slots__} | more)


def ordered(model, means, groups=None, draws=4000, **more):
    requests = requests_for(model, groups or list(means), **more)
    return orders_for(KnownDemand(means), requests, draws, np.random.default_rng(0))


class SmallShop:
    """One item, as a Markov decision process whose states list the stock by age and what is due."""

    def __init__(self, mean, top, pack=1, **terms):
        self.mean, self.pack, self.model = mean, pack, cb.problems.stocking(**terms)
        self.terms = terms = self.model.line.all_terms
        self.ages = 1 if terms["shelf_life"] == np.inf else terms["shelf_life"] - 1
        slots = [range(top + 1)] * self.ages + [range(0, top + 1, pack)] * terms["lead_time"]
        self.states = [state for state in itertools.product(*slots) if sum(state) <= top]
        self.orders = range(0, top + 1, pack)
        index = {state: position for position, state in enumerate(self.states)}
        self.chances = stats.poisson.pmf(np.arange(top + 1), mean)
        self.chances[-1] += stats.poisson.sf(top, mean)
        self.costs = np.full((len(index), len(self.orders)), np.inf)
        self.next = np.zeros((*self.costs.shape, top + 1), int)
        for (at, state), (choice, order) in itertools.product(
            enumerate(self.states), enumerate(self.orders)
        ):
            if sum(state) + order <= top:
                after, gains = zip(
                    *(self.step(state, order, d) for d in range(top + 1)), strict=True
                )
                self.next[at, choice] = [index[state] for state in after]
                margin = terms["price"] - terms["cost"]
                self.costs[at, choice] = margin * mean - self.chances @ gains

    def step(self, state, order, demand):
        """The next state and the period's profit, unit by unit."""
        terms, due = self.terms, [*state[self.ages :], order]
        shelf, sold = [due.pop(0), *state[: self.ages]], 0
        for age in reversed(range(len(shelf))):
            taken = min(shelf[age], demand - sold)
            shelf[age], sold = shelf[age] - taken, sold + taken
        if terms["shelf_life"] == np.inf:
            shelf = [sum(shelf), 0]
        expired = shelf.pop()
        profit = (terms["price"] - terms["cost"]) * sold - terms["holding"] * sum(shelf)
        return (*shelf, *due), profit - (terms["cost"] - terms["salvage"]) * expired

    def shortfall(self, choices=None):
        """A period's, in the long run: under the best orders, or else under these."""
        values, rows = np.zeros(len(self.states)), np.arange(len(self.states))
        costs, after = self.costs, self.next
        if choices is not None:
            costs, after = costs[rows, choices, None], after[rows, choices, None]
        for _ in range(2000):
            change = (costs + values[after] @ self.chances).min(axis=1) - values
            values += (change - change[0]) / 2
            if np.ptp(change) < 1e-6:
                break
        return change[0]

    def rule_choices(self, draws):
        states = np.array(self.states, float)
        groups = [str(at) for at in range(len(states))]
        orders = ordered(
            self.model,
            dict.fromkeys(groups, self.mean),
            draws=draws,
            items={group: {"pack": self.pack} for group in groups},
            position=Position(states[:, : self.ages], states[:, self.ages :]),
        )
        room = np.isfinite(self.costs).sum(axis=1) - 1
        return np.minimum(orders.quantities // self.pack, room).astype(int)
