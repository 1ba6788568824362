"""The one reader of results, for estimates, histories, backtests and experiments.

Whatever the layout (a row a pull, counts, a period's totals or a till's lines), it gives rows that
each have a `count`, and either a `state` or an `outcome` or `reward` with its `arm` or `id`.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from corbandit.errors import DataError
from corbandit.model.line import PriceLine, StockLine
from corbandit.tables import till
from corbandit.tables.field_names import Fields
from corbandit.tables.reading import read_pieces, read_table
from corbandit.tables.result_columns import NO_AND_YES, ResultColumns, find_results, read_results
from corbandit.tables.rows import Rows, check_row_count, distinct, joined, read_about
from corbandit.tables.table import Table


@dataclass(frozen=True)
class Purpose:
    """What a caller needs from a table."""

    find: Collection[str] = ()  # of `rows.ABOUT` and "arm": the fields to read even if not named
    states: bool = False  # it can use the states themselves, and prefers them
    by_id: bool = False  # each row is a decision's result
    by_day: bool = True  # naming the time sums a till's lines
    ask_about_gaps: bool = True  # absent days must be explained, even with one line a day
    tally: bool = False  # equal rows may be merged
    complete: bool = False  # a row without a result is an error, unless it is marked as pending
    most_rows: int | None = None


@dataclass
class ResultTable(Rows):
    rows_read: int = 0
    rows_skipped: int = 0
    is_counted: bool = False  # whether the table itself gave counts or totals
    is_daily: bool = False  # whether it was summed by day
    state_header: str | None = None


def read_result_table(source: Any, fields: Fields, purpose: Purpose) -> ResultTable:
    """Read a path, a frame, a dict of columns or (arm, reward) pairs."""
    till.check_absent(fields)
    rows = ResultTable(pd.DataFrame(), fields.features, "", "", [])
    frames, first_skipped, has_blanks = [], list[int](), False
    may_be_survey = purpose.states and isinstance(fields.line, PriceLine)  # of willingness to pay
    source = _as_table(source, fields)
    for table in read_pieces(source, fields.expected, fields.dialect, is_survey=may_be_survey):
        frame = _read_piece(table, fields, purpose, rows)
        is_usable = _usable(table, frame, purpose, rows.is_daily)
        first_skipped += table.lines[~is_usable][:1].tolist()
        has_blanks |= not (is_usable.all() or (is_usable | _is_pending(table)).all())
        rows.rows_read += len(table)
        rows.rows_skipped += int((~is_usable).sum())
        frame = _with_counts(frame if is_usable.all() else frame[is_usable])
        frames.append(_tallied(frame) if purpose.tally and not rows.is_daily else frame)
        rows.notes += table.notes
        if not rows.is_daily:
            check_row_count(table.source, rows.rows_read, purpose.most_rows)
    rows.frame = joined(frames).reset_index(drop=True)
    if rows.rows_skipped:
        _note_skipped(rows, first_skipped[0], purpose, has_blanks)
    if rows.is_daily and len(rows):
        rows.frame = till.by_day(rows, fields, purpose.ask_about_gaps).assign(count=1.0)
        check_row_count(rows.source, len(rows), purpose.most_rows)
    if "state" in rows.frame and not purpose.states:
        _show_demand_as_sales(rows, fields)
    if not purpose.by_id:
        _note_one_sided(rows, fields)
    rows.notes = distinct(rows.notes)
    return rows


def is_one_sided(rows: Rows, fields: Fields) -> bool:
    """Whether every offer succeeded, as in a list of orders, which leaves out who didn't buy."""
    if fields.line is None or fields.line.kind not in NO_AND_YES or rows.frame.empty:
        return False
    results = rows.frame.reindex(columns=["outcome", "reward"])
    return bool((results["outcome"].fillna(results["reward"].abs()) > 0).all())


def _as_table(source: Any, fields: Fields) -> Any:
    if isinstance(source, str | PathLike | dict) or hasattr(source, "columns"):
        return source
    if not isinstance(source, Iterable):
        raise DataError(
            f"a table is a path, a data frame or (arm, reward) pairs, not {type(source).__name__}"
        )
    pairs = list(source)
    for row, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise DataError(f"the log: row {row + 1}: {pair!r} isn't a pair of arm and reward")
    headers = [fields.named.get(field) or field for field in ("arm", "reward")]
    frame = pd.DataFrame(pairs, columns=headers, dtype=object)
    table = read_table(frame, decimal=fields.dialect.decimal)
    return replace(table, source="the log")


def _read_piece(table: Table, fields: Fields, purpose: Purpose, rows: ResultTable) -> pd.DataFrame:
    """A piece's values. It also tells `rows` the layout, which is the same in every piece."""
    columns = find_results(table, fields, purpose.by_id, purpose.states, "arm" in purpose.find)
    are_days = isinstance(fields.line, StockLine) and not (columns.count or purpose.by_id)
    can_sum = are_days and purpose.by_day and bool(columns.state or columns.outcome)
    rows.source, rows.unit = table.source, table.unit
    rows.is_daily = can_sum and bool(fields.named.get("time"))
    rows.is_counted = bool(columns.count or columns.visitors)
    rows.state_header = columns.state.name if columns.state else None
    # A till's "price" may be a line's total, and a demand has no reward that would need it.
    find = set(purpose.find) - ({"terms"} if rows.is_daily and columns.state else set())
    frame = read_about(table, fields, find, local=rows.is_daily)
    frame = frame.assign(**read_results(columns, fields, rows.is_daily))
    if are_days and "time" not in fields.named:
        table.notes += till.unsummed_notes(table, fields, frame)
    _check_subjects(columns, frame, purpose, rows.is_daily)
    if counted := columns.count or columns.visitors:
        counted.note("says how many pulls each row stands for")
    return frame


