"""Names of arms, states and outcomes: when two are the same, and how one is looked up."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from corbandit.errors import DataError, ModelError, unknown

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")  # a lone surrogate, which nothing can store
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

MAX_TEXT = 200  # characters in a key, a category, a group or an experiment's name


def as_name(value: object) -> str:
    """A value as a name. Floats lose their noise, so 0.1 + 0.2 is "0.3" and 4.0 is "4"."""
    if isinstance(value, np.floating):
        value = float(str(value))  # widening a float32 directly would turn 0.1 into 0.100000001
    if isinstance(value, float):
        is_exact = value.is_integer() and abs(value) < 2**53  # such as a 16-digit order number
        return str(int(value)) if is_exact else f"{value + 0.0:.15g}"
    return str(value).strip()


def numeric_value(name: str) -> float | None:
    """The number that a name spells, if it spells one."""
    return float(name) if _NUMBER.fullmatch(name) else None


def name_key(name: str) -> str | Decimal:
    """What two spellings of one name share: "9.9" and "9.90" have the same key."""
    if _NUMBER.fullmatch(name):
        return Decimal(name)
    return unicodedata.normalize("NFC", " ".join(name.split()))


def folded(text: str) -> str:
    """Letter case, full-width letters and a closing full stop make no new name."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".") or text


def checked_text(what: str, value: object, longest: int | None = MAX_TEXT) -> str:
    """A key or a name as text that every database can hold. 42 and "42" are the same."""
    if getattr(value, "shape", ()):
        raise DataError(f"the {what} should be one value, not a whole {type(value).__name__}")
    text = as_name(value)
    if is_missing(value) or not text:
        raise DataError(f"the {what} is empty; give it some text")
    if longest is not None and len(text) > longest:
        raise DataError(f"the {what} has {len(text):,} characters and the limit is {longest}")
    if _UNSTORABLE.search(text):
        raise DataError(f"the {what} {text!r} has a character that isn't text; remove it")
    return text


def is_missing(value: object) -> bool:
    """Whether it is None or a data frame's empty cell."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA is neither equal nor unequal
        return True


class Names:
    """Distinct names in order, found by any spelling that can only mean one of them."""

    def __init__(self, kind: str, values: Iterable[object]) -> None:
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise ModelError(f"{kind} names must be a list, not {values!r:.40}")
        self.kind = kind
        self.texts = tuple(as_name(value) for value in values)
        self._positions: dict[str | Decimal, int] = {}
        for position, text in enumerate(self.texts):
            if not text:
                raise ModelError(f"{kind} {position + 1} has an empty name; give it one")
            if _HALF_CHARACTER.search(text):
                raise ModelError(f"{kind} {text!r} has half a character in its name; retype it")
            first = self._positions.setdefault(name_key(text), position)
            if first != position:
                raise ModelError(
                    f"duplicate {kind}: {self.texts[first]!r} and {text!r} are the same name; "
                    "rename or remove one"
                )

    def find(self, value: object) -> int | None:
        """The name's position. Letter case counts only where it tells two names apart."""
        key = name_key(as_name(value))
        if key in self._positions or isinstance(key, Decimal):
            return self._positions.get(key)
        alike = [
            position
            for known, position in self._positions.items()
            if isinstance(known, str) and known.casefold() == key.casefold()
        ]
        return alike[0] if len(alike) == 1 else None

    def index(self, value: object) -> int:
        position = self.find(value)
        if position is None:
            raise DataError(unknown(self.kind, as_name(value), self.texts))
        return position
