"""How a till's export becomes an experiment's days.

Each day is stored with its lines, and is their union over all exports. So it makes no difference
how exports are cut, overlapped, ordered or sent again.

A till knows what was sold and not what was stocked. Taking a sold-out day's sales for its demand
would make each plan smaller than the last, so a planned day is recorded as its decision's result.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from itertools import chain, count
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from corbandit.errors import ConflictError, located
from corbandit.live.experiment.state.session import Session
from corbandit.live.moments import Moment
from corbandit.live.shelves import is_shelf
from corbandit.model.features import Setting
from corbandit.model.lines.stock import StockLine
from corbandit.model.names import MAX_TEXT, as_name
from corbandit.model.situations import Situations
from corbandit.store import events
from corbandit.store.events import Event
from corbandit.tables.absences import absent_days, described, of_groups, slow_sellers, with_context
from corbandit.tables.days import UNTIMED, minutes_of
from corbandit.tables.table_rows import TableRows

GroupDay: TypeAlias = tuple[str | None, int]
Lines: TypeAlias = dict[str, list[float]]  # each line's units, by its minute of the day


class DayReport(NamedTuple):
    """A row for the log, with an id if its day is there, and the lines to store if they are new."""

    row: dict[str, Any]
    place: str
    lines: Lines | None


def day_reports(
    session: Session, table: TableRows, absent: str | None, notes: list[str]
) -> list[DayReport]:
    """The export's days, and those on which it shows that a product sold nothing."""
    stored, sold = _stored_days(session), _lines_by_day(table)
    reports = {}
    for row, at in enumerate(table.situations.settings(table.features)):
        if (day := (at.group, int(at.time or 0))) in sold:
            with located(table.place(row)):
                fields, lines = _merged(session, stored.get(day, []), sold[day], table, row, at)
            reports[day] = DayReport(fields, table.place(row), lines)
        elif any(event.results for event in stored.get(day, ())):
            reports[day] = DayReport(_repeat(stored[day]), table.source, None)

    has_stock = not np.isnan(table.pulls.arms).all()
    is_till = isinstance(session.offering.model.line, StockLine) and not has_stock
    has_prices = is_shelf(session.offering.model)
    meaning = absent or ("mixed" if is_till or has_prices else "closed")
    unsold = _unsold(session, table, stored, sold, meaning)
    if has_prices and not absent:
        unsold = of_groups(unsold, _slow_sellers(table, stored))
    prices = _known_prices(session, table, stored) if has_prices and len(unsold) else {}
    for at in unsold.settings(table.features):
        day = at.group, int(at.time or 0)
        plan = stored.get(day, [])
        fields = {"id": plan[0].id} if plan else _observation(table, at)
        if has_prices and not plan:
            earlier = (prices.get((at.group, number)) for number in count(day[1], -1))
            fields["arm"] = as_name(next(filter(None, earlier)))  # a series starts with a known day
        reports[day] = DayReport(fields | {"outcome": 0}, table.source, None)
    if len(unsold) > max(len(table) - len(sold), 0):
        notes.append(f"with what was stored before, {described(unsold)}, and sold nothing")
    if met := sum(stored[day][0].was_chosen for day in reports.keys() & stored.keys()):
        notes.append(f"{met:,} of the days had a plan, and count as its result")
    return list(reports.values())


def key_of(*parts: object) -> str:
    key = " ".join(str(part) for part in parts if part is not None)
    return key if len(key) <= MAX_TEXT else hashlib.sha256(key.encode()).hexdigest()


