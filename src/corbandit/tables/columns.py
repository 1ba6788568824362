"""One column of a table, read as names or as numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corbandit.arrays import Floats, Ints
from corbandit.errors import DataError, listing
from corbandit.model.names import as_name, name_key, numeric_value
from corbandit.phrasing import argument
from corbandit.tables.grids import Cells
from corbandit.tables.typed_numbers import marks_shown, readings

YES_OR_NO = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
_MISSING = {"", "n/a", "#n/a", "na", "n.a.", "<na>", "nan", "null", "-", "--", "\u2013", "\u2014"}
# A formula's errors, which a workbook's reader gives as NaN.
_MISSING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_NO_NUMBER = "isn't a number; correct it, or leave the cell empty"
_GUARD = re.compile(r"^'(?=[=+\-@])")  # an export puts it before text that looks like a formula
_WITH_MARKS = re.compile(r"[+-]?(?:[\d.]*\d,\d+|[1-9]\d{0,2}\.\d{3})", re.ASCII)  # 9,90 or 1.200


class Groups(NamedTuple):
    """A column's distinct names, and each row's position among them (-1 where it is missing)."""

    names: list[str]
    codes: Ints


@dataclass(frozen=True)
class DecimalMark:
    """What is known of a table's decimal mark, for a cell such as 1,234 that could have either."""

    given: str | None  # by the user
    shown: Callable[[], set[str]]  # by the table's first rows
    point_is_usual: bool


