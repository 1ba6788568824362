"""Which column holds what. A field has the same name in every command and in Python."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from corbandit.errors import DataError, OptionError, unknown
from corbandit.model.features import Features
from corbandit.model.model import Model
from corbandit.model.times import checked_timezone
from corbandit.phrasing import argument, either
from corbandit.tables.columns import Column
from corbandit.tables.grids import Dialect
from corbandit.tables.headers import loose
from corbandit.tables.table import Table

# The headers that give a field without being named. Beside a date, a time is only the hour.
_HEADERS = {
    "arm": ("arm",),
    "outcome": ("outcome",),
    "reward": ("reward",),
    "count": ("count",),
    "visitors": ("visitors",),
    "state": ("state",),
    "id": ("id", "decision id", "decision"),
    "sold_out": ("sold out", "soldout"),
    "in_stock": (),
    "key": ("key",),
    "customer": ("customer",),
    "split": (),
    "group": ("group",),
    "time": ("date", "time"),
}
# What each problem calls three of the fields.
WORDS = {
    "pricing": {"state": "willingness", "arm": "offered", "outcome": "sold"},
    "bidding": {"state": "rival", "arm": "offered", "outcome": "won"},
    "stocking": {"state": "demand", "arm": "stocked", "outcome": "sales"},
    "shelf_pricing": {"state": "demand", "arm": "price", "outcome": "units"},
}
NO_AND_YES = {"pricing": ("not sold", "sold"), "bidding": ("lost", "won")}
ABSENCES = ("zero", "closed", "mixed")  # what a day with no lines may mean
SETTINGS = ("absent", "void", "date_format", "timezone", "values", *Dialect._fields)
TERMS = ("cost", "value", "price", "salvage", "holding", "lead_time", "shelf_life", "service_level")

_NAMED_BY = r"( ?(name|id|no|nbr|number|code))?"
SHOP = re.compile(rf"(shop|store|branch|outlet|location|site|filiale|magasin|tienda){_NAMED_BY}")
PRODUCT = re.compile(rf"(item|product|sku|article|artikel|produit|producto){_NAMED_BY}")
_QUANTITIES = ("quantity", "qty", "units", "quantity sold", "qty sold", "units sold", "sold")
_CALLERS_OPTIONS = ("method", "seed", "draws", "doubt", "features", "policies", "items")


def headers_of(option: str, given: Any) -> tuple[str, ...]:
    """The columns' names in an option that takes one or several."""
    headers = () if given is None else given if isinstance(given, list | tuple) else (given,)
    if not all(isinstance(header, str) for header in headers):
        raise OptionError(f"{argument(option)} takes a column's name, not {given!r:.60}")
    if len(set(headers)) < len(headers):
        raise OptionError(f"{argument(option)} names a column twice; give each one once")
    return tuple(filter(None, headers))


def check_fields(names: Iterable[str]) -> None:
    """Refuse a name that is no model's field."""
    words = (word for problem in WORDS.values() for word in problem.values())
    known = dict.fromkeys([*_HEADERS, *words, *TERMS])
    for name in names:
        if name not in known:
            raise OptionError(unknown("field", name, known))


def feature_header(table: Table, name: str) -> str:
    """An export of pulls marks a feature that is called like one of its own columns."""
    return f"context.{name}" if f"context.{name}" in table.columns else name


