"""A till knows what was sold, and not what there was to sell. The earlier plans do.

Taking a sold-out day's sales for its demand would make each plan smaller than the last. Of shelf
prices, the plans tell which were drawn by chance, and so can't have followed the demand.
"""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.errors import DataError
from corbandit.model.items import Items
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.model import Model
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations
from corbandit.planning.remarks import BY_HAND
from corbandit.planning.results import Plan
from corbandit.tables.dates import read_times
from corbandit.tables.days import day_keys
from corbandit.tables.field_names import Fields
from corbandit.tables.reading import read_table
from corbandit.tables.situations import read_situations, referring_to
from corbandit.tables.table_rows import TableRows

_SUFFIXES = (".csv", ".xlsx", ".parquet")


def with_earlier_plans(history: TableRows, plans: Any, model: Model, items: Items) -> TableRows:
    """The history, in which a day that sold all that was planned has sold out.

    Where two plans have the same day, the one that begins later holds. A day that sold more than
    was planned had more, and one whose stock the history gives needs no plan.
    """
    read = [_planned(source, history, model, items) for source in _sources(plans)]
    read = sorted((of for of in read if len(of[1])), key=lambda of: -of[0].days.min())
    if not read:
        return history
    at = Situations.joined(
        [Situations(history.situations.groups, history.situations.days), *(of[0] for of in read)]
    )
    own, planned = np.split(day_keys(at.groups, at.days), [len(history)])
    planned, firsts = np.unique(planned, return_index=True)
    places = np.minimum(np.searchsorted(planned, own), len(planned) - 1)
    stock = np.concatenate([of[1] for of in read])[firsts][places]

    pulls = history.pulls
    if isinstance(model.line, ShelfLine):
        chosen = (planned[places] == own) & np.isclose(pulls.arms, stock, rtol=1e-3)
        note = f"{chosen.sum():,} of the rows had the price that was planned for them"
        return replace(history.with_pulls(chosen=chosen), notes=[*history.notes, note])
    is_met = (planned[places] == own) & np.isnan(pulls.arms) & (pulls.outcomes <= stock + 1e-9)
    sold_out = is_met & np.isclose(pulls.outcomes, stock)
    note = f"{is_met.sum():,} of the rows had a plan, and {sold_out.sum():,} of those sold out"
    arms = np.where(is_met, stock, pulls.arms)
    history = history.with_pulls(arms=arms, sold_out=pulls.sold_out | sold_out)
    return replace(history, notes=[*history.notes, note])


def _sources(plans: Any) -> Iterator[Any]:
    """The later of two comes first."""
    for source in reversed(plans) if isinstance(plans, list | tuple) else [plans]:
        if isinstance(source, str | PathLike) and Path(source).is_dir():
            paths = sorted(Path(source).iterdir(), reverse=True)
            yield from (
                of for of in paths if of.suffix.lower() in _SUFFIXES and of.name[0] not in ".~"
            )
        else:
            yield source.table if isinstance(source, Plan) else source


def _planned(
    source: Any, history: TableRows, model: Model, items: Items
) -> tuple[Situations, Floats]:
    """The days for which a plan says the price or what was on sale, and that amount."""
    names = {"time": history.time_column, "group": history.group_columns}
    fields = Fields(model, None, names)
    table = read_table(source, [*fields.expected, "quantity", "price"])
    at = read_situations(table, fields, ()).situations
    at = replace(at, groups=referring_to(at.groups, history.situations.groups.names))
    if isinstance(model.line, ShelfLine):
        note, prices = table.find("note"), table.column("price").numbers({})
        is_drawn = ~np.isnan(prices + at.days)
        if note:
            is_drawn &= [BY_HAND not in str(text) for text in note.verbatim()]
        return at[is_drawn], prices[is_drawn]
    quantities = table.column("quantity")
    stock = quantities.numbers({})
    quantities.refuse(stock < 0, "is negative; correct it")
    terms = Requests.of(model, at, items=items).terms
    keeps, waits = terms["shelf_life"] > 1, terms["lead_time"] > 0

    on_hand = table.find("on_hand")
    if keeps.any() and not on_hand:
        raise DataError(
            f"{table.source}: no column 'on_hand', which a plan of stock that keeps has; give the "
            "plans as they were written"
        )
    held = on_hand.numbers({}) if on_hand else np.zeros(len(table))
    stock = np.where(keeps, held + stock * ~waits, stock + np.nan_to_num(held) * ~waits)
    if (waits & ~keeps).any():
        arrivals = read_times(table.column("arrives"), None).days
        at = replace(at, days=np.where(waits & ~keeps, arrivals, at.days))
    is_known = ~np.isnan(stock + at.days)
    return at[is_known], stock[is_known]
