"""The chance that nothing at all is demanded, as when a shop is shut.

Such days say nothing of the demand on others, so they have a regression of their own. Each sign
(always, a category, a number far above its mean) adds to the chance. A closure is blamed mostly on
the signs that are rare, or that have been to blame before.
"""

import numpy as np

from corbandit.arrays import Flags, Floats

_LEAST, _MOST = 0.01, 0.98
# Added on a group's first day, or one closed day would pass for a product that nobody wants.
_AT_FIRST = 0.25


def closure_chance(closures: Floats, signs: Flags) -> float:
    """`closures` has two rows: what each sign adds to the chance, and how often it was seen."""
    chances, seen = closures[:, signs]
    return min(_LEAST + float(_AT_FIRST / (1 + seen.max()) ** 2 + chances.sum()), _MOST)


def note_closures(closures: Floats, signs: Flags, share: float, days: float) -> None:
    """Take in some days with these signs, of which that share were closed."""
    chances, seen = closures[:, signs]
    blame = days * (1 / (seen + 1) + chances + _LEAST)
    closures[1, signs] += days  # first, so that no fading allowance is taken to explain them
    error = share - closure_chance(closures, signs)
    closures[0, signs] = np.clip(chances + error * blame / (blame.sum() + 1), 0, 1)
