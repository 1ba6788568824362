"""The arms that somebody who knew the states would have chosen: for each row, or once a group."""

from collections.abc import Mapping

import numpy as np

from corbandit.arrays import Floats
from corbandit.evaluate.backtests.history import History, rows_by_value, rows_of
from corbandit.evaluate.backtests.records import paid
from corbandit.model.model import Model
from corbandit.model.requests import Menu


def ceiling(history: History) -> Floats:
    """The most that each scored row could have earned."""
    model, terms = history.model, history.scored_terms
    states = history.truth.worst[history.scored_rows]
    if model.line is None:
        return np.asarray(model.means.max(axis=0)[states.astype(np.int64)])
    if history.keeps:
        return np.asarray((terms["price"] - terms["cost"]) * states)
    most = np.empty(len(states))
    for position, rows in rows_by_value(history.requests.menu_of[history.scored_rows]):
        own = {name: rows_of(term, rows) for name, term in terms.items()}
        best = np.full(len(rows), -np.inf)
        for arms in _contenders(history.requests.menus[position], states[rows]):
            best = np.maximum(best, paid(model, arms, states[rows], own))
        most[rows] = best
    return most


def best_fixed_arms(history: History) -> Floats:
    """For each row, the one arm that would have earned most in its group's scored rows."""
    requests, scored = history.requests, np.flatnonzero(history.scored)
    best = np.zeros(len(history.groups.names) + 1)
    for group, positions in rows_by_value(history.groups.codes[scored]):
        rows = scored[positions]
        rows = rows[history.truth.worst[rows].argsort()]
        states, menu = history.truth.worst[rows], requests.menus[requests.menu_of[rows[0]]]
        arms = menu.offered
        if arms is None:
            arms = np.unique(np.r_[0, states].clip(menu.lowest, menu.highest))
        terms = {name: term[rows] for name, term in requests.terms.items()}
        best[group] = arms[_totals(history.model, arms, states, terms).argmax()]
    return best[history.groups.codes]


def _contenders(menu: Menu, states: Floats) -> list[Floats]:
    """On a line, the best arm is next to the state or at an end of the list."""
    if menu.offered is None:
        return [states.clip(menu.lowest, menu.highest), np.broadcast_to(menu.lowest, len(states))]
    arms, above = menu.offered, menu.offered.searchsorted(states, side="right")
    ends = [np.broadcast_to(arm, len(states)) for arm in arms[[0, -1]]]
    return [arms.take(above, mode="clip"), arms.take(above - 1, mode="clip"), *ends]


def _totals(model: Model, arms: Floats, states: Floats, terms: Mapping[str, Floats]) -> Floats:
    """What each arm earns over all the states, which ascend."""
    if model.line is None:
        return model.means @ np.bincount(states.astype(np.int64), minlength=len(model.states))
    short = states.searchsorted(arms)  # how many states fall short of each arm

    def below(values: Floats) -> Floats:
        return np.asarray(np.concatenate([[0], values.cumsum()])[short])

    if model.line.kind == "bidding":
        return below(terms["value"]) - arms * short
    if model.line.kind == "pricing":
        return np.asarray(arms * (len(states) - short) - terms["cost"].sum() + below(terms["cost"]))
    lost_by_a_spare = terms["price"] - terms["salvage"]
    spare = arms * below(lost_by_a_spare) - below(lost_by_a_spare * states)
    return np.asarray(arms * np.sum(terms["price"] - terms["cost"]) - spare)
