"""An experiment's plan: the one that `corbandit.plan` makes, with each row a logged decision."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.forecasts import Forecaster
from corbandit.errors import ConflictError, DataError, OptionError
from corbandit.live.batches import MAX_BATCH
from corbandit.live.experiment import allocating
from corbandit.live.experiment.allocating import NewAllocation
from corbandit.live.experiment.choosing import check_within_window, log_decisions, rules_in_force
from corbandit.live.experiment.decisions import Asked, CheckedBatch, checked_batch
from corbandit.live.experiment.planned_days import PlannedDay, planned_days
from corbandit.live.experiment.pulls import standing_pulls, stock_is_out_of_date
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.state.transactions import Transactions
from corbandit.live.experiment.teaching import LogReader
from corbandit.live.results import pulls_of
from corbandit.model.features import Features
from corbandit.model.position import Position
from corbandit.model.requests import Requests
from corbandit.phrasing import argument
from corbandit.planning.agenda import Agenda, draw_up
from corbandit.planning.recent_sales import RecentSales
from corbandit.planning.remarks import first_rows
from corbandit.planning.results import Plan
from corbandit.planning.sheets import DRAWS, laid_out, plan_rng, planned_line
from corbandit.policies.deciding import Rules
from corbandit.policies.ordering.horizons import period_length
from corbandit.store import events
from corbandit.tables.field_names import headers_of
from corbandit.tables.table_rows import TableRows


class _Draft(NamedTuple):
    """A plan that isn't in the log yet."""

    batch: CheckedBatch
    days: dict[int, PlannedDay]
    requests: Requests
    allocations: list[NewAllocation]


def live_plan(
    log: Transactions, future: Any, periods: int, capacity: float | None, reading: Mapping[str, Any]
) -> Plan:
    """The slow work is done with no lock held, and again if another process got in between."""
    reader = LogReader()
    while True:
        with log.reading() as session:
            offering, seed = session.offering, session.settings.seed
            line, belief = (
                planned_line(offering.current_model, capacity),
                reader.learner(session).belief,
            )
            if not isinstance(belief, Forecaster):
                raise OptionError("only auto forecasts demand, as a plan needs; use choose instead")
            _check_capacity(session, capacity)
            _check_stock(session)
            history = _history(session, reading)
            recent, days = RecentSales.of(history.pulls), belief.coming_days(periods)
            if np.isnan(days).any():  # there are no results yet
                days = np.floor(session.present.day) + 1 + np.arange(periods)
            agenda = draw_up(
                offering.current_model, history, recent, offering.items, days,
                period_length(belief), future, reading,
            )  # fmt: skip
            draft = _drafted(session, reader, agenda, capacity)
            requests = reader.accounts.paced(session, draft.requests, belief)
        if made := log.write(partial(_stored, draft, reader)):
            ids, arms = made
            plan = laid_out(line, belief, history, recent, agenda, requests, arms, seed)
            return replace(plan, ids=ids)


def _check_capacity(session: Session, capacity: float | None) -> None:
    rules_in_force(session).check_capacity(capacity)
    if capacity is not None and (named := session.summary.concluded_arm):
        raise OptionError(
            f"the experiment was concluded on the quantity {named}, which no capacity can change; "
            "leave the capacity out"
        )


def _check_stock(session: Session) -> None:
    if stock_is_out_of_date(session):
        raise ConflictError(
            "sales have come in since the items' on_hand was counted; give today's stock with "
            f"{argument('items')}"
        )


def _history(session: Session, reading: Mapping[str, Any]) -> TableRows:
    """The results so far, as if they were a table with the columns that the user names."""
    features = session.offering.features
    pulls = pulls_of([of for pull in standing_pulls(session) for of in pull.results], features)
    has_groups = bool(session.summary.groups or session.offering.items or reading.get("group"))
    return TableRows(
        pulls, np.arange(len(pulls)), {}, "the experiment", "pull", features,
        group_columns=(headers_of("group", reading.get("group")) or ("group",)) * has_groups,
        time_column=reading.get("time") or "date",
    )  # fmt: skip


