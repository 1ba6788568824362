"""Ordered problems as arithmetic: the states lie on a line, and an outcome is an interval of it.

Arms keep the order given. States ascend, and each is named for the lowest value that it covers.
The options alone fix what each arm shows. The terms say what it pays, and may change.
"""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import islice
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from corbandit.arrays import Flags, Floats, Ints, frozen
from corbandit.errors import ModelError, OptionError, unknown
from corbandit.model.limits import MAX_ARMS, MAX_LEAD_TIME, MAX_REWARD, MAX_STATES, check_size
from corbandit.model.names import as_name
from corbandit.options import NonNegative, Positive, checked

_Finite = Annotated[float, Field(allow_inf_nan=False)]
_Whole = Annotated[int, Field(ge=0)]
_Wait = Annotated[int, Field(ge=0, le=MAX_LEAD_TIME)]
_Life = Annotated[int, Field(ge=1)] | Annotated[float, Field(ge=math.inf)]


class Line(ABC):
    """A pricing, bidding or stocking problem. It never changes.

    `values` are the arms' prices, bids or quantities. `thresholds` holds the lowest value of each
    state but the first, and `cuts` the state that begins at each arm's own value. A line with no
    options is open: any amount will do, and it has no table.
    """

    kind: ClassVar[str]
    option: ClassVar[str]  # what an arm is called
    listed_as: ClassVar[str]  # the builder's argument that lists the arms
    _option_type: ClassVar[Any] = NonNegative
    _term_types: ClassVar[dict[str, Any]]
    _usual_terms: ClassVar[
        dict[str, float]
    ] = {}  # left out of `terms` while they have these values
    _may_be_open: ClassVar[bool] = False

    def __init__(self, options: Iterable[Any] | None, **terms: object) -> None:
        is_open = options is None and self._may_be_open
        self.options = () if is_open else _distinct(self.option, options, self._option_type)
        self.values: Floats = frozen(np.array(self.options, dtype=np.float64))
        self.terms = self._unusual(self._checked_terms(terms))
        self.thresholds: Floats = frozen(self._thresholds())
        self.cuts: Ints = frozen(np.searchsorted(self.thresholds, self.values, side="right"))

    @property
    def problem(self) -> dict[str, Any]:
        """The kind and the builder's arguments, as a model file holds them."""
        listed = list(self.options) or None
        return {"kind": self.kind, self.listed_as: listed, **storable_terms(self.terms)}

    @property
    def term_names(self) -> tuple[str, ...]:
        return tuple(self._term_types)

    @property
    def all_terms(self) -> dict[str, float]:
        return self.terms | {n: v for n, v in self._usual_terms.items() if n not in self.terms}

    @property
    def has_table(self) -> bool:
        """Whether arms by states can be spelt out, as every policy but `auto` needs."""
        return bool(self.options)

    def checked_option(self, value: object) -> float:
        """A price, bid or quantity that could be an arm, listed or not."""
        [option] = _distinct(self.option, [value], self._option_type)
        return float(option)

    @abstractmethod
    def paid(self, arms: Floats, outcomes: Floats, terms: Mapping[str, Any]) -> Floats:
        """What each pull earned. The arguments are columns, as in `Pulls` and `Requests`."""

    def with_terms(self, terms: Mapping[str, object]) -> Self:
        """The same arms and outcomes, with some of the terms replaced."""
        changed = copy.copy(self)
        changed.terms = self._unusual(self.terms | self._checked_terms(terms))
        return changed

    def with_options(self, more: Iterable[Any]) -> Self:
        return type(self)([*self.options, *_listed("new arm", more)], **self.terms)

    def break_even(self, terms: Mapping[str, Any]) -> tuple[Any, Any] | None:
        """The lowest and the highest arm that can't lose money, if the terms set such limits."""
        return None

    def worth_offering(self, available: Flags) -> Flags:
        """The available arms, without those that these terms make pointless."""
        return available

    @property
    def states(self) -> Sequence[object]:
        """The states' names. This and what follows are for lines that can have a table."""
        return ()

    @property
    def outcome_counts(self) -> Ints:
        """How many outcomes each arm has."""
        raise NotImplementedError

    def labels(self, arm: int) -> Sequence[object]:
        """The arm's outcomes, from the one that the lowest states give."""
        raise NotImplementedError

    def rewards(self, arm: int) -> Floats:
        """What each of the arm's outcomes pays."""
        raise NotImplementedError

    def outcome_of(self, arm: Any, state: Any) -> Any:
        """The outcome that an arm gives in a state. Each may be an index or an array of them."""
        raise NotImplementedError

    def interval(self, arm: int, outcome: int) -> tuple[int, int]:
        """The first and the last of the states that give an outcome."""
        raise NotImplementedError

    def expected_above(self, survival: Floats) -> Floats:
        """Each arm's mean reward, from each state's chance of being reached (the last axis)."""
        raise NotImplementedError

    def expected(self, mixes: Floats) -> Floats:
        """Each arm's mean reward under each mix (the last axis)."""
        return self.expected_above(np.cumsum(mixes[..., ::-1], axis=-1)[..., ::-1])

    def _thresholds(self) -> Floats:
        return np.zeros(0)

    def _checked_terms(self, terms: Mapping[str, object]) -> dict[str, float]:
        values = {}
        for name, value in terms.items():
            if name not in self._term_types:
                raise OptionError(unknown("term", str(name), self._term_types))
            values[name] = checked(name, value, self._term_types[name])
            if isinstance(value, bool) or MAX_REWARD < abs(values[name]) < math.inf:
                raise OptionError(f"{name} should be a number within ±{MAX_REWARD:g}, not {value}")
        return values

    def _unusual(self, terms: Mapping[str, float]) -> dict[str, float]:
        return {n: value for n, value in terms.items() if self._usual_terms.get(n) != value}


