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
    pulls, noun = sum(period.pulls for period in report.earnings), nouns_for(report.problem).pull
    if not pulls:
        return None
    if noun != "day":
        return f"from {counted(pulls, noun)}"
    each = ", counting each group's own" if len(report.groups) > 1 else ""
    return f"over {counted(pulls, noun)}{each}"


def uplift_sentences(report: Report) -> list[str]:
    uplift, nouns = report.uplift, nouns_for(report.problem)
    if uplift is None:
        has_baseline = report.baseline or any(group.baseline for group in report.groups)
        return ["It is too early to compare that with the baseline."] if has_baseline else []
    pulls = counted(uplift.pulls, nouns.pull) + " outside the holdout" * (not uplift.is_estimate)
    return [
        f"That is {_more_or_less(uplift.total)} than the baseline would have earned "
        f"({report.level:.0%} interval: {span(uplift.total_low, uplift.total_high)}), or "
        f"{_more_or_less(uplift.mean)} for each of the {pulls} "
        f"({span(uplift.low, uplift.high)}).",
        _grounds(uplift),
    ]


def _grounds(uplift: Uplift) -> str:
    if uplift.is_estimate:
        return "This is only the model's estimate, since there is no holdout."
    if uplift.low > 0 or uplift.high < 0:
        finding = f"shows that the {'gain' if uplift.low > 0 else 'loss'} is real"
    else:
        finding = "can't tell that from chance yet"
    return f"The holdout {finding}. Its interval needs no model, and holds however often you look."


def gain_in_brief(uplift: Uplift) -> str:
    grounds = "estimated, " if uplift.is_estimate else ""
    return f"{signed(uplift.total)} ({grounds}{span(uplift.total_low, uplift.total_high)})"


def signed(value: float) -> str:
    return f"{'+' * (value > 0)}{money(value)}"


def earning_period(report: Report) -> timedelta:
    """How far apart the earnings are. A shop that decides once a day leaves its hours empty."""
    starts = [period.start for period in report.earnings if period.pulls]
    return min((later - start for start, later in pairwise(starts)), default=report.period)


def recommendation(status: Status) -> str | None:
    """What a list of experiments shows in place of the whole report."""
    if status.recommended is None:
        return None
    nouns = nouns_for(status.problem)
    if status.groups > 1:
        return f"by group ({status.groups:,})"
    return f"{nouns.arm} {status.recommended}" if status.problem else status.recommended


def _more_or_less(gain: float) -> str:
    return f"{money(abs(gain))} {'less' if gain < 0 else 'more'}"
