"""`simulate`: the regret of several policies on one scenario."""

import copy
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from corbandit.analysis.gain import pulls_to_show
from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import OptionError, located
from corbandit.evaluate.rehearsal import Rehearsal, checked_rules
from corbandit.evaluate.simulation.loop import Arena
from corbandit.evaluate.simulation.pace import Pace
from corbandit.evaluate.simulation.regret_results import Simulation
from corbandit.evaluate.simulation.statistics import finite_or_none, signed_interval
from corbandit.evaluate.simulation.workers import Progress, run_jobs, worker_count
from corbandit.model.scenario import Scenario
from corbandit.options import Delay, Rounds, Runs, Seed, checked
from corbandit.policies.base import Policy, never_answer
from corbandit.policies.deciding import Rules
from corbandit.policies.registry import DEFAULT_POLICY, PolicyLike, as_policy

Policies: TypeAlias = PolicyLike | Iterable[PolicyLike] | Mapping[str, PolicyLike]

_ROUNDS_TO_JUDGE = 1_000_000  # for when a holdout would show the gain; the rest is extrapolated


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
    baseline: object = None,
    holdout: float | None = None,
    max_step: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Play each policy for `runs` runs of `rounds` rounds, on all cores unless `workers` says.

    Within a run every policy faces the same hidden states. A policy's results depend on the seed,
    and not on the workers or on the other policies. Give a dict to choose the results' keys.
    With none named, the policy is `auto`.

    Each arm chosen is held for `batch` rounds. A round's result reaches the policy once `delay`
    further rounds have been played. `auto` is the learner that runs live, and it is taught in
    batches, each 4% of the rounds before it.

    `baseline`, `holdout` and `max_step` are an experiment's rules. With any of them, every policy
    is played in such batches, and once more with no holdout, limit or delay. The result's
    `rehearsals` then say what those cost, and when the holdout would usually show the gain.
    """
    check_scenario(scenario)
    named = named_policies(DEFAULT_POLICY if policies is None else policies)
    checkpoints = _checkpoints(checked("rounds", rounds, Rounds))
    runs, seed = checked("runs", runs, Runs), checked("seed", seed, Seed)
    pace = Pace(checked("batch", batch, Rounds), checked("delay", delay, Delay))
    workers = worker_count(workers)
    rules = checked_rules(holdout, max_step, baseline is not None)
    usual = None if baseline is None else _baseline_index(scenario, baseline)
    for key, policy in named.items():
        if policy.answer is not never_answer:
            raise OptionError(f"{key} stops when it finds the best arm; use it with identify")
        policy.check_model(scenario.model)  # a refusal comes before any compiling
        if not policy.takes_request:
            copy.deepcopy(policy).start(scenario.model)

    if usual is None and rules == Rules():
        arenas = [Arena(scenario, checkpoints, seed, pace)]
    else:
        start = np.nan if usual is None else scenario.model.arm_value(scenario.model.arms[usual])
        ways = dict.fromkeys([(pace, rules), (Pace(pace.batch), Rules())])
        arenas = [Arena(scenario, checkpoints, seed, *way, start) for way in ways]
    regret, pulls = _played(arenas, named, runs, workers, progress)
    rehearsals = {
        key: _rehearsal(scenario, checkpoints, regret[key], usual, rules.holdout)
        for key in (named if arenas[0].rules else ())
    }
    ruled = [{key: of[key][0] for key in named} for of in (regret, pulls)]
    return Simulation(scenario, seed, checkpoints, ruled[0], ruled[1], *pace, rehearsals)


def _played(
    arenas: list[Arena],
    named: dict[str, Policy],
    runs: int,
    workers: int,
    progress: Progress | None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each policy's regret and pulls, for each arena and run."""
    first, shape = arenas[0], (len(arenas), runs)
    for policy in named.values():
        first.warm_up(policy)
    regret = {key: np.empty((*shape, len(first.checkpoints))) for key in named}
    pulls = {key: np.empty((*shape, len(first.model.arms)), dtype=np.int64) for key in named}

    def play(job: tuple[int, int, str], stop: Flags) -> None:
        run, way, key = job
        regret[key][way, run], pulls[key][way, run], _ = arenas[way].play(named[key], run, stop)

    run_jobs(play, list(product(range(runs), range(len(arenas)), named)), workers, progress)
    return regret, pulls


def _baseline_index(scenario: Scenario, baseline: object) -> int:
    with located("baseline"):
        return scenario.model.arm_index(baseline)


def _rehearsal(
    scenario: Scenario, rounds: Ints, regret: Floats, baseline: int | None, share: float
) -> Rehearsal:
    """From the regret with the rules and without, for each run and checkpoint."""
    ruled, free = regret[0], regret[-1]
    cost, *ends = signed_interval((ruled[:, -1] - free[:, -1]) / rounds[-1])
    low, high = map(finite_or_none, ends)
    if baseline is None:
        return Rehearsal(float(cost), low, high, None, None)
    gained = (scenario.gaps[baseline] * rounds - ruled.mean(axis=0)) / (1 - share)
    arm, pulls = scenario.model.table[baseline], None
    if share and not arm.hides_reward:
        each = np.arange(min(rounds[-1], _ROUNDS_TO_JUDGE) + 1)
        gains = np.diff(np.interp(each, np.r_[0, rounds], np.r_[0, gained]))
        first = scenario.model.feedback.first_cell[baseline]
        law = np.asarray(scenario.matrix @ scenario.mix)[first : first + arm.n_outcomes]
        usual = np.random.default_rng(0).choice(arm.rewards, len(gains), p=law / law.sum())
        pulls = pulls_to_show(gains, usual, share, 0 * each[1:], 0 * each[1:])
    return Rehearsal(float(cost), low, high, float(gained[-1] / rounds[-1]), pulls)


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
