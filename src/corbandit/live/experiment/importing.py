"""A user's table of results, as rows for the log. Sending it again changes nothing."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, timedelta, timezone
from typing import Any, NamedTuple

import numpy as np

from corbandit.errors import DataError, OptionError, listing
from corbandit.live import outcomes
from corbandit.live.batches import MAX_BATCH
from corbandit.live.experiment import recording
from corbandit.live.experiment.recording import Receipt
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.till_days import day_reports, key_of
from corbandit.live.offering import Offering
from corbandit.model.lines.stock import StockLine
from corbandit.model.times import DAY, to_datetime
from corbandit.store import events
from corbandit.tables.pulls import read_pulls
from corbandit.tables.table_rows import TableRows

_RESULTS = ("outcome", "reward", "count", "counts", "sold_out")


class Imported(NamedTuple):
    """A receipt for each pull, how many customers the new ones stand for, and what was assumed."""

    receipts: list[Receipt]
    pulls: int
    notes: list[str]


def read_results(
    offering: Offering, source: Any, by_id: bool, groups: list[str], options: Mapping[str, Any]
) -> TableRows:
    """Decisions' results by their ids, or else pulls that had no decision."""
    if options.get("id") and not by_id:
        raise OptionError("unknown field 'id' for observe; give ids to record instead")
    find = [] if by_id else ["key", "time"]
    if not (by_id or (offering.policy and offering.policy.proves)):  # a proof needs one mix
        find += ["customer", "group", "terms"]
        if isinstance(offering.model.line, StockLine):
            find.append("product" if offering.items or groups else "products")
    return read_pulls(
        offering.current_model,
        source,
        features=None if by_id else offering.features,
        find=find,
        by_id=by_id,
        complete=True,
        items=offering.items,
        known_groups=[*offering.items, *groups],
        most_rows=MAX_BATCH,
        keep_lines=True,
        **{**options, "timezone": options.get("timezone") or offering.timezone},
    )


def store(session: Session, table: TableRows, options: Mapping[str, Any]) -> Imported:
    """Store every row or none."""
    notes, arms = list(table.notes), session.offering.model.arms
    lines = None
    with recording.counting_refusal(session):
        if table.is_daily:
            reports = day_reports(session, table, options.get("absent"), notes)
            rows, places = [of.row for of in reports], [of.place for of in reports]
            lines = [of.lines for of in reports]
        else:
            by_row = _pulls(session, table, has_times=bool(options.get("time")))
            rows, places = list(by_row.values()), list(map(table.place, by_row))
            notes += _keyless(table, rows)
    receipts = recording.record(session, rows, places, True, lines)
    if added := session.offering.model.arms[len(arms) :]:
        notes.append(f"added {listing(added)} as retired, to learn from; none will be chosen")
    new = [row for row, receipt in zip(rows, receipts, strict=True) if receipt.new]
    pulls = sum(sum(row.get("counts", {}).values()) or row.get("count", 1) for row in new)
    return Imported(receipts, pulls, notes)


def _pulls(session: Session, table: TableRows, has_times: bool) -> dict[int, dict[str, Any]]:
    """Each pull, by the position of its first row."""
    pulls = dict(enumerate(_rows(session.offering, table)))
    if "id" in table.texts:
        _check_rewards(session, table, pulls)
    if table.is_counted:
        pulls = _with_counts(
            pulls, table, any(of.has_labels for of in session.offering.model.table)
        )
        for row in pulls.values() if has_times and "key" not in table.texts else ():
            # A period's totals are known by all else that is said of them, and so count only once.
            row["key"] = row.get("time") and key_of(*_about(row), row.get("reward"))
    _refuse_clashes(table, pulls, "id" if "id" in table.texts else "key")
    return pulls


def requests_in(table: TableRows) -> Iterator[dict[str, Any]]:
    """Each row's key, customer, group, time, context and terms, where it has them."""
    texts = {name: column.tolist() for name, column in table.texts.items()}
    for row, at in enumerate(table.situations.settings(table.features)):
        fields: dict[str, Any] = {name: column[row] for name, column in texts.items()}
        fields |= {"group": at.group, "time": at.time and _time(at.time, table.instants[row])}
        fields |= {"context": table.features.by_name(at.context), "terms": table.terms_of(row)}
        yield {name: value for name, value in fields.items() if value}


