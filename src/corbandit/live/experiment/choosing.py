"""Making decisions: each is sampled from an allocation in the log, so its probability is exact."""

import hashlib
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from corbandit.errors import ConflictError, OptionError
from corbandit.forking import renew_after_fork
from corbandit.live import batches
from corbandit.live.experiment import allocating
from corbandit.live.experiment.accounts import Accounts
from corbandit.live.experiment.allocating import NewAllocation
from corbandit.live.experiment.decisions import (
    Asked,
    CheckedBatch,
    Decision,
    check_listed,
    check_repeat,
    checked_batch,
    inquiry_columns,
)
from corbandit.live.experiment.planned_days import PlannedDay, planned_days
from corbandit.live.experiment.settings import uniform_of
from corbandit.live.experiment.state.log_summary import LoggedAllocation
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.state.transactions import Transactions
from corbandit.live.experiment.teaching import LogReader
from corbandit.live.inquiries import decide_in_turn
from corbandit.live.shelves import is_shelf
from corbandit.policies.deciding import Rules
from corbandit.store import events
from corbandit.store.events import Event

_Found = Mapping[str, LoggedAllocation | NewAllocation]  # by the key of what they serve


class _Unallocated(NamedTuple):
    """A batch that can't be decided yet, and an inquiry for each allocation that it needs."""

    batch: CheckedBatch
    needs: dict[str, int]


class Chooser:
    """One experiment's policy in one process. Threads take turns to use its learner."""

    def __init__(self, log: Transactions) -> None:
        self._log = log
        renew_after_fork(self, Chooser._start)

    def _start(self) -> None:
        self._reader, self._learning = LogReader(), threading.Lock()

    def choose(self, asked: Asked) -> list[Decision]:
        """Most requests find their allocation in the log. For the rest, the store's lock is let go
        while the learner catches up and allocates."""
        answer = self._log.write(partial(self._decide, asked, None, {}))
        while isinstance(answer, _Unallocated):
            with self._learning:
                with self._log.reading() as session:
                    found = self._allocations(session, answer)
                decide = partial(self._decide, asked, answer.batch, found)
                if any(isinstance(each, NewAllocation) for each in found.values()):
                    answer = self._log.write(partial(self._saving_first, decide))
                    continue
            answer = self._log.write(decide)  # another thread made them, and its waiters share this
        return answer

    def catch_up(self) -> None:
        """Learn all that is new and store the checkpoints, so that no customer waits for that."""
        with self._learning:
            with self._log.reading() as session:
                self._reader.learner(session, is_patient=False)
            if self._reader.unsaved:
                self._log.write(self._reader.save)

    def _decide(
        self, asked: Asked, batch: CheckedBatch | None, found: _Found, session: Session
    ) -> list[Decision] | _Unallocated:
        """Under the store's lock: check, find the allocations, decide and log."""
        if batch is None or batch.changed != session.summary.changed:
            batch, found = checked_batch(session, asked), {}
        unkeyed, days = (
            batch,
            planned_days(session, batch)
            if asked.by_day or is_shelf(session.offering.model)
            else {},
        )
        batch = _keyed_by_day(session, batch, days) if days else batch
        by_key, void = _earlier_decisions(session, batch)
        new = _rows_to_decide(session, batch, by_key, asked)
        check_listed(batch, new, asked.places)
        inquiries = list(map(batch.inquiry, new))
        check_within_window(session, [each.time.micros for each in inquiries if each.time])
        groups = session.new_groups(
            (of.group for of in inquiries), (of.context for of in inquiries)
        )

        needs = {batch.allocation_keys[batch.inquiry_of[row]]: batch.inquiry_of[row] for row in new}
        ready = {key: allocating.fresh(session, key) or found.get(key) for key in needs}
        if None in ready.values():
            return _Unallocated(unkeyed, needs)

        for row in days.keys() & new:
            if not days[row].is_settled(session):
                days[row].withdraw(session)
        for group in groups:
            session.append(events.GROUP, group=group)
        logged = {
            key: allocating.store(session, key, each) if isinstance(each, NewAllocation) else each
            for key, each in ready.items()
            if each is not None
        }
        decided = log_decisions(session, batch, new, logged, days, self._reader.accounts)
        made = dict(zip(new, decided, strict=True))
        by_key |= {event.key: event for event in made.values()}
        answers = [made.get(row) or by_key[key] for row, key in enumerate(batch.keys)]
        return [Decision.of(it, row in made, it.seq in void) for row, it in enumerate(answers)]

    def _allocations(self, session: Session, wanted: _Unallocated) -> _Found:
        batch, needs = wanted
        if batch.changed != session.summary.changed:
            return {}
        found = {key: known for key in needs if (known := allocating.fresh(session, key))}
        if not (keys := [key for key in needs if key not in found]):
            return found
        requests = batch.requests[np.array([needs[key] for key in keys])]
        made = allocating.allocate(session, self._reader, requests, keys)
        return found | dict(zip(keys, made, strict=True))

    def _saving_first(
        self, decide: partial[list[Decision] | _Unallocated], session: Session
    ) -> list[Decision] | _Unallocated:
        self._reader.save(session)
        return decide(session)


