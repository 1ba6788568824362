"""`simulate`: the regret of several policies on one scenario."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from corbandit.arrays import Flags, Ints
from corbandit.errors import OptionError
from corbandit.evaluate.simulation.loop import Arena
from corbandit.evaluate.simulation.pace import Pace
from corbandit.evaluate.simulation.regret_results import OfDefaultPolicy, Simulation
from corbandit.evaluate.simulation.steady import player
from corbandit.evaluate.simulation.workers import Progress, run_jobs, worker_count
from corbandit.model.scenario import Scenario
from corbandit.options import Delay, Rounds, Runs, Seed, checked
from corbandit.policies.base import Policy, never_answer
from corbandit.policies.registry import DEFAULT_POLICY, PolicyLike, as_policy

Policies: TypeAlias = PolicyLike | Iterable[PolicyLike] | Mapping[str, PolicyLike]


def simulate(
    scenario: Scenario,
    policies: Policies | None = None,
    rounds: int = 10_000,
    runs: int = 100,
    seed: int = 0,
    workers: int | None = None,
    *,
    batch: int = 1,
    delay: int = 0,
    progress: Progress | None = None,
) -> Simulation:
    """Play each policy for `runs` runs of `rounds` rounds, on all cores unless `workers` says.

    Within a run every policy faces the same hidden states. A policy's results depend on the seed,
    and not on the workers or on the other policies. Give a dict to choose the results' keys.
    With none named, the policy is `auto`.

    Each arm chosen is held for `batch` rounds. A round's result reaches the policy once `delay`
    further rounds have been played.
    """
    check_scenario(scenario)
    named = named_policies(DEFAULT_POLICY if policies is None else policies)
    checkpoints = _checkpoints(checked("rounds", rounds, Rounds))
    runs, seed = checked("runs", runs, Runs), checked("seed", seed, Seed)
    pace = Pace(checked("batch", batch, Rounds), checked("delay", delay, Delay))
    workers = worker_count(workers)
    for key, policy in named.items():
        if policy.answer is not never_answer:
            raise OptionError(f"{key} stops when it finds the best arm; use it with identify")
        policy.check_model(scenario.model)  # a refusal comes before any compiling
        player(policy, scenario.model).start(scenario.model)

    arena = Arena(scenario, checkpoints, seed, pace)
    for policy in named.values():
        arena.warm_up(policy)
    regret = {key: np.empty((runs, len(checkpoints))) for key in named}
    pulls = {key: np.empty((runs, len(scenario.gaps)), dtype=np.int64) for key in named}

    def play(job: tuple[str, int], stop: Flags) -> None:
        key, run = job
        regret[key][run], pulls[key][run], _ = arena.play(named[key], run, stop)

    run_jobs(play, [(key, run) for run in range(runs) for key in named], workers, progress)
    if policies is None:
        regret, pulls = OfDefaultPolicy(regret), OfDefaultPolicy(pulls)
    return Simulation(scenario, seed, checkpoints, regret, pulls, *pace)


def check_scenario(scenario: object) -> None:
    if not isinstance(scenario, Scenario):
        raise OptionError(
            f"expected a Scenario, not {type(scenario).__name__}; "
            "make one with Scenario(model, mix) or Scenario.load(path)"
        )


def named_policies(policies: Policies) -> dict[str, Policy]:
    """Policies by their keys in a result: a dict's keys, the text given, or the object's own."""
    if isinstance(policies, Mapping) and policies:
        return {str(key): as_policy(given) for key, given in policies.items()}
    if isinstance(policies, str) or not isinstance(policies, Iterable):
        policies = [policies]
    named: dict[str, Policy] = {}
    for given in policies:
        policy = as_policy(given)
        key = given if isinstance(given, str) else str(policy)
        if key in named:
            raise OptionError(f"policy {key!r} is given twice; remove one (or name them in a dict)")
        named[key] = policy
    if not named:
        raise OptionError("give at least one policy")
    return named


def _checkpoints(rounds: int) -> Ints:
    """Enough rounds to draw on a linear or a logarithmic axis, every power of ten among them."""
    even = np.linspace(0, rounds, 101)
    geometric = 10 ** np.arange(0, np.log10(rounds), 0.1)
    points = np.unique(np.concatenate([even, geometric]).round().astype(np.int64))
    return points[points > 0]
