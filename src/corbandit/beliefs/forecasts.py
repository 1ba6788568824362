"""What a belief about demand offers. A forecast is not an order: it knows no prices or shelves."""

from abc import ABC, abstractmethod

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.belief import Belief
from corbandit.model.situations import Categories, Situations


class Forecast(ABC):
    """The law of each row's demand in its own period, with all doubt and closed days allowed for.

    An argument has an entry for each row, or is rows x anything, and the answer has its shape.
    """

    mean: Floats
    closed: Floats  # the chance that the shop is shut
    day_off: Floats  # the chance that it is so by the calendar, as on a Sunday
    idle: Floats  # the periods for which it can be expected to stay shut in a spell
    is_blind: Flags  # whether it is worth stocking something just to see if there is demand

    @abstractmethod
    def cdf(self, units: Floats) -> Floats:
        """The chance that demand is at most so much."""

    @abstractmethod
    def quantile(self, shares: Floats) -> Floats:
        """The least demand whose `cdf` reaches each share."""

    def testing_shares(self, shares: Floats) -> Floats:
        """The shares of demand to stock for, raised where that would test for hidden demand."""
        return shares


class Forecaster(Belief):
    def has_seen(self, groups: Categories) -> Flags:
        """Whether each row's group has had results, or is like one that has."""
        return np.ones(len(groups), np.bool_)

    def grains(self, groups: Categories) -> Floats:
        """The least amount of each row's goods: 1, or a fraction if they are sold by weight."""
        return np.ones(len(groups))

    def search_limits(self, groups: Categories) -> Floats:
        """The most demand a period to order for, where sell-outs hide how large it is; else inf."""
        return np.full(len(groups), np.inf)

    @abstractmethod
    def coming_days(self, periods: int) -> Floats:
        """The first day of each period after the latest one learnt: days, weeks or months."""

    @abstractmethod
    def forecast(self, situations: Situations) -> Forecast:
        """For any rows, however far ahead each one's day is."""

    @abstractmethod
    def paths(self, situations: Situations, count: int, rng: np.random.Generator) -> Floats:
        """Draws of demand, rows x count. One series' rows move together within a column."""

    @abstractmethod
    def reasons(self, situations: Situations) -> dict[str, Floats]:
        """Factors whose product is each row's mean demand.

        They are "usual level", and whichever apply of "weekday", "season", "holiday",
        "recent days", "open" and the features' names.
        """