def _has_result(frame: pd.DataFrame) -> Any:
    return frame.filter(["outcome", "reward", "state"]).notna().any(axis=1).to_numpy()


def _check_subjects(
    columns: ResultColumns, frame: pd.DataFrame, purpose: Purpose, is_daily: bool
) -> None:
    """A result needs its id or its arm, and its count. A history or a till may lack the arm."""
    has_result = _has_result(frame)
    subject = "id" if purpose.by_id else "arm"
    if (column := getattr(columns, subject)) and not (purpose.states or columns.state or is_daily):
        reason = f"names no {subject}; fill it in, or remove the row"
        column.refuse(has_result & frame[subject].isna(), reason)
    for field in ("count", "visitors"):
        if column := getattr(columns, field):
            reason = "isn't a number of pulls; correct it, or rename the column"
            column.refuse(has_result & frame[field].isna(), reason)


def _usable(table: Table, frame: pd.DataFrame, purpose: Purpose, is_daily: bool) -> Any:
    is_usable = _has_result(frame)
    if purpose.states and "state" not in frame and not is_daily:
        is_usable = is_usable & frame["arm"].notna().to_numpy()
    if not purpose.complete or is_daily or is_usable.all():  # a till has lines for tips, say
        return is_usable
    if (is_blank := ~(is_usable | _is_pending(table))).any():
        raise DataError(
            f"{table.place(int(is_blank.argmax()))}: there is no result; give either a reward "
            "or an outcome, or remove the row"
        )
    return is_usable


def _is_pending(table: Table) -> Any:
    """An export of pulls marks those whose result hasn't come."""
    status = table.find("status")
    return np.asarray(status.verbatim() == "pending") if status else np.zeros(len(table), bool)


def _with_counts(frame: pd.DataFrame) -> pd.DataFrame:
    """A period's totals become a row of successes and a row of failures."""
    if "visitors" in frame:
        sold, visitors = frame["outcome"], frame["visitors"]
        shared = frame.drop(columns=["visitors", "reward"], errors="ignore")
        both = (
            shared.assign(outcome=1.0, count=sold),
            shared.assign(outcome=0.0, count=visitors - sold),
        )
        frame = pd.concat(both).sort_index(kind="stable")
    return frame[frame["count"] > 0] if "count" in frame else frame.assign(count=1.0)


def _tallied(frame: pd.DataFrame) -> pd.DataFrame:
    """One row of each kind, with its first line. Rows with a time stay apart, and in order."""
    if "time" in frame:
        return frame
    kinds = list(frame.columns.difference(["line", "count"]))
    grouped = frame.groupby(kinds, observed=True, sort=False, dropna=False)
    return grouped.agg({"line": "first", "count": "sum"}).reset_index()


def _note_skipped(rows: ResultTable, first: int, purpose: Purpose, has_blanks: bool) -> None:
    if rows.rows_skipped == rows.rows_read and (rows.is_daily or not purpose.complete):
        raise DataError(f"{rows.source}: no row has a result; fill them in")
    others = f" and {rows.rows_skipped - 1:,} more" if rows.rows_skipped > 1 else ""
    lacking = "a missing value" if purpose.states else "no result"
    advice = "; if a blank means no sale, fill it in" if has_blanks and not purpose.complete else ""
    rows.notes.append(f"left out {rows.unit} {first}{others}, with {lacking}{advice}")


def _show_demand_as_sales(rows: ResultTable, fields: Fields) -> None:
    """A known demand is what the largest quantity would have sold."""
    if not isinstance(fields.line, StockLine):
        raise DataError(
            f"{rows.source}: column {rows.state_header!r} has the hidden states, which no pull "
            f"shows; name the arms and results with {fields.naming('arm')} and "
            f"{fields.naming('outcome')}, or use the table as a history or in a backtest"
        )
    largest = fields.line.values.max()
    demand = rows.frame.pop("state")
    rows.frame = rows.frame.assign(arm=largest, outcome=demand.clip(upper=largest))
    if "demand" not in str(rows.state_header).casefold():
        rows.notes.append(
            f"column {rows.state_header!r} was taken as demand; if it is sales and you know each "
            "day's stock, name the columns stocked and sales instead"
        )


def _note_one_sided(rows: ResultTable, fields: Fields) -> None:
    if fields.line and is_one_sided(rows, fields):
        lacking = "a non-sale" if fields.line.kind == "pricing" else "a lost auction"
        rows.notes.append(
            f"no row is {lacking}, so no {fields.line.option} can be inferred from this table "
            f"alone; add the offers that failed, or a column of visitors"
        )
