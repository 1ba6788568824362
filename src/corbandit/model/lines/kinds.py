"""The kinds of line, by the names that a model file gives them."""

from collections.abc import Mapping
from typing import Any

from corbandit.errors import ModelError, unknown
from corbandit.model.lines.line import Line
from corbandit.model.lines.offers import BidLine, PriceLine
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.lines.stock import StockLine

_KINDS: dict[str, Any] = {line.kind: line for line in (PriceLine, BidLine, StockLine, ShelfLine)}


def line_of(problem: Mapping[str, Any]) -> Line:
    """The line that a model file's "problem" describes."""
    kind = str(problem.get("kind"))
    if kind not in _KINDS:
        raise ModelError(unknown("kind", kind, _KINDS))
    try:
        line: Line = _KINDS[kind](**{key: problem[key] for key in problem if key != "kind"})
    except TypeError as error:
        raise ModelError(f"{str(error).partition('() ')[2]}; build the model again") from None
    return line
