"""A game's class: how fast regret must grow under the worst mix, and why.

Bartok, Foster, Pal, Rakhlin and Szepesvari (2014) show that there are four. Two arms are neighbours
if the mixes under which each is best share a whole face. What matters is whether the difference of
their payoffs is a combination of the rows of A: of their own rows, of all rows, or of none.
"""

import logging
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import vstack
from scipy.spatial.distance import pdist

from corbandit.arrays import Flags, Floats
from corbandit.model.contenders import can_be_best
from corbandit.model.flat import TOLERANCE
from corbandit.model.model import Model
from corbandit.model.structure import null_space

_ROUNDING = 1e-7  # of a difference's length: a smaller part of it is float noise
_BUDGET = 200_000_000  # numbers handled in the search for neighbours that hide their difference
_OVERHEAD = 5_000  # what starting on a pair of arms costs, in the same unit
_PROGRAM = 10  # a linear program costs about this many passes over the table

_log = logging.getLogger("corbandit")


class GameClass(NamedTuple):
    name: Literal["trivial", "easy", "hard", "hopeless", "undecided"]
    reason: str


def classify(model: Model) -> GameClass:
    """The model's class. It is "undecided" only if the model is so large that a budget ran out."""
    means = model.flat.means
    (always_best,) = (means >= means.max(axis=0) - TOLERANCE).all(axis=1).nonzero()
    # A counted table is only an estimate, so it can't show that there is nothing to learn.
    if len(always_best) and (len(means) == 1 or not model.is_counted):
        return GameClass("trivial", f"arm {model.arms[always_best[0]]!r} is best under every mix")
    if not model.hides_rewards:
        return GameClass("easy", "every arm shows its own reward")
    if reason := why_hopeless(model):
        return GameClass("hopeless", reason)
    return _easy_or_hard(model)


def why_hopeless(model: Model) -> str | None:
    """Why no policy can learn the best arm under every mix, as a clause, if that is so."""
    if not model.hides_rewards or not _unseen_payoffs(model).any():
        return None
    first, *others = np.flatnonzero(_prospects(model) == "yes").tolist() or [0]
    for arm in others:
        if _is_unseen(model, first, arm):
            return (
                f"{_pair(model, first, arm)} can each be best, and nothing that any arm shows "
                "settles the difference between them"
            )
    return None


def warn_if_hopeless(model: Model) -> None:
    if reason := why_hopeless(model):
        _log.warning(
            "This game is hopeless: %s. Under some mixes every policy loses for ever; "
            "add an arm that shows more.",
            reason,
        )


def _easy_or_hard(model: Model) -> GameClass:
    means, prospects = model.flat.means, _prospects(model)
    too_large = "the model is too large for the budget"
    first, *others = np.flatnonzero(prospects != "no").tolist()
    unsettled = prospects == "undecided"
    if unsettled.any() and any(_is_unseen(model, first, arm) for arm in others):
        return GameClass("undecided", f"{too_large}, and it may be hopeless")

    budget = _BUDGET
    for arm, rival in _suspect_pairs(model, prospects == "yes"):
        tied = _tied_between(means, arm, rival)
        outcomes = int(np.diff(model.flat.first_cell)[tied].sum())
        budget -= _OVERHEAD + means.size + outcomes**2 * len(model.states) // 100
        if budget < 0:
            break
        if _is_shown(model, tied, means[arm] - means[rival]):
            continue
        budget -= _PROGRAM * (means.size + _OVERHEAD)
        if _are_neighbours(means, arm, rival, tied):
            return GameClass(
                "hard",
                f"where {_pair(model, arm, rival)} are nearly tied for best, only a worse arm "
                "shows which is better",
            )
    if budget < 0 or unsettled.any():
        return GameClass("undecided", f"{too_large}; it is easy or hard")
    return GameClass(
        "easy", "wherever two arms are tied for best, the tied arms show their difference"
    )


def _suspect_pairs(model: Model, contenders: Flags) -> Iterator[tuple[int, int]]:
    """Pairs that might hide their difference. The most alike come first, as likely neighbours."""
    arms = np.flatnonzero(contenders)
    distances = pdist(model.flat.means[arms])
    pairs = arms[np.column_stack(np.triu_indices(len(arms), 1))]
    reveals_state = np.array([arm.reveals_state for arm in model.table])
    suspect = model.flat.hides_reward[pairs].any(axis=1) & ~reveals_state[pairs].any(axis=1)
    (kept,) = (suspect & (distances > TOLERANCE)).nonzero()
    for arm, rival in pairs[kept[distances[kept].argsort(kind="stable")]]:
        yield int(arm), int(rival)


def _tied_between(means: Floats, arm: int, rival: int) -> Flags:
    """The arms that tie with these two wherever the two tie: their payoffs lie on one line."""
    direction, offsets = means[rival] - means[arm], means - means[arm]
    along = offsets @ direction / (direction @ direction)
    return np.asarray(np.abs(offsets - np.outer(along, direction)).max(axis=1) <= TOLERANCE)


def _is_shown(model: Model, arms: Flags, difference: Floats) -> bool:
    """Whether the difference is a combination of these arms' rows of A."""
    columns = vstack([model.table[arm].matrix for arm in np.flatnonzero(arms)]).toarray().T
    left = difference - columns @ np.linalg.lstsq(columns, difference)[0]
    return bool(np.linalg.norm(left) <= _ROUNDING * np.linalg.norm(difference))


def _are_neighbours(means: Floats, arm: int, rival: int, tied: Flags) -> bool:
    """Whether a mix that uses every state ties the two, with every other arm strictly behind."""
    states, shortfalls = means.shape[1], means[~tied] - means[arm]
    shortfalls /= np.abs(shortfalls).max(axis=1, keepdims=True)
    difference = means[arm] - means[rival]
    equal = np.array([np.ones(states), difference / np.abs(difference).max()])
    # The mix is the unknown shares plus the margin in every state, so that none is empty.
    found = linprog(
        np.append(np.zeros(states), -1),
        A_ub=np.column_stack([shortfalls, shortfalls.sum(axis=1) + 1]),
        b_ub=np.zeros(len(shortfalls)),
        A_eq=np.column_stack([equal, equal.sum(axis=1)]),
        b_eq=[1, 0],
    )
    return found.x is not None and bool(found.x[-1] > TOLERANCE)


def _is_unseen(model: Model, arm: int, rival: int) -> bool:
    unseen, means = _unseen_payoffs(model), model.flat.means
    noise = max(_ROUNDING * float(np.linalg.norm(means[arm] - means[rival])), TOLERANCE)
    return bool(np.linalg.norm(unseen[arm] - unseen[rival]) > noise)


@lru_cache(maxsize=4)
def _unseen_payoffs(model: Model) -> Floats:
    """How each arm's mean changes along the shifts of the mix that no arm can see."""
    if any(arm.reveals_state for arm in model.table):
        return np.zeros((len(model.arms), 0))
    return np.asarray(model.flat.means @ null_space(model) * model.flat.hides_reward[:, None])


@lru_cache(maxsize=4)
def _prospects(model: Model) -> "np.ndarray[tuple[int], np.dtype[np.str_]]":
    return np.array(can_be_best(model))


def _pair(model: Model, arm: int, rival: int) -> str:
    return f"arms {model.arms[arm]!r} and {model.arms[rival]!r}"
