"""Finding a table's header: under a title, or over the two or three rows of a survey's export."""

import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from statistics import median_low
from typing import NamedTuple, TypeAlias

from corbandit.tables.columns import tidy
from corbandit.tables.typed_numbers import readings

Top: TypeAlias = list[list[str]]  # a table's first rows

_WHOLE_QUESTION = {"Response", "Open-Ended Response"}  # SurveyMonkey's second row, outside a grid
_QUALTRICS_CODES = {"StartDate", "ResponseId"}  # their second row says the same, with a blank
_QUALTRICS_IDS = '{"ImportId"'


class Header(NamedTuple):
    names: list[str]  # "" where a column has none
    captions: list[str]  # what a second row calls each column, or ""
    end: int  # the position of the first row under it


def find_header(top: Top, expected: set[str], is_survey: bool) -> Header:
    start = _position(top, expected)
    if not is_survey:
        return Header(top[start], [""] * len(top[start]), start + 1)
    # The second row may look more like a header than the first, which has gaps.
    is_second = start > 0 and sum(map(bool, top[start - 1])) > 1 and _is_marked(top[start])
    return survey_header(top, start - is_second)


def survey_header(top: Top, start: int) -> Header:
    """The header at `start`, with any further rows that a survey tool adds to it."""
    first, *below = top[start:]
    has_ids = [any(cell.startswith(_QUALTRICS_IDS) for cell in row) for row in below[:2]]
    second = below[0] if below else [""] * len(first)
    codes = {code.casefold() for code in _QUALTRICS_CODES.intersection(first)}
    if has_ids[1:] == [True] or codes & {cell.replace(" ", "").casefold() for cell in second}:
        return Header(first, second, start + 2 + sum(has_ids))
    if not _continues(first, second, below[1:]):
        return Header(first, [""] * len(first), start + 1 + sum(has_ids))
    questions: Iterable[str] = accumulate(first, lambda question, cell: cell or question)
    captions = ["" if cell in _WHOLE_QUESTION else cell for cell in second]
    stands_alone = [bool(own and after) for own, after in pairwise([*first, "end"])]
    names = [
        " - ".join(filter(None, (question, caption))) if caption and not is_alone else own
        for own, question, caption, is_alone in zip(
            first, questions, captions, stands_alone, strict=True
        )
    ]
    return Header(names, captions, start + 2)


def extent(row: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell), default=0)


def loose(name: object) -> str:
    """A name without its letter case and punctuation."""
    text = tidy(name).casefold()
    return " ".join(re.findall(r"[^\W_]+", text)) or text


def _position(top: Top, expected: set[str]) -> int:
    """The first row with the most expected names, among those that look like no title or record."""
    usual_extent = median_low(map(extent, top[len(top) // 2 :]))

    def likeness(position: int) -> tuple[int, bool]:
        row = top[position]
        named = expected.intersection(map(loose, row))
        is_record = len(named) == 1 and any(map(readings, row))
        is_title = sum(map(bool, row)) == 1 and usual_extent > 2
        return 0 if is_record or is_title else len(named), extent(row) >= usual_extent

    return max(range(len(top)), key=likeness)


def _is_marked(row: list[str]) -> bool:
    return bool(_WHOLE_QUESTION.intersection(row))


def _continues(first: list[str], second: list[str], rest: Top) -> bool:
    """Whether the second row names a grid's columns, whose question stands over the first only."""
    grid = [at for at, cell in enumerate(second) if cell and not first[at] and any(first[:at])]
    if _is_marked(second):
        return bool(grid) or not second[0]
    if not grid:
        return False
    grid.append(grid[0] - 1)
    captions, answers = {second[at] for at in grid}, {row[at] for row in rest for at in grid}
    if not second[0]:  # a respondent would have an id
        return bool(answers) and captions.isdisjoint(answers)
    are_ratings = any(answers) and all(map(readings, filter(None, answers)))
    return are_ratings and not any(map(readings, captions))