class OfferLine(Line):
    """An offer has two outcomes: the hidden value falls short of it, or reaches it."""

    _labels: ClassVar[tuple[str, str]]
    success: ClassVar[int]  # the outcome that pays the margin

    @abstractmethod
    def margins_at(self, offers: Floats, terms: Mapping[str, Any]) -> Floats:
        """What each offer pays when it succeeds."""

    @property
    def margins(self) -> Floats:
        return self.margins_at(self.values, self.terms)

    def paid(self, arms: Floats, outcomes: Floats, terms: Mapping[str, Any]) -> Floats:
        return np.asarray(self.margins_at(arms, terms) * (outcomes == self.success))

    @property
    def states(self) -> Sequence[object]:
        return [0 if self.thresholds[0] > 0 else "none", *self.thresholds.tolist()]

    @property
    def outcome_counts(self) -> Ints:
        return np.full(len(self.options), 2)

    def worth_offering(self, available: Flags) -> Flags:
        """An offer that loses when it succeeds loses more, and more often, than a safer one."""
        margins = self.margins
        return np.asarray(available & (margins >= min(margins[available].max(), 0)))

    def labels(self, arm: int) -> Sequence[object]:
        return self._labels

    def rewards(self, arm: int) -> Floats:
        rewards = np.zeros(2)
        rewards[self.success] = self.margins[arm]
        return _without_noise(rewards, self.options[arm])

    def outcome_of(self, arm: Any, state: Any) -> Any:
        return (state >= self.cuts[arm]).astype(np.int64)

    def interval(self, arm: int, outcome: int) -> tuple[int, int]:
        cut = int(self.cuts[arm])
        return (cut, len(self.thresholds)) if outcome else (0, cut - 1)

    def expected_above(self, survival: Floats) -> Floats:
        reached = survival.take(self.cuts, axis=-1)
        return self.margins * (reached if self.success else 1 - reached)

    def _thresholds(self) -> Floats:
        return np.sort(self.values)


class PriceLine(OfferLine):
    kind, option, listed_as = "pricing", "price", "prices"
    _term_types: ClassVar = {"cost": NonNegative}
    _labels, success = ("not sold", "sold"), 1

    def __init__(self, prices: Iterable[float], cost: object = 0) -> None:
        super().__init__(prices, cost=cost)

    def margins_at(self, offers: Floats, terms: Mapping[str, Any]) -> Floats:
        return np.asarray(offers - terms["cost"])

    def break_even(self, terms: Mapping[str, Any]) -> tuple[Any, Any]:
        return terms["cost"], math.inf


class BidLine(OfferLine):
    kind, option, listed_as = "bidding", "bid", "bids"
    _term_types: ClassVar = {"value": NonNegative}
    _labels, success = ("won", "lost"), 0

    def __init__(self, bids: Iterable[float], value: object) -> None:
        super().__init__(bids, value=value)

    def margins_at(self, offers: Floats, terms: Mapping[str, Any]) -> Floats:
        return np.asarray(terms["value"] - offers)

    def break_even(self, terms: Mapping[str, Any]) -> tuple[Any, Any]:
        return 0.0, terms["value"]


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
        [option] = _distinct(self.option, [value], _Whole if self.options else NonNegative)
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
        return _without_noise(profits, max(price, cost))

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


def storable_terms(terms: Mapping[str, float]) -> dict[str, float | str]:
    """JSON has no infinity, so an endless shelf life is the text "inf", which reads back as one."""
    return {name: "inf" if value == math.inf else value for name, value in terms.items()}


def _listed(what: str, values: Iterable[Any] | None) -> list[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise OptionError(f"give a list with a number for each {what}, not {values!r}")
    check_size(len(values) if isinstance(values, Sized) else 0, 0)
    # A series would widen its float32s as it yields them, and make 4.99 into 4.98999977.
    given = islice(np.asarray(values) if hasattr(values, "dtype") else values, MAX_ARMS + 1)
    plain = (float(str(value)) if isinstance(value, np.floating) else value for value in given)
    return [value.item() if isinstance(value, np.generic) else value for value in plain]


def _distinct(what: str, values: Iterable[Any] | None, kind: Any) -> tuple[Any, ...]:
    """Distinct numbers, each equal to what its name spells."""
    given = _listed(what, values)
    if not given:
        raise OptionError(f"give at least one {what}")
    check_size(len(given), 0)
    options: dict[str, Any] = {}
    for value in given:
        number = checked(f"a {what}", value, kind)
        name = as_name(number)
        if name in options:
            raise OptionError(f"duplicate {what} {name}; list each one once")
        if number > MAX_REWARD:
            raise OptionError(f"{what} {name} is past the limit of {MAX_REWARD:g}")
        options[name] = type(number)(name)
    return tuple(options.values())


def _without_noise(amounts: Floats, unit: float) -> Floats:
    """Round at the twelfth digit of `unit`, so that 9.99 - 4 is stored as 5.99."""
    if not 1e-10 < unit < 1e12:
        return amounts
    return np.round(amounts, 11 - int(np.floor(np.log10(unit)))) + 0.0
