"""`backtest`: what policies, and the rules that people use instead, would have earned."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from corbandit.beliefs.belief import Setup
from corbandit.beliefs.regression.calendar import checked_region
from corbandit.errors import ModelError, OptionError, listing
from corbandit.evaluate.backtests.caveats import caveats
from corbandit.evaluate.backtests.comparing import Contest
from corbandit.evaluate.backtests.history import History
from corbandit.evaluate.backtests.jobs import read_jobs
from corbandit.evaluate.backtests.reading import counts_units, read_history
from corbandit.evaluate.backtests.scores import RIVALS, Backtest
from corbandit.evaluate.backtests.shelf_prices import ShelfBacktest, backtest_shelf_prices
from corbandit.evaluate.rehearsal import checked_rules
from corbandit.evaluate.simulation.regret import Policies, named_policies
from corbandit.evaluate.simulation.workers import Progress
from corbandit.extras import require_extra
from corbandit.model.features import Features
from corbandit.model.model import Model
from corbandit.options import Delay, NonNegative, Runs, Seed, checked
from corbandit.phrasing import argument
from corbandit.policies.base import Policy
from corbandit.policies.pacing import Allowance, checked_allowance

WARM_UP = 14  # periods


def backtest(
    model: Model | str | PathLike[str],
    history: Any = None,
    *,
    state: str | None = None,
    arm: str | None = None,
    outcome: str | None = None,
    sold_out: str | None = None,
    features: Mapping[str, str] | None = None,
    group: str | Sequence[str] | None = None,
    time: str | None = None,
    holidays: str | None = None,
    items: Any = None,
    capacity: float | None = None,
    budget: float | None = None,
    per: str | None = None,
    policies: Policies = "auto",
    baseline: Any = None,
    holdout: float | None = None,
    max_step: int | None = None,
    delay: int = 0,
    warm_up: int | None = None,
    seed: int = 0,
    runs: int = 1,
    split: str | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Backtest | ShelfBacktest:
    """Play a history in order, showing each policy only what it would have seen.

    `history` is a file or a data frame, and the keywords name its columns: `state` holds the
    demand, the willingness to pay, the highest rival bid or a state's name, and `arm` what was
    really done. Without a `state`, `arm` and `outcome` give what is known of it, and `sold_out` is
    true where the demand was at least the sales. `group` may be several columns. Other keywords
    name a column of terms, as `cost="unit cost"` does, or say how to read a file, as `sheet` does.
    `backtest("restaurant")` plays the bundled history.

    `holidays` is a country with an optional region, such as "DE-BY". `items` is a table of each
    group's terms, limits and starting stock, and `capacity` is what one period's orders may use.
    In stocking, each group's first `warm_up` periods (14) are given whole. They aren't scored, and
    nor are those before its first order arrives. Bids may have a `budget`, for the whole
    history or `per` period, such as "1d".

    `baseline` (an arm, or one for each group), `holdout` and `max_step` are an experiment's rules,
    and a result arrives after `delay` further periods. With any of the last three, each policy is
    also played without them, and the result's `rehearsals` say what they cost.

    Each policy is played `runs` times, with seeds from `seed` up, and its figures are means. Each
    value of the column `split` is learnt on its own, and has its own capacity. With a `scheduler`,
    a Dask address or client, those parts, policies and runs are shared among its workers.

    For shelf prices, `arm` is the price and `outcome` the units. The result then scores forecasts
    at the prices really charged, and any profit in it is the model's own estimate.
    """
    given: dict[str, Any] = {"state": state, "arm": arm, "outcome": outcome, "sold_out": sold_out}
    given |= {"features": features, "group": group, "time": time, "holidays": holidays}
    model, history, columns = _with_example(model, history, given)
    named = _checked_policies(policies, model)
    seed, delay = checked("seed", seed, Seed), checked("delay", delay, Delay)
    seeds = range(seed, seed + checked("runs", runs, Runs))
    checked_rules(holdout, max_step, has_baseline=baseline is not None or items is not None)
    if scheduler is not None:
        require_extra("dask", "distributed")
    region = columns.pop("holidays")
    region = None if region is None else checked_region(region)
    # Only days that have rows are asked about, so a policy needn't guess which are closed.
    setup = Setup(model, Features(columns.pop("features")), region, gaps_are_closures=False)
    warm_up, capacity = _checked_for_stocking(model, warm_up, capacity)

    options = columns | reading | {"split": split}
    past, notes = read_history(setup, history, items, warm_up, baseline, capacity, options)
    if model.line and model.line.kind == "shelf_pricing":
        unused = {"holdout": holdout, "max_step": max_step, "delay": delay, "runs": len(seeds) > 1}
        unused |= {"split": split, "scheduler": scheduler, "policies": [*named] != ["auto"]}
        for option in filter(unused.get, unused):
            raise OptionError(
                "a history can't say what another shelf price would have sold, so this backtest "
                f"only scores auto's forecasts; leave out {argument(option)}"
            )
        return backtest_shelf_prices(past, notes, seed, progress)
    rules = checked_rules(holdout, max_step, not np.isnan(past.requests.baselines).all())
    rules.check_capacity(capacity)
    for name, policy in named.items():
        if (past.keeps or capacity is not None) and policy.title != "auto":
            raise OptionError(f"{name} can't order stock that keeps or share a capacity; use auto")
    if allowance := checked_allowance(model.line, budget=budget, per=per):
        if holdout or max_step or split or any(of.title != "auto" for of in named.values()):
            raise OptionError("a budget is for auto alone, with no holdout, max_step or split")
        past = _within(allowance, past)
        notes.append("every method kept to the budget, but a shortfall is against having none")
    notes += caveats(past, columns["state"])
    return Contest(past, named, rules, delay, seeds, scheduler, progress).result(notes)


def _within(budget: Allowance, past: History) -> History:
    if past.truth.is_censored.any():
        raise OptionError(f"a budget needs each auction's rival bid, as {argument('state')}")
    if budget.per and past.instants is None:
        raise OptionError(f"a budget for each period needs the dates, as {argument('time')}")
    return replace(past, budget=budget if budget.per else budget._replace(pulls=len(past)))


def _with_example(
    model: Any, history: Any, columns: dict[str, Any]
) -> tuple[Model, Any, dict[str, Any]]:
    """A bundled history brings its own model and columns, wherever the caller gives none."""
    examples, name = read_jobs(), model if history is None else history
    if isinstance(name, str) and name in examples and not Path(name).is_file():
        job = examples[name]
        given = {role: column for role, column in columns.items() if column is not None}
        model = job.model if history is None else model
        history, columns = job.path, columns | job.columns | given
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
        if name in (*RIVALS, "rows"):
            raise OptionError(f"{name!r} is the name of a rival; call the policy something else")
        policy.check_model(model)
    return named


def _checked_for_stocking(
    model: Model, warm_up: int | None, capacity: float | None
) -> tuple[int, float | None]:
    is_stocking = model.line is not None and model.line.kind == "stocking"
    periods = WARM_UP * counts_units(model) if warm_up is None else warm_up
    periods = checked("warm_up", periods, Annotated[int, Field(ge=0)])
    if periods and not counts_units(model):
        raise OptionError("warm_up is for stocking and shelf prices, whose rows are periods")
    if capacity is not None and not is_stocking:
        raise OptionError("capacity is for stocking, where orders share it; leave it out")
    return periods, checked("capacity", capacity, NonNegative | None)
