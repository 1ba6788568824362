"""A policy at work, in batches. Every entry point teaches and asks one of these."""

from abc import ABC, abstractmethod

import numpy as np

from corbandit.beliefs.belief import Belief, Setup
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations


class BatchLearner(ABC):
    """It holds only what follows from facts, so it can be made again. One thread may use it."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def teach(self, pulls: Pulls) -> None:
        """Take in results, of any dates and in any order."""

    @abstractmethod
    def allocate(self, requests: Requests, draws: int, rng: np.random.Generator) -> Allocations:
        """What it would play, from at most so many draws. Asking teaches nothing.

        One draw is enough to choose. More give each arm's probability, for a log.
        """

    @property
    def belief(self) -> Belief | None:
        """What `auto` believes. Other policies have no belief that a report can read."""
        return None
