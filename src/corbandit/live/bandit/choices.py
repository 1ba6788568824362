"""Matching late results with their choices, for a policy that bets as it chooses.

Good news tends to arrive first, so such a policy must learn in the order that it chose.
"""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

import numpy as np

from corbandit.errors import DataError
from corbandit.live.results import Result

log = logging.getLogger("corbandit")


class Choice(str):
    """An arm's name that remembers which choice it was, as a policy that proves returns it.

    Pass it back to `update`. pandas and NumPy drop its `number`, so keep that, and pass
    `Choice(arm, number)`. A plain name is accepted only while that arm's unanswered choices all
    come from one batch.
    """

    number: int

    def __new__(cls, arm: str, number: int) -> "Choice":
        choice = super().__new__(cls, arm)
        choice.number = number
        return choice

    def __reduce__(self) -> tuple[Any, ...]:
        return Choice, (str(self), self.number)


@dataclass(slots=True)
class Pending:
    """A choice that the policy hasn't learnt from yet."""

    number: int
    arm: float
    batch: int  # the number of the first choice since the last report
    ticket: tuple[float, ...] | None
    result: Result | None = None


class Queue:
    """Pending choices, oldest first. Their numbers are consecutive.

    A plain name doesn't say which choice it answers. Where a proof is at stake, such results are
    pooled until all of the arm's choices in a batch have one, and then dealt out at random. That
    undoes any order in which they came. It can't be done across batches, so that is refused.
    """

    def __init__(self, proves: bool, seed: int) -> None:
        self._proves, self._seed = proves, seed
        self._pending: deque[Pending] = deque()
        self._unanswered: defaultdict[Any, dict[int, Pending]] = defaultdict(dict)  # arm, number
        self.pools: defaultdict[Any, list[Result]] = defaultdict(list)  # by arm
        self.open_batch: int | None = None
        self._warned = False

    def __iter__(self) -> Iterator[Pending]:
        return iter(self._pending)

    def add(self, pending: Pending) -> None:
        self._pending.append(pending)
        if pending.result is None:
            self._unanswered[pending.arm][pending.number] = pending

    def unanswered(self) -> list[Pending]:
        """Pooled results stand for their arm's oldest choices."""
        waiting = [
            pending
            for arm, by_number in self._unanswered.items()
            for pending in islice(by_number.values(), len(self.pools[arm]), None)
        ]
        return sorted(waiting, key=lambda pending: pending.number)

    def reported(self) -> list[Result]:
        """The results that are being held back."""
        answered = [each.result for each in self if each.result is not None]
        return answered + [result for pool in self.pools.values() for result in pool]

    def answer(self, names: Sequence[object], results: Sequence[Result]) -> list[Result]:
        """Note results, or refuse them all. Returns those that can now be learnt, in order."""
        room = self._room_for_plain_names(names, results)
        unchosen = []
        for name, result in zip(names, results, strict=True):
            if isinstance(name, Choice):
                self._unanswered[result.arm].pop(name.number).result = result
            elif room[result.arm] > 0:
                room[result.arm] -= 1
                self.pools[result.arm].append(result)
            else:
                unchosen.append(result)
        for arm in {result.arm for result in results if self.pools[result.arm]}:
            self._deal(arm)
        self.open_batch = None
        ready = []
        while self._pending and (answered := self._pending[0].result) is not None:
            ready.append(answered._replace(ticket=self._pending.popleft().ticket))
        return ready + unchosen

    def _room_for_plain_names(
        self, names: Sequence[object], results: Sequence[Result]
    ) -> Counter[Any]:
        """How many choices of each arm are left for them. It changes nothing, so it may refuse."""
        claimed: set[int] = set()
        arms = {result.arm for result in results}
        room = Counter({arm: len(self._unanswered[arm]) - len(self.pools[arm]) for arm in arms})
        for row, (name, result) in enumerate(zip(names, results, strict=True)):
            place = f"row {row + 1}: " if len(names) > 1 else ""
            is_choice = isinstance(name, Choice)
            if (is_choice or room[result.arm]) and result.count != 1:
                raise DataError(
                    f"{place}a count would void the proof, which takes one result for each choice; "
                    "choose for each customer, or report these with chosen=False"
                )
            if isinstance(name, Choice):
                is_waiting = name.number in self._unanswered[result.arm] and room[result.arm]
                if name.number in claimed or not is_waiting:
                    raise DataError(
                        f"{place}choice {name.number} of arm {name!r} isn't waiting for a result; "
                        "report each choice once, to the bandit that made it"
                    )
                claimed.add(name.number)
                room[result.arm] -= 1
        pairs = zip(names, results, strict=True)
        plain = {result.arm: name for name, result in pairs if not isinstance(name, Choice)}
        for arm, name in plain.items():
            if room[arm] and len(self._unanswered[arm]) > 1:
                self._check_plain_name(name, arm, claimed)
        return room

    def _check_plain_name(self, name: object, arm: Any, claimed: set[int]) -> None:
        if not self._proves:
            if not self._warned:
                self._warned = True
                log.warning(
                    "A result given by name goes to its arm's oldest unanswered choice, so such "
                    "results must come in the order chosen. For any order, pass what choose gave."
                )
            return
        waiting = self._unanswered[arm].values()
        first, last = (
            next(each for each in choices if each.number not in claimed)
            for choices in (iter(waiting), reversed(waiting))
        )
        if first.batch != last.batch:
            raise DataError(
                f"the plain name {str(name)!r} could answer choices from several batches, and a "
                "wrong guess would void the proof; pass back what choose gave, or Choice(arm, "
                "number). Keep each choice's .number, since pandas and NumPy drop it"
            )

    def _deal(self, arm: Any) -> None:
        pool, waiting = self.pools[arm], self._unanswered[arm]
        if self._proves:
            oldest = next(iter(waiting.values()))
            batch = takewhile(lambda each: each.batch == oldest.batch, waiting.values())
            if len(list(islice(batch, len(pool) + 1))) > len(pool):
                return
            if len(pool) > 1:
                pool.sort(key=lambda result: result.outcome)
                np.random.default_rng([self._seed, oldest.number]).shuffle(pool)
        for number, result in zip(list(islice(waiting, len(pool))), pool, strict=True):
            waiting.pop(number).result = result
        pool.clear()
