"""A policy making live decisions, in memory. docs/experiments.md is the manual."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache
from typing import Annotated, Any, TypedDict, Unpack, overload

from pydantic import Field

from corbandit.beliefs.belief import Belief
from corbandit.beliefs.regression.calendar import checked_region
from corbandit.errors import CorbanditError, DataError, located
from corbandit.forking import lock_that_forks_wait_for
from corbandit.live import checks, outcomes
from corbandit.live.bandit import saving
from corbandit.live.bandit.choices import Choice
from corbandit.live.bandit.memory import Memory
from corbandit.live.batches import by_name, column, shared_or_column
from corbandit.live.inquiries import Inquiry
from corbandit.live.moments import Moment
from corbandit.live.offering import Offering
from corbandit.live.results import Result
from corbandit.model.features import Features, Setting
from corbandit.model.items import Items
from corbandit.model.lines.stock import StockLine
from corbandit.model.model import Model
from corbandit.model.times import DAY
from corbandit.options import Seed, checked
from corbandit.policies.auto import Auto
from corbandit.policies.base import Policy
from corbandit.policies.registry import DEFAULT_POLICY, PolicyLike, as_policy

MAX_BATCH = 1_000_000

_Batch = Annotated[int, Field(ge=0, le=MAX_BATCH)]
_PLAIN = Inquiry()
_COLUMNS = "reward", "outcome", "sold_out", "count", "context", "group", "time", "term"


class _Asking(TypedDict, total=False):
    available: Iterable[object] | None
    context: Mapping[str, object] | None
    group: object
    time: object
    terms: Mapping[str, object] | None


class Bandit:
    """Chooses arms and learns from their results, which may come late. Threads can share it.

    `features` gives each column of a context its kind, "category" or "number". With no `seed`, it
    picks one. The other options are those of `Experiment.create`.
    """

    def __init__(
        self,
        model: Model,
        policy: PolicyLike = DEFAULT_POLICY,
        seed: int | None = None,
        *,
        features: Mapping[str, str] | None = None,
        items: Any = None,
        holidays: str | None = None,
        half_life: timedelta | str | None = None,
        baseline: object = None,
        holdout: float | None = None,
        max_step: int | None = None,
    ) -> None:
        checks.require_model(model, "a bandit")
        seed = secrets.randbits(128) if seed is None else checked("seed", seed, Seed)
        chosen = as_policy(policy)
        rules = checks.checked_rules(chosen, 0, holdout, max_step)
        fading = checks.checked_half_life(chosen, half_life)
        offering = Offering(model, chosen, Features(features), holidays=checked_region(holidays))
        offering = replace(offering, items=offering.changed_items(items, None, (), replace=True))
        usual = offering.checked_baseline(baseline)
        checks.check_holdout(rules, usual, offering.items)
        if offering.features or offering.items:
            checks.check_varying(chosen)
        offering = replace(offering, baseline=usual, half_life=fading and fading / DAY)
        self._adopt(Memory(offering, chosen, rules, seed))

    def _adopt(self, memory: Memory) -> None:
        self._memory = memory
        self._lock = lock_that_forks_wait_for()
        # Reading a result takes longer than a compiled policy needs to learn it.
        self._known_result = lru_cache(maxsize=4096, typed=True)(self._read)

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
        replace some of the item's or the model's, such as the cost, for this choice alone.
        """
        size = 1 if count is None else checked("count", count, _Batch)
        with self._lock:
            inquiry = _PLAIN
            if not (available is context is group is time is terms is None):
                asking = {"context": context, "group": group, "time": time, "terms": terms}
                inquiry = self._inquiry(asking | {"available": available})
            arms = self._memory.choose(inquiry, size)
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
        sold_out: Any = None,
    ) -> None:
        """Learn a result, given by its reward or its outcome's label; or many, given as lists.

        `count` is how many pulls gave that result. `terms` are needed only to read a reward that
        was earned under them. If any result of a batch is refused, none is learnt. `chosen=False`
        marks past data and overrides, which stay out of a policy's proof.

        In a batch, one value may stand for every row, so give a group of several parts as a
        dictionary. A result with no `time` counts as the latest.

        For stocking, an arm of None makes the outcome a whole demand. `sold_out` says whether the
        demand was at least the outcome, where the stock doesn't show that.
        """
        given = arm, reward, outcome, sold_out, count, context, group, time, terms
        with self._lock:
            if checks.is_many(arm):
                names, results = self._results(chosen, *given)
            else:
                names, results = [arm], [self._result(chosen, *given)]
            self._memory.update(names, results, chosen)

    def set_terms(self, /, **terms: object) -> None:
        """Change a builder's cost, value, price or salvage from now on. Nothing is forgotten."""
        with self._lock:
            if self.model.line_under(terms).terms != self.model.line_under({}).terms:
                self._memory.set_terms(self._memory.offering.own_terms(terms))
                self._known_result.cache_clear()

    def set_items(
        self, items: Any, *, group: str | Sequence[str] | None = None, replace: bool = False
    ) -> None:
        """Give groups their own terms, prices, limits and baselines, as `Experiment` does."""
        with self._lock:
            self._memory.set_items(items, group, replace)
            self._known_result.cache_clear()

    def probabilities(self, **asking: Unpack[_Asking]) -> dict[str, float]:
        """Each arm's probability of being chosen next, given the arguments of `choose`."""
        for name in asking.keys() - Inquiry._fields:
            raise TypeError(f"probabilities() got an unexpected keyword argument {name!r}")
        with self._lock:
            offering = self._memory.offering
            shares = self._memory.probabilities(self._inquiry(asking))
        named = {offering.name(arm): share for arm, share in shares.items()}
        return dict.fromkeys(offering.model.arms, 0.0) | named

    @property
    def model(self) -> Model:
        """The model, under the terms now in force."""
        return self._memory.offering.current_model

    @property
    def policy(self) -> Policy:
        return self._memory.policy

    @property
    def features(self) -> dict[str, str]:
        return dict(self._memory.offering.features.kinds)

    @property
    def items(self) -> Items:
        return self._memory.offering.items

    @property
    def belief(self) -> Belief | None:
        """What `auto` has learnt."""
        with self._lock:
            return self._memory.learner.belief

    @property
    def pulls(self) -> dict[str, int]:
        """How many results each arm has had."""
        with self._lock:
            queue, name = self._memory.queue, self._memory.offering.name
            totals = Counter(result.arm for result in (queue.reported() if queue else ()))
            for (arm, _), count in self._memory.facts.totals.items():
                totals[arm] += count
        pulled = {name(arm): count for arm, count in totals.items() if arm is not None}
        return dict.fromkeys(self.model.arms, 0) | pulled

    @property
    def unanswered(self) -> list[Choice]:
        """The choices whose results a proof is waiting for, oldest first."""
        with self._lock:
            waiting = [] if self._memory.queue is None else self._memory.queue.unanswered()
        return [Choice(self._memory.offering.name(each.arm), each.number) for each in waiting]

    @property
    def settled_arm(self) -> str | None:
        """An identifying policy's answer, once it has one. With `certified`, it is proven."""
        with self._lock:
            arm = self._memory.answer()
        return None if arm is None else self._memory.offering.name(arm)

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

    def _inquiry(self, asking: Mapping[str, Any]) -> Inquiry:
        return Inquiry.read(asking, self._memory.offering, self._memory.groups.__contains__)

    def _result(self, chosen: bool, *given: Any) -> Result:
        arm, reward, outcome, sold_out, count, context, group, time, terms = given
        offering = self._memory.offering
        if group is not None:
            group = offering.group(group, self._memory.groups.__contains__)
        item = group if group is not None and group in offering.items else None
        reading = chosen, arm, reward, outcome, sold_out, item, time is not None, terms
        try:
            result = self._known_result(*reading)
        except TypeError:  # terms, or something else that is unhashable
            result = self._read(*reading)
        if count is context is group is time is None:
            return result
        moment = Moment.read(time, None)
        day = moment and moment.day
        setting = Setting(offering.features.context(context, day), group, day)
        pulls = 1 if count is None else checks.checked_count(count, self.policy)
        return result._replace(count=pulls, setting=setting)

    def _read(self, chosen: bool, *given: Any) -> Result:
        """`auto` can learn from a past price or quantity that isn't on the list."""
        name, reward, outcome, sold_out, item, is_dated, terms = given
        offering, told = self._memory.offering, outcomes.read_sold_out(sold_out)
        model, is_past = offering.model, (is_dated or not chosen) and type(self.policy) is Auto
        is_whole = name is None and isinstance(model.line, StockLine)
        arm = None if is_whole else offering.arm(name, is_past)
        line = None if terms is None else model.line_under(terms)
        own = {term: line.all_terms[term] for term in terms} if line else {}
        seen = outcomes.read_outcome(
            model, arm, offering.terms_for(item, own), reward, outcome, told
        )
        return Result(arm, seen, outcomes.has_sold_out(model, arm, seen, told), chosen=bool(chosen))

    def _results(self, chosen: bool, arms: Any, *given: Any) -> tuple[list[Any], list[Result]]:
        names = list(arms)
        columns = [
            _column(title, values, arms, len(names))
            for title, values in zip(_COLUMNS, given, strict=True)
        ]
        results: list[Result] = []
        try:
            for row in zip(names, *columns, strict=True):
                results.append(self._result(chosen, *row))
        except CorbanditError as error:
            raise DataError(f"row {len(results) + 1}: {error}. No row was learnt") from None
        return names, results


def _column(title: str, values: Any, arms: Any, size: int) -> list[Any]:
    if title in ("reward", "outcome"):
        return column(title, values, arms, size)
    is_named = title in ("context", "term") or hasattr(values, "columns")
    read = by_name if is_named or isinstance(values, Mapping) else shared_or_column
    return read(title, values, arms, size)
