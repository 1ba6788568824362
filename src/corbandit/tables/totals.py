"""Telling a spreadsheet's rows of totals from its records.

A label alone seldom settles it, since Total is a brand and Average a segment. So most rows go only
if their numbers also add up.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import DataError
from corbandit.tables.columns import Column, Notation
from corbandit.tables.grids import Cells

TOTAL = re.compile(r"\W*(?:sub\W?|grand\W+)?totals?\W*", re.IGNORECASE)
_PLAIN = re.compile(rf"{TOTAL.pattern}|\W*sum\W*", re.IGNORECASE)
_POSSIBLE = re.compile(r"\b(?:sub)?totals?\b|^\W*(?:sum|all|overall)\W*$", re.I | re.MULTILINE)
_MEAN = re.compile(r"\W*(?:average|avg|mean)\W*", re.IGNORECASE)
_STATISTIC = re.compile(rf"{_MEAN.pattern}|\W*(?:median|count|(?:min|max)(?:imum)?)\W*", re.I)
_SURE = re.compile(r"\W*(?:(?:sub|grand|day|daily|week|weekly|month|monthly)\W*totals?)\W*", re.I)
_TEXT = pd.StringDtype("pyarrow")
_CLOSING = 12  # the most rows in a closing block of statistics and footnotes


class Totals(NamedTuple):
    """Positions among the rows."""

    certain: Ints
    doubtful: Ints  # labelled Total, but their numbers don't add up


def find_totals(columns: list[Cells], rows: Ints, notation: Notation) -> Totals:
    """The totals among some rows of a grid, with the statistics and footnotes that follow them."""
    possible, plain, certain = (np.zeros(len(rows), dtype=bool) for _ in range(3))
    for cells in columns if len(rows) > 1 else ():
        for label, found in _labelled(cells, rows):
            possible[found] = True
            certain[found] |= bool(_SURE.fullmatch(label))
            if _PLAIN.fullmatch(label):
                plain[found] = True
                certain[found] |= len(found) == 1 and _heads(label, columns, rows, found[0])
    closing = _closing_block(columns, rows, possible, notation)
    if (possible & ~certain).any():
        is_sum = _add_up(columns, rows[~closing], possible[~closing], notation)
        certain |= possible & is_sum
    # Footnotes and statistics are known only by the total above them.
    if closing.any() and possible[closing.argmax() - 1] and not certain[closing.argmax() - 1]:
        closing[:] = False
    return Totals(np.flatnonzero(certain | closing), np.flatnonzero(plain & ~certain))


def _labelled(cells: Cells, rows: Ints) -> Iterator[tuple[str, Ints]]:
    """Each label that a total might have, and its positions among the rows."""
    hints = cells.distinct.astype(_TEXT).str.contains("total|sum|all", case=False)
    labels = cells.distinct[hints.fillna(False).to_numpy(bool)].items()
    if codes := [code for code, cell in labels if _POSSIBLE.search(str(cell))]:
        own = cells.codes[rows]
        found = np.flatnonzero(np.isin(own, np.array(codes)))
        for _, group in pd.Series(found).groupby(own[found]):
            yield str(cells.distinct[own[group.iloc[0]]]), group.to_numpy()


def _filled(columns: list[Cells], row: int) -> list[str]:
    return [text for cells in columns if (text := str(cells.distinct[cells.codes[row]]))]


def _heads(label: str, columns: list[Cells], rows: Ints, at: int) -> bool:
    """A label alone in its row may head a total in the next, which then must not pass as data."""
    first, *others = _filled(columns, rows[at])
    return first == label and (bool(others) or at == len(rows) - 1)


def _closing_block(columns: list[Cells], rows: Ints, possible: Flags, notation: Notation) -> Flags:
    """The statistics and footnotes under a last total, or else a last row that is the mean."""
    block = np.zeros(len(rows), dtype=bool)
    for at in range(len(rows) - 1, max(len(rows) - _CLOSING, 0), -1):
        if possible[at]:
            block[at + 1 :] = True
            break
        first, *others = _filled(columns, rows[at])
        if not _STATISTIC.fullmatch(first) and (others or not re.search(r"[^\W\d]", first)):
            break
    records = rows[~block & ~possible]
    if len(records) > 3 and _MEAN.fullmatch(_filled(columns, records[-1])[0]):
        is_last = records == records[-1]
        pairs = list(_numbers(columns, records, is_last, notation))
        if pairs and all(np.allclose(last, np.nanmean(rest), rtol=0.01) for last, rest in pairs):
            block |= rows == records[-1]
    return block


def _add_up(columns: list[Cells], rows: Ints, labelled: Flags, notation: Notation) -> bool:
    """Whether every column of whole numbers adds up, and at least one column does."""
    above = (np.arange(len(rows)) < np.flatnonzero(labelled)[-1])[~labelled]
    adds_up = False
    for totals, parts in _numbers(columns, rows, labelled, notation):
        is_whole = not (parts % 1 > 0).any()
        # With subtotals one way or both, and a grand total, a record counts up to three times.
        sums = np.outer([np.nansum(parts), np.nansum(parts[above])], [1, 2, 3])
        if np.isclose(np.nansum(totals), sums, rtol=0 if is_whole else 0.005).any():
            adds_up |= bool(np.nanmax(np.abs(totals)) > np.nanmax(np.abs(parts)))
        elif is_whole:
            return False
    return adds_up


def _numbers(
    columns: list[Cells], rows: Ints, chosen: Flags, notation: Notation
) -> Iterator[tuple[Floats, Floats]]:
    """The chosen rows' numbers and the other rows', for each column that has both."""
    for cells in columns:
        try:
            for some in (rows[:_CLOSING], rows):  # text fails on the first few, quickly
                numbers = Column("", partial(cells.__getitem__, some), str, notation).numbers({})
        except DataError:
            continue
        if not (np.isnan(numbers[chosen]).all() or np.isnan(numbers[~chosen]).all()):
            yield numbers[chosen], numbers[~chosen]
