"""Items: each group's own terms, arms, dates and stock. Whatever needs one reads it here."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from corbandit.arrays import Flags, Floats
from corbandit.errors import DataError, located, unknown
from corbandit.model.features import WEEKDAYS, check_group_count, checked_group
from corbandit.model.limits import MAX_ARMS
from corbandit.model.lines.line import storable_terms
from corbandit.model.model import Model
from corbandit.model.names import as_name
from corbandit.model.situations import Categories, Situations

_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_EPOCH = date(1970, 1, 1)


class Item(BaseModel):
    """One group's facts. What is left out is the model's own, or has no limit."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    terms: dict[str, float] = {}
    prices: Annotated[tuple[_Amount, ...], Field(max_length=MAX_ARMS)] = ()  # its own list of arms
    lowest: _Amount | None = None
    highest: _Amount | None = None
    baseline: str | None = None  # the arm used until now
    first: date | None = None
    last: date | None = None
    like: str | None = None  # the group that it starts out resembling
    pack: _Positive | None = None  # it is ordered in multiples of this
    minimum: _Amount | None = None  # on display
    uses: _Amount | None = None  # of the shared capacity, for each unit
    delivery_days: tuple[str, ...] = ()  # the weekdays on which an order can arrive
    on_hand: _Amount | None = None
    age: Annotated[int, Field(ge=1, le=10_000)] | None = None  # periods since what is on hand came
    due: tuple[_Amount, ...] = ()  # for the first planned period, the second and so on


class Items(Mapping[str, Item]):
    """Items by group. It never changes."""

    def __init__(self, by_group: Mapping[str, Item] | None = None) -> None:
        self._by_group = dict(by_group or {})
        # A backtest asks for the same column of the same names in every period.
        self._latest: dict[str, tuple[tuple[str, ...], Floats]] = {}

    @classmethod
    def checked(cls, rows: Iterable[tuple[str, object, Mapping[str, Any]]], model: Model) -> Self:
        """From each row's place, group and fields. An error names the place."""
        by_group: dict[str, Item] = {}
        places: dict[str, str] = {}
        for place, given, fields in rows:
            with located(place):
                group = checked_group(given)
                if group is None:
                    raise DataError("the group is missing; fill it in")
                if group in places:
                    raise DataError(f"{group!r} is also in {places[group]}; list each item once")
                by_group[group], places[group] = _checked_item(group, fields, model), place
                check_group_count(len(by_group))
        return cls(by_group)

    @classmethod
    def from_stored(cls, content: Mapping[str, Any]) -> Self:
        return cls({group: Item.model_validate(fields) for group, fields in content.items()})

    def stored(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {group: _storable(item) for group, item in self.items()}

    def __getitem__(self, group: str) -> Item:
        return self._by_group[group]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_group)

    def __len__(self) -> int:
        return len(self._by_group)

    @property
    def have_stock(self) -> bool:
        """Whether any has a count of what is on hand."""
        return any(item.on_hand is not None for item in self.values())

    def column(self, name: str, groups: Categories, default: float = np.nan) -> Floats:
        """Each row's term or other number, by its group. A date counts days since 1970."""
        own = self._each(name, groups, lambda items: [_number(item, name) for item in items])
        return np.where(np.isnan(own), default, own)

    def due(self, groups: Categories) -> Floats:
        """Rows x periods: what is on its way."""

        def padded(items: list[Item | None]) -> Any:
            lists = [item.due if item else () for item in items]
            width = max(map(len, lists))
            return [(*due, *[0.0] * (width - len(due))) for due in lists]

        return np.asarray(self._each("due", groups, padded))

    def delivers(self, groups: Categories) -> Flags:
        """Rows x weekdays, from Monday: whether an order can arrive."""

        def weeks(items: list[Item | None]) -> Any:
            lists = [(item and item.delivery_days) or WEEKDAYS for item in items]
            return [[day in days for day in WEEKDAYS] for days in lists]

        return np.asarray(self._each("delivery_days", groups, weeks))

    def _each(self, name: str, groups: Categories, read: Callable[[list[Item | None]], Any]) -> Any:
        names, values = self._latest.get(name, (None, np.empty(0)))
        if names is not groups.names:
            values = np.array(read([*map(self._by_group.get, groups.names), None]))
            self._latest[name] = groups.names, values
        return values[groups.codes]

    def are_listed(self, situations: Situations) -> Flags:
        """Whether each row's day is within its item's dates. An undated row is."""
        days, groups = np.floor(situations.days), situations.groups
        return ~((days < self.column("first", groups)) | (days > self.column("last", groups)))

    def strangers(self, groups: Iterable[str | None]) -> list[str]:
        """The groups that have no item although others do, and so may be misspelt."""
        named = dict.fromkeys(groups) if self else ()
        return [group for group in named if group is not None and group not in self._by_group]


