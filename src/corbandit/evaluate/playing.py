"""The one way to play: a world asks, a learner allocates, the rules decide, the world answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations
from corbandit.policies.deciding import Decisions, Rules, decide

_SHARED_DRAWS = 32  # the most that one allocation rests on, where many choices share it


class Turn(NamedTuple):
    """The results that have just arrived, and then the choices to make, if there are any."""

    news: Pulls | None
    requests: Requests | None
    are_alike: bool = False  # the requests are all the same, so one allocation serves them
    were_decided: Flags | None = None  # which of the news follow from decisions, if not all


class Environment(ABC):
    """A world to play in. It alone knows the hidden states, and it keeps the score."""

    groups: int = 0  # how many names the requests' groups have
    hold: int = 1  # how many pulls one decision stands for

    @abstractmethod
    def turns(self) -> Iterator[Turn]:
        """Each turn's requests are answered before the next turn is asked for."""

    @abstractmethod
    def answer(self, decisions: Decisions) -> None:
        """Carry out the latest turn's decisions."""


class Player(Protocol):
    """The part of a `Learner` that playing needs."""

    ticket_size: int

    def teach(self, pulls: Pulls, tickets: Floats | None = None) -> None: ...

    def allocate(self, requests: Requests, draws: int, rng: np.random.Generator) -> Allocations: ...

    def tickets(self, arms: Floats) -> Floats: ...


def play(learner: Player, world: Environment, rules: Rules, *seed: int) -> None:
    """The learner is left knowing every result that the world has sent."""
    rng, lots = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
    last_arms = np.full(world.groups + 1, np.nan)  # the last is for rows with no group
    waiting = np.empty((0, learner.ticket_size))  # results come in the order of their decisions
    for news, requests, are_alike, were_decided in world.turns():
        if news is not None and learner.ticket_size:
            rows = np.arange(len(news)) if were_decided is None else np.flatnonzero(were_decided)
            tickets = np.full((len(news), learner.ticket_size), np.nan)
            tickets[rows], waiting = np.split(waiting, [len(rows)])
            learner.teach(news, np.where(news.chosen[:, None], tickets, np.nan))
        elif news is not None:
            learner.teach(news)
        if requests is None:
            continue
        groups, luck = requests.situations.groups.codes, lots.random((len(requests), 2))
        if are_alike and len(requests) > 1:
            one = learner.allocate(requests[:1], min(len(requests), _SHARED_DRAWS), rng)
            rows = np.zeros(len(requests), dtype=np.int64)
            allocations = Allocations(one.arms[rows], one.shares[rows])
        else:
            allocations = learner.allocate(requests, 1, rng)
        decisions = decide(allocations, requests, rules, last_arms[groups], luck)
        if rules.max_step:
            last_arms[groups[~decisions.held_out]] = decisions.arms[~decisions.held_out]
        if learner.ticket_size:
            tickets = learner.tickets(decisions.arms).repeat(world.hold, axis=0)
            waiting = np.vstack([waiting, tickets])
        world.answer(decisions)
