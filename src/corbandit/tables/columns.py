"""One column of a table, read as names or as numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corbandit.arrays import Floats, Ints
from corbandit.errors import DataError, listing
from corbandit.model.names import as_name, folded, is_missing, name_key, numeric_value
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
class Notation:
    """How a table writes numbers, for a cell such as 1,234 that could have either decimal mark."""

    given: str | None  # by the user
    shown: Callable[[], set[str]] = set  # by the table's first rows
    point_is_usual: bool = True
    counts_from_1904: bool = False  # a workbook's serial dates


@dataclass(frozen=True, eq=False)
class Column:
    """Each method gives one entry for each row, and works once on each distinct cell."""

    name: str
    load: Callable[[], Cells]  # called only if the column is used
    place: Callable[[int], str]
    notation: Notation
    notes: list[str] = field(default_factory=list)

    @cached_property
    def cells(self) -> Cells:
        return self.load().in_use()

    def only(self, rows: Any) -> "Column":
        kept = np.flatnonzero(rows)
        return replace(self, load=lambda: self.cells[kept], place=lambda row: self.place(kept[row]))

    @property
    def has_integers(self) -> bool:
        return self.cells.distinct.dtype.kind in "iu"

    @property
    def has_decimal_commas(self) -> bool:
        return ({self.notation.given} - {None} or self.notation.shown()) == {","}

    @cached_property
    def as_text(self) -> Any:
        """The distinct cells as an Arrow array, with no Python object for each of a file's."""
        distinct = self.cells.distinct
        if distinct.dtype.kind == "U" or isinstance(distinct.dtype, pd.StringDtype):
            return pa.table({"text": distinct})["text"].combine_chunks().fill_null("")
        return pa.array(self.spellings, pa.string())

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
        numbers = self.distinct_numbers({})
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
        return np.asarray(self.distinct_numbers(words, reason)[self._codes])

    @property
    def has_only_words(self) -> bool:
        """Whether something is written in it, and never a digit."""
        written = "".join(self.texts().categories)
        return bool(written) and not any(map(str.isdigit, written))

    def replaced(self, values: Mapping[str, Any]) -> "Column":
        """The column with values in place of some of its `spellings`."""
        distinct = pd.Series(map(values.get, self.spellings, self._distinct), dtype=object)
        return replace(self, load=lambda: Cells(self._codes, distinct))

    def refuse(self, rows: Any, reason: str) -> None:
        """Raise an error that quotes the first of the rows (a mask), if there is one."""
        if np.any(rows):
            row = int(np.argmax(rows))
            [cell] = map(_as_text, self.cells[row : row + 1].tolist())
            quoted = repr(cell[:60]) if cell else "an empty cell"
            raise DataError(f"{self.place(row)}, column {self.name!r}: {quoted} {reason}")

    def note(self, remark: str) -> None:
        """Tell the user what was assumed about the column."""
        self.notes.append(f"column {self.name!r} {remark}")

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

    @property
    def _codes(self) -> Any:
        return self.cells.codes

    @cached_property
    def _distinct(self) -> Any:
        distinct = self.cells.distinct
        return distinct.to_numpy(None if distinct.dtype == np.float32 else object)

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
        if not _WITH_MARKS.fullmatch(text) or self.notation.given == "." or not readings(text):
            return text
        if not isinstance(self._distinct[index], str):
            return text
        number = self._number(text, index)
        return text if number == numeric_value(text) else as_name(number)

    def distinct_numbers(self, words: Mapping[str, float], reason: str = _NO_NUMBER) -> Floats:
        if (plain := self._plain_numbers()) is not None:
            return plain
        numbers = np.full(len(self._distinct), np.nan)
        worded = {}
        for index, cell in enumerate(self._distinct):
            text = tidy(cell).casefold()
            if folded(text) in words:
                worded[index] = words[folded(text)]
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

    def _plain_numbers(self) -> Floats | None:
        """All the distinct numbers at once, if a program wrote them."""
        distinct, notation = self.cells.distinct, self.notation
        if distinct.dtype.kind in "biuf":
            numbers = distinct.to_numpy(np.float64, na_value=np.nan)
        elif distinct.dtype == object or self.has_decimal_commas:
            return None
        elif notation.given or (notation.point_is_usual and "," not in notation.shown()):
            texts = pc.replace_substring_regex(self.as_text, "^(N/?A|)$", "nan")
            try:
                numbers = texts.cast(pa.float64()).to_numpy()
            except pa.ArrowInvalid:
                return None
        else:
            return None
        return None if np.isinf(numbers).any() else np.asarray(numbers)

    def _number(self, text: str, index: int, reason: str = _NO_NUMBER) -> float:
        found = readings(text)
        if not found:
            self.refuse(self._codes == index, reason)
        given = self.notation.given
        if given is not None and given not in found:
            self.refuse(self._codes == index, f"isn't a number with the decimal mark {given!r}")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if len(self._marks) == 1:
            return found[next(iter(self._marks))]
        if self._marks or "," in text or not self.notation.point_is_usual:
            self.refuse(
                self._codes == index,
                f"could be {as_name(found['.'])} or {as_name(found[','])}; "
                f"say which with {argument('decimal', '.')} or {argument('decimal', ',')}",
            )
        return found["."]

    @cached_property
    def _marks(self) -> set[str]:
        if self.notation.given is not None:
            return {self.notation.given}
        return marks_shown(self._distinct) or self.notation.shown()


def _usual(spellings: Mapping[str, int]) -> str:
    return max(spellings, key=lambda text: (spellings[text], -len(ascii(text)), text))


def _as_text(cell: object) -> str:
    return "" if is_missing(cell) else as_name(cell)


def tidy(cell: object) -> str:
    """A cell as text, with single blanks and composed accents."""
    text = _as_text(cell).replace("\ufeff", "").replace("\u200b", "")
    return unicodedata.normalize("NFC", " ".join(text.split()))
