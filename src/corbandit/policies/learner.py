"""A policy at work, in batches. Every entry point teaches and asks one of these."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Belief, Setup
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations


class Learner(ABC):
    """It holds only what follows from facts, so it can be made again. One thread may use it."""

    ticket_size = 0  # how many numbers the policy fixes as it chooses, such as a bet
    horizon = -math.inf  # the earliest day that it can still be taught; `resume` may move it

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def teach(self, pulls: Pulls, tickets: Floats | None = None) -> None:
        """Take in results, of any dates. `tickets` has a row for each, of NaN where it has none."""

    @abstractmethod
    def allocate(self, requests: Requests, draws: int, rng: np.random.Generator) -> Allocations:
        """What it would play, from at most so many draws. Asking teaches nothing.

        One draw is enough to choose. More give each arm's probability, for a log.
        """

    @abstractmethod
    def best(self, requests: Requests, rng: np.random.Generator) -> Floats:
        """The offered arm that pays most on average, for when exploring has ended."""

    @abstractmethod
    def state(self) -> Any:
        """What it has learnt, as plain data to be cached at once; None if that can't be done."""

    @abstractmethod
    def resume(self, state: Any) -> None:
        """Make a fresh learner carry on from another's `state`."""

    def tickets(self, arms: Floats) -> Floats:
        """A row for each of these arms, were it chosen now."""
        return np.empty((len(arms), 0))

    def answer(self) -> float | None:
        """The arm that an identifying policy has settled on."""
        return None

    @property
    def belief(self) -> Belief | None:
        """What `auto` believes. Other policies have no belief that a report can read."""
        return None
