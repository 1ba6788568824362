"""What a `Bandit` knows: facts, which last, and a learner, which follows from them."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.errors import OptionError
from corbandit.live import shelves
from corbandit.live.bandit.choices import Choice, Pending, Queue
from corbandit.live.bandit.facts import FactsInMemory
from corbandit.live.bandit.lookahead import Lookahead
from corbandit.live.checks import check_holdout, check_varying
from corbandit.live.inquiries import Inquiry, decide_in_turn, requests_of
from corbandit.live.offering import Offering
from corbandit.live.results import NOWHERE, Result, pulls_of, tickets_of
from corbandit.model.features import Setting, Vocabulary, check_group_count
from corbandit.model.lines.offers import PriceLine
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.requests import Requests
from corbandit.numerics.rng import Rng
from corbandit.policies.auto import Auto
from corbandit.policies.base import Policy
from corbandit.policies.deciding import Rules
from corbandit.policies.driver import ALLOCATION_DRAWS
from corbandit.policies.learner import Learner
from corbandit.policies.starting import start_learner
from corbandit.policies.steady_learning import SteadyLearner

_BATCH = 65_536  # results taught at a time
_NO_RULES = Rules()


class Memory:
    """A bandit without its lock and its reading of input."""

    def __init__(self, offering: Offering, policy: Policy, rules: Rules, seed: int) -> None:
        shelves.check_shelf_rules(offering.model, rules)
        self.policy, self.rules, self.seed = policy, rules, seed
        self.shown: dict[str | None, dict[float, float]] = {}  # a shelf's latest prices, by day
        self._is_shelf = shelves.is_shelf(offering.model)
        self.facts, self.vocabulary = FactsInMemory(offering.model), Vocabulary(offering.features)
        self.groups: set[str] = set()
        self.last_arms: dict[str | None, float] = {}
        self.latest_day: float | None = None
        self.rng = Rng.seeded(seed, 0, 1)  # the stream of the simulator's first run
        self.choices = 0
        self.settled: float | None = None  # the answer, where a rebuilt state has lost it
        self.lookahead = Lookahead()
        self._untaught: list[Result] = []
        self._looks_ahead = type(policy) is Auto and not rules.max_step
        self.relearn(offering)
        self.queue = Queue(policy.proves, seed) if self.learner.ticket_size else None

    @property
    def learner(self) -> Learner:
        """Results are taught when it is next needed, since a batch costs little more than one."""
        self._flush()
        return self._learner

    def _flush(self) -> None:
        untaught, self._untaught = self._untaught, []
        size, features = self._learner.ticket_size, self.offering.features
        for start in range(0, len(untaught), _BATCH):
            some = untaught[start : start + _BATCH]
            self._learner.teach(pulls_of(some, features), tickets_of(some, size))

    def relearn(self, offering: Offering) -> None:
        """Make the learner again, from the facts."""
        is_sold = isinstance(offering.model.line, PriceLine | ShelfLine)
        if is_sold and offering.items.have_stock:
            raise OptionError(
                "a Bandit keeps no account of stock, so it could oversell; use an Experiment, or "
                "leave on_hand out of the items"
            )
        learner = start_learner(self.policy, replace(offering.setup, model=offering.current_model))
        if not (self.policy.counts_suffice or self.policy.takes_request):
            self.facts.shuffle_unordered()
        self.offering, self._learner, self._untaught = offering, learner, []
        self.lookahead.forget()
        # A compiled policy needs microseconds, so it is driven directly where no rule is in force.
        self._direct = learner if isinstance(learner, SteadyLearner) else None
        if offering.half_life or offering.items or self.rules != _NO_RULES:
            self._direct = None
        self._offer = lru_cache(maxsize=256)(self._flags_and_terms)
        self._cells = lru_cache(maxsize=4096)(self._cells_of)
        self._teach(self.facts.in_order())

    def set_terms(self, terms: dict[str, float]) -> None:
        """Only a policy that has built the rewards into its state gains by learning again."""
        offering = replace(self.offering, terms={**self.offering.terms, **terms})
        if isinstance(self.learner, SteadyLearner):
            self.relearn(offering)
        self.offering = offering
        self.lookahead.forget()

    def set_items(self, source: Any, group: Any, replaces: bool) -> None:
        old = self.offering
        new = replace(old, items=old.changed_items(source, group, self.groups, replaces))
        check_holdout(self.rules, new.baseline, new.items)
        if new.items and not old.items:
            check_varying(self.policy)
        self.relearn(new)
        new.name_strangers(self.groups)

    def choose(self, inquiry: Inquiry, count: int) -> list[str]:
        if not count:
            return []
        if self._direct is not None and self.settled is None:
            available, terms = self._offer(inquiry.available, *inquiry.terms.items())
            positions, tickets = self._direct.driver_under(terms).choose(available, self.rng, count)
            arms = self._direct.values[positions].tolist()
            written: Any = None if self.queue is None else map(tuple, tickets.tolist())
        elif self._is_shelf:
            arms = [self._shelf_price(inquiry)] * count
        elif count == 1 and self._looks_ahead:
            arms = [self.lookahead.take(inquiry, lambda many: self._decide(inquiry, many)[0])]
        else:
            arms, written = self._decide(inquiry, count)
        first, name = self.choices + 1, self.offering.name
        self.choices += count
        if self.queue is None:
            return list(map(name, arms))
        batch = self.queue.open_batch = self.queue.open_batch or first
        for number, (arm, ticket) in enumerate(zip(arms, written, strict=True), first):
            self.queue.add(Pending(number, arm, batch, ticket))
        return [Choice(name(arm), number) for number, arm in enumerate(arms, first)]

    def probabilities(self, inquiry: Inquiry) -> dict[float, float]:
        """Asking must change no later choice, so it has random numbers of its own."""
        requests, rng = self._requests(inquiry), np.random.default_rng([self.seed, self.choices, 1])
        shares, reach = self._shares(requests, ALLOCATION_DRAWS, rng)
        if self.rules == _NO_RULES:
            return shares
        middles = np.cumsum(list(shares.values())) - np.array(list(shares.values())) / 2
        found: dict[float, float] = {}
        for luck in [(middles[0], 0.0), *((middle, 1.0) for middle in middles)]:
            rules = np.zeros(1, np.int64), self.rules, dict(self.last_arms), np.array([luck])
            made = decide_in_turn([shares], requests, *rules, reach)
            found[float(made.arms[0])] = float(made.probabilities[0])
        return found

    def update(self, names: Sequence[object], results: list[Result], chosen: bool) -> None:
        if len(results) > 1 or (results and results[0].setting is not NOWHERE):
            self.admit([result.setting for result in results])
        if (latest := self.latest_day) is not None:  # undated results are then the latest
            results = [_dated(it, latest) if it.setting.time is None else it for it in results]
        if self.queue is not None and chosen:
            results = self.queue.answer(names, results)
        self.facts.add(results, not self.policy.counts_suffice or bool(self.offering.half_life))
        if latest is not None and any(_day(it) < self._learner.horizon for it in results):
            self.relearn(self.offering)
        else:
            self._teach(results)

    def admit(self, settings: Sequence[Setting]) -> None:
        """Note new categories, groups and days or, past a limit, refuse them all."""
        groups = {at.group for at in settings if at.group is not None} - self.groups
        if groups:
            check_group_count(len(self.groups) + len(groups))
            if not (self.groups or self.offering.items):
                check_varying(self.policy)
        self.vocabulary.admit(*[at.context for at in settings])
        self.offering.name_strangers(groups)
        self.groups |= groups
        days = [self.latest_day, *(at.time for at in settings)]
        self.latest_day = max((day for day in days if day is not None), default=None)

    def answer(self) -> float | None:
        return self.learner.answer() if self.settled is None else self.settled

    def _shelf_price(self, inquiry: Inquiry) -> float:
        """An item has one price a day, for as long as that is on offer."""
        if inquiry.time is None:
            return self._decide(inquiry, 1)[0][0]
        day, prices = inquiry.time.day // 1, self.shown.setdefault(inquiry.group, {})
        if day not in prices or not self._requests(inquiry).menus[0].allows(prices[day]):
            prices[day] = self._decide(inquiry, 1)[0][0]
        if len(prices) > shelves.RECENT:
            del prices[next(iter(prices))]
        return prices[day]

    def _decide(self, inquiry: Inquiry, count: int) -> tuple[list[float], Any]:
        requests, rng = self._requests(inquiry), np.random.default_rng([self.seed, self.choices])
        shares, reach = self._shares(requests, 1 if count == 1 else ALLOCATION_DRAWS, rng)
        rows, luck = np.zeros(count, np.int64), rng.random((count, 2))
        if count == 1 and self.queue is None and self.rules == _NO_RULES:
            totals = list(accumulate(shares.values()))  # as `decide` would, in a tenth of the time
            return [list(shares)[bisect(totals[:-1], luck[0, 0] * totals[-1])]], None
        made = decide_in_turn([shares], requests, rows, self.rules, self.last_arms, luck, reach)
        if self.queue is None:
            return made.arms.tolist(), None
        tickets = zip(self.learner.tickets(made.arms).tolist(), made.held_out, strict=True)
        is_over = self.settled is not None
        return made.arms.tolist(), [None if held or is_over else tuple(of) for of, held in tickets]

    def _shares(
        self, requests: Requests, draws: int, rng: np.random.Generator
    ) -> tuple[dict[float, float], Floats | None]:
        if self.settled is not None and requests.menus[0].allows(self.settled):
            return {self.settled: 1.0}, None
        allocations = self.learner.allocate(requests, draws, rng)
        return allocations.by_arm(0), allocations.reach

    def _requests(self, inquiry: Inquiry) -> Requests:
        if inquiry.group is not None:
            self.offering.name_strangers([inquiry.group])
        requests = requests_of([inquiry], self.offering, None)
        if not self._is_shelf:
            return requests
        return shelves.with_shown(
            requests, lambda group: [*self.shown.get(group, {}).items()], [False]
        )

    def _flags_and_terms(self, available: Any, *terms: Any) -> tuple[Flags, dict[str, float]]:
        assert self._direct is not None
        [(_, flags, unusual)] = self._direct.alike(
            self._requests(Inquiry(available, terms=dict(terms)))
        )
        return flags, unusual

    def _cells_of(self, arm: float | None, outcome: float, sold_out: bool) -> Any:
        assert self._direct is not None
        result = Result(arm, outcome, sold_out)
        return self._direct.cells(pulls_of([result], self.offering.features))[1]

    def _teach(self, results: Sequence[Result]) -> None:
        if self._direct is not None and len(results) == 1 and results[0].count:
            cells, size = self._cells(*results[0][:3]), self._direct.ticket_size
            self._direct.teach_cells(cells, results[0].count, tickets_of(results, size))
            return
        self._untaught += results
        self.lookahead.results += sum(result.count for result in results)
        if not self._looks_ahead:  # another policy's errors belong to this call
            self._flush()


def _dated(result: Result, day: float) -> Result:
    return result._replace(setting=result.setting._replace(time=day))


def _day(result: Result) -> float:
    return math.inf if result.setting.time is None else result.setting.time
