"""What each feature does, and what the demand curve shows."""

import calendar
from typing import NamedTuple

from corbandit.beliefs.belief import Effect
from corbandit.errors import listing
from corbandit.report.experiment import CurvePoint, Report

_WHAT_CHANGES: dict[str | None, str] = {
    "pricing": "customers would pay",
    "bidding": "rivals bid",
    "stocking": "days sell",
    "shelf_pricing": "days sell",
}
_WEEKDAYS = {spelling.casefold(): day for day in calendar.day_name for spelling in (day, day[:3])}
_NEGLIGIBLE_CHANGE, _NEGLIGIBLE_SHARE = 0.005, 0.015


class DemandCurve(NamedTuple):
    title: str
    meaning: str  # of a point's share
    points: list[CurvePoint]


def clear_effects(report: Report) -> list[Effect]:
    """Those whose interval leaves out zero, from the largest."""
    clear = (
        effect
        for effect in report.effects
        if effect.low * effect.high > 0 and abs(effect.change) >= _NEGLIGIBLE_CHANGE
    )
    return sorted(clear, key=lambda effect: -abs(effect.change))


def effect_sentence(effect: Effect, problem: str | None) -> str:
    """Such as "Saturdays sell 60% more"."""
    change = f"{abs(effect.change):,.0%} {'more' if effect.change > 0 else 'less'}"
    weekday = _WEEKDAYS.get((effect.category or "").casefold())
    if weekday and "day" in effect.feature.casefold():
        if problem in ("stocking", "shelf_pricing"):
            return f"{weekday}s sell {change}"
        when = f"On {weekday}s"
    elif effect.category is not None:
        when = f"When {effect.feature} is {effect.category}"
    else:
        when = f"When {effect.feature} is {float(f'{effect.step:.3g}'):,.10g} higher"
    if effect.state is not None:
        return f"{when}, {effect.state} is {change} common"
    return f"{when}, {_WHAT_CHANGES[problem]} {change}"


def effect_interval(effect: Effect) -> str:
    return f"{effect.low:+z,.0%} to {effect.high:+z,.0%}"


def unclear_features(report: Report) -> str | None:
    clear = {effect.feature for effect in clear_effects(report)}
    others = [feature for feature in report.features if feature not in clear]
    return f"No clear effect so far: {listing(others, 50)}." if others else None


def demand_curve(report: Report) -> DemandCurve:
    """The curve as its owner thinks of it, without a long tail of quantities that never sell."""
    points = list(report.curve)
    if report.problem == "bidding":
        wins = [CurvePoint(at.value, 1 - at.share, 1 - at.high, 1 - at.low) for at in points]
        return DemandCurve("How often each bid wins", "Auctions won", wins)
    if report.problem == "pricing":
        return DemandCurve("Demand at each price", "Customers who would buy", points)
    reached = sum(point.share >= _NEGLIGIBLE_SHARE for point in points)
    return DemandCurve(
        "Demand for each quantity", "Days that would sell it all", points[: reached + 2]
    )