def _stored_days(session: Session) -> dict[GroupDay, list[Event]]:
    """Each day's pull, from its first event to its last: one with a result, or else its plan."""

    def rank(history: list[Event]) -> tuple[bool, bool, int]:
        is_void = history[-1].kind == events.VOID
        return not is_void, history[-1].results is not None, history[0].seq

    days: dict[GroupDay, list[Event]] = {}
    for history in session.log.histories(1, session.summary.head, session.summary.head):
        first, is_void = history[0], history[-1].kind == events.VOID
        if first.was_chosen:
            is_a_day = first.dated is not None and not is_void
        else:
            is_a_day = (first.key or "").startswith("day ") or (
                first.happened != first.time and not is_void
            )
        if is_a_day:
            day = first.group, math.floor(Moment(first.happened, first.zone).day)
            days[day] = max(days.get(day, history), history, key=rank)
    return days


def _slow_sellers(table: TableRows, stored: Mapping[GroupDay, list[Event]]) -> set[str | None]:
    """By the export, or by a stored day that sold a single unit."""
    known = {group for (group, _), history in stored.items() if history[-1].outcome == "1"}
    return known | slow_sellers((table.summed_from or table).pulls)


def _known_prices(
    session: Session, table: TableRows, stored: Mapping[GroupDay, list[Event]]
) -> dict[GroupDay, float | None]:
    prices = {day: session.arm_of(history[-1]) for day, history in stored.items()}
    return prices | dict(zip(_days(table.situations), table.pulls.arms.tolist(), strict=True))


def _lines_by_day(table: TableRows) -> dict[GroupDay, Lines]:
    """A day that has only lines with no quantity has none here."""
    till = table if table.summed_from is None else table.summed_from
    days: defaultdict[GroupDay, Lines] = defaultdict(dict)
    at, minutes = till.situations, minutes_of(till.situations.days).tolist()
    columns = at.groups.tolist(), at.days.tolist(), minutes, till.pulls.outcomes.tolist()
    for group, time, minute, units in zip(*columns, strict=True):
        lines = days[group, math.floor(time)]
        if not math.isnan(units):
            lines.setdefault(str(minute), []).append(int(units) if units.is_integer() else units)
    return dict(days)


def _merged(
    session: Session, history: list[Event], new: Lines, table: TableRows, row: int, at: Setting
) -> tuple[dict[str, Any], Lines | None]:
    latest = history[-1] if history else None
    if latest and latest.kind == events.VOID:  # an old file must undo no void, and no correction
        return _repeat(history), None
    known = _known_lines(session, history, new)
    lines = _union(known, new, history)
    is_whole = _total(new) == _total(known)
    is_revised = is_whole and not any(_agrees(session, of, table, row) for of in history)
    if latest and latest.results is not None and lines == known and not is_revised:
        return _repeat(history), None

    units, stock = max(_total(lines), 0), float(table.pulls.arms[row])
    fields = _observation(table, at) | {"outcome": as_name(units)}
    fields["terms"] = table.terms_of(row)
    if not math.isnan(stock):
        fields["arm"] = as_name(stock)
    if not np.isnan(flag := table.beside.get("sold_out", table.pulls.arms * np.nan)[row]):
        fields["sold_out"] = bool(flag or (latest and latest.sold_out))
    elif isinstance(session.offering.model.line, StockLine):
        planned = session.arm_of(latest) if latest and latest.was_chosen else None
        has_more = latest is not None and "on_hand" in (latest.content or {})
        if not math.isnan(stock):
            fields["sold_out"] = table.states is None and units >= stock
        elif planned is not None and units > planned and not has_more:
            fields["sold_out"] = False  # more was made than was planned
    if latest and latest.was_chosen:
        line = session.offering.model.line
        own = ["arm", "terms"]
        if isinstance(line, StockLine):
            own = [] if line.keeps else ["arm"]  # stock that keeps is no one order
        fields = {of: fields.get(of) for of in ("outcome", "sold_out", *own)}
        fields["id"] = latest.id
    elif latest:
        fields["key"] = history[0].key
    return fields, lines


def _agrees(session: Session, event: Event, table: TableRows, row: int) -> bool:
    """Whether a stored result has this row's shelf price, cost and sell-out."""
    if event.results is None or not is_shelf(session.offering.model):
        return event.results is not None
    terms = session.offering.model.line_under(event.parsed(event.terms) or {}).all_terms.items()
    return (
        math.isclose(session.arm_of(event) or 0, table.pulls.arms[row])
        and table.terms_of(row).items() <= terms
        and bool(event.sold_out or not table.pulls.sold_out[row])
    )