def log_decisions(
    session: Session,
    batch: CheckedBatch,
    rows: list[int],
    logged: Mapping[str, LoggedAllocation],
    days: Mapping[int, PlannedDay],
    accounts: Accounts,
    stocks: Sequence[float | None] = (),
    rules: Rules | None = None,
) -> list[Event]:
    """Sample a decision for each of these rows from its allocation, under the rules in force.

    `stocks` has what each inquiry's day has on hand already, where that is known.
    """
    if not rows:
        return []
    offering, rules, seed = (
        session.offering,
        rules or rules_in_force(session),
        session.settings.seed,
    )
    used = sorted({batch.inquiry_of[row] for row in rows})
    inquiry_of = np.array(used).searchsorted([batch.inquiry_of[row] for row in rows])
    inquiries = [batch.inquiries[at] for at in used]
    allocations = [logged[batch.allocation_keys[at]] for at in used]
    shares = [
        {offering.arm(of, True): p for of, p in it.probabilities.items()} for it in allocations
    ]
    lots = (session.settings.lot(batch.inquiry(row).group, batch.customers[row]) for row in rows)
    seqs = (
        (row in days and days[row].first) or seq for seq, row in enumerate(rows, session.next_seq)
    )
    luck = [_luck(seed, seq, lot) for seq, lot in zip(seqs, lots, strict=True)]
    last_arms = _last_arms(session, {each.group for each in inquiries}) if rules.max_step else {}
    reach = np.array([each.reach for each in allocations]) if allocations[0].reach else None
    decided = decide_in_turn(
        shares, batch.requests[np.array(used)], inquiry_of, rules, last_arms, np.array(luck), reach
    )
    if accounts.catch_up(session):
        each = batch.requests[np.array(used)[inquiry_of]], [shares[at] for at in inquiry_of]
        decided = accounts.within_limits(session, *each, decided)
    columns = [
        inquiry_columns(
            session,
            each,
            on_hand=stocks[at] if stocks else None,
            left=accounts.left_on_shelf(session, each.group),
        )
        for at, each in zip(used, inquiries, strict=True)
    ]
    return [
        session.append(
            events.DECISION,
            id=events.new_id(events.DECISION, session.next_seq),
            subject=session.next_seq,
            pulled=session.now,
            arm=offering.name(arm),
            key=batch.keys[row],
            customer=batch.customers[row],
            probability=probability,
            holdout=is_held_out if had_lot else None,
            allocation=allocations[at].seq,
            tickets=None if is_held_out else allocations[at].tickets,
            **columns[at],
        )
        for row, at, arm, probability, had_lot, is_held_out in zip(
            rows, inquiry_of.tolist(), *(column.tolist() for column in decided), strict=True
        )
    ]


def _keyed_by_day(
    session: Session, batch: CheckedBatch, days: Mapping[int, PlannedDay]
) -> CheckedBatch:
    """With no time given, a result ends a shelf price's period, and the next begins."""
    keys = list(batch.keys)
    for row, day in days.items():
        is_dated = batch.inquiry(row).time is not None
        stands = is_dated if day.is_settled(session) else day.answers(session, batch, row)
        keys[row] = day.key if stands else day.free_key
    return batch._replace(keys=keys)


def _earlier_decisions(
    session: Session, batch: CheckedBatch
) -> tuple[dict[str | None, Event], set[int | None]]:
    """The decisions that the batch's keys have, and which of them are void."""
    found = session.log.matching("key", {key for key in batch.keys if key is not None})
    by_key = {event.key: event for event in found if event.kind == events.DECISION}
    subjects = {event.seq for event in by_key.values() if session.summary.voided_decisions}
    histories = session.log.matching("subject", subjects)
    return by_key, {event.subject for event in histories if event.kind == events.VOID}


def _rows_to_decide(
    session: Session, batch: CheckedBatch, by_key: Mapping[str | None, Event], asked: Asked
) -> list[int]:
    new, first_with = [], dict[str, int]()
    for row, key in enumerate(batch.keys):
        if key in by_key:
            with batches.at_row(asked.places, row):
                check_repeat(session, batch, row, by_key[key])
        elif key is None or first_with.setdefault(key, row) == row:
            new.append(row)
        elif batch.inquiry(row) != batch.inquiry(first_with[key]):
            with batches.at_row(asked.places, row):
                raise ConflictError(f"an earlier row has the key {key!r} too; give each its own")
    return new


def check_within_window(session: Session, times: list[int]) -> None:
    window = session.settings.window
    if window is not None and times and max(times) >= session.now + window:
        raise OptionError(
            "the window runs from now, so it would close before the time that this decision is "
            "for, and count it as silence; decide nearer to that time"
        )


def rules_in_force(session: Session) -> Rules:
    """Once concluded, only the way to the best arm is still taken in steps."""
    summary, rules = session.summary, session.settings.rules
    if not summary.is_concluded:
        return rules
    return Rules(max_step=None if summary.concluded_arm else rules.max_step)


def _luck(seed: int, seq: int, lot: float | None) -> tuple[float, float]:
    """The number that picks the arm, and the holdout's lot, unless a customer or group has one."""
    own = hashlib.sha256(f"{seed} {seq}".encode()).digest()
    return uniform_of(own), uniform_of(own[8:]) if lot is None else lot


def _last_arms(session: Session, groups: set[str | None]) -> dict[str | None, float]:
    latest = {group: session.log.last_own_decision(group) for group in groups}
    return {group: session.arm_of(last) or 0.0 for group, last in latest.items() if last}
