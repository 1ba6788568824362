"""Lists of prices, bids or quantities, as they are typed on the command line."""

import os
import re
from decimal import Decimal
from itertools import pairwise
from typing import Any

from corbandit.cli.terminal import notice
from corbandit.errors import OptionError
from corbandit.tables.typed_numbers import marks_shown, readings

_MOST = 100_000  # far past the limit on arms, which the builders enforce
_RANGE = re.compile(r":|\.\.")


def parse_numbers(option: str, text: str, column: str, **reading: Any) -> list[float]:
    """Numbers from `2,4,6`, `4,99;5,99`, the range `14:30` or `1:3:0.5`, or a file's column."""
    if os.path.isfile(text):  # noqa: PTH113 (unlike Path, it takes text of any length)
        return _from_file(text, [column, option.lstrip("-")], reading)
    separator, words = _split(option, text.strip("[],\t\r\n "))
    marks = marks_shown(part for word in words for part in _RANGE.split(word))
    if separator == ",":
        marks = {"."}
    elif not marks and reading.get("decimal") in (".", ","):
        marks = {reading["decimal"]}
    elif not marks and separator == " " and "," not in text:
        marks = {"."}
    return [number for word in words for number in _expanded(option, word, marks)]


def _split(option: str, text: str) -> tuple[str, list[str]]:
    """The separator and the words. Commas and blanks may also stand inside a number."""
    if ";" in text:
        return ";", _words(";", text)
    spaced = _words(r",\s+|\s+,", text)
    if len(spaced) > 1:
        separator, words = ",", _words(r"[,\s]", text)
        parts = (part for word in spaced for part in _RANGE.split(word))
        is_doubtful = any(re.search(r"\d[, ]\d", part) and readings(part) for part in parts)
        is_doubtful |= len(words) > len(spaced) and _may_be_split_numbers(words, in_pairs=False)
    else:
        separator = "," if "," in text and len(_words(r"\s", text)) == 1 else " "
        words = _words("," if separator == "," else r"\s", text)
        is_doubtful = _may_be_split_numbers(words, in_pairs=separator == ",")
        # In $1,200 the sign marks one number, not the first of two.
        is_doubtful |= separator == "," and len({word.strip("$€£¥₹") == word for word in words}) > 1
    if is_doubtful:
        raise OptionError(
            f"{option}: the commas or blanks in {text!r} could be inside the numbers; put "
            "semicolons between the numbers, as in '4,99; 5,49' or '950; 1200; 2500'"
        )
    return separator, words


def _words(separator: str, text: str) -> list[str]:
    """A no-break space, which only ever sets off thousands, separates nothing."""
    return [word.strip() for word in re.split(separator, text, flags=re.ASCII) if word.strip()]


def _may_be_split_numbers(words: list[str], in_pairs: bool) -> bool:
    """Whether they look like the pieces of 1,000 or 950,1,200 or, `in_pairs`, of 4,99,5,49."""
    if not all(re.fullmatch(r"\d+(\.\d+)?", word, re.ASCII) for word in words):
        return False
    if any(re.match(r"0\d", word) for word in words[1:]):
        return True
    numbers = [Decimal(word) for word in words]
    if numbers in (sorted(numbers), sorted(numbers, reverse=True)):
        return False
    has_thousands = any(
        re.fullmatch(r"\d\d?,\d{3}(\.\d+)?", f"{a},{b}") for a, b in pairwise(words)
    )
    return has_thousands or bool(
        in_pairs and re.fullmatch(r"(\d+,\d{2,3},)+", ",".join([*words, ""]))
    )


def _expanded(option: str, word: str, marks: set[str]) -> list[float]:
    match [_number(option, part, word, marks) for part in _RANGE.split(word)]:
        case [number]:
            return [float(number)]
        case [first, last]:
            step = Decimal(1)
        case [first, last, step]:
            pass
        case _:
            raise OptionError(f"{option}: a range is first:last or first:last:step, not {word!r}")
    if step <= 0 or not 0 <= (last - first) / step < _MOST:
        raise OptionError(f"{option}: the range {word!r} must rise, in fewer than {_MOST:,} steps")
    return [float(first + step * index) for index in range(int((last - first) / step) + 1)]


def _number(option: str, text: str, word: str, marks: set[str]) -> Decimal:
    found = readings(text)
    if not found:
        raise OptionError(
            f"{option} takes numbers (2,4,6), a range (2:20 or 2:20:0.5) or a file that exists, "
            f"not {word!r}"
        )
    if len(set(found.values())) == 1:
        return Decimal(repr(next(iter(found.values()))))
    if len(marks) != 1:
        raise OptionError(
            f"{option}: {text!r} could be {found['.']:g} or {found[',']:g}; "
            "write that, or say which with --decimal . or --decimal ,"
        )
    return Decimal(repr(found[next(iter(marks))]))


def _from_file(path: str, names: list[str], reading: dict[str, Any]) -> list[float]:
    from corbandit.tables.reading import read_table

    table = read_table(path, names, **reading)
    numbers = table.column(*names).numbers({})
    for note in table.notes:
        notice(f"{path}: {note}")
    return [number for number in numbers.tolist() if number == number]
