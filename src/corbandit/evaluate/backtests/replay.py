"""A history as a world to play in. Only here does a state turn into what a policy sees."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from corbandit.arrays import Floats
from corbandit.evaluate.backtests.history import History, rows_by_value
from corbandit.evaluate.backtests.shelves import Shelves
from corbandit.evaluate.playing import Environment, Turn
from corbandit.model.arms import CountedArm, ExactArm, NoisyArm
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Selection
from corbandit.policies.deciding import Decisions

_FORESIGHT = 7  # periods past a delivery whose features an order may read


class Replay(Environment):
    """A period's arms are all chosen before its results come, `delay` further periods later."""

    def __init__(
        self, history: History, delay: int, seed: int, advance: Callable[[int], None] | None = None
    ) -> None:
        self.groups = len(history.groups.names)
        self.arms = np.full(len(history), np.nan)
        self._history, self._delay, self._advance = history, delay, advance
        self._has_censoring = bool(history.truth.is_censored.any())
        self._luck = np.random.default_rng(seed)
        self._shelves = Shelves(history) if history.keeps else None
        self._stocked = self.arms.copy() if history.keeps else self.arms
        self._asked: tuple[int, Selection, Requests]

    def turns(self) -> Iterator[Turn]:
        on_the_way: deque[tuple[int, slice]] = deque()
        for period, rows, played in self._history.by_period():
            while on_the_way and on_the_way[0][0] + self._delay < period:
                yield self._news(on_the_way.popleft()[1])
            if played is not None:
                self._asked = period, played, self._requests(period, played, rows.stop)
                yield Turn(None, self._asked[2])
            on_the_way.append((period, rows))
            if self._advance:
                self._advance(rows.stop - rows.start)
        for _, rows in on_the_way:
            yield self._news(rows)

    def answer(self, decisions: Decisions) -> None:
        period, rows, requests = self._asked
        self.arms[rows] = decisions.arms
        if self._shelves:
            demand = self._history.truth.worst[rows]
            turnover = self._shelves.serve(period, requests, decisions.arms, demand)
            self._stocked[rows] = turnover.stocked

    def _requests(self, period: int, rows: Selection, end: int) -> Requests:
        history, requests = self._history, self._history.requests[rows]
        if self._shelves is None:
            return requests
        horizon = period + int(requests.terms["lead_time"].max()) + _FORESIGHT
        later = slice(end, history.periods.searchsorted(horizon, side="right"))
        position = self._shelves.position(period, requests)
        return replace(requests, position=position, coming=history.requests.situations[later])

    def _news(self, rows: slice) -> Turn:
        return Turn(self._shown(rows), None, were_decided=self._history.played[rows])

    def _shown(self, rows: slice) -> Pulls:
        history, arms = self._history, self._stocked[rows]
        truth, situations = history.truth, history.requests.situations[rows]
        states, chosen = truth.worst[rows], history.played[rows]
        is_censored = states != truth.best[rows]
        if history.is_stocking:
            # Past a real sell-out nothing is known, so the policy is shown what the shop saw.
            shown = np.fmin(arms, np.where(is_censored, states, np.nan))
            if self._has_censoring and truth.actual is not None:
                shown = np.fmin(shown, truth.actual[rows])
            sold, chosen = np.fmin(shown, states), chosen & (shown == arms)
            sold_out = (states >= shown) & (is_censored | (states >= arms))
            return Pulls.of(situations, shown, sold, sold_out=sold_out, chosen=chosen)
        if history.model.line is None:
            return Pulls.of(situations, arms, self._drawn(arms, states), chosen=chosen)
        if truth.actual is not None and self._has_censoring:
            # Showing its own arm only where the row can tell would be a biased sample.
            arms, chosen = truth.actual[rows], chosen & (truth.actual[rows] == arms)
        return Pulls.of(situations, arms, states >= arms, chosen=chosen)

    def _drawn(self, arms: Floats, states: Floats) -> Floats:
        """A table's outcomes, with a noisy arm's drawn at random."""
        outcomes, luck = np.empty(len(arms)), self._luck.random(len(arms))
        for arm, rows in rows_by_value(arms.astype(np.int64)):
            entry, own = self._history.model.table[arm], states[rows].astype(np.int64)
            if isinstance(entry, ExactArm):
                outcomes[rows] = entry.outcome_of_state[own]
            else:
                assert isinstance(entry, NoisyArm | CountedArm)
                below = entry.probabilities[own].cumsum(axis=1)[:, :-1]
                outcomes[rows] = (below <= luck[rows, None]).sum(axis=1)
        return outcomes
