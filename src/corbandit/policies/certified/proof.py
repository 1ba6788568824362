"""The best arm with a guarantee, by betting against every other. It uses correlation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.errors import ModelError, OptionError
from corbandit.model.model import Model
from corbandit.numerics.compiling import kernel
from corbandit.numerics.rng import Rng
from corbandit.options import NonNegative
from corbandit.policies.base import UNDECIDED, Pull
from corbandit.policies.certified.gaps import GapFit, arm_with_hidden_gap, start_gap_fit
from corbandit.policies.certified.planning import (
    BettingPlan,
    exploit,
    most_bets,
    replan,
    start_plan,
    write_bets,
)
from corbandit.policies.certified.wealth import HEADER, Wealth, settle, start_wealth
from corbandit.policies.identifier import Identifier

MAX_STATES = 1_000  # a plan can cost their cube
_GROWTH = 1.08  # each block ends when the pulls have grown by this factor
_NEEDS_EVERY_ARM = (
    "certified needs every arm to stay available, or its guarantee is void; "
    "start again with a model of the arms that remain"
)


class CertifiedState(NamedTuple):
    floor: float
    clock: Floats  # the pulls learnt, and how many end the block
    cumulative: Floats  # of the plan's allocation
    gaps: GapFit
    plan: BettingPlan
    wealth: Wealth


@kernel
def choose(state: CertifiedState, available: Flags, rng: Rng) -> int:
    uniform, arm, offered = rng.random(), 0, 0
    for other in range(len(available)):
        arm += state.cumulative[other] <= uniform
        offered += available[other]
    if offered < len(available):
        raise OptionError(_NEEDS_EVERY_ARM)
    return arm


@kernel
def write_ticket(state: CertifiedState, arm: int, ticket: Floats) -> None:
    first_cell = state.gaps.flat.first_cell
    write_bets(state.plan, first_cell[arm], first_cell[arm + 1], ticket)


@kernel
def learn(state: CertifiedState, pull: Pull) -> None:
    if answer(state) != UNDECIDED:
        return
    state.gaps.counts[pull.cell] += pull.weight
    state.clock[0] += pull.weight
    if len(pull.ticket) > 0:
        settle(state.wealth, pull.ticket, pull.cell - state.gaps.flat.first_cell[pull.arm])
    if answer(state) != UNDECIDED:
        exploit(state.plan, answer(state), state.floor)
        _accumulate(state.plan.allocation, state.cumulative)
    elif state.clock[0] >= state.clock[1]:
        state.clock[1] = state.clock[0] * _GROWTH
        replan(state.plan, state.gaps, state.wealth)
        _accumulate(state.plan.allocation, state.cumulative)


@kernel
def answer(state: CertifiedState) -> int:
    return int(state.wealth.winner[0])


@kernel
def _accumulate(allocation: Floats, cumulative: Floats) -> None:
    total = 0.0
    for arm in range(len(allocation) - 1):
        total = cumulative[arm] = total + allocation[arm]


@dataclass(frozen=True)
class Certified(Identifier):
    """Name an arm within `epsilon` of the best, and be wrong with probability at most `delta`.

    Each pull, of whichever arm, gives an unbiased estimate of every rival's gap to the leader. A
    rival is dropped once bets on that estimate have multiplied a stake by 1 / delta, which by
    Ville's inequality befalls the best arm with probability at most delta.

    That needs a steady mix, independent pulls, every arm available, and outcomes learnt in the
    order chosen, none left out. It also needs the table to be true, unless it is counted or `doubt`
    is set: then the estimates use the two arms' own rewards. `floor` is the least probability of
    each arm. A pull without a ticket informs the plans and stays out of the proof.

    Rewards may be hidden, if the table is trusted and the feedback determines every gap.
    """

    floor: NonNegative = 0.0
    doubt: bool = False

    needs_rewards = False
    name = "certified"
    proves = fixes_allocation = True
    choose = staticmethod(choose)
    learn = staticmethod(learn)
    write_ticket = staticmethod(write_ticket)
    answer = staticmethod(answer)

    def start(self, model: Model) -> CertifiedState:
        arms, epsilon = len(model.arms), self._scaled_epsilon(model)
        self._check_limit("states", len(model.states), MAX_STATES)
        if self.floor > 1 / arms:
            raise ModelError(f"floor can be at most 1/{arms} with {arms} arms, not {self.floor:g}")
        return CertifiedState(
            floor=self.floor,
            clock=np.zeros(2),
            cumulative=np.arange(1, arms + 1) / arms,
            gaps=start_gap_fit(model, trusts_table=self.relies_on_table(model)),
            plan=start_plan(model, epsilon, self.floor),
            wealth=start_wealth(arms, self.delta, has_epsilon=epsilon > 0),
        )

    def check_model(self, model: Model) -> None:
        """Refuse a model whose hidden rewards leave some gap with no unbiased estimate."""
        if model.hides_rewards:
            self._check_limit("states", len(model.states), MAX_STATES)
            self._check_hidden_rewards(model)
        super().check_model(model)

    def _check_hidden_rewards(self, model: Model) -> None:
        if not self.relies_on_table(model):
            hiding = next(arm.name for arm in model.table if arm.hides_reward)
            raise ModelError(
                f"{self} needs to see every reward when the table is doubted or counted, and arm "
                f"{hiding!r} hides its own; use auto, or certified on a table that is trusted"
            )
        if (arm := arm_with_hidden_gap(model)) is not None:
            raise ModelError(
                f"{self} needs to learn every gap, and no feedback tells how arm "
                f"{model.arms[0]!r} compares with arm {model.arms[arm]!r}; "
                "add an arm whose feedback does, or use auto"
            )

    def relies_on_table(self, model: Model) -> bool:
        return not (self.doubt or model.is_counted)

    def ticket_size(self, model: Model) -> int:
        outcomes = int(np.diff(model.flat.first_cell).max())
        return HEADER + most_bets(model) * (1 + outcomes * (2 if self.epsilon > 0 else 1))

    def allocation(self, state: CertifiedState, available: Flags) -> Floats:
        if not available.all():
            raise OptionError(_NEEDS_EVERY_ARM)
        return state.plan.allocation.copy()

    def survivors(self, state: CertifiedState) -> Flags:
        return state.wealth.survivors.copy()
