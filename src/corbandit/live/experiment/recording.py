"""Recording what happened: rewards, pulls with no decision, corrections and voids."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from corbandit.errors import ConflictError, CorbanditError, DataError, NotFoundError
from corbandit.live.batches import at_row
from corbandit.live.checks import refuse_if_allocation_is_fixed, refuse_if_proving
from corbandit.live.experiment.result_rows import Reported, ResultRow, spelt
from corbandit.live.experiment.state.session import Session
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.lines.stock import StockLine
from corbandit.model.names import as_name, numeric_value
from corbandit.policies.auto import Auto
from corbandit.problems.builders import with_arms
from corbandit.store import events
from corbandit.store.events import Event

_CLOCK_SKEW = 24 * 3600 * 10**6  # a time in a file may be local, and so ahead of UTC


class Receipt(NamedTuple):
    """The id of the pull that a row was about, and whether the row was news or a repeat."""

    id: str
    new: bool


def record(
    session: Session,
    given: Sequence[object],
    places: Sequence[str] | None,
    unlisted_arms: bool,
    tills: Sequence[object] | None = None,
) -> list[Receipt]:
    """Store every row or none. `places` names the rows in errors.

    `tills` has the lines, if any, that each row sums. Such a row replaces its pull's result.
    """
    with counting_refusal(session):
        rows = []
        for index, fields in enumerate(given):
            with at_row(places, index):
                rows.append(ResultRow.read(fields, session))
        batch, receipts = _Batch(session, rows, unlisted_arms), {}
        # A policy that depends on order should meet the past in order, however a file was sorted.
        for index in sorted(range(len(rows)), key=lambda index: _when(rows[index], session.now)):
            with at_row(places, index):
                store = batch.observe if rows[index].id is None else batch.report
                receipts[index] = store(rows[index], tills[index] if tills else None)
        batch.store()
    return [receipts[index] for index in range(len(rows))]


def correct(session: Session, fields: Mapping[str, object]) -> bool:
    with counting_refusal(session):
        row = ResultRow.read(fields, session)
        latest = _latest_event(session, row.id)
        results = _reported(session, latest, row)
        if latest.kind == events.VOID:
            raise _voided(latest)
    if results == _stored(latest):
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
    session.add(_sequel(latest, session.next_seq, session.now, events.VOID, Reported(None)))
    return True


def count_refusal(session: Session, reason: object) -> None:
    """Leave a trace of a refused report, since a refused sale would otherwise pass as silence."""
    text = str(reason)[:500].encode(errors="replace").decode()
    session.append(events.REFUSAL, {"reason": text})


class _Batch:
    """Drafts the events for some rows, each of which sees the rows before it."""

    def __init__(self, session: Session, rows: Sequence[ResultRow], unlisted_arms: bool) -> None:
        self._session, self._offering, self._unlisted_arms = (
            session,
            session.offering,
            unlisted_arms,
        )
        self._new_groups = session.new_groups(
            (of.group for of in rows), (of.context for of in rows)
        )
        self._first_seq = session.next_seq + len(self._new_groups)  # they are stored first
        self._unlisted: set[float] = set()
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
        session, retired = self._session, self._arms_to_add()
        for group in self._new_groups if self.drafts else ():
            session.append(events.GROUP, group=group)
        for event in self.drafts:
            session.add(event)
        for name in retired:
            session.append(events.ARM, arm=name)
            session.append(events.RETIREMENT, arm=name)

    def report(self, row: ResultRow, lines: object) -> Receipt:
        history, offering = _history(self._histories, str(row.id)), self._offering
        latest, row = _as_offered(self._session, history[-1], row)
        if row.arm is not None and offering.name(offering.arm(row.arm, True)) != latest.arm:
            raise ConflictError(
                f"decision {row.id} was for arm {latest.arm!r}, not {str(row.arm)!r}; to record an "
                "override, give the arm with no id"
            )
        results = _reported(self._session, latest, row)
        if lines:
            detail = events.as_json({**(latest.content or {}), "lines": lines})
            return self._revise(latest._replace(detail=detail), results)
        # A retry of the first report may well arrive after its correction.
        if any(
            _stored(of) == results and (row.arm is None or of.arm == latest.arm) for of in history
        ):
            return Receipt(str(row.id), new=False)
        if latest.kind == events.VOID:
            raise _voided(latest)
        if latest.results is not None:
            raise ConflictError(
                f"{row.id} already has the outcome {_shown(_stored(latest))}, not "
                f"{_shown(results)}; if that was wrong, correct it"
            )
        history.append(_sequel(latest, self._next_seq, self._session.now, events.REWARD, results))
        self.drafts.append(history[-1])
        return Receipt(str(row.id), new=True)

    def observe(self, row: ResultRow, lines: object) -> Receipt:
        session, offering, now, seq = (
            self._session,
            self._offering,
            self._session.now,
            self._next_seq,
        )
        decision = self._standing_decision(row.key)
        value = self._arm(row, decision)
        arm = None if value is None else offering.name(value)
        results = row.reported(offering, value, offering.terms_for(row.group, row.terms))
        if row.time is not None and row.time.micros > now + _CLOCK_SKEW:
            raise DataError("the time is in the future; give the time at which it happened")
        columns = session.pull_columns(row.context, row.group, row.terms, lines=lines)
        if row.key is not None and (history := self._observed.get(row.key)):
            if lines:
                return self._revise(history[-1]._replace(arm=arm, **columns), results)
            # An old file, sent again, must undo neither a correction nor a void.
            if any(
                of.group == row.group and self._says_the_same(of, arm, results) for of in history
            ):
                return Receipt(str(history[0].id), new=False)
            raise _key_taken(row.key, history[-1], arm)
        if decision is not None and decision.arm == arm:
            raise ConflictError(
                f"key {row.key!r} has the decision {decision.id} on this arm, so the pull would "
                "count twice; record the result by that id or, for another pull, use another key"
            )
        pull_id = events.new_id(events.OBSERVATION, seq)
        pulled, moment = _when(row, now), row.time or session.present
        columns |= _columns(results)
        columns |= {"key": row.key, "customer": row.customer, "zone": moment.zone}
        columns["dated"] = None if moment.micros == pulled else moment.micros
        event = Event(seq, now, events.OBSERVATION, pull_id, seq, pulled, arm, **columns)
        self._observed[row.key] = [event]
        self.drafts.append(event)
        return Receipt(pull_id, new=True)

    def _revise(self, latest: Event, results: Reported) -> Receipt:
        kind = events.REWARD if latest.results is None else events.CORRECTION
        self.drafts.append(_sequel(latest, self._next_seq, self._session.now, kind, results))
        return Receipt(str(latest.id), new=True)

    def _arm(self, row: ResultRow, decision: Event | None) -> float | None:
        """A past price or quantity needn't be on the list."""
        offering, policy = self._offering, self._offering.policy
        if row.arm is None:
            if decision is None and isinstance(offering.model.line, StockLine):
                return None
            raise _unaddressed(row.key, decision)
        is_past = self._unlisted_arms or row.time is not None
        arm = offering.arm(row.arm, is_past and not (policy is None or policy.proves))
        self._unlisted |= {arm} - offering.names.keys()
        return arm

    def _arms_to_add(self) -> list[str]:
        """Every policy but `auto` learns from its table alone, so that must list past prices."""
        offering = self._offering
        if not (self._unlisted and self.drafts) or type(offering.policy) is Auto:
            return []
        larger = with_arms(offering.model, sorted(self._unlisted))
        self._session.settings.check_offering(self._session.settings.offering(larger))
        return list(larger.arms[len(offering.model.arms) :])

    def _says_the_same(self, event: Event, arm: str | None, results: Reported) -> bool:
        if event.arm == arm or arm is not None or not (top := self._offering.names):
            return event.arm == arm and _stored(event) == results
        # Release 0.2 stored a whole demand as the sales of the largest quantity.
        most, counts = max(top), results.counts or {}
        cut = {self._offering.name(min(float(units), most)): n for units, n in counts.items()}
        return event.arm == top[most] and event.results == cut

    def _standing_decision(self, key: str | None) -> Event | None:
        history = self._decided.get(key)
        return history[0] if history and history[-1].kind != events.VOID else None

    @property
    def _next_seq(self) -> int:
        return self._first_seq + len(self.drafts)


