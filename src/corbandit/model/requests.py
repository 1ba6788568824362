"""All that some choices are told, as columns. A single request is a batch of one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import OptionError
from corbandit.model.items import NO_ITEMS, Item, Items
from corbandit.model.model import Model
from corbandit.model.position import Position
from corbandit.model.situations import Selection, Situations

T = TypeVar("T")


class Menu(NamedTuple):
    """The arms that a choice may take, as in `Pulls`: values on a line, and else positions."""

    listed: Floats | None  # the item's whole list, ascending; None if any amount will do
    offered: Floats | None  # those of them that are available now
    lowest: float = 0.0
    highest: float = np.inf

    def allows(self, arm: float) -> bool:
        return self.lowest <= arm <= self.highest if self.offered is None else arm in self.offered


@dataclass(frozen=True, slots=True, eq=False)
class Requests:
    situations: Situations
    terms: Mapping[str, Floats]  # every term of a line, for each row
    menus: Sequence[Menu]
    menu_of: Ints  # each row's position in `menus`
    baselines: Floats  # the arm that each row's group used until now, or NaN
    items: Items = field(default_factory=Items)
    position: Position | None = None  # as the earliest row of each row's group begins; or `items`'
    capacity: float | None = None  # what the rows of one day may use between them
    fixed: Floats | None = None  # arms that stand whatever the policy thinks, and NaN elsewhere
    stock: Floats | None = None  # rows x 2: a shelf's units left and its last day; or `items`'
    # Rows x 4: the group's latest decided price, its day, the first day in a row that it was
    # decided, and whether another was before that.
    shown: Floats | None = None
    coming: Situations | None = None  # later days whose features are known already

    @classmethod
    def of(
        cls,
        model: Model,
        situations: Situations,
        *,
        items: Items = NO_ITEMS,
        terms: Mapping[str, Floats | float] | None = None,
        available: Floats | list[tuple[float, ...] | None] | None = None,
        retired: Floats | None = None,
        baselines: Floats | float = np.nan,
    ) -> Self:
        """Resolve each row's terms and arms: its own, or else its item's, or else the model's.

        In `terms` and `baselines`, NaN is no value. An item's baseline comes before `baselines`.
        `available` is an array for all rows, or a list with each row's arms or None. Where terms
        or items are given, an offer that would lose money isn't on the menu.
        """
        rows, groups = len(situations), situations.groups
        resolved = {}
        for name, usual in model.line.all_terms.items() if model.line else ():
            resolved[name] = items.column(name, groups, usual) if items else np.full(rows, usual)
            if terms and name in terms:
                resolved[name] = np.where(np.isnan(terms[name]), resolved[name], terms[name])
        baselines = np.full(rows, baselines, dtype=np.float64)
        limits, kind_of = [_limits(None)], np.zeros(rows, np.int64)
        if items:
            codes, group_of = np.unique(groups.codes, return_inverse=True)
            own = [None if code < 0 else items.get(groups.names[code]) for code in codes.tolist()]
            limits, kind_of = _distinct(map(_limits, own))
            kind_of = kind_of[group_of]
            own_arms = [
                model.arm_value(it.baseline) if it and it.baseline else np.nan for it in own
            ]
            stored = np.array(own_arms)[group_of]
            baselines = np.where(np.isnan(stored), baselines, stored)
        if isinstance(available, list):
            pairs, kind_of = _distinct(zip(kind_of.tolist(), available, strict=True))
            menus = [_menu(model, *limits[kind], arms, retired) for kind, arms in pairs]
        else:
            menus = [_menu(model, *each, available, retired) for each in limits]
        requests = cls(situations, resolved, menus, kind_of, baselines, items)
        even = model.line.break_even(resolved) if model.line and (terms or items) else None
        return requests if even is None else requests._without_losses(*even)

    def __len__(self) -> int:
        return len(self.menu_of)

    def __getitem__(self, rows: Selection) -> Self:
        if len(self) == 1 == len(self.menu_of[rows]):  # a live decision does this several times
            return self
        return replace(
            self,
            situations=self.situations[rows],
            terms={name: column[rows] for name, column in self.terms.items()},
            menu_of=self.menu_of[rows],
            baselines=self.baselines[rows],
            position=None if self.position is None else self.position[rows],
            stock=None if self.stock is None else self.stock[rows],
            shown=None if self.shown is None else self.shown[rows],
            fixed=None if self.fixed is None else self.fixed[rows],
        )

    def by_menu(self) -> Iterator[tuple[Menu, Ints]]:
        """Each menu that is in use, and the rows that have it."""
        if len(self.menus) == 1:
            yield self.menus[0], np.arange(len(self))
            return
        order = np.argsort(self.menu_of, kind="stable")
        used, starts = np.unique(self.menu_of[order], return_index=True)
        for position, rows in zip(used.tolist(), np.split(order, starts[1:]), strict=False):
            yield self.menus[position], rows

    def allow(self, arms: Floats) -> Flags:
        """Whether each row's menu has its arm."""
        pairs = zip(self.menu_of.tolist(), arms.tolist(), strict=True)
        return np.array([self.menus[menu].allows(arm) for menu, arm in pairs], np.bool_)

    def item_column(self, name: str, default: float) -> Floats:
        """Each row's value of an item's field."""
        if not self.items:
            return np.full(len(self), default)
        return self.items.column(name, self.situations.groups, default)

    def item_name(self, row: int) -> str:
        """For a message."""
        [group] = self.situations.groups[row : row + 1].tolist()
        return "the item" if group is None else repr(group)

    def terms_of(self, row: int) -> dict[str, float]:
        return {name: float(column[row]) for name, column in self.terms.items()}

    def _without_losses(self, lowest: Floats | float, highest: Floats | float) -> Self:
        """Where every offer would lose, the one that loses least stays."""
        spans = np.zeros((len(self), 3), np.int64)
        lowest, highest = np.full(len(self), lowest), np.full(len(self), highest)
        spans[:, 0] = self.menu_of
        for menu, rows in self.by_menu():
            if (arms := menu.offered) is not None:
                spans[rows, 1] = np.minimum(arms.searchsorted(lowest[rows]), len(arms) - 1)
                spans[rows, 2] = np.maximum(arms.searchsorted(highest[rows], side="right"), 1)
        distinct, menu_of = _distinct(map(tuple, spans.tolist()))
        menus = [
            menu if menu.offered is None else menu._replace(offered=menu.offered[first:end])
            for position, first, end in distinct
            for menu in [self.menus[position]]
        ]
        return replace(self, menus=menus, menu_of=menu_of)


def _distinct(keys: Iterable[T]) -> tuple[list[T], Ints]:
    """The distinct keys, and each one's position among them."""
    known: dict[T, int] = {}
    positions = [known.setdefault(key, len(known)) for key in keys]
    return list(known), np.array(positions, dtype=np.int64)


def _limits(item: Item | None) -> tuple[tuple[float, ...], float, float]:
    if item is None:
        return (), 0.0, np.inf
    return item.prices, item.lowest or 0.0, np.inf if item.highest is None else item.highest


def _menu(
    model: Model,
    prices: tuple[float, ...],
    lowest: float,
    highest: float,
    available: Floats | tuple[float, ...] | None,
    retired: Floats | None,
) -> Menu:
    listed = np.array(prices) if prices else model.menu
    if listed is None:
        if available is None:
            return Menu(None, None, lowest, highest)
        listed = np.unique(available)
    if lowest > 0 or highest < np.inf:
        listed = listed[(listed >= lowest) & (listed <= highest)]
    if retired is not None:
        listed = listed[~np.isin(listed, retired)]
    offered = listed if available is None else listed[np.isin(listed, available)]
    if not len(offered):
        raise OptionError("no arm is both available and on the list; name at least one that is")
    return Menu(listed, offered, lowest, highest)
