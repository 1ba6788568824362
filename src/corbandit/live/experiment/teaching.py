"""Bringing a learner up to date with the log, from the last checkpoint that still holds."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.live.experiment import checkpoints
from corbandit.live.experiment.accounts import Accounts
from corbandit.live.experiment.ordering import Bookmark, results_after, still_holds
from corbandit.live.experiment.state.session import Session
from corbandit.live.results import pulls_of, tickets_of
from corbandit.live.saved_states import dumped_state, resume
from corbandit.model.pulls import Pulls
from corbandit.numerics.compiling import source_digest
from corbandit.policies.dated_learning import LONGEST_DELAY
from corbandit.policies.learner import Learner
from corbandit.policies.starting import start_learner

_STRETCH = 256  # the least number of pulls or events between two checkpoints
_BYTES_PER_PULL = 2_000  # writing this much of a state takes about as long as reading one pull
_MOST_IN_MEMORY = 1_000_000  # pulls since a learner was resumed, after which it is resumed anew
_GRACE = 3600 * 10**6  # for whoever forgot a customer to store a state that lacks their context


class _Lessons(NamedTuple):
    pulls: Pulls
    tickets: Floats | None
    mark: Bookmark  # after them


def taught_learner(session: Session) -> Learner:
    """A learner of the caller's own, which knows every pull that counts."""
    return LogReader().learner(session)


class LogReader:
    """It reads with no lock held, and keeps its learner between calls. One thread may use it."""

    def __init__(self) -> None:
        self._learner: Learner | None = None
        self.mark = self._resumed_at = self._checkpointed = Bookmark()
        self._seen = 0, 0  # the event that the learner is up to date with, and its time
        self._stamp, self._erased, self._stretch = "", 0, _STRETCH
        self.unsaved: dict[Bookmark, str] = {}
        self.accounts = Accounts()

    def learner(self, session: Session, is_patient: bool = True) -> Learner:
        """If patient, it keeps its learner after a customer is forgotten, until a checkpoint that
        lacks their context has been stored."""
        kept, self._learner = self._learner, None  # so that a failure leaves none behind
        earliest = math.inf
        for learner, mark in self._starts(session, kept, is_patient):
            if learner.horizon <= earliest:
                news = list(_lessons_after(session, learner, mark))
                earliest = min(_days(lessons.pulls).min(initial=math.inf) for lessons in news)
                if learner.horizon <= earliest:
                    break
        if learner is not kept:
            self._stamp, self._erased, self.unsaved = _stamp(session), session.summary.erased[0], {}
            self._resumed_at = self._checkpointed = mark
        self._teach(session, learner, news)
        self._learner, self._seen = learner, (session.summary.head, session.summary.time)
        return learner

    def save(self, session: Session) -> None:
        """Store the checkpoints that were taken. The session must be a writer's."""
        taken, self.unsaved = self.unsaved, {}
        if taken and self._learner and self._is_current(session) and session.log.has(*self._seen):
            has_tickets = self._learner.ticket_size > 0
            holds = still_holds(session, self._seen[0], has_tickets)
            if sound := {mark: state for mark, state in taken.items() if holds(mark)}:
                checkpoints.store(session, _cache_stamp(session), has_tickets, sound)

    def _starts(
        self, session: Session, kept: Learner | None, is_patient: bool
    ) -> Iterator[tuple[Learner, Bookmark]]:
        """Learners to carry on from, the furthest first, and last a fresh one."""
        if kept is not None and self._can_keep(session, kept, is_patient):
            yield kept, self.mark
        policy, setup = session.settings.required_policy(), session.offering.setup
        fresh, stamp = start_learner(policy, setup), _cache_stamp(session)
        for mark in reversed(checkpoints.sound(session, stamp, fresh.ticket_size > 0)):
            if (state := checkpoints.state_at(session, stamp, mark)) is not None:
                self._note_size(state)
                if resume(fresh, state):
                    yield fresh, mark
                fresh = start_learner(policy, setup)
        yield fresh, Bookmark()

    def _can_keep(self, session: Session, kept: Learner, is_patient: bool) -> bool:
        may_lag = is_patient and session.now < session.summary.erased[1] + _GRACE
        if not self._is_current(session) and not (
            may_lag
            and self._stamp == _stamp(session)
            and not checkpoints.exist(session, _cache_stamp(session))
        ):
            return False
        return (
            self._checkpointed.taught < self._resumed_at.taught + _MOST_IN_MEMORY
            and self._seen[0] <= session.summary.head
            and session.log.has(*self._seen)
            and still_holds(session, self._seen[0], kept.ticket_size > 0)(self.mark)
        )

    def _is_current(self, session: Session) -> bool:
        return (self._stamp, self._erased) == (_stamp(session), session.summary.erased[0])

    def _teach(self, session: Session, learner: Learner, news: list[_Lessons]) -> None:
        """On a long way, take a checkpoint each time that what remains has halved."""
        self.mark = news[-1].mark
        distance = self.mark.taught - news[0].mark.taught
        for lessons, is_in_order in zip(news, _may_pause_after(news), strict=True):
            learner.teach(lessons.pulls, lessons.tickets)
            remaining = self.mark.taught - lessons.mark.taught
            if is_in_order and self._stretch <= remaining <= distance // 2:
                self._take_checkpoint(learner, lessons.mark)
                distance = remaining
        if self._is_due() and self._is_current(session):
            stored = checkpoints.sound(session, _cache_stamp(session), learner.ticket_size > 0)
            if stored and not self.unsaved:  # another process may have stored one lately
                self._checkpointed = stored[-1]
            if self._is_due():
                self._take_checkpoint(learner, self.mark)

    def _is_due(self) -> bool:
        here, last = self.mark, self._checkpointed
        passed = max(here.taught - last.taught, here.next_arrival - last.next_arrival)
        return passed >= self._stretch

    def _take_checkpoint(self, learner: Learner, mark: Bookmark) -> None:
        if (state := dumped_state(learner)) is None:
            self._resumed_at = mark  # there is nothing to resume from
        else:
            self.unsaved[mark] = state
            self._note_size(state)
        self._checkpointed = mark

    def _note_size(self, state: str) -> None:
        self._stretch = max(_STRETCH, len(state) // _BYTES_PER_PULL)


def _lessons_after(session: Session, learner: Learner, mark: Bookmark) -> Iterator[_Lessons]:
    size, features = learner.ticket_size, learner.setup.features
    for results, after in results_after(session, mark, size > 0, _STRETCH):
        yield _Lessons(pulls_of(results, features), tickets_of(results, size), after)


def _days(pulls: Pulls) -> Floats:
    return np.floor(pulls.situations.days)


def _may_pause_after(news: list[_Lessons]) -> list[bool]:
    """Not before much older results, for whose sake `auto` would have to learn all again."""
    latest = np.maximum.accumulate([_days(each.pulls).max(initial=-math.inf) for each in news])
    earliest = [_days(each.pulls).min(initial=math.inf) for each in reversed(news)]
    following = np.minimum.accumulate(earliest)[::-1][1:]
    return [*(following >= latest[:-1] - LONGEST_DELAY).tolist(), False]


def _stamp(session: Session) -> str:
    """All that a state depends on besides the results. It doesn't depend on the terms set."""
    return f"{session.summary.model[-1]} {session.offering.setup_digest}"


def _cache_stamp(session: Session) -> str:
    return f"{source_digest()} {_stamp(session)} {session.summary.erased[0]}"
