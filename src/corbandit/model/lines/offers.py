"""Prices and bids, where all that is seen is whether the offer succeeded."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.model.lines.line import Line, without_noise
from corbandit.options import NonNegative


class OfferLine(Line):
    """An offer has two outcomes: the hidden value falls short of it, or reaches it."""

    _labels: ClassVar[tuple[str, str]]
    success: ClassVar[int]  # the outcome that pays the margin

    @abstractmethod
    def margins_at(self, offers: Floats, terms: Mapping[str, Any]) -> Floats:
        """What each offer pays when it succeeds."""

    @property
    def margins(self) -> Floats:
        return self.margins_at(self.values, self.terms)

    def paid(self, arms: Floats, outcomes: Floats, terms: Mapping[str, Any]) -> Floats:
        return np.asarray(self.margins_at(arms, terms) * (outcomes == self.success))

    @property
    def states(self) -> Sequence[object]:
        return [0 if self.thresholds[0] > 0 else "none", *self.thresholds.tolist()]

    @property
    def outcome_counts(self) -> Ints:
        return np.full(len(self.options), 2)

    def worth_offering(self, available: Flags) -> Flags:
        """An offer that loses when it succeeds loses more, and more often, than a safer one."""
        margins = self.margins
        return np.asarray(available & (margins >= min(margins[available].max(), 0)))

    def labels(self, arm: int) -> Sequence[object]:
        return self._labels

    def rewards(self, arm: int) -> Floats:
        rewards = np.zeros(2)
        rewards[self.success] = self.margins[arm]
        return without_noise(rewards, self.options[arm])

    def outcome_of(self, arm: Any, state: Any) -> Any:
        return (state >= self.cuts[arm]).astype(np.int64)

    def interval(self, arm: int, outcome: int) -> tuple[int, int]:
        cut = int(self.cuts[arm])
        return (cut, len(self.thresholds)) if outcome else (0, cut - 1)

    def expected_above(self, survival: Floats) -> Floats:
        reached = survival.take(self.cuts, axis=-1)
        return self.margins * (reached if self.success else 1 - reached)

    def _thresholds(self) -> Floats:
        return np.sort(self.values)


class PriceLine(OfferLine):
    kind, option, listed_as = "pricing", "price", "prices"
    _term_types: ClassVar = {"cost": NonNegative}
    _labels, success = ("not sold", "sold"), 1

    def __init__(self, prices: Iterable[float], cost: object = 0) -> None:
        super().__init__(prices, cost=cost)

    def margins_at(self, offers: Floats, terms: Mapping[str, Any]) -> Floats:
        return np.asarray(offers - terms["cost"])

    def break_even(self, terms: Mapping[str, Any]) -> tuple[Any, Any]:
        return terms["cost"], math.inf


class BidLine(OfferLine):
    kind, option, listed_as = "bidding", "bid", "bids"
    _term_types: ClassVar = {"value": NonNegative}
    _labels, success = ("won", "lost"), 0

    def __init__(self, bids: Iterable[float], value: object) -> None:
        super().__init__(bids, value=value)

    def margins_at(self, offers: Floats, terms: Mapping[str, Any]) -> Floats:
        return np.asarray(terms["value"] - offers)

    def break_even(self, terms: Mapping[str, Any]) -> tuple[Any, Any]:
        return 0.0, terms["value"]
