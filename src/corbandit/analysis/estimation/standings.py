"""How arms stand against each other. Every estimate and report sums up its draws here."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.model.flat import TOLERANCE


class Standings(NamedTuple):
    """An entry for each arm. `low` and `high` are the ends of a 95% interval."""

    arms: Floats
    mean: Floats
    low: Floats
    high: Floats
    probability_best: Floats  # tied arms split a draw
    expected_loss: Floats  # the reward given up on each pull by settling for the arm
    best: int  # the position of the eligible arm with the least expected loss


def standings(arms: Floats, means: Floats, eligible: Flags | None = None) -> Standings:
    """From draws x arms of mean rewards, as an `Outlook` has them.

    An arm that isn't `eligible`, such as a retired one, is never the best, and its loss is against
    the best of those that are.
    """
    eligible = np.ones(len(arms), np.bool_) if eligible is None else eligible
    mean = means.mean(axis=0)
    low, high = np.quantile(means, [0.025, 0.975], axis=0)
    losses = means[:, eligible].max(axis=1, keepdims=True) - means
    is_best = eligible & (losses <= TOLERANCE * np.abs(means).max())
    chances = (is_best / is_best.sum(axis=1, keepdims=True)).mean(axis=0)
    loss = np.where(is_best, 0.0, np.maximum(losses, 0)).mean(axis=0)
    best = int(np.where(eligible, loss, np.inf).argmin())
    return Standings(arms, mean, np.minimum(low, mean), np.maximum(high, mean), chances, loss, best)
