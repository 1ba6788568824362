"""Reading one reported result: the arguments of `record`, `observe` or `correct`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from corbandit.errors import CorbanditError, DataError, unknown
from corbandit.live.experiment.state.session import Session
from corbandit.live.requests import checked_count, with_columns
from corbandit.model.features import Context, Features, checked_group
from corbandit.model.model import Model
from corbandit.model.names import as_name, name_key, numeric_value
from corbandit.model.times import optional_micros
from corbandit.policies.base import Policy
from corbandit.problems.builders import with_arms
from corbandit.store.events import checked_key, from_json


class ResultRow(NamedTuple):
    """With an `id`, the pull's own key, time, context, group and terms apply."""

    id: str | None
    arm: object
    reward: object
    outcome: object
    count: object  # type: ignore[assignment]
    counts: Any
    key: str | None = None
    time: int | None = None
    context: Context = ()
    group: str | None = None
    terms: Any = None

    @classmethod
    def read(cls, fields: object, features: Features) -> "ResultRow":
        if not isinstance(fields, Mapping):
            raise DataError('expected a mapping, such as {"id": ..., "outcome": ...}')
        for name in fields:
            if name not in cls._fields and name not in features.kinds:
                raise DataError(unknown("field", str(name), cls._fields))
        pull_id, arm, reward, outcome, count, counts, key, time, context, group, terms = map(
            fields.get, cls._fields
        )
        if pull_id is not None:
            return cls(spelt(pull_id), arm, reward, outcome, count, counts)
        context = with_columns(context, fields, features, cls._fields)
        about = (
            checked_key(key),
            optional_micros(time),
            features.context(context),
            checked_group(group),
        )
        return cls(None, arm, reward, outcome, count, counts, *about, terms)


def spelt(pull_id: object) -> str:
    return str(getattr(pull_id, "id", pull_id)).strip().lower()


def results_of(
    row: ResultRow, model: Model, arm: str, terms: str | None, policy: Policy | None
) -> dict[str, int]:
    """The count of each outcome, by its label. Outcomes that never came are left out."""
    entry = model.arm_under(model.arm_index(arm), from_json(terms))
    totals = Counter[int]()
    if row.counts is None:
        count = 1 if row.count is None else checked_count(row.count, policy)
        totals[entry.outcome_index(row.reward, row.outcome)] = count
    elif any(given is not None for given in (row.reward, row.outcome, row.count)):
        raise DataError("give counts, or else one outcome or reward, but not both")
    elif not hasattr(row.counts, "items") or not len(row.counts):
        raise DataError('counts gives each outcome its count, such as {"sold": 3, "not sold": 9}')
    else:
        for outcome, count in row.counts.items():
            totals[entry.outcome_index(outcome=outcome)] += checked_count(count, policy)
    return {entry.label(outcome): count for outcome, count in sorted(totals.items()) if count}


def past_model(session: Session, rows: Sequence[ResultRow], unlisted_arms: bool) -> Model:
    """A builder's model, with the prices, bids or quantities that past rows used and it lacks.

    Any that can't be added is left for its row to refuse, as an unknown arm.
    """
    model, policy = session.model, session.settings.policy
    past = [row for row in rows if row.id is None and (unlisted_arms or row.time is not None)]
    if not past or model.line is None or policy is None or policy.proves:
        return model
    known = set(map(name_key, model.arms))
    names = {as_name(row.arm) for row in past}
    values = {numeric_value(name) for name in names if name_key(name) not in known}
    if unlisted := sorted(value for value in values if value is not None):
        with suppress(CorbanditError):
            larger = with_arms(model, unlisted)
            session.settings.check_model(larger)
            return larger
    return model
