"""Reading a log for `estimate`: its pulls, the setting that is asked about, and its lessons."""

import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from typing import Any

from corbandit.errors import DataError, unknown
from corbandit.model.features import Features, Lesson, Setting, checked_group
from corbandit.model.model import Model
from corbandit.model.times import to_days, to_micros
from corbandit.tables.field_names import Fields
from corbandit.tables.pull_table import PullTable, read_pulls
from corbandit.tables.reading import read_pieces
from corbandit.tables.rows import FEATURE
from corbandit.tables.table import Table

_log = logging.getLogger("corbandit")

_MOST_EXACT_TIMES = 20_000  # rows; a longer log is taught a day at a time
_UNDATED = re.compile(r"\d{1,4}(\.\d+)?|\d{1,2}:\d\d(:\d\d)?")  # a round's number, or an hour


def read_log(
    model: Model,
    log: Any,
    features: Features,
    context: Any,
    reading: Mapping[str, Any],
    pooled: bool,
) -> tuple[PullTable, Setting]:
    """The pulls, and the setting to estimate for. With `pooled`, only named columns are read.

    `reading["group"]` and `reading["time"]` each name a column, or else give the setting's value.
    """
    asked, reading = Setting(features.context(context)), dict(reading)
    if (group := reading.get("group")) is not None and _is_a_group(model, log, reading):
        asked, reading["group"] = asked._replace(group=checked_group(group)), None
    with suppress(DataError):
        asked = asked._replace(time=to_days(to_micros(reading.get("time"))))
        reading["time"] = None

    find = [] if pooled else ["group", "time"]
    try:
        pulls = read_pulls(model, log, features=features, find=find, tally=True, **reading)
    except DataError as error:
        if pooled or features or not _may_ignore_times(model, log, reading):
            raise
        pulls = read_pulls(model, log, features=features, find=["group"], tally=True, **reading)
        pulls.notes.append(f"the times were left unread, and the days pooled ({error})")
    for note in (*pulls.notes, *_unseen_categories(pulls, asked)):
        _log.warning("%s: %s", pulls.source, note)
    groups = list(group_sizes(pulls))
    if asked.group is not None and asked.group not in groups:
        raise DataError(f"{pulls.source}: {unknown('column or group', asked.group, groups)}")
    return pulls, asked._replace(group=groups[0]) if len(groups) == 1 else asked


def group_sizes(pulls: PullTable) -> dict[str, float]:
    """Each group's number of pulls, in order of first appearance."""
    sizes: defaultdict[str, float] = defaultdict(float)
    for group, count in zip(pulls.values_of("group"), pulls.counts.tolist(), strict=True):
        if group is not None:
            sizes[group] += count
    return dict(sizes)


def lessons_in_order(pulls: PullTable) -> list[Lesson]:
    """One lesson for each arm in each setting, by time. Those with no time come last."""
    merged: defaultdict[tuple[int, Setting], Counter[int]] = defaultdict(Counter)
    by_day = len(pulls) > _MOST_EXACT_TIMES
    for arm, counts, setting in pulls.lessons():
        day = float(math.floor(setting.time)) if by_day and setting.time else setting.time
        for outcome, count in counts:
            merged[arm, setting._replace(time=day)][outcome] += count
    lessons = [Lesson(arm, tuple(counts.items()), at) for (arm, at), counts in merged.items()]
    return sorted(lessons, key=lambda at: math.inf if at.setting.time is None else at.setting.time)


def _unseen_categories(pulls: PullTable, asked: Setting) -> list[str]:
    return [
        f"no row has {name} {value!r}, so the estimate is for a typical one"
        for name, value in pulls.features.by_name(asked.context).items()
        if isinstance(value, str) and value not in pulls.values_of(FEATURE + name)
    ]


def _is_a_group(model: Model, log: Any, reading: Mapping[str, Any]) -> bool:
    """Whether `group` is no column's name, in a log that has a column called "group"."""
    name = str(reading["group"])
    table = _first_piece(model, log, {**reading, "group": name})
    return bool(name and table and table.find("group") and not table.find(name))


def _may_ignore_times(model: Model, log: Any, reading: Mapping[str, Any]) -> bool:
    """Whether the times may be a mere note: an unnamed `date`, or a `time` of rounds or hours."""
    is_asked_for = any(reading.get(option) for option in ("time", "date_format"))
    table = None if is_asked_for else _first_piece(model, log, reading)
    if not (table and (column := table.find("date", "time"))):
        return False
    if table.find("date"):
        return True
    texts = [text for text in column.texts() if text][:1000]
    return bool(texts) and all(map(_UNDATED.fullmatch, texts))


def _first_piece(model: Model, log: Any, reading: Mapping[str, Any]) -> Table | None:
    if not (isinstance(log, str | PathLike | dict) or hasattr(log, "columns")):
        return None
    fields = Fields(model, None, {**reading, "time": None})
    return next(read_pieces(log, fields.expected, fields.dialect))
