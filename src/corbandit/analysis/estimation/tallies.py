"""Pulls as the count of each cell of a table, which the check and the classical methods need."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.model.limits import MAX_STATES
from corbandit.model.lines.offers import OfferLine
from corbandit.model.lines.stock import StockLine
from corbandit.model.model import Model
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Categories, Situations


class Tally(NamedTuple):
    table: Model  # the model's own arms come first, in their order
    counts: Floats  # by cell
    places: Ints  # in the table, of each arm that was asked about
    pulls: Pulls


def tally(
    model: Model, arms: Floats, pulls: Pulls, terms: Mapping[str, float] | None
) -> Tally | None:
    """For some ascending arms. None if the model can't be spelt out for them."""
    line, played, outcomes = model.line, pulls.arms, pulls.outcomes
    if line is None:
        table, values = model, np.arange(len(model.arms), dtype=np.float64)
    elif isinstance(line, OfferLine | StockLine) and line.has_table:
        if isinstance(line, StockLine):
            if arms[-1] >= MAX_STATES or (np.append(arms, outcomes) % 1).any():
                return None
            # A day whose demand was seen whole shows as much as the largest quantity would.
            played = np.where(pulls.sold_out, outcomes, np.nan_to_num(played, nan=np.inf))
            played = np.minimum(played, arms[-1])
            outcomes = np.minimum(outcomes, played)
        values = np.append(line.values[np.isin(line.values, arms)], np.setdiff1d(arms, line.values))
        table = Model.on_line(type(line)(values, **(line.terms | dict(terms or {}))), like=model)
    else:
        return None
    order, is_known = np.argsort(values), np.isin(played, values)
    cells = table.feedback.first_cell[order[np.searchsorted(values[order], played[is_known])]]
    cells = cells + outcomes[is_known].astype(np.int64)
    counts = np.bincount(cells, pulls.counts[is_known], table.n_cells).astype(np.float64)
    return Tally(table, counts, order[np.searchsorted(values[order], arms)], pulls)


def varies(situations: Situations) -> bool:
    """Whether some pulls differ in their context, their group or their day."""
    columns = situations.groups, np.floor(situations.days), *situations.context.values()
    values = (column.codes if isinstance(column, Categories) else column for column in columns)
    return any(len(np.unique(each)) > 1 for each in values)
