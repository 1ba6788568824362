"""Correlated multi-armed bandits: every result teaches something about every option."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corbandit import policies as policies
    from corbandit import problems as problems
    from corbandit.analysis.estimation.estimate import estimate as estimate
    from corbandit.analysis.inspection import inspect as inspect
    from corbandit.errors import ConflictError as ConflictError
    from corbandit.errors import CorbanditError as CorbanditError
    from corbandit.errors import DataError as DataError
    from corbandit.errors import FileError as FileError
    from corbandit.errors import ModelError as ModelError
    from corbandit.errors import NotFoundError as NotFoundError
    from corbandit.errors import OptionError as OptionError
    from corbandit.errors import StoreError as StoreError
    from corbandit.evaluate.backtests.backtest import backtest as backtest
    from corbandit.evaluate.simulation.identification import identify as identify
    from corbandit.evaluate.simulation.regret import simulate as simulate
    from corbandit.evaluate.studies.study import study as study
    from corbandit.live.bandit.bandit import Bandit as Bandit
    from corbandit.live.bandit.choices import Choice as Choice
    from corbandit.live.experiment.experiment import Experiment as Experiment
    from corbandit.model.model import Model as Model
    from corbandit.model.scenario import Scenario as Scenario
    from corbandit.planning.plan import plan as plan
    from corbandit.store.store import Store as Store

# Each name is imported on first use, so that `corbandit --help` waits for nothing.
_MODULES = {"policies": "policies", "problems": "problems"}
_ERRORS = ("Conflict", "Corbandit", "Data", "File", "Model", "NotFound", "Option", "Store")
_HOMES = {
    **{f"{kind}Error": "errors" for kind in _ERRORS},
    "Bandit": "live.bandit.bandit",
    "Choice": "live.bandit.choices",
    "Experiment": "live.experiment.experiment",
    "Model": "model.model",
    "Scenario": "model.scenario",
    "Store": "store.store",
    "backtest": "evaluate.backtests.backtest",
    "estimate": "analysis.estimation.estimate",
    "identify": "evaluate.simulation.identification",
    "inspect": "analysis.inspection",
    "plan": "planning.plan",
    "simulate": "evaluate.simulation.regret",
    "study": "evaluate.studies.study",
}

__all__ = [*_MODULES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
