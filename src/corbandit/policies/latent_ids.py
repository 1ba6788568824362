"""Information-directed sampling on the mix. docs/algorithms.md has the reasoning."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.table.priors import choosing_levels, has_ordered_feedback
from corbandit.beliefs.table.table_belief import (
    NONE,
    TableBelief,
    draw,
    recentre,
    start_belief,
)
from corbandit.model.model import Model
from corbandit.numerics.compiling import compile_entry, kernel, numeric_kernel
from corbandit.numerics.rng import Rng
from corbandit.options import NonNegative
from corbandit.policies.base import Policy, Pull
from corbandit.policies.information import Poll, add_draw, clear_poll, share_out, start_poll

# A plan lasts until all the pulls, or any one arm's, have grown by so much.
_GROWTH = 0.15
_ARM_GROWTH, _ARM_PULLS = 1.3, 2.0
# A longer plan takes more draws, and none outlasts the longest. So fresh draws never stop coming,
# and a rival is found in the end however unlikely it looks.
_LEAST_DRAWS = 48
_PULLS_A_DRAW = 16
_SHORTEST_PLAN, _LONGEST_PLAN = 1e-9, 4096.0  # the shortest lasts until any result comes

# Whatever is learnt early pays for longest, so the urgency of exploring falls towards the least.
LEAST_URGENCY = 0.5
HALFWAY = 1000.0
THOMPSON_SHARE = 0.3  # of the early pulls, where `_needs_spreading`


class LatentIDSState(NamedTuple):
    belief: TableBelief
    poll: Poll  # its shares are the plan
    exploration: float
    thompson_share: float
    rng: Rng  # for plans alone, so that the next plan is known before the next choice is made
    planned_among: Flags
    due: Floats  # each arm's pulls at which the plan goes stale
    pulls_left: Floats  # one number; the plan is stale unless it is above 0


@kernel
def choose(state: LatentIDSState, available: Flags, rng: Rng) -> int:
    if not _has_plan(state, available):
        _plan(state, available)
        _stir(state.rng, rng.random())
    left, chosen = rng.random(), 0
    for arm, share in enumerate(state.poll.shares):
        if share > 0 and left >= 0:
            left, chosen = left - share, arm
    return chosen


@kernel
def _has_plan(state: LatentIDSState, available: Flags) -> bool:
    changes = 0
    for arm in range(len(available)):
        changes += int(available[arm] != state.planned_among[arm])
    return bool(changes == 0 and state.pulls_left[0] > 0)


@numeric_kernel
def _plan(state: LatentIDSState, available: Flags) -> None:
    belief, poll, pulls = state.belief, state.poll, state.belief.pulls.sum()
    draws = _LEAST_DRAWS
    if state.pulls_left[0] <= 0:
        _refit(state, pulls)
        draws = max(draws, int(state.pulls_left[0] / _PULLS_A_DRAW))
    _stir(state.rng, pulls)
    clear_poll(poll)
    for _ in range(draws):
        draw(belief, state.rng, NONE)
        _stretch_means(belief)
        add_draw(poll, belief.means, belief.fit.values, available)
    earliness = 1 / (1 + pulls / HALFWAY)
    share_out(poll, available, LEAST_URGENCY + state.exploration * earliness)
    for arm in range(len(available)):
        towards_thompson = poll.votes[arm] / draws - poll.shares[arm]
        poll.shares[arm] += state.thompson_share * earliness * towards_thompson
        state.planned_among[arm] = available[arm]


@kernel
def _refit(state: LatentIDSState, pulls: float) -> None:
    recentre(state.belief)
    state.pulls_left[0] = min(max(_GROWTH * pulls, _SHORTEST_PLAN), _LONGEST_PLAN)
    for arm in range(len(state.due)):
        state.due[arm] = _ARM_GROWTH * state.belief.pulls[arm] + _ARM_PULLS


@kernel
def _stretch_means(belief: TableBelief) -> None:
    """Move the last draw away from the centre, as far as the likely levels ask."""
    stretch = 0.0
    for level, probability in enumerate(belief.level_probability):
        stretch += probability * belief.levels.stretch[level]
    for arm in range(len(belief.means)):
        belief.means[arm] += stretch * (belief.means[arm] - belief.centre_means[arm])


@kernel
def _stir(rng: Rng, number: float) -> None:
    """Make what the generator gives next depend on `number`."""
    rng.words[0] ^= np.uint64(number * 2.0**20 % 2.0**62)
    for _ in range(16):
        rng.random()


@kernel
def learn(state: LatentIDSState, pull: Pull) -> None:
    state.belief.counts[pull.cell] += pull.weight
    state.belief.pulls[pull.arm] += pull.weight
    state.pulls_left[0] -= pull.weight
    if state.belief.pulls[pull.arm] >= state.due[pull.arm]:
        state.pulls_left[0] = 0.0


@dataclass(frozen=True)
class LatentIDS(Policy):
    """Play the arms that lose least for what they show about which arm is best.

    This is information-directed sampling (Russo and Van Roy, 2014). Unlike Thompson sampling, it
    will play an arm that can't be the best if that arm shows enough, so it suits hidden rewards.

    `exploration` says how much sooner it explores over the first few thousand pulls; lower it for
    a short run. `doubt` is as in `latent-ts`. Its regret is measured, not proved.
    """

    doubt: bool = False
    exploration: NonNegative = 5.0

    name = "latent-ids"
    counts_suffice = True
    needs_rewards = False
    choose = staticmethod(choose)
    learn = staticmethod(learn)

    def start(self, model: Model) -> LatentIDSState:
        belief = start_belief(model, self.doubt, rough=True, levels_for=choosing_levels)
        return LatentIDSState(
            belief=belief,
            poll=start_poll(model),
            exploration=float(self.exploration),
            thompson_share=THOMPSON_SHARE if _needs_spreading(model, belief) else 0.0,
            rng=Rng.seeded(0),
            planned_among=np.zeros(len(model.arms), dtype=np.bool_),
            due=np.zeros(len(model.arms)),
            pulls_left=np.zeros(1),
        )

    def allocation(self, state: LatentIDSState, available: Flags) -> Floats:
        if not _has_plan(state, available):
            state = _copied(state)  # keeping a plan made now would change later choices
            _compiled_plan(state, available)
        return state.poll.shares.copy()


def _needs_spreading(model: Model, belief: TableBelief) -> bool:
    """Whether some pulls should go to each arm that may be best, as in Thompson sampling.

    Only an arm's own pulls can refute a doubted table. And a price shows one number, so a batch of
    choices that all went to the most telling price would learn little more than the first few did.
    """
    return bool(belief.doubted.any()) or (has_ordered_feedback(model) and not model.hides_rewards)


def _make_plan(state: LatentIDSState, available: Flags) -> None:
    _plan(state, available)


_compiled_plan = compile_entry(_make_plan, "latent-ids's allocation")


def _copied(value: Any) -> Any:
    """Nested named tuples with their writable arrays copied. Nothing else in them can change."""
    if isinstance(value, tuple):
        return type(value)(*map(_copied, value))
    return value.copy() if isinstance(value, np.ndarray) and value.flags.writeable else value
