"""Results one at a time, as `Bandit` and `Experiment` hear of them, and their way into `Pulls`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.model.features import Features, Setting
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Situations

NOWHERE = Setting()


class Result(NamedTuple):
    """A row of `Pulls`, and the ticket that the policy wrote if it chose the pull."""

    arm: float | None
    outcome: float
    sold_out: bool = False
    count: int = 1  # type: ignore[assignment]
    setting: Setting = NOWHERE
    chosen: bool = True
    ticket: tuple[float, ...] | None = None


def pulls_of(results: Sequence[Result], features: Features) -> Pulls:
    if not results:
        return Pulls.joined([])
    arms, outcomes, sold_out, counts, settings, chosen, _ = zip(*results, strict=True)
    return Pulls(
        Situations.of(settings, features),
        np.array(arms, np.float64),
        np.array(outcomes, np.float64),
        np.array(sold_out, np.bool_),
        np.array(counts, np.float64),
        np.array(chosen, np.bool_),
    )


def tickets_of(results: Sequence[Result], size: int) -> Floats | None:
    """A ticket in another policy's layout can't be read."""
    if not size:
        return None
    rows = [it.ticket if len(it.ticket or ()) == size else (np.nan,) * size for it in results]
    return np.array(rows, np.float64).reshape(len(results), size)
