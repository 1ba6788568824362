"""Checking options and counts. `Bandit` and `Experiment` accept the same things."""

import logging
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from corbandit.errors import DataError, ModelError, OptionError, unknown
from corbandit.model.items import Items
from corbandit.model.model import Model
from corbandit.model.names import as_name, numeric_value
from corbandit.model.times import duration_micros
from corbandit.options import OpenUnit, checked
from corbandit.phrasing import argument
from corbandit.policies.auto import Auto
from corbandit.policies.base import Policy
from corbandit.policies.deciding import Rules
from corbandit.policies.registry import is_built_in

MAX_COUNT = 10**12
_MOST_REPEATS = 1_000_000  # for a policy that must be taught each pull by itself
_SINGLE = (str, bytes, int, float, np.generic)

log = logging.getLogger("corbandit")


def require_model(model: object, holder: str) -> None:
    if not isinstance(model, Model):
        raise ModelError(
            f"{holder} needs a Model, not {type(model).__name__}; "
            "use Model.load(path), or a scenario's .model"
        )


def is_many(value: Any) -> bool:
    return (
        not isinstance(value, _SINGLE)
        and isinstance(value, Iterable)
        and getattr(value, "ndim", 1) > 0
    )


def checked_count(given: Any, policy: Policy | None) -> int:
    """How many pulls one result stands for."""
    is_number = isinstance(given, Real | Decimal | str) and not isinstance(given, bool)
    count = numeric_value(as_name(given)) if is_number else None
    if count is None or not (0 <= count <= MAX_COUNT and count.is_integer()):
        raise DataError(f"a count is a whole number from 0 to 1e12, not {as_name(given):.40}")
    if count > _MOST_REPEATS and policy is not None and not _takes_weights(policy):
        raise DataError(
            f"{policy} learns pulls one by one, so a count is at most {_MOST_REPEATS:,}; "
            "have it declare counts_suffice"
        )
    return int(count)


def checked_rules(policy: Policy, floor: Any, holdout: Any, max_step: Any) -> Rules:
    floor = checked("floor", floor, Annotated[float, Field(ge=0, le=1)])
    if floor:
        remedy = f"use {policy.title}:floor=... instead"
        refuse_if_allocation_is_fixed(policy, "a floor outside the policy", remedy)
    if max_step is not None:
        max_step = checked("max_step", max_step, Annotated[int, Field(ge=1)])
        refuse_if_allocation_is_fixed(policy, "a limit on steps", "leave max_step out")
    return Rules(floor, 0.0 if holdout is None else checked("holdout", holdout, OpenUnit), max_step)


def check_holdout(rules: Rules, baseline: object, items: Items) -> None:
    for name in items.strangers(rules.held_out_groups):
        raise OptionError(f"holdout: {unknown('item', name, items)}")
    has_baseline = baseline is not None or any(item.baseline for item in items.values())
    if (rules.holdout or rules.held_out_groups) and not has_baseline:
        raise OptionError(
            f"a holdout stays on the baseline, the arm used so far; give {argument('baseline')}, "
            "or each item's"
        )


def checked_half_life(policy: Policy, given: object) -> int | None:
    """In microseconds."""
    if given is None:
        return None
    micros = duration_micros("half_life", given)
    refuse_if_proving(policy, "a half-life", "leave it out, or use auto")
    if not (policy.counts_suffice or type(policy) is Auto):
        raise OptionError(
            f"{policy} depends on the order of results, so they can't fade; leave out half_life, "
            "or use auto"
        )
    return micros


def _takes_weights(policy: Policy) -> bool:
    return policy.counts_suffice or policy.takes_request or is_built_in(policy)


def refuse_if_proving(policy: Policy | None, action: str, remedy: str) -> None:
    if policy is not None and policy.proves:
        raise OptionError(f"{action} would void the proof that {policy.title} gives; {remedy}")


def refuse_if_allocation_is_fixed(policy: Policy | None, action: str, remedy: str) -> None:
    if policy is not None and policy.fixes_allocation:
        refuse_if_proving(policy, action, remedy)


def check_varying(policy: Policy | None) -> None:
    """Call it when features or groups are given. Most policies assume one mix for every pull."""
    refuse_if_proving(
        policy, "a mix that varies by context or group", "leave those out, or use auto"
    )
    if policy is not None and not policy.takes_request:
        log.warning("%s learns one mix for every context and group; auto tells them apart.", policy)


def check_new_terms(policy: Policy | None) -> None:
    refuse_if_proving(policy, "changing the terms", "start again with a model of the new terms")
