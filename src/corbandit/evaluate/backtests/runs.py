"""A backtest's unit of work: one policy, with one seed, on one part of a history."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.belief import Belief, Setup
from corbandit.evaluate.backtests.budgets import PacedBidder
from corbandit.evaluate.backtests.history import History, rows_by_value
from corbandit.evaluate.backtests.replay import Replay
from corbandit.evaluate.playing import play
from corbandit.model.features import Features
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import MISSING, Situations
from corbandit.policies.allocations import Allocations
from corbandit.policies.base import Policy
from corbandit.policies.deciding import Rules
from corbandit.policies.learner import Learner
from corbandit.policies.starting import start_learner


class Played(NamedTuple):
    arms: Floats  # for every row; NaN where it was given whole
    belief: Belief | None


@dataclass(frozen=True)
class PolicyRun:
    title: str
    history: History
    policy: Policy
    rules: Rules
    delay: int
    seed: int

    @property
    def size(self) -> int:
        return len(self.history)

    def run(self, advance: Callable[[int], None] | None = None) -> Played:
        world, setup = Replay(self.history, self.delay, self.seed, advance), self.history.setup
        if not self.policy.takes_request:
            play(LearnerForEachGroup(self.policy, setup), world, self.rules, self.seed)
            return Played(world.arms, None)
        learner = start_learner(self.policy, setup)
        budget = self.history.budget
        play(PacedBidder(learner, budget) if budget else learner, world, self.rules, self.seed)
        return Played(world.arms, learner.belief)


class LearnerForEachGroup:
    """How a policy that knows nothing of groups or features is used on a history that has them."""

    def __init__(self, policy: Policy, setup: Setup) -> None:
        self._policy, self._setup = policy, replace(setup, features=Features())
        self._learners: dict[int, Learner] = {}
        self._asked: list[tuple[int, Ints]] = []  # the latest requests, by group
        self.ticket_size = self._of(MISSING).ticket_size

    def teach(self, pulls: Pulls, tickets: Floats | None = None) -> None:
        for group, rows in rows_by_value(pulls.situations.groups.codes):
            own = replace(pulls[rows], situations=Situations.nowhere(len(rows)))
            self._of(group).teach(own, None if tickets is None else tickets[rows])

    def tickets(self, arms: Floats) -> Floats:
        tickets = np.empty((len(arms), self.ticket_size))
        for group, rows in self._asked:
            tickets[rows] = self._of(group).tickets(arms[rows])
        return tickets

    def allocate(self, requests: Requests, draws: int, rng: np.random.Generator) -> Allocations:
        found, self._asked = [], list(rows_by_value(requests.situations.groups.codes))
        for group, rows in self._asked:
            own = replace(requests[rows], situations=Situations.nowhere(len(rows)))
            found.append((rows, self._of(group).allocate(own, draws, rng)))
        arms, shares = np.zeros((2, len(requests), max(own.arms.shape[1] for _, own in found)))
        for rows, allocations in found:
            width = allocations.arms.shape[1]
            arms[rows] = allocations.arms[:, :1]
            arms[rows, :width], shares[rows, :width] = allocations.arms, allocations.shares
        return Allocations(arms, shares)

    def _of(self, group: int) -> Learner:
        if group not in self._learners:
            self._learners[group] = start_learner(self._policy, self._setup)
        return self._learners[group]
