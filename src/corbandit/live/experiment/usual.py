"""What a group is usually asked under, where its terms and arms come with each decision."""

from collections.abc import Sequence

from corbandit.live.experiment.state.session import Session
from corbandit.live.inquiries import Inquiry, requests_of
from corbandit.model.features import Context
from corbandit.model.requests import Requests
from corbandit.store import events
from corbandit.store.events import Event

_RECENT = 20  # decisions whose arms make up a group's list, since some may have been sold out


def usual_requests(
    session: Session, groups: Sequence[str | None], context: Context = (), day: float | None = None
) -> Requests:
    """A request for each group, as reports and plans see it. None is a typical group."""
    inquiries = [as_usual(session, Inquiry(context=context, group=group)) for group in groups]
    return requests_of(inquiries, session.offering, day)


def as_usual(session: Session, inquiry: Inquiry) -> Inquiry:
    """With the group's latest terms and arms, where neither the inquiry nor an item gives any."""
    if (group := inquiry.group) is None:
        return inquiry
    offering, inquiry = session.offering, with_usual_terms(session, inquiry)
    item = offering.items.get(group)
    if inquiry.available is not None or (item and (item.prices or item.lowest or item.highest)):
        return inquiry
    names: set[str] = set()
    for decision in reversed(session.log.latest_in_group(group, events.DECISION, _RECENT)):
        if not (listed := _own_arms(session, decision)):
            return inquiry
        names.update(listed)
    arms = sorted(map(offering.arm, names.intersection(offering.active_arms)))
    return inquiry._replace(available=tuple(arms) or None)


def with_usual_terms(session: Session, inquiry: Inquiry) -> Inquiry:
    """A later result, such as a till's day with a new cost, comes before the latest decision."""
    if (group := inquiry.group) is None:
        return inquiry
    kinds = events.DECISION, events.OBSERVATION, events.REWARD, events.CORRECTION
    item = session.offering.items.get(group)
    latest = [pull for kind in kinds for pull in session.log.latest_in_group(group, kind, 1)]
    terms: dict[str, float] = {}
    for pull in sorted(latest, key=lambda pull: (pull.happened, pull.seq)):
        own = _own_terms(session, pull)
        terms = own if pull.kind == events.DECISION else terms | own
    terms = {name: terms[name] for name in terms if not (item and name in item.terms)}
    return inquiry._replace(terms={**terms, **inquiry.terms})


def _own_terms(session: Session, pull: Event) -> dict[str, float]:
    """Release 0.2 stored a pull's own terms only together with those in force."""
    own = (pull.content or {}).get("terms")
    if own is None and not (session.summary.terms or session.summary.items):
        own = pull.parsed(pull.terms)
    return {name: float(value) for name, value in (own or {}).items()}


def _own_arms(session: Session, decision: Event) -> list[str] | None:
    """Release 0.2 stored them with the allocation."""
    listed: list[str] | None = (decision.content or {}).get("available")
    if listed is None and decision.allocation is not None:
        listed = session.log.at(decision.allocation).content.get("among")
    return listed
