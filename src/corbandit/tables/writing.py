"""Writing a frame as CSV, a workbook or Parquet. Text stays text: no cell can become a formula."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from corbandit.errors import FileError
from corbandit.model.files.output import check_writable, replacing, write_csv
from corbandit.model.names import as_name

_SUFFIXES = (".csv", ".xlsx", ".parquet")
_MOST_SHEET_ROWS = 2**20 - 1


def check_table_path(path: str | PathLike[str]) -> None:
    """Refuse a path that `write_table` would, before the work that would fill it."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise FileError(f"{path}: a table's name should end in {', '.join(_SUFFIXES)}")
    check_writable(path)


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a frame without its index, in the format that the path's ending names."""
    check_table_path(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".csv":
        write_csv_frame(frame, path)
        return
    if suffix == ".xlsx" and len(frame) > _MOST_SHEET_ROWS:
        raise FileError(f"{path}: a sheet can't hold {len(frame):,} rows; write .parquet or .csv")
    with replacing(path) as draft:
        if suffix == ".xlsx":
            _write_workbook(frame, draft)
        else:
            frame.to_parquet(draft, index=False)


def write_csv_frame(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """As CSV, whatever the path's ending."""
    columns = [_cells(column) for _, column in frame.items()]
    write_csv(path, list(map(str, frame.columns)), zip(*columns, strict=True))


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook

    options = {"default_date_format": "yyyy-mm-dd", "remove_timezone": True}
    with Workbook(path, options | {"nan_inf_to_errors": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        clock = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for position, (name, column) in enumerate(frame.items()):
            sheet.write_string(0, position, str(name), bold)
            style = clock if column.dtype.kind == "M" and not _are_dates(column) else None
            for row, cell in enumerate(_cells(column), 1):
                (sheet.write_string if isinstance(cell, str) else sheet.write)(
                    row, position, cell, style
                )
        sheet.freeze_panes(1, 0)
        sheet.autofit()


def _cells(column: "pd.Series[Any]") -> list[Any]:
    """Plain values, with None for a missing one, dates without a midnight and 4 for 4.0."""
    if column.dtype.kind == "M" and _are_dates(column):
        column = column.dt.date
    cells = column.astype(object).where(column.notna(), None).tolist()
    if column.dtype.kind == "f":
        return [x if x is None else int(x) if x.is_integer() else float(as_name(x)) for x in cells]
    return cells


def _are_dates(times: "pd.Series[Any]") -> bool:
    return bool(((times == times.dt.normalize()) | times.isna()).all())
