"""Keeping a policy's slow work outside the store's lock."""

import threading
from contextlib import suppress
from functools import partial

from corbandit.errors import StoreError
from corbandit.forking import renew_after_fork
from corbandit.live.experiment import allocating, choosing
from corbandit.live.experiment.allocating import Prepared
from corbandit.live.experiment.choosing import Decision, Wanted, Wish
from corbandit.live.experiment.learning.teaching import Teacher
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.log_summary import Scope
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.state.transactions import Transactions


class Decider:
    """One experiment's policy in one process. Threads take turns to teach it."""

    def __init__(self, log: Transactions, settings: Settings) -> None:
        self._log, self._settings = log, settings
        renew_after_fork(self, Decider._start)

    def _start(self) -> None:
        self.teacher, self._teaching = Teacher(), threading.Lock()
        self._latest_wanted: set[Scope] = set()

    def decide(self, wishes: list[Wish]) -> list[Decision]:
        """Most requests find an allocation in the log. For the rest, one is made with no lock."""
        self._settings.required_policy()
        from_log = partial(choosing.decide, wishes=wishes, prepared=None)
        found = self._log.write(from_log)
        if isinstance(found, Wanted) and self._has_waited_for(found):
            found = self._log.write(from_log)
        while isinstance(found, Wanted):
            with self._teaching:
                self._latest_wanted = set(found.settings)
                with self._log.reading() as session:
                    prepared = allocating.prepare(session, self.teacher, found.settings)
                found = self._log.write(partial(self._save_and_decide, wishes, prepared))
        return found

    def digest(self) -> None:
        """Learn from a large batch now, so that no customer and no list has to wait for that."""
        from corbandit.report.experiment import status

        if self._settings.policy is None:
            return
        with suppress(StoreError):  # the batch is stored, whatever happens here
            with self._teaching:
                with self._log.reading() as session:
                    if not self._settings.running_policy(session.model).counts_suffice:
                        self.teacher.informed(session)
                    is_stale = status.cached(session.log, session.now) is None
                if self.teacher.has_unsaved:
                    self._log.write(self.teacher.save)
            if is_stale:
                status.refresh(self._log)

    def _has_waited_for(self, wanted: Wanted) -> bool:
        """Let a thread that is making the same allocations finish. Its waiters share one commit."""
        if self._teaching.locked() and wanted.settings.keys() <= self._latest_wanted:
            with self._teaching:
                return True
        return False

    def _save_and_decide(
        self, wishes: list[Wish], prepared: Prepared, session: Session
    ) -> list[Decision] | Wanted:
        self.teacher.save(session)
        return choosing.decide(session, wishes, prepared)
