"""What the stock has kept hidden. A shelf that sells out, or is empty, can't show more demand."""

import math
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.demand.law import DemandLaw, place_of
from corbandit.beliefs.regression.hierarchy import with_room
from corbandit.model.pulls import Pulls

_UNBOUNDED = 1e9  # a place
_PLAUSIBLE_RUN = 3.5  # minus the log chance of a run of sell-outs that is no cause for a test
_LEAST_CHANCE = 0.02  # that one sell-out counts for in a run
_RAISE = 0.06  # of the log quantity, for each unit of excess
_MOST_RAISED = 3.0  # times
_MOST_ORDERED = 2.0  # times the most sold, of goods that keep
_DOUBT, _MOST_DOUBT = 0.4, 2.0  # deviations of the level, for each unit of excess and in all
_MOST_UNSEEN = 4.0  # units that may have been wanted while nothing was stocked, before a test
_LEAST_HOPED = 0.7  # units a period, however dead a series seems
_SOON = 0.2  # of a period, added so that a busy series is looked at in every one
_SIDES = np.array([-0.5, 0.5])[:, None, None]


class Suspicions(NamedTuple):
    """That demand is higher than it is thought to be."""

    excess: Floats  # how far the latest run of sell-outs has passed the plausible, in log chance
    sold: Floats  # at the latest of them

    @property
    def doubts(self) -> Floats:
        """The variance that they add to the level in a period."""
        return np.minimum(_DOUBT * np.maximum(self.excess - _PLAUSIBLE_RUN, 0), _MOST_DOUBT) ** 2

    def ceilings(self, usual: Floats) -> Floats:
        """The most that a test should stock. It grows with the suspicion, up to a limit."""
        times = np.minimum(np.exp(_RAISE * self.excess), _MOST_RAISED)
        is_searching = self.excess > _PLAUSIBLE_RUN
        searching = np.minimum(times * np.maximum(usual, self.sold), _MOST_RAISED * self.sold)
        return np.asarray(np.where(is_searching, searching, times * usual) + 1)


class BlindSpots:
    def __init__(self) -> None:
        self._runs = np.zeros(1)  # minus the log chance of each series' latest run of sell-outs
        self._sold = np.zeros(1)  # at its latest result
        self._most = np.zeros(1)  # that it has sold in a period of that run
        self._blind = np.zeros(1)  # periods since its results last showed anything
        self._is_sighted = np.zeros(1, np.bool_)  # whether its demand was ever seen whole

    def enrol(self, size: int) -> None:
        if size > len(self._runs):
            for name in ("_runs", "_sold", "_most", "_blind", "_is_sighted"):
                setattr(self, name, with_room(getattr(self, name), size))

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
        self._blind[series], self._sold[series] = 0, pulls.outcomes
        goes_on = pulls.sold_out & self._is_sighted[series]
        if goes_on.any():
            low, high = law.below(place_of(pulls.outcomes[:, None] + _SIDES * grains))[..., 0]
            np.subtract.at(
                self._runs, series, np.log(np.maximum(1 - (low + high) / 2, _LEAST_CHANCE))
            )
        np.maximum.at(self._most, series, pulls.outcomes)
        self._runs[series[~goes_on]] = self._most[series[~goes_on]] = 0

    def suspicions(self, series: Ints) -> Suspicions:
        return Suspicions(np.maximum(self._runs[series] - _PLAUSIBLE_RUN, 0), self._sold[series])

    def search_limits(self, series: Ints) -> Floats:
        is_hidden = self._runs[series] > _PLAUSIBLE_RUN
        return np.where(is_hidden, _MOST_ORDERED * np.ceil(self._most[series]) + 1, np.inf)

    def are_due_a_look(self, series: Ints, log_rates: Floats) -> Flags:
        unseen = np.log(self._blind[series] + _SOON) + np.maximum(log_rates, math.log(_LEAST_HOPED))
        return np.asarray((unseen > math.log(_MOST_UNSEEN)) | (self._runs[series] > _PLAUSIBLE_RUN))
