"""Many pulls in one call: as rows, or as columns that are lined up into rows."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any, TypeVar

from corbandit.errors import DataError, located, unknown
from corbandit.live.checks import is_many
from corbandit.model.features import Features

T = TypeVar("T")

MAX_BATCH = 100_000


def listed_rows(rows: Any) -> list[Any]:
    """Dictionaries, from a list of them or from a pandas or Polars frame."""
    if hasattr(rows, "iter_rows"):
        rows = rows.iter_rows(named=True)
    elif hasattr(rows, "itertuples"):
        rows = rows.astype(object).where(rows.notna(), None).to_dict("records")
    return listed("rows", rows)


def checked_row(row: object, fields: Sequence[str], features: Features) -> dict[str, Any]:
    """A row's fields that aren't empty. A feature may have a column of its own, as in a frame."""
    if not isinstance(row, Mapping):
        raise DataError(f'expected a mapping, such as {{"{fields[0]}": ..., "{fields[1]}": ...}}')
    given = {name: value for name, value in row.items() if value is not None and name in fields}
    if columns := {name: row[name] for name in row if name not in fields}:
        for name in columns.keys() - features.kinds.keys():
            raise DataError(unknown("field", str(name), fields))
        context: Any = given.get("context")
        given["context"] = {**context, **columns} if hasattr(context, "keys") else columns
    return given


def at_row(places: Sequence[str] | None, index: int) -> AbstractContextManager[None]:
    """Name the row in any error, unless it is the only one and has no name."""
    return nullcontext() if places is None else located(places[index])


def places_of(given: Sequence[str] | None, rows: int) -> Sequence[str]:
    if given and len(given) < rows:
        raise DataError(f"{len(given):,} places for {rows:,} rows; give one for each")
    return given[:rows] if given else [f"row {index + 1}" for index in range(rows)]


def listed(what: str, items: Iterable[T]) -> list[T]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise DataError(f"{what} should be a list, not {type(items).__name__}")
    found = list(islice(items, MAX_BATCH + 1))
    if len(found) > MAX_BATCH:
        raise DataError(f"a batch holds at most {MAX_BATCH:,} {what}; split it")
    return found


def column(what: str, values: Any, arms: Any, size: int) -> list[Any]:
    """A value for each of the `size` arms. Two pandas Series are paired by their labels."""
    if values is None:
        return [None] * size
    if not is_many(values) or isinstance(values, Mapping | set | frozenset):
        raise DataError(f"with a list of arms, give a list with one {what} for each")
    listed = list(_by_label(what, values, arms))
    if len(listed) != size:
        raise DataError(f"{len(listed):,} {what}s for {size:,} arms; give one for each")
    return listed


def shared_or_column(what: str, values: Any, arms: Any, size: int) -> list[Any]:
    """Like `column`, but one value may stand for every row."""
    return column(what, values, arms, size) if is_many(values) else [values] * size


def by_name(what: str, values: Any, arms: Any, size: int) -> list[Any]:
    """A dictionary for each row: from a list of them, a frame, or one whose values may be lists."""
    if hasattr(values, "get_columns"):
        values = {series.name: series for series in values.get_columns()}
    if not hasattr(values, "keys") or not len(values.keys()):
        return column(what, None if hasattr(values, "keys") else values, arms, size)
    columns = {name: shared_or_column(what, each, arms, size) for name, each in values.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _by_label(what: str, values: Any, arms: Any) -> Any:
    if not (hasattr(values, "iloc") and hasattr(arms, "iloc")):
        return values
    if values.index.equals(arms.index):
        return values
    is_unique = values.index.is_unique and arms.index.is_unique
    if not is_unique or len(values) != len(arms) or not arms.index.isin(values.index).all():
        raise DataError(
            f"the arms and the {what}s are Series with different labels, so they can't be paired; "
            "give them the same index, or pass .to_numpy() to pair them by position"
        )
    return values.reindex(arms.index)