NO_ITEMS = Items()


def _storable(item: Item) -> dict[str, Any]:
    fields = item.model_dump(mode="json", exclude={"terms"}, exclude_defaults=True)
    return fields | ({"terms": storable_terms(item.terms)} if item.terms else {})


def _number(item: Item | None, name: str) -> float:
    value = None if item is None else item.terms.get(name, getattr(item, name, None))
    if isinstance(value, date):
        return (value - _EPOCH).days
    return np.nan if value is None else float(value)


def _checked_item(group: str, fields: Mapping[str, Any], model: Model) -> Item:
    line, given = model.line, {name: value for name, value in fields.items() if value is not None}
    own = [name for name in Item.model_fields if name != "terms"]
    term_names = line.term_names if line else ()
    for name in given.keys() - {*own, *term_names}:
        raise DataError(unknown("column", str(name), [*term_names, *own]))
    terms = {name: given.pop(name) for name in term_names if name in given}
    if line:
        checked = line.with_terms(terms).all_terms
        terms = {name: checked[name] for name in terms}
    elif listing := given.keys() & {"prices", "lowest", "highest"}:
        raise DataError(f"{min(listing)} needs a model that a builder made; leave it out")
    if "baseline" in given:
        given["baseline"] = model.arm_name(model.arm_value(given["baseline"]))
    if "delivery_days" in given:
        given["delivery_days"] = _weekdays(given["delivery_days"])
    if "like" in given:
        given["like"] = checked_group(given["like"])
    try:
        item = Item(terms=terms, **given)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Input ").partition(", unable")[0]
        raise DataError(
            f"{fault['loc'][0]} {reason}, not {fault['input']!r:.40}; correct it for {group!r}"
        ) from None
    item = item.model_copy(update={"prices": tuple(sorted(item.prices))})
    _check_together(item, model)
    return item


def _weekdays(given: Any) -> tuple[str, ...]:
    """From a list of names, or from text such as "Mon, Thursday"."""
    names = re.findall(
        r"\w+", " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    )
    for name in names:
        if name[:3].title() not in WEEKDAYS:
            raise DataError(f"delivery_days: {unknown('weekday', name, WEEKDAYS)}")
    return tuple(day for day in WEEKDAYS if day in {name[:3].title() for name in names})


def _check_together(item: Item, model: Model) -> None:
    for price, following in pairwise(item.prices):
        if price == following:
            raise DataError(f"prices has {as_name(price)} twice; list each one once")
    if item.first and item.last and item.first > item.last:
        raise DataError(f"first ({item.first}) is after last ({item.last}); correct one of them")
    low, high = item.lowest or 0.0, np.inf if item.highest is None else item.highest
    if low > high:
        raise DataError(f"lowest ({low:g}) is above highest ({high:g}); correct one of them")
    menu = np.array(item.prices) if item.prices else model.menu
    allowed = None if menu is None else menu[(menu >= low) & (menu <= high)]
    if allowed is not None and not len(allowed):
        raise DataError("nothing on its list lies between lowest and highest; widen them")
    if item.baseline is not None:
        baseline = model.arm_value(item.baseline)
        if not (low <= baseline <= high if allowed is None else baseline in allowed):
            raise DataError(
                f"the baseline, {item.baseline}, isn't on its list or within its limits; add it to "
                "the prices, or correct it"
            )
