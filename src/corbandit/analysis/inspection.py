"""`inspect`: what a model, and its mix if it has one, say about how hard the problem is."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from corbandit.analysis import lower_bounds
from corbandit.arrays import Floats
from corbandit.errors import OptionError
from corbandit.model import contenders, observability, structure
from corbandit.model.model import Model
from corbandit.model.scenario import Scenario

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from corbandit.report.panels import GivenAxes

MAX_SUMMARY_NUMBERS = 250_000  # in one table of a summary

_NO_MIX = "it needs a mix"


@dataclass(frozen=True)
class Inspection:
    """The results of `inspect`. Each is computed when first read; one that needs a mix is None
    without one. Pseudo-gaps and competitive arms are relative to the arm named by `reference`.

    Means and gaps follow the scenario's truth, and the rest follows the table that policies see.
    """

    model: Model
    scenario: Scenario | None
    reference: str

    @cached_property
    def superpoints(self) -> tuple[tuple[str, ...], ...]:
        """The groups of states that no arm tells apart."""
        groups = structure.superpoints(self.model)
        states = self.model.states
        return tuple(tuple(compress(states, groups == group)) for group in np.unique(groups))

    @cached_property
    def matrix(self) -> "csr_array[np.float64]":
        """A, with a row for each outcome of each arm and a column for each superpoint."""
        return structure.merged_matrix(self.model)

    @cached_property
    def rank(self) -> int:
        return structure.rank(self.model)

    @property
    def revealing_arms(self) -> tuple[str, ...]:
        """The arms whose every outcome names the state."""
        return tuple(arm.name for arm in self.model.table if arm.reveals_state)

    @property
    def hiding_arms(self) -> tuple[str, ...]:
        """The arms whose outcome can leave their reward unknown."""
        return tuple(arm.name for arm in self.model.table if arm.hides_reward)

    @property
    def game_class(self) -> str:
        """One of "trivial", "easy", "hard" and "hopeless", or "undecided" for a huge model."""
        return self._game.name

    @property
    def game_class_reason(self) -> str:
        return self._game.reason

    @cached_property
    def _game(self) -> observability.GameClass:
        return observability.classify(self.model)

    @cached_property
    def can_be_best(self) -> dict[str, contenders.Prospect]:
        """For each arm, whether some mix makes it best: "yes", "only tied", "no" or "undecided"."""
        return dict(zip(self.model.arms, contenders.can_be_best(self.model), strict=True))

    @property
    def never_best(self) -> tuple[str, ...]:
        """The arms that some other arm beats under every mix."""
        return tuple(arm for arm, prospect in self.can_be_best.items() if prospect == "no")

    def pseudo_rewards(self, arm: object = None) -> Floats:
        """Outcomes x arms: the most each arm can pay, given what `arm` or the reference showed."""
        index = self.model.arm_index(self.reference if arm is None else arm)
        return structure.pseudo_rewards(self.model, index)

    @property
    def means(self) -> dict[str, float] | None:
        return None if self.scenario is None else self._by_arm(self.scenario.means)

    @property
    def gaps(self) -> dict[str, float] | None:
        return None if self.scenario is None else self._by_arm(self.scenario.gaps)

    @property
    def best_arms(self) -> tuple[str, ...] | None:
        return None if self.scenario is None else self.scenario.best_arms

    @cached_property
    def pseudo_gaps(self) -> dict[str, float] | None:
        """The reference arm's mean, minus each arm's expected pseudo-reward."""
        if self.scenario is None:
            return None
        reference = self.model.arm_index(self.reference)
        return self._by_arm(structure.pseudo_gaps(self.scenario, reference))

    @property
    def competitive(self) -> tuple[str, ...] | None:
        """The other arms that pulling the reference arm can't rule out."""
        if (gaps := self.pseudo_gaps) is None:
            return None
        return tuple(arm for arm, gap in gaps.items() if gap <= 0 and arm != self.reference)

    @property
    def non_competitive(self) -> tuple[str, ...] | None:
        """The arms with a positive pseudo-gap."""
        if (gaps := self.pseudo_gaps) is None:
            return None
        return tuple(arm for arm, gap in gaps.items() if gap > 0)

    @cached_property
    def regret_lower_bound(self) -> float | None:
        """The Graves-Lai constant C: in the limit, regret grows at least as C ln T.

        It is None for a counted or false table, tied best arms or a large model; see `reasons`.
        """
        return None if self.scenario is None else lower_bounds.regret_lower_bound(self.scenario)

    @property
    def rmd_regret_bound(self) -> float | None:
        """What `rmd`'s mean regret never exceeds, at any horizon (Jali and Juneja, 2020).

        It is K gap_max times the sum over t >= 1 of exp(-t gap_min^2 / (2 B^2)).
        """
        if self.scenario is None or self._why_no_rmd_bound():
            return None
        gaps = self.scenario.gaps
        if not gaps.any():
            return 0.0
        rate = (gaps[gaps > 0].min() / self.model.reward_span) ** 2 / 2
        return float(len(gaps) * gaps.max() / math.expm1(rate))

    @cached_property
    def reasons(self) -> dict[str, str]:
        """For each bound that is None, why."""
        scenario = self.scenario
        lower = _NO_MIX if scenario is None else lower_bounds.why_no_lower_bound(scenario)
        reasons = {"regret_lower_bound": lower, "rmd_regret_bound": self._why_no_rmd_bound()}
        return {bound: reason for bound, reason in reasons.items() if reason}

    def summary(self) -> dict[str, Any]:
        """Everything, ready for JSON. A large model's summary has no matrix, and only the
        reference arm's pseudo-rewards.
        """
        model = self.model
        has_matrix = model.n_cells * len(self.superpoints) <= MAX_SUMMARY_NUMBERS
        has_every_table = model.n_cells * len(model.arms) <= MAX_SUMMARY_NUMBERS
        too_large = {"matrix": f"it has more than {MAX_SUMMARY_NUMBERS:,} numbers"}
        return {
            "arms": model.arms,
            "states": model.states,
            "mix": None if self.scenario is None else self.scenario.mix.tolist(),
            "means": self.means,
            "gaps": self.gaps,
            "best_arms": self.best_arms,
            "superpoints": self.superpoints,
            "rank": self.rank,
            "revealing_arms": self.revealing_arms,
            "hiding_arms": self.hiding_arms,
            "game_class": self.game_class,
            "game_class_reason": self.game_class_reason,
            "can_be_best": self.can_be_best,
            "never_best": self.never_best,
            "reference": self.reference,
            "pseudo_gaps": self.pseudo_gaps,
            "competitive": self.competitive,
            "non_competitive": self.non_competitive,
            "regret_lower_bound": self.regret_lower_bound,
            "rmd_regret_bound": self.rmd_regret_bound,
            "reasons": self.reasons | ({} if has_matrix else too_large),
            "matrix": self._matrix_rows() if has_matrix else None,
            "pseudo_rewards": {
                arm.name: dict(zip(arm.labels, self.pseudo_rewards(arm.name).tolist(), strict=True))
                for arm in model.table
                if has_every_table or arm.name == self.reference
            },
        }

    def plot(self, path: str | PathLike[str] | None = None, *, ax: "GivenAxes" = None) -> "Figure":
        """The reward functions above the mix, saved as PNG, SVG or PDF if a path is given."""
        from corbandit.report.reward_plot import plot_rewards

        mix = None if self.scenario is None else self.scenario.mix
        return plot_rewards(self.model, mix, path, ax=ax)

    def __repr__(self) -> str:
        return f"<Inspection of {len(self.model.arms)} arms and {len(self.model.states)} states>"

    def _by_arm(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.model.arms, values.tolist(), strict=True))

    def _matrix_rows(self) -> dict[str, dict[str, list[float]]]:
        rows = iter(self.matrix.toarray().tolist())
        return {arm.name: {label: next(rows) for label in arm.labels} for arm in self.model.table}

    def _why_no_rmd_bound(self) -> str | None:
        for arm in self.model.table:
            if not arm.reveals_state:
                return f"arm {arm.name!r} doesn't reveal the state"
        if self.scenario is None:
            return _NO_MIX
        return lower_bounds.why_table_is_inexact(self.scenario)


def inspect(subject: Model | Scenario, *, reference: object = None) -> Inspection:
    """The structure of a model or scenario: what can be learnt, from which arms, at what cost.

    `reference` names the arm that pseudo-gaps are measured from: by default the best arm, or the
    first if there is no mix.
    """
    if isinstance(subject, Scenario):
        model, scenario, default = subject.model, subject, subject.best_arms[0]
    elif isinstance(subject, Model):
        model, scenario, default = subject, None, subject.arms[0]
    else:
        raise OptionError(
            f"expected a Model or a Scenario, not {type(subject).__name__}; "
            "read a file with Model.load(path) or Scenario.load(path)"
        )
    name = default if reference is None else model.arms[model.arm_index(reference)]
    return Inspection(model, scenario, name)