def _drafted(session: Session, reader: LogReader, agenda: Agenda, capacity: float | None) -> _Draft:
    if len(agenda.situations) > MAX_BATCH:
        raise DataError(f"a live plan may have {MAX_BATCH:,} rows; plan fewer periods at a time")
    rows = list(_rows(agenda, session.offering.features))
    places = [f"{row['group'] or 'the plan'} on {row['time']}" for row in rows]
    batch = checked_batch(session, Asked({}, rows, places, by_day=True))
    days, fixed = planned_days(session, batch), agenda.fixed.copy()
    for row, day in days.items():
        if day.standing and day.is_settled(session):
            fixed[row] = session.arm_of(day.standing)
    requests = replace(batch.requests, capacity=capacity, fixed=fixed)
    # These depend on each other, so no lone request may find them.
    keys = [f"plan {key}" for key in batch.allocation_keys]
    rng = plan_rng(session.settings.seed, requests)
    allocations = allocating.allocate(session, reader, requests, keys, DRAWS, rng)
    return _Draft(batch._replace(allocation_keys=keys), days, requests, allocations)


def _rows(agenda: Agenda, features: Features) -> Iterator[dict[str, Any]]:
    for row, at in enumerate(agenda.situations.settings(features)):
        terms = {name: float(column[row]) for name, column in agenda.terms.items()}
        yield {
            "group": at.group,
            "time": date(1970, 1, 1) + timedelta(at.time or 0),
            "context": features.by_name(at.context),
            "terms": {name: value for name, value in terms.items() if value == value},
        }


def _stored(
    draft: _Draft, reader: LogReader, session: Session
) -> tuple[tuple[str, ...], Floats] | None:
    """Each row's decision and arm, or None if the draft is out of date."""
    batch, days, requests, allocations = draft
    if batch.changed != session.summary.changed or planned_days(session, batch) != days:
        return None
    reader.save(session)
    stocks = _stocks(requests)
    new = [row for row in days if not _stands(session, draft, row, stocks[row])]
    inquiries = list(map(batch.inquiry, new))
    check_within_window(session, [each.time.micros for each in inquiries if each.time])
    for group in session.new_groups(
        (of.group for of in inquiries), (of.context for of in inquiries)
    ):
        session.append(events.GROUP, group=group)
    logged = {}
    for row in new:
        days[row].withdraw(session)
        key = batch.allocation_keys[row]
        logged[key] = allocating.store(session, key, allocations[row])

    batch = batch._replace(keys=[days[row].free_key for row in days])
    store = partial(
        log_decisions,
        session,
        batch,
        logged=logged,
        days=days,
        accounts=reader.accounts,
        stocks=stocks,
    )
    is_free = np.isnan(requests.fixed if requests.fixed is not None else requests.baselines)
    drawn, by_hand = [row for row in new if is_free[row]], [row for row in new if not is_free[row]]
    made = dict(
        zip([*drawn, *by_hand], [*store(drawn), *store(by_hand, rules=Rules())], strict=True)
    )
    decisions: list[Any] = [made.get(row) or day.standing for row, day in days.items()]
    return tuple(of.id for of in decisions), np.array(list(map(session.arm_of, decisions)))


def _stands(session: Session, draft: _Draft, row: int, stock: float | None) -> bool:
    day = draft.days[row]
    if day.standing is None or day.is_settled(session):
        return day.standing is not None
    earlier = session.log.at(day.standing.allocation or 0).content
    return (
        day.answers(session, draft.batch, row)
        and earlier.get("probabilities") == draft.allocations[row].probabilities
        and (day.standing.content or {}).get("on_hand") == stock
    )


def _stocks(requests: Requests) -> list[float | None]:
    """What each row's day has on sale apart from its own order, where the items say."""
    at = requests.situations
    if "shelf_life" not in requests.terms:
        return [None] * len(requests)
    position = Position.of(requests.items, at.groups, requests.terms)
    is_known = first_rows(at) & ~np.isnan(requests.item_column("on_hand", np.nan))
    pairs = zip(position.on_sale.tolist(), is_known.tolist(), strict=True)
    return [stock if known else None for stock, known in pairs]
