"""What `estimate` returns. Every `low` and `high` is an end of a 95% interval."""

from dataclasses import asdict, dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

from corbandit.analysis.check.model_check import ModelCheck
from corbandit.analysis.estimation.elasticities import Elasticity
from corbandit.beliefs.belief import Effect

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from corbandit.report.panels import GivenAxes


@dataclass(frozen=True)
class ArmEstimate:
    """`expected_loss` is the mean reward given up on each pull by settling for this arm.

    If the played arms can't fix this arm's mean, `identified` is false. The interval then spans
    all that the data allow, and the other figures lean on the prior.
    """

    pulls: float
    mean: float
    low: float
    high: float
    probability_best: float
    expected_loss: float
    identified: bool


@dataclass(frozen=True)
class StateEstimate:
    """In a `StateGroup`, `share` is None and the interval spans all that the data allow."""

    share: float | None
    low: float
    high: float


@dataclass(frozen=True)
class StateGroup:
    """States that the data can't tell apart, and their total share."""

    states: tuple[str, ...]
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class GroupEstimate:
    """The best arm for one product, shop or region, and that arm's figures there."""

    observations: float
    best_arm: str
    mean: float
    low: float
    high: float
    probability_best: float
    elasticity: Elasticity | None = None


@dataclass(frozen=True)
class Estimate:
    """What some data say of the mix and the arms, each keyed by name in the model's order.

    `doubted` says that the figures allow for error in the table: it is counted, or `doubt` was
    asked for, or the model check failed. `groups` are of states; `by_group` has a row for each
    product, shop or region in the log.
    """

    method: str
    observations: float
    arms: dict[str, ArmEstimate]
    states: dict[str, StateEstimate]
    groups: tuple[StateGroup, ...]
    check: ModelCheck
    doubted: bool
    by_group: dict[str, GroupEstimate] = field(default_factory=dict)
    effects: tuple[Effect, ...] = ()
    elasticity: Elasticity | None = None  # for shelf prices, which have no states
    group: str | None = None  # the one that `arms` and `states` are for, or None for a typical one

    @property
    def mix(self) -> dict[str, float | None]:
        """Each state's share, or None where the data can't tell it from others."""
        return {name: state.share for name, state in self.states.items()}

    @property
    def best_arm(self) -> str:
        """The arm with the least expected loss."""
        return min(self.arms, key=lambda arm: self.arms[arm].expected_loss)

    def summary(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        return {
            "method": self.method,
            "observations": self.observations,
            "group": self.group,
            "best_arm": self.best_arm,
            "arms": {name: asdict(arm) for name, arm in self.arms.items()},
            "states": {name: asdict(state) for name, state in self.states.items()},
            "groups": [{**asdict(group), "states": list(group.states)} for group in self.groups],
            "check": self.check.summary(),
            "doubted": self.doubted,
            "by_group": {name: asdict(group) for name, group in self.by_group.items()},
            "effects": [asdict(effect) for effect in self.effects],
            "elasticity": self.elasticity and asdict(self.elasticity),
        }

    def plot(self, path: str | PathLike[str] | None = None, *, ax: "GivenAxes" = None) -> "Figure":
        """The means, the chances of being best and the mix, saved if a path is given.

        `ax` is Matplotlib axes to draw on: one for the means, or one for each panel in that order.
        """
        from corbandit.report.estimate_plot import plot_estimate

        return plot_estimate(self, path, ax)
