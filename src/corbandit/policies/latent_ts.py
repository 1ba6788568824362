"""Thompson sampling on the mix. docs/algorithms.md has the reasoning."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.table.schedule import REFIT_GROWTH, maybe_draw
from corbandit.beliefs.table.table_belief import TableBelief, recentre, start_belief
from corbandit.model.model import Model
from corbandit.numerics.compiling import kernel
from corbandit.numerics.rng import Rng
from corbandit.policies.base import Policy, Pull
from corbandit.policies.ties import best_of


class LatentTSState(NamedTuple):
    belief: TableBelief
    due: Floats  # each arm's pulls at which the centre goes stale
    stale: Flags  # one flag


@kernel
def choose(state: LatentTSState, available: Flags, rng: Rng) -> int:
    belief = state.belief
    if state.stale[0]:
        _refit(state)
    leader = best_of(belief.centre_means, available, rng)
    return best_of(belief.means, available, rng) if maybe_draw(belief, rng, leader) else leader


@kernel
def _refit(state: LatentTSState) -> None:
    recentre(state.belief)
    state.stale[0] = False
    for arm in range(len(state.due)):
        state.due[arm] = REFIT_GROWTH * state.belief.pulls[arm]


@kernel
def learn(state: LatentTSState, pull: Pull) -> None:
    state.belief.counts[pull.cell] += pull.weight
    state.belief.pulls[pull.arm] += pull.weight
    state.stale[0] |= state.belief.pulls[pull.arm] >= state.due[pull.arm]


@dataclass(frozen=True)
class LatentTS(Policy):
    """Draw a mix from its posterior, and play the arm that is best under it.

    Two changes spare pulls that teach little. A draw holds the leading arm's outcome law at its
    estimate, since playing the leader settles that at no cost. And a growing share of rounds, up to
    three in four, play the leader with no draw (Jin, Yang, Xiao and Xu, 2023).

    An exact or noisy table is trusted. How far to trust a counted one is learnt, and an arm's own
    pulls always win in the end; `doubt` treats any table so. Its regret is measured, not proved.
    """

    doubt: bool = False

    name = "latent-ts"
    counts_suffice = True
    needs_rewards = False
    choose = staticmethod(choose)
    learn = staticmethod(learn)

    def start(self, model: Model) -> LatentTSState:
        belief = start_belief(model, self.doubt, rough=True)
        return LatentTSState(belief, np.zeros(len(model.arms)), np.ones(1, dtype=np.bool_))
