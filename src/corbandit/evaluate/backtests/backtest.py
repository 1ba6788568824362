"""`backtest`: what policies, and the rules that people use instead, would have earned."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from corbandit.errors import ModelError, OptionError, listing
from corbandit.evaluate.backtests import records
from corbandit.evaluate.backtests.caveats import caveats
from corbandit.evaluate.backtests.jobs import read_jobs
from corbandit.evaluate.backtests.playing import PolicyPlayer, play
from corbandit.evaluate.backtests.records import Record, record_of
from corbandit.evaluate.backtests.scores import ACTUAL, BEST_FIXED, RIVALS, SPREADSHEET, Backtest
from corbandit.evaluate.backtests.spreadsheet import RULES, best_spreadsheet
from corbandit.evaluate.backtests.timeline import History, read_history
from corbandit.evaluate.simulation.regret import Policies, named_policies
from corbandit.evaluate.simulation.workers import Progress
from corbandit.model.model import Model
from corbandit.numerics.compiling import waiting_for_compiler
from corbandit.options import Seed, checked
from corbandit.policies.base import Policy

WARM_UP = 14  # days


def backtest(
    model: Model | str | PathLike[str],
    history: Any = None,
    *,
    state: str | None = None,
    arm: str | None = None,
    outcome: str | None = None,
    features: Mapping[str, str] | None = None,
    group: str | None = None,
    time: str | None = None,
    policies: Policies = "auto",
    warm_up: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **reading: Any,
) -> Backtest:
    """Play a history in order, showing each policy only what it would have seen.

    `history` is a file or a data frame, and the keywords name its columns: `state` holds the
    demand, the willingness to pay, the highest rival bid or a state's name, and `arm` what was
    really done. Without a `state`, `arm` and `outcome` give what is known of it.
    `backtest("restaurant")` plays the bundled history.

    In stocking, each group's first `warm_up` days (14) are given whole and aren't scored. The other
    keywords, such as `date_format` and `sheet`, say how to read a file.
    """
    given: dict[str, Any] = {"state": state, "arm": arm, "outcome": outcome}
    given |= {"features": features, "group": group, "time": time}
    model, history, columns = _with_example(model, history, given)
    named = _checked_policies(policies, model)
    seed = checked("seed", seed, Seed)
    past = read_history(model, history, _checked_warm_up(warm_up, model), **columns, **reading)
    found = _policy_records(named, past, seed, progress)
    notes, truth = list(caveats(past, columns["state"])), past.scored_truth
    if model.line and model.line.kind == "stocking":
        rule, found[SPREADSHEET] = best_spreadsheet(model.line, past)
        notes.append(f"the spreadsheet is the best of {len(RULES)} in hindsight: {rule}")
    if truth.actual is not None:
        found[ACTUAL] = records.actual_record(model, truth.actual, truth)
    found[BEST_FIXED] = record_of(model, records.best_fixed_arms(past), truth)
    ceiling = record_of(model, records.best_arms(past), truth).profit
    return Backtest(past, found, ceiling, tuple(notes), seed)


def _policy_records(
    policies: Mapping[str, Policy], history: History, seed: int, progress: Progress | None
) -> dict[str, Record]:
    advance, found = _counter(progress, len(policies) * len(history.scored)), {}
    with waiting_for_compiler():
        for name, policy in policies.items():
            arms = play(PolicyPlayer(policy, history, seed), history, seed, advance)
            found[name] = record_of(history.model, arms, history.scored_truth)
    return found


def _with_example(
    model: Any, history: Any, columns: dict[str, Any]
) -> tuple[Model, Any, dict[str, Any]]:
    """A bundled history brings its own model and columns, wherever the caller gives none."""
    examples, name = read_jobs(), model if history is None else history
    if isinstance(name, str) and name in examples and not Path(name).is_file():
        job = examples[name]
        given = {role: column for role, column in columns.items() if column is not None}
        model = job.model if history is None else model
        history, columns = job.path, job.columns | given
    if history is None:
        raise OptionError(
            f"give a model and then its history, or the name of a bundled one: {listing(examples)}"
        )
    if isinstance(model, str | PathLike):
        model = Model.load(model)
    if not isinstance(model, Model):
        raise ModelError(
            f"a backtest needs a Model, not {type(model).__name__}; "
            "use Model.load(path), or a scenario's .model"
        )
    return model, history, columns


def _checked_policies(policies: Policies, model: Model) -> dict[str, Policy]:
    named = named_policies(policies)
    for name, policy in named.items():
        if name in RIVALS:
            raise OptionError(f"{name!r} is the name of a rival; call the policy something else")
        policy.check_model(model)
    return named


def _checked_warm_up(days: int | None, model: Model) -> int:
    is_stocking = model.line is not None and model.line.kind == "stocking"
    if days is None:
        return WARM_UP if is_stocking else 0
    checked_days: int = checked("warm_up", days, Annotated[int, Field(ge=0)])
    if checked_days and not is_stocking:
        raise OptionError("warm_up is for stocking, where ample stock shows a day's whole demand")
    return checked_days


def _counter(progress: Progress | None, total: int) -> Callable[[int], None]:
    done = 0

    def advance(rows: int) -> None:
        nonlocal done
        done += rows
        if progress:
            progress(done, total)

    return advance
