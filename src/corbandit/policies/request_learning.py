"""The learner of a user's own `RequestPolicy`, which is told of pulls one by one."""

import copy
from typing import Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Setup
from corbandit.errors import OptionError
from corbandit.model.features import Lesson
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.numerics.rng import Rng
from corbandit.policies.allocations import Allocations
from corbandit.policies.base import Request, RequestPolicy
from corbandit.policies.binding import NOT_AVAILABLE
from corbandit.policies.table_learning import TableLearner, kernel_rng


class RequestLearner(TableLearner):
    def __init__(self, policy: RequestPolicy, setup: Setup) -> None:
        super().__init__(policy, setup)
        policy.check_model(self.table)
        self._policy = copy.deepcopy(policy)
        self._state = self._policy.start(self.table, setup.features)

    def teach(self, pulls: Pulls, tickets: Floats | None = None) -> None:
        fits, cells = self._count(pulls)
        feedback = self.table.feedback
        arms = np.searchsorted(feedback.first_cell, cells, side="right") - 1
        columns = arms, cells - feedback.first_cell[arms], pulls.counts[fits].astype(np.int64)
        settings = pulls.situations[fits].settings(self.setup.features)
        for setting, arm, outcome, count in zip(settings, *map(list, columns), strict=True):
            lesson = Lesson(int(arm), ((int(outcome), int(count)),), setting)
            self._policy.learn(self._state, lesson)

    def allocate(self, requests: Requests, draws: int, rng: np.random.Generator) -> Allocations:
        shares, luck = np.zeros((len(requests), len(self.values))), kernel_rng(rng)
        settings = requests.situations.settings(self.setup.features)
        for rows, available, terms in self.alike(requests):
            payoff = self.table.line_under(terms) if terms else self.table.payoff
            for row in rows.tolist():
                (baseline,) = np.nonzero(self.values == requests.baselines[row])
                setting = settings[row]._replace(baseline=next(iter(baseline.tolist()), None))
                shares[row] = self._shares(Request(available, payoff, setting), draws, luck)
        return Allocations(np.broadcast_to(self.values, shares.shape), shares)

    def state(self) -> None:
        """Nothing tells us when a user's own policy is edited, so it always learns again."""

    def resume(self, state: Any) -> None:
        raise NotImplementedError

    def _shares(self, request: Request, draws: int, rng: Rng) -> Floats:
        exact = self._policy.shares(self._state, request, rng) if draws > 1 else None
        if exact is not None:
            return exact
        arms = [self._policy.choose(self._state, request, rng) for _ in range(draws)]
        if not all(arm in range(len(self.values)) and request.available[arm] for arm in arms):
            raise OptionError(NOT_AVAILABLE)
        return np.bincount(np.array(arms, np.int64), minlength=len(self.values)) / draws
