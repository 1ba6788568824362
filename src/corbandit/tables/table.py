"""A table with its header found: columns by name, and each row's place for a message."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from corbandit.arrays import Flags, Ints
from corbandit.errors import DataError, listing
from corbandit.tables.columns import Column, Notation, tidy
from corbandit.tables.grids import Cells
from corbandit.tables.headers import loose


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length, without the title, the blank rows or rows of totals.

    `source` names the table in messages, and `notes` say what the reader assumed, for the user to
    see. `captions` are what a survey's second header row calls the columns, and find them too.
    """

    source: str
    columns: tuple[str, ...]
    captions: tuple[str, ...]
    cells_at: Callable[[int], Cells]
    lines: Ints
    notation: Notation
    unit: str = "row"
    notes: list[str] = field(default_factory=list)
    unnamed: frozenset[str] = frozenset()  # the names that were made up for blank headers
    merged: frozenset[str] = frozenset()  # the columns in which a cell spans several rows
    doubtful_totals: Sequence[int] = ()  # the lines called Total that aren't the others' sum

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        """Where a row (counted from 0) is, as its owner would look for it: "log.csv: line 7"."""
        return _place(self.source, self.unit, self.lines, row)

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that the table has, or None.

        Letter case, blanks and punctuation count only where they tell two columns apart.
        """
        for name in names:
            for key, positions in self._positions:
                found = positions.get(key(name), [])
                if len(found) > 1:
                    raise DataError(
                        f"{self.source}: columns {listing(at + 1 for at in found)} are all called "
                        f"{name!r}; rename all but one"
                    )
                if found:
                    return self.column_at(found[0])
        return None

    def column(self, *names: str) -> Column:
        """Like `find`, but a missing column is an error. A * in a name stands for any text."""
        fitting = [column for name in names if "*" in name for column in self.matching(name)]
        if len(fitting) > 1 and names[0] not in self.columns:
            raise DataError(
                f"{self.source}: {names[0]!r} fits columns {_listed(fitting)}; name one of them"
            )
        found = self.find(*(fitting if len(fitting) == 1 else names))
        if found is not None:
            return found
        near = self.matching(f"*{names[0].strip()}*")
        hint = f" ('*{names[0].strip()}*' would find {near[0]!r})" if len(near) == 1 else ""
        raise DataError(
            f"{self.source}: no column {' or '.join(map(repr, names))}{hint}; {self.contents}"
        )

    def matching(self, pattern: str) -> list[str]:
        """The columns' names that fit a pattern, in which * stands for any text."""
        wanted = re.sub(r"([?\[])", r"[\1]", tidy(pattern).casefold())
        by_name = [name for name in self.columns if fnmatchcase(name.casefold(), wanted)]
        captioned = zip(self.columns, self.captions, strict=True)
        return by_name or [
            of for of, text in captioned if text and fnmatchcase(text.casefold(), wanted)
        ]

    @property
    def contents(self) -> str:
        """What the table has, for a message about what it lacks."""
        notes = "".join(f" ({note})" for note in self.notes)
        return f"the columns are {_listed(self.columns) or 'none'}{notes}"

    def as_names(self, headers: Sequence[str]) -> list[str]:
        """Headers that name arms, read as cells would be: 9,90 becomes 9.9."""
        cells = partial(Cells.of, np.array(headers, dtype=object))
        texts = Column("header", cells, lambda _: self.source, self.notation).texts()
        return [
            header if pd.isna(text) else text for text, header in zip(texts, headers, strict=True)
        ]

    def column_at(self, position: int) -> Column:
        return self._columns[position]

    def only(self, rows: Flags) -> "Table":
        return replace(self, lines=self.lines[rows], cells_at=lambda at: self.cells_at(at)[rows])

    def with_columns(self, added: dict[str, Cells], kept: Sequence[int], rows: Any) -> "Table":
        """Some of its columns and rows, and more columns after those."""
        loads = [partial(self._some_cells, at, rows) for at in kept]
        cells = list(added.values())
        return replace(
            self,
            columns=(*(self.columns[at] for at in kept), *added),
            captions=("",) * (len(kept) + len(added)),
            cells_at=lambda at: loads[at]() if at < len(kept) else cells[at - len(kept)],
            lines=self.lines[rows],
        )

    def _some_cells(self, position: int, rows: Any) -> Cells:
        return self.cells_at(position)[rows]

    @cached_property
    def _columns(self) -> list[Column]:
        place = partial(_place, self.source, self.unit, self.lines)  # a cycle would hold the cells
        return [
            Column(name, partial(self.cells_at, at), place, self.notation, self.notes)
            for at, name in enumerate(self.columns)
        ]

    @cached_property
    def _positions(self) -> list[tuple[Callable[[object], str], dict[str, list[int]]]]:
        """Each way to spell the names, strictest first, and the columns that each spelling has."""
        found = []
        for known, key in product((self.columns, self.captions), (tidy, loose)):
            positions: dict[str, list[int]] = {}
            for at, text in enumerate(known):
                if text:
                    positions.setdefault(key(text), []).append(at)
            found.append((key, positions))
        return list(found)


def _place(source: str, unit: str, lines: Ints, row: int) -> str:
    return f"{source}: {unit} {lines[row]}"


def _listed(names: Iterable[str]) -> str:
    """A survey's headers are whole questions, which differ at their ends."""
    short = (name if len(name) <= 36 else f"{name[:12]}...{name[-18:]}" for name in names)
    return listing(map(repr, short), 60)
