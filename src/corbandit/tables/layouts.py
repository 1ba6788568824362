"""Tables of sales with no column of quantities: a column for each date, or a line for each unit."""

import re

import numpy as np

from corbandit.errors import DataError, listing
from corbandit.tables.columns import Column, tidy
from corbandit.tables.field_names import Fields
from corbandit.tables.grids import Cells
from corbandit.tables.headers import loose
from corbandit.tables.table import Table

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"([a-z]+,? )?(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}"
    rf"|{_MONTH} \d\d?, \d{{4}})([ T]00:00(:00)?)?|\d{{4}}-\d\d|{_MONTH} \d{{4}}|20\d{{6}}",
    re.IGNORECASE,
)
_QUANTITY = re.compile(r"qty|quant|units|sold|count\b|items|pcs|pieces|weight|volume")
_NO_QUANTITY = re.compile(
    r"price|cost|tax|vat|\b(id|code|receipt|ticket|transaction|order|invoice|sku|plu|barcode|"
    r"till|register|table|shop|store|year|month|week|hour)\b"
)


def by_date_and_product(table: Table, fields: Fields) -> Table:
    """A table with a column for each date, as one with a row for each of those cells."""
    dates = [at for at, header in enumerate(table.columns) if _DATE.fullmatch(header)]
    time = fields.named.get("time") or "date"
    if not (dates and fields.is_stock) or table.find(time):
        return table
    units = fields.named.get("state") or fields.named.get("outcome") or fields.word("state")
    table.notes.append(f"each of {len(dates):,} columns was read as one date's {units}")
    kept = sorted(set(range(len(table.columns))).difference(dates))
    headers = np.array([table.columns[at] for at in dates], object).repeat(len(table))
    cells = np.array([table.cells_at(at).tolist() for at in dates], object).ravel()
    rows = np.tile(np.arange(len(table)), len(dates))
    tall = table.with_columns({time: Cells.of(headers), units: Cells.of(cells)}, kept, rows)
    return tall.only(~tall.column(units).verbatim().isna())  # an empty cell is a day with no lines


def unit_lines(table: Table, fields: Fields) -> Column:
    """A quantity of 1 for each line, unless one of the columns might hold the true ones."""
    is_said = "" in (fields.named.get("state"), fields.named.get("outcome"))
    doubtful = [] if is_said else list(filter(_may_be_quantities, fields.other_columns(table)))
    if doubtful:
        raise DataError(
            f"{table.source}: no column 'demand' or 'sales', though it may be "
            f"{listing((repr(column.name) for column in doubtful), 3)}; name it with "
            f"{fields.naming('state')} or, if each line is one unit, give "
            f"{fields.naming('state', '')}"
        )
    table.notes.append(f"there is no column of quantities, so each {table.unit} counts as one unit")
    return Column("units", lambda: Cells.of(np.ones(len(table))), table.place, table.notation)


def _may_be_quantities(column: Column) -> bool:
    name = loose(column.name)
    if "discount" in name or (_NO_QUANTITY.search(name) and not _QUANTITY.search(name)):
        return False
    texts = column.cells.distinct[:100]
    return any(re.fullmatch(r"-?\d{1,5}([.,]\d+)? ?[a-z]{0,4}", tidy(text)) for text in texts)
