"""Lines that a till has voided, and that are therefore no sales."""

import re
from collections.abc import Iterator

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
_STATUS_HEADER = re.compile(r"status|statut|\b(order|line|sale|payment|transaction) state\b")
_TYPE_HEADER = re.compile(r"type|kind|action|event|^state$")
_UNDONE = re.compile(rf"(\w+ )?({_VOID}|failed|declined|aborted|abandoned)( \w+)?")
_DONE = re.compile(
    r"(\w+ (?<!not )(?<!non ))?(ok|paid|complete|completed|closed|done|sale|sold|success(ful)?|"
    r"succeeded|approved|settled|captured|confirmed|fulfilled|delivered|shipped|valid|normal|"
    r"active|final|posted|payment|reported|silent|observed|corrected)"
)


def voided(table: Table, fields: Fields, units: Floats | None) -> Flags:
    """Which rows are void. `units` are each line's, if the table is one of sales or demand."""
    found = np.zeros(len(table), bool)
    is_return = found if units is None else units < 0
    for column, is_void, is_unclear in _statuses(table, fields):
        if units is not None and not found.any():
            _ask(column, is_unclear & (units > 0))
        # A void that reverses an earlier line is netted against that line, as a return is.
        if (is_void & ~is_return & ~found).any():
            count = int(is_void.sum())
            column.note(f"marks {count:,} {table.unit}{'s' * (count > 1)} as void; left out")
            found = found | is_void
    return found


def _statuses(table: Table, fields: Fields) -> Iterator[tuple[Column, Flags, Flags]]:
    """Each column that may mark voids, with the rows that it marks and those it leaves in doubt."""
    if fields.void == "":
        return
    header, _, listed = (fields.void or "").partition("=")
    if listed:
        column = table.column(header)
        is_void = _having(column, {loose(word) for word in listed.split(",")})
        yield column, is_void, np.zeros(len(table), bool)
        return
    candidates = [table.column(header)] if header else fields.other_columns(table)
    for column in sorted(candidates, key=lambda of: len(of.name)):  # "Void" before "Void reason"
        name = loose(column.name)
        is_flag = bool(header or _VOID_HEADER.search(name))
        is_status = bool(_STATUS_HEADER.search(name))
        if not (is_flag or is_status or _TYPE_HEADER.search(name)):
            continue
        words = {loose(text) for text in column.verbatim().categories}
        undone = {word for word in words if _UNDONE.fullmatch(word)}
        done = {word for word in words if _DONE.fullmatch(word)}
        if is_flag:
            flags = YES_OR_NO | {"1": 1, "0": 0, "x": 1}
            undone |= {word for word in words if flags.get(word) == 1}
            done |= {word for word in words if flags.get(word) == 0}
        is_one_for_all = len(words) == 1 and not column.verbatim().isna().any()
        may_hide = (is_flag or is_status) and not is_one_for_all
        unclear = words - undone - done if may_hide else set()
        if is_flag and any(word.isdecimal() for word in unclear):  # it counts them
            undone, unclear = set(), words - done
        yield column, _having(column, undone), _having(column, unclear)


def _having(column: Column, words: set[str]) -> Flags:
    texts = column.verbatim()
    return np.array([*(loose(text) in words for text in texts.categories), False])[texts.codes]


def _ask(column: Column, is_unclear: Flags) -> None:
    if is_unclear.any():
        words = list(column.verbatim()[is_unclear].unique())
        marked = argument("void", f"{column.name}={words[0]}")
        column.refuse(
            is_unclear,
            f"may or may not be a sale (in doubt: {listing(map(repr, words), 5)}); list all that "
            f"aren't sales, as in {marked}, or give {argument('void', '')} if every line counts",
        )
