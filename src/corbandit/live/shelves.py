"""Shelf prices, live. A shop's rules bind the price last shown, whose sales may not be in yet."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from corbandit.errors import OptionError
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.model import Model
from corbandit.model.requests import Requests
from corbandit.phrasing import argument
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


def with_shown(
    requests: Requests, decided: Callable[[str | None], Decided], undated: Sequence[bool]
) -> Requests:
    """A request with no time is for now, and so comes after all of today's prices too."""
    at = requests.situations
    if np.isnan(at.days[requests.terms["min_days"] > 0]).any():
        raise OptionError(f"min_days needs each choice's day; give {argument('time')}")
    groups, days = at.groups.tolist(), np.floor(at.days).tolist()
    by_group = {group: decided(group) for group in set(groups)}
    shown = map(_shown, (by_group[group] for group in groups), days, undated)
    return replace(requests, shown=np.array(list(shown)))


def _shown(decided: Decided, day: float, is_now: bool) -> tuple[float, float, float, bool]:
    earlier = [each for each in sorted(dict(decided).items()) if each[0] < day]
    earlier += [each for each in decided if is_now and each[0] == day]
    if not earlier:
        return math.nan, math.nan, math.nan, False
    since = latest = earlier[-1][0]
    price = earlier[-1][1]
    while earlier and earlier[-1][1] == price:
        since = earlier.pop()[0]
    return price, latest, since, bool(earlier)
