"""Shelf prices, where nobody counts the customers who didn't buy."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from corbandit.arrays import Floats
from corbandit.errors import OptionError
from corbandit.model.lines.line import Line
from corbandit.options import NonNegative, Positive


class ShelfLine(Line):
    """One price for a whole period, which shows the units sold. It has no table."""

    kind, option, listed_as = "shelf_pricing", "price", "prices"
    _option_type = Positive
    _term_types: ClassVar = {
        "cost": NonNegative,
        "ending": NonNegative,
        "max_change": NonNegative,
        "min_days": NonNegative,
        "clearance": Annotated[int, Field(ge=0, le=1)],
    }
    _usual_terms: ClassVar = {"ending": 0.0, "max_change": 0, "min_days": 0.0, "clearance": 0}
    _may_be_open = True

    def __init__(
        self, prices: Iterable[float] | None, cost: object = None, **rules: object
    ) -> None:
        super().__init__(prices, **({} if cost is None else {"cost": cost}), **rules)

    @property
    def all_terms(self) -> dict[str, float]:
        """A cost that was left to the items isn't among `terms`."""
        return {"cost": 0.0} | super().all_terms

    @property
    def has_table(self) -> bool:
        return False

    def paid(self, arms: Floats, outcomes: Floats, terms: Mapping[str, Any]) -> Floats:
        return np.asarray((arms - terms["cost"]) * outcomes)

    def _checked_terms(self, terms: Mapping[str, object]) -> dict[str, float]:
        values = super()._checked_terms(terms)
        if 0 < (change := values.get("max_change", 0)) < 1:
            raise OptionError(
                f"max_change is in per cent, so write {100 * change:g}, not {change:g}"
            )
        return values
