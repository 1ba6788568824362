"""What a plan says of each order, beyond the forecast for its day."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.forecasts import Forecaster
from corbandit.model.position import Position
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations
from corbandit.planning.remarks import BY_HAND, Remarks, first_rows
from corbandit.policies.ordering.orders import Orders, orders_for
from corbandit.tables.days import day_text


def order_columns(
    belief: Forecaster,
    requests: Requests,
    quantities: Floats,
    draws: int,
    rng: np.random.Generator,
    remarks: Remarks,
    notes: list[str],
) -> dict[str, Any]:
    """With the draws and the luck of the decisions, so that it explains those very ones."""
    orders = own = orders_for(belief, requests, draws, copy.deepcopy(rng))
    if (own.quantities != quantities).any():
        taken = replace(requests, fixed=quantities, capacity=None)
        orders = orders_for(belief, taken, draws, rng)
    _remark_on_limits(remarks, requests, own)
    remarks.add(own.quantities != quantities, "set by the experiment's rules")

    terms, at = requests.terms, requests.situations
    columns: dict[str, Any] = {"risk": np.where(orders.covers, orders.risk, np.nan).round(3)}
    position = requests.position or Position.of(requests.items, at.groups, terms)
    keeps, waits = (terms["shelf_life"] > 1).any(), terms["lead_time"].any()
    if keeps or position.total.any():
        columns["on_hand"] = np.where(first_rows(at), position.on_sale, np.nan)
    if keeps and waits:
        columns["due"] = np.where(first_rows(at), position.total - position.on_sale, np.nan)
    if waits:
        columns["arrives"] = orders.arrivals.astype("datetime64[D]").astype("datetime64[ns]")
    if keeps:
        columns["left"] = orders.stock.round(2)
    if keeps or waits:
        columns["to_cover"] = np.where(orders.covers, orders.demand, np.nan).round(2)
    if requests.capacity is not None:
        columns["wanted"] = own.wanted
        columns["capacity_worth"] = own.capacity_worth.round(4)
        notes.append(_capacity_note(requests, own))
    is_uncounted = np.isnan(requests.item_column("on_hand", np.nan))
    if keeps and is_uncounted.all():
        notes.append("no item has an on_hand, so the shelves were taken to be empty")
    else:
        is_uncounted &= (terms["shelf_life"] > 1) & first_rows(at)
        remarks.warn(is_uncounted, "no on_hand, so taken to have none")
    return columns


def _remark_on_limits(remarks: Remarks, requests: Requests, orders: Orders) -> None:
    terms, wanted = requests.terms, orders.wanted
    is_free = np.isnan(requests.fixed) if requests.fixed is not None else np.ones(len(wanted), bool)
    remarks.add(~is_free, lambda row: f"{BY_HAND}, in place of {wanted[row]:g}")
    remarks.add(
        is_free & (orders.quantities < wanted),
        "cut by the capacity",
    )
    remarks.add(is_free & (orders.quantities > wanted), "raised to its minimum")
    arriving = Situations(requests.situations.groups, orders.arrivals)
    is_listed = requests.items.are_listed(arriving)
    remarks.add(~is_listed, "an order would come outside its first and last dates")
    remarks.add(is_listed & (orders.covers == 0), "not for a delivery day")
    remarks.warn(is_free & orders.is_capped, "held at its highest quantity")
    has_no_margin = (terms["price"] <= terms["cost"]) & (terms["service_level"] == 0)
    remarks.warn(
        has_no_margin & first_rows(requests.situations), "its price doesn't cover its cost"
    )
    is_tossed = (terms["holding"] > 0) & (terms["shelf_life"] == 1)
    remarks.warn(
        is_tossed & first_rows(requests.situations),
        "has a holding cost but no shelf_life, so it is taken not to keep",
    )
    runs_out = first_rows(requests.situations) & orders.runs_out
    remarks.warn(runs_out, "likely to run out before this order comes")


def _capacity_note(requests: Requests, orders: Orders) -> str:
    row = int(orders.capacity_worth.argmax())
    if not orders.capacity_worth[row]:
        return f"the capacity of {requests.capacity:,g} is enough, so more would earn nothing"
    return (
        f"one more unit of capacity would earn {orders.capacity_worth[row]:,.3g} on "
        f"{day_text(requests.situations.days[row])}"
    )
