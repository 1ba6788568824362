"""Turning an allocation into a decision, after the limit on steps and the holdout's lot."""

import hashlib
from bisect import bisect
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np

from corbandit.arrays import Flags
from corbandit.live.experiment import allocating
from corbandit.live.experiment.state.log_summary import Allocation, Scope
from corbandit.live.experiment.state.session import Session
from corbandit.model.features import Context, Setting
from corbandit.store import events
from corbandit.store.events import Event


class Sampler:
    """It serves one batch, in which each decision's step is taken from the one before."""

    def __init__(self, session: Session) -> None:
        self._session, self._settings = session, session.settings
        self._last_arms: dict[str | None, str | None] = {}

    def sample(
        self,
        allocation: Allocation,
        key: str | None,
        context: Context,
        group: str | None,
        dated: int | None,
    ) -> Event:
        session, settings, seq = self._session, self._settings, self._session.next_seq
        digest = hashlib.sha256(f"{settings.seed} {seq}".encode()).digest()
        uniform, lot = ((int.from_bytes(digest[at : at + 8]) >> 11) / 2**53 for at in (0, 8))
        chances = self._within_reach(allocation, group)
        arms, edges = list(chances), list(accumulate(chances.values()))
        arm = arms[bisect(edges, uniform, hi=len(arms) - 1)]
        baseline = self._held_out_arm(allocation.scope, group)
        share = 0.0 if baseline is None else settings.holdout or 0.0
        if baseline is not None and lot < share:
            arm = baseline
        else:
            self._last_arms[group] = arm
        return session.append(
            events.DECISION,
            id=events.new_id(events.DECISION, seq),
            subject=seq,
            pulled=session.now,
            arm=arm,
            key=key,
            probability=(1 - share) * chances.get(arm, 0.0) + share * (arm == baseline),
            tickets=None if lot < share else allocation.tickets,
            group=group,
            context=events.as_json(settings.features.by_name(context)),
            terms=allocation.scope.terms,
            dated=dated,
            holdout=None if baseline is None else lot < share,
            allocation=allocation.seq,
        )

    def _held_out_arm(self, scope: Scope, group: str | None) -> str | None:
        """The baseline, if this decision can be held out on it."""
        summary, baseline = self._session.summary, self._settings.baseline_of(group)
        if not self._settings.holdout or baseline is None or summary.is_concluded:
            return None
        return baseline if self._offered(scope)[self._session.model.arm_index(baseline)] else None

    def _within_reach(self, allocation: Allocation, group: str | None) -> Mapping[str, float]:
        """The allocation, with the chance of each arm that is too far given to the nearest."""
        model, most = self._session.model, self._settings.max_step
        last = self._last_arm(group) if most and not self._session.summary.concluded_arm else None
        if most is None or last is None:
            return allocation.probabilities
        values = np.arange(len(model.arms)) if model.line is None else model.line.values
        start, active = values[model.arm_index(last)], np.sort(values[self._session.active])
        below, above = active[active < start][-most:], active[active > start][:most]
        offered = np.flatnonzero(self._offered(allocation.scope))
        low, high = below.min(initial=start), above.max(initial=start)
        overshoot = np.maximum(np.maximum(low - values[offered], values[offered] - high), 0)
        reach = offered[overshoot == overshoot.min()]
        chances: Any = Counter()
        for name, chance in allocation.probabilities.items():
            distances = np.abs(values[reach] - values[model.arm_index(name)])
            chances[model.arms[reach[distances.argmin()]]] += chance
        return {arm: min(chance, 1.0) for arm, chance in chances.items()}

    def _last_arm(self, group: str | None) -> str | None:
        if group not in self._last_arms:
            last = self._session.log.last_own_decision(group)
            self._last_arms[group] = last and last.arm
        return self._last_arms[group] or self._settings.baseline_of(group)

    def _offered(self, scope: Scope) -> Flags:
        return allocating.request_for(self._session, scope, Setting()).available
