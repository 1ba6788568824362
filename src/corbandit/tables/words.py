"""Answers in words or bands, such as "Maybe" or "$4-$6", and the numbers that they stand for."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from corbandit.arrays import Floats
from corbandit.errors import DataError, OptionError, listing
from corbandit.model.names import folded, is_missing
from corbandit.phrasing import argument, either
from corbandit.tables.columns import YES_OR_NO, Column, tidy
from corbandit.tables.typed_numbers import readings

# "5 - Love it", "5 (Great)", "5 stars" and "Love it (5)", but no band such as "5 - 10".
_NUMBERED = re.compile(
    r"([+-]?\d+) ?(?:[-\u2013\u2014=:.,()] ?[^\W\d]\D*|(?i:stars?))|[^\W\d]\D*\(([+-]?\d+)\)"
)


def valued(
    columns: Sequence[Column], values: Any, usual: Mapping[str, float] = YES_OR_NO
) -> list[Floats]:
    """Each column's numbers. `values` gives words theirs, or None for a word that is no answer."""
    if not values:
        with suppress(DataError):
            return [column.numbers(usual) for column in columns]
    given = _checked(values or {})
    meanings = [_meanings(column, given) for column in columns]
    lacking = {word: None for of in meanings for word, value in of.items() if value is None}
    for column, meaning in zip(columns, meanings, strict=True):
        unknown = [word for word, value in meaning.items() if value is None]
        column.refuse(column.verbatim().isin(unknown), _advice(list(lacking)) if unknown else "")
    return [of.replaced(meaning).numbers({}) for of, meaning in zip(columns, meanings, strict=True)]


def _checked(values: Any) -> dict[str, float]:
    try:
        given = {word: math.nan if is_missing(x) else float(x) for word, x in values.items()}
    except (AttributeError, TypeError, ValueError):
        given = None
    if given is None or any(map(math.isinf, given.values())):
        raise OptionError(f"{argument('values')} gives each word a number, not {values!r:.60}")
    return {_key(tidy(word)): value for word, value in given.items()}


def _meanings(column: Column, given: Mapping[str, float]) -> dict[str, float | None]:
    """The value of each text that isn't a plain number, or None if it has none."""
    meanings: dict[str, float | None] = {}
    answers = set(column.verbatim().categories)
    for text in column.spellings:
        if _key(text) in given:
            meanings[text] = given[_key(text)]
        elif text in answers and not readings(text):
            numbered = _NUMBERED.fullmatch(text)
            meanings[text] = numbered and float(numbered[1] or numbered[2])
    return meanings


def _key(text: str) -> str:
    """A band or a word is the same whichever dash, apostrophe or blanks it was typed with."""
    return folded(text).translate(str.maketrans("\u2013\u2014\u2019", "--'", " "))


def _advice(words: list[str]) -> str:
    example = either(
        command=argument("values", ",".join(f"{word}=N" for word in words[:3])),
        python=f"values={{{words[0]!r}: ...}}",
    )
    return (
        f"isn't a number; correct it, or give each word its value with {example}. "
        f"The words without one are {listing(map(repr, words), 30)}"
    )
