"""What a learner would play, before the rules have their say."""

from typing import NamedTuple, Self

import numpy as np

from corbandit.arrays import Floats


class Allocations(NamedTuple):
    """Some arms for each request, and the chance of each. An arm may stand in a row many times."""

    arms: Floats  # requests x any number, as `Pulls` holds them
    shares: Floats  # each row sums to 1

    @classmethod
    def of_draws(cls, arms: Floats) -> Self:
        return cls(arms, np.full(arms.shape, 1 / arms.shape[1]))

    def by_arm(self, row: int) -> dict[float, float]:
        arms, positions = np.unique(self.arms[row], return_inverse=True)
        shares = np.minimum(np.bincount(positions, self.shares[row]), 1.0)
        return {arm: p for arm, p in zip(arms.tolist(), shares.tolist(), strict=True) if p > 0}
