"""A study's unit of work, one policy on one scenario, and doing many of them on this machine."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any, TypeAlias

from corbandit.arrays import Flags
from corbandit.errors import ModelError
from corbandit.evaluate.simulation.workers import Progress, run_jobs
from corbandit.evaluate.studies.methods import Method
from corbandit.model.scenario import Scenario
from corbandit.policies.base import Policy

Row: TypeAlias = dict[str, Any]
Keep: TypeAlias = Callable[["Task", Row], None]  # takes each row as soon as it is finished

BY_RUN = "by_run"  # the key under which a row carries each run's results, until the study ends

_RUNS_TO_FILL_A_THREAD = 4


@dataclass(frozen=True)
class Task:
    key: str  # a hash of all that the row depends on
    scenario_name: str
    scenario: Scenario
    policy_name: str
    policy: Policy
    method: Method
    seed: int

    @property
    def title(self) -> str:
        return f"{self.policy_name} on {self.scenario_name}"

    @property
    def size(self) -> int:
        return int(self.scenario.model.matrix.nnz)

    def run(self, workers: int = 1, progress: Progress | None = None) -> Row:
        try:
            figures, by_run = self.method.measure(
                self.scenario, self.policy, self.seed, workers, progress
            )
            status, reason = "done", None
        except ModelError as error:
            figures, by_run = dict.fromkeys(self.method.columns), {}
            status, reason = "skipped", str(error)
        names = {"scenario": self.scenario_name, "policy": self.policy_name}
        row = {**names, "status": status, **figures, "seed": self.seed, "reason": reason}
        return row | {BY_RUN: by_run}


def run_locally(tasks: Sequence[Task], keep: Keep, workers: int, progress: Progress) -> None:
    # Sharing out one task's runs leaves no thread idle behind a slow task, if there are enough.
    has_many_runs = tasks[0].method.runs >= _RUNS_TO_FILL_A_THREAD * workers
    at_once = 1 if has_many_runs else min(workers, len(tasks))

    def work(task: Task, stop: Flags) -> None:
        def give_up_if_stopped(done: int, total: int) -> None:
            if stop[0]:
                raise CancelledError

        keep(task, task.run(workers // at_once, give_up_if_stopped))

    run_jobs(work, tasks, at_once, progress)
