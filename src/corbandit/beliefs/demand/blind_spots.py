"""What the stock has kept hidden. A shelf that sells out, or is empty, can't show more demand."""

import math

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.demand.law import DemandLaw, place_of
from corbandit.beliefs.regression.hierarchy import with_room
from corbandit.model.pulls import Pulls

_UNBOUNDED = 1e9  # a place
_PLAUSIBLE_RUN = 3.5  # minus the log chance of a run of sell-outs that is no cause for a test
_LEAST_CHANCE = 0.02  # that one sell-out counts for in a run
_MOST_UNSEEN = 4.0  # units that may have been wanted while nothing was stocked, before a test
_LEAST_HOPED = 0.6  # units a period, however dead a series seems
_SOON = 0.2  # of a period, added so that a busy series is looked at in every one
_SIDES = np.array([-0.5, 0.5])[:, None, None]


class BlindSpots:
    def __init__(self) -> None:
        self._runs = np.zeros(1)  # minus the log chance of each series' latest run of sell-outs
        self._blind = np.zeros(1)  # periods since its results last showed anything
        self._is_sighted = np.zeros(1, np.bool_)  # whether its demand was ever seen whole

    def enrol(self, size: int) -> None:
        self._runs, self._blind = with_room(self._runs, size), with_room(self._blind, size)
        self._is_sighted = with_room(self._is_sighted, size)

    def wait(self, periods: float, size: int) -> None:
        self._blind[1:size] += periods

    def edges(self, series: Ints, pulls: Pulls, grains: Floats) -> Floats:
        """Where each demand lay. Until one is seen whole, a sell-out means at most double."""
        self._is_sighted[series[~pulls.sold_out]] = True
        units = pulls.outcomes[:, None] + _SIDES * grains
        if pulls.sold_out.any():
            most = np.where(self._is_sighted[series], np.inf, 2 * pulls.outcomes + 2)
            units[1, pulls.sold_out, 0] = most[pulls.sold_out]
        return np.minimum(place_of(units), _UNBOUNDED)

    def note(self, series: Ints, pulls: Pulls, grains: Floats, law: DemandLaw) -> None:
        """Take in results that showed something, and the law that they were expected to have."""
        self._blind[series] = 0
        goes_on = pulls.sold_out & self._is_sighted[series]
        if goes_on.any():
            low, high = law.below(place_of(pulls.outcomes[:, None] + _SIDES * grains))[..., 0]
            np.subtract.at(
                self._runs, series, np.log(np.maximum(1 - (low + high) / 2, _LEAST_CHANCE))
            )
        self._runs[series[~goes_on]] = 0

    def suspicions(self, series: Ints) -> Floats:
        """How far each run of sell-outs has passed the plausible, in log chance."""
        return np.maximum(self._runs[series] - _PLAUSIBLE_RUN, 0)

    def are_due_a_look(self, series: Ints, log_rates: Floats) -> Flags:
        unseen = np.log(self._blind[series] + _SOON) + np.maximum(log_rates, math.log(_LEAST_HOPED))
        return np.asarray((unseen > math.log(_MOST_UNSEEN)) | (self._runs[series] > _PLAUSIBLE_RUN))
