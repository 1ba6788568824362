"""What a belief offers when the mix depends on the context, the group and the time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from corbandit.arrays import Floats
from corbandit.model.features import Lesson, Setting
from corbandit.model.payoff import Payoff
from corbandit.numerics.rng import Rng

Part: TypeAlias = Mapping[str, NDArray[Any]]  # arrays of numbers or of text, by name


class Draws(NamedTuple):
    mixes: Floats  # draws x states
    means: Floats  # draws x arms, in the rewards' units


@dataclass(frozen=True)
class Effect:
    """What one feature does, as a relative change with its 95% interval: 0.6 is 60% more.

    A category is set against a typical pull, and a number's rise by `step` against no rise. What
    changes is the hidden value on a line (demand, say), or else the share of the state `state`.
    """

    feature: str
    category: str | None
    step: float | None
    state: str | None
    change: float
    low: float
    high: float


class VaryingBelief(ABC):
    """A function of the lessons and their order alone: drawing changes nothing that is dumped.

    It is made of a shared part and a part for each group. A lesson changes the shared part and its
    own group's, and a draw reads no others, so an experiment loads only the groups that it meets.
    Pulls with no group belong to the shared part.

    In a setting, a missing value stands for a typical one, and a missing time for the latest.
    """

    @abstractmethod
    def learn(self, lesson: Lesson) -> None:
        """Take in a result. Lessons come as reported, which is only roughly in order of time."""

    @abstractmethod
    def draws(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Draws:
        """Honest draws from the posterior, for intervals and reports."""

    @abstractmethod
    def rough_means(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Floats:
        """Draws x arms, for choosing: quick, and spread only as widely as exploring is worth."""

    @abstractmethod
    def effects(self, group: str | None) -> list[Effect]:
        """What each feature does in a group or, for None, in a typical one."""

    @abstractmethod
    def dump(self, group: str | None) -> Part:
        """A copy of a group's part or, for None, of the shared one."""

    @abstractmethod
    def load(self, group: str | None, part: Part) -> None:
        """Replace a part with what `dump` gave. The shared part is loaded first."""
