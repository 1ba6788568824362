"""The columns that say what happened: the arm, its result or the state, and how many times."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corbandit.arrays import Floats
from corbandit.errors import DataError, OptionError, located
from corbandit.model.lines.line import Line
from corbandit.model.model import Model
from corbandit.model.names import numeric_value
from corbandit.model.situations import Categories
from corbandit.tables.columns import YES_OR_NO, Column
from corbandit.tables.field_names import NO_AND_YES, Fields
from corbandit.tables.float_noise import snapped, whole_units
from corbandit.tables.situations import as_categories
from corbandit.tables.table import Table
from corbandit.tables.words import valued

_TOOK_IT = YES_OR_NO | {"sold": 1, "not sold": 0, "unsold": 0, "won": 1, "lost": 0}
_RAN_OUT = YES_OR_NO | {"x": 1, "sold out": 1, "out of stock": 1, "in stock": 0}


class ResultFields(NamedTuple):
    arm: Column | None = None
    outcome: Column | None = None
    reward: Column | None = None
    state: Column | None = None
    count: Column | None = None  # type: ignore[assignment]
    visitors: Column | None = None


def find_results(
    table: Table, fields: Fields, by_id: bool, states: bool, with_arm: bool
) -> ResultFields | None:
    """The columns of either results or states, if any. With `states`, those are preferred."""
    if column := table.find("replaces"):  # an export of events lists a corrected pull twice
        reason = "is a result that this row takes back; export the pulls instead of the events"
        column.refuse(~column.verbatim().isna(), reason)
    named = {field for field, header in fields.named.items() if header}
    is_named = bool(named & {"outcome", "reward"})
    if is_named and "state" in named:
        raise OptionError(f"{table.source}: {_choice(fields)}, not both")
    # Beside a till's quantities, a column called Count is one more way to say the same.
    is_till = fields.counts_units and "time" in named and not table.find("arm")
    count = fields.column(table, "count", unasked=not is_till)
    state = None if is_named or by_id else fields.column(table, "state")
    if state and ("state" in named or (states and "arm" not in named)):
        return ResultFields(fields.column(table, "arm", with_arm), state=state, count=count)
    outcome = fields.column(table, "outcome", not is_named)
    reward = fields.column(table, "reward", not (is_named or (states and outcome and fields.line)))
    if reward and not is_named and not table.find("outcome"):
        outcome = None  # beside rewards, a column called "sales" may well be takings
    # An id settles the arm, so beside one a column called "offered" may well be a date.
    arm = fields.column(table, "arm", not by_id or bool(table.find("arm")))
    if state and not (arm and (outcome or reward)):
        return ResultFields(arm, state=state, count=count)
    if fields.counts_units and not reward and "outcome" not in named:
        outcome = fields.quantity_column(table, outcome)
    if not (outcome or reward):
        return None
    if not (arm or by_id or (outcome and fields.is_stock)):
        raise missing_results(table, fields, states, "arm")
    if reward and not outcome and _has_labels(reward, fields):
        outcome, reward = reward, None
    visitors = _visitors(table, fields, outcome)
    return ResultFields(arm, outcome, reward, None, None if visitors else count, visitors)


def missing_results(table: Table, fields: Fields, states: bool, *lacking: str) -> Exception:
    if states and fields.line:
        return OptionError(f"{table.source}: {_choice(fields)}; {table.contents}")
    return fields.missing(table, *lacking)


def read_arms(column: Column, fields: Fields) -> Floats:
    model = fields.model
    if fields.line:
        return read_amounts(column, fields)
    return positions(column, as_categories(column.names_like(model.arms)), model.arm_index)


def read_states(column: Column, fields: Fields) -> Floats:
    model = fields.model
    if fields.line:
        return read_amounts(column, fields, *valued([column], fields.values, {}))
    return positions(column, as_categories(column.names_like(model.states)), model.state_index)


def read_amounts(column: Column, fields: Fields, given: Floats | None = None) -> Floats:
    """Prices, bids or quantities. Only goods that have no list of quantities come in fractions."""
    numbers = column.numbers({}) if given is None else given
    column.refuse(numbers < 0, "is negative; correct it, or leave the cell empty")
    if fields.is_stock:
        return checked_units(column, fields, numbers)
    marks = fields.model.menu
    return numbers if marks is None else snapped(numbers, marks)


def checked_units(column: Column, fields: Fields, numbers: Floats) -> Floats:
    netting = f"if it is a return, {fields.naming('time')} nets it against its day's sales"
    column.refuse(numbers < 0, f"is negative; {netting}")
    numbers = whole_units(numbers)
    if fields.needs_whole_units:
        column.refuse(numbers % 1 > 0, f"isn't a whole number of units; {FRACTIONS}")
    return numbers


FRACTIONS = "count in smaller units, or give the model no list of quantities"


def read_sold_out(table: Table, fields: Fields) -> Floats | None:
    """1 where the demand was at least the sales, 0 where it was just that, and NaN if not said."""
    for name, words, meaning in (("sold_out", _RAN_OUT, 1), ("in_stock", YES_OR_NO, 0)):
        if fields.counts_units and (column := fields.column(table, name, name == "sold_out")):
            reason = "isn't a yes or a no; write one of them, or 1 or 0"
            flags = column.numbers(words, reason)
            column.refuse((flags != 0) & (flags != 1) & ~np.isnan(flags), reason)
            return flags if meaning else 1 - flags
    return None


def read_successes(column: Column, line: Line, fields: Fields, are_totals: bool) -> Floats:
    """How many of the offers were taken: the sales, or the auctions won."""
    no, yes = NO_AND_YES[line.kind]
    advice = f"isn't an outcome; write {yes} or {no}, yes or no, or 1 or 0"
    numbers = column.numbers(_TOOK_IT, advice)
    column.refuse((numbers < 0) | (numbers % 1 > 0), "isn't a count" if are_totals else advice)
    if not are_totals:
        column.refuse(
            numbers > 1,
            f"is more than one customer's result; if a row has a period's totals, add a column of "
            f"visitors (all who were offered it) and name it with {fields.naming('visitors')}",
        )
    return numbers


def read_labels(column: Column, model: Model) -> Categories:
    """Yes and no, or 1 and 0, stand for the labels of an offer that has since gained a table."""
    labels = {label for arm in model.table for label in arm.labels}
    for pair in NO_AND_YES.values():
        if labels <= set(pair):
            words = {word: pair[flag] for word, flag in (YES_OR_NO | {"1": 1, "0": 0}).items()}
            texts = as_categories(column.texts())
            meant = [words.get(text.casefold(), text) for text in texts.names]
            return Categories.of([*meant, None])[texts.codes]
    return as_categories(column.names_like(labels))


def positions(column: Column, names: Categories, index: Callable[[str], int]) -> Floats:
    """Each row's position in one of the model's lists, or NaN."""
    return for_each_kind(
        column.place, names.codes >= 0, lambda code: index(names.names[code]), names.codes
    )


def for_each_kind(
    place: Callable[[int], str], wanted: Any, compute: Callable[..., float], *columns: Any
) -> Floats:
    """`compute` of each wanted row's cells, called once for each kind and in the table's order."""
    found, rows = np.full(len(wanted), np.nan), np.flatnonzero(wanted)
    kinds = np.zeros(len(rows), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column[rows], use_na_sentinel=False)
        kinds = pd.factorize(kinds * len(distinct) + codes)[0]
    values = []
    for row in rows[np.diff(np.maximum.accumulate(kinds), prepend=-1) > 0].tolist():
        with located(place(row)):
            values.append(compute(*(column[row].item() for column in columns)))
    found[rows] = np.array(values, np.float64)[kinds]
    return found


def _choice(fields: Fields) -> str:
    state, arm, outcome = map(fields.word, ("state", "arm", "outcome"))
    example = fields.naming("state")
    return f"give either {state}, or {arm} and {outcome}, each as a column's name ({example})"


def _has_labels(column: Column, fields: Fields) -> bool:
    """Whether a column of rewards holds outcomes' labels after all."""
    if fields.counts_units:
        return False
    arms = fields.model.table
    labels = {label.casefold() for arm in arms if arm.has_labels for label in arm.labels}
    words = {label for label in labels if numeric_value(label) is None}
    return bool(words) and any(text.casefold() in words for text in column.texts().categories)


def _visitors(table: Table, fields: Fields, outcome: Column | None) -> Column | None:
    """The column of customers, where a row has a period's totals."""
    visitors = fields.column(table, "visitors")
    if visitors is None or (visitors.has_only_words and "visitors" not in fields.named):
        return None
    if (
        fields.is_offer
        and outcome
        and not any(map(str.isalpha, "".join(outcome.texts().categories)))
    ):
        return visitors
    if "visitors" in fields.named:
        raise DataError(
            f"{table.source}: visitors go with a column of numbers sold or won, for prices or "
            f"bids; to repeat a row's result, use {fields.naming('count')}"
        )
    return None
