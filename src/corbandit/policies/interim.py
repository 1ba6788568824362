"""The row-by-row beliefs behind the batch contract, until each kind has its own."""

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Belief, Outlook, Setup
from corbandit.beliefs.starting import start_varying_belief
from corbandit.beliefs.varying import Effect
from corbandit.model.features import Lesson
from corbandit.model.line import StockLine
from corbandit.model.model import Model
from corbandit.model.payoff import Payoff
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.numerics.rng import Rng
from corbandit.policies.allocations import Allocations


class RowBelief(Belief):
    def __init__(self, setup: Setup) -> None:
        self.features, model = setup.features, setup.model
        if isinstance(model.line, StockLine):
            top = 1999 if not model.line.has_table else int(model.line.values.max())
            model = Model.on_line(StockLine(range(top + 1), 1, 0))
        elif model.line:
            prices = {price for item in setup.items.values() for price in item.prices}
            values = sorted({*model.line.options, *prices})
            model = Model.on_line(type(model.line)(values, **model.line.terms))
        self.model, self.inner = model, start_varying_belief(model, self.features)
        assert model.menu is not None
        self.menu = model.menu

    def index(self, arms: Floats) -> list[int]:
        return list(np.minimum(np.searchsorted(self.menu, arms), len(self.menu) - 1).tolist())

    def payoff(self, requests: Requests, row: int) -> Payoff:
        line = self.model.line
        return line.with_terms(requests.terms_of(row)) if line else self.model.payoff

    def learn(self, pulls: Pulls) -> None:
        arms, outcomes = pulls.arms, pulls.outcomes
        if isinstance(self.model.line, StockLine):
            outcomes = np.minimum(outcomes, self.menu[-1])
            arms = np.where(pulls.sold_out, outcomes, self.menu[-1])
        settings = pulls.situations.settings(self.features)
        for arm, seen, count, at in zip(
            self.index(arms), outcomes, pulls.counts, settings, strict=True
        ):
            self.inner.learn(Lesson(arm, ((int(seen), int(count)),), at))

    def outlooks(self, requests: Requests, draws: int, rng: np.random.Generator) -> list[Outlook]:
        found, line = [], self.model.line
        states = np.r_[0, line.thresholds] if line else np.arange(float(len(self.model.states)))
        for row, at in enumerate(requests.situations.settings(self.features)):
            listed = requests.menus[requests.menu_of[row]].listed
            arms = self.menu if listed is None else listed
            luck = Rng.seeded(int(rng.integers(2**53)))
            mixes, means = self.inner.draws(at, self.payoff(requests, row), draws, luck)
            found.append(Outlook(arms, means[:, self.index(arms)], states, mixes))
        return found

    def effects(self, group: str | None) -> list[Effect]:
        return self.inner.effects(group)


def best_of_draws(
    belief: RowBelief, requests: Requests, draws: int, rng: np.random.Generator
) -> Allocations:
    arms, luck = np.empty((len(requests), draws)), Rng.seeded(int(rng.integers(2**53)))
    for row, at in enumerate(requests.situations.settings(belief.features)):
        offered = requests.menus[requests.menu_of[row]].offered
        offered = belief.menu if offered is None else offered
        means = belief.inner.rough_means(at, belief.payoff(requests, row), draws, luck)
        arms[row] = offered[means[:, belief.index(offered)].argmax(axis=1)]
    return Allocations.of_draws(arms)
