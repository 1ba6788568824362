"""Driving a policy from Python, through the same functions that the simulator runs."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import OptionError
from corbandit.model.model import Model
from corbandit.numerics.rng import Rng
from corbandit.policies.base import UNDECIDED, Policy, Pull
from corbandit.policies.binding import NOT_AVAILABLE, bind

ALLOCATION_DRAWS = 1000


class Driver:
    """One policy's state on one model. It speaks in indices, and isn't safe across threads."""

    def __init__(self, policy: Policy, model: Model) -> None:
        self.policy = policy = copy.deepcopy(policy)
        self.model = model
        policy.check_model(model)
        self.state = policy.start(model)
        self.ticket_size = policy.ticket_size(model)
        self._cell_arm, self._cell_reward = model.flat.cell_arm, model.flat.cell_reward
        self._choose = bind(_build_choose, policy, policy.choose, policy.write_ticket)
        self._learn = bind(_build_learn, policy, policy.learn)

    def choose(self, available: Flags, rng: Rng, count: int = 1) -> tuple[Ints, Floats]:
        """`count` arms chosen from the present state, and a row of ticket for each."""
        arms, tickets = np.empty(count, dtype=np.int64), np.zeros((count, self.ticket_size))
        self._choose(self.state, available, rng, arms, tickets)
        return arms, tickets

    def allocation(self, available: Flags, rng: Rng, draws: int = ALLOCATION_DRAWS) -> Floats:
        """Each arm's probability of being chosen: exact if the policy knows it, else counted."""
        exact = self.policy.allocation(self.state, available)
        if exact is not None:
            return exact
        before = [array.copy() for array in self.learnt_arrays()]
        try:
            arms, _ = self.choose(available, rng, draws)
        finally:  # `choose` may keep something for its next call, and asking must change nothing
            self.restore(before)
        return np.bincount(arms, minlength=len(available)) / draws

    def ticket(self, arm: int) -> Floats:
        """The ticket for an arm that was sampled from `allocation`."""
        ticket = np.zeros(self.ticket_size)
        self.policy.write_ticket(self.state, arm, ticket)
        return ticket

    def learn(
        self, cells: Ints, tickets: Floats | None = None, weights: Floats | None = None
    ) -> None:
        """Learn outcomes in order. Without tickets, the policy is told it didn't choose them."""
        tickets = np.empty((len(cells), 0)) if tickets is None else tickets
        weights = np.ones(len(cells)) if weights is None else weights
        self._learn(self.state, self._cell_arm, self._cell_reward, cells, weights, tickets)

    def learn_counts(self, counts: Floats) -> None:
        """Learn a count for every cell at once. The policy must declare `counts_suffice`."""
        cells = np.flatnonzero(counts > 0)
        self.learn(cells, weights=np.asarray(counts[cells], dtype=np.float64))

    def answer(self) -> int | None:
        """The arm that an identifying policy has settled on."""
        arm = self.policy.answer(self.state)
        return None if arm == UNDECIDED else int(arm)

    def learnt_arrays(self) -> list[NDArray[Any]]:
        """The arrays that can change, in a state that is a tuple."""
        return list(_writable_arrays(self.state))

    def restore(self, arrays: list[NDArray[Any]]) -> None:
        for array, saved in zip(self.learnt_arrays(), arrays, strict=True):
            array[...] = saved


def _writable_arrays(value: Any) -> Iterator[NDArray[Any]]:
    if isinstance(value, tuple):
        for part in value:
            yield from _writable_arrays(part)
    elif isinstance(value, np.ndarray) and value.flags.writeable:
        yield value


def _build_choose(
    choose: Callable[..., int], write_ticket: Callable[..., None]
) -> Callable[..., None]:
    def choose_many(state: Any, available: Flags, rng: Rng, arms: Ints, tickets: Floats) -> None:
        for index in range(len(arms)):
            arm = choose(state, available, rng)
            if not (0 <= arm < len(available) and available[arm]):
                raise OptionError(NOT_AVAILABLE)
            write_ticket(state, arm, tickets[index])
            arms[index] = arm

    return choose_many


def _build_learn(learn: Callable[..., None]) -> Callable[..., None]:
    def learn_many(
        state: Any, cell_arm: Ints, cell_reward: Floats, cells: Ints, weights: Floats, tickets: Any
    ) -> None:
        for index, cell in enumerate(cells):
            pull = Pull(cell_arm[cell], cell, cell_reward[cell], weights[index], tickets[index])
            learn(state, pull)

    return learn_many
