"""The probabilities that decisions are sampled from: making them, and when they go stale."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.live.experiment.state.log_summary import LoggedAllocation
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.teaching import LogReader
from corbandit.live.inquiries import Inquiry
from corbandit.model.requests import Requests
from corbandit.policies.allocations import Allocations
from corbandit.policies.learner import Learner
from corbandit.policies.repricing.shelf_prices import shelf_prices
from corbandit.store import events

# Estimating an allocation takes hundreds of draws, so a busy experiment keeps one
_GROWTH = 0.05  # until the data have grown by this share,
_PATIENCE = 10_000_000  # or have changed at all and this many microseconds have passed,
_MOST_EVENTS = 2_000  # and never for longer than this,
_FADING_STEPS = 16  # or than this part of a half-life.
_DRAWS = 250


class NewAllocation(NamedTuple):
    """One that isn't in the log yet. `LoggedAllocation` explains the fields."""

    probabilities: dict[str, float]
    lessons: int
    lasts: int
    until: int | None
    tickets: str | None  # as JSON
    reach: list[float] | None


def keys_of(session: Session, inquiries: Sequence[Inquiry], requests: Requests) -> list[str]:
    """Requests with one key can share an allocation. It is a hash, so it gives no context away."""
    policy, days = session.settings.required_policy(), np.floor(requests.situations.days).tolist()
    menus = [repr(None if of.offered is None else of.offered.tobytes()) for of in requests.menus]
    terms = zip(*(column.tolist() for column in requests.terms.values()), days, strict=True)
    keys, shown = [], [[]] * len(days) if requests.shown is None else requests.shown.tolist()
    for inquiry, menu, (*amounts, day), last in zip(
        inquiries, requests.menu_of, terms, shown, strict=True
    ):
        setting = (inquiry.group, inquiry.context, day) if policy.takes_request else None
        text = f"{session.settings.seed} {menus[menu]} {amounts + last} {setting}"
        keys.append(hashlib.sha256(text.encode()).hexdigest()[:24])
    return keys


def fresh(session: Session, key: str) -> LoggedAllocation | None:
    summary, now, known = session.summary, session.now, session.summary.allocations.get(key)
    if known is None or now < known.time - _PATIENCE:
        return None
    lasts = known.lasts if now < known.time + _PATIENCE else 1
    is_fresh = (
        summary.lessons < known.lessons + lasts
        and summary.head < known.seq + _MOST_EVENTS
        and (known.until is None or now < known.until)
    )
    return known if is_fresh else None


def allocate(
    session: Session,
    reader: LogReader,
    requests: Requests,
    keys: Sequence[str],
    draws: int = _DRAWS,
    rng: np.random.Generator | None = None,
) -> list[NewAllocation]:
    """This is the slow part of a decision, so the session should be a reader's."""
    learner, summary, name = reader.learner(session), session.summary, session.offering.name
    rng = rng or np.random.default_rng([session.settings.seed, session.next_seq])
    requests = reader.accounts.paced(session, requests, learner.belief)
    if summary.is_concluded and isinstance(learner.belief, ShelfForecaster):
        found = shelf_prices(learner.belief, requests, 1, rng, _named_arms(session, requests))
    elif summary.is_concluded:
        arms = _final_arms(session, learner, requests, rng)
        if requests.fixed is not None:
            arms = np.where(np.isnan(requests.fixed), arms, requests.fixed)
        found = Allocations.of_draws(arms[:, None])
    else:
        found = learner.allocate(requests, draws, rng)
    made, until = [], _expiry(session)
    for row, key in enumerate(keys):
        # A rare context learns from each result, however busy the experiment is.
        served = summary.allocations[key].served if key in summary.allocations else 0
        lasts = max(1, int(_GROWTH * min(served, max(summary.lessons, reader.mark.taught))))
        probabilities = {name(arm): share for arm, share in found.by_arm(row).items()}
        tickets = _tickets(session, learner, requests.menus[requests.menu_of[row]].offered)
        reach = None if found.reach is None else found.reach[row].tolist()
        made.append(
            NewAllocation(probabilities, summary.lessons, lasts, until(lasts), tickets, reach)
        )
    return made


def store(session: Session, key: str, new: NewAllocation) -> LoggedAllocation:
    """Tickets seldom change, so the last event with some is often reused."""
    content, seq = new._asdict() | {"serves": key}, None
    if (tickets := content.pop("tickets")) is not None:
        seq = session.summary.tickets
        if seq is None or session.log.at(seq).detail != tickets:
            seq = session.append(events.TICKETS, detail=tickets).seq
    session.append(events.ALLOCATION, content, tickets=seq)
    return session.summary.allocations[key]


def _final_arms(
    session: Session, learner: Learner, requests: Requests, rng: np.random.Generator
) -> Floats:
    """The arm that was named, where it is on offer, and else the best."""
    arms = _named_arms(session, requests)
    if (unnamed := np.isnan(arms)).any():
        arms[unnamed] = learner.best(requests[unnamed], rng)
    return arms


def _named_arms(session: Session, requests: Requests) -> Floats:
    name = session.summary.concluded_arm
    arms = np.full(len(requests), np.nan if name is None else session.offering.arm(name, True))
    for menu, rows in requests.by_menu():
        if not menu.allows(arms[rows[0]]):
            arms[rows] = np.nan
    return arms


def _expiry(session: Session) -> Callable[[int], int | None]:
    """When an allocation that lasts for so many lessons goes stale, with no event to show it."""
    now, window, half_life = session.now, session.settings.window, session.settings.half_life
    faded = [] if half_life is None else [now + half_life // _FADING_STEPS]
    if window is None:
        return lambda _: min(faded, default=None)
    first = session.log.decision_time(now - window, 0) or now
    limits = [*faded, max(first + window, now + _PATIENCE)]

    def until(lasts: int) -> int:
        last = first if lasts == 1 else session.log.decision_time(now - window, lasts - 1)
        return min(*limits, (last or now) + window)

    return until


def _tickets(session: Session, learner: Learner, arms: Floats | None) -> str | None:
    if not learner.ticket_size or session.summary.is_concluded or arms is None:
        return None
    names = map(session.offering.name, arms.tolist())
    return json.dumps(dict(zip(names, learner.tickets(arms).tolist(), strict=True)))
