"""What a reader gives: a table's rows as `Pulls`, and what a caller needs beside them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import DataError, listing
from corbandit.model.features import Features
from corbandit.model.groups import name_parts
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Categories, Selection, Situations, joined_columns

TEXTS = ("key", "id", "customer", "split")
BLANK_PART = "-"  # in a group's name, where one of its columns is empty


@dataclass(frozen=True, eq=False)
class TableRows:
    """`pulls`, `lines` and each of `beside` have an entry for each row.

    The rest describes the table. Its `notes` say what the reader assumed, for the user to see.
    """

    pulls: Pulls
    lines: Ints  # where each row is in its file; for a day, where its first line is
    beside: Mapping[str, Any]  # the `TEXTS`; "instant", "state", "reward", "sold_out" and "file"
    source: str
    unit: str  # "line" or "row"
    features: Features
    notes: list[str] = field(default_factory=list)
    group_columns: tuple[str, ...] = ()
    numbered_groups: frozenset[str] = frozenset()  # those in which a frame had whole numbers
    marks: frozenset[str] = frozenset()  # the features in which a blank means "none"
    time_column: str | None = None
    date_order: str | None = None  # as in `Times`
    state_column: str | None = None
    is_daily: bool = False  # the lines of each day were summed
    is_counted: bool = False  # the table itself gave counts or totals
    is_one_sided: bool = False  # every offer succeeded, as in a list of orders
    rows_read: int = 0
    rows_skipped: int = 0
    summed_from: "TableRows | None" = None  # a till's lines, if the caller asked to keep them

    @classmethod
    def joined(cls, parts: Sequence["TableRows"]) -> "TableRows":
        """Several files' rows, end to end."""
        if len(parts) == 1:
            return parts[0]
        sizes, sources = [len(part) for part in parts], tuple(part.source for part in parts)
        beside = joined_columns([part.beside for part in parts], sizes)
        beside["file"] = Categories(np.repeat(np.arange(len(parts)), sizes), sources)
        return replace(
            parts[0],
            pulls=Pulls.joined([part.pulls for part in parts]),
            lines=np.concatenate([part.lines for part in parts]),
            beside=beside,
            source=listing(sources, 2),
            notes=[f"in {part.source}, {note}" for part in parts for note in part.notes],
            is_counted=any(part.is_counted for part in parts),
            rows_read=sum(part.rows_read for part in parts),
        )

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Selection) -> Self:
        beside = {name: column[rows] for name, column in self.beside.items()}
        return replace(self, pulls=self.pulls[rows], lines=self.lines[rows], beside=beside)

    def only(self, rows: Flags) -> Self:
        return self if rows.all() else self[rows]

    @property
    def situations(self) -> Situations:
        return self.pulls.situations

    @property
    def states(self) -> Floats | None:
        """The hidden values, or a table's positions, if a column has them. NaN where censored."""
        return self.beside.get("state")

    @property
    def rewards(self) -> Floats | None:
        return self.beside.get("reward")

    @property
    def texts(self) -> dict[str, Categories]:
        return {name: self.beside[name] for name in TEXTS if name in self.beside}

    @property
    def instants(self) -> Any:
        """Each row's time in UTC, or None with no times. A summed day starts at UTC's midnight."""
        if self.is_daily:
            return self.situations.days.astype("datetime64[D]").astype("datetime64[us]")
        return self.beside.get("instant")

    def place(self, row: int) -> str:
        """Where a row (counted from 0) is, as its owner would look for it: "log.csv: line 7"."""
        files = self.beside.get("file")
        source = self.source if files is None else files.names[files.codes[row]]
        return f"{source}: {self.unit} {self.lines[row]}"

    def terms_of(self, row: int) -> dict[str, float]:
        own = {name: float(column[row]) for name, column in self.pulls.terms.items()}
        return {name: amount for name, amount in own.items() if not np.isnan(amount)}

    def refuse(self, rows: Flags, reason: str) -> None:
        """Raise an error that names the first of the rows, if there is one."""
        if rows.any():
            raise DataError(f"{self.place(int(rows.argmax()))}: {reason}")

    def note_skipped(self, rows: Flags, advice: str, lacking: str = "result") -> None:
        if count := int(rows.sum()):
            others = f" and {count - 1:,} more" if count > 1 else ""
            first = f"{self.unit} {self.lines[rows.argmax()]}"
            self.notes.append(f"left out {first}{others}, with no {lacking}{advice}")

    def with_pulls(self, **columns: Any) -> Self:
        return replace(self, pulls=replace(self.pulls, **columns))

    def with_situations(self, **columns: Any) -> Self:
        return self.with_pulls(situations=replace(self.situations, **columns))

    def group_cells(self, groups: Iterable[str | None]) -> dict[str, Any]:
        """The groups as the table's own columns would hold them, so that the two can be merged."""
        width = len(self.group_columns)
        parts = [name_parts(name) if name and width > 1 else (name,) for name in groups]
        columns: dict[str, Any] = {}
        for position, header in enumerate(self.group_columns):
            texts = [of[position] if position < len(of) else None for of in parts]
            cells = [None if text == BLANK_PART else text for text in texts]
            are_numbers = header in self.numbered_groups and all(
                cell and cell.removeprefix("-").isdecimal() for cell in cells
            )
            columns[header] = pd.to_numeric(cells) if are_numbers else np.array(cells, object)
        return columns
