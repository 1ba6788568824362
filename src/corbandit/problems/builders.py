"""From the options and the economics to a model."""

from collections.abc import Iterable

from corbandit.errors import ModelError, located
from corbandit.model.lines.kinds import line_of
from corbandit.model.lines.line import Line
from corbandit.model.lines.offers import BidLine, PriceLine
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.lines.stock import StockLine
from corbandit.model.model import Model
from corbandit.options import OpenUnit, checked


def pricing(prices: Iterable[float], cost: float = 0) -> Model:
    """Which price to ask. A customer buys if willing to pay at least the price.

    The outcomes are "sold", which pays the price minus the cost, and "not sold", which pays 0.
    """
    return Model.on_line(PriceLine(prices, cost))


def bidding(bids: Iterable[float], value: float) -> Model:
    """What to bid in a first-price auction. A bid wins if it is above the highest rival bid.

    The outcomes are "won", which pays the value minus the bid, and "lost", which pays 0.
    """
    return Model.on_line(BidLine(bids, value))


def stocking(
    quantities: Iterable[int] | None = None,
    price: float | None = None,
    cost: float | None = None,
    salvage: float = 0,
    *,
    holding: float = 0,
    lead_time: int = 0,
    shelf_life: float = 1,
    service_level: float | None = None,
) -> Model:
    """How many units to stock. The outcome is the number sold.

    Each unit stocked costs `cost`, and brings `price` if sold and `salvage` if not (negative for a
    disposal fee). With no `quantities`, any whole number may be stocked.

    A unit can be sold for `shelf_life` periods, which may be `math.inf`, and costs `holding` each
    time that it is carried into the next. An order takes `lead_time` periods to arrive.

    With a `service_level`, such as 0.95, an order is the least that has that chance of meeting all
    demand until the next delivery. The price and the cost may then be left out.
    """
    keeping = {"holding": holding, "lead_time": lead_time, "shelf_life": shelf_life}
    if service_level is not None:
        keeping["service_level"] = level = checked("service_level", service_level, OpenUnit)
        if price is None and cost is None:
            price, cost = 1, round(1 - level, 12)  # what makes that level the best for one period
    return Model.on_line(StockLine(quantities, price, cost, salvage, **keeping))


def shelf_pricing(
    prices: Iterable[float] | None = None,
    cost: float | None = None,
    *,
    ending: float = 0,
    max_change: float = 0,
    min_days: float = 0,
    clearance: bool = False,
) -> Model:
    """Which price to put on a shelf for a period. The outcome is the number of units sold.

    With no list of `prices`, any will do, in whole cents or with an `ending` such as 0.99. A price
    changes by at most `max_change` per cent, and then stands for `min_days`; 0 is no limit. It is
    never below the cost, unless this is a `clearance`. With no `cost`, each item needs its own.
    """
    rules = {"ending": ending, "max_change": max_change, "min_days": min_days}
    return Model.on_line(ShelfLine(prices, cost, **rules, clearance=int(clearance)))


def with_arms(model: Model, values: Iterable[float]) -> Model:
    """A builder's model with more prices, bids or quantities, placed after its own.

    The old arms keep their names, positions, outcomes and rewards. The states may change.
    """
    return Model.on_line(required_line(model).with_options(values), like=model)


def required_line(model: Model) -> Line:
    """The arithmetic of a builder's model. It refuses one whose table was edited since."""
    if model.line is not None:
        return model.line
    if not model.problem:
        raise ModelError(
            "the model wasn't made by a builder, so its arithmetic is unknown; "
            "make it with `corbandit model pricing`, `bidding` or `stocking`"
        )
    with located("problem"):
        line_of(model.problem)
        raise ModelError("its parameters don't give the model's arms; build the model again")
