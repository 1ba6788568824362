"""Lines that a till has voided, and that are therefore no sales."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.errors import listing
from corbandit.phrasing import argument
from corbandit.tables.columns import YES_OR_NO, Column
from corbandit.tables.field_names import Fields
from corbandit.tables.headers import loose
from corbandit.tables.table import Table

_VOID = r"void(ed|s)?|cancel(l?ed|lation)?|deleted|storno|storniert|annul[ée]e?|anulad[oa]"
_VOID_HEADER = re.compile(rf"\b(is|was|line|item)?({_VOID})(flag|reason|date)?\b")
_ONLY_IF_VOID = re.compile(r"(reason|date|time|\bat|\bby|\bon)$")
_STATUS_HEADER = re.compile(r"status|statut|\b(order|line|sale|payment|transaction) state\b")
_TYPE_HEADER = re.compile(r"type|kind|action|event|^state$")
_RETURNED = re.compile(r"refund(ed)?|return(ed)?")
_UNDONE = re.compile(
    rf"(\w+ (?<!not )(?<!non )(?<!no ))?({_VOID}|failed|declined|aborted|abandoned)( \w+)?"
)
_DONE = re.compile(
    r"(\w+ (?<!not )(?<!non ))?(ok|open|paid|completed?|closed|done|sale|sold|success(ful)?|"
    r"succeeded|approved|settled|captured|confirmed|fulfilled|delivered|shipped|valid|normal|"
    r"active|final|posted|payment|reported|silent|observed|corrected)"
)


class _Marks(NamedTuple):
    """The words with which a column voids a line, and those that leave it in doubt."""

    column: Column
    undone: set[str]
    unclear: set[str]
    is_flag: bool  # it is there only to mark voids


def voided(table: Table, fields: Fields, units: Floats | None) -> Flags:
    """Which rows are void. `units` are each line's, if the table is one of sales or demand."""
    found, columns = np.zeros(len(table), bool), list(_marks(table, fields))
    for marks in columns:
        is_void = _having(marks.column, marks.undone) & ~found
        # A void that reverses an earlier line is netted against that line, as a return is.
        if is_void.any() and (units is None or not (units[is_void] < 0).all()):
            count = int(is_void.sum())
            marks.column.note(f"marks {count:,} {table.unit}{'s' * (count > 1)} as void; left out")
            found |= is_void
    if units is not None and not any(of.is_flag and not of.unclear for of in columns):
        for marks in columns:
            _ask(marks.column, _having(marks.column, marks.unclear) & (units > 0) & ~found)
    return found


def _marks(table: Table, fields: Fields) -> Iterator[_Marks]:
    header, _, listed = (fields.void or "").partition("=")
    if listed:
        yield _Marks(table.column(header), set(map(loose, listed.split(","))), set(), True)
    elif header:
        yield _flags(table.column(header))
    for column in fields.other_columns(table) if fields.void is None else ():
        name = loose(column.name)
        if _VOID_HEADER.search(name):
            yield _flags(column)
        elif _STATUS_HEADER.search(name) or _TYPE_HEADER.search(name):
            words = _words(column)
            undone = set(filter(_UNDONE.fullmatch, words))
            unclear = set(filter(_RETURNED.fullmatch, words))
            if _STATUS_HEADER.search(name) and len(column.cells.distinct) > 1:
                unclear = words - undone - {of for of in words if _DONE.fullmatch(of)}
            yield _Marks(column, undone, unclear, False)


def _flags(column: Column) -> _Marks:
    words, flags = _words(column), YES_OR_NO | {"1": 1, "0": 0, "x": 1, "none": 0, "not voided": 0}
    kept = {word for word in words if flags.get(word) == 0 or _DONE.fullmatch(word)}
    undone = {word for word in words if flags.get(word) == 1 or _UNDONE.fullmatch(word)}
    if _ONLY_IF_VOID.search(loose(column.name)) and column.verbatim().isna().any():
        undone = words - kept
    elif any(word.isdecimal() for word in words - kept - undone):  # it counts voids
        undone = set()
    return _Marks(column, undone, words - kept - undone, bool(words))


def _words(column: Column) -> set[str]:
    return set(map(loose, column.verbatim().categories))


def _having(column: Column, words: set[str]) -> Flags:
    texts = column.verbatim()
    return np.array([*(loose(text) in words for text in texts.categories), False]).take(texts.codes)


def _ask(column: Column, is_unclear: Flags) -> None:
    if is_unclear.any():
        words = list(column.verbatim()[is_unclear].unique())
        marked = argument("void", f"{column.name}={words[0]}")
        column.refuse(
            is_unclear,
            f"may or may not be a sale (in doubt: {listing(map(repr, words), 5)}); list all that "
            f"aren't sales, as in {marked}, or give {argument('void', '')} if every line counts",
        )
