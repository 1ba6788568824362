"""A plan as one page to print: the sheet, and then each item's history, forecast and reasons."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.planning.results import Plan
from corbandit.report import plan_wording as wording
from corbandit.report.curve_chart import CurveChart, curve_chart, round_above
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


class HistoryChart(NamedTuple):
    past: list[SalesBar]
    coming: list[ForecastBar]
    width: float  # of a period
    top: float
    ends: tuple[str, str]


class ItemCard(NamedTuple):
    name: str
    note: str
    reasons: list[tuple[str, str, str]]  # the period, the decision, and why
    chart: HistoryChart | CurveChart


def plan_page(plan: Plan) -> str:
    sheet, codes = plan.sheet, plan.requests.situations.groups.codes
    items = list(dict.fromkeys(codes[sheet.index].tolist()))
    series = plan.recent.rows_of(plan.requests.situations.groups)
    return render_page(
        "plan.html",
        plan=plan,
        wording=wording,
        headline=wording.headline(plan),
        columns=wording.sheet_columns(plan, sheet),
        looks=len(np.unique(codes[plan.needs_look])),
        cards=[_card(plan, np.flatnonzero(codes == code), series) for code in items[:_MOST_CARDS]],
        uncharted=len(items[_MOST_CARDS:]),
    )


def _card(plan: Plan, rows: Ints, series: Ints) -> ItemCard:
    rows = rows[np.argsort(plan.requests.situations.days[rows])]
    own, past = plan.table.iloc[rows], series[rows[0]]
    chart: HistoryChart | CurveChart
    if plan.curves:
        charged = plan.recent.arms[past], plan.recent.sales[past]
        chart = curve_chart(plan.curves[rows[:1]], own["price"].iloc[0], *charged)
    else:
        chart = _history_chart(plan, rows, past)
    return ItemCard(
        name=", ".join(str(own[name].iloc[0]) for name in plan.group_columns),
        note="; ".join(dict.fromkeys(filter(None, own["note"]))),
        reasons=[_reasons(plan, row, bool(row == rows[0])) for row in rows[:_EXPLAINED].tolist()],
        chart=chart,
    )


def _history_chart(plan: Plan, rows: Ints, series: int) -> HistoryChart:
    recent, length = plan.recent, _LENGTHS[plan.period]
    own, days = plan.table.iloc[rows], plan.requests.situations.days[rows]
    is_shown = recent.days > recent.days.max(initial=0) - _PAST * length
    past = recent.days[is_shown]
    sales, sold_out = (table[series, is_shown] for table in (recent.sales, recent.sold_out))
    terms = plan.requests.terms_of(rows[0])
    is_daily_stock = terms["shelf_life"] == 1 and not terms["lead_time"]
    heights = own[["high", "forecast", "low", plan.decided]].to_numpy(float, copy=True)
    heights[:, -1] *= 1 if is_daily_stock else np.nan
    top = round_above(np.nanmax(np.r_[sales, heights.ravel()]))
    first, last = np.r_[past, days].min(), np.r_[past, days].max()

    def across(days: Floats) -> list[float]:
        return list((100 * (days - first) / (last - first + length)).round(2).tolist())

    return HistoryChart(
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
        top=top,
        ends=(_day_name(first, plan), _day_name(last, plan)),
    )


def _reasons(plan: Plan, row: int, is_first: bool) -> tuple[str, str, str]:
    decided, day = plan.table[plan.decided].iloc[row], plan.requests.situations.days[row]
    if plan.curves:
        decision, why = wording.money(decided), wording.price_reasons(plan, row)
    else:
        decision, why = wording.exact(decided), wording.order_reasons(plan, row, is_first)
    return _day_name(day, plan), decision, f"{wording.forecast_reasons(plan, row)} {why}"


def _day_name(day: float, plan: Plan) -> str:
    return wording.period_name(np.datetime64(int(day), "D"), plan.period)
