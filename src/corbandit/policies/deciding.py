"""From allocations and rules to decisions. It is pure, so a backtest rehearses what will run."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import OptionError
from corbandit.model.requests import Menu, Requests
from corbandit.policies.allocations import Allocations


@dataclass(frozen=True)
class Rules:
    floor: float = 0.0  # each offered arm's least probability
    holdout: float = 0.0  # the share of decisions that stay on the baseline
    max_step: int | None = None  # how many places an arm may move along its item's own list
    held_out_groups: tuple[str, ...] = ()  # that always stay on it, in place of a share

    def check_capacity(self, capacity: float | None) -> None:
        """Each rule changes quantities after a capacity has been shared out between them."""
        in_force = [name for name, value in vars(self).items() if value]
        if capacity is not None and in_force:
            rule = in_force[0].replace("held_out_groups", "holdout")
            raise OptionError(
                f"a {rule} overrules some quantities, so together they could exceed the capacity; "
                f"do without the {rule}, or give each item a highest in place of the capacity"
            )


class Decisions(NamedTuple):
    arms: Floats
    probabilities: Floats  # of each arm that was chosen, given its allocation
    had_lot: Flags  # whether the decision could have been held out
    held_out: Flags


def decide(
    allocations: Allocations, requests: Requests, rules: Rules, last_arms: Floats, luck: Floats
) -> Decisions:
    """A decision for each request.

    `last_arms` has the latest arm of each row's group that wasn't held out, or NaN. A group's rows
    in one batch step on from each other. `luck` is rows x 2, uniform on [0, 1): it picks the arm,
    and is the holdout's lot.
    """
    arms, shares = (
        _with_floor(allocations, requests, rules.floor)[:2] if rules.floor else allocations[:2]
    )
    had_lot, share = _chances_of_holding_out(requests, rules)
    if allocations.reach is not None:
        lowest, highest = allocations.reach.T
        had_lot = had_lot & (requests.baselines >= lowest) & (requests.baselines <= highest)
        share = share * had_lot
    held_out = luck[:, 1] < share
    if allocations.reach is not None and held_out.any():
        arms = np.where(_follow(held_out, requests)[:, None], requests.baselines[:, None], arms)
    picks = (shares.cumsum(axis=1) <= luck[:, :1] * shares.sum(axis=1, keepdims=True)).sum(axis=1)
    picks = np.minimum(picks, arms.shape[1] - 1)
    if rules.max_step:
        arms = _stepped(arms, picks, held_out, requests, last_arms, rules.max_step)
    chosen = np.where(held_out, requests.baselines, arms[np.arange(len(arms)), picks])
    own = np.minimum((shares * (arms == chosen[:, None])).sum(axis=1), 1.0)
    probabilities = (1 - share) * own + share * (chosen == requests.baselines)
    return Decisions(chosen, probabilities, had_lot, held_out)


def _follow(held_out: Flags, requests: Requests) -> Flags:
    """The rows after a held-out day of their group. They were allocated as steps from another
    price, so only staying on the baseline is sure to keep to the shop's rules."""
    groups, days = requests.situations.groups, np.floor(requests.situations.days)
    first = np.full(len(groups.names) + 1, np.inf)
    np.fmin.at(first, groups.codes[held_out], days[held_out])
    return np.asarray(days > first[groups.codes])


def _with_floor(allocations: Allocations, requests: Requests, floor: float) -> Allocations:
    width = max(len(menu.offered) for menu in requests.menus if menu.offered is not None)
    arms, shares = np.zeros((2, len(requests), width))
    for menu, rows in requests.by_menu():
        assert menu.offered is not None, "a floor needs a list of arms"
        arms[rows] = np.resize(menu.offered, width)
        shares[rows, : len(menu.offered)] = min(floor, 1 / len(menu.offered))
    rest = np.maximum(1 - shares.sum(axis=1, keepdims=True), 0) * allocations.shares
    return Allocations(np.hstack([allocations.arms, arms]), np.hstack([rest, shares]))


def _chances_of_holding_out(requests: Requests, rules: Rules) -> tuple[Flags, Floats]:
    """Whether each row has a lot, and its chance of staying on the baseline by it."""
    if not (rules.holdout or rules.held_out_groups):
        return np.zeros(len(requests), np.bool_), np.zeros(len(requests))
    had_lot, groups = _offers_baseline(requests), requests.situations.groups
    if not rules.held_out_groups:
        return had_lot, np.where(had_lot, rules.holdout, 0.0)
    is_listed = groups.mapped([name in rules.held_out_groups for name in groups.names], False)
    return had_lot, 1.0 * (had_lot & is_listed)


def _offers_baseline(requests: Requests) -> Flags:
    offers = np.zeros(len(requests), np.bool_)
    for menu, rows in requests.by_menu():
        baselines = requests.baselines[rows]
        if menu.offered is None:
            offers[rows] = (baselines >= menu.lowest) & (baselines <= menu.highest)
        else:
            offers[rows] = np.isin(baselines, menu.offered)
    return offers


def _stepped(
    arms: Floats, picks: Ints, held_out: Flags, requests: Requests, last_arms: Floats, most: int
) -> Floats:
    """The allocations' arms, with each that is too far replaced by the nearest that isn't."""
    arms, latest = arms.copy(), dict[int, float]()
    starts = np.where(np.isnan(last_arms), requests.baselines, last_arms).tolist()
    for row, group in enumerate(requests.situations.groups.codes.tolist()):
        start = latest.get(group, starts[row])
        if start == start:
            arms[row] = _within_reach(arms[row], requests.menus[requests.menu_of[row]], start, most)
        if not held_out[row]:
            latest[group] = arms[row, picks[row]]
    return arms


def _within_reach(arms: Floats, menu: Menu, start: float, most: int) -> Floats:
    """Steps count along the arms on offer, so one that is never offered can't block the way."""
    if menu.offered is None:
        return np.clip(np.clip(arms, start - most, start + most), menu.lowest, menu.highest)
    offered = menu.offered
    first = max(int(np.searchsorted(offered, start, side="left")) - most, 0)
    last = min(int(np.searchsorted(offered, start, side="right")) + most, len(offered)) - 1
    return np.clip(arms, offered[first], offered[last])
