"""A plan in words and figures, as the terminal and the page both show it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corbandit.planning.results import Plan

_SLIGHT = 0.02  # a factor that is closer to 1 than this isn't worth a word
_FACTORS = {"recent days": "recent sales", "open": "possibly closed or unsold"}


class SheetColumn(NamedTuple):
    title: str
    cells: list[str]
    is_text: bool = False


def amount(value: float) -> str:
    """An estimate, to no more digits than mean anything."""
    return "" if value != value else f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}"


def exact(value: float) -> str:
    return "" if value != value else f"{value:,.10g}"


def money(value: float) -> str:
    return "" if value != value else f"{value:,.2f}" if value == round(value, 2) else exact(value)


def signed(value: float) -> str:
    return (
        ""
        if value != value
        else f"{'-' if value < 0 else '+'}{amount(abs(value))}"
        if value
        else "0"
    )


def period_name(day: Any, period: str) -> str:
    day = pd.Timestamp(day)
    if period == "month":
        return f"{day:%b %Y}"
    return f"{day:%a} {day.day} {day:%b}" if period == "day" else f"{day.day} {day:%b %Y}"


def headline(plan: Plan) -> str:
    days, items = (
        plan.table[plan.time_column],
        len(np.unique(plan.requests.situations.groups.codes)),
    )
    first, last = (period_name(day, plan.period) for day in (days.min(), days.max()))
    span = first if first == last else f"{first} to {last}"
    when = {
        "day": f"{span} {days.max().year}",
        "week": f"the week{'s' * (first != last)} of {span}",
    }
    return (
        f"{'Prices' if plan.curves else 'Plan'} for {when.get(plan.period, span)}"
        + f", {items:,} products" * (items > 1)
    )


def sheet_columns(plan: Plan, rows: pd.DataFrame) -> list[SheetColumn]:
    """Some rows of the table, without the columns that say nothing."""

    def dated(day: Any) -> str:
        return period_name(day, plan.period)

    ranges = [
        f"{exact(low)} to {exact(high)}"
        for low, high in zip(rows["low"], rows["high"], strict=True)
    ]
    shown: dict[str, tuple[str, Callable[[Any], str]]] = {
        "old_price": ("Old price", money),
        "price": ("Price", money),
        "quantity": ("Quantity", exact),
        "slope": ("Elasticity", str),
        "wanted": ("Wanted", exact),
        "arrives": ("Arrives", dated),
        "on_hand": ("On hand", exact),
        "due": ("Due", exact),
        "forecast": ("Forecast", amount),
        "range": ("Likely range", str),
        "risk": ("Sell-out risk", lambda risk: "" if risk != risk else f"{risk:.0%}"),
        "units_change": ("Change in units", signed),
        "profit_change": ("Change in profit", signed),
    }
    keys, rows = rows, rows.drop(columns=list(plan.group_columns)).assign(range=ranges)
    if plan.curves:
        rows["slope"] = [_elasticity(cells) for _, cells in rows.iterrows()]
    else:
        shown |= {"recent": ("Lately", amount), "week_ago": ("Week ago", exact)}
    columns = [
        *(SheetColumn(_title(name), _texts(keys[name]), True) for name in plan.group_columns),
        SheetColumn(plan.period.capitalize(), list(map(dated, rows[plan.time_column])), True),
        *(
            SheetColumn(title, list(map(show, rows[name])))
            for name, (title, show) in shown.items()
            if name in rows
        ),
        SheetColumn("Note", list(rows["note"]), True),
    ]
    return [column for column in columns if any(column.cells)]


def forecast_reasons(plan: Plan, row: int) -> str:
    """Such as "Usual level 41, Saturday +32%, season -5%: forecast 51"."""
    factors = {str(name): float(factor) for name, factor in plan.reasons.iloc[row].items()}
    names = _FACTORS | {"weekday": f"{plan.table[plan.time_column].iloc[row]:%A}"}
    parts = [f"usual level {amount(factors.pop('usual level'))}"]
    parts += [
        f"{names.get(name, name)} {factor - 1:+.0%}"
        for name, factor in factors.items()
        if abs(factor - 1) >= _SLIGHT
    ]
    return f"Forecast {amount(plan.table['forecast'].iloc[row])}: {', '.join(parts)}."


def order_reasons(plan: Plan, row: int, with_stakes: bool) -> str:
    """How the forecast became the quantity."""
    cells, terms = plan.table.iloc[row], plan.requests.terms_of(row)
    if cells["risk"] != cells["risk"]:
        return f"No delivery comes on {cells.get('arrives', cells[plan.time_column]):%A}s."
    sentences = []
    if "to_cover" in cells:
        start = period_name(cells["arrives"], plan.period) if "arrives" in cells else "then"
        sentences.append(
            f"From {start} until the next delivery, about {amount(cells['to_cover'])} will be "
            "wanted."
        )
    if cells.get("left", 0) > 0:
        sentences.append(f"About {amount(cells['left'])} will be on the shelf already.")
    margin, waste = terms["price"] - terms["cost"], terms["cost"] - terms["salvage"]
    if terms["service_level"]:
        stakes = f"The service level is {100 * terms['service_level']:g}%."
    else:
        costs = [f"{terms['holding']:,.4g} a {plan.period} to hold"] * (
            terms["holding"] > 0 and terms["shelf_life"] > 1
        )
        costs += [f"{waste:,.4g} if it is thrown away"] * (terms["shelf_life"] < np.inf)
        spare = f", and a spare unit {' and '.join(costs)}" if costs else ""
        stakes = f"A missed sale costs {margin:,.4g}{spare}."
    outcome = f"With {exact(cells['quantity'])}, the risk of running short is {cells['risk']:.0%}."
    return " ".join([*sentences, *[stakes] * with_stakes, outcome])


def price_reasons(plan: Plan, row: int) -> str:
    cells = plan.table.iloc[row]
    cost = money(plan.requests.terms["cost"][row])
    sentence = f"The elasticity is {_elasticity(cells)}, and a unit costs {cost}."
    if not abs(cells["price"] - cells["old_price"]) > 0:
        return sentence
    return (
        f"{sentence} Beside {money(cells['old_price'])}, expect {signed(cells['units_change'])} "
        f"units and {signed(cells['profit_change'])} in profit."
    )


def _elasticity(cells: "pd.Series[Any]") -> str:
    low, high = cells["elasticity_low"], cells["elasticity_high"]
    return f"{cells['elasticity']:.1f} ({low:.1f} to {high:.1f})"


def _title(name: str) -> str:
    return name[:1].upper() + name[1:]


def _texts(cells: "pd.Series[Any]") -> list[str]:
    return ["" if pd.isna(cell) else str(cell) for cell in cells]
