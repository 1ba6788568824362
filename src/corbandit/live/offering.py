"""What is on offer, to whom and on what terms. `Bandit` and `Experiment` read all input by it."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from itertools import permutations
from typing import Any

import numpy as np

from corbandit.beliefs.belief import Setup
from corbandit.errors import DataError, OptionError, listing, located, unknown
from corbandit.live.checks import check_new_terms, is_many
from corbandit.model.features import Features, check_group_count, checked_group
from corbandit.model.items import Item, Items
from corbandit.model.model import Model
from corbandit.model.names import as_name, numeric_value
from corbandit.policies.base import Policy
from corbandit.remembering import cached_property

Baseline = str | dict[str, str] | None  # an arm, or one for each group

_MOST_PARTS_REORDERED = 4
_STOCK = {"on_hand", "age", "due"}

log = logging.getLogger("corbandit")


@dataclass(frozen=True)
class Offering:
    """Arms are numbers here, as in `Pulls`: values on a line, and else positions."""

    model: Model  # under its first terms
    policy: Policy | None  # None for a user's own policy that wasn't handed to `open`
    features: Features = field(default_factory=Features)
    items: Items = field(default_factory=Items)
    terms: Mapping[str, float] = field(default_factory=dict)  # those that were set since
    retired: tuple[str, ...] = ()
    baseline: Baseline = None
    holidays: str | None = None
    half_life: float | None = None  # in days
    timezone: tzinfo | None = None

    @cached_property
    def setup(self) -> Setup:
        return Setup(self.model, self.features, self.holidays, self.half_life, self.items)

    @cached_property
    def setup_digest(self) -> str:
        """Of the setup's features and items, apart from their stock, which changes every day."""
        lasting = [
            (group, [*item.model_dump(exclude=_STOCK).values()])
            for group, item in self.items.items()
        ]
        return hashlib.sha256(repr((self.features.kinds, lasting)).encode()).hexdigest()

    @cached_property
    def current_model(self) -> Model:
        return self.model.with_terms(self.terms) if self.terms else self.model

    @cached_property
    def names(self) -> dict[float, str]:
        """Each arm that the model or an item lists."""
        line = self.model.line
        values = line.values if line else np.arange(float(len(self.model.arms)))
        names = dict(zip(values.tolist(), self.model.arms, strict=True))
        prices = {price for item in self.items.values() for price in item.prices}
        return names | {price: as_name(price) for price in sorted(prices - names.keys())}

    @cached_property
    def _values(self) -> dict[str, float]:
        return {name: arm for arm, name in self.names.items()}

    @property
    def active_arms(self) -> list[str]:
        return [name for name in self.names.values() if name not in self.retired]

    def name(self, arm: float) -> str:
        return self.names.get(arm) or as_name(arm)

    def arm(self, given: object, may_be_unlisted: bool = False) -> float:
        """An arm that isn't listed may be a typo, so it is refused unless any amount will do."""
        line = self.model.line
        if line is None:
            return float(self.model.arm_index(given))
        if type(given) is str and given in self._values:
            return self._values[given]
        value = numeric_value(as_name(given))
        if value is not None and value in self.names:
            return value
        if not line.options or (may_be_unlisted and value is not None):
            return line.checked_option(given)
        raise DataError(unknown("arm", as_name(given), self.names.values()))

    def arms(self, given: Any) -> tuple[float, ...]:
        """From one name or several."""
        with located("available"):
            arms = {self.arm(arm) for arm in (given if is_many(given) else [given])}
        if not arms:
            raise OptionError("available lists no arm; give at least one, or None for all")
        return tuple(sorted(arms))

    def group(self, given: object, is_known: Callable[[str], bool]) -> str | None:
        """A mapping's parts are put in the order that the group has had so far."""
        group = checked_group(given)
        if not isinstance(given, Mapping) or len(given) > _MOST_PARTS_REORDERED:
            return group
        orders = map(checked_group, permutations(given.values()))
        return next((of for of in orders if of and (of in self.items or is_known(of))), group)

    def baseline_of(self, group: str | None) -> str | None:
        """The one that all share is no baseline for an item whose own list lacks it."""
        item = None if group is None else self.items.get(group)
        if item and item.baseline is not None:
            return item.baseline
        if isinstance(self.baseline, dict):
            return self.baseline.get(str(group))
        if item and item.prices and self.baseline not in {*map(self.name, item.prices)}:
            return None
        return self.baseline

    def own_terms(self, given: Any) -> dict[str, float]:
        """The terms that come with one pull, checked."""
        if given is None or (isinstance(given, Mapping) and not given):
            return {}
        line = self.current_model.line_under(given)
        if line.terms != self.current_model.line_under({}).terms:
            check_new_terms(self.policy)
        return {name: line.all_terms[name] for name in given}

    def terms_for(self, group: str | None, own: Mapping[str, float]) -> dict[str, float]:
        """A pull's terms, where they may not be the model's first."""
        item = None if group is None else self.items.get(group)
        return {**self.terms, **(item.terms if item else {}), **own}

    def name_strangers(self, groups: Iterable[str | None]) -> None:
        """Warn, once for each, of groups that have no item although others do."""
        if new := [of for of in self.items.strangers(groups) if of not in self._named]:
            self._named.update(new)
            log.warning(
                "Not among the items, so the model's own terms apply: %s. If that is a slip: %s",
                listing(map(repr, new)),
                unknown("item", new[0], self.items),
            )

    @cached_property
    def latest_request(self) -> list[tuple[object, object]]:
        """A slot in which `requests_of` keeps its last question and answer."""
        return [(None, None)]

    @cached_property
    def _named(self) -> set[str]:
        return set()

    def checked_baseline(self, given: Any) -> Baseline:
        if given is None:
            return None
        with located("baseline"):
            if not hasattr(given, "items"):
                return self.name(self.arm(given))
            check_group_count(len(given))
            by_group = {checked_group(group): arm for group, arm in given.items()}
            if not by_group or None in by_group:
                raise OptionError('give an arm, or one for each group by name, such as {"rye": 24}')
            return {str(group): self.name(self.arm(arm)) for group, arm in by_group.items()}

    def without_stock(self) -> "Offering":
        bare = {
            group: Item(**item.model_dump(exclude=_STOCK)) for group, item in self.items.items()
        }
        return replace(self, items=Items(bare))

    def changed_items(
        self, source: Any, group: Any, known: Iterable[str], replace: bool, **dialect: Any
    ) -> Items:
        """The items after a table of them is laid over the stored ones, or takes their place."""
        kept, notes = Items() if replace else self.items, list[str]()
        if source is None or isinstance(source, Items):
            return Items({**kept, **(source or {})})
        from corbandit.tables.items import item_rows  # it loads pandas

        rows = [
            (place, name, _fields(kept[name]) | fields if name and name in kept else fields)
            for place, name, fields in item_rows(
                source, self.model, group, [*kept, *known], notes, **dialect
            )
        ]
        for note in notes:
            log.warning("%s%s.", note[0].upper(), note[1:])
        return Items({**kept, **Items.checked(rows, self.model)})


def _fields(item: Item) -> dict[str, Any]:
    return item.model_dump(exclude={"terms"}, exclude_defaults=True) | item.terms
