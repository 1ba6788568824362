"""Recording what happened: rewards, pulls with no decision, corrections and voids."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

from corbandit.errors import ConflictError, CorbanditError, DataError, NotFoundError, located
from corbandit.live.experiment import changes
from corbandit.live.experiment.result_rows import ResultRow, past_model, results_of, spelt
from corbandit.live.experiment.state.session import Session
from corbandit.live.requests import refuse_if_allocation_is_fixed, refuse_if_proving
from corbandit.model.model import Model
from corbandit.store import events
from corbandit.store.events import Event

_CLOCK_SKEW = 24 * 3600 * 10**6  # a time in a file may be local, and so ahead of UTC


class Receipt(NamedTuple):
    """The id of the pull that a row was about, and whether the row was news or a repeat."""

    id: str
    new: bool


def record(
    session: Session, given: Sequence[object], places: Sequence[str] | None, unlisted_arms: bool
) -> list[Receipt]:
    """Store every row or none. `places` names the rows in errors."""

    def at(index: int) -> AbstractContextManager[None]:
        return nullcontext() if places is None else located(places[index])

    with _counting_refusal(session):
        rows = []
        for index, fields in enumerate(given):
            with at(index):
                rows.append(ResultRow.read(fields, session.settings.features))
        batch = _Batch(session, rows, past_model(session, rows, unlisted_arms))
        receipts = {}
        # A belief follows drift best if it meets the past in order, however a file was sorted.
        for index in sorted(range(len(rows)), key=lambda index: _when(rows[index], session.now)):
            with at(index):
                row = rows[index]
                receipts[index] = batch.observe(row) if row.id is None else batch.report(row)
        session.summary.vocabulary.admit(*(row.context for row in rows))
    batch.store()
    return [receipts[index] for index in range(len(rows))]


def correct(session: Session, fields: Mapping[str, object]) -> bool:
    with _counting_refusal(session):
        row = ResultRow.read(fields, session.settings.features)
        latest = _latest_event(session, row.id)
        results = _reported(session, latest, row)
        if latest.kind == events.VOID:
            raise _voided(latest)
    if results == latest.results:
        return False
    session.add(_sequel(latest, session.next_seq, session.now, events.CORRECTION, results))
    return True


def void(session: Session, pull_id: object) -> bool:
    latest = _latest_event(session, pull_id)
    if latest.kind == events.VOID:
        return False
    if latest.was_chosen:
        action, remedy = "dropping a decision", "correct its outcome instead"
        refuse_if_allocation_is_fixed(session.settings.policy, action, remedy)
    session.add(_sequel(latest, session.next_seq, session.now, events.VOID, None))
    return True


def count_refusal(session: Session, reason: object) -> None:
    """Leave a trace of a refused report, since a refused sale would otherwise pass as silence."""
    text = str(reason)[:500].encode(errors="replace").decode()
    session.append(events.REFUSAL, {"reason": text})


class _Batch:
    """Drafts the events for some rows, each of which sees the rows before it."""

    def __init__(self, session: Session, rows: Sequence[ResultRow], model: Model) -> None:
        self._session, self._model = session, model
        self._new_groups = session.new_groups(row.group for row in rows)
        # The new arms and groups are stored first, and an arm takes two events.
        added = 2 * (len(model.arms) - len(session.model.arms))
        self._first_seq = session.next_seq + added + len(self._new_groups)
        keyed = session.log.matching("key", {row.key for row in rows if row.key is not None})
        ids = [row.id for row in rows] + [pull.id for pull in keyed]
        self._histories = _histories(session, list(filter(None, ids)))
        self._decided: dict[str | None, list[Event]] = {}  # histories, by key
        self._observed: dict[str | None, list[Event]] = {}
        for pull in keyed:
            by_key = self._decided if pull.was_chosen else self._observed
            by_key[pull.key] = self._histories[pull.id]
        self.drafts: list[Event] = []

    def store(self) -> None:
        if self.drafts:
            changes.add_retired(self._session, self._model)
            self._session.admit((), self._new_groups)
        for event in self.drafts:
            self._session.add(event)

    def report(self, row: ResultRow) -> Receipt:
        history = _history(self._histories, str(row.id))
        latest, model = history[-1], self._model
        if row.arm is not None and model.arms[model.arm_index(row.arm)] != latest.arm:
            raise ConflictError(
                f"decision {row.id} was for arm {latest.arm!r}, not {str(row.arm)!r}; to record an "
                "override, give the arm with no id"
            )
        results = _reported(self._session, latest, row)
        # A retry of the first report may well arrive after its correction.
        if any(results == event.results for event in history):
            return Receipt(str(row.id), new=False)
        if latest.kind == events.VOID:
            raise _voided(latest)
        if latest.results is not None:
            raise ConflictError(
                f"{row.id} already has the outcome {_shown(latest.results)}, not "
                f"{_shown(results)}; if that was wrong, correct it"
            )
        history.append(_sequel(latest, self._next_seq, self._session.now, events.REWARD, results))
        self.drafts.append(history[-1])
        return Receipt(str(row.id), new=True)

    def observe(self, row: ResultRow) -> Receipt:
        model, now, seq = self._model, self._session.now, self._next_seq
        decision = self._standing_decision(row.key)
        if row.arm is None:
            raise _unaddressed(row.key, decision)
        arm = model.arms[model.arm_index(row.arm)]
        terms = self._session.stored_terms(row.terms)
        results = results_of(row, model, arm, terms, self._session.settings.policy)
        if row.time is not None and row.time > now + _CLOCK_SKEW:
            raise DataError("the time is in the future; give the time at which it happened")
        if row.key is not None and (history := self._observed.get(row.key)):
            # An old file, sent again, must undo neither a correction nor a void.
            if any(
                (event.arm, event.results, event.group) == (arm, results, row.group)
                for event in history
            ):
                return Receipt(str(history[0].id), new=False)
            raise _key_taken(row.key, history[-1], arm)
        if decision is not None and decision.arm == arm:
            raise ConflictError(
                f"key {row.key!r} has the decision {decision.id} on this arm, so the pull would "
                "count twice; record the result by that id or, for another pull, use another key"
            )
        pull_id = events.new_id(events.OBSERVATION, seq)
        pulled = _when(row, now)
        context = events.as_json(self._session.settings.features.by_name(row.context))
        about = {"key": row.key, "group": row.group, "context": context, "terms": terms}
        columns: dict[str, Any] = about | events.result_columns(results)
        event = Event(seq, now, events.OBSERVATION, pull_id, seq, pulled, arm, **columns)
        self._observed[row.key] = [event]
        self.drafts.append(event)
        return Receipt(pull_id, new=True)

    def _standing_decision(self, key: str | None) -> Event | None:
        history = self._decided.get(key)
        return history[0] if history and history[-1].kind != events.VOID else None

    @property
    def _next_seq(self) -> int:
        return self._first_seq + len(self.drafts)


@contextmanager
def _counting_refusal(session: Session) -> Iterator[None]:
    try:
        yield
    except CorbanditError as error:
        count_refusal(session, error)
        raise


def _when(row: ResultRow, now: int) -> int:
    return now if row.time is None else min(row.time, now)


def _reported(session: Session, pull: Event, row: ResultRow) -> dict[str, int]:
    """A row's result, for a pull that is in the log. A reward is read under the pull's terms."""
    policy = session.settings.policy
    results = results_of(row, session.model, str(pull.arm), pull.terms, policy)
    if pull.tickets is not None and list(results.values()) != [1]:
        refuse_if_proving(policy, "a count", "make a decision for each customer")
    return results


def _shown(results: Mapping[str, int] | None) -> str:
    return repr(next(iter(results))) if results and list(results.values()) == [1] else str(results)


def _histories(session: Session, ids: Sequence[str]) -> dict[str | None, list[Event]]:
    subjects = {seq for seq in map(events.seq_of, ids) if seq is not None}
    histories: dict[str | None, list[Event]] = {}
    for event in session.log.matching("subject", subjects):
        histories.setdefault(event.id, []).append(event)
    return histories


def _history(histories: dict[str | None, list[Event]], pull_id: str) -> list[Event]:
    if pull_id not in histories:
        raise NotFoundError(
            f"unknown id {pull_id!r:.60}; give the id that this experiment returned with a decision"
        )
    return histories[pull_id]


def _latest_event(session: Session, pull_id: object) -> Event:
    text = spelt(pull_id)
    return _history(_histories(session, [text]), text)[-1]


def _sequel(
    latest: Event, seq: int, time: int, kind: str, results: Mapping[str, int] | None
) -> Event:
    """The next event about the same pull."""
    replaced: dict[str, Any] = {"replaces": latest.outcome, "replaced_counts": latest.counts}
    columns = replaced | events.result_columns(results)
    return latest._replace(seq=seq, time=time, kind=kind, key=None, **columns)


def _unaddressed(key: str | None, decision: Event | None) -> DataError:
    if decision is None:
        return DataError("give a decision's id or, for a pull with no decision, the arm")
    return DataError(
        f"a result goes by its decision's id, not its key; for key {key!r}, give the id "
        f"{decision.id}"
    )


def _voided(latest: Event) -> ConflictError:
    key = "" if latest.was_chosen else ", and with a new key if it had one"
    return ConflictError(
        f"{latest.id} was voided; record the pull again, by its arm with no id{key}"
    )


def _key_taken(key: str, latest: Event, arm: str) -> ConflictError:
    if latest.kind == events.VOID:
        return ConflictError(
            f"key {key!r} belongs to {latest.id}, which was voided; record this with a new key"
        )
    remedy = f"or correct {latest.id}"
    if arm != latest.arm:  # which no correction changes
        remedy = f"and void {latest.id} if its arm was wrong"
    return ConflictError(
        f"key {key!r} already has the outcome {_shown(latest.results)} on arm {latest.arm!r}; "
        f"use another key, {remedy}"
    )
