"""The default: the best policy that we have for the model and the features at hand."""

from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.belief import Setup
from corbandit.beliefs.demand.forecaster import DemandForecaster
from corbandit.beliefs.offers.belief import OfferBelief
from corbandit.beliefs.segments.mix_belief import MixBelief
from corbandit.beliefs.segments.segment_belief import SegmentBelief
from corbandit.beliefs.starting import start_varying_belief
from corbandit.beliefs.varying import VaryingBelief
from corbandit.model.features import Features, Lesson
from corbandit.model.line import StockLine
from corbandit.model.model import Model
from corbandit.numerics.rng import Rng
from corbandit.policies.base import Policy, Request, RequestPolicy
from corbandit.policies.dated_learning import BeliefLearner
from corbandit.policies.directed import directed_allocations
from corbandit.policies.information import directed_shares
from corbandit.policies.offers import best_offers
from corbandit.policies.ordering.orders import order_quantities
from corbandit.policies.steady_choice import best_when_steady

_ALLOCATION_DRAWS = 250
_DIRECTED_DRAWS = 100


def start_auto(setup: Setup) -> BeliefLearner:
    """The one place that picks `auto`'s belief and rule, for every entry point."""
    match setup.model.line:
        case None:
            return BeliefLearner(setup, MixBelief, directed_allocations)

        case StockLine():
            return BeliefLearner(setup, DemandForecaster, order_quantities)

        case _:
            return BeliefLearner(setup, OfferBelief, best_offers)


@dataclass(frozen=True)
class Auto(RequestPolicy):
    """Play the arm that is best under a draw of the mix for this context, group and time.

    In a game whose arms show more or less than they pay, it also plays an arm for what it shows.
    Where nothing varies, as in a simulation, a policy for one steady mix takes its place.
    """

    name = "auto"
    needs_rewards = False

    def when_steady(self, model: Model) -> Policy:
        return best_when_steady(model)

    def start(self, model: Model, features: Features | None = None) -> VaryingBelief:
        return start_varying_belief(model, features or Features())

    def choose(self, state: VaryingBelief, request: Request, rng: Rng) -> int:
        if _is_game(state):
            totals = np.cumsum(self.shares(state, request, rng))
            return int(np.searchsorted(totals, rng.random() * totals[-1], side="right"))
        means = state.rough_means(request.setting, request.payoff, 1, rng)[0]
        if request.available[best := int(means.argmax())]:
            return best
        return int(np.where(request.available, means, -np.inf).argmax())

    def learn(self, state: VaryingBelief, lesson: Lesson) -> None:
        state.learn(lesson)

    def shares(self, state: VaryingBelief, request: Request, rng: Rng) -> Floats:
        if _is_game(state):
            draws = state.quick_draws(request.setting, request.payoff, _DIRECTED_DRAWS, rng)
            return directed_shares(state.model, draws, request.available)
        means = state.rough_means(request.setting, request.payoff, _ALLOCATION_DRAWS, rng)
        best = np.where(request.available, means, -np.inf).argmax(axis=1)
        return np.bincount(best, minlength=len(request.available)) / len(best)


def _is_game(belief: VaryingBelief) -> TypeGuard[SegmentBelief]:
    return isinstance(belief, SegmentBelief) and belief.is_game