@contextmanager
def counting_refusal(session: Session) -> Iterator[None]:
    try:
        yield
    except CorbanditError as error:
        count_refusal(session, error)
        raise


def _as_offered(session: Session, pull: Event, row: ResultRow) -> tuple[Event, ResultRow]:
    """A planned day and its result, under what was really on sale.

    A quantity or a shelf price may have been changed by hand, and the plan may know of the stock.
    """
    offering, content, line = session.offering, pull.content or {}, session.offering.model.line
    is_a_day = isinstance(line, ShelfLine) or (
        isinstance(line, StockLine) and pull.dated is not None
    )
    if not (line and is_a_day and pull.was_chosen):
        return pull, row
    if row.arm is not None:
        pull = pull._replace(arm=offering.name(offering.arm(row.arm, True)))
    if row.terms:
        own = {**content.get("terms", {}), **row.terms}
        pull = pull._replace(
            terms=session.pull_columns((), pull.group, own)["terms"],
            detail=events.as_json({**content, "terms": own}),
        )
    stock = content.get("on_hand" if isinstance(line, StockLine) else "left")
    if stock is None or row.sold_out is not None or row.outcome is None:
        return pull, row
    terms = line.all_terms | (pull.parsed(pull.terms) or {})
    if isinstance(line, StockLine) and not terms["lead_time"]:
        stock += session.arm_of(pull) or 0
    return pull, row._replace(sold_out=numeric_value(as_name(row.outcome)) == round(stock, 9))


