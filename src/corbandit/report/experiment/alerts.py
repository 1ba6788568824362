"""What an operator would want to be woken for."""

from dataclasses import dataclass

from corbandit.live.experiment.state.clocks import TOLERANCE
from corbandit.model.times import DAY, to_datetime
from corbandit.store import events
from corbandit.store.log import Log

_RECENT_EVENTS = 1_000
_MANY_REFUSALS, _MANY_REFUSALS_SHARE = 5, 0.05


@dataclass(frozen=True)
class Alert:
    kind: str  # one of KINDS
    message: str


KINDS = ("quiet", "refusals", "model", "clock", "damage")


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
    if last_event <= now + TOLERANCE:
        return []
    message = (
        f"The last event is dated {to_datetime(last_event):%Y-%m-%d %H:%M} UTC, ahead of this "
        "clock, so one of the two clocks is wrong. No window closes until that time."
    )
    return [Alert("clock", message)]


def failed_check(warning: str | None) -> list[Alert]:
    return [] if warning is None else [Alert("model", warning)]
