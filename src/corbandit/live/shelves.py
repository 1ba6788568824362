"""Shelf prices, live. A shop's rules bind the price last shown, whose sales may not be in yet."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from corbandit.errors import OptionError
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.model import Model
from corbandit.model.requests import Requests
from corbandit.policies.deciding import Rules

RECENT = 40  # of a group's decisions, among which its latest change is looked for

Decided = Sequence[tuple[float, float]]  # local days and their prices, in the order decided


def is_shelf(model: Model) -> bool:
    return isinstance(model.line, ShelfLine)


def check_shelf_rules(model: Model, rules: Rules) -> None:
    if is_shelf(model) and (rules.floor or rules.max_step):
        raise OptionError(
            "a floor or a limit on steps could break the shop's own rules; leave it out, and give "
            "the model a max_change in per cent"
        )


def with_shown(requests: Requests, decided: Callable[[str | None], Decided]) -> Requests:
    at = requests.situations
    groups, days = at.groups.tolist(), np.floor(at.days).tolist()
    by_group = {group: sorted(dict(decided(group)).items()) for group in set(groups)}
    shown = [_shown(by_group[group], day) for group, day in zip(groups, days, strict=True)]
    return replace(requests, shown=np.array(shown))


def _shown(decided: Decided, day: float) -> tuple[float, float, float, bool]:
    earlier = [each for each in decided if each[0] < day]
    if not earlier:
        return math.nan, math.nan, math.nan, False
    since = latest = earlier[-1][0]
    price = earlier[-1][1]
    while earlier and earlier[-1][1] == price:
        since = earlier.pop()[0]
    return price, latest, since, bool(earlier)
