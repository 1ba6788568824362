"""Amounts, shares and times, with the digits that matter."""

import math
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal

from corbandit.report.experiment import Report

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))


def amounts(report: Report) -> Callable[[float], str]:
    """A format for mean rewards, with the digits that tell the arms apart and no more."""
    return amounts_between(
        min(arm.low for arm in report.arms), max(arm.high for arm in report.arms)
    )


def amounts_between(low: float, high: float) -> Callable[[float], str]:
    size = max(abs(low), abs(high)) or 1.0
    spread = high - low if high - low > 1e-12 * size else size
    decimals = 2 - math.floor(math.log10(spread))
    if size >= 1e15 or decimals > 9:
        digits = decimals + math.floor(math.log10(size)) + 1
        return lambda value: f"{value:z.{digits}g}"
    return lambda value: f"{value:z,.{max(decimals, 0)}f}"


def money(value: float) -> str:
    """An amount that stands alone, to at least three digits unless it is whole."""
    is_whole = value % 1 == 0 and abs(value) < 1e15
    return f"{value:z,.0f}" if is_whole else amounts_between(0, abs(value))(value)


def span(low: float, high: float) -> str:
    amount = amounts_between(min(low, 0), max(high, 0))
    return f"{amount(low)} to {amount(high)}"


def percent(share: float) -> str:
    """Never 0% or 100%, which an estimate can't promise."""
    rounded = f"{share:z.0%}"
    return {"0%": "under 1%", "100%": "over 99%"}.get(rounded, rounded)


def part(count: int, total: int) -> str:
    """A share that was counted, and so can be the whole."""
    return "100%" if count == total else percent(count / total)


def loss_amount(loss: float) -> str:
    """Two digits, however small: near the best, losses are far finer than the means."""
    if 10 <= loss < 1e15:
        return f"{loss:,.0f}"
    digits = f"{loss:.2g}"
    return f"{Decimal(digits):f}" if 1e-9 <= loss < 10 else digits


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(length: timedelta) -> str:
    for unit, seconds in _UNITS:
        count, rest = divmod(length, timedelta(seconds=seconds))
        if not rest:
            return counted(count, unit)
    return f"{length.total_seconds():g} seconds"


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def period_start(start: datetime, period: timedelta) -> str:
    """A time, only as finely as the periods need."""
    if period >= timedelta(days=1):
        return f"{start:%d %b %Y}"
    return f"{start:%d %b %H:%M}" if period >= timedelta(minutes=1) else f"{start:%d %b %H:%M:%S}"