def _when(row: ResultRow, now: int) -> int:
    return now if row.time is None else min(row.time.micros, now)


def _reported(session: Session, pull: Event, row: ResultRow) -> Reported:
    """A row's result, for a pull that is in the log. A reward is read under the pull's terms."""
    results = row.reported(session.offering, session.arm_of(pull), pull.parsed(pull.terms) or {})
    if pull.tickets is not None and list((results.counts or {}).values()) != [1]:
        refuse_if_proving(session.settings.policy, "a count", "make a decision for each customer")
    return results


def _stored(pull: Event) -> Reported:
    return Reported(pull.results, None if pull.sold_out is None else bool(pull.sold_out))


def _columns(results: Reported) -> dict[str, Any]:
    return events.result_columns(results.counts) | {"sold_out": results.sold_out}


def _shown(results: Reported) -> str:
    counts, sold_out = results
    text = repr(next(iter(counts))) if counts and list(counts.values()) == [1] else str(counts)
    return text if sold_out is None else f"{text} ({'' if sold_out else 'not '}sold out)"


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


def _sequel(latest: Event, seq: int, time: int, kind: str, results: Reported) -> Event:
    """The next event about the same pull."""
    replaced: dict[str, Any] = {"replaces": latest.outcome, "replaced_counts": latest.counts}
    columns = replaced | _columns(results)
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


def _key_taken(key: str, latest: Event, arm: str | None) -> ConflictError:
    if latest.kind == events.VOID:
        return ConflictError(
            f"key {key!r} belongs to {latest.id}, which was voided; record this with a new key"
        )
    remedy = f"or correct {latest.id}"
    where = "" if latest.arm is None else f" on arm {latest.arm!r}"
    if arm != latest.arm:  # which no correction changes
        remedy = f"and void {latest.id} if its arm was wrong"
    return ConflictError(
        f"key {key!r} already has the outcome {_shown(_stored(latest))}{where}; use another key, "
        f"{remedy}"
    )
