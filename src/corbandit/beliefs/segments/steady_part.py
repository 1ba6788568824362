"""The belief for as long as nothing is seen to vary: `latent-ts`'s own, from the pooled counts."""

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.table.posterior import draw_posterior
from corbandit.beliefs.table.schedule import REFIT_GROWTH, maybe_draw
from corbandit.beliefs.table.table_belief import NONE, TableBelief, draw, recentre, start_belief
from corbandit.beliefs.varying import Draws, Part
from corbandit.model.model import Model
from corbandit.numerics.compiling import compile_entry
from corbandit.numerics.rng import Rng


class SteadyPart:
    """The centre is always fitted from scratch, so it depends on the dumped counts alone."""

    def __init__(self, model: Model, part: Part | None = None) -> None:
        self._model = model
        self.counts: Floats = part["counts"].copy() if part else np.zeros(model.n_cells)
        self._centred: Floats = part["centred"].copy() if part else np.zeros(model.n_cells)
        self._belief: TableBelief | None = None

    def learn(self, arm: int, counts: Floats) -> None:
        cells = slice(*self._model.feedback.first_cell[arm : arm + 2])
        self.counts[cells] += counts
        if self.counts[cells].sum() >= REFIT_GROWTH * self._centred[cells].sum():
            self._centred, self._belief = self.counts.copy(), None

    def draws(self, count: int, rng: Rng) -> Draws:
        return draw_posterior(self._model, self.counts, count, rng)

    def quick_draws(self, count: int, rng: Rng, narrow: bool) -> Draws:
        model = self._model
        if self._belief is None:
            belief = start_belief(model, doubt=False, rough=True)
            settle(self._holding(belief, self._centred))
            self._belief = belief
        mixes, means = np.empty((count, len(model.states))), np.empty((count, len(model.arms)))
        belief = self._holding(self._belief, self.counts)
        _draw_compiled(belief, narrow, rng, mixes, means)
        return Draws(mixes, model.lowest_reward + model.reward_span * means)

    def dump(self) -> Part:
        return {"counts": self.counts.copy(), "centred": self._centred.copy()}

    def _holding(self, belief: TableBelief, counts: Floats) -> TableBelief:
        belief.counts[:] = counts
        belief.pulls[:] = np.add.reduceat(counts, self._model.feedback.first_cell[:-1])
        return belief


def _draw_quickly(
    belief: TableBelief, narrow: bool, rng: Rng, mixes: Floats, means: Floats
) -> None:
    """Narrow draws are `latent-ts`'s: they hold the leader's law, and ever more are the centre."""
    leader = 0
    for arm in range(len(belief.means)):
        if belief.centre_means[arm] > belief.centre_means[leader]:
            leader = arm
    for index in range(len(means)):
        values, drawn = belief.fit.values, belief.means
        if not narrow:
            draw(belief, rng, NONE)
        elif not maybe_draw(belief, rng, leader):
            values, drawn = belief.centre_values[0], belief.centre_means
        for state in range(mixes.shape[1]):
            mixes[index, state] = values[len(belief.counts) + state]
        for arm in range(means.shape[1]):
            means[index, arm] = drawn[arm]


_draw_compiled = compile_entry(_draw_quickly, "auto's draws")


def _settle(belief: TableBelief) -> None:
    for _ in range(3):
        recentre(belief)


settle = compile_entry(_settle, "the belief's centre")
