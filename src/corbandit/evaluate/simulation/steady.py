"""What plays in a simulation, where there is no context, group or time."""

import copy
from typing import Any

from corbandit.arrays import Flags
from corbandit.model.features import Features, Lesson
from corbandit.model.model import Model
from corbandit.numerics.rng import Rng
from corbandit.policies.base import Policy, Pull, Request, RequestPolicy


def player(policy: Policy, model: Model) -> Policy:
    """A private copy of the policy, or of its stand-in, in the form that the loop calls."""
    steady = copy.deepcopy(policy.when_steady(model))
    return _PlainRequests(steady, model) if isinstance(steady, RequestPolicy) else steady


class _PlainRequests(Policy):
    """Tells a `RequestPolicy` the same request in every round: the model's own payoff."""

    def __init__(self, policy: RequestPolicy, model: Model) -> None:
        self._policy, self._model = policy, model

    def start(self, model: Model) -> Any:
        return self._policy.start(model, Features())

    def choose(self, state: Any, available: Flags, rng: Rng) -> int:
        return self._policy.choose(state, Request(available, self._model.payoff), rng)

    def learn(self, state: Any, pull: Pull) -> None:
        outcome = int(pull.cell - self._model.feedback.first_cell[pull.arm])
        self._policy.learn(state, Lesson(int(pull.arm), ((outcome, 1),)))

    def __str__(self) -> str:
        return str(self._policy)
