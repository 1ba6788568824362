"""The default: the best policy that we have for the model and the features at hand."""

from dataclasses import dataclass
from typing import Any, NoReturn

from corbandit.beliefs.belief import Setup
from corbandit.beliefs.demand.forecaster import DemandForecaster
from corbandit.beliefs.offers.belief import OfferBelief
from corbandit.beliefs.segments.mix_belief import MixBelief
from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.errors import OptionError
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.lines.stock import StockLine
from corbandit.policies.base import Policy
from corbandit.policies.dated_learning import BeliefLearner
from corbandit.policies.directed import directed_allocations
from corbandit.policies.offers import best_offers
from corbandit.policies.ordering.orders import order_quantities
from corbandit.policies.repricing.shelf_prices import shelf_prices


def start_auto(setup: Setup) -> BeliefLearner:
    """The one place that picks `auto`'s belief and rule, for every entry point."""
    match setup.model.line:
        case None:
            return BeliefLearner(setup, MixBelief, directed_allocations)

        case StockLine():
            return BeliefLearner(setup, DemandForecaster, order_quantities)

        case ShelfLine():
            return BeliefLearner(setup, ShelfForecaster, shelf_prices)

        case _:
            return BeliefLearner(setup, OfferBelief, best_offers)


@dataclass(frozen=True)
class Auto(Policy):
    """Learn how the hidden state varies with the context, the group and the time, and act on that.

    It is the same learner in a simulation, a backtest, a plan and a live experiment.
    """

    name = "auto"
    needs_rewards = False
    takes_request = True

    def start(self, *arguments: Any) -> NoReturn:
        raise OptionError("auto learns in batches, and not a pull at a time; give it to a Bandit")

    choose = learn = start
