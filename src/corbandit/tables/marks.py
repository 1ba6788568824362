"""Features that are filled in only where they apply, as a promotion's usually is.

A missing value counts as the typical one. That would make every day a promotion, and teach nothing.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from corbandit.arrays import Flags, Floats
from corbandit.model.situations import MISSING, Categories, Situations
from corbandit.tables.table_rows import TableRows

_UNMARKED = "none"
_FEWEST_DAYS = 7


def with_blanks_as_none(rows: TableRows) -> TableRows:
    """Blanks mean "none" in a column that mostly has them, and has no other way to say so."""
    at = rows.situations
    marks = [name for name, column in at.context.items() if _is_mark(column, at)]
    notes = [f"column {name!r} is mostly blank, so a blank counts as none" for name in marks]
    rows = rows.with_situations(
        context={**at.context, **{of: filled(at.context[of]) for of in marks}}
    )
    return replace(rows, marks=frozenset(marks), notes=[*rows.notes, *notes])


def filled(column: Floats | Categories) -> Floats | Categories:
    if not isinstance(column, Categories):
        return np.nan_to_num(column)
    return Categories.of([*column.names, _UNMARKED])[column.codes]


def are_blank(column: Floats | Categories) -> Flags:
    return np.asarray(
        column.codes == MISSING if isinstance(column, Categories) else np.isnan(column)
    )


def _is_mark(column: Floats | Categories, at: Situations) -> bool:
    """Rows before a group's first value don't count, since the column may be new."""
    is_blank = are_blank(column)
    if not is_blank.any() or (not isinstance(column, Categories) and (column <= 0).any()):
        return False
    firsts = np.full(len(at.groups.names) + 1, np.inf)
    np.fmin.at(firsts, at.groups.codes[~is_blank], at.days[~is_blank])
    since = at.days >= firsts[at.groups.codes]
    return len(pd.unique(at.days[since])) >= _FEWEST_DAYS and bool(is_blank[since].mean() > 0.5)
