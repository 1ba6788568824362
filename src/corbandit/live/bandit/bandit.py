"""A policy making live decisions, in memory. docs/bandit.md is the manual."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Annotated, Any, TypedDict, Unpack, overload

import numpy as np
from pydantic import Field

from corbandit.errors import CorbanditError, DataError, OptionError, located
from corbandit.forking import lock_that_forks_wait_for
from corbandit.live.bandit import saving
from corbandit.live.bandit.choices import Choice
from corbandit.live.bandit.columns_of_results import by_name, column, shared_or_column
from corbandit.live.bandit.memory import NOWHERE, Memory, single
from corbandit.live.learner import Learner, Result
from corbandit.live.requests import checked_count, flags_of, is_many, require_model
from corbandit.model.features import Features, Setting, checked_group
from corbandit.model.model import Model
from corbandit.model.times import optional_micros, to_days
from corbandit.options import Seed, checked
from corbandit.policies.base import Policy, Request
from corbandit.policies.registry import DEFAULT_POLICY, PolicyLike, as_policy

MAX_BATCH = 1_000_000

_Batch = Annotated[int, Field(ge=0, le=MAX_BATCH)]


class _Asking(TypedDict, total=False):
    available: Iterable[object] | None
    context: Mapping[str, object] | None
    group: object
    time: object
    terms: Mapping[str, object] | None


class Bandit:
    """Chooses arms and learns from their results, which may come late. Threads can share it.

    `features` gives each column of a context its kind, "category" or "number". With no `seed`, it
    picks one.
    """

    def __init__(
        self,
        model: Model,
        policy: PolicyLike = DEFAULT_POLICY,
        seed: int | None = None,
        *,
        features: Mapping[str, str] | None = None,
    ) -> None:
        require_model(model, "a bandit")
        seed = secrets.randbits(128) if seed is None else checked("seed", seed, Seed)
        self._adopt(Memory(model, as_policy(policy), Features(features), seed))

    def _adopt(self, memory: Memory) -> None:
        self._memory = memory
        self._lock = lock_that_forks_wait_for()
        self._all_arms = np.ones(len(memory.model.arms), dtype=np.bool_)
        self._remember_readings()

    def _remember_readings(self) -> None:
        """Reading a request or a result takes longer than choosing or learning does."""
        _, self._plain_request = self._request()
        self._known_result = lru_cache(maxsize=4096, typed=True)(partial(_read, self.model))

    @overload
    def choose(self, count: None = None, **asking: Unpack[_Asking]) -> str: ...

    @overload
    def choose(self, count: int, **asking: Unpack[_Asking]) -> list[str]: ...

    def choose(
        self,
        count: int | None = None,
        *,
        available: Iterable[object] | None = None,
        context: Mapping[str, object] | None = None,
        group: object = None,
        time: object = None,
        terms: Mapping[str, object] | None = None,
    ) -> str | list[str]:
        """An arm's name, or a list of `count` of them, from the `available` arms or from all.

        `context`, `group` and `time` say whom the choice is for; give `update` the same. `terms`
        replace some of a builder's, such as the cost, for this choice alone.
        """
        size = 1 if count is None else checked("count", count, _Batch)
        with self._lock:
            if available is context is group is time is terms is None:
                arms = self._memory.choose(self._memory.learner, self._plain_request, size)
            else:
                arms = self._memory.choose(
                    *self._request(available, context, group, time, terms), size
                )
        return arms[0] if count is None else arms

    def update(
        self,
        arm: Any,
        reward: Any = None,
        *,
        outcome: Any = None,
        chosen: bool = True,
        count: Any = None,
        context: Any = None,
        group: Any = None,
        time: Any = None,
        terms: Any = None,
    ) -> None:
        """Learn a result, given by its reward or its outcome's label; or many, given as lists.

        `count` is how many pulls gave that result. `terms` are needed only to read a reward that
        was earned under them. If any result of a batch is refused, none is learnt. `chosen=False`
        marks past data and overrides, which stay out of a policy's proof.
        """
        given = arm, reward, outcome, count, context, group, time, terms
        arms, results = self._results(*given) if is_many(arm) else ([arm], [self._result(*given)])
        with self._lock:
            self._memory.update(arms, results, chosen)

    def set_terms(self, /, **terms: object) -> None:
        """Change a builder's cost, value, price or salvage from now on. Nothing is forgotten."""
        with self._lock:
            self._memory.set_terms(terms)
            self._remember_readings()

    def probabilities(self, **asking: Unpack[_Asking]) -> dict[str, float]:
        """Each arm's probability of being chosen next, given the arguments of `choose`."""
        with self._lock:
            shares = self._memory.allocation(*self._request(**asking)).tolist()
        return dict(zip(self.model.arms, shares, strict=True))

    @property
    def model(self) -> Model:
        """The model, under the terms now in force."""
        return self._memory.model

    @property
    def policy(self) -> Policy:
        return self._memory.policy

    @property
    def features(self) -> dict[str, str]:
        return dict(self._memory.features.kinds)

    @property
    def pulls(self) -> dict[str, int]:
        """How many results each arm has had."""
        with self._lock:
            queue = self._memory.queue
            totals = Counter(arm for arm, _ in (() if queue is None else queue.reported()))
            for (arm, _), count in self._memory.facts.totals.items():
                totals[arm] += count
        return {name: totals[arm] for arm, name in enumerate(self.model.arms)}

    @property
    def unanswered(self) -> list[Choice]:
        """The choices whose results a proof is waiting for, oldest first."""
        with self._lock:
            waiting = [] if self._memory.queue is None else self._memory.queue.unanswered()
        return [Choice(self.model.arms[each.arm], each.number) for each in waiting]

    @property
    def settled_arm(self) -> str | None:
        """An identifying policy's answer, once it has one. With `certified`, it is proven."""
        with self._lock:
            arm = self._memory.answer()
        return None if arm is None else self.model.arms[arm]

    def to_json(self) -> str:
        """The model, the policy and all that was learnt."""
        with self._lock:
            return saving.dumps(self._memory)

    @classmethod
    def from_json(cls, text: str | bytes, policy: PolicyLike | None = None) -> "Bandit":
        """Carry on from `to_json`: exactly, in the version that saved it, or else from its results.

        `policy` replaces the saved one. A policy of your own must be given again.
        """
        bandit = cls.__new__(cls)
        with located("saved bandit"):
            bandit._adopt(saving.loads(text, None if policy is None else as_policy(policy)))
        return bandit

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(), self.policy)

    def __repr__(self) -> str:
        results = sum(self.pulls.values())
        return f"<Bandit {self.policy} on {len(self.model.arms)} arms, with {results:,} results>"

    def _request(
        self,
        available: Any = None,
        context: Any = None,
        group: object = None,
        time: object = None,
        terms: Any = None,
    ) -> tuple[Learner, Request]:
        flags = self._all_arms
        if available is not None:
            with located("available"):
                flags = flags_of(self.model, available)
            if not flags.any():
                raise OptionError("available lists no arm; give at least one, or None for all")
        return self._memory.request(flags, self._setting(context, group, time), terms)

    def _setting(self, context: Any, group: object, time: object) -> Setting:
        if context is None and group is None and time is None:
            return NOWHERE
        micros = optional_micros(time)
        days = None if micros is None else to_days(micros)
        return Setting(self._memory.features.context(context), checked_group(group), days)

    def _result(
        self,
        arm: Any,
        reward: Any,
        outcome: Any,
        count: Any,
        context: Any,
        group: Any,
        time: Any,
        terms: Any,
    ) -> Result:
        try:
            result = self._known_result(arm, reward, outcome, terms)
        except TypeError:  # terms, or something else that is unhashable
            result = _read(self.model, arm, reward, outcome, terms)
        if count is context is group is time is None:
            return result
        setting = self._setting(context, group, time)
        pulls = 1 if count is None else checked_count(count, self.policy)
        return single(result.lesson.arm, result.lesson.counts[0][0], pulls, setting)

    def _results(self, arms: Any, *given: Any) -> tuple[list[Any], list[Result]]:
        names = list(arms)
        readers = column, column, shared_or_column, by_name, *[shared_or_column] * 2, by_name
        titles = "reward", "outcome", "count", "context", "group", "time", "term"
        columns = [
            read(title, values, arms, len(names))
            for read, title, values in zip(readers, titles, given, strict=True)
        ]
        results: list[Result] = []
        try:
            for row in zip(names, *columns, strict=True):
                results.append(self._result(*row))
        except CorbanditError as error:
            raise DataError(f"row {len(results) + 1}: {error}. No row was learnt") from None
        return names, results


def _read(model: Model, arm: Any, reward: Any, outcome: Any, terms: Any = None) -> Result:
    index = model.arm_index(arm)
    return single(index, model.arm_under(index, terms).outcome_index(reward, outcome))
