"""What every belief offers. It knows what the arms show, and never which one to play."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.model.features import Features
from corbandit.model.items import Items
from corbandit.model.model import Model
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests


@dataclass(frozen=True)
class Setup:
    """All that a learner depends on besides the results. If it changes, they are learnt again."""

    model: Model
    features: Features = field(default_factory=Features)
    holidays: str | None = None  # a country, with an optional region: "DE-BY"
    half_life: float | None = None  # in days
    items: Items = field(default_factory=Items)  # for `like`, and for where each one's prices lie
    gaps_are_closures: bool = True  # not where it is asked only about days that have rows


class Outlook(NamedTuple):
    """Honest draws for one request, on a usual day, for intervals and reports."""

    arms: Floats  # the request's whole list, or for an open range a grid that spans the belief
    means: Floats  # draws x arms, in the rewards' units and under the request's terms
    states: Floats  # positions in a table; on a line, the lowest value that each state covers
    mixes: Floats  # draws x states


class LastingChange(NamedTuple):
    group: str | None  # None for all groups at once
    day: float  # on which it was last judged
    factor: float  # in the demand, or in the odds that an offer succeeds


@dataclass(frozen=True)
class Effect:
    """What one feature does, as a relative change with its 95% interval: 0.6 is 60% more.

    A category is set against a typical pull, and a number's rise by `step` against no rise. What
    changes is the hidden value on a line (demand, say), or else the share of the state `state`.
    """

    feature: str
    category: str | None
    step: float | None
    state: str | None
    change: float
    low: float
    high: float


class Belief(ABC):
    """A function of the results and their dates. Asking it something changes no later answer.

    Its attributes are arrays, numbers, text, containers and objects of `corbandit.beliefs` and
    `corbandit.model`, so that it can be copied and cached whole.
    In a request, a missing value stands for a typical one, and a missing time for the latest.
    """

    @abstractmethod
    def learn(self, pulls: Pulls) -> None:
        """Take in results of one local day, which may come in several batches.

        Days never go back, since a learner rewinds to teach a late result in its place. Undated
        results come before all others.
        """

    @abstractmethod
    def outlooks(self, requests: Requests, draws: int, rng: np.random.Generator) -> list[Outlook]:
        """One for each request."""

    @abstractmethod
    def effects(self, group: str | None) -> list[Effect]:
        """What each feature does in a group or, for None, in a typical one."""

    def changes(self) -> list[LastingChange]:
        """Each series' latest jump, for alerts."""
        return []
