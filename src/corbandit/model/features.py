"""What the mix may depend on: the declared features, and the setting of one pull."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from corbandit.errors import DataError, OptionError, listing, unknown
from corbandit.model.groups import joined_name
from corbandit.model.names import checked_text, is_missing, name_key

MAX_FEATURES = 50
MAX_CATEGORIES = 1_000  # of one feature
MAX_GROUPS = 50_000
MAX_NUMBER = 1e100  # in magnitude, so that its square stays finite
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")  # 1970 began on the fourth

Kind: TypeAlias = Literal["category", "number"]
# A value for each feature, in the order declared: text, a finite number, or None if missing.
Context: TypeAlias = tuple[str | float | None, ...]


class Setting(NamedTuple):
    """Where and when a pull takes place. An empty context has every value missing."""

    context: Context = ()
    group: str | None = None
    time: float | None = None  # in days since 1970, on the shop's own clock
    baseline: int | None = None  # the arm that the group used before the experiment


class Lesson(NamedTuple):
    """What one arm showed in one setting, to one customer or to many."""

    arm: int
    counts: tuple[tuple[int, int], ...]  # pairs of an outcome, numbered within the arm, and a count
    setting: Setting = Setting()


class Features:
    """The declared columns, each a category or a number."""

    def __init__(self, declared: Mapping[str, str] | None = None) -> None:
        declared = {} if declared is None else declared
        if not isinstance(declared, Mapping):
            raise OptionError(
                'features should give each name its kind, such as {"weekday": "category", '
                f'"temperature": "number"}}, not {declared!r:.60}'
            )
        if len(declared) > MAX_FEATURES:
            raise OptionError(f"there are {len(declared):,} features; the limit is {MAX_FEATURES}")
        self.kinds: dict[str, Kind] = {
            checked_text("feature's name", name): _checked_kind(name, kind)
            for name, kind in declared.items()
        }
        if len(self.kinds) < len(declared):
            raise OptionError(f"two of the features {listing(declared)} have the same name")
        categories = (name for name, kind in self.kinds.items() if kind == "category")
        self.weekday = next((name for name in categories if name.casefold() == "weekday"), None)

    def __len__(self) -> int:
        return len(self.kinds)

    def context(self, given: Any, day: float | None = None) -> Context:
        """A user's values by name, checked. A local `day` gives a weekday, if that is left out."""
        if given is not None and not hasattr(given, "keys"):
            raise DataError(f"a context gives features' values by name, not as {given!r:.60}")
        if day is not None and self.weekday and (given is None or self.weekday not in given):
            given = {**({} if given is None else given), self.weekday: WEEKDAYS[int(day + 3) % 7]}
        if given is None:
            return ()
        for name in given.keys():  # noqa: SIM118 - a pandas row iterates over its values
            if name not in self.kinds:
                raise DataError(self._undeclared(str(name)))
        return tuple([_value(name, kind, given.get(name)) for name, kind in self.kinds.items()])

    def by_name(self, context: Context) -> dict[str, str | float]:
        """The values that aren't missing."""
        pairs = zip(self.kinds, context, strict=False)
        return {name: value for name, value in pairs if value is not None}

    def _undeclared(self, name: str) -> str:
        if self.kinds:
            return unknown("feature", name, self.kinds)
        return f"the feature {name!r} wasn't declared; list it among the features, or add it"


class Vocabulary:
    """The categories seen so far. It keeps a customer's id from passing as a category."""

    def __init__(self, features: Features) -> None:
        self._names = list(features.kinds)
        self.categories: dict[str, set[str]] = {name: set() for name in self._names}

    def admit(self, *contexts: Context) -> None:
        """Note the contexts' categories or, if that would pass the limit, none of them."""
        new = {
            (name, value)
            for context in contexts
            for name, value in zip(self._names, context, strict=False)
            if isinstance(value, str) and value not in self.categories[name]
        }
        for name in {name for name, _ in new}:
            added = sum(of == name for of, _ in new)
            check_category_count(name, len(self.categories[name]) + added)
        for name, value in new:
            self.categories[name].add(value)


def checked_group(value: object) -> str | None:
    """From a name, or from the parts that several columns give, such as a shop and a product."""
    if isinstance(value, Mapping | list | tuple):
        parts = list(value.values() if isinstance(value, Mapping) else value)
        return checked_text("group", joined_name([_category("group", part) for part in parts]))
    return None if _is_blank(value) else _category("group", value)


def check_category_count(feature: str, categories: int) -> None:
    if categories > MAX_CATEGORIES:
        raise DataError(
            f"feature {feature!r} would have over {MAX_CATEGORIES:,} categories, which is the "
            "limit; leave out an id, and give a product or a shop as the group"
        )


def check_group_count(groups: int) -> None:
    if groups > MAX_GROUPS:
        raise DataError(
            f"there would be over {MAX_GROUPS:,} groups, which is the limit; a group is a product, "
            "a shop or a region, and not a customer"
        )


def _checked_kind(name: str, kind: Any) -> Kind:
    if not isinstance(kind, str) or kind not in ("category", "number"):
        raise OptionError(f"feature {name!r}: {unknown('kind', str(kind), ['category', 'number'])}")
    return "number" if kind == "number" else "category"


def _value(name: str, kind: Kind, value: Any) -> str | float | None:
    if type(value) is str and kind == "category":
        return _known_category(name, value)
    if type(value) is not float and _is_blank(value):
        return None
    if kind == "category":
        return None if value != value else _category(f"feature {name!r}", value)
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise DataError(f"feature {name!r} is a number, and {value!r:.60} isn't one") from None
    if abs(number) > MAX_NUMBER:
        raise DataError(f"feature {name!r} should be finite and within ±1e100, not {number:g}")
    return None if math.isnan(number) else number


@lru_cache(maxsize=8192)
def _known_category(feature: str, text: str) -> str | None:
    """Checking a category's text would take a quarter of a decision's time."""
    return _category(f"feature {feature!r}", text) if text.strip() else None


def _category(what: str, value: object) -> str:
    """One spelling for each name, so that 7, 7.0 and "7" are the same, as stray blanks are."""
    if isinstance(value, list | tuple | dict | set):
        raise DataError(f"the {what} should be one value, not a whole {type(value).__name__}")
    text = checked_text(what, value)
    key = name_key(text)
    return key if isinstance(key, str) else text


def _is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return not (isinstance(value, np.ndarray) and value.ndim) and is_missing(value)