class Fields:
    """What a user said about a table of pulls: its columns' names, and how it is written.

    `options` are their keywords. A field that is named as "" is left unread. `others` are the
    caller's own keywords, to suggest after a slip. A history that has a field under both its
    names is read by the problem's own word.
    """

    def __init__(
        self,
        model: Model,
        features: Features | Mapping[str, str] | None,
        options: Mapping[str, Any],
        others: Collection[str] = _CALLERS_OPTIONS,
        is_history: bool = False,
    ) -> None:
        self.model, self.line = model, model.line
        self.features = features if isinstance(features, Features) else Features(features)
        self.words = WORDS[self.line.kind] if self.line else {}
        self.terms = self.line.term_names if self.line else ()
        self.is_stock = self.line is not None and self.line.kind == "stocking"
        self.is_offer = self.line is not None and self.line.kind in NO_AND_YES
        self.counts_units = self.line is not None and not self.is_offer
        self.needs_whole_units = self.is_stock and model.menu is not None
        self.absent, self.date_format = options.get("absent"), options.get("date_format")
        self.values, self.void = options.get("values"), options.get("void")
        self.zone = checked_timezone(options["timezone"]) if options.get("timezone") else None
        self.groups = headers_of("group", options.get("group"))
        if self.absent is not None and self.absent not in ABSENCES:
            raise OptionError(f"{argument('absent')}: {unknown('meaning', self.absent, ABSENCES)}")
        self.dialect = Dialect(*map(options.get, Dialect._fields))
        self._offered, self._is_history = set(options), is_history
        self.named: dict[str, str] = {}
        meanings = {word: field for field, word in self.words.items()}
        meanings |= {field: field for field in (*_HEADERS, *self.terms)}
        for option, header in options.items():
            if header is None or option in SETTINGS:
                continue
            if option not in meanings:
                raise OptionError(unknown("option", option, [*others, *meanings, *SETTINGS]))
            if option == "group":
                header = self.groups[0] if self.groups else ""
            if not isinstance(header, str):
                raise OptionError(f"{argument(option)} takes a column's name, not {header!r:.60}")
            if self.named.setdefault(meanings[option], header) != header:
                raise OptionError(f"{option} and {self.word(option)} are one field; give only one")

    @property
    def expected(self) -> list[str]:
        """Names that the header may have."""
        usual = (header for field in _HEADERS for header in self._headers(field))
        return [*filter(None, self.named.values()), *self.groups, *self.features.kinds, *usual]

    def word(self, field: str) -> str:
        """The problem's own word for a field."""
        return self.words.get(field, field)

    def column(self, table: Table, field: str, unasked: bool = True) -> Column | None:
        """The column that was named for a field or, if `unasked`, the one with its usual header."""
        if field in self.named:
            return table.column(self.named[field]) if self.named[field] else None
        found = table.find(*self._headers(field)) if unasked else None
        return None if found is None or self._is_taken(table, found, field) else found

    def group_columns(self, table: Table, find: Collection[str]) -> list[Column]:
        """Those that were named, or else what `find` allows: "group", or a shop and a "product"."""
        if "group" in self.named:
            return [table.column(header) for header in self.groups]
        if column := self.column(table, "group", "group" in find or "product" in find):
            return [column]
        columns = self.product_columns(table, find)
        for column in columns:
            column.note(f"tells the groups apart; {self.naming('group')} picks others")
        return columns

    def product_columns(self, table: Table, find: Collection[str]) -> list[Column]:
        """Those called like a shop or a product, where no group is given, as in a till's export.

        With "products" in place of "product", they count only if they tell some rows apart.
        """
        is_wanted = "product" in find or "products" in find
        if not is_wanted or "group" in self.named or self.column(table, "group"):
            return []
        columns = []
        for kind in (SHOP, PRODUCT):
            fitting = [of for of in self.other_columns(table) if kind.fullmatch(loose(of.name))]
            columns += fitting[:1]
        varies = "product" in find or any(len(of.verbatim().categories) > 1 for of in columns)
        return columns if varies else []

    def quantity_column(self, table: Table, sales: Column | None) -> Column | None:
        """The units sold. Beside a column of quantities, one called "sales" holds the takings."""
        column = None if "outcome" in self.named else table.find(*_QUANTITIES)
        if column is None or self._is_taken(table, column, "outcome"):
            return sales
        if sales and (self.column(table, "arm") or loose(sales.name) != "sales"):
            return sales
        if sales:
            raise DataError(
                f"{table.source}: either {sales.name!r} or {column.name!r} could hold the units "
                f"sold; say which with {self.naming('outcome')}"
            )
        if table.find("forecast") and table.find("risk"):
            raise DataError(
                f"{table.source}: this is a plan, and no history of sales; give each earlier plan "
                f"with its own {argument('plans')}, or give their folder"
            )
        column.note(f"was taken as the units sold; {self.naming('outcome')} picks another")
        return column

    def other_columns(self, table: Table) -> list[Column]:
        """Those that weren't named for any purpose."""
        taken = self._taken(table, "")
        return [table.column_at(at) for at, name in enumerate(table.columns) if name not in taken]

    def required(self, table: Table, field: str) -> Column:
        if (found := self.column(table, field)) is None:
            raise self.missing(table, field)
        return found

    def missing(self, table: Table, *fields: str) -> DataError:
        headers = map(self.word, fields) if self.is_stock else fields
        return DataError(
            f"{table.source}: no column {' or '.join(map(repr, headers))}; {table.contents}; "
            f"name one with {' or '.join(map(self.naming, fields))}"
        )

    def naming(self, field: str, header: str = "COLUMN") -> str:
        """How the user would name a field's column."""
        for option in (self.word(field), field):
            if option in self._offered and header:
                return argument(option, header)
        word = self.word(field) if field == "state" else field
        header = header.replace("COLUMN", "NAME")
        return either(command=f"--column {word}={header}", python=f"{word}={header!r}")

    def _headers(self, field: str) -> tuple[str, ...]:
        if field == "state" and self.words:  # beside a price, a state is more likely Texas
            return (self.words[field],)
        usual, own = _HEADERS.get(field, ()), self.word(field)
        if field == "time" and self.counts_units and not self.is_stock:
            usual += ("week", "month")
        return (own, *usual) if self._is_history and field in self.words else (*usual, own)

    def _is_taken(self, table: Table, column: Column, field: str) -> bool:
        return column.name in self._taken(table, field)

    def _taken(self, table: Table, field: str) -> set[str]:
        """The columns that were named for another purpose. A key may well be the date."""
        named = (header for other, header in self.named.items() if header and other != "key")
        features = () if field in ("time", *self.terms) else self.features.kinds
        headers = (feature_header(table, name) for name in features)
        found = (*map(table.column, (*named, *self.groups)), *map(table.find, headers))
        return {column.name for column in found if column}
