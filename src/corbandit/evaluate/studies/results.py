"""A study's results: the table, and the comparison across scenarios."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.errors import OptionError, unknown
from corbandit.evaluate.simulation.statistics import signed_interval
from corbandit.evaluate.studies.methods import Method
from corbandit.evaluate.studies.tasks import Row
from corbandit.model.files.output import write_csv
from corbandit.policies.base import Policy

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from corbandit.report.panels import GivenAxes

MOST_PANELS = 24  # in a plot against an option, which has one for each scenario


@dataclass(frozen=True)
class Study:
    """The results of `study`."""

    method: Method
    seed: int
    scenarios: tuple[str, ...]
    policies: tuple[str, ...]
    rows: list[Row]  # for each scenario, one for each policy
    resumed: int  # how many rows came from the output folder
    policies_played: dict[str, Policy] = field(repr=False, compare=False)
    by_run: list[dict[str, list[Any]]] = field(repr=False)  # for each row; empty if it was skipped

    @property
    def table(self) -> "pd.DataFrame":
        """One row for each scenario and policy."""
        import pandas as pd

        return pd.DataFrame(self.rows).astype(dict.fromkeys(self.method.columns, float))

    @property
    def runs(self) -> "pd.DataFrame":
        """One row for each run, with a column for each option that any of the policies has."""
        import pandas as pd

        return pd.DataFrame(self._run_rows(), columns=self._run_header())

    def differences(self, baseline: str | None = None) -> "pd.DataFrame":
        """In each scenario, each policy's mean minus the baseline's, which is the first by default.

        The 95% interval is paired run by run. A figure is NaN where either has no mean.
        """
        import pandas as pd

        baseline = self.policies[0] if baseline is None else baseline
        if baseline not in self.policies:
            raise OptionError(unknown("policy", str(baseline), self.policies))
        measure = self.method.run_columns[0]
        found = {
            (row["scenario"], row["policy"]): np.array(runs.get(measure, [np.nan]), dtype=float)
            for row, runs in zip(self.rows, self.by_run, strict=True)
        }
        rows = [
            (scenario, policy, baseline, *signed_interval(values - found[scenario, baseline]))
            for (scenario, policy), values in found.items()
            if policy != baseline
        ]
        columns = ["scenario", "policy", "baseline", "difference", "low", "high"]
        return pd.DataFrame(rows, columns=columns)

    def grid(self, column: str) -> Floats:
        """A column of figures as scenarios x policies, with NaN where there is none."""
        figures = np.array([row[column] for row in self.rows], dtype=np.float64)
        return figures.reshape(len(self.scenarios), len(self.policies))

    def summary(self) -> dict[str, Any]:
        """The settings, each policy's standing and the table, ready for JSON."""
        means = self.grid(self.method.columns[0])
        return {
            "method": self.method.name,
            **asdict(self.method),  # type: ignore[call-overload]
            "seed": self.seed,
            "policies": {name: _standing(means, index) for index, name in enumerate(self.policies)},
            "rows": self.rows,
        }

    def to_csv(self, path: str | PathLike[str]) -> None:
        write_csv(path, list(self.rows[0]), (list(row.values()) for row in self.rows))

    def runs_to_csv(self, path: str | PathLike[str]) -> None:
        write_csv(path, self._run_header(), self._run_rows())

    def plot(
        self,
        path: str | PathLike[str] | None = None,
        *,
        against: str | None = None,
        ax: "GivenAxes" = None,
    ) -> "Figure":
        """The policies across the scenarios or, with `against`, across the values of that option.

        It is saved as PNG, SVG or PDF if a path is given.
        """
        from corbandit.report.option_plot import plot_against
        from corbandit.report.study_plot import plot_study

        if against is None:
            return plot_study(self, path, ax)
        check_plot_against(against, self.policies_played.values(), len(self.scenarios))
        return plot_against(self, against, path, ax)

    def _run_header(self) -> list[str]:
        before, after = ["scenario", "policy", "algorithm"], ["run", *self.method.run_columns]
        options = _option_names(self.policies_played.values())
        free = [f"option_{name}" if name in before + after else name for name in options]
        return [*before, *free, *after]

    def _run_rows(self) -> Iterator[list[Any]]:
        options = _option_names(self.policies_played.values())
        for row, runs in zip(self.rows, self.by_run, strict=True):
            policy = self.policies_played[row["policy"]]
            names = [row["scenario"], row["policy"], str(policy).partition(":")[0]]
            values = [policy.options.get(name) for name in options]
            for run, found in enumerate(zip(*runs.values(), strict=True)):
                yield [*names, *values, run, *found]


def check_plot_against(option: str, policies: Iterable[Policy], scenarios: int) -> None:
    pairs = (pair for policy in policies for pair in policy.options.items())
    with_values = dict.fromkeys(name for name, value in pairs if value is not None)
    if option not in with_values:
        raise OptionError(
            f"no policy has a value for the option {option!r}; give the policy once for each "
            "value, as in ucb:bound=1 and ucb:bound=2"
        )
    if scenarios > MOST_PANELS:
        raise OptionError(
            f"a plot against an option has room for {MOST_PANELS} scenarios, not {scenarios:,}; "
            "study fewer, or draw your own from the table of runs"
        )


def _option_names(policies: Iterable[Policy]) -> list[str]:
    return list(dict.fromkeys(name for policy in policies for name in policy.options))


def _standing(means: Floats, policy: int) -> dict[str, Any]:
    """Scenarios differ in their units, so only ratios and ranks are pooled."""
    own, first = means[:, policy], means[:, 0]
    compared = (own > 0) & (first > 0)
    log_ratios = np.log(own[compared]) - np.log(first[compared])
    return {
        "scenarios": int(np.isfinite(own).sum()),
        "lowest_in": int((own == np.fmin.reduce(means, axis=1)).sum()),
        "ratio_to_first": float(np.exp(log_ratios.mean())) if compared.any() else None,
    }
