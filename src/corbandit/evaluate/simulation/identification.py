"""`identify`: how many pulls a policy needs to name the best arm, and how often it is wrong."""

import dataclasses
import logging
import math
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import betaincinv

from corbandit.analysis.lower_bounds import (
    sample_lower_bound,
    why_no_lower_bound,
    why_table_is_inexact,
)
from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import OptionError, listing
from corbandit.evaluate.simulation.loop import Arena
from corbandit.evaluate.simulation.regret import check_scenario
from corbandit.evaluate.simulation.statistics import finite_or_none, mean_interval
from corbandit.evaluate.simulation.workers import Progress, run_jobs, worker_count
from corbandit.model.files.output import write_csv
from corbandit.model.flat import TOLERANCE
from corbandit.model.scenario import Scenario
from corbandit.options import Rounds, Runs, Seed, checked
from corbandit.policies.base import UNDECIDED
from corbandit.policies.identifier import Identifier
from corbandit.policies.registry import PolicyLike, as_policy, built_in_policies

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from corbandit.report.panels import GivenAxes

MAX_SAMPLES = 10_000_000
_NEGLIGIBLE = 0.02  # of the reward span: an epsilon worth suggesting whatever the gaps

_log = logging.getLogger("corbandit")


@dataclass(frozen=True, eq=False)
class Identification:
    """The results of `identify`, run by run."""

    scenario: Scenario
    policy: Identifier
    seed: int
    max_samples: int
    arms: list[str | None]  # the answers; None where the run ended undecided
    survivors: list[tuple[str, ...]]  # the answer, or the arms that might still be the best
    pulls: Ints  # runs x arms

    @property
    def samples(self) -> Ints:
        return np.asarray(self.pulls.sum(axis=1))

    @property
    def decided(self) -> Flags:
        return np.array([arm is not None for arm in self.arms])

    @property
    def wrong(self) -> Flags:
        """Whether each run named an arm more than epsilon below the best."""
        model, gaps = self.scenario.model, self.scenario.gaps
        allowed = self.policy.epsilon + TOLERANCE * model.reward_span
        bad = {arm for arm, gap in zip(model.arms, gaps, strict=True) if gap > allowed}
        return np.array([arm in bad for arm in self.arms])

    @cached_property
    def lower_bound(self) -> float | None:
        """The fewest pulls, on average, that any method with this delta needs, where known."""
        if self._why_no_lower_bound():
            return None
        return sample_lower_bound(self.scenario, self.policy.delta)

    def summary(self) -> dict[str, Any]:
        """The figures, ready for JSON. One that undecided runs leave unknown is None."""
        names, runs, wrong = self.scenario.model.arms, len(self.arms), int(self.wrong.sum())
        return {
            "policy": str(self.policy),
            "delta": self.policy.delta,
            "epsilon": self.policy.epsilon,
            "runs": runs,
            "seed": self.seed,
            "max_samples": self.max_samples,
            "best_arms": list(self.scenario.best_arms),
            "samples": self._samples_summary(),
            "lower_bound": self.lower_bound,
            "why_no_lower_bound": self._why_no_lower_bound(),
            "wrong": wrong,
            "error_rate": wrong / runs,
            "error_rate_high": 1.0 if wrong == runs else _upper_limit(wrong, runs),
            "answers": {arm: self.arms.count(arm) for arm in names},
            "pulls": dict(zip(names, self.pulls.mean(axis=0).tolist(), strict=True)),
            **self._undecided_summary(),
            "warnings": self._warnings(),
        }

    def to_csv(self, path: str | PathLike[str]) -> None:
        """One row for each run. An undecided run has no arm."""
        verdicts = np.where(self.decided, np.where(self.wrong, "wrong", "right"), "undecided")
        runs = zip(self.arms, self.samples.tolist(), verdicts.tolist(), strict=True)
        rows = ((str(self.policy), run, *found) for run, found in enumerate(runs))
        write_csv(path, ("policy", "run", "arm", "samples", "verdict"), rows)

    def plot(self, path: str | PathLike[str] | None = None, *, ax: "GivenAxes" = None) -> "Figure":
        """When runs end and where their pulls go, saved as PNG, SVG or PDF if a path is given."""
        from corbandit.report.identification_plot import plot_identification

        return plot_identification(self, path, ax)

    def __repr__(self) -> str:
        return f"<Identification by {self.policy}: {len(self.arms):,} runs>"

    def _why_no_lower_bound(self) -> str | None:
        return "epsilon is above 0" if self.policy.epsilon else why_no_lower_bound(self.scenario)

    def _warnings(self) -> list[str]:
        warnings = [self.policy.caveat] if self.policy.caveat else []
        if self.policy.relies_on_table(self.scenario.model) and why_table_is_inexact(self.scenario):
            warnings.append(
                f"{self.policy.name} relies on a table that is not the true one, so it has no "
                "guarantee here; use certified:doubt=true"
            )
        if (stuck := self._undecided_summary())["undecided"]:
            warnings.append(
                f"{stuck['undecided']:,} of {len(self.arms):,} runs were undecided after "
                f"{self.max_samples:,} pulls, with arms {listing(stuck['survivors'])} still in the "
                f"running; {self._advice(stuck['suggested_epsilon'])}"
            )
        return warnings

    def _samples_summary(self) -> dict[str, float | None]:
        needed = np.where(self.decided, self.samples, np.inf)
        mean = mean_interval(self.samples) if self.decided.all() else (np.nan,) * 3
        quantiles = np.quantile(needed, [0.5, 0.9], method="inverted_cdf")
        figures = map(finite_or_none, (*mean, *quantiles))
        return dict(zip(("mean", "low", "high", "median", "p90"), figures, strict=True))

    def _undecided_summary(self) -> dict[str, Any]:
        stuck = [self.survivors[run] for run in np.flatnonzero(~self.decided)]
        left = set().union(*stuck)
        return {
            "undecided": len(stuck),
            "survivors": [arm for arm in self.scenario.model.arms if arm in left],
            "suggested_epsilon": self._suggest_epsilon() if stuck else None,
        }

    def _suggest_epsilon(self) -> float | None:
        """A round epsilon that `max_samples` can resolve, unless most arms would then pass."""
        span, gaps = self.scenario.model.reward_span, self._positive_gaps()
        width = min(math.sqrt(self._pulls_to_resolve(1.0) / self.max_samples), 0.5)
        epsilon = _rounded(max(width * span, 2 * self.policy.epsilon))
        is_lax = len(gaps) and epsilon >= np.median(gaps) and epsilon > _NEGLIGIBLE * span
        return None if is_lax else epsilon

    def _advice(self, epsilon: float | None) -> str:
        if epsilon is not None:
            return f"allow an epsilon such as {epsilon:g}, or raise max_samples"
        gap, for_tie = float(self._positive_gaps().min()), ""
        if len(self.scenario.best_arms) > 1 and not self.policy.epsilon:
            gap = _rounded(gap / 2)
            for_tie = f", and allow an epsilon such as {gap:g} for the tie"
        needed = self._pulls_to_resolve(
            max(gap, self.policy.epsilon) / self.scenario.model.reward_span
        )
        ample = 10 ** min(math.ceil(math.log10(max(needed, 2 * self.max_samples))), 12)
        return f"raise max_samples, say to {ample}{for_tie}"

    def _pulls_to_resolve(self, width: float) -> float:
        """Hoeffding's cautious count, for a share of the reward span and the most survivors."""
        arms, survivors = len(self.scenario.model.arms), max(map(len, self.survivors))
        log_odds = math.log(4 * arms * self.max_samples**2) - math.log(self.policy.delta)
        return 4 * survivors * log_odds / width**2

    def _positive_gaps(self) -> Floats:
        gaps = self.scenario.gaps
        return gaps[gaps > TOLERANCE * self.scenario.model.reward_span]


