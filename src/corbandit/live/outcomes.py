"""Outcomes as users report them, as they are stored, and as the numbers that `Pulls` holds.

A table's arms and a line's offers have a few outcomes, with labels. On any other line, an outcome
is a number of units. There an arm of None stands for a demand that was seen with no known stock.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from corbandit.errors import DataError
from corbandit.model.arms import Arm
from corbandit.model.line_arm import LineArm
from corbandit.model.lines.offers import BidLine, PriceLine
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.lines.stock import StockLine
from corbandit.model.model import Model
from corbandit.model.names import as_name, is_missing, numeric_value

MAX_UNITS = 10**12

Terms = Mapping[str, Any]


def read_outcome(
    model: Model, arm: float | None, terms: Terms, reward: Any, outcome: Any, sold_out: Any = None
) -> float:
    """The outcome that was reported, by its label or by its reward under these terms."""
    if sold_out is not None and not isinstance(model.line, StockLine | ShelfLine):
        raise DataError("only a stock or a shelf can sell out; leave sold_out out")
    if (labelled := _labelled_arm(model, arm, terms)) is not None:
        return float(labelled.outcome_index(reward, outcome))
    about = "a demand" if arm is None else f"arm {as_name(arm)!r}"
    if (reward is None) == (outcome is None):
        raise DataError(f"give either a reward or an outcome for {about}")
    units = numeric_value(as_name(outcome)) if reward is None else _units(model, arm, terms, reward)
    is_capped = arm is not None and sold_out is None and _stock_is_the_arm(model)
    most = arm if is_capped and arm is not None else MAX_UNITS
    is_whole = isinstance(model.line, StockLine) and bool(model.arms) and arm is not None
    if units is None or not 0 <= units <= most or (is_whole and not units.is_integer()):
        given = f"outcome {as_name(outcome)!r}" if reward is None else f"reward {as_name(reward)}"
        raise DataError(
            f"{about} can't give {given:.60}; its outcomes are the {'whole ' * is_whole}numbers "
            f"from 0 to {as_name(float(most))}"
            + (". For a demand that was larger, add sold_out=False" if is_capped else "")
        )
    return units


def read_sold_out(given: Any) -> bool | None:
    if is_missing(given):
        return None
    if not isinstance(given, bool | int | float | np.generic) or given not in (0, 1):
        raise DataError(f"sold_out should be true or false, not {given!r:.40}")
    return bool(given)


def has_sold_out(model: Model, arm: float | None, outcome: float, told: bool | None) -> bool:
    """Unless we were told, a stock sold out if all of it was sold."""
    if told is not None:
        return bool(told)
    return arm is not None and _stock_is_the_arm(model) and outcome >= arm


def silent_outcome(model: Model, arm: float, silence: str) -> float:
    """The outcome with that label, or else with that reward."""
    labelled = _labelled_arm(model, arm, {})
    if labelled is None or (labelled.has_labels and labelled.find_label(silence) is not None):
        return read_outcome(model, arm, {}, None, silence)
    return read_outcome(model, arm, {}, silence, None)


def outcome_label(model: Model, arm: float | None, outcome: float) -> str:
    labelled = _labelled_arm(model, arm, {})
    return as_name(outcome) if labelled is None else labelled.label(int(outcome))


def labelled_outcome(model: Model, arm: float | None, label: str) -> float:
    """The outcome whose label was stored."""
    labelled = _labelled_arm(model, arm, {})
    return float(label if labelled is None else labelled.labelled(label))


def reward_of(model: Model, arm: float | None, outcome: float, terms: Terms) -> float:
    """NaN if it is hidden, or the stock isn't known."""
    if (labelled := _labelled_arm(model, arm, terms)) is not None:
        return float(labelled.rewards[int(outcome)])
    if arm is None:
        return math.nan
    line = model.line_under(terms)
    return float(f"{float(line.paid(np.array(arm), np.array(outcome), line.all_terms)):.12g}") + 0.0


def _stock_is_the_arm(model: Model) -> bool:
    """Where stock keeps, the arm is only what was ordered."""
    return isinstance(model.line, StockLine) and not model.line.keeps


def _labelled_arm(model: Model, arm: float | None, terms: Terms) -> Arm | None:
    line = model.line
    if line is not None and not isinstance(line, PriceLine | BidLine):
        return None
    if arm is None:
        raise DataError("the arm is missing; give the one that was pulled")
    if line is None:
        return model.table[int(arm)]
    return _offer(type(line), arm, tuple((line.terms | dict(terms)).items()))


@lru_cache(maxsize=4096)
def _offer(kind: Any, value: float, terms: tuple[tuple[str, float], ...]) -> Arm:
    return LineArm(kind([value], **dict(terms)), 0)


def _units(model: Model, arm: float | None, terms: Terms, reward: Any) -> float | None:
    """The whole number of units that earn this reward, if any."""
    paid = numeric_value(as_name(reward))
    none, one = (reward_of(model, arm, units, terms) for units in (0.0, 1.0))
    if arm is None or (one == none and arm):
        raise DataError(f"reward {as_name(reward)} fits several outcomes; report the units instead")
    if paid is None or not math.isfinite(paid):
        return None
    units = (paid - none) / ((one - none) or 1.0)
    return float(round(units)) if abs(units - round(units)) <= 0.01 else None
