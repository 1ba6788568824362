"""A plan as one page to print: the sheet, and then each item's history, forecast and reasons."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.planning.results import Plan
from corbandit.report import plan_wording as wording
from corbandit.report.pages import render_page

_MOST_CARDS = 400
_PAST = 42  # periods in a chart
_EXPLAINED = 2  # periods of an item
_LENGTHS = {"day": 1, "week": 7, "month": 30.4}


class SalesBar(NamedTuple):
    """In percentages of the chart, from its top left."""

    x: float
    top: float
    sold_out: bool


class ForecastBar(NamedTuple):
    x: float
    high: float
    mean: float
    low: float
    quantity: float | None  # only where it is meant for that period alone


class ItemCard(NamedTuple):
    name: str
    note: str
    reasons: list[tuple[str, str, str]]  # the period, the decision, and why
    past: list[SalesBar]
    coming: list[ForecastBar]
    width: float  # of a period
    top: str
    ends: tuple[str, str]


def plan_page(plan: Plan) -> str:
    sheet, codes = plan.sheet, plan.requests.situations.groups.codes
    items = list(dict.fromkeys(codes[sheet.index].tolist()))
    series = plan.recent.rows_of(plan.requests.situations.groups)
    return render_page(
        "plan.html",
        plan=plan,
        headline=wording.headline(plan),
        columns=wording.sheet_columns(plan, sheet),
        looks=len(np.unique(codes[plan.needs_look])),
        cards=[_card(plan, np.flatnonzero(codes == code), series) for code in items[:_MOST_CARDS]],
        uncharted=len(items[_MOST_CARDS:]),
    )


def _card(plan: Plan, rows: Ints, series: Ints) -> ItemCard:
    at, recent, length = plan.requests.situations, plan.recent, _LENGTHS[plan.period]
    rows = rows[np.argsort(at.days[rows])]
    own, days = plan.table.iloc[rows], at.days[rows]
    is_shown = recent.days > recent.days.max(initial=0) - _PAST * length
    past = recent.days[is_shown]
    sales, sold_out = (
        table[series[rows[0]], is_shown] for table in (recent.sales, recent.sold_out)
    )
    terms = plan.requests.terms_of(rows[0])
    is_daily_stock = terms.get("shelf_life") == 1 and not terms["lead_time"]
    heights = own[["high", "forecast", "low", plan.decided]].to_numpy(float, copy=True)
    heights[:, -1] *= 1 if is_daily_stock else np.nan
    top = _round_above(np.nanmax(np.r_[sales, heights.ravel()]))
    first, last = np.r_[past, days].min(), np.r_[past, days].max()

    def across(days: Floats) -> list[float]:
        return list((100 * (days - first) / (last - first + length)).round(2).tolist())

    return ItemCard(
        name=", ".join(str(own[name].iloc[0]) for name in plan.group_columns),
        note="; ".join(dict.fromkeys(filter(None, own["note"]))),
        reasons=[_reasons(plan, row, bool(row == rows[0])) for row in rows[:_EXPLAINED].tolist()],
        past=[
            SalesBar(x, round(100 - 100 * units / top, 1), bool(was_all))
            for x, units, was_all in zip(across(past), sales.tolist(), sold_out, strict=True)
            if units > 0
        ],
        coming=[
            ForecastBar(x, high, mean, low, quantity if quantity == quantity else None)
            for x, (high, mean, low, quantity) in zip(
                across(days), (100 - 100 * heights / top).round(1).tolist(), strict=True
            )
        ],
        width=round(100 * length / (last - first + length), 2),
        top=wording.exact(top),
        ends=(_day_name(first, plan), _day_name(last, plan)),
    )


def _reasons(plan: Plan, row: int, is_first: bool) -> tuple[str, str, str]:
    why = [wording.forecast_reasons(plan, row)]
    if plan.decided == "quantity":
        why.append(wording.order_reasons(plan, row, with_stakes=is_first))
    day = _day_name(plan.requests.situations.days[row], plan)
    return day, wording.exact(plan.table[plan.decided].iloc[row]), " ".join(why)


def _day_name(day: float, plan: Plan) -> str:
    return wording.period_name(np.datetime64(int(day), "D"), plan.period)


def _round_above(value: float) -> float:
    unit = 10 ** np.floor(np.log10(value or 1))
    return float(next(unit * size for size in (1, 2, 3, 4, 5, 6, 8, 10) if unit * size >= value))
