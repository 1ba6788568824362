"""All that some choices are told, as columns. A single request is a batch of one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.errors import OptionError
from corbandit.model.items import NO_ITEMS, Items
from corbandit.model.model import Model
from corbandit.model.position import Position
from corbandit.model.situations import Selection, Situations


class Menu(NamedTuple):
    """The arms that a choice may take, as in `Pulls`: values on a line, and else positions."""

    listed: Floats | None  # the item's whole list, ascending; None if any amount will do
    offered: Floats | None  # those of them that are available now
    lowest: float = 0.0
    highest: float = np.inf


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
    coming: Situations | None = None  # later days whose features are known already

    @classmethod
    def of(
        cls,
        model: Model,
        situations: Situations,
        *,
        items: Items = NO_ITEMS,
        terms: Mapping[str, Floats | float] | None = None,
        available: Floats | None = None,
        retired: Floats | None = None,
        baselines: Floats | float = np.nan,
    ) -> Self:
        """Resolve each row's terms and arms: its own, or else its item's, or else the model's.

        In `terms` and `baselines`, NaN is no value. An item's baseline comes before `baselines`.
        """
        rows, groups = len(situations), situations.groups
        resolved = {}
        for name, usual in model.line.all_terms.items() if model.line else ():
            resolved[name] = items.column(name, groups, usual) if items else np.full(rows, usual)
            if terms and name in terms:
                resolved[name] = np.where(np.isnan(terms[name]), resolved[name], terms[name])
        baselines = np.full(rows, baselines, dtype=np.float64)
        if not items:
            menu = _menu(model.menu, 0.0, np.inf, available, retired)
            return cls(situations, resolved, [menu], np.zeros(rows, np.int64), baselines)

        codes, group_of = np.unique(groups.codes, return_inverse=True)
        own = [None if code < 0 else items.get(groups.names[code]) for code in codes.tolist()]
        kinds: dict[tuple[tuple[float, ...], float | None, float | None], int] = {}
        keys = [(it.prices, it.lowest, it.highest) if it else ((), None, None) for it in own]
        kind_of = np.array([kinds.setdefault(key, len(kinds)) for key in keys], dtype=np.int64)
        menus = [
            _menu(
                np.array(prices) if prices else model.menu,
                lowest or 0.0,
                np.inf if highest is None else highest,
                available,
                retired,
            )
            for prices, lowest, highest in kinds
        ]
        usual_arms = [model.arm_value(it.baseline) if it and it.baseline else np.nan for it in own]
        stored = np.array(usual_arms)[group_of]
        baselines = np.where(np.isnan(stored), baselines, stored)
        return cls(situations, resolved, menus, kind_of[group_of], baselines, items)

    def __len__(self) -> int:
        return len(self.menu_of)

    def __getitem__(self, rows: Selection) -> Self:
        return replace(
            self,
            situations=self.situations[rows],
            terms={name: column[rows] for name, column in self.terms.items()},
            menu_of=self.menu_of[rows],
            baselines=self.baselines[rows],
            position=None if self.position is None else self.position[rows],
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


def _menu(
    listed: Floats | None,
    lowest: float,
    highest: float,
    available: Floats | None,
    retired: Floats | None,
) -> Menu:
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
