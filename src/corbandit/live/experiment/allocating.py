"""Estimating the probabilities that decisions are sampled from. No lock is held meanwhile."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.live.experiment.learning.drawing import posterior_draws
from corbandit.live.experiment.learning.ordering import FactsInLog
from corbandit.live.experiment.learning.teaching import Teacher
from corbandit.live.experiment.state.log_summary import Allocation, Scope
from corbandit.live.experiment.state.session import Session
from corbandit.live.learner import Learner
from corbandit.live.requests import flags_of
from corbandit.model.features import Setting
from corbandit.model.line import Line
from corbandit.model.model import Model
from corbandit.numerics.rng import Rng
from corbandit.policies.base import Request
from corbandit.store import events

# Estimating an allocation takes hundreds of draws, so a busy experiment keeps one
_GROWTH = 0.05  # until the data have grown by this share,
_PATIENCE = 10_000_000  # or have changed at all and this many microseconds have passed,
_MOST_EVENTS = 2_000  # and never for longer than this.
_DRAWS = 250


class Proposal(NamedTuple):
    """An allocation that isn't in the log yet."""

    probabilities: dict[str, float]
    tickets: str | int | None  # as JSON, or the event that already holds them
    lessons: int
    lasts: int


class Prepared(NamedTuple):
    """Allocations for some scopes. They hold until the rules change."""

    rules: object
    by_scope: dict[Scope, Allocation | Proposal]


def rules_of(session: Session) -> object:
    summary = session.summary
    ending = summary.is_concluded, summary.concluded_arm
    return summary.model, summary.retired, summary.rewritten, ending


def fresh_allocation(session: Session, scope: Scope) -> Allocation | None:
    summary, known = session.summary, session.summary.allocation_for(scope)
    if known is None:
        return None
    lasts = known.lasts if session.now < known.time + _PATIENCE else 1
    is_fresh = (
        summary.lessons < known.lessons + lasts
        and summary.head < known.seq + _MOST_EVENTS
        and summary.cells.step(session.now) == summary.cells.step(known.time)
    )
    return known if is_fresh else None


def prepare(session: Session, teacher: Teacher, wanted: Mapping[Scope, Setting]) -> Prepared:
    session.close_windows()
    learner, rng = None, Rng.seeded(session.settings.seed, session.next_seq)
    by_scope: dict[Scope, Allocation | Proposal] = {}
    for scope, setting in wanted.items():
        if fresh := fresh_allocation(session, scope):
            by_scope[scope] = fresh
            continue
        learner = learner or teacher.informed(session, (at.group for at in wanted.values()))
        by_scope[scope] = _propose(session, learner, scope, setting, rng)
    return Prepared(rules_of(session), by_scope)


def request_for(session: Session, scope: Scope, setting: Setting) -> Request:
    model = session.model
    available = session.active if scope.among is None else flags_of(model, scope.among)
    if scope.terms is None:
        return Request(available, model.payoff, setting)
    line = model.line_under(json.loads(scope.terms))
    return Request(line.worth_offering(available), line, setting)


def store(session: Session, scope: Scope, proposal: Proposal) -> Allocation:
    probabilities, tickets, lessons, lasts = proposal
    if isinstance(tickets, str):
        tickets = session.append(events.TICKETS, detail=tickets).seq
    content = {"among": scope.among, "probabilities": probabilities, "lessons": lessons}
    content |= {"lasts": lasts, "day": scope.day}
    columns = {"group": scope.group, "context": scope.context, "terms": scope.terms}
    session.append(events.ALLOCATION, content, tickets=tickets, **columns)
    return session.summary.allocations[-1]


def _propose(
    session: Session, learner: Learner, scope: Scope, setting: Setting, rng: Rng
) -> Proposal:
    model, summary, floor = session.model, session.summary, session.settings.floor
    request = request_for(session, scope, setting)
    if isinstance(line := request.payoff, Line):
        learner = learner.paying(line, FactsInLog(session, learner.ticket_size > 0))
    if summary.is_concluded:
        shares = np.arange(len(model.arms)) == _final_arm(session, learner, request)
    else:
        shares = learner.allocation(request, rng, _draws(model))
        shares = floor * request.available + max(0, 1 - floor * request.available.sum()) * shares
    arms = np.flatnonzero(shares > 0).tolist()
    return Proposal(
        probabilities={model.arms[arm]: float(shares[arm]) for arm in arms},
        tickets=None if summary.is_concluded else _tickets(session, learner, arms),
        lessons=summary.lessons,
        lasts=max(1, int(_GROWTH * _evidence(session, scope))),
    )


def _final_arm(session: Session, learner: Learner, request: Request) -> int:
    """The arm that was named or proven, if it is available, or else the best on average."""
    named = session.summary.concluded_arm
    arm = learner.answer() if named is None else session.model.arm_index(named)
    if arm is not None and request.available[arm]:
        return arm
    means: Floats = posterior_draws(session, learner, request.setting, request.payoff).means
    return int(np.where(request.available, means.mean(axis=0), -np.inf).argmax())


def _evidence(session: Session, scope: Scope) -> float:
    """How much is known in this scope. A rare context learns from each result, however busy."""
    summary = session.summary
    if session.settings.lets_mix_vary:
        known = summary.allocation_for(scope)
        return min(summary.lessons, known.served if known else 0)
    return min(sum(weight for *_, weight in summary.cells.weights(session.now)), summary.decisions)


def _draws(model: Model) -> int:
    """Fewer where a draw is slow. The policy's own law is followed on average, however few."""
    return max(4, min(_DRAWS, _DRAWS * 100**2 // len(model.states) ** 2))


def _tickets(session: Session, learner: Learner, arms: list[int]) -> str | int | None:
    """These arms' tickets. They seldom change, so the last event with some is often reused."""
    if not learner.ticket_size:
        return None
    text = json.dumps({session.model.arms[arm]: learner.ticket(arm).tolist() for arm in arms})
    last = session.summary.tickets
    return last if last is not None and session.log.at(last).detail == text else text
