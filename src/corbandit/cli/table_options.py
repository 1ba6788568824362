"""The options of every command that reads a table. Each means the same wherever it appears."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from corbandit.cli.arguments import parse_pairs
from corbandit.errors import OptionError, located

Features = Annotated[
    list[str] | None,
    Option(
        "--feature",
        metavar="NAME=KIND",
        help="A column that results depend on, as a category or a number; repeatable.",
    ),
]
Group = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="The column of products, shops or regions; repeatable."),
]
Time = Annotated[
    str | None,
    Option(metavar="COLUMN", help="The column of dates. A till's lines are summed by day."),
]
Absent = Annotated[
    str | None,
    Option(
        metavar="zero|closed|mixed",
        help="What a day with no lines means; mixed is zero only if another group has lines.",
    ),
]
Void = Annotated[
    str | None,
    Option(
        metavar="COLUMN[=A,B]",
        help="The column that marks voided lines, and its marks; '' for none.  [default: detected]",
    ),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=COLUMN", help="The file's own name for a field; repeatable."),
]
DateFormat = Annotated[
    str | None, Option(help="The file's dates, as %d/%m/%Y.  [default: detected]")
]
Timezone = Annotated[
    str | None, Option(help="The shop's zone, as Europe/Paris, for a file whose times are in UTC.")
]
Decimal = Annotated[str | None, Option(help="The decimal mark: . or ,  [default: detected]")]
Delimiter = Annotated[str | None, Option(help="What separates cells.  [default: detected]")]
Encoding = Annotated[
    str | None, Option(help="As cp1250 or mac_roman.  [default: Unicode, or else Windows-1252]")
]
Sheet = Annotated[str | None, Option(help="A workbook's sheet.  [default: detected]")]


DIALECT = {"decimal": Decimal, "delimiter": Delimiter, "encoding": Encoding, "sheet": Sheet}
_READING = {"column": Columns, "absent": Absent, "void": Void, "date_format": DateFormat}
_READING |= {"timezone": Timezone, **DIALECT}


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading a table, which it gets as the dict `reading`.

    One that takes `dialect` instead gets only those that say how a file is written.
    """
    own = inspect.signature(command)
    name, options = ("dialect", DIALECT) if "dialect" in own.parameters else ("reading", _READING)

    @wraps(command)
    def gathering(**given: Any) -> None:
        flags = {option: given.pop(option) for option in options}
        command(**given, **{name: reading(**flags)})

    parameters = [parameter for parameter in own.parameters.values() if parameter.name != name] + [
        inspect.Parameter(option, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for option, kind in options.items()
    ]
    vars(gathering)["__signature__"] = own.replace(parameters=parameters)
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathering


def reading(column: list[str] | None = None, **flags: Any) -> dict[str, Any]:
    """A reader's keywords, from --column and other flags."""
    renamed = parse_pairs("--column", column, "FIELD=COLUMN, such as outcome=Sales")
    if renamed:
        from corbandit.tables.field_names import check_fields

        with located("--column"):
            check_fields(renamed)
    return named(renamed, **flags)


def named(keywords: dict[str, Any], **flags: Any) -> dict[str, Any]:
    """A reader's keywords, with a command's own flags for columns added.

    A flag that wasn't given stays in as None, which tells the reader that it can advise it.
    """
    for field, header in flags.items():
        if header is not None and keywords.get(field) is not None:
            raise OptionError(f"give --{field} or --column {field}=, not both")
    return keywords | {of: x for of, x in flags.items() if x is not None or of not in keywords}
