"""Ordered problems as arithmetic: the states lie on a line, and an outcome is an interval of it.

Arms keep the order given. States ascend, and each is named for the lowest value that it covers.
The options alone fix what each arm shows. The terms say what it pays, and may change.
"""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import islice
from typing import Any, ClassVar, Self

import numpy as np

from corbandit.arrays import Flags, Floats, Ints, frozen
from corbandit.errors import OptionError, unknown
from corbandit.model.limits import MAX_ARMS, MAX_REWARD, check_size
from corbandit.model.names import as_name
from corbandit.options import NonNegative, checked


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
        self.options = () if is_open else distinct_options(self.option, options, self._option_type)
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
        [option] = distinct_options(self.option, [value], self._option_type)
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


def distinct_options(what: str, values: Iterable[Any] | None, kind: Any) -> tuple[Any, ...]:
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


def without_noise(amounts: Floats, unit: float) -> Floats:
    """Round at the twelfth digit of `unit`, so that 9.99 - 4 is stored as 5.99."""
    if not 1e-10 < unit < 1e12:
        return amounts
    return np.round(amounts, 11 - int(np.floor(np.log10(unit)))) + 0.0
