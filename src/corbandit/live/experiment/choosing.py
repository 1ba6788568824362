"""Making decisions: each is sampled from an allocation in the log, so its probability is exact."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from corbandit.errors import DataError, OptionError, unknown
from corbandit.live.experiment import allocating
from corbandit.live.experiment.allocating import Prepared, Proposal
from corbandit.live.experiment.sampling import Sampler
from corbandit.live.experiment.state.log_summary import Scope
from corbandit.live.experiment.state.session import Session
from corbandit.live.requests import flags_of, refuse_if_allocation_is_fixed, with_columns
from corbandit.model.features import Context, Features, Setting, checked_group
from corbandit.model.names import numeric_value
from corbandit.model.times import DAY, optional_micros, to_datetime
from corbandit.store import events
from corbandit.store.events import Event, checked_key

_FIELDS = ("key", "available", "context", "group", "time", "terms")


@dataclass(frozen=True)
class Decision:
    """An arm to use, and the probability with which it was chosen. Report on it by its `id`.

    `new` is false if the key had this decision already. It was then made at `time`, under the
    arms, context and terms of that moment, and `void` says whether it has been voided since.
    """

    id: str
    arm: str
    probability: float
    key: str | None
    time: datetime
    group: str | None = None
    holdout: bool = False
    new: bool = field(default=True, compare=False)
    void: bool = field(default=False, compare=False)

    @property
    def value(self) -> float | None:
        """The number that the arm's name spells (a price, a quantity), if any."""
        return numeric_value(self.arm)

    def summary(self) -> dict[str, Any]:
        return vars(self) | {"value": self.value, "time": self.time.isoformat()}


class Wish(NamedTuple):
    """What a caller asks of one decision."""

    key: str | None
    available: Any
    context: Context
    group: str | None
    dated: int | None
    terms: Any

    @classmethod
    def read(
        cls, row: object, features: Features, shared: Mapping[str, Any] | None = None
    ) -> "Wish":
        if not isinstance(row, Mapping):
            raise DataError('expected a mapping, such as {"key": ..., "group": ...}')
        for name in row:
            if name not in _FIELDS and name not in features.kinds:
                raise DataError(unknown("field", str(name), _FIELDS))
        given = {**(shared or {}), **{name: row[name] for name in row if row[name] is not None}}
        given["context"] = with_columns(given.get("context"), row, features, _FIELDS)
        return cls.of(features, *map(given.get, _FIELDS))

    @classmethod
    def of(
        cls,
        features: Features,
        key: Any,
        available: Any,
        context: Any,
        group: Any,
        time: Any,
        terms: Any,
    ) -> "Wish":
        return cls(
            checked_key(key),
            list(available) if isinstance(available, Iterator) else available,
            features.context(context),
            checked_group(group),
            optional_micros(time),
            terms,
        )


class Wanted(NamedTuple):
    """The allocations that must be prepared before some decisions can be made."""

    settings: dict[Scope, Setting]


def decide(
    session: Session, wishes: Sequence[Wish], prepared: Prepared | None
) -> list[Decision] | Wanted:
    """A decision for each wish, or none yet. A key that has a decision already gets that one."""
    made, void = _earlier(session, {wish.key for wish in wishes if wish.key is not None})
    scoped = list(_with_scopes(session, wishes))
    asked = {scope: wish for scope, wish in scoped if wish.key not in made}
    new = [wish for wish in wishes if wish.key not in made]
    new_groups = session.new_groups(wish.group for wish in new)
    if new:
        session.close_windows()
        _check_within_window(session, max(_time(session, wish) for wish in new))
    ready = prepared.by_scope if prepared and prepared.rules == allocating.rules_of(session) else {}
    found = {at: allocating.fresh_allocation(session, at) or ready.get(at) for at in asked}
    if None in found.values():
        return Wanted(
            {
                scope: session.setting(wish.context, wish.group, _time(session, wish))
                for scope, wish in asked.items()
            }
        )
    session.admit((wish.context for wish in new), new_groups)
    allocations: dict[Scope, Any] = {
        scope: allocating.store(session, scope, each) if isinstance(each, Proposal) else each
        for scope, each in found.items()
    }
    sampler, decisions = Sampler(session), []
    for scope, wish in scoped:
        is_new = wish.key is None or wish.key not in made
        if is_new:
            made[wish.key] = sampler.sample(
                allocations[scope], wish.key, wish.context, wish.group, wish.dated
            )
        decisions.append(_decision(made[wish.key], is_new, made[wish.key].seq in void))
    return decisions


def _earlier(session: Session, keys: set[str]) -> tuple[dict[str | None, Event], set[int | None]]:
    """The decisions that these keys have, and which of them are void."""
    found = session.log.matching("key", keys)
    made = {event.key: event for event in found if event.kind == events.DECISION}
    subjects = {event.seq for event in made.values() if session.summary.voided_decisions}
    histories = session.log.matching("subject", subjects)
    return made, {event.subject for event in histories if event.kind == events.VOID}


def _with_scopes(session: Session, wishes: Sequence[Wish]) -> Iterator[tuple[Scope, Wish]]:
    """Wishes in a batch often share everything but the key, and then their scope is found once."""
    for _, run in groupby(wishes, lambda wish: tuple(map(id, wish[1:]))):
        alike = list(run)
        scope = _scope(session, alike[0])
        yield from ((scope, wish) for wish in alike)


def _scope(session: Session, wish: Wish) -> Scope:
    among, terms = _among(session, wish.available), session.stored_terms(wish.terms)
    policy = session.settings.policy
    if policy is None or not policy.takes_request or session.settings.half_life:
        return Scope(among, None, None, terms, None)
    context = events.as_json(session.settings.features.by_name(wish.context))
    return Scope(among, wish.group, context, terms, _time(session, wish) // DAY)


def _check_within_window(session: Session, time: int) -> None:
    window = session.settings.window
    if window is not None and time >= session.now + window:
        raise OptionError(
            "the window runs from now, so it would close before the time that this decision is "
            "for, and count it as silence; decide nearer to that time"
        )


def _time(session: Session, wish: Wish) -> int:
    return session.now if wish.dated is None else wish.dated


def _among(session: Session, available: Any) -> tuple[str, ...] | None:
    if available is None:
        return None
    active = session.active
    among = flags_of(session.model, available) & active
    if not among.any():
        raise OptionError("no arm is both available and active; name at least one that is")
    if (among == active).all():
        return None
    action = "choosing among some of the arms"
    refuse_if_allocation_is_fixed(session.settings.policy, action, "offer them all")
    return tuple(session.model.arms[arm] for arm in np.flatnonzero(among))


def _decision(event: Any, is_new: bool, is_void: bool) -> Decision:
    figures = event.id, event.arm, event.probability, event.key, to_datetime(event.time)
    return Decision(*figures, event.group, bool(event.holdout), is_new, is_void)
