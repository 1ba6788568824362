"""What was earned, and how much more that is than the baseline would have earned."""

from datetime import timedelta
from itertools import pairwise

from corbandit.report.experiment import Report, Uplift
from corbandit.report.experiment.status import Status
from corbandit.report.nouns import nouns_for
from corbandit.report.wording.formats import counted, money, span


def earnings(report: Report) -> list[str]:
    """The sentences that a report opens with. There are none until a decision has a result."""
    pulls = earning_pulls(report)
    if report.earned is None or not pulls:
        return []
    return [f"Earned {money(report.earned)} {pulls}.", *uplift_sentences(report)]


def earning_pulls(report: Report) -> str | None:
    """Such as "from 300 customers"."""
    pulls, nouns = sum(period.pulls for period in report.earnings), report.nouns
    if not pulls:
        return None
    if nouns.pull != "day":
        return f"from {counted(pulls, nouns.pull)}"
    each = f", counting each {nouns.group}'s own" if len(report.groups) > 1 else ""
    return f"over {counted(pulls, nouns.pull)}{each}"


def uplift_sentences(report: Report) -> list[str]:
    uplift, nouns = report.uplift, report.nouns
    if uplift is None:
        has_baseline = report.baseline or any(group.baseline for group in report.groups)
        return ["It is too early to compare that with the baseline."] if has_baseline else []
    interval = f"{report.level:.0%} interval: {span(uplift.total_low, uplift.total_high)}"
    if not uplift.is_known:
        return [f"The gain over the baseline isn't known yet ({interval}).", *_grounds(uplift)]
    if uplift.total_low == uplift.total_high == 0:
        return ["That is just what the baseline would have earned, since no decision has left it."]
    pulls = counted(uplift.pulls, nouns.pull) + " outside the holdout" * (not uplift.is_estimate)
    share = "" if uplift.percent is None else f", or {abs(uplift.percent):,.1f}%,"
    return [
        f"That is {money(abs(uplift.total))} {_more_or_less(uplift.total)} than the "
        f"baseline would have earned ({interval}). It comes to {money(abs(uplift.mean))}{share} "
        f"for each of the {pulls}.",
        *_grounds(uplift),
    ]


def _grounds(uplift: Uplift) -> list[str]:
    if uplift.planned_low is None or uplift.planned_high is None:
        return ["This is only the model's estimate, since there is no holdout."]
    finding = f"shows that the {'gain' if uplift.low > 0 else 'loss'} is real"
    finding = finding if uplift.is_known else "can't tell it from chance"
    planned = span(uplift.planned_low, uplift.planned_high)
    return [
        f"The holdout {finding}. Its interval needs no model, and holds however often you look.",
        f"If you fixed today for your one look beforehand, it narrows to {planned}.",
    ]


def gain_headline(uplift: Uplift) -> str:
    """A large number that may well be chance would be remembered, and its interval wouldn't."""
    if not uplift.is_known:
        return "not known yet"
    share = f" ({uplift.percent:+,.1f}%)" if uplift.percent else ""
    return signed(uplift.total) + share


def gain_in_brief(uplift: Uplift) -> str:
    figure = signed(uplift.total) if uplift.is_known else "not known yet"
    grounds = "estimated, " if uplift.is_estimate else ""
    return f"{figure} ({grounds}{span(uplift.total_low, uplift.total_high)})"


def gain_class(uplift: Uplift) -> str:
    """For the style sheet."""
    if not uplift.is_known:
        return "unsure"
    return "gain" if uplift.total > 0 else "loss" if uplift.total < 0 else ""


def signed(value: float) -> str:
    return f"{'+' * (value > 0)}{money(value)}"


def earning_period(report: Report) -> timedelta:
    """How far apart the earnings are. A shop that decides once a day leaves its hours empty."""
    starts = [period.start for period in report.earnings if period.pulls]
    return min((later - start for start, later in pairwise(starts)), default=report.period)


def recommendation(status: Status) -> str | None:
    """What a list of experiments shows in place of the whole report."""
    nouns = nouns_for(status.problem)
    if status.groups > 1 and (status.recommended or status.results):
        return f"by {nouns.group} ({status.groups:,})"
    if status.recommended is None:
        return None
    return f"{nouns.arm} {status.recommended}" if status.problem else status.recommended


def _more_or_less(gain: float) -> str:
    return "less" if gain < 0 else "more"