def _observation(table: TableRows, at: Setting) -> dict[str, Any]:
    day = date(1970, 1, 1) + timedelta(at.time or 0)
    context = table.features.by_name(at.context)
    return {"key": key_of("day", day, at.group), "time": day, "group": at.group, "context": context}


def _repeat(history: list[Event]) -> dict[str, Any]:
    reported = next(event for event in history if event.results is not None)
    told = None if reported.sold_out is None else bool(reported.sold_out)
    return {"id": reported.id, "counts": reported.results, "sold_out": told}


def _known_lines(session: Session, history: list[Event], new: Lines) -> Lines:
    """A day that was stored with no lines is known only by its total."""
    if not history:
        return {}
    if lines := (history[-1].content or {}).get("lines"):
        return dict(lines)
    totals = [float(label) for event in history for label in event.results or ()]
    # Release 0.2 cut a demand to the largest quantity, and stored that as the arm.
    most = np.inf if history[0].was_chosen else session.arm_of(history[0]) or np.inf
    if min(max(_total(new), 0), most) in totals:
        return new
    if totals and totals[-1]:
        raise _conflict(history, new)
    return {}


def _union(known: Lines, new: Lines, history: list[Event]) -> Lines:
    """Of each minute's lines, the fuller list. With no clock on one side, a day is one minute."""

    def fuller(first: Lines, second: Lines) -> Lines:
        ours, theirs = (Counter(chain(*lines.values())) for lines in (first, second))
        if ours < theirs:
            return second
        if theirs <= ours or _total(first) == _total(second):
            return first
        raise _conflict(history, new)

    if str(UNTIMED) in known.keys() | new.keys():
        return fuller(known, new)
    minutes = known.keys() | new.keys()
    return {at: fuller({at: known.get(at, [])}, {at: new.get(at, [])})[at] for at in minutes}


def _total(lines: Lines) -> float:
    return round(math.fsum(units for listed in lines.values() for units in listed), 9)


def _conflict(history: list[Event], new: Lines) -> ConflictError:
    return ConflictError(
        f"this day has other lines, with a total of {as_name(_total(new))}, than when it was "
        f"stored as {next(iter(history[-1].results or ()))}; leave the day out and, if the stored "
        f"total is wrong, correct {history[0].id}"
    )


def _unsold(
    session: Session,
    table: TableRows,
    stored: Mapping[GroupDay, list[Event]],
    sold: Mapping[GroupDay, Lines],
    meaning: str,
) -> Situations:
    """The days that the export shows to be absent, be it by their products or by their dates."""
    features, items = table.features, session.offering.items
    settled = {day: of for day, of in stored.items() if any(event.results for event in of)}
    before = [Setting(session.context_of(of[-1]), *day) for day, of in settled.items()]
    contexts = {(at.group, at.time): at.context for at in table.situations.settings(features)}
    added = [Setting(contexts.get(day, ()), *day) for day in sold if day not in settled]
    known = Situations.of([*before, *added], features)
    with located(table.source):
        was_absent = set(_days(absent_days(known[: len(before)], meaning, table.group_columns)))
        # A plan starts its product's series, as a first line does.
        plans = [day for day in stored if day not in settled and day not in sold]
        starts = Situations.of([Setting((), *day) for day in plans], features)
        absent = absent_days(known, meaning, table.group_columns, starts)
    dates = {day for _, day in sold}
    absent = absent[
        np.array([of not in was_absent or of[1] in dates for of in _days(absent)], bool)
    ]
    return with_context(absent[items.are_listed(absent)], known)


def _days(situations: Situations) -> Iterator[GroupDay]:
    return zip(situations.groups.tolist(), situations.days.astype(int).tolist(), strict=True)
