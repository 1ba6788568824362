"""A file of results, as rows for `Experiment.record_many`."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from corbandit.cli.commands.experiment.planned_days import Records, meet_plans
from corbandit.cli.commands.experiment.typed_settings import with_known_groups
from corbandit.errors import DataError, OptionError
from corbandit.live.batches import MAX_BATCH
from corbandit.live.experiment.experiment import Experiment
from corbandit.model.model import Model
from corbandit.model.names import MAX_TEXT, as_name
from corbandit.tables.field_names import Fields
from corbandit.tables.result_columns import NO_AND_YES
from corbandit.tables.result_table import Purpose, ResultTable, read_result_table
from corbandit.tables.rows import ABOUT

_RESULTS = ("outcome", "reward", "count", "counts")


class ResultFile(NamedTuple):
    rows: list[dict[str, Any]]
    places: list[str]
    notes: list[str]


def read_reports(path: Path, model: Model, options: Mapping[str, Any]) -> ResultFile:
    """Decisions' results, by id. With counts, the rows of one id are one decision's result."""
    purpose = Purpose(by_id=True, complete=True, most_rows=MAX_BATCH)
    table = read_result_table(path, Fields(model, None, options), purpose)
    records = _records(table, model, [{"id": text.lower()} for text in table.values_of("id")])
    _refuse_clashes(table, records, "id")
    return _as_file(table, records)


def read_observations(
    path: Path, experiment: Experiment, options: Mapping[str, Any], by_time: bool
) -> ResultFile:
    """Pulls that had no decision. With `by_time`, totals get keys, so that they count only once."""
    if options.get("id"):
        raise OptionError("--column: unknown field 'id' for observe; give ids to record instead")
    model = experiment.model
    find = ("key", "time") if experiment.proves else ABOUT
    purpose = Purpose(find, by_day=by_time, complete=True, most_rows=MAX_BATCH)
    fields = Fields(model, experiment.features, options)
    table = read_result_table(path, fields, purpose)
    records = _records(table, model, with_known_groups(table.requests(), experiment))
    if table.is_daily:
        for record in records.values():
            record["key"] = _key("day", f"{record['time']:%Y-%m-%d}", record.get("group"))
        meet_plans(table, records, experiment.pulls(), fields.absent)
    elif table.is_counted and by_time and "key" not in table.frame:
        for record in records.values():
            record["key"] = record["time"] and _key(*_about(record), record.get("reward"))
    _refuse_clashes(table, records, "key")
    _note_missing_keys(table, records)
    return _as_file(table, records)


def _records(table: ResultTable, model: Model, about: list[dict[str, Any]]) -> Records:
    """Each row's arm and its outcome or else its reward, with what `about` says of the row."""
    labels = NO_AND_YES.get(model.line.kind) if model.line else None
    results = zip(*map(table.values_of, ("arm", "outcome", "reward")), strict=True)
    for record, (arm, outcome, reward) in zip(about, results, strict=True):
        if arm is not None:
            record["arm"] = as_name(arm)
        if outcome is not None:
            record["outcome"] = labels[int(outcome)] if labels else as_name(outcome)
        else:
            record["reward"] = reward
    return _with_counts(table, about, model) if table.is_counted else dict(enumerate(about))


def _with_counts(table: ResultTable, rows: list[dict[str, Any]], model: Model) -> Records:
    """Rows that differ only in their outcomes are one pull, held for many customers."""
    has_labels = any(arm.has_labels for arm in model.table)
    records: Records = {}
    firsts: dict[object, int] = {}
    for at, (row, given) in enumerate(zip(rows, table.values_of("count"), strict=True)):
        count = int(given) if given % 1 == 0 else given
        shown = row.pop("outcome" if has_labels else "reward", None)
        record = records.setdefault(firsts.setdefault((*_about(row), row.get("reward")), at), row)
        if shown is None:  # only the store knows the terms that tell a reward's outcome
            record["count"] = record.get("count", 0) + count
        else:
            record.setdefault("counts", Counter())[shown] += count
    return records


def _about(record: Mapping[str, Any]) -> list[str | None]:
    return [str(value) if value else None for of, value in record.items() if of not in _RESULTS]


def _key(*parts: object) -> str:
    key = " ".join(str(part) for part in parts if part is not None)
    return key if len(key) <= MAX_TEXT else hashlib.sha256(key.encode()).hexdigest()


def _refuse_clashes(table: ResultTable, records: Records, field: str) -> None:
    """The store would blame the second row on a first that it hasn't kept."""
    firsts: dict[str, int] = {}
    for at, record in records.items():
        if record.get(field) is None:
            continue
        first = firsts.setdefault(record[field], at)
        shared = records[first].keys() & record.keys() & {"arm", "group", *_RESULTS}
        if any(records[first][of] != record[of] for of in shared):
            lines = table.frame["line"]
            raise DataError(
                f"{table.source}: {table.unit}s {lines[first]} and {lines[at]} have the same "
                f"{field}, {record[field]!r}, but differ; correct one or, if both are right, "
                f"give each its own {field}"
            )


def _note_missing_keys(table: ResultTable, records: Records) -> None:
    keyless = sum(not (record.get("key") or "id" in record) for record in records.values())
    if keyless and "key" not in table.frame:
        table.notes.append(
            "there is no key column, so sending this file again would count it twice"
        )
    elif keyless:
        table.notes.append(
            f"the key is blank in {keyless:,} of {len(records):,} rows, so sending this file again "
            "would count those twice"
        )


def _as_file(table: ResultTable, records: Records) -> ResultFile:
    places = [table.place(at) if at < len(table) else table.source for at in records]
    return ResultFile(list(records.values()), places, table.notes)
