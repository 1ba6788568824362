"""When `latent-ts` draws, and when it fits its centre again. docs/algorithms.md has the reasons."""

from corbandit.beliefs.table.table_belief import NONE, TableBelief, draw
from corbandit.numerics.compiling import kernel
from corbandit.numerics.rng import Rng

REFIT_GROWTH = 1.05  # the centre is fitted again once any arm's pulls have grown by this factor

# The share of rounds that draw falls from 1 towards the least, and is halfway after so many pulls.
_LEAST_DRAWING = 0.25
_HALFWAY = 2000.0


@kernel
def maybe_draw(belief: TableBelief, rng: Rng, leader: int) -> bool:
    """Draw with the leader's law held, or return False if this round is to play the leader."""
    drawing = _LEAST_DRAWING + (1 - _LEAST_DRAWING) / (1 + belief.pulls.sum() / _HALFWAY)
    if rng.random() >= drawing:
        return False
    draw(belief, rng, leader if belief.pulls[leader] > 0 else NONE)
    return True
