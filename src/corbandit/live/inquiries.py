"""From what a caller asks, to `Requests`, and from allocations to `Decisions`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.live.checks import refuse_if_allocation_is_fixed
from corbandit.live.moments import Moment
from corbandit.live.offering import Offering
from corbandit.model.features import Context, Setting
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations
from corbandit.policies.allocations import Allocations
from corbandit.policies.deciding import Decisions, Rules, decide

_MOST_CELLS = 2_000_000  # requests x arms that are decided at once
_MINUTES = 24 * 60


class Inquiry(NamedTuple):
    """The arguments of `choose`, checked."""

    available: tuple[float, ...] | None = None
    context: Context = ()
    group: str | None = None
    time: Moment | None = None
    terms: Mapping[str, float] = {}  # its own

    @classmethod
    def read(
        cls, fields: Mapping[str, Any], offering: Offering, is_known: Callable[[str], bool]
    ) -> "Inquiry":
        given, context, group, time, terms = map(fields.get, cls._fields)
        available = None if given is None else offering.arms(given)
        if available and len(available) < len(offering.names):
            action = "choosing among some of the arms"
            refuse_if_allocation_is_fixed(offering.policy, action, "offer every arm")
        moment = Moment.read(time, offering.timezone)
        return cls(
            available,
            offering.features.context(context, moment and moment.day),
            offering.group(group, is_known),
            moment,
            offering.own_terms(terms),
        )


def requests_of(inquiries: Sequence[Inquiry], offering: Offering, today: float | None) -> Requests:
    """`today` is the day of an inquiry that gives no time."""
    if len(inquiries) != 1:
        return _requests_of(inquiries, offering, today)
    asked = inquiries[0], today and today * _MINUTES // 1 / _MINUTES
    latest, requests = offering.latest_request[0]
    if latest != asked:  # a shop asks one thing over and over, and arrays take long to make
        requests = _requests_of(inquiries, offering, asked[1])
        offering.latest_request[0] = asked, requests
    return cast(Requests, requests)


def _requests_of(inquiries: Sequence[Inquiry], offering: Offering, today: float | None) -> Requests:
    settings = [
        Setting(at.context, at.group, at.time.day if at.time else today) for at in inquiries
    ]
    terms = [offering.terms_for(each.group, each.terms) for each in inquiries]
    names = {name for own in terms for name in own}
    baselines = [offering.baseline_of(each.group) for each in inquiries]
    values = {name: np.nan if name is None else offering.arm(name, True) for name in set(baselines)}
    return Requests.of(
        offering.model,
        Situations.of(settings, offering.features),
        items=offering.items,
        terms={name: np.array([own.get(name, np.nan) for own in terms]) for name in names},
        available=[each.available for each in inquiries],
        retired=np.array(list(map(offering.arm, offering.retired))) if offering.retired else None,
        baselines=np.array([values[name] for name in baselines]),
    )


def decide_in_turn(
    shares: Sequence[Mapping[float, float]],
    requests: Requests,
    rows: Ints,
    rules: Rules,
    last_arms: dict[str | None, float],
    luck: Floats,
    reach: Floats | None = None,
) -> Decisions:
    """A decision for each of `rows`, which are positions in `requests`, `shares` and `reach`.

    Under a limit on steps, `last_arms` gives each group's latest arm, and is kept up to date.
    """
    width = max(map(len, shares))
    arms = np.array([[*each, *[next(iter(each))] * (width - len(each))] for each in shares])
    chances = np.array([[*each.values(), *[0.0] * (width - len(each))] for each in shares])
    groups, parts, size = requests.situations.groups.tolist(), [], _MOST_CELLS // width + 1
    for start in range(0, len(rows), size):
        some = rows[start : start + size]
        named = [groups[row] for row in some.tolist()]
        last = np.array([last_arms.get(group, np.nan) for group in named])
        allocations = Allocations(arms[some], chances[some], None if reach is None else reach[some])
        made = decide(allocations, requests[some], rules, last, luck[start : start + size])
        if rules.max_step:
            chosen = zip(named, made.arms.tolist(), made.held_out.tolist(), strict=True)
            last_arms.update((group, arm) for group, arm, is_held in chosen if not is_held)
        parts.append(made)
    return (
        parts[0] if len(parts) == 1 else Decisions(*map(np.concatenate, zip(*parts, strict=True)))
    )
