"""A plan: the decisions for every item in the coming periods, and the forecasts behind them."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from corbandit.arrays import Flags
from corbandit.beliefs.shelf.curves import DemandCurves
from corbandit.errors import FileError
from corbandit.model.files.output import check_writable, write_text
from corbandit.model.requests import Requests
from corbandit.planning.recent_sales import RecentSales
from corbandit.tables.writing import write_table

_SUFFIXES = (".csv", ".xlsx", ".parquet", ".html")


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """What `corbandit.plan` returns.

    `table` has a row for each item and period, and `reasons` has the same rows: the factors whose
    product is each forecast. `stopped` names the items that were set aside, and `notes` say what
    was assumed.
    """

    table: pd.DataFrame
    reasons: pd.DataFrame
    stopped: tuple[str, ...]
    notes: tuple[str, ...]
    decided: str  # the column of decisions: "quantity" or "price"
    group_columns: tuple[str, ...]
    time_column: str
    period: str  # "day", "week" or "month"
    requests: Requests  # each row's terms and limits
    recent: RecentSales
    needs_look: Flags  # for each row: whether its item does
    curves: DemandCurves | None  # each row's, in a plan of prices
    ids: tuple[str, ...] = ()  # in an experiment's plan, each row's decision

    @property
    def sheet(self) -> pd.DataFrame:
        """The table in the order in which it is printed: items that need a look come first."""
        return self.table.iloc[np.argsort(~self.needs_look, kind="stable")]

    def html(self) -> str:
        """A page to print, with each item's history, forecast and reasons. It fetches nothing."""
        from corbandit.report.plan_page import plan_page

        return plan_page(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the sheet as .csv, .xlsx or .parquet, or the page as .html."""
        check_plan_path(path)
        if Path(path).suffix.lower() == ".html":
            write_text(path, self.html())
        else:
            write_table(self.sheet, path)

    def __repr__(self) -> str:
        return repr(self.sheet)


def check_plan_path(path: str | PathLike[str]) -> None:
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise FileError(f"{path}: a plan's name should end in {', '.join(_SUFFIXES)}")
    check_writable(path)