class Column:
    """Each method gives one entry for each row, and works once on each distinct cell."""

    def __init__(
        self,
        name: str,
        cells: Cells,
        place: Callable[[int], str],
        decimal: DecimalMark,
        notes: list[str] | None = None,
    ) -> None:
        self.name, self.cells = name, cells
        self._place, self._decimal = place, decimal
        self._notes = [] if notes is None else notes

    def __getitem__(self, rows: Any) -> "Column":
        at = np.arange(len(self.cells))[rows]
        return Column(
            self.name, self.cells[at], lambda row: self.place(at[row]), self._decimal, self._notes
        )

    def place(self, row: int) -> str:
        return self._place(row)

    @property
    def has_integers(self) -> bool:
        return bool(self._distinct.dtype.kind in "iu")

    @property
    def has_decimal_commas(self) -> bool:
        mark = self._decimal
        return mark.given == "," if mark.given else mark.shown() == {","}

    def texts(self) -> pd.Categorical:
        """Each cell without stray blanks, or missing if it is empty or N/A. 9,90 becomes 9.9."""
        return self._by_row(self._texts)

    def verbatim(self) -> pd.Categorical:
        """Like `texts`, for ids and dates, which aren't numbers however they look."""
        return self._by_row(self._verbatim)

    def names_like(self, known: Collection[str]) -> pd.Categorical:
        """Like `texts`; but if all the known names are numbers, $1,200.00 becomes 1200.

        A known name such as "-" isn't a missing value.
        """
        if kept := {name for name in known if name.casefold() in _MISSING}:
            both = zip(self.spellings, self._texts, strict=True)
            return self._by_row([cell if cell in kept else text for cell, text in both])
        are_numbers = all(numeric_value(name) is not None for name in known)
        if not (are_numbers and all(map(readings, filter(None, self._verbatim)))):
            return self.texts()
        numbers = self._distinct_numbers({})
        return self._by_row([None if np.isnan(number) else as_name(number) for number in numbers])

    def groups(self) -> Groups:
        """Names of arms or states, in order of appearance. Equal numbers are one name."""
        return self._merged(self._texts, lambda text: name_key(folded(text)))

    def categories(self) -> pd.Categorical:
        """Names of products or categories. A code such as 007 is not 7, but 7.0 is."""
        texts = [text and re.sub(r"^(\d+)\.0$", r"\1", text) for text in self._verbatim]
        names, codes = self._merged(texts, folded)
        return pd.Categorical.from_codes(codes, pd.Index(names, dtype=object))

    def numbers(self, words: Mapping[str, float] = YES_OR_NO, reason: str = _NO_NUMBER) -> Floats:
        """Each cell as a finite number, or NaN if it is empty or N/A. Other text is refused.

        `words`, in lower case, are numbers too, unless the column has numbers that they lack.
        """
        rarely_repeats = len(set(map(str, self.cells[:200]))) > 100
        if rarely_repeats and (plain := self._plain_numbers(np.asarray(self.cells))) is not None:
            return plain
        return np.append(self._distinct_numbers(words, reason), np.nan)[self._codes]

    @property
    def has_only_words(self) -> bool:
        """Whether something is written in it, and never a digit."""
        written = "".join(self.texts().categories)
        return bool(written) and not any(map(str.isdigit, written))

    def replaced(self, values: Mapping[str, Any]) -> "Column":
        """The column with values in place of some of its `spellings`."""
        cells = [*map(values.get, self.spellings, self._distinct), None]
        by_row = np.array(cells, dtype=object)[self._codes]
        return Column(self.name, by_row, self._place, self._decimal, self._notes)

    def refuse(self, rows: Any, reason: str) -> None:
        """Raise an error that quotes the first of the rows (a mask), if there is one."""
        if np.any(rows):
            row = int(np.argmax(rows))
            cell = as_name(self.cells[row])
            quoted = repr(cell[:60]) if cell else "an empty cell"
            raise DataError(f"{self._place(row)}, column {self.name!r}: {quoted} {reason}")

    def note(self, remark: str) -> None:
        """Tell the user what was assumed about the column."""
        self._notes.append(f"column {self.name!r} {remark}")

    def _by_row(self, distinct: list[str | None]) -> pd.Categorical:
        codes, names = pd.factorize(np.array([*distinct, None], dtype=object))
        return pd.Categorical.from_codes(codes[self._codes], pd.Index(names, dtype=object))

    def _merged(self, texts: list[str | None], key: Callable[[str], object]) -> Groups:
        """Texts with one key are one name, spelt as most rows spell it."""
        uses = np.bincount(self._codes + 1, minlength=len(texts) + 1)[1:]
        spellings: dict[object, Counter[str]] = {}
        keys = [text and key(text) for text in texts]
        for of, text, count in zip(keys, texts, uses.tolist(), strict=True):
            if text is not None:
                spellings.setdefault(of, Counter())[text] += count
        if merges := [" and ".join(map(repr, of)) for of in spellings.values() if len(of) > 1]:
            self.note(
                f"has spellings that were merged into one name: {listing(merges, 5)}; "
                "if they are different things, rename one"
            )
        position = {of: index for index, of in enumerate(spellings)}
        codes = np.array([*(position.get(of, -1) for of in keys), -1])[self._codes]
        return Groups([_usual(counts) for counts in spellings.values()], codes)

    @cached_property
    def _factors(self) -> tuple[Ints, Cells]:
        try:
            codes, distinct = pd.factorize(self.cells)
        except TypeError:
            listed = ["; ".join(map(as_name, x)) if np.ndim(x) else x for x in self.cells]
            codes, distinct = pd.factorize(np.array(listed, object))
        return codes, np.asarray(distinct)

    @property
    def _codes(self) -> Ints:
        return self._factors[0]

    @property
    def _distinct(self) -> Cells:
        return self._factors[1]

    @cached_property
    def _texts(self) -> list[str | None]:
        return [text and self._with_point(text, at) for at, text in enumerate(self._verbatim)]

    @cached_property
    def spellings(self) -> list[str]:
        """The distinct cells as text, those that count as missing included."""
        return [_GUARD.sub("", tidy(cell)) for cell in self._distinct]

    @cached_property
    def _verbatim(self) -> list[str | None]:
        texts = self.spellings
        # Among codes such as EU and APAC, NA is North America.
        others = [text for text in texts if text.casefold() not in _MISSING]
        has_codes = bool(others) and all(re.fullmatch(r"[A-Z]{2,5}", text) for text in others)
        return [
            None if text.casefold() in _MISSING and not (has_codes and text == "NA") else text
            for text in texts
        ]

    def _with_point(self, text: str, index: int) -> str:
        if not _WITH_MARKS.fullmatch(text) or self._decimal.given == "." or not readings(text):
            return text
        if not isinstance(self._distinct[index], str):
            return text
        number = self._number(text, index)
        return text if number == numeric_value(text) else as_name(number)

    def _distinct_numbers(self, words: Mapping[str, float], reason: str = _NO_NUMBER) -> Floats:
        if (plain := self._plain_numbers(self._distinct)) is not None:
            return plain
        numbers = np.full(len(self._distinct), np.nan)
        worded = {}
        for index, cell in enumerate(self._distinct):
            text = tidy(cell).casefold()
            if text in words:
                worded[index] = words[text]
            elif isinstance(cell, Real | Decimal) and np.isfinite(float(cell)):
                numbers[index] = cell
            elif text not in _MISSING:
                numbers[index] = self._number(text, index, reason)
        if (
            worded
            and np.isfinite(list(words.values())).all()
            and not np.isin(numbers[~np.isnan(numbers)], list(words.values())).all()
        ):
            self.refuse(self._codes == next(iter(worded)), _NO_NUMBER)
        numbers[list(worded)] = list(worded.values())
        return numbers

    def _plain_numbers(self, cells: Cells) -> Floats | None:
        """All the numbers at once, if a program wrote them."""
        decimal = self._decimal
        if cells.dtype.kind not in "biuf":
            if cells.dtype.kind != "O" or decimal.given == ",":
                return None
            if decimal.given is None and (not decimal.point_is_usual or "," in decimal.shown()):
                return None
        try:
            cells = np.where(cells == "", "nan", cells) if cells.dtype.kind == "O" else cells
            numbers = cells.astype(np.float64)
        except (TypeError, ValueError, OverflowError):
            return None
        return None if np.isinf(numbers).any() else numbers

    def _number(self, text: str, index: int, reason: str = _NO_NUMBER) -> float:
        found = readings(text)
        if not found:
            self.refuse(self._codes == index, reason)
        given = self._decimal.given
        if given is not None and given not in found:
            self.refuse(self._codes == index, f"isn't a number with the decimal mark {given!r}")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if len(self._marks) == 1:
            return found[next(iter(self._marks))]
        if self._marks or "," in text or not self._decimal.point_is_usual:
            self.refuse(
                self._codes == index,
                f"could be {as_name(found['.'])} or {as_name(found[','])}; "
                f"say which with {argument('decimal', '.')} or {argument('decimal', ',')}",
            )
        return found["."]

    @cached_property
    def _marks(self) -> set[str]:
        if self._decimal.given is not None:
            return {self._decimal.given}
        return marks_shown(self._distinct) or self._decimal.shown()


def _usual(spellings: Mapping[str, int]) -> str:
    return max(spellings, key=lambda text: (spellings[text], -len(ascii(text)), text))


def folded(text: str) -> str:
    """Letter case, full-width letters and a closing full stop make no new name."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".") or text


def tidy(cell: object) -> str:
    """A cell as text, with single blanks and composed accents."""
    text = as_name(cell).replace("\ufeff", "").replace("\u200b", "")
    return unicodedata.normalize("NFC", " ".join(text.split()))