def identify(
    scenario: Scenario,
    policy: PolicyLike = "certified",
    delta: float | None = None,
    epsilon: float | None = None,
    runs: int = 100,
    seed: int = 0,
    max_samples: int | None = None,
    workers: int | None = None,
    *,
    progress: Progress | None = None,
) -> Identification:
    """Play a policy until it names an arm, `runs` times, on all cores unless `workers` says.

    The arm should be within `epsilon` of the best, except with probability `delta`. They default to
    the policy's own options, which default to 0 and 0.05. A run with no answer after `max_samples`
    pulls, by default ten million, ends undecided. Results depend on the seed and not on `workers`.
    """
    check_scenario(scenario)
    method = _identifier(policy, delta=delta, epsilon=epsilon)
    runs, seed = checked("runs", runs, Runs), checked("seed", seed, Seed)
    limit = MAX_SAMPLES if max_samples is None else checked("max_samples", max_samples, Rounds)
    workers, names = worker_count(workers), scenario.model.arms
    method.check_model(scenario.model)
    arena = Arena(scenario, np.array([limit]), seed)
    arena.warm_up(method)
    if len(scenario.best_arms) > 1 and method.epsilon == 0:
        tied = listing(scenario.best_arms)
        _log.warning("Arms %s tie for best, so without an epsilon runs may last long.", tied)
    pulls = np.empty((runs, len(names)), dtype=np.int64)

    def play(run: int, stop: Flags) -> tuple[str | None, tuple[str, ...]]:
        _, pulls[run], state = arena.play(method, run, stop)
        if (arm := method.answer(state)) != UNDECIDED:
            return names[arm], (names[arm],)
        return None, tuple(names[left] for left in np.flatnonzero(method.survivors(state)))

    arms, survivors = zip(*run_jobs(play, range(runs), workers, progress), strict=True)
    return Identification(scenario, method, seed, limit, list(arms), list(survivors), pulls)


def _identifier(given: PolicyLike, **options: float | None) -> Identifier:
    policy = as_policy(given)
    if not isinstance(policy, Identifier):
        able = [name for name, kind in built_in_policies().items() if issubclass(kind, Identifier)]
        raise OptionError(f"{policy} never names a best arm; choose from {', '.join(able)}")
    changes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    changed = dataclasses.replace(policy, **changes)
    for name in changes:
        if getattr(policy, name) not in (getattr(Identifier, name), getattr(changed, name)):
            raise OptionError(f"{name} is {changes[name]} but the policy is {policy}; give it once")
    return changed


def _rounded(value: float) -> float:
    return float(f"{value:.1g}")


def _upper_limit(wrong: int, runs: int) -> float:
    """Clopper and Pearson's one-sided 95% limit for a rate."""
    return float(betaincinv(wrong + 1, runs - wrong, 0.95))
