"""Recognising, in a history, the shelf prices that earlier runs of the same plan advised.

Such prices were drawn by chance, and so can't have followed the demand. That matters only while
sales seem not to follow the price. The same history and seed always give the same plan, so each
period's plan can be made again, and nobody need keep the files.
"""

from dataclasses import replace

import numpy as np

from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.planning.sheets import plan_rng
from corbandit.policies.learner import Learner

_CLOSE = 0.005  # a price within this share of the advised one is that one
_MOSTLY = 0.75  # the share of a period's prices that must be, or it may be coincidence


def teach_knowing_own_prices(learner: Learner, history: Pulls, seed: int) -> None:
    setup = learner.setup
    for _, pulls in history.by_day():
        belief = learner.belief
        assert isinstance(belief, ShelfForecaster)
        if belief.is_flat and not pulls.chosen.any():
            asked = Requests.of(setup.model, pulls.situations, items=setup.items, terms=pulls.terms)
            rows = np.flatnonzero(belief.has_seen(pulls.situations.groups) & belief.has_cost(asked))
            if len(rows):
                advised = learner.allocate(asked[rows], 1, plan_rng(seed, asked)).arms[:, 0]
                own = rows[np.isclose(pulls.arms[rows], advised, rtol=_CLOSE)]
                if len(own) >= _MOSTLY * len(rows):
                    pulls = replace(pulls, chosen=np.isin(np.arange(len(pulls)), own))
        learner.teach(pulls)
