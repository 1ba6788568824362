"""Playing a history in order. Only here does a state turn into what a player sees."""

from collections.abc import Callable
from functools import cache
from typing import Protocol

import numpy as np

from corbandit.arrays import Ints
from corbandit.evaluate.backtests.timeline import History, rows_by_value
from corbandit.live.bandit.bandit import Bandit
from corbandit.model.arms import CountedArm, ExactArm, NoisyArm
from corbandit.model.model import Model
from corbandit.policies.base import Policy, RequestPolicy


class Player(Protocol):
    """Whatever chooses arms. It is told a row's number, and never its state."""

    def choose(self, row: int) -> int: ...

    def learn(self, row: int, arm: int, outcome: int, chosen: bool) -> None: ...


class PolicyPlayer:
    """A policy in a `Bandit`. One that knows nothing of groups gets a bandit for each."""

    def __init__(self, policy: Policy, history: History, seed: int) -> None:
        self._model = model = history.model
        rows = len(history.groups)
        if isinstance(policy, RequestPolicy):
            self._bandits = [Bandit(model, policy, seed, features=history.features)] * rows
            self._about = history.about
        else:
            bandit_of = cache(lambda group: Bandit(model, policy, seed + group))
            self._bandits = [bandit_of(group) for group in history.groups.tolist()]
            self._about = [{}] * rows
        self._choices: dict[int, str] = {}

    def choose(self, row: int) -> int:
        choice = self._bandits[row].choose(**self._about[row])
        self._choices[row] = choice
        return self._model.arm_index(choice)

    def learn(self, row: int, arm: int, outcome: int, chosen: bool) -> None:
        line, choice = self._model.line, self._choices.pop(row, "")
        label = (line.labels(arm) if line else self._model.table[arm].labels)[outcome]
        name = choice if chosen else self._model.arms[arm]
        self._bandits[row].update(name, outcome=label, chosen=chosen, **self._about[row])


def play(
    player: Player, history: History, seed: int, advance: Callable[[int], None] = lambda rows: None
) -> Ints:
    """The arm chosen in each scored row. A period's arms are all chosen before its results come."""
    model, scored, states = history.model, history.scored.tolist(), history.states
    # A row that is given whole shows what the largest stock would have sold.
    arms = np.full(len(scored), model.line.values.argmax() if model.line else 0)
    luck = np.random.default_rng(seed).random(len(scored))
    for _, rows in rows_by_value(history.periods):
        for row in rows.tolist():
            if scored[row]:
                arms[row] = player.choose(row)
        for row in rows.tolist():
            shown = _arm_shown(history, row, int(arms[row]))
            if shown is not None:
                outcome = _outcome(model, shown, states[row], luck[row])
                player.learn(row, shown, outcome, chosen=scored[row] and shown == int(arms[row]))
        advance(len(rows))
    return arms[history.scored]


def _arm_shown(history: History, row: int, chosen: int) -> int | None:
    """The chosen arm if the history must know its outcome, or else the nearest one that it does.

    That mustn't depend on how the row turned out, or the player would be shown a biased sample.
    """
    line, truth = history.model.line, history.truth
    if line is None or truth.actual is None or not truth.is_from_outcomes:
        return chosen
    actual = truth.actual[row]
    most = min(line.values[chosen], actual) if line.kind == "stocking" else actual
    (known,) = np.nonzero(line.values <= most)
    return int(known[line.values[known].argmax()]) if len(known) else None


def _outcome(model: Model, arm: int, state: np.int64, luck: float) -> int:
    if model.line is not None:
        return int(model.line.outcome_of(arm, state))
    entry = model.table[arm]
    if isinstance(entry, ExactArm):
        return int(entry.outcome_of_state[state])
    assert isinstance(entry, NoisyArm | CountedArm)
    return int(np.searchsorted(entry.probabilities[state].cumsum()[:-1], luck, side="right"))
