"""What a learner would play, before the rules have their say."""

from typing import NamedTuple, Self

import numpy as np

from corbandit.arrays import Floats


class Allocations(NamedTuple):
    """Some arms for each request, and the chance of each. An arm may stand in a row many times."""

    arms: Floats  # requests x any number, as `Pulls` holds them
    shares: Floats  # each row sums to 1
    reach: Floats | None = None  # requests x 2: the limits that a shop's own rules set just now

    @classmethod
    def of_draws(cls, arms: Floats) -> Self:
        return cls(arms, np.full(arms.shape, 1 / arms.shape[1]))

    def by_arm(self, row: int) -> dict[float, float]:
        totals: dict[float, float] = {}
        for arm, share in zip(self.arms[row].tolist(), self.shares[row].tolist(), strict=True):
            if share > 0:
                totals[arm] = totals.get(arm, 0.0) + share
        return {arm: min(totals[arm], 1.0) for arm in sorted(totals)}
