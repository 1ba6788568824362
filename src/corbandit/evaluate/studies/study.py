"""`study`: several policies on many scenarios."""

import logging
from collections.abc import Iterator
from os import PathLike
from typing import Any

from corbandit.errors import OptionError
from corbandit.evaluate.fingerprints import policy_fingerprint, scenario_fingerprint
from corbandit.evaluate.simulation.regret import Policies, named_policies
from corbandit.evaluate.simulation.workers import Progress, worker_count
from corbandit.evaluate.studies.folder import OutputFolder
from corbandit.evaluate.studies.methods import Method, build_method
from corbandit.evaluate.studies.results import Study
from corbandit.evaluate.studies.scenarios import Scenarios, named_scenarios, scenario_seed
from corbandit.evaluate.studies.tasks import BY_RUN, Row, Task, run_locally
from corbandit.extras import require_extra
from corbandit.model.scenario import Scenario
from corbandit.numerics.compiling.digests import digest
from corbandit.options import Runs, Seed, checked
from corbandit.policies.base import Policy

log = logging.getLogger("corbandit")


def study(
    scenarios: Scenarios,
    policies: Policies | None = None,
    method: str = "simulate",
    *,
    rounds: int | None = None,
    batch: int | None = None,
    delay: int | None = None,
    delta: float | None = None,
    epsilon: float | None = None,
    max_samples: int | None = None,
    runs: int = 100,
    seed: int = 0,
    workers: int | None = None,
    scheduler: Any = None,
    output: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Study:
    """Run `simulate` or `identify` for each policy on each scenario.

    `scenarios` lists folders, files and examples' names, or maps names to scenarios. A row depends
    on the seed and the scenario's name, and not on the other rows or on where it was computed.
    `scheduler` is a Dask scheduler's address or a client. Rows are kept in the `output` folder as
    they finish, and those already there aren't computed again.
    """
    settings = build_method(
        method,
        runs=checked("runs", runs, Runs),
        rounds=rounds,
        batch=batch,
        delay=delay,
        delta=delta,
        epsilon=epsilon,
        max_samples=max_samples,
    )
    seed, threads = checked("seed", seed, Seed), worker_count(workers)
    if scheduler is not None:
        require_extra("dask", "distributed")
        if workers is not None:
            raise OptionError(
                "workers counts this machine's threads; leave it out with a scheduler"
            )
    compared = named_policies(settings.default_policies if policies is None else policies)
    named = named_scenarios(scenarios)
    tasks = list(_tasks(named, compared, settings, seed))

    folder = None if output is None else OutputFolder(output)
    rows = {task.key: row for task in tasks if folder and (row := folder.find(task))}
    resumed, waiting = len(rows), [task for task in tasks if task.key not in rows]
    if resumed:
        log.info("%s of %s rows are already in %s", f"{resumed:,}", f"{len(tasks):,}", output)

    def keep(task: Task, row: Row) -> None:
        if folder:
            folder.save(task, row)
        rows[task.key] = row

    def report(done: int, _: int) -> None:
        if progress:
            progress(resumed + done, len(tasks))

    if waiting and scheduler is None:
        run_locally(waiting, keep, threads, report)
    elif waiting:
        from corbandit.evaluate.cluster import run_on_cluster

        def keep_and_report(task: Task, row: Row) -> None:
            keep(task, row)
            report(len(rows) - resumed, len(waiting))

        run_on_cluster(waiting, keep_and_report, scheduler)

    in_order = [rows[task.key] for task in tasks]
    by_run = [row.pop(BY_RUN) for row in in_order]
    results = Study(
        settings, seed, tuple(named), tuple(compared), in_order, resumed, compared, by_run
    )
    if folder:
        results.to_csv(folder.table)
    return results


def _tasks(
    scenarios: dict[str, Scenario], policies: dict[str, Policy], method: Method, seed: int
) -> Iterator[Task]:
    code = {label: policy_fingerprint(policy) for label, policy in policies.items()}
    for name, scenario in scenarios.items():
        content, own_seed = scenario_fingerprint(scenario), scenario_seed(seed, name)
        for label, policy in policies.items():
            key = digest(name, content, label, code[label], method, own_seed)
            yield Task(key, name, scenario, label, policy, method, own_seed)
