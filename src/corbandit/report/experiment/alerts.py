"""What an operator would want to be woken for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from corbandit.beliefs.belief import LastingChange
from corbandit.errors import listing
from corbandit.model.items import Items
from corbandit.model.times import DAY, to_datetime
from corbandit.report.experiment.contents import GroupReport
from corbandit.report.nouns import Nouns
from corbandit.store import events
from corbandit.store.log import Log

_RECENT_EVENTS = 1_000
_MANY_REFUSALS, _MANY_REFUSALS_SHARE = 5, 0.05
_MANY_UNANSWERED, _MANY_UNANSWERED_SHARE = 20, 0.2
_CLOCKS_AGREE = 3_600 * 10**6  # to within so many microseconds
_RECENT_DAYS = 14  # for which a lasting change is news
_LARGE_CHANGE = 1.25
_WHAT_CHANGES: dict[str | None, str] = {
    "pricing": "The odds of a sale seem",
    "bidding": "The odds of winning seem",
}


@dataclass(frozen=True)
class Alert:
    kind: str  # one of KINDS
    message: str


KINDS = ("quiet", "refusals", "model", "clock", "items", "limit", "change", "damage")


def patience(report_days: set[int], window: int | None) -> int:
    """How long a gap between reports is unusual. A weekly shop is given longer than a daily one."""
    gaps = len(report_days) - 1
    usual = (max(report_days) - min(report_days)) / gaps if gaps > 0 else 1
    return max(int(2 * usual * DAY), window or 0)


def quiet(now: int, since: int | None, patience: int) -> list[Alert]:
    """`since` is when the last report came or, with none, the first decision was made."""
    if since is None or now - since <= patience:
        return []
    days = (now - since) // DAY
    return [
        Alert("quiet", f"No result has been reported for {days:,} days. Check what sends them.")
    ]


def unanswered(are_pending: Sequence[bool]) -> list[Alert]:
    """Each flag is for a decision that is old enough to have had its result."""
    missing, due = sum(are_pending), len(are_pending)
    if missing < max(_MANY_UNANSWERED, _MANY_UNANSWERED_SHARE * due):
        return []
    message = (
        f"{missing:,} of {due:,} older decisions have no result, and nothing is learnt from them. "
        "If only successes are reported, every recommendation is wrong: report the failures too, "
        "or start an experiment with a window."
    )
    return [Alert("quiet", message)]


def refusals(log: Log, head: int, now: int) -> list[Alert]:
    recent = log.tally(after=head - _RECENT_EVENTS, since=now - DAY)
    refused = recent[events.REFUSAL].events
    reports = refused + recent[events.REWARD].events + recent[events.OBSERVATION].events
    if refused < max(_MANY_REFUSALS, _MANY_REFUSALS_SHARE * reports):
        return []
    return [
        Alert("refusals", f"{refused:,} of the last day's latest {reports:,} reports were refused.")
    ]


def clock(now: int, last_event: int) -> list[Alert]:
    if last_event <= now + _CLOCKS_AGREE:
        return []
    message = (
        f"The last event is dated {to_datetime(last_event):%Y-%m-%d %H:%M} UTC, ahead of this "
        "clock, so one of the two clocks is wrong."
    )
    return [Alert("clock", message)]


def failed_check(warning: str | None) -> list[Alert]:
    return [] if warning is None else [Alert("model", warning)]


def strangers(groups: Sequence[str], items: Items) -> list[Alert]:
    if not (names := items.strangers(groups)):
        return []
    message = (
        f"Not among the items, so the model's own terms apply: {listing(map(repr, names))}. "
        "Add each to the items, or correct its spelling where it is sent from."
    )
    return [Alert("items", message)]


def absentees(held_out: Sequence[str], decided: Collection[str | None]) -> list[Alert]:
    if not decided or not (names := [group for group in held_out if group not in decided]):
        return []
    message = f"In the holdout, but given no decision so far: {listing(map(repr, names))}."
    return [Alert("items", f"{message} Check the spelling.")]


def unmeasured(lack_lots: Sequence[bool]) -> list[Alert]:
    """Each flag is for a decision with a baseline, in an open experiment with a holdout."""
    missing, made = sum(lack_lots), len(lack_lots)
    if missing < max(_MANY_UNANSWERED, _MANY_UNANSWERED_SHARE * made):
        return []
    message = (
        f"The gain leaves out {missing:,} of {made:,} decisions, which couldn't be held out. "
        "Check that the baseline is still on offer, and above the cost."
    )
    return [Alert("items", message)]


def uncompared(groups: Sequence[GroupReport], has_baseline: bool) -> list[Alert]:
    names = [group.name for group in groups if group.name and group.baseline is None]
    if not names or not (has_baseline or any(group.baseline for group in groups)):
        return []
    message = f"Left out of the gain, for want of a baseline: {listing(map(repr, names))}."
    return [Alert("items", f"{message} Give each its own among the items.")]


def limits(groups: Sequence[GroupReport], problem: str | None, nouns: Nouns) -> list[Alert]:
    """A price at the end of its list is often meant. A shelf that is too small never is."""

    def named(limit: str) -> str:
        held = (group for group in groups if group.limit == limit)
        return listing(f"{of.recommended} for {of.name}".removesuffix(" for ") for of in held)

    found = []
    if problem == "stocking" and (short := named("highest")):
        found.append(
            f"Demand is above the largest quantity allowed ({short}), so sales are being lost. "
            "Allow larger quantities, or leave the range out."
        )
    if far := named("step"):
        found.append(
            f"The step limit keeps the {nouns.arm} far from the best ({far}). Larger steps would "
            "get there sooner."
        )
    return [Alert("limit", message) for message in found]


def changes(jumps: Sequence[LastingChange], latest_day: float, problem: str | None) -> list[Alert]:
    """The belief has followed them already, but their cause may be a fault, such as a dead till."""
    recent = [
        f"{group or 'overall'}, {'up' if factor > 1 else 'down'} {abs(factor - 1):,.0%} by "
        f"{to_datetime(int(day) * DAY):%d %b %Y}"
        for group, day, factor in sorted(jumps, key=lambda jump: jump.group is not None)
        if latest_day - day <= _RECENT_DAYS and max(factor, 1 / factor) >= _LARGE_CHANGE
    ]
    if not recent:
        return []
    places = listing((f"({each})" for each in recent), 5)
    what = _WHAT_CHANGES.get(problem, "Demand seems")
    return [Alert("change", f"{what} to have changed for good: {places}.")]
