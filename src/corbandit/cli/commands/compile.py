"""`corbandit compile`."""

from contextlib import suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from corbandit.cli.terminal import say
from corbandit.errors import FileError, ModelError, OptionError

if TYPE_CHECKING:
    from corbandit.model.scenario import Scenario
    from corbandit.policies.base import Policy

_PULLS = 12


def register(app: Typer) -> None:
    app.command("compile")(compile_ahead)


def compile_ahead(
    policies: Annotated[
        list[str] | None,
        Option("--policy", "-p", help="A built-in policy; repeatable.  [default: all of them]"),
    ] = None,
) -> None:
    """Compile now, as when building an image, so that nothing is compiled later."""
    from corbandit.numerics.compiling import waiting_for_compiler
    from corbandit.policies.registry import as_policy, built_in_policies

    chosen = [as_policy(name) for name in policies or built_in_policies()]
    folder = _cache_folder()
    with waiting_for_compiler():
        for policy, scenario in product(chosen, _scenarios()):
            with suppress(ModelError):  # not every policy takes every kind of model
                _rehearse(policy, scenario)
    say(f"The machine code is in {folder}")


def _scenarios() -> list["Scenario"]:
    """Machine code depends on the kind of model and not on its size, so one of each will do."""
    from corbandit.model.scenario import Scenario
    from corbandit.problems.builders import bidding, pricing, stocking

    # In each, the arms share an outcome to serve as a proof's silence, and no two tie for best.
    ordered = [pricing([2, 3]), bidding([1, 2], value=4), stocking([2, 4], price=2, cost=1)]
    return [
        *(Scenario(model, [1 / len(model.states)] * len(model.states)) for model in ordered),
        *map(Scenario.load, ("invertible", "survey-coffee-older", "pricing-hard")),
    ]


def _cache_folder() -> Path:
    from corbandit.numerics.compiling.machine_code import is_disabled
    from corbandit.numerics.compiling.shelf import cache_folders, writable_folder

    if is_disabled():
        raise OptionError("NUMBA_DISABLE_JIT is set, so nothing can be compiled; unset it")
    if folder := writable_folder():
        return folder
    tried = " or ".join(map(str, cache_folders()))
    raise FileError(f"can't write to {tried}; set NUMBA_CACHE_DIR to a folder that can be written")


def _rehearse(policy: "Policy", scenario: "Scenario") -> None:
    """Use the policy in each way that a user can, which compiles just what that needs."""
    from corbandit.evaluate.simulation.identification import identify
    from corbandit.evaluate.simulation.regret import simulate
    from corbandit.policies.identifier import Identifier

    if isinstance(policy, Identifier):
        identify(scenario, policy, runs=1, max_samples=1)
    else:
        simulate(scenario, [policy], rounds=1, runs=1)
    _rehearse_live(policy, scenario, features=None)
    if policy.takes_request:
        _rehearse_live(policy, scenario, features={"size": "number"})


def _rehearse_live(policy: "Policy", scenario: "Scenario", features: dict[str, str] | None) -> None:
    from corbandit.live.bandit.bandit import Bandit
    from corbandit.live.experiment.experiment import Experiment
    from corbandit.store.store import Store

    model = scenario.model
    outcomes = {arm.name: arm.labels[0] for arm in model.table}
    bandit = Bandit(model, policy, seed=0, features=features)
    silence = min(set.intersection(*(set(arm.labels) for arm in model.table)))
    waiting: dict[str, Any] = {"window": "1d", "silence": silence} if policy.proves else {}
    with TemporaryDirectory() as folder, Store(Path(folder, "rehearsal.db"), create=True) as store:
        shop = Experiment.create(
            store, "rehearsal", model, policy, seed=0, features=features, **waiting
        )
        for pull in range(_PULLS):
            about: dict[str, Any] = {"context": {"size": pull}, "group": "a"} if features else {}
            arm, decision = bandit.choose(**about), shop.choose(**about)
            bandit.update(arm, outcome=outcomes[arm], **about)
            shop.record(decision.id, outcome=outcomes[decision.arm])
        shop.report()
