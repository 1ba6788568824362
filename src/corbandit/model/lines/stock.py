"""Quantities to stock, where the sales show the demand up to the stock."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from corbandit.arrays import Floats, Ints
from corbandit.errors import OptionError
from corbandit.model.limits import MAX_LEAD_TIME, MAX_STATES
from corbandit.model.lines.line import Line, distinct_options, without_noise
from corbandit.options import NonNegative

_Finite = Annotated[float, Field(allow_inf_nan=False)]
_Whole = Annotated[int, Field(ge=0)]
_Wait = Annotated[int, Field(ge=0, le=MAX_LEAD_TIME)]
_Life = Annotated[int, Field(ge=1)] | Annotated[float, Field(ge=math.inf)]


class StockLine(Line):
    kind, option, listed_as = "stocking", "quantity", "quantities"
    _option_type = _Whole
    _term_types: ClassVar = {
        "price": NonNegative,
        "cost": NonNegative,
        "salvage": _Finite,
        "holding": NonNegative,
        "lead_time": _Wait,
        "shelf_life": _Life,
        "service_level": Annotated[float, Field(ge=0, lt=1)],
    }
    _usual_terms: ClassVar = {"holding": 0.0, "lead_time": 0, "shelf_life": 1, "service_level": 0.0}
    _may_be_open = True

    def __init__(
        self,
        quantities: Iterable[int] | None,
        price: object,
        cost: object,
        salvage: object = 0,
        **keeping: object,
    ) -> None:
        super().__init__(quantities, price=price, cost=cost, salvage=salvage, **keeping)

    def checked_option(self, value: object) -> float:
        """With no list of quantities, goods may be sold by weight."""
        [option] = distinct_options(self.option, [value], _Whole if self.options else NonNegative)
        return float(option)

    @property
    def keeps(self) -> bool:
        """Whether stock outlasts its period or takes time to come, so that days aren't separate."""
        return "lead_time" in self.terms or "shelf_life" in self.terms

    @property
    def has_table(self) -> bool:
        return bool(self.options) and not self.keeps

    def paid(self, arms: Floats, outcomes: Floats, terms: Mapping[str, Any]) -> Floats:
        """As if what is left were sold off that night."""
        sold = np.minimum(arms, outcomes)
        takings = terms["price"] * sold + terms["salvage"] * (arms - sold)
        return np.asarray(takings - terms["cost"] * arms)

    @property
    def states(self) -> Sequence[object]:
        return range(len(self.thresholds) + 1)

    @property
    def outcome_counts(self) -> Ints:
        return self.cuts + 1

    def labels(self, arm: int) -> Sequence[object]:
        return range(self.options[arm] + 1)

    def rewards(self, arm: int) -> Floats:
        price, cost, salvage, *_ = self.terms.values()
        quantity = self.options[arm]
        sold = np.arange(quantity + 1)
        profits = price * sold + salvage * (quantity - sold) - cost * quantity
        return without_noise(profits, max(price, cost))

    def outcome_of(self, arm: Any, state: Any) -> Any:
        return np.minimum(state, self.cuts[arm])

    def interval(self, arm: int, outcome: int) -> tuple[int, int]:
        return outcome, len(self.thresholds) if outcome == self.options[arm] else outcome

    def expected_above(self, survival: Floats) -> Floats:
        price, cost, salvage, *_ = self.terms.values()
        sold = (np.cumsum(survival, axis=-1) - survival[..., :1])[..., self.cuts]
        return np.asarray((price - salvage) * sold - (cost - salvage) * self.values)

    def _thresholds(self) -> Floats:
        if max(self.options, default=0) >= MAX_STATES:
            raise OptionError(
                f"quantity {max(self.options):,} is past the limit of {MAX_STATES - 1:,}; "
                "leave the quantities out, and any whole number may be stocked"
            )
        return np.arange(1.0, max(self.options, default=0) + 1)