def _rows(offering: Offering, table: TableRows) -> Iterator[dict[str, Any]]:
    model, pulls = offering.model, table.pulls
    labels = table.beside["label"].tolist() if "label" in table.beside else None
    for row, fields in enumerate(requests_in(table)):
        arm = None if np.isnan(pulls.arms[row]) else float(pulls.arms[row])
        if arm is not None:
            fields["arm"] = offering.name(arm)
        if labels and labels[row]:
            fields["outcome"] = labels[row]
        elif not np.isnan(outcome := float(pulls.outcomes[row])):
            any_arm = 0.0 if arm is None and model.line else arm  # all offers have the same labels
            fields["outcome"] = outcomes.outcome_label(model, any_arm, outcome)
        elif table.rewards is not None:
            fields["reward"] = float(table.rewards[row])
        is_told = arm is not None or not np.isnan(table.beside.get("sold_out", pulls.arms)[row])
        if isinstance(model.line, StockLine) and is_told:
            fields["sold_out"] = bool(pulls.sold_out[row])
        yield fields


def _time(day: float, instant: Any) -> Any:
    """With no zone, it is on the shop's own clock."""
    micros = int(instant.astype(np.int64))
    ahead, utc = timedelta(minutes=round((day - micros / DAY) * 24 * 60)), to_datetime(micros)
    return utc.astimezone(timezone(ahead)) if ahead else utc.replace(tzinfo=None)


def _check_rewards(session: Session, table: TableRows, pulls: dict[int, dict[str, Any]]) -> None:
    """Only the log knows the arm and the terms under which a decision's outcome pays."""
    if (rewards := table.rewards) is None:
        return
    model = session.offering.model
    both = {at: row for at, row in pulls.items() if "outcome" in row and not np.isnan(rewards[at])}
    seqs = {events.seq_of(row["id"].lower()) or 0 for row in both.values()}
    decisions = {pull.id: pull for pull in session.log.matching("subject", seqs)}
    contradicts = np.zeros(len(table), bool)
    for at, row in both.items():
        if pull := decisions.get(row["id"].lower()):
            arm, terms = session.arm_of(pull), pull.parsed(pull.terms) or {}
            shown = outcomes.read_outcome(
                model, arm, terms, None, row["outcome"], row.get("sold_out")
            )
            due = outcomes.reward_of(model, arm, shown, terms)
            if abs(due - rewards[at]) > 0.005 + 1e-6 * abs(due):
                # Takings in place of a profit are no contradiction; another outcome's pay is.
                contradicts[at] = model.line is None or due == 0
                with suppress(DataError):
                    outcomes.read_outcome(model, arm, terms, rewards[at], None)
                    contradicts[at] = True
    table.refuse(contradicts, "the outcome and the reward contradict each other; correct one")


def _with_counts(
    rows: dict[int, dict[str, Any]], table: TableRows, has_labels: bool
) -> dict[int, dict[str, Any]]:
    """Rows that differ only in their outcomes are one pull, held for many customers."""
    pulls: dict[int, dict[str, Any]] = {}
    firsts: dict[object, int] = {}
    for at, row in rows.items():
        count = float(table.pulls.counts[at])
        count = int(count) if count.is_integer() else count
        shown = row.pop("outcome", None) or (None if has_labels else row.pop("reward", None))
        kind = (*_about(row), row.get("reward"), row.get("sold_out"))
        pull = pulls.setdefault(firsts.setdefault(kind, at), row)
        if shown is None:  # only the log knows the terms that tell a reward's outcome
            pull["count"] = pull.get("count", 0) + count
        else:
            pull.setdefault("counts", Counter())[shown] += count
    return pulls


def _about(row: Mapping[str, Any]) -> list[str]:
    """Stores hold keys that were made of these texts, so they must never change."""
    time = row.get("time")
    utc = time and (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC))
    return [str(utc if name == "time" else row[name]) for name in row if name not in _RESULTS]


def _refuse_clashes(table: TableRows, pulls: dict[int, dict[str, Any]], field: str) -> None:
    """The log would blame the second row on a first that it hasn't kept."""
    firsts: dict[str, int] = {}
    for at, row in pulls.items():
        first = firsts.setdefault(row[field], at) if row.get(field) else at
        shared = pulls[first].keys() & row.keys() & {"arm", "group", *_RESULTS}
        if any(pulls[first][name] != row[name] for name in shared):
            raise DataError(
                f"{table.source}: {table.unit}s {table.lines[first]} and {table.lines[at]} have "
                f"the same {field}, {row[field]!r}, but differ; correct one or, if both are "
                f"right, give each its own {field}"
            )


def _keyless(table: TableRows, pulls: list[dict[str, Any]]) -> Iterator[str]:
    keyless = sum(not (row.get("key") or "id" in row) for row in pulls)
    if keyless and "key" not in table.texts:
        yield "there is no key column, so sending this file again would count it twice"
    elif keyless:
        yield (
            f"the key is blank in {keyless:,} of {len(pulls):,} rows, so sending this file again "
            "would count those twice"
        )
