"""`corbandit compile`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from corbandit.cli.terminal import say

if TYPE_CHECKING:
    from corbandit.policies.base import Policy


def register(app: Typer) -> None:
    app.command("compile")(compile_ahead)


def compile_ahead(
    policies: Annotated[
        list[str] | None,
        Option("--policy", "-p", help="A built-in policy; repeatable.  [default: all of them]"),
    ] = None,
) -> None:
    """Compile policies now, so that their first use doesn't wait. auto needs no compiling."""
    from corbandit.policies.binding import is_compiled
    from corbandit.policies.registry import as_policy, built_in_policies

    for policy in [as_policy(name) for name in policies or built_in_policies()]:
        if is_compiled(policy):
            _rehearse(policy)
        say(f"{policy} is ready")


def _rehearse(policy: "Policy") -> None:
    """Machine code doesn't depend on the model, so one that every policy takes will do."""
    from corbandit.evaluate.simulation.identification import identify
    from corbandit.evaluate.simulation.regret import simulate
    from corbandit.live.bandit.bandit import Bandit
    from corbandit.model.scenario import Scenario
    from corbandit.policies.identifier import Identifier

    scenario = Scenario.load("invertible")
    if isinstance(policy, Identifier):
        identify(scenario, policy, runs=1, max_samples=1)
    else:
        simulate(scenario, [policy], rounds=1, runs=1)
    bandit = Bandit(scenario.model, policy, seed=0)
    arm = bandit.choose()
    bandit.update(arm, outcome=scenario.model.table[scenario.model.arm_index(arm)].labels[0])
    bandit.probabilities()
    bandit.choose()
