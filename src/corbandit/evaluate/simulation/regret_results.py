"""What `simulate` returns: each run's regret, and the figures that follow from it."""

from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.errors import OptionError, listing, unknown
from corbandit.evaluate.rehearsal import Rehearsal
from corbandit.evaluate.simulation.statistics import (
    MeanInterval,
    finite_or_none,
    mean_interval,
    signed_interval,
)
from corbandit.model.files.output import write_csv
from corbandit.model.flat import TOLERANCE
from corbandit.model.scenario import Scenario

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from corbandit.report.panels import GivenAxes


@dataclass(frozen=True, eq=False)
class Simulation:
    """The results of `simulate`, keyed by each policy as it was given."""

    scenario: Scenario
    seed: int
    rounds: Ints  # the checkpoints, ending at the last round
    regret: dict[str, Floats]  # runs x checkpoints
    pulls: dict[str, Ints]  # runs x arms, at the end
    batch: int = 1
    delay: int = 0
    rehearsals: dict[str, Rehearsal] = field(default_factory=dict)  # under the live rules

    @property
    def runs(self) -> int:
        return len(next(iter(self.regret.values())))

    def best_arm_led(self, policy: str) -> float:
        """The share of runs in which no worse arm ended with as many pulls as a best arm."""
        pulls, is_best = self.pulls[policy], self.scenario.gaps == 0
        rivals = pulls[:, ~is_best].max(axis=1, initial=0)
        return float(np.mean(pulls[:, is_best].max(axis=1) > rivals))

    @property
    def best_reward(self) -> float | None:
        """What the best arm earns over all the rounds, or None if that isn't above 0."""
        best = float(self.scenario.means.max())
        is_gain = best > TOLERANCE * self.scenario.model.reward_span
        return best * int(self.rounds[-1]) if is_gain else None

    def regret_share(self, policy: str) -> MeanInterval:
        """Mean regret as a share of the best arm's reward, with its 95% interval."""
        if self.best_reward is None:
            raise OptionError("the best arm's mean isn't above 0, so regret is no share of it")
        return MeanInterval(*map(float, mean_interval(self._final(policy) / self.best_reward)))

    def difference(self, policy: str, baseline: str) -> MeanInterval:
        """The policy's mean regret minus the baseline's, with a 95% interval paired run by run."""
        differences = self._final(policy) - self._final(baseline)
        return MeanInterval(*map(float, signed_interval(differences)))

    def summary(self) -> dict[str, Any]:
        """The figures at the last round, ready for JSON."""
        policies = {policy: self._policy_summary(policy) for policy in self.regret}
        return {
            "rounds": int(self.rounds[-1]),
            "runs": self.runs,
            "seed": self.seed,
            "batch": self.batch,
            "delay": self.delay,
            "best_arms": list(self.scenario.best_arms),
            "policies": policies,
            "rehearsals": {policy: found.to_dict() for policy, found in self.rehearsals.items()},
        }

    def to_csv(self, path: str | PathLike[str]) -> None:
        """One row for each policy and checkpoint: mean regret and its 95% interval."""
        rows = (
            (policy, int(played), *map(finite_or_none, interval), self.runs)
            for policy, regret in self.regret.items()
            for played, *interval in zip(self.rounds, *mean_interval(regret), strict=True)
        )
        write_csv(path, ("policy", "round", "regret", "low", "high", "runs"), rows)

    def plot(
        self,
        path: str | PathLike[str] | None = None,
        *,
        lower_bound: bool = False,
        ax: "GivenAxes" = None,
    ) -> "Figure":
        """Mean regret with 95% bands, saved as PNG, SVG or PDF if a path is given."""
        from corbandit.report.regret_plot import plot_regret

        return plot_regret(self, path, lower_bound=lower_bound, ax=ax)

    def __repr__(self) -> str:
        size = f"{self.runs:,} runs of {self.rounds[-1]:,} rounds"
        return f"<Simulation of {listing(self.regret)}: {size}>"

    def _final(self, policy: str) -> Floats:
        try:
            return self.regret[policy][:, -1]
        except KeyError:
            raise OptionError(unknown("policy", str(policy), self.regret)) from None

    def _policy_summary(self, policy: str) -> dict[str, Any]:
        mean, low, high = map(finite_or_none, mean_interval(self._final(policy)))
        first = next(iter(self.regret))
        pulls = self.pulls[policy].mean(axis=0).tolist()
        return {
            "regret": mean,
            "low": low,
            "high": high,
            "regret_share": self.regret_share(policy).to_dict() if self.best_reward else None,
            "minus_first": None if policy == first else self.difference(policy, first).to_dict(),
            "best_arm_led": self.best_arm_led(policy),
            "pulls": dict(zip(self.scenario.model.arms, pulls, strict=True)),
        }
