"""The decisions that had a lot, as the columns from which the uplift is worked out."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from corbandit.analysis.uplift import Ledger
from corbandit.live import outcomes
from corbandit.live.experiment.pulls import StandingPull
from corbandit.live.experiment.state.session import Session
from corbandit.model.lines.offers import BidLine, PriceLine
from corbandit.model.lines.stock import StockLine
from corbandit.model.situations import Categories
from corbandit.model.times import DAY
from corbandit.report.experiment.census import shown_time
from corbandit.store import events

_PAST_DAYS = 56  # of a group's own, that its gain is judged against


def ledger_of(
    session: Session,
    pulls: Sequence[StandingPull],
    is_compared: Callable[[StandingPull], bool] = lambda pull: pull.first.holdout is not None,
) -> tuple[Ledger, list[StandingPull]]:
    """The ledger, and the decision in each of its rows: by default, those that had a lot."""
    by_group = session.settings.holdout_by == "group"
    owner_of = attrgetter("group" if by_group else "customer")
    rows, stand_ins = _drawn(pulls, owner_of, is_compared)
    firsts, settled = [pull.first for pull in rows], [stand_ins.get(p.first.seq, p) for p in rows]
    owners = Categories.of(map(owner_of, firsts)).codes
    held_out = np.array([bool(first.holdout) for first in firsts], np.bool_)
    groups = Categories.of(first.group for first in firsts)
    past = _daily_past(session, pulls) if by_group else {}

    @lru_cache(maxsize=4096)
    def pays(arm: Any, terms: tuple[tuple[str, float], ...]) -> tuple[float, float, float]:
        return _rewards_of_one_pull(session, arm, dict(terms))

    def column(values: Any, kind: type = float) -> Any:
        return np.array(list(values), kind)

    arms, terms = [pull.arm for pull in rows], [(*pull.terms.items(),) for pull in rows]
    baselines = [pull.arm if pull.baseline is None else pull.baseline for pull in rows]
    own, usual = (column(map(pays, each, terms)).reshape(-1, 3) for each in (arms, baselines))
    ledger = Ledger(
        lots=np.where(owners >= 0, owners, -1 - np.arange(len(rows))),
        lasts=owners >= 0,
        held_out=held_out | np.isin(owners, owners[held_out & (owners >= 0)]),
        at_baseline=column(arms) == column(baselines),
        chances=column(first.probability for first in firsts),
        groups=groups.codes + 1,
        days=column(map(shown_time, rows)) / DAY,
        ages=column(session.now - first.time for first in firsts) / DAY,
        pulls=column(pull.size if pull.counts else None for pull in settled),
        rewards=column(pull.reward if pull.counts else None for pull in settled),
        is_void=column((pull.status == "void" for pull in settled), bool),
        delays=column(map(_delay, rows)) / DAY,
        silences=column(_silence(session, pull) for pull in settled) / DAY,
        revisions=column(_revision(session, pull) for pull in rows),
        ranges=own[:, :2],
        usual_ranges=usual[:, :2],
        steps=usual[:, 2],
        past=groups.mapped([past.get(name, np.nan) for name in groups.names], np.nan),
    )
    return ledger, rows


def _drawn(
    pulls: Sequence[StandingPull],
    owner_of: Callable[[events.Event], str | None],
    is_compared: Callable[[StandingPull], bool],
) -> tuple[list[StandingPull], dict[int, StandingPull]]:
    """The decisions with a lot, and the overrides that say what void ones really earned.

    A customer's or a group's lot covers all its later decisions, even those that had moved out of
    the baseline's reach, for as long as any lots were drawn. A void decision that was made
    again, for its key or for its group's day, is left out.
    """
    rows: dict[int, StandingPull] = {}
    voids: dict[object, int] = {}
    overrides: dict[int, StandingPull] = {}
    owners: set[str | None] = set()
    until = max((pull.first.time for pull in pulls if pull.first.holdout is not None), default=0)
    for pull in pulls:
        first = pull.first
        day = None if first.dated is None else (first.group, shown_time(pull) // DAY)
        names = [name for name in (first.key, day) if name is not None]
        for seq in [voids.pop(name) for name in names if name in voids]:
            if first.was_chosen:
                rows.pop(seq, None)
            elif pull.counts and not math.isnan(pull.reward):
                overrides[seq] = pull
        is_covered = first.was_chosen and first.time <= until and owner_of(first) in owners
        if is_compared(pull) or is_covered:
            owners |= {owner_of(first)} - {None}
            rows[first.seq] = pull
            if pull.status == "void":
                voids |= dict.fromkeys(names if first.key is None else names[:1], first.seq)
    return list(rows.values()), overrides


def _delay(pull: StandingPull) -> float:
    is_reported = pull.status == "reported"
    return pull.latest.time - pull.first.time if is_reported else math.nan


def _silence(session: Session, pull: StandingPull) -> float:
    closed = pull.first.time + (session.settings.window or 0)
    return session.now - closed if pull.status == "silent" else math.nan


def _revision(session: Session, pull: StandingPull) -> float:
    """What a correction, or a report that came after the window, changed the reward by."""
    window, model = session.settings.window, session.offering.model
    is_late = pull.latest.kind == events.CORRECTION if window is None else _delay(pull) > window
    if not (is_late and pull.status == "reported"):
        return 0.0
    arm = pull.arm or 0.0
    before = [
        (outcomes.labelled_outcome(model, arm, label), count)
        for label, count in (pull.latest.replaced or {}).items()
    ]
    if not before and session.settings.silence is not None:
        before = [(outcomes.silent_outcome(model, arm, session.settings.silence), 1)]
    return pull.reward - sum(n * outcomes.reward_of(model, arm, z, pull.terms) for z, n in before)


def _rewards_of_one_pull(
    session: Session, arm: float, terms: dict[str, float]
) -> tuple[float, float, float]:
    """The least and the most, and what one more sale adds. Units at a shelf price have no most."""
    model = session.offering.model
    if model.line is None:
        least, most = model.table[int(arm)].reward_range
        return least, most, most - least
    none, one = (outcomes.reward_of(model, arm, units, terms) for units in (0.0, 1.0))
    if isinstance(model.line, PriceLine | BidLine):
        other = one
    elif isinstance(model.line, StockLine):
        other = outcomes.reward_of(model, arm, arm, terms)
    else:
        other = math.copysign(math.inf, one - none)
    return min(none, other), max(none, other), abs(one - none)


def _daily_past(session: Session, pulls: Sequence[StandingPull]) -> dict[str | None, float]:
    """What each group earned a day, on the last days before its first lot."""
    began: dict[str | None, int] = {}
    for pull in pulls:
        if pull.first.holdout is not None:
            began.setdefault(pull.first.group, pull.first.happened)
    by_day: defaultdict[str | None, defaultdict[int, float]]
    by_day = defaultdict(lambda: defaultdict(float))
    for pull in pulls:
        group, is_past = pull.first.group, pull.first.holdout is None
        if is_past and pull.counts and pull.first.happened <= began.get(group, 0):
            by_day[group][shown_time(pull) // DAY] += _past_reward(session, pull)
    return {
        group: float(np.mean([days[day] for day in sorted(days)[-_PAST_DAYS:]]))
        for group, days in by_day.items()
    }


def _past_reward(session: Session, pull: StandingPull) -> float:
    """A demand that was seen whole had no known stock, so it is met with the baseline."""
    offering = session.offering
    if pull.arm is not None or (baseline := offering.baseline_of(pull.first.group)) is None:
        return pull.reward
    stock, model = offering.arm(baseline, True), offering.model
    return sum(
        r.count * outcomes.reward_of(model, stock, r.outcome, pull.terms) for r in pull.results
    )
