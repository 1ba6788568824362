"""Where and when pulls take place, as columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.model.features import Features, Setting

MISSING = -1  # in place of a code

Selection: TypeAlias = Ints | Flags | slice


@dataclass(frozen=True, slots=True, eq=False)
class Categories:
    """A column of text: each row's position in `names`, which may hold some that no row has."""

    codes: Ints
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: Iterable[str | None]) -> Self:
        known: dict[str, int] = {}
        codes = [MISSING if text is None else known.setdefault(text, len(known)) for text in values]
        return cls(np.array(codes, dtype=np.int64), tuple(known))

    @classmethod
    def joined(cls, columns: Sequence["Categories"]) -> Self:
        if all(column.names is columns[0].names for column in columns):
            return cls(np.concatenate([column.codes for column in columns]), columns[0].names)
        known: dict[str, int] = {}
        recoded = [
            column.mapped([known.setdefault(name, len(known)) for name in column.names], MISSING)
            for column in columns
        ]
        return cls(np.concatenate(recoded), tuple(known))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Selection) -> Self:
        return type(self)(self.codes[rows], self.names)

    def mapped(self, by_name: Sequence[Any], missing: Any) -> Any:
        """An array with each row's entry of `by_name`, which is in the order of `names`."""
        return np.array([*by_name, missing])[self.codes]

    def tolist(self) -> list[str | None]:
        return [None if code == MISSING else self.names[code] for code in self.codes.tolist()]


Column: TypeAlias = Floats | Categories  # a missing number is NaN


@dataclass(frozen=True, slots=True, eq=False)
class Situations:
    """Each row's group, time and context. A feature that has no column is missing in every row."""

    groups: Categories
    days: Floats  # since 1970 by the shop's own wall clock, so the floor is the local day; or NaN
    context: Mapping[str, Column] = field(default_factory=dict)

    @classmethod
    def nowhere(cls, rows: int) -> Self:
        return cls(Categories(np.full(rows, MISSING)), np.full(rows, np.nan))

    @classmethod
    def of(cls, settings: Sequence[Setting], features: Features) -> Self:
        """From rows whose values have been checked."""
        context: dict[str, Column] = {}
        for position, (name, kind) in enumerate(features.kinds.items()):
            values: Any = [at.context[position] if at.context else None for at in settings]
            context[name] = Categories.of(values) if kind == "category" else np.array(values, float)
        days = np.array([at.time for at in settings], dtype=np.float64)
        return cls(Categories.of(at.group for at in settings), days, context)

    @classmethod
    def joined(cls, parts: Sequence["Situations"]) -> Self:
        return cls(
            Categories.joined([part.groups for part in parts]),
            np.concatenate([part.days for part in parts]),
            joined_columns([part.context for part in parts], [len(part) for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.days)

    def __getitem__(self, rows: Selection) -> Self:
        context = {name: column[rows] for name, column in self.context.items()}
        return type(self)(self.groups[rows], self.days[rows], context)

    def settings(self, features: Features) -> list[Setting]:
        """The rows one by one, as a `RequestPolicy` is told them."""
        blank = np.full(len(self), np.nan)
        columns = [_plain(self.context.get(name, blank)) for name in features.kinds]
        contexts = [
            values if any(value is not None for value in values) else ()
            for values in (zip(*columns, strict=True) if columns else [()] * len(self))
        ]
        return list(map(Setting, contexts, self.groups.tolist(), _plain(self.days)))


def joined_columns(tables: Sequence[Mapping[str, Any]], sizes: Sequence[int]) -> dict[str, Any]:
    """Columns by name, end to end. A table that lacks one has missing values there."""
    examples = {name: column for table in tables for name, column in table.items()}
    joined: dict[str, Column] = {}
    for name, example in examples.items():
        is_text = isinstance(example, Categories)
        parts: list[Any] = [
            table[name] if name in table else _missing(size, is_text)
            for table, size in zip(tables, sizes, strict=True)
        ]
        joined[name] = Categories.joined(parts) if is_text else np.concatenate(parts)
    return joined


def _missing(rows: int, is_text: bool) -> Column:
    return Categories(np.full(rows, MISSING)) if is_text else np.full(rows, np.nan)


def _plain(column: Column) -> list[Any]:
    return [value if value == value else None for value in column.tolist()]
